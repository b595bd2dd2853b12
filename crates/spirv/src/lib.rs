//! Reads SPIR-V modules in pure Rust: their instructions, types, constants, decorations and layouts. Reflection,
//! statistics and embedded source are built on those.
//!
//! A [`Module`] need not be valid. Reading one establishes only these invariants, and nothing here panics or hangs on
//! a module that has them:
//!
//! - Every instruction lies inside the module and has at least the operands that the grammar requires.
//! - Every result id is below the header's bound and is defined once.
//! - Types contain one another without cycles (pointers aside), at most [`MAX_TYPE_DEPTH`] deep.
//! - Every function is closed, and its instructions lie in blocks. Entry points and calls name functions.
//!
//! ```
//! use drypoint_spirv::{Module, Stage};
//!
//! let words = vec![
//!     0x0723_0203, 0x0001_0000, 0, 5, 0, // header
//!     0x0005_000f, 5, 3, u32::from_le_bytes(*b"main"), 0, // OpEntryPoint GLCompute %3 "main"
//!     0x0006_0010, 3, 17, 8, 4, 1, // OpExecutionMode %3 LocalSize 8 4 1
//!     0x0002_0013, 1, 0x0003_0021, 2, 1, // void, and a function that returns it
//!     0x0005_0036, 1, 3, 0, 2, 0x0002_00f8, 4, 0x0001_00fd, 0x0001_0038, // an empty function
//! ];
//! let reflection = Module::from_words(words)?.reflect()?;
//! assert_eq!(reflection.entry_points[0].stage, Stage::Compute);
//! assert_eq!(reflection.entry_points[0].workgroup_size, Some([8, 4, 1]));
//! # Ok::<(), drypoint_spirv::Error>(())
//! ```

#![forbid(unsafe_code)]

mod access;
mod calls;
mod error;
mod extent;
mod fold;
mod grammar;
mod id_map;
mod instruction;
mod layout;
mod limits;
mod module;
mod reflect;
mod shared_memory;
mod source;
mod stage;
mod stats;
mod types;

pub use access::Access;
pub use error::Error;
pub use fold::nearest_half;
pub use instruction::{Instruction, InstructionSet};
pub use layout::{Layout, Member, Shape};
pub use limits::{MAX_ID_BOUND, MAX_LAYOUT_NODES, MAX_TYPE_DEPTH};
pub use module::{
    Block, Constant, EntryPoint, Function, Module, Version, header, is_binary, words_from_bytes, words_to_bytes,
};
pub use reflect::{
    Binding, DescriptorKind, Interface, PushConstants, Reflection, ScalarValue, SpecConstant, StageVariable, Uniform,
};
/// The specification's enumerations: `Op`, `Decoration`, `StorageClass`, `GlslStd450Op` and the rest.
pub use rspirv::spirv as spv;
pub use source::EmbeddedFile;
pub use stage::Stage;
pub use stats::{Counts, EntryPointStats, FunctionStats, Stats};
pub use types::{Image, Scalar, ScalarKind, Type};

/// A result id, as written in the module. Zero is never defined.
pub type Id = u32;
