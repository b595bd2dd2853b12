//! CUDA, through the driver alone: kernels are lowered to PTX, which the driver compiles.
//!
//! All of a device's work runs in order on one stream, so barriers cost nothing. An event marks each submission's end.

#![allow(unsafe_code)]

mod context;
mod driver;
mod graph;
mod info;
mod interop;
mod memory;
mod pipeline;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use info::list;
pub(crate) use interop::SharedStream;

use crate::backend::{Backend, Command, Place, Replay, Submission};
use crate::handle::Handle;
use crate::memory::{Allocation, Ticket};
use crate::sync::poll;
use crate::{Api, DeviceInfo, Error, Program, Result};
use context::{Context, Current, Event, Stream};
use driver::{call, fetch};
use graph::Graph;
use info::Physical;
use memory::{Heap, address};
use pipeline::Pipeline;

/// Volta: the first GPU whose lanes can wait for one another, as subgroup operations need.
const OLDEST_CAPABILITY: i32 = 7;

pub(crate) fn open(index: usize) -> Result<(DeviceInfo, Box<dyn Backend>)> {
    let device = Physical::new(index)?;
    let (info, [major, minor]) = (device.info()?, device.capability()?);
    if major < OLDEST_CAPABILITY {
        let reason = format!("{} has compute capability {major}.{minor}, and 7.0 is needed; use vulkan", info.name);
        return Err(Error::Unavailable { api: Api::Cuda, reason });
    }
    let context = Context::retain(device)?;
    let current = context.enter()?;
    let stream = Arc::new(Stream::new(&current)?);
    let backend = Cuda {
        heap: Heap::new(&current, stream.clone())?,
        timer: [Event::new(&current, true)?, Event::new(&current, true)?],
        stream,
        in_flight: VecDeque::new(),
        idle_events: Vec::new(),
        finished: 0,
    };
    Ok((info, Box::new(backend)))
}

struct Cuda {
    stream: Arc<Stream>,
    heap: Arc<Heap>,
    /// The start and end of the last timed submission.
    timer: [Event; 2],
    /// The end of each submission after `finished`, in order.
    in_flight: VecDeque<Event>,
    idle_events: Vec<Event>,
    finished: Ticket,
}

impl Backend for Cuda {
    fn allocate(&mut self, size: usize, place: Place) -> Result<Allocation> {
        self.heap.allocate(&self.stream.context.enter()?, size, place)
    }

    fn pipeline(&mut self, program: &Program) -> Result<Handle> {
        Pipeline::new(&self.stream.context.enter()?, program).map(Handle::new)
    }

    fn submit(&mut self, Submission { commands, replay, timed, .. }: Submission<'_>) -> Result<()> {
        let current = self.stream.context.enter()?;
        // Building a graph takes longer than launching its kernels once.
        let replay = replay.filter(|replay| replay.is_repeat && !commands.is_empty());
        let graph = replay.map(|replay| graph(&current, commands, replay)).transpose()?;
        let end = self.idle_events.pop().map_or_else(|| Event::new(&current, false), Ok)?;
        let time = |event: &Event| if timed { event.record(&current, &self.stream) } else { Ok(()) };
        let start = || {
            time(&self.timer[0])?;
            match graph {
                Some(graph) => graph.launch(&current, &self.stream)?,
                None => commands.iter().try_for_each(|command| self.enqueue(&current, command))?,
            }
            time(&self.timer[1])?;
            end.record(&current, &self.stream)
        };
        // The caller assumes that a failed submission never ran, and frees what it used. So wait for any part that did
        // start.
        // SAFETY: the stream is alive, and of the current context.
        start().inspect_err(|_| _ = unsafe { call!(cuStreamSynchronize(self.stream.raw)) })?;
        self.in_flight.push_back(end);
        Ok(())
    }

    fn finished(&mut self) -> Result<Ticket> {
        let mut done = 0;
        let current = self.stream.context.enter()?;
        while self.in_flight.get(done).map_or(Ok(false), |end| end.is_done(&current))? {
            done += 1;
        }
        drop(current);
        self.idle_events.extend(self.in_flight.drain(..done));
        self.finished += done as Ticket;
        Ok(self.finished)
    }

    fn wait(&mut self, ticket: Ticket) -> Result<()> {
        // The driver's own wait spins for as long as the work takes.
        poll(|| self.finished().map(|finished| finished >= ticket))
    }

    fn elapsed(&mut self) -> Result<Option<Duration>> {
        let _current = self.stream.context.enter()?;
        // SAFETY: both events are timed, and have been recorded and reached.
        let milliseconds = unsafe { fetch!(cuEventElapsedTime(_, self.timer[0].raw, self.timer[1].raw)) }?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).ok())
    }
}

impl Cuda {
    fn enqueue(&self, current: &Current<'_>, command: &Command) -> Result<()> {
        let stream = self.stream.raw;
        match command {
            Command::Barrier => Ok(()),
            Command::Dispatch(dispatch) => pipeline::launch(current, dispatch, stream),
            // SAFETY: both spans lie in their blocks, which the queue keeps alive.
            Command::Copy { from, to } => unsafe {
                call!(cuMemcpyAsync(address(to), address(from), from.size, stream))
            },
            // SAFETY: as for a copy.
            Command::Fill { to, word } => unsafe {
                call!(cuMemsetD32Async(address(to), *word, to.size / size_of_val(word), stream))
            },
            Command::Texture(_) => unreachable!("the device makes no textures"),
        }
    }
}

/// The graph of commands that are replayed, with their present values.
fn graph<'a>(current: &Current<'_>, commands: &[Command], replay: &'a mut Replay) -> Result<&'a Graph> {
    let is_stale = replay.kept.is_some() && replay.new_constants;
    let kept = replay.kept.take().map_or_else(|| Graph::new(current, commands).map(Handle::new), Ok)?;
    let graph: &Graph = replay.kept.insert(kept).get();
    if is_stale {
        graph.update(current, commands)?;
    }
    Ok(graph)
}
