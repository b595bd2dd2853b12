//! Rings of pinned host memory, through which transfers reach memory that the host cannot map.

use std::collections::VecDeque;

use crate::memory::Span;

/// Bytes in a large chunk: enough to hide a submission's cost, and few enough to overlap a 16 MiB transfer.
pub(crate) const LARGE_CHUNK: usize = 4 << 20;
pub(crate) const LARGE_CHUNKS: usize = 4;
/// A write up to this size never waits for the device: there is a chunk of this size for each submission in flight.
pub(crate) const SMALL_CHUNK: usize = 64 << 10;

/// The chunks that no transfer is holding, each ring with the one that was used longest ago first.
pub(crate) struct StagingRings {
    small: VecDeque<Span>,
    large: VecDeque<Span>,
    max_small: usize,
}

impl StagingRings {
    /// Empty rings that keep at most `max_small` small chunks.
    pub fn new(max_small: usize) -> Self {
        Self { small: VecDeque::new(), large: VecDeque::new(), max_small }
    }

    /// The ring for chunks of `size` bytes, and the most that it keeps.
    pub fn ring(&mut self, size: usize) -> (&mut VecDeque<Span>, usize) {
        if size <= SMALL_CHUNK { (&mut self.small, self.max_small) } else { (&mut self.large, LARGE_CHUNKS) }
    }

    pub fn give_back(&mut self, chunk: Span) {
        let (ring, most) = self.ring(chunk.memory.size);
        ring.drain(..(ring.len() + 1).saturating_sub(most));
        ring.push_back(Span::whole(chunk.memory));
    }
}
