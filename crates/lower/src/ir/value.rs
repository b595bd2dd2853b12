//! A typed operand whose operators emit IR, so that the lowering's formulas read as formulas.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

use super::{Builder, Class, Expression, Input, Op, Operand, Register, Statement, Type};

#[derive(Clone, Copy)]
pub(crate) struct Value<'b> {
    pub builder: &'b Builder,
    pub operand: Operand,
    pub ty: Type,
}

/// The other operand of an operation: a value, or a Rust number that takes the first operand's type.
pub(crate) trait IntoOperand {
    fn operand(self, ty: Type) -> Operand;
}

impl IntoOperand for Value<'_> {
    fn operand(self, _: Type) -> Operand {
        self.operand
    }
}

impl IntoOperand for u64 {
    fn operand(self, ty: Type) -> Operand {
        Operand::Constant(self & ty.all_ones())
    }
}

impl IntoOperand for u32 {
    fn operand(self, ty: Type) -> Operand {
        u64::from(self).operand(ty)
    }
}

impl IntoOperand for i32 {
    fn operand(self, ty: Type) -> Operand {
        (i64::from(self) as u64).operand(ty)
    }
}

impl IntoOperand for f64 {
    fn operand(self, ty: Type) -> Operand {
        Operand::Constant(if ty == Type::F64 { self.to_bits() } else { (self as f32).to_bits().into() })
    }
}

impl From<Value<'_>> for Operand {
    fn from(value: Value<'_>) -> Self {
        value.operand
    }
}

impl Builder {
    pub fn value(&self, operand: impl Into<Operand>, ty: Type) -> Value<'_> {
        Value { builder: self, operand: operand.into(), ty }
    }

    pub fn u32(&self, constant: u32) -> Value<'_> {
        self.value(Operand::Constant(constant.into()), Type::U32)
    }

    /// Emits the statement that `define` makes for a new register, and returns that register's value.
    pub fn define(&self, ty: Type, define: impl FnOnce(Register) -> Statement) -> Value<'_> {
        let result = self.register(ty.class());
        self.emit(define(result));
        self.value(result, ty)
    }

    /// Folds the expression if its operands are constants.
    pub fn compute(&self, expression: Expression) -> Value<'_> {
        let ty = expression.result_type();
        match expression.fold() {
            Some(bits) => self.value(Operand::Constant(bits), ty),
            None => self.define(ty, |result| Statement::Compute { result, expression }),
        }
    }

    pub fn input(&self, input: Input) -> Value<'_> {
        self.define(Type::U32, |result| Statement::Input { result, input })
    }

    pub fn ballot(&self, condition: Value<'_>, lanes: Value<'_>) -> Value<'_> {
        self.define(Type::U32, |result| Statement::Ballot {
            result,
            condition: condition.operand,
            lanes: lanes.operand,
        })
    }

    /// The invocation's place in its workgroup, with x varying fastest. Each run of 32 is a subgroup.
    pub fn local_index(&self, workgroup_size: [u32; 3]) -> Value<'_> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.input(Input::LocalId(axis)));
        (z * workgroup_size[1] + y) * workgroup_size[0] + x
    }
}

impl<'b> Value<'b> {
    /// A constant of this value's type.
    pub fn like(self, constant: impl IntoOperand) -> Self {
        Self { operand: constant.operand(self.ty), ..self }
    }

    /// The same bits, read as another type of the same class.
    pub fn cast(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub fn unsigned(self) -> Self {
        self.cast(self.ty.unsigned())
    }

    pub fn signed(self) -> Self {
        self.cast(self.ty.signed())
    }

    /// Bits in the register.
    pub fn bits(self) -> u32 {
        if self.ty.class() == Class::Bits64 { 64 } else { 32 }
    }

    fn apply(self, op: Op, operands: &[Operand]) -> Self {
        use Op::*;
        // One spelling for each operation lets the passes match and merge them.
        let ignores_sign = matches!(op, Add | Sub | Mul | And | Or | Xor | Not | ShiftLeft | Equal | NotEqual);
        let on_bits = op == Select || (ignores_sign && !self.ty.is_float());
        let ty = if on_bits { self.ty.unsigned() } else { self.ty };
        let exact = ty.is_float() && self.builder.exact.get();
        let result = self.builder.compute(Expression { exact, ..Expression::new(op, ty, operands) });
        if result.ty == ty { result.cast(self.ty) } else { result }
    }

    pub fn unary(self, op: Op) -> Self {
        self.apply(op, &[self.operand])
    }

    pub fn binary(self, op: Op, other: impl IntoOperand) -> Self {
        self.apply(op, &[self.operand, other.operand(self.ty)])
    }

    pub fn mul_add(self, factor: impl IntoOperand, addend: impl IntoOperand) -> Self {
        self.apply(Op::MulAdd, &[self.operand, factor.operand(self.ty), addend.operand(self.ty)])
    }

    /// `yes` where this boolean holds, else `no`.
    pub fn select(self, yes: Self, no: impl IntoOperand) -> Self {
        let no = yes.like(no);
        match yes.ty {
            Type::Bool => (self & yes) | (!self & no),
            _ => yes.apply(Op::Select, &[yes.operand, no.operand, self.operand]),
        }
    }

    /// Converts the number, where [`Self::cast`] keeps the bits.
    pub fn convert(self, to: Type) -> Self {
        if self.ty == to || (self.ty.class() == to.class() && !self.ty.is_float() && !to.is_float()) {
            return self.cast(to);
        }
        self.builder.compute(Expression::new(Op::Convert(self.ty), to, &[self.operand]))
    }

    pub fn min(self, other: impl IntoOperand) -> Self {
        self.binary(Op::Min, other)
    }

    pub fn max(self, other: impl IntoOperand) -> Self {
        self.binary(Op::Max, other)
    }

    pub fn clamp(self, low: impl IntoOperand, high: impl IntoOperand) -> Self {
        self.max(low).min(high)
    }

    pub fn eq(self, other: impl IntoOperand) -> Self {
        if self.ty == Type::Bool { !self.ne(other) } else { self.binary(Op::Equal, other) }
    }

    pub fn ne(self, other: impl IntoOperand) -> Self {
        self.binary(if self.ty == Type::Bool { Op::Xor } else { Op::NotEqual }, other)
    }

    pub fn lt(self, other: impl IntoOperand) -> Self {
        self.binary(Op::Less, other)
    }

    pub fn le(self, other: impl IntoOperand) -> Self {
        self.binary(Op::LessOrEqual, other)
    }

    pub fn gt(self, other: impl IntoOperand) -> Self {
        self.like(other).lt(self)
    }

    pub fn ge(self, other: impl IntoOperand) -> Self {
        self.like(other).le(self)
    }

    pub fn abs(self) -> Self {
        if self.ty.is_float() { self.unary(Op::Abs) } else { self.max(-self) }
    }

    pub fn floor(self) -> Self {
        self.unary(Op::Floor)
    }

    pub fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    /// This float's magnitude with the sign of `sign`.
    pub fn copy_sign(self, sign: Self) -> Self {
        let sign_bit = 1u64 << (self.bits() - 1);
        ((self.unsigned() & !sign_bit) | (sign.unsigned() & sign_bit)).cast(self.ty)
    }

    /// The low and high words of 64 bits.
    pub fn halves(self) -> [Self; 2] {
        [self.unsigned(), self.unsigned() >> 32].map(|half| half.convert(Type::U32))
    }

    pub fn from_halves([low, high]: [Self; 2]) -> Self {
        low.convert(Type::U64) | high.convert(Type::U64) << 32
    }

    /// 1 or 0 for a boolean.
    pub fn to_word(self) -> Self {
        self.select(self.builder.u32(1), 0)
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident => $op:ident),*) => {$(
        impl<T: IntoOperand> $name<T> for Value<'_> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators!(
    Add::add => Add, Sub::sub => Sub, Mul::mul => Mul, Div::div => Div, Rem::rem => Rem,
    BitAnd::bitand => And, BitOr::bitor => Or, BitXor::bitxor => Xor,
    Shl::shl => ShiftLeft, Shr::shr => ShiftRight
);

impl Neg for Value<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        if self.ty.is_float() { self.unary(Op::Negate) } else { self.like(0) - self }
    }
}

impl Not for Value<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}
