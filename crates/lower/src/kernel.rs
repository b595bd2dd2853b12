//! A lowered kernel, and what a launch must give it.

use std::fmt;
use std::sync::Arc;

use drypoint_spirv::{Id, Module, Stage};

use crate::error::within;
use crate::ir::{Access, Builder, Region, Statement, visit};
use crate::{Error, front, passes};

/// The most invocations in a workgroup.
pub const MAX_INVOCATIONS: u32 = 1024;
/// The most shared memory in a workgroup, in bytes: what CUDA gives a kernel that does not ask for more.
pub const MAX_SHARED_MEMORY: u32 = 48 * 1024;
/// The most memory in an invocation's indexed local and private variables, in bytes: CUDA's limit.
pub const MAX_LOCAL_MEMORY: u32 = 512 * 1024;
/// The most bytes of push constants: half of CUDA's 4 KiB of kernel parameters.
pub const MAX_PUSH_CONSTANT_SIZE: u32 = 2048;
/// The most buffers, whose addresses and lengths fill the other half.
pub const MAX_BUFFERS: u32 = 128;
/// Each variable in memory starts at a multiple of this many bytes, the size of the widest access.
pub(crate) const REGION_ALIGNMENT: u32 = 16;

/// Lowering recurses once for each level of nesting, so it runs on a stack that the deepest kernel fits.
const STACK_BYTES: usize = 64 << 20;

/// How to lower a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The entry point's name. By default, the first compute entry point.
    pub entry_point: Option<&'a str>,
    /// Makes the interpreter report the kernel's faults. The module must not have been optimised, since that deletes
    /// faulty accesses; it needs line information for the report to name lines.
    pub sanitise: bool,
}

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
    pub(crate) sanitised: bool,
    /// Whether the module forbids flushing subnormal floats to zero.
    pub(crate) keeps_subnormals: bool,
}

impl Kernel {
    /// Lowers an entry point of a module that has passed validation, with its specialisation constants as they stand.
    pub fn new(module: &Module, options: Options<'_>) -> Result<Self, Error> {
        let mut compute = module.entry_points().iter().filter(|entry| entry.stage == Stage::Compute);
        let entry_point = compute
            .find(|entry| options.entry_point.is_none_or(|name| entry.name == name))
            .ok_or_else(|| Error::NoEntryPoint { name: options.entry_point.map(str::to_owned) })?;
        let lower = || {
            let builder = Builder::default();
            let mut kernel = front::lower(module, entry_point, options.sanitise, &builder)?;
            within(packed_size(&kernel.shared_sizes), MAX_SHARED_MEMORY, "bytes of shared memory")?;
            passes::run(&mut kernel, &builder);
            visit(&kernel.body, &mut |statement| {
                if let Some(&Access { region: Region::Buffer(buffer), width, .. }) = statement.access() {
                    kernel.buffers[buffer].widest_scalar = kernel.buffers[buffer].widest_scalar.max(width);
                }
            });
            within(packed_size(&kernel.local_sizes), MAX_LOCAL_MEMORY, "bytes of local arrays")?;
            Ok(kernel)
        };
        std::thread::scope(|scope| {
            match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, lower) {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => lower(),
            }
        })
    }

    /// Invocations in a workgroup, along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// The buffers that the kernel uses, in the order in which a launch gives them. Two may share a binding.
    pub fn buffers(&self) -> &[BufferBinding] {
        &self.buffers
    }

    /// The length of the run-time array in a buffer of `size` bytes, if that is large enough.
    pub(crate) fn array_length(&self, buffer: usize, size: u64) -> Result<u32, LaunchError> {
        let BufferBinding { minimum_size, array, .. } = self.buffers[buffer];
        if size < minimum_size.into() {
            return Err(LaunchError::Short { buffer, needed: minimum_size.into(), found: size });
        }
        Ok(array.map_or(0, |array| array.index_at(size)).try_into().unwrap_or(u32::MAX))
    }

    pub(crate) fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}

fn packed_size(sizes: &[u32]) -> u64 {
    sizes.iter().map(|size| u64::from(size.next_multiple_of(REGION_ALIGNMENT))).sum()
}

/// A uniform or storage buffer that a kernel uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferBinding {
    /// Its variable in the module.
    pub id: Id,
    /// Its descriptor set.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// In bytes: all but its run-time array.
    pub(crate) minimum_size: u32,
    /// Bytes in the widest scalar that the kernel accesses in it.
    pub(crate) widest_scalar: u32,
    pub(crate) array: Option<ArraySpan>,
    pub(crate) is_uniform: bool,
}

/// Why a buffer cannot be bound. `buffer` is its place in [`Kernel::buffers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum LaunchError {
    #[error("buffer {buffer} has {found} bytes, and its block needs {needed}")]
    Short { buffer: usize, needed: u64, found: u64 },
    #[error("buffer {buffer} starts at {address:#x}, and its scalars need a multiple of {alignment}")]
    Misaligned { buffer: usize, address: u64, alignment: u64 },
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

/// A place in a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// From the module's line information.
    Line {
        /// As the compiler was given it.
        file: Arc<str>,
        /// Counting from 1.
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

/// An index into [`Kernel::sites`].
pub(crate) type SiteId = u32;

/// What a report says about a statement.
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
}
