//! The scalar IR that the PTX printer and the interpreter share.
//!
//! - A register holds a boolean, 32 bits or 64 bits, and may be assigned many times. Narrower integers and halves
//!   are held zero-extended in 32 bits.
//! - Control flow is a tree. Lanes that diverge inside an `If`, `Block` or `Loop` reconverge at its end.
//! - Every address is in range wherever its guard holds: bounds checks are ordinary arithmetic in the IR.

mod builder;
mod evaluate;
mod statement;
mod value;

pub(crate) use builder::Builder;
pub(crate) use evaluate::{Evaluator, Lane};
pub use statement::MemoryKind;
pub(crate) use statement::{
    Access, AtomicOp, Coherence, Input, Label, Region, Scope, ShuffleMode, SiteId, Statement, Term, Unroll, block,
    exits_to, never_falls_through, visit, visit_mut,
};
pub(crate) use value::Value;

/// The default number of invocations in a subgroup, both in PTX and in the interpreter.
pub const SUBGROUP_SIZE: u32 = 32;

/// What a register can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Bool,
    Bits32,
    Bits64,
}

/// How an operation reads its operands. `F16` appears only in conversions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Bool,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F64,
}

impl Type {
    pub fn class(self) -> Class {
        match self {
            Self::Bool => Class::Bool,
            Self::U32 | Self::S32 | Self::F16 | Self::F32 => Class::Bits32,
            Self::U64 | Self::S64 | Self::F64 => Class::Bits64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The type that copies a register of the same class bit for bit.
    pub fn unsigned(self) -> Self {
        self.class().bit_type()
    }

    pub fn signed(self) -> Self {
        if self.class() == Class::Bits64 { Self::S64 } else { Self::S32 }
    }

    /// The value with every bit set; `true` for booleans.
    pub fn all_ones(self) -> u64 {
        match self.class() {
            Class::Bool => 1,
            Class::Bits32 => u32::MAX.into(),
            Class::Bits64 => u64::MAX,
        }
    }
}

impl Class {
    pub fn bit_type(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Bits32 => Type::U32,
            Self::Bits64 => Type::U64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Register {
    pub index: u32,
    pub class: Class,
}

/// A register, or the zero-extended bits of a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Register(Register),
    Constant(u64),
}

impl Operand {
    pub const ZERO: Self = Self::Constant(0);
    pub const FALSE: Self = Self::Constant(0);
    pub const TRUE: Self = Self::Constant(1);

    pub fn constant(self) -> Option<u64> {
        match self {
            Self::Constant(bits) => Some(bits),
            Self::Register(_) => None,
        }
    }

    pub fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(register),
            Self::Constant(_) => None,
        }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

/// An operation with no side effect. `evaluate.rs` defines each one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Copy,
    /// The first operand if the third, a boolean, holds; else the second.
    Select,
    /// From the given type. Floats become integers by truncation, saturating.
    Convert(Type),
    Add,
    Sub,
    Mul,
    /// The upper half of the full product.
    MulHigh,
    Div,
    /// Takes the dividend's sign.
    Rem,
    /// On floats, `Min` and `Max` ignore a NaN.
    Min,
    Max,
    And,
    Or,
    Xor,
    Not,
    /// The count of either shift is a `U32` below the width.
    ShiftLeft,
    ShiftRight,
    CountOnes,
    ReverseBits,
    /// The place of the highest set bit; all ones for zero.
    HighestBit,
    Equal,
    /// The only comparison that holds for a NaN.
    NotEqual,
    Less,
    LessOrEqual,
    Negate,
    Abs,
    Floor,
    Ceil,
    Truncate,
    RoundEven,
    MulAdd,
    Sqrt,
    InverseSqrt,
    Sin,
    Cos,
    Exp2,
    Log2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Expression {
    pub op: Op,
    pub ty: Type,
    /// Those past the operation's arity are zero.
    pub operands: [Operand; 3],
    /// A float operation that must be rounded correctly and on its own: never fused, never approximated.
    pub exact: bool,
}

impl Expression {
    pub fn new(op: Op, ty: Type, given: &[Operand]) -> Self {
        let mut operands = [Operand::ZERO; 3];
        operands[..given.len()].copy_from_slice(given);
        Self { op, ty, operands, exact: false }
    }

    pub fn result_type(&self) -> Type {
        match self.op {
            Op::Equal | Op::NotEqual | Op::Less | Op::LessOrEqual => Type::Bool,
            _ => self.ty,
        }
    }

    /// The type of each operand that the operation reads.
    pub fn operand_types(&self) -> impl Iterator<Item = Type> + use<> {
        use Op::*;
        let ty = self.ty;
        let types = match self.op {
            Convert(from) => [Some(from), None, None],
            Select => [Some(ty), Some(ty), Some(Type::Bool)],
            MulAdd => [Some(ty); 3],
            ShiftLeft | ShiftRight => [Some(ty), Some(Type::U32), None],
            Add | Sub | Mul | MulHigh | Div | Rem | Min | Max | And | Or | Xor | Equal | NotEqual | Less
            | LessOrEqual => [Some(ty), Some(ty), None],
            Copy | Not | CountOnes | ReverseBits | HighestBit | Negate | Abs | Floor | Ceil | Truncate | RoundEven
            | Sqrt | InverseSqrt | Sin | Cos | Exp2 | Log2 => [Some(ty), None, None],
        };
        types.into_iter().flatten()
    }
}
