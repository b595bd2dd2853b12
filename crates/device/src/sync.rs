//! Locking and polling.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a wait polls before it sleeps. Waking costs about 25 us, more than a small kernel takes.
const SPIN: Duration = Duration::from_micros(200);

/// Polls `ready` for a short while, and says whether it became true. It is for GPUs alone: a software driver needs
/// the core, and its threads crowd onto the others if this one looks busy.
pub(crate) fn spin<E>(mut ready: impl FnMut() -> Result<bool, E>) -> Result<bool, E> {
    let start = Instant::now();
    while !ready()? {
        if start.elapsed() > SPIN {
            return Ok(false);
        }
        std::thread::yield_now();
    }
    Ok(true)
}

/// Locks a mutex whatever became of the last holder: no code of the caller's runs under this crate's locks.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
