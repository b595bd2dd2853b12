//! Copies between ordinary host memory and device memory.
//!
//! Memory that the host can see is copied in place. The rest goes through a ring of pinned chunks, so that the host
//! fills or drains one chunk while the device copies another.

use std::collections::VecDeque;

use crate::Result;
use crate::backend::Place;
use crate::memory::Span;
use crate::queue::Queue;

/// Bytes in a chunk of the ring: enough to hide a submission's cost, and few enough to overlap a 16 MiB transfer.
const CHUNK: usize = 4 << 20;
const CHUNKS: usize = 4;
/// A write up to this size to memory that the device is using is queued rather than waited for.
const QUEUED_WRITE: usize = 64 << 10;

impl Queue {
    /// Writes after all submissions so far. `bytes` may be reused as soon as this returns.
    pub fn write(&mut self, to: &Span, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        if to.memory.is_host_visible() {
            if bytes.len() > QUEUED_WRITE || self.is_done(to.memory.last_use())? {
                return self.write_in_place(to, bytes);
            }
        } else if self.backend.write(to, bytes)? {
            return Ok(());
        }
        for (index, piece) in bytes.chunks(CHUNK).enumerate() {
            let chunk = self.next_chunk(piece.len())?;
            self.write_in_place(&chunk, piece)?;
            self.run(|batch| batch.copy(chunk, to.part(index * CHUNK, piece.len())))?;
        }
        Ok(())
    }

    /// Reads what all submissions so far have written.
    pub fn read(&mut self, from: &Span, bytes: &mut [u8]) -> Result<()> {
        if from.memory.is_host_visible() {
            return self.read_in_place(from, bytes);
        }
        if bytes.is_empty() || self.backend.read(from, bytes)? {
            return Ok(());
        }
        let mut started: VecDeque<(Span, &mut [u8])> = VecDeque::new();
        for (index, piece) in bytes.chunks_mut(CHUNK).enumerate() {
            if let Some((chunk, piece)) = (started.len() == CHUNKS).then(|| started.pop_front()).flatten() {
                self.read_in_place(&chunk, piece)?;
            }
            let chunk = self.next_chunk(piece.len())?;
            self.run(|batch| batch.copy(from.part(index * CHUNK, piece.len()), chunk.clone()))?;
            started.push_back((chunk, piece));
        }
        started.into_iter().try_for_each(|(chunk, piece)| self.read_in_place(&chunk, piece))
    }

    fn write_in_place(&mut self, to: &Span, bytes: &[u8]) -> Result<()> {
        let mut lease = self.lease(to)?;
        self.copier.copy(lease.bytes(), bytes);
        Ok(())
    }

    fn read_in_place(&mut self, from: &Span, bytes: &mut [u8]) -> Result<()> {
        let mut lease = self.lease(from)?;
        self.copier.copy(bytes, lease.bytes());
        Ok(())
    }

    /// The first `size` bytes of the ring's next chunk. Pinning takes time, so a chunk is only as large as it has had
    /// to be.
    fn next_chunk(&mut self, size: usize) -> Result<Span> {
        let oldest = (self.ring.len() == CHUNKS).then(|| self.ring.pop_front()).flatten();
        let chunk = match oldest.filter(|chunk| chunk.size >= size) {
            Some(chunk) => chunk,
            None => Span::whole(self.allocate(size.next_power_of_two().max(QUEUED_WRITE), Place::Pinned)?),
        };
        let part = chunk.part(0, size);
        self.ring.push_back(chunk);
        Ok(part)
    }
}
