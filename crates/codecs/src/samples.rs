//! Images as other libraries hold them: grey, RGB or RGBA with straight alpha, and with any strides.

use std::ops::{Deref, DerefMut, Range};

use drypoint_scene::{Pixel, Rgba8, RgbaF32, Surface};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use crate::alpha::{drop_alpha_with, straighten_floats};

/// One channel of one pixel: a `u8` from 0 to 255, or an `f32` from 0 to 1.
pub trait Sample: Copy + PartialEq {
    /// The premultiplied pixel of four such samples.
    type Pixel: Pixel + From<[Self; 4]> + Into<[Self; 4]>;
    /// The alpha of an opaque pixel.
    const OPAQUE: Self;

    /// Multiplies a pixel's colours by its alpha.
    fn premultiply(straight: [Self; 4]) -> [Self; 4];
    /// Divides a pixel's colours by its alpha.
    fn straighten(premultiplied: [Self; 4]) -> [Self; 4];

    /// Gives dense RGB pixels an alpha channel.
    fn add_alpha(rgb: &[Self], pixels: &mut [Self::Pixel]) {
        add_alpha_one_by_one(rgb, pixels);
    }

    /// Writes pixels as dense RGB.
    fn drop_alpha(pixels: &[Self::Pixel], rgb: &mut [Self]) {
        for (&pixel, rgb) in pixels.iter().zip(rgb.as_chunks_mut::<3>().0) {
            rgb.copy_from_slice(&pixel.into()[..3]);
        }
    }
}

fn add_alpha_one_by_one<T: Sample>(rgb: &[T], pixels: &mut [T::Pixel]) {
    for (&[red, green, blue], pixel) in rgb.as_chunks().0.iter().zip(pixels) {
        *pixel = [red, green, blue, T::OPAQUE].into();
    }
}

impl Sample for u8 {
    type Pixel = Rgba8;
    const OPAQUE: Self = 255;

    #[inline(always)]
    fn premultiply(straight: [u8; 4]) -> [u8; 4] {
        // Two channels are multiplied at once. For p = c * alpha + 128, (p + p / 256) / 256 is c * alpha / 255, rounded.
        const PAIR: u32 = 0x00ff_00ff;
        let word = u32::from_le_bytes(straight);
        let scaled = |pair: u32| {
            let product = pair * (word >> 24) + 0x0080_0080;
            ((product + ((product >> 8) & PAIR)) >> 8) & PAIR
        };
        (scaled(word & PAIR) | scaled((word >> 8) & 0xff) << 8 | word & 0xff00_0000).to_le_bytes()
    }

    #[inline]
    fn straighten(premultiplied: [u8; 4]) -> [u8; 4] {
        let [red, green, blue, alpha @ 1..=254] = premultiplied else { return premultiplied };
        let divided =
            |colour: u8| ((u32::from(colour) * 510 + u32::from(alpha)) / (2 * u32::from(alpha))).min(255) as u8;
        [divided(red), divided(green), divided(blue), alpha]
    }

    fn add_alpha(rgb: &[u8], pixels: &mut [Rgba8]) {
        // Each step reads 16 bytes and uses 12.
        let steps = (rgb.len().saturating_sub(4) / 12).min(pixels.len() / 4);
        let blocks = &mut pixels.as_flattened_mut().as_chunks_mut::<16>().0[..steps];
        dispatch!(Level::new(), simd => {
            let order = u8x16::from_slice(simd, &[0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]);
            let alpha = u8x16::from_slice(simd, [[0, 0, 0, 255]; 4].as_flattened());
            for (block, bytes) in blocks.iter_mut().zip(rgb.windows(16).step_by(12)) {
                (u8x16::from_slice(simd, bytes).swizzle_dyn(order) | alpha).store_slice(block);
            }
        });
        add_alpha_one_by_one(&rgb[12 * steps..], &mut pixels[4 * steps..]);
    }

    fn drop_alpha(pixels: &[Rgba8], rgb: &mut [u8]) {
        dispatch!(Level::new(), simd => drop_alpha_with(simd, pixels.as_flattened(), rgb));
    }
}

impl Sample for f32 {
    type Pixel = RgbaF32;
    const OPAQUE: Self = 1.0;

    #[inline(always)]
    fn premultiply([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
        [red * alpha, green * alpha, blue * alpha, alpha]
    }

    #[inline]
    fn straighten(mut premultiplied: [f32; 4]) -> [f32; 4] {
        straighten_floats(std::slice::from_mut(&mut premultiplied));
        premultiplied
    }
}

/// Where each sample of an image is in a slice. This is how NumPy describes an array of shape (height, width,
/// channels).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleLayout {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// 1 for grey, 2 for grey and alpha, 3 for RGB or 4 for RGBA.
    pub channels: usize,
    /// The index of the first sample of the top left pixel.
    pub start: usize,
    /// The distance in samples from one row, one pixel and one channel to the next. Any may be negative.
    pub strides: [isize; 3],
    /// True if the colours are already multiplied by alpha.
    pub is_premultiplied: bool,
}

impl SampleLayout {
    /// A layout with rows from the top, no padding and straight alpha.
    pub fn dense(width: u32, height: u32, channels: usize) -> Self {
        let strides = [width as isize * channels as isize, channels as isize, 1];
        Self { width, height, channels, start: 0, strides, is_premultiplied: false }
    }

    /// Whether every sample lies in a slice of this length.
    fn fits(&self, length: usize) -> bool {
        let counts = [self.height as usize, self.width as usize, self.channels];
        let reaches = counts.iter().zip(self.strides).map(|(&count, stride)| (count as i128 - 1) * stride as i128);
        let [lowest, highest] =
            reaches.fold([self.start as i128; 2], |[low, high], by| [low + by.min(0), high + by.max(0)]);
        counts.contains(&0) || lowest >= 0 && highest < length as i128
    }

    #[inline(always)]
    fn index(&self, x: usize, y: usize, channel: usize) -> usize {
        let [row, pixel, sample] = self.strides;
        self.start.wrapping_add_signed(y as isize * row + x as isize * pixel + channel as isize * sample)
    }

    /// The indices of some pixels of a row, if their samples follow one another.
    fn run(&self, x: usize, y: usize, pixels: usize) -> Option<Range<usize>> {
        let start = self.index(x, y, 0);
        (self.strides[1..] == [self.channels as isize, 1]).then(|| start..start + pixels * self.channels)
    }

    /// The same for an RGB image that is stored as blue, green and red, as OpenCV's are.
    fn bgr_run(&self, x: usize, y: usize, pixels: usize) -> Option<Range<usize>> {
        let start = self.index(x, y, 2);
        (self.channels == 3 && self.strides[1..] == [3, -1]).then(|| start..start + pixels * 3)
    }

    /// The indices of the red, green and blue samples of some pixels of a row, if the image has no alpha and each
    /// channel's samples follow one another. That is so for grey images, and for PyTorch's order of axes.
    fn planes(&self, x: usize, y: usize, pixels: usize) -> Option<[Range<usize>; 3]> {
        let starts = [0, 1, 2].map(|channel| self.index(x, y, channel % self.channels));
        (self.channels % 2 == 1 && self.strides[1] == 1).then(|| starts.map(|start| start..start + pixels))
    }
}

/// Why a layout does not describe an image in a slice.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The layout has no channel, or more than four.
    #[error("an image has 1 to 4 channels, not {0}")]
    Channels(usize),
    /// The layout reaches outside the slice, which has this length.
    #[error("the rows and strides of the image reach outside its {0} samples")]
    Bounds(usize),
}

/// A slice of samples, shared or mutable, with its layout.
#[derive(Debug)]
pub struct Samples<S> {
    samples: S,
    layout: SampleLayout,
}

impl<T: Sample, S: Deref<Target = [T]>> Samples<S> {
    /// Wraps `samples` as an image. It is an error if `layout` reaches outside them.
    pub fn new(samples: S, layout: SampleLayout) -> Result<Self, Error> {
        if !(1..=4).contains(&layout.channels) {
            return Err(Error::Channels(layout.channels));
        }
        if layout.fits(samples.len()) { Ok(Self { samples, layout }) } else { Err(Error::Bounds(samples.len())) }
    }

    /// Where its samples lie.
    pub fn layout(&self) -> &SampleLayout {
        &self.layout
    }

    /// Returns a premultiplied copy, which can be made into an [`Image`](drypoint_scene::Image).
    pub fn to_surface(&self) -> Result<Surface<T::Pixel>, drypoint_scene::Error> {
        let mut surface = Surface::new(self.layout.width, self.layout.height)?;
        for (y, row) in surface.pixels_mut().chunks_mut(self.layout.width.max(1) as usize).enumerate() {
            self.read(0, y, row);
        }
        Ok(surface)
    }

    /// Fills `pixels` from row `y`, starting at column `left`, and premultiplies them. They must lie in the image.
    pub fn read(&self, left: usize, y: usize, pixels: &mut [T::Pixel]) {
        let (layout, samples) = (&self.layout, &*self.samples);
        if let Some(run) = layout.bgr_run(left, y, pixels.len()) {
            T::add_alpha(&samples[run], pixels);
            return dispatch!(Level::new(), _simd => {
                for pixel in pixels {
                    let [blue, green, red, alpha] = (*pixel).into();
                    *pixel = [red, green, blue, alpha].into();
                }
            });
        }
        if let Some(planes) = layout.planes(left, y, pixels.len()) {
            let [red, green, blue] = planes.map(|plane| &samples[plane]);
            return dispatch!(Level::new(), _simd => {
                for (pixel, ((&red, &green), &blue)) in pixels.iter_mut().zip(red.iter().zip(green).zip(blue)) {
                    *pixel = [red, green, blue, T::OPAQUE].into();
                }
            });
        }
        match (layout.run(left, y, pixels.len()), layout.channels) {
            (Some(run), 3) => T::add_alpha(&samples[run], pixels),
            (Some(run), 4) => {
                pixels.iter_mut().zip(samples[run].as_chunks().0).for_each(|(pixel, &rgba)| *pixel = rgba.into());
            }
            (_, channels) => {
                for (x, pixel) in (left..).zip(&mut *pixels) {
                    let sample = |channel: usize| samples[layout.index(x, y, channel)];
                    let [red, green, blue] = if channels < 3 { [sample(0); 3] } else { [0, 1, 2].map(sample) };
                    *pixel =
                        [red, green, blue, if channels % 2 == 0 { sample(channels - 1) } else { T::OPAQUE }].into();
                }
            }
        }
        if layout.channels % 2 == 0 && !layout.is_premultiplied {
            dispatch!(Level::new(), _simd => {
                for pixel in pixels.iter_mut() {
                    *pixel = T::premultiply((*pixel).into()).into();
                }
            });
        }
    }
}

impl<T: Sample, S: DerefMut<Target = [T]>> Samples<S> {
    /// Stores premultiplied `pixels` in row `y` of an RGB or RGBA image, starting at column `left`. They must lie in
    /// the image. RGB takes the colours as they are, which is how they look over black.
    pub fn write(&mut self, left: usize, y: usize, pixels: &[T::Pixel]) {
        let (layout, samples) = (&self.layout, &mut *self.samples);
        if let (Some(run), 3) = (layout.run(left, y, pixels.len()), layout.channels) {
            return T::drop_alpha(pixels, &mut samples[run]);
        }
        if let Some(run) = layout.bgr_run(left, y, pixels.len()) {
            for (bgr, &pixel) in samples[run].as_chunks_mut().0.iter_mut().zip(pixels) {
                let [red, green, blue, _] = pixel.into();
                *bgr = [blue, green, red];
            }
            return;
        }
        let is_straight = layout.channels == 4 && !layout.is_premultiplied;
        for (x, &pixel) in (left..).zip(pixels) {
            let stored = if is_straight { T::straighten(pixel.into()) } else { pixel.into() };
            for (channel, sample) in stored.into_iter().enumerate().take(layout.channels) {
                samples[layout.index(x, y, channel)] = sample;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_colour_is_multiplied_and_divided_to_the_nearest_value() {
        for (colour, alpha) in (0..=255u8).flat_map(|colour| (1..=255u8).map(move |alpha| (colour, alpha))) {
            let product = (f64::from(colour) * f64::from(alpha) / 255.0).round() as u8;
            assert_eq!(u8::premultiply([colour, colour, colour, alpha]), [product, product, product, alpha]);
            let quotient = (f64::from(product) * 255.0 / f64::from(alpha)).round() as u8;
            assert_eq!(u8::straighten([0, product, alpha, alpha]), [0, quotient, 255, alpha]);
        }
    }

    #[test]
    fn every_layout_is_read_and_written_where_its_strides_say() {
        let (width, height) = (37, 2);
        let dense = SampleLayout::dense(width as u32, height as u32, 3);
        let bgr = SampleLayout { start: 2, strides: [111, 3, -1], ..dense };
        let planar = SampleLayout { strides: [37, 1, 74], ..dense };
        let planar_bgr = SampleLayout { start: 148, strides: [37, 1, -74], ..dense };
        let mirrored = SampleLayout { start: 110, strides: [111, -3, -1], ..dense };
        let samples: Vec<u8> = (1..=222).collect();
        for layout in [dense, bgr, planar, planar_bgr, mirrored] {
            let (mut row, mut copy, mut expected) = (vec![[0; 4]; width - 3], vec![0; 222], vec![0; 222]);
            Samples::new(&samples[..], layout).unwrap().read(3, 1, &mut row);
            Samples::new(&mut copy[..], layout).unwrap().write(3, 1, &row);
            for (x, pixel) in (3..).zip(row) {
                let indices = [0, 1, 2].map(|channel| layout.index(x, 1, channel));
                let [red, green, blue] = indices.map(|index| samples[index]);
                assert_eq!(pixel, [red, green, blue, 255], "{layout:?}");
                indices.into_iter().for_each(|index| expected[index] = samples[index]);
            }
            assert_eq!(copy, expected, "{layout:?}");
        }
        let grey = Samples::new(&samples[..], SampleLayout::dense(111, 2, 1)).unwrap().to_surface().unwrap();
        assert!(grey.pixels().iter().zip(1..=222).all(|(&pixel, level)| pixel == [level, level, level, 255]));
    }

    #[test]
    fn a_layout_must_lie_within_its_samples() {
        let upside_down = SampleLayout { start: 6, strides: [-6, 3, 1], ..SampleLayout::dense(2, 2, 3) };
        let samples: Vec<u8> = (0..12).collect();
        let surface = Samples::new(&samples[..], upside_down).unwrap().to_surface().unwrap();
        assert_eq!(surface.pixels(), [[6, 7, 8, 255], [9, 10, 11, 255], [0, 1, 2, 255], [3, 4, 5, 255]]);
        assert_eq!(Samples::new(&samples[..11], upside_down).unwrap_err(), Error::Bounds(11));
        assert_eq!(
            Samples::new(&samples[..], SampleLayout { start: 5, ..upside_down }).unwrap_err(),
            Error::Bounds(12)
        );
    }
}
