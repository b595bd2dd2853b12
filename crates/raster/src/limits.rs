//! Bounds on what one picture may cost, and their accounting across threads.

use crate::Error;
use drypoint_scene::Scene;
use drypoint_scene::encoding::Encoding;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Bounds on the work and memory of drawing. The defaults are well above what real pictures need.
///
/// A picture that would pass a bound on memory is drawn a few rows at a time, and refused only if that fails too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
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
        Self { dashes: 4_000_000, geometry_bytes: 384 << 20, texture_bytes: 512 << 20, layer_depth: 10_000 }
    }
}

impl Limits {
    /// The encoding of `scene`, if its layers are all closed and not nested too deep.
    pub(crate) fn admit(self, scene: &Scene) -> Result<&Encoding, Error> {
        let (scene, limit) = (scene.encoding()?, self.layer_depth);
        if scene.depth > limit { Err(Error::LayerDepth { depth: scene.depth, limit }) } else { Ok(scene) }
    }
}

/// What is left of the [`Limits`] while one part of a picture is prepared.
pub(crate) struct Budget {
    pub limits: Limits,
    dashes: AtomicU64,
    geometry_bytes: AtomicU64,
    texture_bytes: AtomicU64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, dashes: 0.into(), geometry_bytes: 0.into(), texture_bytes: 0.into() }
    }

    pub fn spend_dashes(&self, count: u64) -> Result<(), Error> {
        let limit = self.limits.dashes;
        spend(&self.dashes, count, limit).ok_or(Error::Dashes { limit })
    }

    pub fn spend_geometry(&self, bytes: usize) -> Result<(), Error> {
        let limit = self.limits.geometry_bytes;
        spend(&self.geometry_bytes, bytes as u64, limit).ok_or(Error::Geometry { limit })
    }

    pub fn spend_textures(&self, bytes: u64) -> Result<(), Error> {
        let limit = self.limits.texture_bytes;
        spend(&self.texture_bytes, bytes, limit).ok_or(Error::Textures { limit })
    }

    /// Gives back bytes that [`Self::spend_textures`] took.
    pub fn refund_textures(&self, bytes: u64) {
        self.texture_bytes.fetch_sub(bytes, Relaxed);
    }

    /// The limits for a scene that is drawn into a texture.
    pub fn nested(&self) -> Limits {
        let texture_bytes = self.limits.texture_bytes.saturating_sub(self.texture_bytes.load(Relaxed));
        Limits { texture_bytes, ..self.limits }
    }
}

fn spend(spent: &AtomicU64, amount: u64, limit: u64) -> Option<()> {
    spent.fetch_update(Relaxed, Relaxed, |spent| spent.checked_add(amount).filter(|&sum| sum <= limit)).ok().map(drop)
}

/// Counts the bytes of one thread's growing arrays, and charges the shared [`Budget`] only now and then.
pub(crate) struct Meter<'a> {
    pub budget: &'a Budget,
    unpaid: usize,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { budget, unpaid: 0 }
    }

    #[inline(always)]
    pub fn add(&mut self, bytes: usize) -> Result<(), Error> {
        const INSTALMENT: usize = 1 << 18;
        self.unpaid += bytes;
        if self.unpaid < INSTALMENT { Ok(()) } else { self.budget.spend_geometry(std::mem::take(&mut self.unpaid)) }
    }
}
