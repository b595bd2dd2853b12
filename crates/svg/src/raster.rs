//! Decoding the PNG, JPEG, GIF and WebP images of an SVG file.

use std::io::Cursor;
use std::num::NonZeroU64;

use drypoint_scene::{Rgba8, Surface};
use imagesize::ImageType;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use drypoint_codecs::png::{Depth, Pixels};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The first frame of an image as premultiplied RGBA8.
///
/// `size` is what the header gave, and has been checked against the limits: an image of any other size is refused
/// before its pixels are allocated.
pub(super) fn decode(bytes: &[u8], size: [u32; 2]) -> Result<Surface> {
    let expect = |found: [u32; 2]| if found == size { Ok(()) } else { Err("its headers disagree about its size") };
    let pixels = size[0] as usize * size[1] as usize;
    let samples = match imagesize::image_type(bytes)? {
        ImageType::Png => {
            let Pixels { width, height, depth, data, .. } = Pixels::decode(bytes)?;
            expect([width, height])?;
            let high_byte = |&sample| (u16::from_ne_bytes(sample) >> 8) as u8;
            if depth == Depth::Sixteen { data.as_chunks().0.iter().map(high_byte).collect() } else { data }
        }
        ImageType::Jpeg => {
            let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
            let options = options.set_max_width(size[0] as usize).set_max_height(size[1] as usize);
            zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options).decode()?
        }
        ImageType::Gif => first_gif_frame(bytes, size)?,
        ImageType::Webp => {
            let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
            expect(decoder.dimensions().into())?;
            let mut samples = vec![0; pixels * if decoder.has_alpha() { 4 } else { 3 }];
            decoder.read_image(&mut samples)?;
            samples
        }
        _ => return Err("it is not a PNG, JPEG, GIF or WebP image".into()),
    };
    let mut rgba = match (samples.len().checked_div(pixels), samples.len().is_multiple_of(pixels)) {
        (Some(1), true) => widen(&samples, |[grey]| [grey, grey, grey, 255]),
        (Some(2), true) => widen(&samples, |[grey, alpha]| [grey, grey, grey, alpha]),
        (Some(3), true) => widen(&samples, |[red, green, blue]| [red, green, blue, 255]),
        (Some(4), true) => bytemuck::try_cast_vec(samples).unwrap_or_else(|(_, samples)| widen(&samples, |rgba| rgba)),
        _ => return Err("its pixels do not fit its size".into()),
    };
    for pixel in rgba.iter_mut().filter(|pixel| pixel[3] != 255) {
        let alpha = pixel[3];
        *pixel =
            [pixel[0], pixel[1], pixel[2], 255].map(|value| ((u16::from(value) * u16::from(alpha) + 127) / 255) as u8);
    }
    Ok(Surface::from_pixels(rgba, size[0], size[1])?)
}

fn widen<const N: usize>(samples: &[u8], to_rgba: impl Fn([u8; N]) -> Rgba8) -> Vec<Rgba8> {
    samples.as_chunks().0.iter().map(|&pixel| to_rgba(pixel)).collect()
}

/// A GIF's frame may cover only a part of its canvas.
fn first_gif_frame(bytes: &[u8], [width, height]: [u32; 2]) -> Result<Vec<u8>> {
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
