//! Detects drivers that silently end long loops.

use drypoint_cache::{Cache, CacheKey};

use crate::built_in::{Archive, loop_cap_probe};
use crate::{Api, Arguments, Device, Element, Grid, Program, Result};

/// More iterations than Mesa 22 allows a shader.
const PROBE_ITERATIONS: u32 = 100_000;

static ARCHIVE: Archive = Archive::new(include_bytes!("kernels.br"));

/// The probe for a device that has only fragment kernels.
#[cfg(feature = "compiler")]
fn fragment_probe() -> Result<Program> {
    Program::fragment(
        "uniform uint iterations; out uint count;
        void main() { uint done = 0u; for (uint turn = 0u; turn < iterations; turn++) done++; count = done; }",
    )
}

#[cfg(not(feature = "compiler"))]
fn fragment_probe() -> Result<Program> {
    Err(crate::Error::unsupported("compute kernels", "they need OpenGL 4.3 or ES 3.1 with robust buffer access"))
}

impl Device {
    /// The number of iterations after which the driver silently ends all of a kernel's loops, as the software drivers
    /// of Mesa 22 do. If a device has such a cap and `auto` chose it, it rejects kernels with loops.
    ///
    /// The first call for a driver runs a kernel to find out.
    pub fn loop_cap(&self) -> Result<Option<u32>> {
        let info = self.info();
        if !info.software || info.api == Api::Cpu {
            return Ok(None);
        }
        if let Some(&known) = self.0.loop_cap.get() {
            return Ok(known);
        }
        let (cache, key) = (Cache::user(), CacheKey::new(&("loop cap", &info.name, &info.version, &info.driver)));
        let turns = match cache.as_ref().and_then(|cache| cache.get(key)?.try_into().ok()) {
            Some(bytes) => u32::from_le_bytes(bytes),
            None => self
                .count_turns()
                .inspect(|turns| cache.iter().for_each(|cache| cache.put(key, &turns.to_le_bytes())))?,
        };
        Ok(*self.0.loop_cap.get_or_init(|| (turns < PROBE_ITERATIONS).then_some(turns)))
    }

    /// A warning if this driver's [loop cap](Self::loop_cap) may make the results of `program` wrong.
    pub fn warning_for(&self, program: &Program) -> Result<Option<String>> {
        let cap = if program.has_loops() { self.loop_cap()? } else { None };
        let effect = "so results are wrong wherever an invocation needs more; upgrade Mesa";
        Ok(cap.map(|iterations| format!("{} ends all loops after {iterations} iterations, {effect}", self.info().id)))
    }

    fn count_turns(&self) -> Result<u32> {
        let program = if self.info().compute { ARCHIVE.program(&loop_cap_probe()) } else { fragment_probe() }?;
        let count = self.zeros(Element::U32, &[1])?;
        let arguments = Arguments::new().set("iterations", PROBE_ITERATIONS).set("count", &count);
        self.build(&program)?.run(Grid::size([1]), &arguments)?;
        Ok(count.to_vec()?[0])
    }
}
