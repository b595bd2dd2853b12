//! Runs the C++ libraries in worker processes, where the system can fork.
//!
//! Each of them crashes, loops or takes all the memory on some inputs. In a worker that is a [`Fault`], which spares
//! the caller and the rest of its batch. Workers also let glslang build several of its tables at once, which one
//! process does under a lock.
//!
//! `pool` is the caller's side, `worker` the other, and `wire` what passes between them. `watch` enforces the limits.

#[cfg(unix)]
mod pool;
#[cfg(unix)]
mod watch;
#[cfg(unix)]
mod wire;
#[cfg(unix)]
mod worker;

#[cfg_attr(not(unix), allow(dead_code, reason = "only workers have limits"))]
mod terms;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::terms::{Budget, Fault, Includer, Preparation, Terms};
use crate::stack;

/// Does `work` on `input`: in a worker, or on this thread if none can be started.
pub(crate) fn run<I, O>(mut terms: Terms<'_>, input: I, work: fn(I, Includer<'_>) -> O) -> Result<O, Fault>
where
    I: Serialize + DeserializeOwned,
    O: Serialize + DeserializeOwned,
{
    #[cfg(unix)]
    if let Some(outcome) = pool::run(&mut terms, &input, work) {
        return outcome;
    }
    Ok(stack::with_room_for(terms.input_bytes, || work(input, &mut |name, depth| terms.include(name, depth))))
}

/// Ends the worker processes that are idle, and waits for them. Later calls start new ones.
///
/// This happens by itself when the program exits in the usual way. Call it before `_exit` or `exec`, or the workers
/// are left for the system's first process to collect.
pub fn stop_workers() {
    #[cfg(unix)]
    pool::stop();
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn terms() -> Terms<'static> {
        Terms::new(Budget::TEXT.for_a_probe(), 0)
    }

    #[test]
    fn a_long_answer_comes_back_from_another_process() {
        let work = |length, _: Includer<'_>| (std::process::id(), "x".repeat(length));
        let (process, text) = run(terms(), 1 << 20, work).unwrap();
        assert_eq!((process == std::process::id(), text.len()), (false, 1 << 20));
    }

    #[test]
    fn a_crash_an_endless_loop_and_endless_growth_are_faults() {
        assert_eq!(run::<(), ()>(terms(), (), |(), _| std::process::abort()), Err(Fault::Crashed));
        assert_eq!(run::<(), ()>(terms(), (), |(), _| std::process::exit(0)), Err(Fault::Crashed));
        let spin = |(), _: Includer<'_>| while std::hint::black_box(true) {};
        assert!(matches!(run(terms(), (), spin), Err(Fault::Time { .. })));
        let grow = |(), _: Includer<'_>| (0..1 << 12).map(|_| vec![1_u8; 1 << 20]).collect::<Vec<_>>().len();
        assert!(matches!(run(Terms::new(Budget::MODULE, 0), (), grow), Err(Fault::Memory { .. })));
    }

    #[test]
    fn a_worker_that_ended_while_idle_is_replaced() {
        let own = || Terms { preparation: Some(Preparation::new(&"own", &|| {})), ..terms() };
        let process = || run(own(), (), |(), _| std::process::id()).unwrap();
        let first = process();
        assert_eq!(process(), first);
        // SAFETY: it takes no pointers, and the process is this test's own worker.
        unsafe { libc::kill(first.cast_signed(), libc::SIGKILL) };
        assert_ne!(process(), first);
    }
}
