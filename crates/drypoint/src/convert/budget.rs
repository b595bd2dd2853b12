//! Limits on the cost of one image, which depend on who chose its size.
//!
//! A few hundred bytes of SVG can name any size and any proportions. So the pixels that a file chooses get low limits,
//! and only those that the caller asks for raise them.

use std::io::{self, Write};

use drypoint_raster::Limits;

use super::Error;
use super::canvas::{Canvas, FitMode};
use super::settings::Settings;

/// With only a width or a height, the other side counts as asked for up to this many times that length.
const USUAL_PROPORTION: f64 = 4.0;
/// A zoom counts as asking for the pixels that it would add to a document of this many.
const USUAL_PIXELS: f64 = 1e6;

/// The size of a file whose image nobody asked for. Photographic detail at 8,192 pixels square fits.
const OWN_OUTPUT_BYTES: f64 = (256 << 20) as f64;
/// More than any format takes, even for noise.
const OUTPUT_BYTES_PER_PIXEL: f64 = 8.0;

/// Where an image's pixels go. The default limit on their number depends on this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A PNG, TGA or NPY file, a strip at a time.
    Stream,
    /// A JPEG file, a strip at a time. Its encoder is slower, even on flat colour.
    Jpeg,
    /// Memory that holds the whole image: a surface, or a format that cannot be encoded in strips.
    Memory,
}

impl Destination {
    /// The default limits on pixels: for a size that the file chooses, and for one that is asked for.
    fn pixel_limits(self) -> (u64, u64) {
        match self {
            // Clip art with 600 million pixels is about, and takes a second or two.
            Self::Stream => (1 << 30, 1 << 34),
            Self::Jpeg => (1 << 28, 1 << 34),
            Self::Memory => (1 << 26, 1 << 30),
        }
    }
}

/// The limits on drawing and writing one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// The limits on drawing it.
    pub limits: Limits,
    /// The most bytes that its file may have.
    pub output_bytes: u64,
}

impl Settings {
    /// Returns the limits for the image on `canvas`, or an error if it has too many pixels.
    ///
    /// If [`max_pixels`](Self::max_pixels) is not set, an SVG file may choose up to 2³⁰ pixels for a stream, 2²⁸ for
    /// JPEG and 2²⁶ in memory. Asking for a width, a height or a zoom raises that, up to 2³⁴ for a file and 2³⁰ in
    /// memory.
    pub fn budget(&self, canvas: &Canvas, destination: Destination) -> Result<Budget, Error> {
        let magnification = self.fit.zooms().map_or(1.0, |zoom| (zoom.x * zoom.y).max(1.0));
        let asked = self.asked_pixels(magnification);
        let (own_limit, ceiling) = destination.pixel_limits();
        let limit = self.max_pixels.unwrap_or(ceiling.min(asked.max(own_limit as f64 * magnification) as u64));
        if canvas.pixels() > limit {
            return Err(Error::Pixels { width: canvas.width, height: canvas.height, limit });
        }

        let asked = canvas.pixels().min(asked as u64);
        let work = self.limits.work.saturating_add(self.limits.work_per_pixel.saturating_mul(asked));
        let output_bytes = OWN_OUTPUT_BYTES * magnification + OUTPUT_BYTES_PER_PIXEL * asked as f64;
        Ok(Budget {
            limits: Limits { work, work_per_pixel: 0, ..self.limits },
            output_bytes: self.max_output_bytes.unwrap_or(output_bytes as u64),
        })
    }

    /// The most pixels that the caller can be said to have asked for, whatever the document.
    fn asked_pixels(&self, magnification: f64) -> f64 {
        let fit = self.fit;
        if self.trusts_size || fit.page.is_some() || fit.mode != FitMode::Contain {
            return f64::INFINITY;
        }
        let by_sides = match (fit.width.map(f64::from), fit.height.map(f64::from)) {
            (Some(width), Some(height)) => width * height,
            (Some(side), None) | (None, Some(side)) => USUAL_PROPORTION * side * side,
            (None, None) => 0.0,
        };
        by_sides.max((magnification - 1.0) * USUAL_PIXELS)
    }
}

/// A writer that fails rather than pass a limit.
pub(super) struct Bounded<W> {
    writer: W,
    limit: u64,
    written: u64,
}

impl<W> Bounded<W> {
    pub fn new(writer: W, limit: u64) -> Self {
        Self { writer, limit, written: 0 }
    }
}

impl<W: Write> Write for Bounded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() as u64 > self.limit - self.written {
            return Err(io::Error::other(Error::OutputBytes { limit: self.limit }));
        }
        self.writer.write(bytes).inspect(|&count| self.written += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
