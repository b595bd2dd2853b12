//! The quick way to resolve rings: prove that no two edges meet, and then only turn each ring the right way.
//!
//! Every answer errs on the side of "they meet", which sends the rings to [`super::overlay`]. A search that takes
//! more than a fixed amount of work for each edge is handed to [`super::crowd`].

use super::rings::{NOWHERE, Ring, Rings, include};
use super::{crowd, star};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use kurbo::{Point, Rect, Vec2};
use std::ops::Range;

/// The most edges that share a bounding box. Within a run, every pair is tried.
const RUN_EDGES: usize = 64;
/// Edges tried at once.
const WIDTH: usize = 8;
/// The comparisons allowed for each edge: about what the general method costs.
const WORK_PER_EDGE: usize = 2048;
/// How near a point may come to an edge, relative to the largest coordinate: 1,000 times the rounding error.
const CLEARANCE: f64 = 1e-13;

/// Consecutive edges of one ring.
struct Run {
    edges: Range<usize>,
    ring_edges: Range<usize>,
    bounds: Rect,
}

/// An edge, ready to be tried against many.
struct Edge {
    index: f64,
    from: Point,
    along: Vec2,
    /// The clearance, as a cross product with this edge.
    margin: f64,
}

impl Edge {
    #[inline(always)]
    fn new(index: usize, from: Point, to: Point, clearance: f64) -> Self {
        let along = to - from;
        Self { index: index as f64, from, along, margin: clearance * (along.x.abs() + along.y.abs()) }
    }
}

#[derive(Default)]
pub struct Prover {
    runs: Vec<Run>,
    /// The edges of one run that reach into the box of another.
    near: Vec<Edge>,
    work_left: usize,
}

impl Prover {
    /// If no edges meet, leaves the boundary of the union, wound so that every point has a winding number of 0 or 1.
    pub fn try_resolve(&mut self, level: Level, rings: &mut Rings) -> bool {
        if rings.list.len() == 1 && star::try_orient(level, rings) {
            return true;
        }
        if !self.are_apart(level, rings, 0..rings.list.len()) {
            return false;
        }
        if rings.list.len() == 1 {
            rings.orient(0, true);
            return true;
        }
        self.orient_nested(rings).is_some()
    }

    /// Whether no edge of the rings in `range` meets another, but for its two neighbours.
    pub fn are_apart(&mut self, level: Level, rings: &mut Rings, range: Range<usize>) -> bool {
        self.runs.clear();
        self.work_left = 0;
        let mut all = NOWHERE;
        for ring in &rings.list[range.clone()] {
            let ring_edges = ring.edges();
            for start in ring_edges.clone().step_by(RUN_EDGES) {
                let edges = start..ring_edges.end.min(start + RUN_EDGES);
                let is_whole = edges == ring_edges;
                let bounds =
                    if is_whole { ring.bounds } else { rings.points(start..edges.end + 1).fold(NOWHERE, include) };
                self.runs.push(Run { edges, ring_edges: ring_edges.clone(), bounds });
            }
            self.work_left += WORK_PER_EDGE * ring_edges.len();
            all = all.union(ring.bounds);
        }
        self.runs.sort_unstable_by(|a, b| a.bounds.x0.total_cmp(&b.bounds.x0));
        let clearance = CLEARANCE * (all.x0.abs().max(all.x1.abs()) + all.y0.abs().max(all.y1.abs()));

        // Whole vectors are loaded from every edge.
        let len = rings.x.len();
        rings.x.extend([0.0; WIDTH]);
        rings.y.extend([0.0; WIDTH]);
        let budget = self.work_left;
        let are_apart = dispatch!(level, s => self.search(s, rings, clearance));
        rings.x.truncate(len);
        rings.y.truncate(len);
        are_apart.unwrap_or_else(|| {
            self.work_left = budget;
            crowd::are_apart(rings, &rings.list[range], clearance)
        })
    }

    /// Whether the runs are apart; `None` if the work runs out.
    #[inline(always)]
    fn search<S: Simd>(&mut self, s: S, rings: &Rings, clearance: f64) -> Option<bool> {
        for (index, a) in self.runs.iter().enumerate() {
            for b in self.runs[index..].iter().take_while(|b| b.bounds.x0 <= a.bounds.x1) {
                let mut work = 2;
                if a.bounds.overlaps(b.bounds) {
                    let (earlier, later) = if a.edges.start <= b.edges.start { (a, b) } else { (b, a) };
                    self.near.clear();
                    let edges = earlier.edges.clone().zip(rings.ends(earlier.edges.clone()));
                    let edges = edges.map(|(index, (from, to))| Edge::new(index, from, to, clearance));
                    if std::ptr::eq(a, b) {
                        self.near.extend(edges);
                    } else {
                        self.near.extend(
                            edges.filter(|edge| edge_bounds(rings, edge.index as usize).overlaps(later.bounds)),
                        );
                    }
                    work += earlier.edges.len() + self.near.len() * later.edges.len();
                    if any_meet(s, rings, &self.near, later, clearance) {
                        return Some(false);
                    }
                }
                self.work_left = self.work_left.checked_sub(work)?;
            }
        }
        Some(true)
    }

    /// Rings that are apart nest like brackets. Keeps those with the shape on one side only, wound round it.
    fn orient_nested(&mut self, rings: &mut Rings) -> Option<()> {
        let list = &rings.list;
        let mut order: Vec<usize> = (0..list.len()).collect();
        order.sort_unstable_by(|&a, &b| list[a].bounds.x0.total_cmp(&list[b].bounds.x0));
        let mut around: Vec<Vec<usize>> = vec![Vec::new(); list.len()];
        for (position, &index) in order.iter().enumerate() {
            let outer = &list[index];
            for &inner in order[position + 1..].iter().take_while(|&&inner| list[inner].bounds.x0 <= outer.bounds.x1) {
                let may_hold = outer.bounds.contains_rect(list[inner].bounds);
                self.work_left = self.work_left.checked_sub(2 + if may_hold { 4 * outer.points.len() } else { 0 })?;
                if may_hold && holds(rings, outer, rings.point(list[inner].points.start)) {
                    around[inner].push(index);
                }
            }
        }
        let mut is_boundary = Vec::with_capacity(around.len());
        for (index, mut inside) in around.into_iter().enumerate() {
            let covers_outside = covers(&rings.list, &mut inside);
            inside.push(index);
            let covers_inside = covers(&rings.list, &mut inside);
            rings.orient(index, covers_inside);
            is_boundary.push(covers_inside != covers_outside);
        }
        let mut is_boundary = is_boundary.into_iter();
        // What is left is one set of windings, so no ring depends on a shell any more.
        rings.list.retain_mut(|ring| {
            ring.is_hole = false;
            is_boundary.next() == Some(true)
        });
        Some(())
    }
}

/// Whether a point that lies in just these rings is covered: some polygon's shell holds it, and none of its holes.
fn covers(list: &[Ring], inside: &mut [usize]) -> bool {
    inside.sort_unstable();
    inside.chunk_by(|&a, &b| list[a].part == list[b].part).any(|part| matches!(part, &[only] if !list[only].is_hole))
}

/// Whether a simple ring holds a point that is not on it.
fn holds(rings: &Rings, ring: &Ring, point: Point) -> bool {
    let crosses_ray = |&(from, to): &(Point, Point)| {
        (from.y > point.y) != (to.y > point.y) && ((to - from).cross(point - from) > 0.0) == (to.y > from.y)
    };
    rings.edges(ring).filter(crosses_ray).count() % 2 == 1
}

fn edge_bounds(rings: &Rings, edge: usize) -> Rect {
    include(include(NOWHERE, rings.point(edge)), rings.point(edge + 1))
}

/// Whether one of `edges`, which are in order, meets an edge of `run` that comes after it and is not its neighbour.
/// Two edges meet if their boxes overlap, and neither lies wholly to one side of the other.
#[inline(always)]
fn any_meet<S: Simd>(s: S, rings: &Rings, edges: &[Edge], run: &Run, clearance: f64) -> bool {
    let lanes = f64x8::load_array(s, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    for first in run.edges.clone().step_by(WIDTH) {
        let (x, y) = (&rings.x[first..=first + WIDTH], &rings.y[first..=first + WIDTH]);
        let (x0, y0) = (f64x8::from_slice(s, &x[..WIDTH]), f64x8::from_slice(s, &y[..WIDTH]));
        let (dx, dy) = (f64x8::from_slice(s, &x[1..]) - x0, f64x8::from_slice(s, &y[1..]) - y0);
        let margins = (dx.abs() + dy.abs()) * clearance;
        // For each lane, the last edge that is to be tried against it.
        let last = run.edges.end.min(first + WIDTH) as f64 - 3.0;
        let lasts = lanes + (first as f64 - 2.0);
        let lasts = lasts.simd_le(last).select(lasts, f64x8::splat(s, -1.0));
        for &Edge { index, from, along, margin } in edges.iter().take_while(|edge| edge.index <= last) {
            let (apart_x, apart_y) = (x0 - from.x, y0 - from.y);
            // Cross products place each edge's ends beside the other. Those of its two ends differ by `turn`, so both
            // are on one side if that of its middle is larger than half of it.
            let half_turn = (dy * along.x - dx * along.y) * 0.5;
            let their_middle = apart_y * along.x - apart_x * along.y + half_turn;
            let own_middle = apart_x * dy - apart_y * dx - half_turn;
            let gap = their_middle.abs().max(own_middle.abs()) - half_turn.abs();
            // Short of a crossing, only edges on one line are close.
            let mut close = (gap.simd_le(margins + margin) & lasts.simd_ge(index)).to_bitmask();
            while close != 0 {
                let (edge, other) = (index as usize, first + close.trailing_zeros() as usize);
                let closes_ring = (edge..other + 1) == run.ring_edges;
                if !closes_ring && edge_bounds(rings, edge).overlaps(edge_bounds(rings, other)) {
                    return true;
                }
                close &= close - 1;
            }
        }
    }
    false
}
