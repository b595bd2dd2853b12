//! Buffers, images and samplers.
//!
//! Each starts with null handles and fills them in, so that dropping it undoes a creation that failed halfway.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::{self as allocator, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

use super::{Core, failed};
use crate::backend::Place;
use crate::handle::Handle;
use crate::memory::{Allocation, HostPointer};
use crate::sync::lock;
use crate::{Channel, Dimension, Error, Result, TextureFilter, TextureFormat, TextureSampling, Wrap};

pub(super) const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub(super) fn allocator_failed(error: AllocationError) -> Error {
    match error {
        AllocationError::OutOfMemory => Error::OutOfMemory { bytes: 0, memory: None },
        // The allocator has an error variant only for running out of device memory. It reports host memory as text.
        AllocationError::Internal(text)
            if text.contains("ERROR_OUT_OF_HOST_MEMORY") || text.contains("host memory") =>
        {
            Error::OutOfMemory { bytes: 0, memory: None }
        }
        other => Error::Driver { call: "vkAllocateMemory", code: other.to_string() },
    }
}

impl Core {
    fn allocate(
        &self,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<allocator::Allocation> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let request = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        lock(&self.allocator).allocate(&request).map_err(allocator_failed)
    }

    fn free(&self, memory: &mut allocator::Allocation) {
        // It fails only for memory that came from another allocator.
        let _ = lock(&self.allocator).free(std::mem::take(memory));
    }
}

pub(super) struct Buffer {
    pub raw: vk::Buffer,
    pub size: usize,
    memory: allocator::Allocation,
    core: Arc<Core>,
}

impl Buffer {
    pub fn allocate(core: &Arc<Core>, size: usize, place: Place) -> Result<Allocation> {
        let is_mapped = core.is_unified || place == Place::Pinned;
        let buffer = Self::new(core, size, if is_mapped { MemoryLocation::GpuToCpu } else { MemoryLocation::GpuOnly })?;
        // SAFETY: the allocator maps only coherent memory, which stays mapped until the buffer is dropped.
        let host =
            buffer.memory.mapped_ptr().filter(|_| is_mapped).map(|start| unsafe { HostPointer::new(start.cast()) });
        Ok(Allocation { handle: Handle::new(buffer), host })
    }

    /// A buffer that the host writes and kernels read: in the device's own memory, if the host can reach any.
    pub fn for_values(core: &Arc<Core>, size: usize) -> Result<Self> {
        crate::activity::count(|activity| activity.allocations += 1);
        Self::new(core, size, MemoryLocation::CpuToGpu)
    }

    /// # Safety
    ///
    /// It must have come from [`for_values`](Self::for_values), and nothing else may be using it.
    pub unsafe fn write(&self, bytes: &[u8]) {
        let start = self.memory.mapped_ptr().filter(|_| bytes.len() <= self.size).expect("the values fit the mapping");
        // SAFETY: the mapping has room, and the caller has it to itself.
        unsafe { start.as_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    fn new(core: &Arc<Core>, size: usize, location: MemoryLocation) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let usage = usage | Usage::STORAGE_TEXEL_BUFFER | Usage::UNIFORM_TEXEL_BUFFER;
        let (device, info) = (&core.device, vk::BufferCreateInfo::default().size(size as u64).usage(usage));
        let mut buffer = Self { raw: vk::Buffer::null(), size, memory: Default::default(), core: core.clone() };
        // SAFETY: the size is within the device's limit, and the memory meets the buffer's requirements.
        unsafe {
            buffer.raw = device.create_buffer(&info, None).map_err(failed("vkCreateBuffer"))?;
            let mut requirements = device.get_buffer_memory_requirements(buffer.raw);
            let unified_types = requirements.memory_type_bits & core.physical.unified_memory_types;
            if core.is_unified && unified_types != 0 {
                requirements.memory_type_bits = unified_types;
            }
            buffer.memory = core.allocate(requirements, location, true)?;
            // Mesa 25's software driver does not notice a failed `mmap`, and returns its error value as the mapping.
            if buffer.memory.mapped_ptr().is_some_and(|start| start.addr().get() == usize::MAX) {
                return Err(allocator_failed(AllocationError::OutOfMemory));
            }
            let bound = device.bind_buffer_memory(buffer.raw, buffer.memory.memory(), buffer.memory.offset());
            bound.map_err(failed("vkBindBufferMemory")).map(|()| buffer)
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the queue keeps a handle until the device has finished with it.
        unsafe { self.core.device.destroy_buffer(self.raw, None) };
        self.core.free(&mut self.memory);
    }
}

pub(super) struct Image {
    pub raw: vk::Image,
    pub view: vk::ImageView,
    pub features: vk::FormatFeatureFlags,
    memory: allocator::Allocation,
    core: Arc<Core>,
}

impl Image {
    pub fn new(core: &Arc<Core>, texels: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let (kind, view_kind) = match dimension {
            Dimension::D1 | Dimension::Buffer => (vk::ImageType::TYPE_1D, vk::ImageViewType::TYPE_1D),
            Dimension::D1Array => (vk::ImageType::TYPE_1D, vk::ImageViewType::TYPE_1D_ARRAY),
            Dimension::D2 => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D),
            Dimension::D2Array => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D_ARRAY),
            Dimension::D3 => (vk::ImageType::TYPE_3D, vk::ImageViewType::TYPE_3D),
        };
        let (depth, layers) = if dimension == Dimension::D3 { (size[2], 1) } else { (1, size[2]) };
        let (device, physical, format) = (&core.device, &core.physical, format(texels));
        // SAFETY: the physical device came from this instance.
        let properties = unsafe { physical.instance.get_physical_device_format_properties(physical.raw, format) };
        let features = properties.optimal_tiling_features;
        let storage =
            if features.contains(vk::FormatFeatureFlags::STORAGE_IMAGE) { Usage::STORAGE } else { Usage::empty() };
        let info = vk::ImageCreateInfo::default()
            .image_type(kind)
            .format(format)
            .extent(vk::Extent3D { width: size[0], height: size[1], depth })
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST | storage);
        let (raw, view, memory) = Default::default();
        let mut image = Self { raw, view, features, memory, core: core.clone() };
        // SAFETY: the driver is asked first whether it has the format, the size is within its limits, and the memory meets
        // the image's requirements.
        unsafe {
            let tiling = info.tiling;
            let most = (physical.instance)
                .get_physical_device_image_format_properties(physical.raw, format, kind, tiling, info.usage, info.flags)
                .map_err(failed("vkGetPhysicalDeviceImageFormatProperties"))?;
            crate::error::within("a texture's size in bytes", texels.bytes(size), most.max_resource_size)?;
            image.raw = device.create_image(&info, None).map_err(failed("vkCreateImage"))?;
            image.memory =
                core.allocate(device.get_image_memory_requirements(image.raw), MemoryLocation::GpuOnly, false)?;
            let bound = device.bind_image_memory(image.raw, image.memory.memory(), image.memory.offset());
            bound.map_err(failed("vkBindImageMemory"))?;
            let view = vk::ImageViewCreateInfo::default().image(image.raw).view_type(view_kind);
            let view = view.format(format).subresource_range(COLOR);
            image.view = device.create_image_view(&view, None).map_err(failed("vkCreateImageView"))?;
        }
        Ok(image)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: the queue keeps a handle until the device has finished with it.
        unsafe {
            self.core.device.destroy_image_view(self.view, None);
            self.core.device.destroy_image(self.raw, None);
        }
        self.core.free(&mut self.memory);
    }
}

/// A view of a buffer as texels.
pub(super) struct TexelBuffer {
    pub view: vk::BufferView,
    /// The buffer must outlive the view.
    _memory: Handle,
    core: Arc<Core>,
}

impl TexelBuffer {
    pub fn new(core: &Arc<Core>, memory: &Handle, texels: TextureFormat) -> Result<Self> {
        let (physical, format) = (&core.physical, format(texels));
        // SAFETY: the physical device came from this instance.
        let features =
            unsafe { physical.instance.get_physical_device_format_properties(physical.raw, format) }.buffer_features;
        // Every buffer has both usages, so a view of one needs both features.
        if !features
            .contains(vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER | vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER)
        {
            return Err(Error::unsupported(
                format!("texel buffers of {texels}"),
                "every device has those of rgba8 and of 32 bits",
            ));
        }
        let info = vk::BufferViewCreateInfo::default().buffer(memory.get::<Buffer>().raw).format(format);
        let info = info.range(vk::WHOLE_SIZE);
        // SAFETY: the format suits the buffer, and its size is within the device's limit.
        let view = unsafe { core.device.create_buffer_view(&info, None) }.map_err(failed("vkCreateBufferView"))?;
        Ok(Self { view, _memory: memory.clone(), core: core.clone() })
    }
}

impl Drop for TexelBuffer {
    fn drop(&mut self) {
        // SAFETY: the queue keeps a handle until the device has finished with it.
        unsafe { self.core.device.destroy_buffer_view(self.view, None) };
    }
}

fn format(TextureFormat { channel, channels }: TextureFormat) -> vk::Format {
    use vk::Format as F;
    let by_channels = match channel {
        Channel::Unorm8 => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM],
        Channel::Unorm16 => [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM],
        Channel::Snorm8 => [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM],
        Channel::Snorm16 => [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM],
        Channel::U8 => [F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT],
        Channel::U16 => [F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT],
        Channel::U32 => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT],
        Channel::I8 => [F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT],
        Channel::I16 => [F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT],
        Channel::I32 => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT],
        Channel::F16 => [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT],
        Channel::F32 => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT],
    };
    by_channels[channels.ilog2() as usize]
}

/// The few samplers that there can be, made as they are needed.
pub(super) struct Samplers {
    made: Vec<(TextureSampling, vk::Sampler)>,
    core: Arc<Core>,
}

impl Samplers {
    pub fn new(core: &Arc<Core>) -> Self {
        Self { made: Vec::new(), core: core.clone() }
    }

    pub fn get(&mut self, sampling: TextureSampling) -> Result<vk::Sampler> {
        if let Some(&(_, sampler)) = self.made.iter().find(|(made, _)| *made == sampling) {
            return Ok(sampler);
        }
        let filter = if sampling.filter == TextureFilter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let wrap = match sampling.wrap {
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(wrap)
            .address_mode_v(wrap)
            .address_mode_w(wrap);
        // SAFETY: the description needs no feature.
        let sampler = unsafe { self.core.device.create_sampler(&info, None) }.map_err(failed("vkCreateSampler"))?;
        self.made.push((sampling, sampler));
        Ok(sampler)
    }
}

impl Drop for Samplers {
    fn drop(&mut self) {
        // SAFETY: the queue has waited for all work before it drops the back end.
        self.made.iter().for_each(|&(_, sampler)| unsafe { self.core.device.destroy_sampler(sampler, None) });
    }
}
