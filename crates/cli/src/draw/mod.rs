//! `drypoint draw`: SVG files to pictures.

pub mod options;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};
use drypoint::codecs::batch::{self, Job};
use drypoint::codecs::file;
use drypoint::codecs::picture::Format;
use drypoint::convert::{self, Converted, Converter};
use drypoint::svg::{self, Loader};
use indicatif::{ProgressBar, ProgressStyle};

use crate::Globals;
use crate::exit::{self, UsageError, warning};
use crate::table::printable;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// SVG or SVGZ files, folders of them, or - for standard input
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// A .png, .tga, .npy, .jpg or .webp file, - for standard output, or a folder to mirror the inputs in
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Print no warnings and no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    options: options::Options,
}

pub fn run(Args { inputs, output, quiet, options }: Args, globals: &Globals) -> Result<()> {
    let voice = Voice { quiet, verbose: globals.verbose };
    let format = options.format;
    match inputs.as_slice() {
        [input] if !input.is_dir() && !batch::is_folder(&output) => {
            let job = Job { input: input.clone(), output };
            exit::check_output(&job)?;
            let format = format.map_or_else(|| format_of_file(&job.output), Ok)?;
            let (loader, mut converter) = options.build(globals)?;
            let converted = converter.convert(&loader, &job, format).map_err(|error| name_input(error, input))?;
            voice.lines(&job, &converted).into_iter().for_each(exit::message);
            Ok(())
        }
        _ => {
            if file::is_standard_stream(&output) || (!batch::is_folder(&output) && Format::of_path(&output).is_ok()) {
                bail!(UsageError("a folder or several inputs need a folder for output, such as -o out/".into()));
            }
            let format = format.unwrap_or_default();
            let jobs =
                batch::plan(&inputs, &output, svg::has_extension, |path| path.with_extension(format.extension()))?;
            let (loader, converter) = options.build(globals)?;
            convert_all(&loader, converter, &jobs, format, voice)
        }
    }
}

/// Standard output, devices and pipes take PNG unless their names say otherwise.
fn format_of_file(output: &Path) -> Result<Format, UsageError> {
    let is_stream =
        || file::is_standard_stream(output) || output.is_symlink() || (output.exists() && !output.is_file());
    Format::of_path(output).ok().or_else(|| is_stream().then_some(Format::Png)).ok_or_else(|| {
        let name = output.display();
        UsageError(format!("end {name} with .png, .tga, .npy, .jpg or .webp, or with / for a folder, or pass --format"))
    })
}

fn convert_all(loader: &Loader, mut converter: Converter, jobs: &[Job], format: Format, voice: Voice) -> Result<()> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?;
    let progress =
        if voice.quiet { ProgressBar::hidden() } else { ProgressBar::new(jobs.len() as u64).with_style(style) };
    let failures = AtomicUsize::new(0);
    converter.convert_all(loader, jobs, format, |job, outcome| {
        match outcome {
            Ok(converted) => {
                voice.lines(job, &converted).iter().for_each(|line| progress.suspend(|| exit::message(line)))
            }
            Err(error) => {
                failures.fetch_add(1, Ordering::Relaxed);
                progress.suspend(|| exit::report(&name_input(error, &job.input)));
            }
        }
        progress.inc(1);
    });
    progress.finish_and_clear();
    match failures.into_inner() {
        0 => Ok(()),
        failures => bail!("{failures} of {} files failed", jobs.len()),
    }
}

/// Puts the input's name before an error, unless that is about a file and names it.
pub fn name_input(error: convert::Error, input: &Path) -> anyhow::Error {
    match error {
        convert::Error::Svg(svg::Error::File(error)) | convert::Error::File(error) => error.into(),
        other => anyhow::Error::new(other).context(printable(file::input_name(input))),
    }
}

/// How much is said of a file that was drawn.
#[derive(Clone, Copy)]
struct Voice {
    quiet: bool,
    verbose: bool,
}

impl Voice {
    fn lines(self, job: &Job, Converted { canvas, device, warnings }: &Converted) -> Vec<String> {
        let mut lines: Vec<_> = warnings.iter().filter(|_| !self.quiet).map(|text| warning(&job.input, text)).collect();
        if self.verbose {
            lines.push(format!(
                "{}: {} x {} pixels, on {device}",
                printable(job.output.display()),
                canvas.width,
                canvas.height
            ));
        }
        lines
    }
}
