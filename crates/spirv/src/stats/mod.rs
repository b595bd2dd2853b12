//! Static counts of what a module, its entry points and its functions do.

mod classify;
mod liveness;

use serde::Serialize;

use self::liveness::Liveness;
use crate::calls::CallGraph;
use crate::reflect::VariableUses;
use crate::shared_memory::SharedMemory;
use crate::{Error, Function, Id, Module, Stage};

/// Counts of instructions as they are written, however often they run. Debug information changes none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Conversions, arithmetic, matrix products, bit operations, comparisons, logic, selects, derivatives, atomic and
    /// subgroup arithmetic, and extended instructions that compute.
    pub alu: u64,
    /// `OpSampledImage`, `OpImage`, and every sample, fetch, gather, read, write, query and sparse operation.
    pub texture: u64,
    /// `OpBranch`, `OpBranchConditional` and `OpSwitch`.
    pub branch: u64,
    /// The most scalar components that are live at once in any one function. A result is live before the operands that
    /// die at it are freed. Variables, pointers, images and constants weigh nothing.
    pub temp_registers: u64,
    /// The bytes of shared memory in use.
    pub shared_memory: u64,
    /// Loads from buffers, push constants and shared memory.
    pub loads: u64,
    /// Stores to buffers and shared memory.
    pub stores: u64,
    /// Atomic operations of any kind.
    pub atomics: u64,
    /// Control and memory barriers.
    pub barriers: u64,
    /// All the instructions in functions, but for declarations, labels and merges.
    pub instructions: u64,
}

impl Counts {
    /// The names of the counts, as in JSON, in the order of [`Counts::values`].
    pub const NAMES: [&str; 10] = [
        "alu",
        "texture",
        "branch",
        "temp_registers",
        "shared_memory",
        "loads",
        "stores",
        "atomics",
        "barriers",
        "instructions",
    ];

    /// The counts, in the order of [`Counts::NAMES`].
    pub fn values(&self) -> [u64; 10] {
        let &Self {
            alu,
            texture,
            branch,
            temp_registers,
            shared_memory,
            loads,
            stores,
            atomics,
            barriers,
            instructions,
        } = self;
        [alu, texture, branch, temp_registers, shared_memory, loads, stores, atomics, barriers, instructions]
    }

    /// The counts of several functions together, which share `shared_memory`.
    fn total<'c>(parts: impl Iterator<Item = &'c Self>, shared_memory: u64) -> Self {
        parts.fold(Self { shared_memory, ..Self::default() }, |total, part| Self {
            alu: total.alu + part.alu,
            texture: total.texture + part.texture,
            branch: total.branch + part.branch,
            temp_registers: total.temp_registers.max(part.temp_registers),
            shared_memory,
            loads: total.loads + part.loads,
            stores: total.stores + part.stores,
            atomics: total.atomics + part.atomics,
            barriers: total.barriers + part.barriers,
            instructions: total.instructions + part.instructions,
        })
    }
}

/// A module's counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stats {
    /// The counts of all its functions together.
    #[serde(flatten)]
    pub module: Counts,
    /// The counts of each entry point, in the module's order.
    pub entry_points: Vec<EntryPointStats>,
    /// The counts of each function, in the module's order.
    pub functions: Vec<FunctionStats>,
}

/// The counts of an entry point's function and of all that it calls, each once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EntryPointStats {
    /// The entry point's name.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// Its counts.
    #[serde(flatten)]
    pub counts: Counts,
}

/// The counts of one function, without those that it calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FunctionStats {
    /// The function's id.
    pub id: Id,
    /// Its name without the parameter types that glslang appends; empty if it has none.
    pub name: String,
    /// Its counts.
    #[serde(flatten)]
    pub counts: Counts,
}

impl Module {
    /// Counts instructions and registers for the module, each entry point and each function.
    pub fn stats(&self) -> Result<Stats, Error> {
        let mut calls = CallGraph::new(self);
        let shared = SharedMemory::new(self)?;
        let uses = (!shared.is_empty()).then(|| VariableUses::new(self, &mut calls));
        let shared_in =
            |functions: &[usize]| uses.as_ref().map_or(0, |uses| shared.bytes(uses.in_functions(functions).keys()));

        let mut liveness = Liveness::new(self);
        let function_stats = |(index, function): (usize, &Function)| {
            let mut counts = Counts {
                temp_registers: liveness.peak(function),
                shared_memory: shared_in(&[index]),
                ..Counts::default()
            };
            let instructions = self.instructions_in(function.instructions.clone());
            for instruction in instructions.filter(|instruction| !self.is_debug(instruction)) {
                counts.add_instruction(self, &instruction);
            }
            let mut name = self.name(function.id).unwrap_or_default();
            name.truncate(name.find('(').unwrap_or(name.len()));
            FunctionStats { id: function.id, name, counts }
        };
        let functions: Vec<_> = self.functions().iter().enumerate().map(function_stats).collect();

        let entry_points = self.entry_points().iter().map(|entry_point| {
            let reached = calls.callees_first(self.function_index(entry_point.function));
            let counts = Counts::total(reached.iter().map(|&index| &functions[index].counts), shared_in(&reached));
            EntryPointStats { name: entry_point.name.clone(), stage: entry_point.stage, counts }
        });
        Ok(Stats {
            module: Counts::total(functions.iter().map(|function| &function.counts), shared.total_bytes()),
            entry_points: entry_points.collect(),
            functions,
        })
    }
}
