//! Bounds on what one picture may cost.

use crate::Error;
use drypoint_scene::Scene;
use drypoint_scene::encoding::Encoding;

/// Bounds on the work and memory of drawing. The defaults are well above what real pictures need.
///
/// A picture that would pass a bound on memory is drawn a few rows at a time, and refused only if that fails too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The work that a picture of any size may take. Work is counted from the scene, not from a clock: lines, and pixels
    /// painted and filtered, each by its cost. A unit is about a nanosecond on one core.
    pub work: u64,
    /// More work, for each pixel of the picture. Set it to 0 where a stranger chose the size.
    pub work_per_pixel: u64,
    /// Dashes in or near 4096 rows of the picture.
    pub dashes: u64,
    /// Bytes of flattened outlines held at once.
    pub geometry_bytes: u64,
    /// Bytes of filtered layers, pattern tiles and reduced images held at once.
    pub texture_bytes: u64,
    /// Layers, clips and masks open at once.
    pub layer_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            work: 5_000_000_000,
            work_per_pixel: 4000,
            dashes: 4_000_000,
            geometry_bytes: 384 << 20,
            texture_bytes: 512 << 20,
            layer_depth: 10_000,
        }
    }
}

impl Limits {
    /// The encoding of `scene`, if its layers are all closed and not nested too deep.
    pub(crate) fn admit(self, scene: &Scene) -> Result<&Encoding, Error> {
        let (scene, limit) = (scene.encoding()?, self.layer_depth);
        if scene.depth > limit { Err(Error::LayerDepth { depth: scene.depth, limit }) } else { Ok(scene) }
    }

    /// The work that a picture with this many pixels may take.
    pub(crate) fn work_for(self, pixels: u64) -> u64 {
        self.work.saturating_add(self.work_per_pixel.saturating_mul(pixels))
    }
}
