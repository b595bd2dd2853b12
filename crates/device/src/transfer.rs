//! Copies between ordinary host memory and device memory.
//!
//! Host-visible memory is copied directly. Other memory goes through rings of pinned chunks, so that the host fills or
//! drains one chunk while the device copies another. A transfer releases the queue's lock while it waits.

use std::collections::VecDeque;

use crate::memory::Span;
use crate::staging_ring::{LARGE_CHUNK, LARGE_CHUNKS, SMALL_CHUNK};
use crate::{Device, Result};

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
