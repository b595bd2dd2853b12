//! Keeps a kernel's indices inside its shared, private and local variables, and its push constants.
//!
//! Drivers guard buffers and textures when asked to, but nothing else: on a software driver a bad index into a shared
//! array overwrites the process's memory. Buffers are left alone, since a clamped write past the end would overwrite
//! the last element where the driver drops it. Only for a driver whose own test overflows are their indices cut down,
//! to ones that are still past the end.

use std::collections::HashMap;

use drypoint_spirv::spv::{Decoration, GlslStd450Op, Op, StorageClass};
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
    guarded_reach: Option<u64>,
}

impl<'m> Clamper<'m> {
    pub fn new(module: &'m Module, guarded_reach: Option<u64>) -> Self {
        let instruction_set = module.bound();
        Self {
            module,
            instruction_set,
            next_id: instruction_set + 1,
            declarations: Vec::new(),
            constants: HashMap::new(),
            guarded_reach,
        }
    }

    /// Writes what must come before an instruction, and returns its new operands if it has any indices.
    pub fn clamp(&mut self, instruction: &Instruction<'_>, code: &mut Vec<u32>) -> Option<Vec<u32>> {
        use StorageClass::*;
        let (module, mut operands) = (self.module, instruction.operands);
        let base = module.type_of(*operands.first()?)?;
        let reach =
            self.guarded_reach.filter(|_| matches!(base, Type::Pointer { storage: StorageBuffer | Uniform, .. }));
        let (mut indexed, first) = match (instruction.op, base) {
            (Op::AccessChain | Op::InBoundsAccessChain, &Type::Pointer { storage, pointee }) => (
                pointee.filter(|_| {
                    reach.is_some() || matches!(storage, Workgroup | Private | Function | PushConstant | Input | Output)
                })?,
                1,
            ),
            (Op::VectorExtractDynamic, _) => (module.type_id_of(operands[0])?, 1),
            (Op::VectorInsertDynamic, _) => (module.type_id_of(operands[0])?, 2),
            _ => return None,
        };
        let mut clamped = operands.split_off(..first)?.to_vec();
        for &index in operands {
            let known = module.constant(index).and_then(|constant| constant.bits());
            let (part, length) = match *module.ty(indexed)? {
                Type::Struct { ref members } => (*members.get(known? as usize)?, None),
                Type::Array { element, .. } | Type::RuntimeArray { element } => {
                    match (reach, module.decoration_value(indexed, Decoration::ArrayStride)) {
                        (Some(reach), Some(stride)) => {
                            let longest = reach.div_ceil(stride.max(1).into()).try_into().unwrap_or(u32::MAX);
                            (element, Some(module.array_length(indexed).unwrap_or(longest).saturating_add(1)))
                        }
                        _ => (element, module.array_length(indexed)),
                    }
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
        let limit = match self.constants.get(&(index_type, last)) {
            Some(&id) => id,
            None => {
                let id = self.new_id();
                let words = [index_type, id, last, 0];
                emit(&mut self.declarations, Op::Constant, &words[..2 + bits.div_ceil(u32::BITS) as usize]);
                *self.constants.entry((index_type, last)).or_insert(id)
            }
        };
        let id = self.new_id();
        emit(code, Op::ExtInst, &[index_type, id, self.instruction_set, GlslStd450Op::UMin as u32, index, limit]);
        Some(id)
    }

    fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }
}
