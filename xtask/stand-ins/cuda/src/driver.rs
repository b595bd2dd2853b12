//! All that the driver knows: contexts, and the objects that handles stand for.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use crate::Fault;
use crate::memory::{Memory, Pool};
use crate::ptx::Module;
use crate::stream::{Mark, Operation, Stream};

/// Handles up to this one name a default stream.
const PER_THREAD_STREAM: usize = 2;
/// A device's context has this handle plus the device's number. Objects' handles come after all of those.
pub const FIRST_CONTEXT: usize = 0x1000;
const FIRST_OBJECT: usize = 0x2000;

thread_local! {
    /// The devices whose contexts this thread has pushed.
    pub static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

pub enum Object {
    /// An index into [`Driver::streams`].
    Stream(usize),
    Event(Event),
    Pool(Pool),
    /// Its one function has the same handle.
    Module(Arc<Module>),
    Graph(Vec<Node>),
    Executable(Vec<Node>),
}

pub struct Event {
    pub is_timed: bool,
    pub recorded: Option<(Mark, Instant)>,
}

#[derive(Clone)]
pub struct Node {
    pub handle: usize,
    pub dependencies: Vec<usize>,
    pub operation: Operation,
}

#[derive(Default)]
pub struct Driver {
    pub is_initialised: bool,
    /// How many times each device's primary context is retained.
    pub retains: Vec<usize>,
    /// Each with its device.
    pub objects: BTreeMap<usize, (usize, Object)>,
    /// Each device's default stream, and then all others that have ever been made: work outlives a stream's handle.
    pub streams: Vec<Stream>,
    pub memory: Memory,
    /// How many times each function has been called, and under `pool growth` how many times a pool has grown.
    pub counts: HashMap<&'static str, u64>,
    handles: usize,
}

/// Finds the object of one kind that a handle stands for.
macro_rules! object {
    ($driver:expr, $kind:ident, $handle:expr) => {
        match $driver.objects.get_mut(&$handle) {
            Some((_, $crate::driver::Object::$kind(object))) => Ok(object),
            _ => Err(format!("{:#x} is no live {}", $handle, stringify!($kind))),
        }
    };
}
pub(crate) use object;

impl Driver {
    pub fn new(devices: usize) -> Self {
        Self { retains: vec![0; devices], streams: (0..devices).map(Stream::new).collect(), ..Self::default() }
    }

    /// The device whose context is current on this thread.
    pub fn current(&self) -> Result<usize, Fault> {
        let device = CONTEXTS.with_borrow(|stack| stack.last().copied()).ok_or("no context is current")?;
        if self.retains[device] > 0 { Ok(device) } else { Err("the current context has been released".into()) }
    }

    pub fn new_handle(&mut self) -> usize {
        self.handles += 1;
        FIRST_OBJECT + self.handles
    }

    /// Adds an object to the current context.
    pub fn add(&mut self, object: Object) -> Result<usize, Fault> {
        let (device, handle) = (self.current()?, self.new_handle());
        self.objects.insert(handle, (device, object));
        Ok(handle)
    }

    pub fn check_is_current(&self, handle: usize) -> Result<(), Fault> {
        match self.objects.get(&handle) {
            Some(&(device, _)) if device == self.current()? => Ok(()),
            _ => Err(format!("{handle:#x} is no object of the current context")),
        }
    }

    pub fn remove(&mut self, handle: usize) -> Result<(), Fault> {
        self.check_is_current(handle)?;
        self.objects.remove(&handle);
        Ok(())
    }

    /// The index of a stream of the current context.
    pub fn stream(&mut self, handle: usize) -> Result<usize, Fault> {
        if handle <= PER_THREAD_STREAM {
            return self.current();
        }
        self.check_is_current(handle)?;
        object!(self, Stream, handle).copied()
    }

    pub fn release(&mut self, device: usize) -> Result<(), Fault> {
        self.retains[device] = self.retains[device].checked_sub(1).ok_or("the context is not retained")?;
        if self.retains[device] == 0 {
            self.synchronise_device(device)?;
            let objects = self.objects.values().filter(|(owner, _)| *owner == device).count();
            let allocations = self.memory.allocations.values().filter(|it| it.device == device).count();
            if objects + allocations > 0 {
                return Err(format!("{objects} objects and {allocations} allocations outlive their context"));
            }
        }
        Ok(())
    }
}
