//! The worker's side: it reads calls from standard input and answers on standard output, until its input closes.

use std::fs::File;
use std::io::{self, Write};

use super::call::{Includer, Request};
use super::task::AnyTask;
#[cfg(unix)]
use super::watch;
use super::wire::{self, Call, GREETING, Inclusion, Reply};
use crate::stack;

/// Answers calls to `tasks`.
pub(crate) fn serve(tasks: &[&dyn AnyTask]) -> io::Result<()> {
    let mut calls = io::stdin().lock();
    let mut replies = &take_standard_output()?;
    let answer = |request: &Request, input_bytes, includer: Includer<'_>| {
        let task = tasks.iter().find(|task| task.name() == request.task);
        task.ok_or_else(|| io::Error::other("no such task"))?.answer(input_bytes, &request.input, includer)
    };
    #[cfg(unix)]
    watch::install(replies);
    replies.write_all(GREETING.as_bytes())?;
    stack::with_default_stack(|| {
        while let Ok(call) = wire::receive::<Call>(&mut calls) {
            if let Some(preparation) = &call.preparation {
                answer(preparation, 0, &mut |_, _| None)?;
            }
            #[cfg(unix)]
            watch::start(call.limits);
            let output = answer(&call.request, call.input_bytes, &mut |name, depth| {
                replies.write_all(&wire::message(&Reply::Include { name: name.into(), depth })).ok()?;
                let inclusion: Inclusion = wire::receive(&mut calls).ok()?;
                #[cfg(unix)]
                watch::set_limits(inclusion.limits);
                inclusion.text
            })?;
            #[cfg(unix)]
            watch::stop();
            replies.write_all(&wire::message(&Reply::Done(output)))?;
        }
        Ok(())
    })
}

/// Keeps standard output for replies. Whatever the libraries print then goes to standard error.
#[allow(unsafe_code, reason = "the C++ libraries print through the C library's descriptors")]
fn take_standard_output() -> io::Result<File> {
    const STANDARD_OUTPUT: libc::c_int = 1;
    const STANDARD_ERROR: libc::c_int = 2;
    #[cfg(unix)]
    let replies = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let replies = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    // SAFETY: it takes no pointers, and both descriptors stay open.
    unsafe { libc::dup2(STANDARD_ERROR, STANDARD_OUTPUT) };
    Ok(replies.into())
}
