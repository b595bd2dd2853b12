//! Arithmetic on bounds. Plain comparisons compile to single instructions, where kurbo's also look for NaN.

use kurbo::{Affine, Rect};

/// The smallest rectangle that holds both.
#[inline]
pub(crate) fn enclosing(a: Rect, b: Rect) -> Rect {
    // A side that is NaN, because a transform overflowed, is left out if it is in `b`.
    let min = |p: f64, q: f64| if q < p { q } else { p };
    let max = |p: f64, q: f64| if q > p { q } else { p };
    Rect::new(min(a.x0, b.x0), min(a.y0, b.y0), max(a.x1, b.x1), max(a.y1, b.y1))
}

/// The bounds of `rectangle` under `transform`.
#[inline(always)]
pub fn transformed_bounds(transform: Affine, rectangle: Rect) -> Rect {
    let [a, b, c, d, e, f] = transform.as_coeffs();
    let span = |factor: f64, low: f64, high: f64| {
        if factor < 0.0 { [factor * high, factor * low] } else { [factor * low, factor * high] }
    };
    let (ax, cy) = (span(a, rectangle.x0, rectangle.x1), span(c, rectangle.y0, rectangle.y1));
    let (bx, dy) = (span(b, rectangle.x0, rectangle.x1), span(d, rectangle.y0, rectangle.y1));
    Rect::new(ax[0] + cy[0] + e, bx[0] + dy[0] + f, ax[1] + cy[1] + e, bx[1] + dy[1] + f)
}
