//! The CPU engine beside its peers: `cargo xtask bench draw` and `cargo xtask bench shapes`.

mod blend2d;
mod instructions;
mod library;
mod pictures;
mod race;
mod shapes;
mod thorvg;
mod vello;

use anyhow::{Result, bail};
use instructions::Instructions;
use std::path::Path;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let blend2d = std::env::var_os("BLEND2D_LIB").map(|path| blend2d::Library::open(&path)).transpose()?;
    if blend2d.is_none() {
        eprintln!("Blend2D is skipped: set BLEND2D_LIB to a libblend2d of version 0.21");
    }
    match arguments[..] {
        ["draw", level, sample, folder] => {
            pictures::run(Path::new(folder), sample.parse()?, Instructions::named(level)?, blend2d.as_ref())
        }
        ["shapes", level] => shapes::run(Instructions::named(level)?, blend2d.as_ref()),
        _ => bail!("usage: bench-draw draw LEVEL SAMPLE DIR, or bench-draw shapes LEVEL"),
    }
}
