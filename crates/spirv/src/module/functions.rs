//! Functions, their blocks, and the edges between blocks.

use std::ops::Range;

use super::constants::literal;
use crate::spv::Op;
use crate::{Error, Id, Instruction, Module};

/// A function. Its instructions come from [`Module::instructions_in`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// The id that calls name.
    pub id: Id,
    /// The type that it returns.
    pub return_type: Id,
    /// The ids of its parameters.
    pub parameters: Vec<Id>,
    /// Its blocks in the module's order, so the entry block is first. A declaration has none.
    pub blocks: Vec<Block>,
    /// The indices of its instructions, from `OpFunction` to `OpFunctionEnd`.
    pub instructions: Range<usize>,
}

/// A basic block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The id that branches name.
    pub label: Id,
    /// The indices of the instructions after its label, to the last that is not debug information.
    pub instructions: Range<usize>,
}

impl Function {
    pub(crate) fn read_all(module: &Module) -> Result<Vec<Self>, Error> {
        let mut functions = Vec::new();
        let mut open: Option<Self> = None;
        for (index, instruction) in module.instructions().enumerate() {
            let Instruction { op, offset, .. } = instruction;
            let id = instruction.result.unwrap_or_default();
            let misplaced = |reason| Err(Error::Misplaced { op, offset, reason });
            match (op, &mut open) {
                (Op::Function, None) => {
                    let return_type = instruction.result_type.unwrap_or_default();
                    open =
                        Some(Self { id, return_type, parameters: vec![], blocks: vec![], instructions: index..index });
                }
                (Op::FunctionParameter | Op::Label | Op::FunctionEnd, None) => {
                    return misplaced("it is outside any function");
                }
                (_, None) | (Op::Line | Op::NoLine, _) => {}
                (Op::Function, Some(_)) => return misplaced("the function before it has not ended"),
                (Op::FunctionParameter, Some(function)) => function.parameters.push(id),
                (Op::Label, Some(function)) => {
                    function.blocks.push(Block { label: id, instructions: index + 1..index + 1 })
                }
                (Op::FunctionEnd, Some(function)) => {
                    function.instructions.end = index + 1;
                    functions.extend(open.take());
                }
                (Op::FunctionCall, _)
                    if module.definition(instruction.operands[0]).is_none_or(|callee| callee.op != Op::Function) =>
                {
                    return Err(Error::MissingCallee { offset, id: instruction.operands[0] });
                }
                (_, Some(function)) => match function.blocks.last_mut() {
                    _ if module.is_debug(&instruction) => {}
                    Some(block) => block.instructions.end = index + 1,
                    None => return misplaced("it comes before the function's first label"),
                },
            }
        }
        open.map_or(Ok(functions), |function| Err(Error::UnfinishedFunction { id: function.id }))
    }
}

impl Module {
    /// The functions, in the module's order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The function with this id.
    pub fn function(&self, id: Id) -> Option<&Function> {
        self.function_index(id).map(|index| &self.functions[index])
    }

    pub(crate) fn function_index(&self, id: Id) -> Option<usize> {
        let offset = self.definition(id)?.offset;
        let start = |function: &Function| self.definition(function.id).map(|definition| definition.offset);
        self.functions.binary_search_by_key(&Some(offset), start).ok()
    }

    /// The value and target of each case of an `OpSwitch`, without the default.
    pub fn switch_cases<'m>(&self, switch: &Instruction<'m>) -> impl Iterator<Item = (u64, Id)> + use<'m> {
        let selector = switch.operands.first().and_then(|&selector| self.scalar(self.type_id_of(selector)?));
        let width = selector.map_or(1, |scalar| scalar.bits.div_ceil(u32::BITS) as usize);
        let cases = switch.operands.get(2..).unwrap_or_default();
        cases.chunks_exact(width + 1).map(move |case| (literal(&case[..width]), case[width]))
    }

    /// The labels that a block can branch to, a switch's default included. One may come more than once.
    pub fn successors(&self, block: &Block) -> impl Iterator<Item = Id> {
        let last = self.instructions_in(block.instructions.clone()).next_back();
        let named = match last {
            Some(Instruction { op: Op::Branch, operands, .. }) => &operands[..1],
            Some(Instruction { op: Op::BranchConditional, operands, .. }) => &operands[1..3],
            Some(Instruction { op: Op::Switch, operands, .. }) => &operands[1..2],
            _ => &[],
        };
        let cases = last.filter(|last| last.op == Op::Switch).map(|switch| self.switch_cases(&switch));
        named.iter().copied().chain(cases.into_iter().flatten().map(|(_, label)| label))
    }
}
