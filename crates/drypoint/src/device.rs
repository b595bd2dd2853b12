//! Running GLSL, WGSL and SPIR-V kernels on CUDA, Vulkan, OpenGL or the CPU.
//!
//! A [`Program`] is a compiled shader, and a [`Kernel`] is a program that has been built for one [`Device`]. Kernels
//! work on [`Buffer`]s, [`Tensor`]s and [`Texture`]s. [`Commands`] record work so that it can be submitted many times.
//! A `Job` runs a program on arrays in host memory, and chooses the device. Making a program needs the `shaders` feature.
//!
//! These hold on every device:
//!
//! - Work runs in the order in which it is given, with barriers wherever one step depends on another.
//! - Arguments, ranges and limits are checked before anything reaches a driver.
//! - Every object frees itself when it is dropped, in any order and on any thread, even while the device is using it.

pub use drypoint_device::{
    Activity, Api, Argument, ArgumentFault, Arguments, Buffer, Channel, Commands, CudaInterop, Device, DeviceId,
    DeviceInfo, Dimension, DriverShader, Element, Error, Gpu, Grid, Interface, Inventory, Kernel, Limits, Listed,
    Number, Options, Parameter, ParameterKind, Pending, Primitive, Printer, Program, Region, Result, Selector, Step,
    Suppression, Tensor, Texture, TextureFilter, TextureFormat, TextureSampling, Unavailable, Vendor, Workload,
    Workspace, Wrap, validation_messages,
};
#[cfg(feature = "shaders")]
pub use drypoint_device::{Array, Job, Outcome, Record, Strided, Timings};

/// What the CPU device reports about a faulty kernel, in [`Error::Run`]. [`Options::check`] turns on most checks.
pub mod sanitiser {
    pub use drypoint_device::lower::{
        BadSuppression, Fault, FaultKind, Invocation, Location, MemoryAccess, MemoryKind, Report, RunError,
    };
}
