//! Accumulates a band's lines as *deltas*: the change in winding number from each column to the next, with one SIMD
//! lane for each row.
//!
//! A line adds one vector to each column that it spans, so there is no sort and no scatter, and the sum along x that
//! gives the winding is a plain vector addition.

use super::bins::{ROWS, Run};
use super::overlap::Sampler;
use super::sample_rows::{SAMPLES, SampleRows};
use super::slopes::{Slopes, add_areas, in_gutters, pack_columns, set_up_slopes, unpack_columns};
use super::sweep::{Deltas, ORIGIN};
use crate::Error;
use crate::plan::Overlap;
use crate::simd::*;
use drypoint_scene::FillRule;
use drypoint_scene::encoding::Paths;
use std::ops::Range;

/// The number of lines that are gathered and processed together. It is small enough that they stay in the L1 cache.
const BATCH: usize = 128;
/// The points of a run are prefetched this many runs ahead.
const RUNS_AHEAD: usize = 12;

/// How a shape's coverage of one cell (a column of a row) is found.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    /// By its area, which is corrected if the shape may overlap itself.
    Area(Overlap),
    /// At the cell's centre.
    Centre,
    /// At a point whose x differs from row to row, so that the cells of a pixel have 16 different ones.
    Staggered,
    /// At the centre of the [`SAMPLES`] by [`SAMPLES`] cells that make a pixel.
    PixelCentre,
}

/// The shapes in a band. The implementer says how each shape is measured, and paints its deltas.
pub trait Shapes<S: Simd> {
    /// A hint to prefetch the data of this shape.
    fn expect(&self, _tag: u32) {}
    fn measure(&self, tag: u32) -> Measure;
    fn rule(&self, tag: u32) -> FillRule;
    /// The paths that an [`Overlap`] refers to.
    fn paths(&self) -> &Paths;
    /// Returns an error if drawing has been cancelled.
    fn check(&self) -> Result<(), Error>;
    /// Called once all the lines of the shape have been added. It must sweep the deltas, which resets them to zero.
    fn finish(&mut self, s: S, tag: u32, deltas: &mut Deltas);
}

/// Sixteen lines, turned to run downwards, so that two shapes that share one find the same samples on each side.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Crossings {
    x_top: [f32; LANES],
    y_top: [f32; LANES],
    y_bottom: [f32; LANES],
    dxdy: [f32; LANES],
    sign: [f32; LANES],
    columns: [i32; LANES],
}

/// One thread's scratch for measuring shapes.
#[derive(Default)]
pub struct Coverage {
    pub deltas: Deltas,
    /// x and y of the start, and of the end.
    lines: Arrays<4>,
    slopes: Vec<Slopes>,
    crossings: Vec<Crossings>,
    sample_rows: SampleRows,
    sampler: Sampler,
}

impl Coverage {
    /// Measures the shapes that have these runs in the band from row `top`, and hands each to `shapes` in turn. After an
    /// error, part of a shape may be left in the scratch.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &mut self,
        s: S,
        runs: &[Run],
        points: [&[f32]; 2],
        top: f32,
        shapes: &mut impl Shapes<S>,
    ) -> Result<(), Error> {
        let mut batch = LineBatch { ends: [(0, 0); BATCH], shapes: 0, next_run: 0, next_line: 0 };
        let width = self.deltas.width() as f32;
        // Whether some lines of the current shape were in an earlier batch.
        let mut is_continued = false;
        while batch.next_run < runs.len() {
            shapes.check()?;
            let blocks = gather(s, runs, points, &mut self.lines, &mut batch).div_ceil(LANES);
            for &(tag, _) in &batch.ends[..batch.shapes] {
                shapes.expect(tag);
            }
            let slopes = at_least(&mut self.slopes, blocks);
            // Each way of measuring sets up the whole batch when its first shape comes.
            let [mut has_slopes, mut has_rows, mut has_samples, mut has_crossings] = [false; 4];
            let mut done = 0;
            for (index, &(tag, end)) in batch.ends[..batch.shapes].iter().enumerate() {
                let lines = std::mem::replace(&mut done, end as usize)..end as usize;
                let is_last = index + 1 < batch.shapes || runs.get(batch.next_run).is_none_or(|run| run.tag() != tag);
                let is_whole = is_last && !is_continued;
                match shapes.measure(tag) {
                    _ if is_whole && lines.is_empty() => {}
                    Measure::Area(overlap) => {
                        if !std::mem::replace(&mut has_slopes, true) {
                            set_up_slopes(s, self.lines.get(), top, width, slopes);
                        }
                        add_areas(s, slopes, lines.clone(), &mut self.deltas);
                        if overlap != Overlap::Never {
                            if !std::mem::replace(&mut has_rows, true) {
                                self.sample_rows.set_up(s, self.lines.get(), blocks, top);
                            }
                            if !(is_whole && self.sample_rows.is_plain(s, lines.clone())) {
                                if !std::mem::replace(&mut has_samples, true) {
                                    self.sampler.set_up(s, &self.sample_rows, slopes, width);
                                }
                                self.sampler.add(s, lines, is_whole, &mut self.deltas);
                                if is_last {
                                    let piles_up_unseen = || overlap.piles_up_unseen(shapes.paths());
                                    self.sampler.correct(s, shapes.rule(tag), &piles_up_unseen, &mut self.deltas);
                                }
                            }
                        }
                    }
                    measure => {
                        if !std::mem::replace(&mut has_crossings, true) {
                            set_up_crossings(s, self.lines.get(), top, width, at_least(&mut self.crossings, blocks));
                        }
                        add_samples(s, &self.crossings, lines, measure, &mut self.deltas);
                    }
                }
                if is_last {
                    shapes.finish(s, tag, &mut self.deltas);
                }
                is_continued = !is_last;
            }
        }
        Ok(())
    }

    /// The most lines that [`Self::add_polyline`] takes.
    pub const POLYLINE: usize = u64::BITS as usize;

    /// Adds to the deltas the area of what lies in the band from row `top` of the lines between consecutive points.
    ///
    /// For one shape, trying each line against each band is faster than sorting them into bins. The lines fill whole
    /// vectors, and one that ends in NaN is left out.
    #[inline(always)]
    pub fn add_polyline<S: Simd>(&mut self, s: S, [xs, ys]: [&[f32]; 2], top: f32) {
        let slopes = at_least(&mut self.slopes, xs.len() / LANES);
        set_up_slopes(s, [xs, ys, &xs[1..], &ys[1..]], top, self.deltas.width() as f32, slopes);
        let mut live = 0;
        for (block, slopes) in slopes.iter().enumerate() {
            live |= Ints::load_array(s, slopes.columns).simd_ne(0).to_bitmask() << (block * LANES);
        }
        let lines = std::iter::from_fn(move || {
            let line = (live != 0).then(|| live.trailing_zeros() as usize)?;
            live &= live - 1;
            Some(line)
        });
        add_areas(s, slopes, lines, &mut self.deltas);
    }
}

/// A batch of gathered lines, and where the next one starts.
struct LineBatch {
    /// For each shape, its tag and the end of its lines. The last may go on in the next batch.
    ends: [(u32, u32); BATCH],
    shapes: usize,
    next_run: usize,
    /// How many lines of that run have been taken.
    next_line: usize,
}

/// Packs the lines of the next runs together, so that the set-up has full vectors. Returns how many there are.
#[simd]
#[inline(never)]
fn gather<S: Simd>(s: S, runs: &[Run], [xs, ys]: [&[f32]; 2], lines: &mut Arrays<4>, batch: &mut LineBatch) -> usize {
    let mut arrays = lines.reserve(2 * BATCH);
    let ys = &ys[..xs.len()];
    let (mut count, mut shape, mut next_run, mut taken) = (0, 0, batch.next_run, batch.next_line);
    let mut tag = runs[next_run].tag();
    while count < BATCH && shape < BATCH - 1 && next_run < runs.len() {
        let run = runs[next_run];
        if let Some(later) = runs.get(next_run + RUNS_AHEAD) {
            for at in [later.first as usize, later.first as usize + LANES] {
                prefetch(xs, at);
                prefetch(ys, at);
            }
        }
        let (first, left) = (run.first as usize + taken, (run.end - run.first) as usize - taken);
        let (from, to) = (first + usize::from(run.is_reversed()), first + usize::from(!run.is_reversed()));
        let (length, mut i) = (left.min(BATCH), 0);
        while i < length {
            let vectors = [load(s, xs, from + i), load(s, ys, from + i), load(s, xs, to + i), load(s, ys, to + i)];
            store(&mut arrays, count + i, vectors);
            i += LANES;
        }
        count += length;
        shape += usize::from(std::mem::replace(&mut tag, run.tag()) != run.tag());
        batch.ends[shape] = (tag, count as u32);
        (next_run, taken) = if length == left { (next_run + 1, 0) } else { (next_run, taken + length) };
    }
    (batch.shapes, batch.next_run, batch.next_line) = (shape + 1, next_run, taken);
    count
}

#[simd]
#[inline(never)]
fn set_up_crossings<S: Simd>(s: S, lines: [&[f32]; 4], top: f32, width: f32, out: &mut [Crossings]) {
    for (block, crossings) in out.iter_mut().enumerate() {
        let at = block * LANES;
        let a = Pairs { x: load(s, lines[0], at), y: load(s, lines[1], at) - top };
        let b = Pairs { x: load(s, lines[2], at), y: load(s, lines[3], at) - top };
        let is_downward = a.y.simd_lt(b.y);
        let (upper, lower) = (a.or(is_downward, b), b.or(is_downward, a));
        let dxdy = (lower.x - upper.x) / (lower.y - upper.y);
        // Samples are no nearer than half a row to the top and the bottom of the band.
        let (y0, y1) = (upper.y.max(0.5), lower.y.min(ROWS as f32 - 0.5));
        let (x0, x1) = ((y0 - upper.y).mul_add(dxdy, upper.x), (y1 - upper.y).mul_add(dxdy, upper.x));
        let is_live = y0.simd_le(y1) & (x0.abs() + x1.abs()).simd_lt(1e30);
        *crossings = Crossings {
            x_top: upper.x.to_array(),
            y_top: upper.y.to_array(),
            y_bottom: lower.y.to_array(),
            dxdy: dxdy.to_array(),
            sign: is_downward.select(splat(s, 1.0), splat(s, -1.0)).to_array(),
            columns: pack_columns(in_gutters(x0.min(x1).floor(), width), in_gutters(x0.max(x1).ceil(), width), is_live),
        };
    }
}

/// In each row that it crosses, a line changes the winding from the first sample to its right. A sample exactly on a
/// right or bottom edge is inside, as in browsers.
#[simd]
#[inline(never)]
fn add_samples<S: Simd>(s: S, crossings: &[Crossings], lines: Range<usize>, measure: Measure, deltas: &mut Deltas) {
    const STAGGER: [f32; SAMPLES] = [0.375, 0.875, 0.125, 0.625];
    let step = if measure == Measure::PixelCentre { SAMPLES } else { 1 };
    let sample_y = (lane_numbers(s) & !(step as i32 - 1)).to_float::<Floats<S>>() + 0.5 * step as f32;
    let sample_x =
        if measure == Measure::Staggered { Floats::from_fn(s, |row| STAGGER[row % SAMPLES]) } else { splat(s, 0.5) };
    let (mut lowest, mut highest) = deltas.touched;
    let columns = &mut deltas.columns[..];
    let dirty = &mut deltas.dirty[..columns.len()];
    for line in lines {
        let (block, lane) = (&crossings[line / LANES], line % LANES);
        let (first, last) = unpack_columns(block.columns[lane]);
        if first == 0 {
            continue;
        }
        let (first, last) = (first & !(step - 1), (last + step - 1) & !(step - 1));
        (lowest, highest) = (lowest.min(first), highest.max(last));
        let crosses = sample_y.simd_gt(block.y_top[lane]) & sample_y.simd_le(block.y_bottom[lane]);
        let sign = crosses.select(splat(s, block.sign[lane]), splat(s, 0.0));
        let x = (sample_y - block.y_top[lane]).mul_add(block.dxdy[lane], block.x_top[lane]);
        let column = x.mul_sub(1.0 / step as f32, sample_x).floor().mul_add(step as f32, (ORIGIN + step) as f32);
        let mut remaining = column.max(first as f32).min(last as f32) - first as f32;
        assert!(last < columns.len());
        for x in first..last + 1 {
            let delta = columns[x].floats(s);
            columns[x].set_floats(remaining.simd_eq(0.0).select(delta + sign, delta));
            dirty[x] = 1;
            remaining -= 1.0;
        }
    }
    deltas.touched = (lowest, highest);
}
