//! What every engine can do with a picture for host memory.

use crate::{Error, Limits};
use drypoint_scene::{Cancel, Color, Pixel, Scene, Surface, SurfaceMut, View};

/// The size of a picture that is streamed, and of its strips.
#[derive(Clone, Copy, Debug)]
pub struct Strips {
    /// Pixels in a row.
    pub width: u32,
    /// Rows in the picture.
    pub height: u32,
    /// The most rows in a strip, which is rounded up to a multiple of 16. Any strip may have fewer.
    pub rows: u32,
}

/// Some finished rows of a picture.
#[derive(Debug)]
pub struct Strip<'a, P> {
    /// The first row.
    pub top: u32,
    /// Pixels in a row.
    pub width: u32,
    /// Whole rows, with no padding. They may be overwritten.
    pub pixels: &'a mut [P],
}

/// An engine that draws scenes into host memory, for code that should work with any of them.
///
/// Each engine also has these methods as its own, so they can be called without importing the trait.
pub trait Render {
    /// Sets the bounds on what the pictures to come may cost.
    fn set_limits(&mut self, limits: Limits);

    /// Sets the token that stops the pictures to come with [`Error::Cancelled`].
    fn set_cancel(&mut self, cancel: Cancel);

    /// Draws `scene` on `target`. After an error, some of its pixels may have been drawn.
    fn draw<P: Pixel>(&mut self, scene: &Scene, view: &View, target: SurfaceMut<'_, P>) -> Result<(), Error>;

    /// Draws a picture of any size in strips, with memory that follows its width and not its area.
    ///
    /// Each strip goes to `encode` on one of the engine's threads, together with a `W` that is that thread's own. The
    /// results go to `write` on the calling thread, from the top down.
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

/// `view`, for a surface that has no pixels of its own to draw over.
pub(crate) fn cleared(view: &View) -> View {
    view.with_background(view.background.unwrap_or(Color::TRANSPARENT))
}
