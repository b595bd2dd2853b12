//! Reading CSS tokens, with `None` for an invalid value.

use cssparser::{CowRcStr, ParseError, Token};

use super::{Context, Parse};

pub(crate) type Input<'i> = cssparser::Parser<'i>;

pub(crate) trait InputExt<'i> {
    /// Runs `read`, and goes back to where it started if it fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T>;

    /// Runs `read` on the inside of the function or the brackets that have just been opened. It must read all of it.
    fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T>;

    /// Takes the next token if `accepts` does.
    fn take_if(&mut self, accepts: impl FnOnce(&Token<'i>) -> bool) -> bool;

    fn identifier(&mut self) -> Option<CowRcStr<'i>>;

    /// Opens a function, and gives its name.
    fn function(&mut self) -> Option<CowRcStr<'i>>;

    fn keyword(&mut self, keyword: &str) -> bool {
        self.take_if(|token| matches!(token, Token::Ident(name) if name.eq_ignore_ascii_case(keyword)))
    }

    fn comma(&mut self) -> bool {
        self.take_if(|token| *token == Token::Comma)
    }

    fn delimiter(&mut self, delimiter: char) -> bool {
        self.take_if(|token| *token == Token::Delim(delimiter))
    }

    /// Reads one item or more, with commas between them.
    fn comma_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.comma() {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Reads a value if one comes next.
    fn optional<T: Parse>(&mut self, context: &Context) -> Option<T>;

    /// Reads as many values as come next, but no more than `most`.
    fn repeated<T: Parse>(&mut self, context: &Context, most: usize) -> Vec<T> {
        std::iter::from_fn(|| self.optional(context)).take(most).collect()
    }

    /// Passes over all that is left.
    fn skip_rest(&mut self);
}

impl<'i> InputExt<'i> for Input<'i> {
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.try_parse(|input| read(input).ok_or(())).ok()
    }

    fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.parse_nested_block(|input| read(input).ok_or(ParseError::<()>::unexpected_token())).ok()
    }

    fn take_if(&mut self, accepts: impl FnOnce(&Token<'i>) -> bool) -> bool {
        self.attempt(|input| accepts(input.next().ok()?).then_some(())).is_some()
    }

    fn identifier(&mut self) -> Option<CowRcStr<'i>> {
        self.expect_ident_cloned().ok()
    }

    fn function(&mut self) -> Option<CowRcStr<'i>> {
        self.expect_function().ok().cloned()
    }

    fn optional<T: Parse>(&mut self, context: &Context) -> Option<T> {
        self.attempt(|input| T::parse(input, context))
    }

    fn skip_rest(&mut self) {
        while self.next().is_ok() {}
    }
}
