//! A lowered kernel, and the bindings that it needs at launch.

use std::fmt;
use std::sync::Arc;

use drypoint_spirv::Id;

use crate::image;
use crate::ir::Statement;
use crate::print::Message;

/// The most invocations in a workgroup.
pub const MAX_INVOCATIONS: u32 = 1024;
/// The most shared memory in a workgroup, in bytes: what CUDA gives a kernel that does not ask for more.
pub const MAX_SHARED_MEMORY: u32 = 48 * 1024;
/// The most memory in an invocation's indexed local and private variables, in bytes: CUDA's limit.
pub const MAX_LOCAL_MEMORY: u32 = 512 * 1024;
/// The most bytes of push constants: half of CUDA's 4 KiB of kernel parameters.
pub const MAX_PUSH_CONSTANT_SIZE: u32 = 2048;
/// The most buffers. Their addresses and lengths fill the other half of CUDA's kernel parameters.
pub const MAX_BUFFERS: u32 = 128;
/// Each variable in memory starts at a multiple of this many bytes, the size of the widest access.
pub(crate) const REGION_ALIGNMENT: u32 = 16;

/// A compute entry point in scalar form: print it with [`Kernel::ptx`], or run it with [`Program`](crate::Program).
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub(crate) workgroup_size: [u32; 3],
    pub(crate) buffers: Vec<BufferBinding>,
    /// Sizes are in bytes. A local variable that became registers has size zero.
    pub(crate) push_constant_size: u32,
    pub(crate) shared_sizes: Vec<u32>,
    pub(crate) local_sizes: Vec<u32>,
    pub(crate) tables: Vec<Vec<u8>>,
    pub(crate) sites: Vec<Site>,
    pub(crate) body: Vec<Statement>,
    pub(crate) messages: Vec<Message>,
    pub(crate) subgroup_size: u32,
    pub(crate) sanitised: bool,
    /// Whether the module forbids flushing subnormal floats to zero.
    pub(crate) keeps_subnormals: bool,
}

impl Kernel {
    /// The `gl_LocalInvocationID` of the invocation with this index in its workgroup.
    pub(crate) fn local_id(&self, index: u32) -> [u32; 3] {
        coordinates(index.into(), self.workgroup_size)
    }

    /// The number of invocations in a workgroup, along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// The buffers and images that the kernel uses, in the order in which a launch gives them. Two may share a binding.
    pub fn buffers(&self) -> &[BufferBinding] {
        &self.buffers
    }

    /// Returns the length of the run-time array in a buffer of `size` bytes, or an error if the buffer is too small.
    pub(crate) fn array_length(&self, buffer: usize, size: u64, push_constants: &[u8]) -> Result<u32, LaunchError> {
        let BufferBinding { minimum_size, array, image_size, .. } = self.buffers[buffer];
        if let Some((offset, texel)) = image_size.zip(array) {
            // Sampling has no bounds checks, so its safety rests on this one.
            let extent = image::size_at(push_constants, offset);
            let texels = extent.into_iter().try_fold(1, u32::checked_mul);
            let texels = texels.filter(|&texels| texels > 0 && u64::from(texels) <= texel.index_at(size));
            return texels.ok_or(LaunchError::ImageSize { buffer, extent, found: size });
        }
        if size < minimum_size.into() {
            return Err(LaunchError::Short { buffer, needed: minimum_size.into(), found: size });
        }
        Ok(array.map_or(0, |array| array.index_at(size)).try_into().unwrap_or(u32::MAX))
    }

    pub(crate) fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}

/// A uniform buffer, a storage buffer or the texels of an image that a kernel uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BufferBinding {
    /// Its variable in the module.
    pub id: Id,
    /// Its index in an array of descriptors, or zero.
    pub element: u32,
    /// Its descriptor set.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// The size in bytes of everything except its run-time array.
    pub(crate) minimum_size: u32,
    /// Bytes in the widest scalar that the kernel accesses in it.
    pub(crate) widest_scalar: u32,
    pub(crate) array: Option<ArraySpan>,
    pub(crate) is_uniform: bool,
    /// For an image, the offset of its size among the push constants.
    pub(crate) image_size: Option<u32>,
}

/// The reason why a buffer cannot be bound. `buffer` is its index in [`Kernel::buffers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum LaunchError {
    #[error("buffer {buffer} has {found} bytes, and its block needs {needed}")]
    Short { buffer: usize, needed: u64, found: u64 },
    #[error("buffer {buffer} starts at {address:#x}, and its scalars need a multiple of {alignment}")]
    Misaligned { buffer: usize, address: u64, alignment: u64 },
    #[error("buffer {buffer} has {found} bytes, and cannot be an image of {extent:?} texels")]
    ImageSize { buffer: usize, extent: [u32; 3], found: u64 },
}

/// Where an array's elements lie in their region, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArraySpan {
    pub offset: u32,
    pub stride: u32,
}

impl ArraySpan {
    pub fn index_at(self, address: u64) -> u64 {
        address.saturating_sub(self.offset.into()).checked_div(self.stride.into()).unwrap_or(0)
    }
}

/// A location in a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A source line, from the module's line information.
    Line {
        /// The file's name, as it was given to the compiler.
        file: Arc<str>,
        /// The line number, counting from 1.
        line: u32,
    },
    /// In a module without line information: the instruction's offset in words.
    Word(usize),
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line { file, line } => write!(formatter, "{file}:{line}"),
            Self::Word(offset) => write!(formatter, "the instruction at word {offset}"),
        }
    }
}

/// The source location and the memory access of a statement, for the sanitiser's reports.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub location: Location,
    /// `None` for a barrier or a loop.
    pub memory: Option<MemoryUse>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemoryUse {
    pub writes: bool,
    pub atomic: bool,
    /// The variable, or the member of a block.
    pub name: Arc<str>,
    /// Where that is an array, its outermost dimension.
    pub array: Option<ArraySpan>,
    /// For an image: the offset of its size among the push constants, and a bit for each axis that it has.
    pub image: Option<(u32, u8)>,
}

impl MemoryUse {
    /// A plain read of a whole variable.
    pub fn reading(name: Arc<str>) -> Self {
        Self { writes: false, atomic: false, name, array: None, image: None }
    }
}

/// Converts a linear index to coordinates in a grid of this size, with x varying fastest.
pub(crate) fn coordinates(place: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [place % width, place / width % height, place / width / height].map(|coordinate| coordinate as u32)
}
