//! Runs commands, and waits for them.
//!
//! OpenGL has no command buffers, so a replay makes the same calls again. The push constants and the blocks of values
//! of a whole submission go into one buffer, of which each dispatch binds its parts.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use glow::HasContext;

use super::glsl::Slot;
use super::pipeline::Pipeline;
use super::resource::{buffer_of, internal_format, target, texture_of};
use super::{Context, check, inner, not_made};
use crate::activity::count;
use crate::backend::{Command, Dispatch, GRANULE, Resource, Submission, TextureCommand};
use crate::memory::Ticket;
use crate::sync::spin;
use crate::{Dimension, Error, ParameterKind, Result};

/// The barrier bits that make one compute kernel's writes visible to the next.
const BETWEEN_KERNELS: u32 = glow::SHADER_STORAGE_BARRIER_BIT
    | glow::UNIFORM_BARRIER_BIT
    | glow::SHADER_IMAGE_ACCESS_BARRIER_BIT
    | glow::TEXTURE_FETCH_BARRIER_BIT;

/// The objects that all submissions share. They end with the context.
pub(super) struct State {
    constants: glow::Buffer,
    /// What `constants` holds.
    constant_bytes: Vec<u8>,
    /// Whether a kernel has run since the last barrier that ordered everything.
    needs_wide_barrier: bool,
    timer: glow::Query,
    fences: VecDeque<(Ticket, glow::Fence)>,
    finished: Ticket,
}

impl State {
    pub fn new(gl: &glow::Context) -> Result<Self> {
        // SAFETY: the context is current, and the calls take no pointers.
        unsafe {
            let framebuffer = gl.create_framebuffer().map_err(not_made("glGenFramebuffers"))?;
            call!(glBindFramebuffer: gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer)))?;
            let no_vertices = gl.create_vertex_array().map_err(not_made("glGenVertexArrays"))?;
            call!(glBindVertexArray: gl.bind_vertex_array(Some(no_vertices)))?;
            call!(glPixelStorei: gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1))?;
            call!(glPixelStorei: gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1))?;
            call!(glDisable: gl.disable(glow::DITHER))?;
            let constants = gl.create_buffer().map_err(not_made("glGenBuffers"))?;
            let timer = gl.create_query().map_err(not_made("glGenQueries"))?;
            Ok(Self {
                constants,
                constant_bytes: Vec::new(),
                needs_wide_barrier: false,
                timer,
                fences: VecDeque::new(),
                finished: 0,
            })
        }
    }
}

fn kernel_of(command: &Command) -> Option<&Dispatch> {
    match command {
        Command::Dispatch(dispatch) | Command::Texture(TextureCommand::Draw(dispatch, _)) => Some(dispatch),
        _ => None,
    }
}

/// The bindings that a submission has made so far, which lets it skip redundant calls.
#[derive(Default)]
struct BoundState<'a> {
    dispatch: Option<&'a Dispatch>,
    /// The buffer and the bytes at each binding point of storage and uniform blocks.
    blocks: Vec<(Slot, Option<glow::Buffer>, Range<usize>)>,
}

impl Context {
    pub fn submit(&mut self, submission: &Submission<'_>) -> Result<()> {
        let is_timed = submission.timed && self.capabilities.timers;
        let constants = self.upload_constants(submission.commands);
        let (gl, only_dispatches) = (&self.gl, submission.has_only_dispatches());
        // SAFETY: the calls take no pointers.
        let fence = unsafe {
            if is_timed {
                issue!(gl.begin_query(glow::TIME_ELAPSED, self.state.timer));
            }
            if self.state.needs_wide_barrier && !only_dispatches {
                self.barrier(glow::ALL_BARRIER_BITS);
            }
            let outcome = self.execute(submission, &constants);
            // Later kernels and the host must see what was written. Anything else asks for its own barrier.
            let to_host = if self.capabilities.persistent_maps { glow::CLIENT_MAPPED_BUFFER_BARRIER_BIT } else { 0 };
            let has_kernels = submission.commands.iter().any(|command| matches!(command, Command::Dispatch(_)));
            if has_kernels {
                self.barrier(BETWEEN_KERNELS | to_host);
            }
            self.state.needs_wide_barrier = has_kernels || (self.state.needs_wide_barrier && only_dispatches);
            if is_timed {
                issue!(gl.end_query(glow::TIME_ELAPSED));
            }
            let outcome = outcome.and_then(|()| check(gl, "glDispatchCompute, or a call that binds its arguments,"));
            // The caller assumes that a failed submission never ran, and frees what it used. So wait for any part that
            // did start.
            outcome.inspect_err(|_| {
                gl.finish();
                self.state.constant_bytes.clear();
            })?;
            let fence = issue!(gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0)).map_err(not_made("glFenceSync"))?;
            issue!(gl.flush());
            fence
        };
        self.state.fences.push_back((submission.ticket, fence));
        Ok(())
    }

    /// Orders all kernels so far before a direct read or write of a buffer.
    pub fn order_all(&mut self) {
        if std::mem::take(&mut self.state.needs_wide_barrier) {
            self.barrier(glow::ALL_BARRIER_BITS);
        }
    }

    pub fn finished(&mut self) -> Result<Ticket> {
        while self.retire_oldest(Duration::ZERO)? {}
        Ok(self.state.finished)
    }

    pub fn wait(&mut self, ticket: Ticket) -> Result<()> {
        if !self.info.software {
            spin(|| self.finished().map(|finished| finished >= ticket))?;
        }
        while self.state.finished < ticket && !self.state.fences.is_empty() {
            self.retire_oldest(Duration::from_secs(1))?;
        }
        Ok(())
    }

    /// A software driver's timer does not count compute kernels.
    pub fn elapsed(&self) -> Result<Option<Duration>> {
        let gl = &self.gl;
        if !self.capabilities.timers {
            return Ok(None);
        }
        // SAFETY: no query buffer is bound, so the result comes back by value.
        let nanoseconds =
            unsafe { call!(glGetQueryObjectui64v: gl.get_query_parameter_u64(self.state.timer, glow::QUERY_RESULT)) }?;
        Ok((nanoseconds > 0 && !self.info.software).then(|| Duration::from_nanos(nanoseconds)))
    }

    /// Whether the oldest submission finished within `timeout`.
    fn retire_oldest(&mut self, timeout: Duration) -> Result<bool> {
        let (gl, Some(&(ticket, fence))) = (&self.gl, self.state.fences.front()) else { return Ok(false) };
        // SAFETY: the fence is this context's, and is deleted once.
        unsafe {
            let status = issue!(gl.client_wait_sync(fence, 0, timeout.as_nanos() as i32));
            if status == glow::TIMEOUT_EXPIRED {
                return Ok(false);
            }
            self.reset.check()?;
            if status == glow::WAIT_FAILED {
                check(gl, "glClientWaitSync")?;
                return Err(Error::Driver { call: "glClientWaitSync", code: "GL_WAIT_FAILED".into() });
            }
            issue!(gl.delete_sync(fence));
        }
        self.state.fences.pop_front();
        self.state.finished = ticket;
        Ok(true)
    }

    /// Returns where each kernel's blocks of values, and then its push constants, lie in the buffer. Neighbours with
    /// equal bytes share them.
    fn upload_constants(&mut self, commands: &[Command]) -> Vec<Range<usize>> {
        let alignment = self.info.limits.uniform_alignment.max(self.info.limits.storage_alignment) as usize;
        let (mut bytes, mut last) = (Vec::new(), (&[][..], 0..0));
        let place = |constants| {
            if last.0 != constants {
                let start = bytes.len().next_multiple_of(alignment.max(1));
                bytes.resize(start, 0);
                bytes.extend_from_slice(constants);
                bytes.resize(bytes.len().next_multiple_of(GRANULE), 0);
                last = (constants, start..bytes.len());
            }
            last.1.clone()
        };
        let blocks = commands.iter().filter_map(kernel_of).flat_map(|it| it.values().chain([&it.push_constants[..]]));
        let ranges = blocks.filter(|block| !block.is_empty()).map(place).collect();
        if !bytes.is_empty() && bytes != self.state.constant_bytes {
            let gl = &self.gl;
            // SAFETY: the driver reads only `bytes`. Earlier submissions keep what they were given.
            unsafe {
                issue!(gl.bind_buffer(glow::UNIFORM_BUFFER, Some(self.state.constants)));
                match bytes.len() == self.state.constant_bytes.len() {
                    true => issue!(gl.buffer_sub_data_u8_slice(glow::UNIFORM_BUFFER, 0, &bytes)),
                    false => issue!(gl.buffer_data_u8_slice(glow::UNIFORM_BUFFER, &bytes, glow::DYNAMIC_DRAW)),
                }
            }
            self.state.constant_bytes = bytes;
        }
        ranges
    }

    fn execute(&self, submission: &Submission<'_>, constants: &[Range<usize>]) -> Result<()> {
        let (gl, mut constants, mut bound) = (&self.gl, constants.iter().cloned(), BoundState::default());
        for (index, command) in submission.commands.iter().enumerate() {
            if let Some(dispatch) = kernel_of(command) {
                self.bind(dispatch, &mut constants, &mut bound)?;
            }
            match command {
                Command::Barrier if submission.is_between_kernels(index) => self.barrier(BETWEEN_KERNELS),
                Command::Barrier => self.barrier(glow::ALL_BARRIER_BITS),
                // SAFETY: the kernel's arguments are bound, and the context keeps accesses inside them.
                &Command::Dispatch(Dispatch { groups: [x, y, z], .. }) => unsafe {
                    issue!(gl.dispatch_compute(x, y, z))
                },
                Command::Copy { from, to } => self.copy(from, to)?,
                Command::Fill { to, word } => self.fill(to, *word)?,
                Command::Texture(TextureCommand::Upload(copy)) => {
                    copy.layers().try_for_each(|(layer, part)| self.upload(&part, layer))?
                }
                Command::Texture(TextureCommand::Download(copy)) => {
                    copy.layers().try_for_each(|(layer, part)| self.download(&part, layer))?
                }
                // SAFETY: as for a dispatch; the vertices come from no array.
                Command::Texture(TextureCommand::Draw(_, target)) => self.attached(target, 0, || unsafe {
                    call!(glViewport: gl.viewport(0, 0, target.size[0] as i32, target.size[1] as i32))?;
                    call!(glDrawArrays: gl.draw_arrays(glow::TRIANGLES, 0, 3))
                })?,
            }
        }
        Ok(())
    }

    /// A context with no barriers has nothing that needs them.
    fn barrier(&self, bits: u32) {
        let gl = &self.gl;
        if self.capabilities.memory_barriers {
            count(|activity| activity.wide_barriers += u64::from(bits == glow::ALL_BARRIER_BITS));
            // SAFETY: the call takes no pointer.
            unsafe { issue!(gl.memory_barrier(bits)) }
        }
    }

    /// `constants` gives the places that [`upload_constants`](Self::upload_constants) found.
    fn bind<'a>(
        &self,
        dispatch: &'a Dispatch,
        constants: &mut impl Iterator<Item = Range<usize>>,
        bound: &mut BoundState<'a>,
    ) -> Result<()> {
        let (gl, pipeline) = (&self.gl, inner::<Pipeline>(&dispatch.pipeline));
        let mut next_constants = || (Some(self.state.constants), constants.next().unwrap_or_default());
        // SAFETY: the calls take no pointers.
        unsafe {
            if bound.dispatch.replace(dispatch).is_none_or(|it| it.pipeline.identity() != dispatch.pipeline.identity())
            {
                issue!(gl.use_program(Some(pipeline.program)));
            }
            for (resource, &slot) in dispatch.resources.iter().zip(&pipeline.slots) {
                match resource {
                    Resource::Buffer(span) => {
                        self.bind_block(slot, (buffer_of(span), span.offset..span.offset + span.size), bound)
                    }
                    Resource::Values(_) => self.bind_block(slot, next_constants(), bound),
                    Resource::Texture(image, _) if slot.kind == ParameterKind::Image => {
                        let (texture, format) = (texture_of(image), internal_format(image.format));
                        let is_layered = matches!(image.dimension, Dimension::D2Array | Dimension::D3);
                        call!(glBindImageTexture: gl.bind_image_texture(slot.index, texture, 0, is_layered, 0, glow::READ_WRITE, format))?;
                    }
                    Resource::Texture(image, sampling) => {
                        call!(glActiveTexture: gl.active_texture(glow::TEXTURE0 + slot.index))?;
                        call!(glBindTexture: gl.bind_texture(target(image.dimension), texture_of(image)))?;
                        self.set_sampling(image.dimension, image.format, *sampling)?;
                    }
                    // The decompiler has combined it with its textures.
                    Resource::Sampler(_) => {}
                }
            }
        }
        if let Some(slot) = pipeline.constants {
            self.bind_block(slot, next_constants(), bound);
        }
        Ok(())
    }

    fn bind_block(
        &self,
        slot: Slot,
        (buffer, bytes): (Option<glow::Buffer>, Range<usize>),
        bound: &mut BoundState<'_>,
    ) {
        let (gl, wanted) = (&self.gl, (slot, buffer, bytes.clone()));
        if bound.blocks.contains(&wanted) {
            return;
        }
        bound.blocks.retain(|(other, ..)| *other != slot);
        bound.blocks.push(wanted);
        let target =
            if slot.kind == ParameterKind::Storage { glow::SHADER_STORAGE_BUFFER } else { glow::UNIFORM_BUFFER };
        // SAFETY: the range lies in the buffer.
        unsafe { issue!(gl.bind_buffer_range(target, slot.index, buffer, bytes.start as i32, bytes.len() as i32)) }
    }
}
