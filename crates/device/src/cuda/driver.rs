//! Loading NVIDIA's driver, and calling it.

use std::ffi::c_int;

pub(super) use cudarc::driver::sys;
use sys::CUresult;

use crate::driver::Loaded;
use crate::{Api, Error, Result};

/// CUDA 12.0, which came with driver 525, has every function that is called here. `cudarc` panics on a missing one.
const OLDEST_VERSION: c_int = 12_000;

/// Calls a function of the driver, and names it in any error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::check(stringify!($function), $crate::cuda::driver::sys::$function($($argument),*))
    };
}

/// As `call!`, for a function whose first parameter receives its result. Gives that result.
macro_rules! fetch {
    ($function:ident(_ $(, $argument:expr)* $(,)?)) => {{
        let mut result = std::mem::MaybeUninit::uninit();
        $crate::cuda::driver::call!($function(result.as_mut_ptr() $(, $argument)*)).map(|()| result.assume_init())
    }};
}

pub(super) use {call, fetch};

pub(super) fn check(call: &'static str, code: CUresult) -> Result<()> {
    match code {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { bytes: 0, memory: None }),
        _ => Err(Error::Driver { call, code: name_of(code) }),
    }
}

/// The driver's own name for a code, since it may be newer than the bindings' list.
fn name_of(code: CUresult) -> String {
    let error = cudarc::driver::DriverError(code);
    error.error_name().map_or_else(|_| format!("error {}", code as u32), |name| name.to_string_lossy().into_owned())
}

/// Loads and starts the driver, once. Returns the newest version of CUDA that it supports, such as `12.4`.
pub(super) fn load() -> Result<&'static str> {
    static VERSION: Loaded<String> = Loaded::new();
    let version = VERSION.get(Api::Cuda, || {
        // SAFETY: loading the driver runs only its own initialisers.
        if !unsafe { sys::is_culib_present() } {
            return Err(
                "libcuda.so.1 was not found; install NVIDIA's driver, or start the container with `--gpus all` \
                        and `compute` in NVIDIA_DRIVER_CAPABILITIES"
                    .into(),
            );
        }
        // SAFETY: every driver has this function, which may be called before `cuInit`.
        let number =
            unsafe { fetch!(cuDriverGetVersion(_)) }.map_err(|error| format!("{error}; reinstall NVIDIA's driver"))?;
        let version = format!("{}.{}", number / 1000, number % 1000 / 10);
        if number < OLDEST_VERSION {
            return Err(format!("the driver supports CUDA {version}, and 12.0 is needed; install driver 525 or later"));
        }
        // SAFETY: the flags must be zero.
        unsafe { call!(cuInit(0)) }.map_err(|error| format!("{error}; check `nvidia-smi` and CUDA_VISIBLE_DEVICES"))?;
        Ok(version)
    });
    version.map(String::as_str)
}
