//! Holding every contender to one level of vector instructions.

use anyhow::{Context, Result};
use drypoint_raster::cpu::Level;

#[derive(Clone, Copy)]
pub struct Instructions {
    /// For Drypoint and vello_cpu, which share their SIMD library.
    pub level: Level,
    /// The `BLRuntimeCpuFeatures` that Blend2D's pipelines may use, if they are not all of the processor's.
    pub blend2d_features: Option<u32>,
}

impl Instructions {
    /// `name` is `native`, `avx512`, `avx2` or `sse4.2`.
    pub fn named(name: &str) -> Result<Self> {
        let best = Level::new();
        let chosen = match name {
            "native" => Some((best, None)),
            #[cfg(target_arch = "x86_64")]
            "avx512" => best.as_avx512().map(|level| (Level::Avx512(level), None)),
            #[cfg(target_arch = "x86_64")]
            "avx2" => best.as_avx2().map(|level| (Level::Avx2(level), Some(0x7f))),
            #[cfg(target_arch = "x86_64")]
            "sse4.2" => best.as_sse4_2().map(|level| (Level::Sse4_2(level), Some(0x1f))),
            _ => None,
        };
        let (level, blend2d_features) = chosen.with_context(|| format!("this processor does not have {name}"))?;
        Ok(Self { level, blend2d_features })
    }

    /// The level, as its SIMD library names it.
    pub fn name(&self) -> String {
        format!("{:?}", self.level).split('(').next().unwrap_or_default().to_owned()
    }
}
