//! A folder of SVG files to PNG files over white: one Drypoint process, beside one Chromium that is already running.
//! `xtask/python/browser.py` times both, and this prints the figures.

use std::path::PathBuf;

use anyhow::Result;
use xtask_report::{Goal, Table, milliseconds};

use crate::{cargo, python};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of SVG files
    folder: PathBuf,
    /// The width of the images
    #[arg(short, long, default_value_t = 800)]
    width: u32,
    /// The browser
    #[arg(long, value_name = "PROGRAM", default_value = "chromium")]
    chromium: PathBuf,
    /// A Python with Playwright
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
    /// The command to time [default: build it]
    #[arg(long, value_name = "PROGRAM")]
    drypoint: Option<PathBuf>,
}

/// What one program took for the whole folder.
#[derive(serde::Deserialize)]
struct Figure {
    name: String,
    pictures: usize,
    seconds: f64,
    /// At its peak.
    memory_bytes: u64,
}

pub fn run(args: Args) -> Result<()> {
    let drypoint = args.drypoint.map_or_else(cargo::build_drypoint, Ok)?;
    let mut script = python::script(&args.python, "browser.py");
    script.args([drypoint, args.chromium, args.folder]).arg(args.width.to_string());
    let figures @ [ours, theirs]: &[Figure; 2] = &serde_json::from_str(&python::output(&mut script)?)?;

    let mut table = Table::new(["program", "images", "ms", "ms an image", "memory, MiB"]);
    for Figure { name, pictures, seconds, memory_bytes } in figures {
        let [all, each] = [*seconds, seconds / *pictures as f64].map(milliseconds);
        table.row([name.clone(), pictures.to_string(), all, each, (memory_bytes >> 20).to_string()]);
    }
    let mut goal = Goal::new("browser");
    goal.add(ours.seconds, theirs.seconds);
    println!("{table}\n{goal}");
    anyhow::ensure!(ours.pictures >= theirs.pictures, "Chromium drew more of the files than Drypoint");
    Ok(())
}
