//! An interpreter of PTX text: one entry with one parameter, and the instructions that kernels need. Whether the text
//! is well typed is for `ptxas` to say.

mod arithmetic;
mod instruction;
mod machine;
mod parse;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use instruction::Instruction;
pub use machine::run;

/// An index into a thread's registers. Constants and the addresses of variables have registers too.
type Register = usize;

/// What a register holds until it is written. No 32-bit value has these bits, and no test's 64-bit one.
const UNSET: u64 = 0xbad5_e7ba_d5e7_bad5;
/// The first registers: the thread's place in its block, its block's in the grid, and the grid's size.
const SPECIAL_REGISTERS: [&str; 9] =
    ["%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z"];
/// Variable number `n` of a state space is at `(n + 1) << VARIABLE_BITS`, so an access cannot stray into another.
const VARIABLE_BITS: u32 = 20;
/// The same for the module's global variables, which may be larger. Allocations lie above them all.
const GLOBAL_VARIABLE_BITS: u32 = 28;

#[derive(Default)]
pub struct Module {
    pub entry: String,
    pub parameter_size: usize,
    /// From `.reqntid`.
    pub block: [u32; 3],
    code: Vec<Instruction>,
    /// The text of each instruction, for messages.
    lines: Vec<String>,
    /// What each thread starts with.
    registers: Vec<u64>,
    globals: Vec<Vec<u8>>,
    shared_sizes: Vec<usize>,
    local_sizes: Vec<usize>,
}

#[derive(Clone)]
pub struct Launch {
    pub module: Arc<Module>,
    pub grid: [u32; 3],
    pub parameter: Vec<u8>,
}
