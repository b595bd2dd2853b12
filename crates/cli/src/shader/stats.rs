//! `drypoint shader stats`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use drypoint::shader::Module;
use drypoint::shader::spirv::{Counts, Stats};
use drypoint::{kernel_files, shader_files};
use drypoint_codecs::file;
use serde::Serialize;

use super::input::{self, CompileFlags, Constants};
use crate::Globals;
use crate::exit::{self, AlreadyReported};
use crate::table::Table;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Modules, assembly text, GLSL or WGSL, or folders of them. Several give one row each
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Print JSON: an object for one file, else an array
    #[arg(long)]
    json: bool,
    /// Fail if a module's count is above N, as in `--max alu=200`; NAME is a column's heading
    #[arg(long, value_name = "NAME=N", value_delimiter = ',', value_parser = Budget::parse)]
    max: Vec<Budget>,
    #[command(flatten)]
    constants: Constants,
    #[command(flatten)]
    flags: CompileFlags,
}

#[derive(Clone, Copy)]
struct Budget {
    /// An index into `Counts::NAMES`.
    count: usize,
    limit: u64,
}

impl Budget {
    fn parse(text: &str) -> Result<Self, String> {
        let (name, limit) = text.split_once('=').ok_or("expected NAME=N")?;
        let count = Counts::NAMES.iter().position(|known| known.eq_ignore_ascii_case(&name.replace('-', "_")));
        let count = count.ok_or_else(|| format!("NAME is one of: {}", Counts::NAMES.join(", ")))?;
        Ok(Self { count, limit: limit.parse().map_err(|_| "N is a whole number")? })
    }
}

#[derive(Serialize)]
struct Row {
    file: String,
    #[serde(flatten)]
    stats: Stats,
}

pub fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let options = args.flags.options()?;
    let paths = shader_files::find(&args.inputs)?;
    let count = |path: &PathBuf| {
        let stats = match args.constants.values()[..] {
            [] => input::with_module(path, &options, Module::stats)?,
            ref values => {
                let compiled =
                    kernel_files::load_specialized(path, &options, values).with_context(|| file::input_name(path))?;
                input::print_diagnostics(&compiled.warnings);
                compiled.module.stats().with_context(|| file::input_name(path))?
            }
        };
        Ok(Row { file: file::input_name(path), stats })
    };
    let outcomes = shader_files::in_parallel(&paths, |path| path, globals.threads(), count);
    let rows: Vec<Row> =
        outcomes.into_iter().filter_map(|outcome| outcome.map_err(|error| input::report(&error)).ok()).collect();

    let is_one_file = args.inputs.len() == 1 && args.inputs == paths;
    let printed = match rows.as_slice() {
        [] if is_one_file || !args.json => Ok(()),
        [row] if is_one_file && args.json => crate::stdout::print_json(row),
        rows if args.json => crate::stdout::print_json(&rows),
        [row] if is_one_file => crate::stdout::print(breakdown(&row.stats).to_string()),
        rows => crate::stdout::print(
            table("file", rows.iter().map(|row| (row.file.clone(), &row.stats.module))).to_string(),
        ),
    };
    let mut passed = rows.len() == paths.len();
    for (Row { file, stats }, &Budget { count, limit }) in
        rows.iter().flat_map(|row| args.max.iter().map(move |budget| (row, budget)))
    {
        let (name, value) = (Counts::NAMES[count], stats.module.values()[count]);
        if value > limit {
            exit::message(format_args!("error: {file}: {name} is {value}, over the budget of {limit}"));
            passed = false;
        }
    }
    ensure!(passed, AlreadyReported);
    printed
}

fn breakdown(stats: &Stats) -> Table {
    let entry_points =
        stats.entry_points.iter().map(|it| (format!("entry point {} ({})", it.name, it.stage), &it.counts));
    let functions = stats.functions.iter().map(|function| match function.name.as_str() {
        "" => (format!("function %{}", function.id), &function.counts),
        name => (format!("function {name}"), &function.counts),
    });
    table("", [("module".into(), &stats.module)].into_iter().chain(entry_points).chain(functions))
}

fn table<'c>(heading: &str, rows: impl Iterator<Item = (String, &'c Counts)>) -> Table {
    let mut table = Table::new([heading].into_iter().chain(Counts::NAMES));
    for (label, counts) in rows {
        table.row([label].into_iter().chain(counts.values().map(|value| value.to_string())));
    }
    table
}
