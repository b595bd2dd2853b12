//! The names of devices.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::{Api, Error};

/// One device: `vulkan:0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceId {
    /// The back end.
    pub api: Api,
    /// The index among that API's devices. GPUs come before software drivers.
    pub index: usize,
}

impl fmt::Display for DeviceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{}:{}", self.api, self.index))
    }
}

impl Serialize for DeviceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A choice of device. It is parsed from `vulkan`, `vulkan:1` or `auto`. An empty name means `auto`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selector {
    /// Chooses a device that suits the job.
    #[default]
    Auto,
    /// Uses exactly this device.
    Device(DeviceId),
}

impl From<DeviceId> for Selector {
    fn from(id: DeviceId) -> Self {
        Self::Device(id)
    }
}

/// The API's first device.
impl From<Api> for Selector {
    fn from(api: Api) -> Self {
        Self::Device(DeviceId { api, index: 0 })
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.is_empty() || text.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        let (name, index) = text.split_once(':').unwrap_or((text, "0"));
        let api = Api::ALL.into_iter().find(|api| api.name().eq_ignore_ascii_case(name));
        let id = api.zip(index.parse().ok()).map(|(api, index)| DeviceId { api, index });
        id.map(Self::Device).ok_or_else(|| Error::Selector(text.into()))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.pad("auto"),
            Self::Device(id) => id.fmt(formatter),
        }
    }
}
