//! `drypoint shader ptx`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use drypoint_codecs::{batch::FilePair, file};

use super::input::{self, Constants, Input};

#[derive(clap::Args)]
pub struct Args {
    /// Where the PTX goes
    #[arg(short, long, value_name = "OUT.ptx", default_value = "-")]
    output: PathBuf,
    /// The kernel to lower, in a module that has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    constants: Constants,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let job = FilePair { input: args.input.path.clone(), output: args.output.clone() };
    ensure!(!job.overwrites_input(), "the output would replace {}", job.input.display());
    let program = input::load_kernel(&job.input, &args.input.flags.options()?, args.entry.as_deref())?;
    let program = program.specialize(&args.constants.values())?;
    let ptx = program.ptx().with_context(|| format!("{} cannot run on cuda", file::input_name(&job.input)))?;
    Ok(job.write(ptx.as_bytes())?)
}
