//! The core instructions that compute on scalars and vectors.

use drypoint_spirv::spv::{Decoration, FPRoundingMode, Op};
use drypoint_spirv::{Instruction, Scalar};

use super::values::{Data, Sign, narrow, working_type};
use super::{Lowerer, Result};
use crate::ir::{self, Type, Value};

/// The smallest normal half.
const HALF_MIN_POSITIVE: f64 = 1.0 / 16384.0;

impl Lowerer<'_> {
    pub fn arithmetic(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        use Op::*;
        let (op, operands) = (instruction.op, instruction.operands);
        let is_value = |&id: &u32| self.module.type_id_of(id).is_some();
        if instruction.result_type.is_none() || operands.is_empty() || !operands.iter().all(is_value) {
            return Ok(None);
        }
        let sign = Sign::signed_if(matches!(
            op,
            SDiv | SRem
                | SMod
                | SMulExtended
                | SConvert
                | ConvertSToF
                | ShiftRightArithmetic
                | BitFieldSExtract
                | SLessThan
                | SLessThanEqual
                | SGreaterThan
                | SGreaterThanEqual
        ));
        let source = self.scalar_of(operands[0])?;
        match op {
            Any | All => {
                let combine = if op == Any { ir::Op::Or } else { ir::Op::And };
                let all = self.numbers(operands[0], sign)?.into_iter().reduce(|all, next| all.binary(combine, next));
                self.result(instruction, all).map(Some)
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let (left, right) = (self.numbers(operands[0], sign)?, self.numbers(operands[1], sign)?);
                let pairs: Vec<_> = left.into_iter().zip(right).map(|(a, b)| extended(op, a, b, source.bits)).collect();
                Ok(Some((0..2).flat_map(|half| pairs.iter().map(move |pair| narrow(pair[half], source))).collect()))
            }
            _ => {
                let result = self.result_scalar(instruction)?;
                let rounding =
                    instruction.result.and_then(|id| self.module.decoration_value(id, Decoration::FPRoundingMode));
                let truncates = rounding == Some(FPRoundingMode::RTZ as u32);
                self.map(instruction, operands, sign, |arguments| match *arguments {
                    [x] if op == FConvert && truncates && result.bits == 16 => Some(half_toward_zero(x)),
                    [x] => unary(op, x, source.bits, result),
                    [a, b] => binary(op, a, b, source.bits),
                    _ => bit_field(op, arguments),
                })
            }
        }
    }
}

fn unary<'b>(op: Op, x: Value<'b>, bits: u32, result: Scalar) -> Option<Value<'b>> {
    use Op::*;
    let to = |sign| working_type(result, sign);
    Some(match op {
        SNegate | FNegate => -x,
        Not | LogicalNot => !x,
        // Holding it as a half rounds it, once.
        FConvert if result.bits == 16 => x,
        FConvert | UConvert | ConvertFToU | ConvertSToF | ConvertUToF => x.convert(to(Sign::Unsigned)),
        SConvert | ConvertFToS => x.convert(to(Sign::Signed)),
        QuantizeToF16 => {
            let rounded = x.convert(Type::F16).convert(Type::F32);
            rounded.abs().lt(HALF_MIN_POSITIVE).select(x.like(0.0).copy_sign(x), rounded)
        }
        IsNan => x.ne(x),
        IsInf => x.abs().eq(f64::INFINITY),
        BitCount if bits == 64 => {
            let [low, high] = x.halves().map(|half| half.unary(ir::Op::CountOnes));
            (low + high).convert(to(Sign::Unsigned))
        }
        BitCount => x.unary(ir::Op::CountOnes).convert(to(Sign::Unsigned)),
        BitReverse if bits == 64 => {
            let [low, high] = x.halves().map(|half| half.unary(ir::Op::ReverseBits));
            Value::from_halves([high, low])
        }
        BitReverse => x.unary(ir::Op::ReverseBits) >> (32 - bits),
        _ => return None,
    })
}

fn binary<'b>(op: Op, a: Value<'b>, b: Value<'b>, bits: u32) -> Option<Value<'b>> {
    use Op::*;
    // PTX clamps a shift's count, where Vulkan's and OpenGL's drivers wrap it.
    let count = || b.convert(Type::U32) & (bits - 1);
    Some(match op {
        IAdd | FAdd => a + b,
        ISub | FSub => a - b,
        IMul | FMul | VectorTimesScalar | MatrixTimesScalar => a * b,
        UDiv | SDiv | FDiv => a / b,
        UMod | SRem => a % b,
        SMod => {
            let remainder = a % b;
            (remainder.ne(0) & (remainder ^ b).lt(0)).select(remainder + b, remainder)
        }
        FRem => float_remainder(a, b, ir::Op::Truncate),
        FMod => float_remainder(a, b, ir::Op::Floor),
        ShiftLeftLogical => a << count(),
        ShiftRightLogical | ShiftRightArithmetic => a >> count(),
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor => a ^ b,
        IEqual | LogicalEqual | FOrdEqual => a.eq(b),
        INotEqual | LogicalNotEqual | FUnordNotEqual => a.ne(b),
        ULessThan | SLessThan | FOrdLessThan => a.lt(b),
        ULessThanEqual | SLessThanEqual | FOrdLessThanEqual => a.le(b),
        UGreaterThan | SGreaterThan | FOrdGreaterThan => a.gt(b),
        UGreaterThanEqual | SGreaterThanEqual | FOrdGreaterThanEqual => a.ge(b),
        FOrdNotEqual => a.lt(b) | a.gt(b),
        FUnordEqual => !(a.lt(b) | a.gt(b)),
        FUnordLessThan => !a.ge(b),
        FUnordLessThanEqual => !a.gt(b),
        FUnordGreaterThan => !a.le(b),
        FUnordGreaterThanEqual => !a.lt(b),
        _ => return None,
    })
}

/// The quotient is exact: an approximate `3k / k` can fall below 3, which would make `mod(3k, k)` come out as `k`.
fn float_remainder<'b>(a: Value<'b>, b: Value<'b>, round: ir::Op) -> Value<'b> {
    let was_exact = a.builder.exact.replace(true);
    let remainder = a - b * (a / b).unary(round);
    a.builder.exact.set(was_exact);
    remainder
}

/// The half at or below `x` in magnitude: the nearest, or the one before it.
fn half_toward_zero(x: Value<'_>) -> Value<'_> {
    let nearest = x.convert(Type::F16);
    let overshoots = nearest.convert(Type::F32).convert(x.ty).abs().gt(x.abs());
    (nearest.unsigned() - overshoots.to_word()).cast(Type::F16)
}

/// The low and high parts of a result twice as wide as its operands.
fn extended<'b>(op: Op, a: Value<'b>, b: Value<'b>, bits: u32) -> [Value<'b>; 2] {
    let flag = |set: Value<'b>| set.select(a.like(1), 0);
    match op {
        Op::ISubBorrow => [a - b, flag(a.lt(b))],
        Op::IAddCarry if bits < 32 => [a + b, (a + b) >> bits],
        Op::IAddCarry => [a + b, flag((a + b).lt(a))],
        _ if bits < 32 => [a * b, (a * b) >> bits],
        _ => [a * b, a.binary(ir::Op::MulHigh, b)],
    }
}

fn bit_field<'b>(op: Op, arguments: &[Value<'b>]) -> Option<Value<'b>> {
    let (&[base, ..], &[.., offset, count]) = (arguments, arguments) else { return None };
    let [offset, count] = [offset, count].map(|number| number.convert(Type::U32));
    let wrap = |count: Value<'b>| count & (base.bits() - 1);
    let spare = wrap(-count);
    let ones = || count.eq(0).select(base.like(0), base.unsigned().like(-1) >> spare);
    Some(match (op, arguments) {
        (Op::BitFieldInsert, &[_, insert, _, _]) => {
            let field = ones() << wrap(offset);
            (base & !field) | ((insert << wrap(offset)) & field)
        }
        (Op::BitFieldUExtract, _) => (base >> wrap(offset)) & ones(),
        (Op::BitFieldSExtract, _) => count.eq(0).select(base.like(0), base << wrap(spare - offset) >> spare),
        _ => return None,
    })
}
