//! Stores the results of compilation in the disk cache.
//!
//! The key covers the source and the options. Which files are included is known only afterwards, so an entry lists
//! every path that was tried, and holds only while each still has the same contents or is still absent.

use serde::{Deserialize, Serialize};

use super::includes::Probe;
use super::{Options, Outcome};
use crate::{Cache, CacheKey, Diagnostic, Module, Source};

/// Change this with anything that changes what a compile gives.
const COMPILER: &str = concat!("drypoint ", env!("CARGO_PKG_VERSION"), " r1, glslang-sys 0.9.2, spirv-tools 0.13.3");

/// An entry is this as one line of JSON, then the module.
#[derive(Serialize, Deserialize)]
struct Header<Probes, Warnings> {
    probes: Probes,
    warnings: Warnings,
}

pub(super) struct CacheEntry<'c> {
    cache: &'c Cache,
    key: CacheKey,
}

impl<'c> CacheEntry<'c> {
    pub fn new(cache: &'c Cache, source: &Source, options: &Options) -> Self {
        // No `..` here: a new option must not be left out of the key.
        let Options {
            stage,
            client,
            target_env,
            preamble,
            defines,
            include_dirs,
            headers,
            relaxed_rules,
            optimize,
            debug_info,
            glslc,
            cache: _,
        } = options;
        let settings = (
            stage,
            client,
            target_env,
            preamble,
            defines,
            include_dirs,
            headers,
            relaxed_rules,
            optimize,
            debug_info,
            glslc,
        );
        Self { cache, key: CacheKey::new(&(COMPILER, source.path().as_os_str(), source.text(), settings)) }
    }

    pub fn recall(&self) -> Option<Outcome> {
        let entry = self.cache.get(self.key)?;
        let (header, module) = entry.split_at(entry.iter().position(|&byte| byte == b'\n')? + 1);
        let Header::<Vec<Probe>, Vec<Diagnostic>> { probes, warnings } = serde_json::from_slice(header).ok()?;
        let is_current = |probe: &Probe| Probe::take(&probe.path).is_ok_and(|(now, _)| now == *probe);
        probes.iter().all(is_current).then_some(Outcome { module: Module::from_bytes(module).ok()?, warnings, probes })
    }

    /// Keeps nothing if a path is not Unicode, which JSON cannot hold.
    pub fn keep(&self, outcome: &Outcome) {
        if let Ok(header) = serde_json::to_vec(&Header { probes: &outcome.probes, warnings: &outcome.warnings }) {
            self.cache.put(self.key, &[header, vec![b'\n'], outcome.module.to_bytes()].concat());
        }
    }
}
