//! Runs the C++ libraries in worker processes, if the program has named one with [`use_worker`].
//!
//! Each library crashes, loops or exhausts memory on some inputs. In a worker that is only a [`Fault`], and the caller
//! and the rest of its batch continue. Workers also let glslang build several of its tables at once, which a single
//! process does under a lock. A worker is a newly started program, never a fork, because a fork runs the host's own
//! fork handlers, and those of OpenBLAS can hang.
//!
//! `pool` and `process` are the caller's side, `serve` is the worker's, and `wire` is what passes between them.
//! `watch` enforces the limits on CPU time and memory.

mod call;
mod pool;
mod process;
mod serve;
mod task;
#[cfg(unix)]
#[allow(unsafe_code, reason = "it sets a timer and a signal handler, in the worker's own process")]
mod watch;
mod wire;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::call::{Budget, CallSettings, Fault, Includer, Preparation};
pub use self::pool::{stop_workers, use_worker};
pub use self::process::WorkerProgram;
pub(crate) use self::serve::serve;
pub(crate) use self::task::Task;

impl<I: Serialize + DeserializeOwned, O: Serialize + DeserializeOwned> Task<I, O> {
    /// Runs the task in a worker. It runs on this thread if no worker program is set, or if a process cannot be
    /// started.
    pub fn run(&self, mut terms: CallSettings<'_>, input: I) -> Result<O, Fault> {
        match pool::run(&mut terms, || self.request(&input)) {
            Some(output) => wire::decode(&output?).map_err(|_| Fault::Crashed),
            None => Ok(self.run_here(terms.input_bytes, input, &mut |name, depth| terms.include(name, depth))),
        }
    }
}
