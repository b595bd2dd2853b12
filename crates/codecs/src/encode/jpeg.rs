//! A JPEG file whose strips are encoded separately. Each is a small JPEG file with the same tables; they join as the
//! restart intervals of one scan (ITU-T T.81, B.2.1), since a restart resets all that one block tells the next.

use std::io::{self, Write};

use jpeg_encoder::{ColorType, PixelDensity, SamplingFactor};

use super::format::BAND_ROWS;
use super::options::Options;

const START_OF_FRAME: u8 = 0xc0;
const FIRST_RESTART: u8 = 0xd0;
const START_OF_SCAN: u8 = 0xda;
pub(super) const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// Encodes premultiplied pixels, over white, as a file of their own.
pub(super) fn encode_strip(width: u32, options: &Options, pixels: &[u8]) -> io::Result<Vec<u8>> {
    const BLOCK: u32 = 8;
    let mut opaque = pixels.to_vec();
    for pixel in opaque.as_chunks_mut::<4>().0 {
        let uncovered = u8::MAX - pixel[3];
        *pixel = pixel.map(|channel| channel.saturating_add(uncovered));
    }
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, options.quality.unwrap_or(Options::DEFAULT_QUALITY));
    if let Some(dpi) = options.dpi {
        encoder.set_density(PixelDensity::dpi((dpi.round() as u16).max(1)));
    }
    // Subsampled colour smears the sharp edges of a drawing.
    encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
    encoder.set_restart_interval((width.div_ceil(BLOCK) * BAND_ROWS / BLOCK) as u16);
    let rows = pixels.len() / (4 * width as usize);
    encoder.encode(&opaque, width as u16, rows as u16, ColorType::Rgba).map_err(io::Error::other)?;
    Ok(file)
}

/// Appends the strip whose first row is `top` to an image of `height` rows.
pub(super) fn append(writer: &mut impl Write, mut file: Vec<u8>, top: u32, height: u32) -> io::Result<()> {
    // After the start marker, each segment is 0xff, a code, and a big-endian length that counts itself.
    let mut segment = 2;
    loop {
        let code = file[segment + 1];
        if code == START_OF_FRAME {
            file[segment + 5..segment + 7].copy_from_slice(&(height as u16).to_be_bytes());
        }
        segment += 2 + usize::from(u16::from_be_bytes([file[segment + 2], file[segment + 3]]));
        if code == START_OF_SCAN {
            break;
        }
    }
    // A marker comes before each band but the first, and they count from 0 to 7 in turn. Coded data holds no marker.
    let marker_before = |band: u32| FIRST_RESTART + ((band - 1) % 8) as u8;
    let mut band = top / BAND_ROWS;
    match band {
        0 => writer.write_all(&file[..segment])?,
        _ => writer.write_all(&[0xff, marker_before(band)])?,
    }
    let end = file.len() - END_OF_IMAGE.len();
    for index in segment + 1..end {
        if file[index - 1] == 0xff && file[index] & !7 == FIRST_RESTART {
            band += 1;
            file[index] = marker_before(band);
        }
    }
    writer.write_all(&file[segment..end])
}
