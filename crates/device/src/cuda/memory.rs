//! Device memory from a pool, pinned host memory, and memory borrowed from another library.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::context::{Current, Owned, Stream};
use super::driver::{code, fetch, functions, sys};
use crate::backend::Place;
use crate::handle::Handle;
use crate::memory::{Allocation, HostPointer, Span};
use crate::sync::lock;
use crate::{Error, Result};

/// The pool keeps about this many unused bytes for the next allocation, and gives the rest back for other libraries.
const POOL_RESERVE: usize = 256 << 20;
/// The pool's threshold moves in steps of this many bytes, so that most allocations leave it alone.
const THRESHOLD_STEP: usize = 32 << 20;
/// Exported blocks are freed once they have this many bytes in all, or are this many.
const MOST_RETIRED_BYTES: usize = 256 << 20;
const MOST_RETIRED_BLOCKS: usize = 1024;

/// One allocation.
pub(super) struct Block {
    address: sys::CUdeviceptr,
    /// Whether another library has the address, and so may have work on it that our stream knows nothing of.
    exported: AtomicBool,
    source: Source,
}

enum Source {
    /// The memory came from the driver, through `cuMemAlloc` or this heap's pool.
    Device { heap: Arc<Heap>, size: usize },
    /// An object that frees the memory on drop: a pinned allocation, or another library's tensor.
    Owner { _owner: Box<dyn Any + Send + Sync> },
}

/// Where device memory comes from.
pub(super) struct Heap {
    /// Some virtual GPUs have no pools.
    pool: Option<Owned<sys::CUmemoryPool>>,
    stream: Arc<Stream>,
    state: Mutex<HeapState>,
}

#[derive(Default)]
struct HeapState {
    /// Bytes that have been allocated and not freed.
    live: usize,
    /// The pool's release threshold, which counts live bytes as well as unused ones.
    threshold: usize,
    /// The addresses of exported blocks that have been dropped. Another library may still have work on them, in a
    /// stream that is unknown here, so they are freed together after one wait for the whole GPU.
    retired: Vec<sys::CUdeviceptr>,
    retired_bytes: usize,
}

impl Heap {
    pub fn new(current: &Current<'_>, stream: Arc<Stream>) -> Result<Arc<Self>> {
        let has_pools = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
        let pool = (current.context.device.attribute(has_pools)? != 0).then(|| Self::pool(current)).transpose()?;
        Ok(Arc::new(Self { pool, stream, state: Mutex::default() }))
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
        // SAFETY: the context is current.
        unsafe { Ok(current.own(fetch!(cuMemPoolCreate(_, &properties))?, functions().cuMemPoolDestroy)) }
    }

    pub fn allocate(self: &Arc<Self>, current: &Current<'_>, size: usize, place: Place) -> Result<Allocation> {
        if place == Place::Pinned {
            return pinned(current, size);
        }
        let state = &mut *lock(&self.state);
        // SAFETY: the context is current. Pooled memory may be used by all that follows in the stream.
        let allocated = unsafe {
            match &self.pool {
                Some(pool) => fetch!(cuMemAllocFromPoolAsync(_, size, pool.raw, self.stream.raw)),
                None => fetch!(cuMemAlloc_v2(_, size)),
            }
        };
        // The caller tries again when memory is short.
        let address = allocated.inspect_err(|_| self.free_retired(state))?;
        self.set_live(state, state.live + size);
        Ok(Block::allocation(address, Source::Device { heap: self.clone(), size }, None))
    }

    /// The context is current, here and below. A failure has no remedy, and later calls report its cause.
    fn set_live(&self, state: &mut HeapState, live: usize) {
        state.live = live;
        let threshold = (live + POOL_RESERVE).next_multiple_of(THRESHOLD_STEP);
        if let Some(pool) = self.pool.as_ref().filter(|_| threshold != state.threshold) {
            state.threshold = threshold;
            let (attribute, mut bytes) =
                (sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, threshold as u64);
            // SAFETY: this attribute is a 64-bit integer.
            unsafe { code!(cuMemPoolSetAttribute(pool.raw, attribute, (&raw mut bytes).cast())) };
        }
    }

    /// # Safety
    ///
    /// The address must have come from this heap, and all work on it must have finished or be ahead in the stream.
    unsafe fn free(&self, address: sys::CUdeviceptr) {
        // SAFETY: the caller's.
        unsafe {
            match self.pool {
                Some(_) => code!(cuMemFreeAsync(address, self.stream.raw)),
                None => code!(cuMemFree_v2(address)),
            }
        };
    }

    fn free_retired(&self, state: &mut HeapState) {
        if !state.retired.is_empty() {
            // SAFETY: the wait covers everyone's work on the blocks.
            unsafe {
                code!(cuCtxSynchronize());
                state.retired.drain(..).for_each(|address| self.free(address));
            }
            let freed = std::mem::take(&mut state.retired_bytes);
            self.set_live(state, state.live - freed);
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.stream.context.release(|| self.free_retired(&mut lock(&self.state)));
    }
}

fn pinned(current: &Current<'_>, size: usize) -> Result<Allocation> {
    // SAFETY: the context is current. The mapping is coherent, and lasts until the block drops its owner.
    unsafe {
        let owner =
            current.own(fetch!(cuMemHostAlloc(_, size, sys::CU_MEMHOSTALLOC_DEVICEMAP))?, functions().cuMemFreeHost);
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
        let Source::Device { ref heap, size } = self.source else { return };
        heap.stream.context.release(|| {
            let state = &mut *lock(&heap.state);
            if !self.exported.load(Ordering::Relaxed) {
                // SAFETY: only this device has used the block, and the queue kept it alive for that.
                unsafe { heap.free(self.address) };
                return heap.set_live(state, state.live - size);
            }
            state.retired.push(self.address);
            state.retired_bytes += size;
            if state.retired_bytes >= MOST_RETIRED_BYTES || state.retired.len() >= MOST_RETIRED_BLOCKS {
                heap.free_retired(state);
            }
        });
    }
}

/// Where a span starts, in the address space that the host and the device share.
pub(super) fn address(span: &Span) -> sys::CUdeviceptr {
    span.memory.handle.get::<Block>().address + span.offset as u64
}
