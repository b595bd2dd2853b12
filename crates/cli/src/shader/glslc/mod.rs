//! `drypoint shader glslc`: a stand-in for shaderc's compiler in other projects' builds.
//!
//! As with glslc, a message is one line in the form that editors parse, and every failure has status 1.

mod flags;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use drypoint::shader::{self, Compiled, Diagnostic, Ids, Options, Severity, Source, TargetEnv};
use drypoint::shader_files;
use drypoint_codecs::{batch::FilePair, file};

use self::flags::{Flags, Format, Input, Product};
use crate::exit::{self, AlreadyReported};

const VERSION: &str =
    concat!("drypoint ", env!("CARGO_PKG_VERSION"), ", in place of shaderc's glslc\n\nTarget: SPIR-V 1.0\n");

/// The arguments that are glslc's, if the command line is `glslc ...` or `drypoint shader glslc ...`.
pub fn arguments(command_line: &[OsString]) -> Option<&[OsString]> {
    match command_line {
        [program, rest @ ..] if Path::new(program).file_stem() == Some(OsStr::new("glslc")) => Some(rest),
        [_, shader, glslc, rest @ ..] if shader == "shader" && glslc == "glslc" => Some(rest),
        _ => None,
    }
}

pub fn run(arguments: &[OsString], globals: &crate::Globals) -> Result<()> {
    let flags = Flags::parse(arguments.iter().cloned()).map_err(|error| report(&error))?;
    if flags.wants_help || flags.wants_version {
        return crate::stdout::print(if flags.wants_help { include_str!("help.txt") } else { VERSION });
    }
    let built =
        shader_files::in_parallel(&flags.inputs, |input| &input.path, globals.threads(), |input| build(&flags, input));
    // Outputs are written in order, since several may go to standard output.
    let outcomes = flags
        .inputs
        .iter()
        .zip(built)
        .map(|(input, built)| finish(&flags, input, built).map_err(|error| report(&error)));
    ensure!(outcomes.filter(Result::is_err).count() == 0, AlreadyReported);
    Ok(())
}

struct Built {
    contents: Vec<u8>,
    warnings: Vec<Diagnostic>,
    includes: Vec<PathBuf>,
}

fn build(flags: &Flags, input: &Input) -> Result<Built> {
    let (name, bytes) = shader_files::read(&input.path)?;
    let options = Options { stage: input.stage, ..flags.options.clone() };
    let source = Source::from_bytes(name, &bytes);
    if flags.product >= Product::Preprocessed {
        let shader::Preprocessed { text, warnings, includes } = shader::preprocess(&source, &options)?;
        return Ok(Built { contents: text.into(), warnings, includes });
    }
    let Compiled { module, warnings, includes, .. } = if name.extension().is_some_and(|found| found == "spvasm") {
        let target_env = options.target_env.or(Some(TargetEnv::Vulkan1_0));
        shader::load(name, &bytes, &Options { target_env, optimize: false, ..options })?
    } else {
        shader::compile(&source, &options)?
    };
    let numbers = || {
        let line = |words: &[u32]| words.iter().map(|word| format!("{word:#010x}")).collect::<Vec<_>>().join(",");
        module.words().chunks(4).map(line).collect::<Vec<_>>().join(",\n")
    };
    let contents = match flags.format {
        _ if flags.product == Product::Assembly => shader::disassemble(module.words(), Ids::Friendly)?.into(),
        Some(Format::Numbers) => format!("{}\n", numbers()).into(),
        Some(Format::C) => format!("{{{}}}\n", numbers()).into(),
        Some(Format::Binary) | None => module.to_bytes(),
    };
    Ok(Built { contents, warnings, includes })
}

/// The file in the current folder that `-c` or `-S` would make of an input.
fn default_output(input: &Path, product: Product) -> PathBuf {
    let (name, extension) =
        (Path::new(input.file_name().unwrap_or_default()), if product == Product::Assembly { "spvasm" } else { "spv" });
    // glslc replaces the extensions of the mesh and ray tracing stages, as it does any other.
    let names_stage = name
        .extension()
        .is_some_and(|found| ["vert", "tesc", "tese", "geom", "frag", "comp"].iter().any(|it| found == *it));
    if names_stage { name.with_added_extension(extension) } else { name.with_extension(extension) }
}

/// Prints an input's warnings, and writes its output and its dependencies.
fn finish(flags: &Flags, input: &Input, built: Result<Built>) -> Result<()> {
    let (Built { mut contents, warnings, includes }, name) = (built?, file::input_name(&input.path));
    for warning in warnings.iter().filter(|_| !flags.hides_warnings) {
        let severity = if flags.warnings_are_errors { Severity::Error } else { Severity::Warning };
        print(&name, &Diagnostic { severity, ..warning.clone() });
    }
    ensure!(warnings.is_empty() || flags.hides_warnings || !flags.warnings_are_errors, AlreadyReported);

    let is_compiled = flags.product < Product::Preprocessed;
    let target =
        flags.output.clone().filter(|_| is_compiled).unwrap_or_else(|| default_output(&input.path, flags.product));
    let sources = [&input.path].into_iter().filter(|path| !file::is_standard_stream(path)).chain(&includes);
    let rule = match &flags.dependency_target {
        // A target that is given has been escaped already, and may be several.
        Some(given) => {
            [given.as_encoded_bytes(), &shader::depfile_rule("".as_ref(), sources.map(PathBuf::as_path))].concat()
        }
        None => shader::depfile_rule(&target, sources.map(PathBuf::as_path)),
    };
    let write = |output: PathBuf, bytes: &[u8]| {
        let job = FilePair { input: input.path.clone(), output };
        ensure!(!job.overwrites_input(), "the output would replace {name}");
        file::write(&job.output, bytes).with_context(|| name.clone())
    };
    if flags.writes_depfile {
        write(flags.depfile.clone().unwrap_or_else(|| target.with_added_extension("d")), &rule)?;
    } else if flags.product == Product::Dependencies {
        contents = rule;
    }
    let output = flags.output.clone().unwrap_or_else(|| match flags.product {
        Product::Linked => "a.spv".into(),
        Product::Module | Product::Assembly => target,
        Product::Preprocessed | Product::Dependencies => "-".into(),
    });
    write(output, &contents)
}

fn print(file: &str, Diagnostic { severity, message, location, .. }: &Diagnostic) {
    let place = location.as_ref().map_or(file.into(), |at| format!("{}:{}", at.file, at.line));
    let severity = if *severity == Severity::Error { "error" } else { "warning" };
    exit::message(format_args!("{place}: {severity}: {message}"));
}

fn report(error: &anyhow::Error) -> AlreadyReported {
    match error.downcast_ref() {
        Some(shader::Error::Compile { file, diagnostics, .. } | shader::Error::Assemble { file, diagnostics }) => {
            diagnostics.iter().for_each(|diagnostic| print(file, diagnostic));
        }
        Some(shader::Error::UnknownStage { file }) => {
            exit::message(format_args!("glslc: error: cannot tell the stage of {file}: put -fshader-stage before it"));
        }
        _ if error.is::<AlreadyReported>() => {}
        _ => exit::message(format_args!("glslc: error: {error:#}")),
    }
    AlreadyReported
}
