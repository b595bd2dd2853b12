//! The Vulkan back end: one compute queue, one descriptor set a dispatch, and images in the general layout.

#![allow(unsafe_code)]

mod command;
mod features;
mod info;
mod instance;
mod pipeline;
mod recording;
mod resource;

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use self::command::Submitter;
use self::info::Physical;
use crate::backend::{Backend, Place, Submission};
use crate::handle::Handle;
use crate::memory::{Allocation, Ticket};
use crate::{Api, DeviceInfo, Dimension, Error, Options, Program, Result, TextureFormat};

/// Memory comes from the driver in blocks, which start small so that a small job opens quickly.
const FIRST_BLOCK: u64 = 4 << 20;
const LARGEST_BLOCK: u64 = 64 << 20;

/// Turns a failure of `call` into an error.
fn failed(call: &'static str) -> impl Fn(vk::Result) -> Error {
    move |code| match code {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY
            if matches!(call, "vkCreateBuffer" | "vkCreateImage") =>
        {
            Error::OutOfMemory { bytes: 0, memory: None }
        }
        vk::Result::ERROR_DEVICE_LOST => Error::Lost { cause: "Vulkan reported VK_ERROR_DEVICE_LOST" },
        _ => Error::Driver { call, code: format!("VK_{code:?}") },
    }
}

/// The device's functions. Each use counts as one call in [`Activity`](crate::Activity).
struct Functions(ash::Device);

impl std::ops::Deref for Functions {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        crate::activity::count(|activity| activity.driver_calls += 1);
        &self.0
    }
}

/// The logical device, which every object keeps alive.
struct Core {
    device: Functions,
    physical: Physical,
    allocator: ManuallyDrop<Mutex<Allocator>>,
    /// Whether kernels' memory is mapped for the host.
    is_unified: bool,
}

impl Core {
    /// The first offset from `offset` on at which a uniform block may start.
    fn uniform_aligned(&self, offset: usize) -> usize {
        offset.next_multiple_of(self.physical.info.limits.uniform_alignment as usize)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // SAFETY: every object holds the core, so none is left, and the allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.device.destroy_device(None);
        }
    }
}

struct Vulkan {
    core: Arc<Core>,
    submitter: Submitter,
}

pub(crate) fn list() -> Result<Vec<DeviceInfo>> {
    Ok(Physical::all(instance::get(false)?)?.into_iter().map(|physical| physical.info).collect())
}

pub(crate) fn open(index: usize, options: &Options) -> Result<(DeviceInfo, Box<dyn Backend>)> {
    let instance = instance::get(options.validate)?;
    let all = Physical::all(instance)?;
    let count = all.len();
    let physical = all.into_iter().nth(index).ok_or(Error::NoSuchDevice { api: Api::Vulkan, index, count })?;
    let device = physical.create_device()?;
    let allocator = Allocator::new(&AllocatorCreateDesc {
        instance: instance.clone(),
        device: device.clone(),
        physical_device: physical.raw,
        debug_settings: Default::default(),
        buffer_device_address: false,
        allocation_sizes: AllocationSizes::new(FIRST_BLOCK, FIRST_BLOCK)
            .with_max_device_memblock_size(LARGEST_BLOCK)
            .with_max_host_memblock_size(LARGEST_BLOCK),
    });
    let allocator = ManuallyDrop::new(Mutex::new(allocator.map_err(resource::allocator_failed)?));
    let (info, is_unified) = (physical.info.clone(), physical.unified_memory_types != 0 && !options.staged);
    let core = Arc::new(Core { device: Functions(device), physical, allocator, is_unified });
    Ok((info, Box::new(Vulkan { submitter: Submitter::new(&core)?, core })))
}

impl Backend for Vulkan {
    fn allocate(&mut self, size: usize, place: Place) -> Result<Allocation> {
        resource::Buffer::allocate(&self.core, size, place)
    }

    fn texture(&mut self, format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<Handle> {
        let image = Handle::new(resource::Image::new(&self.core, format, dimension, size)?);
        self.submitter.new_images.push(image.clone());
        Ok(image)
    }

    fn texel_buffer(&mut self, format: TextureFormat, size: usize) -> Result<(Allocation, Handle)> {
        let memory = self.allocate(size, Place::Device)?;
        resource::TexelBuffer::new(&self.core, &memory.handle, format).map(|view| (memory, Handle::new(view)))
    }

    fn pipeline(&mut self, program: &Program) -> Result<Handle> {
        pipeline::Pipeline::new(&self.core, program).map(Handle::new)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<()> {
        self.submitter.submit(submission)
    }

    fn finished(&mut self) -> Result<Ticket> {
        self.submitter.finished()
    }

    fn wait(&mut self, ticket: Ticket) -> Result<()> {
        self.submitter.wait(ticket)
    }

    fn elapsed(&mut self) -> Result<Option<Duration>> {
        self.submitter.elapsed()
    }
}
