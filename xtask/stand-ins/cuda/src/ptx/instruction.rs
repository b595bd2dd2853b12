//! Instructions, and what their mnemonics mean.

use super::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Also untyped bits, and predicates.
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

impl Type {
    fn parse(name: &str) -> Option<Self> {
        let kind = match name.as_bytes().first()? {
            _ if name == "pred" => return Some(Self { kind: Kind::Unsigned, bits: 1 }),
            b'u' | b'b' => Kind::Unsigned,
            b's' => Kind::Signed,
            b'f' => Kind::Float,
            _ => return None,
        };
        Some(Self { kind, bits: name[1..].parse().ok()? })
    }

    /// The low bits of `value` that the type holds.
    pub fn wrap(self, value: u64) -> u64 {
        value & (u64::MAX >> (u64::BITS - self.bits))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Local,
    Parameter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    MultiplyAdd,
    /// The product and the addend have twice the type's bits.
    MultiplyAddWide,
    Divide,
    DivideApproximately,
    Remainder,
    Min,
    Max,
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRight,
    CountOnes,
    ReverseBits,
    FindHighestBit,
    Equal,
    NotEqual,
    NotEqualOrUnordered,
    Less,
    LessOrEqual,
    EitherIsNan,
    Negate,
    Abs,
    Sqrt,
    InverseSqrt,
    Sin,
    Cos,
    Exp2,
    Log2,
    /// From a type, first rounding to a whole number if a direction is given.
    Convert(Type, Option<Rounding>),
    Exchange,
    CompareAndSwap,
}

/// What lanes of a warp do together. The last operand is their mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    Ballot,
    ShuffleByIndex,
    ShuffleButterfly,
    Barrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Move,
    Select,
    Compute(Arithmetic),
    Load(Space),
    Store(Space),
    Atomic(Space, Arithmetic),
    Warp(Collective),
    BlockBarrier,
    /// Threads run one at a time, so memory is always in order.
    Fence,
    Branch,
    Exit,
}

pub struct Instruction {
    pub opcode: Opcode,
    pub ty: Type,
    /// `.ftz`
    pub flushes: bool,
    /// A predicate, and the value for which the instruction runs.
    pub guard: Option<(Register, bool)>,
    /// In the order of the text, but for the address. A branch has the index of its target.
    pub operands: Vec<Register>,
    /// A base, and an offset in bytes.
    pub address: (Register, u64),
}

impl Instruction {
    /// An instruction with no guard and no operands yet; `None` if the mnemonic is not modelled.
    pub fn from_mnemonic(mnemonic: &str) -> Option<Self> {
        let parts: Vec<&str> = mnemonic.split('.').collect();
        let types: Vec<Type> = parts[1..].iter().filter_map(|part| Type::parse(part)).collect();
        let spaces = [
            ("global", Space::Global),
            ("shared", Space::Shared),
            ("local", Space::Local),
            ("param", Space::Parameter),
        ];
        let space = spaces.into_iter().find(|(name, _)| parts.contains(name)).map(|(_, space)| space);
        let opcode = match parts[..] {
            ["mov", _] | ["cvta", "to", "global", _] => Opcode::Move,
            ["selp", _] => Opcode::Select,
            ["ld", ..] => Opcode::Load(space?),
            ["st", ..] => Opcode::Store(space?),
            ["atom", _, operation, _] => Opcode::Atomic(space?, arithmetic(&[operation], &types)?),
            ["vote", "sync", "ballot", _] => Opcode::Warp(Collective::Ballot),
            ["shfl", "sync", "idx", _] => Opcode::Warp(Collective::ShuffleByIndex),
            ["shfl", "sync", "bfly", _] => Opcode::Warp(Collective::ShuffleButterfly),
            ["bar", "warp", "sync"] => Opcode::Warp(Collective::Barrier),
            ["bar", "sync"] => Opcode::BlockBarrier,
            ["fence", ..] => Opcode::Fence,
            ["bra"] => Opcode::Branch,
            ["ret" | "exit"] => Opcode::Exit,
            _ => Opcode::Compute(arithmetic(&parts, &types)?),
        };
        let ty = types.first().copied().unwrap_or(Type { kind: Kind::Unsigned, bits: 32 });
        Some(Self { opcode, ty, flushes: parts.contains(&"ftz"), guard: None, operands: Vec::new(), address: (0, 0) })
    }
}

fn arithmetic(parts: &[&str], types: &[Type]) -> Option<Arithmetic> {
    use Arithmetic::*;
    Some(match parts {
        _ if parts.iter().any(|part| matches!(*part, "rz" | "rm" | "rp" | "sat" | "cc")) => return None,
        ["add", ..] => Add,
        ["sub", ..] => Subtract,
        ["mul", "hi", _] => MultiplyHigh,
        ["mul", "wide", _] => return None,
        ["mul", ..] => Multiply,
        ["mad", "lo", _] | ["fma", ..] => MultiplyAdd,
        ["mad", "wide", _] => MultiplyAddWide,
        ["div", "approx", ..] => DivideApproximately,
        ["div", ..] => Divide,
        ["rem", _] => Remainder,
        ["min", ..] => Min,
        ["max", ..] => Max,
        ["and", ..] => And,
        ["or", ..] => Or,
        ["xor", ..] => Xor,
        ["not", _] => Not,
        ["shl", _] => ShiftLeft,
        ["shr", _] => ShiftRight,
        ["popc", _] => CountOnes,
        ["brev", _] => ReverseBits,
        ["bfind", "u32" | "u64"] => FindHighestBit,
        ["setp", "eq", ..] => Equal,
        ["setp", "ne", ..] => NotEqual,
        ["setp", "neu", ..] => NotEqualOrUnordered,
        ["setp", "lt", ..] => Less,
        ["setp", "le", ..] => LessOrEqual,
        ["setp", "nan", ..] => EitherIsNan,
        ["neg", ..] => Negate,
        ["abs", ..] => Abs,
        ["sqrt", ..] => Sqrt,
        ["rsqrt", ..] => InverseSqrt,
        ["sin", ..] => Sin,
        ["cos", ..] => Cos,
        ["ex2", ..] => Exp2,
        ["lg2", ..] => Log2,
        ["cvt", "rmi", ..] => Convert(*types.get(1)?, Some(Rounding::Down)),
        ["cvt", "rpi", ..] => Convert(*types.get(1)?, Some(Rounding::Up)),
        ["cvt", "rzi", ..] => Convert(*types.get(1)?, Some(Rounding::TowardZero)),
        ["cvt", "rni", ..] => Convert(*types.get(1)?, Some(Rounding::NearestEven)),
        ["cvt", ..] => Convert(*types.get(1)?, None),
        ["exch"] => Exchange,
        ["cas"] => CompareAndSwap,
        _ => return None,
    })
}
