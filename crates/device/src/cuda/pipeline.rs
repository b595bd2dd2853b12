//! Kernels as PTX modules, and the parameters of their launches. The driver keeps what it compiles in its own cache.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

use drypoint_lower::{Kernel, LaunchError, PTX_ENTRY, PtxArguments, PtxBuffer, PtxVariant};
use sys::CUjit_option::{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};

use super::context::{Current, Owned};
use super::driver::{call, fetch, functions, sys};
use super::memory::address;
use crate::backend::{Dispatch, MOST_VALUE_BYTES, Resource};
use crate::lowered::{self, Slots};
use crate::sync::lock;
use crate::{ArgumentFault, Program, Result};

const LOG_BYTES: usize = 16 << 10;

pub(super) struct Pipeline {
    kernel: Kernel,
    slots: Slots,
    /// The likeliest variant, and any other that a launch has needed.
    modules: Mutex<Vec<(PtxVariant, Module)>>,
}

struct Module {
    _module: Owned<sys::CUmodule>,
    function: sys::CUfunction,
}

// SAFETY: a function is a handle into its module, and like it belongs to no thread.
unsafe impl Send for Module {}

impl Module {
    fn load(current: &Current<'_>, ptx: String) -> Result<Self> {
        let ptx = CString::new(ptx).expect("PTX holds no text of the user's");
        let mut log = vec![0u8; LOG_BYTES];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        // An option that is a number goes in place of a pointer.
        let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(LOG_BYTES - 1)];
        // SAFETY: the context is current, the text ends in a zero, and each of the two options has its value.
        let loaded =
            unsafe { fetch!(cuModuleLoadDataEx(_, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())) };
        let raw = loaded.map_err(|error| {
            error.in_building("PTX", &CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy())
        })?;
        // SAFETY: the module is new, and the name ends in a zero.
        unsafe {
            let module = current.own(raw, functions().cuModuleUnload);
            Ok(Self { function: fetch!(cuModuleGetFunction(_, raw, PTX_ENTRY.as_ptr()))?, _module: module })
        }
    }
}

impl Pipeline {
    pub fn new(current: &Current<'_>, program: &Program) -> Result<Self> {
        let (kernel, slots) = lowered::lower(program, &crate::Options::default())?;
        let variant = kernel.likeliest_ptx_variant(MOST_VALUE_BYTES);
        let module = Module::load(current, kernel.ptx(variant))?;
        Ok(Self { kernel, slots, modules: Mutex::new(vec![(variant, module)]) })
    }

    fn function(&self, current: &Current<'_>, variant: PtxVariant) -> Result<sys::CUfunction> {
        let mut modules = lock(&self.modules);
        if let Some((_, module)) = modules.iter().find(|(built, _)| *built == variant) {
            return Ok(module.function);
        }
        let module = Module::load(current, self.kernel.ptx(variant))?;
        let function = module.function;
        modules.push((variant, module));
        Ok(function)
    }
}

/// A dispatch with its arguments packed.
pub(super) struct Launch<'a> {
    dispatch: &'a Dispatch,
    pub arguments: PtxArguments,
}

impl<'a> Launch<'a> {
    pub fn new(dispatch: &'a Dispatch) -> Result<Self> {
        let Pipeline { kernel, slots, .. } = dispatch.pipeline.get();
        let buffers = slots.resources(dispatch).map(|resource| match resource {
            Resource::Buffer(span) => PtxBuffer::Memory { address: address(span), size: span.size as u64 },
            Resource::Values(bytes) => PtxBuffer::Values(bytes),
            _ => unreachable!("the device makes no textures"),
        });
        let arguments = kernel.ptx_arguments(buffers, &dispatch.push_constants).map_err(|error| match error {
            LaunchError::Short { buffer, needed, found } => slots.blame(buffer, ArgumentFault::Short { needed, found }),
            LaunchError::ImageSize { .. } => drypoint_lower::RunError::from(error).into(),
            LaunchError::Misaligned { buffer, address, alignment } => {
                slots.blame(buffer, ArgumentFault::Misaligned { offset: address as usize, alignment })
            }
        })?;
        Ok(Self { dispatch, arguments })
    }
}

/// Calls `start` with a launch in the driver's terms. The parameters last only for the call; the driver copies them.
pub(super) fn with_launch<T>(
    current: &Current<'_>,
    Launch { dispatch, arguments }: &mut Launch<'_>,
    start: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> Result<T>,
) -> Result<T> {
    let pipeline: &Pipeline = dispatch.pipeline.get();
    let mut parameters = [arguments.block.as_mut_ptr().cast()];
    let ([groups_x, groups_y, groups_z], [x, y, z]) = (dispatch.groups, pipeline.kernel.workgroup_size());
    start(&sys::CUDA_KERNEL_NODE_PARAMS {
        func: pipeline.function(current, arguments.variant)?,
        gridDimX: groups_x,
        gridDimY: groups_y,
        gridDimZ: groups_z,
        blockDimX: x,
        blockDimY: y,
        blockDimZ: z,
        sharedMemBytes: 0,
        kernelParams: parameters.as_mut_ptr(),
        extra: null_mut(),
        kern: null_mut(),
        ctx: null_mut(),
    })
}

pub(super) fn launch(current: &Current<'_>, dispatch: &Dispatch, stream: sys::CUstream) -> Result<()> {
    // SAFETY: the one parameter is the block that the kernel declares. The queue keeps the module and the buffers
    // alive until the launch has finished, and the kernel keeps within them.
    with_launch(current, &mut Launch::new(dispatch)?, |it| unsafe {
        call!(cuLaunchKernel(
            it.func,
            it.gridDimX,
            it.gridDimY,
            it.gridDimZ,
            it.blockDimX,
            it.blockDimY,
            it.blockDimZ,
            it.sharedMemBytes,
            stream,
            it.kernelParams,
            it.extra,
        ))
    })
}
