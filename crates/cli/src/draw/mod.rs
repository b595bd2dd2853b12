//! `drypoint draw`: SVG files to images.

pub mod options;
mod query;
pub mod reading;
pub mod report;
pub mod values;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use drypoint::codecs::encode::ImageFormat;
use drypoint::convert::{Plan, PlanError};
use drypoint_codecs::file;

use self::options::Tools;
use self::report::{Reporter, Verbosity};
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
    /// Print a line of JSON for each image, with its warnings and its error
    #[arg(long)]
    json: bool,
    /// Print no warnings and no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    options: options::Options,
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
        UsageError("--json takes standard output, so the image needs a file: pass -o".into())
    );
    let plan = Plan::new(&inputs, &output, options.sizes()?, options.picture.format).map_err(with_remedy)?;
    plan.single_file().map(exit::check_output).transpose()?;
    let Tools { loader, mut converter } = options.build(plan.format(), globals)?;

    let reporter = Reporter::new(Verbosity { quiet, verbose: globals.verbose, json }, plan.input_count())?;
    converter.run(&loader, &plan, |input, images| reporter.report(input, images));
    reporter.finish()
}

/// The inputs and the output, with their defaults. As for resvg, an image's name after one input is the output.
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

/// Words an error in terms of the command's options.
fn with_remedy(error: PlanError) -> anyhow::Error {
    let text = match error {
        PlanError::Batch(error) => return error.into(),
        PlanError::SeveralInputs => {
            "a folder or several inputs need a folder for output, such as -o out/, or {name} in it".into()
        }
        PlanError::SeveralSizes => {
            "several sizes need a folder for output, or a pattern such as -o 'icon-{width}.png'".into()
        }
        PlanError::UnknownFormat(output) => {
            let name = output.display();
            format!("end {name} with .png, .tga, .npy, .jpg or .webp, or with / for a folder, or pass --format")
        }
        other => other.to_string(),
    };
    UsageError(text).into()
}
