//! Runs GLSL, WGSL and SPIR-V kernels on any device, with no display and nothing to install but a driver.
//!
//! ```
//! use drypoint_device::{Arguments, Device, Grid, Program};
//!
//! const SAXPY: &str = "#version 450
//!     layout(local_size_x = 64) in;
//!     readonly buffer X { float x[]; };
//!     buffer Y { float y[]; };
//!     uniform float a;
//!     void main() { uint i = gl_GlobalInvocationID.x; y[i] += a * x[i]; }";
//!
//! let device = Device::open("auto")?;
//! let saxpy = device.kernel(&Program::compute(SAXPY)?)?;
//! let (x, y) = (device.tensor(&[1.0_f32, 2.0, 3.0])?, device.tensor(&[10.0_f32; 3])?);
//! saxpy.run(Grid::size([3]), &Arguments::new().set("a", 2.0).set("x", &x).set("y", &y))?;
//! assert_eq!(y.to_vec::<f32>()?, [12.0, 14.0, 16.0]);
//! # Ok::<(), drypoint_device::Error>(())
//! ```
//!
//! A [`Program`] is a shader and its interface, and a [`Kernel`] is a program built for one [`Device`]. [`Commands`]
//! record work that can be submitted many times. A [`Job`] runs a program on arrays in host memory, and chooses the
//! device.
//!
//! Making a program needs the `compiler` feature, which is on by default and needs a C++ compiler to build. Without it,
//! a device runs only Drypoint's built-in kernels, for drawing and masks.
//!
//! Every back end guarantees the following:
//!
//! - Work runs in the order in which it is submitted, with barriers wherever one step depends on another.
//! - Arguments, ranges and limits are checked before anything reaches a driver, and a kernel's out-of-range accesses
//!   stay inside its own arguments.
//! - Every object frees itself when dropped, in any order and from any thread, even while the device is using it.

#![cfg_attr(
    not(feature = "compiler"),
    allow(dead_code, unused_imports, reason = "some helpers serve only the caller's own kernels")
)]

mod activity;
mod api;
mod arguments;
mod backend;
mod batch;
mod bind;
mod buffer;
#[doc(hidden)]
pub mod built_in;
mod choose;
mod commands;
mod copier;
mod cpu;
mod cuda;
mod cuda_interop;
mod device;
mod dimension;
mod driver;
mod element;
mod error;
mod format;
mod fragment;
mod gl;
mod handle;
#[cfg(feature = "compiler")]
mod host;
mod info;
mod kernel;
mod loop_cap;
mod lowered;
mod memory;
mod options;
mod pool;
mod program;
mod queue;
mod region;
mod selector;
mod staged_texture;
mod staging_ring;
#[cfg(feature = "compiler")]
mod strided;
mod sync;
mod tensor;
mod texture;
mod transfer;
mod variants;
mod vulkan;
mod workspace;
mod zeros;

pub use activity::Activity;
pub use api::Api;
pub use arguments::{Argument, Arguments};
pub use buffer::Buffer;
pub use choose::Workload;
pub use commands::{Commands, Pending, Step};
pub use cuda_interop::CudaInterop;
pub use device::{Device, DriverShader};
pub use dimension::Dimension;
pub use driver::validation_messages;
pub use drypoint_lower as lower;
pub use drypoint_lower::{Suppression, TextureFilter, TextureSampling, Wrap};
#[cfg(feature = "compiler")]
pub use drypoint_shader as shader;
pub use element::{Element, Number, Primitive};
pub use error::{ArgumentFault, Error, Result};
pub use format::{Channel, TextureFormat};
pub use half::f16;
#[cfg(feature = "compiler")]
pub use host::{Array, Job, Outcome, Record, Timings};
pub use info::{DeviceInfo, Gpu, Inventory, Limits, Listed, Unavailable, Vendor};
pub use kernel::{Grid, Kernel};
pub use options::{Options, Printer};
#[cfg(feature = "compiler")]
pub use program::specialize;
pub use program::{Interface, Parameter, ParameterKind, Program};
pub use region::Region;
pub use selector::{DeviceId, Selector};
#[cfg(feature = "compiler")]
pub use strided::Strided;
pub use tensor::Tensor;
pub use texture::Texture;
pub use workspace::Workspace;
