//! Writes a changed copy of a module.

use std::collections::{HashMap, HashSet};

use drypoint_spirv::spv::{Capability, Op, StorageClass};
use drypoint_spirv::{Id, Instruction, Module, Version, header};

use super::emit::{emit, emit_text};
use crate::Result;

/// The parts of a module, in the order that SPIR-V requires.
#[derive(Clone, Copy)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Debug,
    Annotations,
    Globals,
    Code,
}

/// A new module, into which instructions are put in any order of sections. It starts empty but for the header.
pub(super) struct Editor<'m> {
    module: &'m Module,
    sections: [Vec<u32>; Section::Code as usize + 1],
    version: Version,
    next_id: Id,
    /// The id of each declaration that need not, or must not, be made twice.
    known: HashMap<(Op, Vec<u32>), Id>,
    /// Those that have been written.
    declared: HashSet<Id>,
}

impl<'m> Editor<'m> {
    pub fn new(module: &'m Module) -> Self {
        let is_unique = |global: &Instruction<'_>| {
            global.op.is_type()
                && !matches!(global.op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer)
        };
        let unique = module.globals().filter(is_unique);
        let known = unique.filter_map(|ty| Some(((ty.op, ty.operands.to_vec()), ty.result?))).collect();
        let (sections, declared) = Default::default();
        Self { module, sections, version: module.version(), next_id: module.bound(), known, declared }
    }

    pub fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn require_version(&mut self, version: Version) {
        self.version = self.version.max(version);
    }

    pub fn require(&mut self, capability: Capability) {
        self.emit(Op::Capability, &[capability as u32]);
    }

    fn section(&mut self, op: Op) -> &mut Vec<u32> {
        let is_in_code = op == Op::Function || !self.sections[Section::Code as usize].is_empty();
        let section = match op {
            Op::Capability => Section::Capabilities,
            Op::Extension => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel => Section::MemoryModel,
            Op::EntryPoint => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Section::Debug,
            Op::Name | Op::MemberName | Op::ModuleProcessed => Section::Debug,
            _ if op.is_annotation() => Section::Annotations,
            _ if is_in_code => Section::Code,
            _ => Section::Globals,
        };
        &mut self.sections[section as usize]
    }

    /// Appends an instruction to its section. `words` start with its result's type and id, if it has those.
    pub fn emit(&mut self, op: Op, words: &[u32]) {
        emit(self.section(op), op, words);
    }

    /// Copies an instruction of the old module, unless [`declare`](Self::declare) has needed it sooner.
    pub fn keep(&mut self, instruction: &Instruction<'_>) {
        if !instruction.op.is_type() || instruction.result.is_none_or(|id| self.declared.insert(id)) {
            let words = self.module.words_of(instruction);
            self.section(instruction.op).extend(words);
        }
    }

    /// Copies an instruction with another type for its result.
    pub fn keep_as(&mut self, instruction: &Instruction<'_>, result_type: Id) {
        self.emit(instruction.op, &[&[result_type], &self.module.words_of(instruction)[2..]].concat());
    }

    /// Appends an instruction that has a result, and returns the result's id.
    pub fn compute(&mut self, op: Op, result_type: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.emit(op, &[&[result_type, id], operands].concat());
        id
    }

    /// A type, or a constant whose type is its first operand. It is added to the globals unless it is there already.
    pub fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let unused = self.next_id;
        let id = *self.known.entry((op, operands.to_vec())).or_insert(unused);
        self.next_id += u32::from(id == unused);
        if self.declared.insert(id) {
            let (before, after) = operands.split_at(usize::from(!op.is_type()));
            emit(&mut self.sections[Section::Globals as usize], op, &[before, &[id], after].concat());
        }
        id
    }

    pub fn pointer(&mut self, storage: StorageClass, pointee: Id) -> Id {
        self.declare(Op::TypePointer, &[storage as u32, pointee])
    }

    /// Adds a variable to the globals.
    pub fn variable(&mut self, storage: StorageClass, held: Id, initialiser: Option<Id>) -> Id {
        let (pointer, id) = (self.pointer(storage, held), self.new_id());
        let words = [&[pointer, id, storage as u32], initialiser.as_slice()].concat();
        emit(&mut self.sections[Section::Globals as usize], Op::Variable, &words);
        id
    }

    pub fn import(&mut self, instruction_set: &str) -> Id {
        let id = self.new_id();
        emit_text(&mut self.sections[Section::Imports as usize], Op::ExtInstImport, id, instruction_set);
        id
    }

    pub fn finish(self) -> Result<Module> {
        let mut words = self.module.words()[..header::WORDS].to_vec();
        words[header::VERSION] = self.version.to_word();
        words[header::BOUND] = self.next_id;
        words.extend(self.sections.into_iter().flatten());
        Ok(Module::from_words(words)?)
    }
}
