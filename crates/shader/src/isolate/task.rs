//! A call to a library, under a name by which a worker can find it.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::{Includer, Request};
use super::wire;
use crate::{constructors, stack};

/// Work that can be done in a worker. Each task must be in the list that `run_worker` serves.
pub(crate) struct Task<I, O> {
    name: &'static str,
    work: fn(I, Includer<'_>) -> O,
}

impl<I: Serialize, O> Task<I, O> {
    pub const fn new(name: &'static str, work: fn(I, Includer<'_>) -> O) -> Self {
        Self { name, work }
    }

    /// What asks a worker to do this task on `input`.
    pub fn request(&self, input: &I) -> Request {
        Request { task: self.name.into(), input: wire::encode(input) }
    }

    pub(super) fn run_here(&self, input_bytes: usize, input: I, includer: Includer<'_>) -> O {
        constructors::run();
        stack::with_stack_for(input_bytes, || (self.work)(input, includer))
    }
}

/// A [`Task`] of any types, as a worker sees it.
pub(crate) trait AnyTask: Sync {
    fn name(&self) -> &'static str;

    /// Does the work on an encoded input, and returns the encoded output.
    fn answer(&self, input_bytes: usize, input: &[u8], includer: Includer<'_>) -> io::Result<Vec<u8>>;
}

impl<I: Serialize + DeserializeOwned, O: Serialize> AnyTask for Task<I, O> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn answer(&self, input_bytes: usize, input: &[u8], includer: Includer<'_>) -> io::Result<Vec<u8>> {
        Ok(wire::encode(&self.run_here(input_bytes, wire::decode(input)?, includer)))
    }
}
