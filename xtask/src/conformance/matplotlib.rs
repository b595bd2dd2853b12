//! The Matplotlib back end against Agg, which `xtask/python/gallery.py` compares.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::python;

#[derive(clap::Args)]
pub struct Args {
    /// The `galleries` folder of Matplotlib's source distribution
    folder: PathBuf,
    /// A Python file whose `over_white` and `difference` say whether two images look alike
    #[arg(long, value_name = "FILE")]
    measure: PathBuf,
    /// Runs only the examples whose paths match this regular expression
    #[arg(long, value_name = "PATTERN", default_value = "")]
    only: String,
    /// Keeps both images of each figure that differs in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

pub fn run(Args { folder, measure, only, keep }: Args) -> Result<()> {
    let mut script = python::script(&python::interpreter("test")?, "gallery.py");
    script.arg(folder).arg("--measure").arg(measure).arg("--only").arg(only);
    if let Some(keep) = keep {
        script.arg("--keep").arg(keep);
    }
    let status = script.status()?;
    ensure!(status.success(), "{script:?} failed: {status}");
    Ok(())
}
