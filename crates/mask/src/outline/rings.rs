//! Rings in pixel coordinates, and clipping them.

use crate::grid::{Frame, is_near};
use drypoint_scene::Polygons;
use fearless_simd::{Level, dispatch};
use kurbo::{Point, Rect};
use std::ops::Range;

/// The box round nothing.
pub const NOWHERE: Rect = Rect::new(f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY);

#[derive(Clone, Debug)]
pub struct Ring {
    /// The last point repeats the first, and no other repeats the one before it.
    pub points: Range<usize>,
    pub bounds: Rect,
    /// The number of its polygon. A polygon's rings lie together, shell first.
    pub part: usize,
    pub is_hole: bool,
}

impl Ring {
    /// Edge `i` runs from point `i` to point `i + 1`.
    pub fn edges(&self) -> Range<usize> {
        self.points.start..self.points.end - 1
    }
}

/// Closed rings, none of them flat along an axis.
#[derive(Clone, Debug, Default)]
pub struct Rings {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub list: Vec<Ring>,
}

impl Rings {
    pub fn clear(&mut self) {
        self.x.clear();
        self.y.clear();
        self.list.clear();
    }

    #[inline(always)]
    pub fn point(&self, index: usize) -> Point {
        Point::new(self.x[index], self.y[index])
    }

    #[inline(always)]
    pub fn points(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Point> + Clone {
        self.x[range.clone()].iter().zip(&self.y[range]).map(|(&x, &y)| Point::new(x, y))
    }

    /// The ends of each edge of a ring.
    #[inline(always)]
    pub fn edges(&self, ring: &Ring) -> impl Iterator<Item = (Point, Point)> {
        self.ends(ring.edges())
    }

    /// The ends of some edges.
    #[inline(always)]
    pub fn ends(&self, edges: Range<usize>) -> impl Iterator<Item = (Point, Point)> {
        self.points(edges.start..edges.end).zip(self.points(edges.start + 1..edges.end + 1))
    }

    #[inline(always)]
    pub fn bounds(&self) -> Rect {
        self.list.iter().fold(NOWHERE, |bounds, ring| bounds.union(ring.bounds))
    }

    /// Adds the rings of an item that reach into `area`. Returns false if a point is too far away to compute with.
    pub fn load(&mut self, level: Level, polygons: &Polygons, item: usize, frame: &Frame, area: Rect) -> bool {
        let mut part = None;
        for ring in polygons.rings(item) {
            let number = if ring.is_hole { part } else { Some(self.list.len()) };
            let Some(number) = number else { continue };
            let bounds = frame.apply_to_box(ring.bounds);
            if !ring.points.is_empty() && !is_near(bounds) {
                return false;
            }
            let is_kept = !ring.points.is_empty() && area.overlaps(bounds) && {
                let start = self.x.len();
                let has_repeats = dispatch!(level, _s => self.extend(ring.points, frame));
                if has_repeats || !frame.keeps_boxes() {
                    self.x.truncate(start);
                    self.y.truncate(start);
                    self.push(ring.points.iter().map(|&point| frame.apply(point)), number, ring.is_hole)
                } else {
                    self.close(start, bounds, number, ring.is_hole)
                }
            };
            if !ring.is_hole {
                part = is_kept.then_some(number);
            }
        }
        true
    }

    /// Adds points in loops that have no branches, and so become vector code. Returns whether one repeats the last.
    #[inline(always)]
    fn extend(&mut self, points: &[Point], frame: &Frame) -> bool {
        let (start, frame) = (self.x.len(), *frame);
        self.x.extend(points.iter().map(|&point| frame.apply(point).x));
        self.y.extend(points.iter().map(|&point| frame.apply(point).y));
        let (x, y) = (&self.x[start..], &self.y[start..]);
        let steps = x.iter().zip(&x[1..]).zip(y.iter().zip(&y[1..]));
        steps.fold(false, |has_repeats, ((x0, x1), (y0, y1))| has_repeats | ((x0 == x1) & (y0 == y1)))
    }

    /// Adds a ring and closes it, unless it is flat. Returns whether it was added.
    pub fn push(&mut self, points: impl Iterator<Item = Point>, part: usize, is_hole: bool) -> bool {
        let start = self.x.len();
        let (mut bounds, mut last) = (NOWHERE, Point::new(f64::NAN, f64::NAN));
        for point in points {
            if point != last {
                self.x.push(point.x);
                self.y.push(point.y);
                bounds = include(bounds, point);
                last = point;
            }
        }
        self.close(start, bounds, part, is_hole)
    }

    /// Makes a ring of the points from `start` on, or drops them if they are flat. Returns whether it made one.
    fn close(&mut self, start: usize, bounds: Rect, part: usize, is_hole: bool) -> bool {
        let is_kept = bounds.x0 < bounds.x1 && bounds.y0 < bounds.y1;
        if is_kept {
            let first = self.point(start);
            if self.point(self.x.len() - 1) != first {
                self.x.push(first.x);
                self.y.push(first.y);
            }
            self.list.push(Ring { points: start..self.x.len(), bounds, part, is_hole });
        } else {
            self.x.truncate(start);
            self.y.truncate(start);
        }
        is_kept
    }

    /// Twice the signed area of a ring: positive if it turns from the x axis towards the y axis.
    #[inline(always)]
    pub fn twice_area(&self, ring: &Ring) -> f64 {
        let origin = self.point(ring.points.start);
        self.edges(ring).map(|(from, to)| (from - origin).cross(to - origin)).sum()
    }

    /// The signed area of all the rings.
    pub fn area(&self) -> f64 {
        self.list.iter().map(|ring| self.twice_area(ring)).sum::<f64>() / 2.0
    }

    /// Makes the signed area of a ring positive, or negative.
    #[inline(always)]
    pub fn orient(&mut self, ring: usize, positive: bool) {
        if (self.twice_area(&self.list[ring]) > 0.0) != positive {
            self.reverse(ring);
        }
    }

    #[inline(always)]
    pub fn reverse(&mut self, ring: usize) {
        let points = self.list[ring].points.clone();
        self.x[points.clone()].reverse();
        self.y[points].reverse();
    }

    /// The rings cut to `area`. Inside it, each ring winds round every point as often as before.
    pub fn clip(&self, area: Rect) -> Self {
        let mut clipped = Self::default();
        let (mut points, mut spare) = (Vec::new(), Vec::new());
        let mut has_shell = false;
        for ring in &self.list {
            let is_wanted = area.overlaps(ring.bounds) && (has_shell || !ring.is_hole);
            let is_kept = is_wanted && {
                points.clear();
                points.extend(self.points(ring.edges()));
                for side in Side::of(area) {
                    if side.excludes(ring.bounds.origin()) || side.excludes((ring.bounds.x1, ring.bounds.y1).into()) {
                        side.clip(&points, &mut spare);
                        std::mem::swap(&mut points, &mut spare);
                    }
                }
                clipped.push(points.iter().copied(), ring.part, ring.is_hole)
            };
            has_shell = if ring.is_hole { has_shell } else { is_kept };
        }
        clipped
    }
}

/// `bounds` grown to hold `point`.
#[inline(always)]
pub fn include(bounds: Rect, Point { x, y }: Point) -> Rect {
    Rect::new(lesser(bounds.x0, x), lesser(bounds.y0, y), greater(bounds.x1, x), greater(bounds.y1, y))
}

/// One instruction, where `f64::min` takes several to pass over NaN. This gives `b` if either is NaN.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// Like [`lesser`], for the maximum.
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// One side of a clipping rectangle.
#[derive(Clone, Copy)]
struct Side {
    is_vertical: bool,
    at: f64,
    /// 1 if greater coordinates are outside, else -1.
    outwards: f64,
}

impl Side {
    fn of(area: Rect) -> [Self; 4] {
        [(false, area.y0, -1.0), (false, area.y1, 1.0), (true, area.x0, -1.0), (true, area.x1, 1.0)]
            .map(|(is_vertical, at, outwards)| Self { is_vertical, at, outwards })
    }

    /// Swaps the coordinates if need be, so that the side is a line of constant x.
    fn upright(self, point: Point) -> Point {
        if self.is_vertical { point } else { Point::new(point.y, point.x) }
    }

    fn excludes(self, point: Point) -> bool {
        (self.upright(point).x - self.at) * self.outwards > 0.0
    }

    /// One pass of Sutherland and Hodgman's method.
    fn clip(self, ring: &[Point], clipped: &mut Vec<Point>) {
        clipped.clear();
        let Some(mut from) = ring.last().copied() else { return };
        for &to in ring {
            match (self.excludes(from), self.excludes(to)) {
                (false, false) => clipped.push(to),
                (false, true) => clipped.push(self.crossing(from, to)),
                (true, false) => clipped.extend([self.crossing(to, from), to]),
                (true, true) => {}
            }
            from = to;
        }
    }

    /// Measured from the nearer end, so that a distant one costs no accuracy, and alike for both ways along an edge.
    fn crossing(self, inside: Point, outside: Point) -> Point {
        let (a, b) = (self.upright(inside), self.upright(outside));
        let (near, far) = if (a.x - self.at).abs() <= (b.x - self.at).abs() { (a, b) } else { (b, a) };
        self.upright(Point::new(self.at, near.y + (self.at - near.x) * (far.y - near.y) / (far.x - near.x)))
    }
}
