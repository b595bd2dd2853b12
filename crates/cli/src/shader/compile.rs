//! `drypoint shader compile` and `opt`.

use std::path::PathBuf;

use anyhow::bail;
use drypoint::shader_files;
use drypoint_codecs::{batch, file};

use super::input::{self, CompileFlags, Input};
use crate::Globals;
use crate::exit::{self, AlreadyReported, UsageError};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// GLSL files, or folders of them; `-` is standard input
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The module, or a folder in which `a.frag` becomes `a.frag.spv`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write what each output depends on, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    flags: CompileFlags,
}

#[derive(clap::Args)]
pub struct OptArgs {
    /// The optimised module
    #[arg(short, long, value_name = "OUT.spv")]
    output: PathBuf,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let options = args.flags.options()?;
    let jobs = shader_files::plan(&args.inputs, &args.output, &options)?;
    let names_file = args.output.is_file()
        || file::is_standard_stream(&args.output)
        || args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
    if names_file && !batch::is_folder(&args.output) && jobs.iter().any(|job| job.output != args.output) {
        bail!(UsageError(format!("several inputs need a folder as their output, not {}", args.output.display())));
    }
    let (mut rules, mut failed, mut cached) = (Vec::new(), 0, 0);
    for (job, outcome) in jobs.iter().zip(shader_files::compile_all(&jobs, &options, globals.threads())) {
        match outcome {
            Ok(built) => {
                input::print_diagnostics(&built.warnings);
                rules.extend(built.depfile_rule);
                cached += usize::from(built.from_cache);
            }
            // Only a single job writes there, and its reader may have stopped reading.
            Err(error @ shader_files::Error::File(file::Error::Write { .. }))
                if file::is_standard_stream(&job.output) =>
            {
                bail!(error)
            }
            Err(error) => {
                input::report(&input::naming(&job.input, error));
                failed += 1;
            }
        }
    }
    if let Some(depfile) = args.depfile.as_ref().filter(|_| failed < jobs.len()) {
        file::write(depfile, &rules)?;
    }
    if globals.verbose {
        exit::message(format_args!("{} compiled, {cached} from the cache", jobs.len() - failed - cached));
    }
    match (failed, jobs.len()) {
        (0, _) => Ok(()),
        (_, 1) => bail!(AlreadyReported),
        (_, total) => bail!("{failed} of {total} shaders failed"),
    }
}

pub fn optimize(
    OptArgs { output, input: Input { path, mut flags } }: OptArgs,
    globals: &Globals,
) -> anyhow::Result<()> {
    flags.optimize = true;
    run(&Args { inputs: vec![path], output, depfile: None, flags }, globals)
}
