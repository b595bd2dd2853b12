//! Linear and radial gradients.

use std::f32::consts::PI;
use std::rc::Rc;

use drypoint_scene::kurbo::{Affine, Circle, Point};
use drypoint_scene::{Color, Gradient, Spread, Stop};

use super::paint::{FindBounds, Ink};
use super::{Reader, State};
use crate::dom::{Element, Tag};
use crate::error::Result;
use crate::geometry;
use crate::values::{Amount, Axis, ColorInterpolation, Length, Units};

const LINEAR_COORDINATES: [&str; 6] = ["x1", "y1", "x2", "y2", "", ""];
const RADIAL_COORDINATES: [&str; 6] = ["cx", "cy", "fx", "fy", "r", "fr"];

/// A gradient element, with all that it inherits through `href`.
pub(super) struct GradientElement {
    /// By [`LINEAR_COORDINATES`] or [`RADIAL_COORDINATES`].
    coordinates: [Option<Length>; 6],
    units: Units,
    transform: Affine,
    spread: Spread,
    stops: Rc<[Stop]>,
}

impl<'a> Reader<'a> {
    /// The paint of a gradient element, or `None` if it cannot be used, so that the fallback colour is.
    pub(super) fn gradient(
        &mut self,
        element: Element<'a>,
        opacity: f32,
        state: &State,
        bounds: &FindBounds<'a, '_>,
    ) -> Result<Option<Ink>> {
        let source = match self.gradients.get(&element.id) {
            Some(known) => known.clone(),
            None => {
                let source = Rc::new(self.read_gradient(element, state)?);
                self.gradients.entry(element.id).or_insert(source).clone()
            }
        };
        let faded = |stop: &Stop| Stop { color: stop.color.with_alpha(stop.color.a * opacity), ..*stop };
        let last = match &source.stops[..] {
            [] => return Ok(Some(Ink::Color(Color::TRANSPARENT))),
            [only] => return Ok(Some(Ink::Color(faded(only).color))),
            [.., last] => faded(last).color,
        };
        let to_user = match source.units {
            Units::UserSpace => Some(Affine::IDENTITY),
            Units::BoundingBox => bounds(self)?.map(geometry::unit_square_to),
        };
        let Some(transform) =
            to_user.map(|to_user| to_user * source.transform).filter(|&to_user| geometry::is_invertible(to_user))
        else {
            return Ok(None);
        };

        self.charge_list::<Stop>(source.stops.len())?;
        // The scene may add a stop at each end.
        let mut stops = Vec::with_capacity(source.stops.len() + 2);
        stops.extend(source.stops.iter().map(faded));
        let viewport = source.units.viewport(state);
        let point = |x: Length, y: Length| Point::new(x.of(viewport.width), y.of(viewport.height));
        let gradient = if element.tag() == Tag::LinearGradient {
            let [x1, y1, _, y2, ..] = source.coordinates.map(Option::unwrap_or_default);
            Gradient::linear(point(x1, y1), point(source.coordinates[2].unwrap_or(Length::WHOLE), y2), stops)
        } else {
            let [center_x, center_y, _, _, radius, _] = source.coordinates.map(|length| length.unwrap_or(Length::HALF));
            let [_, _, focus_x, focus_y, _, focal_radius] = source.coordinates;
            let rim = Circle::new(point(center_x, center_y), radius.along(Axis::Diagonal, viewport));
            let focus = point(focus_x.unwrap_or(center_x), focus_y.unwrap_or(center_y));
            if rim.radius <= 0.0 {
                return Ok(Some(Ink::Color(last)));
            }
            let focal_radius = focal_radius.unwrap_or_default().along(Axis::Diagonal, viewport).max(0.0);
            Gradient::two_point(Circle::new(focus, focal_radius), rim, stops)
        };
        Ok(Some(Ink::Gradient(gradient.with_spread(source.spread).with_transform(transform))))
    }

    fn read_gradient(&mut self, element: Element<'a>, state: &State) -> Result<GradientElement> {
        let templates = self.templates(element, |tag| matches!(tag, Tag::LinearGradient | Tag::RadialGradient))?;
        let style = self.tree_style(element)?;
        let names = if element.tag() == Tag::LinearGradient { LINEAR_COORDINATES } else { RADIAL_COORDINATES };
        let coordinates = names.map(|name| {
            let mut of_its_kind = templates.iter().filter(|template| template.tag() == element.tag());
            of_its_kind.find_map(|&template| self.cascade.attribute(template, name, &style))
        });
        let spread = match templates.iter().find_map(|template| template.attribute("spreadMethod")) {
            Some("reflect") => Spread::Reflect,
            Some("repeat") => Spread::Repeat,
            _ => Spread::Pad,
        };
        let has_stops = |template: &&Element| template.children().any(|child| child.tag() == Tag::Stop);
        let mut stops = templates.iter().find(has_stops).map_or(Ok(Rc::default()), |&owner| self.read_stops(owner))?;
        if style.painting.interpolation == ColorInterpolation::LinearRgb && stops.len() > 1 {
            self.charge_list::<[Stop; STEPS_IN_LINEAR_LIGHT as usize]>(stops.len())?;
            stops = stops.windows(2).flat_map(|pair| in_linear_light(pair[0], pair[1])).collect();
        }
        Ok(GradientElement {
            coordinates,
            units: self.inherited(&templates, "gradientUnits", &style).unwrap_or(Units::BoundingBox),
            transform: self.inherited_transform(&templates, "gradientTransform", &style, state)?,
            spread,
            stops,
        })
    }

    /// The transform of a gradient or a pattern, from the first of `templates` that has the attribute `name`.
    pub(super) fn inherited_transform(
        &mut self,
        templates: &[Element<'a>],
        name: &str,
        style: &crate::css::Style,
        state: &State,
    ) -> Result<Affine> {
        let owner = templates.iter().find(|template| template.attribute(name).is_some()).unwrap_or(&templates[0]);
        Ok(self.transform(*owner, name, style, state, &|_, _| Ok(()))?.unwrap_or_default())
    }

    fn read_stops(&mut self, owner: Element<'a>) -> Result<Rc<[Stop]>> {
        if let Some(known) = self.stops.get(&owner.id) {
            return Ok(known.clone());
        }
        let parent = self.tree_style(owner)?;
        let mut lowest = 0.0;
        let read = |stop: Element<'a>| {
            let style = self.cascade.compute(stop, &parent)?;
            let color = style.details.stop_color.resolve(style.color());
            lowest = self
                .cascade
                .attribute(stop, "offset", &style)
                .map_or(0.0, |Amount(offset)| offset as f32)
                .clamp(lowest, 1.0);
            Ok(Stop { offset: lowest, color: color.with_alpha(color.a * style.details.stop_opacity.0) })
        };
        let stops: Rc<[Stop]> =
            owner.children().filter(|child| child.tag() == Tag::Stop).map(read).collect::<Result<_>>()?;
        self.stops.insert(owner.id, stops.clone());
        Ok(stops)
    }
}

const STEPS_IN_LINEAR_LIGHT: u8 = 32;

/// Stops whose interpolation in sRGB follows that of `from` and `to` in linear light.
fn in_linear_light(from: Stop, to: Stop) -> impl Iterator<Item = Stop> {
    use color::{ColorSpace, LinearSrgb, Srgb};
    let [start, end] = [from, to].map(|Stop { color, .. }| Srgb::to_linear_srgb([color.r, color.g, color.b]));
    (0..=STEPS_IN_LINEAR_LIGHT).map(move |step| {
        // The curve bends most near black, which can only be at an end, so the steps crowd there.
        let share = 0.5 - 0.5 * (PI * f32::from(step) / f32::from(STEPS_IN_LINEAR_LIGHT)).cos();
        let mix = |a: f32, b: f32| (a + (b - a) * share).clamp(0.0, 1.0);
        let mixed = [0, 1, 2].map(|channel| mix(start[channel], end[channel]));
        let [red, green, blue] = LinearSrgb::convert::<Srgb>(mixed).map(|channel| channel.clamp(0.0, 1.0));
        Stop {
            offset: mix(from.offset, to.offset),
            color: Color::rgba(red, green, blue, mix(from.color.a, to.color.a)),
        }
    })
}
