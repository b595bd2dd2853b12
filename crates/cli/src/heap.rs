//! How the command's heap gets its memory from Linux, through glibc.
//!
//! A short process spends much of its time on page faults. A huge page saves 511 of them, but must be cleared whole,
//! and in a virtual machine it can take 10 ms to get one from the host. So the first few megabytes, which are all that
//! a usual file needs, come in small pages, and the rest in huge ones. The small pages are asked for in batches as the
//! heap grows, which costs about a third as much as a fault for each.

#![allow(unsafe_code, reason = "it calls the C library's allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libc::{M_MMAP_THRESHOLD, M_TOP_PAD, M_TRIM_THRESHOLD, MADV_HUGEPAGE, MADV_POPULATE_WRITE, c_int};

const HUGE_PAGE: usize = 2 << 20;
const SMALL_PAGE_BYTES: usize = 4 << 20;
/// The least that is asked for at once. It is a multiple of every size of small page.
const BATCH_BYTES: usize = 64 << 10;
/// Address space that the heap takes at once. Only the pages that are touched cost anything.
const RESERVED_BYTES: c_int = 128 << 20;
/// Smaller blocks than this come from the heap, where they are reused, and not from new mappings. It is glibc's most.
const LARGEST_BLOCK: c_int = 32 << 20;

/// The addresses of the small pages that have not been asked for yet.
static UNTOUCHED_START: AtomicUsize = AtomicUsize::new(0);
static UNTOUCHED_END: AtomicUsize = AtomicUsize::new(0);

/// Sets the heap up. It must be called before any other thread starts.
pub fn prepare() {
    // SAFETY: the block is freed at once. The advice changes no contents, and is for pages of the heap itself.
    unsafe {
        libc::mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK);
        libc::mallopt(M_TRIM_THRESHOLD, 2 * RESERVED_BYTES);
        libc::mallopt(M_TOP_PAD, RESERVED_BYTES);
        let start = libc::sbrk(0).addr();
        let block = std::hint::black_box(libc::malloc(HUGE_PAGE));
        libc::free(block);
        let end = libc::sbrk(0);
        libc::mallopt(M_TOP_PAD, HUGE_PAGE as c_int);
        let first_huge = (start + SMALL_PAGE_BYTES).next_multiple_of(HUGE_PAGE);
        if end.addr() > first_huge {
            libc::madvise(end.with_addr(first_huge), end.addr() - first_huge, MADV_HUGEPAGE);
            UNTOUCHED_START.store(block.addr().next_multiple_of(BATCH_BYTES), Relaxed);
            UNTOUCHED_END.store(first_huge, Relaxed);
        }
    }
}

/// glibc's allocator, with the pages of new blocks asked for in advance.
pub struct Allocator;

/// Asks for the pages up to the end of a block, if it reaches into the untouched ones. A race between threads, or a
/// kernel too old for the advice, only leaves some pages to be faulted in as usual.
#[inline]
fn populate(block: *mut u8, size: usize) -> *mut u8 {
    let (start, end) = (UNTOUCHED_START.load(Relaxed), block.addr().wrapping_add(size));
    if end > start && end <= UNTOUCHED_END.load(Relaxed) && !block.is_null() {
        let end = end.next_multiple_of(BATCH_BYTES);
        UNTOUCHED_START.store(end, Relaxed);
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(block.with_addr(start).cast(), end - start, MADV_POPULATE_WRITE) };
    }
    block
}

// SAFETY: every call goes to the system's allocator, under the same contract, and its result is returned unchanged.
#[allow(clippy::undocumented_unsafe_blocks, reason = "the comment above holds for each")]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        populate(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // `calloc` would clear a block from the heap before its pages could be asked for.
        if layout.size() > HUGE_PAGE {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        populate(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
