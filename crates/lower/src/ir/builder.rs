//! Collects statements and hands out registers and labels.

use std::cell::{Cell, RefCell};

use super::{Class, Label, Operand, Register, Statement};

/// Its methods take `&self`, so that [`Value`](super::Value)s can refer to it and formulas can be written with operators.
#[derive(Default)]
pub(crate) struct Builder {
    body: RefCell<Vec<Statement>>,
    registers: Cell<u32>,
    labels: Cell<u32>,
    emitted: Cell<usize>,
    /// Whether float operations are now emitted as [`Expression::exact`](super::Expression::exact).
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
}
