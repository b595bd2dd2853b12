//! What `auto` means: the device that finishes the job first, among those that get it right.

use drypoint_shader::{Cache, CacheKey};

use crate::{Api, Arguments, Device, DeviceId, Element, Error, Grid, Options, Program, Result, Selector};

/// How much work a device is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// The interpreter would finish before a driver had opened. Order: CPU, GPUs, software drivers.
    Small,
    /// Order: GPUs, software drivers, CPU.
    Large,
    /// The kernels are not known yet, so a software driver's faults may matter. Order: GPUs, CPU, software drivers.
    Unknown,
}

/// More iterations than Mesa 22 allows a shader.
const PROBE_ITERATIONS: u32 = 100_000;

/// Counts a loop's turns. The count comes from a uniform, so that the compiler cannot remove the loop.
const PROBE_LOOP: &str = "
    uniform uint iterations;
    uint turns() { uint done = 0u; for (uint i = 0u; i < iterations; i++) done++; return done; }";
const PROBE_COMPUTE: &str =
    "layout(local_size_x = 1) in; buffer Count { uint count; }; void main() { count = turns(); }";
const PROBE_FRAGMENT: &str = "out uint count; void main() { count = turns(); }";

/// Tries a job on one device after another.
struct Search<'a, Attempt> {
    options: &'a Options,
    attempt: Attempt,
    reasons: Vec<String>,
}

impl<T, Attempt: FnMut(&Device) -> Result<T>> Search<'_, Attempt> {
    fn open(&mut self, api: Api) -> Option<Device> {
        let opened = Device::open_id(DeviceId { api, index: 0 }, self.options, true);
        opened.map_err(|error| self.reasons.push(error.to_string())).ok()
    }

    /// The job's outcome, unless another device may do better.
    fn try_on(&mut self, device: &Device) -> Option<Result<T>> {
        match (self.attempt)(device) {
            Err(error) if error.is_particular_to_device() => {
                self.reasons.push(format!("{}: {error}", device.info().id));
                None
            }
            outcome => Some(outcome),
        }
    }

    fn try_cpu_if(&mut self, is_next: bool) -> Option<Result<T>> {
        let device = is_next.then(|| self.open(Api::Cpu))??;
        self.try_on(&device)
    }

    fn run(&mut self, workload: Workload) -> Option<Result<T>> {
        let mut software = Vec::new();
        (self.try_cpu_if(workload == Workload::Small))
            .or_else(|| {
                Api::ALL.into_iter().filter(|&api| api != Api::Cpu).find_map(|api| {
                    // OpenGL and OpenGL ES need not lead to the same driver, so each is opened.
                    let device = self.open(api)?;
                    if device.info().software {
                        software.push(device);
                        return None;
                    }
                    self.try_on(&device)
                })
            })
            .or_else(|| self.try_cpu_if(workload == Workload::Unknown))
            .or_else(|| software.iter().find_map(|device| self.try_on(device)))
            .or_else(|| self.try_cpu_if(workload == Workload::Large))
    }
}

impl Device {
    /// Opens a device and calls `attempt` with it. For `auto`, it goes on to the next device whenever `attempt` fails
    /// for a reason [particular to the device](Error::is_particular_to_device). A named device is never replaced.
    pub fn choose<T>(
        selector: Selector,
        options: &Options,
        workload: Workload,
        mut attempt: impl FnMut(&Self) -> Result<T>,
    ) -> Result<T> {
        let selector = if options.check && selector == Selector::Auto { Api::Cpu.into() } else { selector };
        if let Selector::Device(id) = selector {
            if options.check && id.api != Api::Cpu {
                return Err(Error::unsupported("the sanitiser", "use cpu"));
            }
            return attempt(&Self::open_id(id, options, false)?);
        }
        let mut search = Search { options, attempt, reasons: Vec::new() };
        search.run(workload).unwrap_or(Err(Error::NoDevice { reasons: search.reasons }))
    }

    /// The number of iterations after which the driver silently ends all of a kernel's loops, as the software drivers
    /// of Mesa 22 do. A device that `auto` chose refuses kernels with loops if it has such a cap.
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

    fn count_turns(&self) -> Result<u32> {
        let program = if self.info().compute {
            Program::compute(&format!("{PROBE_LOOP}{PROBE_COMPUTE}"))?
        } else {
            Program::fragment(&format!("{PROBE_LOOP}{PROBE_FRAGMENT}"))?
        };
        let count = self.zeros(Element::U32, &[1])?;
        let arguments = Arguments::new().set("iterations", PROBE_ITERATIONS).set("count", &count);
        self.build(&program)?.run(Grid::size([1]), &arguments)?;
        Ok(count.to_vec()?[0])
    }
}
