//! The two ways of drawing an image, in a form that an [`Engine`](super::Engine) can try on either renderer.

use std::marker::PhantomData;

use drypoint_raster::{Error, Render, Strip, Strips};
use drypoint_scene::{Pixel, Scene, SurfaceMut, View};

/// Where the pixels of an image go.
pub trait DrawTarget {
    type Error: From<Error>;

    fn size(&self) -> [u32; 2];

    fn draw(&mut self, renderer: &mut impl Render, scene: &Scene, view: &View) -> Result<(), Self::Error>;

    /// Whether another renderer can start again after one has failed.
    fn can_restart(&self, view: &View) -> bool;
}

impl<P: Pixel> DrawTarget for SurfaceMut<'_, P> {
    type Error = Error;

    fn size(&self) -> [u32; 2] {
        [self.width(), self.height()]
    }

    fn draw(&mut self, renderer: &mut impl Render, scene: &Scene, view: &View) -> Result<(), Error> {
        renderer.draw(scene, view, self.reborrow())
    }

    fn can_restart(&self, view: &View) -> bool {
        view.background.is_some()
    }
}

/// The arguments of [`Render::stream`].
pub struct Stream<Encode, Write, P, W> {
    strips: Strips,
    encode: Encode,
    write: Write,
    has_written: bool,
    types: PhantomData<(P, W)>,
}

impl<Encode, Write, P, W> Stream<Encode, Write, P, W> {
    pub fn new(strips: Strips, encode: Encode, write: Write) -> Self {
        Self { strips, encode, write, has_written: false, types: PhantomData }
    }
}

impl<Encode, Write, P: Pixel, W: Default + Send, T: Send, E: From<Error>> DrawTarget for Stream<Encode, Write, P, W>
where
    Encode: Fn(&mut W, Strip<'_, P>) -> T + Sync,
    Write: FnMut(T) -> Result<(), E>,
{
    type Error = E;

    fn size(&self) -> [u32; 2] {
        [self.strips.width, self.strips.height]
    }

    fn draw(&mut self, renderer: &mut impl Render, scene: &Scene, view: &View) -> Result<(), E> {
        renderer.stream(scene, view, self.strips, &self.encode, |strip| {
            self.has_written = true;
            (self.write)(strip)
        })
    }

    fn can_restart(&self, _: &View) -> bool {
        !self.has_written
    }
}
