//! Sums a shape's deltas along x to give its winding numbers. Columns with edges are visited one by one, and the spans
//! between them are handled whole.

use crate::simd::*;
use drypoint_scene::{Fill, FillRule};
use fearless_simd::u8x64;
use std::ops::Range;

/// The column of a band that holds the first pixel of each row. The one before it is the left gutter.
pub const ORIGIN: usize = LANES;
/// Dirty flags are read this many at a time.
const FLAGS: usize = 64;
/// A shape no wider than this is swept from end to end, without reading the dirty flags.
const NARROW: usize = 36;
const UNTOUCHED: (usize, usize) = (usize::MAX, 0);

/// The number of columns stored for a band that is `width` pixels wide, including the gutters and padding to whole
/// tiles.
pub fn padded(width: usize) -> usize {
    ORIGIN + width.next_multiple_of(LANES) + LANES
}

/// Receives the winding numbers of a shape, from left to right. The first pixel is in column [`ORIGIN`], and the
/// gutters are included.
pub trait Brush<S: Simd> {
    /// Paints the columns from `first`, in which the winding changes by `deltas`. It must reset the deltas to zero, and
    /// returns the winding after the last column.
    fn edge(&mut self, first: usize, deltas: &mut [Block], winding: Floats<S>) -> Floats<S>;
    /// Paints one or more columns in which each row's winding is constant.
    fn span(&mut self, columns: Range<usize>, winding: Floats<S>);
}

/// How much of a pixel is inside a path, from its winding there.
#[inline(always)]
pub fn inside<S: Simd>(rule: FillRule, winding: Floats<S>) -> Floats<S> {
    match rule {
        FillRule::NonZero => winding.abs().min(1.0),
        FillRule::EvenOdd => (winding * 0.5).round_ties_even().mul_add(-2.0, winding).abs(),
    }
}

/// The weight of a paint, from the winding: `inside * scale + offset`.
#[derive(Clone, Copy)]
pub struct Weighting {
    pub rule: FillRule,
    pub scale: f32,
    pub offset: f32,
}

impl Weighting {
    pub fn new(fill: Fill, opacity: f32) -> Self {
        let (scale, offset) = if fill.inverted { (-opacity, opacity) } else { (opacity, 0.0) };
        Self { rule: fill.rule, scale, offset }
    }
}

/// The changes in one shape's winding number from column to column, in one band. Everything is zero between shapes.
#[derive(Default)]
pub struct Deltas {
    width: usize,
    /// The deltas of each column, as floats.
    pub(super) columns: Vec<Block>,
    /// Marks the columns that are not zero.
    pub(super) dirty: Vec<u8>,
    /// The first and the last column that a line has spanned. The one after the last may be dirty too.
    pub(super) touched: (usize, usize),
}

impl Deltas {
    /// Prepares for bands of `width` columns, which is less than 65,000.
    pub fn set_width(&mut self, width: usize) {
        (self.width, self.touched) = (width, UNTOUCHED);
        let columns = at_least(&mut self.columns, padded(width)).len();
        at_least(&mut self.dirty, self.columns.len().max(columns) + FLAGS);
    }

    /// Makes the sweep visit column `x` and the next, as if a line had crossed it.
    #[inline(always)]
    pub fn mark(&mut self, x: usize) {
        (self.dirty[x], self.dirty[x + 1]) = (1, 1);
        self.touched = (self.touched.0.min(x), self.touched.1.max(x));
    }

    /// Adds the part in the band from row `top` of an upright rectangle, which lies between x = 0 and the width.
    #[inline(always)]
    pub fn add_rectangle<S: Simd>(&mut self, s: S, &[x0, y0, x1, y1]: &[f32; 4], top: f32) {
        let row_tops = lane_numbers(s).to_float::<Floats<S>>() + top;
        let heights = ((row_tops + 1.0).min(y1) - row_tops.max(y0)).max(0.0);
        for (x, heights) in [(x0, heights), (x1, -heights)] {
            let pixel = x as i32;
            let (column, next_share) = (ORIGIN + pixel as usize, heights * (x - pixel as f32));
            let deltas = &mut self.columns[column..column + 2];
            deltas[0].set_floats(deltas[0].floats(s) + (heights - next_share));
            deltas[1].set_floats(deltas[1].floats(s) + next_share);
            self.mark(column);
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The columns that [`Self::sweep`] will visit; empty if no line was added.
    #[inline(always)]
    pub fn extent(&self) -> Range<usize> {
        let (lowest, highest) = self.touched;
        lowest..highest + 2
    }

    /// In place of [`Self::sweep`]: the deltas of every column of the extent, and of three more, which are zero.
    /// The caller must leave them all zero.
    #[inline(always)]
    pub fn take_all(&mut self) -> &mut [Block] {
        let extent = self.extent();
        self.touched = UNTOUCHED;
        if extent.is_empty() {
            return &mut [];
        }
        self.dirty[extent.clone()].fill(0);
        &mut self.columns[extent.start..extent.end + 3]
    }

    /// In place of [`Self::sweep`]: the extent, whose deltas and dirty flags the caller must then leave zero.
    #[inline(always)]
    pub fn take_extent(&mut self) -> Range<usize> {
        let extent = self.extent();
        self.touched = UNTOUCHED;
        extent
    }

    /// Passes the shape to `brush`, from its first edge to its last, and resets the deltas to zero.
    #[inline(always)]
    pub fn sweep<S: Simd>(&mut self, s: S, brush: &mut impl Brush<S>) {
        let extent = self.extent();
        self.touched = UNTOUCHED;
        if extent.is_empty() {
            return;
        }
        let mut winding = splat(s, 0.0);
        if extent.len() <= NARROW {
            self.dirty[extent.start..][..NARROW.next_power_of_two()].fill(0);
            brush.edge(extent.start, &mut self.columns[extent], winding);
            return;
        }
        let (mut done, end_of_extent) = (extent.start, extent.end);
        for base in extent.step_by(FLAGS) {
            let flags = &mut self.dirty[base..base + FLAGS];
            let mut bits = u8x64::from_slice(s, flags).simd_ne(0).to_bitmask();
            flags.fill(0);
            while bits != 0 {
                // Adding the lowest set bit carries through the first run of ones.
                let carried = bits.wrapping_add(bits & bits.wrapping_neg());
                let (first, end) = (base + bits.trailing_zeros() as usize, base + carried.trailing_zeros() as usize);
                bits &= carried;
                if done < first {
                    brush.span(done..first, winding);
                }
                winding = brush.edge(first, &mut self.columns[first..end], winding);
                done = end;
            }
        }
        if done < end_of_extent {
            brush.span(done..end_of_extent, winding);
        }
    }
}
