//! The child processes: a template, which does one preparation, and the workers that it forks on request.
//!
//! Both end when the caller closes their sockets, or leaves them idle for a while: a fork keeps alive a copy of all the
//! memory that the caller has since changed or freed.

use std::fs::{self, File};
use std::io::{self, IoSlice, Read, Write};
use std::mem::{MaybeUninit, transmute};
use std::os::fd::{AsFd, AsRawFd, IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::terms::Includer;
use super::watch;
use super::wire::{Call, Channel, Reply};
use crate::stack;

const IDLE: Duration = Duration::from_secs(10);

/// Starts a template. It sends a byte on `socket` once it is set up, and answers each byte with a new worker's socket.
pub(super) fn fork_template(socket: UnixStream, prepare: &dyn Fn()) -> io::Result<libc::pid_t> {
    fork(|| {
        let socket = part_from_caller(socket)?;
        watch::end_if_stuck(Some(Duration::ZERO));
        stack::with_usual_room(|| {
            (&socket).write_all(&[0])?;
            prepare();
            watch::end_if_stuck(None);
            let outcome = hand_out_workers(&socket);
            drop(socket);
            // SAFETY: no status is asked for. With `SIGCHLD` ignored, this returns once every worker has ended.
            unsafe { libc::wait(null_mut()) };
            outcome
        })
    })
}

fn fork(live: impl FnOnce() -> io::Result<()>) -> io::Result<libc::pid_t> {
    // SAFETY: the child has this thread alone. It only computes, allocates (allocators provide for that after a fork)
    // and makes system calls, and it ends without returning or running any destructor of the parent's.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            let _ = catch_unwind(AssertUnwindSafe(live));
            // SAFETY: it takes no pointers.
            unsafe { libc::_exit(0) }
        }
        child => Ok(child),
    }
}

/// Gives up the caller's files, so that its pipes and locks close when it closes them, and its handlers for signals
/// and `exit`. What the libraries print goes nowhere, and a crash leaves no core file.
fn part_from_caller(socket: UnixStream) -> io::Result<UnixStream> {
    const STANDARD_STREAMS: std::ops::Range<RawFd> = 0..3;
    const STANDARD_SIGNALS: std::ops::Range<libc::c_int> = 1..32;
    extern "C" fn end_at_once() {
        // SAFETY: it takes no pointers.
        unsafe { libc::_exit(1) }
    }
    let socket = UnixStream::from(rustix::io::fcntl_dupfd_cloexec(socket, STANDARD_STREAMS.end)?);
    let nowhere = File::options().read(true).write(true).open("/dev/null")?.into_raw_fd();
    let entries = fs::read_dir("/dev/fd").into_iter().flatten();
    let open: Vec<RawFd> = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
    // SAFETY: the pointers are to live values, and the owners of the files never run again in this process.
    unsafe {
        STANDARD_STREAMS.for_each(|stream| _ = libc::dup2(nowhere, stream));
        for file in open.into_iter().filter(|file| !STANDARD_STREAMS.contains(file) && *file != socket.as_raw_fd()) {
            libc::close(file);
        }
        STANDARD_SIGNALS.for_each(|number| _ = libc::signal(number, libc::SIG_DFL));
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        libc::atexit(end_at_once);
        let mut none = MaybeUninit::uninit();
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), null_mut());
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Ok(socket)
}

fn hand_out_workers(mut socket: &UnixStream) -> io::Result<()> {
    // SAFETY: no status is asked for.
    let has_workers = || unsafe { libc::waitpid(-1, null_mut(), libc::WNOHANG) } == 0;
    socket.set_read_timeout(Some(IDLE))?;
    loop {
        match socket.read_exact(&mut [0]) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && has_workers() => continue,
            outcome => outcome?,
        }
        let (callers, workers) = UnixStream::pair()?;
        let inherited = [callers.as_raw_fd(), socket.as_raw_fd()];
        let forked = fork(|| {
            // SAFETY: their owners never run again in this process.
            inherited.into_iter().for_each(|file| _ = unsafe { libc::close(file) });
            serve(Channel::new(workers))
        });
        // A byte with no socket says that the system has no process to spare.
        let (files, mut space) = ([callers.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut attached = SendAncillaryBuffer::new(&mut space);
        if forked.is_ok() {
            attached.push(SendAncillaryMessage::ScmRights(&files));
        }
        sendmsg(socket, &[IoSlice::new(&[0])], &mut attached, SendFlags::empty())?;
    }
}

/// Reads a call's input, does its work and sends the result.
pub(super) type Answer = unsafe fn(&Call, &[u8], &mut Channel) -> io::Result<()>;

fn serve(mut channel: Channel) -> io::Result<()> {
    channel.socket().set_read_timeout(Some(IDLE))?;
    while let Ok(message) = channel.receive_bytes() {
        let (call, input): (Call, _) = postcard::take_from_bytes(&message).map_err(io::Error::other)?;
        // SAFETY: only the process that this one is a copy of has the other end, and it sends a matching pair.
        unsafe { transmute::<usize, Answer>(call.answer)(&call, input, &mut channel) }?;
    }
    Ok(())
}

/// # Safety
///
/// The call's work must be a `fn(I, Includer) -> O`.
pub(super) unsafe fn answer<I: DeserializeOwned, O: Serialize>(
    call: &Call,
    input: &[u8],
    channel: &mut Channel,
) -> io::Result<()> {
    // SAFETY: the caller's promise.
    let work = unsafe { transmute::<usize, fn(I, Includer<'_>) -> O>(call.work) };
    let (input, socket) = (postcard::from_bytes(input).map_err(io::Error::other)?, channel.socket().as_raw_fd());
    let mut ask_caller = |name: &str, depth| {
        channel.send(&Reply::<O>::Include { name: name.into(), depth }).ok()?;
        // A slow file system is not idleness.
        channel.socket().set_read_timeout(None).ok()?;
        let (limits, text) = channel.receive().ok()?;
        channel.socket().set_read_timeout(Some(IDLE)).ok()?;
        watch::set_limits(limits);
        text
    };
    let output =
        watch::within(call.limits, socket, || stack::with_room_for(call.input_bytes, || work(input, &mut ask_caller)));
    channel.send(&Reply::Done(output))
}
