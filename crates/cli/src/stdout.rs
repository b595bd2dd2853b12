//! Results. A failure says that it was standard output which could not be written.

use drypoint::codecs::file;
use serde::Serialize;

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}

pub fn print(text: impl AsRef<[u8]>) -> anyhow::Result<()> {
    Ok(file::write("-".as_ref(), text.as_ref())?)
}
