//! The usual shapes of markers.

use crate::{Error, Outline, PathId, Scene};
use kurbo::{Affine, BezPath, Circle, Point, Rect, Shape, Vec2};
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, TAU};

/// A shape for [`Scene::markers`], centred on the origin. The square has sides of 1; the others reach to a circle of
/// diameter 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Marker {
    /// A disc.
    #[default]
    Circle,
    /// An upright square.
    Square,
    /// A square on its corner.
    Diamond,
    /// An equilateral triangle that points up.
    Triangle,
    /// An equilateral triangle that points down.
    TriangleDown,
    /// A regular hexagon with a corner at the top.
    Hexagon,
    /// A star with five points.
    Star,
    /// An upright cross.
    Plus,
    /// A diagonal cross.
    Cross,
}

impl Marker {
    /// Its outline.
    pub fn path(self) -> BezPath {
        /// A circle is off by less than 0.1 px until it is 10,000 px across.
        const ARC_ERROR: f64 = 1e-5;
        /// The inner corners of a pentagram, whose tips are at 0.5.
        const STAR_WAIST: f64 = 0.190_983;
        /// Half the thickness of the arms of a cross.
        const ARM: f64 = 0.125;

        match self {
            Self::Circle => Circle::new(Point::ORIGIN, 0.5).to_path(ARC_ERROR),
            Self::Square => Rect::new(-0.5, -0.5, 0.5, 0.5).to_path(0.0),
            Self::Diamond => radial(&[0.5; 4]),
            Self::Triangle => radial(&[0.5; 3]),
            Self::TriangleDown => Affine::FLIP_Y * Self::Triangle.path(),
            Self::Hexagon => radial(&[0.5; 6]),
            Self::Star => radial([[0.5, STAR_WAIST]; 5].as_flattened()),
            Self::Plus => polygon((0..4).flat_map(|quarter| {
                let turn = Affine::rotate(f64::from(quarter) * FRAC_PI_2);
                [(-ARM, -0.5), (ARM, -0.5), (ARM, -ARM)].map(|corner| turn * Point::from(corner))
            })),
            Self::Cross => Affine::rotate(FRAC_PI_4) * Self::Plus.path(),
        }
    }
}

impl Outline for Marker {
    fn add_to(self, scene: &mut Scene) -> Result<PathId, Error> {
        scene.add_path(self.path())
    }
}

/// The polygon whose corners lie at these distances from the origin, at equal angles from straight up.
fn radial(radii: &[f64]) -> BezPath {
    let angle = |corner: usize| corner as f64 * TAU / radii.len() as f64 - FRAC_PI_2;
    polygon(radii.iter().enumerate().map(|(corner, &radius)| (Vec2::from_angle(angle(corner)) * radius).to_point()))
}

fn polygon(corners: impl Iterator<Item = Point>) -> BezPath {
    crate::polygon_outline::ring(corners).collect()
}
