//! `cargo xtask gpu-bundle`: one folder that runs the GPU tests and benchmarks on a machine with only a driver.
//!
//! Most programs hold their own copy of the shader compiler, so they go into one archive whose window reaches from one
//! to the next. To add one, put it in [`TESTS`] or [`BENCHMARKS`], and in the script.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::bench::lower::twin;
use crate::cargo;
use crate::conformance::compute;

const LIMIT_MIB: u64 = 45;
const SCRIPT: &str = include_str!("gpu_bundle.sh");
const COMPRESSOR: &str = "xz --lzma2=preset=2,dict=96MiB";

/// Integration tests that use devices. They must read no files of the repository.
const TESTS: [&str; 3] = ["device", "engine", "mask"];
/// Packages of `xtask/peers`.
const BENCHMARKS: [&str; 2] = ["bench-runtime", "bench-gpu-draw"];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to fill [default: gpu-bundle in the target folder]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let (root, target) = (cargo::root(), cargo::target_folder()?);
    let (folder, staging) = (args.output.unwrap_or(target.join("gpu-bundle")), tempfile::tempdir_in(&target)?);
    let (examples, programs) = (folder.join("examples"), staging.path());
    copy_into(&examples, [root.join("examples/kernels/."), root.join("examples/mesh.svg")])?;

    let built = cargo::build_workspace(&TESTS)?;
    let built = |name: &str| built.get(name).with_context(|| format!("cargo built no {name}"));
    for name in ["drypoint", "xtask"] {
        strip(built(name)?, &programs.join(name))?;
    }
    for name in TESTS {
        strip(built(name)?, &programs.join(format!("test-{name}")))?;
    }
    for name in BENCHMARKS {
        strip(&cargo::build_peer(name)?, &programs.join(name))?;
    }
    copy_into(&programs.join("python"), ["python/drypoint", "python/tests", "xtask/python/."].map(|it| root.join(it)))?;
    strip(&target.join("release/libdrypoint_py.so"), &programs.join("python/drypoint/_native.abi3.so"))?;
    if let Err(error) = twin::build_all(&programs.join("twins")) {
        eprintln!("left out the CUDA C++ twins, so `bench lower` will need nvcc: {error:#}");
    }
    match compute::fetch() {
        Ok(tests) => copy_into(&programs.join("piglit"), [tests.join(".")])?,
        Err(error) => eprintln!("left out piglit's compute tests: {error:#}"),
    }

    let (archive, script) = (folder.join("programs.tar.xz"), folder.join("run"));
    let mut tar = Command::new("tar");
    cargo::run(tar.args(["--sort=name", "-I", COMPRESSOR, "-cf"]).arg(&archive).arg("-C").arg(programs).arg("."))?;
    fs::write(&script, SCRIPT)?;
    cargo::run(Command::new("chmod").arg("+x").arg(&script))?;

    let files = fs::read_dir(examples)?.map(|entry| Ok(entry?.path())).chain([Ok(archive), Ok(script)]);
    let size: u64 = files.map(|path: Result<PathBuf>| Ok(fs::metadata(path?)?.len())).sum::<Result<_>>()?;
    let mebibytes = size as f64 / f64::from(1 << 20);
    ensure!(size < LIMIT_MIB << 20, "the bundle takes {mebibytes:.1} MiB, past its limit of {LIMIT_MIB}");
    println!("{}: {mebibytes:.1} MiB. Copy it to the machine and start ./run", folder.display());
    Ok(())
}

fn copy_into(folder: &Path, sources: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    fs::create_dir_all(folder)?;
    cargo::run(Command::new("cp").arg("-R").args(sources).arg(folder))
}

/// Copies a program without its symbols.
fn strip(program: &Path, copy: &Path) -> Result<()> {
    cargo::run(Command::new("strip").arg("-o").arg(copy).arg(program))
}
