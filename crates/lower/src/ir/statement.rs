//! The IR's statements, and the traversals that the passes share.

use super::{Expression, Op, Operand, Register, Type};

/// An index into a kernel's sites.
pub(crate) type SiteId = u32;

/// Names the end of an enclosing `Block` or `Loop`. Copies of a statement keep its labels, so a label means the
/// nearest enclosing statement that carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

/// A `U32` that the launch provides. Axes count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    LocalId(usize),
    WorkgroupId(usize),
    WorkgroupCount(usize),
    /// The length of the run-time array that ends this buffer.
    ArrayLength(usize),
}

/// A piece of memory. Each number is an index into the kernel's list of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Region {
    Buffer(usize),
    PushConstants,
    Shared(usize),
    /// Each invocation has its own.
    Local(usize),
    /// Constant data.
    Table(usize),
}

/// Adds `index * stride` bytes to an address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub index: Operand,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Coherence {
    /// May be served from a cache that other workgroups do not see.
    Plain,
    /// Goes to memory that the whole device sees.
    Coherent,
    /// Coherent, and no race with another atomic access.
    Atomic,
}

/// Consecutive scalars in memory. Their whole size is a power of two up to 16 that divides the address.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub region: Region,
    /// In bytes.
    pub offset: u32,
    pub terms: Vec<Term>,
    /// Bytes in each scalar.
    pub width: u32,
    /// Where this is false, a read gives zero and a write is dropped.
    pub guard: Operand,
    pub coherence: Coherence,
    pub site: SiteId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum AtomicOp {
    /// `Add`, `Min`, `Max`, `And`, `Or` or `Xor` of the old value and the operand.
    Combine(Op),
    Exchange,
    /// Exchanges only if the old value has these bits.
    CompareExchange(Operand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Workgroup,
    Device,
}

/// The kinds of memory that invocations share. A fence or a barrier names those that it orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// A workgroup's shared variables.
    Shared,
    /// Storage buffers.
    Buffer,
    /// Storage images and texel buffers.
    Image,
}

/// How a shuffle's `source` names the lane to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShuffleMode {
    Index,
    /// The reader's own lane, with these bits flipped.
    Xor,
}

/// The source's unrolling hint for a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unroll {
    Never,
    IfSmall,
    Requested,
}

/// In the subgroup statements, `lanes` is the mask of exactly those lanes that execute the statement together.
#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Compute {
        result: Register,
        expression: Expression,
    },
    Input {
        result: Register,
        input: Input,
    },
    /// `None` stands for a scalar that nothing uses.
    Load {
        results: Vec<Option<Register>>,
        access: Access,
    },
    Store {
        values: Vec<Operand>,
        access: Access,
    },
    Atomic {
        result: Register,
        op: AtomicOp,
        ty: Type,
        value: Operand,
        access: Access,
    },
    /// Tells the sanitiser of an index that must be below `length`.
    CheckIndex {
        index: Operand,
        length: Operand,
        site: SiteId,
    },
    /// The mask of the lanes that are here together. `passes::masks` replaces each, so no consumer meets one.
    ActiveLanes {
        result: Register,
    },
    Ballot {
        result: Register,
        condition: Operand,
        lanes: Operand,
    },
    /// Moves 32 bits. Only the low five bits of `source` count.
    Shuffle {
        result: Register,
        value: Operand,
        mode: ShuffleMode,
        source: Operand,
        lanes: Operand,
    },
    /// For subgroups that do not have 32 lanes: the 64-bit mask of the running lanes where the condition holds. Each
    /// invocation's bit is its local index, modulo 32 or the size of a subgroup, whichever is greater.
    WideBallot {
        result: Register,
        condition: Operand,
    },
    /// Moves 32 bits from the lane whose bit in a `WideBallot` is `source`.
    WideShuffle {
        result: Register,
        value: Operand,
        source: Operand,
    },
    /// Tells the sanitiser that the next barrier orders the earlier writes to this kind of memory.
    Release(MemoryKind),
    /// `message` is an index into the kernel's messages.
    Print {
        message: usize,
        values: Vec<Operand>,
    },
    SubgroupBarrier {
        lanes: Operand,
    },
    Barrier {
        site: SiteId,
    },
    Fence(Scope),
    /// Promises that the invocation has no effect from here on, so a consumer may end it at once.
    Retire,
    /// `uniform` promises that the lanes agree on the condition, and that neither branch exits.
    If {
        condition: Operand,
        uniform: bool,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Block {
        label: Label,
        body: Vec<Statement>,
    },
    /// Repeats its body until an `Exit` leaves it.
    Loop {
        label: Label,
        unroll: Unroll,
        site: SiteId,
        body: Vec<Statement>,
    },
    Exit(Label),
}

impl Statement {
    pub fn copy(result: Register, value: Operand) -> Self {
        Self::Compute { result, expression: Expression::new(Op::Copy, result.class.bit_type(), &[value]) }
    }

    pub fn when(condition: Operand, then: Vec<Self>) -> Self {
        Self::If { condition, uniform: false, then, otherwise: Vec::new() }
    }

    /// The statement lists directly inside this statement.
    pub fn bodies(&self) -> impl Iterator<Item = &Vec<Self>> {
        let bodies = match self {
            Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Block { body, .. } | Self::Loop { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        bodies.into_iter().flatten()
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Self>> {
        let bodies = match self {
            Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Block { body, .. } | Self::Loop { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        bodies.into_iter().flatten()
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load { access, .. } | Self::Store { access, .. } | Self::Atomic { access, .. } => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load { access, .. } | Self::Store { access, .. } | Self::Atomic { access, .. } => Some(access),
            _ => None,
        }
    }

    /// Visits the registers that this statement assigns, leaving out those of statements inside it.
    pub fn for_each_result(&mut self, mut visit: impl FnMut(&mut Register)) {
        match self {
            Self::Load { results, .. } => results.iter_mut().flatten().for_each(visit),
            Self::Compute { result, .. }
            | Self::Input { result, .. }
            | Self::Atomic { result, .. }
            | Self::ActiveLanes { result }
            | Self::Ballot { result, .. }
            | Self::WideBallot { result, .. }
            | Self::WideShuffle { result, .. }
            | Self::Shuffle { result, .. } => visit(result),
            _ => {}
        }
    }

    /// Visits the operands that this statement reads, leaving out those of statements inside it.
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        if let Some(access) = self.access_mut() {
            access.terms.iter_mut().for_each(|term| visit(&mut term.index));
            visit(&mut access.guard);
        }
        match self {
            Self::Compute { expression, .. } => expression.operands.iter_mut().for_each(visit),
            Self::Store { values, .. } | Self::Print { values, .. } => values.iter_mut().for_each(visit),
            Self::Atomic { op: AtomicOp::CompareExchange(expected), value, .. } => {
                [expected, value].into_iter().for_each(visit);
            }
            Self::CheckIndex { index, length, .. } => [index, length].into_iter().for_each(visit),
            Self::Ballot { condition, lanes, .. } => [condition, lanes].into_iter().for_each(visit),
            Self::Shuffle { value, source, lanes, .. } => [value, source, lanes].into_iter().for_each(visit),
            Self::WideShuffle { value, source, .. } => [value, source].into_iter().for_each(visit),
            Self::Atomic { value: only, .. }
            | Self::WideBallot { condition: only, .. }
            | Self::SubgroupBarrier { lanes: only }
            | Self::If { condition: only, .. } => {
                visit(only);
            }
            _ => {}
        }
    }

    /// Whether `test` holds for this statement or any inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.bodies().flatten().any(|inner| inner.contains(test))
    }
}

/// Visits every statement, each before those inside it.
pub(crate) fn visit<'a>(body: &'a [Statement], action: &mut impl FnMut(&'a Statement)) {
    for statement in body {
        action(statement);
        statement.bodies().for_each(|inner| visit(inner, action));
    }
}

pub(crate) fn visit_mut(body: &mut [Statement], action: &mut impl FnMut(&mut Statement)) {
    for statement in body {
        action(statement);
        statement.bodies_mut().for_each(|inner| visit_mut(inner, action));
    }
}

pub(crate) fn exits_to(statement: &Statement, label: Label) -> bool {
    statement.contains(&|inner| matches!(inner, Statement::Exit(target) if *target == label))
}

/// Whether every path through `body` plainly ends in an `Exit`.
pub(crate) fn never_falls_through(body: &[Statement]) -> bool {
    match body.last() {
        Some(Statement::Exit(_)) => true,
        Some(Statement::If { then, otherwise, .. }) => never_falls_through(then) && never_falls_through(otherwise),
        _ => false,
    }
}

/// Returns statements equivalent to `Block { label, body }`, with the block only around the part that needs it.
pub(crate) fn block(label: Label, mut body: Vec<Statement>) -> Vec<Statement> {
    drop_final_exits(&mut body, label);
    if let Some(first) = body.iter().position(|statement| exits_to(statement, label)) {
        let inner = body.split_off(first);
        body.push(Statement::Block { label, body: inner });
    }
    body
}

fn drop_final_exits(body: &mut Vec<Statement>, label: Label) {
    match body.last_mut() {
        Some(Statement::Exit(target)) if *target == label => drop(body.pop()),
        Some(last @ (Statement::If { .. } | Statement::Block { .. })) => {
            last.bodies_mut().for_each(|inner| drop_final_exits(inner, label));
        }
        _ => {}
    }
}
