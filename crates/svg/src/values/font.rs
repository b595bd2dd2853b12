//! The values of the properties of fonts and text.

use std::rc::Rc;
use std::sync::Arc;

use cssparser::match_ignore_ascii_case;
use drypoint_text::{Family, FontStyle, Setting};

use super::keywords::keywords;
use super::{Amount, Angle, Context, Extent, Input, InputExt, Length, Parse};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FontFamilies(pub Arc<[Family]>);

impl Parse for FontFamilies {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        input.comma_list(family).map(|families| Self(families.into()))
    }
}

/// Reads a name in quotes, or one made of identifiers.
pub(crate) fn family(input: &mut Input) -> Option<Family> {
    if let Some(quoted) = input.attempt(|input| input.expect_string_cloned().ok()) {
        return Some(Family::Named((*quoted).into()));
    }
    let first = input.identifier()?;
    let Some(second) = input.attempt(Input::identifier) else {
        let is_reserved = ["inherit", "initial", "unset", "revert"].iter().any(|word| first.eq_ignore_ascii_case(word));
        return (!is_reserved).then(|| Family::from_name(&first));
    };
    let mut name = format!("{first} {second}");
    while let Some(word) = input.attempt(Input::identifier) {
        name.extend([" ", &word]);
    }
    Some(Family::Named(name.into()))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FontSize {
    pub pixels: f64,
    /// True for `medium`, which browsers make smaller in the generic monospace family.
    pub is_medium: bool,
}

impl FontSize {
    fn from_length(length: Extent, context: &Context) -> Self {
        /// Sizes multiply down the tree, so they are held where browsers hold them.
        const MAX_PIXELS: f64 = 1e30;
        Self { pixels: length.0.of(context.font_size).clamp(0.0, MAX_PIXELS), is_medium: false }
    }
}

impl Parse for FontSize {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let Some(keyword) = input.attempt(Input::identifier) else {
            return Some(Self::from_length(Extent::parse(input, context)?, context));
        };
        let sixteenth = context.default_font_size / 16.0;
        let pixels = match_ignore_ascii_case! { &keyword,
            "xx-small" => 9.0 * sixteenth,
            "x-small" => 10.0 * sixteenth,
            "small" => 13.0 * sixteenth,
            "medium" => 16.0 * sixteenth,
            "large" => 18.0 * sixteenth,
            "x-large" => 24.0 * sixteenth,
            "xx-large" => 32.0 * sixteenth,
            "xxx-large" => 48.0 * sixteenth,
            "larger" => context.font_size * 1.2,
            "smaller" => context.font_size / 1.2,
            _ => return None,
        };
        Some(Self { pixels, is_medium: keyword.eq_ignore_ascii_case("medium") })
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        Extent::parse_plain(text, context).map(|length| Self::from_length(length, context))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FontWeight(pub f32);

impl Parse for FontWeight {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let Some(keyword) = input.attempt(Input::identifier) else {
            return f64::parse(input, context)
                .filter(|weight| (1.0..=1000.0).contains(weight))
                .map(|weight| Self(weight as f32));
        };
        let inherited = context.font_weight;
        Some(Self(match_ignore_ascii_case! { &keyword,
            "normal" => 400.0,
            "bold" => 700.0,
            "bolder" => if inherited < 350.0 { 400.0 } else if inherited < 550.0 { 700.0 } else { inherited.max(900.0) },
            "lighter" => if inherited < 550.0 { inherited.min(100.0) } else if inherited < 750.0 { 400.0 } else { 700.0 },
            _ => return None,
        }))
    }
}

/// The width of a font, as a percentage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FontStretch(pub f32);

impl Parse for FontStretch {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let Some(keyword) = input.attempt(Input::identifier) else {
            let width = Extent::parse(input, context).filter(|width| width.0.pixels == 0.0)?;
            return Some(Self(100.0 * width.0.fraction as f32));
        };
        Some(Self(match_ignore_ascii_case! { &keyword,
            "ultra-condensed" => 50.0,
            "extra-condensed" => 62.5,
            "condensed" | "narrower" => 75.0,
            "semi-condensed" => 87.5,
            "normal" => 100.0,
            "semi-expanded" => 112.5,
            "expanded" | "wider" => 125.0,
            "extra-expanded" => 150.0,
            "ultra-expanded" => 200.0,
            _ => return None,
        }))
    }
}

impl Parse for FontStyle {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        match_ignore_ascii_case! { &input.identifier()?,
            "normal" => Some(Self::Normal),
            "italic" => Some(Self::Italic),
            "oblique" => {
                let angles: Vec<Angle> = input.repeated(&context.with_unitless(false), 2);
                Some(if angles == [Angle(0.0)] { Self::Normal } else { Self::Oblique })
            },
            _ => None,
        }
    }
}

keywords!(enum FontCaps { "normal" => Normal, "small-caps" | "all-small-caps" | "petite-caps" => SmallCaps });
keywords!(enum FontKerning { "auto" | "normal" => Normal, "none" | "0" => None });

/// OpenType features or variation axes by their tags, as `font-feature-settings` has them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FontSettings(pub Rc<[Setting]>);

impl Parse for FontSettings {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        /// Fonts have far fewer features than this, and each costs time whenever text is shaped.
        const MOST_SETTINGS: usize = 64;
        let setting = |input: &mut Input| {
            let tag = input.expect_string().ok()?.as_bytes().try_into().ok()?;
            let is_off = !input.keyword("on") && input.keyword("off");
            Some(Setting {
                tag,
                value: if is_off { 0.0 } else { input.optional::<f64>(context).unwrap_or(1.0) as f32 },
            })
        };
        input
            .comma_list(setting)
            .filter(|settings| settings.len() <= MOST_SETTINGS)
            .map(|settings| Self(settings.into()))
    }
}

/// OpenType features by their keywords, as the `font-variant-*` properties have them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FontVariants(pub Rc<[Setting]>);

impl Parse for FontVariants {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        const MOST_KEYWORDS: usize = 8;
        let mut settings = Vec::new();
        for keyword in std::iter::from_fn(|| input.attempt(Input::identifier)).take(MOST_KEYWORDS) {
            let (tags, value): (&[&[u8; 4]], f32) = match_ignore_ascii_case! { &keyword,
                "none" => (&[b"liga", b"clig", b"calt"], 0.0),
                "common-ligatures" => (&[b"liga", b"clig"], 1.0),
                "no-common-ligatures" => (&[b"liga", b"clig"], 0.0),
                "discretionary-ligatures" => (&[b"dlig"], 1.0),
                "no-discretionary-ligatures" => (&[b"dlig"], 0.0),
                "contextual" => (&[b"calt"], 1.0),
                "no-contextual" => (&[b"calt"], 0.0),
                "lining-nums" => (&[b"lnum"], 1.0),
                "oldstyle-nums" => (&[b"onum"], 1.0),
                "proportional-nums" => (&[b"pnum"], 1.0),
                "tabular-nums" => (&[b"tnum"], 1.0),
                "diagonal-fractions" => (&[b"frac"], 1.0),
                "ordinal" => (&[b"ordn"], 1.0),
                "slashed-zero" => (&[b"zero"], 1.0),
                "full-width" => (&[b"fwid"], 1.0),
                "proportional-width" => (&[b"pwid"], 1.0),
                _ => return None,
            };
            settings.extend(tags.iter().map(|&&tag| Setting { tag, value }));
        }
        (!settings.is_empty()).then(|| Self(settings.into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LineHeight {
    Normal,
    /// A multiple of each element's own font size.
    Multiple(f64),
    Pixels(f64),
}

impl Parse for LineHeight {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        if input.keyword("normal") {
            return Some(Self::Normal);
        }
        match input.optional::<f64>(context) {
            Some(multiple) => (multiple >= 0.0).then_some(Self::Multiple(multiple)),
            None => Some(Self::Pixels(Extent::parse(input, context)?.0.of(context.font_size))),
        }
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        f64::parse_plain(text, context).filter(|&multiple| multiple >= 0.0).map(Self::Multiple)
    }
}

/// The value of `font-size-adjust`: the x-height that text should have, in ems.
pub(crate) type FontSizeAdjust = Option<Amount>;

/// The value of `baseline-shift` or `vertical-align`. A positive length raises the text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum VerticalAlign {
    Length(Length),
    Sub,
    Super,
    Top,
    Middle,
    Bottom,
    TextTop,
    TextBottom,
}

impl VerticalAlign {
    pub const BASELINE: Self = Self::Length(Length::ZERO);
}

impl Parse for VerticalAlign {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let Some(keyword) = input.attempt(Input::identifier) else {
            return Length::parse(input, context).map(Self::Length);
        };
        Some(match_ignore_ascii_case! { &keyword,
            "baseline" => Self::BASELINE,
            "sub" => Self::Sub,
            "super" => Self::Super,
            "top" => Self::Top,
            "middle" => Self::Middle,
            "bottom" => Self::Bottom,
            "text-top" => Self::TextTop,
            "text-bottom" => Self::TextBottom,
            _ => return None,
        })
    }
}

/// Whether text has a line under it, over it and through it, in that order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DecorationLines(pub [bool; 3]);

impl Parse for DecorationLines {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        const NAMES: [&str; 3] = ["underline", "overline", "line-through"];
        let mut lines = [false; 3];
        if input.keyword("none") || input.keyword("blink") {
            return Some(Self(lines));
        }
        while let Some(line) = NAMES.iter().position(|name| input.keyword(name)) {
            lines[line] = true;
        }
        lines.contains(&true).then_some(Self(lines))
    }
}
