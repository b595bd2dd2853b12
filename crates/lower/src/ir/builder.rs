//! Collects statements and hands out registers and labels.

use std::cell::{Cell, RefCell};

use super::{Class, Expression, Input, Label, Operand, Register, Statement, Type, Value};

/// Its methods take `&self`, so that [`Value`]s can refer to it and formulas can be written with operators.
#[derive(Default)]
pub(crate) struct Builder {
    body: RefCell<Vec<Statement>>,
    registers: Cell<u32>,
    labels: Cell<u32>,
    emitted: Cell<usize>,
    /// Whether float operations are now emitted as [`Expression::exact`].
    pub exact: Cell<bool>,
}

impl Builder {
    pub fn emit(&self, statement: Statement) {
        self.emitted.set(self.emitted.get() + 1);
        self.body.borrow_mut().push(statement);
    }

    /// Appends statements that were captured earlier.
    pub fn extend(&self, statements: Vec<Statement>) {
        self.body.borrow_mut().extend(statements);
    }

    /// Takes back the last statement if it passes `test`. Returns whether it did.
    pub fn retract_if(&self, test: impl FnOnce(&mut Statement) -> bool) -> bool {
        self.body.borrow_mut().pop_if(test).is_some()
    }

    /// How many statements have been emitted so far.
    pub fn emitted(&self) -> usize {
        self.emitted.get()
    }

    /// Returns what `build` emits, in place of appending it.
    pub fn capture<R>(&self, build: impl FnOnce() -> R) -> (Vec<Statement>, R) {
        let outer = self.body.take();
        let result = build();
        (self.body.replace(outer), result)
    }

    pub fn register(&self, class: Class) -> Register {
        Register { index: self.registers.replace(self.registers.get() + 1), class }
    }

    pub fn label(&self) -> Label {
        Label(self.labels.replace(self.labels.get() + 1))
    }

    pub fn assign(&self, result: Register, value: impl Into<Operand>) {
        self.emit(Statement::copy(result, value.into()));
    }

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
