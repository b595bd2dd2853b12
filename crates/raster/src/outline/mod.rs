//! Converts shapes to chains of straight lines in pixel space: it transforms, culls, dashes, flattens and strokes them.
//!
//! Transforms are composed and applied in `f64`. Points become `f32` only once they are relative to the window being
//! drawn, so neither a large canvas nor a distant origin costs accuracy. A shape's lines do not depend on which other
//! shapes are in the same batch.

mod batch;
pub mod cull;
mod dash;
pub mod flatten;
mod queue;
pub mod simplicity;
mod stroke;

pub use batch::Chain;
pub use drypoint_scene::encoding::transformed_bounds;

use crate::Error;
use crate::budget::Meter;
use crate::simd::dispatch;
use batch::{Batch, Pen};
use cull::Window;
use dash::Dasher;
use drypoint_scene::encoding::{Encoding, Shape};
use drypoint_scene::{Cap, Stroke};
use fearless_simd::Level;
use kurbo::{Affine, ParamCurve, PathSeg, Point, Rect, Shape as _, Vec2};
use stroke::StrokeEnds;

/// Beyond this many pixels from the origin, sums of coordinates could overflow.
const FARTHEST: f64 = 1e150;
/// Half a stroke's width is clamped to this many pixels, so that its square fits easily in `f32`.
const WIDEST_PEN: f64 = 1e9;
/// A dash shorter than this many pixels is drawn as its caps alone, oriented along the path.
const SHORTEST_DASH: f64 = 1.0 / 32.0;

/// Turns shapes into [`Chain`]s. The work is batched: chains appear in `batch` in order, at the latest when it is
/// flushed.
pub struct Outliner {
    pub batch: Batch,
    dasher: Dasher,
}

impl Outliner {
    pub fn new(level: Level) -> Self {
        Self { batch: Batch::new(level), dasher: Dasher::default() }
    }

    /// Queues the outline of `shape`. The outline is accurate only within `visible`. `transform` maps the path to
    /// pixels.
    #[inline]
    pub fn push(
        &mut self,
        (scene, shape): (&Encoding, &Shape),
        transform: Affine,
        visible: Rect,
        tag: u32,
        meter: &mut Meter<'_>,
    ) -> Result<(), Error> {
        if !transform.as_coeffs().iter().all(|value| value.abs() < FARTHEST) {
            return Err(Error::Overflow);
        }
        let stroke = shape.stroke.map(|index| &scene.strokes[index as usize]);
        let space = match stroke {
            None => Space { transform, scale: largest_scale(transform), window: Window::new(visible, 0.0), pen: None },
            Some(stroke) => {
                let narrowest = stroke.narrowest_pixels() * self.batch.pixel;
                if narrowest == 0.0 && (stroke.width == 0.0 || transform.determinant() == 0.0) {
                    return Ok(());
                }
                Space::for_stroke(stroke, narrowest, transform, visible)
            }
        };
        if !space.window.is_usable() {
            return Ok(());
        }
        let (paths, batch) = (&scene.paths, &mut self.batch);
        let record = &paths.records[shape.path as usize];
        let bounds = transformed_bounds(space.transform, record.bounds);
        let dashes = stroke.filter(|stroke| !stroke.dashes.is_empty());
        if dashes.is_none() && space.window.holds(bounds, f64::from(record.longest_curve) * space.scale) {
            let pen = space.pen.as_ref();
            return dispatch!(batch.level, s => batch.push_path(s, (paths, shape.path), &space.transform, pen, tag, meter));
        }
        check_range(bounds)?;

        if let Some(stroke) = dashes {
            let is_non_scaling = stroke.width == 0.0;
            self.dasher.set_pattern(stroke, if is_non_scaling { batch.pixel } else { space.scale });
        }
        for contour in paths.contours(shape.path) {
            let segments = paths.segments(contour, stroke.is_none()).map(|segment| space.transform * segment);
            match (space.pen, dashes) {
                (Some(pen), Some(_)) => {
                    self.dasher.dash(segments, contour.closed, &space.window, meter.budget, &mut |dash| {
                        let terminals = StrokeEnds { closed: dash.closed, facing: dash.facing, ..pen.terminals };
                        let is_dot = dash.length < SHORTEST_DASH && terminals.cap != Cap::Butt;
                        let segments = if is_dot { &[][..] } else { &dash.segments };
                        batch.push_contour(dash.start, Some(Pen { terminals, ..pen }), tag, meter, |write| {
                            segments.iter().for_each(|&(segment, is_cut)| write(segment, is_cut));
                        })
                    })?;
                }
                (pen, _) => {
                    let closed = contour.closed;
                    let pen = pen.map(|pen| Pen { terminals: StrokeEnds { closed, ..pen.terminals }, ..pen });
                    push_culled(batch, segments, &space.window, pen, tag, meter)?;
                }
            }
        }
        if dashes.is_some() { self.dasher.settle(meter.budget) } else { Ok(()) }
    }

    /// Queues a filled rectangle that is not one of the scene's paths.
    pub fn push_rectangle(
        &mut self,
        rectangle: Rect,
        transform: Affine,
        visible: Rect,
        tag: u32,
        meter: &mut Meter<'_>,
    ) -> Result<(), Error> {
        check_range(transformed_bounds(transform, rectangle))?;
        let segments = rectangle.path_segments(0.0).map(|segment| transform * segment);
        push_culled(&mut self.batch, segments, &Window::new(visible, 0.0), None, tag, meter)
    }
}

fn push_culled(
    batch: &mut Batch,
    segments: impl Iterator<Item = PathSeg>,
    window: &Window,
    pen: Option<Pen>,
    tag: u32,
    meter: &mut Meter<'_>,
) -> Result<(), Error> {
    let mut segments = segments.peekable();
    let Some(start) = segments.peek().map(|first| window.pull_in(first.start())) else { return Ok(()) };
    batch.push_contour(start, pen, tag, meter, |write| window.simplify(segments, write))
}

/// Refuses bounds so far away that sums of coordinates could overflow.
pub fn check_range(bounds: Rect) -> Result<(), Error> {
    let is_in_range = Rect::new(-FARTHEST, -FARTHEST, FARTHEST, FARTHEST).contains_rect(bounds);
    is_in_range.then_some(()).ok_or(Error::Overflow)
}

/// The space in which a shape is flattened. It is pixel space, unless the pen would not be round there.
struct Space {
    /// The transform from the path to this space.
    transform: Affine,
    /// The most that `transform` stretches a length.
    scale: f64,
    window: Window,
    pen: Option<Pen>,
}

impl Space {
    /// The pen is widened to `narrowest` in each direction in which it would be narrower.
    #[inline]
    fn for_stroke(stroke: &Stroke, narrowest: f64, to_pixels: Affine, mut visible: Rect) -> Self {
        let [a, b, c, d, ..] = to_pixels.as_coeffs();
        let scale = largest_scale(to_pixels);
        let smallest_scale = to_pixels.determinant().abs() / scale;
        let (widest, middle) = (stroke.width * scale, visible.center().to_vec2());
        let radius = (0.5 * widest.max(narrowest)).min(WIDEST_PEN);
        // Taking a nearly round pen as round must not move its rim by more than a hundredth of a pixel.
        let is_squashed = radius.max(100.0) * (scale - smallest_scale) > 0.01 * scale
            || !stroke.dashes.is_empty() && smallest_scale < scale * (1.0 - 1e-6);

        let (mut transform, mut facing, mut remainder) = (to_pixels, Vec2::new(a, b), None);
        if is_squashed && widest > narrowest {
            // This space has the middle of the window at its origin. `rest` maps it to pixels.
            let rest;
            if stroke.width * smallest_scale >= narrowest {
                // Keep the path's own shape, scaled.
                rest = Affine::new([a / scale, b / scale, c / scale, d / scale, middle.x, middle.y]);
                let origin: Point = to_pixels.inverse() * middle.to_point();
                transform = Affine::translate(-origin.to_vec2()).then_scale(scale);
                facing = Vec2::new(1.0, 0.0);
            } else {
                let long_axis = 0.5 * (2.0 * (a * b + c * d)).atan2(a * a + c * c - b * b - d * d);
                rest = Affine::scale_non_uniform(1.0, narrowest / widest).then_rotate(long_axis).then_translate(middle);
                transform = rest.inverse() * to_pixels;
                facing = transform * Point::new(1.0, 0.0) - transform * Point::ORIGIN;
            }
            visible = transformed_bounds(rest.inverse(), visible);
            remainder = Some(rest.as_coeffs().map(|value| value as f32));
        }
        let pen = Pen {
            radius: radius as f32,
            join: stroke::join_rule(stroke),
            terminals: StrokeEnds { closed: false, cap: stroke.cap, facing },
            to_pixels: remainder,
        };
        Self { transform, scale, window: Window::new(visible, 2.0 * radius * stroke.reach_per_width()), pen: Some(pen) }
    }
}

/// The most that `transform` stretches a length: its larger singular value.
#[inline]
pub fn largest_scale(transform: Affine) -> f64 {
    let [a, b, c, d, ..] = transform.as_coeffs();
    0.5 * (Vec2::new(a + d, b - c).hypot2().sqrt() + Vec2::new(a - d, b + c).hypot2().sqrt())
}
