//! Reflection: each entry point's descriptors and the rest of its interface.

mod interface;
mod uses;

use std::collections::{BTreeMap, HashSet};

pub use interface::*;
pub(crate) use uses::VariableUses;

use crate::calls::CallGraph;
use crate::layout::LayoutBuilder;
use crate::shared_memory::SharedMemory;
use crate::spv::{BuiltIn, Decoration, Dim, Op, StorageClass};
use crate::{Access, EntryPoint, Error, Id, Image, Layout, Module, Shape, Stage, Type};

impl Module {
    /// Finds what each entry point statically uses. Specialisation constants have their defaults: to reflect other
    /// values, [`specialize`](Module::specialize) first.
    pub fn reflect(&self) -> Result<Reflection, Error> {
        let mut calls = CallGraph::new(self);
        let uses = VariableUses::new(self, &mut calls);
        let mut reflector =
            Reflector { module: self, layouts: LayoutBuilder::new(self), shared_memory: SharedMemory::new(self)? };
        let mut used_anywhere = HashSet::new();
        let mut entry_points = Vec::new();
        for entry_point in self.entry_points() {
            let used = uses.in_functions(&calls.callees_first(self.function_index(entry_point.function)));
            entry_points.push(reflector.interface(entry_point, &used)?);
            used_anywhere.extend(used.into_keys());
        }
        let variables =
            self.globals().filter(|global| self.variable(global).is_some()).filter_map(|global| global.result);
        let unused = variables.filter(|id| !used_anywhere.contains(id)).map(|id| (id, Access::NONE)).collect();
        let unused = reflector.resources(&unused, None)?;
        Ok(Reflection {
            version: self.version(),
            entry_points,
            spec_constants: reflector.spec_constants(),
            unused_bindings: unused.bindings,
            unused_uniforms: unused.uniforms,
            unused_push_constants: unused.push_constants,
        })
    }
}

/// A module-level variable that holds a known type.
#[derive(Clone, Copy)]
struct Variable {
    id: Id,
    storage: StorageClass,
    held: Id,
    /// What lies inside all the outer arrays of `held`.
    innermost: Id,
}

impl Variable {
    fn of(module: &Module, id: Id) -> Option<Self> {
        let (storage, held) = module.variable(&module.definition(id)?)?;
        let mut innermost = held?;
        while let Some(&Type::Array { element, .. } | &Type::RuntimeArray { element }) = module.ty(innermost) {
            innermost = element;
        }
        Some(Self { id, storage, held: held?, innermost })
    }
}

#[derive(Default)]
struct Resources {
    bindings: Vec<Binding>,
    push_constants: Vec<PushConstants>,
    uniforms: Vec<Uniform>,
}

struct Reflector<'m> {
    module: &'m Module,
    layouts: LayoutBuilder<'m>,
    shared_memory: SharedMemory,
}

impl Reflector<'_> {
    fn interface(&mut self, entry_point: &EntryPoint, used: &BTreeMap<Id, Access>) -> Result<Interface, Error> {
        let module = self.module;
        let resources = self.resources(used, Some(entry_point.stage))?;
        Ok(Interface {
            name: entry_point.name.clone(),
            stage: entry_point.stage,
            workgroup_size: entry_point.workgroup_size,
            workgroup_size_spec_ids: entry_point
                .workgroup_size_ids
                .map(|id| module.decoration_value(id?, Decoration::SpecId)),
            shared_memory: self.shared_memory.bytes(used.keys()),
            bindings: resources.bindings,
            push_constants: resources.push_constants.into_iter().next(),
            uniforms: resources.uniforms,
            inputs: self.stage_variables(entry_point, StorageClass::Input)?,
            outputs: self.stage_variables(entry_point, StorageClass::Output)?,
        })
    }

    fn resources(&mut self, variables: &BTreeMap<Id, Access>, stage: Option<Stage>) -> Result<Resources, Error> {
        let module = self.module;
        let mut found = Resources::default();
        for (&id, &access) in variables {
            let Some(variable) = Variable::of(module, id) else { continue };
            if let Some(kind) = descriptor_kind(module, variable) {
                found.bindings.push(self.binding(variable, kind, access, stage)?);
            } else if variable.storage == StorageClass::PushConstant {
                found.push_constants.push(PushConstants {
                    id,
                    name: self.name(variable),
                    layout: self.layout(variable)?,
                });
            } else if variable.storage == StorageClass::UniformConstant {
                let location = module.decoration_value(id, Decoration::Location);
                found.uniforms.push(Uniform {
                    id,
                    name: self.name(variable),
                    location,
                    layout: self.layout(variable)?,
                });
            }
        }
        found.bindings.sort_by_key(|binding| (binding.set, binding.binding, binding.id));
        found.uniforms.sort_by_key(|uniform| uniform.location);
        Ok(found)
    }

    fn name(&self, variable: Variable) -> String {
        self.module.name(variable.id).or_else(|| self.module.name(variable.innermost)).unwrap_or_default()
    }

    fn layout(&mut self, variable: Variable) -> Result<Layout, Error> {
        Ok(self.layouts.unfold(variable.held)?.layout)
    }

    fn binding(
        &mut self,
        variable: Variable,
        kind: DescriptorKind,
        used: Access,
        stage: Option<Stage>,
    ) -> Result<Binding, Error> {
        use DescriptorKind::*;
        let (module, id) = (self.module, variable.id);
        let mut layout = self.layout(variable)?;
        let (mut count, mut runtime_array) = (1_u64, false);
        while let Shape::Array { element, length, .. } = layout.shape {
            count = count.saturating_mul(length.unwrap_or(0).into());
            runtime_array |= length.is_none();
            layout = *element;
        }
        let by_kind = match kind {
            StorageImage | StorageTexelBuffer | StorageBuffer | Tensor | AtomicCounter => Access::READ_WRITE,
            _ => Access::READ,
        };
        let by_members = layout.members().iter().map(|member| member.access).reduce(|all, member| all | member);
        let by_variable = Access::allowed(|decoration| module.decoration(id, decoration).is_some());
        let is_block = matches!(kind, UniformBuffer | StorageBuffer);
        Ok(Binding {
            set: module.decoration_value(id, Decoration::DescriptorSet).unwrap_or(0),
            binding: module.decoration_value(id, Decoration::Binding).unwrap_or(0),
            id,
            name: self.name(variable),
            block_name: module.name(variable.innermost).filter(|_| is_block),
            kind,
            count,
            runtime_array,
            stage,
            access: used & by_kind & by_variable & by_members.unwrap_or(Access::READ_WRITE),
            input_attachment_index: module.decoration_value(id, Decoration::InputAttachmentIndex),
            layout,
        })
    }

    fn stage_variables(
        &mut self,
        entry_point: &EntryPoint,
        storage: StorageClass,
    ) -> Result<Vec<StageVariable>, Error> {
        let module = self.module;
        let mut found = Vec::new();
        let listed = entry_point.interface.iter().filter_map(|&id| Variable::of(module, id));
        for variable in listed.filter(|variable| variable.storage == storage) {
            let own_or_first_members = |decoration| {
                let own = module.decoration_value(variable.id, decoration);
                own.or_else(|| module.member_decoration_value(variable.innermost, 0, decoration))
            };
            found.push(StageVariable {
                id: variable.id,
                name: self.name(variable),
                location: own_or_first_members(Decoration::Location),
                component: own_or_first_members(Decoration::Component).unwrap_or(0),
                built_in: own_or_first_members(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
                layout: self.layout(variable)?,
            });
        }
        found.sort_by_key(|variable| (variable.location.is_none(), variable.location, variable.component, variable.id));
        // Before SPIR-V 1.4 a variable may be listed twice.
        found.dedup_by_key(|variable| variable.id);
        Ok(found)
    }

    fn spec_constants(&self) -> Vec<SpecConstant> {
        let module = self.module;
        let described = module.spec_constants().filter_map(|(spec_id, constant)| {
            let (id, scalar) = (constant.result?, module.scalar(constant.result_type?)?);
            let default = ScalarValue { scalar, bits: module.constant(id)?.bits()? };
            Some(SpecConstant { spec_id, id, name: module.name(id).unwrap_or_default(), scalar, default })
        });
        let mut constants: Vec<_> = described.collect();
        constants.sort_by_key(|constant| constant.spec_id);
        constants
    }
}

/// The table under "Shader Resource and Descriptor Type Correspondence" in the Vulkan specification.
fn descriptor_kind(module: &Module, variable: Variable) -> Option<DescriptorKind> {
    use DescriptorKind::*;
    let is_buffer_block = || module.decoration(variable.innermost, Decoration::BufferBlock).is_some();
    Some(match variable.storage {
        StorageClass::StorageBuffer => StorageBuffer,
        StorageClass::Uniform if is_buffer_block() => StorageBuffer,
        StorageClass::Uniform => UniformBuffer,
        StorageClass::AtomicCounter => AtomicCounter,
        StorageClass::UniformConstant => match *module.ty(variable.innermost)? {
            Type::Sampler => Sampler,
            Type::SampledImage { image } => match module.ty(image) {
                Some(Type::Image(Image { dim: Dim::DimBuffer, .. })) => UniformTexelBuffer,
                _ => CombinedImageSampler,
            },
            Type::Image(Image { dim: Dim::DimSubpassData, .. }) => InputAttachment,
            Type::Image(Image { dim: Dim::DimBuffer, storage: true, .. }) => StorageTexelBuffer,
            Type::Image(Image { dim: Dim::DimBuffer, .. }) => UniformTexelBuffer,
            Type::Image(Image { storage: true, .. }) => StorageImage,
            Type::Image(_) => SampledImage,
            Type::AccelerationStructure => AccelerationStructure,
            Type::Other(Op::TypeTensorARM) => Tensor,
            _ => return None,
        },
        _ => return None,
    })
}
