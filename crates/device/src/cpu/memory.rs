//! The interpreter's memory: atomic words to kernels, and plain bytes to the host between submissions.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::backend::Resource;
use crate::handle::Handle;
use crate::memory::{Allocation, HostPointer, Span};
use crate::{Error, Result};

const WORD: usize = size_of::<u32>();

/// A `Vec`, since moving a `Box` would invalidate the host's pointer.
struct Words(Vec<AtomicU32>);

/// Bytes of physical memory.
#[cfg(unix)]
pub(super) fn installed() -> u64 {
    // SAFETY: `sysconf` only reads its argument.
    let [pages, page_size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    pages.unsigned_abs().saturating_mul(page_size.unsigned_abs())
}

/// A fallback where the system cannot be asked: the most that one binding can address.
#[cfg(not(unix))]
pub(super) fn installed() -> u64 {
    u32::MAX.into()
}

pub(super) fn allocate(size: usize) -> Result<Allocation> {
    let words =
        bytemuck::try_zeroed_vec(size / WORD).or(Err(Error::OutOfMemory { bytes: size as u64, memory: None }))?;
    // SAFETY: the words are `size` bytes that stay in place while the handle lives, and atomics may be written through
    // a pointer made from a shared reference.
    let host = unsafe { HostPointer::new(NonNull::<[AtomicU32]>::from(&words[..]).cast()) };
    Ok(Allocation { handle: Handle::new(Words(words)), host: Some(host) })
}

/// The words that hold a span.
fn words(span: &Span) -> &[AtomicU32] {
    &span.memory.handle.get::<Words>().0[span.offset / WORD..(span.offset + span.size).div_ceil(WORD)]
}

/// The span starts on a word and is below 4 GiB, as the device's limits require.
pub(super) fn bind(span: &Span) -> drypoint_lower::Memory<'_> {
    drypoint_lower::Memory::new(words(span), span.size as u32)
}

/// The words of a block of values; none for any other resource.
pub(super) fn values_of(resource: &Resource) -> Vec<AtomicU32> {
    let Resource::Values(bytes) = resource else { return Vec::new() };
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word).into()).collect()
}

pub(super) fn fill(to: &Span, word: u32) {
    words(to).iter().for_each(|slot| slot.store(word, Relaxed));
}

pub(super) fn copy(from: &Span, to: &Span) {
    let start = |span: &Span| words(span).as_ptr().cast::<u8>().cast_mut().wrapping_add(span.offset % WORD);
    // SAFETY: `words` has checked that each span lies in its allocation. The queue is locked and has refused leased
    // memory, so nothing else touches either.
    unsafe { start(to).copy_from(start(from), from.size.min(to.size)) }
}
