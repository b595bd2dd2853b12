//! Flattens the IR's tree to a list of steps, so that a subgroup can stop at a barrier and resume later.
//!
//! Control flow needs no stack. Each construct has a *slot*: a mask of the lanes that wait at its end. Lanes are parked
//! in a slot, and resumed from it; whenever none is left running, the subgroup skips to the next resumption.

use fearless_simd::Level;
use rustc_hash::FxHashMap;

use super::registers::Rows;
use crate::ir::{
    Access, AtomicOp, Class, Coherence, Label, MemoryKind, Operand, Region, Scope, ShuffleMode, SiteId, Statement, Type,
};
use crate::lanes::{Computation, computation};

/// One instruction of the interpreter. Fields of type `usize` are row indices, unless their names say otherwise.
pub(super) enum Step {
    Compute(Computation),
    Load {
        results: Vec<Option<usize>>,
        address: Address,
    },
    Store {
        values: Vec<usize>,
        address: Address,
    },
    Atomic(Atomic),
    CheckIndex {
        index: usize,
        length: usize,
        site: SiteId,
    },
    Ballot {
        result: usize,
        condition: usize,
        lanes: usize,
    },
    Shuffle {
        result: usize,
        value: usize,
        mode: ShuffleMode,
        source: usize,
        lanes: usize,
    },
    WideBallot {
        result: usize,
        condition: usize,
    },
    WideShuffle {
        result: usize,
        value: usize,
        source: usize,
    },
    Release(MemoryKind),
    Print {
        message: usize,
        /// Each value's row, and whether it takes two.
        values: Vec<(usize, bool)>,
    },
    SubgroupBarrier {
        lanes: usize,
    },
    Barrier {
        site: SiteId,
    },
    Fence(Scope),
    /// Parks the running lanes in which `condition` equals `when`.
    Park {
        slot: usize,
        condition: usize,
        when: bool,
        skip_to: usize,
    },
    Resume {
        slot: usize,
        skip_to: usize,
    },
    Repeat {
        head: usize,
        site: SiteId,
    },
}

pub(super) struct Atomic {
    pub result: usize,
    pub op: AtomicOp,
    pub ty: Type,
    pub value: usize,
    pub expected: usize,
    pub address: Address,
}

/// An [`Access`], with rows for its operands.
pub(crate) struct Address {
    pub region: Region,
    pub offset: u32,
    /// Each index's row, and its stride.
    pub terms: Vec<(usize, u32)>,
    pub width: u32,
    pub guard: Option<usize>,
    pub is_atomic: bool,
    pub site: SiteId,
}

pub(super) struct Code {
    pub steps: Vec<Step>,
    pub slots: usize,
    pub rows: Rows,
    pub level: Level,
    labels: FxHashMap<Label, usize>,
}

impl Code {
    pub fn new(mut body: Vec<Statement>, buffers: usize) -> Self {
        let rows = Rows::allocate(&mut body, buffers);
        let mut code = Self { steps: Vec::new(), slots: 0, rows, level: Level::new(), labels: FxHashMap::default() };
        code.body(&body, None);
        code
    }

    /// Appends the steps of `body` and then `last`. When no lane is left running, they skip to what follows.
    fn body(&mut self, body: &[Statement], last: Option<Step>) {
        let mut skipping = Vec::new();
        for statement in body {
            if self.construct(statement) {
                skipping.push(self.steps.len() - 1);
            } else {
                let step = self.step(statement);
                self.steps.extend(step);
            }
        }
        if let Some(last) = last {
            skipping.push(self.steps.len());
            self.steps.push(last);
        }
        let end = self.steps.len();
        skipping.into_iter().for_each(|step| self.skip(step, end));
    }

    fn skip(&mut self, step: usize, to: usize) {
        if let Step::Park { skip_to, .. } | Step::Resume { skip_to, .. } = &mut self.steps[step] {
            *skip_to = to;
        }
    }

    fn slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    fn park(&mut self, slot: usize, condition: Operand, when: bool) -> Step {
        Step::Park { slot, condition: self.rows.of(condition), when, skip_to: 0 }
    }

    /// Appends a control-flow statement, whose last step may leave no lane running. Returns false for any other
    /// statement.
    fn construct(&mut self, statement: &Statement) -> bool {
        let last = match statement {
            Statement::Exit(label) => self.park(self.labels[label], Operand::TRUE, true),
            Statement::If { condition, then, otherwise, .. } => match (&then[..], &otherwise[..]) {
                ([Statement::Exit(label)], []) => self.park(self.labels[label], *condition, true),
                _ => self.branch(*condition, then, otherwise),
            },
            Statement::Block { label, body } => self.labelled(*label, body, None),
            Statement::Loop { label, body, site, .. } => {
                self.labelled(*label, body, Some(Step::Repeat { head: self.steps.len(), site: *site }))
            }
            _ => return false,
        };
        self.steps.push(last);
        true
    }

    fn labelled(&mut self, label: Label, body: &[Statement], last: Option<Step>) -> Step {
        let slot = self.slot();
        let outer = self.labels.insert(label, slot);
        self.body(body, last);
        self.labels.extend(outer.map(|outer| (label, outer)));
        Step::Resume { slot, skip_to: 0 }
    }

    fn branch(&mut self, condition: Operand, then: &[Statement], otherwise: &[Statement]) -> Step {
        let (slot, start) = (self.slot(), self.steps.len());
        let split = self.park(slot, condition, false);
        self.steps.push(split);
        let end = (!otherwise.is_empty()).then(|| self.slot());
        let finish = end.map(|end| self.park(end, Operand::TRUE, true));
        self.body(then, finish);
        let second_arm = self.steps.len();
        self.skip(start, second_arm);
        if end.is_some() {
            self.steps.push(Step::Resume { slot, skip_to: 0 });
            self.body(otherwise, None);
            self.skip(second_arm, self.steps.len());
        }
        Step::Resume { slot: end.unwrap_or(slot), skip_to: 0 }
    }

    fn step(&mut self, statement: &Statement) -> Option<Step> {
        let rows = &mut self.rows;
        Some(match *statement {
            Statement::Input { .. } | Statement::Retire => return None,
            Statement::Compute { result, expression } => {
                let operands = expression.operands.map(|operand| rows.of(operand));
                Step::Compute(computation(self.level, expression.op, expression.ty, rows.of(result), operands))
            }
            Statement::Load { ref results, ref access } => Step::Load {
                results: results.iter().map(|result| result.map(|result| rows.of(result))).collect(),
                address: Address::new(access, rows),
            },
            Statement::Store { ref values, ref access } => Step::Store {
                values: values.iter().map(|&value| rows.of(value)).collect(),
                address: Address::new(access, rows),
            },
            Statement::Atomic { result, op, ty, value, ref access } => Step::Atomic(Atomic {
                result: rows.of(result),
                op,
                ty,
                value: rows.of(value),
                expected: rows.of(if let AtomicOp::CompareExchange(expected) = op { expected } else { value }),
                address: Address::new(access, rows),
            }),
            Statement::CheckIndex { index, length, site } => {
                Step::CheckIndex { index: rows.of(index), length: rows.of(length), site }
            }
            Statement::Ballot { result, condition, lanes } => {
                Step::Ballot { result: rows.of(result), condition: rows.of(condition), lanes: rows.of(lanes) }
            }
            Statement::Shuffle { result, value, mode, source, lanes } => {
                let [result, value, source, lanes] = [result.into(), value, source, lanes].map(|row| rows.of(row));
                Step::Shuffle { result, value, mode, source, lanes }
            }
            Statement::WideBallot { result, condition } => {
                Step::WideBallot { result: rows.of(result), condition: rows.of(condition) }
            }
            Statement::WideShuffle { result, value, source } => {
                Step::WideShuffle { result: rows.of(result), value: rows.of(value), source: rows.of(source) }
            }
            Statement::Release(kind) => Step::Release(kind),
            Statement::Print { message, ref values } => {
                // A constant always has a row for its high word.
                let is_wide = |value: Operand| value.register().is_none_or(|register| register.class == Class::Bits64);
                Step::Print { message, values: values.iter().map(|&value| (rows.of(value), is_wide(value))).collect() }
            }
            Statement::SubgroupBarrier { lanes } => Step::SubgroupBarrier { lanes: rows.of(lanes) },
            Statement::Barrier { site } => Step::Barrier { site },
            Statement::Fence(scope) => Step::Fence(scope),
            _ => unreachable!("masks are explicit by now, and `construct` takes the rest"),
        })
    }
}

impl Address {
    fn new(access: &Access, rows: &mut Rows) -> Self {
        Self {
            region: access.region,
            offset: access.offset,
            terms: access.terms.iter().map(|term| (rows.of(term.index), term.stride)).collect(),
            width: access.width,
            guard: (access.guard != Operand::TRUE).then(|| rows.of(access.guard)),
            is_atomic: access.coherence == Coherence::Atomic,
            site: access.site,
        }
    }
}
