//! PNG files as plain arrays of samples, with no colour conversion.

use std::borrow::Cow;
use std::io::{self, Cursor, Write};

use png::{BitDepth, ColorType, Transformations};

/// Why bytes cannot be read as a PNG image.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("not a valid PNG file: {0}")]
    Invalid(String),
    #[error("the image is {width} x {height}, past the limit of {limit} pixels")]
    TooLarge { width: u32, height: u32, limit: u64 },
    #[error("there is not enough memory for an image of {width} x {height}")]
    OutOfMemory { width: u32, height: u32 },
}

impl From<png::DecodingError> for Error {
    fn from(error: png::DecodingError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// The size of one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// `u8` samples.
    Eight,
    /// `u16` samples.
    Sixteen,
}

/// An image's samples as its file gives them. Alpha is straight, not premultiplied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pixels {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Samples in a pixel: 1 is grey, 2 grey and alpha, 3 RGB, 4 RGBA.
    pub channels: usize,
    /// The size of a sample.
    pub depth: Depth,
    /// Rows from the top with no padding, in this machine's byte order.
    pub data: Vec<u8>,
}

impl Pixels {
    /// The most pixels that [`decode`](Self::decode) accepts: 32,768 squared.
    pub const MAX_PIXELS: u64 = 1 << 30;

    /// Decodes a PNG file. Palettes, colour keys and samples of under 8 bits are expanded.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::EXPAND);
        let mut reader = decoder.read_info()?;
        let (width, height) = reader.info().size();
        let size = reader.output_buffer_size().filter(|_| u64::from(width) * u64::from(height) <= Self::MAX_PIXELS);
        let size = size.ok_or(Error::TooLarge { width, height, limit: Self::MAX_PIXELS })?;
        let mut data = bytemuck::try_zeroed_vec(size).map_err(|()| Error::OutOfMemory { width, height })?;
        let frame = reader.next_frame(&mut data)?;
        data.truncate(frame.buffer_size());
        let depth = if frame.bit_depth == BitDepth::Sixteen { Depth::Sixteen } else { Depth::Eight };
        if depth == Depth::Sixteen {
            swap_with_big_endian(&mut data);
        }
        Ok(Self { width: frame.width, height: frame.height, channels: frame.color_type.samples(), depth, data })
    }

    /// The pixels as RGBA with straight alpha, in 8 bits a channel. Samples of 16 bits keep their high byte.
    pub fn to_rgba8(&self) -> Vec<[u8; 4]> {
        let samples: Cow<[u8]> = match self.depth {
            Depth::Eight => Cow::from(&self.data),
            Depth::Sixteen => {
                self.data.as_chunks().0.iter().map(|&bytes| (u16::from_ne_bytes(bytes) >> 8) as u8).collect()
            }
        };
        let expand = |pixel: &[u8]| match *pixel {
            [grey] => [grey, grey, grey, u8::MAX],
            [grey, alpha] => [grey, grey, grey, alpha],
            _ => std::array::from_fn(|channel| pixel.get(channel).copied().unwrap_or(u8::MAX)),
        };
        samples.chunks_exact(self.channels.max(1)).map(expand).collect()
    }

    /// Writes a whole PNG file.
    pub fn write(&self, writer: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(writer, self.width, self.height);
        encoder.set_color(match self.channels {
            1 => ColorType::Grayscale,
            2 => ColorType::GrayscaleAlpha,
            3 => ColorType::Rgb,
            4 => ColorType::Rgba,
            channels => return Err(io::Error::other(format!("a PNG pixel has 1 to 4 channels, not {channels}"))),
        });
        encoder.set_compression(png::Compression::Fast);
        let mut data = Cow::from(&self.data);
        if self.depth == Depth::Sixteen {
            encoder.set_depth(BitDepth::Sixteen);
            swap_with_big_endian(data.to_mut());
        }
        let mut writer = encoder.write_header().map_err(to_io_error)?;
        writer.write_image_data(&data).and_then(|()| writer.finish()).map_err(to_io_error)
    }
}

/// Converts 16-bit samples between PNG's byte order and this machine's, in either direction.
fn swap_with_big_endian(samples: &mut [u8]) {
    for sample in samples.as_chunks_mut().0 {
        *sample = u16::from_be_bytes(*sample).to_ne_bytes();
    }
}

/// Keeps the kind of an I/O error, which the `png` crate's own conversion loses.
pub(super) fn to_io_error(error: png::EncodingError) -> io::Error {
    match error {
        png::EncodingError::IoError(error) => error,
        other => io::Error::other(other),
    }
}
