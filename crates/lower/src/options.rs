//! The options of lowering.

use crate::ImageBinding;

/// The sizes of subgroup that the interpreter runs.
pub const SUBGROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];

/// How to lower a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The entry point's name. By default, the first compute entry point.
    pub entry_point: Option<&'a str>,
    /// Makes the interpreter report the kernel's faults. The module must not have been optimised, since that deletes
    /// faulty accesses; it needs line information for the report to name lines.
    pub sanitise: bool,
    /// One for each image that the entry point uses.
    pub images: &'a [ImageBinding],
    /// Invocations in a subgroup: 4, 8, 16, 32 or 64. Only the interpreter runs any but [`SUBGROUP_SIZE`](crate::SUBGROUP_SIZE), the default.
    pub subgroup_size: Option<u32>,
    /// Keeps the calls of `debugPrintfEXT`, which only the interpreter runs.
    pub print: bool,
}
