//! The Rust examples of the README and the manual, as doctests.

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/cuda-and-cpu.md")]
mod cuda_and_cpu {}

#[doc = include_str!("../../../docs/drawing.md")]
mod drawing {}

#[doc = include_str!("../../../docs/gpu-drawing.md")]
mod gpu_drawing {}

#[doc = include_str!("../../../docs/kernels.md")]
mod kernels {}

#[doc = include_str!("../../../docs/masks.md")]
mod masks {}

#[doc = include_str!("../../../docs/scenes.md")]
mod scenes {}

#[doc = include_str!("../../../docs/shaders.md")]
mod shaders {}

#[doc = include_str!("../../../docs/zonal.md")]
mod zonal {}
