//! The options for opening a device.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::Suppression;

/// The options for opening a device.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The most threads that copy or compute on the host. `None` means all.
    pub threads: Option<NonZeroUsize>,
    /// Turns on Vulkan's validation layer, with synchronisation checks, or OpenGL's debug output. See
    /// [`validation_messages`](crate::validation_messages).
    pub validate: bool,
    /// Stages every transfer, as on a discrete GPU, even if the host could reach the device's memory in place.
    pub staged: bool,
    /// Runs kernels under the sanitiser, so that a dispatch with faults fails with [`Error::Run`](crate::Error::Run).
    /// It implies the `cpu` device. Faults have line numbers if the program was compiled with debug information and not
    /// optimised.
    pub check: bool,
    /// The faults that `check` ignores.
    pub suppress: Vec<Suppression>,
    /// The number of invocations in a subgroup: 4, 8, 16, 32 or 64. It implies the `cpu` device, where the default is
    /// 32.
    pub subgroup_size: Option<u32>,
    /// On `cpu`, receives what kernels print with `debugPrintfEXT`. Without it, and on other devices, they print
    /// nothing.
    pub printer: Option<Printer>,
    /// On `cpu`, the most steps that one workgroup may take before its loop counts as endless. By default
    /// [`STEP_LIMIT`](crate::lower::STEP_LIMIT), or a tenth of that with `check`.
    pub step_limit: Option<u64>,
}

impl Options {
    /// Names the first option that is set and that only the `cpu` device supports.
    pub(crate) fn cpu_only_feature(&self) -> Option<&'static str> {
        self.check.then_some("the sanitiser").or(self.subgroup_size.map(|_| "a choice of subgroup size"))
    }
}

/// A callback for the messages that a kernel prints. It is called after the dispatch has run, in the order of the
/// workgroups, and must not use the device.
#[derive(Clone)]
pub struct Printer(pub(crate) Arc<dyn Fn(&str) + Send + Sync>);

impl Printer {
    /// Wraps a function.
    pub fn new(print: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(print))
    }
}

impl fmt::Debug for Printer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Printer")
    }
}
