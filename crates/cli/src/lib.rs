//! The `drypoint` command: arguments and printing, one file a command.
//!
//! Results go to standard output and messages to standard error. A command writes results through `stdout`, never
//! `println!`, so that a closed pipe ends it quietly.
//!
//! ```
//! assert_eq!(drypoint_cli::run(["drypoint", "no-such-command"]), 2);
//! ```

#![warn(clippy::print_stdout, clippy::print_stderr)]

mod bench;
mod completions;
mod devices;
mod draw;
mod exit;
mod info;
mod mask;
#[cfg(feature = "shaders")]
mod run;
#[cfg(feature = "shaders")]
mod shader;
#[cfg(unix)]
mod signals;
mod stdout;
mod table;

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::{Args, CommandFactory, Parser, Subcommand};

/// A headless GPU toolkit: draw SVG, run compute kernels, inspect shaders.
#[derive(Parser)]
#[command(name = "drypoint", bin_name = "drypoint", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Subcommand)]
// Only the command that is run has its options built.
#[command(defer = true)]
enum Command {
    /// Draw SVG files as PNG, TGA, NPY, JPEG or WebP
    Draw(Box<draw::Args>),
    /// Give the size, fonts and warnings of SVG files, without drawing them
    Info(Box<info::Args>),
    /// Turn GeoJSON or COCO polygons into exact masks
    Mask(Box<mask::Args>),
    /// Time each stage of drawing an SVG file
    Bench(Box<bench::Args>),
    /// List the devices with their facts and limits, and say why any API is missing
    Devices(devices::Args),
    /// Run a compute or fragment kernel on arrays and images
    #[cfg(feature = "shaders")]
    Run(Box<run::Args>),
    /// Compile, assemble, validate and inspect shaders
    #[cfg(feature = "shaders")]
    #[command(subcommand)]
    Shader(shader::Command),
    /// Print a script that completes this command's arguments in a shell
    Completions(completions::Args),
}

impl Command {
    fn run(self, globals: &Globals) -> anyhow::Result<()> {
        match self {
            Self::Draw(args) => draw::run(*args, globals),
            Self::Info(args) => info::run(*args),
            Self::Mask(args) => mask::run(*args, globals),
            Self::Bench(args) => bench::run(*args, globals),
            Self::Devices(args) => devices::run(&args, globals),
            #[cfg(feature = "shaders")]
            Self::Run(args) => run::run(&args, globals),
            #[cfg(feature = "shaders")]
            Self::Shader(command) => shader::run(command, globals),
            Self::Completions(args) => completions::run(&args, Cli::command()),
        }
    }
}

/// The options that every command takes.
#[derive(Args)]
#[command(next_help_heading = "General")]
struct Globals {
    /// Use at most N CPU threads; 0 means all [default: all]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
    /// Say what was chosen and done
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl Globals {
    /// The most threads to use, or `None` for all.
    fn threads(&self) -> Option<NonZeroUsize> {
        self.threads.and_then(NonZeroUsize::new)
    }
}

/// Runs the command line `arguments`, whose first is the program's name, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item: Into<OsString>>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    #[cfg(feature = "shaders")]
    if arguments.get(1).is_some_and(|first| first == drypoint::shader::WorkerProgram::ARGUMENT) {
        return exit::status(drypoint::shader::run_worker().map_err(Into::into));
    }
    // After `--`, clap takes none of glslc's flags for its own.
    #[cfg(feature = "shaders")]
    let arguments = match shader::glslc::arguments(&arguments) {
        Some(flags) => [&["drypoint", "shader", "glslc", "--"].map(OsString::from), flags].concat(),
        None => arguments,
    };
    match Cli::try_parse_from(arguments) {
        Ok(Cli { command, globals }) => {
            #[cfg(unix)]
            signals::prepare();
            let outcome = command.run(&globals);
            #[cfg(feature = "shaders")]
            drypoint::shader::stop_workers();
            exit::status(outcome)
        }
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { exit::USAGE } else { exit::SUCCESS }
        }
    }
}
