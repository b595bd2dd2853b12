//! One worker process, as its caller sees it.
//!
//! Pipes have no time limits, so a thread of the caller's does the reading and writing, and the caller waits for that
//! thread. The thread also ends a worker that has been idle for a while, to give its memory back.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use serde::Serialize;

use super::call::{Fault, Limits};
use super::wire::{self, GREETING, ReadFailure, Reply};

const IDLE: Duration = Duration::from_secs(10);

/// A program that calls [`run_worker`](crate::run_worker), built from the same version of Drypoint as its caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkerProgram {
    /// Its path, or its name on the `PATH`.
    pub path: PathBuf,
    /// The arguments that make it a worker.
    pub arguments: Vec<OsString>,
}

impl WorkerProgram {
    /// The one argument that makes the `drypoint` command a worker.
    pub const ARGUMENT: &str = "--shader-worker";

    /// The `drypoint` command, or another program that is a worker when it is given [`ARGUMENT`](Self::ARGUMENT).
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), arguments: vec![Self::ARGUMENT.into()] }
    }
}

/// A running worker. Dropping it ends the process.
pub(super) struct Process {
    child: Arc<Mutex<Child>>,
    messages: Sender<Vec<u8>>,
    replies: Receiver<Result<Reply, ReadFailure>>,
}

impl Process {
    /// Starts a worker, and waits until it is ready.
    pub fn start(program: &WorkerProgram, patience: Duration) -> io::Result<Self> {
        let mut command = Command::new(&program.path);
        command.args(&program.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Ctrl-C in a terminal is for the caller, which may well go on.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        let input = child.stdin.take().expect("it is piped");
        let output = BufReader::new(child.stdout.take().expect("it is piped"));

        let (messages, to_send) = mpsc::channel();
        let (received, replies) = mpsc::channel();
        let process = Self { child: Arc::new(Mutex::new(child)), messages, replies };
        let child = process.child.clone();
        thread::Builder::new().name("drypoint-shader".into()).spawn(move || {
            relay(input, output, &to_send, &received);
            end(&child);
        })?;
        match process.replies.recv_timeout(patience) {
            Ok(_) => Ok(process),
            Err(_) => Err(io::Error::other(format!("it did not answer as a {}", GREETING.trim_end()))),
        }
    }

    /// Sends a message, and waits for the reply to it.
    pub fn exchange(&self, message: &impl Serialize, limits: Limits) -> Result<Reply, Fault> {
        self.messages.send(wire::message(message)).map_err(|_| Fault::Crashed)?;
        match self.replies.recv_timeout(limits.wait) {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(ReadFailure::OutOfTime)) => Err(Fault::Time { limit: limits.time }),
            Ok(Err(ReadFailure::OutOfMemory)) => Err(Fault::Memory { limit: limits.memory }),
            Ok(Err(ReadFailure::Closed)) | Err(RecvTimeoutError::Disconnected) => Err(Fault::Crashed),
            Err(RecvTimeoutError::Timeout) => Err(Fault::NoAnswer { limit: limits.wait }),
        }
    }

    /// Tells the process to end, without waiting for it.
    pub fn kill(&self) {
        let _ = self.child.lock().unwrap_or_else(PoisonError::into_inner).kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        end(&self.child);
    }
}

/// Closing the worker's input would not end it, since the host's own forks may hold copies of the pipe.
fn end(child: &Mutex<Child>) {
    let mut child = child.lock().unwrap_or_else(PoisonError::into_inner);
    let _ = child.kill();
    let _ = child.wait();
}

/// Passes messages to a worker and its replies back, until either side ends or there is nothing to do for [`IDLE`].
/// The first reply is an empty one, which says that the worker is ready.
fn relay(
    mut input: ChildStdin,
    mut output: BufReader<ChildStdout>,
    to_send: &Receiver<Vec<u8>>,
    received: &Sender<Result<Reply, ReadFailure>>,
) -> Option<()> {
    #[cfg(unix)]
    block_sigpipe();
    // A launcher, such as an interpreter's, may print something first.
    let greeting = GREETING.trim_end().as_bytes();
    (&mut output).split(b'\n').map_while(Result::ok).find(|line| line.ends_with(greeting))?;
    let mut reply = Ok(Reply::Done(Vec::new()));
    loop {
        // A caller that is reading a header from a slow file system is not idle.
        let is_mid_call = matches!(reply, Ok(Reply::Include { .. }));
        received.send(reply).ok()?;
        let message = if is_mid_call { to_send.recv().ok()? } else { to_send.recv_timeout(IDLE).ok()? };
        input.write_all(&message).ok()?;
        reply = wire::receive(&mut output);
    }
}

/// Writing to a worker that has ended raises `SIGPIPE`, which the host may not ignore. This blocks it on one thread.
#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library has no signal masks")]
fn block_sigpipe() {
    let mut signals = std::mem::MaybeUninit::uninit();
    // SAFETY: the first call initialises the set, and the old mask is not asked for.
    unsafe {
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const BRIEF: Duration = Duration::from_millis(50);

    fn shell(script: &str) -> WorkerProgram {
        WorkerProgram { path: "sh".into(), arguments: vec!["-c".into(), script.into()] }
    }

    #[test]
    fn a_worker_that_neither_reads_nor_answers_is_given_up() {
        let process = Process::start(&shell(&format!("printf '{GREETING}'; exec sleep 600")), IDLE).unwrap();
        let limits = Limits { time: BRIEF, memory: 0, wait: BRIEF };
        assert_eq!(process.exchange(&vec![0u8; 1 << 20], limits).err(), Some(Fault::NoAnswer { limit: BRIEF }));
    }

    #[test]
    fn a_program_that_is_no_worker_is_refused() {
        for script in ["echo Drypoint shader worker 0.0.0", "exec sleep 600"] {
            let error = Process::start(&shell(script), BRIEF).err().unwrap();
            assert!(error.to_string().starts_with("it did not answer as a Drypoint shader worker"), "{error}");
        }
    }
}
