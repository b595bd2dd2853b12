//! Loads, stores and atomics in PTX.

use super::{Printer, bit_suffix, emit, suffix};
use crate::ir::{Access, AtomicOp, Coherence, Op, Operand, Region, Register, Type};

/// The parts of an instruction that say where and whether it accesses memory.
struct Place {
    /// A predicate with its `@`, or nothing.
    guard: String,
    space: &'static str,
    base: String,
    offset: usize,
}

impl Printer<'_> {
    pub fn load(&mut self, results: &[Option<Register>], access: &Access) {
        let (place, ty) = (self.place(access), held_type(access));
        let names: Vec<_> =
            (0..).zip(results).map(|(n, result)| result.map_or(spare(ty, n), |to| self.register(to))).collect();
        if access.guard != Operand::TRUE {
            names.iter().for_each(|name| emit!(self, "mov.{} {name}, 0", bit_suffix(ty)));
        }
        let is_constant = match access.region {
            _ if place.space == "param" => false,
            Region::Buffer(buffer) => self.kernel.buffers[buffer].is_uniform && access.coherence == Coherence::Plain,
            region => matches!(region, Region::Table(_)),
        };
        let ordering = if place.space == "param" { "" } else { ordering(access) };
        let qualifiers = format!("{ordering}.{}{}", place.space, if is_constant { ".nc" } else { "" });
        for Piece { shape, address, registers } in self.pieces(&place, access, &names) {
            emit!(self, "{}ld{qualifiers}{shape} {registers}, {address}", place.guard);
        }
    }

    pub fn store(&mut self, values: &[Operand], access: &Access) {
        let (place, ty) = (self.place(access), held_type(access));
        let mut names = Vec::new();
        for (number, &value) in values.iter().enumerate() {
            let mut name = self.operand(value, ty);
            if value.constant().is_some() {
                emit!(self, "mov.{} {}, {name}", bit_suffix(ty), spare(ty, number));
                name = spare(ty, number);
            }
            names.push(name);
        }
        for Piece { shape, address, registers } in self.pieces(&place, access, &names) {
            emit!(self, "{}st{}.{}{shape} {address}, {registers}", place.guard, ordering(access), place.space);
        }
    }

    pub fn atomic(&mut self, result: Register, op: AtomicOp, ty: Type, value: Operand, access: &Access) {
        let Place { guard, space, base, offset } = self.place(access);
        let (result, bits) = (self.register(result), bit_suffix(ty));
        let (name, suffix, ty) = match op {
            AtomicOp::Combine(Op::Min) => ("min", suffix(ty), ty),
            AtomicOp::Combine(Op::Max) => ("max", suffix(ty), ty),
            AtomicOp::Combine(Op::And) => ("and", bits, ty),
            AtomicOp::Combine(Op::Or) => ("or", bits, ty),
            AtomicOp::Combine(Op::Xor) => ("xor", bits, ty),
            AtomicOp::Combine(_) => ("add", suffix(ty), ty),
            AtomicOp::Exchange => ("exch", bits, ty.unsigned()),
            AtomicOp::CompareExchange(_) => ("cas", bits, ty.unsigned()),
        };
        let mut operands = self.operand(value, ty);
        if let AtomicOp::CompareExchange(expected) = op {
            operands = format!("{}, {operands}", self.operand(expected, ty));
        }
        if !guard.is_empty() {
            emit!(self, "mov.{bits} {result}, 0");
        }
        emit!(self, "{guard}atom.{space}.{name}.{suffix} {result}, [{base}+{offset}], {operands}");
    }

    /// Emits the arithmetic of an address.
    fn place(&mut self, access: &Access) -> Place {
        let (space, mut base, start) = match access.region {
            Region::Buffer(number) if self.variant.has_values_of(number) => {
                ("param", "arguments".into(), self.kernel.values_offset(self.variant, number))
            }
            Region::Buffer(number) => ("global", format!("%buffer{number}"), 0),
            Region::Table(number) => ("global", format!("table{number}"), 0),
            Region::Shared(number) => ("shared", format!("shared{number}"), 0),
            Region::Local(number) => ("local", format!("local{number}"), 0),
            Region::PushConstants => ("param", "arguments".into(), self.kernel.push_constant_offset()),
        };
        let (bits, multiply) = if matches!(space, "shared" | "local") { (32, "lo") } else { (64, "wide") };
        for term in &access.terms {
            let address = format!("%address{bits}");
            if !base.starts_with('%') {
                emit!(self, "mov.u{bits} {address}, {base}");
                base.clone_from(&address);
            }
            emit!(self, "mad.{multiply}.u32 {address}, {}, {}, {base}", self.word(term.index), term.stride);
            base = address;
        }
        let guard =
            if access.guard == Operand::TRUE { String::new() } else { format!("@{} ", self.predicate(access.guard)) };
        Place { guard, space, base, offset: start + access.offset as usize }
    }

    /// One instruction for the whole access, or one for each scalar where the buffer's address may not allow that.
    fn pieces(&self, place: &Place, access: &Access, names: &[String]) -> Vec<Piece> {
        let is_split =
            self.variant.is_unaligned && place.space == "global" && matches!(access.region, Region::Buffer(_));
        let offsets = (place.offset..).step_by(access.width as usize);
        let piece = |(names, offset): (&[String], usize)| {
            let (vector, registers) = match names {
                [only] => (String::new(), only.clone()),
                _ => (format!(".v{}", names.len()), format!("{{{}}}", names.join(", "))),
            };
            Piece {
                shape: format!("{vector}.u{}", access.width * 8),
                address: format!("[{}+{offset}]", place.base),
                registers,
            }
        };
        names.chunks(if is_split { 1 } else { names.len() }).zip(offsets).map(piece).collect()
    }
}

struct Piece {
    /// Such as `.v4.u32`. A narrow unsigned load fills the rest of its register with zeros.
    shape: String,
    address: String,
    registers: String,
}

fn held_type(access: &Access) -> Type {
    if access.width == 8 { Type::U64 } else { Type::U32 }
}

/// A register for a vector's part that has none of its own.
fn spare(ty: Type, number: usize) -> String {
    format!("%spare{}_{number}", if ty == Type::U64 { 64 } else { 32 })
}

fn ordering(access: &Access) -> &'static str {
    match (access.coherence, access.region) {
        (Coherence::Plain, _) => "",
        (_, Region::Shared(_)) => ".relaxed.cta",
        _ => ".relaxed.gpu",
    }
}
