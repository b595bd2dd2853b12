//! Bounds on what one image may cost.

use crate::Error;
use drypoint_scene::Scene;
use drypoint_scene::encoding::Encoding;

/// Bounds on the work and memory of drawing. The defaults are well above what real images need.
///
/// An image that would pass a bound on memory is drawn a few rows at a time, and refused only if that fails too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The work allowed for an image of any size. Work is estimated from the scene (its lines, and the pixels that are
    /// painted and filtered) and not measured with a clock. One unit is about a nanosecond on one core.
    pub work: u64,
    /// Extra work allowed for each pixel of the image. Set it to 0 if untrusted input chooses the image's size.
    pub work_per_pixel: u64,
    /// The most dashes in or near any 4096 rows of the image.
    pub dashes: u64,
    /// The most bytes of flattened outlines in memory at once.
    pub geometry_bytes: u64,
    /// The most bytes of filtered layers, pattern tiles and downscaled images in memory at once.
    pub texture_bytes: u64,
    /// The deepest nesting of layers, clips and masks.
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
    /// Returns the encoding of `scene`, after checking that its layers are all closed and not nested too deep.
    pub(crate) fn check_scene(self, scene: &Scene) -> Result<&Encoding, Error> {
        let (scene, limit) = (scene.encoding()?, self.layer_depth);
        if scene.depth > limit { Err(Error::LayerDepth { depth: scene.depth, limit }) } else { Ok(scene) }
    }

    /// The work that an image with this many pixels may take.
    pub(crate) fn work_for(self, pixels: u64) -> u64 {
        self.work.saturating_add(self.work_per_pixel.saturating_mul(pixels))
    }
}
