//! Text to an XML tree, within a limit on what entities expand to.

use std::collections::{HashMap, HashSet};

use memchr::{memchr_iter, memmem};
use roxmltree::{Document, ParsingOptions};

use crate::limits::MAX_NODES;
use crate::{Error, LimitError, Limits};

/// Parses an XML document. External entities are never read.
pub(crate) fn parse<'a>(text: &'a str, limits: &Limits) -> Result<Document<'a>, Error> {
    /// Each attribute takes 72 bytes in the tree, so a file may have one for this many bytes of its limit.
    const BYTES_AN_ATTRIBUTE: u64 = 32;
    let entities = Entities::of(text);
    if entities.total(text, <[u8]>::len) > limits.file_bytes {
        return Err(LimitError::EntityBytes(limits.file_bytes).into());
    }
    // An attribute takes five bytes at the least, so most files are too short to be worth counting.
    let most_attributes = entities.total(text, <[u8]>::len) / 5;
    let is_past = |count: u64| count > limits.file_bytes / BYTES_AN_ATTRIBUTE;
    let has_too_many =
        is_past(most_attributes) && is_past(entities.total(text, |piece| memchr_iter(b'=', piece).count()));
    // Each element that declares a namespace gets its own list of all those in scope, at two bytes each.
    let namespace_bytes = || {
        let declarations = entities.total(text, |piece| memmem::find_iter(piece, "xmlns").count());
        declarations.saturating_mul(2 * namespace_prefixes(text))
    };
    if has_too_many || namespace_bytes() > limits.file_bytes {
        return Err(LimitError::Attributes(limits.file_bytes).into());
    }
    let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, entity_resolver: None };
    Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => LimitError::Nodes(MAX_NODES).into(),
        error => Error::Xml(error),
    })
}

/// How many different namespace prefixes `text` declares, or 2^16 if that is fewer: roxmltree takes no more.
fn namespace_prefixes(text: &str) -> u64 {
    const PREFIX_BYTES: usize = 64;
    let mut prefixes = HashSet::new();
    for start in memmem::find_iter(text.as_bytes(), "xmlns:") {
        let rest = &text.as_bytes()[start..];
        // A name that does not end soon counts as a new one.
        prefixes
            .insert(rest.iter().take(PREFIX_BYTES).position(|&byte| byte == b'=').map(|end| &rest[..end]).ok_or(start));
        if prefixes.len() == 1 << 16 {
            break;
        }
    }
    prefixes.len() as u64
}

/// The name and value of each entity. roxmltree bounds how deep they nest, but not how often a large one is used.
struct Entities<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Entities<'a> {
    fn of(text: &'a str) -> Self {
        const OPENING: &str = "<!ENTITY";
        Self(
            memmem::find_iter(text.as_bytes(), OPENING)
                .filter_map(|start| declaration(&text[start + OPENING.len()..]))
                .collect(),
        )
    }

    /// An upper bound on what `count` would find in `text` with its entities replaced.
    fn total(&self, text: &str, count: impl Fn(&[u8]) -> usize) -> u64 {
        const ROXMLTREE_MAX_NESTING: usize = 10;
        if self.0.is_empty() {
            return count(text.as_bytes()) as u64;
        }
        let total = |text: &str, totals: &HashMap<&str, u64>| {
            let references = text.split('&').skip(1).filter_map(|rest| totals.get(rest.split_once(';')?.0));
            references.fold(count(text.as_bytes()) as u64, |sum, &more| sum.saturating_add(more))
        };
        let mut totals = HashMap::new();
        for _ in 0..ROXMLTREE_MAX_NESTING {
            for &(name, value) in &self.0 {
                let found = total(value, &totals);
                let known = totals.entry(name).or_insert(0);
                *known = found.max(*known);
            }
        }
        total(text, &totals)
    }
}

/// The name and value of the entity whose declaration goes on with `rest`.
fn declaration(rest: &str) -> Option<(&str, &str)> {
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '%');
    let (name, rest) = rest.split_at(rest.find(|c: char| c.is_ascii_whitespace() || c == '<')?);
    let rest = rest.trim_ascii_start();
    let quote = rest.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    Some((name, rest[1..].split_once(quote)?.0))
}
