//! Why a module cannot be lowered.

use drypoint_spirv::Id;

/// Why a module cannot be lowered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Module(#[from] drypoint_spirv::Error),
    #[error(
        "the module has no compute entry point{}",
        name.as_ref().map_or(String::new(), |name| format!(" named `{name}`"))
    )]
    NoEntryPoint { name: Option<String> },
    #[error("the kernel uses {feature}, which the cuda and cpu devices do not have")]
    Unsupported { feature: String },
    #[error("the options give no valid format for the image with id {id}")]
    UnboundImage { id: Id },
    #[error("the subgroup size is {size}, and must be 4, 8, 16, 32 or 64")]
    SubgroupSize { size: u32 },
    #[error("the number of {what} is {needed}, past the limit of {limit}")]
    Limit { what: &'static str, needed: u64, limit: u64 },
    #[error("the module is not valid: {fault}")]
    Layout { fault: String },
    #[error("the module is not valid: id {id} is not {expected}")]
    Invalid { id: Id, expected: &'static str },
}

impl Error {
    pub(crate) fn unsupported(feature: impl Into<String>) -> Self {
        Self::Unsupported { feature: feature.into() }
    }
}

/// Returns `needed` if it is within `limit`.
pub(crate) fn within(needed: u64, limit: u32, what: &'static str) -> Result<u32, Error> {
    let fitting = u32::try_from(needed).ok().filter(|&needed| needed <= limit);
    fitting.ok_or(Error::Limit { what, needed, limit: limit.into() })
}
