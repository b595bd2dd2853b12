//! The limits on the modules that this crate reads.

/// The largest id bound that is read: the specification's universal limit.
pub const MAX_ID_BOUND: u32 = 0x3f_ffff;
/// The deepest nesting of structs and arrays that is read: twice the specification's limit for structs.
pub const MAX_TYPE_DEPTH: u32 = 512;
/// The most types and members in the layouts of one request. Shared struct types can double a layout's size at every
/// level.
pub const MAX_LAYOUT_NODES: usize = 1 << 20;
