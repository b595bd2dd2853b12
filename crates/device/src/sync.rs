//! Locking and polling.

use std::time::{Duration, Instant};

pub(crate) use drypoint_threads::lock;

/// How long a wait polls before it sleeps. Waking costs about 25 us, more than a small kernel takes.
const SPIN: Duration = Duration::from_micros(200);

/// How long [`poll`] goes without sleeping. A sleep overruns by about 60 us, which is then under a thirtieth of the wait.
const AWAKE: Duration = Duration::from_millis(2);
/// A sleep takes at most this fraction of the time that has passed.
const SLEEPS_PER_WAIT: u32 = 64;
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// Polls `ready` until it is true. A long wait takes next to none of a core's time.
pub(crate) fn poll<E>(mut ready: impl FnMut() -> Result<bool, E>) -> Result<(), E> {
    let start = Instant::now();
    while !ready()? {
        match start.elapsed() {
            waited if waited < AWAKE => std::thread::yield_now(),
            waited => std::thread::sleep((waited / SLEEPS_PER_WAIT).min(LONGEST_SLEEP)),
        }
    }
    Ok(())
}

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
