//! `cargo xtask gpu-bundle`: one folder that runs the GPU tests and benchmarks on a machine with only a driver.
//!
//! Every program holds its own copy of the shader compiler, so all but `drypoint` are compressed to keep the folder
//! small. To add one, put it in [`TESTS`], or in [`BENCHMARKS`] and the script.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::bench::lower::twin;
use crate::cargo;
use crate::conformance::compute;

const LIMIT_MIB: u64 = 60;
const SCRIPT: &str = include_str!("gpu_bundle.sh");

/// Integration tests that use devices, each by its package and name. They must read no files of the repository.
const TESTS: &[(&str, &str)] = &[("drypoint-device", "device"), ("drypoint-raster", "engine")];

/// Packages of `xtask/peers`.
const BENCHMARKS: &[&str] = &["bench-runtime", "bench-gpu-draw"];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to fill [default: gpu-bundle in the target folder]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let folder = args.output.map_or_else(|| cargo::target_folder().map(|target| target.join("gpu-bundle")), Ok)?;
    let examples = folder.join("examples");
    fs::create_dir_all(&examples)?;

    let mut size = strip(&cargo::build_drypoint()?, &folder.join("drypoint"))?;
    for (package, name) in TESTS {
        size += pack(&cargo::build_test(package, name)?, &folder.join(format!("test-{name}")))?;
    }
    for name in BENCHMARKS {
        size += pack(&cargo::build_peer(name)?, &folder.join(name))?;
    }
    size += add_lowering(&folder)?;
    for entry in fs::read_dir(cargo::root().join("examples/kernels"))? {
        let entry = entry?;
        size += fs::copy(entry.path(), examples.join(entry.file_name()))?;
    }
    size += fs::copy(cargo::root().join("examples/mesh.svg"), examples.join("mesh.svg"))?;
    let script = folder.join("run");
    fs::write(&script, SCRIPT)?;
    cargo::run(Command::new("chmod").arg("+x").arg(&script))?;

    let mebibytes = size as f64 / f64::from(1 << 20);
    ensure!(size < LIMIT_MIB << 20, "the bundle takes {mebibytes:.1} MiB, past its limit of {LIMIT_MIB}");
    println!("{}: {mebibytes:.1} MiB. Copy it to the machine and start ./run", folder.display());
    Ok(())
}

/// Adds this program for `bench lower` and `conformance compute`, with what they need where this machine can provide
/// it. Returns the size of it all.
fn add_lowering(folder: &Path) -> Result<u64> {
    let mut size = pack(&std::env::current_exe()?, &folder.join("xtask"))?;
    match twin::build_all(&folder.join("twins")) {
        Ok(twins) => size += twins,
        Err(error) => eprintln!("left out the CUDA C++ twins, so `bench lower` will need nvcc: {error:#}"),
    }
    match compute::fetch() {
        Ok(tests) => {
            let archive = folder.join("piglit.tgz");
            cargo::run(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(tests).arg("."))?;
            size += fs::metadata(archive)?.len();
        }
        Err(error) => eprintln!("left out piglit's compute tests: {error:#}"),
    }
    Ok(size)
}

/// Copies a program without its symbols, and returns the copy's size.
fn strip(program: &Path, copy: &Path) -> Result<u64> {
    cargo::run(Command::new("strip").arg("-o").arg(copy).arg(program))?;
    Ok(fs::metadata(copy)?.len())
}

/// As [`strip`], and compresses the copy.
fn pack(program: &Path, copy: &Path) -> Result<u64> {
    strip(program, copy)?;
    cargo::run(Command::new("gzip").args(["--best", "--force"]).arg(copy))?;
    Ok(fs::metadata(copy.with_added_extension("gz"))?.len())
}
