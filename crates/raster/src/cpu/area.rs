//! The exact area that one outline covers in each pixel, as rows of samples. Masks are filled with it.

use super::bins::ROWS;
use super::coverage::Coverage;
use super::sweep::{Deltas, ORIGIN, inside, padded};
use crate::simd::*;
use bytemuck::{Pod, cast_slice};
use drypoint_scene::FillRule;
use fearless_simd::Level;
use kurbo::Point;
use std::ops::Range;

/// Coverage this near to 0 or 1 is rounding error, and is made exact.
pub const NOISE: f32 = 2e-5;

/// Closed rings that lie within a rectangle of pixels and do not overlap, so that their signed area is their coverage.
pub struct Outline<R> {
    /// The x and the y coordinates of each ring, whose last point repeats its first.
    pub rings: R,
    /// The rectangle's first corner.
    pub origin: Point,
    /// The rectangle's columns. Coordinates are `f32` from here on, so accuracy falls as it grows.
    pub width: u32,
    /// The rectangle's rows.
    pub height: u32,
}

/// An element of a mask: `f32`, in which full coverage is 1, or `u8`, in which it is 255. In binary masks both use 1.
pub trait Sample: Lanes + From<u8> + PartialEq + Send + Sync {}

impl Sample for u8 {}
impl Sample for f32 {}

/// How samples are held in 32-bit words.
#[doc(hidden)]
pub trait Lanes: Pod {
    /// The sample for a coverage from 0 to 1, in the low bits.
    fn level<S: Simd>(coverage: Floats<S>) -> Words<S>;
    /// The sample 1.
    const ONE: u32;
}

impl Lanes for u8 {
    const ONE: u32 = 1;

    #[inline(always)]
    fn level<S: Simd>(coverage: Floats<S>) -> Words<S> {
        /// From here on, floats are whole numbers, and their low bits count up with them.
        const WHOLE: f32 = (1 << 23) as f32;
        coverage.mul_add(255.0, WHOLE).bitcast::<Words<S>>() & 0xff
    }
}

impl Lanes for f32 {
    const ONE: u32 = 1.0_f32.to_bits();

    #[inline(always)]
    fn level<S: Simd>(coverage: Floats<S>) -> Words<S> {
        let (none, all) = (splat(coverage.simd, 0.0), splat(coverage.simd, 1.0));
        coverage.simd_lt(NOISE).select(none, coverage.simd_gt(1.0 - NOISE).select(all, coverage)).bitcast()
    }
}

/// One thread's scratch for filling tiles.
#[derive(Default)]
pub struct Filler {
    /// The rings' points from the tile's corner, with NaN after each ring.
    xs: Vec<f32>,
    ys: Vec<f32>,
    /// The heights that each polyline spans.
    spans: Vec<Range<f32>>,
    coverage: Coverage,
    /// Sixteen rows of samples, of equal length.
    rows: Vec<Block>,
}

impl Filler {
    /// Calls `take(row, column, samples)` with a stretch of each row of the rectangle, from the top. What it is not given
    /// is zero. With a `threshold`, samples are 1 where coverage reaches it, and else 0.
    pub fn fill<'a, T: Sample>(
        &mut self,
        level: Level,
        outline: Outline<impl Iterator<Item = [&'a [f64]; 2]> + Clone>,
        threshold: Option<f32>,
        take: impl FnMut(u32, u32, &[T]),
    ) {
        dispatch!(level, s => {
            self.load(s, &outline);
            self.fill_bands(s, outline.width as usize, outline.height, threshold, take);
        });
    }

    #[simd]
    #[inline(never)]
    fn fill_bands<S: Simd, T: Sample>(
        &mut self,
        s: S,
        width: usize,
        height: u32,
        threshold: Option<f32>,
        mut take: impl FnMut(u32, u32, &[T]),
    ) {
        self.coverage.deltas.set_width(width);
        let row_blocks = (padded(width) * size_of::<T>()).div_ceil(size_of::<Block>());
        let rows = at_least(&mut self.rows, ROWS * row_blocks);
        for first_row in (0..height).step_by(ROWS) {
            let top = first_row as f32;
            for (index, span) in self.spans.iter().enumerate() {
                if span.start < top + ROWS as f32 && span.end > top {
                    let points = index * Coverage::POLYLINE..self.xs.len().min((index + 1) * Coverage::POLYLINE + 1);
                    self.coverage.add_polyline(s, [&self.xs[points.clone()], &self.ys[points]], top);
                }
            }
            let Range { start, end } = sweep::<S, T>(s, &mut self.coverage.deltas, threshold, rows);
            let length = end.min(width).saturating_sub(start);
            if length > 0 {
                for (row, blocks) in (first_row..height).zip(rows.chunks_exact(row_blocks)) {
                    take(row, start as u32, &cast_slice(blocks)[..length]);
                }
            }
        }
    }

    #[inline(always)]
    fn load<'a, S: Simd>(&mut self, s: S, outline: &Outline<impl Iterator<Item = [&'a [f64]; 2]> + Clone>) {
        for (to, axis, origin) in [(&mut self.xs, 0, outline.origin.x), (&mut self.ys, 1, outline.origin.y)] {
            to.clear();
            for ring in outline.rings.clone() {
                to.extend(ring[axis].iter().map(|&at| (at - origin) as f32));
                to.push(f32::NAN);
            }
            // The last NaN ends no line that is needed.
            to.resize(to.len().saturating_sub(2).next_multiple_of(LANES) + 1, f32::NAN);
        }
        self.spans.clear();
        for first in (0..self.ys.len() - 1).step_by(Coverage::POLYLINE) {
            let (mut least, mut most) = (splat(s, f32::INFINITY), splat(s, f32::NEG_INFINITY));
            for at in (first..self.ys.len() - 1).step_by(LANES).take(Coverage::POLYLINE / LANES) {
                let (from, to) = (load(s, &self.ys, at), load(s, &self.ys, at + 1));
                (least, most) = (least.min_precise(from).min_precise(to), most.max_precise(from).max_precise(to));
            }
            self.spans.push(least.reduce_min()..most.reduce_max());
        }
    }
}

/// Turns a band's deltas into rows of samples, and returns the columns of the tile that the rows hold.
///
/// It adds up every column from the shape's first to its last. That is a few cycles for 16 pixels, and has none of the
/// branches that it takes to skip the spans between edges.
#[inline(always)]
fn sweep<S: Simd, T: Sample>(s: S, deltas: &mut Deltas, threshold: Option<f32>, rows: &mut [Block]) -> Range<usize> {
    let (extent, mut columns, mut winding) = (deltas.extent(), deltas.take_all(), splat(s, 0.0));
    if let Some(gutter) = (extent.start < ORIGIN).then(|| columns.split_off_first_mut()).flatten() {
        winding = std::mem::take(gutter).floats(s);
    }
    match threshold {
        Some(threshold) => paint::<S, T, true>(s, columns, winding, threshold, rows),
        None => paint::<S, T, false>(s, columns, winding, 0.0, rows),
    }
    extent.start.saturating_sub(ORIGIN)..extent.end.saturating_sub(ORIGIN)
}

/// Packs the samples of neighbouring columns into words, and transposes those sixteen at a time.
#[simd]
#[inline(never)]
fn paint<S: Simd, T: Sample, const IS_BINARY: bool>(
    s: S,
    deltas: &mut [Block],
    mut winding: Floats<S>,
    threshold: f32,
    rows: &mut [Block],
) {
    let (per_word, row_blocks) = (size_of::<u32>() / size_of::<T>(), rows.len() / ROWS);
    let (zero, one) = (Words::splat(s, 0), Words::splat(s, T::ONE));
    let mut words = [zero; LANES];
    for (block, deltas) in deltas.chunks_mut(per_word * LANES).enumerate() {
        for (word, deltas) in words.iter_mut().zip(deltas.chunks_exact_mut(per_word)) {
            let mut packed = zero;
            for (place, delta) in deltas.iter_mut().enumerate() {
                winding += delta.floats(s);
                delta.set_words(zero);
                let coverage = inside(FillRule::NonZero, winding);
                let sample = if IS_BINARY { coverage.simd_ge(threshold).select(one, zero) } else { T::level(coverage) };
                let byte = if cfg!(target_endian = "little") { place } else { per_word - 1 - place };
                packed |= sample << (8 * byte as u32);
            }
            *word = packed;
        }
        let (transposed, rows) = (transpose(words), &mut rows[block..]);
        assert!((ROWS - 1) * row_blocks < rows.len());
        for row in 0..ROWS {
            rows[row * row_blocks].set_words(transposed[row]);
        }
    }
}
