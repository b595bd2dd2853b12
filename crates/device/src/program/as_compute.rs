//! A fragment kernel as a compute kernel, for the devices that draw no triangles.
//!
//! The fragment's inputs and outputs become private variables. A new entry point sets `gl_FragCoord`, calls the old one,
//! and writes the output to a storage image, which is the last descriptor. With derivatives each four invocations make
//! a quad of 2 x 2 pixels, which is also a quad of their subgroup.

use std::collections::{HashMap, HashSet};

use drypoint_spirv::spv::{
    BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, GlslStd450Op, ImageFormat, ImageOperands, Op,
    Scope, StorageClass,
};
use drypoint_spirv::{Id, Instruction, Interface, Module, ScalarKind, Shape, Type, Version};

use super::edit::Editor;
use crate::{Error, Result};

const INVOCATIONS: u32 = 64;
const FIRST_WITH_SUBGROUPS: Version = Version { major: 1, minor: 3 };
const FIRST_TO_LIST_ALL_VARIABLES: Version = Version { major: 1, minor: 4 };
/// The name of the entry point.
const MAIN: [u32; 2] = [u32::from_le_bytes(*b"main"), 0];

/// The compute kernel's module, and the width and height of the pixels that one workgroup covers.
pub(super) fn convert(module: &Module, entry: &Interface) -> Result<(Module, [u32; 2])> {
    let has_derivatives = module.instructions().any(|instruction| derivative_axes(instruction.op).is_some());
    let tile = if has_derivatives { [INVOCATIONS / 2, 2] } else { [INVOCATIONS, 1] };
    let mut editor = Editor::new(module);
    editor.require(Capability::ImageQuery);
    editor.require(Capability::StorageImageWriteWithoutFormat);
    if has_derivatives {
        editor.require(Capability::GroupNonUniformQuad);
        editor.require_version(FIRST_WITH_SUBGROUPS);
    }
    module.globals().for_each(|global| convert_global(&mut editor, &global));
    let mut converter = Converter::new(module, editor);
    module.functions().iter().for_each(|function| converter.function(function));
    converter.main(entry, tile)?;
    Ok((converter.editor.finish()?, tile))
}

/// The axes along which an instruction takes a derivative.
fn derivative_axes(op: Op) -> Option<&'static [usize]> {
    match op {
        Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => Some(&[0]),
        Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => Some(&[1]),
        Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => Some(&[0, 1]),
        _ => None,
    }
}

/// Copies a global, unless it belongs to a stage of the graphics pipeline.
fn convert_global(editor: &mut Editor<'_>, global: &Instruction<'_>) {
    use Decoration::*;
    let is_of_stage = |decoration: u32| {
        let of_stages = [BuiltIn, Location, Component, Index, Flat, NoPerspective, Centroid, Sample, Invariant];
        of_stages.iter().any(|&it| it as u32 == decoration)
    };
    let id = global.result.unwrap_or_default();
    let private = StorageClass::Private as u32;
    let is_varying = |storage| storage == StorageClass::Input as u32 || storage == StorageClass::Output as u32;
    match (global.op, global.operands) {
        (Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId, _) => {}
        (Op::Capability, &[capability]) if capability == Capability::DemoteToHelperInvocation as u32 => {}
        (Op::Decorate, &[_, decoration, ..]) | (Op::MemberDecorate, &[_, _, decoration, ..])
            if is_of_stage(decoration) => {}
        (Op::TypePointer, &[storage, pointee]) if is_varying(storage) => {
            editor.emit(Op::TypePointer, &[id, private, pointee])
        }
        (Op::Variable, &[storage, ref initialiser @ ..]) if is_varying(storage) => {
            editor.emit(Op::Variable, &[&[global.result_type.unwrap_or_default(), id, private], initialiser].concat());
        }
        _ => editor.keep(global),
    }
}

struct Converter<'m> {
    module: &'m Module,
    editor: Editor<'m>,
    glsl: Id,
    boolean: Id,
    uint: Id,
    float: Id,
    /// A private boolean: whether this invocation writes nothing.
    is_helper: Id,
    /// A private boolean: whether this invocation has met `discard`, and is returning from every function.
    is_killed: Id,
    /// Private floats: for each axis, 1 in the first pixel of the quad and -1 in the second.
    signs: [Id; 2],
    has_kill: bool,
}

impl<'m> Converter<'m> {
    fn new(module: &'m Module, mut editor: Editor<'m>) -> Self {
        let boolean = editor.declare(Op::TypeBool, &[]);
        let uint = editor.declare(Op::TypeInt, &[32, 0]);
        let float = editor.declare(Op::TypeFloat, &[32]);
        let no = editor.declare(Op::ConstantFalse, &[boolean]);
        let [is_helper, is_killed] = [(); 2].map(|()| editor.variable(StorageClass::Private, boolean, Some(no)));
        let signs = [(); 2].map(|()| editor.variable(StorageClass::Private, float, None));
        let has_kill = module.instructions().any(|it| matches!(it.op, Op::Kill | Op::TerminateInvocation));
        let glsl = editor.import("GLSL.std.450");
        Self { module, editor, glsl, boolean, uint, float, is_helper, is_killed, signs, has_kill }
    }

    fn uint(&mut self, value: u32) -> Id {
        self.editor.declare(Op::Constant, &[self.uint, value])
    }

    fn float(&mut self, value: f32) -> Id {
        self.editor.declare(Op::Constant, &[self.float, value.to_bits()])
    }

    fn set(&mut self, flag: Id) {
        let yes = self.editor.declare(Op::ConstantTrue, &[self.boolean]);
        self.editor.emit(Op::Store, &[flag, yes]);
    }

    fn leave(&mut self, return_type: Id) {
        if self.module.ty(return_type) == Some(&Type::Void) {
            return self.editor.emit(Op::Return, &[]);
        }
        let zero = self.editor.declare(Op::ConstantNull, &[return_type]);
        self.editor.emit(Op::ReturnValue, &[zero]);
    }

    /// Ends the block with a return where `condition` holds. What follows goes in the block `next`.
    fn leave_if(&mut self, condition: Id, return_type: Id, next: Id) {
        let leaving = self.editor.new_id();
        self.editor.emit(Op::SelectionMerge, &[next, 0]);
        self.editor.emit(Op::BranchConditional, &[condition, leaving, next]);
        self.editor.emit(Op::Label, &[leaving]);
        self.leave(return_type);
        self.editor.emit(Op::Label, &[next]);
    }

    /// The calls after which a killed invocation returns, each with the label of the block that then follows; and the
    /// label of the last part of each block that this splits. A loop's header and continue target cannot hold a
    /// return, so after a call there the invocation goes on as a helper.
    fn plan_splits(&mut self, function: &drypoint_spirv::Function) -> (HashMap<Id, Id>, HashMap<Id, Id>) {
        let (mut after_call, mut last_parts, mut whole) = (HashMap::new(), HashMap::new(), HashSet::new());
        for block in function.blocks.iter().filter(|_| self.has_kill) {
            let instructions = self.module.instructions_in(block.instructions.clone());
            whole.extend(
                instructions.clone().filter(|it| it.op == Op::LoopMerge).flat_map(|it| [block.label, it.operands[1]]),
            );
            for call in instructions.filter(|it| it.op == Op::FunctionCall && !whole.contains(&block.label)) {
                let label = self.editor.new_id();
                after_call.extend(call.result.map(|call| (call, label)));
                last_parts.insert(block.label, label);
            }
        }
        (after_call, last_parts)
    }

    fn function(&mut self, function: &drypoint_spirv::Function) {
        let (after_call, last_parts) = self.plan_splits(function);
        for instruction in self.module.instructions_in(function.instructions.clone()) {
            let (ty, id) = (instruction.result_type.unwrap_or_default(), instruction.result.unwrap_or_default());
            match (instruction.op, instruction.operands) {
                (Op::Kill | Op::TerminateInvocation, _) => {
                    self.set(self.is_helper);
                    self.set(self.is_killed);
                    self.leave(function.return_type);
                }
                (Op::DemoteToHelperInvocation, _) => self.set(self.is_helper),
                (Op::IsHelperInvocationEXT, _) => self.editor.emit(Op::Load, &[ty, id, self.is_helper]),
                (Op::FunctionCall, _) if let Some(&next) = after_call.get(&id) => {
                    self.editor.keep(&instruction);
                    let is_killed = self.editor.compute(Op::Load, self.boolean, &[self.is_killed]);
                    self.leave_if(is_killed, function.return_type, next);
                }
                (Op::Phi, pairs) => {
                    let renamed = pairs.iter().map(|id| *last_parts.get(id).unwrap_or(id));
                    self.editor.emit(Op::Phi, &[ty, id].into_iter().chain(renamed).collect::<Vec<_>>());
                }
                (Op::ImageSampleImplicitLod, _) => self.sample(Op::ImageSampleExplicitLod, &instruction),
                (Op::ImageSampleProjImplicitLod, _) => self.sample(Op::ImageSampleProjExplicitLod, &instruction),
                (op, &[value]) if let Some(axes) = derivative_axes(op) => {
                    let derivative = self.derivative(ty, value, axes);
                    self.editor.emit(Op::CopyObject, &[ty, id, derivative]);
                }
                _ => self.editor.keep(&instruction),
            }
        }
    }

    /// Textures have one level, so every level of detail gives the same sample. Only an offset is kept.
    fn sample(&mut self, op: Op, instruction: &Instruction<'_>) {
        let (required, optional) = instruction.operands.split_at(2);
        let given = ImageOperands::from_bits_truncate(optional.first().copied().unwrap_or(0));
        let kept = given & (ImageOperands::CONST_OFFSET | ImageOperands::OFFSET);
        let offset = optional.get(1 + usize::from(given.contains(ImageOperands::BIAS))).filter(|_| !kept.is_empty());
        let mut words = [&self.module.words_of(instruction)[1..3], required].concat();
        words.extend([(ImageOperands::LOD | kept).bits(), self.float(0.0)].iter().chain(offset));
        self.editor.emit(op, &words);
    }

    /// The derivative along one axis, or the sum of its magnitudes along both.
    fn derivative(&mut self, ty: Id, value: Id, axes: &[usize]) -> Id {
        let is_vector = matches!(self.module.ty(ty), Some(Type::Vector { .. }));
        let mut parts = Vec::new();
        for &axis in axes {
            let (scope, direction) = (self.uint(Scope::Subgroup as u32), self.uint(axis as u32));
            let other = self.editor.compute(Op::GroupNonUniformQuadSwap, ty, &[scope, value, direction]);
            let difference = self.editor.compute(Op::FSub, ty, &[other, value]);
            parts.push(if axes.len() > 1 {
                self.editor.compute(Op::ExtInst, ty, &[self.glsl, GlslStd450Op::FAbs as u32, difference])
            } else {
                let sign = self.editor.compute(Op::Load, self.float, &[self.signs[axis]]);
                self.editor.compute(if is_vector { Op::VectorTimesScalar } else { Op::FMul }, ty, &[difference, sign])
            });
        }
        if let [only] = parts[..] { only } else { self.editor.compute(Op::FAdd, ty, &parts) }
    }

    /// The column and row of this invocation's pixel, from its `gl_GlobalInvocationID`.
    fn pixel(&mut self, invocation: Id, has_quads: bool) -> [Id; 2] {
        let [x, y] = [0, 1].map(|axis| self.editor.compute(Op::CompositeExtract, self.uint, &[invocation, axis]));
        if !has_quads {
            return [x, y];
        }
        let [one, two] = [1, 2].map(|value| self.uint(value));
        let mut apply = |op, operands: [Id; 2]| self.editor.compute(op, self.uint, &operands);
        let quad = [apply(Op::ShiftRightLogical, [x, two]), y];
        let pair = apply(Op::ShiftRightLogical, [x, one]);
        let within = [x, pair].map(|bits| apply(Op::BitwiseAnd, [bits, one]));
        let pixel = [0, 1].map(|axis| {
            let first = apply(Op::IMul, [quad[axis], two]);
            apply(Op::IAdd, [first, within[axis]])
        });
        for (variable, within) in self.signs.into_iter().zip(within) {
            let is_second = self.editor.compute(Op::IEqual, self.boolean, &[within, one]);
            let choices = [is_second, self.float(-1.0), self.float(1.0)];
            let sign = self.editor.compute(Op::Select, self.float, &choices);
            self.editor.emit(Op::Store, &[variable, sign]);
        }
        pixel
    }

    /// Whether a pixel, with `mask` applied to each coordinate, lies outside an image.
    fn is_outside(&mut self, pixel: [Id; 2], mask: u32, size: Id) -> Id {
        let mask = self.uint(mask);
        let beyond = [0, 1].map(|axis| {
            let coordinate = self.editor.compute(Op::BitwiseAnd, self.uint, &[pixel[axis as usize], mask]);
            let length = self.editor.compute(Op::CompositeExtract, self.uint, &[size, axis]);
            self.editor.compute(Op::UGreaterThanEqual, self.boolean, &[coordinate, length])
        });
        self.editor.compute(Op::LogicalOr, self.boolean, &beyond)
    }

    /// Gives the fragment's built-in inputs the values that one triangle over the output would.
    fn set_inputs(&mut self, entry: &Interface, pixel: [Id; 2], is_outside: Id) -> Result<()> {
        for input in &entry.inputs {
            match input.built_in {
                Some(BuiltIn::FragCoord) => {
                    let (half, one) = (self.float(0.5), self.float(1.0));
                    let [x, y] = pixel.map(|coordinate| {
                        let corner = self.editor.compute(Op::ConvertUToF, self.float, &[coordinate]);
                        self.editor.compute(Op::FAdd, self.float, &[corner, half])
                    });
                    let vec4 = self.editor.declare(Op::TypeVector, &[self.float, 4]);
                    let position = self.editor.compute(Op::CompositeConstruct, vec4, &[x, y, half, one]);
                    self.editor.emit(Op::Store, &[input.id, position]);
                }
                Some(BuiltIn::FrontFacing) => self.set(input.id),
                Some(BuiltIn::HelperInvocation) => self.editor.emit(Op::Store, &[input.id, is_outside]),
                other => {
                    let name = other.map_or(input.name.clone(), |built_in| format!("{built_in:?}"));
                    return Err(Error::unsupported(
                        format!("the built-in {name}"),
                        "it runs fragment kernels as compute kernels",
                    ));
                }
            }
        }
        Ok(())
    }

    fn main(&mut self, entry: &Interface, tile: [u32; 2]) -> Result<()> {
        let module = self.module;
        let is_it = |it: &&drypoint_spirv::EntryPoint| it.name == entry.name && it.stage == entry.stage;
        let fragment = module.entry_points().iter().find(is_it).expect("reflection lists the module's entry points");
        let output =
            entry.outputs.iter().find(|output| output.built_in.is_none()).expect("a fragment kernel has an output");
        let (scalar, components) = match output.layout.shape {
            Shape::Scalar { scalar } if scalar.bits == 32 => (scalar, 1),
            Shape::Vector { scalar, components } if scalar.bits == 32 => (scalar, components),
            _ => {
                return Err(Error::unsupported(
                    format!("an output of {}", output.layout),
                    "its scalars must have 32 bits",
                ));
            }
        };
        let (channel, one) = match scalar.kind {
            ScalarKind::Float => (self.float, 1.0f32.to_bits()),
            kind => (self.editor.declare(Op::TypeInt, &[32, (kind == ScalarKind::Signed).into()]), 1),
        };
        let editor = &mut self.editor;
        let [uvec2, uvec3] = [2, 3].map(|count| editor.declare(Op::TypeVector, &[self.uint, count]));
        let storage_2d = [channel, Dim::Dim2D as u32, 0, 0, 0, 2, ImageFormat::Unknown as u32];
        let image_type = editor.declare(Op::TypeImage, &storage_2d);
        let target = editor.variable(StorageClass::UniformConstant, image_type, None);
        let last_set = entry.bindings.iter().map(|binding| binding.set).max().unwrap_or(0);
        editor.emit(Op::Decorate, &[target, Decoration::DescriptorSet as u32, last_set]);
        editor.emit(Op::Decorate, &[target, Decoration::Binding as u32, u32::MAX]);
        editor.emit(Op::Decorate, &[target, Decoration::NonReadable as u32]);
        let invocation = editor.variable(StorageClass::Input, uvec3, None);
        editor.emit(Op::Decorate, &[invocation, Decoration::BuiltIn as u32, BuiltIn::GlobalInvocationId as u32]);

        let void = editor.declare(Op::TypeVoid, &[]);
        let signature = editor.declare(Op::TypeFunction, &[void]);
        let main = editor.compute(Op::Function, void, &[0, signature]);
        let [start, shading, writing] = [(); 3].map(|()| editor.new_id());
        let mut declaration = [&[ExecutionModel::GLCompute as u32, main][..], &MAIN, &[invocation]].concat();
        if module.version() >= FIRST_TO_LIST_ALL_VARIABLES {
            declaration
                .extend(fragment.interface.iter().chain(&[target, self.is_helper, self.is_killed]).chain(&self.signs));
        }
        editor.emit(Op::EntryPoint, &declaration);
        editor.emit(Op::ExecutionMode, &[main, ExecutionMode::LocalSize as u32, INVOCATIONS, 1, 1]);

        editor.emit(Op::Label, &[start]);
        let image = editor.compute(Op::Load, image_type, &[target]);
        let size = editor.compute(Op::ImageQuerySize, uvec2, &[image]);
        let invocation = editor.compute(Op::Load, uvec3, &[invocation]);
        let has_quads = tile[1] > 1;
        let pixel = self.pixel(invocation, has_quads);
        // A pixel outside the image still helps the rest of its quad.
        let is_useless = self.is_outside(pixel, !u32::from(has_quads), size);
        self.leave_if(is_useless, void, shading);
        let is_outside = self.is_outside(pixel, u32::MAX, size);
        self.editor.emit(Op::Store, &[self.is_helper, is_outside]);
        self.set_inputs(entry, pixel, is_outside)?;
        self.editor.compute(Op::FunctionCall, void, &[fragment.function]);
        let is_helper = self.editor.compute(Op::Load, self.boolean, &[self.is_helper]);
        self.leave_if(is_helper, void, writing);

        let editor = &mut self.editor;
        let output_type =
            if components == 1 { channel } else { editor.declare(Op::TypeVector, &[channel, components]) };
        let mut channels = vec![editor.compute(Op::Load, output_type, &[output.id])];
        channels
            .extend((components..4).map(|at| editor.declare(Op::Constant, &[channel, if at == 3 { one } else { 0 }])));
        let texel_type = editor.declare(Op::TypeVector, &[channel, 4]);
        let texel =
            if components == 4 { channels[0] } else { editor.compute(Op::CompositeConstruct, texel_type, &channels) };
        let coordinates = editor.compute(Op::CompositeConstruct, uvec2, &pixel);
        let image = editor.compute(Op::Load, image_type, &[target]);
        editor.emit(Op::ImageWrite, &[image, coordinates, texel]);
        editor.emit(Op::Return, &[]);
        editor.emit(Op::FunctionEnd, &[]);
        Ok(())
    }
}
