//! Stack space for the C++ libraries, which recurse once for each level of an expression or of control flow.

/// Macros can make a deep expression from a short text.
const BASE_BYTES: usize = 64 << 20;
/// In `a+a+a...` two bytes of input cost glslang about a kibibyte of stack.
const BYTES_PER_INPUT_BYTE: usize = 1 << 10;
const MAX_BYTES: usize = 1 << 30;

/// The most operators in one statement, which is what the largest stack has room for.
pub(crate) const MAX_OPERATORS: usize = 1 << 19;

/// Whether GLSL might be too deep for the largest stack.
pub(crate) fn has_too_many_operators(text: &str) -> bool {
    let operators = |statement: &str| statement.bytes().filter(|byte| b"+-*/%&|^<>=?.,[".contains(byte)).count();
    text.split(';').any(|statement| statement.len() > MAX_OPERATORS && operators(statement) > MAX_OPERATORS)
}

/// Runs `work` on a stack that is deep enough for an input of this size. Pages that it does not touch cost nothing.
pub(crate) fn with_stack_for<T>(input_bytes: usize, work: impl FnOnce() -> T) -> T {
    let bytes = input_bytes.saturating_mul(BYTES_PER_INPUT_BYTE).clamp(BASE_BYTES, MAX_BYTES);
    stacker::maybe_grow(bytes, bytes, work)
}

/// Runs `work` on a stack large enough that [`with_stack_for`] need not switch stacks for a small input.
pub(crate) fn with_default_stack<T>(work: impl FnOnce() -> T) -> T {
    const CALLERS_BYTES: usize = 1 << 20;
    stacker::grow(BASE_BYTES + CALLERS_BYTES, work)
}
