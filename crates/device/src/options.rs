//! How to open a device.

use std::num::NonZeroUsize;

/// How to open a device.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The most threads that copy or compute on the host; all if `None`.
    pub threads: Option<NonZeroUsize>,
    /// Turns on Vulkan's validation layer, with synchronisation checks, or OpenGL's debug output. See
    /// [`validation_messages`](crate::validation_messages).
    pub validate: bool,
    /// Stages every transfer, as on a discrete GPU, even if the host could reach the device's memory in place.
    pub staged: bool,
    /// Runs kernels under the sanitiser, so that a dispatch with faults fails with [`Error::Run`](crate::Error::Run). It implies the `cpu`
    /// device. Faults have lines if the program was compiled with debug information, and not optimised.
    pub check: bool,
    /// On `cpu`, the most steps that one workgroup may take before its loop counts as endless. By default
    /// [`STEP_LIMIT`](crate::lower::STEP_LIMIT), or a tenth of that with `check`.
    pub step_limit: Option<u64>,
}
