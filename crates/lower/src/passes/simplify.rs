//! The simplifier: one forward pass that propagates copies and constants, eliminates common subexpressions, removes the
//! bounds checks that it can prove, and unrolls loops.
//!
//! Each result goes to a new temporary and is then copied to its original register. Later reads use the temporary for
//! as long as the register is known to hold it, so `dead_code` finds most of the copies unused.

use super::algebra;
use super::facts::{Facts, Mark};
use crate::ir::{
    Access, Builder, Expression, Input, Label, Op, Operand, Register, Statement, Type, Unroll, block, exits_to,
    never_falls_through, visit_mut,
};
use crate::kernel::Kernel;

/// Statements that may be visited to unroll one loop, nested loops included.
const SMALL_LOOP_BUDGET: usize = 600;
const REQUESTED_LOOP_BUDGET: usize = 20_000;
/// No loop is unrolled once this many statements have been visited in all.
const KERNEL_BUDGET: usize = 500_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loops {
    Keep,
    Unroll,
}

pub(super) fn run(kernel: &mut Kernel, builder: &Builder, loops: Loops) {
    let mut simplifier = Simplifier {
        builder,
        workgroup_size: kernel.workgroup_size,
        loops,
        facts: Facts::default(),
        assigned: Vec::new(),
        visited: 0,
        deadline: usize::MAX,
    };
    kernel.body = builder.capture(|| simplifier.body(&mut kernel.body)).0;
}

/// How a run of statements ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    FallsThrough,
    Exits,
    /// An enclosing attempt to unroll ran out of budget, and will discard what was emitted.
    Abandoned,
}

struct Simplifier<'b> {
    builder: &'b Builder,
    workgroup_size: [u32; 3],
    loops: Loops,
    facts: Facts,
    /// Every assignment to an original register so far, in order.
    assigned: Vec<Register>,
    visited: usize,
    /// The value of `visited` at which the innermost attempt to unroll gives up.
    deadline: usize,
}

/// The start of a construct.
#[derive(Clone, Copy)]
struct Entry {
    facts: Mark,
    assigned: usize,
}

impl Simplifier<'_> {
    /// Emits the simpler form of `body`, which is left as it was.
    fn body(&mut self, body: &mut [Statement]) -> Flow {
        for statement in body {
            self.visited += 1;
            let flow = if self.visited > self.deadline { Flow::Abandoned } else { self.statement(statement) };
            if flow != Flow::FallsThrough {
                return flow;
            }
        }
        Flow::FallsThrough
    }

    fn statement(&mut self, statement: &mut Statement) -> Flow {
        match statement {
            Statement::If { condition, uniform, then, otherwise } => self.branch(*condition, *uniform, then, otherwise),
            Statement::Block { label, body } => {
                let entry = self.enter();
                let (body, flow) = self.builder.capture(|| self.body(body));
                self.end_block(entry, *label, body, flow)
            }
            Statement::Loop { label, unroll, site, body } => self.unroll(*label, *unroll, body).unwrap_or_else(|| {
                visit_mut(body, &mut |inner| inner.for_each_result(|result| self.facts.forget(*result)));
                let entry = self.enter();
                let (body, flow) = self.builder.capture(|| self.body(body));
                self.builder.emit(Statement::Loop { label: *label, unroll: *unroll, site: *site, body });
                self.merge(entry);
                if flow == Flow::Abandoned { flow } else { Flow::FallsThrough }
            }),
            Statement::Exit(label) => {
                self.builder.emit(Statement::Exit(*label));
                Flow::Exits
            }
            _ => {
                self.instruction(statement.clone());
                Flow::FallsThrough
            }
        }
    }

    fn enter(&self) -> Entry {
        Entry { facts: self.facts.mark(), assigned: self.assigned.len() }
    }

    /// Keeps only what holds on every path from `entry` to here.
    fn merge(&mut self, entry: Entry) {
        self.facts.restore(entry.facts);
        self.assigned[entry.assigned..].iter().for_each(|register| self.facts.forget(*register));
    }

    fn end_block(&mut self, entry: Entry, label: Label, mut body: Vec<Statement>, mut flow: Flow) -> Flow {
        if body.pop_if(|last| matches!(last, Statement::Exit(target) if *target == label)).is_some() {
            flow = Flow::FallsThrough;
        }
        if flow != Flow::Abandoned && body.iter().any(|statement| exits_to(statement, label)) {
            self.merge(entry);
            flow = Flow::FallsThrough;
        }
        self.builder.extend(block(label, body));
        flow
    }

    fn branch(
        &mut self,
        condition: Operand,
        uniform: bool,
        then: &mut [Statement],
        otherwise: &mut [Statement],
    ) -> Flow {
        let condition = self.read(condition);
        if let Some(holds) = condition.constant() {
            return self.body(if holds != 0 { then } else { otherwise });
        }
        if never_falls_through(then) {
            return self.early_exit(condition, then, otherwise);
        }
        if never_falls_through(otherwise) {
            let opposite = self.compute(Expression::new(Op::Not, Type::Bool, &[condition]));
            return self.early_exit(opposite, otherwise, then);
        }
        let entry = self.enter();
        let (then, then_flow) = self.arm(condition, true, then);
        let (otherwise, otherwise_flow) = self.arm(condition, false, otherwise);
        self.builder.emit(Statement::If { condition, uniform, then, otherwise });
        self.merge(entry);
        match (then_flow, otherwise_flow) {
            (Flow::Abandoned, _) | (_, Flow::Abandoned) => Flow::Abandoned,
            (Flow::Exits, Flow::Exits) => Flow::Exits,
            _ => Flow::FallsThrough,
        }
    }

    /// Emits `if condition { leaving } staying`, which keeps all that is known before and within `staying`.
    fn early_exit(&mut self, condition: Operand, leaving: &mut [Statement], staying: &mut [Statement]) -> Flow {
        let (leaving, flow) = self.arm(condition, true, leaving);
        self.builder.emit(Statement::when(condition, leaving));
        self.facts.assume(condition, false);
        if flow == Flow::Abandoned { flow } else { self.body(staying) }
    }

    fn arm(&mut self, condition: Operand, outcome: bool, body: &mut [Statement]) -> (Vec<Statement>, Flow) {
        let mark = self.facts.mark();
        self.facts.assume(condition, outcome);
        let arm = self.builder.capture(|| self.body(body));
        self.facts.restore(mark);
        arm
    }

    /// Emits one iteration after another, until one is certain to exit. Emits nothing if that does not happen within
    /// the budget.
    fn unroll(&mut self, label: Label, hint: Unroll, body: &mut [Statement]) -> Option<Flow> {
        let budget = match hint {
            _ if self.loops == Loops::Keep || self.visited > KERNEL_BUDGET || body.is_empty() => return None,
            Unroll::Never => return None,
            Unroll::IfSmall => SMALL_LOOP_BUDGET,
            Unroll::Requested => REQUESTED_LOOP_BUDGET,
        };
        let (entry, outer_deadline) = (self.enter(), self.deadline);
        self.deadline = outer_deadline.min(self.visited + budget);
        let (turns, flow) = self.builder.capture(|| {
            loop {
                let flow = self.body(body);
                if flow != Flow::FallsThrough {
                    break flow;
                }
            }
        });
        self.deadline = outer_deadline;
        if flow == Flow::Abandoned {
            self.facts.restore(entry.facts);
            self.assigned.truncate(entry.assigned);
            return None;
        }
        Some(self.end_block(entry, label, turns, flow))
    }

    fn instruction(&mut self, mut statement: Statement) {
        statement.for_each_operand(|operand| *operand = self.read(*operand));
        if let Some(access) = statement.access_mut() {
            if access.guard == Operand::FALSE {
                return statement.for_each_result(|result| self.write(*result, Operand::ZERO));
            }
            fold_constant_terms(access);
        }
        let mut maximum = u32::MAX;
        match statement {
            Statement::Compute { result, expression } => {
                let value = self.compute(expression);
                return self.write(result, value);
            }
            Statement::CheckIndex { index, length: Operand::Constant(length), .. }
                if u64::from(self.facts.maximum(index)) < length =>
            {
                return;
            }
            Statement::Input { result, input: Input::LocalId(axis) } => match self.workgroup_size[axis] {
                1 => return self.write(result, Operand::ZERO),
                size => maximum = size - 1,
            },
            _ => {}
        }
        let mut renamed = Vec::new();
        statement.for_each_result(|result| {
            let temporary = self.builder.register(result.class);
            renamed.push((std::mem::replace(result, temporary), temporary));
        });
        self.builder.emit(statement);
        for (original, temporary) in renamed {
            self.facts.bound(temporary.into(), maximum);
            self.write(original, temporary.into());
        }
    }

    fn compute(&mut self, expression: Expression) -> Operand {
        let expression = algebra::canonical(expression, &self.facts);
        if let Some(value) = algebra::identity(&expression, &self.facts) {
            return value;
        }
        let temporary = self.facts.computed(&expression).unwrap_or_else(|| {
            let result = self.builder.register(expression.result_type().class());
            self.builder.emit(Statement::Compute { result, expression });
            self.facts.define(result, expression);
            result
        });
        if let Some(maximum) = algebra::maximum(&expression, &self.facts) {
            self.facts.bound(temporary.into(), maximum);
        }
        temporary.into()
    }

    /// The constant or temporary that holds an original operand's value here.
    fn read(&mut self, operand: Operand) -> Operand {
        let Operand::Register(original) = operand else { return operand };
        self.facts.held(original).unwrap_or_else(|| {
            let snapshot = self.builder.register(original.class);
            self.builder.assign(snapshot, original);
            self.facts.hold(original, snapshot.into());
            snapshot.into()
        })
    }

    fn write(&mut self, original: Register, value: Operand) {
        self.builder.assign(original, value);
        self.facts.hold(original, value);
        self.assigned.push(original);
    }
}

/// PTX takes only signed 32-bit offsets, so a term that would pass that stays a term.
fn fold_constant_terms(access: &mut Access) {
    access.terms.retain(|term| {
        let sum = term.index.constant().map(|index| u64::from(access.offset) + index * u64::from(term.stride));
        let folded = sum.and_then(|sum| i32::try_from(sum).ok());
        access.offset = folded.map_or(access.offset, i32::cast_unsigned);
        folded.is_none()
    });
}
