//! Stack space for the C++ libraries, which recurse once for each level of an expression or of control flow.

/// Enough for ordinary shaders, and less than a Rust thread starts with, so that they need no new stack.
const BASE_BYTES: usize = 1 << 20;
/// In `a+a+a...` two bytes of input cost glslang about a kibibyte of stack.
const BYTES_PER_INPUT_BYTE: usize = 1 << 10;
const MAX_BYTES: usize = 1 << 30;

/// Runs `work` on a stack that is deep enough for an input of this size. Pages that it does not touch cost nothing.
pub(crate) fn with_room_for<T>(input_bytes: usize, work: impl FnOnce() -> T) -> T {
    let bytes = input_bytes.saturating_mul(BYTES_PER_INPUT_BYTE).clamp(BASE_BYTES, MAX_BYTES);
    stacker::maybe_grow(bytes, bytes, work)
}
