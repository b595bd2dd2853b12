//! Identities and upper bounds of integer and boolean expressions. Float expressions are never rearranged.

use super::facts::Facts;
use crate::ir::{Expression, Op, Operand, Type};

/// An equivalent expression that is cheaper, or that more identities match.
pub(super) fn canonical(mut expression: Expression, facts: &Facts) -> Expression {
    use Op::*;
    let [a, b, _] = expression.operands;
    let never_negative = |operand| facts.maximum(operand) <= i32::MAX as u32;
    if expression.ty == Type::S32
        && matches!(expression.op, Div | Rem | Min | Max | ShiftRight | Less | LessOrEqual)
        && never_negative(a)
        && never_negative(b)
    {
        expression.ty = Type::U32;
    }
    let ty = expression.ty;
    match (expression.op, a, b) {
        _ if ty.is_float() => expression,
        (Add | Mul | And | Or | Xor | Min | Max | Equal | NotEqual, Operand::Constant(_), Operand::Register(_)) => {
            Expression::new(expression.op, ty, &[b, a])
        }
        (Div, _, Operand::Constant(divisor)) if ty == ty.unsigned() && divisor.is_power_of_two() => {
            Expression::new(ShiftRight, ty, &[a, Operand::Constant(divisor.ilog2().into())])
        }
        (Rem, _, Operand::Constant(divisor)) if ty == ty.unsigned() && divisor.is_power_of_two() => {
            Expression::new(And, ty, &[a, Operand::Constant(divisor - 1)])
        }
        _ => expression,
    }
}

/// The operand that a canonical expression always equals, if there is one.
pub(super) fn identity(expression: &Expression, facts: &Facts) -> Option<Operand> {
    use Op::*;
    if let Some(bits) = expression.fold() {
        return Some(Operand::Constant(bits));
    }
    let Expression { op, ty, operands: [a, b, c], .. } = *expression;
    let at_most = |limit: u64| ty == Type::U32 && u64::from(facts.maximum(a)) <= limit;
    match (op, b.constant()) {
        (Copy, _) => Some(a),
        (Select, _) if a == b || c == Operand::TRUE => Some(a),
        (Select, _) if c == Operand::FALSE => Some(b),
        _ if ty.is_float() => None,
        (Add | Sub | Or | Xor | ShiftLeft | ShiftRight, Some(0)) | (Mul, Some(1)) => Some(a),
        (Mul | And, Some(0)) => Some(b),
        (Or, Some(mask)) if mask == ty.all_ones() => Some(b),
        (And, Some(mask)) if mask == ty.all_ones() || (at_most(mask) && (mask + 1).is_power_of_two()) => Some(a),
        (Min, Some(limit)) if at_most(limit) => Some(a),
        (Less, Some(limit)) if limit > 0 && at_most(limit - 1) => Some(Operand::TRUE),
        (LessOrEqual, Some(limit)) if at_most(limit) => Some(Operand::TRUE),
        (Not, _) => facts.definition(a).filter(|inner| inner.op == Not).map(|inner| inner.operands[0]),
        // A boolean that went through a variable as a word.
        (NotEqual, Some(0)) => facts
            .definition(a)
            .filter(|inner| inner.op == Select && inner.operands[..2] == [Operand::TRUE, Operand::FALSE])
            .map(|inner| inner.operands[2]),
        _ => None,
    }
}

/// An upper bound on the result, where it is a `U32` and a simple rule gives one.
pub(super) fn maximum(expression: &Expression, facts: &Facts) -> Option<u32> {
    if expression.ty != Type::U32 {
        return None;
    }
    let [a, b, _] = expression.operands.map(|operand| facts.maximum(operand));
    let constant = expression.operands[1].constant().map(|bits| bits as u32);
    match expression.op {
        Op::Add => a.checked_add(b),
        Op::Mul => a.checked_mul(b),
        Op::And | Op::Min => Some(a.min(b)),
        Op::Max | Op::Select => Some(a.max(b)),
        Op::Or | Op::Xor => u32::MAX.checked_shr((a | b).leading_zeros()),
        Op::ShiftLeft => a.checked_mul(1u32.checked_shl(b)?),
        Op::ShiftRight => a.checked_shr(constant.unwrap_or(0)),
        Op::Div => a.checked_div(constant?),
        Op::Rem => constant?.checked_sub(1),
        Op::CountOnes => Some(u32::BITS),
        _ => None,
    }
}
