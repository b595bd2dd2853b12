//! A whole folder of SVG files to PNG files: one Drypoint process, beside a resvg process for each file on every core.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use drypoint_codecs::batch::{self, FilePair};
use drypoint_raster::threads;
use xtask_report::{Goal, Table, time};

use crate::resvg::{self, Programs};

#[derive(clap::Args)]
pub struct Args {
    /// A tree of SVG files, such as Debian's /usr/share/openclipart/svg
    folder: PathBuf,
    /// The width of the images
    #[arg(short, long, default_value_t = 512)]
    width: u32,
    /// Keep both programs' images in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    programs: Programs,
}

/// How the two images of one file compare.
struct Comparison<'a> {
    input: &'a Path,
    difference: f64,
    size: f64,
}

pub fn run(args: Args) -> Result<()> {
    const MOST_DIFFERENT: usize = 30;
    let commands = args.programs.at_width(args.width)?;
    let scratch = tempfile::tempdir()?;
    let [ours, theirs] = ["drypoint", "resvg"].map(|name| args.keep.as_deref().unwrap_or(scratch.path()).join(name));
    let plan = |output| {
        batch::plan(std::slice::from_ref(&args.folder), output, drypoint_svg::has_extension, |path| {
            path.with_extension("png")
        })
    };
    let (our_jobs, their_jobs) = (plan(&ours)?, plan(&theirs)?);
    for job in &their_jobs {
        job.create_output_folder()?;
        // Reading each input puts it in the page cache for both programs alike.
        fs::read(&job.input)?;
    }

    let our_time = time(|| commands.drypoint(&args.folder, &ours).status());
    let cores = threads::available();
    let their_time = time(|| {
        let draw = |_: &mut (), job: &FilePair| drop(commands.resvg(&job.input, &job.output).status());
        threads::for_each(&mut vec![(); cores], their_jobs.iter(), draw);
    });

    let mut results: Vec<Vec<_>> = (0..cores).map(|_| Vec::new()).collect();
    let drawn = our_jobs.iter().zip(&their_jobs).filter(|(_, theirs)| theirs.output.exists());
    threads::for_each(&mut results, drawn, |results, (ours, theirs)| {
        results.push(compare(ours, theirs).map_err(|error| format!("{}: {error}", ours.input.display())));
    });
    let (mut compared, mut faults) = (Vec::new(), Vec::new());
    for result in results.into_iter().flatten() {
        result.map_or_else(|fault| faults.push(fault), |comparison| compared.push(comparison));
    }
    compared.sort_by(|a, b| b.difference.total_cmp(&a.difference));

    let mut table = Table::new(["most different from resvg", "difference"]);
    for Comparison { input, difference, .. } in compared.iter().take(MOST_DIFFERENT) {
        table
            .row([input.strip_prefix(&args.folder).unwrap_or(input).display().to_string(), format!("{difference:.2}")]);
    }
    let count = |jobs: &[FilePair]| jobs.iter().filter(|job| job.output.exists()).count();
    println!("{table}\n{} files on {cores} cores", our_jobs.len());
    println!(
        "drypoint drew {} in {our_time:.2} s, and resvg {} in {their_time:.2} s",
        count(&our_jobs),
        count(&their_jobs)
    );
    let mut goal = Goal::new("batch");
    goal.add(our_time, their_time);
    println!("{goal}\n{}", resvg::size_line("batch", &compared.iter().map(|file| file.size).collect::<Vec<_>>()));
    ensure!(faults.is_empty(), "resvg drew files that Drypoint did not:\n{}", faults.join("\n"));
    Ok(())
}

fn compare<'a>(ours: &'a FilePair, theirs: &FilePair) -> Result<Comparison<'a>> {
    let size = fs::metadata(&ours.output)?.len() as f64 / fs::metadata(&theirs.output)?.len() as f64;
    Ok(Comparison { input: &ours.input, difference: resvg::difference(&ours.output, &theirs.output)?, size })
}
