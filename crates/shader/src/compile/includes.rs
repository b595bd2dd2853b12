//! Resolves the `#include` directives of a shader.
//!
//! Only a preprocessor knows which `#include` directives are active, so glslang's is run over the texts with each
//! header's name replaced by the directive's index. Its callback then tells exactly which directive was reached, and
//! how deep.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Options;
use super::directives::{self, Directive, Kind};
use super::glslang::{self, Settings};
use crate::diagnostic::whole_line;
use crate::isolate::Fault;
use crate::{CacheKey, Diagnostic, Error, Location, MAX_SOURCE_BYTES, Severity, Source};

/// The deepest that includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 64;
/// The most `#include` directives that one shader may pass through.
pub const MAX_INCLUDES: usize = 1 << 16;

/// One text, however often it is included.
pub(super) struct Text {
    pub source: Source,
    pub directives: Vec<Directive>,
    /// The value by which two paths are recognised as the same file.
    identity: PathBuf,
}

impl Text {
    /// The first line of one of its directives.
    pub fn locate(&self, directive: &Directive) -> Location {
        let line = self.source.text().lines().nth(directive.lines.start).unwrap_or_default();
        Location::in_lines(self.source.name(), directive.lines.start + 1, &[line], 0, whole_line)
    }
}

/// A directive of an inclusion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub inclusion: usize,
    pub directive: usize,
}

/// One appearance of a text. The main text, the defines and the preamble have no site.
pub(super) struct Inclusion {
    pub text: usize,
    pub site: Option<Site>,
}

/// One file-system lookup, and the hash of what it found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Probe {
    pub path: PathBuf,
    pub contents: Option<CacheKey>,
}

impl Probe {
    /// Only a regular file is read: a pipe or a device might never end.
    pub fn take(path: &Path) -> io::Result<(Self, Option<Vec<u8>>)> {
        let mut bytes = None;
        if path.is_file() {
            File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(bytes.insert(Vec::new()))?;
        }
        Ok((Self { path: path.into(), contents: bytes.as_ref().map(CacheKey::new) }, bytes))
    }
}

/// Why the includes were not followed to the end.
pub(super) enum Unfinished {
    Directive(Box<Diagnostic>),
    Fault(Fault),
}

/// The texts of a shader and how they nest. Text and inclusion 0 are the main one, and the preludes follow.
pub(super) struct Tree {
    pub texts: Vec<Text>,
    pub inclusions: Vec<Inclusion>,
    /// What each active `#include` brings in; `None` when `#pragma once` leaves it out.
    pub included_at: HashMap<Site, Option<usize>>,
    pub prelude_count: usize,
    probes: Vec<Probe>,
    text_at: HashMap<PathBuf, Option<usize>>,
    total_bytes: usize,
}

impl Tree {
    pub fn new(main: Source, preludes: Vec<Source>) -> Self {
        let mut tree = Self {
            texts: Vec::new(),
            inclusions: Vec::new(),
            included_at: HashMap::new(),
            prelude_count: preludes.len(),
            probes: Vec::new(),
            text_at: HashMap::new(),
            total_bytes: 0,
        };
        for source in [main].into_iter().chain(preludes) {
            tree.total_bytes += source.text().len();
            let text = tree.add_text(source.path().into(), source);
            tree.inclusions.push(Inclusion { text, site: None });
        }
        tree
    }

    fn add_text(&mut self, identity: PathBuf, source: Source) -> usize {
        let source = source.without_returns();
        self.texts.push(Text { directives: directives::scan(source.text()).collect(), source, identity });
        self.texts.len() - 1
    }

    pub fn main(&self) -> &Text {
        &self.texts[0]
    }

    pub fn text_of(&self, inclusion: usize) -> &Text {
        &self.texts[self.inclusions[inclusion].text]
    }

    pub fn into_probes(self) -> Vec<Probe> {
        self.probes
    }

    /// `site`, then the directives that led to it, innermost first.
    fn chain(&self, site: Option<Site>) -> impl Iterator<Item = Site> {
        std::iter::successors(site, |site| self.inclusions[site.inclusion].site)
    }

    /// The places of `site` and of the directives that led to it.
    pub fn locate_chain(&self, site: Option<Site>) -> Vec<Location> {
        let locate = |site: Site| {
            let text = self.text_of(site.inclusion);
            text.locate(&text.directives[site.directive])
        };
        self.chain(site).map(locate).collect()
    }

    /// Finds and reads every file that an active directive includes.
    pub fn follow_includes(&mut self, settings: &Settings, options: &Options) -> Result<(), Unfinished> {
        let mut directives = self.texts.iter().flat_map(|text| &text.directives);
        if !directives.any(|directive| matches!(directive.kind, Kind::Include { .. })) {
            return Ok(());
        }
        if let Ok(identity) = fs::canonicalize(self.main().source.path()) {
            self.texts[0].identity = identity;
        }
        // The inclusion that is open at each depth.
        let mut open = vec![0];
        let mut fault = None;
        let preprocessed = glslang::preprocess(self.tagged(0), settings, &mut |tag, depth| {
            open.truncate(depth);
            let inclusion = match Tag::parse(tag).filter(|_| fault.is_none())? {
                Tag::Prelude(inclusion) => Some(inclusion).filter(|&inclusion| inclusion <= self.prelude_count)?,
                Tag::Directive(directive) => {
                    let site = Site { inclusion: *open.last()?, directive };
                    self.text_of(site.inclusion).directives.get(directive)?;
                    match self.include(site, depth, options) {
                        Ok(Some(inclusion)) => inclusion,
                        Ok(None) => return Some(String::new()),
                        Err(message) => {
                            fault = Some((site, message));
                            return None;
                        }
                    }
                }
            };
            open.push(inclusion);
            Some(self.tagged(inclusion))
        });
        let Some((site, message)) = fault else { return preprocessed.map(drop).map_err(Unfinished::Fault) };
        let mut included_from = self.locate_chain(Some(site));
        let location = Some(included_from.remove(0));
        let diagnostic = Diagnostic { location, included_from, ..Diagnostic::new(Severity::Error, message) };
        Err(Unfinished::Directive(Box::new(diagnostic)))
    }

    /// An inclusion's text, with tags for the names of headers, and the preludes after the main text's `#version`.
    fn tagged(&self, inclusion: usize) -> String {
        let Text { source, directives, .. } = self.text_of(inclusion);
        let (text, mut tagged, mut copied) = (source.text(), String::new(), 0);
        if inclusion == 0 {
            copied = directives::version(directives).map_or(0, |(_, directive)| directive.bytes.end);
            tagged = format!("{}\n", &text[..copied]);
            (1..=self.prelude_count).for_each(|prelude| Tag::Prelude(prelude).write(&mut tagged));
        }
        for (index, directive) in directives.iter().enumerate() {
            if matches!(directive.kind, Kind::Include { .. }) && directive.bytes.start >= copied {
                tagged += &text[copied..directive.bytes.start];
                Tag::Directive(index).write(&mut tagged);
                copied = directive.bytes.end;
            }
        }
        tagged + &text[copied..]
    }

    fn include(&mut self, site: Site, depth: usize, options: &Options) -> Result<Option<usize>, String> {
        let Kind::Include { name, quoted } = self.text_of(site.inclusion).directives[site.directive].kind.clone()
        else {
            return Ok(None);
        };
        let text = self.find(site, &name, quoted, options)?;
        let Text { source, directives, identity } = &self.texts[text];
        let is_same = |inclusion: usize| self.text_of(inclusion).identity == *identity;
        if directives.iter().any(|directive| directive.kind == Kind::Once) && (0..self.inclusions.len()).any(is_same) {
            self.included_at.insert(site, None);
            return Ok(None);
        }
        // A file with an include guard may be reached from itself once; reached twice, the guard did not work.
        let open_copies = self.chain(Some(site)).filter(|outer| is_same(outer.inclusion)).count();
        self.total_bytes += source.text().len();
        if open_copies >= 2 {
            Err(format!("include cycle: {} includes itself", source.name()))
        } else if depth > MAX_INCLUDE_DEPTH {
            Err(format!("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"))
        } else if self.included_at.len() >= MAX_INCLUDES {
            Err(format!("the shader has more includes than the limit of {MAX_INCLUDES}"))
        } else if self.total_bytes > MAX_SOURCE_BYTES {
            Err(Error::TooLong { file: format!("with {name}, the shader") }.to_string())
        } else {
            self.inclusions.push(Inclusion { text, site: Some(site) });
            self.included_at.insert(site, Some(self.inclusions.len() - 1));
            Ok(Some(self.inclusions.len() - 1))
        }
    }

    fn find(&mut self, site: Site, name: &str, quoted: bool, options: &Options) -> Result<usize, String> {
        if let Some(header) = options.headers.iter().find(|header| header.path() == Path::new(name)) {
            let known = self.texts.iter().rposition(|text| text.identity == header.path()).filter(|&text| text > 0);
            return Ok(known.unwrap_or_else(|| self.add_text(name.into(), header.clone())));
        }
        let depth = if options.glslc.is_some() { 1 } else { MAX_INCLUDE_DEPTH + 1 };
        let includers = self
            .chain(Some(site))
            .take(if quoted { depth } else { 0 })
            .map(|outer| self.text_of(outer.inclusion).source.path());
        let folders = includers.filter_map(Path::parent).chain(options.include_dirs.iter().map(PathBuf::as_path));
        // Shaders written on Windows separate folders with backslashes.
        let mut candidates: Vec<PathBuf> = folders.map(|folder| folder.join(name.replace('\\', "/"))).collect();
        candidates.dedup();
        for path in &candidates {
            if let Some(text) = self.read(path)? {
                return Ok(text);
            }
        }
        let tried: Vec<_> = candidates.iter().map(|path| path.display().to_string()).collect();
        Err(match tried.as_slice() {
            [] => format!("cannot find <{name}>: no include folder is given"),
            _ => format!("cannot find \"{name}\"; looked for {}", tried.join(", ")),
        })
    }

    fn read(&mut self, path: &Path) -> Result<Option<usize>, String> {
        if let Some(&known) = self.text_at.get(path) {
            return Ok(known);
        }
        let (probe, bytes) = Probe::take(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let source = bytes.map(|bytes| Source::from_bytes(path, &bytes));
        if let Some(Err(error @ Error::NotText { .. })) = source.as_ref().map(Source::check_is_text) {
            return Err(error.to_string());
        }
        let text = source.map(|source| self.add_text(fs::canonicalize(path).unwrap_or_else(|_| path.into()), source));
        self.probes.push(probe);
        self.text_at.insert(path.into(), text);
        Ok(text)
    }
}

/// What stands for a header's name while the preprocessor runs.
#[derive(Clone, Copy)]
enum Tag {
    Prelude(usize),
    Directive(usize),
}

impl Tag {
    fn write(self, text: &mut String) {
        let _ = match self {
            Self::Prelude(inclusion) => writeln!(text, "#include <prelude {inclusion}>"),
            Self::Directive(index) => writeln!(text, "#include <directive {index}>"),
        };
    }

    fn parse(name: &str) -> Option<Self> {
        match name.split_once(' ')? {
            ("prelude", inclusion) => inclusion.parse().ok().map(Self::Prelude),
            ("directive", index) => index.parse().ok().map(Self::Directive),
            _ => None,
        }
    }
}
