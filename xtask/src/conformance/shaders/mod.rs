//! The shader tools over real shaders, with glslangValidator and SPIRV-Cross as second opinions.
//!
//! The checks run in worker processes, so that a crash in a C++ library is counted and named like any other failure.

mod check;
pub mod corpus;
mod cross;
mod reference;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use xtask_report::Table;

use self::reference::Reference;

#[derive(clap::Args)]
pub struct Args {
    /// Folders of shaders, such as an unpacked piglit [default: the tests of glslang and of SPIRV-Cross]
    folders: Vec<PathBuf>,
    /// The reference compiler
    #[arg(long, default_value = "glslangValidator")]
    glslang: PathBuf,
    /// Check the files that standard input names
    #[arg(long, hide = true)]
    worker: bool,
}

/// What is counted, in the order of the table. GLSL counts once for each client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Count {
    Files,
    Assembled,
    AssemblyNewerThanSpirvTools,
    Compiled,
    RefusedByBothCompilers,
    NewerThanTheValidator,
    InvalidFromBothCompilers,
    InvalidAndRefusedByGlslangValidator,
    InvalidAssembly,
    RoundTrips,
    SameStatsWithDebugInfo,
    Valid,
    Reflected,
    AgreesWithSpirvCross,
    SpirvCrossCannotReflect,
    Optimised,
    Decompiled,
    LibraryFaultTurnedIntoError,
}

/// What became of one file.
#[derive(Default, Serialize, Deserialize)]
struct Report {
    counts: Vec<Count>,
    failures: Vec<String>,
    /// The compiles that gave no valid module, which are failures unless the reference does no better.
    doubts: Vec<Doubt>,
    /// Then its reflection, which runs in the worker itself, is not asked.
    crashes_spirv_cross: bool,
}

#[derive(Serialize, Deserialize)]
struct Doubt {
    vulkan: bool,
    compiled: bool,
    error: String,
}

pub fn run(args: Args) -> Result<()> {
    if args.worker {
        for path in io::stdin().lines() {
            println!("\n{ANSWER}{}", serde_json::to_string(&check::file(path?.as_ref())?)?);
        }
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let reference = Reference::new(args.glslang, scratch.path())?;
    let folders = if args.folders.is_empty() { corpus::built_in()? } else { args.folders };
    let mut totals = vec![BTreeMap::<Count, usize>::new(); folders.len()];
    let mut failures = 0;
    for (folder, totals) in folders.iter().zip(&mut totals) {
        let files = corpus::files(folder, scratch.path())?;
        eprintln!("{}: {} files", folder.display(), files.len());
        let mut reports = check_all(&files)?;
        reference.settle(&files, &mut reports)?;
        for (file, report) in files.iter().zip(reports) {
            report.counts.into_iter().chain([Count::Files]).for_each(|count| *totals.entry(count).or_default() += 1);
            report.failures.iter().for_each(|failure| println!("FAILED {}: {failure}", file.display()));
            failures += report.failures.len();
        }
    }

    let names = folders.iter().map(|folder| folder.file_name().unwrap_or_default().display().to_string());
    let mut table = Table::new([String::new()].into_iter().chain(names));
    for count in totals.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        let cells = totals.iter().map(|totals| totals.get(count).unwrap_or(&0).to_string());
        table.row([format!("{count:?}")].into_iter().chain(cells));
    }
    println!("{table}\nshaders: {failures} failures");
    ensure!(failures == 0, "some shaders failed");
    Ok(())
}

/// Starts a worker's answer, since the libraries may print lines of their own.
const ANSWER: &str = "report: ";

struct Worker {
    process: Child,
    answers: io::Lines<BufReader<ChildStdout>>,
}

impl Worker {
    fn start() -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        let mut process = command
            .args(["conformance", "shaders", "--worker"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(process.stdout.take().context("the worker has no output")?).lines();
        Ok(Self { process, answers })
    }

    fn check(&mut self, file: &Path) -> Result<Report> {
        writeln!(self.process.stdin.as_ref().context("the worker has no input")?, "{}", file.display())?;
        if let Some(answer) = self.answers.by_ref().find_map(|line| Some(line.ok()?.strip_prefix(ANSWER)?.to_owned())) {
            return Ok(serde_json::from_str(&answer)?);
        }
        let failure = format!("crashed: {}", self.process.wait()?);
        *self = Self::start()?;
        Ok(Report { failures: vec![failure], ..Report::default() })
    }
}

fn check_all(files: &[PathBuf]) -> Result<Vec<Report>> {
    let share = files.len().div_ceil(thread::available_parallelism()?.get());
    let check_share = |files: &[PathBuf]| -> Result<Vec<Report>> {
        let mut worker = Worker::start()?;
        let reports = files.iter().map(|file| worker.check(file)).collect();
        worker.process.wait()?;
        reports
    };
    thread::scope(|scope| {
        let threads: Vec<_> = files.chunks(share).map(|files| scope.spawn(|| check_share(files))).collect();
        let shares = threads.into_iter().map(|thread| thread.join().expect("a checking thread panicked"));
        Ok(shares.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}
