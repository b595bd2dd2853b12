//! The gradients of CSS Images, which are the backgrounds of HTML boxes.

use std::f64::consts::FRAC_PI_2;

use color::{ColorSpaceTag, DynamicColor, HueDirection};
use drypoint_scene::kurbo::{Affine, Circle, Point, Rect, Vec2};
use drypoint_scene::{Gradient, Spread, Stop};

use super::calc::{self, Unit};
use super::color::{Interpolation, any_color, to_srgb};
use super::{Angle, Context, Ellipse, Input, InputExt, Length, Parse, Position, RadialExtent};

/// How many steps follow a curve between two stops.
const STEPS: u8 = 16;

/// How often a conic gradient may repeat in one turn.
const MOST_REPEATS: f64 = 360.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    /// Along this angle, clockwise from upwards.
    Linear(Angle),
    /// Towards the side or the corner that lies in this direction.
    Towards(Vec2),
    Radial(Ellipse),
    Conic(Angle, Position),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CssGradient {
    shape: Shape,
    /// Each colour, and where it lies if that is given. The place on a conic gradient is a fraction of a turn.
    stops: Vec<(DynamicColor, Option<Length>)>,
    interpolation: Interpolation,
    repeats: bool,
}

impl Parse for CssGradient {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let name = input.function()?.to_ascii_lowercase();
        let kind = name.trim_start_matches("repeating-");
        input.inside(|input| {
            let before = input.optional(context);
            let shape = match kind {
                "linear-gradient" if input.keyword("to") => {
                    let Position { x, y } = Position::parse(input, context)?;
                    Shape::Towards(Vec2::new(2.0 * x.fraction - 1.0, 2.0 * y.fraction - 1.0))
                }
                "linear-gradient" => Shape::Linear(input.optional(context).unwrap_or(Angle(180.0))),
                "radial-gradient" => {
                    let is_circle = Ellipse::shape_keyword(input);
                    Shape::Radial(Ellipse::parse_as(input, context, is_circle, RadialExtent::FarthestCorner)?)
                }
                "conic-gradient" => Shape::Conic(
                    if input.keyword("from") { Angle::parse(input, context)? } else { Angle(0.0) },
                    if input.keyword("at") { Position::parse(input, context)? } else { Position::CENTER },
                ),
                _ => return None,
            };
            let in_srgb = Interpolation(ColorSpaceTag::Srgb, HueDirection::Shorter);
            let interpolation = before.or_else(|| input.optional(context)).unwrap_or(in_srgb);
            input.comma();

            let place = |input: &mut Input| match calc::quantity(input, context)? {
                angle if angle.unit == Unit::Angle => Some(Length::fraction(angle.value / 360.0 + angle.fraction)),
                length => Some(Length { pixels: length.value, fraction: length.fraction }),
            };
            let mut stops = Vec::new();
            input.comma_list(|input| {
                let color = any_color(input, context)?;
                stops.push((color, input.attempt(place)));
                stops.extend(input.attempt(place).map(|second| (color, Some(second))));
                Some(())
            })?;
            Some(Self { shape, stops, interpolation, repeats: kind != name })
        })
    }
}

impl CssGradient {
    /// No paint of it has more stops than this.
    pub fn most_stops(&self) -> usize {
        let repeats =
            if self.repeats && matches!(self.shape, Shape::Conic(..)) { MOST_REPEATS as usize + 2 } else { 1 };
        self.stops.len() * (usize::from(STEPS) + 1) * repeats
    }

    /// The paint for a box.
    pub fn within(&self, frame: Rect) -> Gradient {
        let spread = if self.repeats { Spread::Repeat } else { Spread::Pad };
        let along = |direction: Vec2| {
            let length = (frame.width() * direction.x).abs() + (frame.height() * direction.y).abs();
            let places = self.places(length);
            let [first, last] = span(&places);
            let point = |place: f64| frame.center() + direction * length * (place - 0.5);
            Gradient::linear(point(first), point(last), self.stops(&places, [first, last])).with_spread(spread)
        };
        match self.shape {
            Shape::Linear(Angle(degrees)) => along(Vec2::from_angle(degrees.to_radians() - FRAC_PI_2)),
            // The middle of a gradient towards a corner runs through the two other corners.
            Shape::Towards(corner) => {
                along(Vec2::from_angle((corner.y * frame.width()).atan2(corner.x * frame.height())))
            }
            Shape::Radial(ellipse) => {
                let (center, radii) = ellipse.within(frame);
                let places = self.places(radii.x);
                let range = span(&places).map(|place| place.max(0.0));
                let [inner, outer] = range.map(|radius| Circle::new(Point::ORIGIN, radius));
                let transform = Affine::scale_non_uniform(radii.x, radii.y).then_translate(center.to_vec2());
                Gradient::two_point(inner, outer, self.stops(&places, range))
                    .with_spread(spread)
                    .with_transform(transform)
            }
            Shape::Conic(Angle(degrees), center) => {
                let places = self.places(1.0);
                let [first, last] = span(&places);
                let period = (last - first).max(1.0 / MOST_REPEATS);
                let turns = if self.repeats { -1..=(1.0 / period).ceil() as i32 } else { 0..=0 };
                let start = if self.repeats { (first / period).floor() } else { 0.0 };
                let stops = turns.flat_map(|turn| {
                    let shift = (start - f64::from(turn)) * period;
                    self.stops(&places, [shift, shift + 1.0])
                });
                Gradient::conic(center.within(frame), degrees.to_radians() - FRAC_PI_2, stops)
            }
        }
    }

    /// Where each stop lies, as a fraction of `length`. Those with no place share the room between their neighbours.
    fn places(&self, length: f64) -> Vec<f64> {
        let mut places: Vec<f64> = Vec::with_capacity(self.stops.len());
        for (index, (_, place)) in self.stops.iter().enumerate() {
            let at_end = if index == 0 { Some(0.0) } else { (index + 1 == self.stops.len()).then_some(1.0) };
            let Some(place) = place.map(|place| place.of(length) / length.max(f64::EPSILON)).or(at_end) else {
                continue;
            };
            let previous = places.last().copied().unwrap_or(place);
            let count = index + 1 - places.len();
            places.extend(
                (1..=count).map(|step| previous + (place.max(previous) - previous) * step as f64 / count as f64),
            );
        }
        places
    }

    /// Stops whose offsets 0 and 1 lie at the ends of `range`. The scene mixes straight sRGB, so any other mixing, such
    /// as the premultiplied kind that CSS uses between two opacities, is followed in small steps.
    fn stops(&self, places: &[f64], [start, end]: [f64; 2]) -> Vec<Stop> {
        let Interpolation(space, hue) = self.interpolation;
        let offset = |place: f64| ((place - start) / (end - start).max(f64::EPSILON)).clamp(-1.0, 2.0) as f32;
        let mut stops = vec![Stop { offset: offset(places[0]), color: to_srgb(self.stops[0].0) }];
        for (colors, places) in self.stops.windows(2).zip(places.windows(2)) {
            let (from, to) = (colors[0].0, colors[1].0);
            let is_straight = space == ColorSpaceTag::Srgb && from.components[3] == to.components[3];
            let is_inside = start <= places[0] && places[1] <= end;
            let steps = if is_straight && is_inside { 1 } else { STEPS };
            let mixer = from.interpolate(to, space, hue);
            stops.extend((0..=steps).map(|step| {
                // A transparent end takes its hue from just inside it.
                let share = f32::from(step) / f32::from(steps);
                let alpha = mixer.eval(share).components[3];
                let color = to_srgb(mixer.eval(share.clamp(1e-3, 1.0 - 1e-3))).with_alpha(alpha.clamp(0.0, 1.0));
                Stop { offset: offset(places[0] + (places[1] - places[0]) * f64::from(share)), color }
            }));
        }
        stops
    }
}

/// The first and last of `places`, a little apart if they are the same, so that they still make a sharp step.
fn span(places: &[f64]) -> [f64; 2] {
    [places[0], places[places.len() - 1].max(places[0] + 1e-6)]
}
