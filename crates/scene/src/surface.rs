//! Rectangles of premultiplied pixels, owned or borrowed.

use crate::Error;
use std::fmt;

/// A premultiplied pixel: red, green, blue and alpha from 0 to 255.
pub type Rgba8 = [u8; 4];
/// A premultiplied pixel: red, green, blue and alpha from 0 to 1.
pub type RgbaF32 = [f32; 4];

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Rgba8 {}
    impl Sealed for super::RgbaF32 {}
}

/// [`Rgba8`] or [`RgbaF32`].
pub trait Pixel: sealed::Sealed + bytemuck::Pod + PartialEq + fmt::Debug + Send + Sync {
    /// The pixel nearest to these channels, which run from 0 to 1.
    fn from_channels(channels: [f32; 4]) -> Self;
    /// The channels, from 0 to 1.
    fn channels(self) -> [f32; 4];
}

impl Pixel for Rgba8 {
    #[inline]
    fn from_channels(channels: [f32; 4]) -> Self {
        channels.map(|channel| (channel * 255.0 + 0.5) as u8)
    }

    #[inline]
    fn channels(self) -> [f32; 4] {
        self.map(|channel| f32::from(channel) / 255.0)
    }
}

impl Pixel for RgbaF32 {
    #[inline]
    fn from_channels(channels: [f32; 4]) -> Self {
        channels
    }

    #[inline]
    fn channels(self) -> [f32; 4] {
        self
    }
}

/// An image that owns its premultiplied pixels. Rows run from the top, with no padding. It may be empty.
#[derive(Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Surface<P = Rgba8> {
    pixels: Vec<P>,
    width: u32,
    height: u32,
}

impl<P: Pixel> Surface<P> {
    /// A transparent surface.
    pub fn new(width: u32, height: u32) -> Result<Self, Error> {
        let pixels = (width as usize).checked_mul(height as usize).and_then(|n| bytemuck::try_zeroed_vec(n).ok());
        Ok(Self { pixels: pixels.ok_or(Error::OutOfMemory { width, height })?, width, height })
    }

    /// A surface of exactly `width * height` premultiplied pixels.
    pub fn from_pixels(pixels: Vec<P>, width: u32, height: u32) -> Result<Self, Error> {
        if pixels.len() as u64 != u64::from(width) * u64::from(height) {
            return Err(Error::Layout { length: pixels.len(), width, height, stride: width as usize });
        }
        Ok(Self { pixels, width, height })
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The pixel in column `x` of row `y`, if the surface has one.
    pub fn get(&self, x: u32, y: u32) -> Option<P> {
        (x < self.width && y < self.height).then(|| self.pixels[y as usize * self.width as usize + x as usize])
    }

    /// All pixels, row after row.
    pub fn pixels(&self) -> &[P] {
        &self.pixels
    }

    /// All pixels, row after row.
    pub fn pixels_mut(&mut self) -> &mut [P] {
        &mut self.pixels
    }

    /// Consumes the surface and returns its pixels.
    pub fn into_pixels(self) -> Vec<P> {
        self.pixels
    }
}

impl<P> fmt::Debug for Surface<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Surface").field("width", &self.width).field("height", &self.height).finish_non_exhaustive()
    }
}

/// The caller's pixels, borrowed to be drawn on. `&mut Surface` converts into it.
pub struct SurfaceMut<'a, P = Rgba8> {
    pixels: &'a mut [P],
    width: u32,
    height: u32,
    stride: usize,
}

impl<'a, P: Pixel> SurfaceMut<'a, P> {
    /// Borrows `height` rows of `width` pixels that start `stride` pixels apart. What lies between rows is not touched.
    pub fn new(pixels: &'a mut [P], width: u32, height: u32, stride: usize) -> Result<Self, Error> {
        let length = pixels.len();
        let needed = match height {
            0 => Some(0),
            _ => stride.checked_mul(height as usize - 1).and_then(|start| start.checked_add(width as usize)),
        };
        match needed.filter(|&needed| needed <= length && width as usize <= stride) {
            Some(needed) => Ok(Self { pixels: &mut pixels[..needed], width, height, stride }),
            None => Err(Error::Layout { length, width, height, stride }),
        }
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The distance in pixels from the start of one row to the start of the next.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Borrows the same pixels again, for a shorter time.
    pub fn reborrow(&mut self) -> SurfaceMut<'_, P> {
        SurfaceMut { pixels: self.pixels, ..*self }
    }

    /// All from the first pixel of the first row to the last pixel of the last.
    pub fn into_pixels(self) -> &'a mut [P] {
        self.pixels
    }
}

impl<'a, P> From<&'a mut Surface<P>> for SurfaceMut<'a, P> {
    fn from(surface: &'a mut Surface<P>) -> Self {
        let Surface { pixels, width, height } = surface;
        Self { pixels, width: *width, height: *height, stride: *width as usize }
    }
}

impl<P> fmt::Debug for SurfaceMut<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { width, height, stride, .. } = self;
        write!(f, "SurfaceMut {{ width: {width}, height: {height}, stride: {stride}, .. }}")
    }
}
