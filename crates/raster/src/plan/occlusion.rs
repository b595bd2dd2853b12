//! Occlusion culling: skips the commands that large opaque shapes hide.

use super::layers::Layers;
use super::pixels::{SLACK, overlap};
use crate::outline::transformed_bounds;
use drypoint_scene::encoding::{Command, Encoding, Shape};
use kurbo::{Affine, Point, Rect, Vec2};

/// An outline with more verbs than this is not searched for a rectangle inside it.
const MOST_VERBS: u64 = 256;

/// The pixels that the scene's [`Occluder`](drypoint_scene::encoding::Occluder)s cover completely.
#[derive(Default)]
pub struct Occlusion {
    /// Sorted from the last command to the first.
    covers: Vec<Cover>,
}

struct Cover {
    command: u32,
    pixels: Rect,
}

impl Occlusion {
    #[cfg(feature = "gpu")]
    pub fn clear(&mut self) {
        self.covers.clear();
    }

    pub fn update(&mut self, scene: &Encoding, view: Affine, layers: &Layers) {
        self.covers.clear();
        self.covers.extend(scene.occluders.iter().filter_map(|occluder| {
            let Command::Draw(draw) = &scene.commands[occluder.command as usize] else { return None };
            let outer = layers.inside(draw.layer).filter(|_| layers.is_on_surface(draw.layer))?;
            let inner = inner_rectangle(scene, &draw.shape, view * scene.transforms[draw.shape.transform as usize])?;
            let whole_pixels = Rect::new(inner.x0.ceil(), inner.y0.ceil(), inner.x1.floor(), inner.y1.floor());
            Some(Cover { command: occluder.command, pixels: overlap(whole_pixels, outer)? })
        }));
        self.covers.sort_unstable_by_key(|cover| std::cmp::Reverse(cover.command));
    }

    /// Whether a later command covers all of `pixels`.
    #[inline]
    pub fn hides(&self, command: u32, pixels: Rect) -> bool {
        self.covers.iter().take_while(|cover| cover.command > command).any(|cover| cover.pixels.contains_rect(pixels))
    }
}

/// Finds an axis-aligned rectangle inside a star-shaped fill, in pixels.
///
/// A point that is on the inner side of every edge of a contour's control polygon, and of every chord, is inside it. So
/// the bounds are shrunk about their centre until all four corners are such points.
fn inner_rectangle(scene: &Encoding, shape: &Shape, transform: Affine) -> Option<Rect> {
    let record = &scene.paths.records[shape.path as usize];
    let bounds = transformed_bounds(transform, record.bounds);
    if !bounds.is_finite() || scene.paths.verb_count(shape.path) > MOST_VERBS {
        return None;
    }
    let [_, skew_y, skew_x, ..] = transform.as_coeffs();
    if record.is_rectangle && (skew_x, skew_y) == (0.0, 0.0) {
        return Some(bounds);
    }

    let (centre, half_size) = (bounds.center(), 0.5 * bounds.size().to_vec2());
    let contour = scene.paths.contours(shape.path).first()?;
    let point = |index: usize| -> Vec2 {
        let [x, y] = scene.paths.points[index];
        transform * Point::new(x, y) - centre
    };
    // The least and the greatest scale at which a corner reaches an edge, signed by the way that the edge runs.
    let (mut least, mut greatest) = (f64::INFINITY, f64::NEG_INFINITY);
    let mut at = contour.first_point as usize;
    for verb in &scene.paths.verbs(contour)[1..] {
        let end = at + verb.points();
        for (from, to) in (at..end).map(|index| (index, index + 1)).chain([(at, end)]) {
            let edge = point(to) - point(from);
            if edge != Vec2::ZERO {
                let scale = point(from).cross(edge) / (edge.y.abs() * half_size.x + edge.x.abs() * half_size.y);
                if !scale.is_finite() {
                    return None;
                }
                (least, greatest) = (least.min(scale), greatest.max(scale));
            }
        }
        at = end;
    }
    let scale = least.max(-greatest).min(1.0);
    let reach = half_size * scale - Vec2::new(SLACK, SLACK);
    (reach.x > 0.0 && reach.y > 0.0).then(|| Rect::from_points(centre - reach, centre + reach))
}
