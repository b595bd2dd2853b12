//! Keeps a kernel's indices inside its shared, private and local variables, its push constants, and its arrays of
//! descriptors.
//!
//! Drivers guard buffers and textures when asked to, but nothing else: on a software driver a bad index into a shared
//! array overwrites the process's memory. Buffers are left alone, since a clamped write past the end would overwrite
//! the last element where the driver drops it. The exception is an atomic, on a driver that does not guard those.

use std::collections::{HashMap, HashSet};

use drypoint_spirv::spv::{GlslStd450Op, Op, StorageClass};
use drypoint_spirv::{Id, Instruction, Module, Type};

use super::emit::emit;

/// Adds `UMin` instructions, and gathers the constants that they need.
pub(super) struct Clamper<'m> {
    module: &'m Module,
    /// The import of `GLSL.std.450`.
    pub instruction_set: Id,
    pub next_id: Id,
    /// To go at the end of the module's globals.
    pub declarations: Vec<u32>,
    constants: HashMap<(Id, u32), Id>,
    /// The pointers that are clamped even if they lead into a buffer.
    unguarded: HashSet<Id>,
    /// The type `uint`, once it is known to be declared.
    uint: Option<Id>,
}

impl<'m> Clamper<'m> {
    pub fn new(module: &'m Module, clamps_atomics: bool) -> Self {
        let is_atomic = |it: &Instruction<'_>| clamps_atomics && format!("{:?}", it.op).starts_with("Atomic");
        let uint = module.globals().find(|global| global.op == Op::TypeInt && global.operands == [u32::BITS, 0]);
        let instruction_set = module.bound();
        Self {
            module,
            instruction_set,
            next_id: instruction_set + 1,
            declarations: Vec::new(),
            constants: HashMap::new(),
            unguarded: module.instructions().filter(is_atomic).map(|atomic| atomic.operands[0]).collect(),
            uint: uint.and_then(|declaration| declaration.result),
        }
    }

    /// Writes what must come before an instruction, and returns its new operands if it has any indices.
    pub fn clamp(&mut self, instruction: &Instruction<'_>, code: &mut Vec<u32>) -> Option<Vec<u32>> {
        use StorageClass::*;
        let (module, mut operands) = (self.module, instruction.operands);
        let is_unguarded = instruction.result.is_some_and(|pointer| self.unguarded.contains(&pointer));
        let is_in_buffer =
            matches!(module.type_of(*operands.first()?)?, Type::Pointer { storage: Uniform | StorageBuffer, .. });
        let is_variable = module.definition(operands[0]).is_some_and(|base| base.op == Op::Variable);
        let (mut indexed, first) = match (instruction.op, module.type_of(operands[0])?) {
            (Op::AccessChain | Op::InBoundsAccessChain, &Type::Pointer { storage, pointee }) => (
                pointee.filter(|_| {
                    is_unguarded
                        || (is_in_buffer && is_variable)
                        || matches!(
                            storage,
                            Workgroup | Private | Function | PushConstant | Input | Output | UniformConstant
                        )
                })?,
                1,
            ),
            (Op::VectorExtractDynamic, _) => (module.type_id_of(operands[0])?, 1),
            (Op::VectorInsertDynamic, _) => (module.type_id_of(operands[0])?, 2),
            _ => return None,
        };
        let mut clamped = operands.split_off(..first)?.to_vec();
        for (place, &index) in operands.iter().enumerate() {
            let known = module.constant(index).and_then(|constant| constant.bits());
            let (part, length) = match *module.ty(indexed)? {
                // Any indices so far have picked a block from an array of them.
                Type::Struct { .. } if is_in_buffer && !is_unguarded => {
                    return Some([&clamped, &operands[place..]].concat());
                }
                Type::Struct { ref members } => (*members.get(known? as usize)?, None),
                Type::Array { element, .. } => (element, module.array_length(indexed)),
                Type::RuntimeArray { element } => {
                    let &[block, member] = &clamped[..] else { return None };
                    clamped.push(self.within_array(index, block, member, code)?);
                    indexed = element;
                    continue;
                }
                Type::Vector { component: part, count } | Type::Matrix { column: part, columns: count } => {
                    (part, Some(count))
                }
                _ => return None,
            };
            let at_risk = length.filter(|&length| known.is_none_or(|known| known >= length.into()));
            clamped
                .push(at_risk.and_then(|length| self.at_most(index, length.saturating_sub(1), code)).unwrap_or(index));
            indexed = part;
        }
        Some(clamped)
    }

    /// The id of the lesser of an index and `last`. A negative index is large when read as unsigned.
    fn at_most(&mut self, index: Id, last: u32, code: &mut Vec<u32>) -> Option<Id> {
        let index_type = self.module.type_id_of(index)?;
        let bits = self.module.scalar(index_type)?.bits;
        let last = last.min(i32::MAX as u32 >> (u32::BITS - bits.min(u32::BITS)));
        let limit = self.constant(index_type, bits, last);
        Some(self.lesser(index_type, index, limit, code))
    }

    /// As [`at_most`](Self::at_most), for the run-time array that ends a block. A bound array is never empty.
    fn within_array(&mut self, index: Id, block: Id, member: Id, code: &mut Vec<u32>) -> Option<Id> {
        let index_type =
            self.module.type_id_of(index).filter(|&ty| self.module.scalar(ty).is_some_and(|it| it.bits == 32))?;
        let member = self.module.constant(member)?.bits()? as u32;
        let uint = self.uint.unwrap_or_else(|| {
            let id = self.new_id();
            emit(&mut self.declarations, Op::TypeInt, &[id, u32::BITS, 0]);
            *self.uint.insert(id)
        });
        let (one, length, last) = (self.constant(index_type, u32::BITS, 1), self.new_id(), self.new_id());
        emit(code, Op::ArrayLength, &[uint, length, block, member]);
        emit(code, Op::ISub, &[index_type, last, length, one]);
        Some(self.lesser(index_type, index, last, code))
    }

    fn lesser(&mut self, index_type: Id, index: Id, limit: Id, code: &mut Vec<u32>) -> Id {
        let id = self.new_id();
        emit(code, Op::ExtInst, &[index_type, id, self.instruction_set, GlslStd450Op::UMin as u32, index, limit]);
        id
    }

    fn constant(&mut self, index_type: Id, bits: u32, value: u32) -> Id {
        if let Some(&id) = self.constants.get(&(index_type, value)) {
            return id;
        }
        let id = self.new_id();
        let words = [index_type, id, value, 0];
        emit(&mut self.declarations, Op::Constant, &words[..2 + bits.div_ceil(u32::BITS) as usize]);
        *self.constants.entry((index_type, value)).or_insert(id)
    }

    fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }
}
