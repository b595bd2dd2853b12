//! Computes which lanes reach each subgroup operation together.
//!
//! CUDA's `activemask` only tells which lanes happen to be converged, so the exact mask is kept in a register.
//! A *frame* is an `If`, `Block` or `Loop`. It is *live* if it contains a subgroup operation, and *tracked* if it is
//! live, or if its parent is live and an exit escapes past its end.
//!
//! 1. The mask starts as the lanes that exist: a workgroup's last subgroup may be short.
//! 2. Entering a tracked frame saves the mask, and a live `If` splits it with a ballot.
//! 3. No exit skips a tracked frame's end. It notes its target's depth in `escape` and goes to that end.
//! 4. There all the saved lanes vote: those that stay are the new mask, and the others go on to the parent's end.

use crate::ir::{Builder, Class, Label, Operand, Register, SUBGROUP_SIZE, Statement, Type, Value, visit_mut};
use crate::kernel::Kernel;

/// The value of `escape` in a lane that is not leaving a frame.
const STAYING: u32 = u32::MAX;

/// Returns whether the kernel has subgroup operations. `lanes_retire` if it has a [`Statement::Retire`].
pub(super) fn run(kernel: &mut Kernel, builder: &Builder, lanes_retire: bool) -> bool {
    if !kernel.body.iter().any(is_live) {
        return false;
    }
    let [mask, escape] = [(); 2].map(|()| builder.register(Class::Bits32));
    let body = std::mem::take(&mut kernel.body);
    (kernel.body, ()) = builder.capture(|| {
        let short = kernel.invocations() % SUBGROUP_SIZE;
        let is_last = builder.local_index(kernel.workgroup_size).ge(kernel.invocations() - short);
        let last_lanes = if short == 0 { u32::MAX } else { (1 << short) - 1 };
        builder.assign(mask, is_last.select(builder.u32(last_lanes), u32::MAX));
        builder.assign(escape, builder.u32(STAYING));
        Masks { builder, mask, escape, lanes_retire, frames: Vec::new() }.live_body(body);
    });
    true
}

fn is_live(statement: &Statement) -> bool {
    statement.contains(&|inner| matches!(inner, Statement::ActiveLanes { .. }))
}

struct Frame {
    /// The label that the frame's own statement carries.
    label: Option<Label>,
    /// Where lanes that leave it meet.
    end: Label,
}

struct Masks<'b> {
    builder: &'b Builder,
    mask: Register,
    escape: Register,
    lanes_retire: bool,
    /// The enclosing tracked frames, outermost first. A frame's depth is its place here.
    frames: Vec<Frame>,
}

impl<'b> Masks<'b> {
    fn live_body(&mut self, body: Vec<Statement>) {
        for mut statement in body {
            match &mut statement {
                Statement::ActiveLanes { result } => self.builder.assign(*result, self.mask),
                Statement::Exit(label) => self.builder.extend(self.exit(*label)),
                // The common `if (c) break;` needs one ballot and no frame.
                Statement::If { condition, then, otherwise, .. }
                    if otherwise.is_empty() && matches!(then[..], [Statement::Exit(_)]) =>
                {
                    let staying = !self.builder.value(*condition, Type::Bool);
                    self.builder
                        .assign(self.mask, self.builder.ballot(staying, self.builder.value(self.mask, Type::U32)));
                    self.redirect_exits(then);
                    self.builder.emit(statement);
                }
                Statement::If { uniform: true, .. } => {
                    visit_mut(std::slice::from_mut(&mut statement), &mut |inner| {
                        if let Statement::ActiveLanes { result } = *inner {
                            *inner = Statement::copy(result, self.mask.into());
                        }
                    });
                    self.builder.emit(statement);
                }
                _ => self.frame(statement),
            }
        }
    }

    fn frame(&mut self, mut statement: Statement) {
        let builder = self.builder;
        let live = is_live(&statement);
        let escapes = statement.contains(&|inner| matches!(inner, Statement::Exit(to) if self.depth_of(*to).is_some()));
        if !live && !escapes {
            return builder.emit(statement);
        }
        let saved = builder.define(Type::U32, |result| Statement::copy(result, self.mask.into()));
        let label = match statement {
            Statement::Block { label, .. } | Statement::Loop { label, .. } => Some(label),
            _ => None,
        };
        let end = builder.label();
        self.frames.push(Frame { label, end });
        match &mut statement {
            Statement::If { condition, then, otherwise, .. } if live => {
                let condition = builder.value(*condition, Type::Bool);
                let taking = builder.ballot(condition, saved);
                // A lane that has retired may still be among the saved ones, and takes neither arm.
                let others = if self.lanes_retire { builder.ballot(!condition, saved) } else { taking ^ saved };
                for (arm, lanes) in [(then, taking), (otherwise, others)] {
                    arm.insert(0, Statement::copy(self.mask, lanes.operand));
                    self.rewrite_live(arm);
                }
            }
            _ if live => statement.bodies_mut().for_each(|body| self.rewrite_live(body)),
            _ => statement.bodies_mut().for_each(|body| self.redirect_exits(body)),
        }
        self.frames.pop();
        builder.emit(Statement::Block { label: end, body: vec![statement] });
        self.end_frame(saved, escapes);
    }

    fn end_frame(&self, saved: Value<'b>, escapes: bool) {
        let builder = self.builder;
        match self.frames.last() {
            Some(parent) if escapes => {
                let staying = builder.value(self.escape, Type::U32).ge(self.frames.len() as u32);
                builder.assign(self.mask, builder.ballot(staying, saved));
                builder.emit(Statement::when((!staying).operand, vec![Statement::Exit(parent.end)]));
            }
            _ => builder.assign(self.mask, saved),
        }
        builder.assign(self.escape, builder.u32(STAYING));
    }

    fn rewrite_live(&mut self, body: &mut Vec<Statement>) {
        (*body, ()) = self.builder.capture(|| self.live_body(std::mem::take(body)));
    }

    fn redirect_exits(&self, body: &mut Vec<Statement>) {
        body.iter_mut().flat_map(Statement::bodies_mut).for_each(|inner| self.redirect_exits(inner));
        if let Some(&Statement::Exit(label)) = body.last() {
            body.pop();
            body.extend(self.exit(label));
        }
    }

    fn depth_of(&self, label: Label) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.label == Some(label))
    }

    /// What an exit from the innermost tracked frame, or from within it, becomes.
    fn exit(&self, label: Label) -> Vec<Statement> {
        match (self.depth_of(label), self.frames.last()) {
            (Some(depth), Some(innermost)) if innermost.label != Some(label) => {
                vec![Statement::copy(self.escape, Operand::Constant(depth as u64)), Statement::Exit(innermost.end)]
            }
            _ => vec![Statement::Exit(label)],
        }
    }
}
