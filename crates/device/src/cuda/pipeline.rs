//! Kernels as PTX modules, and the parameters of their launches. The driver keeps what it compiles in its own cache.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use drypoint_lower::{Alignment, DeviceRange, Kernel, LaunchError, PTX_ENTRY};
use sys::CUjit_option::{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};

use super::context::{Current, Owned};
use super::driver::{call, fetch, sys};
use super::memory::address;
use crate::backend::Dispatch;
use crate::lowered::{self, Slots};
use crate::{Error, Fault, Program, Result};

const LOG_BYTES: usize = 16 << 10;

pub(super) struct Pipeline {
    kernel: Kernel,
    slots: Slots,
    wide: Module,
    /// For buffers that are not aligned for wide accesses. It is built when one is first bound.
    narrow: OnceLock<Module>,
}

struct Module {
    _module: Owned<sys::CUmodule>,
    function: sys::CUfunction,
}

// SAFETY: a function is a handle into its module, and like it belongs to no thread.
unsafe impl Send for Module {}
// SAFETY: as for `Send`.
unsafe impl Sync for Module {}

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
        let raw =
            loaded.map_err(|error| match CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy() {
                log if log.is_empty() => error,
                log => {
                    Error::DriverShader { what: "PTX".into(), log: log.into_owned(), numbered_source: String::new() }
                }
            })?;
        // SAFETY: the module is new, and the name ends in a zero.
        unsafe {
            let module = current.own(raw, sys::cuModuleUnload);
            Ok(Self { function: fetch!(cuModuleGetFunction(_, raw, PTX_ENTRY.as_ptr()))?, _module: module })
        }
    }
}

impl Pipeline {
    pub fn new(current: &Current<'_>, program: &Program) -> Result<Self> {
        let (kernel, slots) = lowered::lower(program, false)?;
        Ok(Self { wide: Module::load(current, kernel.ptx(Alignment::Vector))?, kernel, slots, narrow: OnceLock::new() })
    }

    fn module(&self, current: &Current<'_>, alignment: Alignment) -> Result<&Module> {
        match (alignment, self.narrow.get()) {
            (Alignment::Vector, _) => Ok(&self.wide),
            (Alignment::Scalar, Some(narrow)) => Ok(narrow),
            (Alignment::Scalar, None) => {
                Module::load(current, self.kernel.ptx(alignment)).map(|narrow| self.narrow.get_or_init(|| narrow))
            }
        }
    }
}

/// Calls `launch` with a dispatch in the driver's terms. The parameters last only for the call; the driver copies them.
pub(super) fn with_launch<T>(
    current: &Current<'_>,
    dispatch: &Dispatch,
    launch: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> Result<T>,
) -> Result<T> {
    let pipeline: &Pipeline = dispatch.pipeline.get();
    let ranges =
        pipeline.slots.spans(dispatch).map(|span| DeviceRange { address: address(span), size: span.size as u64 });
    let arguments = pipeline.kernel.ptx_arguments(ranges, &dispatch.push_constants);
    let mut arguments = arguments.map_err(|error| match error {
        LaunchError::Short { buffer, needed, found } => pipeline.slots.blame(buffer, Fault::Short { needed, found }),
        LaunchError::Misaligned { buffer, address, alignment } => {
            pipeline.slots.blame(buffer, Fault::Misaligned { offset: address as usize, alignment })
        }
    })?;
    let mut parameters = [arguments.block.as_mut_ptr().cast()];
    let ([groups_x, groups_y, groups_z], [x, y, z]) = (dispatch.groups, pipeline.kernel.workgroup_size());
    launch(&sys::CUDA_KERNEL_NODE_PARAMS {
        func: pipeline.module(current, arguments.alignment)?.function,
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
    with_launch(current, dispatch, |it| unsafe {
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
