//! Lossless WebP files.

use std::io::{self, Write};

use image_webp::{ColorType, EncodingError, WebPEncoder};

use super::Encoder;

/// Writes a whole picture of pixels with straight alpha, or with none if the picture has none.
pub(super) fn write(picture: &Encoder, samples: &[u8], writer: impl Write) -> io::Result<()> {
    let mut encoder = WebPEncoder::new(writer);
    if let Some(dpi) = picture.options.dpi {
        encoder.set_exif_metadata(exif_with_resolution(dpi));
    }
    let color = if picture.has_alpha { ColorType::Rgba8 } else { ColorType::Rgb8 };
    match encoder.encode(samples, picture.width, picture.height, color) {
        Err(EncodingError::IoError(error)) => Err(error),
        outcome => outcome.map_err(io::Error::other),
    }
}

/// WebP records a resolution only in Exif data: a little-endian TIFF header, and one directory (TIFF 6.0, section 2).
fn exif_with_resolution(dpi: f32) -> Vec<u8> {
    const X_RESOLUTION: u16 = 282;
    const Y_RESOLUTION: u16 = 283;
    const RESOLUTION_UNIT: u16 = 296;
    const SHORT: u16 = 3;
    const RATIONAL: u16 = 5;
    const INCH: u32 = 2;
    /// After the header, the count of entries, three entries, and the offset of no further directory.
    const FRACTION_OFFSET: u32 = 8 + 2 + 3 * 12 + 4;
    const DENOMINATOR: u32 = 100;

    let mut exif = b"II*\0\x08\0\0\0\x03\0".to_vec();
    for (tag, kind, value) in [
        (X_RESOLUTION, RATIONAL, FRACTION_OFFSET),
        (Y_RESOLUTION, RATIONAL, FRACTION_OFFSET),
        (RESOLUTION_UNIT, SHORT, INCH),
    ] {
        exif.extend([tag, kind].map(u16::to_le_bytes).as_flattened());
        exif.extend([1, value].map(u32::to_le_bytes).as_flattened());
    }
    let numerator = (dpi * DENOMINATOR as f32).round() as u32;
    exif.extend([0, numerator, DENOMINATOR].map(u32::to_le_bytes).as_flattened());
    exif
}
