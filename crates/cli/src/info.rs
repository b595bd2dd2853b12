//! `drypoint info`: what SVG files hold, without drawing them.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use drypoint::codecs::{batch, file};
use drypoint::convert;
use drypoint::svg::{self, Document, Loader};
use serde::Serialize;

use crate::draw::reading::Reading;
use crate::draw::report::{explain, name_input};
use crate::exit::{self, AlreadyReported};
use crate::stdout;
use crate::table::printable;

#[derive(clap::Args)]
pub struct Args {
    /// SVG or SVGZ files, folders of them, or - for standard input
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

/// A line of `--json`. Lengths are in CSS pixels.
#[derive(Default, Serialize)]
struct Line<'a> {
    input: String,
    width: Option<f32>,
    height: Option<f32>,
    warnings: &'a [String],
    error: Option<String>,
}

pub fn run(Args { inputs, json, reading }: Args) -> Result<()> {
    let loader = Loader::new(reading.options()?)?;
    let mut files = Vec::new();
    for input in &inputs {
        files.extend(if file::is_standard_stream(input) {
            vec![input.clone()]
        } else {
            batch::find(input, svg::has_extension)?
        });
    }
    let mut failed = 0;
    for input in &files {
        let document = loader.open(input).map_err(convert::Error::from);
        if json {
            stdout::print_json_line(&line(input, &document))?;
        }
        match document {
            Ok(_) if json => {}
            Ok(document) => stdout::print(describe(input, &document))?,
            Err(error) => {
                failed += 1;
                exit::report(&name_input(error, input));
            }
        }
    }
    match failed {
        0 => Ok(()),
        _ if files.len() == 1 => Err(AlreadyReported.into()),
        _ => bail!("{failed} of {} files failed", files.len()),
    }
}

fn line<'a>(input: &Path, document: &'a Result<Document, convert::Error>) -> Line<'a> {
    let input = input.display().to_string();
    match document {
        Ok(document) => Line {
            input,
            width: Some(document.area.width() as f32),
            height: Some(document.area.height() as f32),
            warnings: &document.warnings,
            error: None,
        },
        Err(error) => Line { input, error: Some(explain(error)), ..Line::default() },
    }
}

fn describe(input: &Path, document: &Document) -> String {
    let size = document.area.size();
    let mut lines = vec![format!("{}: {} x {}", file::input_name(input), size.width as f32, size.height as f32)];
    lines.extend(document.warnings.iter().map(|text| format!("  warning: {text}")));
    lines.iter().map(|line| printable(line) + "\n").collect()
}
