//! A module's words, cut into instructions and indexed by id.

mod annotations;
mod constants;
mod entry_points;
mod functions;
mod type_table;

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

pub use constants::Constant;
pub use entry_points::EntryPoint;
pub use functions::{Block, Function};

use crate::limits::MAX_ID_BOUND;
use crate::spv::{Capability, MAGIC_NUMBER, Op};
use crate::{Error, Id, Instruction, InstructionSet, grammar};
use annotations::Annotations;
use constants::Constants;
use type_table::Types;

/// The indices of the words that start a module.
pub mod header {
    /// The version of SPIR-V.
    pub const VERSION: usize = 1;
    /// The tool that made the module.
    pub const GENERATOR: usize = 2;
    /// The bound on ids.
    pub const BOUND: usize = 3;
    /// Reserved.
    pub const SCHEMA: usize = 4;
    /// The header's length.
    pub const WORDS: usize = 5;
}

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The part before the dot.
    pub major: u8,
    /// The part after the dot.
    pub minor: u8,
}

impl Version {
    /// Decodes the header's version word.
    pub fn from_word(word: u32) -> Self {
        let [_, major, minor, _] = word.to_be_bytes();
        Self { major, minor }
    }

    /// Encodes the header's version word.
    pub fn to_word(self) -> u32 {
        u32::from_be_bytes([0, self.major, self.minor, 0])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// The words of a binary module of either byte order. Only the header is checked.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let (chunks, rest) = bytes.as_chunks();
    if chunks.len() < header::WORDS {
        return Err(Error::TooShort { bytes: bytes.len() });
    }
    let words = in_native_order(chunks.iter().copied().map(u32::from_le_bytes).collect())?;
    if rest.is_empty() { Ok(words) } else { Err(Error::PartialWord { bytes: bytes.len() }) }
}

/// The bytes of a `.spv` file: the words, little-endian.
pub fn words_to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn in_native_order(mut words: Vec<u32>) -> Result<Vec<u32>, Error> {
    if words.len() < header::WORDS {
        return Err(Error::TooShort { bytes: size_of_val(words.as_slice()) });
    }
    if words[0] == MAGIC_NUMBER.swap_bytes() {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    if words[0] == MAGIC_NUMBER { Ok(words) } else { Err(Error::Magic { found: words[0] }) }
}

/// A SPIR-V module, read and indexed. The crate's documentation says what reading guarantees.
#[derive(Clone, Debug)]
pub struct Module {
    words: Vec<u32>,
    /// Where each instruction starts.
    offsets: Vec<u32>,
    /// Where each id's defining instruction starts, or zero.
    definitions: Vec<u32>,
    /// Sorted by id.
    imports: Vec<(Id, InstructionSet)>,
    annotations: Annotations,
    types: Types,
    constants: Constants,
    functions: Vec<Function>,
    entry_points: Vec<EntryPoint>,
}

impl Module {
    /// Reads a binary module of either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_words(words_from_bytes(bytes)?)
    }

    /// Reads a module's words, of either byte order.
    pub fn from_words(words: Vec<u32>) -> Result<Self, Error> {
        let words = in_native_order(words)?;
        let mut module = Self {
            offsets: split(&words)?,
            words,
            definitions: Vec::new(),
            imports: Vec::new(),
            annotations: Annotations::default(),
            types: Types::default(),
            constants: Constants::default(),
            functions: Vec::new(),
            entry_points: Vec::new(),
        };
        module.definitions = module.index_definitions()?;
        module.imports = module.read_imports();
        module.functions = Function::read_all(&module)?;
        module.annotations = Annotations::read(&module);
        module.types = Types::read(&module)?;
        module.constants = Constants::evaluate(&module);
        module.entry_points = EntryPoint::read_all(&module)?;
        let may_have_no_function = |global: Instruction<'_>| {
            global.op == Op::GraphEntryPointARM
                || (global.op == Op::Capability && global.operands[0] == Capability::Linkage as u32)
        };
        if module.functions.is_empty() && !module.globals().any(may_have_no_function) {
            return Err(Error::NoCode);
        }
        Ok(module)
    }

    fn index_definitions(&self) -> Result<Vec<u32>, Error> {
        let bound = self.bound();
        if bound > MAX_ID_BOUND {
            return Err(Error::Bound { bound });
        }
        let mut definitions = vec![0; bound as usize];
        for Instruction { op, result, offset, .. } in self.instructions() {
            let Some(id) = result else { continue };
            match definitions.get_mut(id as usize).filter(|_| id != 0) {
                None => return Err(Error::IdOutOfRange { op, offset, id, bound }),
                Some(slot @ 0) => *slot = offset as u32,
                Some(_) => return Err(Error::Redefined { op, offset, id }),
            }
        }
        Ok(definitions)
    }

    fn read_imports(&self) -> Vec<(Id, InstructionSet)> {
        let mut imports: Vec<_> = self
            .instructions()
            .take_while(|instruction| instruction.op != Op::Function)
            .filter(|instruction| instruction.op == Op::ExtInstImport)
            .filter_map(|import| Some((import.result?, InstructionSet::named(&import.string(0)))))
            .collect();
        imports.sort_unstable_by_key(|&(id, _)| id);
        imports
    }

    /// The module's words, in this machine's byte order.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module's words, without a copy.
    pub fn into_words(self) -> Vec<u32> {
        self.words
    }

    /// The bytes of a `.spv` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        words_to_bytes(&self.words)
    }

    /// The version of SPIR-V in the header.
    pub fn version(&self) -> Version {
        Version::from_word(self.words[header::VERSION])
    }

    /// Every defined id is below this.
    pub fn bound(&self) -> u32 {
        self.words[header::BOUND]
    }

    /// Every instruction, in order.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        self.instructions_in(0..self.offsets.len())
    }

    /// The instructions before the first function: everything that is declared for the whole module.
    pub fn globals(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        self.instructions_in(0..self.functions.first().map_or(self.offsets.len(), |first| first.instructions.start))
    }

    /// The instructions with the given indices, such as those of a [`Function`] or a [`Block`].
    ///
    /// # Panics
    /// If the range goes past the module's last instruction.
    pub fn instructions_in(
        &self,
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        self.offsets[indices].iter().map(|&offset| Instruction::at(&self.words, offset as usize))
    }

    /// All the words of one of this module's instructions.
    pub fn words_of(&self, instruction: &Instruction<'_>) -> &[u32] {
        &self.words[instruction.offset..][..(self.words[instruction.offset] >> 16) as usize]
    }

    /// The instruction that defines `id`.
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        let offset = *self.definitions.get(id as usize)?;
        (offset != 0).then(|| Instruction::at(&self.words, offset as usize))
    }

    /// The text of the `OpString` with this id.
    pub fn string(&self, id: Id) -> Option<String> {
        self.definition(id).filter(|definition| definition.op == Op::String).map(|string| string.string(0))
    }

    /// The set that an extended instruction draws on; `None` for any other instruction.
    pub fn instruction_set(&self, instruction: &Instruction<'_>) -> Option<InstructionSet> {
        matches!(instruction.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR).then(|| {
            let found = self.imports.binary_search_by_key(&instruction.operands[0], |&(id, _)| id);
            found.map_or(InstructionSet::Other, |index| self.imports[index].1)
        })
    }

    /// Whether an instruction is line information or non-semantic, and so changes nothing that the module computes.
    pub fn is_debug(&self, instruction: &Instruction<'_>) -> bool {
        matches!(instruction.op, Op::Line | Op::NoLine)
            || matches!(
                self.instruction_set(instruction),
                Some(InstructionSet::ShaderDebugInfo | InstructionSet::NonSemantic)
            )
    }
}

/// Finds where each instruction starts, and checks its length.
fn split(words: &[u32]) -> Result<Vec<u32>, Error> {
    const TYPICAL_WORDS: usize = 4;
    if u32::try_from(words.len()).is_err() {
        return Err(Error::TooLong { words: words.len() });
    }
    let mut offsets = Vec::with_capacity(words.len() / TYPICAL_WORDS);
    let mut offset = header::WORDS;
    while let Some(&first) = words.get(offset) {
        let (length, left) = ((first >> 16) as usize, words.len() - offset);
        let form = grammar::form(first as u16);
        if length == 0 {
            return Err(Error::EmptyInstruction { offset });
        } else if length > left {
            return Err(Error::Truncated { offset, length, left });
        } else if length < form.min_words {
            return Err(Error::MissingOperands { op: form.op, offset, length, needed: form.min_words });
        }
        offsets.push(offset as u32);
        offset += length;
    }
    Ok(offsets)
}
