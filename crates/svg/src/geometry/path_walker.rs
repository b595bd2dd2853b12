//! Finding points by their distance along a path.

use drypoint_scene::kurbo::{BezPath, ParamCurve, ParamCurveArclen, PathSeg, Point, Shape, Vec2};

/// The error in a distance, over the size of the segment that it ends in.
const RELATIVE_ACCURACY: f64 = 1e-5;

pub(crate) struct PathWalker {
    /// Each segment that has a length, and the distance at which it ends.
    segments: Vec<(PathSeg, f64)>,
}

impl PathWalker {
    pub fn new(path: &BezPath) -> Self {
        let mut distance = 0.0;
        let measured = path.segments().filter(|segment| accuracy(segment).is_normal()).map(|segment| {
            distance += segment.arclen(accuracy(&segment));
            (segment, distance)
        });
        Self { segments: measured.collect() }
    }

    pub fn length(&self) -> f64 {
        self.segments.last().map_or(0.0, |&(_, end)| end)
    }

    /// The point at `distance` and the direction of the path there, unless the distance is off the path.
    pub fn at(&self, distance: f64) -> Option<(Point, Vec2)> {
        const STEP: f64 = 1e-4;
        let index = self.segments.partition_point(|&(_, end)| end < distance);
        let (segment, _) = self.segments.get(index).filter(|_| distance >= 0.0)?;
        let start = index.checked_sub(1).map_or(0.0, |previous| self.segments[previous].1);
        let parameter = segment.inv_arclen(distance - start, accuracy(segment));
        let direction = segment.eval((parameter + STEP).min(1.0)) - segment.eval((parameter - STEP).max(0.0));
        Some((segment.eval(parameter), direction))
    }
}

fn accuracy(segment: &PathSeg) -> f64 {
    segment.bounding_box().size().max_side() * RELATIVE_ACCURACY
}
