//! The layouts of pixels on a device.

use drypoint_device::Element;
use drypoint_scene::{Pixel, Rgba8, RgbaF32};

/// What a [`DeviceSurface`](crate::gpu::DeviceSurface) holds for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// [`Rgba8`]: a `u8` tensor of shape (height, width, 4).
    Rgba8,
    /// [`RgbaF32`]: an `f32` tensor of shape (height, width, 4).
    RgbaF32,
    /// Alpha alone, which for one opaque shape is its coverage: an `f32` tensor of shape (height, width).
    AlphaF32,
}

impl Format {
    /// The format of `P`.
    pub fn of<P: Pixel>() -> Self {
        if size_of::<P>() == size_of::<Rgba8>() { Self::Rgba8 } else { Self::RgbaF32 }
    }

    pub(crate) fn pixel_bytes(self) -> usize {
        if self == Self::RgbaF32 { size_of::<RgbaF32>() } else { size_of::<Rgba8>() }
    }

    /// The element and the shape of a tensor of this format.
    pub(crate) fn layout(self, width: u32, height: u32) -> (Element, Vec<usize>) {
        let (width, height) = (width as usize, height as usize);
        match self {
            Self::Rgba8 => (Element::U8, vec![height, width, 4]),
            Self::RgbaF32 => (Element::F32, vec![height, width, 4]),
            Self::AlphaF32 => (Element::F32, vec![height, width]),
        }
    }
}
