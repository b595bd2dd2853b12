//! Tracks a device's submissions: which are in flight, and waiting for them.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::activity::count;
use crate::backend::{Backend, Command, GRANULE, Place, Replay, Submission, TextureCommand};
use crate::batch::Batch;
use crate::copier::Copier;
use crate::handle::Handle;
use crate::memory::{Lease, Memory, Span, Ticket};
use crate::staging_ring::{SMALL_CHUNK, StagingRings};
use crate::{Options, Result};

/// A host that is this many submissions ahead of the device waits, so that a loop with no waits holds bounded memory.
const MAX_IN_FLIGHT: usize = 128;

/// A back end and its submissions.
pub(crate) struct Queue {
    in_flight: VecDeque<(Ticket, Arc<Vec<Handle>>)>,
    pub latest: Ticket,
    pub finished: Ticket,
    pub staging: StagingRings,
    pub copier: Copier,
    pub backend: Box<dyn Backend>,
}

impl Queue {
    pub fn new(backend: Box<dyn Backend>, options: &Options) -> Self {
        let (staging, copier) = (StagingRings::new(MAX_IN_FLIGHT), Copier::new(options.threads));
        Self { in_flight: VecDeque::new(), latest: 0, finished: 0, staging, copier, backend }
    }

    pub fn allocate(&mut self, size: usize, place: Place) -> Result<Arc<Memory>> {
        let size = size.max(1).next_multiple_of(GRANULE);
        count(|activity| activity.allocations += 1);
        Ok(Arc::new(Memory::new(self.backend.allocate(size, place)?, size)))
    }

    pub fn submit(&mut self, batch: &Batch, replay: Option<&mut Replay>, timed: bool) -> Result<Ticket> {
        batch.memories.iter().try_for_each(|memory| memory.check_free())?;
        match self.in_flight.front() {
            Some(&(oldest, _)) if self.in_flight.len() >= MAX_IN_FLIGHT => self.wait(oldest)?,
            Some(&(oldest, _)) => drop(self.is_done(oldest)?),
            None => {}
        }
        let ticket = self.latest + 1;
        self.backend.submit(Submission { ticket, commands: &batch.commands, replay, timed })?;
        self.latest = ticket;
        count_submission(&batch.commands);
        batch.memories.iter().for_each(|memory| memory.set_last_use(ticket));
        self.in_flight.push_back((ticket, batch.handles.clone()));
        Ok(ticket)
    }

    /// Submits the commands that `record` adds, once.
    pub fn run(&mut self, record: impl FnOnce(&mut Batch)) -> Result<Ticket> {
        let mut batch = Batch::default();
        record(&mut batch);
        self.submit(&batch, None, false)
    }

    pub fn is_done(&mut self, ticket: Ticket) -> Result<bool> {
        if ticket > self.finished {
            let finished = self.backend.finished()?;
            self.retire(finished);
        }
        Ok(ticket <= self.finished)
    }

    pub fn wait(&mut self, ticket: Ticket) -> Result<()> {
        if ticket > self.finished {
            count(|activity| activity.waits += 1);
            self.backend.wait(ticket)?;
            self.retire(ticket);
        }
        Ok(())
    }

    pub fn wait_for_all(&mut self) -> Result<()> {
        self.wait(self.latest)
    }

    /// Waits until the device has finished with host-visible memory, and gives the host exclusive access to it.
    pub fn lease<'a>(&mut self, span: &'a Span) -> Result<Lease<'a>> {
        self.wait(span.memory.last_use())?;
        span.lease(self.finished)
    }

    /// Takes a staging chunk, and returns its first `size` bytes. Pinning memory is slow, so a ring grows only while
    /// the device lags behind, and a chunk is only as large as it has needed to be.
    pub fn take_chunk(&mut self, size: usize) -> Result<Span> {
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

    fn retire(&mut self, finished: Ticket) {
        self.finished = self.finished.max(finished);
        while self.in_flight.pop_front_if(|(ticket, _)| *ticket <= finished).is_some() {}
    }
}

fn count_submission(commands: &[Command]) {
    count(|activity| {
        activity.submissions += 1;
        for command in commands {
            match command {
                Command::Barrier => activity.barriers += 1,
                Command::Dispatch(_) | Command::Texture(TextureCommand::Draw(..)) => activity.dispatches += 1,
                _ => activity.copies += 1,
            }
        }
    });
}

impl Drop for Queue {
    fn drop(&mut self) {
        // A wait fails only on a lost device, which runs nothing more.
        let _ = self.wait_for_all();
    }
}
