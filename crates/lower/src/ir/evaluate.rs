//! The meaning of every operation, written once for constant folding, atomics and the interpreter's lanes.

use half::f16;

use super::{Expression, Op, Type};

/// A Rust type that an operation reads from, or writes to, the bits of a register.
pub(crate) trait Lane: Copy + 'static {
    /// Whether it takes 64 bits.
    const WIDE: bool;
    fn unpack(bits: u64) -> Self;
    fn pack(self) -> u64;
}

macro_rules! lanes {
    ($($ty:ty: $unpack:expr, $pack:expr;)*) => {$(
        impl Lane for $ty {
            const WIDE: bool = size_of::<$ty>() == 8;
            #[inline(always)]
            fn unpack(bits: u64) -> Self {
                $unpack(bits)
            }
            #[inline(always)]
            fn pack(self) -> u64 {
                $pack(self)
            }
        }
    )*};
}

lanes! {
    (): |_| (), |()| 0;
    bool: |bits| bits as u32 != 0, u64::from;
    u32: |bits| bits as u32, u64::from;
    i32: |bits| bits as i32, |x| u64::from(x as u32);
    u64: |bits| bits, |x| x;
    i64: |bits| bits as i64, |x| x as u64;
    f16: |bits| f16::from_bits(bits as u16), |x: f16| u64::from(x.to_bits());
    f32: |bits| f32::from_bits(bits as u32), |x: f32| u64::from(x.to_bits());
    f64: f64::from_bits, f64::to_bits;
}

/// Receives an operation as a function of concrete types, so that it can be applied to one value or inlined in a loop.
pub(crate) trait Evaluator: Sized {
    type Output;

    fn ternary<A: Lane, B: Lane, C: Lane, R: Lane>(
        self,
        function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output;

    fn binary<A: Lane, B: Lane, R: Lane>(
        self,
        function: impl Fn(A, B) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output {
        self.ternary(move |a, b, ()| function(a, b))
    }

    fn unary<A: Lane, R: Lane>(self, function: impl Fn(A) -> R + Copy + Send + Sync + 'static) -> Self::Output {
        self.ternary(move |a, (), ()| function(a))
    }
}

/// Applies an operation to the bits of three values.
impl Evaluator for [u64; 3] {
    type Output = u64;

    fn ternary<A: Lane, B: Lane, C: Lane, R: Lane>(self, function: impl Fn(A, B, C) -> R) -> u64 {
        function(A::unpack(self[0]), B::unpack(self[1]), C::unpack(self[2])).pack()
    }
}

/// Operations on integers for which the sign matters. Division by zero gives all ones, as on NVIDIA's GPUs.
macro_rules! integer {
    ($evaluator:ident, $op:ident, $ty:ty, $double:ty) => {
        match $op {
            Op::MulHigh => $evaluator.binary(|a: $ty, b: $ty| ((a as $double * b as $double) >> <$ty>::BITS) as $ty),
            Op::Div => $evaluator.binary(|a: $ty, b: $ty| if b == 0 { !0 } else { a.wrapping_div(b) }),
            Op::Rem => $evaluator.binary(|a: $ty, b: $ty| if b == 0 { !0 } else { a.wrapping_rem(b) }),
            Op::Min => $evaluator.binary(<$ty>::min),
            Op::Max => $evaluator.binary(<$ty>::max),
            Op::ShiftRight => $evaluator.binary(<$ty>::wrapping_shr),
            Op::Less => $evaluator.binary(|a: $ty, b: $ty| a < b),
            Op::LessOrEqual => $evaluator.binary(|a: $ty, b: $ty| a <= b),
            _ => unreachable!("the lowering never applies {:?} to {}", $op, stringify!($ty)),
        }
    };
}

/// All operations on unsigned integers.
macro_rules! unsigned {
    ($evaluator:ident, $op:ident, $ty:ty, $double:ty) => {
        match $op {
            Op::Copy => $evaluator.unary(|a: $ty| a),
            Op::Select => $evaluator.ternary(|a: $ty, b: $ty, first: bool| if first { a } else { b }),
            Op::Add => $evaluator.binary(<$ty>::wrapping_add),
            Op::Sub => $evaluator.binary(<$ty>::wrapping_sub),
            Op::Mul => $evaluator.binary(<$ty>::wrapping_mul),
            Op::And => $evaluator.binary(|a: $ty, b: $ty| a & b),
            Op::Or => $evaluator.binary(|a: $ty, b: $ty| a | b),
            Op::Xor => $evaluator.binary(|a: $ty, b: $ty| a ^ b),
            Op::Not => $evaluator.unary(|a: $ty| !a),
            Op::ShiftLeft => $evaluator.binary(<$ty>::wrapping_shl),
            Op::Equal => $evaluator.binary(|a: $ty, b: $ty| a == b),
            Op::NotEqual => $evaluator.binary(|a: $ty, b: $ty| a != b),
            _ => integer!($evaluator, $op, $ty, $double),
        }
    };
}

macro_rules! float {
    ($evaluator:ident, $op:ident, $ty:ty) => {
        match $op {
            Op::Add => $evaluator.binary(|a: $ty, b: $ty| a + b),
            Op::Sub => $evaluator.binary(|a: $ty, b: $ty| a - b),
            Op::Mul => $evaluator.binary(|a: $ty, b: $ty| a * b),
            Op::Div => $evaluator.binary(|a: $ty, b: $ty| a / b),
            Op::Min => $evaluator.binary(<$ty>::min),
            Op::Max => $evaluator.binary(<$ty>::max),
            Op::Equal => $evaluator.binary(|a: $ty, b: $ty| a == b),
            Op::NotEqual => $evaluator.binary(|a: $ty, b: $ty| a != b),
            Op::Less => $evaluator.binary(|a: $ty, b: $ty| a < b),
            Op::LessOrEqual => $evaluator.binary(|a: $ty, b: $ty| a <= b),
            Op::Negate => $evaluator.unary(|a: $ty| -a),
            Op::Abs => $evaluator.unary(<$ty>::abs),
            Op::Floor => $evaluator.unary(<$ty>::floor),
            Op::Ceil => $evaluator.unary(<$ty>::ceil),
            Op::Truncate => $evaluator.unary(<$ty>::trunc),
            Op::RoundEven => $evaluator.unary(<$ty>::round_ties_even),
            Op::MulAdd => $evaluator.ternary(<$ty>::mul_add),
            Op::Sqrt => $evaluator.unary(<$ty>::sqrt),
            Op::InverseSqrt => $evaluator.unary(|a: $ty| a.sqrt().recip()),
            _ => unreachable!("the lowering never applies {:?} to {}", $op, stringify!($ty)),
        }
    };
}

macro_rules! convert {
    ($evaluator:ident, $from:ty, $to:ident) => {
        match $to {
            Type::U32 => $evaluator.unary(|a: $from| a as u32),
            Type::S32 => $evaluator.unary(|a: $from| a as i32),
            Type::U64 => $evaluator.unary(|a: $from| a as u64),
            Type::S64 => $evaluator.unary(|a: $from| a as i64),
            Type::F32 => $evaluator.unary(|a: $from| a as f32),
            Type::F64 => $evaluator.unary(|a: $from| a as f64),
            Type::Bool | Type::F16 => unreachable!("the lowering never converts {} to {:?}", stringify!($from), $to),
        }
    };
}

impl Op {
    /// Hands this operation, on operands of type `ty`, to `evaluator`.
    pub fn evaluate<E: Evaluator>(self, ty: Type, evaluator: E) -> E::Output {
        let op = self;
        match (op, ty) {
            (Op::Convert(Type::F16), Type::F32) => evaluator.unary(f16::to_f32),
            (Op::Convert(Type::F32), Type::F16) => evaluator.unary(f16::from_f32),
            (Op::Convert(Type::F64), Type::F16) => evaluator.unary(drypoint_spirv::nearest_half),
            (Op::Convert(Type::U32), _) => convert!(evaluator, u32, ty),
            (Op::Convert(Type::S32), _) => convert!(evaluator, i32, ty),
            (Op::Convert(Type::U64), _) => convert!(evaluator, u64, ty),
            (Op::Convert(Type::S64), _) => convert!(evaluator, i64, ty),
            (Op::Convert(Type::F32), _) => convert!(evaluator, f32, ty),
            (Op::Convert(Type::F64), _) => convert!(evaluator, f64, ty),
            (Op::Not, Type::Bool) => evaluator.unary(|a: bool| !a),
            (Op::CountOnes, Type::U32) => evaluator.unary(u32::count_ones),
            (Op::ReverseBits, Type::U32) => evaluator.unary(u32::reverse_bits),
            (Op::HighestBit, Type::U32) => evaluator.unary(|a: u32| 31u32.wrapping_sub(a.leading_zeros())),
            (Op::Sin, Type::F32) => evaluator.unary(f32::sin),
            (Op::Cos, Type::F32) => evaluator.unary(f32::cos),
            (Op::Exp2, Type::F32) => evaluator.unary(f32::exp2),
            (Op::Log2, Type::F32) => evaluator.unary(f32::log2),
            (_, Type::Bool | Type::U32 | Type::F16) => unsigned!(evaluator, op, u32, u64),
            (_, Type::U64) => unsigned!(evaluator, op, u64, u128),
            (_, Type::S32) => integer!(evaluator, op, i32, i64),
            (_, Type::S64) => integer!(evaluator, op, i64, i128),
            (_, Type::F32) => float!(evaluator, op, f32),
            (_, Type::F64) => float!(evaluator, op, f64),
        }
    }
}

impl Expression {
    /// The result's bits, if every operand is a constant.
    pub fn fold(&self) -> Option<u64> {
        let [a, b, c] = self.operands;
        Some(self.op.evaluate(self.ty, [a.constant()?, b.constant()?, c.constant()?]))
    }
}
