//! The contract between the public API and the back ends.
//!
//! The public API does everything that is the same on every device: it checks arguments, ranges and limits, places
//! barriers, stages transfers, and keeps every [`Handle`] alive until the last submission that uses it has finished. A
//! back end is called by one thread at a time, receives only its own handles, and runs submissions in order.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use drypoint_spirv::Stage;

use crate::handle::Handle;
use crate::memory::{Allocation, Span, Ticket};
use crate::{Dimension, Error, Program, Region, Result, TextureFormat, TextureSampling};

/// Allocations are multiples of this, which is what OpenGL rounds the size of a uniform block to.
pub(crate) const GRANULE: usize = 16;

/// The limit on the total bytes of [`Resource::Values`] and push constants, in a dispatch that has any such values.
pub(crate) const MOST_VALUE_BYTES: usize = 1024;

/// Where memory should be allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In the memory that kernels access fastest.
    Device,
    /// In page-locked host memory, which the device copies to and from at the speed of the bus.
    Pinned,
}

/// A texture: a back end's own, or texels in a buffer.
pub(crate) struct Image {
    pub handle: Handle,
    /// The format, which has 1, 2 or 4 channels.
    pub format: TextureFormat,
    pub dimension: Dimension,
    pub size: [u32; 2],
    /// The number of layers or slices.
    pub depth: u32,
    /// The memory of the texels, for a texel buffer or for any texture on a device that runs lowered kernels. A back
    /// end is never asked to upload or download such a texture.
    pub texels: Option<Span>,
}

impl Image {
    pub fn in_buffer(
        texels: Span,
        format: TextureFormat,
        dimension: Dimension,
        [width, height, depth]: [u32; 3],
    ) -> Self {
        Self {
            handle: texels.memory.handle.clone(),
            format,
            dimension,
            size: [width, height],
            depth,
            texels: Some(texels),
        }
    }

    /// Its width, height and depth.
    pub fn extent(&self) -> [u32; 3] {
        [self.size[0], self.size[1], self.depth]
    }

    pub fn bytes(&self) -> usize {
        self.format.bytes(self.extent())
    }
}

/// What a descriptor is bound to.
pub(crate) enum Resource {
    Buffer(Span),
    /// The contents of a uniform block, padded to a multiple of [`GRANULE`]. They are passed with the dispatch, as push
    /// constants are.
    Values(Vec<u8>),
    Texture(Arc<Image>, TextureSampling),
    Sampler(TextureSampling),
}

/// One run of a kernel.
pub(crate) struct Dispatch {
    pub pipeline: Handle,
    /// One for each of the program's [`descriptors`](crate::Interface::descriptors), in order.
    pub resources: Vec<Resource>,
    /// The whole push constant block, in whole words; empty if the kernel has none.
    pub push_constants: Vec<u8>,
    /// Workgroups on each axis, none of them zero.
    pub groups: [u32; 3],
    /// Only the interpreter can stop a kernel that has started.
    pub cancel: Option<drypoint_scene::Cancel>,
}

impl Dispatch {
    /// The contents of its blocks of values, in order.
    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.resources.iter().filter_map(|resource| match resource {
            Resource::Values(bytes) => Some(&bytes[..]),
            _ => None,
        })
    }

    /// Whether it has the pipeline and resources of `other`, so that they need not be bound again.
    pub fn is_bound_as(&self, other: &Self) -> bool {
        let is_same = |pair: (&Resource, &Resource)| match pair {
            (Resource::Buffer(own), Resource::Buffer(other)) => {
                Arc::ptr_eq(&own.memory, &other.memory) && (own.offset, own.size) == (other.offset, other.size)
            }
            _ => false,
        };
        self.pipeline.identity() == other.pipeline.identity()
            && self.resources.iter().zip(&other.resources).all(is_same)
    }
}

/// A copy between a region of a texture and a buffer, in which the rows have no padding.
#[derive(Clone)]
pub(crate) struct TexelCopy {
    pub buffer: Span,
    /// The number of channels per texel in the buffer. It differs from the texture's only on OpenGL.
    pub channels: usize,
    pub image: Arc<Image>,
    pub region: Region,
}

impl TexelCopy {
    /// Splits the copy by layer or slice, and gives each part with its layer's index. A part's rows are relative to its
    /// layer.
    pub fn layers(&self) -> impl Iterator<Item = (u32, Self)> {
        let ([x, first], [width, rows], height) = (self.region.origin, self.region.size, self.image.size[1]);
        let row_bytes = self.buffer.size / rows.max(1) as usize;
        (first / height..(first + rows).div_ceil(height)).map(move |layer| {
            let (start, end) = (first.max(layer * height), (first + rows).min((layer + 1) * height));
            let buffer = self.buffer.part((start - first) as usize * row_bytes, (end - start) as usize * row_bytes);
            let region = Region { origin: [x, start - layer * height], size: [width, end - start] };
            (layer, Self { buffer, region, ..self.clone() })
        })
    }

    /// For a texture that is stored in a buffer: each contiguous run of the region, paired with its place in `buffer`.
    pub fn runs<'a>(&'a self, texels: &'a Span) -> impl Iterator<Item = (Span, Span)> {
        let ([x, y], [width, rows]) =
            (self.region.origin.map(|at| at as usize), self.region.size.map(|at| at as usize));
        let (texel, pitch) = (self.image.format.texel_size(), self.image.size[0] as usize);
        let (count, bytes) = if width == pitch { (1, self.buffer.size) } else { (rows, width * texel) };
        (0..count)
            .map(move |row| (texels.part(((y + row) * pitch + x) * texel, bytes), self.buffer.part(row * bytes, bytes)))
    }
}

/// Work for devices that have textures.
pub(crate) enum TextureCommand {
    Upload(TexelCopy),
    Download(TexelCopy),
    /// Runs a fragment kernel once for each texel of the target.
    Draw(Dispatch, Arc<Image>),
}

/// One step of a submission. No span in it is empty.
pub(crate) enum Command {
    /// Orders the commands before it and after it. It is placed where both access the same memory and one of them
    /// writes.
    Barrier,
    Dispatch(Dispatch),
    /// The spans have one size and do not overlap.
    Copy {
        from: Span,
        to: Span,
    },
    /// The span starts and ends on a word.
    Fill {
        to: Span,
        word: u32,
    },
    Texture(TextureCommand),
}

/// State that a back end keeps for commands that are submitted repeatedly.
#[derive(Default)]
pub(crate) struct Replay {
    /// Empty at the first submission, and again after commands have been added.
    pub kept: Option<Handle>,
    /// Whether these commands have been submitted before.
    pub is_repeat: bool,
    /// Whether any push constants or [`Resource::Values`] have changed since the last submission.
    pub new_constants: bool,
}

/// Commands to run after all earlier submissions, whose writes they see.
pub(crate) struct Submission<'a> {
    pub ticket: Ticket,
    pub commands: &'a [Command],
    /// `None` for commands that run only once.
    pub replay: Option<&'a mut Replay>,
    /// Whether [`Backend::elapsed`] will be asked about it.
    pub timed: bool,
}

impl Submission<'_> {
    /// Whether it has only compute kernels.
    pub fn has_only_dispatches(&self) -> bool {
        self.commands.iter().all(|command| matches!(command, Command::Barrier | Command::Dispatch(_)))
    }

    /// Whether the barrier at `index` needs to order only compute kernels, which is cheaper. Any other command lies
    /// between two barriers that order everything.
    pub fn is_between_kernels(&self, index: usize) -> bool {
        let is_not_a_kernel = |command: &&Command| !matches!(command, Command::Dispatch(_));
        let before = self.commands[..index].iter().rfind(is_not_a_kernel);
        let after = self.commands[index + 1..].iter().find(is_not_a_kernel);
        before.into_iter().chain(after).all(|command| matches!(command, Command::Barrier))
    }
}

/// An open device.
pub(crate) trait Backend: Any + Send {
    /// Allocates `size` bytes: a multiple of 16, above zero and within the device's limit.
    fn allocate(&mut self, size: usize, place: Place) -> Result<Allocation>;

    /// Builds a kernel whose interface is within the device's limits.
    fn pipeline(&mut self, program: &Program) -> Result<Handle>;

    /// Starts a submission. If this fails, the ticket is used again.
    fn submit(&mut self, submission: Submission<'_>) -> Result<()>;

    /// The last ticket that is known to have finished. It does not wait.
    fn finished(&mut self) -> Result<Ticket>;

    /// Waits until a submission has finished and the host can see what it wrote.
    fn wait(&mut self, ticket: Ticket) -> Result<()>;

    /// The device's time for the last timed submission, which has finished. Returns `None` if the host's clock should
    /// be used instead.
    fn elapsed(&mut self) -> Result<Option<Duration>> {
        Ok(None)
    }

    /// Writes memory that the host cannot map, after all submissions. Returns `false` if the caller should use the
    /// staging ring instead.
    fn write(&mut self, _to: &Span, _bytes: &[u8]) -> Result<bool> {
        Ok(false)
    }

    /// Reads memory that the host cannot map, after all submissions. Returns `false` if the caller should use the
    /// staging ring instead.
    fn read(&mut self, _from: &Span, _bytes: &mut [u8]) -> Result<bool> {
        Ok(false)
    }

    /// Makes an uninitialised texture. Its format has 1, 2 or 4 channels, and its size is within the limit.
    fn texture(&mut self, _format: TextureFormat, _dimension: Dimension, _size: [u32; 3]) -> Result<Handle> {
        unreachable!("the device's textures are buffers")
    }

    /// Allocates exactly `size` bytes, and makes the object through which kernels see them as a texel buffer.
    fn texel_buffer(&mut self, _format: TextureFormat, _size: usize) -> Result<(Allocation, Handle)> {
        unreachable!("the device's textures are buffers")
    }

    /// Compiles GLSL with the driver's own compiler. Returns the shader and the driver's log.
    fn driver_shader(&mut self, _stage: Stage, _source: &str) -> Result<(Handle, String)> {
        Err(Error::unsupported("compiling GLSL in the driver", "use gl or gles"))
    }
}
