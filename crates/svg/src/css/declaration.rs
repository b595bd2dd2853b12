//! Declarations: the name of a property, and the text of its value.

use cssparser::{
    AtRuleParser, CowRcStr, DeclarationParser, ParseError, ParserState, QualifiedRuleParser, RuleBodyItemParser,
    RuleBodyParser, Token,
};

use super::properties::{Phase, Property};
use super::shorthands::Shorthand;
use crate::values::{Input, InputExt};

/// Properties that change an image in a browser, and that are not drawn.
const UNSUPPORTED: [&str; 7] = ["all", "backdrop-filter", "offset", "offset-path", "outline", "perspective", "zoom"];

/// More such properties, which have no effect on SVG's own elements.
pub(super) const UNSUPPORTED_IN_HTML: [&str; 15] = [
    "-webkit-background-clip",
    "-webkit-line-clamp",
    "-webkit-text-fill-color",
    "-webkit-text-stroke",
    "aspect-ratio",
    "background-blend-mode",
    "background-clip",
    "background-size",
    "border-image",
    "column-count",
    "columns",
    "object-fit",
    "order",
    "text-emphasis",
    "text-underline-offset",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Name<'a> {
    Longhand(Property),
    Shorthand(&'static Shorthand),
    /// A custom property, with its two hyphens.
    Variable(&'a str),
    Unsupported(&'static str),
}

impl<'a> Name<'a> {
    /// `None` for a property that no browser knows, or that has no effect on a still image.
    #[inline]
    pub fn from_css(name: &'a str) -> Option<Self> {
        match Property::from_name(name) {
            Some(property) => Some(Self::Longhand(property)),
            None if name.starts_with("--") => Some(Self::Variable(name)),
            None if name.bytes().any(|byte| byte.is_ascii_uppercase()) => Name::known(&name.to_ascii_lowercase()),
            None => Name::known(name),
        }
    }

    fn known(name: &str) -> Option<Name<'static>> {
        let unsupported =
            || UNSUPPORTED.into_iter().chain(UNSUPPORTED_IN_HTML).find(|&known| known == name).map(Name::Unsupported);
        Shorthand::from_name(name)
            .map(Name::Shorthand)
            .or_else(|| Property::from_name(name).map(Name::Longhand))
            .or_else(unsupported)
    }

    /// The property that a presentation attribute of this name sets.
    #[inline]
    pub fn from_attribute(name: &str) -> Option<Self> {
        match Property::from_name(name) {
            Some(property) => property.is_attribute().then_some(Self::Longhand(property)),
            None => Shorthand::from_attribute(name).map(Self::Shorthand),
        }
    }

    pub fn as_str(self) -> &'a str {
        match self {
            Self::Longhand(property) => property.name(),
            Self::Shorthand(shorthand) => shorthand.name,
            Self::Variable(name) | Self::Unsupported(name) => name,
        }
    }

    pub fn longhands(&self) -> &[Property] {
        match self {
            Self::Longhand(property) => std::slice::from_ref(property),
            Self::Shorthand(shorthand) => shorthand.longhands,
            Self::Variable(_) | Self::Unsupported(_) => &[],
        }
    }

    /// A bit for each phase in which it sets something.
    #[inline]
    pub fn phases(&self) -> u8 {
        match self {
            Self::Longhand(property) => 1 << property.phase() as u8,
            Self::Shorthand(shorthand) => {
                shorthand.longhands.iter().fold(0, |bits, part| bits | 1 << part.phase() as u8)
            }
            Self::Variable(_) => 1 << Phase::Variables as u8,
            Self::Unsupported(_) => 1 << Phase::Rest as u8,
        }
    }
}

/// Where a declaration is written, which decides whether a bare number is a length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// A presentation attribute, or the `style` attribute of an SVG element.
    Attribute,
    /// A style sheet, or the `style` attribute of an HTML element.
    Css,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Declaration<'a> {
    pub name: Name<'a>,
    pub value: &'a str,
    pub origin: Origin,
    pub is_important: bool,
}

impl<'a> Declaration<'a> {
    /// What an attribute of HTML says about the property that has this name.
    pub fn hint(name: &'static str, value: &'a str) -> Option<Self> {
        Some(Self {
            name: Name::from_css(name)?,
            value: value.trim_ascii(),
            origin: Origin::Attribute,
            is_important: false,
        })
    }

    /// Reads the value of a declaration that starts at `start`, from just after its colon.
    pub(super) fn read(
        name: &str,
        input: &mut Input<'a>,
        start: &ParserState,
        origin: Origin,
    ) -> Result<Option<Self>, ParseError<()>> {
        let written_name = input.slice_from(start.position()).get(..name.len()).filter(|&written| written == name);
        let name = written_name.map_or_else(|| Name::known(&name.to_ascii_lowercase()), Name::from_css);
        input.skip_whitespace();
        let value_start = input.position();
        let (end, is_important) = loop {
            input.skip_whitespace();
            let position = input.position();
            match input.next() {
                Ok(Token::Delim('!')) => {
                    if input.keyword("important") && input.is_exhausted() {
                        break (position, true);
                    }
                }
                // Braces mean that this is a nested rule, such as `a:hover { ... }`.
                Ok(Token::CurlyBracketBlock) if !matches!(name, Some(Name::Variable(_))) => {
                    return Err(ParseError::unexpected_token());
                }
                Ok(_) => {}
                Err(_) => break (position, false),
            }
        };
        Ok(name.map(|name| Self { name, value: input.slice(value_start..end).trim_ascii(), origin, is_important }))
    }
}

/// Appends the declarations of a `style` attribute.
pub(crate) fn push_declarations<'a>(text: &'a str, origin: Origin, declarations: &mut Vec<Declaration<'a>>) {
    let first = declarations.len();
    if push_plain_declarations(text, origin, declarations).is_none() {
        declarations.truncate(first);
        push_tokenized_declarations(text, origin, declarations);
    }
}

/// Splits at semicolons, which is right unless there is a string, an escape, a comment, a block or `!important`.
fn push_plain_declarations<'a>(text: &'a str, origin: Origin, declarations: &mut Vec<Declaration<'a>>) -> Option<()> {
    const IS_SPECIAL: [bool; 256] = {
        let mut table = [false; 256];
        let mut special: &[u8] = b":;()\"'\\/{[!@";
        while let [byte, rest @ ..] = special {
            table[*byte as usize] = true;
            special = rest;
        }
        table
    };
    let mut push = |start: usize, colon: Option<usize>, end: usize| {
        if let Some(colon) = colon
            && let Some(name) = Name::from_css(text[start..colon].trim_ascii())
        {
            declarations.push(Declaration {
                name,
                value: text[colon + 1..end].trim_ascii(),
                origin,
                is_important: false,
            });
        }
    };
    let mut start = 0;
    let mut colon = None;
    let mut open_brackets = 0_usize;
    for (offset, byte) in text.bytes().enumerate().filter(|&(_, byte)| IS_SPECIAL[usize::from(byte)]) {
        match byte {
            b':' => colon = colon.or(Some(offset)),
            b';' if open_brackets == 0 => {
                push(start, colon.take(), offset);
                start = offset + 1;
            }
            b'(' => open_brackets += 1,
            b')' => open_brackets = open_brackets.checked_sub(1)?,
            _ => return None,
        }
    }
    push(start, colon, text.len());
    Some(())
}

fn push_tokenized_declarations<'a>(text: &'a str, origin: Origin, declarations: &mut Vec<Declaration<'a>>) {
    let mut input = Input::new(text);
    declarations.extend(RuleBodyParser::new(&mut input, &mut AttributeParser(origin)).flatten().flatten());
}

struct AttributeParser(Origin);

impl<'i> DeclarationParser<'i> for AttributeParser {
    type Declaration = Option<Declaration<'i>>;
    type Error = ();

    fn parse_value(
        &mut self,
        name: CowRcStr<'i>,
        input: &mut Input<'i>,
        start: &ParserState,
    ) -> Result<Self::Declaration, ParseError<()>> {
        Declaration::read(&name, input, start, self.0)
    }
}

impl<'i> AtRuleParser<'i> for AttributeParser {
    type Prelude = ();
    type AtRule = Option<Declaration<'i>>;
    type Error = ();
}

impl<'i> QualifiedRuleParser<'i> for AttributeParser {
    type Prelude = ();
    type QualifiedRule = Option<Declaration<'i>>;
    type Error = ();
}

impl<'i> RuleBodyItemParser<'i, Option<Declaration<'i>>, ()> for AttributeParser {
    fn parse_declarations(&self) -> bool {
        true
    }

    fn parse_qualified(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_at_semicolons_agrees_with_the_tokenizer() {
        let pieces = ["fill", "STROKE", "--a", "x", ":", ":", ";", ";", " ", "red", "rgb(", ")", "1,2", "#fff", "\n"];
        let mut random = fastrand::Rng::with_seed(5);
        let summary = |declarations: Vec<Declaration>| -> Vec<_> {
            declarations.iter().map(|found| (found.name.as_str().to_owned(), found.value.to_owned())).collect()
        };
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
            let mut either = Vec::new();
            let mut tokenized = Vec::new();
            push_declarations(&text, Origin::Css, &mut either);
            push_tokenized_declarations(&text, Origin::Css, &mut tokenized);
            // A custom property whose name is not an identifier cannot be referred to, so it does no harm.
            either.retain(|found| found.name.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
            assert_eq!(summary(either), summary(tokenized), "{text:?}");
        }
    }
}
