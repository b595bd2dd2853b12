//! The `drypoint` command.

use std::io::Write;

/// A short process spends much of its time on page faults, and this allocator takes its memory in huge pages.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    #[cfg(feature = "shaders")]
    if let Ok(path) = std::env::current_exe() {
        drypoint::shader::use_worker(drypoint::shader::WorkerProgram::new(path));
    }
    let status = drypoint_cli::run(std::env::args_os()).into();
    let _ = std::io::stdout().flush();
    // Every file and device is closed by now. Exit handlers would only free memory, which is a tenth of a small job.
    #[cfg(unix)]
    signal_hook::low_level::exit(status);
    #[cfg(not(unix))]
    std::process::exit(status);
}
