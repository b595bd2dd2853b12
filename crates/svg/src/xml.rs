//! Bytes to an XML tree, within a limit on what compression and entities expand to.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::Read;

use memchr::{memchr_iter, memmem};
use usvg::roxmltree::{self, Document, ParsingOptions};

use super::{Error, LimitError, Limits};

const SVG_NAMESPACE: &str = "http://www.w3.org/2000/svg";

/// The text of an SVG file, inflated if it is SVGZ.
pub(super) fn text<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Cow<'a, str>, Error> {
    const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
    let within_limit = |bytes: &[u8]| match bytes.len() as u64 <= limits.file_bytes {
        true => Ok(()),
        false => Err(LimitError::FileBytes(limits.file_bytes)),
    };
    if !bytes.starts_with(&GZIP_MAGIC) {
        within_limit(bytes)?;
        return Ok(str::from_utf8(bytes).map_err(Error::Encoding)?.into());
    }
    let mut inflated = Vec::new();
    let mut reader = flate2::read::GzDecoder::new(bytes).take(limits.file_bytes.saturating_add(1));
    reader.read_to_end(&mut inflated).map_err(Error::Gzip)?;
    within_limit(&inflated)?;
    Ok(String::from_utf8(inflated).map_err(|error| Error::Encoding(error.utf8_error()))?.into())
}

/// Parses an XML document whose root is an SVG element. External entities are never read.
pub(super) fn parse<'a>(text: &'a str, limits: &Limits) -> Result<Document<'a>, Error> {
    /// usvg stops at a million elements. This leaves room for the text and comments between them.
    const MAX_NODES: u32 = 4_000_000;
    /// Each attribute takes 72 bytes in the tree, so a file may have one for this many bytes of its limit.
    const BYTES_AN_ATTRIBUTE: u64 = 32;
    let entities = Entities::of(text);
    if entities.total(text, <[u8]>::len) > limits.file_bytes {
        return Err(LimitError::EntityBytes(limits.file_bytes).into());
    }
    let attributes = entities.total(text, |piece| memchr_iter(b'=', piece).count());
    // Each element that declares a namespace gets its own list of all those in scope, at two bytes each.
    let declarations = entities.total(text, |piece| memmem::find_iter(piece, "xmlns").count());
    let namespace_bytes = declarations.saturating_mul(2 * namespace_prefixes(text));
    if attributes > limits.file_bytes / BYTES_AN_ATTRIBUTE || namespace_bytes > limits.file_bytes {
        return Err(LimitError::Attributes(limits.file_bytes).into());
    }
    let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, entity_resolver: None };
    let document = Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => LimitError::Elements(limits.depth).into(),
        error => Error::Xml(error),
    })?;
    match document.root_element() {
        root if svg_name(root) == Some("svg") => Ok(document),
        root => Err(Error::NotSvg(root.tag_name().name().into())),
    }
}

/// The name of `node`, if it is an SVG element. One with no namespace counts, as it does for usvg.
pub(super) fn svg_name<'a>(node: roxmltree::Node<'a, '_>) -> Option<&'a str> {
    let name = node.tag_name();
    (node.is_element() && matches!(name.namespace(), None | Some(SVG_NAMESPACE))).then(|| name.name())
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
