//! A headless GPU toolkit: draw paths and SVG, run compute kernels, inspect shaders.

#![forbid(unsafe_code)]

#[cfg(feature = "gpu")]
pub mod shader_files;

pub use drypoint_formats as formats;
#[cfg(feature = "gpu")]
pub use drypoint_shader as shader;
