//! Declares the formats of storage images that have none.
//!
//! OpenGL reads no image without a declared format, OpenGL ES writes none either, and in Vulkan both are optional
//! features. So a driver is given a module that names the formats which are bound.

use std::collections::HashMap;

use drypoint_spirv::spv::{Capability, ImageFormat, Op, StorageClass};
use drypoint_spirv::{Id, Instruction, Module, Type};

use super::edit::Editor;
use crate::Result;

/// The place of the format among the operands of `OpTypeImage`.
const FORMAT_OPERAND: usize = 6;

/// Gives each variable in `formats` its format. One that is passed to a function, whose type would have to change with
/// it, is left as it is.
pub(super) fn declare(module: &Module, mut formats: HashMap<Id, ImageFormat>) -> Result<Module> {
    // The variable that each pointer or image comes from.
    let mut origins: HashMap<Id, Id> = formats.keys().map(|&variable| (variable, variable)).collect();
    let wanted = formats.len();
    for instruction in module.instructions() {
        match (instruction.op, instruction.operands, instruction.result) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::Load | Op::CopyObject, [base, ..], Some(id)) => {
                origins.extend(origins.get(base).map(|&variable| (id, variable)));
            }
            (Op::FunctionCall, arguments, _) => {
                arguments.iter().filter_map(|id| origins.get(id)).for_each(|variable| _ = formats.remove(variable));
            }
            _ => {}
        }
    }

    let mut editor = Editor::new(module);
    editor.require(Capability::StorageImageExtendedFormats);
    let is_outdated = |instruction: &Instruction<'_>| {
        let optional = [Capability::StorageImageReadWithoutFormat, Capability::StorageImageWriteWithoutFormat];
        instruction.op == Op::Capability && optional.iter().any(|&it| instruction.operands == [it as u32])
    };
    for instruction in module.instructions().filter(|instruction| formats.len() < wanted || !is_outdated(instruction)) {
        let format = instruction.result.and_then(|id| formats.get(origins.get(&id)?));
        match format.zip(instruction.result_type) {
            Some((&format, old)) => {
                let new = with_format(&mut editor, module, old, format);
                editor.keep_as(&instruction, new);
            }
            None => editor.keep(&instruction),
        }
    }
    editor.finish()
}

/// The type of an image, or of an array of them or a pointer to either, with a format.
fn with_format(editor: &mut Editor<'_>, module: &Module, type_id: Id, format: ImageFormat) -> Id {
    match (module.ty(type_id), module.definition(type_id)) {
        (Some(&Type::Pointer { pointee: Some(pointee), .. }), _) => {
            let pointee = with_format(editor, module, pointee, format);
            editor.pointer(StorageClass::UniformConstant, pointee)
        }
        (Some(&Type::Array { element, length }), _) => {
            let element = with_format(editor, module, element, format);
            editor.declare(Op::TypeArray, &[element, length])
        }
        (Some(Type::Image(_)), Some(image)) => {
            let mut operands = image.operands.to_vec();
            operands[FORMAT_OPERAND] = format as u32;
            editor.declare(Op::TypeImage, &operands)
        }
        _ => type_id,
    }
}
