//! Drypoint's thread pool, which drawing, masks, batches and large copies share.
//!
//! A frame can take as little as 100 µs, which is about what it costs to wake a thread and wait for it. The pool is built
//! for loops that short:
//!
//! - The calling thread takes items too, and never waits for a helper thread that has not started.
//! - Helper threads spin briefly before they sleep, and starting a loop allocates nothing.
//! - One loop uses the pool at a time. Any other, such as a nested one, runs on its calling thread alone.
//! - The threads start on first use, and again in a forked child.
//!
//! ```
//! let mut sums = vec![0; drypoint_threads::available()];
//! drypoint_threads::for_each(&mut sums, 1..=100, |sum, item| *sum += item);
//! assert_eq!(sums.iter().sum::<i32>(), 5050);
//! ```

#![allow(unsafe_code)]

use std::any::Any;
use std::convert::Infallible;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::{Duration, Instant};
use std::{hint, process, thread};

/// How long a thread polls before it sleeps: enough to bridge the phases of a frame, and frames drawn in a loop.
const SPIN: Duration = Duration::from_micros(150);

/// How many threads this process can run at once.
pub fn available() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

/// Calls `work` on every item, on as many threads as there are `workers`; each thread has one of them to itself.
///
/// Items are taken in order. A call made while the pool is busy, such as one inside `work`, runs on the calling thread.
///
/// # Panics
///
/// If there are no workers, or if `work` panics.
pub fn for_each<W: Send, I: Iterator + Send>(workers: &mut [W], items: I, work: impl Fn(&mut W, I::Item) + Sync) {
    let Ok(()) = try_for_each::<_, _, Infallible>(workers, items, |worker, item| {
        work(worker, item);
        Ok(())
    });
}

/// As [`for_each`], but no item is started once one has failed.
pub fn try_for_each<W: Send, I: Iterator + Send, E: Send>(
    workers: &mut [W],
    mut items: I,
    work: impl Fn(&mut W, I::Item) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let threads = workers.len().min(items.size_hint().1.unwrap_or(usize::MAX));
    if threads <= 1 {
        return items.try_for_each(|item| work(&mut workers[0], item));
    }
    let (workers, queue) = (Mutex::new(workers.iter_mut()), Mutex::new(Ok(items.fuse())));
    run(threads - 1, &|| {
        let Some(worker) = lock(&workers).next() else { return };
        let next = || lock(&queue).as_mut().ok().and_then(Iterator::next);
        while let Some(item) = next() {
            if let Err(error) = work(worker, item) {
                *lock(&queue) = Err(error);
            }
        }
    });
    queue.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}

/// Locks a mutex even if a thread panicked while holding it. Use it only for data that is valid at every point where a
/// panic can occur.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `job` on this thread, and on up to `helpers` more if they arrive before it is done.
fn run(helpers: usize, job: &(dyn Fn() + Sync)) {
    static POOL: Mutex<Option<Pool>> = Mutex::new(None);

    let mut slot = match POOL.try_lock() {
        Ok(slot) => slot,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return job(),
    };
    let process = process::id();
    slot.take_if(|pool| pool.process != process);
    let pool = slot.get_or_insert_with(|| Pool { process, helpers: 0, shared: Box::leak(Box::default()) });
    let shared = pool.shared;
    // If the system refuses a thread, the job is done by fewer.
    while pool.helpers < helpers && thread::Builder::new().name("drypoint".into()).spawn(|| shared.help()).is_ok() {
        pool.helpers += 1;
    }
    shared.share(helpers, job);
}

struct Pool {
    /// A forked child has none of its parent's threads.
    process: u32,
    helpers: usize,
    shared: &'static JobSlot,
}

/// Where a job is posted. The counters change only under the lock; they are atomic so that they can be polled.
#[derive(Default)]
struct JobSlot {
    state: Mutex<State>,
    /// How many more helpers the job can use.
    helpers_wanted: AtomicUsize,
    /// How many helpers are inside the job.
    busy: AtomicUsize,
    posted: Condvar,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    job: Option<&'static (dyn Fn() + Sync)>,
    sleeping_helpers: usize,
    caller_sleeps: bool,
    panic: Option<Box<dyn Any + Send>>,
}

impl JobSlot {
    fn share(&self, helpers: usize, job: &(dyn Fn() + Sync)) {
        // SAFETY: a helper uses `job` only while it is counted in `busy`, which it enters under the lock and only
        // while `helpers_wanted` is above zero. This function sets that to zero and sees `busy` at zero before it
        // returns or unwinds, so `job` is never used after its true lifetime.
        let posted = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(job) };
        let mut state = lock(&self.state);
        state.job = Some(posted);
        self.helpers_wanted.store(helpers, Ordering::Relaxed);
        let sleepers = state.sleeping_helpers;
        drop(state);
        match sleepers {
            0 => {}
            _ if sleepers <= helpers => self.posted.notify_all(),
            _ => (0..helpers).for_each(|_| self.posted.notify_one()),
        }

        let result = panic::catch_unwind(AssertUnwindSafe(job));

        let mut state = lock(&self.state);
        self.helpers_wanted.store(0, Ordering::Relaxed);
        state.job = None;
        drop(state);
        let is_done = || self.busy.load(Ordering::Relaxed) == 0;
        poll(is_done);
        let mut state = lock(&self.state);
        state.caller_sleeps = true;
        let mut state = self.finished.wait_while(state, |_| !is_done()).unwrap_or_else(PoisonError::into_inner);
        state.caller_sleeps = false;
        let payload = state.panic.take().or(result.err());
        drop(state);
        if let Some(payload) = payload {
            panic::resume_unwind(payload);
        }
    }

    fn help(&self) {
        let is_wanted = || self.helpers_wanted.load(Ordering::Relaxed) > 0;
        loop {
            poll(is_wanted);
            let mut state = lock(&self.state);
            state.sleeping_helpers += 1;
            let mut state = self.posted.wait_while(state, |_| !is_wanted()).unwrap_or_else(PoisonError::into_inner);
            state.sleeping_helpers -= 1;
            let Some(job) = state.job else { continue };
            self.helpers_wanted.fetch_sub(1, Ordering::Relaxed);
            self.busy.fetch_add(1, Ordering::Relaxed);
            drop(state);

            let result = panic::catch_unwind(AssertUnwindSafe(job));

            let mut state = lock(&self.state);
            // The job returns when it has nothing left to hand out, so no one else need join it.
            self.helpers_wanted.store(0, Ordering::Relaxed);
            state.panic = state.panic.take().or(result.err());
            if self.busy.fetch_sub(1, Ordering::Relaxed) == 1 && state.caller_sleeps {
                self.finished.notify_one();
            }
        }
    }
}

/// Returns when `is_ready` holds, or after [`SPIN`].
fn poll(is_ready: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_ready() && start.elapsed() < SPIN {
        hint::spin_loop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_done_once_even_from_nested_calls() {
        for _ in 0..200 {
            let mut sums = [0u64; 4];
            for_each(&mut sums, 1..=100u64, |sum, item| {
                let mut inner = [0; 2];
                for_each(&mut inner, 0..item, |count, _| *count += 1);
                *sum += inner[0] + inner[1];
            });
            assert_eq!(sums.iter().sum::<u64>(), 5050);
        }
    }

    #[test]
    fn an_error_stops_an_endless_job() {
        assert_eq!(try_for_each(&mut [(); 3], 0.., |_, item| if item == 50 { Err(item) } else { Ok(()) }), Err(50));
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_pool_goes_on() {
        assert!(panic::catch_unwind(|| for_each(&mut [(); 3], 0..100, |_, item| assert_ne!(item, 70))).is_err());
        let mut counts = [0; 3];
        for_each(&mut counts, 0..100, |count, _| *count += 1);
        assert_eq!(counts.iter().sum::<i32>(), 100);
    }
}
