//! SVG file to PNG file, each as a whole process, beside resvg; and the sizes of the files, beside rsvg-convert's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use drypoint_codecs::png::Pixels;
use xtask_report::{Goal, Table, geomean, milliseconds, race};

use crate::resvg::{self, Commands, Programs, SAME_PICTURE};

/// The smallest file is also timed at this width, where starting the process is nearly all of the job.
const ICON_WIDTH: u32 = 64;

/// Each label, and the options with which Drypoint's file over white is set beside rsvg-convert's.
const SIZE_GOALS: [(&str, &[&str]); 3] =
    [("over white", &[]), ("with --colors 256", &["--colors", "256"]), ("with --optimize", &["--optimize"])];

#[derive(clap::Args)]
pub struct Args {
    /// A folder of SVG files. NAME.png, if there is one, is the right image of NAME.svg over white
    folder: PathBuf,
    /// The width of the images
    #[arg(short, long, default_value_t = 800)]
    width: u32,
    /// Take at most N files, spread evenly over the folder
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    sample: u32,
    /// The peer for the sizes of files, which are left out if it cannot be started
    #[arg(long, value_name = "PROGRAM", default_value = "rsvg-convert")]
    rsvg_convert: PathBuf,
    #[command(flatten)]
    programs: Programs,
}

pub fn run(args: Args) -> Result<()> {
    const BUDGET: Duration = Duration::from_secs(16);
    let commands = args.programs.at_width(args.width)?;
    let files = resvg::svg_files(&args.folder)?;
    let files: Vec<_> = files.iter().step_by(files.len().div_ceil(args.sample as usize)).collect();
    let icon = files.iter().min_by_key(|file| size(file).ok()).context("there are no files")?;
    let scratch = tempfile::tempdir()?;
    let (ours, theirs) = (scratch.path().join("drypoint.png"), scratch.path().join("resvg.png"));

    let mut table = Table::new(["file", "drypoint, ms", "resvg, ms", "ratio", "size, of resvg's", "difference"]);
    let (mut goal, mut sizes, mut wrong) = (Goal::new("convert"), Vec::new(), Vec::new());
    for (file, width) in files.iter().map(|file| (file, args.width)).chain([(icon, ICON_WIDTH)]) {
        let mut name = file.strip_prefix(&args.folder).unwrap_or(file).with_extension("").display().to_string();
        if width != args.width {
            name += &format!(" at {width} px");
        }
        let commands = commands.at_width(width);
        let (mut drypoint, mut resvg) = (commands.drypoint(file, &ours), commands.resvg(file, &theirs));
        if !succeeds(&mut resvg) {
            eprintln!("{name} is left out: resvg cannot draw it");
            continue;
        }
        if !succeeds(&mut drypoint) {
            wrong.push(name);
            continue;
        }
        let (mut ours_ran, mut theirs_ran) = (true, true);
        let times = race(
            BUDGET / files.len() as u32,
            &mut [&mut || ours_ran &= succeeds(&mut drypoint), &mut || theirs_ran &= succeeds(&mut resvg)],
        );
        ensure!(ours_ran && theirs_ran, "a run on {} failed", file.display());
        let size = size(&ours)? as f64 / size(&theirs)? as f64;
        sizes.push(size);
        // resvg draws many files from today's tools wrongly, so a known image has the last word.
        let difference = match resvg::difference(&ours, &theirs) {
            Ok(difference) if difference <= SAME_PICTURE => difference,
            _ if file.with_extension("png").exists() => difference_from_known(&commands, file, &ours)?,
            outcome => outcome.with_context(|| name.clone())?,
        };
        if difference > SAME_PICTURE {
            wrong.push(name.clone());
        }
        let ratio = goal.add(times[0], times[1]);
        let [our_time, their_time] = [times[0], times[1]].map(milliseconds);
        table.row([name, our_time, their_time, ratio, format!("{size:.2}"), format!("{difference:.2}")]);
    }
    println!("{table}\n{goal}\n{}", resvg::size_line("convert", &sizes));
    compare_sizes(&commands, &args.rsvg_convert, args.width, &files, &ours)?;
    ensure!(wrong.is_empty(), "Drypoint refused, or drew a different image of, {}", wrong.join(", "));
    Ok(())
}

/// How far Drypoint's image over white is from the PNG file that lies beside `file`.
fn difference_from_known(commands: &Commands, file: &Path, scratch: &Path) -> Result<f64> {
    let known = file.with_extension("png");
    let commands = commands.at_width(Pixels::decode(&fs::read(&known)?)?.width);
    ensure!(succeeds(commands.drypoint_with_own_fonts(file, scratch).args(["-b", "white"])), "a run failed");
    Ok(resvg::difference(scratch, &known).unwrap_or(f64::INFINITY))
}

/// Prints the [`SIZE_GOALS`] over all the files. rsvg-convert leaves HTML labels out, which makes its files small, so
/// they are also given over the files that have no `<foreignObject>`.
fn compare_sizes(
    commands: &Commands,
    rsvg_convert: &Path,
    width: u32,
    files: &[&PathBuf],
    scratch: &Path,
) -> Result<()> {
    let mut ratios = SIZE_GOALS.map(|_| Vec::new());
    for file in files {
        let mut peer = Command::new(rsvg_convert);
        peer.args(["-b", "white", "-w", &width.to_string(), "-o"]).args([scratch, file]).stderr(Stdio::null());
        if !succeeds(&mut peer) {
            continue;
        }
        let theirs = size(scratch)?;
        let has_html = String::from_utf8_lossy(&fs::read(file)?).contains("<foreignObject");
        for ((_, options), ratios) in SIZE_GOALS.iter().zip(&mut ratios) {
            if succeeds(commands.drypoint_with_own_fonts(file, scratch).args(["-b", "white"]).args(*options)) {
                ratios.push((size(scratch)? as f64 / theirs as f64, has_html));
            }
        }
    }
    for ((label, _), ratios) in SIZE_GOALS.iter().zip(&ratios) {
        let all: Vec<_> = ratios.iter().map(|&(ratio, _)| ratio).collect();
        let plain: Vec<_> = ratios.iter().filter(|(_, has_html)| !has_html).map(|&(ratio, _)| ratio).collect();
        match (all.len(), plain.len()) {
            (0, _) => println!("file size {label}: not measured"),
            (count, plain_count) => println!(
                "file size {label}: geomean {:.3} of rsvg-convert's over {count} files, {:.3} over the {plain_count} with no HTML",
                geomean(&all),
                geomean(&plain)
            ),
        }
    }
    Ok(())
}

fn size(file: &Path) -> Result<u64> {
    Ok(fs::metadata(file)?.len())
}

fn succeeds(command: &mut Command) -> bool {
    command.status().is_ok_and(|status| status.success())
}
