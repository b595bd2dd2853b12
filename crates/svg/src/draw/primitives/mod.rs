//! Reading the primitives of a `filter` element into a graph.

use std::sync::Arc;

use drypoint_scene::filter::{self, Filter, Input, Node, Primitive};
use drypoint_scene::kurbo::{Affine, Rect, Size, Vec2};
use drypoint_scene::{Fill, Scene};
use foldhash::HashMap;

use super::effects::Target;
use super::paint::Side;
use super::{Mode, Reader, Scope, State};
use crate::LimitError;
use crate::css::Style;
use crate::dom::{Element, Tag};
use crate::error::Result;
use crate::values::{Axis, ColorInterpolation, Length, Units};

mod attributes;

use attributes::Attributes;

pub(super) struct FilterBuilder<'a, 'b> {
    reader: &'b mut Reader<'a>,
    target: &'b Target<'a, 'b>,
    filter: Filter<Arc<Scene>>,
    /// The filter region, in the target's user space.
    region: Rect,
    /// The point of that space at which the filter's own space has its origin.
    origin: Vec2,
    /// From the primitives' units to the user space, and what percentages in those units refer to.
    to_user: Affine,
    viewport: Size,
    results: HashMap<&'a str, Input>,
    previous: Input,
    steps: u64,
}

impl<'a, 'b> FilterBuilder<'a, 'b> {
    /// The graph of the filter that is the first of `templates`, or `None` if it draws nothing.
    pub fn build(
        reader: &'b mut Reader<'a>,
        templates: &[Element<'a>],
        region: Rect,
        origin: Vec2,
        target: &'b Target<'a, 'b>,
    ) -> Result<Option<Filter<Arc<Scene>>>> {
        let owner = templates.iter().copied().find(|template| template.first_child().is_some()).unwrap_or(templates[0]);
        let parent = reader.tree_style(owner)?;
        let units = reader.inherited(templates, "primitiveUnits", &parent).unwrap_or(Units::UserSpace);
        let Some(to_user) = target.units_to_user(reader, units)? else { return Ok(None) };
        let mut builder = Self {
            reader,
            target,
            filter: Filter::new(to_filter_rect(region - origin)),
            region,
            origin,
            to_user,
            viewport: units.viewport(target.state),
            results: HashMap::default(),
            previous: Input::SourceGraphic,
            steps: 0,
        };
        for element in owner.children() {
            let family = std::iter::once(element).chain(element.children());
            family.into_iter().try_for_each(|member| builder.reader.charge_copy(member))?;
            if element.tag() == Tag::OtherSvg {
                let style = builder.reader.cascade.compute(element, &parent)?;
                builder.add(element, &style)?;
            }
        }
        Ok(Some(builder.filter).filter(|filter| !filter.nodes().is_empty()))
    }

    fn add(&mut self, element: Element<'a>, style: &Style) -> Result {
        let subregion = self.subregion(element, style);
        let attributes = Attributes { reader: self.reader, element, style, to_user: self.to_user, origin: self.origin };
        let primitive = match element.name() {
            "feImage" => self.image(element, style, subregion)?,
            _ => match attributes.primitive() {
                Some(primitive) => primitive,
                None => return Ok(()),
            },
        };
        let names: Vec<Option<&str>> = match primitive {
            Primitive::Flood(_) | Primitive::Turbulence(_) | Primitive::Image(_) => Vec::new(),
            Primitive::Blend(_) | Primitive::Composite(_) | Primitive::DisplacementMap(_) => {
                vec![element.attribute("in"), element.attribute("in2")]
            }
            Primitive::Merge(_) => element
                .children()
                .filter(|child| child.name() == "feMergeNode")
                .map(|node| node.attribute("in"))
                .collect(),
            _ => vec![element.attribute("in")],
        };
        self.count(match &primitive {
            Primitive::ConvolveMatrix(convolution) => convolution.kernel.len(),
            Primitive::Merge(_) => names.len(),
            _ => 1,
        })?;
        let inputs = names.into_iter().map(|name| self.input(name)).collect::<Result<_>>()?;
        let color_interpolation = match style.painting.filter_interpolation {
            ColorInterpolation::Srgb => filter::ColorInterpolation::Srgb,
            ColorInterpolation::LinearRgb => filter::ColorInterpolation::LinearRgb,
        };
        self.previous = self.filter.push(Node { primitive, inputs, subregion, color_interpolation });
        self.results.extend(element.attribute("result").map(|name| (name, self.previous)));
        Ok(())
    }

    fn count(&mut self, steps: usize) -> Result {
        let limit = self.reader.session.options.limits.filter_steps;
        self.steps += steps.max(1) as u64;
        if self.steps > limit { Err(LimitError::FilterSteps(limit).into()) } else { Ok(()) }
    }

    fn subregion(&self, element: Element, style: &Style) -> filter::Subregion {
        let [scale_x, _, _, scale_y, ..] = self.to_user.as_coeffs();
        let offset = self.to_user.translation() - self.origin;
        let length = |name, axis: Axis, scale: f64, offset: f64| {
            let length: Length = self.reader.cascade.attribute(element, name, style)?;
            Some(narrow(length.along(axis, self.viewport) * scale + offset))
        };
        filter::Subregion {
            x: length("x", Axis::X, scale_x, offset.x),
            y: length("y", Axis::Y, scale_y, offset.y),
            width: length("width", Axis::X, scale_x, 0.0).map(|width| width.max(0.0)),
            height: length("height", Axis::Y, scale_y, 0.0).map(|height| height.max(0.0)),
        }
    }

    /// What the value of an `in` attribute names. A name that is missing or unknown means the last result.
    fn input(&mut self, name: Option<&'a str>) -> Result<Input> {
        let Some(name) = name else { return Ok(self.previous) };
        let input = match name {
            "SourceGraphic" => Input::SourceGraphic,
            "SourceAlpha" => Input::SourceAlpha,
            _ if self.results.contains_key(name) => self.results[name],
            "BackgroundImage" => self.picture(Self::draw_backdrop)?,
            "BackgroundAlpha" => {
                let mut alpha_only = [0.0; 20];
                alpha_only[18] = 1.0;
                let backdrop = self.input(Some("BackgroundImage"))?;
                self.filter.push(Node::new(Primitive::ColorMatrix(filter::ColorMatrix::Matrix(alpha_only)), [backdrop]))
            }
            "FillPaint" => self
                .picture(|reader, target, region, state| Self::draw_paint(reader, target, Side::Fill, region, state))?,
            "StrokePaint" => self.picture(|reader, target, region, state| {
                Self::draw_paint(reader, target, Side::Stroke, region, state)
            })?,
            _ => return Ok(self.previous),
        };
        self.results.insert(name, input);
        Ok(input)
    }

    /// Adds a node that shows what `draw` draws in the target's user space.
    fn picture(
        &mut self,
        draw: impl FnOnce(&mut Reader<'a>, &Target<'a, '_>, Rect, &State) -> Result,
    ) -> Result<Input> {
        let (target, region) = (self.target, self.region);
        let corner = Affine::translate(region.origin().to_vec2());
        let state = self.reader.descend(target.state)?.referenced(corner.inverse());
        let scene =
            self.reader.nested_scene(target.state.transform * corner, |reader| draw(reader, target, region, &state))?;
        Ok(self.filter.push(Node::new(Primitive::Image(scene), [])))
    }

    /// Draws again all that lies under the target in the nearest isolated group.
    fn draw_backdrop(reader: &mut Reader<'a>, target: &Target<'a, '_>, _: Rect, state: &State) -> Result {
        // Filters in a backdrop get no backdrop of their own, or each would draw all those before it twice over.
        let Some(backdrop) = target.state.backdrop else { return Ok(()) };
        let transform = reader.canvas.to_page.inverse() * backdrop.to_page;
        let state = State {
            scope: Scope::Before(target.element.id),
            depth: state.depth,
            ..backdrop.state.referenced(transform)
        };
        if !crate::geometry::is_invertible(transform) {
            return Ok(());
        }
        reader.clipped_to(backdrop.region.as_ref(), &state, |reader| {
            reader
                .dom
                .get(backdrop.element)
                .children()
                .try_for_each(|child| reader.element(child, backdrop.style, &state))
        })
    }

    fn draw_paint(reader: &mut Reader<'a>, target: &Target<'a, '_>, side: Side, region: Rect, state: &State) -> Result {
        let Some(ink) =
            reader.ink(target.element, &target.style.painting, side, state, &|reader| target.bounds(reader))?
        else {
            return Ok(());
        };
        let path = drypoint_scene::Outline::add_to(&region, &mut reader.canvas.scene)?;
        reader.draw(path, Fill::NON_ZERO.into(), ink, state.transform)
    }

    /// An `feImage`, whose scene has its origin at the corner of its subregion.
    fn image(
        &mut self,
        element: Element<'a>,
        style: &Style,
        subregion: filter::Subregion,
    ) -> Result<Primitive<Arc<Scene>>> {
        let side = |side: Option<f32>, default: f64| side.map_or(default, f64::from);
        let frame = Size::new(side(subregion.width, self.region.width()), side(subregion.height, self.region.height()))
            .to_rect();
        let state = State { mode: Mode::Paint, ..self.reader.descend(self.target.state)?.referenced(Affine::IDENTITY) };
        let draw = |reader: &mut Reader<'a>| {
            if let Some(source) = element.target() {
                let parent =
                    source.parent().map_or(Ok(reader.outer_style.clone()), |parent| reader.tree_style(parent))?;
                return reader.element(source, &parent, &state);
            }
            let Some(picture) = reader.picture(element, element.href(), &state)? else { return Ok(()) };
            let ratio = reader.cascade.attribute(element, "preserveAspectRatio", style).unwrap_or_default();
            reader.draw_picture(&picture, frame, ratio, style, &state)
        };
        Ok(Primitive::Image(self.reader.nested_scene(self.target.state.transform, draw)?))
    }
}

/// `value` as a number that stays finite when a few like it are added up.
pub(super) fn narrow(value: f64) -> f32 {
    const LARGEST: f64 = 1e30;
    if value.is_nan() { 0.0 } else { value.clamp(-LARGEST, LARGEST) as f32 }
}

pub(super) fn to_filter_rect(rect: Rect) -> filter::Rect {
    filter::Rect::new(narrow(rect.x0), narrow(rect.y0), narrow(rect.width()), narrow(rect.height()))
}
