//! The descriptor sets of a submission, and the command buffers that are cached for replay.
//!
//! Blocks of values lie in a mapped buffer that belongs to one recording. A replay with new values takes a recording
//! that the device has finished with and writes them there, so it records again only for new push constants.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ash::vk;

use super::Core;
use super::pipeline::DescriptorSet;
use super::resource::{Buffer, Samplers};
use crate::Result;
use crate::backend::{Command, Dispatch};
use crate::memory::Ticket;
use crate::sync::lock;

/// The size of the smallest buffer of values.
const LEAST_VALUE_BYTES: usize = 4096;

/// A free list of objects that are costly to create.
pub(super) type FreeList<T> = Arc<Mutex<Vec<T>>>;

/// An object taken from a [`FreeList`]. It returns there on drop.
pub(super) struct Pooled<T> {
    item: Option<T>,
    spares: FreeList<T>,
}

impl<T> Pooled<T> {
    /// Takes a spare that `suits`, or else makes one.
    pub fn from(spares: &FreeList<T>, suits: impl Fn(&T) -> bool, make: impl FnOnce() -> Result<T>) -> Result<Self> {
        let found = {
            let mut spares = lock(spares);
            spares.iter().rposition(suits).map(|index| spares.swap_remove(index))
        };
        Ok(Self { item: Some(found.map_or_else(make, Ok)?), spares: spares.clone() })
    }
}

impl<T> std::ops::Deref for Pooled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item.as_ref().expect("it is taken only on drop")
    }
}

impl<T> Drop for Pooled<T> {
    fn drop(&mut self) {
        lock(&self.spares).extend(self.item.take());
    }
}

/// The dispatches among some commands, each with whether it binds anything that the one before it did not.
pub(super) fn dispatches(commands: &[Command]) -> impl Iterator<Item = (&Dispatch, bool)> {
    let mut last: Option<&Dispatch> = None;
    commands.iter().filter_map(move |command| match command {
        Command::Dispatch(dispatch) => {
            Some((dispatch, !last.replace(dispatch).is_some_and(|it| it.is_bound_as(dispatch))))
        }
        _ => None,
    })
}

/// What may change from one replay of some commands to the next.
#[derive(Default)]
pub(super) struct Constants {
    /// Every block of values, each at a multiple of the device's alignment.
    pub values: Vec<u8>,
    pub pushed: Vec<u8>,
}

impl Constants {
    pub fn of(commands: &[Command], core: &Core) -> Self {
        let mut constants = Self::default();
        for (dispatch, _) in dispatches(commands) {
            constants.pushed.extend(&dispatch.push_constants);
            for block in dispatch.values() {
                constants.values.extend(block);
                constants.values.resize(core.uniform_aligned(constants.values.len()), 0);
            }
        }
        constants
    }
}

/// The set of each dispatch that binds one, and the buffer in which those sets find their values.
pub(super) struct Bindings {
    pub sets: Vec<DescriptorSet>,
    values: Option<Pooled<Buffer>>,
}

impl Bindings {
    pub fn new(
        core: &Arc<Core>,
        commands: &[Command],
        value_bytes: usize,
        spares: &FreeList<Buffer>,
        samplers: &mut Samplers,
    ) -> Result<Self> {
        let size = value_bytes.next_power_of_two().max(LEAST_VALUE_BYTES);
        let borrow = || Pooled::from(spares, |buffer| buffer.size == size, || Buffer::for_values(core, size));
        let values = (value_bytes > 0).then(borrow).transpose()?;
        let buffer = values.as_ref().map_or(vk::Buffer::null(), |buffer| buffer.raw);
        let mut next_values = vk::DescriptorBufferInfo::default().buffer(buffer);
        let sets = dispatches(commands)
            .filter(|&(dispatch, binds)| binds && !dispatch.resources.is_empty())
            .map(|(dispatch, _)| DescriptorSet::new(dispatch, &mut next_values, samplers))
            .collect::<Result<_>>()?;
        Ok(Self { sets, values })
    }

    /// # Safety
    ///
    /// No submission that uses these bindings may be in flight.
    pub unsafe fn write_values(&self, bytes: &[u8]) {
        // SAFETY: the caller's.
        self.values.iter().for_each(|buffer| unsafe { buffer.write(bytes) });
    }
}

/// A command buffer, and what it was made for.
pub(super) struct Recording {
    pub commands: Arc<Pooled<vk::CommandBuffer>>,
    pub bindings: Arc<Bindings>,
    pub constants: Constants,
    pub is_timed: bool,
    pub last_use: Ticket,
}

/// The recordings of one list of commands, with the one that was submitted last at the back.
pub(super) type RecordingCache = Mutex<VecDeque<Recording>>;
