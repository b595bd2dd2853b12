//! The memory that a frame is drawn into.

use crate::Error;
use crate::tensor_format::Format;
use crate::threads::lock;
use drypoint_device::Tensor;
use std::sync::Mutex;

/// The part of a surface that its passes share.
pub(super) struct Target {
    pub tensor: Tensor,
    pub format: Format,
    pub width: u32,
    pub height: u32,
    /// The error of any frame that failed since the surface was last cleared.
    pub failure: Mutex<Option<Error>>,
}

impl Target {
    pub fn record_failure(&self, error: &Error) {
        *lock(&self.failure) = Some(error.clone());
    }
}
