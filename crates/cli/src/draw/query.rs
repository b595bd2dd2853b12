//! resvg's two questions, `--query-all` and `--list-fonts`, which draw nothing.

use std::path::PathBuf;

use anyhow::{Result, bail};
use drypoint::convert;
use drypoint::svg::{self, Loader};

use super::reading::Reading;
use super::report::name_input;
use crate::exit::UsageError;
use crate::stdout;
use crate::table::printable;

pub fn list_bounds(inputs: &[PathBuf], reading: Reading) -> Result<()> {
    let [input] = inputs else {
        bail!(UsageError("--query-all takes one file; `drypoint info --bounds` takes many".into()))
    };
    let cancel = reading.limits.start_clock();
    let loader = Loader::new(svg::Options { measure_ids: true, ..reading.options()? })?;
    let document = convert::open(&loader, input, &cancel).map_err(|error| name_input(error, input))?;
    let lines = document.bounds.iter().map(|(id, bounds)| {
        let [x, y, width, height] = [bounds.x0, bounds.y0, bounds.width(), bounds.height()]
            .map(|length| (length * 1000.0).round() / 1000.0 + 0.0);
        format!("{},{x},{y},{width},{height}\n", printable(id))
    });
    stdout::print(lines.collect::<String>())
}

pub fn list_fonts(reading: Reading) -> Result<()> {
    let loader = Loader::new(reading.options()?)?;
    stdout::print(loader.font_families().into_iter().map(|family| printable(family) + "\n").collect::<String>())
}
