//! Rectangles of whole pixels.

use kurbo::Rect;

/// How far flattening and rounding can take an outline beyond its bounds, in pixels.
pub const SLACK: f64 = 0.25;

/// The whole pixels of `outer` that something within `bounds` can touch. A NaN bound is treated as unbounded.
#[inline]
pub fn touched(bounds: Rect, outer: Rect) -> Option<Rect> {
    let Rect { x0, y0, x1, y1 } = overlap(bounds.inflate(SLACK, SLACK), outer)?;
    Some(Rect::new(floor(x0), floor(y0), -floor(-x1), -floor(-y1)))
}

/// The intersection of two rectangles, unless it is empty. A NaN side of `inner` is treated as unbounded.
#[inline]
pub fn overlap(inner: Rect, outer: Rect) -> Option<Rect> {
    let (x0, y0) = (larger(inner.x0, outer.x0), larger(inner.y0, outer.y0));
    let (x1, y1) = (smaller(inner.x1, outer.x1), smaller(inner.y1, outer.y1));
    (x0 < x1 && y0 < y1).then_some(Rect { x0, y0, x1, y1 })
}

/// The larger of the two, or `bound` if `value` is NaN. This is one instruction, where `f64::max` is several.
#[inline]
pub fn larger(value: f64, bound: f64) -> f64 {
    if value > bound { value } else { bound }
}

/// The smaller of the two, or `bound` if `value` is NaN.
#[inline]
pub fn smaller(value: f64, bound: f64) -> f64 {
    if value < bound { value } else { bound }
}

/// Rounds down a number of less than 2⁵¹. On a baseline x86-64 target `f64::floor` is a call into the C library.
#[inline]
pub fn floor(value: f64) -> f64 {
    /// Adding this leaves no bits for a fraction.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let nearest = (value + ROUNDER) - ROUNDER;
    // Subtracts 1 if it was rounded up and 0 otherwise. Masking the bits avoids a branch and a conversion.
    nearest - f64::from_bits(1.0_f64.to_bits() & u64::from(nearest > value).wrapping_neg())
}
