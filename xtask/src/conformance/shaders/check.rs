//! Everything that is checked of one file.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use drypoint::shader::{self, Client, Error, Ids, InputKind, Language, Module, Options, Recovered, Source, TargetEnv};
use drypoint_spirv::header;

use super::{Count, Doubt, Report, cross};

/// The reference compiler is given the same.
pub const VULKAN: TargetEnv = TargetEnv::Vulkan1_2;

pub fn file(path: &Path) -> Result<Report> {
    let bytes = fs::read(path)?;
    let source = Source::from_bytes(path, &bytes);
    let mut report = Report::default();
    if InputKind::of(path, &bytes) == InputKind::Assembly {
        report.assembly(&source);
    } else {
        report.glsl(&source, Client::Vulkan);
        report.glsl(&source, Client::OpenGl);
    }
    Ok(report)
}

impl Report {
    fn require<T>(&mut self, count: Count, outcome: Result<T>) -> Option<T> {
        match &outcome {
            Ok(_) => self.counts.push(count),
            Err(error) => self.failures.push(format!("not {count:?}: {error:#}")),
        }
        outcome.ok()
    }

    fn assembly(&mut self, source: &Source) {
        let assembled = shader::assemble(source, None);
        if assembled.as_ref().is_err_and(|error| error.to_string().contains("error: Invalid capability")) {
            return self.counts.push(Count::AssemblyNewerThanSpirvTools);
        }
        let Some(words) = self.require(Count::Assembled, assembled.map_err(Into::into)) else { return };
        self.require(Count::RoundTrips, round_trip(&words));
        match Module::from_words(words) {
            Ok(module) if shader::validate(&module, None).is_ok() => self.valid_module(&module, true),
            Ok(module) => {
                // These need not succeed on an invalid module, but must return.
                _ = (module.reflect(), module.stats());
                self.counts.push(Count::InvalidAssembly);
            }
            Err(error) => self.failures.push(format!("unreadable: {error}")),
        }
    }

    fn glsl(&mut self, source: &Source, client: Client) {
        let vulkan = client == Client::Vulkan;
        let options = Options { client, target_env: vulkan.then_some(VULKAN), cache: None, ..Options::default() };
        let module = match shader::compile(source, &options) {
            Ok(compiled) => compiled.module,
            Err(error) => return self.doubts.push(Doubt { vulkan, compiled: false, error: error.to_string() }),
        };
        self.counts.push(Count::Compiled);
        self.require(Count::RoundTrips, round_trip(module.words()));
        self.require(Count::SameStatsWithDebugInfo, same_with_debug_info(source, &module, options));
        match shader::validate(&module, None) {
            // The slow tools see each file once.
            Ok(()) => self.valid_module(&module, !self.counts.contains(&Count::Valid)),
            Err(Error::TooNew { .. }) => self.counts.push(Count::NewerThanTheValidator),
            Err(error) => self.doubts.push(Doubt { vulkan, compiled: true, error: error.to_string() }),
        }
    }

    fn valid_module(&mut self, module: &Module, with_slow_tools: bool) {
        self.counts.push(Count::Valid);
        if with_slow_tools {
            self.slow_tools(module);
        }
        let analysed = module.stats().and_then(|_| module.reflect());
        if let Some(reflection) = self.require(Count::Reflected, analysed.map_err(Into::into)) {
            match (!self.crashes_spirv_cross).then(|| cross::compare(module, &reflection)) {
                Some(Ok(None)) => self.counts.push(Count::AgreesWithSpirvCross),
                Some(Ok(Some(difference))) => self.failures.push(format!("SPIRV-Cross differs: {difference}")),
                _ => self.counts.push(Count::SpirvCrossCannotReflect),
            }
        }
    }

    /// A language may lack what a module needs, so an error from these is no failure.
    fn slow_tools(&mut self, module: &Module) {
        let [own, hlsl, msl] = [None, Some(Language::Hlsl), Some(Language::Msl)]
            .map(|language| Recovered::by_decompiling(module, language, None).err());
        let optimizer = shader::optimize(module).err();
        self.counts.extend(own.is_none().then_some(Count::Decompiled));
        self.counts.extend(optimizer.is_none().then_some(Count::Optimised));
        self.crashes_spirv_cross = is_contained(&own);
        self.counts
            .extend([own, hlsl, msl, optimizer].iter().any(is_contained).then_some(Count::LibraryFaultTurnedIntoError));
    }
}

/// Whether a library crashed or ran out of time in its child process.
fn is_contained(error: &Option<Error>) -> bool {
    error.as_ref().is_some_and(|error| error.to_string().contains(": the library "))
}

fn round_trip(words: &[u32]) -> Result<()> {
    let mut again = shader::assemble(&Source::new("disassembly", shader::disassemble(words, Ids::Raw)?), None)?;
    again[header::GENERATOR] = words[header::GENERATOR];
    let first_difference = again.iter().zip(words).position(|(new, old)| new != old);
    ensure!(again == words, "word {first_difference:?} differs");
    Ok(())
}

fn same_with_debug_info(source: &Source, plain: &Module, options: Options) -> Result<()> {
    let debug = shader::compile(source, &Options { debug_info: true, ..options })?.module;
    let [with, without] = [&debug, plain].map(|module| module.stats().map(|stats| stats.module));
    ensure!(with == without, "{with:?} against {without:?}");
    let embedded = debug.embedded_files().into_iter().next().ok_or_else(|| anyhow!("no source is embedded"))?;
    ensure!(embedded.source.lines().eq(source.text().lines()), "the embedded source differs");
    Ok(())
}
