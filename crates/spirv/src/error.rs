//! Why a module cannot be read or reflected.

use crate::spv::Op;
use crate::{Id, MAX_ID_BOUND, MAX_LAYOUT_NODES, MAX_TYPE_DEPTH};

/// Why a module cannot be read or reflected. Offsets count 32-bit words from the start of the module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("not a SPIR-V module: it has {bytes} bytes, and the header alone takes 20")]
    TooShort { bytes: usize },
    #[error("not a SPIR-V module: it starts with {found:#010x}, not the magic number 0x07230203")]
    Magic { found: u32 },
    #[error("the module is truncated: its {bytes} bytes are not a whole number of words")]
    PartialWord { bytes: usize },
    #[error("the module has {words} words, past the limit of {}", u32::MAX)]
    TooLong { words: usize },
    #[error("the header's id bound is {bound}, past the limit of {MAX_ID_BOUND}")]
    Bound { bound: u32 },
    #[error("the instruction at word {offset} has a length of zero")]
    EmptyInstruction { offset: usize },
    #[error("the module is truncated: the instruction at word {offset} has {length} words, but only {left} are left")]
    Truncated { offset: usize, length: usize, left: usize },
    #[error("Op{op:?} at word {offset} has {length} words, and needs at least {needed}")]
    MissingOperands { op: Op, offset: usize, length: usize, needed: usize },
    #[error("Op{op:?} at word {offset} defines id {id}, but ids lie between 0 and the header's bound of {bound}")]
    IdOutOfRange { op: Op, offset: usize, id: Id, bound: u32 },
    #[error("Op{op:?} at word {offset} defines id {id} a second time")]
    Redefined { op: Op, offset: usize, id: Id },
    #[error("Op{op:?} at word {offset} is out of place: {reason}")]
    Misplaced { op: Op, offset: usize, reason: &'static str },
    #[error("the module is truncated: function {id} has no OpFunctionEnd")]
    UnfinishedFunction { id: Id },
    #[error("entry point \"{name}\" names function {id}, which the module does not hold; is it truncated?")]
    MissingFunction { name: String, id: Id },
    #[error("the call at word {offset} names function {id}, which the module does not hold; is it truncated?")]
    MissingCallee { offset: usize, id: Id },
    #[error("the module is empty or truncated: it has no entry point and no function, and is not a library")]
    NoCode,
    #[error("entry point \"{name}\" has the unknown execution model {model}")]
    ExecutionModel { name: String, model: u32 },
    #[error("type {id} is nested deeper than the limit of {MAX_TYPE_DEPTH}")]
    TypeTooDeep { id: Id },
    #[error("type {id} unfolds to more members than the limit of {MAX_LAYOUT_NODES}")]
    LayoutTooLarge { id: Id },
    #[error("id {id} is used as a type, but is not one")]
    NotAType { id: Id },
    #[error("id {id} gives {role}, but is not a constant whose value can be worked out")]
    NotConstant { id: Id, role: &'static str },
    #[error("the module has no specialisation constant {spec_id}")]
    UnknownSpecConstant { spec_id: u32 },
}
