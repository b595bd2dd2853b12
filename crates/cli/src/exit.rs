//! How a command ends: its messages and its exit status.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use drypoint_codecs::batch::FilePair;
use drypoint_codecs::file;

use crate::table::printable;

/// The job is done.
pub const SUCCESS: u8 = 0;
/// The job failed.
pub const FAILURE: u8 = 1;
/// The command line is wrong.
pub const USAGE: u8 = 2;

/// A fault in the command line that the argument parser cannot see. It ends the command with [`USAGE`].
#[derive(Debug)]
pub struct UsageError(pub String);

impl Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

/// A failure that the command has already explained. It ends the command with [`FAILURE`] and no further message.
#[derive(Debug)]
pub struct AlreadyReported;

impl Display for AlreadyReported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the job failed")
    }
}

impl std::error::Error for AlreadyReported {}

/// Writes a line to standard error. If that is closed there is nobody left to tell.
pub fn message(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Writes an error and its causes to standard error.
pub fn report(error: &anyhow::Error) {
    message(format_args!("error: {error:#}"));
}

/// A warning about `input`, as a line for standard error.
pub(crate) fn warning(input: &Path, text: &str) -> String {
    format!("warning: {}: {text}", printable(file::input_name(input)))
}

/// Refuses to write a binary file over its own input, or to a terminal.
pub(crate) fn check_output(job: &FilePair) -> Result<(), UsageError> {
    if job.overwrites_input() {
        Err(UsageError(format!("the output {} is also the input", job.output.display())))
    } else if file::is_standard_stream(&job.output) && io::stdout().is_terminal() {
        Err(UsageError("standard output is a terminal: redirect it, or name a file with -o".into()))
    } else {
        Ok(())
    }
}

pub(crate) fn status(outcome: anyhow::Result<()>) -> u8 {
    match outcome {
        Ok(()) => SUCCESS,
        Err(error) if is_closed_pipe(&error) => SUCCESS,
        Err(error) if error.is::<AlreadyReported>() => FAILURE,
        Err(error) => {
            report(&error);
            if error.is::<UsageError>() { USAGE } else { FAILURE }
        }
    }
}

/// Whether the reader of our output has stopped reading, as `head` does.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|e| e.kind() == io::ErrorKind::BrokenPipe)
}
