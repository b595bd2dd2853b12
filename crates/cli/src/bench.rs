//! `drypoint bench`: how long each stage of drawing one file takes.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use drypoint::convert::Benchmark;
use serde_json::json;

use crate::draw::options::{Options, Tools};
use crate::draw::report::name_input;
use crate::exit::UsageError;
use crate::stdout;
use crate::table::Table;
use crate::{Globals, exit};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// An SVG or SVGZ file, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Run each stage N times [default: for half a second, and at least 5 times]
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroU32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { input, repeats, json, options }: Args, globals: &Globals) -> anyhow::Result<()> {
    let format = options.picture.format.unwrap_or_default();
    anyhow::ensure!(options.sizes()?.len() == 1, UsageError("bench times one size at a time".into()));
    let Tools { loader, mut converter } = options.build(format, globals)?;
    let Benchmark { canvas, device, bytes, warnings, parse, draw, encode, stream } =
        converter.time(&loader, &input, format, repeats).map_err(|error| name_input(error, &input))?;
    warnings.iter().for_each(|text| exit::message(exit::warning(&input, text)));

    let stages = [("parse", parse), ("draw", draw), ("encode", encode), ("stream", stream)];
    let milliseconds = |time: Duration| time.as_nanos() as f64 / 1e6;
    if json {
        let mut report = json!({"device": device, "width": canvas.width, "height": canvas.height, "bytes": bytes});
        for (name, times) in stages {
            report[format!("{name}_ms")] = milliseconds(times.median).into();
            report["spread"][name] =
                json!({"min_ms": milliseconds(times.min), "max_ms": milliseconds(times.max), "runs": times.runs});
        }
        return stdout::print_json(&report);
    }
    let mut table = Table::new(["stage", "median, ms", "min, ms", "max, ms", "runs"]);
    for (name, times) in stages {
        let [median, min, max] = [times.median, times.min, times.max].map(|time| format!("{:.3}", milliseconds(time)));
        table.row([name.into(), median, min, max, times.runs.to_string()]);
    }
    stdout::print(format!(
        "{} x {} pixels on {device}, {bytes} bytes of {format}\n{table}",
        canvas.width, canvas.height
    ))
}
