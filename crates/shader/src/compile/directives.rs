//! Scans for the few preprocessor directives that matter before glslang runs. It handles comments and continued lines,
//! but does not evaluate `#if`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Client, Stage};

/// What `#version` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct GlslVersion {
    pub number: u32,
    pub es: bool,
}

impl GlslVersion {
    /// No number is both a desktop and an ES version.
    pub fn numbered(number: u32) -> Self {
        Self { number, es: matches!(number, 100 | 300 | 310 | 320) }
    }

    /// The `#version` line that names it.
    pub fn directive(self) -> String {
        format!("#version {}{}\n", self.number, if self.es && self.number > 100 { " es" } else { "" })
    }

    pub fn default_for(client: Client) -> Self {
        Self::numbered(match client {
            Client::Vulkan => 450,
            Client::OpenGl => 330,
            Client::OpenGlEs => 100,
        })
    }

    /// The oldest `#version` of the same family that a stage compiles from, if this one is older.
    pub fn too_old(self, stage: Stage, client: Client) -> Option<Self> {
        use Stage::*;
        let (desktop, es) = match stage {
            Vertex | Fragment => (140, 100),
            TessellationControl | TessellationEvaluation | Geometry => (150, 310),
            Compute => (420, 310),
            Task | Mesh => (450, 320),
            _ => (460, 460),
        };
        let (clients_desktop, clients_es) = if client == Client::Vulkan { (140, 310) } else { (330, 100) };
        let oldest = if self.es { u32::max(es, clients_es) } else { u32::max(desktop, clients_desktop) };
        (self.number < oldest).then(|| Self::numbered(oldest))
    }

    /// What to add to the number in `#line` to get that of the next line: before 3.30, it named its own line.
    pub fn line_bias(self) -> usize {
        usize::from(!self.es && self.number < 330)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Version(GlslVersion),
    Include {
        name: String,
        quoted: bool,
    },
    /// `source` is a number or a quoted name, as written.
    Line {
        number: usize,
        source: Option<String>,
    },
    Once,
    Stage(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Directive {
    pub kind: Kind,
    /// From the `#` to just after the line's end.
    pub bytes: Range<usize>,
    /// The indices of the lines that it takes.
    pub lines: Range<usize>,
}

const INCLUSION_PREFIX: &str = "drypoint-inclusion-";

/// What `#line` directives call an inclusion.
pub(super) fn inclusion_name(inclusion: usize) -> String {
    format!("{INCLUSION_PREFIX}{inclusion}")
}

/// The inverse of [`inclusion_name`].
pub(super) fn inclusion_named(name: &str) -> Option<usize> {
    name.strip_prefix(INCLUSION_PREFIX)?.parse().ok()
}

/// The first `#version`, and the directive that gives it.
pub(super) fn version(directives: &[Directive]) -> Option<(GlslVersion, &Directive)> {
    directives.iter().find_map(|directive| match directive.kind {
        Kind::Version(version) => Some((version, directive)),
        _ => None,
    })
}

/// True if a line does not affect the next one: it opens no comment and does not end in a continuation.
pub(super) fn ends_with_its_line(line: &str) -> bool {
    read_line(format!("{line}\n\n").as_bytes(), 0, &mut Vec::new()).end == line.len() + 1
}

pub(super) fn scan(text: &str) -> impl Iterator<Item = Directive> {
    let newlines = |part: &str| part.bytes().filter(|&byte| byte == b'\n').count();
    let (mut code, mut at, mut counted_to, mut line) = (Vec::new(), 0, 0, 0);
    std::iter::from_fn(move || {
        while at < text.len() {
            let bytes = read_line(text.as_bytes(), at, &mut code);
            at = bytes.end;
            if let Some(kind) = code.strip_prefix(b"#").and_then(|rest| parse(&String::from_utf8_lossy(rest))) {
                line += newlines(&text[counted_to..bytes.start]);
                counted_to = bytes.start;
                return Some(Directive { kind, lines: line..line + text[bytes.clone()].lines().count(), bytes });
            }
        }
        None
    })
}

/// Reads a logical line into `code`, without comments, continuations or leading space. Returns where it lies, from its
/// first byte of code.
fn read_line(text: &[u8], mut at: usize, code: &mut Vec<u8>) -> Range<usize> {
    code.clear();
    let (mut start, mut in_string, mut in_line_comment) = (at, false, false);
    loop {
        let (length, byte) = match text[at..] {
            [] => return start..at,
            [b'\n', ..] => return start..at + 1,
            [b'\\', b'\n', ..] => (2, None),
            _ if in_line_comment => (1, None),
            [b'/', b'/', ..] if !in_string => {
                in_line_comment = true;
                (2, None)
            }
            [b'/', b'*', ref rest @ ..] if !in_string => {
                (2 + rest.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |end| end + 2), Some(b' '))
            }
            [byte, ..] => (1, Some(byte)),
        };
        if let Some(byte) = byte.filter(|byte| !code.is_empty() || !byte.is_ascii_whitespace()) {
            start = if code.is_empty() { at } else { start };
            in_string ^= byte == b'"';
            code.push(byte);
        }
        at += length;
    }
}

/// Reads what follows the `#`.
fn parse(directive: &str) -> Option<Kind> {
    let directive = directive.trim();
    let rest = directive.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let (keyword, rest) = (&directive[..directive.len() - rest.len()], rest.trim_start());
    let (first, others) =
        rest.split_once(char::is_whitespace).map_or((rest, ""), |(first, others)| (first, others.trim()));
    let between = |text: &str, open, close| Some(text.strip_prefix(open)?.strip_suffix(close)?.to_owned());
    match keyword {
        "version" => first.parse().ok().map(|number| Kind::Version(GlslVersion::numbered(number))),
        "include" => {
            let name = between(rest, '"', '"').or_else(|| between(rest, '<', '>'))?;
            Some(Kind::Include { name, quoted: rest.starts_with('"') })
        }
        "line" => {
            let number = first.parse::<u32>().ok()? as usize;
            Some(Kind::Line { number, source: (!others.is_empty()).then(|| others.to_owned()) })
        }
        "pragma" if rest == "once" => Some(Kind::Once),
        "pragma" => {
            between(rest.strip_prefix("shader_stage")?.trim(), '(', ')').map(|name| Kind::Stage(name.trim().into()))
        }
        _ => None,
    }
}
