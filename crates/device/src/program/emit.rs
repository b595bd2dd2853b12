//! Appends instructions to a module's words.

use drypoint_spirv::Id;
use drypoint_spirv::spv::Op;

pub(super) fn emit(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push(((operands.len() as u32 + 1) << 16) | op as u32);
    words.extend(operands);
}

/// Emits an instruction whose operands are an id and a string.
pub(super) fn emit_text(words: &mut Vec<u32>, op: Op, id: Id, text: &str) {
    let mut operands = vec![0; 2 + text.len() / size_of::<u32>()];
    operands[0] = id;
    bytemuck::cast_slice_mut(&mut operands[1..])[..text.len()].copy_from_slice(text.as_bytes());
    emit(words, op, &operands);
}
