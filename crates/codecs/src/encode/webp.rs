//! Lossless WebP files.

use std::io;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use drypoint_scene::Cancel;
use image_webp::{ColorType, WebPEncoder};

/// What a WebP file says about its pixels.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub width: u32,
    pub height: u32,
    pub has_alpha: bool,
    pub dpi: Option<f32>,
}

/// The file of a whole image, whose samples have straight alpha if it has any.
///
/// The library cannot be stopped, so a large image is encoded on a thread of its own. If `cancel` ends the wait, that
/// thread goes on for a second or two, and its result is dropped.
pub(super) fn encode(header: Header, samples: Vec<u8>, cancel: &Cancel) -> io::Result<Vec<u8>> {
    /// The library takes some tens of milliseconds for this many bytes.
    const BRIEF_BYTES: usize = 8 << 20;
    const POLL: Duration = Duration::from_millis(20);
    // The library copies the image, and would end the process if it could not. This tries for that memory first.
    let mut copy = Vec::<u8>::new();
    copy.try_reserve_exact(4 * header.width as usize * header.height as usize)?;
    drop(std::hint::black_box(copy));

    let samples = Arc::new(samples);
    let (sender, outcome) = mpsc::channel();
    let shared = samples.clone();
    let work = move || _ = sender.send(encode_here(&header, &shared));
    if samples.len() <= BRIEF_BYTES || thread::Builder::new().spawn(work).is_err() {
        return encode_here(&header, &samples);
    }
    loop {
        match outcome.recv_timeout(POLL) {
            Err(mpsc::RecvTimeoutError::Timeout) => cancel.check().map_err(io::Error::other)?,
            received => return received.map_err(io::Error::other)?,
        }
    }
}

fn encode_here(header: &Header, samples: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = WebPEncoder::new(&mut file);
    if let Some(dpi) = header.dpi {
        encoder.set_exif_metadata(exif_with_resolution(dpi));
    }
    let color = if header.has_alpha { ColorType::Rgba8 } else { ColorType::Rgb8 };
    encoder.encode(samples, header.width, header.height, color).map_err(io::Error::other)?;
    Ok(file)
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
