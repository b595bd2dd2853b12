//! The workers of this process: the program that they run, and those that are idle.

use std::io::ErrorKind;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::call::{CallSettings, Fault, Request};
use super::process::{Process, WorkerProgram};
use super::wire::{Call, Inclusion, Reply};
use crate::CacheKey;

static PROGRAM: OnceLock<WorkerProgram> = OnceLock::new();

/// Runs the C++ libraries in processes of `program` from now on, with limits on time and memory, so that an input that
/// crashes or hangs one gives an ordinary error. Only the first call in a process has an effect.
///
/// Nothing is started until a library is needed. There is then a worker for each thread that calls at the same time.
pub fn use_worker(program: WorkerProgram) {
    PROGRAM.get_or_init(|| program);
}

/// Ends the worker processes that are idle, and waits for them. Later calls start new ones.
///
/// Without this call they end just after the program does, and are left for the init process to reap.
pub fn stop_workers() {
    let workers = std::mem::take(&mut *idle_workers());
    // Killing them all before waiting for any lets them free their memory in parallel.
    workers.iter().for_each(|worker| worker.process.kill());
}

struct Worker {
    process: Process,
    /// The preparations that it has done.
    prepared: Vec<CacheKey>,
}

/// If the host forks, the child starts a list of its own: these workers are not its children, and another thread may
/// have held the lock.
#[allow(unsafe_code, reason = "any lock that guarded the list could itself be held at a fork")]
fn idle_workers() -> MutexGuard<'static, Vec<Worker>> {
    static LIST: AtomicPtr<(u32, Mutex<Vec<Worker>>)> = AtomicPtr::new(std::ptr::null_mut());
    let process = std::process::id();
    loop {
        let known = LIST.load(Acquire);
        // SAFETY: it is null, or a box that is never freed.
        match unsafe { known.as_ref() } {
            Some((owner, list)) if *owner == process => return list.lock().unwrap_or_else(PoisonError::into_inner),
            _ => _ = LIST.compare_exchange(known, Box::leak(Box::new((process, Mutex::default()))), Release, Relaxed),
        }
    }
}

/// Takes the idle worker that has done `preparation`, or else the one that was used last.
fn take_idle(preparation: Option<CacheKey>) -> Option<Worker> {
    let mut idle = idle_workers();
    let prepared = preparation.and_then(|key| idle.iter().rposition(|worker| worker.prepared.contains(&key)));
    let index = prepared.or(idle.len().checked_sub(1))?;
    Some(idle.remove(index))
}

/// Sends a request to a worker. Returns `None` if no worker program is set, or if a process cannot be started.
pub(super) fn run(terms: &mut CallSettings<'_>, request: impl Fn() -> Request) -> Option<Result<Vec<u8>, Fault>> {
    let program = PROGRAM.get()?;
    loop {
        let idle = take_idle(terms.preparation.as_ref().map(|preparation| preparation.key));
        let was_idle = idle.is_some();
        let start = || Process::start(program, terms.limits().wait);
        let mut worker = match idle.map_or_else(|| start().map(|process| Worker { process, prepared: Vec::new() }), Ok)
        {
            Ok(worker) => worker,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return None,
            Err(error) => return Some(Err(Fault::NoWorker(format!("{}: {error}", program.path.display())))),
        };
        let first_reply = match worker.call(terms, request()) {
            // An idle worker may have exited before this call, or have been corrupted by an earlier one.
            Err(Fault::Crashed) if was_idle => continue,
            reply => reply,
        };
        let output = first_reply.and_then(|reply| worker.serve_includes(terms, reply));
        if output.is_ok() {
            idle_workers().push(worker);
        }
        return Some(output);
    }
}

impl Worker {
    fn call(&mut self, terms: &CallSettings<'_>, request: Request) -> Result<Reply, Fault> {
        let needed = terms.preparation.as_ref().filter(|preparation| !self.prepared.contains(&preparation.key));
        self.prepared.extend(needed.map(|preparation| preparation.key));
        let preparation = needed.map(|preparation| preparation.request.clone());
        let limits = terms.limits();
        self.process.exchange(&Call { preparation, request, limits, input_bytes: terms.input_bytes }, limits)
    }

    /// Sends the worker each header that it asks for, until it gives its output.
    fn serve_includes(&self, terms: &mut CallSettings<'_>, mut reply: Reply) -> Result<Vec<u8>, Fault> {
        loop {
            match reply {
                Reply::Done(output) => return Ok(output),
                Reply::Include { name, depth } => {
                    let text = terms.include(&name, depth);
                    let limits = terms.limits();
                    reply = self.process.exchange(&Inclusion { text, limits }, limits)?;
                }
            }
        }
    }
}
