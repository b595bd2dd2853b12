//! The resvg test suite: SVG files, each with a PNG file of its intended result.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cargo;

/// The families that the suite's images were made with.
const FAMILIES: [[&str; 2]; 6] = [
    ["--font-family", "Noto Sans"],
    ["--serif-family", "Noto Serif"],
    ["--sans-serif-family", "Noto Sans"],
    ["--monospace-family", "Noto Mono"],
    ["--cursive-family", "Yellowtail"],
    ["--fantasy-family", "Sedgwick Ave Display"],
];

#[derive(clap::Args)]
pub struct Args {
    /// The suite: a folder with tests/, resources/ and fonts/
    suite: PathBuf,
    /// The script that scores a command on it [default: ../tools/svg_suite.py from the suite]
    #[arg(long, value_name = "FILE")]
    scorer: Option<PathBuf>,
    /// A Python with NumPy and Pillow
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
    /// Fail below this score
    #[arg(long, value_name = "N", default_value_t = 1026)]
    at_least: u32,
    /// The command to score [default: build it]
    #[arg(long, value_name = "PROGRAM")]
    drypoint: Option<PathBuf>,
    /// More options for `drypoint draw`
    #[arg(last = true)]
    options: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let drypoint = args.drypoint.map_or_else(cargo::build_drypoint, Ok)?;
    let mut command = Command::new(&args.python);
    command.arg(args.scorer.unwrap_or_else(|| args.suite.join("../tools/svg_suite.py"))).arg(&args.suite).arg("--");
    command.arg(drypoint).args(["draw", "{svg}", "-o", "{png}", "-w", "{width}", "--allow-dir", "{suite}"]);
    command.args(["--skip-system-fonts", "--use-fonts-dir", "{suite}/fonts"]).args(FAMILIES.as_flattened());
    let output = command.args(args.options).stderr(Stdio::inherit()).output().context("cannot start Python")?;
    let report = String::from_utf8_lossy(&output.stdout);
    print!("{report}");
    let score = report.lines().last().and_then(|line| line.strip_prefix("score ")?.split(' ').next()?.parse().ok());
    let score: u32 = score.context("the scorer gave no score")?;
    ensure!(score >= args.at_least, "the score is below {}", args.at_least);
    Ok(())
}
