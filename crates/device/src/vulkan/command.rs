//! Command buffers, fences and timers.
//!
//! Every command buffer ends in a barrier, which orders it before later submissions and the host's reads.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};

use super::pipeline::{DescriptorSet, Pipeline};
use super::recording::{Bindings, Constants, FreeList, Pooled, Recording, RecordingCache, dispatches};
use super::resource::{Buffer, COLOR, Image, Samplers};
use super::{Core, Functions, failed};
use crate::activity::count;
use crate::backend::{Command, Dispatch, Submission, TexelCopy, TextureCommand};
use crate::handle::Handle;
use crate::memory::{Span, Ticket};
use crate::sync::{lock, spin};
use crate::{Dimension, Result};

type CommandBuffer = Pooled<vk::CommandBuffer>;

struct InFlight {
    ticket: Ticket,
    fence: vk::Fence,
    _recording: (Arc<CommandBuffer>, Arc<Bindings>),
    /// The commands that gave new images their layout, and those images.
    _setup: Option<(CommandBuffer, Vec<Handle>)>,
}

pub(super) struct Submitter {
    /// Images whose layout is still undefined.
    pub new_images: Vec<Handle>,
    queue: vk::Queue,
    pool: vk::CommandPool,
    /// A start and an end; null if the queue has no clock.
    timestamps: vk::QueryPool,
    spare_commands: FreeList<vk::CommandBuffer>,
    spare_values: FreeList<Buffer>,
    spare_fences: Vec<vk::Fence>,
    in_flight: VecDeque<InFlight>,
    finished: Ticket,
    samplers: Samplers,
    core: Arc<Core>,
}

fn buffer(span: &Span) -> vk::Buffer {
    span.memory.handle.get::<Buffer>().raw
}

impl Submitter {
    pub fn new(core: &Arc<Core>) -> Result<Self> {
        let (device, family) = (&core.device, core.physical.queue_family);
        let mut submitter = Self {
            new_images: Vec::new(),
            // SAFETY: the device was made with one queue of this family.
            queue: unsafe { device.get_device_queue(family, 0) },
            pool: vk::CommandPool::null(),
            timestamps: vk::QueryPool::null(),
            spare_commands: Arc::default(),
            spare_values: Arc::default(),
            spare_fences: Vec::new(),
            in_flight: VecDeque::new(),
            finished: 0,
            samplers: Samplers::new(core),
            core: core.clone(),
        };
        let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        let timestamps = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the descriptions are complete.
        unsafe {
            submitter.pool = device
                .create_command_pool(&pool.queue_family_index(family), None)
                .map_err(failed("vkCreateCommandPool"))?;
            if core.physical.timestamp_bits > 0 {
                submitter.timestamps =
                    device.create_query_pool(&timestamps, None).map_err(failed("vkCreateQueryPool"))?;
            }
        }
        Ok(submitter)
    }

    pub fn submit(&mut self, mut submission: Submission<'_>) -> Result<()> {
        let recording = self.recording(&mut submission)?;
        let setup = (!self.new_images.is_empty()).then(|| self.record_layouts()).transpose()?;
        let buffers: Vec<_> = setup.iter().chain([&*recording.0]).map(|it| **it).collect();
        let device = &self.core.device;
        // SAFETY: the buffers are recorded, all that they use lives until the fence signals, and the fence is reset.
        let fence = unsafe {
            let fence = match self.spare_fences.pop() {
                Some(fence) => fence,
                None => device.create_fence(&Default::default(), None).map_err(failed("vkCreateFence"))?,
            };
            let submitted =
                device.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&buffers)], fence);
            submitted.inspect_err(|_| self.spare_fences.push(fence)).map_err(failed("vkQueueSubmit"))?;
            fence
        };
        let setup = setup.map(|commands| (commands, std::mem::take(&mut self.new_images)));
        self.in_flight.push_back(InFlight { ticket: submission.ticket, fence, _recording: recording, _setup: setup });
        Ok(())
    }

    pub fn finished(&mut self) -> Result<Ticket> {
        let device = &self.core.device;
        while let Some(&InFlight { ticket, fence, .. }) = self.in_flight.front() {
            // SAFETY: the fence was submitted, and is reset only once it has signalled.
            unsafe {
                if !device.get_fence_status(fence).map_err(failed("vkGetFenceStatus"))? {
                    break;
                }
                device.reset_fences(&[fence]).map_err(failed("vkResetFences"))?;
            }
            self.in_flight.pop_front();
            self.spare_fences.push(fence);
            self.finished = ticket;
        }
        Ok(self.finished)
    }

    pub fn wait(&mut self, ticket: Ticket) -> Result<()> {
        let is_software = self.core.physical.info.software;
        let mut is_done = || self.finished().map(|finished| finished >= ticket);
        if !(if is_software { is_done() } else { spin(is_done) })? {
            let fences: Vec<_> = self.in_flight.iter().filter(|it| it.ticket <= ticket).map(|it| it.fence).collect();
            // SAFETY: the fences were submitted.
            unsafe { self.core.device.wait_for_fences(&fences, true, u64::MAX) }.map_err(failed("vkWaitForFences"))?;
            self.finished()?;
        }
        Ok(())
    }

    pub fn elapsed(&self) -> Result<Option<Duration>> {
        let (physical, mut ticks) = (&self.core.physical, [0_u64; 2]);
        if physical.timestamp_bits == 0 {
            return Ok(None);
        }
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: a finished submission has written both queries.
        unsafe { self.core.device.get_query_pool_results(self.timestamps, 0, &mut ticks, flags) }
            .map_err(failed("vkGetQueryPoolResults"))?;
        let ticks = ticks[1].wrapping_sub(ticks[0]) & (u64::MAX >> (u64::BITS - physical.timestamp_bits));
        let nanoseconds = ticks as f64 * f64::from(physical.properties.limits.timestamp_period);
        Ok((ticks > 0).then(|| Duration::from_nanos(nanoseconds as u64)))
    }

    /// The command buffer for a submission, and what it binds.
    fn recording(&mut self, submission: &mut Submission<'_>) -> Result<(Arc<CommandBuffer>, Arc<Bindings>)> {
        let Some(replay) = &mut submission.replay else {
            return self.bring_up_to_date(submission, &mut VecDeque::new()).map(|it| (it.commands, it.bindings));
        };
        let kept = replay.kept.get_or_insert_with(|| Handle::new(RecordingCache::default())).clone();
        let (kept, is_unchanged) = (&mut *lock(kept.get::<RecordingCache>()), !replay.new_constants);
        let last = kept.pop_back_if(|last| is_unchanged && last.is_timed == submission.timed);
        let recording = last.map_or_else(|| self.bring_up_to_date(submission, kept), Ok)?;
        let used = (recording.commands.clone(), recording.bindings.clone());
        kept.push_back(Recording { last_use: submission.ticket, ..recording });
        Ok(used)
    }

    /// Takes the cached recording that best matches the submission, and rebuilds the parts that do not match.
    fn bring_up_to_date(&mut self, submission: &Submission<'_>, kept: &mut VecDeque<Recording>) -> Result<Recording> {
        let constants = Constants::of(submission.commands, &self.core);
        let holding_values = kept.pop_back_if(|last| last.constants.values == constants.values);
        let has_values = holding_values.is_some();
        let nearest = holding_values.or_else(|| kept.pop_front_if(|oldest| oldest.last_use <= self.finished));
        let bindings = match &nearest {
            Some(nearest) => nearest.bindings.clone(),
            None => {
                let (commands, bytes) = (submission.commands, constants.values.len());
                Arc::new(Bindings::new(&self.core, commands, bytes, &self.spare_values, &mut self.samplers)?)
            }
        };
        if !has_values {
            // SAFETY: the bindings are new, or the last submission that used them has finished.
            unsafe { bindings.write_values(&constants.values) };
        }
        let commands = match nearest {
            Some(it) if it.constants.pushed == constants.pushed && it.is_timed == submission.timed => it.commands,
            _ => Arc::new(self.record(submission, &bindings.sets)?),
        };
        Ok(Recording { commands, bindings, constants, is_timed: submission.timed, last_use: submission.ticket })
    }

    /// Records into a spare command buffer.
    fn encode(&self, is_kept: bool, encode: impl FnOnce(vk::CommandBuffer) -> Result<()>) -> Result<CommandBuffer> {
        use vk::CommandBufferUsageFlags as Usage;
        count(|activity| activity.recordings += 1);
        let (device, usage) =
            (&self.core.device, if is_kept { Usage::SIMULTANEOUS_USE } else { Usage::ONE_TIME_SUBMIT });
        let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        // SAFETY: only the submitter calls on its pool, and a spare buffer is in no submission.
        unsafe {
            let allocate = || Ok(device.allocate_command_buffers(&one).map_err(failed("vkAllocateCommandBuffers"))?[0]);
            let commands = Pooled::from(&self.spare_commands, |_| true, allocate)?;
            let begin = vk::CommandBufferBeginInfo::default().flags(usage);
            device.begin_command_buffer(*commands, &begin).map_err(failed("vkBeginCommandBuffer"))?;
            let encoded = encode(*commands);
            device.end_command_buffer(*commands).map_err(failed("vkEndCommandBuffer"))?;
            encoded.map(|()| commands)
        }
    }

    fn record_layouts(&self) -> Result<CommandBuffer> {
        let to_general = vk::ImageMemoryBarrier::default()
            .new_layout(vk::ImageLayout::GENERAL)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .subresource_range(COLOR);
        let barriers: Vec<_> = self.new_images.iter().map(|image| to_general.image(image.get::<Image>().raw)).collect();
        let (before, after) = (Stages::TOP_OF_PIPE, Stages::ALL_COMMANDS);
        self.encode(false, |raw| {
            // SAFETY: the buffer is recording, and nothing has used these images.
            unsafe {
                self.core.device.cmd_pipeline_barrier(raw, before, after, Default::default(), &[], &[], &barriers)
            };
            Ok(())
        })
    }

    fn record(&self, submission: &Submission<'_>, sets: &[DescriptorSet]) -> Result<CommandBuffer> {
        let device = &self.core.device;
        let is_timed = submission.timed && self.core.physical.timestamp_bits > 0;
        let kernels = Scope {
            stages: Stages::COMPUTE_SHADER,
            reads: Access::SHADER_READ | Access::UNIFORM_READ,
            writes: Access::SHADER_WRITE,
        };
        let all = kernels.and(Stages::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE);
        let own = if submission.has_only_dispatches() { kernels } else { all };
        let (mut sets, mut binds) = (sets.iter(), dispatches(submission.commands).map(|(_, binds)| binds));
        // SAFETY: the buffer is recording, and the public API has checked every range, format and limit.
        self.encode(submission.replay.is_some(), |raw| unsafe {
            if is_timed {
                device.cmd_reset_query_pool(raw, self.timestamps, 0, 2);
                device.cmd_write_timestamp(raw, Stages::TOP_OF_PIPE, self.timestamps, 0);
            }
            for (index, command) in submission.commands.iter().enumerate() {
                match command {
                    Command::Barrier if submission.is_between_kernels(index) => {
                        kernels.order_before(kernels, device, raw)
                    }
                    Command::Barrier => {
                        count(|activity| activity.wide_barriers += 1);
                        all.order_before(all, device, raw);
                    }
                    Command::Dispatch(dispatch) => {
                        encode_dispatch(device, raw, dispatch, binds.next() == Some(true), &mut sets)
                    }
                    Command::Copy { from, to } => {
                        let copy = vk::BufferCopy {
                            src_offset: from.offset as u64,
                            dst_offset: to.offset as u64,
                            size: to.size as u64,
                        };
                        device.cmd_copy_buffer(raw, buffer(from), buffer(to), &[copy]);
                    }
                    Command::Fill { to, word } => {
                        device.cmd_fill_buffer(raw, buffer(to), to.offset as u64, to.size as u64, *word)
                    }
                    Command::Texture(TextureCommand::Upload(copy)) => {
                        let (image, regions) = texel_copy(copy);
                        device.cmd_copy_buffer_to_image(
                            raw,
                            buffer(&copy.buffer),
                            image,
                            vk::ImageLayout::GENERAL,
                            &regions,
                        );
                    }
                    Command::Texture(TextureCommand::Download(copy)) => {
                        let (image, regions) = texel_copy(copy);
                        device.cmd_copy_image_to_buffer(
                            raw,
                            image,
                            vk::ImageLayout::GENERAL,
                            buffer(&copy.buffer),
                            &regions,
                        );
                    }
                    Command::Texture(TextureCommand::Draw(..)) => {
                        unreachable!("the device runs fragment kernels as compute kernels")
                    }
                }
            }
            own.order_before(all.and(Stages::HOST, Access::HOST_READ, Access::HOST_WRITE), device, raw);
            if is_timed {
                device.cmd_write_timestamp(raw, Stages::BOTTOM_OF_PIPE, self.timestamps, 1);
            }
            Ok(())
        })
    }
}

impl Drop for Submitter {
    fn drop(&mut self) {
        let device = &self.core.device;
        let fences = self.in_flight.iter().map(|it| it.fence).chain(self.spare_fences.iter().copied());
        // SAFETY: the queue has waited for all work. Recordings that outlive the pool never touch their buffers.
        unsafe {
            fences.for_each(|fence| device.destroy_fence(fence, None));
            device.destroy_query_pool(self.timestamps, None);
            device.destroy_command_pool(self.pool, None);
        }
    }
}

/// One side of a barrier.
#[derive(Clone, Copy)]
struct Scope {
    stages: Stages,
    reads: Access,
    writes: Access,
}

impl Scope {
    fn and(self, stages: Stages, reads: Access, writes: Access) -> Self {
        Self { stages: self.stages | stages, reads: self.reads | reads, writes: self.writes | writes }
    }

    /// # Safety
    ///
    /// `commands` must be recording.
    unsafe fn order_before(self, later: Self, device: &Functions, commands: vk::CommandBuffer) {
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(self.writes).dst_access_mask(later.reads | later.writes);
        // SAFETY: each access belongs to one of its stages.
        unsafe {
            device.cmd_pipeline_barrier(commands, self.stages, later.stages, Default::default(), &[barrier], &[], &[])
        }
    }
}

/// # Safety
///
/// `commands` must be recording. If `binds`, the next of `sets` must be the dispatch's; else all must be bound already.
unsafe fn encode_dispatch<'a>(
    device: &Functions,
    commands: vk::CommandBuffer,
    dispatch: &Dispatch,
    binds: bool,
    sets: &mut impl Iterator<Item = &'a DescriptorSet>,
) {
    let (pipeline, [x, y, z]) = (dispatch.pipeline.get::<Pipeline>(), dispatch.groups);
    // SAFETY: the set and the push constants were made for this pipeline's layout.
    unsafe {
        if binds {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
        }
        if let Some(set) = (binds && !dispatch.resources.is_empty()).then(|| sets.next()).flatten() {
            device.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::COMPUTE,
                pipeline.layout,
                0,
                &[set.raw],
                &[],
            );
        }
        if !dispatch.push_constants.is_empty() {
            device.cmd_push_constants(
                commands,
                pipeline.layout,
                vk::ShaderStageFlags::COMPUTE,
                0,
                &dispatch.push_constants,
            );
        }
        device.cmd_dispatch(commands, x, y, z);
    }
}

/// The image, and the part of the copy in each of its layers or slices.
fn texel_copy(copy: &TexelCopy) -> (vk::Image, Vec<vk::BufferImageCopy>) {
    let regions = copy.layers().map(|(number, part)| {
        let ([x, y], [width, height]) = (part.region.origin.map(|at| at as i32), part.region.size);
        let (z, layer) = if copy.image.dimension == Dimension::D3 { (number as i32, 0) } else { (0, number) };
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(COLOR.aspect_mask).base_array_layer(layer);
        vk::BufferImageCopy::default()
            .buffer_offset(part.buffer.offset as u64)
            .image_subresource(layers.layer_count(1))
            .image_offset(vk::Offset3D { x, y, z })
            .image_extent(vk::Extent3D { width, height, depth: 1 })
    });
    (copy.image.handle.get::<Image>().raw, regions.collect())
}
