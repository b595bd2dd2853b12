//! The types of CSS values and SVG attributes, and their parsers.
//!
//! A value is parsed from its text straight to its computed form, in a [`Context`] that knows the font size and the
//! current colour. Only percentages are left to be resolved where the value is used.

mod basic_shape;
mod calc;
mod color;
mod effects;
mod font;
mod gradient;
mod input;
mod keywords;
mod layout;
mod length;
pub(crate) mod number;
mod paint;
mod transform;

use drypoint_scene::Color;
use drypoint_scene::kurbo::Size;

pub(crate) use self::basic_shape::*;
pub use self::color::parse_color;
pub(crate) use self::color::{ColorSchemes, ColorValue, CurrentColor};
pub(crate) use self::effects::*;
pub(crate) use self::font::*;
pub(crate) use self::gradient::*;
pub(crate) use self::input::{Input, InputExt};
pub(crate) use self::keywords::*;
pub(crate) use self::layout::*;
pub(crate) use self::length::*;
pub(crate) use self::paint::*;
pub(crate) use self::transform::*;
use crate::dom::Dom;

/// What values are relative to.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// The document in which URLs are looked up.
    pub dom: Option<&'a Dom<'a>>,
    /// Pixels in an inch.
    pub dpi: f64,
    /// The size of the image in CSS pixels, for viewport units.
    pub page: Size,
    /// What a percentage is taken to be of when `min()`, `max()` or `clamp()` must compare it with a length.
    pub percent_basis: f64,
    /// The element's font size. While that is being computed it is the parent's, as is the weight.
    pub font_size: f64,
    pub font_weight: f32,
    pub root_font_size: f64,
    /// The size that `medium` stands for.
    pub default_font_size: f64,
    /// Gives the x-height and the width of a zero, in ems. They are seldom needed, and loading a font is slow.
    pub font_units: &'a dyn Fn() -> [f64; 2],
    /// What `currentColor` stands for.
    pub color: Color,
    /// True if `light-dark()` takes its second colour.
    pub is_dark: bool,
    /// True if a bare number is a length in pixels, as it is in SVG's attributes.
    pub allows_unitless: bool,
}

impl Context<'_> {
    /// The context of a value that is outside any document.
    pub const DETACHED: Context<'static> = Context {
        dom: None,
        dpi: 96.0,
        page: Size::ZERO,
        percent_basis: 0.0,
        font_size: 16.0,
        font_weight: 400.0,
        root_font_size: 16.0,
        default_font_size: 16.0,
        font_units: &|| [0.5; 2],
        color: Color::BLACK,
        is_dark: false,
        allows_unitless: true,
    };

    pub fn with_unitless(&self, allows_unitless: bool) -> Self {
        Self { allows_unitless, ..*self }
    }
}

/// A type of value.
pub(crate) trait Parse: Sized {
    /// Reads one value from the start of `input`.
    fn parse(input: &mut Input, context: &Context) -> Option<Self>;

    /// Reads the commonest forms of the value without tokenizing. `None` only means that [`Parse::parse`] must decide.
    #[inline]
    fn parse_plain(_text: &str, _context: &Context) -> Option<Self> {
        None
    }
}

/// Reads all of `text` as one value.
#[inline]
pub(crate) fn parse<T: Parse>(text: &str, context: &Context) -> Option<T> {
    T::parse_plain(text, context).or_else(|| parse_tokens(text, context))
}

#[inline(never)]
fn parse_tokens<T: Parse>(text: &str, context: &Context) -> Option<T> {
    let mut input = Input::new(text);
    T::parse(&mut input, context).filter(|_| input.is_exhausted())
}

/// `none`, or a value.
impl<T: Parse> Parse for Option<T> {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        if input.keyword("none") { Some(None) } else { T::parse(input, context).map(Some) }
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        if text == "none" { Some(None) } else { T::parse_plain(text, context).map(Some) }
    }
}

/// `auto` or `normal`, or a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OrAuto<T>(pub Option<T>);

impl<T: Parse> Parse for OrAuto<T> {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let is_auto = input.keyword("auto") || input.keyword("normal");
        Some(Self(if is_auto { None } else { Some(T::parse(input, context)?) }))
    }

    fn parse_plain(text: &str, context: &Context) -> Option<Self> {
        T::parse_plain(text, context).map(Some).map(Self)
    }
}

/// Values with commas between them.
impl<T: Parse> Parse for std::rc::Rc<[T]> {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        input.comma_list(|input| T::parse(input, context)).map(Into::into)
    }
}
