//! One PTX instruction for each operation.
//!
//! Floats use `.approx` and `.ftz`, which are within Vulkan's limits and several times faster. `ptxas` fuses a plain
//! `mul` and `add`, and leaves them alone when they say `.rn`.

use super::{Printer, bit_suffix, emit, suffix};
use crate::ir::{Expression, Op, Register, Type};

impl Printer<'_> {
    pub fn compute(&mut self, result: Register, expression: &Expression) {
        let result = self.register(result);
        let typed = expression.operands.iter().zip(expression.operand_types());
        let operands = typed.map(|(&operand, ty)| self.operand(operand, ty)).collect::<Vec<_>>().join(", ");
        let mnemonic = mnemonic(expression, !self.kernel.keeps_subnormals);
        match (expression.op, expression.ty) {
            (Op::Convert(Type::F16), _) => {
                emit!(self, "cvt.u16.u32 %half, {operands}");
                emit!(self, "{mnemonic} {result}, %half");
            }
            (Op::Convert(_), Type::F16) => {
                emit!(self, "{mnemonic} %half, {operands}");
                emit!(self, "cvt.u32.u16 {result}, %half");
            }
            // These conversions turn a NaN into the top bit alone, where every other device gives zero.
            (Op::Convert(from @ Type::F64), to @ (Type::U32 | Type::S32))
            | (Op::Convert(from @ (Type::F32 | Type::F64)), to @ (Type::U64 | Type::S64)) => {
                emit!(self, "setp.nan.{} %is_nan, {operands}, {operands}", suffix(from));
                emit!(self, "{mnemonic} {result}, {operands}");
                emit!(self, "selp.{} {result}, 0, {result}, %is_nan", bit_suffix(to));
            }
            _ => emit!(self, "{mnemonic} {result}, {operands}"),
        }
    }
}

fn mnemonic(&Expression { op, ty, exact, .. }: &Expression, flushes: bool) -> String {
    let (typed, bits) = (suffix(ty), bit_suffix(ty));
    let ftz = if ty == Type::F32 && flushes { ".ftz" } else { "" };
    let rounded = if exact { ".rn" } else { "" };
    let fast = if exact || ty == Type::F64 { ".rn" } else { ".approx" };
    let number = |name: &str, modifier: &str| format!("{name}{modifier}{ftz}.{typed}");
    let whole = |direction: &str| format!("cvt.{direction}{ftz}.{typed}.{typed}");
    match op {
        Op::Copy => format!("mov.{bits}"),
        Op::Select => format!("selp.{bits}"),
        Op::Convert(from) => format!("cvt{}.{typed}.{}", conversion_rounding(from, ty), suffix(from)),
        Op::Add => number("add", rounded),
        Op::Sub => number("sub", rounded),
        Op::Mul => number("mul", if ty.is_float() { rounded } else { ".lo" }),
        Op::MulHigh => number("mul", ".hi"),
        Op::Div => number("div", if ty.is_float() { fast } else { "" }),
        Op::Rem => number("rem", ""),
        Op::Min => number("min", ""),
        Op::Max => number("max", ""),
        Op::And => format!("and.{bits}"),
        Op::Or => format!("or.{bits}"),
        Op::Xor => format!("xor.{bits}"),
        Op::Not => format!("not.{bits}"),
        Op::ShiftLeft => format!("shl.{bits}"),
        Op::ShiftRight => number("shr", ""),
        Op::CountOnes => format!("popc.{bits}"),
        Op::ReverseBits => format!("brev.{bits}"),
        Op::HighestBit => number("bfind", ""),
        Op::Equal => number("setp", ".eq"),
        Op::NotEqual => number("setp", if ty.is_float() { ".neu" } else { ".ne" }),
        Op::Less => number("setp", ".lt"),
        Op::LessOrEqual => number("setp", ".le"),
        Op::Negate => number("neg", ""),
        Op::Abs => number("abs", ""),
        Op::Floor => whole("rmi"),
        Op::Ceil => whole("rpi"),
        Op::Truncate => whole("rzi"),
        Op::RoundEven => whole("rni"),
        Op::MulAdd => number("fma", ".rn"),
        Op::Sqrt => number("sqrt", fast),
        Op::InverseSqrt => number("rsqrt", ".approx"),
        Op::Sin => number("sin", ".approx"),
        Op::Cos => number("cos", ".approx"),
        Op::Exp2 => number("ex2", ".approx"),
        Op::Log2 => number("lg2", ".approx"),
    }
}

/// PTX requires a rounding mode exactly where a conversion can lose precision.
fn conversion_rounding(from: Type, to: Type) -> &'static str {
    match (from, to) {
        (Type::F16, _) | (Type::F32, Type::F64) => "",
        _ if to.is_float() => ".rn",
        _ if from.is_float() => ".rzi",
        _ => "",
    }
}
