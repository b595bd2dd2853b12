//! SVG file to PNG file, each as a whole process, beside resvg.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xtask_report::{Goal, Table, milliseconds, race};

use crate::resvg::{self, Programs, SAME_PICTURE};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of SVG files
    folder: PathBuf,
    /// The width of the pictures
    #[arg(short, long, default_value_t = 1024)]
    width: u32,
    /// Time at most N files, spread evenly over the folder
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    sample: u32,
    #[command(flatten)]
    programs: Programs,
}

pub fn run(args: Args) -> Result<()> {
    const BUDGET: Duration = Duration::from_secs(16);
    let commands = args.programs.at_width(args.width)?;
    let files = resvg::svg_files(&args.folder)?;
    let files: Vec<_> = files.iter().step_by(files.len().div_ceil(args.sample as usize)).collect();
    let scratch = tempfile::tempdir()?;
    let (ours, theirs) = (scratch.path().join("drypoint.png"), scratch.path().join("resvg.png"));

    let mut table = Table::new(["file", "drypoint, ms", "resvg, ms", "ratio", "size, of resvg's", "difference"]);
    let (mut goal, mut sizes, mut wrong) = (Goal::new("convert"), Vec::new(), Vec::new());
    for &file in &files {
        let name = file.file_stem().unwrap_or_default().display().to_string();
        let (mut drypoint, mut resvg) = (commands.drypoint(file, &ours), commands.resvg(file, &theirs));
        if !succeeds(&mut resvg) {
            eprintln!("{name} is left out: resvg cannot draw it");
            continue;
        }
        let (mut ours_ran, mut theirs_ran) = (true, true);
        let times = race(
            BUDGET / files.len() as u32,
            &mut [&mut || ours_ran &= succeeds(&mut drypoint), &mut || theirs_ran &= succeeds(&mut resvg)],
        );
        ensure!(ours_ran && theirs_ran, "a run on {} failed", file.display());
        let difference = resvg::difference(&ours, &theirs).with_context(|| name.clone())?;
        if difference > SAME_PICTURE {
            wrong.push(name.clone());
        }
        let size = fs::metadata(&ours)?.len() as f64 / fs::metadata(&theirs)?.len() as f64;
        sizes.push(size);
        let ratio = goal.add(times[0], times[1]);
        table.row([
            name,
            milliseconds(times[0]),
            milliseconds(times[1]),
            ratio,
            format!("{size:.2}"),
            format!("{difference:.2}"),
        ]);
    }
    println!("{table}\n{goal}\n{}", resvg::size_line("convert", &sizes));
    ensure!(wrong.is_empty(), "the two programs drew different pictures of {}", wrong.join(", "));
    Ok(())
}

fn succeeds(command: &mut Command) -> bool {
    command.status().is_ok_and(|status| status.success())
}
