//! Surfaces in device memory.

use super::queue::Queue;
use super::target::Target;
use crate::Error;
use crate::tensor_format::Format;
use crate::threads::lock;
use drypoint_device::{Device, Tensor};
use drypoint_scene::{Pixel, Surface};
use std::fmt;
use std::sync::{Arc, Mutex};

/// A surface up to this size is read back right after its frames, before they are known to have succeeded. That saves a
/// wait, and costs a second read if a pass had to be retried.
const EAGER_READ_BYTES: usize = 4 << 20;

/// Premultiplied pixels on a device, row after row with no padding.
///
/// Drawing on it does not wait. [`tensor`](Self::tensor) and [`read`](Self::read) do, so they never return a partly
/// drawn frame.
pub struct DeviceSurface {
    pub(super) target: Arc<Target>,
    /// The queue of the renderer that drew on it last.
    pub(super) queue: Option<Arc<Mutex<Queue>>>,
}

impl DeviceSurface {
    /// A transparent surface.
    pub fn new(device: &Device, format: Format, width: u32, height: u32) -> Result<Self, Error> {
        let (element, shape) = format.layout(width, height);
        Self::from_tensor(device.zeros(element, &shape)?)
    }

    /// A copy of `surface`, to draw over.
    pub fn upload<P: Pixel>(device: &Device, surface: &Surface<P>) -> Result<Self, Error> {
        let (element, shape) = Format::of::<P>().layout(surface.width(), surface.height());
        Self::from_tensor(Tensor::new(device.buffer_from(surface.pixels())?, element, &shape)?)
    }

    /// Wraps `tensor` as a surface, without a copy. It must have the element type and the shape of a [`Format`].
    pub fn from_tensor(tensor: Tensor) -> Result<Self, Error> {
        let side = |axis: usize| tensor.shape().get(axis).and_then(|&length| u32::try_from(length).ok()).unwrap_or(0);
        let (width, height, layout) = (side(1), side(0), (tensor.element(), tensor.shape().to_vec()));
        let format = [Format::Rgba8, Format::RgbaF32, Format::AlphaF32]
            .into_iter()
            .find(|format| format.layout(width, height) == layout);
        let format = format.ok_or(Error::NotASurface { element: layout.0, shape: layout.1 })?;
        Ok(Self { target: Arc::new(Target { tensor, format, width, height, failure: Mutex::default() }), queue: None })
    }

    /// The format of its pixels.
    pub fn format(&self) -> Format {
        self.target.format
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.target.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.target.height
    }

    /// Waits until all drawing on the surface has finished, and returns its memory, which any kernel can read or write.
    ///
    /// If a frame could not be drawn, this returns that frame's error until the surface is next cleared.
    pub fn tensor(&self) -> Result<&Tensor, Error> {
        self.wait();
        lock(&self.target.failure).clone().map_or(Ok(&self.target.tensor), Err)
    }

    /// Waits as [`tensor`](Self::tensor) does, and copies the pixels to the host.
    pub fn read<P: Pixel>(&self) -> Result<Surface<P>, Error> {
        let mut surface = Surface::new(self.width(), self.height())?;
        crate::pages::prefer_huge(surface.pixels_mut());
        self.read_into(surface.pixels_mut()).map(|()| surface)
    }

    /// As [`read`](Self::read), into exactly as many pixels as the surface has.
    pub fn read_into<P: Pixel>(&self, pixels: &mut [P]) -> Result<(), Error> {
        let (format, asked, width, height) = (self.format(), Format::of::<P>(), self.width(), self.height());
        if asked != format {
            return Err(Error::WrongFormat { format, asked });
        }
        if size_of_val(pixels) != self.target.tensor.buffer().size() {
            return Err(
                drypoint_scene::Error::Layout { length: pixels.len(), width, height, stride: width as usize }.into()
            );
        }
        let restarts = || self.queue.as_ref().map_or(0, |queue| lock(queue).restarts);
        if size_of_val(pixels) <= EAGER_READ_BYTES && lock(&self.target.failure).is_none() {
            let earlier_restarts = restarts();
            self.target.tensor.buffer().read(0, pixels)?;
            self.tensor()?;
            if restarts() == earlier_restarts {
                return Ok(());
            }
        }
        Ok(self.tensor()?.buffer().read(0, pixels)?)
    }

    pub(super) fn wait(&self) {
        // An error is recorded on each surface that it affects, and this one may not be among them.
        self.queue.iter().for_each(|queue| drop(lock(queue).finish()));
    }
}

/// Dropping a surface waits for its unchecked passes, so that other holders of its tensor see complete frames.
impl Drop for DeviceSurface {
    fn drop(&mut self) {
        if Arc::strong_count(&self.target) > 1 {
            self.wait();
        }
    }
}

impl fmt::Debug for DeviceSurface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Target { format, width, height, tensor, .. } = &*self.target;
        write!(f, "DeviceSurface({width} x {height} of {format:?} on {})", tensor.buffer().device())
    }
}
