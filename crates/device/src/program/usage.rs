//! Finds properties of a module's code that reflection does not report.

use std::collections::HashSet;

use drypoint_spirv::spv::{BuiltIn, Decoration, Op};
use drypoint_spirv::{Id, Module, Type};

/// Properties of all of a module's functions together.
#[derive(Default)]
pub(crate) struct Usage {
    pub has_loops: bool,
    /// Whether a fragment can leave its texel as it was.
    pub discards: bool,
    /// Whether `gl_FragCoord` is used outside `tensorIndex`.
    pub bypasses_index: bool,
    /// The members that access chains start at, each with its variable.
    members: HashSet<(Id, u64)>,
    /// The variables that are used other than through an access chain, except samplers that are passed to functions.
    wholes: HashSet<Id>,
    /// Whether a function other than `tensorFetch` reads a sampler that it was given.
    reads_given_sampler: bool,
    /// The samplers that are given to functions other than `tensorFetch`.
    passed_samplers: HashSet<Id>,
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let is_named = |id, prefix| module.name(id).is_some_and(|name| name.starts_with(prefix));
        let is_frag_coord = |id| module.decoration_value(id, Decoration::BuiltIn) == Some(BuiltIn::FragCoord as u32);
        let is_sampler = |id| {
            let held = if let Some(&Type::Pointer { pointee, .. }) = module.type_of(id) { pointee } else { None };
            matches!(held.and_then(|held| module.ty(held)), Some(Type::SampledImage { .. }))
        };
        let mut usage = Self::default();
        for function in module.functions() {
            let (is_index, is_fetch) = (is_named(function.id, "tensorIndex("), is_named(function.id, "tensorFetch("));
            for instruction in module.instructions_in(function.instructions.clone()).filter(|it| !module.is_debug(it)) {
                let (op, operands) = (instruction.op, instruction.operands);
                usage.has_loops |= op == Op::LoopMerge;
                usage.discards |= matches!(op, Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation);
                let member = match op {
                    Op::AccessChain | Op::InBoundsAccessChain => {
                        operands.get(1).and_then(|&id| module.constant(id)?.bits())
                    }
                    _ => None,
                };
                instruction.for_each_id(|position, id| {
                    usage.bypasses_index |= !is_index && is_frag_coord(id);
                    if let Some(member) = member.filter(|_| position == 0) {
                        usage.members.insert((id, member));
                    } else if op == Op::FunctionCall && is_sampler(id) {
                        usage.passed_samplers.extend((!is_named(operands[0], "tensorFetch(")).then_some(id));
                    } else {
                        usage.reads_given_sampler |= !is_fetch && is_sampler(id) && function.parameters.contains(&id);
                        usage.wholes.insert(id);
                    }
                });
            }
        }
        usage
    }

    /// Whether any code reaches a member of a block.
    pub fn uses_member(&self, variable: Id, member: usize) -> bool {
        self.wholes.contains(&variable) || self.members.contains(&(variable, member as u64))
    }

    /// Whether a sampler may be read other than through `tensorFetch`.
    pub fn bypasses_fetch(&self, sampler: Id) -> bool {
        self.wholes.contains(&sampler) || (self.reads_given_sampler && self.passed_samplers.contains(&sampler))
    }
}
