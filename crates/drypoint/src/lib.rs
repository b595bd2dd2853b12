//! A headless GPU toolkit: draw paths and SVG, run compute kernels, inspect shaders.

#![forbid(unsafe_code)]

pub use drypoint_formats as formats;
