//! The conditions of `@media` and `@supports`. The medium is a colour screen of the image's size, with no pointer.

use cssparser::{Delimiter, ParseError, Token, match_ignore_ascii_case};

use super::declaration::Name;
use super::properties::Style;
use super::selector::parse_selectors;
use super::variables::has_variable;
use crate::values::{Context, Input, InputExt, Parse, Pixels};

/// Whether a list of media queries matches. `context` holds the image's size and whether dark is preferred.
pub(super) fn media_matches(input: &mut Input, context: &Context) -> bool {
    let mut matches = input.is_exhausted();
    while !input.is_exhausted() {
        let query = |input: &mut Input| media_query(input, context).ok_or(ParseError::<()>::unexpected_token());
        matches |= input.parse_until_after(Delimiter::Comma, query) == Ok(true);
    }
    matches
}

fn media_query(input: &mut Input, context: &Context) -> Option<bool> {
    let feature = |input: &mut Input| media_feature(input, context);
    if let Some(matches) = input.attempt(|input| condition(input, &feature)) {
        return Some(matches);
    }
    let is_negated = !input.keyword("only") && input.keyword("not");
    let medium = input.identifier()?;
    let is_screen = medium.eq_ignore_ascii_case("screen") || medium.eq_ignore_ascii_case("all");
    let meets_condition = !input.keyword("and") || condition(input, &feature)?;
    Some(is_negated != (is_screen && meets_condition))
}

/// Reads tests in brackets that are joined by `not`, `and` or `or`.
fn condition(input: &mut Input, test: &dyn Fn(&mut Input) -> Option<bool>) -> Option<bool> {
    let term = |input: &mut Input| match input.next().ok()?.clone() {
        Token::ParenthesisBlock => {
            let inner = |input: &mut Input| input.attempt(|input| condition(input, test)).or_else(|| test(input));
            Some(input.inside(inner).unwrap_or(false))
        }
        Token::Function(name) => Some(
            name.eq_ignore_ascii_case("selector") && input.inside(|input| parse_selectors(input, &[], None)).is_some(),
        ),
        _ => None,
    };
    if input.keyword("not") {
        return Some(!term(input)?);
    }
    let mut result = term(input)?;
    while input.keyword("and") {
        result &= term(input)?;
    }
    while input.keyword("or") {
        result |= term(input)?;
    }
    Some(result)
}

fn media_feature(input: &mut Input, context: &Context) -> Option<bool> {
    // The form `400px <= width`, which another comparison may follow.
    let lower_bound = input.attempt(|input| Some((feature_value(input, context)?, comparison(input)?)));
    let name = input.identifier()?.to_ascii_lowercase();
    let name = name.trim_start_matches("-webkit-");
    let page = context.page;
    let actual = match name.trim_start_matches("min-").trim_start_matches("max-").trim_start_matches("device-") {
        "width" => page.width,
        "height" => page.height,
        "aspect-ratio" => page.width / page.height,
        "resolution" | "pixel-ratio" => 1.0,
        "color" => 8.0,
        "monochrome" | "color-index" | "grid" => 0.0,
        _ => return keyword_feature(name, input, context),
    };
    if input.take_if(|token| *token == Token::Colon) {
        let value = feature_value(input, context)?;
        return Some(match name.get(..4) {
            Some("min-") => actual >= value,
            Some("max-") => actual <= value,
            _ => actual == value,
        });
    }
    let meets_lower = lower_bound.map(|(value, holds)| holds(&value, &actual));
    let meets_upper = input.attempt(|input| Some(comparison(input)?(&actual, &feature_value(input, context)?)));
    Some(meets_lower.into_iter().chain(meets_upper).reduce(|a, b| a && b).unwrap_or(actual != 0.0))
}

fn keyword_feature(name: &str, input: &mut Input, context: &Context) -> Option<bool> {
    let actual = match name {
        "prefers-color-scheme" if context.is_dark => "dark",
        "prefers-color-scheme" => "light",
        "orientation" if context.page.width > context.page.height => "landscape",
        "orientation" => "portrait",
        "color-gamut" => "srgb",
        "dynamic-range" => "standard",
        "prefers-reduced-motion" | "prefers-contrast" | "prefers-reduced-transparency" => "no-preference",
        "hover" | "any-hover" | "pointer" | "any-pointer" | "forced-colors" | "scripting" | "inverted-colors" => "none",
        _ => return None,
    };
    if input.take_if(|token| *token == Token::Colon) {
        return Some(input.identifier()?.eq_ignore_ascii_case(actual));
    }
    Some(!matches!(actual, "none" | "no-preference"))
}

/// Reads a length in pixels, a ratio, or a resolution in dots for each pixel.
fn feature_value(input: &mut Input, context: &Context) -> Option<f64> {
    let resolution = input.attempt(|input| {
        let Token::Dimension { value, unit, .. } = input.next().ok()? else { return None };
        let scale = match_ignore_ascii_case! { unit, "dppx" | "x" => 1.0, "dpi" => 1.0 / 96.0, "dpcm" => 2.54 / 96.0, _ => return None };
        Some(f64::from(*value) * scale)
    });
    let value = resolution.or_else(|| Some(Pixels::parse(input, context)?.0))?;
    Some(if input.delimiter('/') { value / f64::parse(input, context)? } else { value })
}

fn comparison(input: &mut Input) -> Option<fn(&f64, &f64) -> bool> {
    match (['<', '>'].into_iter().find(|&sign| input.delimiter(sign)), input.delimiter('=')) {
        (Some('<'), false) => Some(f64::lt),
        (Some('<'), true) => Some(f64::le),
        (Some(_), false) => Some(f64::gt),
        (Some(_), true) => Some(f64::ge),
        (None, is_equal) => is_equal.then_some(f64::eq),
    }
}

/// Whether the condition of an `@supports` rule holds.
pub(super) fn supports(input: &mut Input, context: &Context) -> Option<bool> {
    condition(input, &|input| {
        let name = input.identifier()?;
        input.expect_colon().ok()?;
        let start = input.position();
        input.skip_rest();
        let value = input.slice_from(start).trim_ascii();
        let mut scratch = Style::initial();
        Some(match Name::from_css(&name)? {
            Name::Unsupported(_) => false,
            Name::Variable(_) => true,
            _ if has_variable(value) => true,
            Name::Longhand(property) => property.apply(value, &mut scratch, context),
            Name::Shorthand(shorthand) => shorthand.expand(value, &mut scratch, context).is_some(),
        })
    })
}
