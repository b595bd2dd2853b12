//! Queries the properties of each CUDA device.

use std::ffi::{CStr, c_int};

use drypoint_lower::SUBGROUP_SIZE;
use sys::CUdevice_attribute::*;

use super::driver::{self, call, fetch, sys};
use crate::{Api, DeviceId, DeviceInfo, Error, Gpu, Result, lowered};

/// A device's number in CUDA, which is its index here too.
#[derive(Clone, Copy)]
pub(super) struct Physical {
    pub index: usize,
    pub raw: sys::CUdevice,
}

pub(crate) fn list() -> Result<Vec<DeviceInfo>> {
    (0..count()?).map(|index| Physical::new(index)?.info()).collect()
}

fn count() -> Result<usize> {
    driver::load()?;
    // SAFETY: the driver has been started.
    match unsafe { fetch!(cuDeviceGetCount(_)) }? {
        ..=0 => {
            Err(Error::Unavailable { api: Api::Cuda, reason: "it has no device; check CUDA_VISIBLE_DEVICES".into() })
        }
        count => Ok(count as usize),
    }
}

impl Physical {
    pub fn new(index: usize) -> Result<Self> {
        let count = count()?;
        if index >= count {
            return Err(Error::NoSuchDevice { api: Api::Cuda, index, count });
        }
        // SAFETY: the driver has been started, and has a device of this number.
        Ok(Self { index, raw: unsafe { fetch!(cuDeviceGet(_, index as c_int)) }? })
    }

    pub fn attribute(self, attribute: sys::CUdevice_attribute) -> Result<c_int> {
        // SAFETY: the device came from the driver.
        unsafe { fetch!(cuDeviceGetAttribute(_, attribute, self.raw)) }
    }

    /// Its compute capability's two parts.
    pub fn capability(self) -> Result<[c_int; 2]> {
        Ok([
            self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ])
    }

    pub fn info(self) -> Result<DeviceInfo> {
        let mut name = [0u8; 256];
        // SAFETY: the driver writes at most the given number of bytes, which leaves the last one zero.
        let memory = unsafe {
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, self.raw))?;
            fetch!(cuDeviceTotalMem_v2(_, self.raw))? as u64
        };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        let (version, [major, minor]) = (driver::load()?, self.capability()?);
        Ok(DeviceInfo {
            id: DeviceId { api: Api::Cuda, index: self.index },
            api: Api::Cuda,
            version: version.into(),
            gpu: Gpu::parse(&name),
            name,
            driver_vendor: "NVIDIA".into(),
            driver: format!("CUDA {version}, compute capability {major}.{minor}"),
            software: false,
            memory: Some(memory),
            subgroup_size: Some(SUBGROUP_SIZE),
            compute: true,
            fragment: true,
            limits: lowered::limits(memory),
            extensions: Vec::new(),
        })
    }
}
