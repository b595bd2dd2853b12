//! The options of lowering.

use crate::ImageBinding;

/// The subgroup sizes that the interpreter supports.
pub const SUBGROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];

/// The options of [`Kernel::new`](crate::Kernel::new).
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The entry point's name. By default, the first compute entry point.
    pub entry_point: Option<&'a str>,
    /// Makes the interpreter report the kernel's faults. The module must not have been optimised, since that deletes
    /// faulty accesses; it needs line information for the report to name lines.
    pub sanitise: bool,
    /// The format and sampling of each image that the entry point uses.
    pub images: &'a [ImageBinding],
    /// The number of invocations in a subgroup: 4, 8, 16, 32 or 64. The default is
    /// [`SUBGROUP_SIZE`](crate::SUBGROUP_SIZE), and only the interpreter supports the others.
    pub subgroup_size: Option<u32>,
    /// Keeps the calls of `debugPrintfEXT`, which only the interpreter runs.
    pub print: bool,
}
