//! Turns glslang's log into diagnostics.

use std::ops::Range;

use super::directives;
use super::splice::Spliced;
use crate::diagnostic::{whole_line, word_at};
use crate::{Diagnostic, Severity};

/// The most diagnostics that are kept. Later ones are mostly consequences of the first.
const MAX_DIAGNOSTICS: usize = 32;

const PREFIXES: [(&str, Severity); 7] = [
    ("ERROR: ", Severity::Error),
    ("INTERNAL ERROR: ", Severity::Error),
    ("UNIMPLEMENTED: ", Severity::Error),
    ("WARNING: ", Severity::Warning),
    // The code generator's.
    ("error: ", Severity::Error),
    ("warning: ", Severity::Warning),
    ("Missing functionality: ", Severity::Warning),
];

/// Parts of messages that add nothing. `#pragma once` is handled before glslang sees it.
const NOISE: [&str; 3] = ["compilation terminated", "No code generated", "'#pragma once' : not implemented"];

/// glslang calls this an error, and then compiles the shader all the same. glslc does not.
const ONLY_A_WARNING: &str = "does not support the compatibility profile";

/// Parts of messages, and what to do about them.
const HELP: [(&str, &str); 4] = [
    ("non-opaque uniforms outside a block", "put the uniform in a block, or compile for the opengl client"),
    ("Did you mean gl_VertexIndex", "gl_VertexID needs the opengl client"),
    ("requires SPIR-V", "choose a newer target environment, such as vulkan1.2"),
    ("not supported for current targeted SPIR-V version", "choose a newer target environment, such as vulkan1.2"),
];

pub(super) fn diagnostics(log: &str, spliced: &Spliced<'_>, is_glslc: bool) -> Vec<Diagnostic> {
    let mut entries: Vec<(Severity, String)> = Vec::new();
    for line in log.lines().filter(|line| !NOISE.iter().any(|noise| line.contains(noise))) {
        match PREFIXES.iter().find_map(|&(prefix, severity)| Some((severity, line.strip_prefix(prefix)?))) {
            Some((_, text)) if text.contains(ONLY_A_WARNING) && !is_glslc => {
                entries.push((Severity::Warning, text.into()))
            }
            Some((severity, text)) => entries.push((severity, text.into())),
            None => entries.last_mut().into_iter().for_each(|(_, text)| text.extend([" ", line])),
        }
    }
    entries.dedup();
    // Warnings must not crowd out the errors.
    let (mut errors, mut warnings) = (0, 0);
    entries.retain(|(severity, _)| {
        let count = if *severity == Severity::Error { &mut errors } else { &mut warnings };
        *count += 1;
        *count <= MAX_DIAGNOSTICS
    });
    entries.iter().map(|(severity, text)| diagnostic(*severity, text, spliced)).collect()
}

fn diagnostic(severity: Severity, entry: &str, spliced: &Spliced<'_>) -> Diagnostic {
    let place = Place::split(entry);
    let text = place.as_ref().map_or(entry, |(_, rest)| rest);
    let (token, reason) = text.strip_prefix('\'').and_then(|rest| rest.split_once("' : ")).unwrap_or(("", text));
    let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = if token.is_empty() { reason } else { format!("`{token}`: {reason}") };
    let help = HELP.iter().find(|(part, _)| entry.contains(part)).map(|&(_, help)| help.into());
    let mut diagnostic = Diagnostic { help, ..Diagnostic::new(severity, message) };
    if let Some((Place { name, line, column }, _)) = place {
        let (location, included_from) = spliced.locate(name, line, token, |text| underline(text, column, token));
        (diagnostic.location, diagnostic.included_from) = (Some(location), included_from);
    } else if entry.contains("version") {
        let main = spliced.tree.main();
        diagnostic.location = directives::version(&main.directives).map(|(_, directive)| main.locate(directive));
    }
    diagnostic
}

/// The token nearest to the column if the line holds it, since glslang's column is often that of a neighbour.
fn underline(line: &str, column: usize, token: &str) -> Range<usize> {
    let at = column.saturating_sub(1);
    let is_whole = |&start: &usize| word_at(line, start).len() <= token.len();
    let starts = line.match_indices(token).map(|(start, _)| start).take_while(|_| !token.is_empty());
    match starts.filter(is_whole).min_by_key(|start| start.abs_diff(at)) {
        Some(start) => start..start + token.len(),
        None if column == 0 => whole_line(line),
        None => word_at(line, at),
    }
}

/// The `NAME:LINE:COLUMN: ` or `NAME:LINE: ` that starts most messages.
struct Place<'l> {
    name: &'l str,
    line: usize,
    /// Counted in bytes from one; zero if there is none.
    column: usize,
}

impl<'l> Place<'l> {
    fn split(entry: &'l str) -> Option<(Self, &'l str)> {
        let (place, rest) = entry.split_once(": ")?;
        let last_number =
            |text: &'l str| text.rsplit_once(':').and_then(|(front, last)| Some((front, last.parse().ok()?)));
        let (front, last) = last_number(place)?;
        let place = match last_number(front) {
            Some((name, line)) => Self { name, line, column: last },
            None => Self { name: front, line: last, column: 0 },
        };
        Some((place, rest))
    }
}
