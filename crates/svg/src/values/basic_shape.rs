//! The value of `clip-path`, with the basic shapes of CSS Shapes 1.

use std::rc::Rc;

use cssparser::match_ignore_ascii_case;
use drypoint_scene::FillRule;
use drypoint_scene::kurbo::{Point, Rect, Vec2};

use super::keywords::keywords;
use super::{Axis, Context, Extent, Input, InputExt, Length, Link, OrAuto, Parse, Position, ReferenceBox, four_sides};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ClipPath {
    Url(Link),
    Shape(Rc<BasicShape>, ReferenceBox),
}

impl Parse for ClipPath {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        if let Some(link) = input.optional(context) {
            return Some(Self::Url(link));
        }
        let before = input.optional(context);
        let whole_box = BasicShape::Inset([Length::ZERO; 4], CornerRadii::default());
        let shape = input.optional(context).or(before.map(|_| whole_box))?;
        Some(Self::Shape(shape.into(), before.or_else(|| input.optional(context)).unwrap_or(ReferenceBox::Stroke)))
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        Link::parse_plain(text, context).map(Self::Url)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum BasicShape {
    /// A rectangle, by its distance from the top, right, bottom and left of the box.
    Inset([Length; 4], CornerRadii),
    Ellipse(Ellipse),
    Polygon(FillRule, Vec<Position>),
    Path(FillRule, PathString),
}

impl Parse for BasicShape {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let name = input.function()?;
        input.inside(|input| {
            let rule = input.attempt(|input| FillRule::parse(input, context).filter(|_| input.comma())).unwrap_or_default();
            let from_far_edge = |near: Length| Length { pixels: -near.pixels, fraction: 1.0 - near.fraction };
            let sum = |a: Length, b: Length| Length { pixels: a.pixels + b.pixels, fraction: a.fraction + b.fraction };
            let insets = match_ignore_ascii_case! { &name,
                "circle" => return Ellipse::parse_as(input, context, Some(true), RadialExtent::ClosestSide).map(Self::Ellipse),
                "ellipse" => return Ellipse::parse_as(input, context, Some(false), RadialExtent::ClosestSide).map(Self::Ellipse),
                "path" => return Some(Self::Path(rule, PathString((**input.expect_string().ok()?).into()))),
                "polygon" => {
                    let point = |input: &mut Input| Some(Position { x: input.optional(context)?, y: input.optional(context)? });
                    return Some(Self::Polygon(rule, input.comma_list(point)?));
                },
                "inset" => four_sides(&input.repeated(context, 4))?,
                "xywh" => {
                    let [x, y, width, height] = input.repeated(context, 4).try_into().ok()?;
                    [y, from_far_edge(sum(x, width)), from_far_edge(sum(y, height)), x]
                },
                "rect" => {
                    let [top, right, bottom, left]: [OrAuto<Length>; 4] = input.repeated(context, 4).try_into().ok()?;
                    [top.0, right.0.map(from_far_edge), bottom.0.map(from_far_edge), left.0].map(Option::unwrap_or_default)
                },
                _ => return None,
            };
            let radii = if input.keyword("round") { CornerRadii::parse(input, context)? } else { CornerRadii::default() };
            Some(Self::Inset(insets, radii))
        })
    }
}

/// Path data in a `path()` function, as the `d` property has it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PathString(pub Rc<str>);

impl Parse for PathString {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        input.expect_function_matching("path").ok()?;
        input.inside(|input| Some(Self((**input.expect_string().ok()?).into())))
    }
}

/// The horizontal and vertical radius of one corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CornerRadius(pub Length, pub Length);

impl Parse for CornerRadius {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let radii: Vec<Extent> = input.repeated(context, 2);
        Some(Self(radii.first()?.0, radii.last()?.0))
    }
}

/// The radii of a box's corners, clockwise from the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CornerRadii(pub [CornerRadius; 4]);

impl CornerRadii {
    /// The radii in pixels, scaled down together until no two overlap.
    pub fn within(self, frame: Rect) -> [Vec2; 4] {
        let radii =
            self.0.map(|CornerRadius(x, y)| Vec2::new(x.of(frame.width()).max(0.0), y.of(frame.height()).max(0.0)));
        let [top_left, top_right, bottom_right, bottom_left] = radii;
        let width = (top_left.x + top_right.x).max(bottom_left.x + bottom_right.x);
        let height = (top_left.y + bottom_left.y).max(top_right.y + bottom_right.y);
        let scale = [frame.width() / width, frame.height() / height].into_iter().fold(1.0, f64::min).max(0.0);
        radii.map(|radius| radius * scale)
    }
}

impl Parse for CornerRadii {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let horizontal: [Extent; 4] = four_sides(&input.repeated(context, 4))?;
        let vertical = if input.delimiter('/') { four_sides(&input.repeated(context, 4))? } else { horizontal };
        Some(Self([0, 1, 2, 3].map(|corner| CornerRadius(horizontal[corner].0, vertical[corner].0))))
    }
}

keywords!(enum RadialExtent {
    "closest-side" => ClosestSide,
    "farthest-side" => FarthestSide,
    "closest-corner" => ClosestCorner,
    "farthest-corner" => FarthestCorner,
});

#[derive(Clone, Copy, Debug, PartialEq)]
enum Radius {
    Length(Length),
    Extent(RadialExtent),
}

impl Parse for Radius {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        input.optional(context).map(Self::Extent).or_else(|| Some(Self::Length(Extent::parse(input, context)?.0)))
    }
}

/// A circle or an ellipse in a box, for a clip or a radial gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ellipse {
    center: Position,
    radii: [Radius; 2],
    is_circle: bool,
}

impl Ellipse {
    /// Reads the radii and the centre. Unless `is_circle` says, one length makes a circle.
    pub(super) fn parse_as(
        input: &mut Input,
        context: &Context,
        is_circle: Option<bool>,
        default: RadialExtent,
    ) -> Option<Self> {
        let radii: Vec<Radius> = input.repeated(context, 2);
        let is_circle =
            is_circle.or_else(|| Self::shape_keyword(input)).unwrap_or(matches!(radii[..], [Radius::Length(_)]));
        let center = if input.keyword("at") { Position::parse(input, context)? } else { Position::CENTER };
        let radii = [radii.first(), radii.last()].map(|radius| radius.copied().unwrap_or(Radius::Extent(default)));
        Some(Self { center, radii, is_circle })
    }

    /// Reads `circle` as true and `ellipse` as false.
    pub(super) fn shape_keyword(input: &mut Input) -> Option<bool> {
        input.keyword("circle").then_some(true).or_else(|| input.keyword("ellipse").then_some(false))
    }

    /// The centre and the radii.
    pub fn within(self, frame: Rect) -> (Point, Vec2) {
        let center = self.center.within(frame);
        let before = center - frame.origin();
        let after = Point::new(frame.x1, frame.y1) - center;
        let near = Vec2::new(before.x.abs().min(after.x.abs()), before.y.abs().min(after.y.abs()));
        let far = Vec2::new(before.x.abs().max(after.x.abs()), before.y.abs().max(after.y.abs()));
        let radii = |radius| match (radius, self.is_circle) {
            (Radius::Length(length), true) => Vec2::splat(length.along(Axis::Diagonal, frame.size())),
            (Radius::Length(length), false) => Vec2::new(length.of(frame.width()), length.of(frame.height())),
            (Radius::Extent(RadialExtent::ClosestSide), true) => Vec2::splat(near.x.min(near.y)),
            (Radius::Extent(RadialExtent::FarthestSide), true) => Vec2::splat(far.x.max(far.y)),
            (Radius::Extent(RadialExtent::ClosestCorner), true) => Vec2::splat(near.hypot()),
            (Radius::Extent(RadialExtent::FarthestCorner), true) => Vec2::splat(far.hypot()),
            (Radius::Extent(RadialExtent::ClosestSide), false) => near,
            (Radius::Extent(RadialExtent::FarthestSide), false) => far,
            (Radius::Extent(RadialExtent::ClosestCorner), false) => near * std::f64::consts::SQRT_2,
            (Radius::Extent(RadialExtent::FarthestCorner), false) => far * std::f64::consts::SQRT_2,
        };
        (center, Vec2::new(radii(self.radii[0]).x.max(0.0), radii(self.radii[1]).y.max(0.0)))
    }
}
