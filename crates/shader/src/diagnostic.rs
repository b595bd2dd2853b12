//! Errors and warnings about source text, as data and as text.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// How many lines are shown on each side of the one at fault.
const CONTEXT_LINES: usize = 1;

/// Whether a diagnostic is an error or a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The compilation fails.
    Error,
    /// The compilation continues.
    Warning,
}

/// One error or warning. It displays in the manner of rustc.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Whether it is an error or a warning.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The location, or `None` if it concerns the shader as a whole.
    pub location: Option<Location>,
    /// The `#include` lines that led there, innermost first.
    pub included_from: Vec<Location>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A location in source text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// A file's name, or `<preamble>` or `<defines>`.
    pub file: String,
    /// The line number, counting from 1 and following the source's `#line` directives.
    pub line: usize,
    /// The column in characters, counting from 1.
    pub column: usize,
    /// The text there, unless a `#line` directive has made it impossible to find.
    pub excerpt: Option<Excerpt>,
}

/// The line at fault and its neighbours.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The number of the first line of `text`.
    pub first_line: usize,
    /// The text of the lines.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub span: Range<usize>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), location: None, included_from: Vec::new(), help: None }
    }

    /// The text, with colours for a terminal.
    pub fn to_colored_string(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut first = Group::with_title(level.primary_title(&self.message));
        if let Some(location) = &self.location {
            first = location.add_to(first);
        }
        let first = first.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let chain = self
            .included_from
            .iter()
            .map(|from| from.add_to(Group::with_title(Level::NOTE.secondary_title("included from"))));
        renderer.render(&[first].into_iter().chain(chain).collect::<Vec<_>>())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(&Renderer::plain()))
    }
}

impl Location {
    /// The place in `lines[index]`, which is known as `line`. `pick` gives the bytes of that line that are at fault.
    pub(crate) fn in_lines(
        file: String,
        line: usize,
        lines: &[&str],
        index: usize,
        pick: impl FnOnce(&str) -> Range<usize>,
    ) -> Self {
        let Some(at_fault) = lines.get(index) else { return Self { file, line, column: 1, excerpt: None } };
        let before = CONTEXT_LINES.min(index).min(line.saturating_sub(1));
        let shown = &lines[index - before..lines.len().min(index + 1 + CONTEXT_LINES)];
        let start: usize = shown[..before].iter().map(|line| line.len() + 1).sum();
        let span = pick(at_fault);
        let excerpt =
            Excerpt { first_line: line - before, text: shown.join("\n"), span: start + span.start..start + span.end };
        Self { file, line, column: at_fault[..span.start].chars().count() + 1, excerpt: Some(excerpt) }
    }

    fn add_to<'a>(&'a self, group: Group<'a>) -> Group<'a> {
        match &self.excerpt {
            Some(Excerpt { first_line, text, span }) => {
                let snippet = Snippet::source(text).path(&self.file).line_start(*first_line).fold(false);
                group.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())))
            }
            None => group.element(Origin::path(&self.file).line(self.line)),
        }
    }
}

/// The word or the single character of `line` at byte `at`; the last character if the line is shorter.
pub(crate) fn word_at(line: &str, at: usize) -> Range<usize> {
    let is_word = |letter: char| letter.is_alphanumeric() || "_%#".contains(letter);
    let at = line.floor_char_boundary(at.min(line.trim_end().len().saturating_sub(1)));
    match line[at..].chars().next() {
        Some(letter) if !is_word(letter) => at..at + letter.len_utf8(),
        _ => line[..at].trim_end_matches(is_word).len()..line.len() - line[at..].trim_start_matches(is_word).len(),
    }
}

/// All of `line` but the space around it.
pub(crate) fn whole_line(line: &str) -> Range<usize> {
    let end = line.trim_end().len();
    end - line.trim().len()..end
}
