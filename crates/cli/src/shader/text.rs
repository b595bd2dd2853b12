//! `drypoint shader asm`, `dis` and `source`: between modules and text.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use drypoint::shader::spirv::{words_from_bytes, words_to_bytes};
use drypoint::shader::{self, Ids, InputKind, Language, Recovered, Source, TargetEnv};
use drypoint::shader_files;
use drypoint_codecs::batch::FilePair;

use super::input::{self, Input};
use crate::exit;

#[derive(clap::Args)]
pub struct AsmArgs {
    /// Assembly text; `-` is standard input
    #[arg(value_name = "IN.spvasm")]
    input: PathBuf,
    /// The module
    #[arg(short, long, value_name = "OUT.spv")]
    output: PathBuf,
    /// Sets the version of SPIR-V [default: the header comment's, else the oldest that is valid]
    #[arg(long, value_name = "E")]
    target_env: Option<TargetEnv>,
}

#[derive(clap::Args)]
pub struct DisArgs {
    /// Write ids as numbers, so that the text assembles to the same words
    #[arg(long)]
    raw_id: bool,
    /// Where the text goes
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
pub struct SourceArgs {
    /// glsl, essl, hlsl or msl [default: the module's own]
    #[arg(long)]
    lang: Option<Language>,
    /// Decompile even if the source is embedded
    #[arg(long)]
    decompile: bool,
    /// The entry point to decompile [default: the first]
    #[arg(long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Print JSON, which also holds any embedded includes
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

pub fn assemble(args: &AsmArgs) -> anyhow::Result<()> {
    let job = FilePair { input: args.input.clone(), output: args.output.clone() };
    ensure!(!job.overwrites_input(), shader_files::Error::ReplacesSource { path: job.input });
    let (name, bytes) = shader_files::read(&job.input)?;
    ensure!(!shader::spirv::is_binary(&bytes), "{} is already a binary module", name.display());
    let words = shader::assemble(&Source::from_bytes(name, &bytes), args.target_env)
        .map_err(|error| input::report(&error.into()))?;
    Ok(job.write(&words_to_bytes(&words))?)
}

pub fn disassemble(args: &DisArgs) -> anyhow::Result<()> {
    let job = FilePair { input: args.input.path.clone(), output: args.output.clone() };
    ensure!(!job.overwrites_input(), "the output would replace {}", job.input.display());
    let options = args.input.flags.options()?;
    let (name, bytes) = shader_files::read(&job.input)?;
    // A module too broken to read is just the kind that someone wants to see.
    let words = if InputKind::of(name, &bytes) == InputKind::Binary && !options.optimize {
        words_from_bytes(&bytes).with_context(|| name.display().to_string())?
    } else {
        let loaded =
            shader::load(name, &bytes, &options).map_err(|error| input::report(&input::naming(name, error.into())))?;
        input::print_diagnostics(&loaded.warnings);
        loaded.module.into_words()
    };
    let ids = if args.raw_id { Ids::Raw } else { Ids::Friendly };
    let text = shader::disassemble(&words, ids).with_context(|| name.display().to_string())?;
    Ok(job.write(text.as_bytes())?)
}

pub fn source(args: &SourceArgs) -> anyhow::Result<()> {
    let recover = if args.decompile { Recovered::by_decompiling } else { shader::recover_source };
    let found = args.input.with_module(|module| recover(module, args.lang, args.entry_point.as_deref()))?;
    if args.json {
        return crate::stdout::print_json(&found);
    }
    let language = found.language.to_uppercase();
    exit::message(if found.decompiled {
        format!("note: decompiled to {language}")
    } else {
        format!("note: the original {language} source, as embedded")
    });
    crate::stdout::print(found.source)
}
