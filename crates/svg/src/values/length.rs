//! Numbers, lengths, angles and positions.

use drypoint_scene::kurbo::{Point, Rect, Size};

use super::calc::{self, Unit};
use super::number::{number, number_in_list};
use super::{Context, Input, InputExt, Parse};

/// A number and the text after it.
#[inline]
fn split_number(text: &str) -> Option<(f64, &[u8])> {
    let mut rest = text.as_bytes();
    Some((number(&mut rest)?, rest))
}

impl Parse for f64 {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        calc::quantity(input, context).filter(|quantity| quantity.unit == Unit::Number).map(|quantity| quantity.value)
    }

    #[inline]
    fn parse_plain(text: &str, _: &Context) -> Option<Self> {
        split_number(text).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
    }
}

/// A number or a percentage, where 100% is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Amount(pub f64);

impl Parse for Amount {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let quantity = calc::quantity(input, context)?;
        matches!(quantity.unit, Unit::Number | Unit::Percent).then_some(Self(quantity.value + quantity.fraction))
    }

    #[inline]
    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        f64::parse_plain(text, context).map(Self)
    }
}

/// An amount that is clamped between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Opacity(pub f32);

impl From<Amount> for Opacity {
    fn from(Amount(amount): Amount) -> Self {
        Self(amount.clamp(0.0, 1.0) as f32)
    }
}

impl Parse for Opacity {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        Amount::parse(input, context).map(Self::from)
    }

    #[inline]
    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        Amount::parse_plain(text, context).map(Self::from)
    }
}

/// An angle in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Angle(pub f64);

impl Parse for Angle {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let quantity = calc::quantity(input, context)?;
        let is_bare = quantity.unit == Unit::Number && (context.allows_unitless || quantity.value == 0.0);
        (is_bare || quantity.unit == Unit::Angle).then_some(Self(quantity.value))
    }
}

/// A length, a percentage, or the sum of the two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Length {
    pub pixels: f64,
    /// The percentage, where 1 is 100%.
    pub fraction: f64,
}

impl Length {
    pub const ZERO: Self = Self::pixels(0.0);
    pub const HALF: Self = Self::fraction(0.5);
    pub const WHOLE: Self = Self::fraction(1.0);

    pub const fn pixels(pixels: f64) -> Self {
        Self { pixels, fraction: 0.0 }
    }

    pub const fn fraction(fraction: f64) -> Self {
        Self { pixels: 0.0, fraction }
    }

    /// The length in pixels, where a percentage is one of `whole`.
    #[inline]
    pub fn of(self, whole: f64) -> f64 {
        self.pixels + self.fraction * whole
    }

    /// The length in pixels, where a percentage is one of `viewport` along `axis`.
    #[inline]
    pub fn along(self, axis: Axis, viewport: Size) -> f64 {
        if self.fraction == 0.0 { self.pixels } else { self.of(axis.extent(viewport)) }
    }

    /// True if it is negative whatever its percentage is of.
    pub fn is_negative(self) -> bool {
        self != Self::ZERO && self.pixels <= 0.0 && self.fraction <= 0.0
    }
}

impl Parse for Length {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let quantity = calc::quantity(input, context)?;
        let is_bare = quantity.unit == Unit::Number && (context.allows_unitless || quantity.value == 0.0);
        (is_bare || matches!(quantity.unit, Unit::Length | Unit::Percent))
            .then_some(Self { pixels: quantity.value, fraction: quantity.fraction })
    }

    #[inline]
    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        match split_number(text)? {
            (value, b"") if context.allows_unitless || value == 0.0 => Some(Self::pixels(value)),
            (value, b"px") => Some(Self::pixels(value)),
            (value, b"%") => Some(Self::fraction(value / 100.0)),
            _ => None,
        }
    }
}

/// A length that is not negative.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Extent(pub Length);

impl Parse for Extent {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        Length::parse(input, context).filter(|length| !length.is_negative()).map(Self)
    }

    #[inline]
    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        Length::parse_plain(text, context).filter(|length| !length.is_negative()).map(Self)
    }
}

/// A length in pixels that may not be a percentage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pixels(pub f64);

impl Parse for Pixels {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        Length::parse(input, context).filter(|length| length.fraction == 0.0).map(|length| Self(length.pixels))
    }
}

/// Lengths with white space or commas between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LengthList(pub Vec<Length>);

impl Parse for LengthList {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let mut lengths = Vec::new();
        while !input.is_exhausted() {
            lengths.push(Length::parse(input, context)?);
            input.comma();
        }
        Some(Self(lengths))
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        let items = text.split([' ', ',']).filter(|item| !item.is_empty());
        items.map(|item| Length::parse_plain(item, context)).collect::<Option<_>>().map(Self)
    }
}

/// Numbers with white space or commas between them.
pub(crate) struct NumberList(pub Vec<f64>);

impl Parse for NumberList {
    /// This syntax is SVG's own, and CSS's tokens add nothing to it.
    fn parse(_: &mut Input, _: &Context) -> Option<Self> {
        None
    }

    fn parse_plain(text: &str, _: &Context) -> Option<Self> {
        let mut rest = text.as_bytes().trim_ascii_start();
        let numbers = std::iter::from_fn(|| number_in_list(&mut rest)).collect();
        rest.is_empty().then_some(Self(numbers))
    }
}

/// Which measure of a viewport a percentage refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    X,
    Y,
    /// The diagonal over the square root of 2.
    Diagonal,
}

impl Axis {
    pub fn extent(self, viewport: Size) -> f64 {
        match self {
            Self::X => viewport.width,
            Self::Y => viewport.height,
            Self::Diagonal => (viewport.to_vec2().hypot2() / 2.0).sqrt(),
        }
    }
}

/// A point in a box, such as `left 20%` or `right 4px top 0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Position {
    pub x: Length,
    pub y: Length,
}

impl Position {
    pub const CENTER: Self = Self { x: Length::HALF, y: Length::HALF };

    pub fn within(self, frame: Rect) -> Point {
        Point::new(frame.x0 + self.x.of(frame.width()), frame.y0 + self.y.of(frame.height()))
    }
}

impl Parse for Position {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        const KEYWORDS: [(&str, Option<Axis>, Length); 5] = [
            ("left", Some(Axis::X), Length::ZERO),
            ("right", Some(Axis::X), Length::WHOLE),
            ("top", Some(Axis::Y), Length::ZERO),
            ("bottom", Some(Axis::Y), Length::WHOLE),
            ("center", None, Length::HALF),
        ];
        let mut part = || match KEYWORDS.into_iter().find(|(keyword, ..)| input.keyword(keyword)) {
            Some((_, axis, length)) => Some((axis, length)),
            None => input.optional(context).map(|length| (None, length)),
        };
        let from_edge = |(axis, edge): (Option<Axis>, Length), (_, offset): (_, Length)| {
            let sign = 1.0 - 2.0 * edge.fraction;
            (axis, Length { pixels: sign * offset.pixels, fraction: edge.fraction + sign * offset.fraction })
        };
        let (first, second) = match [part(), part(), part(), part()] {
            [Some(only), None, ..] => (only, (None, Length::HALF)),
            // A third length is the depth of a transform's origin.
            [Some(first), Some(second), _, None] => (first, second),
            [Some(a), Some(b), Some(c), Some(d)] => (from_edge(a, b), from_edge(c, d)),
            _ => return None,
        };
        match (first.0, second.0) {
            (Some(one), Some(other)) if one == other => None,
            (Some(Axis::Y), _) | (_, Some(Axis::X)) => Some(Self { x: second.1, y: first.1 }),
            _ => Some(Self { x: first.1, y: second.1 }),
        }
    }
}

/// The values for the top, right, bottom and left that one to four values stand for.
pub(crate) fn four_sides<T: Copy>(values: &[T]) -> Option<[T; 4]> {
    match *values {
        [all] => Some([all; 4]),
        [vertical, horizontal] => Some([vertical, horizontal, vertical, horizontal]),
        [top, horizontal, bottom] => Some([top, horizontal, bottom, horizontal]),
        [top, right, bottom, left] => Some([top, right, bottom, left]),
        _ => None,
    }
}
