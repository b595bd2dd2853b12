//! Small PNG files, made from a whole image at once: with a palette, or by trying several encodings.
//!
//! Pixels come in premultiplied. Both ways search much harder for repeats than `strips` does, and are far slower.

use std::io::{self, Write};

use drypoint_scene::{Cancel, Rgba8};
use png::{BitDepth, ColorType, DeflateCompression, Filter};

use super::filter::NONE;
use super::header::Header;
use super::pixels::to_io_error;
use super::shortest::Compressor;
use super::strips::{Checksum, Joiner};
use crate::alpha::straighten;
use crate::palette::{self, Indexed};

/// Drawings have many long runs, so only the deepest search finds their repeats.
const LEVEL: u8 = 9;
const CHUNK_BYTES: usize = 1 << 18;
/// Each this many bytes of indices get Huffman codes of their own.
const BLOCK_BYTES: usize = 1 << 17;
/// The compressor counts in 32 bits, so a huge image goes to it in parts of about this size.
const PART_PIXELS: usize = 1 << 26;

/// One image to encode.
pub(crate) struct Picture<'a> {
    pub header: Header,
    pub pixels: &'a [Rgba8],
    /// It is checked between rows or blocks.
    pub cancel: &'a Cancel,
}

impl Picture<'_> {
    /// A file with a palette of at most `colors` colours.
    pub fn with_palette(&self, colors: usize) -> io::Result<Vec<u8>> {
        self.indexed(&palette::quantize(self.pixels, colors, self.cancel)?)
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
            self.compress(color, filter, rows)
        };
        let indexed = if keep_alpha { None } else { palette::exact(self.pixels, self.cancel)? };
        let second = indexed.map_or_else(|| direct(Filter::NoFilter), |indexed| self.indexed(&indexed))?;
        Ok(smaller(direct(Filter::Adaptive)?, second))
    }

    fn indexed(&self, Indexed { palette, indices }: &Indexed) -> io::Result<Vec<u8>> {
        let depth = match palette.len() {
            ..=2 => BitDepth::One,
            3..=4 => BitDepth::Two,
            5..=16 => BitDepth::Four,
            _ => BitDepth::Eight,
        };
        let mut palette = palette.clone();
        straighten(&mut palette);
        let mut file = Vec::new();
        let mut encoder = self.header.encoder(&mut file, ColorType::Indexed);
        encoder.set_depth(depth);
        encoder.set_palette(palette.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>());
        // The opaque colours at the end of the palette need no alpha.
        if let Some(last) = palette.iter().rposition(|color| color[3] < u8::MAX) {
            encoder.set_trns(palette[..=last].iter().map(|color| color[3]).collect::<Vec<_>>());
        }
        let mut joiner = Joiner::new(encoder)?;

        let width = self.header.width as usize;
        for rows in indices.chunks(PART_PIXELS / width * width) {
            let mut data = Vec::new();
            data.try_reserve_exact(rows.len() + rows.len() / width)?;
            for row in rows.chunks(width) {
                data.push(NONE);
                data.extend(pack(row, depth as usize));
            }
            let mut compressor = Compressor::new(&data);
            let block_bytes = data.len().div_ceil(data.len().div_ceil(BLOCK_BYTES));
            for start in (0..data.len()).step_by(block_bytes) {
                self.cancel.check().map_err(io::Error::other)?;
                let block = start..data.len().min(start + block_bytes);
                joiner.push(&compressor.compress(block.clone()), Checksum::of(&data[block]))?;
            }
        }
        joiner.finish()?;
        Ok(file)
    }

    fn compress(&self, color: ColorType, filter: Filter, rows: impl Iterator<Item = Vec<u8>>) -> io::Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = self.header.encoder(&mut file, color);
        encoder.set_deflate_compression(DeflateCompression::Level(LEVEL));
        encoder.set_filter(filter);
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
