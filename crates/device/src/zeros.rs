//! Host memory whose size the caller's input decides.

use bytemuck::Pod;

use crate::{Error, Result};

/// Host memory for a result, or an error where an ordinary allocation would end the process.
pub(crate) fn zeros<T: Pod>(count: usize) -> Result<Vec<T>> {
    let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| Error::OutOfMemory { bytes, memory: None })
}
