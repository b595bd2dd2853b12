//! Sharing memory and ordering work with other CUDA libraries, as DLPack does.

#![allow(unsafe_code)]

use std::any::Any;
use std::sync::Arc;

use crate::cuda::SharedStream;
use crate::memory::Memory;
use crate::{Buffer, Device, Error, Result};

/// Shares memory and orders work between a `cuda` device and PyTorch, CuPy or any other library that uses the primary
/// context.
///
/// Streams are `CUstream` handles as integers, as DLPack gives them: 1 is the legacy default stream and 2 the calling
/// thread's. To work on a foreign tensor in place: [`wait_for`](Self::wait_for) its stream (or have its producer make
/// [`stream`](Self::stream) wait), [`borrow`](Self::borrow) it, run kernels, and [`hand_to`](Self::hand_to) its stream.
pub struct CudaInterop {
    device: Device,
    stream: SharedStream,
}

impl Device {
    /// Returns the interface for sharing with other CUDA libraries, or an error if this is not a `cuda` device.
    pub fn cuda(&self) -> Result<CudaInterop> {
        let stream = SharedStream::of(&*self.queue()?.backend);
        let stream = stream.ok_or_else(|| Error::unsupported("CUDA memory", "use cuda"))?;
        Ok(CudaInterop { device: self.clone(), stream })
    }
}

impl CudaInterop {
    /// The device's number in CUDA, and in DLPack.
    pub fn ordinal(&self) -> usize {
        self.stream.ordinal()
    }

    /// The stream on which all of the device's work runs.
    pub fn stream(&self) -> usize {
        self.stream.handle()
    }

    /// Returns a buffer's address, which another library may use for as long as a clone of the buffer is kept. That
    /// library's queued work may outlast the buffer, so the memory is reused only after a wait for the whole GPU.
    pub fn export(&self, buffer: &Buffer) -> Result<u64> {
        self.device.check_owns(&buffer.device, "buffer")?;
        Ok(self.stream.export(&buffer.span))
    }

    /// Wraps another library's memory as a buffer. `owner` is dropped once the buffer has been dropped and its work has
    /// finished. That can happen on any thread, and inside a later call to the device, so its destructor must not use
    /// the device or block on a thread that does.
    ///
    /// # Safety
    ///
    /// The `size` bytes at `address` must stay allocated for as long as `owner` lives.
    pub unsafe fn borrow(&self, address: u64, size: usize, owner: impl Any + Send + Sync) -> Result<Buffer> {
        // SAFETY: the caller makes the same promise.
        let allocation = unsafe { self.stream.borrow(address, size, Box::new(owner)) }?;
        Ok(self.device.view(Arc::new(Memory::new(allocation, size)), size))
    }

    /// Makes the device's later work wait for all that is in `stream` now. The host does not wait.
    ///
    /// # Safety
    ///
    /// `stream` must be a default stream, or a live stream of this device's primary context.
    pub unsafe fn wait_for(&self, stream: usize) -> Result<()> {
        // SAFETY: the caller vouches for one stream, and the other is ours.
        unsafe { self.stream.order(stream, self.stream()) }
    }

    /// Makes later work in `stream` wait for all of the device's work so far. The host does not wait.
    ///
    /// # Safety
    ///
    /// As for [`wait_for`](Self::wait_for).
    pub unsafe fn hand_to(&self, stream: usize) -> Result<()> {
        // SAFETY: the caller vouches for one stream, and the other is ours.
        unsafe { self.stream.order(self.stream(), stream) }
    }
}
