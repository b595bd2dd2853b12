//! Transformed segments that wait to be flattened, 16 at a time and across the boundaries of paths.

use super::stroke::rule;
use crate::Error;
use crate::simd::*;
use drypoint_scene::encoding::Verb;
use fearless_simd::f64x8;
use kurbo::{Affine, PathSeg, Point};

#[derive(Default)]
pub struct Queue {
    /// Each segment's start and three more points. Those beyond its degree have unspecified values.
    pub points: Vec<[f32; 8]>,
    pub degrees: Vec<i32>,
    /// For a stroke: each segment's half width, and the [`rule`] at its end.
    pub pens: Arrays<2>,
    /// After flattening, segment `i` has made the points `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<i32>,
    pub len: usize,
    /// How many segments all the arrays have memory for.
    capacity: usize,
}

impl Queue {
    /// Makes sure that `extra` more segments can be queued and flattened without allocating.
    #[inline(always)]
    pub fn try_reserve(&mut self, extra: usize) -> Result<(), Error> {
        if self.len + extra > self.capacity { self.allocate(self.len + extra) } else { Ok(()) }
    }

    #[cold]
    fn allocate(&mut self, len: usize) -> Result<(), Error> {
        /// Spare segments, so that this runs seldom.
        const SPARE: usize = 256;
        let capacity = len + SPARE;
        allocate_for(&mut self.points, capacity + LANES)?;
        allocate_for(&mut self.degrees, capacity + LANES)?;
        allocate_for(&mut self.offsets, capacity + LANES + 1)?;
        self.pens.allocate(capacity)?;
        self.capacity = capacity;
        Ok(())
    }

    /// Queues `verbs`, given the points from the one before their first. There is no branch on the verb.
    #[inline(always)]
    pub fn push_verbs<S: Simd>(&mut self, s: S, verbs: &[Verb], points: &[[f64; 2]], transform: &Affine) {
        let [a, b, c, d, e, f] = transform.as_coeffs();
        let pairs = |x, y| f64x8::load_array(s, [x, y, x, y, x, y, x, y]);
        let (diagonal, skew, shift) = (pairs(a, d), pairs(c, b), pairs(e, f));
        let (first, end) = (self.len, self.len + verbs.len());
        self.len = end;
        let records = &mut at_least(&mut self.points, end + LANES)[first..end];
        let degrees = &mut at_least(&mut self.degrees, end + LANES)[first..end];
        let mut at = 0;
        for ((&verb, record), degree) in verbs.iter().zip(records).zip(degrees) {
            let points = f64x8::from_slice(s, points[at..at + 4].as_flattened());
            let mapped = points.mul_add(diagonal, points.slide_within_blocks::<1>(points).mul_add(skew, shift));
            let (low, high) = s.split_f64x8(mapped);
            low.narrow(high).store_array(record);
            *degree = verb as i32;
            at += verb.points();
        }
    }

    #[inline]
    pub fn push_move(&mut self, to: Point) {
        self.push(Verb::Move, [to; 4]);
    }

    #[inline]
    pub fn push_segment(&mut self, segment: PathSeg) {
        match segment {
            PathSeg::Line(line) => self.push(Verb::Line, [line.p0, line.p1, line.p1, line.p1]),
            PathSeg::Quad(quad) => self.push(Verb::Quad, [quad.p0, quad.p1, quad.p2, quad.p2]),
            PathSeg::Cubic(cubic) => self.push(Verb::Cubic, [cubic.p0, cubic.p1, cubic.p2, cubic.p3]),
        }
    }

    #[inline]
    fn push(&mut self, verb: Verb, points: [Point; 4]) {
        let at = self.len;
        self.len += 1;
        let record = bytemuck::cast(points.map(|point| [point.x as f32, point.y as f32]));
        at_least(&mut self.points, self.len + LANES)[at] = record;
        at_least(&mut self.degrees, self.len + LANES)[at] = verb as i32;
    }

    /// Sets the half width and the join of the segments queued since the last call.
    #[inline(always)]
    pub fn set_pen(&mut self, radius: f32, join: f32) {
        let first = self.pens.len;
        let [radii, rules] = self.pens.reserve(self.len - first);
        for at in (first..self.len).step_by(LANES) {
            radii[at..at + LANES].fill(radius);
            rules[at..at + LANES].fill(join);
        }
        self.pens.len = self.len;
    }

    /// Marks the end of segment `index`, which has its pen, as a cut inside a curve and not a corner.
    pub fn set_smooth(&mut self, index: usize) {
        let [_, rules] = self.pens.reserve(0);
        rules[index] = rule::SMOOTH;
    }
}
