//! The `drypoint` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(drypoint_cli::run(std::env::args_os()))
}
