//! The `drypoint` command.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;

use std::io::Write;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: heap::Allocator = heap::Allocator;

fn main() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::prepare();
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
