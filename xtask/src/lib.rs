//! Drypoint's benchmarks and conformance runs, one file a suite.

mod bench;
pub mod cargo;
mod chart;
mod conformance;
mod gpu_bundle;
mod kernels;
mod python;
mod resvg;

use clap::Parser;
use drypoint::shader::{self, WorkerProgram};

/// Drypoint's benchmarks and conformance runs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time Drypoint beside its peers
    #[command(subcommand)]
    Bench(bench::Suite),
    /// Check Drypoint against an outside test suite
    #[command(subcommand)]
    Conformance(conformance::Suite),
    /// Draw the README's chart from its table of speeds
    Chart,
    /// Compile the built-in kernels into the archives that are committed
    Kernels,
    /// Make a folder that runs the GPU tests and benchmarks on a machine with no Rust toolchain
    GpuBundle(gpu_bundle::Args),
}

impl Task {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Bench(suite) => suite.run(),
            Self::Conformance(suite) => suite.run(),
            Self::Chart => chart::run(),
            Self::Kernels => kernels::run(),
            Self::GpuBundle(args) => gpu_bundle::run(args),
        }
    }
}

/// Does the task that the command line names.
pub fn run() -> anyhow::Result<()> {
    if std::env::args_os().nth(1).is_some_and(|first| first == WorkerProgram::ARGUMENT) {
        return Ok(shader::run_worker()?);
    }
    shader::use_worker(WorkerProgram::new(std::env::current_exe()?));
    Task::try_parse().map_or_else(|error| error.exit(), Task::run)
}
