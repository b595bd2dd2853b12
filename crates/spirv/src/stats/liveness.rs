//! The peak number of live scalar components in a function.
//!
//! Most values die in the block that defines them, and cost nothing more than finding their last use. The others are
//! taken 64 at a time, a bit each, and followed backwards from their uses to their definitions, so that only the blocks
//! in which they are live are visited. One forward pass then adds each result and subtracts what dies.
//!
//! A position is the index of an instruction in its function. A phi's operand is used at the end of the block that it
//! comes from.

use std::collections::BinaryHeap;

use crate::id_map::IdMap;
use crate::spv::Op;
use crate::{Function, Id, Instruction, Module, Type};

const BATCH: usize = u64::BITS as usize;

/// A result that has components.
struct Value {
    weight: u32,
    block: usize,
    /// Where it dies in its own block, unless it outlives that block.
    dies_at: Option<usize>,
}

/// A use in another block than the definition's, or by a phi.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FarUse {
    value: usize,
    block: usize,
    /// `None` at the end of the block, for a phi.
    position: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Step {
    born: u64,
    freed: u64,
}

#[derive(Default)]
struct BlockState {
    first_position: usize,
    predecessors: Vec<usize>,
    live_in_weight: u64,
    bits: BatchBits,
}

/// What one batch of values does in one block.
#[derive(Clone, Copy, Default)]
struct BatchBits {
    defined: u64,
    live_in: u64,
    live_out: u64,
    queued: bool,
}

/// What an id of the current function is.
#[derive(Clone, Copy)]
enum Local {
    Value(usize),
    Block(usize),
}

pub(super) struct Liveness<'m> {
    module: &'m Module,
    /// The components of each type that has any.
    weights: IdMap<u32>,
    /// With the id of the function that each belongs to.
    locals: IdMap<(Id, Local)>,
    function: Id,
    values: Vec<Value>,
    steps: Vec<Step>,
    blocks: Vec<BlockState>,
}

impl<'m> Liveness<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (weights, locals) = (type_weights(module), IdMap::new(module.bound()));
        Self { module, weights, locals, function: 0, values: Vec::new(), steps: Vec::new(), blocks: Vec::new() }
    }

    pub fn peak(&mut self, function: &Function) -> u64 {
        self.find_definitions(function);
        let mut far_uses = self.find_uses(function);
        far_uses.sort_unstable();
        let by_value: Vec<&[FarUse]> = far_uses.chunk_by(|one, next| one.value == next.value).collect();
        by_value.chunks(BATCH).for_each(|batch| self.follow(batch));
        for value in &self.values {
            if let Some(position) = value.dies_at {
                self.steps[position].freed += u64::from(value.weight);
            }
        }

        let ends = self.blocks.iter().skip(1).map(|block| block.first_position).chain([self.steps.len()]);
        let mut peak = 0;
        for (block, end) in self.blocks.iter().zip(ends) {
            let mut live = block.live_in_weight;
            for step in &self.steps[block.first_position..end] {
                peak = peak.max(live + step.born);
                live = (live + step.born).saturating_sub(step.freed);
            }
        }
        peak
    }

    fn local(&self, id: Id) -> Option<Local> {
        self.locals.get(id).filter(|(function, _)| *function == self.function).map(|&(_, local)| local)
    }

    /// The parameters count as the start of the first block.
    fn find_definitions(&mut self, function: &Function) {
        self.function = function.id;
        self.values.clear();
        self.steps.clear();
        self.blocks.clear();
        for (position, instruction) in self.module.instructions_in(function.instructions.clone()).enumerate() {
            let Instruction { op, result, result_type, .. } = instruction;
            let weight = result_type.and_then(|type_id| self.weights.get(type_id)).copied();
            let weight =
                weight.filter(|_| !matches!(op, Op::Function | Op::Undef) && !self.module.is_debug(&instruction));
            self.steps.push(Step { born: weight.unwrap_or(0).into(), freed: 0 });
            let local = if op == Op::Label {
                let first_position = if self.blocks.is_empty() { 0 } else { position };
                self.blocks.push(BlockState { first_position, ..BlockState::default() });
                Local::Block(self.blocks.len() - 1)
            } else if let Some(weight) = weight {
                self.values.push(Value { weight, block: self.blocks.len().saturating_sub(1), dies_at: Some(position) });
                Local::Value(self.values.len() - 1)
            } else {
                continue;
            };
            self.locals.insert(result.unwrap_or_default(), (function.id, local));
        }
    }

    fn find_uses(&mut self, function: &Function) -> Vec<FarUse> {
        let module = self.module;
        let mut far_uses = Vec::new();
        for (block, span) in function.blocks.iter().enumerate() {
            for label in module.successors(span) {
                if let Some(Local::Block(successor)) = self.local(label) {
                    self.blocks[successor].predecessors.push(block);
                }
            }
            let positions = span.instructions.start - function.instructions.start..;
            for (position, instruction) in positions.zip(module.instructions_in(span.instructions.clone())) {
                if instruction.op == Op::Phi {
                    for pair in instruction.operands.as_chunks().0 {
                        if let [Some(Local::Value(value)), Some(Local::Block(block))] = pair.map(|id| self.local(id)) {
                            far_uses.push(FarUse { value, block, position: None });
                        }
                    }
                } else if !module.is_debug(&instruction) {
                    instruction.for_each_id(|_, id| match self.local(id) {
                        Some(Local::Value(value)) if self.values[value].block == block => {
                            self.values[value].dies_at = Some(position)
                        }
                        Some(Local::Value(value)) => far_uses.push(FarUse { value, block, position: Some(position) }),
                        _ => {}
                    });
                }
            }
        }
        far_uses
    }

    /// Finds the blocks in which each of a batch of values is live, given its far uses in order.
    fn follow(&mut self, batch: &[&[FarUse]]) {
        let with_bits = || batch.iter().enumerate().map(|(bit, &uses)| (1_u64 << bit, uses));
        // Later blocks first: but for loops, that finishes a block before any of its predecessors.
        let mut queue = BinaryHeap::new();
        let enqueue = |queue: &mut BinaryHeap<usize>, bits: &mut BatchBits, block| {
            if !std::mem::replace(&mut bits.queued, true) {
                queue.push(block);
            }
        };
        for (bit, uses) in with_bits() {
            self.blocks[self.values[uses[0].value].block].bits.defined |= bit;
            for &FarUse { block, position, .. } in uses {
                let bits = &mut self.blocks[block].bits;
                *(if position.is_some() { &mut bits.live_in } else { &mut bits.live_out }) |= bit;
                enqueue(&mut queue, bits, block);
            }
        }
        let mut visited = Vec::new();
        while let Some(block) = queue.pop() {
            visited.push(block);
            let bits = &mut self.blocks[block].bits;
            bits.queued = false;
            bits.live_in |= bits.live_out & !bits.defined;
            let live_in = bits.live_in;
            for index in 0..self.blocks[block].predecessors.len() {
                let predecessor = self.blocks[block].predecessors[index];
                let bits = &mut self.blocks[predecessor].bits;
                if live_in & !bits.live_out != 0 {
                    bits.live_out |= live_in;
                    enqueue(&mut queue, bits, predecessor);
                }
            }
        }

        let mut scale = WeightTable::default();
        for (bit, uses) in with_bits() {
            let value = &mut self.values[uses[0].value];
            scale.add(bit, value.weight);
            let outlives = |block: usize| self.blocks[block].bits.live_out & bit != 0;
            value.dies_at = value.dies_at.filter(|_| !outlives(value.block));
            for in_block in uses.chunk_by(|one, next| one.block == next.block) {
                if let Some(&FarUse { block, position: Some(position), .. }) = in_block.last()
                    && !outlives(block)
                {
                    self.steps[position].freed += u64::from(value.weight);
                }
            }
        }
        for block in visited.into_iter().chain(batch.iter().map(|uses| self.values[uses[0].value].block)) {
            let block = &mut self.blocks[block];
            block.live_in_weight += scale.weigh(std::mem::take(&mut block.bits).live_in);
        }
    }
}

/// Sums the component counts of a set of a batch's values. A batch has few different counts, so it stores each with a
/// mask of the values that have it.
#[derive(Default)]
struct WeightTable(Vec<(u32, u64)>);

impl WeightTable {
    fn add(&mut self, bit: u64, weight: u32) {
        match self.0.iter_mut().find(|(known, _)| *known == weight) {
            Some((_, values)) => *values |= bit,
            None => self.0.push((weight, bit)),
        }
    }

    fn weigh(&self, set: u64) -> u64 {
        self.0.iter().map(|&(weight, values)| u64::from(weight) * u64::from((set & values).count_ones())).sum()
    }
}

/// The scalar components of each type that has any. Pointers, images and samplers have none.
fn type_weights(module: &Module) -> IdMap<u32> {
    let mut weights = IdMap::<u32>::new(module.bound());
    for id in module.globals().filter_map(|global| global.result) {
        let of = |part: Id| weights.get(part).copied().unwrap_or(0);
        let weight = match module.ty(id) {
            Some(Type::Scalar(_)) => 1,
            Some(&Type::Vector { component: part, count } | &Type::Matrix { column: part, columns: count }) => {
                of(part).saturating_mul(count)
            }
            Some(&Type::Array { element, .. }) => of(element).saturating_mul(module.array_length(id).unwrap_or(0)),
            Some(Type::Struct { members }) => members.iter().map(|&member| of(member)).fold(0, u32::saturating_add),
            _ => 0,
        };
        if weight > 0 {
            weights.insert(id, weight);
        }
    }
    weights
}
