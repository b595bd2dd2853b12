//! The values of a module's constants, and specialisation.

use crate::id_map::IdMap;
use crate::spv::{Decoration, Op};
use crate::{Error, Id, Instruction, Module, Scalar, ScalarKind, Type, fold};

/// Replicating and inserting copy elements that the module does not spell out. Past this many, they are left unknown.
const MAX_COPIED_ELEMENTS: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
enum Node {
    Scalar(u64),
    /// A run of `Constants::elements`.
    Composite {
        first: u32,
        count: u32,
    },
    /// Zero, in any shape.
    Null,
}

/// The value of a constant.
#[derive(Clone, Copy, Debug)]
pub struct Constant<'m> {
    node: Node,
    elements: &'m [Node],
}

impl Constant<'_> {
    /// A scalar's bits, zero-extended; 0 or 1 for a boolean. `None` for a composite, unless it is null.
    pub fn bits(self) -> Option<u64> {
        match self.node {
            Node::Scalar(bits) => Some(bits),
            Node::Null => Some(0),
            Node::Composite { .. } => None,
        }
    }

    /// A composite's component, column, element or member. Every part of a null constant is null.
    pub fn element(self, index: u32) -> Option<Self> {
        let node = match self.node {
            Node::Composite { first, count } if index < count => self.elements[(first + index) as usize],
            Node::Null => Node::Null,
            _ => return None,
        };
        Some(Self { node, ..self })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Constants {
    by_id: IdMap<Node>,
    elements: Vec<Node>,
}

impl Constants {
    pub fn evaluate(module: &Module) -> Self {
        let constants = Self { by_id: IdMap::new(module.bound()), elements: Vec::new() };
        let mut evaluator = Evaluator { module, constants, copied: 0 };
        for instruction in module.globals() {
            if let (Some(id), Some(node)) = (instruction.result, evaluator.evaluate(&instruction)) {
                evaluator.constants.by_id.insert(id, node);
            }
        }
        evaluator.constants
    }

    fn get(&self, id: Id) -> Option<Constant<'_>> {
        Some(Constant { node: *self.by_id.get(id)?, elements: &self.elements })
    }
}

struct Evaluator<'m> {
    module: &'m Module,
    constants: Constants,
    copied: usize,
}

impl Evaluator<'_> {
    fn evaluate(&mut self, instruction: &Instruction<'_>) -> Option<Node> {
        let (type_id, operands) = (instruction.result_type?, instruction.operands);
        match instruction.op {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(Node::Scalar(1)),
            Op::ConstantFalse | Op::SpecConstantFalse => Some(Node::Scalar(0)),
            Op::ConstantNull | Op::Undef => Some(Node::Null),
            Op::Constant | Op::SpecConstant => {
                Some(Node::Scalar(fold::truncate(literal(operands), self.module.scalar(type_id)?.bits)))
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let parts = operands.iter().map(|&id| self.node(id)).collect::<Option<_>>()?;
                Some(self.composite(parts))
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let parts = vec![self.node(operands[0])?; self.reserve(type_id)? as usize];
                Some(self.composite(parts))
            }
            Op::SpecConstantOp => self.operation(Op::from_u32(operands[0])?, type_id, &operands[1..]),
            _ => None,
        }
    }

    fn node(&self, id: Id) -> Option<Node> {
        self.constants.by_id.get(id).copied()
    }

    fn view(&self, node: Node) -> Constant<'_> {
        Constant { node, elements: &self.constants.elements }
    }

    fn composite(&mut self, parts: Vec<Node>) -> Node {
        let (first, count) = (self.constants.elements.len() as u32, parts.len() as u32);
        self.constants.elements.extend(parts);
        Node::Composite { first, count }
    }

    /// The number of parts in a composite type, if that many may still be copied.
    fn reserve(&mut self, type_id: Id) -> Option<u32> {
        let count = match *self.module.ty(type_id)? {
            Type::Vector { count, .. } | Type::Matrix { columns: count, .. } => count,
            Type::Array { length, .. } => u32::try_from(self.constants.get(length)?.bits()?).ok()?,
            Type::Struct { ref members } => members.len() as u32,
            _ => return None,
        };
        self.copied = self.copied.checked_add(count as usize).filter(|&total| total <= MAX_COPIED_ELEMENTS)?;
        Some(count)
    }

    fn operation(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Option<Node> {
        match (op, operands) {
            (Op::CompositeExtract, [composite, path @ ..]) => path
                .iter()
                .try_fold(self.constants.get(*composite)?, |part, &index| part.element(index))
                .map(|part| part.node),
            (Op::CompositeInsert, [object, composite, path @ ..]) => {
                self.insert(self.node(*object)?, self.node(*composite)?, type_id, path)
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let &Type::Vector { count, .. } = self.module.type_of(*first)? else { return None };
                let (first, second) = (self.constants.get(*first)?, self.constants.get(*second)?);
                // A pick of 0xFFFFFFFF is undefined, and falls outside both.
                let pick =
                    |index: u32| if index < count { first.element(index) } else { second.element(index - count) };
                let parts = picks.iter().map(|&index| pick(index).map_or(Node::Null, |part| part.node)).collect();
                Some(self.composite(parts))
            }
            (Op::Select, &[condition, yes, no]) if matches!(self.module.type_of(condition)?, Type::Scalar(_)) => {
                self.node(if self.constants.get(condition)?.bits()? != 0 { yes } else { no })
            }
            _ if matches!(self.module.ty(type_id)?, Type::Vector { .. }) => {
                let lanes = 0..self.reserve(type_id)?;
                let parts =
                    lanes.map(|lane| self.fold_lane(op, type_id, operands, Some(lane))).collect::<Option<_>>()?;
                Some(self.composite(parts))
            }
            _ => self.fold_lane(op, type_id, operands, None),
        }
    }

    fn insert(&mut self, object: Node, composite: Node, type_id: Id, path: &[u32]) -> Option<Node> {
        let Some((&index, deeper)) = path.split_first() else { return Some(object) };
        let part_type = match *self.module.ty(type_id)? {
            Type::Vector { component: part, .. }
            | Type::Matrix { column: part, .. }
            | Type::Array { element: part, .. } => part,
            Type::Struct { ref members } => *members.get(index as usize)?,
            _ => return None,
        };
        let indices = 0..self.reserve(type_id)?;
        let mut parts: Vec<Node> =
            indices.map(|at| Some(self.view(composite).element(at)?.node)).collect::<Option<_>>()?;
        let part = parts.get_mut(index as usize)?;
        *part = self.insert(object, *part, part_type, deeper)?;
        Some(self.composite(parts))
    }

    fn fold_lane(&self, op: Op, type_id: Id, operands: &[Id], lane: Option<u32>) -> Option<Node> {
        let argument = |&id: &Id| {
            let whole = self.constants.get(id)?;
            let bits = lane.map_or(Some(whole), |lane| whole.element(lane))?.bits()?;
            Some(fold::Value { bits, width: self.module.scalar(self.module.type_id_of(id)?)?.bits })
        };
        let arguments: Vec<_> = operands.iter().take(fold::MAX_ARGUMENTS).map(argument).collect::<Option<_>>()?;
        fold::scalar(op, &arguments, self.module.scalar(type_id)?.bits).map(Node::Scalar)
    }
}

/// A numeric literal of one or two words.
pub(crate) fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl Module {
    /// The value of a constant or specialisation constant (its default, until [`Module::specialize`] changes it).
    /// A module-level `OpUndef` reads as zero.
    pub fn constant(&self, id: Id) -> Option<Constant<'_>> {
        self.constants.get(id)
    }

    /// The value of a scalar constant, if it fits.
    pub fn constant_u32(&self, id: Id) -> Option<u32> {
        self.constant(id)?.bits()?.try_into().ok()
    }

    /// Each constant that can be specialised, after its `SpecId`.
    pub(crate) fn spec_constants(&self) -> impl Iterator<Item = (u32, Instruction<'_>)> {
        self.globals()
            .filter(|constant| matches!(constant.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse))
            .filter_map(|constant| Some((self.decoration_value(constant.result?, Decoration::SpecId)?, constant)))
    }

    /// A copy of the module in which each scalar specialisation constant is a plain constant with its present value, so
    /// that an optimiser can fold it.
    pub fn freeze_constants(&self) -> Result<Self, Error> {
        let mut words = self.words()[..crate::header::WORDS].to_vec();
        for instruction in self.instructions() {
            let op = match (instruction.op, instruction.operands) {
                (Op::Decorate, &[_, decoration, ..]) if decoration == Decoration::SpecId as u32 => continue,
                (Op::SpecConstant, _) => Op::Constant as u16,
                (Op::SpecConstantTrue, _) => Op::ConstantTrue as u16,
                (Op::SpecConstantFalse, _) => Op::ConstantFalse as u16,
                _ => instruction.opcode,
            };
            let old = self.words_of(&instruction);
            words.push(old[0] & !u32::from(u16::MAX) | u32::from(op));
            words.extend(&old[1..]);
        }
        Self::from_words(words)
    }

    /// A copy of the module with new defaults for some specialisation constants, and all that follows from them.
    /// Each pair is a `SpecId` and the value's bits; any but zero is true.
    pub fn specialize(&self, values: &[(u32, u64)]) -> Result<Self, Error> {
        const VALUE_WORD: usize = 3;
        let mut words = self.words().to_vec();
        for &(spec_id, bits) in values {
            let mut targets = self.spec_constants().filter(|&(id, _)| id == spec_id).peekable();
            targets.peek().ok_or(Error::UnknownSpecConstant { spec_id })?;
            for (_, Instruction { op, result_type, operands, offset, .. }) in targets {
                if op == Op::SpecConstant {
                    // A literal narrower than its word is extended as its type's signedness says.
                    let bits = match result_type.and_then(|type_id| self.scalar(type_id)) {
                        Some(Scalar { kind: ScalarKind::Signed, bits: width }) => {
                            fold::Value { bits, width }.signed() as u64
                        }
                        Some(scalar) => fold::truncate(bits, scalar.bits),
                        None => bits,
                    };
                    let literal = &mut words[offset + VALUE_WORD..][..operands.len()];
                    literal.iter_mut().zip([bits as u32, (bits >> 32) as u32]).for_each(|(word, new)| *word = new);
                } else {
                    let op = if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                    words[offset] = words[offset] & !u32::from(u16::MAX) | op as u32;
                }
            }
        }
        Self::from_words(words)
    }
}
