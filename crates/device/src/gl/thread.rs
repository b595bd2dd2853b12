//! The thread that owns a context.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::JoinHandle;

use super::Context;
use crate::device::lock;
use crate::queue::spin;
use crate::{Error, Result};

/// Drivers compile on the calling thread, and their compilers recurse deeply.
const STACK_BYTES: usize = 16 << 20;

type Task<'a> = &'a mut (dyn FnMut(&mut Context) + Send);

struct Channel {
    tasks: Sender<Task<'static>>,
    done: Receiver<()>,
}

/// Runs closures with a context, one at a time. The thread ends on drop, and the context with it.
pub(super) struct Thread {
    /// `None` only while it is dropped.
    running: Option<(Mutex<Channel>, JoinHandle<()>)>,
    polls: bool,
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
    Error::Driver { call: "the OpenGL thread", code: "a panic".into() }
}

impl Thread {
    pub fn start(create: impl FnOnce() -> Result<Context> + Send + 'static) -> Result<Self> {
        let ((tasks, next_tasks), (reply, done)) = (mpsc::channel::<Task<'static>>(), mpsc::channel());
        let (announce, started) = mpsc::channel();
        let serve = move || {
            let mut context = match create() {
                Ok(context) => context,
                Err(error) => return drop(announce.send(Err(error))),
            };
            let polls = !context.info.software;
            let mut is_wanted = announce.send(Ok(polls)).is_ok();
            while is_wanted && let Some(task) = receive(&next_tasks, polls) {
                task(&mut context);
                is_wanted = reply.send(()).is_ok();
            }
        };
        let spawned = std::thread::Builder::new().name("drypoint-gl".into()).stack_size(STACK_BYTES).spawn(serve);
        let handle = spawned.map_err(|error| Error::Driver { call: "starting a thread", code: error.to_string() })?;
        let mut thread = Self { running: Some((Mutex::new(Channel { tasks, done }), handle)), polls: false };
        thread.polls = started.recv().map_err(|_| ended())??;
        Ok(thread)
    }

    /// Runs `work` on the thread, and waits for it. `work` must drop no GL object, since that would wait for itself.
    pub fn run<T: Send>(&self, work: impl FnOnce(&mut Context) -> Result<T> + Send) -> Result<T> {
        let (mut work, mut outcome) = (Some(work), None);
        let mut task = |context: &mut Context| outcome = work.take().map(|work| work(context));
        let channel = lock(&self.running.as_ref().ok_or_else(ended)?.0);
        // SAFETY: the task outlives its use, since this returns only once the thread has answered it or has ended.
        let task = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(&mut task) };
        if channel.tasks.send(task).is_ok() {
            receive(&channel.done, self.polls);
        }
        outcome.ok_or_else(ended)?
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if let Some((channel, handle)) = self.running.take() {
            drop(channel);
            // A panic on the thread has been reported to the call that met it.
            let _ = handle.join();
        }
    }
}
