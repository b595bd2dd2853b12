//! Filters and shadows.

use std::rc::Rc;

use cssparser::match_ignore_ascii_case;
use drypoint_scene::Color;
use drypoint_scene::filter::{self, FilterFunction};
use drypoint_scene::kurbo::{Rect, Vec2};

use super::{Amount, Angle, ColorValue, Context, Input, InputExt, Link, OrAuto, Parse, Pixels};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FilterValue {
    Url(Link),
    Function(FilterFunction),
}

/// Filters that apply in turn.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FilterList(pub Rc<[FilterValue]>);

impl Parse for FilterList {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let mut filters = Vec::new();
        while filters.is_empty() || !input.is_exhausted() {
            let url = input.optional(context).map(FilterValue::Url);
            filters.push(url.or_else(|| filter_function(input, context).map(FilterValue::Function))?);
        }
        Some(Self(filters.into()))
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        Link::parse_plain(text, context).map(|link| Self([FilterValue::Url(link)].into()))
    }
}

fn filter_function(input: &mut Input, context: &Context) -> Option<FilterFunction> {
    let name = input.function()?;
    input.inside(|input| {
        let with_amount = match_ignore_ascii_case! { &name,
            "brightness" => FilterFunction::Brightness,
            "contrast" => FilterFunction::Contrast,
            "grayscale" => FilterFunction::Grayscale,
            "invert" => FilterFunction::Invert,
            "opacity" => FilterFunction::Opacity,
            "saturate" => FilterFunction::Saturate,
            "sepia" => FilterFunction::Sepia,
            "blur" => {
                let Pixels(deviation) = input.optional(context).unwrap_or(Pixels(0.0));
                return (deviation >= 0.0).then_some(FilterFunction::Blur(deviation as f32));
            },
            "hue-rotate" => {
                let Angle(degrees) = input.optional(&context.with_unitless(false)).unwrap_or(Angle(0.0));
                return Some(FilterFunction::HueRotate(degrees as f32));
            },
            "drop-shadow" => {
                let shadow = Shadow::parse(input, context).filter(|shadow| shadow.spread.is_none() && !shadow.is_inset)?;
                return Some(FilterFunction::DropShadow {
                    dx: shadow.offset.x as f32,
                    dy: shadow.offset.y as f32,
                    std_dev: shadow.blur as f32,
                    color: filter_color(shadow.color.resolve(context.color)),
                });
            },
            _ => return None,
        };
        let Amount(amount) = input.optional(context).unwrap_or(Amount(1.0));
        (amount >= 0.0).then(|| with_amount(amount as f32))
    })
}

pub(crate) fn filter_color(color: Color) -> filter::Color {
    filter::Color::new(color.r, color.g, color.b, color.a)
}

/// The value of `enable-background`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backdrop {
    /// Filters inside the element see what lies under it too.
    Accumulate,
    /// They see only what the element holds, and of that only what is in this rectangle.
    New(Option<Rect>),
}

impl Parse for Backdrop {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        if !input.keyword("new") {
            return input.keyword("accumulate").then_some(Self::Accumulate);
        }
        match input.repeated::<f64>(context, 4)[..] {
            [] => Some(Self::New(None)),
            [x, y, width, height] if width > 0.0 && height > 0.0 => {
                Some(Self::New(Some(Rect::new(x, y, x + width, y + height))))
            }
            _ => Some(Self::Accumulate),
        }
    }
}

/// The value of `clip`, by the distance of its rectangle from the top, right, bottom and left of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ClipInsets(pub [f64; 4]);

impl Parse for ClipInsets {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        input.expect_function_matching("rect").ok()?;
        let inset = |input: &mut Input| {
            let OrAuto(inset) = OrAuto::<Pixels>::parse(input, context)?;
            input.comma();
            Some(inset.map_or(0.0, |inset| inset.0))
        };
        input.inside(|input| Some(Self([inset(input)?, inset(input)?, inset(input)?, inset(input)?])))
    }
}

/// One shadow of text, of a box or of a `drop-shadow()`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shadow {
    pub offset: Vec2,
    /// The blur radius, which is twice the standard deviation. In `drop-shadow()` it is the standard deviation itself.
    pub blur: f64,
    pub spread: Option<f64>,
    pub color: ColorValue,
    pub is_inset: bool,
}

impl Parse for Shadow {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let mut is_inset = input.keyword("inset");
        let color = input.optional(context);
        let lengths: Vec<Pixels> = input.repeated(context, 4);
        let color = color.or_else(|| input.optional(context)).unwrap_or(ColorValue::Current);
        is_inset |= input.keyword("inset");
        let length = |index: usize| lengths.get(index).map(|length| length.0);
        let blur = length(2).unwrap_or(0.0);
        (blur >= 0.0).then_some(Self {
            offset: Vec2::new(length(0)?, length(1)?),
            blur,
            spread: length(3),
            color,
            is_inset,
        })
    }
}
