//! Removes explicit offsets and strides from the types of shared memory.
//!
//! Vulkan forbids them there, but naga puts them on every array and struct. A buffer may use the same type, so shared
//! memory gets a copy of the type without a layout. A whole value is converted where it is loaded or stored.

use std::collections::HashMap;

use drypoint_spirv::spv::{Decoration, Op, StorageClass};
use drypoint_spirv::{Id, Module, Type};

use super::edit::Editor;
use crate::Result;

/// The module without such layouts, or `None` if it has none.
pub(super) fn remove(module: &Module) -> Result<Option<Module>> {
    let shared_pointee = |type_id| match *module.ty(type_id)? {
        Type::Pointer { storage: StorageClass::Workgroup, pointee } => pointee.filter(|&it| has_layout(module, it)),
        _ => None,
    };
    let pointees: Vec<Id> = module.globals().filter_map(|global| shared_pointee(global.result?)).collect();
    // Blocks in shared memory are the one case in which a layout is allowed, and needed.
    if pointees.is_empty() || pointees.iter().any(|&pointee| module.decoration(pointee, Decoration::Block).is_some()) {
        return Ok(None);
    }
    let mut plain_types = PlainTypes { module, editor: Editor::new(module), plain_types: HashMap::new() };
    for instruction in module.instructions() {
        let (id, operands) = (instruction.result.unwrap_or_default(), instruction.operands);
        let accessed = || shared_pointee(module.type_id_of(operands[0])?);
        match instruction.op {
            Op::TypePointer if let Some(pointee) = shared_pointee(id) => {
                let plain_type = plain_types.of(pointee);
                plain_types.editor.emit(Op::TypePointer, &[id, StorageClass::Workgroup as u32, plain_type]);
            }
            Op::Variable
                if let (Some(pointer), &[storage, _zero]) = (instruction.result_type, operands)
                    && let Some(held) = shared_pointee(pointer) =>
            {
                let zero = plain_types.zero(held);
                plain_types.editor.emit(Op::Variable, &[pointer, id, storage, zero]);
            }
            Op::Load if let Some(held) = accessed() => {
                let plain_type = plain_types.of(held);
                let loaded = plain_types.editor.compute(Op::Load, plain_type, operands);
                let converted = plain_types.convert(loaded, held, Direction::FromTwin);
                plain_types.editor.emit(Op::CopyObject, &[held, id, converted]);
            }
            Op::Store if let Some(held) = accessed() => {
                let converted = match module.definition(operands[1]).map(|value| value.op) {
                    Some(Op::ConstantNull) => plain_types.zero(held),
                    _ => plain_types.convert(operands[1], held, Direction::ToTwin),
                };
                plain_types.editor.emit(Op::Store, &[&[operands[0], converted], &operands[2..]].concat());
            }
            _ => plain_types.editor.keep(&instruction),
        }
    }
    plain_types.editor.finish().map(Some)
}

fn has_layout(module: &Module, type_id: Id) -> bool {
    match module.ty(type_id) {
        Some(Type::Array { .. }) => module.decoration(type_id, Decoration::ArrayStride).is_some(),
        Some(Type::Struct { .. }) => module.member_decoration(type_id, 0, Decoration::Offset).is_some(),
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    ToTwin,
    FromTwin,
}

struct PlainTypes<'m> {
    module: &'m Module,
    editor: Editor<'m>,
    plain_types: HashMap<Id, Id>,
}

impl PlainTypes<'_> {
    /// The same type with no layout.
    fn of(&mut self, type_id: Id) -> Id {
        let plain_type = match (self.plain_types.get(&type_id), self.module.ty(type_id)) {
            (Some(&plain_type), _) => return plain_type,
            (_, Some(&Type::Array { element, length })) if has_layout(self.module, type_id) => {
                let element = self.of(element);
                self.editor.declare(Op::TypeArray, &[element, length])
            }
            (_, Some(Type::Struct { members })) if has_layout(self.module, type_id) => {
                let members: Vec<_> = members.iter().map(|&member| self.of(member)).collect();
                self.editor.declare(Op::TypeStruct, &members)
            }
            _ => type_id,
        };
        *self.plain_types.entry(type_id).or_insert(plain_type)
    }

    fn zero(&mut self, type_id: Id) -> Id {
        let plain_type = self.of(type_id);
        self.editor.declare(Op::ConstantNull, &[plain_type])
    }

    /// Converts a value between `type_id` and its copy without a layout, member by member.
    fn convert(&mut self, value: Id, type_id: Id, direction: Direction) -> Id {
        let parts = match self.module.ty(type_id) {
            _ if self.of(type_id) == type_id => return value,
            Some(&Type::Array { element, .. }) => {
                vec![element; self.module.array_length(type_id).unwrap_or(0) as usize]
            }
            Some(Type::Struct { members }) => members.clone(),
            _ => return value,
        };
        let convert_part = |(index, part): (u32, Id)| {
            let source_type = if direction == Direction::FromTwin { self.of(part) } else { part };
            let extracted = self.editor.compute(Op::CompositeExtract, source_type, &[value, index]);
            self.convert(extracted, part, direction)
        };
        let parts: Vec<_> = (0..).zip(parts).map(convert_part).collect();
        let result_type = if direction == Direction::ToTwin { self.of(type_id) } else { type_id };
        self.editor.compute(Op::CompositeConstruct, result_type, &parts)
    }
}
