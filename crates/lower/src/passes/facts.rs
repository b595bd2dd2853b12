//! What the simplifier knows at one point of the program, with an undo log for returning to an earlier point.

use rustc_hash::FxHashMap;

use crate::ir::{Expression, Op, Operand, Register, Type};

/// A *temporary* is a register that the simplifier made. It is assigned once, so facts about it never go stale.
#[derive(Default)]
pub(super) struct Facts {
    /// The constant or temporary that an original register holds.
    held: FxHashMap<Register, Operand>,
    /// The temporary that holds an expression's result.
    computed: FxHashMap<Expression, Register>,
    /// The largest unsigned value of a 32-bit temporary.
    maxima: FxHashMap<Register, u32>,
    definitions: FxHashMap<Register, Expression>,
    log: Vec<Undo>,
}

enum Undo {
    Held(Register, Option<Operand>),
    Computed(Expression),
    Maximum(Register, u32),
}

/// A position in the undo log.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl Facts {
    pub fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    pub fn restore(&mut self, mark: Mark) {
        for undo in self.log.drain(mark.0..).rev() {
            match undo {
                Undo::Held(register, Some(value)) => drop(self.held.insert(register, value)),
                Undo::Held(register, None) => drop(self.held.remove(&register)),
                Undo::Computed(expression) => drop(self.computed.remove(&expression)),
                Undo::Maximum(register, maximum) => drop(self.maxima.insert(register, maximum)),
            }
        }
    }

    pub fn held(&self, register: Register) -> Option<Operand> {
        self.held.get(&register).copied()
    }

    pub fn hold(&mut self, register: Register, value: Operand) {
        self.log.push(Undo::Held(register, self.held.insert(register, value)));
    }

    pub fn forget(&mut self, register: Register) {
        if let Some(value) = self.held.remove(&register) {
            self.log.push(Undo::Held(register, Some(value)));
        }
    }

    pub fn computed(&self, expression: &Expression) -> Option<Register> {
        self.computed.get(expression).copied()
    }

    pub fn define(&mut self, temporary: Register, expression: Expression) {
        self.computed.insert(expression, temporary);
        self.definitions.insert(temporary, expression);
        self.log.push(Undo::Computed(expression));
    }

    pub fn definition(&self, operand: Operand) -> Option<Expression> {
        self.definitions.get(&operand.register()?).copied()
    }

    /// An upper bound on a 32-bit operand, read as unsigned.
    pub fn maximum(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Constant(bits) => bits as u32,
            Operand::Register(temporary) => self.maxima.get(&temporary).copied().unwrap_or(u32::MAX),
        }
    }

    pub fn bound(&mut self, operand: Operand, maximum: u32) {
        let known = self.maximum(operand);
        if let Operand::Register(temporary) = operand
            && maximum < known
        {
            self.maxima.insert(temporary, maximum);
            self.log.push(Undo::Maximum(temporary, known));
        }
    }

    /// Learns the bounds that follow from `condition` having this `outcome`.
    pub fn assume(&mut self, mut condition: Operand, mut outcome: bool) {
        while let Some(Expression { op, ty, operands: [a, b, _], .. }) = self.definition(condition) {
            match (op, ty, outcome) {
                (Op::Not, ..) => (condition, outcome) = (a, !outcome),
                (Op::Less, Type::U32, true) => return self.bound(a, self.maximum(b).saturating_sub(1)),
                (Op::Less, Type::U32, false) => return self.bound(b, self.maximum(a)),
                (Op::LessOrEqual, Type::U32, true) => return self.bound(a, self.maximum(b)),
                (Op::LessOrEqual, Type::U32, false) => return self.bound(b, self.maximum(a).saturating_sub(1)),
                _ => return,
            }
        }
    }
}
