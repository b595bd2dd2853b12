//! Starting the driver, devices and contexts.

use std::ffi::{CStr, c_char, c_int};

use super::{Failure, INVALID_DEVICE, INVALID_VALUE, give, require};
use crate::driver::{CONTEXTS, Driver, FIRST_CONTEXT};
use crate::memory::DEVICE_BYTES;

const NAME: &CStr = c"CUDA stand-in (not a GPU)";
const VERSION: c_int = 12_000;

// Values of `CUdevice_attribute`.
const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
const COMPUTE_CAPABILITY_MINOR: u32 = 76;
const MEMORY_POOLS_SUPPORTED: u32 = 115;

fn known(driver: &Driver, device: c_int) -> Result<usize, Failure> {
    usize::try_from(device).ok().filter(|&device| device < driver.retains.len()).ok_or(INVALID_DEVICE)
}

export! {
    fn cuInit(driver, flags: u32) {
        driver.is_initialised = true;
        require(flags == 0, "the flags must be zero")
    }

    fn cuDriverGetVersion(_, version: *mut c_int) {
        give(version, VERSION)
    }

    fn cuGetErrorName(_, code: u32, name: *mut *const c_char) {
        let known = match code {
            1 => c"CUDA_ERROR_INVALID_VALUE",
            2 => c"CUDA_ERROR_OUT_OF_MEMORY",
            100 => c"CUDA_ERROR_NO_DEVICE",
            101 => c"CUDA_ERROR_INVALID_DEVICE",
            218 => c"CUDA_ERROR_INVALID_PTX",
            221 => c"CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
            702 => c"CUDA_ERROR_LAUNCH_TIMEOUT",
            _ => return give(name, std::ptr::null()).and(Err(INVALID_VALUE)),
        };
        give(name, known.as_ptr())
    }

    fn cuDeviceGetCount(driver, count: *mut c_int) {
        give(count, driver.retains.len() as c_int)
    }

    fn cuDeviceGet(driver, device: *mut c_int, ordinal: c_int) {
        known(driver, ordinal).and_then(|_| give(device, ordinal))
    }

    fn cuDeviceGetName(driver, name: *mut c_char, room: c_int, device: c_int) {
        known(driver, device)?;
        name.copy_from(NAME.as_ptr(), (NAME.count_bytes() + 1).min(room as usize));
        Ok(())
    }

    fn cuDeviceTotalMem_v2(driver, bytes: *mut usize, device: c_int) {
        known(driver, device).and_then(|_| give(bytes, DEVICE_BYTES))
    }

    fn cuDeviceGetAttribute(driver, value: *mut c_int, attribute: u32, device: c_int) {
        known(driver, device)?;
        match attribute {
            COMPUTE_CAPABILITY_MAJOR => give(value, 7),
            COMPUTE_CAPABILITY_MINOR => give(value, 0),
            MEMORY_POOLS_SUPPORTED => give(value, 1),
            _ => Err(format!("attribute {attribute} is not modelled").into()),
        }
    }

    fn cuDevicePrimaryCtxRetain(driver, context: *mut usize, device: c_int) {
        let device = known(driver, device)?;
        driver.retains[device] += 1;
        give(context, FIRST_CONTEXT + device)
    }

    fn cuDevicePrimaryCtxRelease_v2(driver, device: c_int) {
        Ok(driver.release(known(driver, device)?)?)
    }

    fn cuCtxPushCurrent_v2(driver, context: usize) {
        let device = context.wrapping_sub(FIRST_CONTEXT);
        require(driver.retains.get(device).is_some_and(|&count| count > 0), "the context is not retained")?;
        CONTEXTS.with_borrow_mut(|stack| stack.push(device));
        Ok(())
    }

    fn cuCtxPopCurrent_v2(_, context: *mut usize) {
        let device = CONTEXTS.with_borrow_mut(Vec::pop).ok_or("no context is current")?;
        if context.is_null() { Ok(()) } else { give(context, FIRST_CONTEXT + device) }
    }

    fn cuCtxSynchronize(driver) {
        Ok(driver.synchronise_device(driver.current()?)?)
    }
}
