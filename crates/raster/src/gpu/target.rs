//! The memory that a frame is drawn into.

use crate::Error;
use crate::tensor_format::Format;
use crate::threads::lock;
use drypoint_device::Tensor;
use std::sync::Mutex;

/// What a pass needs of a surface.
pub(super) struct Target {
    pub tensor: Tensor,
    pub format: Format,
    pub width: u32,
    pub height: u32,
    /// Why a frame since it was last cleared could not be drawn.
    pub failure: Mutex<Option<Error>>,
}

impl Target {
    pub fn spoil(&self, error: &Error) {
        *lock(&self.failure) = Some(error.clone());
    }
}
