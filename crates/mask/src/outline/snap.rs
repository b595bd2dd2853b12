//! Binary masks as outlines: rings moved onto the borders of pixels.
//!
//! Which pixels are in is decided here, in `f64`. The engines then fill whole pixels only, which they do with no error,
//! so every device gives the same mask.

use super::rings::Rings;
use kurbo::{Point, Rect};

/// Places this near count as one. It is more than clipping or the overlay moves a point, so no result depends on where
/// tiles are cut: an edge that passes a centre, a border or a corner but for rounding is taken to lie on it.
const TIE: f64 = 1.0 / (1 << 18) as f64;

/// Adds stairs that wind round just the pixels whose centres `rings` wind round.
///
/// A centre that is on an edge belongs to the shape on its right, or below it, so shapes that abut share no pixel and
/// leave none out.
pub fn centres(rings: &Rings, stairs: &mut Rings) {
    let first_centre = |from: f64| (from - 0.5 - TIE).ceil();
    let mut points = Vec::new();
    for ring in &rings.list {
        points.clear();
        for (from, to) in rings.edges(ring) {
            let start = points.len();
            let (upper, lower) = if from.y < to.y { (from, to) } else { (to, from) };
            for row in first_centre(upper.y) as i64..first_centre(lower.y) as i64 {
                let top = row as f64;
                let column = first_centre(x_at(upper, lower, upper.y.max(top + 0.5)));
                match &mut points[start..] {
                    [.., Point { x, y }] if *x == column => *y = top + 1.0,
                    _ => points.extend([Point::new(column, top), Point::new(column, top + 1.0)]),
                }
            }
            if from.y > to.y {
                points[start..].reverse();
            }
        }
        stairs.push(points.iter().copied(), 0, false);
    }
}

/// Adds, for each edge, a ring that winds positively round the pixels that it passes through.
pub fn crossed_pixels(rings: &Rings, stairs: &mut Rings) {
    let entered = |least: f64, most: f64| ((least + TIE).floor(), (most - TIE).ceil());
    let mut spans: Vec<Rect> = Vec::new();
    for (from, to) in rings.list.iter().flat_map(|ring| rings.edges(ring)) {
        let (upper, lower) = if from.y < to.y { (from, to) } else { (to, from) };
        let (first, end) = entered(upper.y, lower.y);
        spans.clear();
        for row in first as i64..end as i64 {
            let (top, bottom) = (row as f64, row as f64 + 1.0);
            let (inner_top, inner_bottom) = (top + TIE, bottom - TIE);
            let entry = if upper.y < inner_top { x_at(upper, lower, inner_top) } else { upper.x };
            let exit = if lower.y > inner_bottom { x_at(upper, lower, inner_bottom) } else { lower.x };
            let (left, right) = entered(entry.min(exit), entry.max(exit));
            match spans.last_mut() {
                Some(span) if (span.x0, span.x1) == (left, right) => span.y1 = bottom,
                _ => spans.push(Rect::new(left, top, right, bottom)),
            }
        }
        let down = spans.iter().flat_map(|span| [(span.x1, span.y0), (span.x1, span.y1)]);
        let up = spans.iter().rev().flat_map(|span| [(span.x0, span.y1), (span.x0, span.y0)]);
        stairs.push(down.chain(up).map(Point::from), 0, false);
    }
}

/// Where an edge is at height `y`. Dividing last keeps the result exact for whole and half coordinates.
fn x_at(upper: Point, lower: Point, y: f64) -> f64 {
    upper.x + (y - upper.y) * (lower.x - upper.x) / (lower.y - upper.y)
}
