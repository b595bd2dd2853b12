//! Bytes to an XML tree, within a limit on what compression and entities expand to.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;

use memchr::memmem;
use usvg::roxmltree::{self, Document, ParsingOptions};

use super::{Error, LimitError, Limits};

pub(super) const SVG_NAMESPACE: &str = "http://www.w3.org/2000/svg";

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
    if size_with_entities(text) > limits.file_bytes {
        return Err(LimitError::EntityBytes(limits.file_bytes).into());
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

/// An upper bound on the length of `text` once its entities are replaced.
///
/// roxmltree bounds how deep entities nest, but not how often a large one is used.
fn size_with_entities(text: &str) -> u64 {
    const ROXMLTREE_MAX_NESTING: usize = 10;
    let declarations: Vec<_> = memmem::find_iter(text.as_bytes(), DECLARATION)
        .filter_map(|start| declaration(&text[start + DECLARATION.len()..]))
        .collect();
    if declarations.is_empty() {
        return text.len() as u64;
    }
    let mut sizes = HashMap::new();
    let size = |text: &str, sizes: &HashMap<&str, u64>| {
        let references = text.split('&').skip(1).filter_map(|rest| sizes.get(rest.split_once(';')?.0));
        references.fold(text.len() as u64, |total, &size| total.saturating_add(size))
    };
    for _ in 0..ROXMLTREE_MAX_NESTING {
        for &(name, value) in &declarations {
            let expanded = size(value, &sizes);
            let known = sizes.entry(name).or_insert(0);
            *known = expanded.max(*known);
        }
    }
    size(text, &sizes)
}

const DECLARATION: &str = "<!ENTITY";

/// The name and value of the entity whose declaration goes on with `rest`.
fn declaration(rest: &str) -> Option<(&str, &str)> {
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '%');
    let (name, rest) = rest.split_at(rest.find(|c: char| c.is_ascii_whitespace() || c == '<')?);
    let rest = rest.trim_ascii_start();
    let quote = rest.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    Some((name, rest[1..].split_once(quote)?.0))
}
