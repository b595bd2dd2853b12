//! The call graph. Functions are identified by their index in the module.

use crate::spv::Op;
use crate::{Id, Module};

impl Module {
    /// How many instructions a function would have with every call inlined, which can double it at each level.
    /// A recursive call counts as one.
    pub fn inlined_size(&self, function: Id) -> Option<u64> {
        let (root, mut sizes) = (self.function_index(function)?, vec![0_u64; self.functions().len()]);
        for index in CallGraph::new(self).callees_first([root]) {
            let code = self.instructions_in(self.functions()[index].instructions.clone());
            let callees = code.filter(|it| !self.is_debug(it)).map(|instruction| {
                (instruction.op == Op::FunctionCall).then(|| self.function_index(instruction.operands[0]))?
            });
            sizes[index] = callees.map(|callee| callee.map_or(1, |it| sizes[it].max(1))).fold(0, u64::saturating_add);
        }
        Some(sizes[root])
    }
}

pub(crate) struct CallGraph {
    /// For each function, those that it calls, without repeats.
    callees: Vec<Vec<usize>>,
    /// For each function, the last walk that came to it.
    seen_by: Vec<usize>,
    walks: usize,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let callees_of = |function: &crate::Function| {
            let calls =
                module.instructions_in(function.instructions.clone()).filter(|call| call.op == Op::FunctionCall);
            let mut callees: Vec<usize> = calls.filter_map(|call| module.function_index(call.operands[0])).collect();
            callees.sort_unstable();
            callees.dedup();
            callees
        };
        let functions = module.functions();
        Self { callees: functions.iter().map(callees_of).collect(), seen_by: vec![0; functions.len()], walks: 0 }
    }

    /// The roots and all that they call, once each, every function after those that it calls.
    pub fn callees_first(&mut self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        self.walks += 1;
        let mut is_new = |function: usize| std::mem::replace(&mut self.seen_by[function], self.walks) != self.walks;
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        for root in roots {
            if is_new(root) {
                stack.push((root, self.callees[root].iter()));
            }
            while let Some((function, callees)) = stack.last_mut() {
                if let Some(&callee) = callees.find(|&&callee| is_new(callee)) {
                    stack.push((callee, self.callees[callee].iter()));
                } else {
                    order.push(*function);
                    stack.pop();
                }
            }
        }
        order
    }
}
