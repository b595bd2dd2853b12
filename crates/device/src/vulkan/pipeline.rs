//! Compute pipelines, and their descriptor sets.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use ash::vk;
use drypoint_cache::{Cache, CacheKey};
use drypoint_spirv::spv::StorageClass;
use drypoint_spirv::{Module, Shape};

use super::resource::{Buffer, Image, Samplers, TexelBuffer};
use super::{Core, failed};
use crate::backend::{Dispatch, Resource};
use crate::handle::Handle;
use crate::program::rewrite::{self, Bindings};
use crate::sync::lock;
use crate::{Dimension, Error, Parameter, ParameterKind, Program, Result, TextureFilter};

const SETS_IN_A_POOL: usize = 32;

/// Descriptor `n` of the program is binding `n` of set 0, unless it is a later element of an array.
pub(super) struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
    kinds: Vec<vk::DescriptorType>,
    /// The place of each descriptor in its array, or zero.
    elements: Vec<u32>,
    sets: Mutex<Sets>,
    core: Arc<Core>,
}

#[derive(Default)]
struct Sets {
    pools: Vec<vk::DescriptorPool>,
    spare: Vec<vk::DescriptorSet>,
}

fn descriptor_type(parameter: &Parameter) -> vk::DescriptorType {
    let is_buffer = parameter.dimension() == Dimension::Buffer;
    match (parameter.kind, &parameter.layout.shape) {
        (ParameterKind::Image, _) if is_buffer => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        (ParameterKind::Sampled, _) if is_buffer => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        (ParameterKind::Storage, _) => vk::DescriptorType::STORAGE_BUFFER,
        (ParameterKind::Image, _) => vk::DescriptorType::STORAGE_IMAGE,
        (ParameterKind::Sampled, Shape::Image { combined: true, .. }) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        (ParameterKind::Sampled, _) => vk::DescriptorType::SAMPLED_IMAGE,
        (ParameterKind::Sampler, _) => vk::DescriptorType::SAMPLER,
        _ => vk::DescriptorType::UNIFORM_BUFFER,
    }
}

/// The program's module with the pipeline's bindings, if the device can run it.
fn module_for(core: &Core, program: &Program) -> Result<Module> {
    // What is unused needs a binding too, though it is in no layout.
    let declared = program.interface().parameters().iter().filter(|it| it.kind != ParameterKind::PushConstants);
    let numbers =
        declared.zip(0..).filter(|(it, _)| it.element.unwrap_or(0) == 0).map(|(it, number)| (it.id, number)).collect();
    let clamps_atomics = rewrite::leaves_atomics_unguarded(&core.physical.info);
    let module = rewrite::for_driver(
        program,
        &Bindings { numbers, push_constants: StorageClass::PushConstant, clamps_atomics },
    )?;
    for capability in rewrite::capabilities(&module) {
        if !capability.is_ok_and(|capability| core.physical.supports(capability)) {
            let name = capability.map_or_else(|number| number.to_string(), |known| format!("{known:?}"));
            return Err(Error::unsupported(
                format!("the SPIR-V capability {name}"),
                "its driver lacks it, or Drypoint does not enable it",
            ));
        }
    }
    Ok(module)
}

impl Pipeline {
    pub fn new(core: &Arc<Core>, program: &Program) -> Result<Self> {
        let (device, interface, module) = (&core.device, program.interface(), module_for(core, program)?);
        let kinds: Vec<_> = interface.descriptors().iter().map(descriptor_type).collect();
        let stage = vk::ShaderStageFlags::COMPUTE;
        let elements: Vec<_> = interface.descriptors().iter().map(|parameter| parameter.element.unwrap_or(0)).collect();
        let mut bindings: Vec<vk::DescriptorSetLayoutBinding<'_>> = Vec::new();
        for ((number, &kind), &element) in (0..).zip(&kinds).zip(&elements) {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(number - element).descriptor_type(kind);
            bindings.pop_if(|_| element > 0);
            bindings.push(binding.descriptor_count(element + 1).stage_flags(stage));
        }
        let push_constants = interface.used(ParameterKind::PushConstants).map(|(_, block)| {
            vk::PushConstantRange::default().stage_flags(stage).size(block.initial_bytes().len() as u32)
        });
        let (raw, layout, set_layout, sets) = Default::default();
        let mut pipeline = Self { raw, layout, set_layout, kinds, elements, sets, core: core.clone() };
        // SAFETY: the interface is within the device's limits.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            pipeline.set_layout =
                device.create_descriptor_set_layout(&info, None).map_err(failed("vkCreateDescriptorSetLayout"))?;
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(std::slice::from_ref(&pipeline.set_layout));
            let info = info.push_constant_ranges(push_constants.as_slice());
            pipeline.layout = device.create_pipeline_layout(&info, None).map_err(failed("vkCreatePipelineLayout"))?;
        }
        pipeline.raw = pipeline.compile(&module, program).map_err(|error| error.in_building("module", ""))?;
        Ok(pipeline)
    }

    /// Compiles through a pipeline cache of its own, which is kept on disk.
    fn compile(&self, module: &Module, program: &Program) -> Result<vk::Pipeline> {
        let (device, physical, disk) = (&self.core.device, &self.core.physical, Cache::user());
        let driver = (physical.properties.pipeline_cache_uuid, &physical.info.name, &physical.info.driver);
        let key = CacheKey::new(&("vulkan pipeline", driver, module.words()));
        let saved = disk.as_ref().and_then(|disk| disk.get(key));
        #[cfg(feature = "compiler")]
        if saved.is_none() && program.built_in().is_none() {
            drypoint_shader::validate(module, Some(physical.target_env()))
                .map_err(|error| Error::unsupported("this module", error))?;
        }
        let name = CString::new(program.entry_point()).unwrap_or_default();
        // SAFETY: the module is valid for the device and fits the layout. The saved bytes are the driver's own, and
        // have passed the cache's checksum.
        unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(module.words());
            let shader = device.create_shader_module(&info, None).map_err(failed("vkCreateShaderModule"))?;
            let info = vk::PipelineCacheCreateInfo::default().initial_data(saved.as_deref().unwrap_or_default());
            let cache = device.create_pipeline_cache(&info, None).unwrap_or_default();
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).module(shader);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.name(&name)).layout(self.layout);
            let made = device.create_compute_pipelines(cache, &[info], None);
            if let Some(disk) = disk.filter(|_| made.is_ok() && saved.is_none() && cache != vk::PipelineCache::null()) {
                device.get_pipeline_cache_data(cache).iter().for_each(|bytes| disk.put(key, bytes));
            }
            device.destroy_pipeline_cache(cache, None);
            device.destroy_shader_module(shader, None);
            made.map(|pipelines| pipelines[0]).map_err(|(_, code)| failed("vkCreateComputePipelines")(code))
        }
    }

    fn spare_set(&self) -> Result<vk::DescriptorSet> {
        let (device, mut sets) = (&self.core.device, lock(&self.sets));
        if sets.spare.is_empty() {
            let size = |&ty| vk::DescriptorPoolSize { ty, descriptor_count: SETS_IN_A_POOL as u32 };
            let sizes: Vec<_> = self.kinds.iter().map(size).collect();
            let layouts = [self.set_layout; SETS_IN_A_POOL];
            // SAFETY: the pool has room for exactly these sets.
            unsafe {
                let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_IN_A_POOL as u32).pool_sizes(&sizes);
                let pool = device.create_descriptor_pool(&info, None).map_err(failed("vkCreateDescriptorPool"))?;
                sets.pools.push(pool);
                let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
                sets.spare = device.allocate_descriptor_sets(&info).map_err(failed("vkAllocateDescriptorSets"))?;
            }
        }
        Ok(sets.spare.pop().unwrap_or_default())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let device = &self.core.device;
        // SAFETY: the queue keeps a handle until the device has finished with it, and so does each of its sets.
        unsafe {
            lock(&self.sets).pools.iter().for_each(|&pool| device.destroy_descriptor_pool(pool, None));
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

/// A dispatch's resources. The set returns to its pipeline on drop, so it must outlive its submissions.
pub(super) struct DescriptorSet {
    pub raw: vk::DescriptorSet,
    pipeline: Handle,
}

impl DescriptorSet {
    /// The dispatch has at least one resource. Its blocks of values start at `next_values`, which moves past them.
    pub fn new(
        dispatch: &Dispatch,
        next_values: &mut vk::DescriptorBufferInfo,
        samplers: &mut Samplers,
    ) -> Result<Self> {
        let pipeline = dispatch.pipeline.get::<Pipeline>();
        let set = Self { raw: pipeline.spare_set()?, pipeline: dispatch.pipeline.clone() };
        let described = dispatch.resources.iter().zip(&pipeline.kinds).map(|(resource, &kind)| {
            let described = describe(resource, kind, *next_values, samplers);
            if let Resource::Values(bytes) = resource {
                next_values.offset += pipeline.core.uniform_aligned(bytes.len()) as u64;
            }
            described
        });
        let described = described.collect::<Result<Vec<_>>>()?;
        let writes = described.iter().enumerate().map(|(index, described)| {
            let element = pipeline.elements[index];
            let write = vk::WriteDescriptorSet::default().dst_set(set.raw).descriptor_type(pipeline.kinds[index]);
            let write = write.dst_binding(index as u32 - element).dst_array_element(element);
            match described {
                DescriptorInfo::Buffer(buffer) => write.buffer_info(std::slice::from_ref(buffer)),
                DescriptorInfo::Image(image) => write.image_info(std::slice::from_ref(image)),
                DescriptorInfo::Texels(view) => write.texel_buffer_view(std::slice::from_ref(view)),
            }
        });
        // SAFETY: no submission uses a spare set, and each resource has been checked against its descriptor.
        unsafe { pipeline.core.device.update_descriptor_sets(&writes.collect::<Vec<_>>(), &[]) };
        Ok(set)
    }
}

impl Drop for DescriptorSet {
    fn drop(&mut self) {
        lock(&self.pipeline.get::<Pipeline>().sets).spare.push(self.raw);
    }
}

/// What a descriptor is written with.
enum DescriptorInfo {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::DescriptorImageInfo),
    Texels(vk::BufferView),
}

fn describe(
    resource: &Resource,
    kind: vk::DescriptorType,
    values: vk::DescriptorBufferInfo,
    samplers: &mut Samplers,
) -> Result<DescriptorInfo> {
    use vk::FormatFeatureFlags as Features;
    let (buffer, image) = (vk::DescriptorBufferInfo::default(), vk::DescriptorImageInfo::default());
    Ok(match resource {
        Resource::Buffer(span) => DescriptorInfo::Buffer(
            buffer.buffer(span.memory.handle.get::<Buffer>().raw).offset(span.offset as u64).range(span.size as u64),
        ),
        Resource::Values(bytes) => DescriptorInfo::Buffer(values.range(bytes.len() as u64)),
        Resource::Sampler(sampling) => DescriptorInfo::Image(image.sampler(samplers.get(*sampling)?)),
        Resource::Texture(texture, _) if texture.dimension == Dimension::Buffer => {
            DescriptorInfo::Texels(texture.handle.get::<TexelBuffer>().view)
        }
        Resource::Texture(texture, sampling) => {
            let &Image { view, features, .. } = texture.handle.get();
            if kind == vk::DescriptorType::STORAGE_IMAGE && !features.contains(Features::STORAGE_IMAGE) {
                return Err(Error::unsupported(format!("storage images of {}", texture.format), "use four channels"));
            }
            let is_filtered = kind != vk::DescriptorType::STORAGE_IMAGE && sampling.filter == TextureFilter::Linear;
            if is_filtered && !features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR) {
                return Err(Error::cannot_filter(texture.format));
            }
            let sampler = samplers.get(*sampling)?;
            DescriptorInfo::Image(image.sampler(sampler).image_view(view).image_layout(vk::ImageLayout::GENERAL))
        }
    })
}
