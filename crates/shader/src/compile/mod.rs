//! GLSL to SPIR-V.
//!
//! glslang's C interface parses one string and follows no `#include` while it does. So `includes` first learns from its
//! preprocessor which directives are active, `splice` joins the texts with `#line` directives, `glslang` compiles the
//! result, and `log` traces each message back to its file. `memo` keeps the outcome on disk.

mod clash;
mod directives;
mod embed;
#[allow(unsafe_code, reason = "it calls glslang")]
mod glslang;
mod includes;
mod limits;
mod log;
mod memo;
mod splice;

use std::path::PathBuf;

use self::directives::{Directive, GlslVersion, Kind};
use self::glslang::Settings;
pub use self::includes::{MAX_INCLUDE_DEPTH, MAX_INCLUDES};
use self::includes::{Probe, Text, Tree};
use self::splice::Spliced;
use crate::{
    Cache, Client, Diagnostic, Error, MAX_SOURCE_BYTES, Module, Severity, Source, Stage, TargetEnv, optimize,
    parse_stage, stack, stage_of_path,
};

/// How to compile. By default: for Vulkan, through the user's cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// By default the source's extension gives it, or else `#pragma shader_stage(NAME)`.
    pub stage: Option<Stage>,
    /// The API whose rules the source follows.
    pub client: Client,
    /// By default Vulkan 1.1 (1.2 for mesh and ray tracing stages) or OpenGL 4.5.
    pub target_env: Option<TargetEnv>,
    /// Text to put after `#version` and the defines. It may hold declarations and any directive.
    pub preamble: String,
    /// Macros, each a name and a value.
    pub defines: Vec<(String, String)>,
    /// Where `#include <x>` looks, and `#include "x"` after the folders of the files that led to it.
    pub include_dirs: Vec<PathBuf>,
    /// Texts in memory that `#include` finds by their exact names, before any file.
    pub headers: Vec<Source>,
    /// For Vulkan, also take OpenGL's habits: loose uniforms go into a block named `gl_DefaultUniformBlock`.
    pub relaxed_rules: bool,
    /// Optimise for speed.
    pub optimize: bool,
    /// Embed the source text and line numbers.
    pub debug_info: bool,
    /// Where results are kept between runs.
    pub cache: Option<Cache>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stage: None,
            client: Client::default(),
            target_env: None,
            preamble: String::new(),
            defines: Vec::new(),
            include_dirs: Vec::new(),
            headers: Vec::new(),
            relaxed_rules: false,
            optimize: false,
            debug_info: false,
            cache: Cache::user(),
        }
    }
}

impl Options {
    /// Finds the faults that need no source: a client that does not fit the target, or a malformed define.
    pub fn check(&self) -> Result<(), Error> {
        let client = self.client;
        let fits = |target_env: &TargetEnv| {
            target_env.client().is_none_or(|own| (own == Client::Vulkan) == (client == Client::Vulkan))
        };
        if let Some(target_env) = self.target_env.filter(|target_env| !fits(target_env)) {
            return Err(Error::TargetMismatch { client, target_env });
        }
        for (name, value) in &self.defines {
            let definition = format!("{name} {value}");
            let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
            if !is_name || definition.contains(['\n', '\r']) || !directives::ends_with_its_line(&definition) {
                return Err(Error::BadDefine { name: name.clone() });
            }
        }
        Ok(())
    }
}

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

/// A compile's result, with every look at the file system that it rests on.
struct Outcome {
    module: Module,
    warnings: Vec<Diagnostic>,
    probes: Vec<Probe>,
}

/// Compiles one shader. Locations and bindings that the source leaves out are assigned.
///
/// The first compile of each GLSL version in a process takes about a hundred times as long as the next.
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
    tree.follow_includes(&settings, options).map_err(|diagnostic| failure(vec![*diagnostic]))?;

    let spliced = Spliced::new(&tree, &settings);
    if stack::has_too_many_operators(&spliced.text) {
        let message = format!("a statement has more operators than the limit of {}", stack::MAX_OPERATORS);
        return Err(failure(vec![Diagnostic::new(Severity::Error, message)]));
    }
    if let Some(diagnostic) = clash::check(&spliced, &settings) {
        return Err(failure(vec![diagnostic]));
    }
    let output = glslang::compile(&spliced.text, &settings);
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
