//! The entry point of a worker process.

use std::io;

use crate::{assembly, compile, decompile, isolate, validate};

/// Makes this process a worker for the program that started it, and returns when that program has ended.
///
/// It takes over standard input and output, and on Unix the signal `SIGPROF`, so the process should do nothing else.
///
/// ```no_run
/// use drypoint_shader::{WorkerProgram, run_worker, use_worker};
///
/// fn main() -> std::io::Result<()> {
///     if std::env::args_os().nth(1).is_some_and(|argument| argument == WorkerProgram::ARGUMENT) {
///         return run_worker();
///     }
///     use_worker(WorkerProgram::new(std::env::current_exe()?));
///     // From here on, no shader can crash this process.
///     Ok(())
/// }
/// ```
pub fn run_worker() -> io::Result<()> {
    isolate::serve(&[
        &compile::COMPILE,
        &compile::PREPROCESS,
        &assembly::DISASSEMBLE,
        &validate::VALIDATE,
        &validate::OPTIMIZE,
        &decompile::DECOMPILE,
    ])
}
