//! Outlines: path data, arcs and the basic shapes, and fitting a `viewBox` into a viewport.

mod arc;
mod outline;
mod path_data;
mod path_walker;

use drypoint_scene::kurbo::{Affine, PathEl, Rect, Vec2};
pub(crate) use outline::Outline;
pub(crate) use path_walker::PathWalker;

use crate::PathError;
use crate::values::AspectRatio;

/// Reads path data, such as `M0 0H4V4Z`. Unlike in a file, any fault in it is an error.
pub fn parse_path(data: &str) -> Result<Vec<PathEl>, PathError> {
    /// The scale is not known, so arcs are made exact to a thousandth of a unit.
    const COARSE_RADIUS: f64 = 4.0;
    let mut reader = path_data::PathData::new(data, COARSE_RADIUS);
    let elements = reader.by_ref().collect();
    reader.error().map_or(Ok(elements), |rest| Err(PathError(rest)))
}

/// The transform that fits `view_box` into `viewport`.
pub(crate) fn fit(view_box: Rect, viewport: Rect, ratio: AspectRatio) -> Affine {
    let mut scale = Vec2::new(viewport.width() / view_box.width(), viewport.height() / view_box.height());
    let mut offset = viewport.origin().to_vec2();
    if let Some(align) = ratio.align {
        scale = Vec2::splat(if ratio.slices { scale.x.max(scale.y) } else { scale.x.min(scale.y) });
        offset.x += align.x * (viewport.width() - view_box.width() * scale.x);
        offset.y += align.y * (viewport.height() - view_box.height() * scale.y);
    }
    Affine::scale_non_uniform(scale.x, scale.y).pre_translate(-view_box.origin().to_vec2()).then_translate(offset)
}

/// The transform that takes the unit square to `bounds`.
pub(crate) fn unit_square_to(bounds: Rect) -> Affine {
    Affine::new([bounds.width(), 0.0, 0.0, bounds.height(), bounds.x0, bounds.y0])
}

/// Whether anything drawn under `transform` has an area, and stays finite when its own coordinates are applied.
#[inline]
pub(crate) fn is_invertible(transform: Affine) -> bool {
    const LARGEST: f64 = 1e60;
    transform.as_coeffs().iter().all(|value| value.abs() < LARGEST)
        && transform.determinant().abs() > 1.0 / (LARGEST * LARGEST)
}

/// The smallest rectangle that holds both, either of which may be missing.
pub(crate) fn union(first: Option<Rect>, second: Option<Rect>) -> Option<Rect> {
    first.zip(second).map(|(first, second)| first.union(second)).or(first).or(second)
}
