//! The values of the properties that lay out HTML.

use taffy::{AlignContent, AlignItems, AlignmentSafety, BoxSizing, FlexDirection, FlexWrap, Position};

use super::keywords::keywords;
use super::{Context, Extent, Input, InputExt, Length, Parse, Pixels};

keywords!(impl BoxSizing { "content-box" => Self::ContentBox, "border-box" => Self::BorderBox });
keywords!(impl FlexWrap { "nowrap" => Self::NoWrap, "wrap" => Self::Wrap, "wrap-reverse" => Self::WrapReverse });
keywords!(impl FlexDirection {
    "row" => Self::Row,
    "column" => Self::Column,
    "row-reverse" => Self::RowReverse,
    "column-reverse" => Self::ColumnReverse,
});
keywords!(impl Position {
    "static" | "sticky" => Self::Static,
    "relative" => Self::Relative,
    "absolute" | "fixed" => Self::Absolute,
});
keywords!(impl AlignItems {
    "normal" => Self::NORMAL,
    "stretch" => Self::STRETCH,
    "center" => Self::CENTER,
    "start" | "self-start" => Self::START,
    "end" | "self-end" => Self::END,
    "flex-start" => Self::FLEX_START,
    "flex-end" => Self::FLEX_END,
    "baseline" => Self::BASELINE,
});
keywords!(impl AlignContent {
    "normal" => Self::NORMAL,
    "stretch" => Self::STRETCH,
    "center" => Self::CENTER,
    "start" | "left" => Self::START,
    "end" | "right" => Self::END,
    "flex-start" => Self::FLEX_START,
    "flex-end" => Self::FLEX_END,
    "space-between" => Self::SPACE_BETWEEN,
    "space-around" => Self::SPACE_AROUND,
    "space-evenly" => Self::SPACE_EVENLY,
});
keywords!(impl AlignmentSafety { "safe" => Self::Safe, "unsafe" => Self::Unsafe });

/// An alignment, with what to do if the content overflows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Aligned<T>(pub T, pub AlignmentSafety);

impl<T> Aligned<T> {
    pub const fn new(alignment: T) -> Self {
        Self(alignment, AlignmentSafety::Default)
    }
}

impl<T: Parse> Parse for Aligned<T> {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let safety = input.optional(context).unwrap_or(AlignmentSafety::Default);
        Some(Self(T::parse(input, context)?, safety))
    }
}

keywords!(enum TextAlign {
    "start" => Start,
    "end" => End,
    "left" | "-webkit-left" => Left,
    "right" | "-webkit-right" => Right,
    "center" => Center,
    "-webkit-center" => CenterBlocks,
    "justify" => Justify,
});
keywords!(
    /// Whether a word may be broken, as `overflow-wrap` and `word-break` say.
    enum WordBreak {
        "normal" | "keep-all" => Never,
        "break-word" => IfTooLong,
        "anywhere" => IfTooLongOrShrunk,
        "break-all" => Anywhere,
    }
);
keywords!(enum LineStyle {
    "none" | "hidden" => None,
    "solid" | "groove" | "ridge" => Solid,
    "inset" => Inset,
    "outset" => Outset,
    "double" => Double,
    "dashed" | "wavy" => Dashed,
    "dotted" => Dotted,
});
keywords!(enum TextOverflow { "clip" => Clip, "ellipsis" => Ellipsis });
keywords!(enum BorderCollapse { "separate" => Separate, "collapse" => Collapse });
keywords!(enum ListPosition { "outside" => Outside, "inside" => Inside });
keywords!(enum ListStyle {
    "none" => None,
    "disc" => Disc,
    "circle" => Circle,
    "square" => Square,
    "decimal" => Decimal,
    "lower-alpha" | "lower-latin" => LowerAlpha,
    "upper-alpha" | "upper-latin" => UpperAlpha,
    "lower-roman" => LowerRoman,
    "upper-roman" => UpperRoman,
});
keywords!(
    /// Keywords of `background` that change nothing for a colour or a gradient that fills its box.
    enum BackgroundKeyword {
        "repeat" | "no-repeat" | "repeat-x" | "repeat-y" | "scroll" | "border-box" | "padding-box" | "center" => Any,
    }
);

/// The strings of a `content` property, joined.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GeneratedText(pub std::rc::Rc<str>);

impl Parse for GeneratedText {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        let mut text = input.expect_string().ok()?.to_string();
        while let Some(more) = input.attempt(|input| input.expect_string_cloned().ok()) {
            text += &more;
        }
        Some(Self(text.into()))
    }
}

/// The width of a border in pixels. Browsers round it down to a whole pixel, but not to nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BorderWidth(pub f64);

impl Parse for BorderWidth {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let named = [("thin", 1.0), ("medium", 3.0), ("thick", 5.0)].into_iter().find(|(name, _)| input.keyword(name));
        let width = named.map(|(_, width)| width).or_else(|| Some(Pixels::parse(input, context)?.0))?;
        (width >= 0.0).then(|| Self(if width == 0.0 { 0.0 } else { width.floor().max(1.0) }))
    }
}

/// The width or height of a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BoxSize {
    Auto,
    Length(Length),
    MinContent,
    MaxContent,
    FitContent,
}

impl BoxSize {
    pub fn length(self) -> Option<Length> {
        if let Self::Length(length) = self { Some(length) } else { None }
    }
}

impl Parse for BoxSize {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let keywords = [
            ("auto", Self::Auto),
            ("none", Self::Auto),
            ("min-content", Self::MinContent),
            ("max-content", Self::MaxContent),
            ("fit-content", Self::FitContent),
        ];
        let named = keywords.into_iter().find(|(name, _)| input.keyword(name));
        named.map(|(_, size)| size).or_else(|| Some(Self::Length(Extent::parse(input, context)?.0)))
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        Extent::parse_plain(text, context).map(|extent| Self::Length(extent.0))
    }
}
