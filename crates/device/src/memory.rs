//! Device memory, and the host's access to it.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::handle::Handle;
use crate::{Error, Result};

/// The serial number of a submission, counting from 1. Ticket 0 is always finished.
pub(crate) type Ticket = u64;

/// Newly allocated, uninitialised memory.
pub(crate) struct Allocation {
    pub handle: Handle,
    /// The host's mapping of the memory, if the host can access it at full speed between submissions.
    pub host: Option<HostPointer>,
}

/// Where a driver has mapped an allocation.
#[derive(Clone, Copy)]
pub(crate) struct HostPointer(NonNull<u8>);

// SAFETY: a mapping belongs to no thread, and `Lease` gives it to one at a time.
unsafe impl Send for HostPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostPointer {}

impl HostPointer {
    /// # Safety
    ///
    /// The whole allocation must be readable and writable at `start`, coherently, for as long as its handle lives.
    /// Only submissions that name the allocation may touch it.
    pub unsafe fn new(start: NonNull<u8>) -> Self {
        Self(start)
    }
}

/// One allocation, and the record of what is using it. All changes happen under the queue's lock, except the end of a
/// lease.
pub(crate) struct Memory {
    pub handle: Handle,
    pub size: usize,
    host: Option<HostPointer>,
    last_use: AtomicU64,
    leased: AtomicBool,
}

impl Memory {
    pub fn new(Allocation { handle, host }: Allocation, size: usize) -> Self {
        Self { handle, size, host, last_use: AtomicU64::new(0), leased: AtomicBool::new(false) }
    }

    pub fn is_host_visible(&self) -> bool {
        self.host.is_some()
    }

    /// The last submission that touches it.
    pub fn last_use(&self) -> Ticket {
        self.last_use.load(Ordering::Relaxed)
    }

    pub fn set_last_use(&self, ticket: Ticket) {
        self.last_use.store(ticket, Ordering::Relaxed);
    }

    /// Returns an error if the host holds a [`Lease`] on the memory.
    pub fn check_free(&self) -> Result<()> {
        if self.leased.load(Ordering::Acquire) { Err(Error::Mapped) } else { Ok(()) }
    }
}

/// A range of bytes in an allocation.
#[derive(Clone)]
pub(crate) struct Span {
    pub memory: Arc<Memory>,
    pub offset: usize,
    pub size: usize,
}

impl Span {
    pub fn whole(memory: Arc<Memory>) -> Self {
        Self { offset: 0, size: memory.size, memory }
    }

    /// The `size` bytes that lie `offset` bytes into this span.
    pub fn part(&self, offset: usize, size: usize) -> Self {
        Self { memory: self.memory.clone(), offset: self.offset + offset, size }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let apart = self.offset + self.size <= other.offset || other.offset + other.size <= self.offset;
        Arc::ptr_eq(&self.memory, &other.memory) && !apart
    }

    /// Gives the host exclusive access to host-visible memory. The caller holds the queue's lock, and all submissions
    /// up to `finished` are done.
    pub fn lease(&self, finished: Ticket) -> Result<Lease<'_>> {
        let memory = &self.memory;
        let host = memory.host.expect("only host-visible memory is leased");
        assert!(memory.last_use() <= finished && self.offset + self.size <= memory.size);
        if memory.leased.swap(true, Ordering::Acquire) { Err(Error::Mapped) } else { Ok(Lease { span: self, host }) }
    }
}

/// The host's exclusive access to an allocation. While it lasts, the queue rejects work that uses the allocation.
pub(crate) struct Lease<'a> {
    span: &'a Span,
    host: HostPointer,
}

impl Lease<'_> {
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: `lease` saw that the span lies in the mapping, that the device has finished with it, and that there
        // is no other lease. The span keeps the mapping alive.
        unsafe { std::slice::from_raw_parts_mut(self.host.0.as_ptr().add(self.span.offset), self.span.size) }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.span.memory.leased.store(false, Ordering::Release);
    }
}
