//! The interface that both engines offer for drawing into host memory.

use crate::{Error, Limits};
use drypoint_scene::{Cancel, Color, Pixel, Scene, Surface, SurfaceMut, View};

/// The size of an image that is streamed, and of its strips.
#[derive(Clone, Copy, Debug)]
pub struct Strips {
    /// The width in pixels.
    pub width: u32,
    /// The height of the image in pixels.
    pub height: u32,
    /// The most rows in a strip, which is rounded up to a multiple of 16. Any strip may have fewer.
    pub rows: u32,
}

/// Some finished rows of an image.
#[derive(Debug)]
pub struct Strip<'a, P> {
    /// The y coordinate of the strip's first row in the image.
    pub top: u32,
    /// The width in pixels.
    pub width: u32,
    /// Whole rows, with no padding. The receiver may overwrite them.
    pub pixels: &'a mut [P],
}

/// An engine that draws scenes into host memory, for code that should work with any of them.
///
/// Each engine also has these as inherent methods, so they can be called without importing the trait.
pub trait Render {
    /// Sets the limits on work and memory for later images.
    fn set_limits(&mut self, limits: Limits);

    /// Sets the token that stops later images with [`Error::Cancelled`].
    fn set_cancel(&mut self, cancel: Cancel);

    /// Draws `scene` on `target`. After an error, some of its pixels may have been drawn.
    fn draw<P: Pixel>(&mut self, scene: &Scene, view: &View, target: SurfaceMut<'_, P>) -> Result<(), Error>;

    /// Draws an image of any size in strips. Memory use is proportional to the image's width, not its area.
    ///
    /// Each strip is passed to `encode` on one of the engine's threads, together with per-thread state of type `W`. The
    /// results are passed to `write` on the calling thread, in order from the top.
    fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        strips: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E>;

    /// Draws `scene` on a new surface.
    fn render<P: Pixel>(&mut self, scene: &Scene, view: &View, width: u32, height: u32) -> Result<Surface<P>, Error> {
        let mut surface = Surface::new(width, height)?;
        crate::pages::prefer_huge(surface.pixels_mut());
        self.draw(scene, &cleared(view), (&mut surface).into())?;
        Ok(surface)
    }
}

/// Returns `view` with a transparent background if it has none, for a surface with no existing pixels to draw over.
pub(crate) fn cleared(view: &View) -> View {
    view.with_background(view.background.unwrap_or(Color::TRANSPARENT))
}
