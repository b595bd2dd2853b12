//! `drypoint shader`: one file for each of its larger commands.

mod compile;
pub mod glslc;
pub mod input;
mod ptx;
mod reflect;
mod stats;
mod text;
mod validate;

use clap::Subcommand;

use crate::Globals;

/// Every command that reads a module also takes GLSL, WGSL or assembly text.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Compile GLSL or WGSL files or folders to SPIR-V
    Compile(compile::Args),
    /// Compile GLSL with the flags and defaults of glslc
    #[command(disable_help_flag = true)]
    Glslc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Assemble SPIR-V assembly text
    Asm(text::AsmArgs),
    /// Optimise a module for speed
    Opt(compile::OptArgs),
    /// Disassemble a module
    Dis(text::DisArgs),
    /// Check modules against the SPIR-V specification
    Validate(validate::Args),
    /// List each entry point's descriptors and the rest of its interface
    Reflect(reflect::Args),
    /// Count instructions, registers and memory accesses
    Stats(stats::Args),
    /// Print a module's embedded source, or else decompile it
    Source(text::SourceArgs),
    /// Print the PTX that the cuda device runs for a kernel
    Ptx(ptx::Args),
}

pub fn run(command: Command, globals: &Globals) -> anyhow::Result<()> {
    match command {
        Command::Compile(args) => compile::run(&args, globals),
        Command::Glslc { arguments } => glslc::run(&arguments, globals),
        Command::Asm(args) => text::assemble(&args),
        Command::Opt(args) => compile::optimize(args, globals),
        Command::Dis(args) => text::disassemble(&args),
        Command::Validate(args) => validate::run(&args, globals),
        Command::Reflect(args) => reflect::run(&args),
        Command::Stats(args) => stats::run(&args, globals),
        Command::Ptx(args) => ptx::run(&args),
        Command::Source(args) => text::source(&args),
    }
}
