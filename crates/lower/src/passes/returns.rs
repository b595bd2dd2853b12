//! Marks the points after which an invocation has no further effect, in kernels with subgroup operations and barriers.
//!
//! `masks` sends a lane that returns through the vote at the end of each enclosing construct. On a GPU it would wait
//! there for lanes that wait for it at a barrier. A lane that has exited holds up neither, and votes false.
//!
//! The SPIR-V optimiser turns a return into a flag and a chain of breaks, so a return is found by following the code.

use rustc_hash::FxHashMap;

use crate::ir::{Coherence, Label, Operand, Register, Statement};
use crate::kernel::Kernel;

/// The most statements that are followed from one place.
const LONGEST_WAY_OUT: usize = 1000;

/// Returns whether it marked any place.
pub(super) fn run(kernel: &mut Kernel) -> bool {
    let has = |test: fn(&Statement) -> bool| kernel.body.iter().any(|statement| statement.contains(&test));
    if !has(|it| matches!(it, Statement::Barrier { .. })) || !has(|it| matches!(it, Statement::ActiveLanes { .. })) {
        return false;
    }
    mark(&mut kernel.body, None)
}

/// What is left to run of one body, and of those around it.
#[derive(Clone, Copy)]
struct Remainder<'a> {
    statements: &'a [Statement],
    outer: Option<&'a Enclosing<'a>>,
}

/// The construct that holds a body.
struct Enclosing<'a> {
    label: Option<Label>,
    is_loop: bool,
    after: Remainder<'a>,
}

impl<'a> Enclosing<'a> {
    fn new(statement: &Statement, after: Remainder<'a>) -> Self {
        match *statement {
            Statement::Block { label, .. } => Self { label: Some(label), is_loop: false, after },
            Statement::Loop { label, .. } => Self { label: Some(label), is_loop: true, after },
            _ => Self { label: None, is_loop: false, after },
        }
    }
}

fn mark(body: &mut [Statement], outer: Option<&Enclosing<'_>>) -> bool {
    let (mut statements, mut is_marked) = (body, false);
    while let [statement, later @ ..] = statements {
        let enclosing = Enclosing::new(statement, Remainder { statements: later, outer });
        let diverges = matches!(statement, Statement::If { uniform: false, .. });
        for inner in statement.bodies_mut() {
            is_marked |= mark(inner, Some(&enclosing));
            // The assignments just before the exit say where it leads.
            let end = inner.len() - usize::from(matches!(inner.last(), Some(Statement::Exit(_))));
            let start = inner[..end].iter().rposition(|it| !is_unobservable(it)).map_or(0, |last| last + 1);
            let way_out = Remainder { statements: &inner[start..], outer: Some(&enclosing) };
            if (diverges || end < inner.len()) && Walk::default().reaches_the_end(way_out) {
                inner.insert(end, Statement::Retire);
                is_marked = true;
            }
        }
        statements = later;
    }
    is_marked
}

/// True if the statement has no effect that another invocation could observe.
fn is_unobservable(statement: &Statement) -> bool {
    match statement {
        Statement::Compute { .. } | Statement::Input { .. } => true,
        Statement::Load { access, .. } => access.coherence != Coherence::Atomic,
        _ => false,
    }
}

/// Follows one invocation, knowing only the constants that it assigns on the way.
#[derive(Default)]
struct Walk {
    known: FxHashMap<Register, u64>,
    steps: usize,
}

impl Walk {
    fn reaches_the_end(&mut self, mut place: Remainder<'_>) -> bool {
        while self.steps < LONGEST_WAY_OUT {
            self.steps += 1;
            let [statement, later @ ..] = place.statements else {
                match place.outer {
                    Some(enclosing) if !enclosing.is_loop => place = enclosing.after,
                    outer => return outer.is_none(),
                }
                continue;
            };
            place.statements = later;
            let inner = match statement {
                Statement::Exit(label) => {
                    let mut around = std::iter::successors(place.outer, |enclosing| enclosing.after.outer);
                    place = around.find(|it| it.label == Some(*label)).expect("an exit has its construct").after;
                    continue;
                }
                Statement::If { condition, then, otherwise, .. } => match self.read(*condition).constant() {
                    Some(0) => otherwise,
                    Some(_) => then,
                    None => return false,
                },
                Statement::Block { body, .. } => body,
                _ if is_unobservable(statement) => {
                    self.assign(statement.clone());
                    continue;
                }
                _ => return false,
            };
            let enclosing = Enclosing::new(statement, place);
            return self.reaches_the_end(Remainder { statements: inner, outer: Some(&enclosing) });
        }
        false
    }

    fn read(&self, operand: Operand) -> Operand {
        let known = operand.register().and_then(|register| self.known.get(&register));
        known.map_or(operand, |&bits| Operand::Constant(bits))
    }

    fn assign(&mut self, mut statement: Statement) {
        statement.for_each_operand(|operand| *operand = self.read(*operand));
        statement.for_each_result(|result| _ = self.known.remove(result));
        if let Statement::Compute { result, expression } = statement {
            self.known.extend(expression.fold().map(|bits| (result, bits)));
        }
    }
}
