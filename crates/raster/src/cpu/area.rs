//! The exact area that one outline covers in each pixel, as rows of samples. Masks are filled with it.

use super::bins::ROWS;
use super::coverage::Coverage;
use super::sweep::{Deltas, ORIGIN, inside};
use crate::simd::*;
use bytemuck::{Pod, cast_slice};
use drypoint_scene::FillRule;
use fearless_simd::Level;
use kurbo::Point;
use std::ops::Range;

/// Coverage within this distance of 0 or 1 is treated as rounding error, and is snapped to that value.
pub const NOISE: f32 = 2e-5;

/// Closed rings that lie within a rectangle of pixels and do not overlap, so that their signed area is their coverage.
pub struct Outline<R> {
    /// The x and the y coordinates of each ring, whose last point repeats its first.
    pub rings: R,
    /// The rectangle's top left corner.
    pub origin: Point,
    /// The rectangle's width. Coordinates within it are `f32`, so accuracy falls as it grows.
    pub width: u32,
    /// The rectangle's height.
    pub height: u32,
}

/// The destination of an outline's samples.
pub struct Target<'a, T> {
    /// The samples, starting at the top left corner of the outline's rectangle.
    pub samples: &'a mut [T],
    /// The distance from one row to the next.
    pub stride: usize,
    /// How many samples of each row may be written: at least the rectangle's width. Those past it can only become zero,
    /// and allowing them lets whole vectors be stored.
    pub columns: usize,
}

/// The columns that are tested for edges at once.
const GROUP: usize = 16;

/// An element of a mask: `f32`, in which full coverage is 1, or `u8`, in which it is 255. In binary masks both use 1.
pub trait CoverageSample: Lanes + From<u8> + PartialEq + Send + Sync {}

impl CoverageSample for u8 {}
impl CoverageSample for f32 {}

/// How samples are held in 32-bit words.
#[doc(hidden)]
pub trait Lanes: Pod {
    /// The sample for a coverage from 0 to 1, in the low bits.
    fn level<S: Simd>(coverage: Floats<S>) -> Words<S>;
    /// The bits of a sample whose value is 1.
    const ONE: u32;
}

impl Lanes for u8 {
    const ONE: u32 = 1;

    #[inline(always)]
    fn level<S: Simd>(coverage: Floats<S>) -> Words<S> {
        /// Floats from this value up are integers, and adding 1 to one adds 1 to its low bits.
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
    /// The range of y that each polyline spans.
    spans: Vec<Range<f32>>,
    coverage: Coverage,
}

impl Filler {
    /// Writes the outline's samples to `target`, which must already be zero, because most zero samples are skipped.
    /// With a `threshold`, a sample is 1 where the coverage reaches it and 0 elsewhere.
    pub fn fill<'a, T: CoverageSample>(
        &mut self,
        level: Level,
        outline: Outline<impl Iterator<Item = [&'a [f64]; 2]> + Clone>,
        threshold: Option<f32>,
        target: Target<T>,
    ) {
        dispatch!(level, s => {
            self.load(s, &outline);
            self.fill_bands(s, outline.width as usize, outline.height as usize, threshold, target);
        });
    }

    #[simd]
    #[inline(never)]
    fn fill_bands<S: Simd, T: CoverageSample>(
        &mut self,
        s: S,
        width: usize,
        height: usize,
        threshold: Option<f32>,
        Target { samples, stride, columns }: Target<T>,
    ) {
        // The sweep takes whole groups of columns, so it may pass the last edge by one group.
        self.coverage.deltas.set_width(width + GROUP);
        for first_row in (0..height).step_by(ROWS) {
            let top = first_row as f32;
            for (index, span) in self.spans.iter().enumerate() {
                if span.start < top + ROWS as f32 && span.end > top {
                    let points = index * Coverage::POLYLINE..self.xs.len().min((index + 1) * Coverage::POLYLINE + 1);
                    self.coverage.add_polyline(s, [&self.xs[points.clone()], &self.ys[points]], top);
                }
            }
            let band = Target { samples: &mut samples[first_row * stride..], stride, columns };
            let (deltas, rows) = (&mut self.coverage.deltas, ROWS.min(height - first_row));
            match threshold {
                Some(threshold) => sweep::<S, T, true>(s, deltas, threshold, band, rows),
                None => sweep::<S, T, false>(s, deltas, 0.0, band, rows),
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

/// Turns a band's deltas into the first `rows` rows of `target`, and leaves the deltas zero.
///
/// The samples of neighbouring columns are packed into words, and those are transposed sixteen at a time. A group of
/// columns that no edge crosses repeats one word.
#[simd]
#[inline(never)]
fn sweep<S: Simd, T: CoverageSample, const IS_BINARY: bool>(
    s: S,
    deltas: &mut Deltas,
    threshold: f32,
    target: Target<T>,
    rows: usize,
) {
    let extent = deltas.take_extent();
    if extent.is_empty() {
        return;
    }
    let (zero, one) = (Words::splat(s, 0), Words::splat(s, T::ONE));
    let per_word = size_of::<u32>() / size_of::<T>();
    let mut winding = splat(s, 0.0);
    if extent.start < ORIGIN {
        winding = std::mem::take(&mut deltas.columns[ORIGIN - 1]).floats(s);
        deltas.dirty[ORIGIN - 1] = 0;
    }
    // If the last vector would pass the end of the rows, starting earlier lets it be stored whole.
    let start = extent.start.max(ORIGIN);
    let span = (extent.end - start).next_multiple_of(per_word * LANES);
    let start = target.columns.checked_sub(span).map_or(start, |latest| start.min(ORIGIN + latest));
    for first in (start..extent.end).step_by(per_word * LANES) {
        let mut words = [zero; LANES];
        let mut is_flat = true;
        for (column, words) in (first..extent.end).step_by(GROUP).zip(words.chunks_exact_mut(GROUP / per_word)) {
            let flags = &mut deltas.dirty[column..column + GROUP];
            if flags == [0; GROUP] {
                let sample = to_sample::<S, T, IS_BINARY>(winding, threshold, one);
                words.fill((0..per_word).fold(zero, |packed, place| packed | sample << (8 * place as u32)));
                continue;
            }
            flags.fill(0);
            is_flat = false;
            for (word, deltas) in
                words.iter_mut().zip(deltas.columns[column..column + GROUP].chunks_exact_mut(per_word))
            {
                // Summing a word's deltas apart keeps the chain of additions that depend on each other short.
                let (before, mut change, mut packed) = (winding, splat(s, 0.0), zero);
                for (place, delta) in deltas.iter_mut().enumerate() {
                    change = if place == 0 { delta.floats(s) } else { change + delta.floats(s) };
                    delta.set_words(zero);
                    winding = before + change;
                    let byte = if cfg!(target_endian = "little") { place } else { per_word - 1 - place };
                    packed |= to_sample::<S, T, IS_BINARY>(winding, threshold, one) << (8 * byte as u32);
                }
                *word = packed;
            }
        }
        if is_flat && words[0].simd_eq(zero).all_true() {
            continue;
        }
        let (transposed, column) = (transpose(words), first - ORIGIN);
        let length = target.columns.saturating_sub(column).min(per_word * LANES);
        for (row, words) in transposed.iter().enumerate().take(if length == 0 { 0 } else { rows }) {
            let (words, at) = (words.to_array(), row * target.stride + column);
            let samples: &[T] = cast_slice(&words);
            // The next band usually touches the same columns, so their cache lines can load while its edges are
            // accumulated.
            prefetch(target.samples, at + ROWS * target.stride + samples.len() / 2);
            if length == samples.len() {
                target.samples[at..at + samples.len()].copy_from_slice(samples);
            } else {
                target.samples[at..at + length].copy_from_slice(&samples[..length]);
            }
        }
    }
}

#[inline(always)]
fn to_sample<S: Simd, T: CoverageSample, const IS_BINARY: bool>(
    winding: Floats<S>,
    threshold: f32,
    one: Words<S>,
) -> Words<S> {
    let coverage = inside(FillRule::NonZero, winding);
    if IS_BINARY { coverage.simd_ge(threshold).select(one, Words::splat(one.simd, 0)) } else { T::level(coverage) }
}
