//! Work that is recorded once and submitted many times.

mod texel_copies;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use drypoint_lower::IMAGE_SIZE_BYTES;
use drypoint_spirv::Access;

use crate::backend::{Dispatch, GRANULE, MOST_VALUE_BYTES, Replay, Resource, TexelCopy};
use crate::batch::Batch;
use crate::bind::{self, ParameterValue};
use crate::fragment::Pass;
use crate::memory::{Span, Ticket};
use crate::queue::Queue;
use crate::staged_texture::TextureStaging;
use crate::{
    Argument, ArgumentFault, Arguments, Buffer, Device, Dimension, Error, Grid, Kernel, ParameterKind, Program, Region,
    Result, Texture, TextureSampling,
};

const WORD: usize = size_of::<u32>();

/// A list of dispatches and copies, checked as they are added, with barriers where one depends on another.
///
/// It can be submitted repeatedly without waiting, with new uniforms and push constants each time. It keeps every
/// resource that it uses alive.
pub struct Commands {
    /// A number that no other list has, which goes into each [`Step`].
    id: u64,
    pub(crate) device: Device,
    pub(crate) batch: Batch,
    pub(crate) steps: Vec<Recorded>,
    replay: Replay,
    /// How many commands there were at the last submission.
    submitted: usize,
    has_new_uniforms: bool,
}

/// Identifies one dispatch in a list of [`Commands`]. Using it with another list is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    commands: u64,
    index: usize,
}

/// Submitted work. Dropping this does not cancel it.
#[derive(Clone, Debug)]
pub struct Pending {
    device: Device,
    ticket: Ticket,
}

impl Pending {
    /// Waits until the work has finished. Later work goes on.
    pub fn wait(&self) -> Result<()> {
        self.device.queue_after(self.ticket).map(drop)
    }

    /// Whether the work has finished.
    pub fn is_done(&self) -> Result<bool> {
        self.device.queue()?.is_done(self.ticket)
    }
}

/// Where a dispatch's values are kept.
pub(crate) struct Recorded {
    program: Program,
    command: usize,
    uniforms: Vec<UniformBlock>,
}

/// A uniform block that is too large to pass with its dispatch, and the buffer that holds it.
struct UniformBlock {
    parameter: usize,
    bytes: Vec<u8>,
    span: Span,
    is_new: bool,
}

impl Device {
    /// An empty list of commands.
    pub fn commands(&self) -> Commands {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let (batch, steps, replay) = Default::default();
        Commands { id, device: self.clone(), batch, steps, replay, submitted: 0, has_new_uniforms: false }
    }

    /// Submits the commands that `record` adds, once, without preparing them for replay.
    pub(crate) fn once(&self, record: impl FnOnce(&mut Commands) -> Result<()>) -> Result<()> {
        let mut commands = self.commands();
        record(&mut commands)?;
        commands.write_uniforms()?;
        self.queue()?.submit(&commands.batch, None, false).map(drop)
    }
}

impl Commands {
    /// Adds a run of a kernel.
    pub fn dispatch(&mut self, kernel: &Kernel, grid: Grid, arguments: &Arguments<'_>) -> Result<Step> {
        let (device, program) = (kernel.device(), kernel.program());
        self.device.check_owns(device, "kernel")?;
        let interface = program.interface();
        let mut given = bind::gather(interface, arguments)?;
        let mut staging = TextureStaging::default();
        let (groups, pass) = match program.is_fragment() {
            true => ([1; 3], Some(Pass::new(device, program, grid, &mut given, &mut staging)?)),
            false => (grid.workgroups(interface.workgroup_size, &device.info().limits)?, None),
        };

        let (mut resources, mut uniforms) = (Vec::with_capacity(interface.descriptors().len()), Vec::new());
        let pushed_bytes = interface.used(ParameterKind::PushConstants).map_or(0, |(_, block)| block.layout.size);
        // A lowered kernel has the size of each texture, and of a fragment kernel's output, after its push constants.
        let size_bytes = (program.image_settings().len() + usize::from(pass.is_some())) * IMAGE_SIZE_BYTES as usize;
        let mut room_for_values =
            MOST_VALUE_BYTES.saturating_sub((pushed_bytes as usize).next_multiple_of(GRANULE) + size_bytes);
        // A kernel that only fetches texels must also run where its textures cannot be filtered.
        let filter = if interface.filters { arguments.sampling.filter } else { crate::TextureFilter::Nearest };
        let sampling = TextureSampling { filter, ..arguments.sampling };
        for (index, parameter) in interface.descriptors().iter().enumerate() {
            let object = interface.aliases(index).find_map(|alias| match given[alias] {
                ParameterValue::Object(name, argument) => Some((name, argument, &interface.parameters()[alias])),
                _ => None,
            });
            resources.push(match (parameter.kind, object, &pass) {
                (ParameterKind::Sampled | ParameterKind::Image, Some((name, Argument::Tensor(tensor), _)), _) => {
                    let image = match pass.as_ref().filter(|_| parameter.dimension() == Dimension::D2) {
                        Some(pass) => pass.input(parameter, name, tensor, &mut staging)?,
                        None => staging.texture(device, (interface, &given), index, (name, tensor))?,
                    };
                    let sampling = image.format.usable_sampling(sampling);
                    Resource::Texture(image, sampling)
                }
                (_, Some((name, argument, named)), _) => bind::resource(device, named, name, argument, sampling)?,
                (ParameterKind::Sampler, None, _) => bind::sampler(interface, sampling),
                (ParameterKind::Uniform, None, _) => {
                    let mut bytes = bind::complete(
                        interface,
                        index,
                        std::mem::replace(&mut given[index], ParameterValue::Nothing),
                    )?;
                    bytes.resize(bytes.len().next_multiple_of(GRANULE), 0);
                    if bytes.len() <= room_for_values {
                        room_for_values -= bytes.len();
                        Resource::Values(bytes)
                    } else {
                        let span = device.workspace().buffer(bytes.len())?.span;
                        uniforms.push(UniformBlock { parameter: index, bytes, span: span.clone(), is_new: true });
                        Resource::Buffer(span)
                    }
                }
                (_, None, _) => return Err(bind::missing(parameter)),
            });
        }
        let push_constants = match interface.used(ParameterKind::PushConstants) {
            Some((index, _)) => bind::complete(interface, index, given.swap_remove(index))?,
            None => Vec::new(),
        };

        let mut target = pass.map(|pass| pass.target(&resources)).transpose()?;
        let mut dispatch = Dispatch {
            pipeline: kernel.pipeline.clone(),
            resources,
            push_constants,
            groups,
            cancel: arguments.cancel.clone(),
        };
        if let Some(variants) = &kernel.variants {
            if let Some((tile, output)) = variants.tile.and_then(|tile| Some((tile, target.take()?))) {
                dispatch.groups = [output.size[0].div_ceil(tile[0]), output.size[1].div_ceil(tile[1]), 1];
                dispatch.resources.push(Resource::Texture(output, TextureSampling::default()));
            }
            variants.fit(device, &mut dispatch)?;
        }
        let accesses = interface.descriptors().iter().map(|parameter| parameter.access).chain([Access::WRITE]);
        staging.uploads.into_iter().try_for_each(|copy| self.upload(copy))?;
        let command = self.batch.dispatch(dispatch, accesses, target);
        staging.downloads.into_iter().try_for_each(|copy| self.download(copy))?;
        self.has_new_uniforms |= !uniforms.is_empty();
        self.steps.push(Recorded { program: program.clone(), command, uniforms });
        Ok(Step { commands: self.id, index: self.steps.len() - 1 })
    }

    /// Adds a copy between buffers of the same size, which may overlap.
    pub fn copy(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        let (mut from, to) = (self.span(from)?, self.span(to)?);
        if from.size != to.size {
            return Err(Error::mismatch("the size of a copy's source", format!("{} bytes", to.size), from.size));
        }
        if from.overlaps(&to) {
            let between = self.device.workspace().buffer(from.size)?.span;
            self.batch.copy(std::mem::replace(&mut from, between.clone()), between);
        }
        self.batch.copy(from, to);
        Ok(())
    }

    /// Adds a command that fills a buffer with one 32-bit word. The buffer's offset and size must be multiples of 4.
    pub fn fill(&mut self, buffer: &Buffer, word: u32) -> Result<()> {
        let span = self.span(buffer)?;
        if !(span.offset | span.size).is_multiple_of(WORD) {
            let found = format!("bytes {}..{}", span.offset, span.offset + span.size);
            return Err(Error::mismatch("a filled range", "whole words of 4 bytes", found));
        }
        self.batch.fill(span, word);
        Ok(())
    }

    /// Adds a copy of a region of a texture to the texels from `origin` of one with the same format.
    pub fn copy_texture(&mut self, from: &Texture, region: Region, to: &Texture, origin: [u32; 2]) -> Result<()> {
        let landing = Region { origin, ..region };
        for (texture, region) in [(from, region), (to, landing)] {
            self.device.check_owns(&texture.device, "texture")?;
            texture.check_region(region)?;
        }
        if from.format() != to.format() {
            return Err(Error::mismatch("the format of a copy's source", to.format(), from.format()));
        }
        let between = from.staging(region)?.span;
        self.batch.download(from.texel_copy(&between, region));
        self.batch.upload(to.texel_copy(&between, landing));
        Ok(())
    }

    /// Adds a copy from a buffer that holds exactly a region's texels. The format has 1, 2 or 4 channels.
    pub fn copy_to_texture(&mut self, from: &Buffer, to: &Texture, region: Region) -> Result<()> {
        self.texel_copy(from, to, region).map(|copy| self.batch.upload(copy))
    }

    /// Adds a copy to a buffer that holds exactly a region's texels. The format has 1, 2 or 4 channels.
    pub fn copy_to_buffer(&mut self, from: &Texture, region: Region, to: &Buffer) -> Result<()> {
        self.texel_copy(to, from, region).map(|copy| self.batch.download(copy))
    }

    /// Gives a uniform or push constant a new value in every dispatch that has one of that name. Submissions so far
    /// keep the old value.
    pub fn set<'a>(&mut self, name: &str, value: impl Into<Argument<'a>>) -> Result<()> {
        let (value, mut is_known) = (value.into(), false);
        for step in 0..self.steps.len() {
            if self.steps[step].program.interface().has(name) {
                self.set_value(step, name, &value)?;
                is_known = true;
            }
        }
        match self.steps.first() {
            _ if is_known => Ok(()),
            Some(first) => Err(first.program.interface().unknown(name).of(name)),
            None => Err(ArgumentFault::Unknown { known: Vec::new() }.of(name)),
        }
    }

    /// Like [`set`](Self::set), but for one dispatch.
    pub fn set_in<'a>(&mut self, step: Step, name: &str, value: impl Into<Argument<'a>>) -> Result<()> {
        if step.commands != self.id {
            return Err(Error::mismatch("the step", "from this list of commands", "from another list"));
        }
        self.set_value(step.index, name, &value.into())
    }

    /// Starts the commands after all work so far, and does not wait.
    pub fn submit(&mut self) -> Result<Pending> {
        self.write_uniforms()?;
        let device = self.device.clone();
        let ticket = self.start(&mut *device.queue()?, false)?;
        Ok(Pending { device, ticket })
    }

    /// Waits for earlier work, runs the commands, and returns how long they took. The time is from the device's clock,
    /// or from the host's if the device has none.
    pub fn time(&mut self) -> Result<Duration> {
        self.write_uniforms()?;
        let device = self.device.clone();
        let mut queue = device.queue()?;
        queue.wait_for_all()?;
        let start = Instant::now();
        let ticket = self.start(&mut queue, true)?;
        queue.wait(ticket)?;
        let on_host = start.elapsed();
        Ok(queue.backend.elapsed()?.unwrap_or(on_host))
    }

    fn start(&mut self, queue: &mut Queue, timed: bool) -> Result<Ticket> {
        if std::mem::replace(&mut self.submitted, self.batch.commands.len()) != self.batch.commands.len() {
            self.replay = Replay::default();
        }
        let ticket = queue.submit(&self.batch, Some(&mut self.replay), timed)?;
        (self.replay.is_repeat, self.replay.new_constants) = (true, false);
        Ok(ticket)
    }

    fn write_uniforms(&mut self) -> Result<()> {
        if self.has_new_uniforms {
            for block in self.steps.iter_mut().flat_map(|step| &mut step.uniforms).filter(|block| block.is_new) {
                self.device.write_span(&block.span, &block.bytes)?;
                block.is_new = false;
            }
            self.has_new_uniforms = false;
        }
        Ok(())
    }

    fn set_value(&mut self, step: usize, name: &str, value: &Argument<'_>) -> Result<()> {
        let Recorded { program, command, uniforms } = &mut self.steps[step];
        let place = program.interface().resolve(name)?;
        let parameter = &program.interface().parameters()[place.parameter];
        let bytes = match uniforms.iter_mut().find(|block| block.parameter == place.parameter) {
            Some(block) => {
                (block.is_new, self.has_new_uniforms) = (true, true);
                &mut block.bytes[..]
            }
            None if !parameter.used => return Ok(()),
            None if parameter.kind == ParameterKind::PushConstants => {
                self.replay.new_constants = true;
                self.batch.push_constants(*command)
            }
            None => {
                self.replay.new_constants = true;
                let is_bound =
                    || ArgumentFault::wrong_type("it to stay bound as it was recorded", value.describe()).of(name);
                self.batch.values(*command, place.parameter).ok_or_else(is_bound)?
            }
        };
        bind::set_value(parameter, place, value, bytes).map_err(|fault| fault.of(name))
    }

    fn span(&self, buffer: &Buffer) -> Result<Span> {
        self.device.check_owns(&buffer.device, "buffer").map(|()| buffer.span.clone())
    }

    fn texel_copy(&self, buffer: &Buffer, texture: &Texture, region: Region) -> Result<TexelCopy> {
        let (span, format) = (self.span(buffer)?, texture.format());
        self.device.check_owns(&texture.device, "texture")?;
        texture.check_copy(region, span.size)?;
        if format != format.stored() {
            return Err(Error::mismatch(
                "the number of channels in a copy with a buffer",
                "1, 2 or 4",
                format.channels,
            ));
        }
        let alignment = format.texel_size().max(WORD);
        if !span.offset.is_multiple_of(alignment) {
            return Err(Error::mismatch("the buffer's offset", format!("a multiple of {alignment}"), span.offset));
        }
        Ok(texture.texel_copy(&span, region))
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Commands({} dispatches on {})", self.steps.len(), self.device.info().id)
    }
}
