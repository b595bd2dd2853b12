//! Streams, which run only as far as something waits for.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Fault;
use crate::driver::{Driver, Object};
use crate::memory::Source;
use crate::ptx::{self, Launch, Module};

/// A place in a stream: the end of its first `count` operations.
#[derive(Clone, Copy)]
pub struct Mark {
    pub stream: usize,
    pub count: u64,
}

#[derive(Clone)]
pub enum Operation {
    Launch(Launch),
    Copy {
        to: u64,
        from: u64,
        size: usize,
    },
    Fill {
        to: u64,
        word: u32,
        count: usize,
    },
    Allocate(u64),
    Free(u64),
    Wait(Mark),
    /// An event is recorded here.
    Signal,
}

#[derive(Default)]
pub struct Stream {
    pub device: usize,
    queued: VecDeque<Operation>,
    finished: u64,
}

impl Stream {
    pub fn new(device: usize) -> Self {
        Self { device, ..Self::default() }
    }

    pub fn will_run(&self, module: &Arc<Module>) -> bool {
        self.queued.iter().any(|it| matches!(it, Operation::Launch(launch) if Arc::ptr_eq(&launch.module, module)))
    }
}

impl Driver {
    pub fn enqueue(&mut self, stream: usize, operation: Operation) -> Mark {
        self.streams[stream].queued.push_back(operation);
        self.end_of(stream)
    }

    pub fn end_of(&self, stream: usize) -> Mark {
        Mark { stream, count: self.streams[stream].finished + self.streams[stream].queued.len() as u64 }
    }

    pub fn has_reached(&self, mark: Mark) -> bool {
        self.streams[mark.stream].finished >= mark.count
    }

    /// What the host's wait for `mark` does.
    pub fn synchronise(&mut self, mark: Mark) -> Result<(), Fault> {
        self.run_to(mark)?;
        for (_, object) in self.objects.values_mut() {
            if let Object::Pool(pool) = object {
                pool.trim();
            }
        }
        Ok(())
    }

    pub fn synchronise_device(&mut self, device: usize) -> Result<(), Fault> {
        for stream in 0..self.streams.len() {
            if self.streams[stream].device == device && !self.streams[stream].queued.is_empty() {
                self.synchronise(self.end_of(stream))?;
            }
        }
        Ok(())
    }

    fn run_to(&mut self, mark: Mark) -> Result<(), Fault> {
        while !self.has_reached(mark) {
            let operation = self.streams[mark.stream].queued.pop_front().ok_or("streams wait for one another")?;
            self.run(operation)?;
            self.streams[mark.stream].finished += 1;
        }
        Ok(())
    }

    fn run(&mut self, operation: Operation) -> Result<(), Fault> {
        match operation {
            Operation::Launch(launch) => ptx::run(&launch, &mut self.memory)?,
            Operation::Copy { to, from, size } => {
                if to.abs_diff(from) < size as u64 {
                    return Err("a copy overlaps itself".into());
                }
                let bytes = self.memory.bytes(from, size)?.to_vec();
                self.memory.bytes(to, size)?.copy_from_slice(&bytes);
            }
            Operation::Fill { to, word, count } => {
                if !to.is_multiple_of(size_of_val(&word) as u64) {
                    return Err(format!("a fill starts at the misaligned address {to:#x}"));
                }
                self.memory.bytes(to, count * size_of_val(&word))?.as_chunks_mut().0.fill(word.to_le_bytes());
            }
            Operation::Allocate(address) => {
                self.memory.allocations.get_mut(&address).ok_or("memory is freed before it is allocated")?.is_ready =
                    true;
            }
            Operation::Free(address) => self.free(address)?,
            Operation::Wait(mark) => self.run_to(mark)?,
            Operation::Signal => {}
        }
        Ok(())
    }

    pub fn free(&mut self, address: u64) -> Result<(), Fault> {
        let freed = self.memory.allocations.remove(&address).ok_or(format!("{address:#x} is not allocated"))?;
        if let Source::Pool(handle) = freed.source
            && let Some((_, Object::Pool(pool))) = self.objects.get_mut(&handle)
        {
            pool.used -= freed.size;
        }
        Ok(())
    }
}
