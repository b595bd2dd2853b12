//! Large copies of host memory.

use std::num::NonZeroUsize;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The bytes that one thread copies at a time: about as long as waking it takes.
const PIECE: usize = 512 << 10;
/// One thread copies 6 to 12 GB/s, and eight fill the fastest bus.
const MAX_THREADS: usize = 8;

/// Copies host memory on several threads, which start at the first large copy.
pub(crate) struct Copier {
    threads: Option<NonZeroUsize>,
    helpers: std::cell::OnceCell<Option<ThreadPool>>,
}

impl Copier {
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        Self { threads, helpers: Default::default() }
    }

    pub fn copy(&self, to: &mut [u8], from: &[u8]) {
        let start = || {
            let threads = self.threads.or_else(|| std::thread::available_parallelism().ok())?.get().min(MAX_THREADS);
            let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "drypoint-copy".into());
            (threads > 1).then(|| builder.build().ok())?
        };
        match (to.len() > 2 * PIECE).then(|| self.helpers.get_or_init(start).as_ref()).flatten() {
            Some(pool) => pool.install(|| {
                to.par_chunks_mut(PIECE).zip(from.par_chunks(PIECE)).for_each(|(to, from)| to.copy_from_slice(from));
            }),
            None => to.copy_from_slice(from),
        }
    }
}
