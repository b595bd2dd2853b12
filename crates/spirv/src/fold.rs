//! The scalar operations that `OpSpecConstantOp` allows in a shader.

use half::f16;

use crate::spv::Op;

/// `OpSelect` has the most.
pub(crate) const MAX_ARGUMENTS: usize = 3;

/// A scalar of `width` bits (1 to 64), zero-extended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub bits: u64,
    pub width: u32,
}

impl Value {
    pub fn signed(self) -> i64 {
        let unused = u64::BITS - self.width;
        (self.bits << unused) as i64 >> unused
    }

    pub fn float(self) -> Option<f64> {
        match self.width {
            16 => Some(f16::from_bits(self.bits as u16).to_f64()),
            32 => Some(f32::from_bits(self.bits as u32).into()),
            64 => Some(f64::from_bits(self.bits)),
            _ => None,
        }
    }
}

pub(crate) fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (u64::BITS - width)
}

fn float_bits(value: f64, width: u32) -> Option<u64> {
    match width {
        16 => Some(nearest_half(value).to_bits().into()),
        32 => Some((value as f32).to_bits().into()),
        64 => Some(value.to_bits()),
        _ => None,
    }
}

/// The bits of `op`'s result, which is `width` bits wide. What the specification leaves undefined gives zero.
pub(crate) fn scalar(op: Op, arguments: &[Value], width: u32) -> Option<u64> {
    let bits = match *arguments {
        [value] => unary(op, value, width)?,
        [left, right] => binary(op, left, right)?,
        [condition, yes, no] if op == Op::Select => (if condition.bits != 0 { yes } else { no }).bits,
        _ => return None,
    };
    Some(truncate(bits, width))
}

fn unary(op: Op, value: Value, width: u32) -> Option<u64> {
    Some(match op {
        Op::UConvert | Op::Bitcast => value.bits,
        Op::SConvert => value.signed() as u64,
        Op::FConvert => float_bits(value.float()?, width)?,
        Op::QuantizeToF16 => {
            let rounded = f16::from_f64(value.float()?).to_f64();
            let too_small = rounded.abs() < f16::MIN_POSITIVE.to_f64();
            float_bits(if too_small { 0.0_f64.copysign(rounded) } else { rounded }, width)?
        }
        Op::SNegate => value.bits.wrapping_neg(),
        Op::Not => !value.bits,
        Op::LogicalNot => u64::from(value.bits == 0),
        _ => return None,
    })
}

fn binary(op: Op, left: Value, right: Value) -> Option<u64> {
    let (a, b, signed_a, signed_b) = (left.bits, right.bits, left.signed(), right.signed());
    let remainder = signed_a.checked_rem(signed_b).unwrap_or(0);
    let shift = (b % u64::from(left.width)) as u32;
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        // A remainder takes the dividend's sign, a modulus the divisor's.
        Op::SMod if remainder != 0 && (remainder < 0) != (signed_b < 0) => (remainder + signed_b) as u64,
        Op::SRem | Op::SMod => remainder as u64,
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (signed_a >> shift) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

/// Converts `value` to the nearest half-precision float, rounding once. The `half` crate's own conversion drops low
/// bits first, and so can round a value just above a tie down.
pub fn nearest_half(value: f64) -> f16 {
    // Rounding to an odd `f32` remembers in its last bit that the value was inexact, which no later rounding loses.
    let nearest = value as f32;
    let error = value.abs() - f64::from(nearest.abs());
    let toward_zero = nearest.to_bits() - u32::from(error < 0.0);
    f16::from_f32(f32::from_bits(toward_zero | u32::from(error.abs() > 0.0)))
}
