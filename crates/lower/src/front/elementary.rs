//! Builds the elementary functions from the four that GPUs have in hardware: `sin`, `cos`, `exp2` and `log2`.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

use crate::ir::{Op, Type, Value};

/// Below this the hyperbolic functions use their series, since their formulas cancel near zero.
const NEAR_ZERO: f64 = 0.25;
/// Above this, 1 vanishes beside the square of an `f32`.
const LARGE: f64 = 1e4;

pub(super) fn exp(x: Value<'_>) -> Value<'_> {
    (x * LOG2_E).unary(Op::Exp2)
}

pub(super) fn log(x: Value<'_>) -> Value<'_> {
    x.unary(Op::Log2) * LN_2
}

/// `x + c(1) x^3 + c(2) x^5 + ...`, to `terms` terms after the first.
fn odd_series(x: Value<'_>, terms: u32, coefficient: impl Fn(u32) -> f64) -> Value<'_> {
    let square = x * x;
    let tail = (1..terms).rev().fold(x.like(coefficient(terms)), |sum, term| sum.mul_add(square, coefficient(term)));
    (tail * square).mul_add(x, x)
}

fn alternate(term: u32) -> f64 {
    if term.is_multiple_of(2) { 1.0 } else { -1.0 }
}

fn reciprocal_odd(term: u32) -> f64 {
    f64::from(2 * term + 1).recip()
}

/// Folds the angle into the first octant and then about its middle, to within pi / 8 of zero. There the series'
/// first omitted term, `tan(pi / 8)^19 / 19`, is 3e-9.
pub(super) fn atan2<'b>(y: Value<'b>, x: Value<'b>) -> Value<'b> {
    let (low, high) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    // PTX's fast division gives zero for a divisor above 2^126.
    let scale = high.gt(1.0).select(high.like(0.25), 1.0);
    let (low, high) = (low * scale, high * scale);
    let ratio = low.eq(0.0).select(low, low.eq(high).select(low.like(1.0), low / high));
    let past_middle = ratio.gt(SQRT_2 - 1.0);
    let tangent = past_middle.select((ratio - 1.0) / (ratio + 1.0), ratio);
    let angle = odd_series(tangent, 8, |term| alternate(term) * reciprocal_odd(term));
    let angle = past_middle.select(angle + FRAC_PI_4, angle);
    let angle = y.abs().gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    let angle = x.lt(0.0).select(-angle + PI, angle).copy_sign(y);
    (x.ne(x) | y.ne(y)).select(x + y, angle)
}

/// The cosine of the angle whose sine is `x`, factored so that it stays accurate near 1.
pub(super) fn complement(x: Value<'_>) -> Value<'_> {
    ((-x + 1.0) * (x + 1.0)).sqrt()
}

/// Half of `e^|x|`, which is finite wherever `cosh x` is.
fn half_exp(x: Value<'_>) -> Value<'_> {
    x.abs().mul_add(LOG2_E, -1.0).unary(Op::Exp2)
}

pub(super) fn cosh(x: Value<'_>) -> Value<'_> {
    half_exp(x) + x.like(0.25) / half_exp(x)
}

pub(super) fn sinh(x: Value<'_>) -> Value<'_> {
    let series = odd_series(x, 3, |term| (1..=2 * term + 1).map(f64::from).product::<f64>().recip());
    x.abs().lt(NEAR_ZERO).select(series, (half_exp(x) - x.like(0.25) / half_exp(x)).copy_sign(x))
}

pub(super) fn tanh(x: Value<'_>) -> Value<'_> {
    const TAYLOR: [f64; 5] = [1.0, -1.0 / 3.0, 2.0 / 15.0, -17.0 / 315.0, 62.0 / 2835.0];
    let decay = exp(x.abs() * -2.0);
    let series = odd_series(x, 4, |term| TAYLOR[term as usize]);
    x.abs().lt(NEAR_ZERO).select(series, ((-decay + 1.0) / (decay + 1.0)).copy_sign(x))
}

/// `log(x + root)`, where `root` is `sqrt(x^2 +- 1)` and may have overflowed.
fn log_of_sum<'b>(x: Value<'b>, root: Value<'b>) -> Value<'b> {
    x.gt(LARGE).select(log(x) + LN_2, log(x + root))
}

pub(super) fn asinh(x: Value<'_>) -> Value<'_> {
    let odd_over_even = |term: u32| (1..=term).map(|k| 1.0 - 0.5 / f64::from(k)).product::<f64>();
    let series = odd_series(x, 4, |term| alternate(term) * odd_over_even(term) * reciprocal_odd(term));
    x.abs().lt(NEAR_ZERO).select(series, log_of_sum(x.abs(), x.mul_add(x, 1.0).sqrt()).copy_sign(x))
}

pub(super) fn acosh(x: Value<'_>) -> Value<'_> {
    log_of_sum(x, ((x - 1.0) * (x + 1.0)).sqrt())
}

pub(super) fn atanh(x: Value<'_>) -> Value<'_> {
    x.abs().lt(NEAR_ZERO).select(odd_series(x, 5, reciprocal_odd), log((x + 1.0) / (-x + 1.0)) * 0.5)
}

/// The fields of an IEEE 754 format.
struct Format {
    fraction_bits: u32,
    bias: i32,
}

impl Format {
    fn of(ty: Type) -> Self {
        if ty == Type::F64 { Self { fraction_bits: 52, bias: 1023 } } else { Self { fraction_bits: 23, bias: 127 } }
    }
}

/// `x * 2^exponent`, in three steps so that each factor is a normal number.
pub(super) fn ldexp<'b>(x: Value<'b>, exponent: Value<'b>) -> Value<'b> {
    let Format { fraction_bits, bias } = Format::of(x.ty);
    let reach = 3 * (bias - 3);
    let exponent = exponent.clamp(-reach, reach).convert(Type::S32);
    let power = |exponent: Value<'b>| ((exponent + bias).convert(x.ty.unsigned()) << fraction_bits).cast(x.ty);
    let third = exponent / 3;
    x * power(third) * power(third) * power(exponent - third * 2)
}

/// A significand from 1/2 to 1, and an exponent. Zero gives two zeros.
pub(super) fn frexp(x: Value<'_>) -> [Value<'_>; 2] {
    let Format { fraction_bits, bias } = Format::of(x.ty);
    let is_subnormal = x.abs().lt(2f64.powi(1 - bias));
    let normal = is_subnormal.select(x * 2f64.powi(fraction_bits as i32), x).unsigned();
    let field = u64::from((2 * bias + 1).cast_unsigned()) << fraction_bits;
    let exponent = ((normal & field) >> fraction_bits).convert(Type::S32) - (bias - 1);
    let exponent = is_subnormal.select(exponent - fraction_bits, exponent);
    let significand = ((normal & !field) | x.like(0.5)).cast(x.ty);
    let is_zero = x.eq(0.0);
    [is_zero.select(x, significand), is_zero.select(exponent.like(0), exponent)]
}
