//! The order of a device's work: what is in flight, and waiting for it.

use std::collections::VecDeque;
use std::sync::{Arc, MutexGuard};

use crate::activity::count;
use crate::backend::{Backend, Command, GRANULE, Handle, Place, Replay, Submission, TextureCommand, Ticket};
use crate::batch::Batch;
use crate::copier::Copier;
use crate::memory::{Lease, Memory, Span};
use crate::sync::poll;
use crate::transfer::Staging;
use crate::{Device, Options, Result};

/// A host that is this many submissions ahead of the device waits, so that a loop with no waits holds bounded memory.
pub(crate) const MAX_IN_FLIGHT: usize = 128;

/// A back end and its submissions.
pub(crate) struct Queue {
    in_flight: VecDeque<(Ticket, Arc<Vec<Handle>>)>,
    pub latest: Ticket,
    finished: Ticket,
    pub staging: Staging,
    pub copier: Copier,
    pub backend: Box<dyn Backend>,
}

impl Queue {
    pub fn new(backend: Box<dyn Backend>, options: &Options) -> Self {
        let (staging, copier) = (Staging::default(), Copier::new(options.threads));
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

    /// Waits until the device has finished with host-visible memory, and gives it to the host.
    pub fn lease<'a>(&mut self, span: &'a Span) -> Result<Lease<'a>> {
        self.wait(span.memory.last_use())?;
        span.lease(self.finished)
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

impl Device {
    /// Takes the queue once a submission has finished. While a GPU works on it, other threads may use the device.
    pub(crate) fn queue_after(&self, ticket: Ticket) -> Result<MutexGuard<'_, Queue>> {
        let mut queue = self.queue()?;
        // A software driver needs the core that polling would take.
        if ticket <= queue.finished || self.info().software {
            return queue.wait(ticket).map(|()| queue);
        }
        drop(queue);
        count(|activity| activity.waits += 1);
        poll(|| self.queue()?.is_done(ticket))?;
        self.queue()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // A wait fails only on a lost device, which runs nothing more.
        let _ = self.wait_for_all();
    }
}
