//! The shapes of LabelMe's annotation files.

use super::geojson::Coordinates;
use drypoint_scene::ItemBuilder;
use kurbo::{Point, Vec2};
use std::f64::consts::{PI, TAU};

/// Old files give no type, and hold only polygons.
pub fn add_shape(shape_type: Option<&str>, points: &Coordinates, item: &mut ItemBuilder) -> Result<(), String> {
    let points: Vec<Point> = points.positions()?.collect();
    match (shape_type.unwrap_or("polygon"), &points[..]) {
        ("polygon", _) | ("rectangle" | "oriented_rectangle" | "rotation", [_, _, _, _]) => item.shell(points),
        ("rectangle", &[a, b]) => item.shell([a, Point::new(b.x, a.y), b, Point::new(a.x, b.y)]),
        ("circle", &[centre, rim]) => item.shell(circle(centre, centre.distance(rim))),
        ("line" | "linestrip", _) => item.line(points),
        ("point" | "points", _) => points.into_iter().for_each(|point| item.line([point])),
        (kind @ ("rectangle" | "circle"), _) => return Err(format!("a {kind} needs 2 points, not {}", points.len())),
        (kind, _) => {
            return Err(format!("the shape type {kind:?} is not polygon, rectangle, circle, line, linestrip or point"));
        }
    }
    Ok(())
}

/// A polygon with the circle's area, whose sides stay near enough to it for masks to be exact.
fn circle(centre: Point, radius: f64) -> impl Iterator<Item = Point> {
    /// How far, in pixels, a side may stray. That of a polygon of n sides strays by under r π² / (2 n²).
    const TOLERANCE: f64 = 5e-4;
    /// The most is enough for a radius of 27,000 pixels.
    const SIDES: [f64; 2] = [64.0, 16384.0];

    let sides = (PI * (radius.max(0.0) / (2.0 * TOLERANCE)).sqrt()).ceil().clamp(SIDES[0], SIDES[1]);
    let step = TAU / sides;
    let radius = radius * (step / step.sin()).sqrt();
    (0..sides as u32).map(move |corner| centre + Vec2::from_angle(f64::from(corner) * step) * radius)
}
