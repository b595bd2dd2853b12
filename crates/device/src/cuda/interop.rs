//! The driver calls behind [`CudaInterop`](crate::CudaInterop).

use std::any::Any;
use std::ffi::c_int;
use std::sync::Arc;

use super::Cuda;
use super::context::{Event, Stream};
use super::driver::{call, sys};
use super::memory::{self, Block};
use crate::backend::Backend;
use crate::memory::{Allocation, Span};
use crate::{Error, Result};

/// The stream on which all of a CUDA device's work runs.
pub(crate) struct SharedStream(Arc<Stream>);

impl SharedStream {
    /// Returns `None` unless `backend` is the CUDA back end.
    pub fn of(backend: &dyn Backend) -> Option<Self> {
        (backend as &dyn Any).downcast_ref::<Cuda>().map(|cuda| Self(cuda.stream.clone()))
    }

    pub fn ordinal(&self) -> usize {
        self.0.context.device.index
    }

    /// The `CUstream` handle as an integer.
    pub fn handle(&self) -> usize {
        self.0.raw.expose_provenance()
    }

    /// Marks this device's memory as used by another library, and returns its address.
    pub fn export(&self, span: &Span) -> u64 {
        span.memory.handle.get::<Block>().mark_exported();
        memory::address(span)
    }

    /// Wraps another library's memory, after checking that it is on this device.
    ///
    /// # Safety
    ///
    /// The `size` bytes at `address` must stay allocated for as long as `owner` lives.
    pub unsafe fn borrow(&self, address: u64, size: usize, owner: Box<dyn Any + Send + Sync>) -> Result<Allocation> {
        if size > 0 {
            let _current = self.0.context.enter()?;
            let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
            let mut ordinal = c_int::MIN;
            // SAFETY: this attribute is an integer. An address that the driver does not know is an error.
            unsafe { call!(cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address)) }?;
            if usize::try_from(ordinal) != Ok(self.ordinal()) {
                return Err(Error::WrongDevice("tensor"));
            }
        }
        Ok(Block::borrowed(address, owner))
    }

    /// Makes later work in the stream `second` wait for everything that is now in the stream `first`.
    ///
    /// # Safety
    ///
    /// Each must be a default stream, or a live stream of this device's primary context.
    pub unsafe fn order(&self, first: usize, second: usize) -> Result<()> {
        let [first, second] = [first, second].map(std::ptr::with_exposed_provenance_mut);
        let current = self.0.context.enter()?;
        let event = Event::new(&current, false)?;
        // SAFETY: both streams are of the current context. The wait holds what the event captured, so it may be freed.
        unsafe { call!(cuEventRecord(event.raw, first)).and_then(|()| call!(cuStreamWaitEvent(second, event.raw, 0))) }
    }
}
