//! The errors of this crate.

use std::fmt::Display;

use crate::Api;

/// The result of any call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason why a call failed. Each message names what caused it, and the limit where there is one.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
#[non_exhaustive]
pub enum Error {
    #[error("`{0}` is not a device: give auto, cpu, cuda, vulkan, gl or gles, with an optional :INDEX")]
    Selector(String),
    #[error("{api} is not available: {reason}")]
    Unavailable { api: Api, reason: String },
    #[error("there is no device {api}:{index}; the last is {api}:{}", count - 1)]
    NoSuchDevice { api: Api, index: usize, count: usize },
    #[error("no device can do this:{}", .reasons.iter().map(|reason| format!("\n  {reason}")).collect::<String>())]
    NoDevice { reasons: Vec<String> },
    #[error("the device was opened before this process forked, and works only in the parent")]
    Forked,
    #[cfg(feature = "compiler")]
    #[error(transparent)]
    Shader(#[from] drypoint_shader::Error),
    #[error(transparent)]
    Spirv(#[from] drypoint_spirv::Error),
    #[error("{name} cannot run as a kernel: {reason}")]
    NotAKernel { name: String, reason: String },
    #[error("the device does not support {feature}: {remedy}")]
    Unsupported { feature: String, remedy: String },
    #[error(
        "the driver, {driver}, silently ends a kernel's loops after {iterations} iterations in all, and this kernel has loops: \
         upgrade Mesa, or name the device to run it there all the same"
    )]
    LoopCap { driver: String, iterations: u32 },
    #[error("{what} is {asked}, past the device's limit of {limit}")]
    Limit { what: String, asked: u64, limit: u64 },
    #[error("out of memory: cannot allocate {bytes} bytes{}", .memory.map_or(String::new(), |memory| format!(" on a device with {memory} bytes")))]
    OutOfMemory { bytes: u64, memory: Option<u64> },
    #[error("argument `{name}` {fault}")]
    Argument { name: String, fault: ArgumentFault },
    #[error("the grid is {} x {} x {}, and each axis must be at least 1", .0[0], .0[1], .0[2])]
    EmptyGrid([usize; 3]),
    #[error("{what} {start}..{end} lie outside the {size} that there are")]
    OutOfRange { what: &'static str, start: u128, end: u128, size: usize },
    #[error("{what} is {found}, and must be {expected}")]
    Mismatch { what: &'static str, expected: String, found: String },
    #[error("a {0} of another device was given; copy it through the host")]
    WrongDevice(&'static str),
    #[error("the buffer is in use by `map`")]
    Mapped,
    /// The interpreter met an endless loop, or its sanitiser found faults.
    #[error(transparent)]
    Run(#[from] drypoint_lower::RunError),
    #[error("{call} failed with {code}")]
    Driver { call: &'static str, code: String },
    #[error("the device was lost: {cause}. Its memory is gone; open it again")]
    Lost { cause: &'static str },
    #[error("the driver rejected the {what}:\n{log}\n{numbered_source}")]
    DriverShader { what: String, log: String, numbered_source: String },
}

/// What is wrong with an argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
#[non_exhaustive]
pub enum ArgumentFault {
    #[error("is missing: the kernel needs {expected}")]
    Missing { expected: String },
    #[error("is not one of the kernel's, which are: {}", if known.is_empty() { "none".into() } else { known.join(", ") })]
    Unknown { known: Vec<String> },
    #[error("could be any of: {}", .candidates.join(", "))]
    Ambiguous { candidates: Vec<String> },
    #[error("is given more than once")]
    Repeated,
    #[error("is {found}, but the kernel needs {expected}")]
    Type { expected: String, found: String },
    #[error("has {found} bytes, but the kernel needs at least {needed}")]
    Short { needed: u64, found: u64 },
    #[error("is packed, but the kernel's {layout} has a stride of {stride} bytes: pad the last axis to {padded}")]
    Stride { layout: String, stride: u64, padded: u64 },
    #[error("starts at byte {offset}, and the device needs a multiple of {alignment}")]
    Misaligned { offset: usize, alignment: u64 },
    #[error("overlaps `{other}`, and the kernel writes both, but the two cannot share memory on the device")]
    Overlaps { other: String },
    #[error("is an output, but the kernel can only read it")]
    ReadOnly,
    #[error("has {texels} texels, so it folds into rows of {limit}: the kernel must reach it through {accessor} alone")]
    Folds { texels: usize, limit: u32, accessor: &'static str },
}

impl ArgumentFault {
    pub(crate) fn wrong_type(expected: impl Display, found: impl Display) -> Self {
        Self::Type { expected: expected.to_string(), found: found.to_string() }
    }

    /// The error for the argument `name`.
    pub(crate) fn of(self, name: &str) -> Error {
        Error::Argument { name: name.into(), fault: self }
    }
}

impl Error {
    pub(crate) fn unsupported(feature: impl Display, remedy: impl Display) -> Self {
        Self::Unsupported { feature: feature.to_string(), remedy: remedy.to_string() }
    }

    pub(crate) fn cannot_filter(format: impl Display) -> Self {
        Self::unsupported(format!("linear filtering of {format}"), "use the nearest filter, or 16-bit floats")
    }

    pub(crate) fn mismatch(what: &'static str, expected: impl Display, found: impl Display) -> Self {
        Self::Mismatch { what, expected: expected.to_string(), found: found.to_string() }
    }

    /// Converts a driver's failure to build a kernel into an error about that kernel, so that `auto` tries another
    /// device.
    pub(crate) fn in_building(self, what: &str, log: &str) -> Self {
        match self {
            Self::Driver { .. } => {
                let log = format!("{self}\n{log}").trim_end().into();
                Self::DriverShader { what: what.into(), log, numbered_source: String::new() }
            }
            other => other,
        }
    }

    /// True if the error is specific to the device, so that another device may be able to do the same job.
    pub fn is_particular_to_device(&self) -> bool {
        matches!(
            self,
            Self::Unavailable { .. }
                | Self::Unsupported { .. }
                | Self::LoopCap { .. }
                | Self::Limit { .. }
                | Self::OutOfMemory { .. }
                | Self::DriverShader { .. }
        )
    }
}

/// Returns an error if `asked` is above `limit`.
pub(crate) fn within(what: impl Display, asked: impl TryInto<u64>, limit: impl Into<u64>) -> Result<()> {
    let (asked, limit) = (asked.try_into().unwrap_or(u64::MAX), limit.into());
    if asked <= limit { Ok(()) } else { Err(Error::Limit { what: what.to_string(), asked, limit }) }
}

/// Returns an error unless the range of `count` items from `start` lies within `size`.
pub(crate) fn inside(what: &'static str, start: usize, count: usize, size: usize) -> Result<()> {
    let (start, end) = (start as u128, start as u128 + count as u128);
    if end <= size as u128 { Ok(()) } else { Err(Error::OutOfRange { what, start, end, size }) }
}
