//! Counts the work that is submitted to drivers.

use std::cell::RefCell;

/// Counts of the work that one thread has submitted to its devices. They do not depend on timing, so a test can assert
/// exactly what a loop does.
///
/// ```
/// # use drypoint_device::{Activity, Device};
/// let buffer = Device::open("cpu")?.buffer(64)?;
/// let (written, activity) = Activity::during(|| buffer.write(0, &[1_u32, 2]));
/// assert_eq!((written?, activity.allocations), ((), 0));
/// # Ok::<(), drypoint_device::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// Command lists that were submitted.
    pub submissions: u64,
    /// Runs of a kernel.
    pub dispatches: u64,
    /// Barriers between the commands of a submission.
    pub barriers: u64,
    /// Barriers that had to order copies as well as kernels, which costs more.
    pub wide_barriers: u64,
    /// Copies and fills that the device or its driver makes.
    pub copies: u64,
    /// The number of times that the host had to wait for work that was not yet known to have finished.
    pub waits: u64,
    /// New buffers and textures.
    pub allocations: u64,
    /// Vulkan command buffers that were recorded, and CUDA graphs that were built.
    pub recordings: u64,
    /// Kernels that were built for a device.
    pub builds: u64,
    /// Calls to CUDA, to a Vulkan device, or to OpenGL.
    pub driver_calls: u64,
    /// The calls to `glGetError` among those. Each can stall until a threaded driver catches up.
    pub error_checks: u64,
}

thread_local! {
    static COUNTS: RefCell<Activity> = RefCell::default();
}

impl Activity {
    /// Runs `work`, and counts what it does on this thread.
    pub fn during<T>(work: impl FnOnce() -> T) -> (T, Self) {
        let before = COUNTS.take();
        let result = work();
        let own = COUNTS.replace(before);
        own.add_to_this_thread();
        (result, own)
    }

    pub(crate) fn add_to_this_thread(self) {
        count(|total| {
            total.submissions += self.submissions;
            total.dispatches += self.dispatches;
            total.barriers += self.barriers;
            total.wide_barriers += self.wide_barriers;
            total.copies += self.copies;
            total.waits += self.waits;
            total.allocations += self.allocations;
            total.recordings += self.recordings;
            total.builds += self.builds;
            total.driver_calls += self.driver_calls;
            total.error_checks += self.error_checks;
        });
    }
}

pub(crate) fn count(add: impl FnOnce(&mut Activity)) {
    COUNTS.with_borrow_mut(add);
}
