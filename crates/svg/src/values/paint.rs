//! The values of `fill`, `stroke` and the properties that go with them.

use std::rc::Rc;

use super::{ColorValue, Context, Input, InputExt, Length, LengthList, Parse};
use crate::dom::ElementId;

/// A `url()` that should name an element of the document.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Link {
    Element(ElementId),
    /// It names nothing here. This is its text.
    Broken(Rc<str>),
}

impl Link {
    fn to(url: &str, context: &Context) -> Self {
        context
            .dom
            .and_then(|dom| dom.by_url(url))
            .map_or_else(|| Self::Broken(url.into()), |found| Self::Element(found.id))
    }
}

impl Parse for Link {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        Some(Self::to(&input.expect_url().ok()?, context))
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        let url = text.strip_prefix("url(")?.strip_suffix(')')?;
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'#' | b'-' | b'_' | b'.');
        url.bytes().all(is_plain).then(|| Self::to(url, context))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Paint {
    None,
    Color(ColorValue),
    /// A gradient or a pattern, and the colour to use if it cannot be.
    Server(Link, Option<ColorValue>),
    ContextFill,
    ContextStroke,
}

impl Parse for Paint {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let keywords =
            [("none", Self::None), ("context-fill", Self::ContextFill), ("context-stroke", Self::ContextStroke)];
        if let Some(color) = input.optional(context) {
            return Some(Self::Color(color));
        }
        if let Some((_, paint)) = keywords.into_iter().find(|(keyword, _)| input.keyword(keyword)) {
            return Some(paint);
        }
        let link = Link::parse(input, context)?;
        let transparent = ColorValue::Color(drypoint_scene::Color::TRANSPARENT);
        Some(Self::Server(link, if input.keyword("none") { Some(transparent) } else { input.optional(context) }))
    }

    #[inline]
    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        if text == "none" {
            return Some(Self::None);
        }
        let server = || Link::parse_plain(text, context).map(|link| Self::Server(link, None));
        ColorValue::parse_plain(text, context).map(Self::Color).or_else(server)
    }
}

/// The lengths of dashes and gaps in turn.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dashes(pub Rc<[Length]>);

impl Dashes {
    fn checked(LengthList(lengths): LengthList) -> Option<Self> {
        (!lengths.is_empty() && lengths.iter().all(|length| !length.is_negative())).then(|| Self(lengths.into()))
    }
}

impl Parse for Dashes {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        Self::checked(LengthList::parse(input, context)?)
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        Self::checked(LengthList::parse_plain(text, context)?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PaintStep {
    Fill,
    Stroke,
    Markers,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PaintOrder(pub [PaintStep; 3]);

impl PaintOrder {
    pub const NORMAL: Self = Self([PaintStep::Fill, PaintStep::Stroke, PaintStep::Markers]);
}

impl Parse for PaintOrder {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        let Self(mut order) = Self::NORMAL;
        if input.keyword("normal") {
            return Some(Self(order));
        }
        let name = |step| match step {
            PaintStep::Fill => "fill",
            PaintStep::Stroke => "stroke",
            PaintStep::Markers => "markers",
        };
        // Each step that is named moves to the front of those that are left, which keep their order.
        let mut placed = 0;
        while let Some(index) = (placed..order.len()).find(|&index| input.keyword(name(order[index]))) {
            order[placed..=index].rotate_right(1);
            placed += 1;
        }
        (placed > 0).then_some(Self(order))
    }
}
