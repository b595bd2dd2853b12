//! The options of compilation.

use std::path::PathBuf;

use super::{Glslc, directives};
use crate::validate::OptimizerSettings;
use crate::{Cache, Client, Error, Module, Source, Stage, TargetEnv};

/// The options of compilation. The default compiles for Vulkan and uses the user's cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The shader stage. By default it comes from the source's extension, or else from `#pragma shader_stage(NAME)`.
    pub stage: Option<Stage>,
    /// The API whose rules the source follows.
    pub client: Client,
    /// The target environment. The default is Vulkan 1.1 (1.2 for mesh and ray tracing stages) or OpenGL 4.5.
    pub target_env: Option<TargetEnv>,
    /// Text to put after `#version` and the defines. It may hold declarations and any directive.
    pub preamble: String,
    /// Macros, each a name and a value.
    pub defines: Vec<(String, String)>,
    /// The folders that `#include <x>` searches. `#include "x"` searches them after the folders of the including files.
    pub include_dirs: Vec<PathBuf>,
    /// Texts in memory that `#include` finds by their exact names, before any file.
    pub headers: Vec<Source>,
    /// For Vulkan, also accept OpenGL's conventions. Uniforms outside a block go into one named
    /// `gl_DefaultUniformBlock`.
    pub relaxed_rules: bool,
    /// Optimise for speed.
    pub optimize: bool,
    /// Embed the source text and line numbers.
    pub debug_info: bool,
    /// Follow glslc's rules instead of Drypoint's.
    pub glslc: Option<Glslc>,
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
            glslc: None,
            cache: Cache::user(),
        }
    }
}

impl Options {
    /// Checks the options alone, for a client that does not match the target or a malformed define.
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

    pub(super) fn optimizer_settings(&self, module: &Module) -> OptimizerSettings {
        let Some(glslc) = &self.glslc else { return OptimizerSettings::for_speed(module) };
        OptimizerSettings {
            target_env: self.target_env.unwrap_or(TargetEnv::Vulkan1_0),
            is_glslc: true,
            for_size: glslc.for_size,
            strips_names: !self.debug_info,
            preserves_bindings: glslc.preserve_bindings,
        }
    }
}
