//! The name of the device to draw on.

use std::str::FromStr;

/// The device to draw on. It is parsed from `auto`, `cpu`, or a device's name such as `cuda` or `vulkan:1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// Uses a GPU if that would finish sooner, counting the time to open it. Otherwise uses the CPU.
    #[default]
    Auto,
    /// Uses the CPU renderer.
    Cpu,
    /// Uses the GPU renderer on this device, and never falls back to another.
    Device(drypoint_device::DeviceId),
}

/// A name that could not be parsed as a [`Choice`].
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a device: give auto, cpu, cuda, vulkan, gl or gles, with an optional :INDEX")]
pub struct UnknownDevice(String);

impl FromStr for Choice {
    type Err = UnknownDevice;

    fn from_str(name: &str) -> Result<Self, UnknownDevice> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" | "cpu:0" => Ok(Self::Cpu),
            _ if let Ok(drypoint_device::Selector::Device(id)) = name.parse() => Ok(Self::Device(id)),
            _ => Err(UnknownDevice(name.into())),
        }
    }
}
