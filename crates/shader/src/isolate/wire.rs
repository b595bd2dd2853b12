//! The messages between a caller and a worker: each is its length, then a value in postcard's format.
//!
//! The caller sends a [`Call`] and its input. The worker sends [`Reply::Include`] any number of times, each answered
//! with new limits and a text, and then [`Reply::Done`].

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::terms::Limits;

/// Lengths that no message has. A worker's signal handler sends one in place of its reply.
pub(super) const OUT_OF_TIME: usize = usize::MAX;
pub(super) const OUT_OF_MEMORY: usize = usize::MAX - 1;

/// What a worker is to do. It is a fork of the caller, so functions have the same addresses in both.
#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    /// The address of the instance of `worker::answer` for the work's types.
    pub answer: usize,
    /// The address of the work.
    pub work: usize,
    pub limits: Limits,
    pub input_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply<O> {
    Include { name: String, depth: usize },
    Done(O),
}

/// Why no message came.
pub(super) enum Silence {
    Closed,
    OutOfTime,
    OutOfMemory,
}

impl From<io::Error> for Silence {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}

/// One end of a worker's socket.
pub(super) struct Channel(BufReader<UnixStream>);

impl Channel {
    pub fn new(socket: UnixStream) -> Self {
        Self(BufReader::new(socket))
    }

    pub fn socket(&self) -> &UnixStream {
        self.0.get_ref()
    }

    pub fn send(&self, value: &impl Serialize) -> io::Result<()> {
        const PREFIX: usize = size_of::<usize>();
        let mut message = postcard::to_extend(value, vec![0; PREFIX]).map_err(io::Error::other)?;
        let length = message.len() - PREFIX;
        message[..PREFIX].copy_from_slice(&length.to_ne_bytes());
        self.socket().write_all(&message)
    }

    pub fn receive_bytes(&mut self) -> Result<Vec<u8>, Silence> {
        let (mut prefix, mut bytes) = ([0; _], Vec::new());
        self.0.read_exact(&mut prefix)?;
        match usize::from_ne_bytes(prefix) {
            OUT_OF_TIME => Err(Silence::OutOfTime),
            OUT_OF_MEMORY => Err(Silence::OutOfMemory),
            length => Ok(self.0.by_ref().take(length as u64).read_to_end(&mut bytes).map(|_| bytes)?),
        }
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Silence> {
        postcard::from_bytes(&self.receive_bytes()?).map_err(|_| Silence::Closed)
    }
}
