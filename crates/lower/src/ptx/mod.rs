//! Prints the IR as PTX.
//!
//! No text from the module, such as a name, is copied into the PTX.

mod arguments;
mod compute;
mod memory;

use std::ffi::CStr;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::ir::{Class, Input, Label, Operand, Register, Scope, ShuffleMode, Statement, Type};
use crate::kernel::{Kernel, REGION_ALIGNMENT};
use arguments::{BUFFER_PARAMETER, LENGTH_OFFSET};
pub use arguments::{PtxArguments, PtxBuffer, PtxVariant};

/// The name of the kernel in its PTX module.
pub const PTX_ENTRY: &CStr = c"drypoint_kernel";

const AXES: [char; 3] = ['x', 'y', 'z'];

/// Appends one line of PTX.
macro_rules! emit {
    ($printer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $printer.instruction(&line)
    }};
}
use emit;

impl Kernel {
    /// A PTX module for any GPU from Volta on, whose one entry is [`PTX_ENTRY`].
    ///
    /// # Panics
    /// If the kernel was lowered for subgroups of another size than 32, and uses them.
    pub fn ptx(&self, variant: PtxVariant) -> String {
        let mut printer = Printer {
            kernel: self,
            variant,
            text: String::new(),
            numbers: Default::default(),
            labels: FxHashMap::default(),
            places: 0,
        };
        emit!(printer, "setp.eq.u32 %true, 0, 0");
        emit!(printer, "setp.ne.u32 %false, 0, 0");
        for buffer in (0..self.buffers.len()).filter(|&buffer| !variant.has_values_of(buffer)) {
            emit!(printer, "ld.param.u64 %buffer{buffer}, [arguments+{}]", buffer * BUFFER_PARAMETER);
            emit!(printer, "cvta.to.global.u64 %buffer{buffer}, %buffer{buffer}");
        }
        printer.body(&self.body);
        let mut module = String::new();
        printer.write_module(&mut module).expect("a string takes any text");
        module
    }
}

struct Printer<'k> {
    kernel: &'k Kernel,
    variant: PtxVariant,
    text: String,
    /// For each class, the number under which each register is printed.
    numbers: [FxHashMap<u32, usize>; 3],
    /// The place at which each enclosing block or loop ends.
    labels: FxHashMap<Label, usize>,
    places: usize,
}

impl Printer<'_> {
    fn write_module(&self, out: &mut String) -> std::fmt::Result {
        let (kernel, align) = (self.kernel, format!(".align {REGION_ALIGNMENT} .b8"));
        for (slot, buffer) in kernel.buffers.iter().enumerate() {
            let (at, set, binding) = (slot * BUFFER_PARAMETER, buffer.set, buffer.binding);
            writeln!(out, "// arguments+{at}: set {set}, binding {binding}: .u64 address, .u32 run-time array length")?;
            if let Some(offset) = buffer.image_size {
                let at = kernel.push_constant_offset() + offset as usize;
                writeln!(out, "// arguments+{at}: set {set}, binding {binding}: .u32 width, height and depth")?;
            }
        }
        if kernel.push_constant_size > 0 {
            writeln!(out, "// arguments+{}: push constants", kernel.push_constant_offset())?;
        }
        writeln!(out, ".version 7.0\n.target sm_70\n.address_size 64\n")?;
        for (number, table) in kernel.tables.iter().enumerate() {
            let bytes: Vec<String> = table.iter().map(u8::to_string).collect();
            writeln!(out, ".global {align} table{number}[{}] = {{{}}};", table.len(), bytes.join(", "))?;
        }
        let (name, [x, y, z]) = (PTX_ENTRY.to_string_lossy(), kernel.workgroup_size);
        writeln!(out, ".visible .entry {name}(.param {align} arguments[{}])", kernel.parameter_size(self.variant))?;
        // Without this `ptxas` may use more registers than a large workgroup can have.
        writeln!(out, ".reqntid {x}, {y}, {z}\n{{")?;
        let [predicates, words, doubles] = self.numbers.each_ref().map(|numbers| numbers.len().max(1));
        writeln!(out, "\t.reg .pred %p<{predicates}>, %true, %false, %is_nan;\n\t.reg .b16 %half;")?;
        writeln!(out, "\t.reg .b32 %r<{words}>, %spare32_<4>, %address32;")?;
        writeln!(
            out,
            "\t.reg .b64 %d<{doubles}>, %spare64_<4>, %address64, %buffer<{}>;",
            kernel.buffers.len().max(1)
        )?;
        for (space, sizes) in [("shared", &kernel.shared_sizes), ("local", &kernel.local_sizes)] {
            for (number, size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0) {
                writeln!(out, "\t.{space} {align} {space}{number}[{}];", size.next_multiple_of(REGION_ALIGNMENT))?;
            }
        }
        writeln!(out, "\n{}\tret;\n}}", self.text)
    }

    fn instruction(&mut self, instruction: &str) {
        self.text.extend(["\t", instruction, ";\n"]);
    }

    fn new_place(&mut self) -> usize {
        self.places += 1;
        self.places
    }

    fn mark(&mut self, place: usize) {
        self.text += &format!("$L{place}:\n");
    }

    fn register(&mut self, register: Register) -> String {
        let numbers = &mut self.numbers[register.class as usize];
        let next = numbers.len();
        let prefix = match register.class {
            Class::Bool => "%p",
            Class::Bits32 => "%r",
            Class::Bits64 => "%d",
        };
        format!("{prefix}{}", numbers.entry(register.index).or_insert(next))
    }

    fn operand(&mut self, operand: Operand, ty: Type) -> String {
        match (operand, ty) {
            (Operand::Register(register), _) => self.register(register),
            (Operand::Constant(bits), Type::Bool) => format!("%{}", bits != 0),
            (Operand::Constant(bits), Type::F32) => format!("0f{bits:08X}"),
            (Operand::Constant(bits), Type::F64) => format!("0d{bits:016X}"),
            (Operand::Constant(bits), Type::U64 | Type::S64) => (bits as i64).to_string(),
            (Operand::Constant(bits), _) => (bits as i32).to_string(),
        }
    }

    fn word(&mut self, operand: Operand) -> String {
        self.operand(operand, Type::U32)
    }

    fn predicate(&mut self, operand: Operand) -> String {
        self.operand(operand, Type::Bool)
    }

    fn body(&mut self, body: &[Statement]) {
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::If { condition, then, otherwise, .. } => self.branch(*condition, then, otherwise),
            Statement::Block { label, body } => self.labelled(*label, |this| this.body(body)),
            Statement::Loop { label, body, .. } => self.labelled(*label, |this| this.repeat(body)),
            _ => self.simple(statement),
        }
    }

    fn simple(&mut self, statement: &Statement) {
        match *statement {
            Statement::Compute { result, ref expression } => self.compute(result, expression),
            Statement::Load { ref results, ref access } => self.load(results, access),
            Statement::Store { ref values, ref access } => self.store(values, access),
            Statement::Atomic { result, op, ty, value, ref access } => self.atomic(result, op, ty, value, access),
            Statement::Input { result, input } => {
                let result = self.register(result);
                match input {
                    Input::LocalId(axis) => emit!(self, "mov.u32 {result}, %tid.{}", AXES[axis]),
                    Input::WorkgroupId(axis) => emit!(self, "mov.u32 {result}, %ctaid.{}", AXES[axis]),
                    Input::WorkgroupCount(axis) => emit!(self, "mov.u32 {result}, %nctaid.{}", AXES[axis]),
                    Input::ArrayLength(buffer) => {
                        emit!(self, "ld.param.u32 {result}, [arguments+{}]", buffer * BUFFER_PARAMETER + LENGTH_OFFSET);
                    }
                }
            }
            Statement::Ballot { result, condition, lanes } => {
                let (result, condition, lanes) = (self.register(result), self.predicate(condition), self.word(lanes));
                emit!(self, "vote.sync.ballot.b32 {result}, {condition}, {lanes}");
            }
            Statement::Shuffle { result, value, mode, source, lanes } => {
                let mode = if mode == ShuffleMode::Xor { "bfly" } else { "idx" };
                let [result, value, source, lanes] = [result.into(), value, source, lanes].map(|word| self.word(word));
                emit!(self, "shfl.sync.{mode}.b32 {result}, {value}, {source}, 31, {lanes}");
            }
            Statement::SubgroupBarrier { lanes } => emit!(self, "bar.warp.sync {}", self.word(lanes)),
            Statement::Barrier { .. } => emit!(self, "bar.sync 0"),
            Statement::Fence(Scope::Workgroup) => emit!(self, "fence.acq_rel.cta"),
            Statement::Fence(Scope::Device) => emit!(self, "fence.acq_rel.gpu"),
            Statement::Exit(label) => emit!(self, "bra $L{}", self.labels[&label]),
            Statement::Retire => emit!(self, "exit"),
            Statement::CheckIndex { .. } | Statement::Release(_) | Statement::Print { .. } => {}
            Statement::WideBallot { .. } | Statement::WideShuffle { .. } => {
                unreachable!("only the interpreter takes another size of subgroup")
            }
            Statement::ActiveLanes { .. } | Statement::If { .. } | Statement::Block { .. } | Statement::Loop { .. } => {
                unreachable!("masks are explicit by now, and constructs are not simple")
            }
        }
    }

    fn labelled(&mut self, label: Label, print: impl FnOnce(&mut Self)) {
        let end = self.new_place();
        let outer = self.labels.insert(label, end);
        print(self);
        self.labels.extend(outer.map(|outer| (label, outer)));
        self.mark(end);
    }

    fn branch(&mut self, condition: Operand, then: &[Statement], otherwise: &[Statement]) {
        let condition = self.predicate(condition);
        if let ([Statement::Exit(label)], []) = (then, otherwise) {
            return emit!(self, "@{condition} bra $L{}", self.labels[label]);
        }
        let mut end = self.new_place();
        emit!(self, "@!{condition} bra $L{end}");
        self.body(then);
        if !otherwise.is_empty() {
            let second_arm = std::mem::replace(&mut end, self.new_place());
            emit!(self, "bra $L{end}");
            self.mark(second_arm);
            self.body(otherwise);
        }
        self.mark(end);
    }

    /// A loop whose test comes last closes with one conditional branch, which is the form that `ptxas` unrolls.
    fn repeat(&mut self, body: &[Statement]) {
        let head = self.new_place();
        self.mark(head);
        match body {
            [turn @ .., Statement::If { condition, then, otherwise, .. }]
                if otherwise.is_empty() && matches!(then.last(), Some(Statement::Exit(_))) =>
            {
                self.body(turn);
                emit!(self, "@!{} bra $L{head}", self.predicate(*condition));
                self.body(then);
            }
            _ => {
                self.body(body);
                emit!(self, "bra $L{head}");
            }
        }
    }
}

/// A type as an instruction's suffix.
fn suffix(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "pred",
        Type::U32 => "u32",
        Type::S32 => "s32",
        Type::U64 => "u64",
        Type::S64 => "s64",
        Type::F16 => "f16",
        Type::F32 => "f32",
        Type::F64 => "f64",
    }
}

/// The suffix of an instruction that only sees bits.
fn bit_suffix(ty: Type) -> &'static str {
    match ty.class() {
        Class::Bool => "pred",
        Class::Bits32 => "b32",
        Class::Bits64 => "b64",
    }
}
