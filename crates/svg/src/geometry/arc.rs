//! Elliptical arcs as cubic curves.

use std::f64::consts::{FRAC_PI_2, TAU};

use drypoint_scene::kurbo::{Affine, PathEl, Point, Vec2};

/// The curves of an arc, which start at the current point of a path.
#[derive(Clone, Default)]
pub(super) struct ArcCurves {
    /// From the unit circle to the ellipse, with the ellipse's centre at the origin.
    axes: Affine,
    center: Vec2,
    /// The point of the unit circle at which the next curve starts, and the turn that each curve makes.
    position: Vec2,
    turn: Vec2,
    /// The distance from the end of a curve of the unit circle to its control point, signed as the turn is.
    handle: f64,
    /// The last curve ends exactly here.
    end: Point,
    remaining: u32,
}

impl ArcCurves {
    /// The arc that starts at `start` on the unit circle and sweeps through `sweep` radians, under `axes`.
    ///
    /// One curve for each quarter turn is off by 0.00027 of the radius, which is enough up to `coarse_radius`. The error
    /// falls with the sixth power of the number of curves, so a larger arc gets enough of them to be as exact.
    pub fn new(center: Point, axes: Affine, start: Vec2, sweep: f64, end: Point, coarse_radius: f64) -> Self {
        const MOST_CURVES_A_QUARTER: f64 = 8.0;
        const QUARTER_HANDLE: f64 = 0.552_284_749_830_793_4;
        let [a, b, c, d, ..] = axes.as_coeffs();
        let excess_squared = (a * a + b * b).max(c * c + d * d) / (coarse_radius * coarse_radius);
        let curves_a_quarter = match excess_squared {
            ..=1.0 => 1.0,
            ..=4096.0 => 2.0,
            _ => excess_squared.powf(1.0 / 12.0).ceil().min(MOST_CURVES_A_QUARTER),
        };
        let count = (sweep.abs() / FRAC_PI_2 * curves_a_quarter - 1e-6).ceil().max(1.0);
        let step = sweep / count;
        let (turn, handle) = match step {
            FRAC_PI_2 => (Vec2::new(0.0, 1.0), QUARTER_HANDLE),
            _ => (Vec2::from_angle(step), 4.0 / 3.0 * (step / 4.0).tan()),
        };
        Self { axes, center: center.to_vec2(), position: start, turn, handle, end, remaining: count as u32 }
    }

    /// The arc of path data, as the implementation notes of SVG 2 (B.2.4) find it. It is empty if it is a line.
    pub fn between(
        start: Point,
        end: Point,
        radii: Vec2,
        rotation: f64,
        [is_large, is_clockwise]: [bool; 2],
        coarse_radius: f64,
    ) -> Self {
        let mut axes = Affine::scale_non_uniform(radii.x.abs(), radii.y.abs());
        if rotation != 0.0 {
            axes = axes.then_rotate(rotation);
        }
        // Half of the chord, in the space in which the ellipse is the unit circle.
        let mut half_chord = (axes.inverse() * (0.5 * (end - start)).to_point()).to_vec2();
        let mut half_length = half_chord.hypot();
        if !half_length.is_normal() {
            return Self::default();
        }
        if half_length > 1.0 {
            axes = axes.pre_scale(half_length);
            half_chord /= half_length;
            half_length = 1.0;
        }
        let side = if is_large == is_clockwise { -1.0 } else { 1.0 };
        let to_center = half_chord.turn_90() * (side * (1.0 - half_length * half_length).sqrt() / half_length);
        let short_sweep = 2.0 * half_length.asin();
        let sweep = if is_large { TAU - short_sweep } else { short_sweep };
        let center = start.midpoint(end) + (axes * to_center.to_point()).to_vec2();
        Self::new(center, axes, -half_chord - to_center, if is_clockwise { sweep } else { -sweep }, end, coarse_radius)
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.remaining == 0
    }
}

impl Iterator for ArcCurves {
    type Item = PathEl;

    fn next(&mut self) -> Option<PathEl> {
        self.remaining = self.remaining.checked_sub(1)?;
        let from = self.position;
        let to = from * self.turn.x + from.turn_90() * self.turn.y;
        self.position = to;
        let place = |point: Vec2| self.axes * point.to_point() + self.center;
        let end = if self.remaining == 0 { self.end } else { place(to) };
        Some(PathEl::CurveTo(place(from + from.turn_90() * self.handle), place(to - to.turn_90() * self.handle), end))
    }
}

#[cfg(test)]
mod tests {
    use drypoint_scene::kurbo::{Arc, BezPath, ParamCurve, Shape, SvgArc};

    use super::*;

    #[test]
    fn random_arcs_have_the_length_area_and_end_that_kurbo_finds() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..500 {
            let flags = [random.bool(), random.bool()];
            let mut number = || random.f64() * 100.0 + 1.0;
            let (from, to) = (Point::new(number(), number()), Point::new(number(), number()));
            let (radii, x_rotation) = (Vec2::new(number(), number()), number());
            let arc = Arc::from_svg_arc(&SvgArc { from, to, radii, x_rotation, large_arc: flags[0], sweep: flags[1] });
            let theirs = arc.unwrap().to_path(1e-9);
            let curves = ArcCurves::between(from, to, radii, x_rotation, flags, 0.01);
            let ours: BezPath = std::iter::once(PathEl::MoveTo(from)).chain(curves).collect();
            assert_eq!(ours.segments().last().unwrap().end(), to);
            assert!((ours.perimeter(1e-6) / theirs.perimeter(1e-6) - 1.0).abs() < 1e-4);
            assert!((ours.area() - theirs.area()).abs() < 1e-4 * theirs.perimeter(1e-3).powi(2));
        }
    }
}
