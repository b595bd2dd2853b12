//! The limits on a call to a library, and the ways in which it can fail.

use std::hash::Hash;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::CacheKey;

/// Gives the text of a header from its name and depth (one for the main text's includes), or `None` to fail.
pub(crate) type Includer<'i> = &'i mut dyn FnMut(&str, usize) -> Option<String>;

/// The reason why a library returned no result. It displays as what the library did.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("crashed")]
    Crashed,
    #[error("passed its limit of {:.1} s of CPU time", limit.as_secs_f64())]
    Time { limit: Duration },
    #[error("passed its limit of {} MiB of memory", limit >> 20)]
    Memory { limit: usize },
    #[error("gave no answer in {:.0} s", limit.as_secs_f64())]
    NoAnswer { limit: Duration },
    #[error("cannot run in the worker {0}")]
    NoWorker(String),
}

impl Fault {
    /// The cause, for an error whose message has named the job.
    pub fn of_the_library(self) -> String {
        format!("the library {self}")
    }
}

/// How the limits grow with the size of the input.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    seconds: f64,
    /// The time limit grows by one second for each this many bytes of input.
    bytes_a_second: f64,
    /// The fraction of the full limits that this call gets.
    share: f64,
}

impl Budget {
    /// For glslang and the disassembler, which take a millisecond or so for a usual shader.
    pub const TEXT: Self = Self { seconds: 2.0, bytes_a_second: 16384.0, share: 1.0 };
    /// For the validator, the optimiser and the decompiler, whose time grows faster than the module.
    pub const MODULE: Self = Self { seconds: 5.0, bytes_a_second: 2048.0, share: 1.0 };

    /// A reduced budget. It is still far more than a valid input needs, but an input that would pass the full limit
    /// uses it up quickly.
    pub fn for_a_probe(self) -> Self {
        Self { share: self.share / 16.0, ..self }
    }

    pub fn limits(self, input_bytes: usize) -> Limits {
        const BASE_BYTES: f64 = (1 << 30) as f64;
        /// A kibibyte of stack, and as much again for the tree.
        const BYTES_PER_INPUT_BYTE: f64 = 2048.0;
        /// A debug build does not optimise the libraries either.
        const SLOWNESS: f64 = if cfg!(debug_assertions) { 10.0 } else { 1.0 };
        /// A worker must also start and be prepared, and may get a small part of a busy machine.
        const BASE_WAIT: Duration = Duration::from_secs(30);
        const WAIT_PER_CPU_TIME: u32 = 20;
        let input_bytes = input_bytes as f64;
        let time = Duration::from_secs_f64((self.seconds + input_bytes / self.bytes_a_second) * self.share * SLOWNESS);
        Limits {
            time,
            memory: ((BASE_BYTES + input_bytes * BYTES_PER_INPUT_BYTE) * self.share) as usize,
            wait: BASE_WAIT + time * WAIT_PER_CPU_TIME,
        }
    }
}

/// The limits on one call.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Limits {
    /// CPU time.
    pub time: Duration,
    /// Bytes of new memory.
    pub memory: usize,
    /// How long the caller waits for a reply, by the clock. It ends a worker that is stopped or cannot watch itself.
    pub wait: Duration,
}

/// The name of a task, and its encoded input.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub task: String,
    pub input: Vec<u8>,
}

/// Slow work whose effect many calls share. Each worker does it once, outside the limits of any call.
pub(crate) struct Preparation {
    pub key: CacheKey,
    pub request: Request,
}

impl Preparation {
    /// Preparations with equal keys must have the same effect.
    pub fn new(key: &impl Hash, request: Request) -> Self {
        Self { key: CacheKey::new(key), request }
    }
}

/// The settings of one call: its budget, its preparation and its include callback.
pub(crate) struct CallSettings<'a> {
    pub budget: Budget,
    /// It grows by each header that is included.
    pub input_bytes: usize,
    pub preparation: Option<Preparation>,
    /// Answers the work's includer, in the caller's process.
    pub includer: Option<Includer<'a>>,
}

impl CallSettings<'_> {
    pub fn new(budget: Budget, input_bytes: usize) -> Self {
        Self { budget, input_bytes, preparation: None, includer: None }
    }

    pub fn for_module(words: &[u32]) -> Self {
        Self::new(Budget::MODULE, size_of_val(words))
    }

    pub fn limits(&self) -> Limits {
        self.budget.limits(self.input_bytes)
    }

    pub fn include(&mut self, name: &str, depth: usize) -> Option<String> {
        self.includer.as_mut()?(name, depth).inspect(|text| self.input_bytes += text.len())
    }
}
