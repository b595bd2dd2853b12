//! The optional features that kernels can use. Only these are enabled: others can cost speed, or change the rules.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use drypoint_spirv::spv::Capability;

/// Before Vulkan 1.3, a module with debug information needs the third. MoltenVK requires that the fourth be enabled.
/// The rest became part of Vulkan 1.2 or 1.3.
pub(super) const EXTENSIONS: [&CStr; 9] = [
    ext::robustness2::NAME,
    ext::shader_atomic_float::NAME,
    khr::shader_non_semantic_info::NAME,
    khr::portability_subset::NAME,
    khr::_8bit_storage::NAME,
    khr::shader_float16_int8::NAME,
    khr::shader_atomic_int64::NAME,
    khr::vulkan_memory_model::NAME,
    khr::shader_integer_dot_product::NAME,
];

/// Each group has the struct of its own extension, which later versions of Vulkan accept too.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    core: vk::PhysicalDeviceFeatures,
    storage16: vk::PhysicalDevice16BitStorageFeatures<'static>,
    storage8: vk::PhysicalDevice8BitStorageFeatures<'static>,
    narrow: vk::PhysicalDeviceShaderFloat16Int8Features<'static>,
    atomics64: vk::PhysicalDeviceShaderAtomicInt64Features<'static>,
    memory_model: vk::PhysicalDeviceVulkanMemoryModelFeatures<'static>,
    scalar_layout: vk::PhysicalDeviceScalarBlockLayoutFeatures<'static>,
    uniform_layout: vk::PhysicalDeviceUniformBufferStandardLayoutFeatures<'static>,
    subgroup_types: vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures<'static>,
    dot_product: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    zeroed_shared: vk::PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures<'static>,
    /// For a workgroup's size that is a specialisation constant.
    maintenance4: vk::PhysicalDeviceMaintenance4Features<'static>,
    robust_images: vk::PhysicalDeviceImageRobustnessFeatures<'static>,
    robustness: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
}

// SAFETY: the only pointers are the links of the chain, which `chain` clears before each use.
unsafe impl Send for Features {}
// SAFETY: as for `Send`.
unsafe impl Sync for Features {}

impl Features {
    /// Those that a device has, given its version (1.1 or later) and which of [`EXTENSIONS`] it offers.
    pub fn of(instance: &ash::Instance, device: vk::PhysicalDevice, version: u32, extensions: &[&CStr]) -> Self {
        let mut features = Self::default();
        let mut chain = features.chain(version, extensions);
        // SAFETY: the chain holds only structs that the device knows.
        unsafe { instance.get_physical_device_features2(device, &mut chain) };
        let all = chain.features;
        features.core = vk::PhysicalDeviceFeatures {
            robust_buffer_access: all.robust_buffer_access,
            shader_float64: all.shader_float64,
            shader_int64: all.shader_int64,
            shader_int16: all.shader_int16,
            shader_image_gather_extended: all.shader_image_gather_extended,
            shader_storage_image_extended_formats: all.shader_storage_image_extended_formats,
            shader_storage_image_read_without_format: all.shader_storage_image_read_without_format,
            shader_storage_image_write_without_format: all.shader_storage_image_write_without_format,
            shader_uniform_buffer_array_dynamic_indexing: all.shader_uniform_buffer_array_dynamic_indexing,
            shader_storage_buffer_array_dynamic_indexing: all.shader_storage_buffer_array_dynamic_indexing,
            shader_sampled_image_array_dynamic_indexing: all.shader_sampled_image_array_dynamic_indexing,
            shader_storage_image_array_dynamic_indexing: all.shader_storage_image_array_dynamic_indexing,
            image_cube_array: all.image_cube_array,
            ..Default::default()
        };
        features.storage16.storage_input_output16 = vk::FALSE;
        features.robustness.null_descriptor = vk::FALSE;
        features
    }

    /// Links the structs that a device of this version with these extensions knows.
    pub fn chain(&mut self, version: u32, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
        let (has_1_2, has_1_3) = (version >= vk::API_VERSION_1_2, version >= vk::API_VERSION_1_3);
        let has = |extension| extensions.contains(&extension);
        macro_rules! link {
            ($($group:ident if $is_known:expr,)*) => {$(
                self.$group.p_next = std::ptr::null_mut();
                if $is_known {
                    chain = chain.push_next(&mut self.$group);
                }
            )*};
        }
        link! {
            storage16 if true,
            storage8 if has_1_2 || has(khr::_8bit_storage::NAME),
            narrow if has_1_2 || has(khr::shader_float16_int8::NAME),
            atomics64 if has_1_2 || has(khr::shader_atomic_int64::NAME),
            memory_model if has_1_2 || has(khr::vulkan_memory_model::NAME),
            scalar_layout if has_1_2,
            uniform_layout if has_1_2,
            subgroup_types if has_1_2,
            dot_product if has_1_3 || has(khr::shader_integer_dot_product::NAME),
            zeroed_shared if has_1_3,
            maintenance4 if has_1_3,
            robust_images if has_1_3,
            robustness if has(ext::robustness2::NAME),
            float_atomics if has(ext::shader_atomic_float::NAME),
        }
        chain
    }

    /// The compute part of the specification's table of capabilities. Device addresses are left out, since nothing
    /// can keep them in range.
    pub fn allow(&self, capability: Capability, subgroup_operations: vk::SubgroupFeatureFlags) -> bool {
        use Capability::*;
        use vk::SubgroupFeatureFlags as Subgroup;
        let Self { core, storage16, storage8, narrow, atomics64, memory_model, dot_product, float_atomics, .. } = self;
        let subgroups = |operations| subgroup_operations.contains(operations).into();
        let flag: vk::Bool32 = match capability {
            Matrix | Shader | ImageQuery | Sampled1D | Image1D | SampledBuffer | ImageBuffer | DeviceGroup => vk::TRUE,
            StorageImageExtendedFormats | DerivativeControl => vk::TRUE,
            Float64 => core.shader_float64,
            Int64 => core.shader_int64,
            Int16 => core.shader_int16,
            ImageGatherExtended => core.shader_image_gather_extended,
            StorageImageReadWithoutFormat => core.shader_storage_image_read_without_format,
            StorageImageWriteWithoutFormat => core.shader_storage_image_write_without_format,
            StorageBuffer16BitAccess => storage16.storage_buffer16_bit_access,
            UniformAndStorageBuffer16BitAccess => storage16.uniform_and_storage_buffer16_bit_access,
            StoragePushConstant16 => storage16.storage_push_constant16,
            Float16 => narrow.shader_float16,
            Int8 => narrow.shader_int8,
            Int64Atomics => atomics64.shader_buffer_int64_atomics,
            StorageBuffer8BitAccess => storage8.storage_buffer8_bit_access,
            UniformAndStorageBuffer8BitAccess => storage8.uniform_and_storage_buffer8_bit_access,
            StoragePushConstant8 => storage8.storage_push_constant8,
            VulkanMemoryModel => memory_model.vulkan_memory_model,
            VulkanMemoryModelDeviceScope => memory_model.vulkan_memory_model_device_scope,
            DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
                dot_product.shader_integer_dot_product
            }
            AtomicFloat32AddEXT => float_atomics.shader_buffer_float32_atomic_add,
            AtomicFloat64AddEXT => float_atomics.shader_buffer_float64_atomic_add,
            GroupNonUniform => subgroups(Subgroup::BASIC),
            GroupNonUniformVote => subgroups(Subgroup::VOTE),
            GroupNonUniformArithmetic => subgroups(Subgroup::ARITHMETIC),
            GroupNonUniformBallot => subgroups(Subgroup::BALLOT),
            GroupNonUniformShuffle => subgroups(Subgroup::SHUFFLE),
            GroupNonUniformShuffleRelative => subgroups(Subgroup::SHUFFLE_RELATIVE),
            GroupNonUniformClustered => subgroups(Subgroup::CLUSTERED),
            GroupNonUniformQuad => subgroups(Subgroup::QUAD),
            _ => vk::FALSE,
        };
        flag == vk::TRUE
    }
}
