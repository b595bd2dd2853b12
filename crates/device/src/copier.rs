//! Large copies of host memory, on several threads.

use std::num::NonZeroUsize;

/// The bytes that one thread copies at a time. Copying them takes about as long as waking the thread.
const PIECE: usize = 512 << 10;
/// One thread copies 6 to 12 GB/s, and eight saturate the fastest bus.
const MAX_THREADS: usize = 8;

/// Copies host memory on the shared thread pool.
pub(crate) struct Copier {
    /// `None` means all threads.
    threads: Option<NonZeroUsize>,
}

impl Copier {
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        Self { threads }
    }

    pub fn copy(&self, to: &mut [u8], from: &[u8]) {
        if to.len() <= 2 * PIECE {
            return to.copy_from_slice(from);
        }
        let threads = self.threads.map_or_else(drypoint_threads::available, NonZeroUsize::get).min(MAX_THREADS);
        let pieces = to.chunks_mut(PIECE).zip(from.chunks(PIECE));
        drypoint_threads::for_each(&mut [(); MAX_THREADS][..threads], pieces, |(), (to, from)| {
            to.copy_from_slice(from)
        });
    }
}
