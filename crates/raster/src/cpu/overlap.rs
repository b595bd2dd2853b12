//! Corrects coverage where an outline overlaps itself.
//!
//! Signed area is exact in a pixel that holds at most two neighbouring winding numbers. An outline that may overlap
//! itself is therefore also sampled, at the 16 points of seamless drawing, and only the pixels whose samples span three
//! or more winding numbers `w` are corrected:
//!
//! ```text
//! coverage = mean(inside(w)) + (area - mean(w)) * (inside(highest) - inside(lowest)) / (highest - lowest)
//! ```
//!
//! The second term is the area that the samples missed, weighted by how coverage changes with winding in this pixel. It
//! makes the result exact where several passes coincide. Each pixel is judged by itself, so every window of an image
//! agrees. `gpu/kernels/area.glsl` does the same.

use super::sample_rows::{RowCrossings, SAMPLE_ROWS, SAMPLES, SampleRows};
use super::slopes::Slopes;
use super::sweep::{Deltas, ORIGIN};
use crate::plan::unseen;
use crate::simd::*;
use drypoint_scene::FillRule;
use fearless_simd::{i8x64, u8x64};
use std::ops::Range;

/// A crossing holds the place of its sample in these low bits, and its change of winding in the byte above them.
const PLACE_BITS: u32 = 24;
/// For each of a pixel's sample rows, 1 minus the sample's x within its column. Seamless drawing uses the same samples.
const SHIFTS: [f32; SAMPLES] = [0.625, 0.125, 0.875, 0.375];

/// The winding numbers of a column of samples.
type Windings<S> = i8x64<S>;

/// Sixteen lines, turned to run downwards. All x are in columns of samples.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct SampledLines {
    /// The x at the first row of samples that the line crosses, and the step to the next row.
    x: [f32; LANES],
    step: [f32; LANES],
    /// The range of x at its rows, held within what the area has marked as dirty.
    lowest_x: [f32; LANES],
    highest_x: [f32; LANES],
    /// The first row, with the line's change of winding above [`PLACE_BITS`].
    first: [i32; LANES],
    /// How many rows it crosses.
    count: [i32; LANES],
    /// Its term in the signed area of the shape.
    moment: [f32; LANES],
}

impl SampledLines {
    /// Adds a line that crosses more rows than columns to `changes`, which start at this column of samples. A whole column
    /// changes at once.
    #[inline(always)]
    fn add_steep<S: Simd>(&self, s: S, lane: usize, first_column: usize, changes: &mut [Block]) {
        let (lowest_x, highest_x, first_row) = (self.lowest_x[lane], self.highest_x[lane], self.first[lane] & 0xff);
        let (leftmost, rightmost) = (lowest_x as i32, (highest_x + 0.875) as i32);
        // Each row's column, from the leftmost.
        let steps = (lane_numbers(s) * SAMPLES as i32 - first_row).to_float::<Floats<S>>();
        let mut columns = Ints::splat(s, 0);
        for (row, shift) in SHIFTS.into_iter().enumerate() {
            let x = (steps + row as f32).mul_add(self.step[lane], self.x[lane]).max(lowest_x).min(highest_x);
            columns |= ((x + shift).to_int::<Ints<S>>() - leftmost) << (8 * row as u32);
        }
        let rows = u8x64::from_fn(s, |row| row as u8) - first_row as u8;
        let change = Windings::splat(s, (self.first[lane] >> PLACE_BITS) as i8);
        let (nothing, mut columns) = (Windings::splat(s, 0), columns.bitcast::<Windings<S>>());
        let change = rows.simd_lt(self.count[lane] as u8).select(change, nothing);
        for block in &mut changes[leftmost as usize - first_column..=rightmost as usize - first_column] {
            let changed = block.words(s).bitcast::<Windings<S>>() + columns.simd_eq(0).select(change, nothing);
            block.set_words::<S>(changed.bitcast());
            columns -= 1;
        }
    }
}

/// One thread's scratch for sampling a shape in a band.
#[derive(Default)]
pub struct Sampler {
    lines: Vec<SampledLines>,
    /// One bit for each line of the batch that crosses a row of samples but was too level to have any area.
    level_lines: Vec<u16>,
    crossings: Vec<i32>,
    /// Differences of winding from sample to sample, as bytes. Between shapes, all is zero.
    ///
    /// A block is a column of samples. Its lanes are the band's rows, as in the deltas, and hold four rows of samples
    /// each. The first block belongs to column `first_column` of the band, so that small shapes share a few cache lines.
    changes: Vec<Block>,
    first_column: usize,
    /// Positive if the winding numbers of the shape are mostly negative.
    moment: f32,
}

impl Sampler {
    /// Prepares a batch of lines, whose `rows` and `slopes` have been set up.
    #[simd]
    #[inline(never)]
    pub fn set_up<S: Simd>(&mut self, s: S, rows: &SampleRows, slopes: &[Slopes], width: f32) {
        const SCALE: f32 = SAMPLES as f32;
        let outputs =
            at_least(&mut self.lines, slopes.len()).iter_mut().zip(at_least(&mut self.level_lines, slopes.len()));
        for (block, (slopes, (out, level_lines))) in slopes.iter().zip(outputs).enumerate() {
            let RowCrossings { first, count, x, step, change } = rows.load(s, block * LANES);
            let columns = Ints::load_array(s, slopes.columns);
            let has_area = columns.simd_ne(0);
            let is_level = !has_area & count.simd_eq(1.0) & x.is_finite();
            let own_x = x.max_precise((ORIGIN - 1) as f32 * SCALE).min((width + ORIGIN as f32) * SCALE);
            let lowest_x = has_area.select(((columns & 0xffff) << 2).to_float::<Floats<S>>(), own_x);
            let highest_x = has_area.select((((columns >> 16) + 1) << 2).to_float::<Floats<S>>(), own_x);
            let count = (has_area | is_level).select(count, splat(s, 0.0));
            let last_x = (count - 1.0).mul_add(step, x);
            let (lowest_x, highest_x) = (
                x.min(last_x).max_precise(lowest_x).min(highest_x),
                x.max(last_x).max_precise(lowest_x).min(highest_x),
            );
            *level_lines = is_level.to_bitmask() as u16;
            *out = SampledLines {
                x: x.to_array(),
                step: step.to_array(),
                lowest_x: lowest_x.to_array(),
                highest_x: highest_x.to_array(),
                first: (first.to_int::<Ints<S>>() | change.to_int::<Ints<S>>() << PLACE_BITS).to_array(),
                count: count.to_int::<Ints<S>>().to_array(),
                moment: (count * change * (lowest_x + highest_x)).to_array(),
            };
        }
    }

    /// Adds some `lines` of the batch: one byte changes for each row of samples that a line crosses. `is_whole` says that
    /// the shape has no other lines in the band. Their area must have been added to `deltas`.
    #[simd]
    #[inline(never)]
    pub fn add<S: Simd>(&mut self, s: S, lines: Range<usize>, is_whole: bool, deltas: &mut Deltas) {
        /// [`SHIFTS`] from any first row.
        const REPEATED_SHIFTS: [f32; LANES + SAMPLES] = {
            let (mut shifts, mut row) = ([0.0; LANES + SAMPLES], 0);
            while row < shifts.len() {
                shifts[row] = SHIFTS[row % SAMPLES];
                row += 1;
            }
            shifts
        };
        if self.level_lines[lines.start / LANES..lines.end.div_ceil(LANES)].iter().any(|&bits| bits != 0) {
            self.mark_level_lines(lines.clone(), deltas);
        }
        if is_whole && deltas.extent().is_empty() {
            return;
        }
        self.first_column = if is_whole { deltas.extent().start } else { 0 };

        // Listing the crossings first leaves no branch that depends on the length of a short line.
        let crossings = at_least(&mut self.crossings, lines.len() * SAMPLE_ROWS + LANES);
        let changes = at_least(&mut self.changes, SAMPLES * deltas.columns.len());
        let rows = lane_numbers(s) - (self.first_column * SAMPLES * SAMPLE_ROWS) as i32;
        let (mut listed, mut moment) = (0, self.moment);
        for line in lines {
            let (block, lane) = (&self.lines[line / LANES], line % LANES);
            let (first, count) = (block.first[lane], block.count[lane] as usize);
            moment += block.moment[lane];
            if count > LANES && block.highest_x[lane] - block.lowest_x[lane] < 0.5 * block.count[lane] as f32 {
                block.add_steep(s, lane, SAMPLES * self.first_column, changes);
                continue;
            }
            let shifts = load(s, &REPEATED_SHIFTS, first as usize % SAMPLES);
            let (mut steps, mut places, mut done) = (lane_numbers(s).to_float::<Floats<S>>(), rows + first, 0);
            loop {
                let x = steps.mul_add(block.step[lane], block.x[lane]);
                let column: Ints<S> = (x.max(block.lowest_x[lane]).min(block.highest_x[lane]) + shifts).to_int();
                ((column << SAMPLE_ROWS.ilog2()) + places).store_slice(&mut crossings[listed + done..][..LANES]);
                done += LANES;
                if done >= count {
                    break;
                }
                (steps, places) = (steps + LANES as f32, places + LANES as i32);
            }
            listed += count;
        }
        self.moment = moment;

        let bytes: &mut [i8] = bytemuck::cast_slice_mut(changes);
        for &crossing in &crossings[..listed] {
            let byte = &mut bytes[crossing as usize % (1 << PLACE_BITS)];
            *byte = byte.wrapping_add((crossing >> PLACE_BITS) as i8);
        }
    }

    /// Only dirty columns are read and cleared, so every crossing must land in one.
    #[cold]
    fn mark_level_lines(&self, lines: Range<usize>, deltas: &mut Deltas) {
        for line in lines.filter(|line| self.level_lines[line / LANES] >> (line % LANES) & 1 == 1) {
            deltas.mark(self.lines[line / LANES].lowest_x[line % LANES] as usize / SAMPLES);
        }
    }

    /// Where winding numbers overlap, adjusts the deltas so that they sum to the coverage, which neither fill rule then
    /// changes. `piles_up_unseen` is [`Overlap::piles_up_unseen`](crate::plan::Overlap::piles_up_unseen).
    #[inline(always)]
    pub fn correct<S: Simd>(&mut self, s: S, rule: FillRule, piles_up_unseen: &dyn Fn() -> bool, deltas: &mut Deltas) {
        // The rules do not care about the sign, and the common case is quickest to recognise if it is positive.
        if std::mem::take(&mut self.moment) > 0.0 {
            self.correct_signed::<S, true>(s, rule, piles_up_unseen, deltas);
        } else {
            self.correct_signed::<S, false>(s, rule, piles_up_unseen, deltas);
        }
    }

    #[simd]
    #[inline(never)]
    fn correct_signed<S: Simd, const NEGATE: bool>(
        &mut self,
        s: S,
        rule: FillRule,
        piles_up_unseen: &dyn Fn() -> bool,
        deltas: &mut Deltas,
    ) {
        let changes = self.changes.as_chunks_mut::<SAMPLES>().0;
        let (mut area, mut winding) = (splat(s, 0.0), Windings::splat(s, 0));
        // What was added to the area in the last dirty column, if anything. It holds until the next.
        let mut carried: Option<Floats<S>> = None;
        let mut known = None;
        for base in deltas.extent().step_by(64) {
            let mut bits = u8x64::from_slice(s, &deltas.dirty[base..base + 64]).simd_ne(0).to_bitmask();
            while bits != 0 {
                let x = base + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let mut windings = [winding; SAMPLES];
                for (sampled, block) in windings.iter_mut().zip(&mut changes[x - self.first_column]) {
                    let change: Windings<S> = block.words(s).bitcast();
                    winding = if NEGATE { winding - change } else { winding + change };
                    block.set_words(Words::splat(s, 0));
                    *sampled = winding;
                }
                let column = &mut deltas.columns[x];
                let delta = column.floats(s);
                area = if NEGATE { area - delta } else { area + delta };

                let any: Words<S> = ((windings[0] | windings[1]) | (windings[2] | windings[3])).bitcast();
                let is_unseen = any.simd_eq(0) & area.abs().simd_gt(unseen::MOST_AREA);
                if ((any & 0xfefe_fefe).simd_ne(0) | is_unseen).any_true() {
                    let (low, high) = extremes(windings);
                    // Under the even-odd rule, any column of a pile may need correcting.
                    let spans_three = ((high - low).bitcast::<Words<S>>() >> 25).simd_ne(0);
                    if rule == FillRule::EvenOdd || (spans_three | is_unseen).any_true() {
                        let piles_up_unseen = &mut || *known.get_or_insert_with(piles_up_unseen);
                        let correction = corrected(windings, (low, high), area, rule, piles_up_unseen) - area;
                        let correction = if NEGATE { -correction } else { correction };
                        column.set_floats(delta + (correction - carried.unwrap_or(splat(s, 0.0))));
                        carried = Some(correction);
                        continue;
                    }
                }
                if let Some(carried) = carried.take() {
                    column.set_floats(delta - carried);
                }
            }
        }
    }
}

/// The lowest and the highest winding number of each pixel, in the top byte of its lane.
#[inline(always)]
fn extremes<S: Simd>([a, b, c, d]: [Windings<S>; SAMPLES]) -> (Windings<S>, Windings<S>) {
    let (low, high) = (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)));
    let (low, high) = (low.min(shifted(low, 16)), high.max(shifted(high, 16)));
    (low.min(shifted(low, 8)), high.max(shifted(high, 8)))
}

/// For a column of pixels: the coverage where the samples show overlap, and elsewhere `area`.
#[inline(always)]
fn corrected<S: Simd>(
    [a, b, c, d]: [Windings<S>; SAMPLES],
    (low, high): (Windings<S>, Windings<S>),
    area: Floats<S>,
    rule: FillRule,
    piles_up_unseen: &mut impl FnMut() -> bool,
) -> Floats<S> {
    let s = area.simd;
    let range: Floats<S> = ((high - low).bitcast::<Words<S>>() >> 24).bitcast::<Ints<S>>().to_float();

    let parity = Windings::splat(s, if rule == FillRule::EvenOdd { 1 } else { -1 });
    let hits = sum(inside(a, parity) + inside(b, parity) + inside(c, parity) + inside(d, parity)) * (1.0 / 16.0);
    // What the samples missed of the signed area. Their sum wraps at 256, so this does at 16.
    let missed = sum(a + b + c + d).mul_add(-1.0 / 16.0, area);
    let missed = (missed * (1.0 / 16.0)).round_ties_even().mul_add(-16.0, missed);
    let slope = top_byte(inside(high, parity) - inside(low, parity)) / range;
    let coverage = missed.mul_add(slope, hits).max(0.0).min(1.0);

    let mut result = area;
    let is_unseen = range.simd_eq(0.0) & missed.abs().simd_gt(unseen::MOST_AREA);
    if rule == FillRule::EvenOdd {
        // Inside an even number of passes, any area that was missed belongs to an edge that they share.
        let is_in_pile = range.simd_eq(0.0) & area.abs().simd_gt(1.5) & missed.abs().simd_gt(0.01);
        if (is_unseen | is_in_pile).any_true() && piles_up_unseen() {
            result = (is_unseen | is_in_pile).select(hits, area);
        }
        return range.simd_gt(1.0).select(coverage, result);
    }
    let is_unseen = range.simd_eq(0.0) & hits.simd_eq(0.0) & area.abs().simd_gt(unseen::MOST_AREA);
    if is_unseen.any_true() && piles_up_unseen() {
        result = is_unseen.select((-area.abs() + 2.0 * unseen::MOST_AREA).max(unseen::PILE_COVERAGE), area);
    }
    // Winding numbers are bytes here. With this many overlapping passes, 256 could wrap to 0 and look like the outside.
    area.abs().simd_lt(128.0).select(range.simd_gt(1.0).select(coverage, result), area)
}

/// 1 for each winding number that has any bit of `parity`, and 0 for the others.
#[inline(always)]
fn inside<S: Simd>(winding: Windings<S>, parity: Windings<S>) -> Windings<S> {
    (winding & parity).bitcast::<u8x64<S>>().min(u8x64::splat(winding.simd, 1)).bitcast()
}

#[inline(always)]
fn shifted<S: Simd>(bytes: Windings<S>, bits: u32) -> Windings<S> {
    (bytes.bitcast::<Ints<S>>() << bits).bitcast()
}

/// The sum of the four bytes of each lane, as a signed byte.
#[inline(always)]
fn sum<S: Simd>(bytes: Windings<S>) -> Floats<S> {
    let pairs = bytes + shifted(bytes, 16);
    top_byte(pairs + shifted(pairs, 8))
}

#[inline(always)]
fn top_byte<S: Simd>(bytes: Windings<S>) -> Floats<S> {
    (bytes.bitcast::<Ints<S>>() >> 24).to_float()
}
