//! Results. A failure says that it was standard output which could not be written.

use drypoint_codecs::file;
use serde::Serialize;

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}

/// Prints a value on one line. The lines of several threads do not mix.
pub fn print_json_line(value: &impl Serialize) -> anyhow::Result<()> {
    let line = serde_json::to_string(value)? + "\n";
    let _alone = std::io::stdout().lock();
    print(line)
}

pub fn print(text: impl AsRef<[u8]>) -> anyhow::Result<()> {
    Ok(file::write("-".as_ref(), text.as_ref())?)
}
