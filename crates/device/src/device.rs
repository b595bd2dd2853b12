//! An open device.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use drypoint_spirv::Stage;

use crate::backend::{self, Handle, ProcessBound};
use crate::queue::Queue;
use crate::workspace::Pools;
use crate::{Api, DeviceId, DeviceInfo, Error, Inventory, Listed, Result, Selector, Unavailable, Workload};

/// How to open a device.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The most threads that copy or compute on the host; all if `None`.
    pub threads: Option<NonZeroUsize>,
    /// Turns on Vulkan's validation layer, with synchronisation checks, or OpenGL's debug output. See
    /// [`validation_messages`](crate::validation_messages).
    pub validate: bool,
    /// Stages every transfer, as on a discrete GPU, even if the host could reach the device's memory in place.
    pub staged: bool,
    /// Runs kernels under the sanitiser, so that a dispatch with faults fails with [`Error::Run`]. It implies the `cpu`
    /// device. Faults have lines if the program was compiled with debug information, and not optimised.
    pub check: bool,
    /// On `cpu`, the most steps that one workgroup may take before its loop counts as endless. By default
    /// [`STEP_LIMIT`](crate::lower::STEP_LIMIT), or a tenth of that with `check`.
    pub step_limit: Option<u64>,
}

/// An open device. Clones share it, any thread may use it, and it closes when it and all its objects are dropped.
///
/// Work runs in the order in which it is given, and a read waits for the work that it depends on.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    info: DeviceInfo,
    /// Whether `auto` chose it, so that nobody has accepted its faults.
    pub automatic: bool,
    pub loop_cap: OnceLock<Option<u32>>,
    queue: ProcessBound<Mutex<Queue>>,
    pub pools: Mutex<Pools>,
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

    pub(crate) fn open_id(id: DeviceId, options: &Options, automatic: bool) -> Result<Self> {
        let (info, backend) = backend::open(id.api, id.index, options)?;
        Ok(Self(Arc::new(Shared {
            info,
            automatic,
            loop_cap: OnceLock::new(),
            queue: ProcessBound::new(Mutex::new(Queue::new(backend, options))),
            pools: Mutex::default(),
        })))
    }

    /// Finds every device, and for each API that has none, why.
    pub fn list() -> Inventory {
        let mut inventory = Inventory::default();
        for api in Api::ALL {
            match backend::list(api) {
                Ok(found) => inventory.devices.extend(found.into_iter().map(|info| {
                    let probe = || Self::open_id(info.id, &Options::default(), false).ok()?.loop_cap().ok()?;
                    Listed { loop_cap: info.software.then(probe).flatten(), info }
                })),
                Err(Error::Unavailable { reason, .. }) => inventory.unavailable.push(Unavailable { api, reason }),
                Err(error) => inventory.unavailable.push(Unavailable { api, reason: error.to_string() }),
            }
        }
        inventory
    }

    /// Its facts and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits until all work so far has finished.
    pub fn wait(&self) -> Result<()> {
        self.queue()?.wait_for_all()
    }

    /// Compiles a shader of any OpenGL stage with the driver's own compiler. Only `gl` and `gles` have one.
    pub fn driver_shader(&self, stage: Stage, source: &str) -> Result<DriverShader> {
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let (handle, log) = self.queue()?.backend.driver_shader(stage, source)?;
        Ok(DriverShader { _handle: handle, log })
    }

    pub(crate) fn queue(&self) -> Result<MutexGuard<'_, Queue>> {
        self.0.queue.get().map(lock)
    }

    /// Refuses a `what` that belongs to `owner`, unless that is this device.
    pub(crate) fn check_owns(&self, owner: &Self, what: &'static str) -> Result<()> {
        if self == owner { Ok(()) } else { Err(Error::WrongDevice(what)) }
    }
}

/// Devices are equal if one is a clone of the other. Two that were opened apart share nothing.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Device").field(&format_args!("{self}")).finish()
    }
}

/// Its id and name: `vulkan:0 (NVIDIA H100)`.
impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.info().id, self.info().name)
    }
}

/// A shader that a driver has compiled.
pub struct DriverShader {
    _handle: Handle,
    log: String,
}

impl DriverShader {
    /// The driver's warnings; often empty.
    pub fn log(&self) -> &str {
        &self.log
    }
}

impl fmt::Debug for DriverShader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DriverShader").field("log", &self.log).finish_non_exhaustive()
    }
}

/// Locks a mutex whatever became of the last holder: no code of the caller's runs under this crate's locks.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
