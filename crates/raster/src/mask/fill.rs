//! Filling a tile with the CPU engine's coverage stage.

use super::tiles::Tile;
use crate::Limits;
use crate::cpu::bins::{Bins, ROWS};
use crate::cpu::coverage::{Coverage, Measure, Shapes};
use crate::cpu::sweep::{Deltas, ORIGIN, inside, padded};
use crate::limits::{Budget, Meter};
use crate::outline::Chain;
use crate::simd::*;
use bytemuck::{Pod, cast_slice};
use drypoint_scene::FillRule;
use std::marker::PhantomData;
use std::ops::Range;

/// Coverage this near to 0 or 1 is rounding error, and is made exact.
pub const NOISE: f32 = 2e-5;

/// An element of a mask: `f32`, in which full coverage is 1, or `u8`, in which it is 255. In binary masks both use 1.
pub trait Sample: Lanes + PartialEq + Send + Sync {}

impl Sample for u8 {}
impl Sample for f32 {}

/// How samples are held in 32-bit words. It cannot be named outside the crate, which seals [`Sample`].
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
    points: Arrays<2>,
    bins: Bins,
    coverage: Coverage,
    rows: Vec<Block>,
}

impl Filler {
    /// Calls `take(row, column, samples)` with a stretch of each row of the tile, from the top. What it is not given
    /// is zero. With a `threshold`, samples are 1 where coverage reaches it, and else 0.
    #[simd]
    #[inline(never)]
    pub fn fill<S: Simd, T: Sample>(
        &mut self,
        s: S,
        tile: &Tile,
        threshold: Option<f32>,
        mut take: impl FnMut(u32, u32, &[T]),
    ) {
        let Tile { window, rings } = *tile;
        let [xs, ys] = self.points.reserve(rings.x.len());
        for (to, from, origin) in [(xs, &rings.x, window.left), (ys, &rings.y, window.top)] {
            to.iter_mut().zip(from).for_each(|(to, from)| *to = (from - f64::from(origin)) as f32);
        }
        let (width, bands) = (window.width as usize, (window.height as usize).div_ceil(ROWS));
        self.bins.reset(bands);
        // A tile has so few bands that its bins are never much larger than its points.
        let budget = Budget::new(Limits { geometry_bytes: u64::MAX, ..Limits::default() });
        for ring in &rings.list {
            let chain = Chain { points: ring.points.start as u32..ring.points.end as u32, is_reversed: false, tag: 0 };
            let added = self.bins.add(s, &chain, self.points.get()[1], 0..bands, &mut Meter::new(&budget));
            added.expect("the budget has no limit");
        }

        self.coverage.deltas.set_width(width);
        let row_blocks = (padded(width) * size_of::<T>()).div_ceil(size_of::<Block>());
        let rows = at_least(&mut self.rows, ROWS * row_blocks);
        for band in 0..bands {
            let mut painter = Painter::<T> { rows, threshold, extent: 0..0, sample: PhantomData };
            self.coverage.measure(s, self.bins.band(band), self.points.get(), (band * ROWS) as f32, &mut painter);
            let Range { start, end } = painter.extent;
            let length = end.min(width).saturating_sub(start);
            let band_rows = (band * ROWS) as u32..if length > 0 { window.height } else { 0 };
            for (row, blocks) in band_rows.zip(rows.chunks_exact(row_blocks)) {
                take(window.top + row, window.left + start as u32, &cast_slice(blocks)[..length]);
            }
        }
    }
}

/// Turns a band's deltas into rows of samples.
///
/// It adds up every column from the shape's first to its last. That is about two cycles for 16 pixels, and has none of
/// the branches that it takes to skip the spans between edges.
struct Painter<'a, T> {
    /// Sixteen rows of equal length, which start at the first column of the extent.
    rows: &'a mut [Block],
    threshold: Option<f32>,
    /// The columns of the tile that were stored.
    extent: Range<usize>,
    sample: PhantomData<T>,
}

impl<S: Simd, T: Sample> Shapes<S> for Painter<'_, T> {
    #[inline(always)]
    fn measure(&self, _tag: u32) -> Measure {
        Measure::Area
    }

    #[inline(always)]
    fn finish(&mut self, s: S, _tag: u32, deltas: &mut Deltas) {
        let (extent, mut columns, mut winding) = (deltas.extent(), deltas.take_all(), splat(s, 0.0));
        if let Some(gutter) = (extent.start < ORIGIN).then(|| columns.split_off_first_mut()).flatten() {
            winding = std::mem::take(gutter).floats(s);
        }
        self.extent = extent.start.saturating_sub(ORIGIN)..extent.end.saturating_sub(ORIGIN);
        match self.threshold {
            Some(threshold) => paint::<S, T, true>(s, columns, winding, threshold, self.rows),
            None => paint::<S, T, false>(s, columns, winding, 0.0, self.rows),
        }
    }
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
