//! `@font-face` rules.

use std::ops::RangeInclusive;

use cssparser::{CowRcStr, Delimiter, ParseError, UnicodeRange, match_ignore_ascii_case};
use drypoint_text::{Family, FontStyle, WebFont, WebFontSource};

use crate::error::Result;
use crate::links::{self, Sandbox};
use crate::session::Session;
use crate::values::{self, Context, FontStretch, FontWeight, Input, InputExt, Parse};

enum Source<'a> {
    Url(CowRcStr<'a>),
    Local(String),
}

#[derive(Default)]
pub(super) struct FontFace<'a> {
    pub family: String,
    sources: Vec<Source<'a>>,
    weight: Option<[f32; 2]>,
    stretch: Option<[f32; 2]>,
    style: Option<FontStyle>,
    unicode_ranges: Vec<RangeInclusive<u32>>,
}

impl<'a> FontFace<'a> {
    /// Reads the block of the rule. An invalid descriptor is dropped.
    pub fn parse(input: &mut Input<'a>, context: &Context) -> Self {
        let mut face = Self::default();
        while !input.is_exhausted() {
            let descriptor =
                |input: &mut Input<'a>| face.descriptor(input, context).ok_or(ParseError::<()>::unexpected_token());
            let _ = input.parse_until_after(Delimiter::Semicolon, descriptor);
        }
        face
    }

    fn descriptor(&mut self, input: &mut Input<'a>, context: &Context) -> Option<()> {
        fn range<T: Parse>(input: &mut Input, context: &Context, value: fn(&T) -> f32) -> Option<[f32; 2]> {
            let ends = input.repeated(context, 2);
            Some([value(ends.first()?), value(ends.last()?)])
        }
        let name = input.identifier()?;
        input.expect_colon().ok()?;
        match_ignore_ascii_case! { &name,
            "font-family" => self.family = family_name(input)?,
            "font-weight" => self.weight = range(input, context, |weight: &FontWeight| weight.0),
            "font-stretch" => self.stretch = range(input, context, |stretch: &FontStretch| stretch.0),
            "font-style" => self.style = input.optional(context),
            "src" => self.sources = input.parse_comma_separated_ignoring_errors(|input| {
                source(input).ok_or(ParseError::<()>::unexpected_token())
            }),
            "unicode-range" => {
                let range = |input: &mut Input| UnicodeRange::parse(input).ok().map(|range| range.start..=range.end);
                self.unicode_ranges = input.comma_list(range)?;
            },
            _ => return None,
        }
        Some(())
    }

    /// The font with the bytes of its sources. One on the network, or outside the sandbox, is left out.
    pub fn load(&self, session: &Session, sandbox: Sandbox) -> Result<WebFont> {
        let mut sources = Vec::new();
        for source in &self.sources {
            sources.extend(match source {
                Source::Local(name) => Some(WebFontSource::Local(name.clone())),
                Source::Url(url) if links::is_data_url(url) => links::decode_data_url(url).map(WebFontSource::Data),
                Source::Url(url) => {
                    let path = sandbox.find(url.split(['#', '?']).next().unwrap_or_default());
                    let bytes = path.map(|path| session.read(path)).transpose()?;
                    // Many rules may name one file, and each gets a copy of it.
                    session.charge(bytes.as_ref().map_or(0, |bytes| bytes.len() as u64))?;
                    bytes.map(|bytes| WebFontSource::Data(bytes.to_vec()))
                }
            });
        }
        let Self { weight, stretch, style, .. } = *self;
        Ok(WebFont {
            family: self.family.clone(),
            sources,
            weight,
            stretch,
            style,
            unicode_ranges: self.unicode_ranges.clone(),
        })
    }
}

fn family_name(input: &mut Input) -> Option<String> {
    match values::family(input)? {
        Family::Named(name) => Some(name.into()),
        Family::Generic(_) => None,
    }
}

fn source<'a>(input: &mut Input<'a>) -> Option<Source<'a>> {
    if let Some(url) = input.attempt(|input| input.expect_url().ok()) {
        // The bytes tell the format, so the hints that may follow are not needed.
        input.skip_rest();
        return Some(Source::Url(url));
    }
    input.expect_function_matching("local").ok()?;
    input.inside(family_name).map(Source::Local)
}
