//! Register allocation: assigns rows to each register, constant and input. Registers whose live ranges do not overlap
//! share rows, so that a subgroup's state stays in the cache.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::ir::{Class, Input, Operand, Register, Statement};
use crate::lanes::Row;

/// The row in which a launch puts an input.
pub(super) fn input_row(input: Input) -> usize {
    match input {
        Input::LocalId(axis) => axis,
        Input::WorkgroupId(axis) => 3 + axis,
        Input::WorkgroupCount(axis) => 6 + axis,
        Input::ArrayLength(buffer) => 9 + buffer,
    }
}

pub(super) struct Rows {
    registers: FxHashMap<Register, usize>,
    constants: FxHashMap<u64, usize>,
    /// A subgroup's rows before it starts, with the constants in place.
    pub initial: Vec<Row>,
}

impl Rows {
    pub fn allocate(body: &mut [Statement], buffers: usize) -> Self {
        let mut lives = LiveRanges::default();
        lives.walk(body);
        let mut spans: Vec<_> = lives.spans.into_iter().collect();
        spans.sort_by_key(|(register, span)| (span.first, register.index));
        let (mut registers, mut count) = (lives.inputs, input_row(Input::ArrayLength(buffers)));
        // For one row and for two: each taken place, after the position at which it becomes free.
        let mut taken = [BinaryHeap::new(), BinaryHeap::new()];
        for (register, span) in spans {
            registers.entry(register).or_insert_with(|| {
                let width = 1 + usize::from(register.class == Class::Bits64);
                let places = &mut taken[width - 1];
                let is_free = places.peek().is_some_and(|&Reverse((last, _))| last < span.first);
                let row = is_free.then(|| places.pop()).flatten().map_or(count, |Reverse((_, row))| row);
                count = count.max(row + width);
                let last = span.through_loop.map_or(span.last, |number| lives.loop_ends[number].max(span.last));
                places.push(Reverse((last, row)));
                row
            });
        }
        Self { registers, constants: FxHashMap::default(), initial: vec![Row::default(); count] }
    }

    pub fn of(&mut self, operand: impl Into<Operand>) -> usize {
        match operand.into() {
            Operand::Register(register) => self.registers[&register],
            Operand::Constant(bits) => *self.constants.entry(bits).or_insert_with(|| {
                self.initial.extend([Row::splat(bits as u32), Row::splat((bits >> 32) as u32)]);
                self.initial.len() - 2
            }),
        }
    }
}

/// A register's live range, as positions in program order.
///
/// Every register is assigned before it is read, and an assignment leaves other lanes alone. So a value outlives its
/// last mention only where that is in a loop which began after its first.
struct LiveRange {
    first: usize,
    last: usize,
    through_loop: Option<usize>,
}

#[derive(Default)]
struct LiveRanges {
    spans: FxHashMap<Register, LiveRange>,
    /// An input's register is assigned nowhere else, so it can be the input's own row.
    inputs: FxHashMap<Register, usize>,
    position: usize,
    /// The start and number of each enclosing loop, outermost first.
    open_loops: Vec<(usize, usize)>,
    loop_ends: Vec<usize>,
}

impl LiveRanges {
    fn walk(&mut self, body: &mut [Statement]) {
        for statement in body {
            self.position += 1;
            statement.for_each_operand(|operand| operand.register().into_iter().for_each(|read| self.mention(read)));
            statement.for_each_result(|result| self.mention(*result));
            match statement {
                Statement::Input { result, input } => drop(self.inputs.insert(*result, input_row(*input))),
                Statement::Loop { body, .. } => {
                    let number = self.loop_ends.len();
                    self.loop_ends.push(0);
                    self.open_loops.push((self.position, number));
                    self.walk(body);
                    self.open_loops.pop();
                    self.loop_ends[number] = self.position;
                }
                _ => statement.bodies_mut().for_each(|inner| self.walk(inner)),
            }
        }
    }

    fn mention(&mut self, register: Register) {
        let here = self.position;
        let span = self.spans.entry(register).or_insert(LiveRange { first: here, last: here, through_loop: None });
        let outermost_since = self.open_loops.partition_point(|&(start, _)| start < span.first);
        span.last = here;
        span.through_loop = self.open_loops.get(outermost_since).map(|&(_, number)| number).or(span.through_loop);
    }
}
