//! Paths and the basic shapes.

use drypoint_scene::kurbo::{self, Line, Point, Rect, Shape, Vec2};
use drypoint_scene::{Color, Join, PathId, Stroke};

use super::paint::Side;
use super::{Bounds, Mode, Reader, State};
use crate::css::Style;
use crate::dom::{Element, Tag};
use crate::error::Result;
use crate::geometry::Outline;
use crate::limits::cost;
use crate::values::{Axis, Length, Paint, PaintStep};

/// The path that an element has been stored as, so that `use` and markers store it once.
pub(super) struct StoredOutline {
    path: PathId,
    /// Its numbers, which another `use` may resolve differently. An outline that is read from text has none.
    numbers: Option<Outline<'static>>,
    coarse_radius: f64,
}

impl<'a> Reader<'a> {
    pub(super) fn shape(&mut self, element: Element<'a>, style: &Style, state: &State) -> Result {
        let Some(outline) = self.outline(element, style, state) else { return Ok(()) };
        match state.mode {
            Mode::Measure(bounds) => self.measure_shape(element, style, outline, bounds, state),
            _ if !style.is_visible() => Ok(()),
            Mode::Coverage => {
                let path = self.store_outline(element, style, outline, state)?;
                self.canvas.scene.set_transform(state.transform)?;
                Ok(self.canvas.scene.draw(path, style.painting.fill_with(style.painting.clip_rule), Color::WHITE)?)
            }
            Mode::Paint => self.paint_shape(element, style, outline, state),
        }
    }

    fn paint_shape(&mut self, element: Element<'a>, style: &Style, outline: Outline, state: &State) -> Result {
        let painting = &*style.painting;
        let bounds = |reader: &mut Self| Ok(outline.bounds(reader.coarse_radius(state)));
        let mut stored = None;
        for step in painting.paint_order.0 {
            let (side, area) = match step {
                PaintStep::Fill if painting.fill != Paint::None && element.tag() != Tag::Line => {
                    (Side::Fill, painting.fill_with(painting.fill_rule).into())
                }
                PaintStep::Stroke if let Some(pen) = self.shape_pen(element, style, outline, state)? => {
                    (Side::Stroke, style.effects.vector_effect.apply(pen).into())
                }
                PaintStep::Markers => {
                    self.markers(element, style, outline, state)?;
                    continue;
                }
                _ => continue,
            };
            let Some(ink) = self.ink(element, painting, side, state, &bounds)? else { continue };
            let path = stored.map_or_else(|| self.store_outline(element, style, outline, state), Ok)?;
            stored = Some(path);
            self.draw(path, area, ink, state.transform)?;
        }
        Ok(())
    }

    fn measure_shape(
        &mut self,
        element: Element<'a>,
        style: &Style,
        outline: Outline,
        bounds: Bounds,
        state: &State,
    ) -> Result {
        if bounds == Bounds::Ink && !style.is_visible() {
            return Ok(());
        }
        let coarse_radius = self.coarse_radius(state);
        if let Outline::Path(text) | Outline::Points { text, .. } = outline {
            self.session.charge(text.len() as u64 / 2)?;
        }
        self.add_bounds(outline.bounds(coarse_radius), state);
        if bounds != Bounds::Fill
            && let Some(pen) = self.pen(&style.painting, state)?
        {
            self.add_bounds(self.stroke_bounds(&outline.to_path(coarse_radius), &pen)?, state);
        }
        if bounds == Bounds::Ink { self.markers(element, style, outline, state) } else { Ok(()) }
    }

    /// The bounds of the stroke of `path`, as if it had no dashes.
    pub fn stroke_bounds(&self, path: &kurbo::BezPath, pen: &Stroke) -> Result<Option<Rect>> {
        /// Stroking a curve takes about a microsecond.
        const COST_A_SEGMENT: u64 = 2 * cost::SEGMENT;
        self.session.charge(COST_A_SEGMENT * path.elements().len() as u64)?;
        let join = match pen.join {
            Join::Miter | Join::MiterClip => kurbo::Join::Miter,
            Join::Round => kurbo::Join::Round,
            Join::Bevel => kurbo::Join::Bevel,
        };
        let outline =
            kurbo::Stroke::new(pen.width).with_caps(pen.cap).with_join(join).with_miter_limit(pen.miter_limit);
        let tolerance = 1e-4 * (pen.width + path.control_box().size().max_side());
        let stroked = kurbo::stroke(path, &outline, &kurbo::StrokeOpts::default(), tolerance);
        Ok(Some(stroked.bounding_box()).filter(|bounds| !stroked.is_empty() && bounds.is_finite()))
    }

    /// The pen of a shape, whose dashes follow its `pathLength`.
    #[inline]
    fn shape_pen(&self, element: Element, style: &Style, outline: Outline, state: &State) -> Result<Option<Stroke>> {
        let mut pen = self.pen(&style.painting, state)?;
        if let Some(pen) = pen.as_mut().filter(|pen| !pen.dashes.is_empty())
            && let Some(stated) =
                self.cascade.attribute::<f64>(element, "pathLength", style).filter(|&length| length > 1e-30)
        {
            let path = outline.to_path(self.coarse_radius(state));
            self.session.charge(cost::SEGMENT * path.elements().len() as u64)?;
            let scale = crate::geometry::PathWalker::new(&path).length() / stated;
            pen.dashes.iter_mut().chain([&mut pen.dash_offset]).for_each(|length| *length *= scale);
        }
        Ok(pen)
    }

    /// The radius, in user units, up to which one curve for each quarter of a circle is exact to a tenth of a pixel in a
    /// picture that is 6,000 pixels wide.
    #[inline]
    pub fn coarse_radius(&self, state: &State) -> f64 {
        let [a, b, c, d, ..] = (self.canvas.to_page * state.transform).as_coeffs();
        self.cascade.page().max_side() / (16.0 * (a.abs() + b.abs()).max(c.abs() + d.abs()))
    }

    /// The outline of a shape element, unless SVG says that it is not drawn.
    pub fn outline<'s>(&self, element: Element<'a>, style: &'s Style, state: &State) -> Option<Outline<'s>>
    where
        'a: 's,
    {
        let geometry = &*style.geometry;
        let optional = |css: Option<Length>, name, axis| self.geometry_length(element, css, name, axis, style, state);
        let length = |css, name, axis| optional(css, name, axis).unwrap_or(0.0);
        let center =
            || Point::new(length(geometry.center_x.0, "cx", Axis::X), length(geometry.center_y.0, "cy", Axis::Y));
        // A radius that is missing or negative is the same as the other.
        let radii = || {
            let x = optional(geometry.radius_x.0, "rx", Axis::X).filter(|&radius| radius >= 0.0);
            let y = optional(geometry.radius_y.0, "ry", Axis::Y).filter(|&radius| radius >= 0.0);
            Vec2::new(x.or(y).unwrap_or(0.0), y.or(x).unwrap_or(0.0))
        };
        let ellipse = |radii: Vec2| (radii.x > 0.0 && radii.y > 0.0).then(|| Outline::Ellipse(center(), radii));
        match element.tag() {
            Tag::Path => {
                geometry.path.as_ref().map(|data| &*data.0).or_else(|| element.attribute("d")).map(Outline::Path)
            }
            Tag::Rect => {
                let rect = self.geometry_frame(element, style, state, [None; 2])?;
                let radii = radii();
                let radii = Vec2::new(radii.x.min(rect.width() / 2.0), radii.y.min(rect.height() / 2.0));
                Some(if radii.x > 0.0 && radii.y > 0.0 {
                    Outline::Rounded(rect, [radii; 4])
                } else {
                    Outline::Rect(rect)
                })
            }
            Tag::Circle => ellipse(Vec2::splat(length(geometry.radius.0, "r", Axis::Diagonal))),
            Tag::Ellipse => ellipse(radii()),
            Tag::Line => {
                let point = |x, y| Point::new(length(None, x, Axis::X), length(None, y, Axis::Y));
                Some(Outline::Line(Line::new(point("x1", "y1"), point("x2", "y2"))))
            }
            tag @ (Tag::Polygon | Tag::Polyline) => {
                Some(Outline::Points { text: element.attribute("points")?, is_closed: tag == Tag::Polygon })
            }
            _ => None,
        }
    }

    /// A length that CSS may set, and that is otherwise in the attribute `name`.
    #[inline]
    pub(super) fn geometry_length(
        &self,
        element: Element,
        css: Option<Length>,
        name: &str,
        axis: Axis,
        style: &Style,
        state: &State,
    ) -> Option<f64> {
        css.map(|length| length.along(axis, state.viewport)).or_else(|| self.length(element, name, axis, style, state))
    }

    /// The rectangle of a `rect`, an `image` or a `foreignObject`, unless it is empty. `size` overrides its sides.
    pub fn geometry_frame(
        &self,
        element: Element,
        style: &Style,
        state: &State,
        size: [Option<f64>; 2],
    ) -> Option<Rect> {
        let geometry = &*style.geometry;
        let length = |css, name, axis| self.geometry_length(element, css, name, axis, style, state);
        let width =
            size[0].or_else(|| length(geometry.width.length(), "width", Axis::X)).filter(|&width| width > 0.0)?;
        let height =
            size[1].or_else(|| length(geometry.height.length(), "height", Axis::Y)).filter(|&height| height > 0.0)?;
        let [x, y] =
            [length(geometry.x.0, "x", Axis::X), length(geometry.y.0, "y", Axis::Y)].map(Option::unwrap_or_default);
        Some(Rect::new(x, y, x + width, y + height))
    }

    /// Stores `outline` in the scene, unless it is there from an earlier reference to `element`.
    pub(super) fn store_outline(
        &mut self,
        element: Element,
        style: &Style,
        outline: Outline,
        state: &State,
    ) -> Result<PathId> {
        let coarse_radius = self.coarse_radius(state);
        let numbers = outline.without_text();
        let may_recur = state.is_copy && style.geometry.path.is_none();
        if may_recur
            && let Some(stored) = self.canvas.outlines.get(&element.id)
            && stored.numbers == numbers
            && stored.coarse_radius <= 4.0 * coarse_radius
        {
            return Ok(stored.path);
        }
        let points_before = self.canvas.scene.point_count();
        let (path, error) = outline.with_elements(coarse_radius, &mut self.canvas.scene);
        let path = path?;
        if let Some(rest) = error.filter(|rest| !matches!(rest.trim(), "none" | "undefined" | "null")) {
            self.warn(element, format_args!("<{}> ends at an error in its data: '{rest}'", element.name()));
        }
        if state.is_copy {
            self.session
                .charge(size_of::<Point>() as u64 * (self.canvas.scene.point_count() - points_before) as u64)?;
        }
        if may_recur {
            self.canvas.outlines.insert(element.id, StoredOutline { path, numbers, coarse_radius });
        }
        Ok(path)
    }
}
