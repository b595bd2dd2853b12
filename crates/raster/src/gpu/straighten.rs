//! Converts premultiplied pixels to straight alpha on the device, for the libraries that expect it.

use super::layout::GROUP;
use super::{DeviceSurface, Renderer};
use crate::Error;
use crate::threads::lock;
use drypoint_device::{Arguments, Grid, Tensor};

/// The pixels of one dispatch. Every device can bind and run this many.
const PIXELS_AT_ONCE: usize = 1 << 23;

impl Renderer {
    /// Waits for the frames on `surface`, and starts to divide its colours by their alpha. Returns its memory as a
    /// tensor, since a surface is always premultiplied.
    pub fn straighten(&mut self, surface: DeviceSurface) -> Result<Tensor, Error> {
        let (tensor, pixel_bytes) = (surface.tensor()?.clone(), surface.format().pixel_bytes());
        self.check_owns(tensor.buffer().device(), "surface")?;
        let Some(kernel) = lock(&self.queue).kernels.straighten(surface.format())? else { return Ok(tensor) };
        let (size, step) = (tensor.buffer().size(), PIXELS_AT_ONCE * pixel_bytes);
        for start in (0..size).step_by(step) {
            let pixels = tensor.buffer().slice(start..size.min(start + step))?;
            let groups = (pixels.size() / pixel_bytes).div_ceil(GROUP as usize);
            kernel.run(Grid::groups([groups]), &Arguments::new().set("pixels", &pixels))?;
        }
        Ok(tensor)
    }
}
