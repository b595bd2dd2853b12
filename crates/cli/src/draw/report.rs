//! What `draw` says of each image: warnings, errors, progress and lines of JSON.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};
use drypoint::convert::{self, Converted};
use drypoint::scene::Cancelled;
use drypoint::svg;
use drypoint_codecs::file;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::exit::{self, AlreadyReported, warning};
use crate::stdout;
use crate::table::printable;

/// How much is said.
#[derive(Clone, Copy)]
pub struct Verbosity {
    pub quiet: bool,
    pub verbose: bool,
    pub json: bool,
}

/// Hears of the files of one command, on any thread.
pub struct Reporter {
    verbosity: Verbosity,
    files: usize,
    progress: Option<ProgressBar>,
    failed_files: AtomicUsize,
    /// Why standard output could not be written, if it could not. The other images are still made.
    output_error: OnceLock<anyhow::Error>,
}

/// A line of `--json`.
#[derive(Serialize)]
struct Line<'a> {
    input: String,
    output: Option<String>,
    width: Option<u32>,
    height: Option<u32>,
    warnings: &'a [String],
    error: Option<String>,
}

impl Reporter {
    pub fn new(verbosity: Verbosity, files: usize) -> Result<Self> {
        let mut progress = None;
        if files > 1 && !verbosity.quiet {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?;
            progress = Some(ProgressBar::new(files as u64).with_style(style));
        }
        Ok(Self { verbosity, files, progress, failed_files: AtomicUsize::new(0), output_error: OnceLock::new() })
    }

    /// Tells of the images of one input.
    pub fn report(&self, input: &Path, pictures: Vec<Result<Converted, convert::Error>>) {
        self.failed_files.fetch_add(pictures.iter().any(Result::is_err).into(), Ordering::Relaxed);
        // Each image of a file has the same warnings.
        let warnings = pictures.iter().flatten().next().filter(|_| !self.verbosity.quiet && !self.verbosity.json);
        warnings.iter().flat_map(|first| &first.warnings).for_each(|text| self.say(&warning(input, text)));
        for picture in pictures {
            let picture = picture.map_err(|error| (explain(&error), name_input(error, input)));
            if self.verbosity.json {
                let made = picture.as_ref().ok();
                self.print(&Line {
                    input: input.display().to_string(),
                    output: made.map(|made| made.output.display().to_string()),
                    width: made.map(|made| made.canvas.width),
                    height: made.map(|made| made.canvas.height),
                    warnings: made.map_or(&[], |made| &made.warnings),
                    error: picture.as_ref().err().map(|(text, _)| text.clone()),
                });
            }
            match picture {
                Ok(Converted { output, canvas, device, .. }) if self.verbosity.verbose => self.say(&format!(
                    "{}: {} x {} pixels, on {device}",
                    printable(output.display()),
                    canvas.width,
                    canvas.height
                )),
                Ok(_) => {}
                Err((_, error)) if self.files == 1 && exit::is_closed_pipe(&error) => _ = self.output_error.set(error),
                Err((_, error)) => self.say(&format!("error: {error:#}")),
            }
        }
        self.progress.iter().for_each(|bar| bar.inc(1));
    }

    /// The outcome of the whole command.
    pub fn finish(self) -> Result<()> {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
        match (self.failed_files.into_inner(), self.output_error.into_inner()) {
            (failed @ 1.., _) if self.files > 1 => bail!("{failed} of {} files failed", self.files),
            (_, Some(error)) => Err(error),
            (0, None) => Ok(()),
            (_, None) => Err(AlreadyReported.into()),
        }
    }

    fn say(&self, line: &str) {
        self.above_progress(|| exit::message(line));
    }

    fn print(&self, line: &Line<'_>) {
        if let Err(error) = self.above_progress(|| stdout::print_json_line(line)) {
            let _ = self.output_error.set(error);
        }
    }

    fn above_progress<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.progress {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

/// An error with its causes, and the option that bears on it.
pub fn explain(error: &convert::Error) -> String {
    let causes: Vec<_> = anyhow::Chain::new(error).map(ToString::to_string).collect();
    let hint = match error {
        convert::Error::Cancelled(Cancelled::TimedOut) => Some("--timeout".into()),
        convert::Error::Svg(svg::Error::NoFonts) => {
            Some("install one, or pass --use-font-file or --use-fonts-dir".into())
        }
        convert::Error::Svg(svg::Error::Unsupported(_)) => Some("--lenient draws the rest".into()),
        convert::Error::Svg(svg::Error::Strict(_)) => Some("an error because of --strict".into()),
        _ => error.limit().map(|limit| format!("--max-{}", limit.replace('_', "-"))),
    };
    causes.join(": ") + &hint.map(|hint| format!(" ({hint})")).unwrap_or_default()
}

/// Puts the input's name before an error, unless that is about a file and names it.
pub fn name_input(error: convert::Error, input: &Path) -> anyhow::Error {
    match error {
        convert::Error::Svg(svg::Error::File(error)) | convert::Error::File(error) => error.into(),
        other => anyhow::anyhow!("{}: {}", printable(file::input_name(input)), explain(&other)),
    }
}
