//! Drypoint's reflection beside SPIRV-Cross's.

use std::collections::BTreeMap;

use drypoint::shader::Module;
use drypoint_spirv::spv::Op;
use drypoint_spirv::{DescriptorKind, Id, Interface, Layout, Reflection, Shape};
use spirv_cross2::handle::{Handle, TypeId};
use spirv_cross2::reflect::{ArrayDimension, ExecutionModeArguments, ResourceType, TypeInner};
use spirv_cross2::spirv::{Decoration, ExecutionMode};
use spirv_cross2::{Compiler, SpirvCrossError, targets};

type Cross = Compiler<targets::None>;

/// What both can say of a descriptor or a push constant block.
#[derive(Debug, PartialEq)]
struct Facts {
    kind: ResourceType,
    set_and_binding: [u32; 2],
    count: Option<u64>,
    /// Each member's offset, array stride and matrix stride, depth first.
    members: Vec<[u64; 3]>,
    size: Option<u64>,
}

const KINDS: [ResourceType; 11] = {
    use ResourceType::*;
    [
        UniformBuffer,
        StorageBuffer,
        SubpassInput,
        StorageImage,
        SampledImage,
        AtomicCounter,
        PushConstant,
        SeparateImage,
        SeparateSamplers,
        AccelerationStructure,
        Tensor,
    ]
};

/// The first difference, if there is one.
pub fn compare(module: &Module, reflection: &Reflection) -> Result<Option<String>, SpirvCrossError> {
    let mut cross = Cross::new(spirv_cross2::Module::from_words(module.words()))?;
    let entry_points: Vec<_> = cross.entry_points()?.map(|it| (it.name.to_string(), it.execution_model)).collect();
    for interface in &reflection.entry_points {
        let Some((name, model)) = entry_points.iter().find(|(name, _)| *name == interface.name) else { continue };
        cross.set_entry_point(name.as_str(), *model)?;
        let (mut ours, theirs) = (our_facts(interface), their_facts(&cross, module)?);
        // SPIRV-Cross leaves counts and sizes that follow from specialisation constants unresolved.
        for (ours, theirs) in ours.iter_mut().filter_map(|(id, ours)| Some((ours, theirs.get(id)?))) {
            (ours.count, ours.size) = (theirs.count.and(ours.count), theirs.size.and(ours.size));
            ours.members.retain(|_| theirs.size.is_some());
        }
        if let Some(id) = ours.keys().chain(theirs.keys()).find(|id| ours.get(id) != theirs.get(id)) {
            return Ok(Some(format!("%{id} is {:?} against {:?}", ours.get(id), theirs.get(id))));
        }
        if let Some(size) = interface.workgroup_size.filter(|_| interface.workgroup_size_spec_ids == [None; 3])
            && let Some(ExecutionModeArguments::LocalSize { x, y, z }) =
                cross.execution_mode_arguments(ExecutionMode::LocalSize)?
            && size != [x, y, z]
        {
            return Ok(Some(format!("the workgroup is {size:?} against {:?}", [x, y, z])));
        }
    }
    Ok(None)
}

/// The wrapper crashes on a tensor, on an 8-bit float, and on an array whose length is computed.
fn can_describe_types(module: &Module) -> bool {
    !module.globals().any(|global| match global.op {
        Op::TypeArray => module.definition(global.operands[1]).is_some_and(|length| length.op == Op::SpecConstantOp),
        Op::TypeFloat => global.operands[0] == 8,
        op => op == Op::TypeTensorARM,
    })
}

fn our_facts(interface: &Interface) -> BTreeMap<Id, Facts> {
    let facts = |kind, set_and_binding, count, layout: &Layout| {
        let mut members = Vec::new();
        our_members(layout, &mut members);
        Facts { kind, set_and_binding, count: Some(count), members, size: Some(layout.size) }
    };
    let descriptors = interface.bindings.iter().map(|binding| {
        let kind = match (binding.kind, &binding.layout.shape) {
            (_, Shape::Image { combined: true, .. }) => ResourceType::SampledImage,
            (DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer, _) => ResourceType::StorageImage,
            (DescriptorKind::InputAttachment, _) => ResourceType::SubpassInput,
            (DescriptorKind::Sampler, _) => ResourceType::SeparateSamplers,
            (DescriptorKind::UniformBuffer, _) => ResourceType::UniformBuffer,
            (DescriptorKind::StorageBuffer, _) => ResourceType::StorageBuffer,
            (DescriptorKind::AccelerationStructure, _) => ResourceType::AccelerationStructure,
            (DescriptorKind::AtomicCounter, _) => ResourceType::AtomicCounter,
            (DescriptorKind::Tensor, _) => ResourceType::Tensor,
            _ => ResourceType::SeparateImage,
        };
        (binding.id, facts(kind, [binding.set, binding.binding], binding.count, &binding.layout))
    });
    let push_constants = interface
        .push_constants
        .iter()
        .map(|block| (block.id, facts(ResourceType::PushConstant, [0, 0], 1, &block.layout)));
    descriptors.chain(push_constants).collect()
}

fn our_members(layout: &Layout, members: &mut Vec<[u64; 3]>) {
    for member in layout.members() {
        let array_stride = if let Shape::Array { stride, .. } = member.layout.shape { stride } else { 0 };
        let matrix_stride = if let Shape::Matrix { stride, .. } = member.layout.innermost().shape { stride } else { 0 };
        members.push([member.offset, array_stride, matrix_stride.into()]);
        our_members(member.layout.innermost(), members);
    }
}

fn their_facts(cross: &Cross, module: &Module) -> Result<BTreeMap<Id, Facts>, SpirvCrossError> {
    let resources = cross.shader_resources_for_active_variables(cross.active_interface_variables()?)?;
    let mut all = BTreeMap::new();
    for kind in KINDS {
        for resource in resources.resources_for_type(kind)? {
            let number = |decoration| {
                cross.decoration(resource.id, decoration).map(|it| it.and_then(|it| it.as_literal()).unwrap_or(0))
            };
            let set_and_binding = [number(Decoration::DescriptorSet)?, number(Decoration::Binding)?];
            let mut facts = Facts { kind, set_and_binding, count: None, members: Vec::new(), size: None };
            if can_describe_types(module) {
                facts.count = match cross.type_description(resource.type_id)?.inner {
                    TypeInner::Array { dimensions, .. } => dimensions.iter().map(literal).product(),
                    _ => Some(1),
                };
                if let TypeInner::Struct(block) = cross.type_description(resource.base_type_id)?.inner {
                    facts.size = Some(block.size as u64);
                    their_members(cross, module, resource.base_type_id, &mut facts)?;
                }
            }
            all.insert(resource.id.id(), facts);
        }
    }
    Ok(all)
}

fn literal(dimension: &ArrayDimension) -> Option<u64> {
    if let &ArrayDimension::Literal(length) = dimension { Some(length.into()) } else { None }
}

fn their_members(
    cross: &Cross,
    module: &Module,
    type_id: Handle<TypeId>,
    facts: &mut Facts,
) -> Result<(), SpirvCrossError> {
    let TypeInner::Struct(parent) = cross.type_description(type_id)?.inner else { return Ok(()) };
    for member in parent.members {
        let layout = module.layout(member.id.id()).ok();
        // SPIRV-Cross gives a pointer the stride and the members of what it points to.
        let array_stride = member.array_stride.filter(|_| layout.as_ref().is_some_and(|it| it.shape != Shape::Pointer));
        facts
            .members
            .push([member.offset, array_stride.unwrap_or(0), member.matrix_stride.unwrap_or(0)].map(u64::from));
        if layout.is_some_and(|layout| !layout.innermost().members().is_empty()) {
            let mut element = member.id;
            while let TypeInner::Array { base, .. } = cross.type_description(element)?.inner {
                element = base;
            }
            their_members(cross, module, element, facts)?;
        }
    }
    Ok(())
}
