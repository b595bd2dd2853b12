//! Converts SPIR-V's structured control-flow graph to a tree of statements. A branch to the end of an enclosing
//! construct becomes an `Exit`.

use drypoint_spirv::spv::{LoopControl, Op};
use drypoint_spirv::{Block, Id, Instruction};
use rustc_hash::{FxHashMap, FxHashSet};

use super::item::Item;
use super::values::Data;
use super::{Lowerer, Result};
use crate::Error;
use crate::error::within;
use crate::ir::{Class, Label, Operand, Register, Statement, Type, Unroll, Value, block};

/// SPIR-V's limit on nesting is 1,023 constructs, and each takes up to two levels here.
const MAX_DEPTH: u32 = 2048;
/// The passes look through a construct's body once for each construct around it.
const MAX_NESTED_INSTRUCTIONS: u32 = 200_000_000;
/// Stands for a function's end among the ids of blocks.
const RETURN: Id = 0;

/// One inlined call of a function.
#[derive(Default)]
pub(super) struct Call<'m> {
    pub items: FxHashMap<Id, Item<'m>>,
    blocks: FxHashMap<Id, &'m Block>,
    /// Each block's place in a postorder of the function's graph.
    postorder: FxHashMap<Id, usize>,
    /// The ends of the enclosing constructs, innermost last.
    targets: Vec<Target>,
    /// The cases of enclosing switches that are yet to be lowered.
    later_cases: FxHashMap<Id, Case>,
    returned: Vec<Register>,
}

struct Target {
    block: Id,
    label: Label,
    reached: bool,
}

struct Case {
    /// Ends the case that falls through into this one.
    label: Label,
    /// Set by the lanes that fall through into this case, if any can.
    entered: Register,
    reached: bool,
}

impl<'m> Lowerer<'m> {
    pub fn inline(&mut self, id: Id, arguments: Vec<Item<'m>>) -> Result<Data> {
        let function = self.module.function(id).filter(|function| !function.blocks.is_empty());
        let function = function.ok_or(Error::Invalid { id, expected: "a function with a body" })?;
        let mut callee = Call {
            items: function.parameters.iter().copied().zip(arguments).collect(),
            blocks: function.blocks.iter().map(|block| (block.label, block)).collect(),
            returned: self.registers(function.return_type)?,
            ..Call::default()
        };
        self.spend(function.blocks.len())?;
        callee.postorder = self.postorder(&callee.blocks, function.blocks[0].label);
        let (caller, line) = (std::mem::replace(&mut self.call, callee), self.line.clone());
        self.construct(RETURN, |this| this.walk(Some(function.blocks[0].label)))?;
        self.line = line;
        Ok(std::mem::replace(&mut self.call, caller).returned.into_iter().map(Operand::from).collect())
    }

    fn postorder(&self, blocks: &FxHashMap<Id, &Block>, entry: Id) -> FxHashMap<Id, usize> {
        let (mut places, mut seen) = (FxHashMap::default(), FxHashSet::default());
        let mut pending = vec![(entry, false)];
        while let Some((id, finished)) = pending.pop() {
            if finished {
                places.insert(id, places.len());
            } else if let Some(block) = blocks.get(&id).filter(|_| seen.insert(id)) {
                pending.push((id, true));
                pending.extend(self.module.successors(block).map(|next| (next, false)));
            }
        }
        places
    }

    /// Returns the statements that `build` emits, one nesting level deeper.
    fn nested(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Statement>> {
        self.depth = within(u64::from(self.depth) + 1, MAX_DEPTH, "levels of nested branches, loops and calls")?;
        let emitted_before = self.builder.emitted();
        let (body, result) = self.builder.capture(|| build(self));
        result?;
        self.depth -= 1;
        self.nested_instructions += (self.builder.emitted() - emitted_before) as u64;
        within(self.nested_instructions, MAX_NESTED_INSTRUCTIONS, "scalar instructions times their depth of nesting")?;
        Ok(body)
    }

    /// Returns the statements that `build` emits, in which a branch to `end` becomes an exit, and the target of that
    /// exit.
    fn until(&mut self, end: Id, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<(Vec<Statement>, Target)> {
        self.call.targets.push(Target { block: end, label: self.builder.label(), reached: false });
        let body = self.nested(build)?;
        Ok((body, self.call.targets.pop().expect("pushed above")))
    }

    /// Emits a construct that ends at the block `end`. Returns whether anything reaches that end.
    fn construct(&mut self, end: Id, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<bool> {
        let (body, target) = self.until(end, build)?;
        self.builder.extend(block(target.label, body));
        Ok(target.reached)
    }

    /// Lowers blocks from `next` on, until every path has left the current construct.
    fn walk(&mut self, mut next: Option<Id>) -> Result<()> {
        while let Some(id) = next {
            let block = self.block(id)?;
            next = match self.instructions(block).find(|instruction| instruction.op == Op::LoopMerge) {
                Some(merge) => self.repeat(block, &merge)?,
                None => self.straight_line(block)?,
            };
        }
        Ok(())
    }

    fn block(&self, id: Id) -> Result<&'m Block> {
        self.call.blocks.get(&id).copied().ok_or(Error::Invalid { id, expected: "a block of this function" })
    }

    fn instructions(&self, block: &Block) -> impl DoubleEndedIterator<Item = Instruction<'m>> + use<'m> {
        self.module.instructions_in(block.instructions.clone())
    }

    fn repeat(&mut self, header: &'m Block, merge: &Instruction<'_>) -> Result<Option<Id>> {
        let (end, continuing, control) = (merge.operands[0], merge.operands[1], merge.operands[2]);
        let unroll = match LoopControl::from_bits_truncate(control) {
            control if control.contains(LoopControl::DONT_UNROLL) => Unroll::Never,
            control if control.contains(LoopControl::UNROLL) => Unroll::Requested,
            _ => Unroll::IfSmall,
        };
        for line in self.instructions(header).filter(|instruction| self.module.is_debug(instruction)) {
            self.instruction(&line)?;
        }
        self.offset = merge.offset;
        let site = self.site(None);
        let (body, target) = self.until(end, |this| {
            let turn = this.construct(header.label, |this| {
                let continues = this.construct(continuing, |this| {
                    let next = this.straight_line(header)?;
                    this.walk(next)
                })?;
                this.walk(Some(continuing).filter(|&id| continues && id != header.label))
            });
            turn.map(drop)
        })?;
        self.builder.emit(Statement::Loop { label: target.label, unroll, site, body });
        Ok(if target.reached { self.jump(end) } else { None })
    }

    /// Lowers one block, and the selection that it heads. Returns the block that follows in the same construct.
    fn straight_line(&mut self, block: &'m Block) -> Result<Option<Id>> {
        let mut instructions = self.instructions(block);
        let last =
            instructions.next_back().ok_or(Error::Invalid { id: block.label, expected: "a block with an end" })?;
        let mut selection_end = None;
        for instruction in instructions {
            if instruction.op == Op::SelectionMerge {
                selection_end = Some(instruction.operands[0]);
            }
            self.instruction(&instruction)?;
        }
        self.spend(1)?;
        let Some(end) = selection_end else { return self.terminator(block.label, &last, false) };
        let reached = self.construct(end, |this| {
            let next = this.terminator(block.label, &last, true)?;
            this.walk(next)
        })?;
        Ok(if reached { self.jump(end) } else { None })
    }

    fn terminator(&mut self, from: Id, last: &Instruction<'m>, heads_selection: bool) -> Result<Option<Id>> {
        match (last.op, last.operands) {
            (Op::Branch, &[to]) => self.edge(from, to),
            (Op::BranchConditional, &[_, yes, no, ..]) if yes == no => self.edge(from, yes),
            (Op::BranchConditional, &[condition, yes, no, ..]) if heads_selection => {
                let condition = self.number(condition)?.operand;
                let (then, otherwise) = (self.arm(from, yes)?, self.arm(from, no)?);
                self.builder.emit(Statement::If { condition, uniform: false, then, otherwise });
                Ok(None)
            }
            // A break or a continue: the arm that leaves furthest goes in the `If`, and the other follows it.
            (Op::BranchConditional, &[condition, yes, no, ..]) => {
                let depth = |id| self.call.targets.iter().rposition(|target| target.block == id).unwrap_or(usize::MAX);
                let yes_leaves = depth(yes) <= depth(no);
                let condition = self.number(condition)?;
                let (condition, leaving, staying) =
                    if yes_leaves { (condition, yes, no) } else { (!condition, no, yes) };
                let then = self.arm(from, leaving)?;
                self.builder.emit(Statement::when(condition.operand, then));
                self.edge(from, staying)
            }
            (Op::Switch, _) => self.switch(from, last).map(|()| None),
            (Op::ReturnValue, &[value]) => {
                let value = self.data(value)?;
                self.call
                    .returned
                    .iter()
                    .zip(&*value)
                    .for_each(|(register, part)| self.builder.assign(*register, *part));
                Ok(self.jump(RETURN))
            }
            (Op::Return | Op::Unreachable, _) => Ok(self.jump(RETURN)),
            _ => Err(super::unsupported_instruction(last)),
        }
    }

    fn arm(&mut self, from: Id, to: Id) -> Result<Vec<Statement>> {
        self.nested(|this| {
            let next = this.edge(from, to)?;
            this.walk(next)
        })
    }

    /// A switch is a run of `If`s, in which a case comes after any that falls through into it.
    fn switch(&mut self, from: Id, switch: &Instruction<'m>) -> Result<()> {
        let builder = self.builder;
        let (selector, bits) = (self.number(switch.operands[0])?, self.scalar_of(switch.operands[0])?.bits);
        let never = builder.value(Operand::FALSE, Type::Bool);
        let (mut conditions, mut matched) = (FxHashMap::<Id, Value<'m>>::default(), never);
        let mut choose = |to, hit| {
            let chosen = conditions.entry(to).or_insert(never);
            *chosen = *chosen | hit;
        };
        for (literal, to) in self.module.switch_cases(switch) {
            let hit = selector.eq(literal & u64::MAX >> (u64::BITS - bits));
            matched = matched | hit;
            choose(to, hit);
        }
        choose(switch.operands[1], !matched);
        let mut cases: Vec<_> = conditions.into_iter().collect();
        cases.sort_by_key(|(to, _)| std::cmp::Reverse(self.call.postorder.get(to)));
        let label = builder.label();
        for &(to, _) in &cases {
            let entered = builder.register(Class::Bool);
            builder.assign(entered, never);
            self.call.later_cases.insert(to, Case { label, entered, reached: false });
        }
        for (to, mut condition) in cases {
            let then = if let Some(case) = self.call.later_cases.remove(&to).filter(|case| case.reached) {
                let phis = self.nested(|this| this.assign_phis(from, to))?;
                builder.emit(Statement::when(condition.operand, phis));
                condition = condition | builder.value(case.entered, Type::Bool);
                self.nested(|this| this.walk(Some(to)))?
            } else {
                self.arm(from, to)?
            };
            builder.emit(Statement::when(condition.operand, block(label, then)));
        }
        Ok(())
    }

    /// Takes a branch. Returns its target, unless the branch leaves a construct.
    fn edge(&mut self, from: Id, to: Id) -> Result<Option<Id>> {
        self.assign_phis(from, to)?;
        Ok(self.jump(to))
    }

    fn jump(&mut self, to: Id) -> Option<Id> {
        if let Some(target) = self.call.targets.iter_mut().rfind(|target| target.block == to) {
            target.reached = true;
            self.builder.emit(Statement::Exit(target.label));
        } else if let Some(case) = self.call.later_cases.get_mut(&to) {
            case.reached = true;
            self.builder.assign(case.entered, Operand::TRUE);
            self.builder.emit(Statement::Exit(case.label));
        } else {
            return Some(to);
        }
        None
    }

    /// Phis assign all at once, so every value is read before any is written.
    fn assign_phis(&mut self, from: Id, to: Id) -> Result<()> {
        let module = self.module;
        let leading = self.instructions(self.block(to)?).filter(|instruction| !module.is_debug(instruction));
        let mut copies = Vec::new();
        for phi in leading.take_while(|instruction| instruction.op == Op::Phi) {
            let id = phi.result.unwrap_or_default();
            let incoming = phi.operands.as_chunks().0.iter().find(|[_, parent]| *parent == from);
            let &[value, _] = incoming.ok_or(Error::Invalid { id, expected: "a phi with a value for each parent" })?;
            if !self.call.items.contains_key(&id) {
                let registers = self.registers(phi.result_type.unwrap_or_default())?;
                self.call.items.insert(id, Item::Data(registers.into_iter().map(Operand::from).collect()));
            }
            for (register, part) in self.data(id)?.iter().filter_map(|slot| slot.register()).zip(&*self.data(value)?) {
                let saved = self.builder.register(register.class);
                self.builder.assign(saved, *part);
                copies.push((register, saved));
            }
        }
        copies.into_iter().for_each(|(register, saved)| self.builder.assign(register, saved));
        Ok(())
    }
}
