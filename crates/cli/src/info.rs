//! `drypoint info`: what SVG files hold, without drawing them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use drypoint::convert;
use drypoint::kurbo::Rect;
use drypoint::svg::{self, Document, Loader};
use drypoint_codecs::{batch, file};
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
    /// Also give the bounds of each element that has an id
    #[arg(long)]
    bounds: bool,
    #[command(flatten)]
    reading: Reading,
}

/// A line of `--json`. Lengths are in CSS pixels.
#[derive(Default, Serialize)]
struct Line<'a> {
    input: String,
    width: Option<f32>,
    height: Option<f32>,
    view_box: Option<[f32; 4]>,
    fonts: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    bounds: Option<BTreeMap<&'a str, [f32; 4]>>,
    warnings: &'a [String],
    error: Option<String>,
}

pub fn run(Args { inputs, json, bounds, reading }: Args) -> Result<()> {
    let limits = reading.limits;
    let loader = Loader::new(svg::Options { measure_ids: bounds, ..reading.options()? })?;
    let mut files = Vec::new();
    for input in &inputs {
        files.extend(if file::is_standard_stream(input) {
            vec![input.clone()]
        } else {
            batch::find(input, drypoint_svg::has_extension)?
        });
    }
    let mut failed = 0;
    for input in &files {
        let document = convert::open(&loader, input, &limits.start_clock());
        if json {
            stdout::print_json_line(&line(input, &document, bounds))?;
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

fn line<'a>(input: &Path, document: &'a Result<Document, convert::Error>, has_bounds: bool) -> Line<'a> {
    let input = input.display().to_string();
    match document {
        Ok(document) => Line {
            input,
            width: Some(document.area.width() as f32),
            height: Some(document.area.height() as f32),
            view_box: document.view_box.map(corner_and_size),
            fonts: &document.fonts,
            // If two elements have one id, the first counts.
            bounds: has_bounds.then(|| {
                document.bounds.iter().rev().map(|(id, bounds)| (id.as_str(), corner_and_size(*bounds))).collect()
            }),
            warnings: &document.warnings,
            error: None,
        },
        Err(error) => Line { input, error: Some(explain(error)), ..Line::default() },
    }
}

fn corner_and_size(rect: Rect) -> [f32; 4] {
    [rect.x0, rect.y0, rect.width(), rect.height()].map(|length| length as f32)
}

fn describe(input: &Path, document: &Document) -> String {
    let size = document.area.size();
    let mut lines = vec![format!("{}: {} x {}", file::input_name(input), size.width as f32, size.height as f32)];
    let numbers = |rect| corner_and_size(rect).map(|number| number.to_string()).join(" ");
    lines.extend(document.view_box.map(|view_box| format!("  viewBox: {}", numbers(view_box))));
    lines.extend(document.fonts.iter().map(|family| format!("  font: {family}")));
    lines.extend(document.bounds.iter().map(|(id, bounds)| format!("  #{id}: {}", numbers(*bounds))));
    lines.extend(document.warnings.iter().map(|text| format!("  warning: {text}")));
    lines.iter().map(|line| printable(line) + "\n").collect()
}
