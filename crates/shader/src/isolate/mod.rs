//! Runs the C++ libraries in worker processes, if the program has named one with [`use_worker`].
//!
//! Each library crashes, loops or takes all the memory on some inputs. In a worker that is a [`Fault`], which spares
//! the caller and the rest of its batch. Workers also let glslang build several of its tables at once, which one
//! process does under a lock. A worker is a program that is started afresh, never a fork: a fork runs the host's own
//! fork handlers, and those of OpenBLAS can wait for ever.
//!
//! `pool` and `process` are the caller's side, `serve` is the worker's, and `wire` is what passes between them.
//! `watch` enforces the limits on CPU time and memory.

mod pool;
mod process;
mod serve;
mod task;
mod terms;
#[cfg(unix)]
#[allow(unsafe_code, reason = "it sets a timer and a signal handler, in the worker's own process")]
mod watch;
mod wire;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::pool::{stop_workers, use_worker};
pub use self::process::WorkerProgram;
pub(crate) use self::serve::serve;
pub(crate) use self::task::Task;
pub(crate) use self::terms::{Budget, Fault, Includer, Preparation, Terms};

impl<I: Serialize + DeserializeOwned, O: Serialize + DeserializeOwned> Task<I, O> {
    /// Does the work in a worker; or on this thread, if none is named or the system has no process to spare.
    pub fn run(&self, mut terms: Terms<'_>, input: I) -> Result<O, Fault> {
        match pool::run(&mut terms, || self.request(&input)) {
            Some(output) => wire::decode(&output?).map_err(|_| Fault::Crashed),
            None => Ok(self.run_here(terms.input_bytes, input, &mut |name, depth| terms.include(name, depth))),
        }
    }
}
