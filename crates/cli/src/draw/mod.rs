//! `drypoint draw`: SVG files to pictures.

pub mod options;
mod query;
pub mod reading;
pub mod report;
pub mod values;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use drypoint::codecs::batch::{self, FilePair};
use drypoint::codecs::file;
use drypoint::codecs::picture::ImageFormat;
use drypoint::convert::{NamePattern, Series};
use drypoint::svg;

use self::options::Tools;
use self::report::{Reporter, Voice};
use crate::Globals;
use crate::exit::{self, UsageError};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// SVG or SVGZ files, or folders of them [default: standard input, which is also -]
    #[arg(value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// A .png, .tga, .npy, .jpg or .webp file, a folder to mirror the inputs in, or a pattern such as
    /// 'icons/{name}-{width}.png' [default: standard output, which is also -]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// resvg's flag for standard output
    #[arg(short = 'c', hide = true, conflicts_with = "output")]
    to_standard_output: bool,
    /// Draw nothing, and print id,x,y,width,height for each element that has an id
    #[arg(long, conflicts_with = "json")]
    query_all: bool,
    /// Draw nothing, and print the families of the fonts that text can use
    #[arg(long, conflicts_with_all = ["json", "query_all"])]
    list_fonts: bool,
    /// Print a line of JSON for each picture, with its warnings and its error
    #[arg(long)]
    json: bool,
    /// Print no warnings and no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    options: options::Options,
}

/// What is read, and where its pictures go.
enum Plan {
    One(FilePair),
    Tree(Vec<FilePair>),
    /// Each job's output is what `{name}` stands for.
    Pattern(Vec<FilePair>, NamePattern),
}

pub fn run(
    Args { inputs, output, json, quiet, query_all, list_fonts, options, .. }: Args,
    globals: &Globals,
) -> Result<()> {
    if list_fonts {
        return query::list_fonts(options.reading);
    }
    let (inputs, output) = paths(inputs, output)?;
    if query_all {
        return query::list_bounds(&inputs, options.reading);
    }
    ensure!(
        !(json && file::is_standard_stream(&output)),
        UsageError("--json takes standard output, so the picture needs a file: pass -o".into())
    );
    let sizes = options.sizes()?;
    let (plan, format) = plan(&inputs, output, sizes.len(), options.picture.format)?;
    let Tools { loader, mut converter } = options.build(format, globals)?;

    let jobs = match &plan {
        Plan::One(job) => std::slice::from_ref(job),
        Plan::Tree(jobs) | Plan::Pattern(jobs, _) => jobs,
    };
    let reporter = Reporter::new(Voice { quiet, verbose: globals.verbose, json }, jobs.len())?;
    match &plan {
        Plan::One(job) => reporter.report(&job.input, vec![converter.convert(&loader, job, format)]),
        Plan::Tree(_) => {
            converter.convert_all(&loader, jobs, format, |job, picture| reporter.report(&job.input, vec![picture]));
        }
        Plan::Pattern(_, names) => {
            let series = Series { sizes: &sizes, names, format };
            converter.convert_series(&loader, jobs, series, |job, pictures| reporter.report(&job.input, pictures));
        }
    }
    reporter.finish()
}

/// The inputs and the output, with their defaults. As for resvg, a picture's name after one input is the output.
fn paths(mut inputs: Vec<PathBuf>, output: Option<PathBuf>) -> Result<(Vec<PathBuf>, PathBuf), UsageError> {
    let is_resvg_form = |last: &mut PathBuf| ImageFormat::of_path(last).is_ok();
    let is_pair = inputs.len() == 2;
    let output = output.or_else(|| inputs.pop_if(|last| is_pair && is_resvg_form(last)));
    if inputs.is_empty() {
        if io::stdin().is_terminal() {
            return Err(UsageError("name an SVG file to draw, or pipe one in".into()));
        }
        inputs.push("-".into());
    }
    Ok((inputs, output.unwrap_or_else(|| "-".into())))
}

fn plan(inputs: &[PathBuf], output: PathBuf, sizes: usize, format: Option<ImageFormat>) -> Result<(Plan, ImageFormat)> {
    let only_file = match inputs {
        [input] if !input.is_dir() => Some(input),
        _ => None,
    };
    let pattern = NamePattern::parse(&output);
    let has = |test: fn(&NamePattern) -> bool| pattern.as_ref().is_some_and(test);
    let names_a_file = file::is_standard_stream(&output) || ImageFormat::of_path(&output).is_ok();
    let is_folder = batch::is_folder(&output) || (only_file.is_none() && !names_a_file && !has(NamePattern::has_name));
    ensure!(
        only_file.is_some() || is_folder || has(NamePattern::has_name),
        UsageError("a folder or several inputs need a folder for output, such as -o out/, or {name} in it".into())
    );
    ensure!(
        sizes == 1 || is_folder || has(NamePattern::has_size),
        UsageError("several sizes need a folder for output, or a pattern such as -o 'icon-{width}.png'".into())
    );

    let format = match format {
        Some(format) => format,
        None if is_folder => ImageFormat::default(),
        None => format_of_file(&output)?,
    };
    let extension = format.extension();
    let pattern = match (is_folder, pattern.is_some() || sizes > 1) {
        (true, true) if sizes > 1 && !has(NamePattern::has_size) => {
            NamePattern::parse(&output.join(format!("{{name}}-{{width}}x{{height}}.{extension}")))
        }
        (true, true) => NamePattern::parse(&output.join(format!("{{name}}.{extension}"))),
        _ => pattern,
    };
    let plan = match (pattern, only_file) {
        (Some(pattern), Some(input)) if !pattern.has_name() => {
            Plan::Pattern(vec![FilePair { input: input.clone(), output: PathBuf::new() }], pattern)
        }
        (Some(pattern), _) => Plan::Pattern(
            batch::plan(inputs, Path::new(""), svg::has_extension, |path| path.with_extension(""))?,
            pattern,
        ),
        (None, _) if sizes > 1 => return Err(UsageError("several sizes need an output in Unicode".into()).into()),
        (None, Some(input)) if !is_folder => {
            let job = FilePair { input: input.clone(), output };
            exit::check_output(&job)?;
            Plan::One(job)
        }
        (None, _) => {
            Plan::Tree(batch::plan(inputs, &output, svg::has_extension, |path| path.with_extension(extension))?)
        }
    };
    Ok((plan, format))
}

/// Standard output, devices and pipes take PNG unless their names say otherwise.
fn format_of_file(output: &Path) -> Result<ImageFormat, UsageError> {
    let is_stream =
        || file::is_standard_stream(output) || output.is_symlink() || (output.exists() && !output.is_file());
    ImageFormat::of_path(output).ok().or_else(|| is_stream().then_some(ImageFormat::Png)).ok_or_else(|| {
        let name = output.display();
        UsageError(format!("end {name} with .png, .tga, .npy, .jpg or .webp, or with / for a folder, or pass --format"))
    })
}
