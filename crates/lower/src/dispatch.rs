//! What the interpreter is given for one run of a kernel.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU32;

use drypoint_scene::Cancel;

use crate::print::Printed;

/// The default for [`Dispatch::step_limit`]: some tens of seconds of one thread's time.
pub const STEP_LIMIT: u64 = 10_000_000_000;

/// The default under the sanitiser, where an endless loop is one of the faults being looked for.
pub const SANITISED_STEP_LIMIT: u64 = 1_000_000_000;

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// The number of workgroups along each axis.
    pub groups: [u32; 3],
    /// The memory for each of [`Kernel::buffers`](crate::Kernel::buffers).
    pub buffers: &'a [Memory<'a>],
    /// The bytes of the push constants. Missing bytes read as zero.
    pub push_constants: &'a [u8],
    /// The most threads to use.
    pub threads: NonZeroUsize,
    /// The most steps that one workgroup may take, each about one instruction of one subgroup.
    /// By default [`STEP_LIMIT`], or [`SANITISED_STEP_LIMIT`].
    pub step_limit: Option<u64>,
    /// Stops the run between workgroups, and between the time slices of a long one.
    pub cancel: Option<&'a Cancel>,
    /// Collects what `debugPrintfEXT` prints, if the kernel was lowered with [`Options::print`](crate::Options::print).
    pub printed: Option<&'a Printed>,
}

/// A buffer for the interpreter to work on.
#[derive(Clone, Copy, Debug)]
pub struct Memory<'a> {
    pub(crate) words: &'a [AtomicU32],
    pub(crate) size: u32,
}

impl<'a> Memory<'a> {
    /// The first `size` bytes of `words`, or all of them if they are fewer.
    pub fn new(words: &'a [AtomicU32], size: u32) -> Self {
        Self { words, size: size.min(size_of_val(words).try_into().unwrap_or(u32::MAX)) }
    }

    /// The range of host addresses that it covers. The sanitiser uses it to find bindings that alias.
    pub(crate) fn addresses(&self) -> std::ops::Range<usize> {
        let start = self.words.as_ptr().addr();
        start..start + self.size as usize
    }
}
