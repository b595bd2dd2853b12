//! Removes statements whose results nothing needs, by backward liveness, and sets to zero each register that could
//! be read before it is assigned.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::error::within;
use crate::ir::{Coherence, Label, Operand, Region, Register, Statement};
use crate::kernel::Kernel;

type Live = FxHashSet<Register>;

/// Each branch copies what is live, and a chain of assignments in a loop takes a walk for each link. Either can make
/// the work grow with the square of the kernel, so it is limited, to about a second. The unit is one register copied.
const MAX_WORK: u32 = 500_000_000;
const WORK_OF_A_STATEMENT: u64 = 8;

pub(super) fn run(kernel: &mut Kernel) -> Result<(), Error> {
    let mut pass = Liveness { sanitised: kernel.sanitised, changed: true, ..Liveness::default() };
    while std::mem::take(&mut pass.changed) {
        pass.walk(&mut kernel.body);
        within(pass.work, MAX_WORK, "steps in finding which values are live")?;
    }
    (pass.removing, pass.work) = (true, 0);
    let mut unassigned: Vec<Register> = pass.walk(&mut kernel.body).into_iter().collect();
    unassigned.sort_by_key(|register| register.index);
    kernel.body.splice(0..0, unassigned.into_iter().map(|register| Statement::copy(register, Operand::ZERO)));
    Ok(())
}

#[derive(Default)]
struct Liveness {
    /// The sanitiser must see reads whose values are never used.
    sanitised: bool,
    /// What is live at the end of each enclosing block and loop.
    at_label: FxHashMap<Label, Live>,
    /// What is live at the head of each loop, in the order of a walk. These grow until they settle.
    at_head: Vec<Live>,
    loops_seen: usize,
    changed: bool,
    removing: bool,
    work: u64,
}

impl Liveness {
    fn walk(&mut self, body: &mut Vec<Statement>) -> Live {
        self.loops_seen = 0;
        let mut live = Live::default();
        self.body(body, &mut live);
        live
    }

    /// Turns what is `live` after `body` into what is live before it. Returns whether any of `body` is needed.
    fn body(&mut self, body: &mut Vec<Statement>, live: &mut Live) -> bool {
        let mut needed: Vec<bool> = body.iter_mut().rev().map(|statement| self.statement(statement, live)).collect();
        let any = needed.contains(&true);
        if self.removing {
            body.retain(|_| needed.pop() == Some(true));
        }
        any
    }

    fn statement(&mut self, statement: &mut Statement, live: &mut Live) -> bool {
        if self.work > MAX_WORK.into() {
            return true;
        }
        let copies_live = matches!(statement, Statement::Exit(_)) || statement.bodies_mut().next().is_some();
        self.work += WORK_OF_A_STATEMENT + if copies_live { live.capacity() as u64 } else { 0 };
        let needed = match statement {
            Statement::If { then, otherwise, .. } => {
                let mut live_otherwise = live.clone();
                let needed = self.body(then, live) | self.body(otherwise, &mut live_otherwise);
                live.extend(live_otherwise);
                needed
            }
            Statement::Block { label, body } => {
                self.at_label.insert(*label, live.clone());
                let needed = self.body(body, live);
                self.at_label.remove(label);
                needed
            }
            Statement::Loop { label, body, .. } => {
                self.repeat(*label, body, live);
                true
            }
            Statement::Exit(label) => {
                live.clone_from(&self.at_label[label]);
                true
            }
            Statement::Load { results, access } => {
                let used = results.iter().flatten().any(|result| live.contains(result));
                if used && self.removing {
                    results.iter_mut().for_each(|result| *result = result.filter(|result| live.contains(result)));
                }
                let watched = self.sanitised && matches!(access.region, Region::Buffer(_) | Region::Shared(_));
                used || watched || access.coherence == Coherence::Atomic
            }
            Statement::Compute { result, .. }
            | Statement::Input { result, .. }
            | Statement::ActiveLanes { result }
            | Statement::Ballot { result, .. }
            | Statement::WideBallot { result, .. }
            | Statement::WideShuffle { result, .. }
            | Statement::Shuffle { result, .. } => live.contains(result),
            _ => true,
        };
        if needed {
            statement.for_each_result(|result| _ = live.remove(result));
            statement.for_each_operand(|operand| live.extend(operand.register()));
        }
        needed
    }

    fn repeat(&mut self, label: Label, body: &mut Vec<Statement>, live: &mut Live) {
        let number = self.loops_seen;
        self.loops_seen += 1;
        if number == self.at_head.len() {
            self.at_head.push(Live::default());
        }
        self.at_label.insert(label, std::mem::replace(live, self.at_head[number].clone()));
        self.body(body, live);
        self.at_label.remove(&label);
        if live.len() > self.at_head[number].len() {
            self.at_head[number].clone_from(live);
            self.changed = true;
        }
    }
}
