//! Queries a context's version, features and limits.

use glow::HasContext;

use super::check;
use crate::backend::GRANULE;
use crate::{Api, DeviceId, DeviceInfo, Gpu, Limits, Options, Result, Vendor};

const DEDICATED_VIDMEM_KIB_NVX: u32 = 0x9047;
const SUBGROUP_SIZE_KHR: u32 = 0x9532;

/// The bindings take 32-bit sizes and offsets.
const BUFFER_SIZE: u64 = (1 << 31) - GRANULE as u64;

/// The features that depend on the version and the extensions.
pub(super) struct Capabilities {
    pub is_es: bool,
    /// The version as `#version` writes it, such as 430.
    pub version: u32,
    pub persistent_maps: bool,
    /// Whether kernels' memory is mapped for the host.
    pub is_unified: bool,
    pub memory_barriers: bool,
    pub immutable_textures: bool,
    pub filters_float32: bool,
    pub program_binaries: bool,
    pub timers: bool,
}

pub(super) fn read(
    gl: &glow::Context,
    id: DeviceId,
    is_robust: bool,
    options: &Options,
) -> Result<(DeviceInfo, Capabilities)> {
    let (is_es, number) = (id.api == Api::Gles, gl.version());
    let version = number.major * 100 + number.minor * 10;
    let since = |desktop, es| version >= if is_es { es } else { desktop };
    let has = |extension| gl.supported_extensions().contains(extension);
    // SAFETY: the context is current, and each name is asked for only where the version or an extension has it.
    let integer = |name| unsafe { gl.get_parameter_i64(name) }.max(0) as u64;
    // SAFETY: as above.
    let string = |name| unsafe { gl.get_parameter_string(name) };

    let name = string(glow::RENDERER);
    let gpu = Gpu::parse(&name);
    let (software, compute) = (gpu.vendor == Vendor::Software, since(430, 310) && is_robust);
    let has_storage =
        has("GL_ARB_buffer_storage") && since(440, u32::MAX) || has("GL_EXT_buffer_storage") && since(u32::MAX, 310);
    // To write or copy into a busy buffer, ANGLE moves it to new memory and leaves its mapping behind.
    let persistent_maps = has_storage && !name.starts_with("ANGLE");
    let capabilities = Capabilities {
        is_es,
        version,
        persistent_maps,
        is_unified: persistent_maps && software && !options.staged,
        memory_barriers: since(420, 310),
        immutable_textures: since(420, 300),
        filters_float32: !is_es || has("GL_OES_texture_float_linear"),
        program_binaries: since(410, 300) && integer(glow::NUM_PROGRAM_BINARY_FORMATS) > 0,
        timers: !is_es,
    };
    let mut extensions: Vec<_> = gl.supported_extensions().iter().cloned().collect();
    extensions.sort();
    let info = DeviceInfo {
        id,
        api: id.api,
        version: format!("{}.{}", number.major, number.minor),
        name,
        gpu,
        driver_vendor: string(glow::VENDOR),
        driver: string(glow::VERSION),
        software,
        // Mesa's software driver offers the extension, and leaves the answer unset.
        memory: (has("GL_NVX_gpu_memory_info") && !software)
            .then(|| integer(DEDICATED_VIDMEM_KIB_NVX) << 10)
            .filter(|&bytes| bytes > 0),
        subgroup_size: has("GL_KHR_shader_subgroup").then(|| integer(SUBGROUP_SIZE_KHR) as u32),
        compute,
        fragment: true,
        limits: limits(gl, compute, integer),
        extensions,
    };
    check(gl, "glGetInteger64v").map(|()| (info, capabilities))
}

fn limits(gl: &glow::Context, compute: bool, integer: impl Fn(u32) -> u64) -> Limits {
    let least = |names: &[u32]| names.iter().map(|&name| integer(name)).min().unwrap_or(0) as u32;
    let version = gl.version();
    let has_texel_buffers = !version.is_embedded || (version.major, version.minor) >= (3, 2);
    let common = Limits {
        // Push constants take one uniform block.
        uniform_bindings: least(&[glow::MAX_FRAGMENT_UNIFORM_BLOCKS]).saturating_sub(1),
        image_units: least(&[glow::MAX_TEXTURE_IMAGE_UNITS]),
        texture_size: least(&[glow::MAX_TEXTURE_SIZE, glow::MAX_RENDERBUFFER_SIZE]),
        texture_size_3d: least(&[glow::MAX_3D_TEXTURE_SIZE]),
        texel_buffer_size: if has_texel_buffers { least(&[glow::MAX_TEXTURE_BUFFER_SIZE]) } else { 0 },
        array_layers: least(&[glow::MAX_ARRAY_TEXTURE_LAYERS]),
        buffer_size: BUFFER_SIZE,
        uniform_binding_size: integer(glow::MAX_UNIFORM_BLOCK_SIZE),
        push_constant_size: integer(glow::MAX_UNIFORM_BLOCK_SIZE),
        uniform_alignment: integer(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT),
        ..Limits::default()
    };
    if !compute {
        return common;
    }
    // SAFETY: the context has compute shaders, whose limits have three axes.
    let axes = |name| [0, 1, 2].map(|axis| unsafe { gl.get_parameter_indexed_i32(name, axis) } as u32);
    Limits {
        storage_bindings: least(&[glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS, glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS]),
        uniform_bindings: common.uniform_bindings.min(least(&[glow::MAX_COMPUTE_UNIFORM_BLOCKS]).saturating_sub(1)),
        image_bindings: least(&[glow::MAX_COMPUTE_IMAGE_UNIFORMS, glow::MAX_IMAGE_UNITS]),
        image_units: common.image_units.min(least(&[glow::MAX_COMPUTE_TEXTURE_IMAGE_UNITS])),
        workgroup_size: axes(glow::MAX_COMPUTE_WORK_GROUP_SIZE),
        workgroup_invocations: least(&[glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS]),
        group_count: axes(glow::MAX_COMPUTE_WORK_GROUP_COUNT),
        shared_memory: integer(glow::MAX_COMPUTE_SHARED_MEMORY_SIZE),
        storage_binding_size: integer(glow::MAX_SHADER_STORAGE_BLOCK_SIZE).min(BUFFER_SIZE),
        storage_alignment: integer(glow::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT),
        ..common
    }
}
