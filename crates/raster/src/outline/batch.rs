//! Queues the contours of many shapes together, so that flattening and stroking run on full SIMD vectors.

use super::flatten::{flatten_fills, flatten_strokes};
use super::queue::Queue;
use super::stroke::{self, CentreLine, Side, StrokeEnds};
use crate::Error;
use crate::budget::Meter;
use crate::fallible::TryGrow;
use crate::simd::*;
use drypoint_scene::encoding::{Paths, Verb};
use fearless_simd::Level;
use kurbo::{Affine, PathSeg, Point};
use std::ops::Range;

/// The number of segments queued before they are processed. It is small enough that their arrays stay in the L1 cache.
const BATCH: usize = 256;

/// Consecutive points, joined by lines. The chains of one tag together enclose its shape.
#[derive(Clone)]
pub struct Chain {
    /// Indices into [`Batch::points`].
    pub points: Range<u32>,
    /// True if the lines run from the last point to the first.
    pub is_reversed: bool,
    /// Identifies the shape. The caller chooses it.
    pub tag: u32,
}

/// A stroke in the space where it is outlined, in which the pen is round and a unit is at most a pixel.
#[derive(Clone, Copy)]
pub struct Pen {
    pub radius: f32,
    /// A [`stroke::rule`].
    pub join: f32,
    pub terminals: StrokeEnds,
    /// The transform from that space to pixels, if they differ.
    pub to_pixels: Option<[f32; 6]>,
}

/// A queued entry. Entries become chains in order.
enum Pending {
    /// A contour, as indices into the queue of fills, or of strokes if there is a pen.
    Contour { tag: u32, segments: Range<usize>, pen: Option<Pen> },
    /// A chain that needs no flattening.
    Ready(Chain),
}

pub struct Batch {
    pub level: Level,
    pub tolerance: f32,
    /// The length of a pixel in the space of the output.
    pub pixel: f64,
    /// The output: x and y in pixels, and the chains that join them, in the order of their shapes.
    pub points: Arrays<2>,
    pub chains: Vec<Chain>,
    pending: Vec<Pending>,
    fills: Queue,
    strokes: Queue,
    /// The segments of the contour being queued that end inside a curve.
    cuts: Vec<usize>,
    centre: CentreLine,
    right_side: Arrays<2>,
    side_offsets: [Vec<i32>; 2],
}

impl Batch {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            tolerance: crate::TOLERANCE,
            pixel: 1.0,
            points: Arrays::default(),
            chains: Vec::new(),
            pending: Vec::new(),
            fills: Queue::default(),
            strokes: Queue::default(),
            cuts: Vec::new(),
            centre: CentreLine::default(),
            right_side: Arrays::default(),
            side_offsets: Default::default(),
        }
    }

    /// Discards the queued contours and the output.
    pub fn clear(&mut self) {
        (self.points.len, self.fills.len, self.strokes.len, self.strokes.pens.len) = (0, 0, 0, 0);
        self.chains.clear();
        self.pending.clear();
    }

    /// Prepares for output in which a pixel is this many units long.
    pub fn set_cells_per_pixel(&mut self, cells: usize) {
        self.pixel = cells as f64;
        self.tolerance = crate::TOLERANCE * cells as f32;
    }

    /// Whether nothing is queued, and no chain waits to be taken.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.pending.is_empty() && self.chains.is_empty()
    }

    /// Queues a chain with no points, as a marker that keeps its position in the order of the shapes.
    pub fn push_mark(&mut self, tag: u32, meter: &mut Meter<'_>) -> Result<(), Error> {
        self.push_ready(Chain { points: 0..0, is_reversed: false, tag }, meter)
    }

    /// Queues copies of `chains`, whose `points` are moved by `shift`.
    #[simd]
    pub fn push_copies<S: Simd>(
        &mut self,
        s: S,
        chains: &[Chain],
        [xs, ys]: [&[f32]; 2],
        shift: [f32; 2],
        tag: u32,
        meter: &mut Meter<'_>,
    ) -> Result<(), Error> {
        for chain in chains {
            let (from, to, count) = (chain.points.start as usize, self.points.len, chain.points.len());
            meter.add(count * size_of::<[f32; 2]>())?;
            let mut arrays = self.points.try_reserve(count)?;
            for at in (0..count).step_by(LANES) {
                store(&mut arrays, to + at, [load(s, xs, from + at) + shift[0], load(s, ys, from + at) + shift[1]]);
            }
            self.points.len += count;
            self.push_ready(
                Chain { points: to as u32..(to + count) as u32, is_reversed: chain.is_reversed, tag },
                meter,
            )?;
        }
        Ok(())
    }

    #[inline(always)]
    fn push_ready(&mut self, chain: Chain, meter: &mut Meter<'_>) -> Result<(), Error> {
        if self.pending.is_empty() {
            self.chains.try_push(chain)?;
            return meter.add(size_of::<Chain>());
        }
        self.pending.push(Pending::Ready(chain));
        if self.pending.len() >= BATCH { self.flush(meter) } else { Ok(()) }
    }

    /// Queues all of a path.
    #[simd]
    pub fn push_path<S: Simd>(
        &mut self,
        s: S,
        (paths, path): (&Paths, u32),
        transform: &Affine,
        pen: Option<&Pen>,
        tag: u32,
        meter: &mut Meter<'_>,
    ) -> Result<(), Error> {
        for contour in paths.contours(path) {
            let queue = if pen.is_some() { &mut self.strokes } else { &mut self.fills };
            let first = queue.len;
            let verbs = paths.verbs(contour);
            queue.try_reserve(verbs.len() + 1)?;
            queue.push_verbs(s, verbs, &paths.points[contour.first_point as usize - 1..], transform);
            let pen = pen.map(|pen| {
                // Each stroked contour ends with a spare vertex. In an open one, the closing line gives it.
                if contour.closed {
                    queue.push_move(Point::ZERO);
                } else {
                    queue.degrees[queue.len - 1] = Verb::Move as i32;
                }
                queue.set_pen(pen.radius, pen.join);
                Pen { terminals: StrokeEnds { closed: contour.closed, ..pen.terminals }, ..*pen }
            });
            let segments = first..queue.len;
            self.end_contour(tag, segments, pen, meter)?;
        }
        Ok(())
    }

    /// Queues a contour that begins at `start`. `write` supplies its segments, each with a flag that is true if the
    /// segment ends inside a curve and not at a corner.
    #[inline]
    pub fn push_contour(
        &mut self,
        start: Point,
        pen: Option<Pen>,
        tag: u32,
        meter: &mut Meter<'_>,
        write: impl FnOnce(&mut dyn FnMut(PathSeg, bool)),
    ) -> Result<(), Error> {
        let queue = if pen.is_some() { &mut self.strokes } else { &mut self.fills };
        let first = queue.len;
        // Each reservation includes the spare vertex that ends a stroked contour.
        queue.try_reserve(2)?;
        queue.push_move(start);
        self.cuts.clear();
        let mut is_out_of_memory = false;
        write(&mut |segment, is_cut| {
            if is_out_of_memory || queue.try_reserve(2).is_err() {
                is_out_of_memory = true;
                return;
            }
            if is_cut {
                self.cuts.push(queue.len);
            }
            queue.push_segment(segment);
        });
        if is_out_of_memory {
            return Err(Error::OutOfMemory);
        }
        if let Some(pen) = &pen {
            queue.push_move(start);
            queue.set_pen(pen.radius, pen.join);
            self.cuts.iter().for_each(|&index| queue.set_smooth(index));
        }
        let segments = first..queue.len;
        self.end_contour(tag, segments, pen, meter)
    }

    #[inline(always)]
    fn end_contour(
        &mut self,
        tag: u32,
        segments: Range<usize>,
        pen: Option<Pen>,
        meter: &mut Meter<'_>,
    ) -> Result<(), Error> {
        let is_full = segments.end >= BATCH;
        self.pending.push(Pending::Contour { tag, segments, pen });
        if is_full { self.flush(meter) } else { Ok(()) }
    }

    /// Turns all that is queued into points and chains.
    #[inline(never)]
    pub fn flush(&mut self, meter: &mut Meter<'_>) -> Result<(), Error> {
        dispatch!(self.level, s => flatten_fills(s, &mut self.fills, self.tolerance, &mut self.points, meter))?;
        let right_start = if self.strokes.len > 0 { self.outline_strokes(meter)? } else { 0 };
        meter.add(self.pending.len() * size_of::<Chain>())?;
        // A stroked contour gives two chains.
        self.chains.try_grow(2 * self.pending.len())?;

        let mut points = self.points.reserve(0);
        for pending in self.pending.drain(..) {
            let (tag, segments, pen) = match pending {
                Pending::Contour { tag, segments, pen } => (tag, segments, pen),
                Pending::Ready(chain) => {
                    self.chains.push(chain);
                    continue;
                }
            };
            let mut push = |points: Range<usize>, is_reversed| {
                self.chains.push(Chain { points: points.start as u32..points.end as u32, is_reversed, tag });
            };
            let Some(pen) = pen else {
                push(made_by(&self.fills.offsets, &segments), false);
                continue;
            };
            let vertices = made_by(&self.strokes.offsets, &segments);
            for (offsets, start, is_reversed) in
                [(&self.side_offsets[0], 0, false), (&self.side_offsets[1], right_start, true)]
            {
                let side = made_by(offsets, &vertices);
                let side = side.start + start..side.end + start;
                if side.is_empty() {
                    continue;
                }
                if pen.terminals.closed {
                    points.iter_mut().for_each(|array| array[side.start] = array[side.end - 1]);
                }
                if let Some([a, b, c, d, e, f]) = pen.to_pixels {
                    let [xs, ys] = &mut points;
                    for (x, y) in xs[side.clone()].iter_mut().zip(&mut ys[side.clone()]) {
                        (*x, *y) = (a * *x + c * *y + e, b * *x + d * *y + f);
                    }
                }
                push(side, is_reversed);
            }
        }
        Ok(())
    }

    /// Appends the left sides of the queued strokes to the points, then the right sides, and returns where those start.
    fn outline_strokes(&mut self, meter: &mut Meter<'_>) -> Result<usize, Error> {
        (self.centre.len, self.right_side.len) = (0, 0);
        dispatch!(self.level, s => flatten_strokes(s, &mut self.strokes, self.tolerance, &mut self.centre, meter))?;
        let mut centre = self.centre.reserve(0);
        for pending in &mut self.pending {
            if let Pending::Contour { segments, pen: Some(Pen { terminals, .. }), .. } = pending {
                terminals.closed = terminals.apply(&mut centre, made_by(&self.strokes.offsets, segments));
            }
        }
        let [left, right] = &mut self.side_offsets;
        let sides =
            [Side { points: &mut self.points, offsets: left }, Side { points: &mut self.right_side, offsets: right }];
        dispatch!(self.level, s => stroke::offset(s, &self.centre, self.tolerance, sides, meter))?;

        let (start, count) = (self.points.len, self.right_side.len);
        for (to, from) in self.points.try_reserve(count)?.into_iter().zip(self.right_side.get()) {
            to[start..start + count].copy_from_slice(&from[..count]);
        }
        self.points.len += count;
        Ok(start)
    }
}

/// Maps a range of a stage's inputs to the range of outputs that they produced.
#[inline(always)]
fn made_by(offsets: &[i32], inputs: &Range<usize>) -> Range<usize> {
    offsets[inputs.start] as usize..offsets[inputs.end] as usize
}
