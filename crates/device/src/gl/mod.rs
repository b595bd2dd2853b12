//! The OpenGL and OpenGL ES back end.
//!
//! A context is current on one thread at a time, so every call goes through the device's [`Thread`]. All functions that
//! take a [`Context`] run with it current.

#![allow(unsafe_code)]

/// Makes a GL call whose error is left for a later [`check`]: asking after each would stall a threaded driver.
macro_rules! issue {
    ($gl:ident.$method:ident($($argument:expr),* $(,)?)) => {{
        $crate::activity::count(|activity| activity.driver_calls += 1);
        $gl.$method($($argument),*)
    }};
}

/// Makes a GL call, and turns any error into one that names it.
macro_rules! call {
    ($name:ident: $gl:ident.$method:ident($($argument:expr),* $(,)?)) => {{
        let value = issue!($gl.$method($($argument),*));
        $crate::gl::check($gl, stringify!($name)).map(|()| value)
    }};
}

mod command;
mod egl;
mod glsl;
mod info;
mod pipeline;
mod resource;
mod thread;

use std::sync::Arc;
use std::time::Duration;

use drypoint_spirv::Stage;
use glow::HasContext;

#[cfg(feature = "compiler")]
pub(crate) use self::glsl::portable_glsl;
use self::info::Capabilities;
use self::thread::Thread;
use crate::activity::count;
use crate::backend::{Backend, Place, Submission};
use crate::handle::Handle;
use crate::memory::{Allocation, Span, Ticket};
use crate::{Api, DeviceId, DeviceInfo, Dimension, Error, Options, Program, Result, TextureFormat, driver};

/// A write up to this size is passed to the driver, which queues it more cheaply than the staging ring would.
const DIRECT_WRITE: usize = 64 << 10;

const RESET: Error = Error::Lost { cause: "the driver has reset the GPU" };

/// The error that the last call left, if any.
fn check(gl: &glow::Context, call: &'static str) -> Result<()> {
    count(|activity| activity.error_checks += 1);
    // SAFETY: a `glow::Context` is reached only on the thread where it is current.
    let code = match unsafe { issue!(gl.get_error()) } {
        glow::NO_ERROR => return Ok(()),
        glow::INVALID_ENUM => "GL_INVALID_ENUM".into(),
        glow::INVALID_VALUE => "GL_INVALID_VALUE".into(),
        glow::INVALID_OPERATION => "GL_INVALID_OPERATION".into(),
        glow::INVALID_FRAMEBUFFER_OPERATION => "GL_INVALID_FRAMEBUFFER_OPERATION".into(),
        glow::OUT_OF_MEMORY => "GL_OUT_OF_MEMORY".into(),
        glow::CONTEXT_LOST => return Err(RESET),
        other => format!("{other:#06x}"),
    };
    Err(Error::Driver { call, code })
}

/// The error of a call that should have made an object.
fn not_made(call: &'static str) -> impl Fn(String) -> Error {
    move |code| Error::Driver { call, code }
}

/// A context, and all that needs it current.
struct Context {
    gl: glow::Context,
    info: DeviceInfo,
    capabilities: Capabilities,
    state: command::State,
    reset: egl::ResetWatch,
    /// Last, so that the context outlives the rest.
    binding: egl::EglContext,
}

// SAFETY: its pointers are handles of the driver's, which any thread may use once it has made the context current.
unsafe impl Send for Context {}

impl Context {
    fn new(display: egl::Display, id: DeviceId, options: &Options) -> Result<Self> {
        let (binding, mut gl) = egl::EglContext::new(display, id.api, options.validate)?;
        // Before ES 3.2 the functions have other names, which the bindings do not try.
        let has_debug =
            gl.supports_debug() && !(gl.version().is_embedded && (gl.version().major, gl.version().minor) < (3, 2));
        if options.validate && has_debug {
            // SAFETY: the context is current and has debug output.
            unsafe {
                gl.enable(glow::DEBUG_OUTPUT);
                gl.enable(glow::DEBUG_OUTPUT_SYNCHRONOUS);
                gl.debug_message_callback(report);
            }
        }
        let (info, capabilities) = info::read(&gl, id, binding.is_robust, options)?;
        if !capabilities.is_es {
            binding.read_without_clamping();
        }
        Ok(Self { state: command::State::new(&gl)?, reset: binding.reset_watch(&gl), gl, info, capabilities, binding })
    }
}

/// Ignores compiler messages, which are in the compile log, and performance hints, which are not errors.
fn report(source: u32, kind: u32, _id: u32, _severity: u32, message: &str) {
    let is_note = matches!(kind, glow::DEBUG_TYPE_PERFORMANCE | glow::DEBUG_TYPE_OTHER | glow::DEBUG_TYPE_MARKER);
    if source != glow::DEBUG_SOURCE_SHADER_COMPILER && !is_note {
        driver::report(message.into());
    }
}

/// A GL object, which is deleted through its device's [`Thread`].
struct Object<T: Send + Sync> {
    inner: T,
    delete: unsafe fn(&glow::Context, &T),
    thread: Arc<Thread>,
}

impl<T: Send + Sync> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: the object belongs to the current context. If the thread has ended, the object ended with it.
        let _ = self.thread.run(|context| unsafe {
            (self.delete)(&context.gl, &self.inner);
            check(&context.gl, "glDelete")
        });
    }
}

/// What a handle of this back end holds.
fn inner<T: Send + Sync + 'static>(handle: &Handle) -> &T {
    &handle.get::<Object<T>>().inner
}

struct Gl {
    thread: Arc<Thread>,
    has_pinned_memory: bool,
    /// The last ticket known to have finished. Checking it often saves a call to the context's thread.
    finished: Ticket,
    latest: Ticket,
}

/// Opens each of an API's devices in turn. It fails only if there is none.
fn devices(api: Api, options: &Options, mut wants_more: impl FnMut(Gl, DeviceInfo) -> bool) -> Result<usize> {
    let (mut count, mut failure) = (0, None);
    for candidate in egl::candidates(api)? {
        if candidate.is_last_resort() && count > 0 {
            break;
        }
        let (id, options) = (DeviceId { api, index: count }, options.clone());
        let opened = Thread::start(move || Context::new(candidate.display()?, id, &options)).and_then(|thread| {
            let (info, has_pinned_memory) = thread.run(|it| Ok((it.info.clone(), it.capabilities.persistent_maps)))?;
            Ok((Gl { thread: Arc::new(thread), has_pinned_memory, finished: 0, latest: 0 }, info))
        });
        match opened {
            Ok((backend, info)) => {
                count += 1;
                if !wants_more(backend, info) {
                    break;
                }
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    if count > 0 { Ok(count) } else { Err(egl::unavailable(api, failure)) }
}

pub(crate) fn list(api: Api) -> Result<Vec<DeviceInfo>> {
    let mut all = Vec::new();
    devices(api, &Options::default(), |_, info| {
        all.push(info);
        true
    })?;
    Ok(all)
}

pub(crate) fn open(api: Api, index: usize, options: &Options) -> Result<(DeviceInfo, Box<dyn Backend>)> {
    let mut found = None;
    let count = devices(api, options, |backend, info| {
        found = (info.id.index == index).then(|| (info, Box::new(backend) as Box<dyn Backend>));
        found.is_none()
    })?;
    found.ok_or(Error::NoSuchDevice { api, index, count })
}

impl Gl {
    fn handle<T: Send + Sync + 'static>(&self, inner: T, delete: unsafe fn(&glow::Context, &T)) -> Handle {
        Handle::new(Object { inner, delete, thread: self.thread.clone() })
    }
}

impl Backend for Gl {
    fn allocate(&mut self, size: usize, place: Place) -> Result<Allocation> {
        let (buffer, host) = self.thread.run(|context| context.buffer(size, place))?;
        Ok(Allocation { handle: self.handle(buffer, resource::delete_buffer), host })
    }

    fn texture(&mut self, format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<Handle> {
        Ok(self.handle(self.thread.run(|context| context.texture(format, dimension, size))?, resource::delete_texture))
    }

    fn texel_buffer(&mut self, format: TextureFormat, size: usize) -> Result<(Allocation, Handle)> {
        let memory = self.allocate(size, Place::Device)?;
        let buffer = *inner(&memory.handle);
        let texture = self.thread.run(|context| context.texel_buffer(buffer, format))?;
        Ok((memory, self.handle(texture, resource::delete_texture)))
    }

    fn pipeline(&mut self, program: &Program) -> Result<Handle> {
        Ok(self.handle(self.thread.run(|context| context.pipeline(program))?, pipeline::delete_pipeline))
    }

    fn driver_shader(&mut self, stage: Stage, source: &str) -> Result<(Handle, String)> {
        let (shader, log) = self.thread.run(|context| context.shader(stage, source))?;
        Ok((self.handle(shader, pipeline::delete_shader), log))
    }

    fn write(&mut self, to: &Span, bytes: &[u8]) -> Result<bool> {
        let is_direct = !self.has_pinned_memory || bytes.len() <= DIRECT_WRITE;
        count(|activity| activity.copies += u64::from(is_direct));
        is_direct
            .then(|| {
                self.thread.run(|context| {
                    context.order_all();
                    context.write(to, bytes)
                })
            })
            .transpose()
            .map(|_| is_direct)
    }

    fn read(&mut self, from: &Span, bytes: &mut [u8]) -> Result<bool> {
        let is_direct = !self.has_pinned_memory;
        let read = |context: &mut Context| {
            count(|activity| (activity.copies, activity.waits) = (activity.copies + 1, activity.waits + 1));
            context.order_all();
            context.read(from, bytes)?;
            context.reset.check()
        };
        is_direct.then(|| self.thread.run(read)).transpose().map(|_| is_direct)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<()> {
        self.finished = self
            .thread
            .run(|context| context.finished().and_then(|ticket| context.submit(&submission).map(|()| ticket)))?;
        self.latest = submission.ticket;
        Ok(())
    }

    fn finished(&mut self) -> Result<Ticket> {
        if self.finished < self.latest {
            self.finished = self.thread.run(Context::finished)?;
        }
        Ok(self.finished)
    }

    fn wait(&mut self, ticket: Ticket) -> Result<()> {
        if ticket <= self.finished { Ok(()) } else { self.thread.run(|context| context.wait(ticket)) }
    }

    fn elapsed(&mut self) -> Result<Option<Duration>> {
        self.thread.run(|context| context.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Command;

    fn on_each_device(options: &Options, test: impl Fn(Gl)) {
        let outcome = devices(Api::Gl, options, |backend, _| {
            test(backend);
            true
        });
        if let Err(error) = outcome {
            assert!(std::env::var("CI").as_deref() != Ok("true"), "{error}");
            eprintln!("skipped: {error}");
        }
    }

    /// After a reset every fence reads as signalled, though its work never ran.
    #[test]
    fn work_that_a_reset_swallowed_never_counts_as_finished() {
        use std::sync::atomic::{AtomicU32, Ordering};
        static STATUS: AtomicU32 = AtomicU32::new(glow::NO_ERROR);
        extern "system" fn reported_once() -> u32 {
            STATUS.swap(glow::NO_ERROR, Ordering::Relaxed)
        }
        on_each_device(&Options::default(), |mut backend| {
            let replace = |context: &mut Context| Ok(context.reset.get_status.replace(reported_once));
            assert!(backend.thread.run(replace).unwrap().is_some(), "the context should report resets");
            backend
                .submit(Submission { ticket: 1, commands: &[Command::Barrier], replay: None, timed: false })
                .unwrap();
            STATUS.store(glow::INNOCENT_CONTEXT_RESET, Ordering::Relaxed);
            assert!(matches!(backend.wait(1), Err(Error::Lost { .. })));
            assert!(matches!(backend.finished(), Err(Error::Lost { .. })));
        });
    }

    #[test]
    fn an_error_names_the_call_and_the_code_and_reaches_debug_output() {
        let provoke = |backend: Gl| {
            // SAFETY: the call takes no pointer.
            let outcome =
                backend.thread.run(|Context { gl, .. }| unsafe { call!(glBindTexture: gl.bind_texture(0, None)) });
            assert_eq!(outcome.unwrap_err().to_string(), "glBindTexture failed with GL_INVALID_ENUM");
            assert_eq!(driver::validation_messages().len(), 1);
        };
        on_each_device(&Options { validate: true, ..Options::default() }, provoke);
    }
}
