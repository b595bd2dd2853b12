//! Transposes between a band's columns and a surface's rows.
//!
//! A finished band is transposed directly onto the surface, four rows at a time. A large surface is written with
//! non-temporal stores, which bypass the cache and need whole cache lines. So if its rows are not aligned to cache
//! lines, the band is transposed into a staging area and copied out row by row. Runs of equal flat tiles skip the
//! staging area.

use super::bins::ROWS;
use super::format::Format;
use super::plane::{Plane, TILE, is_same};
use super::sweep::ORIGIN;
use crate::simd::*;
use fearless_simd::u8x64;
use std::ops::Range;

const LINE: usize = size_of::<Block>();
/// The tile that holds the first pixel.
const FIRST: usize = ORIGIN / TILE;

/// Up to 16 rows of a surface, from the first pixel of a band.
pub struct Rows<'a> {
    pub bytes: &'a mut [u8],
    /// Bytes from one row to the next.
    pub stride: usize,
    pub width: usize,
    pub count: usize,
    /// True if the surface is too large to stay in the cache, so that it is written with non-temporal stores.
    pub is_large: bool,
}

/// One thread's staging area.
#[derive(Default)]
pub struct Staging {
    /// The band, row by row. The parts inside `repeats` are not written.
    blocks: Vec<Block>,
    /// Runs of tiles that are flat and equal. Of each, only the first two and the last two are staged.
    repeats: Vec<Range<usize>>,
}

impl Staging {
    /// Blocks from one row to the next. An odd number spreads the rows over the sets of the cache.
    fn stride<F: Format>(tiles: usize) -> usize {
        (tiles * F::WORDS) | 1
    }

    /// Reads `rows` into `plane`.
    #[simd]
    #[inline(never)]
    pub fn read<S: Simd, F: Format>(&mut self, s: S, rows: &Rows<'_>, plane: &mut Plane<'_, F>) {
        let (tiles, row_bytes) = (rows.width.div_ceil(TILE), rows.width * F::WORDS * size_of::<u32>());
        let stride = Self::stride::<F>(tiles);
        let blocks = at_least(&mut self.blocks, ROWS * stride);
        for (to, from) in blocks.chunks_mut(stride).zip(rows.bytes.chunks(rows.stride).take(rows.count)) {
            bytemuck::cast_slice_mut(to)[..row_bytes].copy_from_slice(&from[..row_bytes]);
        }
        plane.is_flat[FIRST..FIRST + tiles].fill(false);
        let columns: &mut [Block] = bytemuck::cast_slice_mut(&mut plane.columns[ORIGIN..ORIGIN + tiles * TILE]);
        for (at, group) in columns.chunks_exact_mut(ROWS).enumerate() {
            let mut vectors = [Words::splat(s, 0); ROWS];
            for (row, vector) in vectors.iter_mut().enumerate() {
                *vector = blocks[row * stride + at].words(s);
            }
            for (block, &vector) in group.iter_mut().zip(&transpose(vectors)) {
                block.set_words(vector);
            }
        }
    }

    /// Writes `plane` to `rows`.
    #[simd]
    #[inline(never)]
    pub fn write<S: Simd, F: Format>(&mut self, s: S, plane: &Plane<'_, F>, rows: &mut Rows<'_>) {
        let (tiles, pixel_bytes) = (rows.width.div_ceil(TILE), F::WORDS * size_of::<u32>());
        let (stride, row_bytes) = (Self::stride::<F>(tiles), rows.width * pixel_bytes);
        let is_aligned = (rows.bytes.as_ptr().addr() | rows.stride).is_multiple_of(LINE);
        if rows.count == ROWS && !rows.is_large {
            return write_directly::<S, F, false>(s, plane, rows);
        } else if rows.count == ROWS && is_aligned {
            write_directly::<S, F, true>(s, plane, rows);
            return stream_fence();
        }
        self.stage(s, plane, tiles);
        for (from, to) in self.blocks.chunks(stride).zip(rows.bytes.chunks_mut(rows.stride).take(rows.count)) {
            let (from, to) = (&bytemuck::cast_slice(from)[..row_bytes], &mut to[..row_bytes]);
            // Whole pixels lead up to the first boundary of a cache line.
            let head = (to.as_ptr().addr().wrapping_neg() % LINE / pixel_bytes * pixel_bytes).min(row_bytes);
            let (from_lines, from_tail) = from[head..].as_chunks();
            let (to_head, to_rest) = to.split_at_mut(head);
            let (to_lines, to_tail) = to_rest.as_chunks_mut();
            if head > 0 {
                to_head.copy_from_slice(&from[..head]);
            }
            match rows.is_large {
                true => copy_lines::<S, true>(s, from_lines, to_lines, &self.repeats, F::WORDS),
                false => copy_lines::<S, false>(s, from_lines, to_lines, &self.repeats, F::WORDS),
            }
            if !to_tail.is_empty() {
                to_tail.copy_from_slice(from_tail);
            }
        }
        if rows.is_large {
            stream_fence();
        }
    }

    #[inline(always)]
    fn stage<S: Simd, F: Format>(&mut self, s: S, plane: &Plane<'_, F>, tiles: usize) {
        let stride = Self::stride::<F>(tiles);
        let blocks = at_least(&mut self.blocks, ROWS * stride);
        let (is_flat, flat) = (&plane.is_flat[FIRST..FIRST + tiles], &plane.flat[FIRST..FIRST + tiles]);
        self.repeats.clear();
        let mut tile = 0;
        while tile < tiles {
            let mut end = tile + 1;
            if !is_flat[tile] {
                let columns: &[Block] = bytemuck::cast_slice(&plane.columns[ORIGIN + tile * TILE..][..TILE]);
                for (part, group) in columns.as_chunks().0.iter().enumerate() {
                    let out = &mut blocks[tile * F::WORDS + part..][..(ROWS - 1) * stride + 1];
                    for quarter in 0..4 {
                        for (row, &line) in four_rows(s, group, quarter).iter().enumerate() {
                            out[(4 * quarter + row) * stride].set_words(line);
                        }
                    }
                }
                tile = end;
                continue;
            }
            while end < tiles && is_flat[end] && is_same::<S, F>(s, &flat[tile], &flat[end]) {
                end += 1;
            }
            if end - tile > 4 {
                self.repeats.push(tile..end);
            }
            let words = flat[tile].as_ref();
            for (row, out) in blocks.chunks_exact_mut(stride).enumerate() {
                let line = Words::from_fn(s, |lane| words[lane % F::WORDS].0[row]);
                for staged in [tile, (tile + 1).min(end - 1), end.max(tile + 2) - 2, end - 1] {
                    out[staged * F::WORDS..][..F::WORDS].iter_mut().for_each(|block| block.set_words(line));
                }
            }
            tile = end;
        }
    }
}

/// Writes all 16 rows of `plane` to `rows`, with no staging.
#[inline(always)]
fn write_directly<S: Simd, F: Format, const STREAM: bool>(s: S, plane: &Plane<'_, F>, rows: &mut Rows<'_>) {
    let (tiles, row_bytes) = (rows.width.div_ceil(TILE), rows.width * F::WORDS * size_of::<u32>());
    let (is_flat, flat) = (&plane.is_flat[FIRST..][..tiles], &plane.flat[FIRST..][..tiles]);
    let blocks: &[Block] = bytemuck::cast_slice(&plane.columns[ORIGIN..][..tiles * TILE]);
    let groups = blocks.as_chunks::<LANES>().0;
    for (quarter, bytes) in rows.bytes.chunks_mut(4 * rows.stride).take(4).enumerate() {
        let (a, rest) = bytes.split_at_mut(rows.stride);
        let (b, rest) = rest.split_at_mut(rows.stride);
        let (c, d) = rest.split_at_mut(rows.stride);
        let mut targets = [a, b, c, d].map(|row| row[..row_bytes].as_chunks_mut::<LINE>());
        for at in 0..row_bytes / LINE {
            let lines = four_lines::<S, F>(s, is_flat, flat, groups, at, quarter);
            for ((to, _), line) in targets.iter_mut().zip(&lines) {
                put::<S, STREAM>(line.bitcast(), &mut to[at]);
            }
        }
        if !row_bytes.is_multiple_of(LINE) {
            let lines = four_lines::<S, F>(s, is_flat, flat, groups, row_bytes / LINE, quarter);
            for ((_, tail), line) in targets.iter_mut().zip(&lines) {
                tail.copy_from_slice(&line.to_bytes().as_slice()[..row_bytes % LINE]);
            }
        }
    }
}

/// The 64 bytes with index `at` in each of rows `4 * quarter..`.
#[inline(always)]
fn four_lines<S: Simd, F: Format>(
    s: S,
    is_flat: &[bool],
    flat: &[F::Column],
    groups: &[[Block; LANES]],
    at: usize,
    quarter: usize,
) -> [Words<S>; 4] {
    if !is_flat[at / F::WORDS] {
        return four_rows(s, &groups[at], quarter);
    }
    let (words, mut lines) = (flat[at / F::WORDS].as_ref(), [Words::splat(s, 0); 4]);
    for (row, line) in lines.iter_mut().enumerate() {
        *line = Words::from_fn(s, |lane| words[lane % F::WORDS].0[4 * (quarter % 4) + row]);
    }
    lines
}

/// Copies one row. Line `i` holds parts of blocks `i` and `i + 1`, and a tile has `words` blocks.
#[inline(always)]
fn copy_lines<S: Simd, const STREAM: bool>(
    s: S,
    from: &[[u8; LINE]],
    to: &mut [[u8; LINE]],
    repeats: &[Range<usize>],
    words: usize,
) {
    let mut done = 0;
    for repeat in repeats.iter().chain([&(usize::MAX / words..usize::MAX / words)]) {
        let (start, end) = ((repeat.start * words).min(to.len()), ((repeat.end - 1) * words).min(to.len()));
        for (from, to) in from[done..start].iter().zip(&mut to[done..start]) {
            put::<S, STREAM>(u8x64::load_array_ref(s, from), to);
        }
        let Some(line) = from.get(start) else { break };
        let line = u8x64::load_array_ref(s, line);
        for to in &mut to[start..end] {
            put::<S, STREAM>(line, to);
        }
        done = end;
    }
}

#[inline(always)]
fn put<S: Simd, const STREAM: bool>(line: u8x64<S>, to: &mut [u8; LINE]) {
    if STREAM { stream(line, to) } else { line.store_array(to) }
}
