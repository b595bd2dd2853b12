//! Drawn pixels to picture files, a strip of rows at a time.
//!
//! [`Encoder::encode_strip`] does the costly part and may run on many threads at once. A [`Writer`] takes its results
//! in order. The bytes of the file do not depend on which thread did what.
//!
//! ```
//! use drypoint_codecs::picture::{Encoder, Format};
//!
//! let half_red = [128, 0, 0, 128].repeat(3 * 2);
//! let mut file = Vec::new();
//! Encoder::new(Format::Png, 3, 2)?.write(&half_red, &mut file)?;
//! assert_eq!(drypoint_codecs::png::Pixels::decode(&file)?.data[..4], [255, 0, 0, 128]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod format;
mod jpeg;

use std::io::{self, Write};

pub use format::Format;

use crate::alpha::unpremultiply;
use crate::npy;
use crate::png::strips::{self, Checksum, Joiner};

/// The rows of every strip but the last are a multiple of this.
pub const BAND_ROWS: u32 = 16;

/// Why a picture cannot be written in some format.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("'{0}' is not a picture format: the formats are png, tga, npy, jpg and webp")]
    UnknownFormat(String),
    #[error("a {format} picture has 1 to {} pixels a side, not {width} x {height}", format.max_side())]
    Size { format: Format, width: u32, height: u32 },
}

/// The format and size of one picture file.
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    format: Format,
    width: u32,
    height: u32,
    quality: u8,
}

/// Encoded rows, ready for a [`Writer`].
pub struct Strip {
    bytes: Vec<u8>,
    checksum: Checksum,
    rows: u32,
}

impl Encoder {
    /// The JPEG quality that a new encoder has.
    pub const DEFAULT_QUALITY: u8 = 90;

    /// An encoder for a picture of this size, if the format can hold one.
    pub fn new(format: Format, width: u32, height: u32) -> Result<Self, Error> {
        if [width, height].iter().all(|side| (1..=format.max_side()).contains(side)) {
            Ok(Self { format, width, height, quality: Self::DEFAULT_QUALITY })
        } else {
            Err(Error::Size { format, width, height })
        }
    }

    /// Sets the JPEG quality, from 1 to 100. The other formats lose nothing.
    pub fn with_quality(self, quality: u8) -> Self {
        Self { quality: quality.clamp(1, 100), ..self }
    }

    /// The best number of rows for a strip.
    ///
    /// Each strip costs a PNG file a header and a row with no prediction from above, so strips are as tall as stays
    /// in a core's cache, but short enough that a very wide picture needs little memory.
    pub fn strip_rows(&self) -> u32 {
        match self.width {
            ..=512 => 128,
            513..=2048 => 64,
            2049..=16_384 => 32,
            _ => BAND_ROWS,
        }
    }

    fn row_bytes(&self) -> usize {
        4 * self.width as usize
    }

    /// Encodes one strip of premultiplied RGBA8 rows with no padding.
    pub fn encode_strip(&self, pixels: &[u8]) -> io::Result<Strip> {
        if pixels.is_empty() || !pixels.len().is_multiple_of(self.row_bytes()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a strip must be whole rows"));
        }
        let straight = || {
            let mut bytes = vec![0; pixels.len()];
            unpremultiply(pixels, &mut bytes);
            bytes
        };
        let (bytes, checksum) = match self.format {
            Format::Png => strips::compress(pixels, self.width),
            Format::Tga => (rgba_to_bgra(straight()), Checksum::default()),
            Format::Npy | Format::Webp => (straight(), Checksum::default()),
            Format::Jpeg => (jpeg::encode_strip(self, pixels)?, Checksum::default()),
        };
        Ok(Strip { bytes, checksum, rows: (pixels.len() / self.row_bytes()) as u32 })
    }

    /// Starts the file.
    pub fn start<W: Write>(&self, mut writer: W) -> io::Result<Writer<W>> {
        let Self { width, height, .. } = *self;
        let sink = match self.format {
            Format::Png => Sink::Png(Joiner::new(writer, width, height)?),
            Format::Tga => {
                writer.write_all(&tga_header(width as u16, height as u16))?;
                Sink::Raw(writer)
            }
            Format::Npy => {
                npy::write_header(&mut writer, npy::Element::U8, &[height as usize, width as usize, 4])?;
                Sink::Raw(writer)
            }
            Format::Jpeg => Sink::Jpeg(writer),
            Format::Webp => {
                let mut pixels = Vec::new();
                pixels.try_reserve_exact(self.row_bytes() * height as usize)?;
                Sink::Webp { writer, pixels }
            }
        };
        Ok(Writer { encoder: *self, sink, rows: 0 })
    }

    /// Writes a whole picture of premultiplied RGBA8 rows with no padding, on this thread.
    pub fn write(&self, pixels: &[u8], writer: impl Write) -> io::Result<()> {
        if pixels.len() != self.row_bytes() * self.height as usize {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the pixels do not fit the picture's size"));
        }
        let mut writer = self.start(writer)?;
        for strip in pixels.chunks(self.row_bytes() * self.strip_rows() as usize) {
            writer.push(self.encode_strip(strip)?)?;
        }
        writer.finish()
    }
}

/// A picture file that is being written.
pub struct Writer<W: Write> {
    encoder: Encoder,
    sink: Sink<W>,
    /// The rows written so far.
    rows: u32,
}

enum Sink<W: Write> {
    Png(Joiner<W>),
    Raw(W),
    Jpeg(W),
    Webp { writer: W, pixels: Vec<u8> },
}

impl<W: Write> Writer<W> {
    /// Appends the next strip from the top.
    pub fn push(&mut self, strip: Strip) -> io::Result<()> {
        if !self.rows.is_multiple_of(BAND_ROWS) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "only the last strip may end inside a band"));
        }
        match &mut self.sink {
            Sink::Png(joiner) => joiner.push(&strip.bytes, strip.checksum)?,
            Sink::Raw(writer) => writer.write_all(&strip.bytes)?,
            Sink::Jpeg(writer) => jpeg::append(writer, strip.bytes, self.rows, self.encoder.height)?,
            Sink::Webp { pixels, .. } => pixels.extend_from_slice(&strip.bytes),
        }
        self.rows += strip.rows;
        Ok(())
    }

    /// Ends the file, after its last strip.
    pub fn finish(self) -> io::Result<()> {
        let Encoder { width, height, .. } = self.encoder;
        if self.rows != height {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the strips do not fit the picture's height"));
        }
        match self.sink {
            Sink::Png(joiner) => joiner.finish(),
            Sink::Raw(_) => Ok(()),
            Sink::Jpeg(mut writer) => writer.write_all(&jpeg::END_OF_IMAGE),
            Sink::Webp { writer, pixels } => {
                match image_webp::WebPEncoder::new(writer).encode(&pixels, width, height, image_webp::ColorType::Rgba8)
                {
                    Err(image_webp::EncodingError::IoError(error)) => Err(error),
                    outcome => outcome.map_err(io::Error::other),
                }
            }
        }
    }
}

fn tga_header(width: u16, height: u16) -> [u8; 18] {
    const UNCOMPRESSED_TRUE_COLOUR: u8 = 2;
    const TOP_DOWN_WITH_8_ALPHA_BITS: u8 = 0x28;
    let mut header = [0; 18];
    header[2] = UNCOMPRESSED_TRUE_COLOUR;
    header[12..14].copy_from_slice(&width.to_le_bytes());
    header[14..16].copy_from_slice(&height.to_le_bytes());
    header[16..].copy_from_slice(&[32, TOP_DOWN_WITH_8_ALPHA_BITS]);
    header
}

fn rgba_to_bgra(mut pixels: Vec<u8>) -> Vec<u8> {
    for pixel in pixels.as_chunks_mut().0 {
        // Reversed, RGBA is ABGR, and turning that by one byte brings alpha back to the end.
        *pixel = u32::from_be_bytes(*pixel).rotate_right(8).to_le_bytes();
    }
    pixels
}
