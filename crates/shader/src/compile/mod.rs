//! GLSL to SPIR-V.
//!
//! glslang's C interface parses one string and follows no `#include` while it does. So `includes` first learns from its
//! preprocessor which directives are active, `splice` joins the texts with `#line` directives, `glslang` compiles the
//! result, and `log` traces each message back to its file. `fault` finds the place of a crash, and `memo`
//! keeps the outcome on disk.

mod directives;
mod embed;
mod fault;
#[allow(unsafe_code, reason = "it calls glslang")]
mod glslang;
mod includes;
mod limits;
mod log;
mod memo;
mod options;
mod splice;

use std::path::PathBuf;

use self::directives::{Directive, GlslVersion, Kind};
pub(crate) use self::glslang::{COMPILE, PREPROCESS};
use self::glslang::{Errors, Settings};
pub use self::includes::{MAX_INCLUDE_DEPTH, MAX_INCLUDES};
use self::includes::{Probe, Text, Tree, Unfinished};
pub use self::options::Options;
use self::splice::Spliced;
use crate::isolate::{Budget, Fault};
use crate::{
    Client, Diagnostic, Error, MAX_SOURCE_BYTES, Module, Severity, Source, Stage, TargetEnv, optimize, parse_stage,
    stack, stage_of_path,
};

/// What a compile gives.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The module. It has not been validated, unless it was optimised.
    pub module: Module,
    /// The compiler's warnings.
    pub warnings: Vec<Diagnostic>,
    /// The files that were included, once each.
    pub includes: Vec<PathBuf>,
    /// Whether it came from the cache.
    pub from_cache: bool,
}

/// The number in the `#version` of GLSL text, if it has one. A batch finishes soonest if it starts each version early.
pub fn glsl_version(source: &Source) -> Option<u32> {
    let first = directives::scan(source.text()).next()?;
    directives::version(&[first]).map(|(version, _)| version.number)
}

/// A compile's result, with every look at the file system that it rests on.
struct Outcome {
    module: Module,
    warnings: Vec<Diagnostic>,
    probes: Vec<Probe>,
}

/// Compiles one shader. Locations and bindings that the source leaves out are assigned.
///
/// The first compile of each GLSL version, and the first after a pause of some seconds, takes about a hundred times as
/// long as the next.
pub fn compile(source: &Source, options: &Options) -> Result<Compiled, Error> {
    let memo = options.cache.as_ref().map(|cache| memo::Memo::new(cache, source, options));
    let cached = memo.as_ref().and_then(memo::Memo::recall);
    let from_cache = cached.is_some();
    let outcome = cached.map_or_else(|| compile_afresh(source, options), Ok)?;
    if let Some(memo) = memo.filter(|_| !from_cache) {
        memo.keep(&outcome);
    }
    let includes =
        outcome.probes.into_iter().filter(|probe| probe.contents.is_some()).map(|probe| probe.path).collect();
    Ok(Compiled { module: outcome.module, warnings: outcome.warnings, includes, from_cache })
}

fn compile_afresh(source: &Source, options: &Options) -> Result<Outcome, Error> {
    options.check()?;
    source.check_is_text()?;
    if source.text().len() + options.preamble.len() > MAX_SOURCE_BYTES {
        return Err(Error::TooLong { file: source.name() });
    }
    let mut tree = Tree::new(source.clone(), preludes(options)?);
    let settings = settings(source, &tree.main().directives, options)?;
    let failure = |diagnostics| Error::Compile { file: source.name(), stage: settings.stage, diagnostics };
    if let Some(diagnostic) = check_version(tree.main(), &settings, options.client) {
        return Err(failure(vec![diagnostic]));
    }
    let followed = tree.follow_includes(&settings, options);
    let spliced = Spliced::new(&tree, &settings);
    let explained = |fault| failure(vec![fault::explain(fault, &spliced, &settings)]);
    followed.map_err(|unfinished| match unfinished {
        Unfinished::Directive(diagnostic) => failure(vec![*diagnostic]),
        Unfinished::Fault(fault) => explained(fault),
    })?;
    if stack::has_too_many_operators(&spliced.text) {
        let message = format!("a statement has more operators than the limit of {}", stack::MAX_OPERATORS);
        return Err(failure(vec![Diagnostic::new(Severity::Error, message)]));
    }
    let attempt = |errors| glslang::compile(spliced.text.clone(), &settings, errors, Budget::TEXT);
    let output = match attempt(Errors::All) {
        // Most of glslang's crashes come of going on after an error.
        Err(Fault::Crashed) => attempt(Errors::First),
        outcome => outcome,
    };
    let output = output.map_err(explained)?;
    let mut diagnostics = log::diagnostics(&output.log, &spliced);
    let has_error = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    let Some(words) = output.words.filter(|_| !has_error) else {
        diagnostics.extend((!has_error).then(|| Diagnostic::new(Severity::Error, "glslang failed and gave no reason")));
        return Err(failure(diagnostics));
    };

    let read = |words| Module::from_words(words).map_err(|cause| Error::Module { file: source.name(), cause });
    let mut module = read(words)?;
    if options.debug_info {
        module = read(embed::with_sources(&module, &tree))?;
    }
    if options.optimize {
        module = optimize(&module)?;
    }
    Ok(Outcome { module, warnings: diagnostics, probes: tree.into_probes() })
}

/// glslang makes this check too, but then goes on with a version that it cannot set up, and prints megabytes about it.
fn check_version(main: &Text, settings: &Settings, client: Client) -> Option<Diagnostic> {
    let Settings { stage, version, .. } = *settings;
    let oldest = version.too_old(stage, client)?;
    let profile = if oldest.es { " es" } else { "" };
    let message = format!(
        "a {stage} shader for {client} needs `#version {}{profile}` or later, not {}",
        oldest.number, version.number
    );
    let suits_es = client == Client::Vulkan && version.es && version.too_old(stage, Client::OpenGlEs).is_none();
    Some(Diagnostic {
        location: directives::version(&main.directives).map(|(_, directive)| main.locate(directive)),
        help: suits_es.then(|| "this version compiles for the opengles client".into()),
        ..Diagnostic::new(Severity::Error, message)
    })
}

/// The texts that go after `#version`.
fn preludes(options: &Options) -> Result<Vec<Source>, Error> {
    let defines: String = options.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let texts = [Source::new("<defines>", defines), Source::new("<preamble>", &options.preamble)];
    let present = texts.into_iter().filter(|text| !text.text().trim().is_empty());
    present.map(|text| text.check_is_text().map(|()| text)).collect()
}

fn settings(source: &Source, directives: &[Directive], options: &Options) -> Result<Settings, Error> {
    let by_pragma = || {
        directives.iter().find_map(|directive| match &directive.kind {
            Kind::Stage(name) => parse_stage(name).ok(),
            _ => None,
        })
    };
    let stage = options.stage.or_else(|| stage_of_path(source.path())).or_else(by_pragma);
    let stage = stage.ok_or_else(|| Error::UnknownStage { file: source.name() })?;
    let client = options.client;
    let target_env = options.target_env.unwrap_or(default_target_env(client, stage));

    let version = directives::version(directives).map_or(GlslVersion::default_for(client), |(version, _)| version);
    Settings::new(stage, target_env, version, options)
}

fn default_target_env(client: Client, stage: Stage) -> TargetEnv {
    use Stage::*;
    match (client, stage) {
        (Client::OpenGl | Client::OpenGlEs, _) => TargetEnv::OpenGl4_5,
        (_, Vertex | TessellationControl | TessellationEvaluation | Geometry | Fragment | Compute) => {
            TargetEnv::Vulkan1_1
        }
        _ => TargetEnv::Vulkan1_2,
    }
}
