//! piglit's compute tests: those of GLSL 4.30's and `ARB_gpu_shader_int64`'s operators and built-in functions, and all
//! that load or store images and probe the result, but for the one that needs bindless handles. Each shader runs as piglit wrote it.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use drypoint::device::{Device, Program};
use drypoint_codecs::batch;
use xtask_report::Table;

use super::piglit;
use super::shaders::corpus::compute_shader;
use crate::cargo;

const SUITES: [&str; 2] = ["glsl-4.30", "arb_gpu_shader_int64"];
const PASS_MARK: f64 = 0.99;

#[derive(clap::Args)]
pub struct Args {
    /// An unpacked piglit, or its generated_tests [default: fetch Debian's package into the target folder]
    folder: Option<PathBuf>,
    /// The devices to test [default: cpu, and cuda if there is one]
    #[arg(long)]
    device: Vec<String>,
    /// Run only one test in this many
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Also assemble each test's PTX with this program
    #[arg(long, value_name = "PROGRAM")]
    ptxas: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let tests: Vec<_> = find(&args.folder.map_or_else(fetch, Ok)?)?.into_iter().step_by(args.every.get()).collect();
    let mut devices = args.device.iter().map(|name| Device::open(name)).collect::<Result<Vec<_>, _>>()?;
    if devices.is_empty() {
        devices.push(Device::open("cpu")?);
        devices.extend(Device::open("cuda").inspect_err(|error| eprintln!("skipped cuda: {error}")));
    }
    let mut judges: Vec<_> =
        devices.into_iter().map(Judge::Device).chain(args.ptxas.map(Judge::Ptxas)).map(|judge| (judge, 0)).collect();
    for path in &tests {
        let text = fs::read_to_string(path)?;
        let program = compile(&text);
        for (judge, passed) in &mut judges {
            match program.as_ref().map_err(|error| anyhow::anyhow!("{error:#}")).and_then(|it| judge.test(it, &text)) {
                Ok(()) => *passed += 1,
                Err(error) => {
                    println!("{} on {}: {error:#}", path.file_stem().unwrap_or_default().display(), judge.name())
                }
            }
        }
    }
    let mut table = Table::new(["", "passed", "of", "share"]);
    let share = |passed: usize| passed as f64 / tests.len() as f64;
    for (judge, passed) in &judges {
        table.row([
            judge.name(),
            passed.to_string(),
            tests.len().to_string(),
            format!("{:.1}%", 100.0 * share(*passed)),
        ]);
    }
    print!("{table}");
    ensure!(judges.iter().all(|(_, passed)| share(*passed) >= PASS_MARK), "fewer than 99% passed");
    Ok(())
}

/// Unpacks only the compute tests of Debian's package, which is 2 GB whole.
pub fn fetch() -> Result<PathBuf> {
    let folder = cargo::target_folder()?.join("installed/piglit-compute");
    if !folder.exists() {
        let scratch = tempfile::tempdir_in(cargo::target_folder()?)?;
        let script = "apt-get download piglit && mkdir tests && \
            dpkg --fsys-tarfile piglit*.deb | tar -x -C tests --wildcards '*/generated_tests/*/cs-*.shader_test' \
            '*/tests/spec/arb_compute_shader/*.shader_test' '*/tests/spec/*/cs-*.shader_test'";
        cargo::run(Command::new("sh").args(["-c", script]).current_dir(&scratch))
            .context("cannot fetch piglit; name its folder")?;
        fs::create_dir_all(folder.with_file_name(""))?;
        fs::rename(scratch.path().join("tests"), &folder)?;
    }
    Ok(folder)
}

fn find(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_generated = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("cs-") && path.iter().any(|part| SUITES.iter().any(|suite| part == *suite))
    };
    let uses_images = |path: &Path| {
        let test = fs::read_to_string(path).ok().filter(|test| test.contains("\nprobe "));
        let shader = test.as_deref().and_then(compute_shader).unwrap_or_default();
        ["imageLoad", "imageStore", "imageAtomic"].iter().any(|call| shader.contains(call))
            && !shader.contains("bindless")
    };
    let is_test = |path: &Path| {
        let is_written_by_hand = !path.iter().any(|part| part == "generated_tests");
        path.extension().is_some_and(|found| found == "shader_test")
            && (is_generated(path) || (is_written_by_hand && uses_images(path)))
    };
    let tests = batch::find(folder, is_test)?;
    ensure!(!tests.is_empty(), "{} holds none of piglit's compute tests", folder.display());
    Ok(tests)
}

fn compile(test: &str) -> Result<Program> {
    let shader = compute_shader(test).context("it has no compute shader")?;
    Ok(Program::compute(&shader)?)
}

enum Judge {
    Device(Device),
    Ptxas(PathBuf),
}

impl Judge {
    fn name(&self) -> String {
        match self {
            Self::Device(device) => device.info().id.to_string(),
            Self::Ptxas(_) => "ptxas".into(),
        }
    }

    fn test(&self, program: &Program, test: &str) -> Result<()> {
        match self {
            Self::Device(device) => piglit::run(device.kernel(program)?, test),
            Self::Ptxas(ptxas) => {
                let file = tempfile::NamedTempFile::new()?;
                fs::write(&file, program.ptx()?)?;
                cargo::run(
                    Command::new(ptxas).args(["-arch=sm_90", "-o", "/dev/null"]).arg(file.path()).stdout(Stdio::null()),
                )
            }
        }
    }
}
