//! What each arithmetic instruction gives. The approximate ones are as exact as the host's, within their ranges.

use half::f16;

use super::instruction::Arithmetic::{self, *};
use super::instruction::{Kind, Rounding, Type};

/// The NaN that single-precision instructions give.
const CANONICAL_NAN: u64 = 0x7fff_ffff;

/// The result's bits; `None` if the operation does not take the type.
#[inline]
pub fn compute(operation: Arithmetic, ty: Type, flushes: bool, operands: [u64; 3]) -> Option<u64> {
    match (operation, ty.kind) {
        (Convert(from, rounding), _) => Some(convert(operands[0], from, ty, rounding, flushes)),
        (_, Kind::Float) => float(operation, ty, flushes, operands),
        _ => integer(operation, ty, operands),
    }
}

fn as_integer(bits: u64, ty: Type) -> i128 {
    let spare = u64::BITS - ty.bits;
    if ty.kind == Kind::Signed { (((bits << spare) as i64) >> spare).into() } else { ty.wrap(bits).into() }
}

#[inline]
fn integer(operation: Arithmetic, ty: Type, operands: [u64; 3]) -> Option<u64> {
    let (a, b) = (as_integer(operands[0], ty), as_integer(operands[1], ty));
    // A count past the width counts as the width.
    let count = (operands[1] as u32).min(ty.bits);
    let result = match operation {
        Add => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        MultiplyHigh => a.wrapping_mul(b) >> ty.bits,
        MultiplyAdd => a.wrapping_mul(b).wrapping_add(operands[2].into()),
        MultiplyAddWide => return Some((a.wrapping_mul(b) as u64).wrapping_add(operands[2])),
        // The result for a divisor of zero is the machine's choice, and NVIDIA's have chosen all ones.
        Divide => a.checked_div(b).unwrap_or(-1),
        Remainder => a.checked_rem(b).unwrap_or(-1),
        Min => a.min(b),
        Max => a.max(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Negate => -a,
        Abs => a.abs(),
        ShiftLeft => a << count,
        ShiftRight => a >> count,
        CountOnes => a.count_ones().into(),
        ReverseBits => ((a as u64).reverse_bits() >> (u64::BITS - ty.bits)).into(),
        FindHighestBit => a.checked_ilog2().unwrap_or(u32::MAX).into(),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        Less => (a < b).into(),
        LessOrEqual => (a <= b).into(),
        Exchange => b,
        CompareAndSwap => {
            if a == b {
                operands[2].into()
            } else {
                a
            }
        }
        _ => return None,
    };
    Some(ty.wrap(result as u64))
}

fn flush(value: f32, flushes: bool) -> f32 {
    if flushes && value.is_subnormal() { 0_f32.copysign(value) } else { value }
}

/// A double holds every narrower float exactly.
fn as_double(bits: u64, ty: Type, flushes: bool) -> f64 {
    match ty.bits {
        16 => f16::from_bits(bits as u16).to_f64_const(),
        32 => flush(f32::from_bits(bits as u32), flushes).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to the nearest float of a type.
fn float_bits(value: f64, ty: Type, flushes: bool) -> u64 {
    match ty.bits {
        16 => {
            // Rounding first to whole steps of the half's last place leaves nothing for `half` to round twice.
            let exponent = (((value.to_bits() >> 52) & 0x7ff) as i32 - 1023).clamp(-14, 16);
            let step = 2_f64.powi(exponent - 10);
            f16::from_f64_const((value / step).round_ties_even() * step).to_bits().into()
        }
        32 if value.is_nan() => CANONICAL_NAN,
        32 => flush(value as f32, flushes).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// A double has over twice a single's digits, so the basic operations round rightly by way of one.
fn float(operation: Arithmetic, ty: Type, flushes: bool, operands: [u64; 3]) -> Option<u64> {
    let (a, b) = (as_double(operands[0], ty, flushes), as_double(operands[1], ty, flushes));
    let result = match operation {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        MultiplyAdd if ty.bits == 32 => (a as f32).mul_add(b as f32, as_double(operands[2], ty, flushes) as f32).into(),
        MultiplyAdd => a.mul_add(b, f64::from_bits(operands[2])),
        Divide => a / b,
        // It multiplies by the reciprocal, which is zero for a divisor above 2^126.
        DivideApproximately => a * f64::from(flush((b as f32).recip(), true)),
        Min => a.min(b),
        Max => a.max(b),
        Negate => -a,
        Abs => a.abs(),
        Sqrt => a.sqrt(),
        InverseSqrt => a.sqrt().recip(),
        Sin => a.sin(),
        Cos => a.cos(),
        Exp2 => a.exp2(),
        Log2 => a.log2(),
        Equal => return Some((a == b).into()),
        NotEqual => return Some(a.partial_cmp(&b).is_some_and(|order| order.is_ne()).into()),
        NotEqualOrUnordered => return Some((a != b).into()),
        Less => return Some((a < b).into()),
        LessOrEqual => return Some((a <= b).into()),
        EitherIsNan => return Some((a.is_nan() || b.is_nan()).into()),
        _ => return None,
    };
    Some(float_bits(result, ty, flushes))
}

fn convert(bits: u64, from: Type, to: Type, rounding: Option<Rounding>, flushes: bool) -> u64 {
    if from.kind != Kind::Float {
        let whole = as_integer(bits, from);
        return match to {
            Type { kind: Kind::Float, bits: 32 } => (whole as f32).to_bits().into(),
            Type { kind: Kind::Float, .. } => float_bits(whole as f64, to, flushes),
            _ => to.wrap(whole as u64),
        };
    }
    let value = as_double(bits, from, flushes);
    let value = match rounding {
        Some(Rounding::Down) => value.floor(),
        Some(Rounding::Up) => value.ceil(),
        Some(Rounding::TowardZero) => value.trunc(),
        Some(Rounding::NearestEven) => value.round_ties_even(),
        None => value,
    };
    let top_bit = 1_i128 << (to.bits - 1);
    match to.kind {
        Kind::Float => float_bits(value, to, flushes),
        _ if value.is_nan() && (from.bits == 64 || to.bits == 64) => top_bit as u64,
        Kind::Signed => to.wrap((value as i128).clamp(-top_bit, top_bit - 1) as u64),
        Kind::Unsigned => (value as i128).clamp(0, 2 * top_bit - 1) as u64,
    }
}
