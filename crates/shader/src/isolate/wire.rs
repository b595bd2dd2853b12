//! The messages between a caller and a worker: each is its length, then a value in postcard's format.
//!
//! A new worker sends [`GREETING`]. The caller sends a [`Call`]. The worker sends [`Reply::Include`] any number of
//! times, each answered with an [`Inclusion`], and then [`Reply::Done`].

use std::io::{self, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::call::{Limits, Request};

/// The first line that a worker writes. The messages of another version may differ.
pub(super) const GREETING: &str = concat!("Drypoint shader worker ", env!("CARGO_PKG_VERSION"), "\n");

/// Reserved values of a message's length. A worker's signal handler sends one in place of its reply.
pub(super) const OUT_OF_TIME: u64 = u64::MAX;
pub(super) const OUT_OF_MEMORY: u64 = u64::MAX - 1;

/// What a worker is to do.
#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    /// Work to do first, which does not count against the limits.
    pub preparation: Option<Request>,
    pub request: Request,
    pub limits: Limits,
    pub input_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Include { name: String, depth: usize },
    Done(Vec<u8>),
}

/// The text of a header, and the limits as it has raised them.
#[derive(Serialize, Deserialize)]
pub(super) struct Inclusion {
    pub text: Option<String>,
    pub limits: Limits,
}

/// The reason why no message arrived.
pub(super) enum ReadFailure {
    Closed,
    OutOfTime,
    OutOfMemory,
}

impl From<io::Error> for ReadFailure {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("the values of tasks have lengths that are known in advance")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(io::Error::other)
}

/// The bytes to write for one message.
pub(super) fn message(value: &impl Serialize) -> Vec<u8> {
    let body = encode(value);
    [&(body.len() as u64).to_le_bytes(), &body[..]].concat()
}

pub(super) fn receive<T: DeserializeOwned>(reader: &mut impl Read) -> Result<T, ReadFailure> {
    let mut prefix = [0; _];
    reader.read_exact(&mut prefix)?;
    match u64::from_le_bytes(prefix) {
        OUT_OF_TIME => Err(ReadFailure::OutOfTime),
        OUT_OF_MEMORY => Err(ReadFailure::OutOfMemory),
        length => {
            let mut body = Vec::new();
            reader.take(length).read_to_end(&mut body)?;
            Ok(decode(&body)?)
        }
    }
}
