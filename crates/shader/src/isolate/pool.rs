//! The caller's side: one template for each preparation, with its idle workers.

use std::io::{self, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::terms::{Fault, Includer, Preparation, Terms};
use super::wire::{Call, Channel, Reply, Silence};
use super::worker;
use crate::CacheKey;

/// GLSL has about as many versions. The oldest template goes to make room.
const MAX_TEMPLATES: usize = 16;

/// This process's templates. A fork of it starts a list of its own, since another thread may have held the lock.
fn templates() -> MutexGuard<'static, Vec<Arc<Template>>> {
    static LIST: AtomicPtr<(u32, Mutex<Vec<Arc<Template>>>)> = AtomicPtr::new(std::ptr::null_mut());
    let process = std::process::id();
    loop {
        let known = LIST.load(Acquire);
        // SAFETY: it is null, or a box that is never freed.
        match unsafe { known.as_ref() } {
            Some((owner, list)) if *owner == process => return lock(list),
            _ => _ = LIST.compare_exchange(known, Box::leak(Box::new((process, Mutex::default()))), Release, Relaxed),
        }
    }
}

/// `None` if no worker can be started.
pub(super) fn run<I, O>(terms: &mut Terms<'_>, input: &I, work: fn(I, Includer<'_>) -> O) -> Option<Result<O, Fault>>
where
    I: Serialize + DeserializeOwned,
    O: Serialize + DeserializeOwned,
{
    let preparation = terms.preparation.unwrap_or(Preparation::new(&(), &|| {}));
    loop {
        let (template, is_new) = Template::for_this(preparation).ok()?;
        let idle = lock(&template.idle).pop();
        let was_idle = idle.is_some();
        let mut channel = match idle.map_or_else(|| template.new_worker(), |channel| Ok(Some(channel))) {
            Ok(channel) => channel?,
            Err(_) => {
                templates().retain(|other| !Arc::ptr_eq(other, &template));
                if is_new {
                    return Some(Err(Fault::Crashed));
                }
                continue;
            }
        };
        let mut has_replied = false;
        let outcome = converse(&mut channel, terms, input, work, &mut has_replied);
        let limits = terms.budget.limits(terms.input_bytes);
        return Some(match outcome {
            Ok(output) => {
                lock(&template.idle).push(channel);
                Ok(output)
            }
            // It may have ended before this call, or have been spoilt by an earlier one.
            Err(Silence::Closed) if was_idle && !has_replied => continue,
            Err(Silence::Closed) => Err(Fault::Crashed),
            Err(Silence::OutOfTime) => Err(Fault::Time { limit: limits.time }),
            Err(Silence::OutOfMemory) => Err(Fault::Memory { limit: limits.memory }),
        });
    }
}

fn converse<I, O>(
    channel: &mut Channel,
    terms: &mut Terms<'_>,
    input: &I,
    work: fn(I, Includer<'_>) -> O,
    has_replied: &mut bool,
) -> Result<O, Silence>
where
    I: Serialize + DeserializeOwned,
    O: Serialize + DeserializeOwned,
{
    let (answer, input_bytes) = (worker::answer::<I, O> as worker::Answer as usize, terms.input_bytes);
    channel
        .send(&(Call { answer, work: work as usize, limits: terms.budget.limits(input_bytes), input_bytes }, input))?;
    loop {
        match channel.receive()? {
            Reply::Done(output) => return Ok(output),
            Reply::Include { name, depth } => {
                *has_replied = true;
                let text = terms.include(&name, depth);
                channel.send(&(terms.budget.limits(terms.input_bytes), text))?;
            }
        }
    }
}

pub(super) extern "C" fn stop() {
    let templates = std::mem::take(&mut *templates());
    // They free their memory side by side if all are told before any is waited for.
    templates.iter().filter(|template| Arc::strong_count(template) == 1).for_each(|template| template.dismiss());
}

/// A process that has done a preparation, and forks workers. Dropping it waits for them all to end.
struct Template {
    key: CacheKey,
    process: libc::pid_t,
    socket: Mutex<UnixStream>,
    idle: Mutex<Vec<Channel>>,
}

impl Template {
    /// The template for a preparation, and whether it has just been started.
    fn for_this(preparation: Preparation<'_>) -> io::Result<(Arc<Self>, bool)> {
        static STOP_AT_EXIT: Once = Once::new();
        let mut templates = templates();
        if let Some(found) = templates.iter().find(|it| it.key == preparation.key) {
            return Ok((found.clone(), false));
        }
        // SAFETY: `stop` may be called at any time.
        STOP_AT_EXIT.call_once(|| _ = unsafe { libc::atexit(stop) });
        if templates.len() == MAX_TEMPLATES {
            templates.remove(0);
        }
        let (ours, theirs) = UnixStream::pair()?;
        let process = worker::fork_template(theirs, preparation.work)?;
        let template =
            Arc::new(Self { key: preparation.key, process, socket: Mutex::new(ours), idle: Mutex::default() });
        // One that lacked the files or the memory to start has not crashed on anything.
        lock(&template.socket).read_exact(&mut [0])?;
        templates.push(template.clone());
        Ok((template, true))
    }

    /// Waits for the preparation. It gives `None` if the system has no process to spare, and fails if the template has
    /// ended.
    fn new_worker(&self) -> io::Result<Option<Channel>> {
        let (mut socket, mut space) = (lock(&self.socket), [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        socket.write_all(&[0])?;
        let mut receive = || recvmsg(&*socket, &mut [IoSliceMut::new(&mut [0])], &mut attached, RecvFlags::empty());
        if retry_on_intr(&mut receive)?.bytes == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let Some(RecvAncillaryMessage::ScmRights(mut files)) = attached.drain().next() else { return Ok(None) };
        files
            .next()
            .map(|file| Ok(fcntl_setfd(&file, FdFlags::CLOEXEC).map(|()| Channel::new(file.into()))?))
            .transpose()
    }

    /// Closing the sockets would not do, since this process's other forks hold copies of them.
    fn dismiss(&self) {
        lock(&self.idle).drain(..).for_each(|channel| _ = channel.socket().shutdown(Shutdown::Both));
        let _ = lock(&self.socket).shutdown(Shutdown::Both);
    }
}

impl Drop for Template {
    fn drop(&mut self) {
        self.dismiss();
        // SAFETY: no status is asked for.
        while unsafe { libc::waitpid(self.process, std::ptr::null_mut(), 0) } < 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
}

/// Nothing panics under these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
