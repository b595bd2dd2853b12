//! What the shader commands share: the options for reading a module, and the printing of diagnostics.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::{convert::Infallible, env};

use anyhow::Context;
use drypoint::device::{self, Number, Program};
use drypoint::shader::{self, Cache, Client, Compiled, Diagnostic, Module, Options, Stage, TargetEnv, parse_stage};
use drypoint::{kernel_files, shader_files};
use drypoint_codecs::file;

use crate::exit::{self, AlreadyReported, UsageError};

// How GLSL is compiled. A doc comment here would replace the summary in each command's help.
#[derive(clap::Args)]
#[command(next_help_heading = "Compiling")]
pub struct CompileFlags {
    /// vert, tesc, tese, geom, frag, comp, task, mesh, rgen, rint, rahit, rchit, rmiss or rcall [default: by extension]
    #[arg(long, value_name = "S", value_parser = parse_stage)]
    stage: Option<Stage>,
    /// vulkan, opengl or opengles [default: vulkan]
    #[arg(long)]
    client: Option<Client>,
    /// vulkan1.0 to vulkan1.4, opengl4.5, or spv1.0 to spv1.6 [default: vulkan1.1; for mesh and ray stages vulkan1.2]
    #[arg(long, value_name = "E")]
    target_env: Option<TargetEnv>,
    /// Text to put after #version
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    preamble: Option<String>,
    /// Define a macro, or set a WGSL override; without a value, as 1
    #[arg(short = 'D', long = "define", value_name = "K=V", value_parser = parse_define)]
    defines: Vec<(String, String)>,
    /// Also look for #include files in DIR
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Optimise for speed
    #[arg(short = 'O', long)]
    pub optimize: bool,
    /// Embed the source and line numbers
    #[arg(short = 'g', long)]
    debug_info: bool,
    /// Neither read nor write the disk cache
    #[arg(long)]
    no_cache: bool,
}

fn parse_define(text: &str) -> Result<(String, String), Infallible> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    Ok((name.into(), value.into()))
}

impl CompileFlags {
    pub fn options(&self) -> Result<Options, UsageError> {
        let options = Options {
            stage: self.stage,
            client: self.client.or(self.target_env.and_then(TargetEnv::client)).unwrap_or_default(),
            target_env: self.target_env,
            preamble: self.preamble.clone().unwrap_or_default(),
            defines: self.defines.clone(),
            include_dirs: self.include_dirs.clone(),
            optimize: self.optimize,
            debug_info: self.debug_info,
            cache: Cache::user().filter(|_| !self.no_cache),
            ..Options::default()
        };
        options.check().map_err(|error| UsageError(error.to_string()))?;
        Ok(options)
    }
}

// Values for specialisation constants.
#[derive(clap::Args)]
pub struct Constants {
    /// Set a specialisation constant, by name or constant_id, or a WGSL override
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_constant)]
    values: Vec<(String, Number)>,
}

fn parse_constant(text: &str) -> Result<(String, Number), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.trim().parse().map_err(|_| format!("`{value}` is not a number, true or false"))?))
}

impl Constants {
    pub fn values(&self) -> Vec<(&str, Number)> {
        self.values.iter().map(|(name, number)| (name.as_str(), *number)).collect()
    }
}

// One module, in any form.
#[derive(clap::Args)]
pub struct Input {
    /// A SPIR-V module, assembly text, GLSL or WGSL; `-` is standard input
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    #[command(flatten)]
    pub flags: CompileFlags,
}

impl Input {
    /// Reads, assembles or compiles the module, and does `work` on it. A failure of `work` names the input.
    pub fn with_module<T, E>(&self, work: impl FnOnce(&Module) -> Result<T, E>) -> anyhow::Result<T>
    where
        E: std::error::Error + Send + Sync + 'static,
    {
        with_module(&self.path, &self.flags.options()?, work).map_err(|error| report(&error).into())
    }
}

/// Loads a module, prints its warnings, and does `work` on it. A failure of `work` names the input.
pub fn with_module<T, E>(
    path: &Path,
    options: &Options,
    work: impl FnOnce(&Module) -> Result<T, E>,
) -> anyhow::Result<T>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let Compiled { module, warnings, .. } = shader_files::load(path, options).map_err(|error| naming(path, error))?;
    print_diagnostics(&warnings);
    work(&module).with_context(|| file::input_name(path))
}

/// Loads a kernel, and prints its warnings.
pub fn load_kernel(path: &Path, options: &Options, entry_point: Option<&str>) -> anyhow::Result<Program> {
    let program = match kernel_files::load(path, options, entry_point) {
        Err(kernel_files::Error::Device(device::Error::Shader(error))) => return Err(report(&error.into()).into()),
        loaded => loaded?,
    };
    print_diagnostics(program.warnings());
    Ok(program)
}

/// Adds the input's name to an error that lacks it.
pub fn naming(path: &Path, error: shader_files::Error) -> anyhow::Error {
    match error {
        shader_files::Error::Shader(
            error @ (shader::Error::Invalid { .. }
            | shader::Error::TooNew { .. }
            | shader::Error::Validate { .. }
            | shader::Error::Optimize { .. }),
        ) => anyhow::Error::new(error).context(file::input_name(path)),
        shader_files::Error::Shader(error) => error.into(),
        other => other.into(),
    }
}

pub fn print_diagnostics(diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(|diagnostic| exit::message(rendered(diagnostic)));
}

fn rendered(diagnostic: &Diagnostic) -> String {
    let colored = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    (if colored { diagnostic.to_colored_string() } else { diagnostic.to_string() }) + "\n"
}

/// Prints an error. Like rustc, it puts the diagnostics first and the summary after them.
pub fn report(error: &anyhow::Error) -> AlreadyReported {
    match error.downcast_ref::<shader::Error>().filter(|error| !error.diagnostics().is_empty()) {
        Some(error) => {
            print_diagnostics(error.diagnostics());
            exit::message(format_args!("error: {}", error.to_string().lines().next().unwrap_or_default()));
        }
        None => exit::report(error),
    }
    AlreadyReported
}
