//! Properties that set several others.

use cssparser::Token;

use super::properties::Property::{self, *};
use super::properties::Style;
use crate::values::{Context, Input, InputExt, four_sides};

/// How a shorthand's value is shared among its longhands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Syntax {
    /// Each takes all of it.
    Same,
    /// One value for all, or one for each in turn, as for the sides of a box.
    Sides,
    /// Each part goes to the first that takes it. The longhands are in runs of this length, and a run takes it together.
    AnyOrder(usize),
    Font,
    Flex,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Shorthand {
    pub name: &'static str,
    pub longhands: &'static [Property],
    syntax: Syntax,
}

const fn shorthand(name: &'static str, syntax: Syntax, longhands: &'static [Property]) -> Shorthand {
    Shorthand { name, longhands, syntax }
}

#[rustfmt::skip]
static SHORTHANDS: [Shorthand; 26] = [
    shorthand("text-decoration", Syntax::AnyOrder(1), &[DecorationLines, DecorationStyle, DecorationColor, DecorationThickness]),
    shorthand("font-variant", Syntax::AnyOrder(1), &[FontCaps, FontLigatures, FontNumerals, FontEastAsian]),
    shorthand("kerning", Syntax::Same, &[FontKerning]),
    shorthand("font", Syntax::Font, &[FontStyle, FontCaps, FontWeight, FontStretch, FontSize, LineHeight, FontFamily]),
    shorthand("marker", Syntax::Same, &[MarkerStart, MarkerMid, MarkerEnd]),
    shorthand("background", Syntax::AnyOrder(1), &[BackgroundColor, BackgroundImage, BackgroundKeyword, BackgroundKeyword]),
    shorthand("margin", Syntax::Sides, &[MarginTop, MarginRight, MarginBottom, MarginLeft]),
    shorthand("margin-block", Syntax::Sides, &[MarginTop, MarginBottom]),
    shorthand("margin-inline", Syntax::Sides, &[MarginLeft, MarginRight]),
    shorthand("padding", Syntax::Sides, &[PaddingTop, PaddingRight, PaddingBottom, PaddingLeft]),
    shorthand("padding-block", Syntax::Sides, &[PaddingTop, PaddingBottom]),
    shorthand("padding-inline", Syntax::Sides, &[PaddingLeft, PaddingRight]),
    shorthand("inset", Syntax::Sides, &[Top, Right, Bottom, Left]),
    shorthand("gap", Syntax::Sides, &[RowGap, ColumnGap]),
    shorthand("flex", Syntax::Flex, &[FlexGrow, FlexShrink, FlexBasis]),
    shorthand("flex-flow", Syntax::AnyOrder(1), &[FlexDirection, FlexWrap]),
    shorthand("place-content", Syntax::Sides, &[AlignContent, JustifyContent]),
    shorthand("list-style", Syntax::AnyOrder(1), &[ListStyle, ListPosition]),
    shorthand("border-width", Syntax::Sides, &[BorderTopWidth, BorderRightWidth, BorderBottomWidth, BorderLeftWidth]),
    shorthand("border-style", Syntax::Sides, &[BorderTopStyle, BorderRightStyle, BorderBottomStyle, BorderLeftStyle]),
    shorthand("border-color", Syntax::Sides, &[BorderTopColor, BorderRightColor, BorderBottomColor, BorderLeftColor]),
    shorthand("border-top", Syntax::AnyOrder(1), &[BorderTopWidth, BorderTopStyle, BorderTopColor]),
    shorthand("border-right", Syntax::AnyOrder(1), &[BorderRightWidth, BorderRightStyle, BorderRightColor]),
    shorthand("border-bottom", Syntax::AnyOrder(1), &[BorderBottomWidth, BorderBottomStyle, BorderBottomColor]),
    shorthand("border-left", Syntax::AnyOrder(1), &[BorderLeftWidth, BorderLeftStyle, BorderLeftColor]),
    shorthand("border", Syntax::AnyOrder(4), &[
        BorderTopWidth, BorderRightWidth, BorderBottomWidth, BorderLeftWidth,
        BorderTopStyle, BorderRightStyle, BorderBottomStyle, BorderLeftStyle,
        BorderTopColor, BorderRightColor, BorderBottomColor, BorderLeftColor,
    ]),
];

/// The first few of the shorthands are also presentation attributes.
const ATTRIBUTES: usize = 3;

/// No shorthand but `font` has more parts than this, and only the first parts of that one are looked at one by one.
const MAX_PARTS: usize = 12;

impl Shorthand {
    pub fn from_name(name: &str) -> Option<&'static Self> {
        // Logical sides are taken as those of horizontal text that runs from left to right.
        let name = match name {
            "border-inline-start" => "border-left",
            "border-inline-end" => "border-right",
            "border-block-start" => "border-top",
            "border-block-end" => "border-bottom",
            name => name,
        };
        SHORTHANDS.iter().find(|shorthand| shorthand.name == name)
    }

    pub fn from_attribute(name: &str) -> Option<&'static Self> {
        SHORTHANDS[..ATTRIBUTES].iter().find(|shorthand| shorthand.name == name)
    }

    /// The text that `value` gives each longhand, or `None` for its initial value. The result is `None` if it is invalid.
    ///
    /// `scratch` is changed at will, in trying which longhand takes which part.
    pub fn expand<'t>(&self, value: &'t str, scratch: &mut Style, context: &Context) -> Option<Vec<Option<&'t str>>> {
        let parts = parts(value);
        let span = |first: usize, end: usize| &value[parts[first].0..parts[end - 1].1];
        let mut accepts = |property: Property, text: &str| property.apply(text, scratch, context);
        let mut texts = vec![None; self.longhands.len()];
        match self.syntax {
            Syntax::Same => texts.fill(Some(value)),
            Syntax::Sides => {
                let given: Vec<_> = (0..parts.len()).map(|part| Some(span(part, part + 1))).collect();
                texts.copy_from_slice(
                    &four_sides(&given).filter(|_| given.len() <= self.longhands.len())?[..self.longhands.len()],
                );
            }
            Syntax::AnyOrder(run) => {
                let mut first = 0;
                while first < parts.len().max(1) {
                    // The longest stretch wins, so that `underline overline` is one value.
                    let stretches = (first + 1..=parts.len()).rev();
                    let mut choices =
                        stretches.flat_map(|end| (0..texts.len()).step_by(run).map(move |index| (end, index)));
                    let is_taken = |&(end, index): &(usize, usize)| {
                        texts[index].is_none() && accepts(self.longhands[index], span(first, end))
                    };
                    let (end, index) = choices.find(is_taken).filter(|_| parts.len() < MAX_PARTS)?;
                    texts[index..index + run].fill(Some(span(first, end)));
                    first = end;
                }
            }
            Syntax::Font => {
                const SIZE: usize = 4;
                let part = |index: usize| (index < parts.len()).then(|| span(index, index + 1));
                let mut next = 0;
                while let Some(text) = part(next)
                    && let Some(index) =
                        (0..SIZE).find(|&index| texts[index].is_none() && accepts(self.longhands[index], text))
                {
                    texts[index] = Some(text).filter(|text| !text.eq_ignore_ascii_case("normal"));
                    next += 1;
                }
                texts[SIZE] = Some(part(next)?);
                if part(next + 1)? == "/" {
                    next += 2;
                    texts[SIZE + 1] = Some(part(next)?);
                }
                texts[SIZE + 2] = Some(&value[parts.get(next + 1)?.0..]);
            }
            Syntax::Flex if value.eq_ignore_ascii_case("none") => texts = vec![Some("0"), Some("0"), None],
            Syntax::Flex => {
                for text in (0..parts.len()).map(|part| span(part, part + 1)) {
                    let index = (0..texts.len())
                        .find(|&index| texts[index].is_none() && accepts(self.longhands[index], text))?;
                    texts[index] = Some(text);
                }
                texts = texts.into_iter().zip(["1", "1", "0%"]).map(|(text, omitted)| text.or(Some(omitted))).collect();
            }
        }
        let is_valid =
            self.longhands.iter().zip(&texts).all(|(&property, text)| text.is_none_or(|text| accepts(property, text)));
        is_valid.then_some(texts)
    }
}

/// Where each of the first tokens of `value` starts and ends. A function is one token with all that it holds.
fn parts(value: &str) -> Vec<(usize, usize)> {
    let mut input = Input::new(value);
    let part = || {
        input.skip_whitespace();
        let start = input.position().byte_index();
        if let Token::Function(_) = input.next().ok()? {
            input.inside(|input| {
                input.skip_rest();
                Some(())
            });
        }
        Some((start, input.position().byte_index()))
    };
    std::iter::from_fn(part).take(MAX_PARTS).collect()
}
