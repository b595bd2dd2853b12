//! Device memory from a pool, pinned host memory, and memory that another library lends.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::context::{Current, Owned, Stream};
use super::driver::{call, fetch, sys};
use crate::backend::{Allocation, Handle, Place};
use crate::memory::{HostPointer, Span};
use crate::{Error, Result};

/// The pool keeps up to this many bytes for the next allocation, and gives the rest back for other libraries to use.
const POOL_RESERVE: u64 = 256 << 20;

/// One allocation.
pub(super) struct Block {
    address: sys::CUdeviceptr,
    /// Whether another library has the address, and so may have work on it that our stream knows nothing of.
    exported: AtomicBool,
    source: Source,
}

enum Source {
    /// The driver, through `cuMemAlloc` or this heap's pool.
    Device(Arc<Heap>),
    /// Whatever frees it: a pinned allocation, or another library's tensor.
    Owner { _owner: Box<dyn Any + Send + Sync> },
}

/// Where device memory comes from.
pub(super) struct Heap {
    /// Some virtual GPUs have no pools.
    pool: Option<Owned<sys::CUmemoryPool>>,
    stream: Arc<Stream>,
}

impl Heap {
    pub fn new(current: &Current<'_>, stream: Arc<Stream>) -> Result<Arc<Self>> {
        let has_pools = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
        let pool = (current.context.device.attribute(has_pools)? != 0).then(|| Self::pool(current)).transpose()?;
        Ok(Arc::new(Self { pool, stream }))
    }

    /// A pool of our own, since the device's default one has settings that other libraries rely on.
    fn pool(current: &Current<'_>) -> Result<Owned<sys::CUmemoryPool>> {
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: current.context.device.index as _,
            },
            win32SecurityAttributes: std::ptr::null_mut(),
            reserved: [0; _],
        };
        let (threshold, mut reserve) = (sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, POOL_RESERVE);
        // SAFETY: the context is current, and this attribute is a 64-bit integer.
        unsafe {
            let pool = current.own(fetch!(cuMemPoolCreate(_, &properties))?, sys::cuMemPoolDestroy);
            call!(cuMemPoolSetAttribute(pool.raw, threshold, (&raw mut reserve).cast())).map(|()| pool)
        }
    }

    pub fn allocate(self: &Arc<Self>, current: &Current<'_>, size: usize, place: Place) -> Result<Allocation> {
        if place == Place::Pinned {
            return pinned(current, size);
        }
        // SAFETY: the context is current. Pooled memory may be used by all that follows in the stream.
        let address = unsafe {
            match &self.pool {
                Some(pool) => fetch!(cuMemAllocFromPoolAsync(_, size, pool.raw, self.stream.raw)),
                None => fetch!(cuMemAlloc_v2(_, size)),
            }
        }?;
        Ok(Block::allocation(address, Source::Device(self.clone()), None))
    }
}

fn pinned(current: &Current<'_>, size: usize) -> Result<Allocation> {
    // SAFETY: the context is current. The mapping is coherent, and lasts until the block drops its owner.
    unsafe {
        let owner = current.own(fetch!(cuMemHostAlloc(_, size, sys::CU_MEMHOSTALLOC_DEVICEMAP))?, sys::cuMemFreeHost);
        let address = fetch!(cuMemHostGetDevicePointer_v2(_, owner.raw, 0))?;
        let start = NonNull::new(owner.raw.cast()).ok_or(Error::OutOfMemory { bytes: size as u64, memory: None })?;
        Ok(Block::allocation(address, Source::Owner { _owner: Box::new(owner) }, Some(HostPointer::new(start))))
    }
}

impl Block {
    fn allocation(address: sys::CUdeviceptr, source: Source, host: Option<HostPointer>) -> Allocation {
        Allocation { handle: Handle::new(Self { address, exported: AtomicBool::new(false), source }), host }
    }

    pub fn borrowed(address: sys::CUdeviceptr, owner: Box<dyn Any + Send + Sync>) -> Allocation {
        Self::allocation(address, Source::Owner { _owner: owner }, None)
    }

    pub fn mark_exported(&self) {
        self.exported.store(true, Ordering::Relaxed);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Source::Device(heap) = &self.source else { return };
        // SAFETY: the address came from this heap. Our own work on it has finished or is ahead in the stream, and the
        // wait covers anyone else's.
        heap.stream.context.release(|| unsafe {
            if self.exported.load(Ordering::Relaxed) {
                sys::cuCtxSynchronize();
            }
            match heap.pool {
                Some(_) => sys::cuMemFreeAsync(self.address, heap.stream.raw),
                None => sys::cuMemFree_v2(self.address),
            }
        });
    }
}

/// Where a span starts, in the address space that the host and the device share.
pub(super) fn address(span: &Span) -> sys::CUdeviceptr {
    span.memory.handle.get::<Block>().address + span.offset as u64
}
