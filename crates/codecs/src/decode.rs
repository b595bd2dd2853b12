//! Decoding PNG, JPEG, GIF and WebP images, upright and premultiplied.

use std::io::Cursor;
use std::num::NonZeroU64;

use drypoint_scene::{Rgba8, Surface};
use imagesize::ImageType;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::png::{Depth, Pixels};

/// Why an image cannot be decoded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It does not start as any of the formats does.
    #[error("it is not a PNG, JPEG, GIF or WebP image")]
    UnknownFormat,
    /// It is damaged.
    #[error("{0}")]
    Invalid(String),
}

type Decoded<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, Debug)]
enum Format {
    Png,
    Jpeg,
    Gif,
    Webp,
}

/// What the start of an image file says, so that its size can be checked before its pixels are allocated.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    format: Format,
    width: u32,
    height: u32,
}

impl Header {
    /// Goes by what the bytes are, as browsers do, and not by the type or the extension that they claim.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let format = match imagesize::image_type(bytes) {
            Ok(ImageType::Png) => Format::Png,
            Ok(ImageType::Jpeg) => Format::Jpeg,
            Ok(ImageType::Gif) => Format::Gif,
            Ok(ImageType::Webp) => Format::Webp,
            _ => return Err(Error::UnknownFormat),
        };
        let size = imagesize::blob_size(bytes).ok().filter(|size| size.width > 0 && size.height > 0);
        let size = size.ok_or_else(|| Error::Invalid("its header is damaged".into()))?;
        Ok(Self { format, width: size.width as u32, height: size.height as u32 })
    }

    /// How many pixels the image has.
    pub fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Decodes the first frame of the image that this header was read from. A JPEG is turned as its EXIF data says.
    pub fn decode(&self, bytes: &[u8]) -> Result<Surface, Error> {
        self.surface(bytes).map_err(|error| Error::Invalid(error.to_string()))
    }

    fn surface(&self, bytes: &[u8]) -> Decoded<Surface> {
        let size = [self.width, self.height];
        let expect = |found: [u32; 2]| if found == size { Ok(()) } else { Err("its headers disagree about its size") };
        let pixels = self.pixels() as usize;
        let mut orientation = None;
        let samples = match self.format {
            Format::Png => {
                let Pixels { width, height, depth, data, .. } = Pixels::decode(bytes)?;
                expect([width, height])?;
                let high_byte = |&sample| (u16::from_ne_bytes(sample) >> 8) as u8;
                if depth == Depth::Sixteen { data.as_chunks().0.iter().map(high_byte).collect() } else { data }
            }
            Format::Jpeg => {
                let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
                let options = options.set_max_width(self.width as usize).set_max_height(self.height as usize);
                let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
                let samples = decoder.decode()?;
                orientation = decoder.exif().and_then(|exif| exif_orientation(exif));
                samples
            }
            Format::Gif => first_gif_frame(bytes, size)?,
            Format::Webp => {
                let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
                expect(decoder.dimensions().into())?;
                let mut samples = vec![0; pixels * if decoder.has_alpha() { 4 } else { 3 }];
                decoder.read_image(&mut samples)?;
                samples
            }
        };
        let surface = Surface::from_pixels(premultiplied(samples, pixels)?, self.width, self.height)?;
        match orientation {
            Some(orientation @ 2..=8) => upright(&surface, orientation),
            _ => Ok(surface),
        }
    }
}

fn premultiplied(samples: Vec<u8>, pixels: usize) -> Decoded<Vec<Rgba8>> {
    let mut rgba = match (samples.len().checked_div(pixels), samples.len().is_multiple_of(pixels)) {
        (Some(1), true) => return Ok(widen(&samples, |[grey]| [grey, grey, grey, 255])),
        (Some(2), true) => widen(&samples, |[grey, alpha]| [grey, grey, grey, alpha]),
        (Some(3), true) => return Ok(widen(&samples, |[red, green, blue]| [red, green, blue, 255])),
        (Some(4), true) => bytemuck::try_cast_vec(samples).unwrap_or_else(|(_, samples)| widen(&samples, |rgba| rgba)),
        _ => return Err("its pixels do not fit its size".into()),
    };
    for pixel in rgba.iter_mut().filter(|pixel| pixel[3] != 255) {
        let alpha = pixel[3];
        *pixel =
            [pixel[0], pixel[1], pixel[2], 255].map(|value| ((u16::from(value) * u16::from(alpha) + 127) / 255) as u8);
    }
    Ok(rgba)
}

fn widen<const N: usize>(samples: &[u8], to_rgba: impl Fn([u8; N]) -> Rgba8) -> Vec<Rgba8> {
    samples.as_chunks().0.iter().map(|&pixel| to_rgba(pixel)).collect()
}

fn exif_orientation(exif: &[u8]) -> Option<u32> {
    let (fields, _) = exif::parse_exif(exif).ok()?;
    let is_orientation =
        |field: &&exif::Field| field.tag == exif::Tag::Orientation && field.ifd_num == exif::In::PRIMARY;
    fields.iter().find(is_orientation)?.value.get_uint(0)
}

/// Undoes an EXIF orientation. Those from 5 to 8 store columns as rows, and each mirrors the stored axes in its own way.
fn upright(stored: &Surface, orientation: u32) -> Decoded<Surface> {
    let is_transposed = orientation >= 5;
    let mirrors_x = matches!(orientation, 2 | 3 | 7 | 8);
    let mirrors_y = matches!(orientation, 3 | 4 | 6 | 7);
    let (width, height) =
        if is_transposed { (stored.height(), stored.width()) } else { (stored.width(), stored.height()) };
    let pixel = |x, y| {
        let (x, y) = if is_transposed { (y, x) } else { (x, y) };
        let x = if mirrors_x { stored.width() - 1 - x } else { x };
        let y = if mirrors_y { stored.height() - 1 - y } else { y };
        stored.get(x, y).unwrap_or_default()
    };
    let mut pixels = Vec::with_capacity(stored.pixels().len());
    (0..height).for_each(|y| pixels.extend((0..width).map(|x| pixel(x, y))));
    Ok(Surface::from_pixels(pixels, width, height)?)
}

/// A GIF's frame may cover only a part of its canvas.
fn first_gif_frame(bytes: &[u8], [width, height]: [u32; 2]) -> Decoded<Vec<u8>> {
    let row_bytes = 4 * width as usize;
    let mut canvas = vec![0; row_bytes * height as usize];
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    options.set_memory_limit(gif::MemoryLimit::Bytes(NonZeroU64::MIN.saturating_add(canvas.len() as u64 + (1 << 20))));
    let mut decoder = options.read_info(bytes)?;
    let frame = decoder.read_next_frame()?.ok_or("it has no frame")?;
    let frame_rows = frame.buffer.chunks(4 * usize::from(frame.width.max(1)));
    for (row, source) in canvas.chunks_mut(row_bytes.max(1)).skip(frame.top.into()).zip(frame_rows) {
        row.iter_mut().skip(4 * usize::from(frame.left)).zip(source).for_each(|(byte, &value)| *byte = value);
    }
    Ok(canvas)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_exif_orientation_puts_the_first_stored_row_on_the_side_that_it_names() {
        let stored = Surface::from_pixels((1..=6).map(|value| [value; 4]).collect(), 3, 2).unwrap();
        let expected: [&[u8; 6]; 7] = [
            &[3, 2, 1, 6, 5, 4],
            &[6, 5, 4, 3, 2, 1],
            &[4, 5, 6, 1, 2, 3],
            &[1, 4, 2, 5, 3, 6],
            &[4, 1, 5, 2, 6, 3],
            &[6, 3, 5, 2, 4, 1],
            &[3, 6, 2, 5, 1, 4],
        ];
        for (orientation, expected) in (2..).zip(expected) {
            let turned = upright(&stored, orientation).unwrap();
            assert_eq!(turned.pixels().iter().map(|pixel| pixel[0]).collect::<Vec<_>>(), expected, "{orientation}");
        }
    }
}
