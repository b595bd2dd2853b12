//! The device's primary context, and the objects that live in it.
//!
//! The primary context is the one that CUDA's runtime uses, so its memory can be shared with PyTorch and CuPy. It is
//! current only during a call: a thread's own choice of context is left as it was.

use std::marker::PhantomData;
use std::sync::Arc;

use super::driver::{Code, NOT_READY, call, check, code, fetch, functions, sys};
use super::info::Physical;
use crate::Result;

pub(super) struct Context {
    pub device: Physical,
    pub raw: sys::CUcontext,
    process: u32,
}

// SAFETY: the driver's functions may be called from any thread, and a context may be current on several.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// While this lives, the context is current on this thread. Functions that need that take a reference to it.
pub(super) struct Current<'a> {
    pub context: &'a Arc<Context>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Context {
    pub fn retain(device: Physical) -> Result<Arc<Self>> {
        // SAFETY: the device came from the driver.
        let raw = unsafe { fetch!(cuDevicePrimaryCtxRetain(_, device.raw)) }?;
        Ok(Arc::new(Self { device, raw, process: std::process::id() }))
    }

    pub fn enter(self: &Arc<Self>) -> Result<Current<'_>> {
        // SAFETY: the context is retained.
        unsafe { call!(cuCtxPushCurrent_v2(self.raw)) }?;
        Ok(Current { context: self, stays_on_its_thread: PhantomData })
    }

    /// Runs `free` in this context. It does nothing in a forked child, which has no driver, and it ignores failures.
    pub fn release(self: &Arc<Self>, free: impl FnOnce()) {
        if self.is_in_its_process() {
            let _ = self.enter().map(|_current| free());
        }
    }

    fn is_in_its_process(&self) -> bool {
        self.process == std::process::id()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.is_in_its_process() {
            // SAFETY: this undoes `retain`, and every object of ours in the context has gone.
            unsafe { code!(cuDevicePrimaryCtxRelease_v2(self.device.raw)) };
        }
    }
}

impl Current<'_> {
    /// # Safety
    ///
    /// `raw` must be a new object of this context, and `destroy` the function that frees it.
    pub unsafe fn own<T: Copy>(&self, raw: T, destroy: unsafe extern "system" fn(T) -> Code) -> Owned<T> {
        Owned { raw, destroy, context: self.context.clone() }
    }
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        // SAFETY: `enter` pushed the context on this thread.
        let _ = unsafe { fetch!(cuCtxPopCurrent_v2(_)) };
    }
}

/// An object of the driver's, which frees itself and keeps its context alive.
pub(super) struct Owned<T: Copy> {
    pub raw: T,
    destroy: unsafe extern "system" fn(T) -> Code,
    pub context: Arc<Context>,
}

// SAFETY: the driver's handles belong to no thread. Graphs need outside locking, which the queue's lock gives.
unsafe impl<T: Copy> Send for Owned<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Copy> Sync for Owned<T> {}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `own` was promised that this frees the object, and nothing else has.
        self.context.release(|| _ = unsafe { (self.destroy)(self.raw) });
    }
}

pub(super) type Stream = Owned<sys::CUstream>;
pub(super) type Event = Owned<sys::CUevent>;

impl Stream {
    /// A stream that does not wait for the default one, which other libraries use.
    pub fn new(current: &Current<'_>) -> Result<Self> {
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the context is current.
        unsafe { Ok(current.own(fetch!(cuStreamCreate(_, flags))?, functions().cuStreamDestroy_v2)) }
    }
}

impl Event {
    /// An event is cheaper to record if it is not `timed`.
    pub fn new(current: &Current<'_>, timed: bool) -> Result<Self> {
        let flags =
            if timed { sys::CUevent_flags::CU_EVENT_DEFAULT } else { sys::CUevent_flags::CU_EVENT_DISABLE_TIMING };
        // SAFETY: the context is current.
        unsafe { Ok(current.own(fetch!(cuEventCreate(_, flags as u32))?, functions().cuEventDestroy_v2)) }
    }

    pub fn record(&self, _: &Current<'_>, stream: &Stream) -> Result<()> {
        // SAFETY: both are alive, and of the current context.
        unsafe { call!(cuEventRecord(self.raw, stream.raw)) }
    }

    pub fn is_done(&self, _: &Current<'_>) -> Result<bool> {
        // SAFETY: the event is alive.
        match unsafe { code!(cuEventQuery(self.raw)) } {
            NOT_READY => Ok(false),
            code => check("cuEventQuery", code).map(|()| true),
        }
    }
}
