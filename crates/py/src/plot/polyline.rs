//! Making long polylines short: leaving out what lies off the canvas, and merging segments that lie along one line.

use drypoint::kurbo::{PathEl, Point, Rect, Vec2};

/// Passes to `emit` the parts of a path of moves and lines that lie in `area`.
#[inline]
pub fn clip(elements: impl Iterator<Item = PathEl>, area: Rect, mut emit: impl FnMut(PathEl)) {
    let holds = |point: Point| area.x0 <= point.x && point.x <= area.x1 && area.y0 <= point.y && point.y <= area.y1;
    let mut from = Point::ORIGIN;
    // Whether what has been emitted ends at `from`.
    let mut is_joined = false;
    for element in elements {
        let Some(to) = element.end_point() else { continue };
        let is_inside = holds(to);
        if is_inside && is_joined || matches!(element, PathEl::MoveTo(_)) {
            if is_inside {
                emit(element);
            }
        } else if let Some([start, end]) = visible_part(from, to, area) {
            if !is_joined {
                emit(PathEl::MoveTo(start));
            }
            emit(PathEl::LineTo(if is_inside { to } else { end }));
        }
        (from, is_joined) = (to, is_inside);
    }
}

/// The part of a segment that lies in `area`. Each end is moved onto the sides that it lies beyond, so that an end that
/// is very far away costs no accuracy at the other.
fn visible_part(from: Point, to: Point, area: Rect) -> Option<[Point; 2]> {
    let mut ends = [[from.x, from.y], [to.x, to.y]];
    for (axis, side, outwards) in [(0, area.x0, -1.0), (0, area.x1, 1.0), (1, area.y0, -1.0), (1, area.y1, 1.0)] {
        let beyond = match ends.map(|end| (end[axis] - side) * outwards > 0.0) {
            [true, true] => return None,
            [false, false] => continue,
            [_, is_second] => usize::from(is_second),
        };
        let (far, near, other) = (ends[beyond], ends[1 - beyond], 1 - axis);
        ends[beyond][other] =
            near[other] + (far[other] - near[other]) * ((side - near[axis]) / (far[axis] - near[axis]));
        ends[beyond][axis] = side;
    }
    Some(ends.map(|[x, y]| Point::new(x, y)))
}

/// Merges each run of segments that stays near the line of its first one, as `path.simplify` asks.
///
/// A run may go back and forth along its line, as dense noise does. It is replaced by its two extremes and its end.
pub struct Simplifier<'a> {
    output: &'a mut Vec<PathEl>,
    tolerance_squared: f64,
    /// Where the run starts. It has been written.
    origin: Point,
    /// The run's first segment, or zero if it has none yet.
    direction: Vec2,
    /// The points that lie farthest back and farthest on, each with its offset times `direction`.
    extremes: [(f64, Point); 2],
    /// The index in `extremes` of the one that was reached last.
    later: usize,
    last: Point,
}

impl<'a> Simplifier<'a> {
    /// No point of the input will be farther than `tolerance` from the lines in `output`.
    pub fn new(tolerance: f64, output: &'a mut Vec<PathEl>) -> Self {
        let origin = Point::ORIGIN;
        let (tolerance_squared, extremes) = (tolerance * tolerance, [(0.0, origin); 2]);
        Self { output, tolerance_squared, origin, direction: Vec2::ZERO, extremes, later: 1, last: origin }
    }

    /// Takes the next move or line.
    #[inline]
    pub fn push(&mut self, element: PathEl) {
        let PathEl::LineTo(point) = element else {
            self.end_run();
            self.output.push(element);
            self.last = element.end_point().unwrap_or(self.last);
            return;
        };
        let offset = point - self.origin;
        if offset.cross(self.direction).powi(2) < self.tolerance_squared * self.direction.hypot2() {
            let along = offset.dot(self.direction);
            if along > self.extremes[1].0 {
                (self.extremes[1], self.later) = ((along, point), 1);
            } else if along < self.extremes[0].0 {
                (self.extremes[0], self.later) = ((along, point), 0);
            }
        } else {
            self.end_run();
            (self.origin, self.direction, self.later) = (self.last, point - self.last, 1);
            self.extremes = [(0.0, self.origin), (self.direction.hypot2(), point)];
        }
        self.last = point;
    }

    /// Writes the last run. Call it after the last element.
    pub fn end_run(&mut self) {
        if std::mem::take(&mut self.direction) == Vec2::ZERO {
            return;
        }
        let mut written = self.origin;
        for point in [self.extremes[1 - self.later].1, self.extremes[self.later].1, self.last] {
            if std::mem::replace(&mut written, point) != point {
                self.output.push(PathEl::LineTo(point));
            }
        }
    }
}
