//! What fills and strokes are painted with, and the pen.

use drypoint_scene::kurbo::{Affine, Rect};
use drypoint_scene::{Color, Fill, FillRule, Gradient, Layer, PathId, Pattern, Stroke};

use super::{Bounds, Content, Reader, State};
use crate::css::{Painting, Style};
use crate::dom::{Element, Tag};
use crate::error::Result;
use crate::limits::cost;
use crate::values::{Axis, Paint, ShapeRendering};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Fill,
    Stroke,
}

/// A paint that has been resolved for one shape, in that shape's user space.
#[derive(Clone)]
pub(crate) enum Ink {
    Color(Color),
    Gradient(Gradient),
    /// A pattern and its opacity.
    Pattern(Pattern, f32),
}

impl Ink {
    /// The same paint, for a shape whose coordinates have been through `transform`.
    pub fn transformed(mut self, transform: Affine) -> Self {
        if let Self::Gradient(Gradient { transform: own, .. }) | Self::Pattern(Pattern { transform: own, .. }, _) =
            &mut self
        {
            *own = transform * *own;
        }
        self
    }
}

/// The shape that a marker is on, or a `use` element, whose paints `context-fill` and `context-stroke` stand for.
pub(crate) struct ContextPaint<'s> {
    painting: &'s Painting,
    state: &'s State<'s>,
    /// From its user space to the page's.
    to_page: Affine,
    bounds: Option<Rect>,
}

/// Finds the object bounding box of what is being painted.
pub(crate) type FindBounds<'a, 'f> = dyn Fn(&mut Reader<'a>) -> Result<Option<Rect>> + 'f;

impl Painting {
    pub fn fill_with(&self, rule: FillRule) -> Fill {
        Fill { rule, ..Fill::NON_ZERO }.with_antialias(self.shape_rendering == ShapeRendering::Smooth)
    }

    fn paint(&self, side: Side) -> (&Paint, f32) {
        match side {
            Side::Fill => (&self.fill, self.fill_opacity.0),
            Side::Stroke => (&self.stroke, self.stroke_opacity.0),
        }
    }
}

impl<'a> Reader<'a> {
    /// The paint of one side of `element`, unless it draws nothing.
    #[inline]
    pub fn ink(
        &mut self,
        element: Element<'a>,
        painting: &Painting,
        side: Side,
        state: &State,
        bounds: &FindBounds<'a, '_>,
    ) -> Result<Option<Ink>> {
        let (paint, opacity) = painting.paint(side);
        if opacity == 0.0 { Ok(None) } else { self.resolve(element, paint, painting.color.0, opacity, state, bounds) }
    }

    fn resolve(
        &mut self,
        element: Element<'a>,
        paint: &Paint,
        current: Color,
        opacity: f32,
        state: &State,
        bounds: &FindBounds<'a, '_>,
    ) -> Result<Option<Ink>> {
        let solid = |color: Color| (color.a > 0.0).then(|| Ink::Color(color.with_alpha(color.a * opacity)));
        match paint {
            Paint::None => Ok(None),
            Paint::Color(color) => Ok(solid(color.resolve(current))),
            Paint::Server(link, fallback) => {
                let is_server = |tag| matches!(tag, Tag::LinearGradient | Tag::RadialGradient | Tag::Pattern);
                // A file that gives a fallback expects that the link may be broken.
                let server = match (link, fallback) {
                    (crate::values::Link::Broken(_), Some(_)) => None,
                    _ => self.follow(element, link, "paint", is_server),
                };
                let ink = match server {
                    Some(pattern) if pattern.tag() == Tag::Pattern => {
                        self.pattern(pattern, state, bounds)?.map(|pattern| Ink::Pattern(pattern, opacity))
                    }
                    Some(gradient) => self.gradient(gradient, opacity, state, bounds)?,
                    None => None,
                };
                Ok(ink.or_else(|| solid(fallback.as_ref()?.resolve(current))))
            }
            Paint::ContextFill | Paint::ContextStroke => {
                let Some(context) = state.context else { return Ok(None) };
                let (paint, _) =
                    context.painting.paint(if *paint == Paint::ContextFill { Side::Fill } else { Side::Stroke });
                let outer = State { depth: state.depth, ..*context.state };
                let ink = crate::session::with_stack(|| {
                    self.resolve(element, paint, context.painting.color.0, opacity, &outer, &|_| Ok(context.bounds))
                })?;
                // The paint stays in the space of the element that it comes from, which `outer` has it in.
                Ok(ink.map(|ink| ink.transformed((self.canvas.to_page * state.transform).inverse() * context.to_page)))
            }
        }
    }

    /// Runs `draw` with the paints of `style` as what context paints stand for. `content` is what its bounding box is of.
    pub(super) fn with_context_paint(
        &mut self,
        style: &Style,
        state: &State,
        content: &Content<'a, '_>,
        draw: &Content<'a, '_>,
    ) -> Result {
        if !self.has_context_paint || state.is_measuring() {
            return draw(self, state);
        }
        let painting = &*style.painting;
        let needs_bounds = [&painting.fill, &painting.stroke].iter().any(|paint| matches!(paint, Paint::Server(..)));
        let bounds = if needs_bounds { self.measure(Bounds::Fill, state, content)? } else { None };
        let context = ContextPaint { painting, state, to_page: self.canvas.to_page * state.transform, bounds };
        draw(self, &State { context: Some(&context), ..*state })
    }

    /// The pen of a stroke, unless there is none.
    #[inline]
    pub fn pen(&self, painting: &Painting, state: &State) -> Result<Option<Stroke>> {
        let pixels = |length: &crate::values::Length| length.along(Axis::Diagonal, state.viewport);
        if painting.stroke == Paint::None || pixels(&painting.stroke_width.0) <= 0.0 {
            return Ok(None);
        }
        let mut pen = Stroke::new(pixels(&painting.stroke_width.0))
            .with_cap(painting.stroke_cap)
            .with_join(painting.stroke_join)
            .with_miter_limit(if painting.miter_limit >= 1.0 { painting.miter_limit } else { 4.0 })
            .with_antialias(painting.shape_rendering == ShapeRendering::Smooth);
        if let Some(dashes) = &painting.dashes {
            self.charge_list::<f64>(dashes.0.len())?;
            pen.dashes = dashes.0.iter().map(|length| pixels(length).max(0.0)).collect();
            pen.dash_offset = pixels(&painting.dash_offset);
        }
        Ok(Some(pen))
    }

    /// Charges for the copy of a list of dashes or stops that each shape gets. A short one is part of the shape's own cost.
    pub fn charge_list<T>(&self, length: usize) -> Result {
        self.session.charge(((length * size_of::<T>()) as u64).saturating_sub(cost::ELEMENT))
    }

    /// Adds one fill or stroke to the scene.
    #[inline]
    pub fn draw(&mut self, path: PathId, area: drypoint_scene::Style, ink: Ink, transform: Affine) -> Result {
        let scene = &mut self.canvas.scene;
        scene.set_transform(transform)?;
        match ink {
            Ink::Color(color) => scene.draw(path, area, color)?,
            Ink::Gradient(gradient) => scene.draw(path, area, gradient)?,
            Ink::Pattern(pattern, opacity) => {
                scene.push_layer(Layer::new().with_opacity(opacity))?;
                scene.draw(path, area, pattern)?;
                scene.pop_layer()?;
            }
        }
        Ok(())
    }
}
