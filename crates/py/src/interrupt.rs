//! Ctrl-C during work that does not hold the GIL.
//!
//! Python runs its signal handlers on the main thread alone, and only when asked to. So long work moves to a thread of
//! its own, while the main thread asks, and cancels the work if a handler raises an exception. No handler is installed,
//! and a program's own handlers work as they do in Python code.

use crate::error::Result;
use drypoint::scene::Cancel;
use pyo3::intern;
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{panic, thread};

/// How often the main thread looks for signals.
const POLL: Duration = Duration::from_millis(20);
/// What a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// Does `work` without the GIL, with a token that Ctrl-C cancels.
///
/// Starting a thread takes some tens of microseconds, so work that `is_brief`, and sure to end within 50 ms or so, stays
/// on this one.
pub fn run<T: Send>(py: Python<'_>, is_brief: bool, work: impl FnOnce(&Cancel) -> Result<T> + Send) -> Result<T> {
    let cancel = Cancel::new();
    if is_brief || !is_main_thread(py)? {
        return py.detach(|| work(&cancel));
    }
    let work = Mutex::new(Some(work));
    let start = || work.lock().unwrap_or_else(PoisonError::into_inner).take().expect("it is started once")(&cancel);
    py.detach(|| {
        thread::scope(|scope| {
            let (alive, until_done) = mpsc::channel::<()>();
            let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                let _alive = alive;
                start()
            });
            let Ok(worker) = spawned else { return start() };
            let mut signals = Ok(());
            while signals.is_ok() && until_done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                signals = Python::attach(|py| py.check_signals()).inspect_err(|_| cancel.cancel());
            }
            let outcome = worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
            signals?;
            outcome
        })
    })
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import(intern!(py, "threading"))?;
    let main = threading.call_method0(intern!(py, "main_thread"))?.getattr(intern!(py, "ident"))?;
    main.eq(threading.call_method0(intern!(py, "get_ident"))?)
}
