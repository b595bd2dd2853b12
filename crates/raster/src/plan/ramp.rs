//! Where each pixel lies along a gradient: the offset `t` at which its stops are read.

use drypoint_scene::{Gradient, GradientShape};
use kurbo::{Affine, Point, Vec2};

/// A gradient's geometry under one view.
#[derive(Clone, Copy)]
pub struct Ramp {
    /// The transform from pixels to a space in which the gradient starts at the origin and has a size of about 1.
    from_pixels: Affine,
    pub kind: RampKind,
}

/// The centres lie along the x axis. A point (x, y) is on the circle of offset `t` if `(x - t d)² + y² = (r + t dr)²`,
/// that is if `a t² - 2 b t + c = 0`, where `a = d² - dr²`, `b = x d + r dr` and `c = x² + y² - r²`. Of the roots that
/// have a radius, the larger counts.
///
/// The discriminant `b² - a c` is worked out as `(x dr + r d)² - a y²`, which does not cancel inside a narrow cone.
#[derive(Clone, Copy)]
pub struct Circles {
    pub d: f32,
    pub r: f32,
    pub dr: f32,
    pub a: f32,
}

#[derive(Clone, Copy)]
pub enum RampKind {
    /// `t` is the point's x.
    Linear,
    /// One circle is well inside the other, so every point has just one root with a radius.
    Nested(Circles),
    /// The circles sweep a cone or a half plane, and other points are transparent.
    Cone(Circles),
    /// `t` is the point's angle from the x axis towards the y axis, in turns.
    Conic,
}

impl Ramp {
    /// `view` maps the scene to pixels. Returns `None` for a degenerate gradient, which is not drawn.
    pub fn new(gradient: &Gradient, view: Affine) -> Option<Self> {
        let (start, end) = gradient.circles();
        let (d, dr) = (end.center - start.center, end.radius - start.radius);
        let size = d.hypot().max(dr.abs());
        let (x_axis, kind) = match gradient.shape {
            GradientShape::Linear { .. } => (d, RampKind::Linear),
            GradientShape::Conic { start_angle, .. } => (Vec2::from_angle(start_angle), RampKind::Conic),
            GradientShape::Radial { .. } => {
                let x_axis = if d == Vec2::ZERO { Vec2::new(size, 0.0) } else { d * (size / d.hypot()) };
                let (d, dr) = (d.hypot() / size, dr / size);
                let a = d * d - dr * dr;
                // A focus that is meant to be on the rim is a rounding error away from it.
                let a = if a.abs() < 1e-6 { 0.0 } else { a as f32 };
                let circles = Circles { d: d as f32, r: (start.radius / size) as f32, dr: dr as f32, a };
                (x_axis, if a < -0.01 { RampKind::Nested(circles) } else { RampKind::Cone(circles) })
            }
        };
        let basis = Affine::new([x_axis.x, x_axis.y, -x_axis.y, x_axis.x, start.center.x, start.center.y]);
        let ramp = Self { from_pixels: (view * gradient.transform * basis).inverse(), kind };
        ramp.coefficients(Point::ORIGIN).iter().all(|value| value.is_finite()).then_some(ramp)
    }

    /// The transform to the ramp's space from pixels that are counted from `origin`.
    pub fn coefficients(&self, origin: Point) -> [f32; 6] {
        self.from_pixels.pre_translate(origin.to_vec2()).as_coeffs().map(|value| value as f32)
    }
}
