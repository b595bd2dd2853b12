//! Colours, as CSS Color 4 and 5 write them. Those outside sRGB are clipped to it, as browsers do.

use color::{ColorSpaceTag as Space, DynamicColor, Flags, HueDirection, Missing, Srgb};
use cssparser::color::{parse_hash_color, parse_named_color};
use cssparser::{Token, match_ignore_ascii_case};
use drypoint_scene::Color;

use super::calc::{self, Calculator, Unit};
use super::{Context, Input, InputExt, Parse};

/// Reads a CSS colour, such as `white`, `#fff8` or `oklch(70% 0.1 200)`.
pub fn parse_color(text: &str) -> Option<Color> {
    super::parse::<CurrentColor>(text, &Context::DETACHED).map(|color| color.0)
}

/// A colour, or `currentColor`, which is inherited as that keyword.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ColorValue {
    Color(Color),
    Current,
}

impl ColorValue {
    pub fn resolve(self, current: Color) -> Color {
        match self {
            Self::Color(color) => color,
            Self::Current => current,
        }
    }
}

impl Parse for ColorValue {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        if input.keyword("currentcolor") {
            return Some(Self::Current);
        }
        let color = any_color(input, context)?;
        // An ICC colour may follow, for which the first is the fallback.
        input.take_if(|token| matches!(token, Token::Function(name) if name.eq_ignore_ascii_case("icc-color")));
        Some(Self::Color(to_srgb(color)))
    }

    #[inline]
    fn parse_plain(text: &str, _: &Context) -> Option<Self> {
        text.strip_prefix('#').map_or_else(|| named(text), hexadecimal).map(Self::Color)
    }
}

/// A colour in which `currentColor` has been replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CurrentColor(pub Color);

impl Parse for CurrentColor {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        ColorValue::parse(input, context).map(|color| Self(color.resolve(context.color)))
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        ColorValue::parse_plain(text, context).map(|color| Self(color.resolve(context.color)))
    }
}

/// The schemes that an element says it can be drawn in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ColorSchemes {
    light: bool,
    dark: bool,
}

impl ColorSchemes {
    pub fn is_dark(self, prefers_dark: bool) -> bool {
        self.dark && (prefers_dark || !self.light)
    }
}

impl Parse for ColorSchemes {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        let names: Vec<_> = std::iter::from_fn(|| input.attempt(Input::identifier)).collect();
        let has = |wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted));
        (has("light") || has("dark") || has("normal")).then_some(Self { light: has("light"), dark: has("dark") })
    }
}

fn hexadecimal(digits: &str) -> Option<Color> {
    let (red, green, blue, alpha) = parse_hash_color(digits.as_bytes()).ok()?;
    Some(Color::rgb8(red, green, blue).with_alpha(alpha))
}

fn named(name: &str) -> Option<Color> {
    if let Ok((red, green, blue)) = parse_named_color(name) {
        return Some(Color::rgb8(red, green, blue));
    }
    match_ignore_ascii_case! { name,
        "transparent" => Some(Color::TRANSPARENT),
        "canvas" | "field" | "window" | "background" => Some(Color::WHITE),
        "canvastext" | "fieldtext" | "buttontext" | "buttonborder" | "windowtext" => Some(Color::BLACK),
        "buttonface" => Some(Color::rgb8(239, 239, 239)),
        "graytext" => Some(Color::rgb8(128, 128, 128)),
        "linktext" => Some(Color::rgb8(0, 0, 238)),
        _ => None,
    }
}

fn from_srgb(color: Color) -> DynamicColor {
    DynamicColor { cs: Space::Srgb, flags: Flags::default(), components: color.to_array() }
}

pub(super) fn to_srgb(color: DynamicColor) -> Color {
    let clip = |channel: f32| if channel.is_nan() { 0.0 } else { channel.clamp(0.0, 1.0) };
    let [red, green, blue, alpha] = color.to_alpha_color::<Srgb>().components.map(clip);
    Color::rgba(red, green, blue, alpha)
}

pub(super) fn any_color(input: &mut Input, context: &Context) -> Option<DynamicColor> {
    match input.next().ok()?.clone() {
        Token::Hash(digits) | Token::IDHash(digits) => hexadecimal(&digits).map(from_srgb),
        Token::Ident(name) if name.eq_ignore_ascii_case("currentcolor") => Some(from_srgb(context.color)),
        Token::Ident(name) => named(&name).map(from_srgb),
        Token::Function(name) => {
            let notation = match_ignore_ascii_case! { &name,
                "light-dark" => return input.inside(|input| light_or_dark(input, context)),
                "color-mix" => return input.inside(|input| mix(input, context)),
                "rgb" | "rgba" => Some(Notation { unit: 255.0, ..Notation::of(Space::Srgb) }),
                "color" => None,
                "hsla" => Some(Notation::of(Space::Hsl)),
                "hsl" | "hwb" | "lab" | "lch" | "oklab" | "oklch" => Some(Notation::of(space(&name)?)),
                _ => return None,
            };
            input.inside(|input| channels(input, context, notation))
        }
        _ => None,
    }
}

fn light_or_dark(input: &mut Input, context: &Context) -> Option<DynamicColor> {
    let [light, dark] = input.comma_list(|input| any_color(input, context))?.try_into().ok()?;
    Some(if context.is_dark { dark } else { light })
}

fn space(name: &str) -> Option<Space> {
    Some(match_ignore_ascii_case! { name,
        "srgb" => Space::Srgb,
        "srgb-linear" => Space::LinearSrgb,
        "display-p3" => Space::DisplayP3,
        "a98-rgb" => Space::A98Rgb,
        "prophoto-rgb" => Space::ProphotoRgb,
        "rec2020" => Space::Rec2020,
        "xyz" | "xyz-d65" => Space::XyzD65,
        "xyz-d50" => Space::XyzD50,
        "hsl" => Space::Hsl,
        "hwb" => Space::Hwb,
        "lab" => Space::Lab,
        "lch" => Space::Lch,
        "oklab" => Space::Oklab,
        "oklch" => Space::Oklch,
        _ => return None,
    })
}

/// How a colour function writes its three channels.
#[derive(Clone, Copy)]
struct Notation {
    space: Space,
    /// The keyword of each channel in a relative colour.
    names: [&'static str; 3],
    /// What 100% is for each channel. A hue has no percentage.
    ranges: [Option<f64>; 3],
    /// The number that is written for a channel of 1.
    unit: f64,
}

impl Notation {
    fn of(space: Space) -> Self {
        let (names, ranges) = match space {
            Space::Hsl => (["h", "s", "l"], [None, Some(100.0), Some(100.0)]),
            Space::Hwb => (["h", "w", "b"], [None, Some(100.0), Some(100.0)]),
            Space::Lab => (["l", "a", "b"], [100.0, 125.0, 125.0].map(Some)),
            Space::Lch => (["l", "c", "h"], [Some(100.0), Some(150.0), None]),
            Space::Oklab => (["l", "a", "b"], [1.0, 0.4, 0.4].map(Some)),
            Space::Oklch => (["l", "c", "h"], [Some(1.0), Some(0.4), None]),
            Space::XyzD50 | Space::XyzD65 => (["x", "y", "z"], [Some(1.0); 3]),
            _ => (["r", "g", "b"], [Some(1.0); 3]),
        };
        Self { space, names, ranges, unit: 1.0 }
    }

    /// Limits the channels that CSS limits when it reads them.
    fn clamp(&self, [first, second, third]: [f32; 3], is_relative: bool) -> [f32; 3] {
        match self.space {
            Space::Srgb if self.unit != 1.0 && !is_relative => {
                [first, second, third].map(|value| value.clamp(0.0, 1.0))
            }
            Space::Hsl | Space::Hwb => [first, second.clamp(0.0, 100.0), third.clamp(0.0, 100.0)],
            Space::Lab => [first.clamp(0.0, 100.0), second, third],
            Space::Lch => [first.clamp(0.0, 100.0), second.max(0.0), third],
            Space::Oklab => [first.clamp(0.0, 1.0), second, third],
            Space::Oklch => [first.clamp(0.0, 1.0), second.max(0.0), third],
            _ => [first, second, third],
        }
    }
}

/// Reads the arguments of a colour function. That of `color()` has no notation until it names its space.
fn channels(input: &mut Input, context: &Context, notation: Option<Notation>) -> Option<DynamicColor> {
    let origin = if input.keyword("from") { Some(any_color(input, context)?) } else { None };
    let notation = notation.or_else(|| space(&input.identifier()?).map(Notation::of))?;
    let keywords = origin.map(|origin| {
        let [first, second, third, alpha] = origin.convert(notation.space).components.map(f64::from);
        let [a, b, c] = notation.names;
        [(a, first * notation.unit), (b, second * notation.unit), (c, third * notation.unit), ("alpha", alpha)]
    });
    let calculator = Calculator { context, channels: keywords.as_ref().map_or(&[], |keywords| keywords) };
    let mut missing = Missing::default();
    let mut percentages = 0;
    let mut channel = |input: &mut Input, index: usize, range: Option<f64>, unit: f64| {
        if input.keyword("none") {
            missing.insert(index);
            return Some(0.0);
        }
        let quantity = calculator.quantity(input)?;
        Some(match (quantity.unit, range) {
            (Unit::Number | Unit::Angle, None) => quantity.value.rem_euclid(360.0),
            (Unit::Number, Some(_)) => quantity.value / unit,
            (Unit::Percent, Some(range)) => {
                percentages += usize::from(index < 3);
                quantity.fraction * range
            }
            _ => return None,
        } as f32)
    };
    let first = channel(input, 0, notation.ranges[0], notation.unit)?;
    let has_commas = input.comma();
    let second = channel(input, 1, notation.ranges[1], notation.unit)?;
    (input.comma() == has_commas).then_some(())?;
    let third = channel(input, 2, notation.ranges[2], notation.unit)?;
    let has_alpha = if has_commas { input.comma() } else { input.delimiter('/') };
    let alpha =
        if has_alpha { channel(input, 3, Some(1.0), 1.0)? } else { origin.map_or(1.0, |color| color.components[3]) };
    // The form of `rgb()` that has commas takes three numbers or three percentages.
    if has_commas && notation.space == Space::Srgb && percentages % 3 != 0 {
        return None;
    }
    let [first, second, third] = notation.clamp([first, second, third], origin.is_some());
    let components = [first, second, third, alpha.clamp(0.0, 1.0)];
    Some(DynamicColor { cs: notation.space, flags: Flags::from_missing(missing), components })
}

/// The space in which colours are mixed, and the way round that hues take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interpolation(pub Space, pub HueDirection);

impl Parse for Interpolation {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        use HueDirection::{Decreasing, Increasing, Longer, Shorter};
        input.keyword("in").then_some(())?;
        let space = space(&input.identifier()?)?;
        let ways = [("shorter", Shorter), ("longer", Longer), ("increasing", Increasing), ("decreasing", Decreasing)];
        let way = ways.into_iter().find(|(keyword, _)| input.keyword(keyword));
        (way.is_none() || input.keyword("hue")).then_some(Self(space, way.map_or(Shorter, |(_, way)| way)))
    }
}

fn mix(input: &mut Input, context: &Context) -> Option<DynamicColor> {
    let method = input.attempt(|input| Interpolation::parse(input, context).filter(|_| input.comma()));
    let Interpolation(space, hue) = method.unwrap_or(Interpolation(Space::Oklab, HueDirection::Shorter));
    let percentage = |input: &mut Input| {
        let quantity = calc::quantity(input, context).filter(|quantity| quantity.unit == Unit::Percent)?;
        Some(quantity.fraction.clamp(0.0, 1.0) as f32)
    };
    let part = |input: &mut Input| {
        let before = input.attempt(percentage);
        Some((any_color(input, context)?, before.or_else(|| input.attempt(percentage))))
    };
    let [(first, first_share), (second, second_share)] = input.comma_list(part)?.try_into().ok()?;
    let first_share = first_share.unwrap_or(1.0 - second_share.unwrap_or(0.5));
    let second_share = second_share.unwrap_or(1.0 - first_share);
    let total = Some(first_share + second_share).filter(|&total| total > 0.0)?;
    Some(first.interpolate(second, space, hue).eval(second_share / total).multiply_alpha(total.min(1.0)))
}
