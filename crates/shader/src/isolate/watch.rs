//! Ends a worker that passes its limits, and tells its caller which.
//!
//! A timer of CPU time checks both. Unlike a limit on address space, that works on every Unix, and whatever the caller
//! had mapped when it forked.

use std::os::fd::RawFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::time::Duration;

use super::terms::Limits;
use super::wire::{OUT_OF_MEMORY, OUT_OF_TIME};

const TICK: Duration = Duration::from_millis(20);

static SOCKET: AtomicI32 = AtomicI32::new(-1);
/// Since the call began.
static TICKS: AtomicUsize = AtomicUsize::new(0);
/// The peak of memory when the call began.
static BYTES_BEFORE: AtomicUsize = AtomicUsize::new(0);
static MAX_TICKS: AtomicUsize = AtomicUsize::new(0);
static MAX_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Does `work` within `limits`, or else says so on `socket` and ends the process.
pub(super) fn within<T>(limits: Limits, socket: RawFd, work: impl FnOnce() -> T) -> T {
    SOCKET.store(socket, Relaxed);
    TICKS.store(0, Relaxed);
    BYTES_BEFORE.store(peak_bytes(), Relaxed);
    set_limits(limits);
    // SAFETY: the handler touches only atomics, and makes only plain system calls.
    unsafe { libc::signal(libc::SIGPROF, tick as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    set_timer(TICK);
    let outcome = work();
    set_timer(Duration::ZERO);
    end_if_stuck(None);
    outcome
}

pub(super) fn set_limits(limits: Limits) {
    MAX_TICKS.store(limits.time.div_duration_f64(TICK) as usize, Relaxed);
    MAX_BYTES.store(limits.memory, Relaxed);
    end_if_stuck(Some(limits.time));
}

/// Ends the process long after it could have used this much CPU time, however busy the machine. It takes none while it
/// waits on a lock that another of the caller's threads held at the fork. `None` calls that off.
pub(super) fn end_if_stuck(cpu_time: Option<Duration>) {
    const BASE_SECONDS: f64 = 300.0;
    const SECONDS_A_CPU_SECOND: f64 = 20.0;
    let seconds = cpu_time.map_or(0.0, |time| BASE_SECONDS + SECONDS_A_CPU_SECOND * time.as_secs_f64());
    // SAFETY: it takes no pointers.
    unsafe { libc::alarm(seconds as u32) };
}

/// A period of zero stops it.
fn set_timer(period: Duration) {
    let period = libc::timeval { tv_sec: 0, tv_usec: period.subsec_micros() as _ };
    let timer = libc::itimerval { it_interval: period, it_value: period };
    // SAFETY: the new value is alive, and the old one is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
}

fn peak_bytes() -> usize {
    const UNIT: usize = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    // SAFETY: the struct holds only numbers, and the call fills it in.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        (usage.ru_maxrss as usize).saturating_mul(UNIT)
    }
}

extern "C" fn tick(_: libc::c_int) {
    let verdict = if peak_bytes().saturating_sub(BYTES_BEFORE.load(Relaxed)) > MAX_BYTES.load(Relaxed) {
        OUT_OF_MEMORY
    } else if TICKS.fetch_add(1, Relaxed) >= MAX_TICKS.load(Relaxed) {
        OUT_OF_TIME
    } else {
        return;
    };
    // SAFETY: the bytes are those of `verdict`.
    unsafe {
        libc::write(SOCKET.load(Relaxed), (&raw const verdict).cast(), size_of_val(&verdict));
        libc::_exit(1)
    }
}
