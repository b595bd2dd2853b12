//! Runs commands, and waits for them.
//!
//! OpenGL has no command buffers, so a replay makes the same calls again. The push constants of a whole submission go
//! into one buffer, of which each dispatch binds its part.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use glow::HasContext;

use super::pipeline::{Pipeline, Slot};
use super::resource::{buffer_of, internal_format, texture_of};
use super::{Context, inner, not_made};
use crate::backend::{Command, Dispatch, GRANULE, Resource, Submission, TextureCommand, Ticket};
use crate::sync::spin;
use crate::{Error, ParameterKind, Result};

/// What one compute kernel must see of another's writes.
const BETWEEN_KERNELS: u32 = glow::SHADER_STORAGE_BARRIER_BIT
    | glow::UNIFORM_BARRIER_BIT
    | glow::SHADER_IMAGE_ACCESS_BARRIER_BIT
    | glow::TEXTURE_FETCH_BARRIER_BIT;

/// The objects that all submissions share. They end with the context.
pub(super) struct State {
    constants: glow::Buffer,
    /// What `constants` holds.
    constant_bytes: Vec<u8>,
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
            Ok(Self { constants, constant_bytes: Vec::new(), timer, fences: VecDeque::new(), finished: 0 })
        }
    }
}

fn kernel_of(command: &Command) -> Option<&Dispatch> {
    match command {
        Command::Dispatch(dispatch) | Command::Texture(TextureCommand::Draw(dispatch, _)) => Some(dispatch),
        _ => None,
    }
}

impl Context {
    pub fn submit(&mut self, submission: &Submission<'_>) -> Result<()> {
        let constants = self.upload_constants(submission.commands)?;
        let (gl, is_timed) = (&self.gl, submission.timed && self.abilities.timers);
        // SAFETY: the calls take no pointers.
        let fence = unsafe {
            if is_timed {
                call!(glBeginQuery: gl.begin_query(glow::TIME_ELAPSED, self.state.timer))?;
            }
            let outcome = self.execute(submission, &constants);
            if is_timed {
                call!(glEndQuery: gl.end_query(glow::TIME_ELAPSED))?;
            }
            // The caller takes a failed submission for one that never ran, and frees what it used.
            outcome.inspect_err(|_| gl.finish())?;
            let fence = gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0).map_err(not_made("glFenceSync"))?;
            call!(glFlush: gl.flush()).map(|()| fence)?
        };
        self.state.fences.push_back((submission.ticket, fence));
        Ok(())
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
        if !self.abilities.timers {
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
            match call!(glClientWaitSync: gl.client_wait_sync(fence, 0, timeout.as_nanos() as i32))? {
                glow::TIMEOUT_EXPIRED => return Ok(false),
                glow::WAIT_FAILED => {
                    return Err(Error::Driver { call: "glClientWaitSync", code: "GL_WAIT_FAILED".into() });
                }
                _ => gl.delete_sync(fence),
            }
        }
        self.state.fences.pop_front();
        self.state.finished = ticket;
        Ok(true)
    }

    /// Returns where each kernel's push constants lie in the buffer. Neighbours with equal constants share them.
    fn upload_constants(&mut self, commands: &[Command]) -> Result<Vec<Range<usize>>> {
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
        let ranges = commands.iter().filter_map(kernel_of).map(|it| &it.push_constants[..]).map(place).collect();
        if !bytes.is_empty() && bytes != self.state.constant_bytes {
            let (gl, held) = (&self.gl, std::mem::take(&mut self.state.constant_bytes));
            // SAFETY: the driver reads only `bytes`. Earlier submissions keep what they were given.
            unsafe {
                call!(glBindBuffer: gl.bind_buffer(glow::UNIFORM_BUFFER, Some(self.state.constants)))?;
                match bytes.len() == held.len() {
                    true => call!(glBufferSubData: gl.buffer_sub_data_u8_slice(glow::UNIFORM_BUFFER, 0, &bytes))?,
                    false => {
                        call!(glBufferData: gl.buffer_data_u8_slice(glow::UNIFORM_BUFFER, &bytes, glow::DYNAMIC_DRAW))?
                    }
                }
            }
            self.state.constant_bytes = bytes;
        }
        Ok(ranges)
    }

    fn execute(&self, submission: &Submission<'_>, constants: &[Range<usize>]) -> Result<()> {
        let gl = &self.gl;
        let between = if submission.has_only_dispatches() { BETWEEN_KERNELS } else { glow::ALL_BARRIER_BITS };
        let (mut constants, mut last) = (constants.iter(), None::<(&Dispatch, &Range<usize>)>);
        for command in submission.commands {
            if let Some((dispatch, range)) = kernel_of(command).and_then(|it| Some((it, constants.next()?))) {
                let last = last.replace((dispatch, range)).filter(|(last, _)| last.is_bound_as(dispatch));
                if last.is_none() {
                    self.bind(dispatch)?;
                }
                let slot = inner::<Pipeline>(&dispatch.pipeline).constants;
                if let Some(slot) = slot.filter(|_| last.is_none_or(|(_, bound)| bound != range)) {
                    self.bind_block(slot, Some(self.state.constants), range.clone())?;
                }
            }
            match command {
                Command::Barrier => self.barrier(between)?,
                // SAFETY: the kernel's arguments are bound, and the context keeps accesses inside them.
                &Command::Dispatch(Dispatch { groups: [x, y, z], .. }) => unsafe {
                    call!(glDispatchCompute: gl.dispatch_compute(x, y, z))?
                },
                Command::Copy { from, to } => self.copy(from, to)?,
                Command::Fill { to, word } => self.fill(to, *word)?,
                Command::Texture(TextureCommand::Upload(copy)) => self.upload(copy)?,
                Command::Texture(TextureCommand::Download(copy)) => self.download(copy)?,
                // SAFETY: as for a dispatch; the vertices come from no array.
                Command::Texture(TextureCommand::Draw(_, target)) => self.attached(target, || unsafe {
                    call!(glViewport: gl.viewport(0, 0, target.size[0] as i32, target.size[1] as i32))?;
                    call!(glDrawArrays: gl.draw_arrays(glow::TRIANGLES, 0, 3))
                })?,
            }
        }
        self.barrier(glow::ALL_BARRIER_BITS)
    }

    /// A context with no barriers has nothing that needs them.
    fn barrier(&self, bits: u32) -> Result<()> {
        let gl = &self.gl;
        // SAFETY: the call takes no pointer.
        if self.abilities.memory_barriers { unsafe { call!(glMemoryBarrier: gl.memory_barrier(bits)) } } else { Ok(()) }
    }

    fn bind(&self, dispatch: &Dispatch) -> Result<()> {
        let (gl, pipeline) = (&self.gl, inner::<Pipeline>(&dispatch.pipeline));
        // SAFETY: the calls take no pointers.
        unsafe {
            call!(glUseProgram: gl.use_program(Some(pipeline.program)))?;
            for (resource, &slot) in dispatch.resources.iter().zip(&pipeline.slots) {
                match resource {
                    Resource::Buffer(span) => {
                        self.bind_block(slot, buffer_of(span), span.offset..span.offset + span.size)?
                    }
                    Resource::Texture(image, _) if slot.kind == ParameterKind::Image => {
                        let (texture, format) = (texture_of(image), internal_format(image.format));
                        call!(glBindImageTexture: gl.bind_image_texture(slot.index, texture, 0, false, 0, glow::READ_WRITE, format))?;
                    }
                    Resource::Texture(image, sampling) => {
                        call!(glActiveTexture: gl.active_texture(glow::TEXTURE0 + slot.index))?;
                        call!(glBindTexture: gl.bind_texture(glow::TEXTURE_2D, texture_of(image)))?;
                        self.set_sampling(image.format, *sampling)?;
                    }
                    // The decompiler has combined it with its textures.
                    Resource::Sampler(_) => {}
                }
            }
        }
        Ok(())
    }

    fn bind_block(&self, slot: Slot, buffer: Option<glow::Buffer>, bytes: Range<usize>) -> Result<()> {
        let gl = &self.gl;
        let target =
            if slot.kind == ParameterKind::Storage { glow::SHADER_STORAGE_BUFFER } else { glow::UNIFORM_BUFFER };
        // SAFETY: the range lies in the buffer.
        unsafe {
            call!(glBindBufferRange: gl.bind_buffer_range(target, slot.index, buffer, bytes.start as i32, bytes.len() as i32))
        }
    }
}
