//! The memory that the kernels work in. `kernels/common.glsl` says what each buffer holds.

use super::layout::{GROUP, Status, Word};
use crate::Error;
use drypoint_device::{Arguments, Buffer, Device};

const WORD: u64 = size_of::<Word>() as u64;
/// Bytes of a cell, a placed segment or a sort key.
const PAIR: u64 = 8;
/// Bytes of the counters, before the chunks' owners.
const COUNTERS: u64 = 64;

/// The capacity of the arrays whose length depends on where the outlines fall, which only the kernels can tell.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ScratchCapacity {
    /// The number of chunks, each of [`GROUP`] cells.
    pub chunks: u64,
    pub segments: u64,
    pub records: u64,
}

impl ScratchCapacity {
    /// Enough for a small scene, so that a run of them does not grow the scratch bit by bit.
    const LEAST: Self = Self { chunks: 16, segments: 4096, records: 1024 };

    /// The capacity that a frame needed, and a quarter more for the views that follow.
    pub fn asked(status: &Status) -> Self {
        let ample = |count: u32| u64::from(count) + u64::from(count / 4);
        Self {
            chunks: ample(status.chunks_needed),
            segments: ample(status.segments_needed),
            records: ample(status.records_needed),
        }
    }

    pub fn max(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    pub fn combine(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            chunks: combine(self.chunks, other.chunks),
            segments: combine(self.segments, other.segments),
            records: combine(self.records, other.records),
        }
    }

    fn bytes(self) -> u64 {
        ScratchSize { capacity: self, ..ScratchSize::default() }.bytes()
    }
}

/// The quantities that determine the sizes of the scratch buffers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ScratchSize {
    pub capacity: ScratchCapacity,
    pub items: u64,
    pub tiles: u64,
    /// Bytes of the layers that are open in all of `fine`'s workgroups.
    pub stack: u64,
}

impl ScratchSize {
    const NAMES: [&str; 6] = ["Counters", "Cells", "Tiles", "Loose", "Segments", "Work"];

    /// The bytes of the buffers with those names.
    fn buffers(self) -> [u64; 6] {
        let Self { capacity: ScratchCapacity { chunks, segments, records }, items, tiles, stack } = self;
        [
            COUNTERS + chunks * size_of::<u32>() as u64,
            chunks * u64::from(GROUP) * PAIR,
            tiles * WORD,
            stack.max(segments * WORD),
            (segments + records) * PAIR,
            (2 * records + items + tiles) * WORD,
        ]
    }

    pub fn bytes(self) -> u64 {
        self.buffers().iter().sum()
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            capacity: self.capacity.max(other.capacity),
            items: self.items.max(other.items),
            tiles: self.tiles.max(other.tiles),
            stack: self.stack.max(other.stack),
        }
    }
}

/// How large the scratch may be.
#[derive(Clone, Copy)]
pub struct ScratchLimits {
    /// The most bytes for the arrays of [`ScratchCapacity`]. An image that needs more is drawn in pieces.
    pub budget: u64,
    /// The most bytes in one buffer.
    pub binding: u64,
}

impl ScratchLimits {
    pub fn new(device: &Device) -> Self {
        const DEFAULT_BUDGET: u64 = 512 << 20;
        let info = device.info();
        let budget = info.memory.map_or(DEFAULT_BUDGET, |memory| DEFAULT_BUDGET.min(memory / 4));
        Self { budget, binding: info.limits.storage_binding_size.min(u32::MAX.into()) }
    }

    pub fn can_bind(self, size: ScratchSize) -> bool {
        size.buffers().iter().all(|&bytes| bytes <= self.binding)
    }

    pub fn allows(self, size: ScratchSize) -> bool {
        self.can_bind(size) && size.capacity.bytes() <= self.budget
    }

    /// The most bytes to allocate on the strength of an estimate alone.
    pub fn share(self) -> u64 {
        self.budget.min(self.binding) / 2
    }

    /// `capacity`, cut down to a [share](Self::share).
    pub fn trim(self, capacity: ScratchCapacity) -> ScratchCapacity {
        let divisor = capacity.bytes().div_ceil(self.share().max(1));
        capacity.combine(ScratchCapacity::LEAST, |count, least| (count / divisor).max(least))
    }
}

pub struct Scratch {
    pub size: ScratchSize,
    buffers: Vec<Buffer>,
}

impl Scratch {
    /// Zeroed buffers.
    pub fn new(device: &Device, size: ScratchSize) -> Result<Self, Error> {
        let buffers = size.buffers().iter().map(|&bytes| device.buffer(bytes as usize)).collect::<Result<_, _>>()?;
        Ok(Self { size, buffers })
    }

    pub fn holds(&self, size: ScratchSize) -> bool {
        self.size.max(size) == self.size
    }

    pub fn arguments(&self) -> Arguments<'_> {
        ScratchSize::NAMES
            .iter()
            .zip(&self.buffers)
            .fold(Arguments::new(), |arguments, (name, buffer)| arguments.set(name, buffer))
    }

    /// The buffer that starts with the [`Status`].
    pub fn counters(&self) -> &Buffer {
        &self.buffers[0]
    }
}
