//! SVG files that real tools wrote, each with Chromium's image of it as a PNG file.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cargo;

#[derive(clap::Args)]
pub struct Args {
    /// A folder in which each NAME.svg has a NAME.png beside it
    folder: PathBuf,
    /// The script that scores a command on it
    #[arg(long, value_name = "FILE")]
    scorer: PathBuf,
    /// A Python with NumPy and Pillow
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
    /// Fail if fewer than this percentage of the files match
    #[arg(long, value_name = "PERCENT", default_value_t = 95)]
    at_least: u32,
    /// The command to score [default: build it]
    #[arg(long, value_name = "PROGRAM")]
    drypoint: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let drypoint = args.drypoint.map_or_else(cargo::build_drypoint, Ok)?;
    let mut command = Command::new(&args.python);
    command.arg(args.scorer).arg(args.folder).args(["-v", "--"]);
    command.arg(drypoint).args(["draw", "{in}", "-o", "{out}", "-w", "{width}"]);
    let output = command.stderr(Stdio::inherit()).output().context("cannot start Python")?;
    let report = String::from_utf8_lossy(&output.stdout);
    print!("{report}");
    let (matched, total) =
        report.lines().last().and_then(|line| line.split_once(" of ")).context("the scorer gave no score")?;
    ensure!(
        100 * matched.parse::<u32>()? >= args.at_least * total.parse::<u32>()?,
        "fewer than {}% match",
        args.at_least
    );
    Ok(())
}
