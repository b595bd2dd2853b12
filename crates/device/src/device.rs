//! An open device.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use drypoint_spirv::Stage;

use crate::activity::count;
use crate::backend::Backend;
use crate::handle::{Handle, ProcessBound};
use crate::memory::Ticket;
use crate::pool::Pools;
use crate::queue::Queue;
use crate::sync::{lock, poll};
use crate::{Api, DeviceId, DeviceInfo, Error, Inventory, Listed, Options, Result, Unavailable};
use crate::{cpu, cuda, gl, vulkan};

/// An open device. Clones share it, any thread may use it, and it closes when it and all its objects are dropped.
///
/// Work runs in the order in which it is submitted, and a read waits for the work that it depends on.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    info: DeviceInfo,
    /// True if `auto` chose this device. Known driver bugs are then errors, since the user has not opted in to the
    /// driver.
    pub automatic: bool,
    pub loop_cap: OnceLock<Option<u32>>,
    queue: ProcessBound<Mutex<Queue>>,
    /// The kernel that changes the number of channels in texels, once it has been built.
    #[cfg(feature = "compiler")]
    pub repacker: Mutex<Option<(Handle, crate::Program)>>,
    pub pools: Mutex<Pools>,
    /// The kernels of [`Strided`](crate::Strided), for elements of 1, 2, 4 and 8 bytes. A [`Kernel`](crate::Kernel) here
    /// would keep the device open for ever.
    #[cfg(feature = "compiler")]
    pub strided_copies: Mutex<[Option<(Handle, crate::Program)>; 4]>,
}

impl Device {
    pub(crate) fn open_id(id: DeviceId, options: &Options, automatic: bool) -> Result<Self> {
        let (info, backend) = open(id.api, id.index, options)?;
        Ok(Self(Arc::new(Shared {
            info,
            automatic,
            loop_cap: OnceLock::new(),
            queue: ProcessBound::new(Mutex::new(Queue::new(backend, options))),
            #[cfg(feature = "compiler")]
            repacker: Mutex::default(),
            pools: Mutex::default(),
            #[cfg(feature = "compiler")]
            strided_copies: Mutex::default(),
        })))
    }

    /// Lists every device, and gives the reason for each API that has none.
    pub fn list() -> Inventory {
        let mut inventory = Inventory::default();
        for api in Api::ALL {
            match list(api) {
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

    /// The device's properties and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits until all work so far has finished.
    pub fn wait(&self) -> Result<()> {
        let latest = self.queue()?.latest;
        self.queue_after(latest).map(drop)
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

    /// Locks the queue once a submission has finished. While a GPU is working on it, other threads may use the device.
    pub(crate) fn queue_after(&self, ticket: Ticket) -> Result<MutexGuard<'_, Queue>> {
        let mut queue = self.queue()?;
        // A software driver needs the core that polling would take.
        if ticket <= queue.finished || self.info().software {
            return queue.wait(ticket).map(|()| queue);
        }
        drop(queue);
        count(|activity| activity.waits += 1);
        poll(|| self.queue()?.is_done(ticket))?;
        self.queue()
    }

    /// True for `cuda` and `cpu`, which run kernels translated by `drypoint_lower` and store textures in buffers.
    pub(crate) fn is_lowered(&self) -> bool {
        matches!(self.info().api, Api::Cuda | Api::Cpu)
    }

    /// Returns an error unless `owner` is this device. `what` names the object in the message.
    pub(crate) fn check_owns(&self, owner: &Self, what: &'static str) -> Result<()> {
        if self == owner { Ok(()) } else { Err(Error::WrongDevice(what)) }
    }
}

/// Devices are equal if one is a clone of the other. Two that were opened separately share nothing.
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

/// The devices of one API, fastest kind first; there is at least one.
fn list(api: Api) -> Result<Vec<DeviceInfo>> {
    match api {
        Api::Vulkan => vulkan::list(),
        Api::Gl | Api::Gles => gl::list(api),
        Api::Cuda => cuda::list(),
        Api::Cpu => Ok(cpu::list()),
    }
}

/// Opens the device at `index` in [`list`].
fn open(api: Api, index: usize, options: &Options) -> Result<(DeviceInfo, Box<dyn Backend>)> {
    match api {
        Api::Vulkan => vulkan::open(index, options),
        Api::Gl | Api::Gles => gl::open(api, index, options),
        Api::Cuda => cuda::open(index),
        Api::Cpu => cpu::open(index, options),
    }
}
