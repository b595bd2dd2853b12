//! Joins a shader's texts into the one string that glslang parses, and maps glslang's locations back to them.
//!
//! `#line` directives name each inclusion by its index, so no file name is ever written into a shader.

use std::fmt::Write;
use std::ops::Range;

use super::directives::{self, Kind, inclusion_name, inclusion_named};
use super::glslang::Settings;
use super::includes::{Site, Tree};
use crate::Location;
use crate::diagnostic::word_at;

/// What glslang calls the string that it was given.
const MAIN_NAME: &str = "0";

fn quoted_name(inclusion: usize) -> String {
    format!("\"{}\"", inclusion_name(inclusion))
}

/// Lines of one inclusion that glslang numbers one after another.
#[derive(Clone)]
struct Run {
    inclusion: usize,
    /// The index of the first line in its text.
    first_index: usize,
    /// The source's name or number as a `#line` directive writes it.
    name: String,
    /// The numbers that glslang gives the lines.
    numbers: Range<usize>,
}

impl Run {
    /// The rest of the text from line `index` on, numbered on from this run.
    fn continued_at(&self, index: usize) -> Self {
        let number = self.numbers.start + index - self.first_index;
        Self { first_index: index, numbers: number..usize::MAX, ..self.clone() }
    }
}

pub(super) struct Spliced<'t> {
    pub text: String,
    pub tree: &'t Tree,
    line_bias: usize,
    runs: Vec<Run>,
}

impl<'t> Spliced<'t> {
    pub fn new(tree: &'t Tree, settings: &Settings) -> Self {
        let mut spliced = Self { text: String::new(), tree, line_bias: settings.version.line_bias(), runs: Vec::new() };
        let mut whole = Run { inclusion: 0, first_index: 0, name: MAIN_NAME.into(), numbers: 1..usize::MAX };
        let version = directives::version(&tree.main().directives).map(|(_, directive)| directive);
        let (end, next_index) = version.map_or((0, 0), |directive| (directive.bytes.end, directive.lines.end));
        if version.is_some() {
            spliced.text += &tree.main().source.text()[..end];
            spliced.end_run(&whole, next_index);
        } else {
            spliced.text = settings.version.directive();
        }
        spliced.end_line();
        if tree.inclusions.len() > 1 || settings.is_glslc {
            spliced.text += "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";
            // Line information stays with the last named source until another is named.
            if settings.debug_info {
                whole.name = quoted_name(0);
            }
        }
        spliced.text += settings.default_layouts();
        (1..=tree.prelude_count).for_each(|prelude| spliced.append_inclusion(prelude));
        spliced.append(whole.continued_at(next_index), end);
        spliced
    }

    fn end_line(&mut self) {
        // A last line that ends in a backslash would swallow the next.
        while !self.text.ends_with('\n') || self.text.ends_with("\\\n") {
            self.text.push('\n');
        }
    }

    fn start_run(&mut self, run: &Run) {
        self.end_line();
        let _ = writeln!(self.text, "#line {} {}", run.numbers.start.saturating_sub(self.line_bias), run.name);
    }

    fn end_run(&mut self, run: &Run, end_index: usize) {
        self.runs.push(Run { numbers: run.numbers.start..run.continued_at(end_index).numbers.start, ..run.clone() });
    }

    fn append_inclusion(&mut self, inclusion: usize) {
        self.append(Run { inclusion, first_index: 0, name: quoted_name(inclusion), numbers: 1..usize::MAX }, 0);
    }

    /// Appends an inclusion's text from byte `copied` on, where `run` starts.
    fn append(&mut self, mut run: Run, mut copied: usize) {
        let (tree, inclusion) = (self.tree, run.inclusion);
        let text = tree.text_of(inclusion).source.text();
        self.start_run(&run);
        for (index, directive) in tree.text_of(inclusion).directives.iter().enumerate() {
            if directive.bytes.start < copied {
                continue;
            }
            if let Some(&included) = tree.included_at.get(&Site { inclusion, directive: index }) {
                self.text += &text[copied..directive.bytes.start];
                copied = directive.bytes.end;
                self.end_run(&run, directive.lines.end);
                self.end_line();
                included.into_iter().for_each(|included| self.append_inclusion(included));
                run = run.continued_at(directive.lines.end);
                self.start_run(&run);
            } else if let Kind::Line { number, source } = &directive.kind {
                self.end_run(&run, directive.lines.end);
                let name = source.clone().unwrap_or(run.name);
                run = Run {
                    inclusion,
                    first_index: directive.lines.end,
                    name,
                    numbers: number + self.line_bias..usize::MAX,
                };
            }
        }
        self.text += &text[copied..];
        // glslang finds some faults on the line after the last.
        self.end_run(&run, text.lines().count().max(run.first_index) + 1);
    }

    /// Preprocessed text with the files' own names in its `#line` directives.
    pub fn with_file_names(&self, text: &str) -> String {
        let rename = |line: &str| {
            let (number, name) = line.strip_prefix("#line ")?.trim_end().split_once(' ')?;
            let inclusion = if name == MAIN_NAME { 0 } else { inclusion_named(name.trim_matches('"'))? };
            let file = self.tree.inclusions.get(inclusion).map(|_| self.tree.text_of(inclusion).source.name())?;
            Some(format!("#line {number} \"{}\"\n", file.replace(['"', '\n', '\r'], "_").replace('\\', "/")))
        };
        text.split_inclusive('\n').map(|line| rename(line).unwrap_or_else(|| line.into())).collect()
    }

    /// The place that glslang calls line `number` of `name`, and the directives that included it. `token` settles which
    /// line is meant when the source's own `#line` directives give several the same number.
    pub fn locate(
        &self,
        name: &str,
        number: usize,
        token: &str,
        pick: impl FnOnce(&str) -> Range<usize>,
    ) -> (Location, Vec<Location>) {
        let runs = self.runs.iter().filter(|run| run.name.trim_matches('"') == name && run.numbers.contains(&number));
        let places = runs.map(|run| (run, run.first_index + number - run.numbers.start));
        let line_at = |run: &Run, index| self.tree.text_of(run.inclusion).source.text().lines().nth(index);
        let best = places.max_by_key(|&(run, index)| line_at(run, index).map(|line| line.contains(token)));

        let inclusion = best
            .map_or(inclusion_named(name).filter(|&at| at < self.tree.inclusions.len()).unwrap_or(0), |(run, _)| {
                run.inclusion
            });
        let source = &self.tree.text_of(inclusion).source;
        let is_renamed = inclusion_named(name).is_none() && name.parse::<i64>().is_err();
        let file = if is_renamed { name.into() } else { source.name() };
        let lines: Vec<&str> = source.text().lines().collect();
        let location = match best {
            Some((_, index)) if index == lines.len() && number > 1 && index > 0 => {
                Location::in_lines(file, number - 1, &lines, index - 1, |line| word_at(line, usize::MAX))
            }
            _ => Location::in_lines(file, number, &lines, best.map_or(usize::MAX, |(_, index)| index), pick),
        };
        (location, self.tree.locate_chain(self.tree.inclusions[inclusion].site))
    }
}
