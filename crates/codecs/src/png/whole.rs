//! Small PNG files, made from a whole picture at once: with a palette, or by trying several encodings.
//!
//! Pixels come in premultiplied. A general deflate compresses them, which is far slower than `strips`.

use std::io::{self, Write};

use drypoint_scene::{Cancel, Rgba8};
use png::{BitDepth, ColorType, DeflateCompression, Filter};

use super::header::Header;
use super::pixels::to_io_error;
use crate::alpha::straighten;
use crate::palette::{self, Indexed};

/// Drawings have many long runs, so only the deepest search finds their repeats.
const LEVEL: u8 = 9;
const CHUNK_BYTES: usize = 1 << 18;

/// One picture to encode.
pub(crate) struct Picture<'a> {
    pub header: Header,
    pub pixels: &'a [Rgba8],
    /// It is checked at each row.
    pub cancel: &'a Cancel,
}

impl Picture<'_> {
    /// A file with a palette of at most `colors` colours.
    pub fn with_palette(&self, colors: usize, optimize: bool) -> io::Result<Vec<u8>> {
        self.indexed(&palette::quantize(self.pixels, colors, self.cancel)?, optimize)
    }

    /// The smallest of several files with exactly these pixels. Unless it must `keep_alpha`, that may be one with a
    /// palette, with grey samples, or with no alpha.
    pub fn smallest(&self, keep_alpha: bool) -> io::Result<Vec<u8>> {
        let is_opaque = !keep_alpha && self.pixels.iter().all(|pixel| pixel[3] == u8::MAX);
        let is_grey = !keep_alpha && self.pixels.iter().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
        let (color, channels): (_, &[usize]) = match (is_grey, is_opaque) {
            (true, true) => (ColorType::Grayscale, &[0]),
            (true, false) => (ColorType::GrayscaleAlpha, &[0, 3]),
            (false, true) => (ColorType::Rgb, &[0, 1, 2]),
            (false, false) => (ColorType::Rgba, &[0, 1, 2, 3]),
        };
        let direct = |filter| {
            let rows = self.pixels.chunks(self.header.width as usize).map(|row| {
                let mut row = row.to_vec();
                straighten(&mut row);
                row.iter().flat_map(|pixel| channels.iter().map(|&channel| pixel[channel])).collect()
            });
            self.compress(color, filter, |_| {}, rows)
        };
        let indexed = if keep_alpha { None } else { palette::exact(self.pixels, self.cancel)? };
        let second = indexed.map_or_else(|| direct(Filter::NoFilter), |indexed| self.indexed(&indexed, true))?;
        Ok(smaller(direct(Filter::Adaptive)?, second))
    }

    fn indexed(&self, Indexed { palette, indices }: &Indexed, optimize: bool) -> io::Result<Vec<u8>> {
        let depth = match palette.len() {
            ..=2 => BitDepth::One,
            3..=4 => BitDepth::Two,
            5..=16 => BitDepth::Four,
            _ => BitDepth::Eight,
        };
        let mut palette = palette.clone();
        straighten(&mut palette);
        let describe = |encoder: &mut png::Encoder<'_, &mut Vec<u8>>| {
            encoder.set_depth(depth);
            encoder.set_palette(palette.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>());
            // The colours that are not opaque come first, and the others need no entry.
            let alphas: Vec<_> = palette.iter().map(|color| color[3]).take_while(|&alpha| alpha < u8::MAX).collect();
            if !alphas.is_empty() {
                encoder.set_trns(alphas);
            }
        };
        let file = |filter| {
            let rows = indices.chunks(self.header.width as usize).map(|row| pack(row, depth as usize));
            self.compress(ColorType::Indexed, filter, describe, rows)
        };
        match optimize {
            true => Ok(smaller(file(Filter::NoFilter)?, file(Filter::Adaptive)?)),
            false => file(Filter::NoFilter),
        }
    }

    fn compress(
        &self,
        color: ColorType,
        filter: Filter,
        describe: impl Fn(&mut png::Encoder<'_, &mut Vec<u8>>),
        rows: impl Iterator<Item = Vec<u8>>,
    ) -> io::Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = self.header.encoder(&mut file, color);
        encoder.set_deflate_compression(DeflateCompression::Level(LEVEL));
        encoder.set_filter(filter);
        describe(&mut encoder);
        let mut writer = encoder.write_header().map_err(to_io_error)?;
        let mut stream = writer.stream_writer_with_size(CHUNK_BYTES).map_err(to_io_error)?;
        for row in rows {
            self.cancel.check().map_err(io::Error::other)?;
            stream.write_all(&row)?;
        }
        stream.finish().map_err(to_io_error)?;
        writer.finish().map_err(to_io_error)?;
        Ok(file)
    }
}

/// The shorter of two files.
pub(crate) fn smaller(first: Vec<u8>, second: Vec<u8>) -> Vec<u8> {
    std::cmp::min_by_key(first, second, Vec::len)
}

/// Packs a row of indices of `bits` bits each, the first in the highest bits of a byte.
fn pack(indices: &[u8], bits: usize) -> Vec<u8> {
    if bits == 8 {
        return indices.to_vec();
    }
    let byte = |group: &[u8]| (1..).zip(group).map(|(place, index)| index << (8 - place * bits)).sum();
    indices.chunks(8 / bits).map(byte).collect()
}
