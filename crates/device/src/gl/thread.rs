//! Decides on which thread an OpenGL context is current.
//!
//! Moving a GPU's context between threads may cost more than a dispatch, so it stays on a dedicated thread. Moving a
//! software driver's context costs less than waking that thread, so the caller borrows it whenever it can.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use super::Context;
use crate::sync::{lock, spin};
use crate::{Activity, Error, Result};

/// Drivers compile on the calling thread, and their compilers recurse deeply.
const STACK_BYTES: usize = 16 << 20;
/// A caller with less stack left than this does not borrow the context. A main thread has enough.
const LEAST_STACK_BYTES: usize = 6 << 20;

type Task<'a> = &'a mut (dyn FnMut(&mut Context) + Send);

struct Channel {
    tasks: Sender<Task<'static>>,
    done: Receiver<()>,
}

/// Runs closures with a context, one at a time. The thread ends on drop, and the context with it.
pub(super) struct Thread {
    /// `None` only while it is dropped.
    running: Option<(Mutex<Channel>, JoinHandle<()>)>,
    /// The context, if callers may borrow it.
    borrowable: Option<Arc<Mutex<Context>>>,
}

/// A context that is current on this thread until this is dropped.
struct BorrowedContext<'a>(MutexGuard<'a, Context>);

impl Drop for BorrowedContext<'_> {
    fn drop(&mut self) {
        self.0.binding.leave();
    }
}

/// For a GPU both sides poll before they sleep, so that calls in quick succession wake no thread.
fn receive<T>(receiver: &Receiver<T>, polls: bool) -> Option<T> {
    let mut received = None;
    let poll = || match receiver.try_recv() {
        Err(TryRecvError::Empty) => Ok(false),
        outcome => outcome.map(|value| received.replace(value).is_none()),
    };
    if polls && spin(poll) != Ok(false) { received } else { receiver.recv().ok() }
}

fn ended() -> Error {
    Error::Driver { call: "the OpenGL thread", code: "a panic or a lost context".into() }
}

impl Thread {
    pub fn start(create: impl FnOnce() -> Result<Context> + Send + 'static) -> Result<Self> {
        let ((tasks, next_tasks), (reply, done)) = (mpsc::channel::<Task<'static>>(), mpsc::channel());
        let (announce, started) = mpsc::channel();
        let serve = move || {
            let context = match create() {
                Ok(context) => Arc::new(Mutex::new(context)),
                Err(error) => return drop(announce.send(Err(error))),
            };
            let is_lent = lock(&context).info.software;
            if is_lent {
                lock(&context).binding.leave();
            }
            let mut is_wanted = announce.send(Ok(is_lent.then(|| context.clone()))).is_ok();
            while is_wanted && let Some(task) = receive(&next_tasks, !is_lent) {
                let mut context = lock(&context);
                if !is_lent {
                    task(&mut context);
                } else if context.binding.enter().is_ok() {
                    task(&mut BorrowedContext(context).0);
                }
                is_wanted = reply.send(()).is_ok();
            }
            // The context's last calls need it current.
            let _ = lock(&context).binding.enter();
        };
        let spawned = std::thread::Builder::new().name("drypoint-gl".into()).stack_size(STACK_BYTES).spawn(serve);
        let handle = spawned.map_err(|error| Error::Driver { call: "starting a thread", code: error.to_string() })?;
        let mut thread = Self { running: Some((Mutex::new(Channel { tasks, done }), handle)), borrowable: None };
        thread.borrowable = started.recv().map_err(|_| ended())??;
        Ok(thread)
    }

    /// Runs `work` with the context current, and waits for it. `work` must drop no GL object, since that would wait for itself.
    pub fn run<T: Send>(&self, work: impl FnOnce(&mut Context) -> Result<T> + Send) -> Result<T> {
        if let Some(mut loan) = self.borrow() {
            return work(&mut loan.0);
        }
        let (mut work, mut outcome) = (Some(work), None);
        let mut task = |context: &mut Context| outcome = work.take().map(|work| Activity::during(|| work(context)));
        let channel = lock(&self.running.as_ref().ok_or_else(ended)?.0);
        // SAFETY: the task outlives its use, since this returns only once the thread has answered it or has ended.
        let task = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(&mut task) };
        if channel.tasks.send(task).is_ok() {
            receive(&channel.done, self.borrowable.is_none());
        }
        let (result, activity) = outcome.ok_or_else(ended)?;
        activity.add_to_this_thread();
        result
    }

    fn borrow(&self) -> Option<BorrowedContext<'_>> {
        let has_room = stacker::remaining_stack().is_some_and(|bytes| bytes >= LEAST_STACK_BYTES);
        let context = lock(self.borrowable.as_ref().filter(|_| has_room)?);
        context.binding.try_enter().then(|| BorrowedContext(context))
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.borrowable = None;
        if let Some((channel, handle)) = self.running.take() {
            drop(channel);
            // A panic on the thread has been reported to the call that met it.
            let _ = handle.join();
        }
    }
}
