//! Naming the content that usvg would pass over without a word.

use memchr::memmem;
use usvg::roxmltree::{Document, Node};

use super::report::Report;
use super::xml::svg_name;

/// Properties that change a picture and that usvg ignores, each after the word that gives it away in a value.
const IGNORED_PROPERTIES: [(&str, &str); 5] = [
    ("non-scaling-stroke", "vector-effect"),
    ("fill-box", "transform-box"),
    ("bidi-override", "unicode-bidi"),
    ("rtl", "direction"),
    ("rect(", "clip"),
];

pub(super) fn report(document: &Document, report: &Report) {
    // Finding a line takes a pass over the text, so only the first few are named.
    const MAX_NAMED: usize = 10;
    for (node, finding) in document.descendants().filter_map(|node| Some((node, finding(node)?))).take(MAX_NAMED) {
        let line = document.text_pos_at(node.range().start).row;
        match finding {
            Finding::Content(what) => report.omit(&format!("line {line}: {what} cannot be drawn")),
            Finding::Extra(what) => report.warn(&format!("line {line}: {what} is left out")),
        }
    }
    for (word, property) in IGNORED_PROPERTIES {
        let is_in_text = memmem::find(document.input_text().as_bytes(), word.as_bytes()).is_some();
        if is_in_text && document.descendants().any(|node| sets(node, property, word)) {
            report.warn(&format!("the property '{property}' is ignored"));
        }
    }
}

/// Whether an attribute, the `style` or the style sheet of `node` gives `property` a value that starts with `word`.
fn sets(node: Node, property: &str, word: &str) -> bool {
    let css = if node.has_tag_name("style") { node.text() } else { node.attribute("style") }.unwrap_or_default();
    let mut values = css.split(property).skip(1).filter_map(|rest| rest.trim_start().strip_prefix(':'));
    values.any(|value| value.trim_start().starts_with(word))
        || node.attribute(property).is_some_and(|value| value.starts_with(word))
}

enum Finding {
    /// Something that a browser would show.
    Content(&'static str),
    /// Something that a browser would also leave out of an image.
    Extra(&'static str),
}

fn finding(node: Node) -> Option<Finding> {
    if node.pi().is_some_and(|instruction| instruction.target == "xml-stylesheet") {
        return Some(Finding::Extra("a linked style sheet (pass it with --stylesheet)"));
    }
    let has_text =
        || node.descendants().any(|node| node.is_text() && node.text().is_some_and(|text| !text.trim().is_empty()));
    let has_fallback = || node.parent_element().and_then(svg_name) == Some("switch");
    let leaves_the_file = || {
        let mut links = node.attributes().filter(|attribute| attribute.name() == "href");
        links.any(|link| link.value().trim_start().starts_with(|first| first != '#'))
    };
    Some(match svg_name(node)? {
        "foreignObject" if has_text() && !has_fallback() => Finding::Content("<foreignObject>"),
        "flowRoot" if has_text() => Finding::Extra("<flowRoot>, which is not part of SVG 1.1 or 2,"),
        "meshgradient" | "meshGradient" => Finding::Extra("<meshgradient>, which is not part of SVG 1.1 or 2,"),
        "hatch" => Finding::Extra("<hatch>, which is not part of SVG 1.1 or 2,"),
        "use" if leaves_the_file() => Finding::Extra("<use> of another file"),
        "style" if node.text().is_some_and(|css| css.contains("@import")) => {
            Finding::Extra("an imported style sheet (pass it with --stylesheet)")
        }
        _ => return None,
    })
}
