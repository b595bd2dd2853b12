//! Where a batch of lines crosses the rows of samples of a band, and whether a shape needs to be sampled at all.

use super::bins::ROWS;
use super::sweep::ORIGIN;
use crate::simd::*;
use std::ops::Range;

/// In seamless drawing a pixel is this many columns wide and rows high.
pub const SAMPLES: usize = 4;
/// Rows of samples in a band.
pub const SAMPLE_ROWS: usize = ROWS * SAMPLES;
/// With more lines than this in a band, sampling a shape is faster than trying each pair of them.
const MOST_PAIRED_LINES: usize = 3 * LANES;

/// For each line, turned to run downwards: the first row of samples that it crosses, how many it crosses, its x in that
/// first row and the step to the next (both in columns of samples), and its change of winding.
#[derive(Default)]
pub struct SampleRows(Arrays<5>);

/// Sixteen lines of [`SampleRows`].
pub struct RowCrossings<S: Simd> {
    pub first: Floats<S>,
    pub count: Floats<S>,
    pub x: Floats<S>,
    pub step: Floats<S>,
    pub change: Floats<S>,
}

impl SampleRows {
    /// Prepares `blocks` vectors of lines for the band from row `top`.
    #[simd]
    #[inline(never)]
    pub fn set_up<S: Simd>(&mut self, s: S, lines: [&[f32]; 4], blocks: usize, top: f32) {
        const SCALE: f32 = SAMPLES as f32;
        let mut arrays = self.0.reserve(blocks * LANES);
        for at in (0..blocks * LANES).step_by(LANES) {
            let a = Pairs { x: load(s, lines[0], at), y: (load(s, lines[1], at) - top).mul_add(SCALE, -0.5) };
            let b = Pairs { x: load(s, lines[2], at), y: (load(s, lines[3], at) - top).mul_add(SCALE, -0.5) };
            let is_downward = a.y.simd_lt(b.y);
            let (upper, lower) = (a.or(is_downward, b), b.or(is_downward, a));
            let first = upper.y.ceil().max_precise(0.0).min(SAMPLE_ROWS as f32);
            let end = lower.y.ceil().max_precise(0.0).min(SAMPLE_ROWS as f32);
            let step = (lower.x - upper.x) * SCALE / (lower.y - upper.y);
            let x = (first - upper.y).mul_add(step, upper.x.mul_add(SCALE, ORIGIN as f32 * SCALE));
            let change = is_downward.select(splat(s, 1.0), splat(s, -1.0));
            store(&mut arrays, at, [first, end - first, x, step, change]);
        }
    }

    /// The lines from `at`.
    #[inline(always)]
    pub fn load<S: Simd>(&self, s: S, at: usize) -> RowCrossings<S> {
        let [first, count, x, step, change] = self.0.get();
        RowCrossings {
            first: load(s, first, at),
            count: load(s, count, at),
            x: load(s, x, at),
            step: load(s, step, at),
            change: load(s, change, at),
        }
    }

    /// Whether a shape that has just these `lines` in the band certainly has only one winding number inside it.
    ///
    /// That is so if no two lines cross, and each line has winding 0 on its outer side. The winding to the left of a line,
    /// summed over its rows, is the sum of the changes of the lines to its left times the rows that they share with it.
    #[simd]
    #[inline(never)]
    pub fn is_plain<S: Simd>(&self, s: S, lines: Range<usize>) -> bool {
        /// Lines that meet at a corner can seem to cross there by a rounding error.
        const NOISE: f32 = 1.0 / 64.0;
        if lines.len() > MOST_PAIRED_LINES {
            return false;
        }
        // Most shapes have only a few lines in a band, so this works on vectors of the processor's own width.
        let (width, arrays) = (S::f32s::LEN, self.0.get());
        let [firsts, counts, xs, steps, changes] = arrays;
        let (firsts, counts, xs) = (&firsts[lines.clone()], &counts[lines.clone()], &xs[lines.clone()]);
        let (steps, changes) = (&steps[lines.clone()], &changes[lines.clone()]);
        let (zero, lanes) = (S::f32s::splat(s, 0.0), S::f32s::from_fn(s, |lane| lane as f32));
        let (mut is_positive, mut is_negative, mut crosses_any_row) = (true, true, false);
        for at in lines.clone().step_by(width) {
            let mut own = [zero; 5];
            for (vector, array) in own.iter_mut().zip(arrays) {
                *vector = S::f32s::from_slice(s, &array[at..at + width]);
            }
            let [own_first, own_count, own_x, own_step, own_change] = own;
            let count = lanes.simd_lt((lines.end - at) as i32 as f32).select(own_count, zero);
            let own_end = own_first + count;
            let (mut winding_left, mut crossing) = (zero, zero);
            for line in 0..lines.len() {
                let first = own_first.max(firsts[line]);
                let shared = own_end.min(firsts[line] + counts[line]) - first;
                // How far each own line is to the right of this one, in the first and the last row that they share.
                let other_x = (first - firsts[line]).mul_add(steps[line], xs[line]);
                let top_gap = (first - own_first).mul_add(own_step, own_x) - other_x;
                let bottom_gap = (shared - 1.0).mul_add(own_step - steps[line], top_gap);
                let do_share = shared.simd_gt(0.0);
                let is_right = do_share & (top_gap + bottom_gap).simd_gt(0.0);
                winding_left = is_right.select(shared.mul_add(changes[line], winding_left), winding_left);
                // Each pair is seen from both sides, so one order of the gaps is enough.
                crossing = do_share.select(crossing.max(top_gap.min(-bottom_gap)), crossing);
            }
            // The windings on the two sides of a line add up to 1 or to -1 in each of its rows.
            let both_sides = count.mul_add(own_change, winding_left + winding_left);
            is_positive &= both_sides.simd_eq(count).all_true();
            is_negative &= both_sides.simd_eq(-count).all_true();
            crosses_any_row |= count.simd_gt(0.0).any_true();
            if crossing.simd_gt(NOISE).any_true() || !(is_positive || is_negative) {
                return false;
            }
        }
        // A shape that crosses no row may still pile up between two.
        crosses_any_row
    }
}
