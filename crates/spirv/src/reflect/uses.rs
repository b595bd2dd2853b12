//! Which module-level variables each function names, and whether it reads or writes them.
//!
//! Access flows backwards, from the instruction that reads or writes to the pointer or image that it goes through,
//! and on to what that was derived from. Definitions come before their uses, so one backward pass over each
//! function does it, if callees go first. A pointer that escapes (stored, returned, or met by a phi) counts as both
//! read and written.

use std::collections::BTreeMap;

use crate::calls::CallGraph;
use crate::spv::{Op, StorageClass};
use crate::{Access, Id, Instruction, Module, Type};

/// The module-level variables that each function names.
pub(crate) struct VariableUses {
    by_function: Vec<Vec<(Id, Access)>>,
}

impl VariableUses {
    pub fn new(module: &Module, calls: &mut CallGraph) -> Self {
        let mut flow = Flow { module, through: vec![Access::NONE; module.bound() as usize] };
        let mut is_global = vec![false; module.bound() as usize];
        for variable in module.globals().filter(|variable| module.variable(variable).is_some()) {
            is_global[variable.result.unwrap_or_default() as usize] = true;
        }
        let mut by_function = vec![Vec::new(); module.functions().len()];
        for index in calls.callees_first(0..by_function.len()) {
            let instructions = module.instructions_in(module.functions()[index].instructions.clone());
            for instruction in instructions.rev().filter(|instruction| !module.is_debug(instruction)) {
                instruction.for_each_id(|position, id| {
                    let Some(&global) = is_global.get(id as usize) else { return };
                    let access = flow.access(&instruction, position, id);
                    if global {
                        by_function[index].push((id, access));
                    } else {
                        flow.through[id as usize] |= access;
                    }
                });
            }
        }
        Self { by_function }
    }

    /// The variables that any of `functions` names.
    pub fn in_functions(&self, functions: &[usize]) -> BTreeMap<Id, Access> {
        let mut used = BTreeMap::new();
        for &(id, access) in functions.iter().flat_map(|&function| &self.by_function[function]) {
            *used.entry(id).or_default() |= access;
        }
        used
    }
}

struct Flow<'m> {
    module: &'m Module,
    /// For each id, what is done to the memory or image that it refers to.
    through: Vec<Access>,
}

impl Flow<'_> {
    fn through(&self, id: Option<Id>) -> Access {
        id.and_then(|id| self.through.get(id as usize)).copied().unwrap_or_default()
    }

    /// What `instruction` does to whatever its operand `id`, at `position`, refers to.
    fn access(&self, instruction: &Instruction<'_>, position: usize, id: Id) -> Access {
        use Op::*;
        let module = self.module;
        match (instruction.op, position) {
            (Load, 0) if self.loads_handle(instruction) => self.through(instruction.result),
            (
                Load | AtomicLoad | CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV | CooperativeMatrixLoadTensorNV,
                _,
            )
            | (CooperativeVectorLoadNV | CooperativeVectorMatrixMulNV | CooperativeVectorMatrixMulAddNV, _)
            | (CopyMemory | CopyMemorySized, 1) => Access::READ,
            (Store | AtomicStore | CopyMemory | CopyMemorySized | ImageWrite | TensorWriteARM, 0)
            | (CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV | CooperativeMatrixStoreTensorNV, 0)
            | (CooperativeVectorStoreNV, 0) => Access::WRITE,
            (AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | RawAccessChainNV, _)
            | (UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR, _)
            | (UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR, _)
            | (ImageTexelPointer | CopyObject | CompositeExtract | Select | SampledImage | Image, _) => {
                self.through(instruction.result)
            }
            (ArrayLength | UntypedArrayLengthKHR | PtrEqual | PtrNotEqual | PtrDiff, _)
            | (ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples, _) => Access::NONE,
            (FunctionCall, 1..) => {
                let callee = module.function(instruction.operands[0]);
                self.through(callee.and_then(|callee| callee.parameters.get(position - 1).copied()))
            }
            (Store | ReturnValue | Phi | CompositeConstruct | CompositeInsert, _) => Access::READ_WRITE,
            _ if matches!(module.type_of(id), Some(Type::Pointer { .. })) => Access::READ_WRITE,
            _ => Access::READ,
        }
    }

    /// Whether a load only fetches an image or sampler, which does not yet touch any texel.
    fn loads_handle(&self, load: &Instruction<'_>) -> bool {
        matches!(
            self.module.type_of(load.operands[0]),
            Some(Type::Pointer { storage: StorageClass::UniformConstant, .. })
        )
    }
}
