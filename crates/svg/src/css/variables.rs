//! Custom properties, and replacing `var()` by their values.

use std::rc::Rc;

use cssparser::Token;
use foldhash::HashMap;

use crate::error::Result;
use crate::limits::cost;
use crate::session::{Session, with_stack};
use crate::values::{Input, InputExt};

/// How many variables may each be defined by the next.
const MAX_CHAIN: usize = 128;

/// The custom properties that one element declares, over those that it inherits.
pub(crate) struct Variables {
    parent: Option<Rc<Variables>>,
    /// Each value has no `var()` left in it. `None` is an invalid value, which hides the inherited one.
    values: HashMap<Box<str>, Option<Rc<str>>>,
}

impl Variables {
    /// Resolves `declared`, in which a later declaration of a name overrides an earlier one.
    pub fn new<'a>(
        parent: Option<Rc<Self>>,
        declared: impl Iterator<Item = (&'a str, &'a str)>,
        session: &Session,
    ) -> Result<Self> {
        let mut pending: HashMap<_, _> = declared.collect();
        let mut names: Vec<_> = pending.keys().copied().collect();
        names.sort_unstable();
        let mut variables = Self { parent, values: HashMap::default() };
        for name in names {
            variables.resolve(name, &mut pending, 0, session)?;
        }
        Ok(variables)
    }

    /// The value of `name`, which is worked out now if it is still `pending`.
    fn resolve(
        &mut self,
        name: &str,
        pending: &mut HashMap<&str, &str>,
        depth: usize,
        session: &Session,
    ) -> Result<Option<Rc<str>>> {
        let inherits = |text: &str| text.eq_ignore_ascii_case("inherit") || text.eq_ignore_ascii_case("unset");
        if let Some(text) = pending.remove(name).filter(|text| !inherits(text)) {
            // It is invalid until it is resolved, which makes it invalid if it depends on itself.
            self.values.insert(name.into(), None);
            let value = if text.eq_ignore_ascii_case("initial") || depth > MAX_CHAIN {
                None
            } else if has_variable(text) {
                let mut lookup = |name: &str| with_stack(|| self.resolve(name, pending, depth + 1, session));
                substitute_with(text, &mut lookup, session)?.map(Rc::from)
            } else {
                Some(text.into())
            };
            self.values.insert(name.into(), value);
        }
        lookup(Some(self), name, session)
    }
}

fn lookup(variables: Option<&Variables>, name: &str, session: &Session) -> Result<Option<Rc<str>>> {
    for scope in std::iter::successors(variables, |scope| scope.parent.as_deref()) {
        session.charge(cost::STEP)?;
        if let Some(value) = scope.values.get(name) {
            return Ok(value.clone());
        }
    }
    Ok(None)
}

pub(super) fn has_variable(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'(', bytes).any(|open| bytes[open.saturating_sub(3)..open].eq_ignore_ascii_case(b"var"))
}

/// `text` with each `var()` replaced, or `None` if one has neither a value nor a fallback.
pub(super) fn substitute(text: &str, variables: Option<&Variables>, session: &Session) -> Result<Option<String>> {
    substitute_with(text, &mut |name| lookup(variables, name, session), session)
}

type Lookup<'a> = dyn FnMut(&str) -> Result<Option<Rc<str>>> + 'a;

fn substitute_with(text: &str, lookup: &mut Lookup, session: &Session) -> Result<Option<String>> {
    let mut substitution = Substitution { output: String::new(), lookup, session, outcome: Ok(()) };
    let is_valid = substitution.copy(&mut Input::new(text)).is_some();
    substitution.outcome.map(|()| is_valid.then(|| substitution.output.trim_ascii().into()))
}

struct Substitution<'a> {
    output: String,
    lookup: &'a mut Lookup<'a>,
    session: &'a Session<'a>,
    outcome: Result,
}

impl Substitution<'_> {
    fn copy(&mut self, input: &mut Input) -> Option<()> {
        loop {
            let start = input.position();
            match input.next_including_whitespace_and_comments() {
                Ok(Token::Function(name)) if name.eq_ignore_ascii_case("var") => {
                    input.inside(|input| self.variable(input))?
                }
                Ok(
                    opening @ (Token::Function(_)
                    | Token::ParenthesisBlock
                    | Token::SquareBracketBlock
                    | Token::CurlyBracketBlock),
                ) => {
                    let closing = match opening {
                        Token::SquareBracketBlock => ']',
                        Token::CurlyBracketBlock => '}',
                        _ => ')',
                    };
                    self.output += input.slice_from(start);
                    input.inside(|input| self.copy(input))?;
                    self.output.push(closing);
                }
                Ok(_) => self.output += input.slice_from(start),
                Err(_) => return Some(()),
            }
        }
    }

    fn variable(&mut self, input: &mut Input) -> Option<()> {
        let value = (self.lookup)(&input.identifier()?).and_then(|value| {
            self.session.charge(value.as_ref().map_or(0, |value| cost::PARSED_BYTE * value.len() as u64))?;
            Ok(value)
        });
        // The spaces keep the value's tokens apart from their neighbours.
        self.output.push(' ');
        match value.map_err(|error| self.outcome = Err(error)).ok()? {
            Some(value) => {
                self.output += &value;
                input.skip_rest();
            }
            None if input.comma() => self.copy(input)?,
            None => return None,
        }
        self.output.push(' ');
        Some(())
    }
}
