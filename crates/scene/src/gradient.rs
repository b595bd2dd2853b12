//! Linear, two-point radial and conic gradients.

use crate::Color;
use crate::error::{self, Error};
use kurbo::{Affine, Circle, Point};

/// How a gradient continues beyond its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Spread {
    /// The colour of the nearer end continues.
    #[default]
    Pad,
    /// The gradient repeats.
    Repeat,
    /// The gradient repeats, and every other repeat is mirrored.
    Reflect,
}

/// A colour at a position along a gradient. An `(offset, color)` pair converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stop {
    /// The position, from 0 to 1. If it is less than an earlier stop's, it is raised to match, which makes a sharp
    /// edge.
    pub offset: f32,
    /// The colour there.
    pub color: Color,
}

impl From<(f32, Color)> for Stop {
    fn from((offset, color): (f32, Color)) -> Self {
        Self { offset, color }
    }
}

/// The geometry of a gradient: where its offsets 0 and 1 are.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum GradientShape {
    /// The colour changes along the line between two points.
    Linear {
        /// A point of offset 0.
        start: Point,
        /// A point of offset 1.
        end: Point,
    },
    /// The colour changes from one circle to another. If neither contains the other, the gradient fills a cone, and
    /// everything outside the cone is transparent.
    Radial {
        /// The circle of offset 0, SVG's focus.
        start: Circle,
        /// The circle of offset 1.
        end: Circle,
    },
    /// The colour changes with the angle around a point. Offsets run over one full turn from the x axis towards the y
    /// axis, which is clockwise on the screen.
    Conic {
        /// The point that the colours turn about.
        center: Point,
        /// The angle of the ray from the positive x axis, in radians.
        start_angle: f64,
    },
}

/// A linear, radial or conic gradient. Colours are interpolated with straight alpha, as in SVG.
///
/// A gradient with no stops is transparent. If its start equals its end, it has the colour of its last stop.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Gradient {
    /// The gradient's geometry.
    pub shape: GradientShape,
    /// Any number of colours, in order.
    pub stops: Vec<Stop>,
    /// How the gradient continues beyond its ends.
    pub spread: Spread,
    /// The transform from the gradient's coordinates to the path's.
    pub transform: Affine,
}

impl Gradient {
    /// A gradient along the line from `start` to `end`.
    pub fn linear(start: impl Into<Point>, end: impl Into<Point>, stops: impl IntoIterator<Item: Into<Stop>>) -> Self {
        Self::new(GradientShape::Linear { start: start.into(), end: end.into() }, stops)
    }

    /// A gradient from the centre of a circle to its rim.
    pub fn radial(center: impl Into<Point>, radius: f64, stops: impl IntoIterator<Item: Into<Stop>>) -> Self {
        let end = Circle::new(center, radius);
        Self::two_point(Circle::new(end.center, 0.0), end, stops)
    }

    /// A gradient from one circle to another.
    pub fn two_point(start: Circle, end: Circle, stops: impl IntoIterator<Item: Into<Stop>>) -> Self {
        Self::new(GradientShape::Radial { start, end }, stops)
    }

    /// A gradient that goes once round `center`, clockwise on the screen, from `start_angle` radians past the positive
    /// x axis.
    pub fn conic(center: impl Into<Point>, start_angle: f64, stops: impl IntoIterator<Item: Into<Stop>>) -> Self {
        Self::new(GradientShape::Conic { center: center.into(), start_angle }, stops)
    }

    fn new(shape: GradientShape, stops: impl IntoIterator<Item: Into<Stop>>) -> Self {
        let stops = stops.into_iter().map(Into::into).collect();
        Self { shape, stops, spread: Spread::Pad, transform: Affine::IDENTITY }
    }

    /// Sets how the gradient continues beyond its ends.
    pub fn with_spread(self, spread: Spread) -> Self {
        Self { spread, ..self }
    }

    /// Sets the transform from the gradient's space to the path's.
    pub fn with_transform(self, transform: Affine) -> Self {
        Self { transform, ..self }
    }

    /// Checks the numbers, and leaves stops (if there are any) that rise from exactly 0 to exactly 1.
    pub(crate) fn normalized(mut self) -> Result<Self, Error> {
        if let GradientShape::Conic { start_angle, .. } = self.shape {
            error::finite("a gradient's angle", [start_angle])?;
        }
        let (start, end) = self.circles();
        error::finite("a gradient's coordinate", [start.center.x, start.center.y, end.center.x, end.center.y])?;
        error::length("a gradient's radius", [start.radius, end.radius])?;
        error::finite("a gradient's transform", self.transform.as_coeffs())?;
        error::finite("a stop's offset", self.stops.iter().map(|stop| stop.offset.into()))?;
        let mut lowest = 0.0;
        for stop in &mut self.stops {
            stop.color.validate()?;
            stop.offset = stop.offset.clamp(lowest, 1.0);
            lowest = stop.offset;
        }
        if let Some(&first) = self.stops.first().filter(|stop| stop.offset > 0.0) {
            self.stops.insert(0, Stop { offset: 0.0, ..first });
        }
        if let Some(&last) = self.stops.last().filter(|stop| stop.offset < 1.0) {
            self.stops.push(Stop { offset: 1.0, ..last });
        }
        Ok(self)
    }

    /// The one colour that the gradient has everywhere, if so.
    pub(crate) fn solid_color(&self) -> Option<Color> {
        let Some(last) = self.stops.last() else { return Some(Color::TRANSPARENT) };
        let (start, end) = self.circles();
        let is_radial = matches!(self.shape, GradientShape::Radial { .. });
        let fills_plane = !is_radial || start.center.distance(end.center) < (end.radius - start.radius).abs();
        (start == end || fills_plane && self.stops.iter().all(|stop| stop.color == last.color)).then_some(last.color)
    }

    /// The start and the end; those of a linear gradient have no radius, and a conic one ends on a unit circle.
    #[doc(hidden)]
    pub fn circles(&self) -> (Circle, Circle) {
        match self.shape {
            GradientShape::Linear { start, end } => (Circle::new(start, 0.0), Circle::new(end, 0.0)),
            GradientShape::Radial { start, end } => (start, end),
            GradientShape::Conic { center, .. } => (Circle::new(center, 0.0), Circle::new(center, 1.0)),
        }
    }
}
