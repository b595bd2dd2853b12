//! Separates visible segments from invisible ones, in `f64`, before anything is flattened.
//!
//! Visible pieces come out small and near the window, so `f32` represents them well. Invisible ones cost almost
//! nothing.

use kurbo::{Line, ParamCurve, PathSeg, Point, Rect};

/// A curve larger than this many pixels is halved. Where it is cut does not depend on the window, so that all windows
/// of an image flatten it to the same lines.
const LONGEST_CURVE: f64 = 1024.0;

/// The part of the plane in which an outline matters.
#[derive(Clone, Copy)]
pub struct Window {
    /// A segment that is wholly on one side of this cannot be seen.
    seen: Rect,
    /// A slightly larger rectangle. A segment inside it is not worth cutting.
    pub near: Rect,
    longest_curve: f64,
}

/// A part of a segment.
#[derive(Clone, Copy)]
pub struct Piece {
    pub segment: PathSeg,
    /// One bit for each side of the window that it lies wholly beyond; 0 if it may show.
    pub beyond: u8,
    /// True if the piece ends at a cut and not at the end of the segment.
    pub is_cut: bool,
}

impl Window {
    /// The window for an outline that is drawn up to `reach` from its segments.
    #[inline]
    pub fn new(visible: Rect, reach: f64) -> Self {
        let seen = visible.inflate(reach + 1.0, reach + 1.0);
        let margin = 32.0 + 0.25 * seen.size().max_side();
        // Only a pen that is very wide, or squashed very flat, makes the window so large that curves must be too.
        Self { seen, near: seen.inflate(margin, margin), longest_curve: LONGEST_CURVE.max(reach).max(margin / 16.0) }
    }

    /// False if the window is beyond the range of `f32`, which happens when a transform flattens the pen completely.
    pub fn is_usable(&self) -> bool {
        Rect::new(-1e18, -1e18, 1e18, 1e18).contains_rect(self.seen) && self.seen.is_finite()
    }

    /// Whether a path with these bounds, and no curve larger than `longest_curve`, needs no cutting.
    #[inline]
    pub fn holds(&self, bounds: Rect, longest_curve: f64) -> bool {
        self.near.contains_rect(bounds) && longest_curve <= self.longest_curve
    }

    /// Calls `visit` on the pieces of `segment`, in order.
    #[inline]
    pub fn cut<E>(&self, segment: PathSeg, visit: &mut impl FnMut(Piece) -> Result<(), E>) -> Result<(), E> {
        match self.classify(segment) {
            Some(beyond) => visit(Piece { segment, beyond, is_cut: false }),
            None => self.halve(segment, false, visit),
        }
    }

    fn halve<E>(
        &self,
        segment: PathSeg,
        is_cut: bool,
        visit: &mut impl FnMut(Piece) -> Result<(), E>,
    ) -> Result<(), E> {
        let (first, second) = halves(segment);
        for (segment, is_cut) in [(first, true), (second, is_cut)] {
            match self.classify(segment) {
                Some(beyond) => visit(Piece { segment, beyond, is_cut })?,
                None => self.halve(segment, is_cut, visit)?,
            }
        }
        Ok(())
    }

    /// [`Piece::beyond`], or `None` if the segment must be cut.
    #[inline]
    fn classify(&self, segment: PathSeg) -> Option<u8> {
        let (bounds, seen) = (control_bounds(segment), self.seen);
        let beyond = u8::from(bounds.x1 < seen.x0)
            | u8::from(bounds.x0 > seen.x1) << 1
            | u8::from(bounds.y1 < seen.y0) << 2
            | u8::from(bounds.y0 > seen.y1) << 3;
        let is_small = match segment {
            PathSeg::Line(_) => self.near.contains_rect(bounds),
            _ => bounds.size().max_side() <= self.longest_curve,
        };
        (beyond != 0 || is_small).then_some(beyond)
    }

    /// Moves a distant point towards the window. Points of visible pieces do not move, and no point changes sides.
    #[inline]
    pub fn pull_in(&self, point: Point) -> Point {
        let outer = self.near.inflate(self.longest_curve, self.longest_curve);
        Point::new(point.x.max(outer.x0).min(outer.x1), point.y.max(outer.y0).min(outer.y1))
    }

    /// Calls `visit` on a simpler contour that has the same effect inside the window as `segments`. It keeps the
    /// visible pieces, and replaces each run of pieces beyond one side with a straight line. The flag is
    /// [`Piece::is_cut`].
    #[inline]
    pub fn simplify(&self, segments: impl Iterator<Item = PathSeg>, mut visit: impl FnMut(PathSeg, bool)) {
        let (mut run, mut run_beyond) = (Line::new(Point::ZERO, Point::ZERO), 0);
        let shortcut = |run: Line| Line::new(self.pull_in(run.p0), self.pull_in(run.p1)).into();
        for segment in segments {
            let Ok(()) = self.cut::<std::convert::Infallible>(segment, &mut |piece| {
                if run_beyond & piece.beyond != 0 {
                    (run.p1, run_beyond) = (piece.segment.end(), run_beyond & piece.beyond);
                    return Ok(());
                }
                if run_beyond != 0 {
                    visit(shortcut(run), false);
                }
                (run, run_beyond) = (Line::new(piece.segment.start(), piece.segment.end()), piece.beyond);
                if piece.beyond == 0 {
                    visit(piece.segment, piece.is_cut);
                }
                Ok(())
            });
        }
        if run_beyond != 0 {
            visit(shortcut(run), false);
        }
    }
}

/// The bounds of a segment's control points.
#[inline]
pub fn control_bounds(segment: PathSeg) -> Rect {
    let [a, b, c, d] = match segment {
        PathSeg::Line(line) => [line.p0, line.p1, line.p0, line.p1],
        PathSeg::Quad(quad) => [quad.p0, quad.p1, quad.p2, quad.p2],
        PathSeg::Cubic(cubic) => [cubic.p0, cubic.p1, cubic.p2, cubic.p3],
    };
    // Plain comparisons compile to single instructions; `f64::min` also looks for NaN.
    let (min, max) = (|p: f64, q: f64| if p < q { p } else { q }, |p: f64, q: f64| if p > q { p } else { q });
    Rect::new(
        min(min(a.x, b.x), min(c.x, d.x)),
        min(min(a.y, b.y), min(c.y, d.y)),
        max(max(a.x, b.x), max(c.x, d.x)),
        max(max(a.y, b.y), max(c.y, d.y)),
    )
}

/// Halves a segment. The halves share their middle point exactly, and a line is cut alike from either end.
fn halves(segment: PathSeg) -> (PathSeg, PathSeg) {
    match segment {
        PathSeg::Line(line) => {
            let middle = line.p0.midpoint(line.p1);
            (Line::new(line.p0, middle).into(), Line::new(middle, line.p1).into())
        }
        PathSeg::Quad(quad) => {
            let (first, second) = quad.subdivide();
            (first.into(), second.into())
        }
        PathSeg::Cubic(cubic) => {
            let (first, second) = cubic.subdivide();
            (first.into(), second.into())
        }
    }
}
