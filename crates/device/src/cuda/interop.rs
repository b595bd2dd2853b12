//! Sharing memory and ordering work with other CUDA libraries, as DLPack does.

use std::any::Any;
use std::ffi::c_int;
use std::sync::Arc;

use super::Cuda;
use super::context::{Event, Stream};
use super::driver::{call, sys};
use super::memory::{self, Block};
use crate::memory::Memory;
use crate::{Buffer, Device, Error, Result};

/// A `cuda` device's side of an exchange with PyTorch, CuPy or any library that uses the primary context.
///
/// Streams are `CUstream` handles as integers, as DLPack gives them: 1 is the legacy default stream and 2 the calling
/// thread's. To work on a foreign tensor in place: [`wait_for`](Self::wait_for) its stream (or have its producer make
/// [`stream`](Self::stream) wait), [`borrow`](Self::borrow) it, run kernels, and [`hand_to`](Self::hand_to) its stream.
pub struct CudaInterop {
    device: Device,
    stream: Arc<Stream>,
}

impl Device {
    /// Its means of sharing with other CUDA libraries, if it is a `cuda` device.
    pub fn cuda(&self) -> Result<CudaInterop> {
        let queue = self.queue()?;
        let backend = (&*queue.backend as &dyn Any).downcast_ref::<Cuda>();
        let stream = backend.ok_or_else(|| Error::unsupported("CUDA memory", "use cuda"))?.stream.clone();
        Ok(CudaInterop { device: self.clone(), stream })
    }
}

impl CudaInterop {
    /// The device's number in CUDA, and in DLPack.
    pub fn ordinal(&self) -> usize {
        self.stream.context.device.index
    }

    /// The stream on which all of the device's work runs.
    pub fn stream(&self) -> usize {
        self.stream.raw.expose_provenance()
    }

    /// A buffer's address, for another library to use for as long as a clone of the buffer is kept.
    /// That library's queued work may outlast the buffer: the memory is reused only after a wait for the whole GPU.
    pub fn export(&self, buffer: &Buffer) -> Result<u64> {
        self.device.check_owns(&buffer.device, "buffer")?;
        buffer.span.memory.handle.get::<Block>().mark_exported();
        Ok(memory::address(&buffer.span))
    }

    /// Another library's memory, as a buffer. `owner` is dropped once the buffer has gone and its work has finished,
    /// on any thread and perhaps inside a later call to the device; its drop must not use the device, or block on a
    /// thread that does.
    ///
    /// # Safety
    ///
    /// The `size` bytes at `address` must stay allocated for as long as `owner` lives.
    pub unsafe fn borrow(&self, address: u64, size: usize, owner: impl Any + Send + Sync) -> Result<Buffer> {
        if size > 0 {
            let (_current, mut ordinal) = (self.stream.context.enter()?, c_int::MIN);
            let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
            // SAFETY: this attribute is an integer. An address that the driver does not know is an error.
            unsafe { call!(cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address)) }?;
            if usize::try_from(ordinal) != Ok(self.ordinal()) {
                return Err(Error::WrongDevice("tensor"));
            }
        }
        Ok(self.device.view(Arc::new(Memory::new(Block::borrowed(address, Box::new(owner)), size)), size))
    }

    /// Makes the device's later work wait for all that is in `stream` now. The host does not wait.
    ///
    /// # Safety
    ///
    /// `stream` must be a default stream, or a live stream of this device's primary context.
    pub unsafe fn wait_for(&self, stream: usize) -> Result<()> {
        // SAFETY: the caller vouches for one stream, and the other is ours.
        unsafe { self.order(stream, self.stream()) }
    }

    /// Makes later work in `stream` wait for all of the device's work so far. The host does not wait.
    ///
    /// # Safety
    ///
    /// As for [`wait_for`](Self::wait_for).
    pub unsafe fn hand_to(&self, stream: usize) -> Result<()> {
        // SAFETY: the caller vouches for one stream, and the other is ours.
        unsafe { self.order(self.stream(), stream) }
    }

    unsafe fn order(&self, first: usize, second: usize) -> Result<()> {
        let [first, second] = [first, second].map(std::ptr::with_exposed_provenance_mut);
        let current = self.stream.context.enter()?;
        let event = Event::new(&current, false)?;
        // SAFETY: both streams are of the current context. The wait holds what the event captured, so it may be freed.
        unsafe { call!(cuEventRecord(event.raw, first)).and_then(|()| call!(cuStreamWaitEvent(second, event.raw, 0))) }
    }
}
