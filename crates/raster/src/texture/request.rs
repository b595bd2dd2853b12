//! What one image, pattern or filtered layer needs in order to show in a window.

use drypoint_scene::Sampling;
use kurbo::Affine;

/// The texels that one texture needs, and how they map to the window. `R` says how to produce them.
pub(super) struct Request<R> {
    /// The width and the height in texels, neither of which is 0.
    pub size: [u32; 2],
    pub recipe: R,
    /// Set if other textures, and later windows, can reuse the texels.
    pub key: Option<Key>,
    /// The transform from the texels to the window's pixels.
    pub to_pixels: Affine,
    pub sampling: Sampling,
    pub repeats: [bool; 2],
}

impl<R> Request<R> {
    pub fn map<T>(self, wrap: impl FnOnce(R) -> T) -> Request<T> {
        let Self { size, recipe, key, to_pixels, sampling, repeats } = self;
        Request { size, recipe: wrap(recipe), key, to_pixels, sampling, repeats }
    }
}

/// Identifies texels in the cache.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// Where the image or the pattern's scene is in memory.
    pub address: usize,
    /// Whatever else the texels depend on.
    pub variant: [u64; 7],
}
