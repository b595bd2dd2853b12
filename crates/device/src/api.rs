//! The back ends, by name.

use std::fmt;

use serde::{Serialize, Serializer};

/// A back end: the API through which a device is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// NVIDIA's driver API.
    Cuda,
    /// Vulkan 1.1 or later.
    Vulkan,
    /// OpenGL 3.3 or later, through EGL.
    Gl,
    /// OpenGL ES 3.0 or later, through EGL.
    Gles,
    /// The interpreter, which needs no driver.
    Cpu,
}

impl Api {
    /// Every API, in the order in which `auto` looks for a GPU.
    pub const ALL: [Self; 5] = [Self::Cuda, Self::Vulkan, Self::Gl, Self::Gles, Self::Cpu];

    /// The name that selects it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Vulkan => "vulkan",
            Self::Gl => "gl",
            Self::Gles => "gles",
            Self::Cpu => "cpu",
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Api {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
