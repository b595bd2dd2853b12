//! Finds a block that has the name of an earlier function. GLSL forbids that, and glslang crashes on it.

use std::collections::HashSet;
use std::ops::Range;

use super::glslang::{self, Settings};
use super::log;
use super::splice::Spliced;
use crate::{Diagnostic, Severity};

pub(super) fn check(spliced: &Spliced<'_>, settings: &Settings) -> Option<Diagnostic> {
    let place = find(&spliced.text)?;
    // Only the preprocessor knows whether `#if` leaves both in.
    let expanded = glslang::preprocess(&spliced.text, settings, &mut |_, _| None);
    let name = &expanded[find(&expanded)?];
    // A text that stops with a stray character at the block makes glslang say where that is.
    let output = glslang::compile(&format!("{}@", &spliced.text[..place.start]), settings);
    let found = log::diagnostics(&output.log, spliced).into_iter().rfind(|it| it.location.is_some());
    let fault = Diagnostic::new(Severity::Error, format!("`{name}`: a block cannot have the name of a function"));
    Some(match found {
        Some(Diagnostic { location, included_from, .. }) => Diagnostic { location, included_from, ..fault },
        None => fault,
    })
}

/// The name of the first such block.
fn find(text: &str) -> Option<Range<usize>> {
    let (mut functions, mut depth, mut before, mut last) = (HashSet::new(), 0_usize, "", 0..0);
    for token in tokens(text) {
        let is_declared = depth == 0 && before.starts_with(|c| is_word(c) || c == ']' || c == ')');
        let name = &text[last.clone()];
        match &text[token.clone()] {
            "(" if is_declared && name.starts_with(is_word) => _ = functions.insert(name),
            "{" if is_declared && before != "struct" && functions.contains(name) => return Some(last),
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        (before, last) = (name, token);
    }
    None
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Words and single other characters, outside directives and `//` comments.
fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = text[end..].trim_start();
            let (start, first) = (text.len() - rest.len(), rest.chars().next()?);
            let is_skipped = first == '#' || rest.starts_with("//");
            let length = match is_skipped {
                true => rest.find('\n'),
                false if is_word(first) => rest.find(|c| !is_word(c)),
                false => Some(first.len_utf8()),
            };
            end = start + length.unwrap_or(rest.len());
            if !is_skipped {
                return Some(start..end);
            }
        }
    })
}
