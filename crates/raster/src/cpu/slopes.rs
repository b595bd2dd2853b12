//! The exact signed area that each line adds to the columns that it spans.

use super::bins::ROWS;
use super::sweep::{Deltas, ORIGIN};
use crate::simd::*;

/// Sixteen lines, clipped to the band and turned to run from left to right. Heights are from the band's top.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Slopes {
    y_left: [f32; LANES],
    y_right: [f32; LANES],
    /// The height at which the line leaves its first column, and the step to the next.
    y_exit: [f32; LANES],
    dydx: [f32; LANES],
    /// Between heights `t0` and `t1` the mean x, from the left of the first column, is `c + k (t0 + t1)`.
    k: [f32; LANES],
    c: [f32; LANES],
    /// -1 if the line was turned.
    sign: [f32; LANES],
    /// See [`pack_columns`].
    pub columns: [i32; LANES],
    /// The first [`Part`] of the band that it touches, and in the high half the last.
    parts: [i32; LANES],
}

/// The first column in the low half and the last in the high half; 0 for a line that adds nothing.
#[inline(always)]
pub fn pack_columns<S: Simd>(first: Floats<S>, last: Floats<S>, is_live: Flags<S>) -> [i32; LANES] {
    let (first, last) = (first.to_int::<Ints<S>>() + ORIGIN as i32, last.to_int::<Ints<S>>() + ORIGIN as i32);
    is_live.select(first | (last << 16), Ints::splat(first.simd, 0)).to_array()
}

#[inline(always)]
pub fn unpack_columns(columns: i32) -> (usize, usize) {
    (columns as u16 as usize, (columns >> 16) as u16 as usize)
}

/// Clamps to columns -1 and `width`. These are the gutters, which collect everything beyond the canvas.
#[inline(always)]
pub fn in_gutters<S: Simd>(column: Floats<S>, width: f32) -> Floats<S> {
    column.max(-1.0).min(width)
}

#[simd]
#[inline(never)]
pub fn set_up_slopes<S: Simd>(s: S, lines: [&[f32]; 4], top: f32, width: f32, out: &mut [Slopes]) {
    for (block, slopes) in out.iter_mut().enumerate() {
        let at = block * LANES;
        let (ax, ay) = (load(s, lines[0], at), load(s, lines[1], at) - top);
        let (bx, by) = (load(s, lines[2], at), load(s, lines[3], at) - top);
        let dxdy = (bx - ax) / (by - ay);
        let (y0, y1) = (ay.max(0.0).min(ROWS as f32), by.max(0.0).min(ROWS as f32));
        let (x0, x1) = ((y0 - ay).mul_add(dxdy, ax), (y1 - by).mul_add(dxdy, bx));
        let is_forward = x1.simd_ge(x0);
        let (x_left, x_right) = (x0.min(x1), x0.max(x1));
        let (y_left, y_right) = (is_forward.select(y0, y1), is_forward.select(y1, y0));
        let (first, last) = (in_gutters(x_left.floor(), width), in_gutters(x_right.floor(), width));
        let dydx = (y_right - y_left) / (x_right - x_left);
        let c = x_left - first - y_left * dxdy;
        let is_live = (y1 - y0).abs().simd_gt(1e-6) & (c.abs() + dxdy.abs() + x_right.abs()).simd_lt(1e30);
        let shift = Part::<S>::LEN.ilog2();
        let first_part = y0.min(y1).to_int::<Ints<S>>() >> shift;
        let last_part = (y0.max(y1).ceil().to_int::<Ints<S>>() - 1) >> shift;
        *slopes = Slopes {
            y_left: y_left.to_array(),
            y_right: y_right.to_array(),
            y_exit: first.simd_eq(last).select(y_right, (first + 1.0 - x_left).mul_add(dydx, y_left)).to_array(),
            dydx: dydx.to_array(),
            k: (dxdy * 0.5).to_array(),
            c: c.to_array(),
            sign: is_forward.select(splat(s, 1.0), splat(s, -1.0)).to_array(),
            columns: pack_columns(first, last, is_live),
            parts: (first_part | last_part << 16).to_array(),
        };
    }
}

/// As many rows of a band as fit one of the processor's vectors. Most lines touch only one part, and working on one at a
/// time also keeps all of a [`Walk`] in registers.
type Part<S> = <S as Simd>::f32s;

/// A line's progress from column to column, in one part of the band.
struct Walk<S: Simd> {
    /// The first row of the part.
    first_row: usize,
    /// The heights of the top and of the bottom of each row, as the bits of floats.
    tops: S::i32s,
    bottoms: S::i32s,
    /// The height at which it enters the column, in each row.
    entry: Part<S>,
    /// The area to its left in the previous column, which is to its right from this one on.
    carry: Part<S>,
    k: Part<S>,
    c: Part<S>,
    sign: Part<S>,
}

impl<S: Simd> Walk<S> {
    #[inline(always)]
    fn new(s: S, slopes: &Slopes, lane: usize, part: usize) -> Self {
        const HEIGHTS: [f32; ROWS + 1] =
            [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0];
        let (rows, zero) = (Part::<S>::LEN, Part::<S>::splat(s, 0.0));
        let first_row = part * rows % ROWS;
        let mut walk = Self {
            first_row,
            tops: Part::<S>::from_slice(s, &HEIGHTS[first_row..][..rows]).bitcast(),
            bottoms: Part::<S>::from_slice(s, &HEIGHTS[first_row + 1..][..rows]).bitcast(),
            entry: zero,
            carry: zero,
            k: Part::<S>::splat(s, slopes.k[lane]),
            c: Part::<S>::splat(s, slopes.c[lane]),
            sign: Part::<S>::splat(s, slopes.sign[lane]),
        };
        walk.entry = walk.in_rows(Part::<S>::splat(s, slopes.y_left[lane]));
        walk
    }

    /// Height `y`, clamped into each row. Against bounds that are not negative, floats order as integers do, and the
    /// integer minimum and maximum are faster.
    #[inline(always)]
    fn in_rows(&self, y: Part<S>) -> Part<S> {
        y.bitcast::<S::i32s>().max(self.tops).min(self.bottoms).bitcast()
    }

    /// Adds the part of the line that leaves this column at height `y`.
    #[inline(always)]
    fn column<const FIRST: bool>(&mut self, s: S, y: Part<S>, delta: &mut Block) {
        let exit = self.in_rows(y);
        let height = exit - self.entry;
        let mean_x = (exit + self.entry).mul_add(self.k, self.c);
        // The first column may be the left gutter, where x has no bound.
        let left_area = height * if FIRST { mean_x.max(0.0) } else { mean_x };
        self.add(s, if FIRST { height } else { height + self.carry } - left_area, delta);
        (self.entry, self.carry, self.c) = (exit, left_area, self.c - 1.0);
    }

    #[inline(always)]
    fn add(&self, s: S, area: Part<S>, delta: &mut Block) {
        let rows = &mut bytemuck::cast_mut::<_, [f32; ROWS]>(delta)[self.first_row..][..Part::<S>::LEN];
        area.mul_add(self.sign, Part::<S>::from_slice(s, rows)).store_slice(rows);
    }
}

#[simd]
#[inline(never)]
pub fn add_areas<S: Simd>(s: S, slopes: &[Slopes], lines: impl Iterator<Item = usize>, deltas: &mut Deltas) {
    let (mut lowest, mut highest) = deltas.touched;
    let columns = &mut deltas.columns[..];
    let dirty = &mut deltas.dirty[..columns.len()];
    for line in lines {
        let (block, lane) = (&slopes[line / LANES], line % LANES);
        let (first, last) = unpack_columns(block.columns[lane]);
        if first == 0 {
            continue;
        }
        (lowest, highest) = (lowest.min(first), highest.max(last));
        // Lines of one and of two columns, the common cases, take the same branches: the former adds an exact zero.
        let end = last.max(first + 1);
        assert!(first < end && last <= end && end + 1 < columns.len());
        (dirty[first], dirty[last], dirty[last + 1]) = (1, 1, 1);
        let (y_exit, dydx) = (Part::<S>::splat(s, block.y_exit[lane]), Part::<S>::splat(s, block.dydx[lane]));
        let (mut part, last_part) = if Part::<S>::LEN == ROWS { (0, 0) } else { unpack_columns(block.parts[lane]) };
        loop {
            let (mut walk, mut steps) = (Walk::new(s, block, lane, part), Part::<S>::splat(s, 0.0));
            walk.column::<true>(s, y_exit, &mut columns[first]);
            for x in first + 1..end {
                steps += 1.0;
                walk.column::<false>(s, steps.mul_add(dydx, y_exit), &mut columns[x]);
                dirty[x] = 1;
            }
            walk.column::<false>(s, Part::<S>::splat(s, block.y_right[lane]), &mut columns[end]);
            walk.add(s, walk.carry, &mut columns[end + 1]);
            if part >= last_part {
                break;
            }
            part += 1;
        }
    }
    deltas.touched = (lowest, highest);
}
