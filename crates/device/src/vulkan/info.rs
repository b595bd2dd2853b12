//! Queries the properties and limits of physical devices.

use std::ffi::CStr;

use ash::vk;
use drypoint_spirv::spv::Capability;

use super::features::{EXTENSIONS, Features};
use super::{failed, instance};
use crate::{Api, DeviceId, DeviceInfo, Error, Gpu, Limits, Result};

/// A device that has Vulkan 1.1 and a compute queue.
pub(super) struct Physical {
    pub instance: &'static ash::Instance,
    pub raw: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub properties: vk::PhysicalDeviceProperties,
    pub queue_family: u32,
    pub timestamp_bits: u32,
    /// A bit for each memory type that is as fast for the host as for the device.
    pub unified_memory_types: u32,
    version: u32,
    features: Features,
    extensions: Vec<&'static CStr>,
    subgroup_operations: vk::SubgroupFeatureFlags,
}

fn text(string: Result<&CStr, std::ffi::FromBytesUntilNulError>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}

impl Physical {
    /// Discrete GPUs first, and software last.
    pub fn all(instance: &'static ash::Instance) -> Result<Vec<Self>> {
        use vk::PhysicalDeviceType as Kind;
        // SAFETY: the instance is valid. A loader whose drivers find no hardware reports that as a failure.
        let found = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        let mut all: Vec<_> = found.into_iter().filter_map(|raw| Self::new(instance, raw)).collect();
        all.sort_by_key(|it| (it.info.software, it.properties.device_type != Kind::DISCRETE_GPU));
        all.iter_mut().enumerate().for_each(|(index, physical)| physical.info.id.index = index);
        if all.is_empty() {
            let reason =
                format!("no driver offers a device with Vulkan 1.1 and a compute queue; {}", instance::remedy());
            return Err(Error::Unavailable { api: Api::Vulkan, reason });
        }
        Ok(all)
    }

    fn new(instance: &'static ash::Instance, raw: vk::PhysicalDevice) -> Option<Self> {
        // SAFETY: `raw` came from this instance.
        let (properties, memory, families, offered) = unsafe {
            (
                instance.get_physical_device_properties(raw),
                instance.get_physical_device_memory_properties(raw),
                instance.get_physical_device_queue_family_properties(raw),
                instance.enumerate_device_extension_properties(raw).ok()?,
            )
        };
        let version =
            Some(properties.api_version.min(instance::NEWEST_VERSION)).filter(|&it| it >= vk::API_VERSION_1_1)?;
        let (queue_family, family) =
            (0..).zip(families).find(|(_, it)| it.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
        let is_offered = |name: &&CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let extensions: Vec<_> = EXTENSIONS.into_iter().filter(is_offered).collect();

        let features = Features::of(instance, raw, version, &extensions);
        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut allocation = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut buffers = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut more = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup).push_next(&mut allocation);
        if version >= vk::API_VERSION_1_2 {
            more = more.push_next(&mut driver);
        }
        if version >= vk::API_VERSION_1_3 {
            more = more.push_next(&mut buffers);
        }
        // SAFETY: the device has Vulkan 1.1, and the chain holds only structs that it knows.
        unsafe { instance.get_physical_device_properties2(raw, &mut more) };

        let name = text(properties.device_name_as_c_str());
        let driver =
            match format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str())).trim() {
                "" => format!("version {:#x}", properties.driver_version),
                described => described.into(),
            };
        let heaps =
            memory.memory_heaps_as_slice().iter().filter(|it| it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let has_subgroups = subgroup.supported_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let mut extension_names: Vec<_> = offered.iter().map(|it| text(it.extension_name_as_c_str())).collect();
        extension_names.sort();
        let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
        let info = DeviceInfo {
            id: DeviceId { api: Api::Vulkan, index: 0 },
            api: Api::Vulkan,
            version: parts.map(|part| part(properties.api_version).to_string()).join("."),
            gpu: Gpu::parse(&name),
            name,
            driver_vendor: format!("{:#06x}", properties.vendor_id),
            driver,
            software: properties.device_type == vk::PhysicalDeviceType::CPU,
            memory: heaps.map(|heap| heap.size).max(),
            subgroup_size: has_subgroups.then_some(subgroup.subgroup_size),
            compute: true,
            fragment: true,
            limits: limits(&properties.limits, allocation.max_memory_allocation_size.min(buffers.max_buffer_size)),
            extensions: extension_names,
        };
        Some(Self {
            instance,
            raw,
            info,
            properties,
            queue_family,
            timestamp_bits: family.timestamp_valid_bits,
            unified_memory_types: unified_memory_types(properties.device_type, &memory),
            version,
            features,
            extensions,
            subgroup_operations: if has_subgroups { subgroup.supported_operations } else { Default::default() },
        })
    }

    /// Robust buffer access, which every device has, is among the features that this enables.
    pub fn create_device(&self) -> Result<ash::Device> {
        let mut features = self.features;
        let mut features = features.chain(self.version, &self.extensions);
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(self.queue_family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        // SAFETY: the device reported every feature and extension that is asked for.
        unsafe { self.instance.create_device(self.raw, &info.push_next(&mut features), None) }
            .map_err(failed("vkCreateDevice"))
    }

    /// The rules that a module must follow here.
    #[cfg(feature = "compiler")]
    pub fn target_env(&self) -> drypoint_shader::TargetEnv {
        use drypoint_shader::TargetEnv;
        match vk::api_version_minor(self.version) {
            1 => TargetEnv::Vulkan1_1,
            2 => TargetEnv::Vulkan1_2,
            _ => TargetEnv::Vulkan1_3,
        }
    }

    pub fn supports(&self, capability: Capability) -> bool {
        self.features.allow(capability, self.subgroup_operations)
    }
}

fn unified_memory_types(kind: vk::PhysicalDeviceType, memory: &vk::PhysicalDeviceMemoryProperties) -> u32 {
    use vk::MemoryPropertyFlags as Flags;
    let wanted = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    let is_unified =
        |it: &vk::MemoryType| kind != vk::PhysicalDeviceType::DISCRETE_GPU && it.property_flags.contains(wanted);
    memory.memory_types_as_slice().iter().enumerate().map(|(index, it)| u32::from(is_unified(it)) << index).sum()
}

fn limits(limits: &vk::PhysicalDeviceLimits, buffer_size: u64) -> Limits {
    Limits {
        storage_bindings: limits.max_per_stage_descriptor_storage_buffers,
        uniform_bindings: limits.max_per_stage_descriptor_uniform_buffers,
        image_bindings: limits.max_per_stage_descriptor_storage_images,
        image_units: limits.max_per_stage_descriptor_sampled_images.min(limits.max_per_stage_descriptor_samplers),
        workgroup_size: limits.max_compute_work_group_size,
        workgroup_invocations: limits.max_compute_work_group_invocations,
        group_count: limits.max_compute_work_group_count,
        shared_memory: limits.max_compute_shared_memory_size.into(),
        texture_size: limits.max_image_dimension2_d,
        texture_size_3d: limits.max_image_dimension3_d,
        texel_buffer_size: limits.max_texel_buffer_elements,
        array_layers: limits.max_image_array_layers,
        buffer_size: buffer_size.min(isize::MAX as u64) & !(crate::backend::GRANULE as u64 - 1),
        storage_binding_size: limits.max_storage_buffer_range.into(),
        uniform_binding_size: limits.max_uniform_buffer_range.into(),
        push_constant_size: limits.max_push_constants_size.into(),
        storage_alignment: limits.min_storage_buffer_offset_alignment,
        uniform_alignment: limits.min_uniform_buffer_offset_alignment,
    }
}
