//! `drypoint shader validate`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;
use drypoint::formats::file;
use drypoint::{shader, shader_files};

use super::input::{self, CompileFlags};
use crate::Globals;
use crate::exit::AlreadyReported;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Modules, assembly text or GLSL, or folders of them. With --target-env, that API's rules are checked too
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: CompileFlags,
}

pub fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let options = args.flags.options()?;
    let paths = shader_files::find(&args.inputs)?;
    let check =
        |path: &PathBuf| input::with_module(path, &options, |module| shader::validate(module, options.target_env));
    let outcomes = shader_files::in_parallel(&paths, globals.threads, check);
    // The failures come first, so that a closed pipe cannot hide one.
    let failures = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).map(input::report).count();
    let mut valid = paths.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok());
    let printed = valid.try_for_each(|(path, _)| writeln!(io::stdout(), "{}: valid", file::input_name(path)));
    ensure!(failures == 0, AlreadyReported);
    Ok(printed?)
}
