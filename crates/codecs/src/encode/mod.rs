//! Drawn pixels to image files, a strip of rows at a time.
//!
//! [`Encoder::encode_strip`] does the costly part and may run on many threads at once. A [`Writer`] takes its results
//! in order. The bytes of the file do not depend on which thread did what.
//!
//! ```
//! use drypoint_codecs::encode::{Encoder, ImageFormat};
//!
//! let half_red = [128, 0, 0, 128].repeat(3 * 2);
//! let mut file = Vec::new();
//! Encoder::new(ImageFormat::Png, 3, 2)?.write(&half_red, &mut file)?;
//! assert_eq!(drypoint_codecs::png::Pixels::decode(&file)?.data[..4], [255, 0, 0, 128]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod format;
mod jpeg;
mod options;
mod webp;

use std::io::{self, Write};

use drypoint_scene::Cancel;
pub use format::{BAND_ROWS, Error, ImageFormat};
pub use options::Options;

use crate::alpha::{drop_alpha, unpremultiply};
use crate::npy;
use crate::png::header::Header;
use crate::png::strips::{self, Checksum, Joiner};
use crate::png::whole;

/// The format, size and options of one image file.
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    format: ImageFormat,
    width: u32,
    height: u32,
    options: Options,
    has_alpha: bool,
}

/// Encoded rows, ready for a [`Writer`].
pub struct EncodedStrip {
    bytes: Vec<u8>,
    checksum: Checksum,
    rows: u32,
}

impl Encoder {
    /// An encoder for an image of this size, if the format can hold one.
    pub fn new(format: ImageFormat, width: u32, height: u32) -> Result<Self, Error> {
        if [width, height].iter().all(|side| (1..=format.max_side()).contains(side)) {
            Ok(Self { format, width, height, options: Options::default(), has_alpha: true })
        } else {
            Err(Error::Size { format, width, height })
        }
    }

    /// Sets the options, if the format can honour them. If every pixel `is_opaque`, the file has no alpha channel,
    /// unless it is NPY or the options keep it.
    pub fn with_options(self, options: Options, is_opaque: bool) -> Result<Self, Error> {
        options.check(self.format)?;
        Ok(Self { options, has_alpha: !is_opaque || options.keep_alpha || self.format == ImageFormat::Npy, ..self })
    }

    /// Whether the whole image is held in memory until its last strip, as WebP and small PNG files need.
    pub fn holds_whole_picture(&self) -> bool {
        self.format == ImageFormat::Webp || self.options.colors.is_some() || self.options.optimize
    }

    /// The best number of rows for a strip.
    ///
    /// Each strip costs a PNG file a header and a row with no prediction from above, so strips are as tall as stays
    /// in a core's cache, but short enough that a very wide image needs little memory.
    pub fn strip_rows(&self) -> u32 {
        match self.width {
            ..=1024 => 128,
            1025..=2048 => 64,
            2049..=16_384 => 32,
            _ => BAND_ROWS,
        }
    }

    fn row_bytes(&self) -> usize {
        4 * self.width as usize
    }

    fn png_header(&self) -> Header {
        Header { width: self.width, height: self.height, dpi: self.options.dpi }
    }

    /// Encodes one strip of premultiplied RGBA8 rows with no padding.
    pub fn encode_strip(&self, pixels: &[u8]) -> io::Result<EncodedStrip> {
        if pixels.is_empty() || !pixels.len().is_multiple_of(self.row_bytes()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a strip must be whole rows"));
        }
        let straight = || {
            let mut bytes = vec![0; pixels.len()];
            unpremultiply(pixels, &mut bytes);
            bytes
        };
        let channels = |pixels: Vec<u8>| if self.has_alpha { pixels } else { drop_alpha(&pixels) };
        let (bytes, checksum) = match self.format {
            ImageFormat::Png if self.holds_whole_picture() => (pixels.to_vec(), Checksum::default()),
            ImageFormat::Png => strips::compress(pixels, self.width, self.has_alpha),
            ImageFormat::Tga => (channels(rgba_to_bgra(straight())), Checksum::default()),
            ImageFormat::Npy | ImageFormat::Webp => (channels(straight()), Checksum::default()),
            ImageFormat::Jpeg => (jpeg::encode_strip(self.width, &self.options, pixels)?, Checksum::default()),
        };
        Ok(EncodedStrip { bytes, checksum, rows: (pixels.len() / self.row_bytes()) as u32 })
    }

    /// Starts the file.
    pub fn start<W: Write>(&self, mut writer: W) -> io::Result<Writer<W>> {
        let Self { width, height, .. } = *self;
        let sink = match self.format {
            ImageFormat::Png if !self.holds_whole_picture() => {
                let color = if self.has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb };
                Sink::Png(Joiner::new(self.png_header().encoder(writer, color))?)
            }
            ImageFormat::Tga => {
                writer.write_all(&tga_header(width as u16, height as u16, self.has_alpha))?;
                Sink::Raw(writer)
            }
            ImageFormat::Npy => {
                npy::write_header(&mut writer, npy::Dtype::U8, &[height as usize, width as usize, 4])?;
                Sink::Raw(writer)
            }
            ImageFormat::Jpeg => Sink::Jpeg(writer),
            ImageFormat::Png | ImageFormat::Webp => {
                let mut pixels = Vec::new();
                pixels.try_reserve_exact(self.row_bytes() * height as usize)?;
                Sink::Whole { writer, pixels }
            }
        };
        Ok(Writer { encoder: *self, sink, rows: 0 })
    }

    /// Writes a whole image of premultiplied RGBA8 rows with no padding, on this thread.
    pub fn write(&self, pixels: &[u8], writer: impl Write) -> io::Result<()> {
        if pixels.len() != self.row_bytes() * self.height as usize {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the pixels do not fit the image's size"));
        }
        let mut writer = self.start(writer)?;
        for strip in pixels.chunks(self.row_bytes() * self.strip_rows() as usize) {
            writer.push(self.encode_strip(strip)?)?;
        }
        writer.finish(&Cancel::new())
    }

    /// The file of a PNG image that has been held whole.
    fn small_png(&self, pixels: &[u8], cancel: &Cancel) -> io::Result<Vec<u8>> {
        let Options { colors, keep_alpha, .. } = self.options;
        let picture = whole::Picture { header: self.png_header(), pixels: pixels.as_chunks().0, cancel };
        if let Some(colors) = colors {
            return picture.with_palette(colors.into());
        }
        // On some drawings the usual encoder wins, since it looks for repeats a row apart.
        let (best, mut usual) = (picture.smallest(keep_alpha)?, Vec::new());
        Self { options: Options { optimize: false, ..self.options }, ..*self }.write(pixels, &mut usual)?;
        Ok(whole::smaller(best, usual))
    }
}

/// An image file that is being written.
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
    Whole { writer: W, pixels: Vec<u8> },
}

impl<W: Write> Writer<W> {
    /// Appends the next strip from the top.
    pub fn push(&mut self, strip: EncodedStrip) -> io::Result<()> {
        if !self.rows.is_multiple_of(BAND_ROWS) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "only the last strip may end inside a band"));
        }
        match &mut self.sink {
            Sink::Png(joiner) => joiner.push(&strip.bytes, strip.checksum)?,
            Sink::Raw(writer) => writer.write_all(&strip.bytes)?,
            Sink::Jpeg(writer) => jpeg::append(writer, strip.bytes, self.rows, self.encoder.height)?,
            Sink::Whole { pixels, .. } => pixels.extend_from_slice(&strip.bytes),
        }
        self.rows += strip.rows;
        Ok(())
    }

    /// Ends the file, after its last strip. An image that was held whole is encoded now; if `cancel` stops that, the
    /// error holds a [`Cancelled`](drypoint_scene::Cancelled).
    pub fn finish(self, cancel: &Cancel) -> io::Result<()> {
        if self.rows != self.encoder.height {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the strips do not fit the image's height"));
        }
        match self.sink {
            Sink::Png(joiner) => joiner.finish(),
            Sink::Raw(_) => Ok(()),
            Sink::Jpeg(mut writer) => writer.write_all(&jpeg::END_OF_IMAGE),
            Sink::Whole { mut writer, pixels } if self.encoder.format == ImageFormat::Webp => {
                let Encoder { width, height, has_alpha, options, .. } = self.encoder;
                let header = webp::Header { width, height, has_alpha, dpi: options.dpi };
                writer.write_all(&webp::encode(header, pixels, cancel)?)
            }
            Sink::Whole { mut writer, pixels } => writer.write_all(&self.encoder.small_png(&pixels, cancel)?),
        }
    }
}

fn tga_header(width: u16, height: u16, has_alpha: bool) -> [u8; 18] {
    const UNCOMPRESSED_TRUE_COLOUR: u8 = 2;
    const TOP_DOWN: u8 = 0x20;
    let alpha_bits = if has_alpha { 8 } else { 0 };
    let mut header = [0; 18];
    header[2] = UNCOMPRESSED_TRUE_COLOUR;
    header[12..14].copy_from_slice(&width.to_le_bytes());
    header[14..16].copy_from_slice(&height.to_le_bytes());
    header[16..].copy_from_slice(&[24 + alpha_bits, TOP_DOWN | alpha_bits]);
    header
}

fn rgba_to_bgra(mut pixels: Vec<u8>) -> Vec<u8> {
    for pixel in pixels.as_chunks_mut().0 {
        // Reversed, RGBA is ABGR, and turning that by one byte brings alpha back to the end.
        *pixel = u32::from_be_bytes(*pixel).rotate_right(8).to_le_bytes();
    }
    pixels
}
