//! The module that a graphics driver is given: one entry point, the back end's own bindings, and clamped indices.
//!
//! Sources number their bindings freely. Vulkan's may use many sets, and OpenGL's give a buffer and a texture the same
//! number, so each back end numbers them afresh.

use std::borrow::Cow;
use std::collections::HashMap;

use drypoint_spirv::spv::{Capability, Decoration, Op, SourceLanguage, StorageClass};
use drypoint_spirv::{Id, Module, Type, Version, header};

use super::clamp::Clamper;
use super::emit::{emit, emit_text};
use super::{formats, shared_layout};
use crate::error::within;
use crate::{DeviceInfo, Error, Program, Result};

const FIRST_WITH_STORAGE_BUFFER_CLASS: Version = Version { major: 1, minor: 3 };

/// The most bytes of private and local variables. A software driver keeps those of up to 16 invocations on one stack.
const MAX_PRIVATE_MEMORY: u64 = 256 << 10;
/// Drivers inline every call, and would take hours over more than this.
const MAX_INSTRUCTIONS: u64 = 1_000_000;

/// Where a back end wants a kernel's parameters.
pub(crate) struct Bindings {
    /// The binding of each variable, in set 0. It is also named by [`name_of`], and its block by [`block_name_of`].
    pub numbers: HashMap<Id, u32>,
    /// What the push constants become.
    pub push_constants: StorageClass,
    /// See [`leaves_atomics_unguarded`].
    pub clamps_atomics: bool,
}

/// Whether a driver's robust access leaves out atomics. SwiftShader's does, also beneath ANGLE.
pub(crate) fn leaves_atomics_unguarded(device: &DeviceInfo) -> bool {
    device.name.contains("SwiftShader")
}

pub(crate) fn name_of(variable: Id) -> String {
    format!("drypoint_{variable}")
}

pub(crate) fn block_name_of(variable: Id) -> String {
    format!("DrypointBlock{variable}")
}

/// The capabilities that a module declares.
pub(crate) fn capabilities(module: &Module) -> impl Iterator<Item = Result<Capability, u32>> {
    let declared = module.globals().filter(|global| global.op == Op::Capability).map(|global| global.operands[0]);
    declared.map(|number| Capability::from_u32(number).ok_or(number))
}

fn held_by(module: &Module, variable: Id) -> Option<(StorageClass, Id)> {
    match *module.type_of(variable)? {
        Type::Pointer { storage, pointee } => Some((storage, pointee?)),
        _ => None,
    }
}

fn check_private_memory(module: &Module) -> Result<()> {
    let mut bytes = 0_u64;
    for variable in module.instructions().filter(|instruction| instruction.op == Op::Variable) {
        if let Some((StorageClass::Function | StorageClass::Private, held)) =
            variable.result.and_then(|id| held_by(module, id))
        {
            bytes = bytes.saturating_add(module.layout(held)?.size);
        }
    }
    within("the size in bytes of an invocation's variables", bytes, MAX_PRIVATE_MEMORY)
}

/// Whether an instruction belongs before the names, or before the types if `annotations` count too.
fn is_preamble(op: Op, annotations: bool) -> bool {
    use Op::*;
    let is_first = matches!(op, Capability | Extension | ExtInstImport | MemoryModel | EntryPoint | ExecutionMode);
    let is_source = matches!(op, ExecutionModeId | String | Source | SourceContinued | SourceExtension);
    is_first || is_source || (annotations && matches!(op, Name | MemberName | ModuleProcessed))
}

/// The program's module with its images' formats declared, and with no layout where Vulkan forbids one.
fn portable(program: &Program) -> Result<Cow<'_, Module>> {
    let (mut module, mut qualifiers) = (Cow::Borrowed(program.module()), HashMap::new());
    for (parameter, image) in program.images().filter(|(parameter, _)| parameter.lacks_format()) {
        if *qualifiers.entry(parameter.id).or_insert(image.format.qualifier()) != image.format.qualifier() {
            return Err(Error::unsupported("an array of images of several formats", "give them all one format"));
        }
    }
    if !qualifiers.is_empty() {
        module = Cow::Owned(formats::declare(&module, qualifiers)?);
    }
    Ok(shared_layout::remove(&module)?.map_or(module, Cow::Owned))
}

pub(crate) fn for_driver(program: &Program, bindings: &Bindings) -> Result<Module> {
    let module = &*portable(program)?;
    check_private_memory(module)?;
    let is_ours = |entry: &&drypoint_spirv::EntryPoint| {
        entry.name == program.entry_point() && entry.stage == program.interface().stage
    };
    let entry = module.entry_points().iter().find(is_ours).expect("a program has its entry point").function;
    within(
        "the number of instructions, with calls inlined,",
        module.inlined_size(entry).unwrap_or(0),
        MAX_INSTRUCTIONS,
    )?;

    // Sorted, so that the same program gives the same words and its pipeline is found in the cache.
    let mut numbers: Vec<_> = bindings.numbers.iter().map(|(&variable, &binding)| (variable, binding)).collect();
    numbers.sort_unstable();
    let (mut names, mut decorations, mut renamed) = (Vec::new(), Vec::new(), HashMap::new());
    for (variable, binding) in numbers {
        let mut block = held_by(module, variable);
        while let Some((storage, held)) = block
            && let Some(&Type::Array { element, .. }) = module.ty(held)
        {
            block = Some((storage, element));
        }
        let block = block.filter(|&(_, held)| matches!(module.ty(held), Some(Type::Struct { .. })));
        for (id, name) in
            block.map(|(_, held)| (held, block_name_of(variable))).into_iter().chain([(variable, name_of(variable))])
        {
            if renamed.insert(id, variable).is_none() {
                emit_text(&mut names, Op::Name, id, &name);
            }
        }
        emit(&mut decorations, Op::Decorate, &[variable, Decoration::DescriptorSet as u32, 0]);
        emit(&mut decorations, Op::Decorate, &[variable, Decoration::Binding as u32, binding]);
    }

    let imports = module.globals().filter(|it| it.op == Op::ExtInstImport && it.string(0).starts_with("NonSemantic."));
    let (printing, others): (Vec<_>, Vec<_>) =
        imports.partition(|import| import.string(0) == "NonSemantic.DebugPrintf");
    let printing: Vec<Id> = printing.iter().filter_map(|import| import.result).collect();
    let has_debug_sets = !others.is_empty();

    let mut clamper = Clamper::new(module, bindings.clamps_atomics);
    let is_trusted = program.built_in().is_some_and(|built_in| !built_in.clamps_indices);
    let (mut words, mut code) = (module.words()[..header::WORDS].to_vec(), Vec::new());
    for instruction in module.instructions() {
        let (op, operands) = (instruction.op, instruction.operands);
        let out = if op == Op::Function || !code.is_empty() { &mut code } else { &mut words };
        if op == Op::MemoryModel {
            emit_text(out, Op::ExtInstImport, clamper.instruction_set, "GLSL.std.450");
        }
        for (added, after_names) in [(&mut names, false), (&mut decorations, true)] {
            if !is_preamble(op, after_names) {
                out.append(added);
            }
        }
        let is_address =
            |decoration| [Decoration::DescriptorSet as u32, Decoration::Binding as u32].contains(decoration);
        let mut operands = match (op, operands) {
            (Op::EntryPoint, &[_, function, ..]) | (Op::ExecutionMode | Op::ExecutionModeId, &[function, ..])
                if function != entry =>
            {
                continue;
            }
            // Only the interpreter prints.
            (Op::ExtInst, [set, ..]) if printing.contains(set) => continue,
            (Op::ExtInstImport, _) if instruction.result.is_some_and(|set| printing.contains(&set)) => continue,
            (Op::Extension, _) if !has_debug_sets && instruction.string(0) == "SPV_KHR_non_semantic_info" => continue,
            (Op::Name, [id, ..]) if renamed.contains_key(id) => continue,
            (Op::Decorate, [id, decoration, ..]) if renamed.contains_key(id) && is_address(decoration) => continue,
            _ if is_trusted => operands.to_vec(),
            _ => clamper.clamp(&instruction, out).unwrap_or_else(|| operands.to_vec()),
        };
        if matches!(op, Op::TypePointer | Op::Variable) && operands[0] == StorageClass::PushConstant as u32 {
            operands[0] = bindings.push_constants as u32;
        }
        // Older drivers and layers refuse a language that they do not know, such as WGSL.
        if op == Op::Source && operands[0] > SourceLanguage::HLSL as u32 {
            operands[0] = SourceLanguage::Unknown as u32;
        }
        let leading = 1 + usize::from(instruction.result_type.is_some()) + usize::from(instruction.result.is_some());
        out.extend(&module.words()[instruction.offset..][..leading]);
        out.extend(operands);
    }
    words[header::BOUND] = clamper.next_id;
    if bindings.push_constants == StorageClass::StorageBuffer {
        words[header::VERSION] = module.version().max(FIRST_WITH_STORAGE_BUFFER_CLASS).to_word();
    }
    Ok(Module::from_words([words, clamper.declarations, code].concat())?)
}
