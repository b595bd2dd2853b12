//! Loading NVIDIA's driver, and calling it.
//!
//! Only the types come from `cudarc`. Its loader takes the toolkit's stub library before the driver, and its functions
//! return an enum, which a code from a newer driver would make undefined behaviour.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

pub(super) use cudarc::driver::sys;
use libloading::Library;
use sys::*;

use crate::driver::Loaded;
use crate::{Api, Error, Result};

/// The driver installs this name. `libcuda.so` is for linkers, and is often the toolkit's stub.
const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// CUDA 12.0, which came with driver 525, has every function that is called here.
const OLDEST_VERSION: c_int = 12_000;

/// A `CUresult`.
pub(super) type Code = u32;
const SUCCESS: Code = CUresult::CUDA_SUCCESS as Code;
const OUT_OF_MEMORY: Code = CUresult::CUDA_ERROR_OUT_OF_MEMORY as Code;
pub(super) const NOT_READY: Code = CUresult::CUDA_ERROR_NOT_READY as Code;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case, reason = "they are NVIDIA's names")]
        pub(super) struct Functions {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> Code,)*
        }

        impl Functions {
            fn find_in(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: these are the signatures in `cuda.h`, and the library is never unloaded.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuGetErrorName(Code, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxSynchronize();
    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventDestroy_v2(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventQuery(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFree_v2(CUdeviceptr);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemPoolCreate(*mut CUmemoryPool, *const CUmemPoolProps);
    cuMemPoolDestroy(CUmemoryPool);
    cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, *mut c_void);
    cuMemAllocFromPoolAsync(*mut CUdeviceptr, usize, CUmemoryPool, CUstream);
    cuMemFreeAsync(CUdeviceptr, CUstream);
    cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemsetD32Async(CUdeviceptr, c_uint, usize, CUstream);
    cuPointerGetAttribute(*mut c_void, CUpointer_attribute, CUdeviceptr);
    cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut CUjit_option, *mut *mut c_void);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleUnload(CUmodule);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void, *mut *mut c_void
    );
    cuGraphCreate(*mut CUgraph, c_uint);
    cuGraphDestroy(CUgraph);
    cuGraphAddKernelNode_v2(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS);
    cuGraphAddMemcpyNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMCPY3D, CUcontext);
    cuGraphAddMemsetNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMSET_NODE_PARAMS, CUcontext
    );
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    cuGraphExecDestroy(CUgraphExec);
    cuGraphExecKernelNodeSetParams_v2(CUgraphExec, CUgraphNode, *const CUDA_KERNEL_NODE_PARAMS);
    cuGraphLaunch(CUgraphExec, CUstream);
}

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

pub(super) fn functions() -> &'static Functions {
    FUNCTIONS.get().expect("a device is found only once the driver has loaded")
}

/// Calls a function of the driver, and gives its code.
macro_rules! code {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        $crate::activity::count(|activity| activity.driver_calls += 1);
        ($crate::cuda::driver::functions().$function)($($argument),*)
    }};
}

/// Calls a function of the driver, and names it in any error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::check(stringify!($function), $crate::cuda::driver::code!($function($($argument),*)))
    };
}

/// As `call!`, for a function whose first parameter receives its result. Gives that result.
macro_rules! fetch {
    ($function:ident(_ $(, $argument:expr)* $(,)?)) => {{
        let mut result = std::mem::MaybeUninit::uninit();
        $crate::cuda::driver::call!($function(result.as_mut_ptr() $(, $argument)*)).map(|()| result.assume_init())
    }};
}

pub(super) use {call, code, fetch};

pub(super) fn check(call: &'static str, code: Code) -> Result<()> {
    match code {
        SUCCESS => Ok(()),
        OUT_OF_MEMORY => Err(Error::OutOfMemory { bytes: 0, memory: None }),
        _ => Err(Error::Driver { call, code: name_of(code) }),
    }
}

fn name_of(code: Code) -> String {
    let mut name = std::ptr::null();
    // SAFETY: on success the driver gives a string that lasts.
    unsafe {
        match code!(cuGetErrorName(code, &mut name)) {
            SUCCESS => CStr::from_ptr(name).to_string_lossy().into_owned(),
            _ => format!("error {code}"),
        }
    }
}

/// Loads and starts the driver, once. Returns the newest version of CUDA that it supports, such as `12.4`.
pub(super) fn load() -> Result<&'static str> {
    static VERSION: Loaded<String> = Loaded::new();
    VERSION.get(Api::Cuda, start).map(String::as_str)
}

fn start() -> Result<String, String> {
    // SAFETY: loading the driver runs only its own initialisers.
    let library = unsafe { Library::new(LIBRARY) }.map_err(|_| {
        format!(
            "{LIBRARY} was not found; install NVIDIA's driver, or start the container with `--gpus all` and `compute` \
             in NVIDIA_DRIVER_CAPABILITIES"
        )
    })?;
    let library: &'static Library = Box::leak(Box::new(library));
    let broken = |cause: String| format!("{LIBRARY} does not work ({cause}); reinstall NVIDIA's driver");
    let mut number = 0;
    // SAFETY: every driver has this function, which may be called before `cuInit`.
    let code = unsafe {
        let get_version = library.get::<unsafe extern "system" fn(*mut c_int) -> Code>(b"cuDriverGetVersion");
        get_version.map_err(|error| broken(error.to_string()))?(&mut number)
    };
    if code != SUCCESS {
        return Err(broken(format!("cuDriverGetVersion failed with error {code}")));
    }
    let version = format!("{}.{}", number / 1000, number % 1000 / 10);
    if number < OLDEST_VERSION {
        return Err(format!("the driver supports CUDA {version}, and 12.0 is needed; install driver 525 or later"));
    }
    let found = Functions::find_in(library).map_err(|error| broken(error.to_string()))?;
    FUNCTIONS.get_or_init(|| found);
    // SAFETY: the flags must be zero.
    unsafe { call!(cuInit(0)) }.map_err(|error| format!("{error}; check `nvidia-smi` and CUDA_VISIBLE_DEVICES"))?;
    Ok(version)
}
