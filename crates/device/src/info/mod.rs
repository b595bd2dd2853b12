//! The properties and limits of a device. The field names are also the JSON keys.

mod renderer;

pub use renderer::{Gpu, Vendor};
use serde::Serialize;

use crate::{Api, DeviceId};

/// A device's properties and limits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DeviceInfo {
    /// The name that selects it.
    pub id: DeviceId,
    /// The back end.
    pub api: Api,
    /// The version of the API, such as `1.3.230`.
    pub version: String,
    /// The renderer string.
    pub name: String,
    /// The hardware, as parsed from the renderer string.
    #[serde(flatten)]
    pub gpu: Gpu,
    /// The vendor, as the driver gives it.
    pub driver_vendor: String,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it runs on the CPU.
    pub software: bool,
    /// The bytes of device memory, if the driver reports them.
    pub memory: Option<u64>,
    /// Invocations in a subgroup, where kernels can use subgroups.
    pub subgroup_size: Option<u32>,
    /// Whether it runs compute kernels.
    pub compute: bool,
    /// Whether it runs fragment kernels.
    pub fragment: bool,
    /// The device's limits.
    pub limits: Limits,
    /// The driver's extensions, sorted.
    pub extensions: Vec<String>,
}

/// The maximum sizes and counts that a device supports. Zero means that it lacks the feature.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Limits {
    /// Storage blocks in a kernel.
    pub storage_bindings: u32,
    /// Uniform blocks in a kernel.
    pub uniform_bindings: u32,
    /// Storage images in a kernel.
    pub image_bindings: u32,
    /// Sampled textures in a kernel: OpenGL's texture image units.
    pub image_units: u32,
    /// Invocations on each axis of a workgroup.
    pub workgroup_size: [u32; 3],
    /// Invocations in a whole workgroup.
    pub workgroup_invocations: u32,
    /// Workgroups on each axis of a grid.
    pub group_count: [u32; 3],
    /// Bytes of shared memory in a workgroup.
    pub shared_memory: u64,
    /// Texels on each axis of a 1-D or 2-D texture.
    pub texture_size: u32,
    /// Texels on each axis of a 3-D texture.
    pub texture_size_3d: u32,
    /// Texels in a texel buffer.
    pub texel_buffer_size: u32,
    /// Layers in an array texture.
    pub array_layers: u32,
    /// Bytes in a buffer.
    pub buffer_size: u64,
    /// Bytes bound to one storage block.
    pub storage_binding_size: u64,
    /// Bytes in one uniform block.
    pub uniform_binding_size: u64,
    /// Bytes of push constants.
    pub push_constant_size: u64,
    /// A slice bound to a storage block starts at a multiple of this many bytes.
    pub storage_alignment: u64,
    /// A slice bound to a uniform block starts at a multiple of this many bytes.
    pub uniform_alignment: u64,
}

/// A device that is present.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listed {
    /// The device's properties and limits.
    #[serde(flatten)]
    pub info: DeviceInfo,
    /// See [`Device::loop_cap`](crate::Device::loop_cap).
    pub loop_cap: Option<u32>,
}

/// An API that has no usable device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unavailable {
    /// The API.
    pub api: Api,
    /// The cause and the remedy.
    pub reason: String,
}

/// The devices on this machine, and the APIs that have none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Inventory {
    /// The devices, in the order of [`Api::ALL`].
    pub devices: Vec<Listed>,
    /// The APIs that have no device.
    pub unavailable: Vec<Unavailable>,
}
