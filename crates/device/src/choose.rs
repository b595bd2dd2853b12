//! Chooses the device for `auto`: of those that give the right result, the one expected to finish first.

use crate::{Api, Device, DeviceId, Error, Options, Result, Selector};

/// The size of the job that a device is chosen for. It sets the order in which `auto` tries devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// The interpreter would finish before a driver had even opened. The order is the CPU, GPUs, then software drivers.
    Small,
    /// The job is worth opening a driver for. The order is GPUs, software drivers, then the CPU.
    Large,
    /// The kernels are not known yet, so a software driver's bugs may affect them. The order is GPUs, the CPU, then
    /// software drivers.
    Unknown,
}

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

    /// Runs the job. Returns `None` if it failed for a reason that may not apply to another device.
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
    /// Opens a device by name: `vulkan`, `gl:1`, or `auto` for the first GPU, else the CPU.
    pub fn open(name: &str) -> Result<Self> {
        Self::open_with(name.parse::<Selector>()?, &Options::default())
    }

    /// Opens a device with options. To pick one that suits a job, see [`Device::choose`].
    pub fn open_with(selector: impl Into<Selector>, options: &Options) -> Result<Self> {
        Self::choose(selector.into(), options, Workload::Unknown, |device| Ok(device.clone()))
    }

    /// Opens a device and calls `attempt` with it. For `auto`, it goes on to the next device whenever `attempt` fails
    /// for a reason [particular to the device](Error::is_particular_to_device). A named device is never replaced.
    pub fn choose<T>(
        selector: Selector,
        options: &Options,
        workload: Workload,
        mut attempt: impl FnMut(&Self) -> Result<T>,
    ) -> Result<T> {
        let selector =
            if options.cpu_only_feature().is_some() && selector == Selector::Auto { Api::Cpu.into() } else { selector };
        if let Selector::Device(id) = selector {
            if let Some(feature) = options.cpu_only_feature().filter(|_| id.api != Api::Cpu) {
                return Err(Error::unsupported(feature, "only cpu has it"));
            }
            return attempt(&Self::open_id(id, options, false)?);
        }
        let mut search = Search { options, attempt, reasons: Vec::new() };
        search.run(workload).unwrap_or(Err(Error::NoDevice { reasons: search.reasons }))
    }
}
