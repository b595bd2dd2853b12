//! A band's lines become differences of winding from column to column, with one lane for each row.
//!
//! A line adds one vector to each column that it spans, so there is no sort and no scatter, and the sum along x that
//! gives the winding is a plain vector addition.

use super::bins::{ROWS, Run};
use super::overlap::Sampler;
use super::sample_rows::SampleRows;
use super::sweep::{Deltas, ORIGIN};
use crate::Error;
use crate::plan::Overlap;
use crate::simd::*;
use drypoint_scene::FillRule;
use drypoint_scene::encoding::Paths;
use std::ops::Range;

/// Lines that are gathered before they are set up and added: few enough to stay in the first cache.
const BATCH: usize = 128;
/// The points of a run are asked for this many runs before they are needed.
const RUNS_AHEAD: usize = 12;
/// In seamless drawing a pixel is this many columns wide and rows high.
pub const SAMPLES: usize = 4;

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

/// What is drawn in a band: it tells how each shape is measured, and takes its deltas.
pub trait Shapes<S: Simd> {
    /// Says that this shape will soon be asked about.
    fn expect(&self, _tag: u32) {}
    fn measure(&self, tag: u32) -> Measure;
    fn rule(&self, tag: u32) -> FillRule;
    /// The paths that an [`Overlap`] refers to.
    fn paths(&self) -> &Paths;
    /// Returns an error if the band should be given up.
    fn check(&self) -> Result<(), Error>;
    /// All the lines of the shape have been added. This must sweep the deltas, which leaves them zero.
    fn finish(&mut self, s: S, tag: u32, deltas: &mut Deltas);
}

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
        let mut batch = Gathered { ends: [(0, 0); BATCH], shapes: 0, next_run: 0, next_line: 0 };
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
struct Gathered {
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
fn gather<S: Simd>(s: S, runs: &[Run], [xs, ys]: [&[f32]; 2], lines: &mut Arrays<4>, batch: &mut Gathered) -> usize {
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

/// The first column in the low half and the last in the high half; 0 for a line that adds nothing.
#[inline(always)]
fn pack_columns<S: Simd>(first: Floats<S>, last: Floats<S>, is_live: Flags<S>) -> [i32; LANES] {
    let (first, last) = (first.to_int::<Ints<S>>() + ORIGIN as i32, last.to_int::<Ints<S>>() + ORIGIN as i32);
    is_live.select(first | (last << 16), Ints::splat(first.simd, 0)).to_array()
}

#[inline(always)]
fn unpack_columns(columns: i32) -> (usize, usize) {
    (columns as u16 as usize, (columns >> 16) as u16 as usize)
}

/// Columns -1 and `width` are gutters that take everything beyond the canvas.
#[inline(always)]
fn in_gutters<S: Simd>(column: Floats<S>, width: f32) -> Floats<S> {
    column.max(-1.0).min(width)
}

#[simd]
#[inline(never)]
fn set_up_slopes<S: Simd>(s: S, lines: [&[f32]; 4], top: f32, width: f32, out: &mut [Slopes]) {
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
fn add_areas<S: Simd>(s: S, slopes: &[Slopes], lines: impl Iterator<Item = usize>, deltas: &mut Deltas) {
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
