//! Compiles GLSL to SPIR-V.
//!
//! glslang's C interface parses one string and follows no `#include` while it does. So `includes` first learns from its
//! preprocessor which directives are active, `splice` joins the texts with `#line` directives, `glslang` compiles the
//! result, and `log` traces each message back to its file. `fault` finds the place of a crash, and `cache`
//! keeps the outcome on disk.

mod cache;
mod directives;
mod embed;
mod fault;
#[allow(unsafe_code, reason = "it calls glslang")]
mod glslang;
mod glslc;
mod includes;
mod limits;
mod log;
mod options;
mod splice;

use std::path::PathBuf;

use drypoint_spirv::spv::Op;

use self::directives::{Directive, GlslVersion, Kind};
pub(crate) use self::glslang::{COMPILE, PREPROCESS};
use self::glslang::{Errors, Settings};
pub use self::glslc::{Glslc, Resource};
pub use self::includes::{MAX_INCLUDE_DEPTH, MAX_INCLUDES};
use self::includes::{Probe, Text, Tree, Unfinished};
pub use self::options::Options;
use self::splice::Spliced;
use crate::error::capability_name;
use crate::isolate::{Budget, Fault};
use crate::validate::optimize_with;
use crate::{
    Client, Diagnostic, Error, MAX_SOURCE_BYTES, Module, Severity, Source, Stage, TargetEnv, parse_stage, stack,
    stage_of_path,
};

/// The result of a successful compilation.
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

impl Compiled {
    pub(crate) fn new(module: Module) -> Self {
        Self { module, warnings: Vec::new(), includes: Vec::new(), from_cache: false }
    }

    /// Optimises the module if the options ask for that. One that is too new for the optimiser gets a warning instead.
    ///
    /// SPIRV-Tools is older than the compilers, and supports some extensions only in part. So if the module was just
    /// compiled here (`is_own`) and uses an extension, any failure is attributed to that.
    pub(crate) fn optimized(mut self, options: &Options, is_own: bool) -> Result<Self, Error> {
        let outcome = options.optimize.then(|| optimize_with(&self.module, options.optimizer_settings(&self.module)));
        let extensions = self.module.globals().filter(|global| is_own && global.op == Op::Extension);
        let extensions: Vec<_> = extensions.map(|extension| extension.string(0)).collect();
        let reason = match outcome {
            None => return Ok(self),
            Some(Ok(module)) => return Ok(Self { module, ..self }),
            Some(Err(Error::TooNew { capability })) if extensions.is_empty() => {
                format!("its capability {} is newer than the built-in SPIRV-Tools", capability_name(capability))
            }
            Some(Err(error)) if extensions.is_empty() => return Err(error),
            Some(Err(error)) => {
                let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
                format!("the built-in SPIRV-Tools may be too old for {} ({cause})", extensions.join(" or "))
            }
        };
        self.warnings.push(Diagnostic::new(Severity::Warning, format!("the module is not optimised: {reason}")));
        Ok(self)
    }
}

/// Returns the number in the `#version` of GLSL text, if it has one. The first compile of each version is slow, so a
/// batch finishes soonest if it starts one of each early.
pub fn glsl_version(source: &Source) -> Option<u32> {
    let first = directives::scan(source.text()).next()?;
    directives::version(&[first]).map(|(version, _)| version.number)
}

/// A compilation's result, with every file-system lookup that it depends on.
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
    let memo = options.cache.as_ref().map(|cache| cache::CacheEntry::new(cache, source, options));
    let cached = memo.as_ref().and_then(cache::CacheEntry::recall);
    let from_cache = cached.is_some();
    let outcome = cached.map_or_else(|| compile_afresh(source, options), Ok)?;
    if let Some(memo) = memo.filter(|_| !from_cache) {
        memo.keep(&outcome);
    }
    let includes = found_files(outcome.probes);
    Ok(Compiled { module: outcome.module, warnings: outcome.warnings, includes, from_cache })
}

fn found_files(probes: Vec<Probe>) -> Vec<PathBuf> {
    probes.into_iter().filter(|probe| probe.contents.is_some()).map(|probe| probe.path).collect()
}

/// The result of [`preprocess`].
#[derive(Clone, Debug)]
pub struct Preprocessed {
    /// The text with its includes and macros expanded, and with `#line` directives that name the files.
    pub text: String,
    /// The preprocessor's warnings.
    pub warnings: Vec<Diagnostic>,
    /// The files that were included, once each.
    pub includes: Vec<PathBuf>,
}

/// Runs only the preprocessor. A source whose stage is unknown is treated as a vertex shader.
pub fn preprocess(source: &Source, options: &Options) -> Result<Preprocessed, Error> {
    let Gathered { tree, settings, mut warnings } = match gather(source, options) {
        Err(Error::UnknownStage { .. }) => gather(source, &Options { stage: Some(Stage::Vertex), ..options.clone() }),
        gathered => gathered,
    }?;
    let failure = |diagnostics| Error::Compile { file: source.name(), stage: settings.stage, diagnostics };
    let spliced = Spliced::new(&tree, &settings);
    let outcome = glslang::preprocess(spliced.text.clone(), &settings, &mut |_, _| None);
    let (text, log) = outcome.map_err(|fault| failure(vec![fault::explain(fault, &spliced, &settings)]))?;
    warnings.extend(log::diagnostics(&log, &spliced, settings.is_glslc));
    match text.map(|text| spliced.with_file_names(&text)) {
        Some(text) => Ok(Preprocessed { text, warnings, includes: found_files(tree.into_probes()) }),
        None => Err(failure(warnings)),
    }
}

/// A shader's texts, and how to compile them.
struct Gathered {
    tree: Tree,
    settings: Settings,
    warnings: Vec<Diagnostic>,
}

/// Checks the source and the options, and reads the included files.
fn gather(source: &Source, options: &Options) -> Result<Gathered, Error> {
    options.check()?;
    source.check_is_text()?;
    source.refuse_other_language(false)?;
    if source.text().len() + options.preamble.len() > MAX_SOURCE_BYTES {
        return Err(Error::TooLong { file: source.name() });
    }
    let (main, warning) = match &options.glslc {
        Some(glslc) => glslc.force_version(source.clone().without_returns()),
        None => (source.clone(), None),
    };
    let mut tree = Tree::new(main, preludes(options)?);
    let settings = settings(source, &tree.main().directives, options)?;
    let failure =
        |diagnostic| Error::Compile { file: source.name(), stage: settings.stage, diagnostics: vec![diagnostic] };
    if let Some(diagnostic) = check_version(tree.main(), &settings, options.client) {
        return Err(failure(diagnostic));
    }
    match tree.follow_includes(&settings, options) {
        Ok(()) => Ok(Gathered { tree, settings, warnings: Vec::from_iter(warning) }),
        Err(Unfinished::Directive(diagnostic)) => Err(failure(*diagnostic)),
        Err(Unfinished::Fault(fault)) => {
            Err(failure(fault::explain(fault, &Spliced::new(&tree, &settings), &settings)))
        }
    }
}

fn compile_afresh(source: &Source, options: &Options) -> Result<Outcome, Error> {
    let Gathered { tree, settings, warnings: mut diagnostics } = gather(source, options)?;
    let failure = |diagnostics| Error::Compile { file: source.name(), stage: settings.stage, diagnostics };
    let spliced = Spliced::new(&tree, &settings);
    let explained = |fault| failure(vec![fault::explain(fault, &spliced, &settings)]);
    if stack::has_too_many_operators(&spliced.text) {
        let message = format!("a statement has more operators than the limit of {}", stack::MAX_OPERATORS);
        return Err(failure(vec![Diagnostic::new(Severity::Error, message)]));
    }
    let attempt = |errors| glslang::compile(spliced.text.clone(), &settings, errors, Budget::TEXT);
    let output = match attempt(Errors::All) {
        // Most of glslang's crashes happen when it continues after an error, so try again and stop at the first.
        Err(Fault::Crashed) => attempt(Errors::First),
        outcome => outcome,
    };
    let output = output.map_err(explained)?;
    diagnostics.extend(log::diagnostics(&output.log, &spliced, settings.is_glslc));
    let has_error = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    let Some(words) = output.words.filter(|_| !has_error) else {
        source.refuse_other_language(true)?;
        diagnostics.extend((!has_error).then(|| Diagnostic::new(Severity::Error, "glslang failed and gave no reason")));
        return Err(failure(diagnostics));
    };

    let read = |words| Module::from_words(words).map_err(|cause| Error::Module { file: source.name(), cause });
    let mut module = read(words)?;
    if options.debug_info {
        module = read(embed::with_sources(&module, &tree))?;
    }
    let Compiled { module, warnings, .. } =
        Compiled { warnings: diagnostics, ..Compiled::new(module) }.optimized(options, true)?;
    Ok(Outcome { module, warnings, probes: tree.into_probes() })
}

/// glslang makes this check too, but then goes on with a version that it cannot set up, and prints megabytes about it.
fn check_version(main: &Text, settings: &Settings, client: Client) -> Option<Diagnostic> {
    let Settings { stage, version, .. } = *settings;
    let rules = if settings.is_glslc && version.es { Client::Vulkan } else { client };
    let oldest = version.too_old(stage, rules)?;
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
    let by_path = || stage_of_path(source.path());
    let stage = match options.glslc {
        Some(_) => options
            .stage
            .or_else(by_pragma)
            .or_else(|| by_path().filter(|_| source.path().extension() != Some("glsl".as_ref()))),
        None => options.stage.or_else(by_path).or_else(by_pragma),
    };
    let stage = stage.ok_or_else(|| Error::UnknownStage { file: source.name() })?;
    let client = options.client;
    let target_env = options.target_env.unwrap_or(default_target_env(options, stage));

    let unstated = options.glslc.as_ref().map_or(GlslVersion::default_for(client), Glslc::default_version);
    let version = directives::version(directives).map_or(unstated, |(version, _)| version);
    Settings::new(stage, target_env, version, options)
}

fn default_target_env(options: &Options, stage: Stage) -> TargetEnv {
    use Stage::*;
    match (options.client, stage) {
        (Client::OpenGl | Client::OpenGlEs, _) => TargetEnv::OpenGl4_5,
        _ if options.glslc.is_some() => TargetEnv::Vulkan1_0,
        (_, Vertex | TessellationControl | TessellationEvaluation | Geometry | Fragment | Compute) => {
            TargetEnv::Vulkan1_1
        }
        _ => TargetEnv::Vulkan1_2,
    }
}
