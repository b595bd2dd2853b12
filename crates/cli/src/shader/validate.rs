//! `drypoint shader validate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use drypoint::device::{Api, Device, Selector};
use drypoint::{kernel_files, shader, shader_files};
use drypoint_codecs::file;

use super::input::{self, CompileFlags};
use crate::Globals;
use crate::exit::{self, AlreadyReported};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Modules, assembly text or GLSL, or folders of them. With --target-env, that API's rules are checked too
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Compile GLSL with this driver's own compiler instead: gl or gles, with an optional :INDEX
    #[arg(long, value_parser = parse_driver)]
    device: Option<Selector>,
    #[command(flatten)]
    flags: CompileFlags,
}

fn parse_driver(text: &str) -> Result<Selector, &'static str> {
    let has_compiler =
        |selector: &Selector| matches!(selector, Selector::Device(id) if matches!(id.api, Api::Gl | Api::Gles));
    text.parse().ok().filter(has_compiler).ok_or("expected gl or gles, with an optional :INDEX")
}

/// Prints the driver's warnings, which are no failure.
fn check_with_driver(device: &Device, path: &Path, options: &shader::Options) -> anyhow::Result<()> {
    let compiled = kernel_files::compile_with_driver(device, path, options).with_context(|| file::input_name(path))?;
    if !compiled.log().is_empty() {
        exit::message(format_args!("{}: {}", file::input_name(path), compiled.log()));
    }
    Ok(())
}

pub fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let options = args.flags.options()?;
    let paths = shader_files::find(&args.inputs)?;
    let device = args.device.map(|selector| Device::open_with(selector, &Default::default())).transpose()?;
    let check = |path: &PathBuf| match &device {
        Some(device) => check_with_driver(device, path, &options),
        None => input::with_module(path, &options, |module| shader::validate(module, options.target_env)),
    };
    let outcomes = shader_files::in_parallel(&paths, |path| path, globals.threads(), check);
    // The failures come first, so that a closed pipe cannot hide one.
    let failures = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).map(input::report).count();
    let valid = paths.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok());
    let printed =
        crate::stdout::print(valid.map(|(path, _)| format!("{}: valid\n", file::input_name(path))).collect::<String>());
    ensure!(failures == 0, AlreadyReported);
    printed
}
