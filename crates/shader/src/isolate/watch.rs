//! Ends a worker that passes its limit on CPU time or memory, and tells its caller which it was.
//!
//! A timer of CPU time checks both. Unlike a limit on address space, that works on every Unix.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::time::Duration;

use super::call::Limits;
use super::wire::{OUT_OF_MEMORY, OUT_OF_TIME};

const TICK: Duration = Duration::from_millis(20);

static REPLIES: AtomicI32 = AtomicI32::new(-1);
/// The timer's ticks since the call began.
static TICKS: AtomicUsize = AtomicUsize::new(0);
/// The memory in use when the call began.
static BYTES_BEFORE: AtomicUsize = AtomicUsize::new(0);
static MAX_TICKS: AtomicUsize = AtomicUsize::new(0);
static MAX_BYTES: AtomicUsize = AtomicUsize::new(0);
/// Linux's file of this process's sizes in pages, and the bytes in a page.
static SIZES: OnceLock<(File, usize)> = OnceLock::new();

/// Prepares this process to be watched. A limit that is passed is reported on `replies`, which must stay open.
pub(super) fn install(replies: &File) {
    REPLIES.store(replies.as_raw_fd(), Relaxed);
    if let Ok(file) = File::open("/proc/self/statm") {
        // SAFETY: it takes no pointers.
        SIZES.get_or_init(|| (file, unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize));
    }
    let mut no_signals = std::mem::MaybeUninit::uninit();
    // SAFETY: the pointers are to live values. The handler touches only atomics, and makes only plain system calls.
    unsafe {
        libc::signal(libc::SIGPROF, tick as extern "C" fn(libc::c_int) as libc::sighandler_t);
        libc::sigemptyset(no_signals.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, no_signals.as_ptr(), std::ptr::null_mut());
        // A crash is an expected outcome, and leaves no core file.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
}

/// Starts to count CPU time and new memory against `limits`.
pub(super) fn start(limits: Limits) {
    TICKS.store(0, Relaxed);
    BYTES_BEFORE.store(resident_bytes(), Relaxed);
    set_limits(limits);
    set_timer(TICK);
}

pub(super) fn set_limits(limits: Limits) {
    MAX_TICKS.store(limits.time.div_duration_f64(TICK) as usize, Relaxed);
    MAX_BYTES.store(limits.memory, Relaxed);
}

pub(super) fn stop() {
    set_timer(Duration::ZERO);
}

/// A period of zero stops it.
fn set_timer(period: Duration) {
    let period = libc::timeval { tv_sec: 0, tv_usec: period.subsec_micros() as _ };
    let timer = libc::itimerval { it_interval: period, it_value: period };
    // SAFETY: the new value is alive, and the old one is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
}

/// The memory in use, or where that is not known its peak. On Linux the peak would not do, since it starts at the
/// caller's. It allocates nothing, so a signal handler may call it.
fn resident_bytes() -> usize {
    let present = SIZES.get().and_then(|(file, page_bytes)| {
        let mut text = [0; 128];
        let length = file.read_at(&mut text, 0).ok()?;
        let pages: usize = str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse().ok()?;
        Some(pages * page_bytes)
    });
    present.unwrap_or_else(peak_bytes)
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
    let verdict = if resident_bytes().saturating_sub(BYTES_BEFORE.load(Relaxed)) > MAX_BYTES.load(Relaxed) {
        OUT_OF_MEMORY
    } else if TICKS.fetch_add(1, Relaxed) >= MAX_TICKS.load(Relaxed) {
        OUT_OF_TIME
    } else {
        return;
    };
    let verdict = verdict.to_le_bytes();
    // SAFETY: the bytes are those of `verdict`.
    unsafe {
        libc::write(REPLIES.load(Relaxed), verdict.as_ptr().cast(), verdict.len());
        libc::_exit(1)
    }
}
