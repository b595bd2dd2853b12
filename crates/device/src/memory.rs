//! Device memory, and the host's access to it.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::handle::Handle;
use crate::{Error, Result};

/// Numbers a device's submissions from 1. Zero is always finished.
pub(crate) type Ticket = u64;

/// New memory, with any contents.
pub(crate) struct Allocation {
    pub handle: Handle,
    /// Where the host reads and writes it at full speed between submissions, if it can.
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

/// One allocation, and who is using it. The queue's lock orders all changes but the end of a lease.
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

    /// Refuses memory that the host is using.
    pub fn check_free(&self) -> Result<()> {
        if self.leased.load(Ordering::Acquire) { Err(Error::Mapped) } else { Ok(()) }
    }
}

/// Some bytes of an allocation.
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

    /// Gives host-visible memory to the host. The caller holds the queue, which has finished up to `finished`.
    pub fn lease(&self, finished: Ticket) -> Result<Lease<'_>> {
        let memory = &self.memory;
        let host = memory.host.expect("only host-visible memory is leased");
        assert!(memory.last_use() <= finished && self.offset + self.size <= memory.size);
        if memory.leased.swap(true, Ordering::Acquire) { Err(Error::Mapped) } else { Ok(Lease { span: self, host }) }
    }
}

/// The sole right to touch an allocation: while it lasts, the queue refuses work that names the allocation.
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
