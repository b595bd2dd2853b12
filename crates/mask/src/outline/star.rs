//! The quickest way to resolve a ring: see all of it from its middle.
//!
//! If every edge passes a point on the same side, and the ring goes round that point once, each ray from the point meets
//! one edge. So the ring is simple, and the side gives its orientation. That takes linear time, and settles boxes,
//! circles, convex hulls and many fields and blobs.

use super::rings::Rings;
use fearless_simd::{Level, dispatch};
use kurbo::Point;

/// A longer ring is seldom star-shaped, and would only pay for the test.
const MOST_POINTS: usize = 2048;
/// A cross product has its true sign if it passes this share of the square of the ring's size: 1,000 times its error.
const CLEARANCE: f64 = 1e-12;
/// Sums are kept in this many parts, which lets them be added as vectors.
const LANES: usize = 4;

/// If the first ring is star-shaped about the mean of its corners, gives it a positive area and returns true.
pub fn try_orient(level: Level, rings: &mut Rings) -> bool {
    let ring = &rings.list[0];
    if ring.points.len() > MOST_POINTS {
        return false;
    }
    let (x, y) = (&rings.x[ring.points.clone()], &rings.y[ring.points.clone()]);
    let margin = CLEARANCE * (ring.bounds.width() + ring.bounds.height()).powi(2);
    let is_positive = dispatch!(level, _s => orientation(x, y, margin));
    if is_positive == Some(false) {
        rings.reverse(0);
    }
    is_positive.is_some()
}

/// Whether a closed ring's area is positive, or `None` if it is not seen whole from its middle.
#[inline(always)]
fn orientation(x: &[f64], y: &[f64], margin: f64) -> Option<bool> {
    let middle = Point::new(mean(&x[1..]), mean(&y[1..]));
    let (mut positive, mut negative, mut turns) = (0, 0, 0);
    for ((x0, x1), (y0, y1)) in x.iter().zip(&x[1..]).zip(y.iter().zip(&y[1..])) {
        let (from, to) = (Point::new(*x0, *y0) - middle, Point::new(*x1, *y1) - middle);
        positive += usize::from(from.cross(to) > margin);
        negative += usize::from(from.cross(to) < -margin);
        turns += usize::from((from.y < 0.0) & (to.y >= 0.0));
    }
    (turns == 1 && positive.max(negative) == x.len() - 1).then_some(positive > 0)
}

#[inline(always)]
fn mean(values: &[f64]) -> f64 {
    let (whole, rest) = values.as_chunks::<LANES>();
    let sums = whole.iter().fold([0.0; LANES], |sums, values| std::array::from_fn(|lane| sums[lane] + values[lane]));
    sums.iter().chain(rest).sum::<f64>() / values.len() as f64
}
