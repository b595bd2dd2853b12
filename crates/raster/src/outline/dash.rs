//! Cuts contours into dashes. Only the visible parts are cut; the rest only advance the pattern.

use super::cull::{Piece, Window, control_bounds};
use crate::Error;
use crate::budget::Budget;
use drypoint_scene::Stroke;
use kurbo::{CubicBez, ParamCurve, ParamCurveArclen, ParamCurveDeriv, PathSeg, Point, Vec2};

/// How far along a curve, in pixels, the end of a dash may be from its place.
const ACCURACY: f64 = 0.03;
/// A pattern shorter than this many pixels is stretched to it. It looks the same, and `f32` can still hold its dashes.
const SHORTEST_PERIOD: f64 = 1.0 / 32.0;
/// Dashes are counted against the budget in batches of this many.
const BATCH_SIZE: f64 = 1024.0;

/// One dash: a contour of its own.
#[derive(Default)]
pub struct Dash {
    pub start: Point,
    /// The direction at the start, for a dash too short to have its own.
    pub facing: Vec2,
    /// Its segments, each with whether its end is inside a curve.
    pub segments: Vec<(PathSeg, bool)>,
    pub length: f64,
    /// True if the dash covers a whole closed contour.
    pub closed: bool,
}

/// The callback that receives each dash.
pub type Emit<'a> = dyn FnMut(&Dash) -> Result<(), Error> + 'a;

#[derive(Default)]
pub struct Dasher {
    /// Where each dash and gap ends, from the start of the pattern, in pixels.
    ends: Vec<f64>,
    offset: f64,
    /// The current dash (if even) or gap, and how far the pen is into the pattern.
    index: usize,
    phase: f64,
    current: Dash,
    is_drawing: bool,
    /// The first dash of a closed contour is held back here, because the last dash may join it.
    first: Dash,
    current_is_first: bool,
    has_first: bool,
    arc_lengths: ArcLengthTable,
    /// How many of the stroke's own dashes each drawn one represents, and how many are not yet counted against the
    /// budget.
    stretch: f64,
    unpaid: f64,
}

impl Dasher {
    /// Sets the pattern to that of `stroke`. One unit of the pattern is `scale` pixels.
    pub fn set_pattern(&mut self, stroke: &Stroke, scale: f64) {
        let period: f64 = stroke.dashes.iter().sum();
        let stretched = scale.max(SHORTEST_PERIOD / period);
        (self.stretch, self.unpaid) = (stretched / scale, 0.0);
        let (scale, mut end) = (stretched, 0.0);
        self.ends.clear();
        self.ends.extend(stroke.dashes.iter().map(|length| {
            end += length * scale;
            end
        }));
        self.offset = stroke.dash_offset.rem_euclid(period) * scale;
    }

    /// Calls `emit` on each dash of a contour that is in or near `window`.
    pub fn dash(
        &mut self,
        segments: impl Iterator<Item = PathSeg>,
        closed: bool,
        window: &Window,
        budget: &Budget<'_>,
        emit: &mut Emit<'_>,
    ) -> Result<(), Error> {
        self.seek(self.offset);
        (self.is_drawing, self.has_first, self.current_is_first) = (false, false, closed && self.is_on());
        for segment in segments {
            window.cut(segment, &mut |piece| {
                if piece.beyond == 0 {
                    return self.walk(piece, budget, emit);
                }
                self.end_dash(emit)?;
                let accuracy = 1e-3 + 1e-9 * control_bounds(piece.segment).size().max_side();
                // kurbo's closed form for a quadratic gives NaN where its points coincide.
                let skipped = if let PathSeg::Quad(quad) = piece.segment { quad.raise().into() } else { piece.segment };
                self.seek(self.phase + skipped.arclen(accuracy).max(0.0));
                Ok(())
            })?;
        }
        if self.is_drawing && self.has_first {
            self.current.segments.append(&mut self.first.segments);
            self.current.length += self.first.length;
        } else if self.has_first {
            emit(&self.first)?;
        }
        self.current.closed = std::mem::take(&mut self.current_is_first);
        self.end_dash(emit)
    }

    fn is_on(&self) -> bool {
        self.index.is_multiple_of(2)
    }

    /// Moves to `distance` from the start of the pattern. A dash of no length just there is still to come.
    fn seek(&mut self, distance: f64) {
        let last = self.ends.len() - 1;
        self.phase = distance.rem_euclid(self.ends[last]);
        self.index = self.ends.partition_point(|&end| end < self.phase).min(last);
        if self.ends[self.index] == self.phase && self.phase > 0.0 {
            self.advance();
        }
    }

    /// Moves from the end of the current dash or gap to the start of the next.
    fn advance(&mut self) {
        (self.index, self.phase) = match self.index + 1 {
            next if next < self.ends.len() => (next, self.ends[self.index]),
            _ => (0, 0.0),
        };
    }

    fn walk(&mut self, piece: Piece, budget: &Budget<'_>, emit: &mut Emit<'_>) -> Result<(), Error> {
        let length = self.arc_lengths.measure(piece.segment);
        let (mut from, mut from_t) = (0.0, 0.0);
        loop {
            let left_in_dash = self.ends[self.index] - self.phase;
            let reaches_end = from + left_in_dash >= length;
            let (to, to_t) = match reaches_end {
                true => (length, 1.0),
                false => (from + left_in_dash, self.arc_lengths.parameter(from + left_in_dash)),
            };
            if self.is_on() {
                if !std::mem::replace(&mut self.is_drawing, true) {
                    self.current.segments.clear();
                    (self.current.length, self.current.closed) = (0.0, false);
                    (self.current.start, self.current.facing) =
                        (piece.segment.eval(from_t), facing(piece.segment, from_t));
                }
                if to > from {
                    self.current.segments.push((piece.segment.subsegment(from_t..to_t), reaches_end && piece.is_cut));
                    self.current.length += to - from;
                }
            }
            if reaches_end {
                self.phase = (self.phase + (length - from)).min(self.ends[self.index]);
                return Ok(());
            }
            self.unpaid += 0.5 * self.stretch;
            if self.unpaid >= BATCH_SIZE {
                self.settle(budget)?;
            }
            self.end_dash(emit)?;
            self.advance();
            (from, from_t) = (to, to_t);
        }
    }

    /// Counts the remaining dashes against the budget.
    pub fn settle(&mut self, budget: &Budget<'_>) -> Result<(), Error> {
        budget.spend_dashes(std::mem::take(&mut self.unpaid) as u64)
    }

    fn end_dash(&mut self, emit: &mut Emit<'_>) -> Result<(), Error> {
        let is_first = std::mem::take(&mut self.current_is_first);
        if !std::mem::take(&mut self.is_drawing) {
            Ok(())
        } else if is_first {
            std::mem::swap(&mut self.current, &mut self.first);
            self.has_first = true;
            Ok(())
        } else {
            emit(&self.current)
        }
    }
}

/// The direction of `segment` at `t`, at any length; the x axis if it has none.
fn facing(segment: PathSeg, t: f64) -> Vec2 {
    let direction = match segment {
        PathSeg::Line(line) => line.p1 - line.p0,
        _ => segment.eval((t + 1e-5).min(1.0)) - segment.eval((t - 1e-5).max(0.0)),
    };
    if direction == Vec2::ZERO { Vec2::new(1.0, 0.0) } else { direction }
}

/// Maps arc length along one segment to the segment's parameter.
#[derive(Default)]
struct ArcLengthTable {
    /// The distance at the end of each of some equal steps of the parameter.
    marks: Vec<f64>,
    /// The step in which the last distance lay.
    step: usize,
}

impl ArcLengthTable {
    /// Builds the table for `segment`, and returns the segment's length.
    fn measure(&mut self, segment: PathSeg) -> f64 {
        self.marks.clear();
        self.step = 0;
        if let PathSeg::Line(line) = segment {
            self.marks.push(line.length());
            return self.marks[0];
        }
        let cubic: CubicBez = segment.to_cubic();
        let (velocity, acceleration) = (cubic.deriv(), cubic.deriv().deriv());
        // Taking the speed as even within a step errs by at most `max|P''| / (8 n²)`.
        let most = acceleration.p0.to_vec2().hypot().max(acceleration.p1.to_vec2().hypot());
        let steps = (most / (8.0 * ACCURACY)).sqrt().ceil().clamp(4.0, 4096.0);
        let (dt, mut length) = (1.0 / steps, 0.0);
        // Two-point Gauss-Legendre quadrature over each step.
        let node = 0.5 / 3f64.sqrt();
        self.marks.extend((0..steps as usize).map(|step| {
            let speed = |offset: f64| velocity.eval((step as f64 + 0.5 + offset) * dt).to_vec2().hypot2().sqrt();
            length += 0.5 * dt * (speed(-node) + speed(node));
            length
        }));
        length
    }

    /// The parameter at `distance`, which is less than the length and no less than the last one asked for.
    fn parameter(&mut self, distance: f64) -> f64 {
        while self.step + 1 < self.marks.len() && self.marks[self.step] <= distance {
            self.step += 1;
        }
        let before = self.step.checked_sub(1).map_or(0.0, |step| self.marks[step]);
        (self.step as f64 + (distance - before) / (self.marks[self.step] - before)) / self.marks.len() as f64
    }
}
