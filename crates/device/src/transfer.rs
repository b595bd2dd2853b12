//! Copies between ordinary host memory and device memory.
//!
//! Memory that the host can see is copied in place. The rest goes through rings of pinned chunks, so that the host
//! fills or drains one chunk while the device copies another. A transfer holds the queue only while it is not waiting.

use std::collections::VecDeque;

use crate::backend::Place;
use crate::memory::Span;
use crate::queue::{MAX_IN_FLIGHT, Queue};
use crate::{Device, Result};

/// Bytes in a large chunk: enough to hide a submission's cost, and few enough to overlap a 16 MiB transfer.
const LARGE_CHUNK: usize = 4 << 20;
const LARGE_CHUNKS: usize = 4;
/// A write up to this size never waits for the device: there is a chunk of this size for each submission in flight.
const SMALL_CHUNK: usize = 64 << 10;

/// The chunks that no transfer is holding, each ring with the one that was used longest ago first.
#[derive(Default)]
pub(crate) struct Staging {
    small: VecDeque<Span>,
    large: VecDeque<Span>,
}

impl Staging {
    /// The ring for chunks of `size` bytes, and the most that it keeps.
    fn ring(&mut self, size: usize) -> (&mut VecDeque<Span>, usize) {
        if size <= SMALL_CHUNK { (&mut self.small, MAX_IN_FLIGHT) } else { (&mut self.large, LARGE_CHUNKS) }
    }

    fn give_back(&mut self, chunk: Span) {
        let (ring, most) = self.ring(chunk.memory.size);
        ring.drain(..(ring.len() + 1).saturating_sub(most));
        ring.push_back(Span::whole(chunk.memory));
    }
}

impl Queue {
    /// The first `size` bytes of a chunk. Pinning takes time, so a ring grows only while the device lags, and a chunk
    /// is only as large as it has had to be.
    fn take_chunk(&mut self, size: usize) -> Result<Span> {
        let (ring, most) = self.staging.ring(size);
        let (is_full, oldest_use) = (ring.len() >= most, ring.front().map(|oldest| oldest.memory.last_use()));
        let takes_oldest = is_full || oldest_use.map_or(Ok(false), |ticket| self.is_done(ticket))?;
        let oldest = self.staging.ring(size).0.pop_front_if(|_| takes_oldest);
        let chunk = match oldest.filter(|chunk| chunk.size >= size) {
            Some(chunk) => chunk,
            None => Span::whole(self.allocate(size.next_power_of_two().max(SMALL_CHUNK), Place::Pinned)?),
        };
        Ok(chunk.part(0, size))
    }
}

impl Device {
    /// Writes after all submissions so far. `bytes` may be reused as soon as this returns.
    pub(crate) fn write_span(&self, to: &Span, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        if to.memory.is_host_visible() {
            if bytes.len() > SMALL_CHUNK || self.queue()?.is_done(to.memory.last_use())? {
                return self.write_in_place(to, bytes);
            }
        } else if self.queue()?.backend.write(to, bytes)? {
            return Ok(());
        }
        for (index, piece) in bytes.chunks(LARGE_CHUNK).enumerate() {
            let chunk = self.queue()?.take_chunk(piece.len())?;
            self.write_in_place(&chunk, piece)?;
            let mut queue = self.queue()?;
            queue.run(|batch| batch.copy(chunk.clone(), to.part(index * LARGE_CHUNK, piece.len())))?;
            queue.staging.give_back(chunk);
        }
        Ok(())
    }

    /// Reads what all submissions so far have written. The copy is queued behind them, so the host waits only for it.
    pub(crate) fn read_span(&self, from: &Span, bytes: &mut [u8]) -> Result<()> {
        if from.memory.is_host_visible() {
            return self.read_in_place(from, bytes);
        }
        if bytes.is_empty() || self.queue()?.backend.read(from, bytes)? {
            return Ok(());
        }
        let drain = |(chunk, piece): (Span, &mut [u8])| {
            self.read_in_place(&chunk, piece)?;
            self.queue().map(|mut queue| queue.staging.give_back(chunk))
        };
        let mut started = VecDeque::new();
        for (index, piece) in bytes.chunks_mut(LARGE_CHUNK).enumerate() {
            if started.len() == LARGE_CHUNKS {
                started.pop_front().map_or(Ok(()), drain)?;
            }
            let mut queue = self.queue()?;
            let chunk = queue.take_chunk(piece.len())?;
            queue.run(|batch| batch.copy(from.part(index * LARGE_CHUNK, piece.len()), chunk.clone()))?;
            started.push_back((chunk, piece));
        }
        started.into_iter().try_for_each(drain)
    }

    fn write_in_place(&self, to: &Span, bytes: &[u8]) -> Result<()> {
        let mut queue = self.queue_after(to.memory.last_use())?;
        let mut lease = queue.lease(to)?;
        queue.copier.copy(lease.bytes(), bytes);
        Ok(())
    }

    fn read_in_place(&self, from: &Span, bytes: &mut [u8]) -> Result<()> {
        let mut queue = self.queue_after(from.memory.last_use())?;
        let mut lease = queue.lease(from)?;
        queue.copier.copy(bytes, lease.bytes());
        Ok(())
    }
}
