//! The results of reflection. The field names are also the JSON keys.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::fold::Value;
use crate::spv::BuiltIn;
use crate::{Access, Id, Layout, Scalar, ScalarKind, Stage, Version};

/// Everything that a pipeline must know of a module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reflection {
    /// The module's version of SPIR-V.
    pub version: Version,
    /// The entry points, in the module's order.
    pub entry_points: Vec<Interface>,
    /// The specialisation constants, sorted by `spec_id`.
    pub spec_constants: Vec<SpecConstant>,
    /// The descriptors that the module declares and no entry point uses.
    pub unused_bindings: Vec<Binding>,
    /// The loose uniforms that the module declares and no entry point uses.
    pub unused_uniforms: Vec<Uniform>,
    /// The push constant blocks that the module declares and no entry point uses.
    pub unused_push_constants: Vec<PushConstants>,
}

/// What one entry point uses, through all the functions that it calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Interface {
    /// The entry point's name.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// The workgroup size, for the stages that have workgroups.
    pub workgroup_size: Option<[u32; 3]>,
    /// The `spec_id` of the constant that sets each axis, where one does.
    pub workgroup_size_spec_ids: [Option<u32>; 3],
    /// The bytes of shared memory that a workgroup needs.
    pub shared_memory: u64,
    /// The descriptors, sorted by set, binding and id.
    pub bindings: Vec<Binding>,
    /// The push constant block. In JSON, an absent block has a size of zero.
    #[serde(serialize_with = "serialize_push_constants")]
    pub push_constants: Option<PushConstants>,
    /// OpenGL's uniforms outside any block, sorted by location.
    pub uniforms: Vec<Uniform>,
    /// The stage's inputs, sorted by location with built-ins last.
    pub inputs: Vec<StageVariable>,
    /// The stage's outputs, sorted by location with built-ins last.
    pub outputs: Vec<StageVariable>,
}

fn serialize_push_constants<S: Serializer>(block: &Option<PushConstants>, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(block) = block {
        return block.serialize(serializer);
    }
    let mut empty = serializer.serialize_map(Some(2))?;
    empty.serialize_entry("size", &0)?;
    empty.serialize_entry("members", &[(); 0])?;
    empty.end()
}

/// Vulkan's descriptor types, and OpenGL's atomic counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    Tensor,
    AtomicCounter,
}

impl fmt::Display for DescriptorKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined_image_sampler",
            Self::SampledImage => "sampled_image",
            Self::StorageImage => "storage_image",
            Self::UniformTexelBuffer => "uniform_texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::UniformBuffer => "uniform_buffer",
            Self::StorageBuffer => "storage_buffer",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
            Self::Tensor => "tensor",
            Self::AtomicCounter => "atomic_counter",
        })
    }
}

impl Serialize for DescriptorKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A descriptor, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Binding {
    /// The descriptor set, or zero if the module gives none.
    pub set: u32,
    /// The binding number, or zero if the module gives none.
    pub binding: u32,
    /// The variable's id.
    pub id: Id,
    /// The variable's name, else its block's, else empty.
    pub name: String,
    /// The block's name, for a buffer.
    pub block_name: Option<String>,
    /// The descriptor type.
    pub kind: DescriptorKind,
    /// The product of all array dimensions: one for a single descriptor, zero for a run-time array.
    pub count: u64,
    /// Whether the application chooses the count.
    pub runtime_array: bool,
    /// The stage that uses it; none if it is unused.
    pub stage: Option<Stage>,
    /// What the entry point's code does with it, within what its qualifiers allow.
    pub access: Access,
    /// The attachment's index, if it is an input attachment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_attachment_index: Option<u32>,
    /// The type of one descriptor: a block, an image, a sampler.
    #[serde(flatten)]
    pub layout: Layout,
}

/// A push constant block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PushConstants {
    /// The variable's id.
    pub id: Id,
    /// The variable's name, else its block's, else empty.
    pub name: String,
    /// The block. Its size counts from offset zero, even if its first member lies further on.
    #[serde(flatten)]
    pub layout: Layout,
}

/// One of OpenGL's uniforms outside any block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Uniform {
    /// The variable's id.
    pub id: Id,
    /// Its name, which is empty if the module has been stripped of names.
    pub name: String,
    /// Its first location.
    pub location: Option<u32>,
    /// Its type.
    #[serde(flatten)]
    pub layout: Layout,
}

/// An input or output of a stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StageVariable {
    /// The variable's id.
    pub id: Id,
    /// The variable's name, else its block's, else empty.
    pub name: String,
    /// Its first location; built-ins have none.
    pub location: Option<u32>,
    /// Its first component within the location.
    pub component: u32,
    /// The built-in that it is; for a block of built-ins, that of its first member.
    #[serde(serialize_with = "serialize_built_in")]
    pub built_in: Option<BuiltIn>,
    /// Its type.
    #[serde(flatten)]
    pub layout: Layout,
}

fn serialize_built_in<S: Serializer>(built_in: &Option<BuiltIn>, serializer: S) -> Result<S::Ok, S::Error> {
    built_in.map(|built_in| format!("{built_in:?}")).serialize(serializer)
}

/// A specialisation constant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SpecConstant {
    /// The number by which a pipeline sets it: GLSL's `constant_id`.
    pub spec_id: u32,
    /// The constant's id.
    pub id: Id,
    /// Its name, which is empty if the module gives none, as for a workgroup size.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub scalar: Scalar,
    /// Its value unless a pipeline sets another.
    pub default: ScalarValue,
}

/// A scalar with its type. It displays, and goes into JSON, as a number or a boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalarValue {
    /// How the bits are read.
    pub scalar: Scalar,
    /// The value's bits, zero-extended.
    pub bits: u64,
}

impl Serialize for ScalarValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = Value { bits: self.bits, width: self.scalar.bits };
        match (self.scalar.kind, value.float()) {
            (ScalarKind::Bool, _) => serializer.serialize_bool(self.bits != 0),
            (ScalarKind::Signed, _) => serializer.serialize_i64(value.signed()),
            (ScalarKind::Float, Some(float)) if value.width <= 32 => serializer.serialize_f32(float as f32),
            (ScalarKind::Float, Some(float)) => serializer.serialize_f64(float),
            _ => serializer.serialize_u64(self.bits),
        }
    }
}

impl fmt::Display for ScalarValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
