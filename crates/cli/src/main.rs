//! The `drypoint` command.

use std::process::ExitCode;

/// A short process spends much of its time on page faults, and this allocator takes its memory in huge pages.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(drypoint_cli::run(std::env::args_os()))
}
