//! The shader tools.

use crate::error::{Result, json};
use drypoint::shader::{self, Cache, Compiled, Ids, Recovered, Source, TargetEnv};
use pyo3::prelude::*;
use std::path::PathBuf;

/// A shader in any form, and how to compile it if it is GLSL.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Input {
    pub path: PathBuf,
    pub contents: Vec<u8>,
    stage: Option<String>,
    client: Option<String>,
    target_env: Option<String>,
    preamble: String,
    defines: Vec<(String, String)>,
    include_dirs: Vec<PathBuf>,
    headers: Vec<(String, String)>,
    optimize: bool,
    debug_info: bool,
    cache: bool,
}

impl Input {
    pub fn options(&self) -> Result<shader::Options> {
        let target_env = self.target_env.as_deref().map(str::parse).transpose()?;
        let client = self.client.as_deref().map(str::parse).transpose()?;
        Ok(shader::Options {
            stage: self.stage.as_deref().map(shader::parse_stage).transpose()?,
            client: client.or(target_env.and_then(TargetEnv::client)).unwrap_or_default(),
            target_env,
            preamble: self.preamble.clone(),
            defines: self.defines.clone(),
            include_dirs: self.include_dirs.clone(),
            headers: self.headers.iter().map(|(name, text)| Source::new(name, text)).collect(),
            optimize: self.optimize,
            debug_info: self.debug_info,
            cache: Cache::user().filter(|_| self.cache),
            ..Default::default()
        })
    }
}

/// A SPIR-V module. What has a `--json` form in the command is given as that text.
#[pyclass(frozen, module = "drypoint._native")]
pub struct Module {
    module: shader::Module,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Module {
    #[new]
    fn load(py: Python<'_>, input: Input) -> Result<Self> {
        py.detach(|| {
            let Compiled { module, warnings, .. } = shader::load(&input.path, &input.contents, &input.options()?)?;
            Ok(Self { module, warnings: warnings.iter().map(ToString::to_string).collect() })
        })
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.module.to_bytes()
    }

    fn disassemble(&self, py: Python<'_>, has_raw_ids: bool) -> Result<String> {
        py.detach(|| Ok(shader::disassemble(self.module.words(), if has_raw_ids { Ids::Raw } else { Ids::Friendly })?))
    }

    fn validate(&self, py: Python<'_>, target_env: Option<&str>) -> Result<()> {
        py.detach(|| Ok(shader::validate(&self.module, target_env.map(str::parse).transpose()?)?))
    }

    fn reflect(&self, py: Python<'_>) -> Result<String> {
        py.detach(|| Ok(json(&self.module.reflect()?)))
    }

    fn stats(&self, py: Python<'_>) -> Result<String> {
        py.detach(|| Ok(json(&self.module.stats()?)))
    }

    fn source(
        &self,
        py: Python<'_>,
        language: Option<&str>,
        must_decompile: bool,
        entry_point: Option<&str>,
    ) -> Result<String> {
        let recover = if must_decompile { Recovered::by_decompiling } else { shader::recover_source };
        py.detach(|| Ok(json(&recover(&self.module, language.map(str::parse).transpose()?, entry_point)?)))
    }
}
