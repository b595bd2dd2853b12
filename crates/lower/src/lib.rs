//! Runs SPIR-V compute shaders without a graphics driver: as PTX on CUDA, and in an interpreter on the CPU.
//!
//! [`Kernel::new`] *lowers* (translates) an entry point to a small scalar intermediate representation, the IR. That
//! step handles all of SPIR-V's semantics: layouts, bounds checks, narrow types, images, `GLSL.std.450` and the lane
//! masks of subgroup operations. The IR has two thin consumers, the PTX printer ([`Kernel::ptx`]) and the interpreter
//! ([`Program`]), so running a kernel on any CPU tests nearly all of what a GPU would run. With [`Options::sanitise`],
//! the interpreter also reports faults such as data races and indices out of range.
//!
//! - The module must have passed SPIR-V's validator.
//! - An index out of range never accesses memory outside its variable or buffer.
//! - Subgroups have 32 lanes, unless the interpreter is asked for another number. Divergent lanes reconverge as early
//!   as the shader's structure allows.
//!
//! ```
//! use std::sync::atomic::{AtomicU32, Ordering};
//! use drypoint_lower::{Dispatch, Kernel, Memory, Options, Program, PtxVariant};
//!
//! let glsl = "#version 450
//!     layout(local_size_x = 4) in;
//!     buffer Squares { uint squares[]; };
//!     void main() { uint i = gl_GlobalInvocationID.x; squares[i] = i * i; }";
//! let source = drypoint_shader::Source::new("squares.comp", glsl);
//! let module = drypoint_shader::compile(&source, &Default::default())?.module;
//! let kernel = Kernel::new(&module, Options::default())?;
//! assert!(kernel.ptx(PtxVariant::default()).contains("st.global.u32"));
//!
//! let squares = [0; 4].map(AtomicU32::new);
//! Program::new(kernel).run(&Dispatch {
//!     groups: [1, 1, 1],
//!     buffers: &[Memory::new(&squares, 16)],
//!     push_constants: &[],
//!     threads: std::thread::available_parallelism()?,
//!     step_limit: None,
//!     cancel: None,
//!     printed: None,
//! })?;
//! assert_eq!(squares.map(|word| word.load(Ordering::Relaxed)), [0, 1, 4, 9]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod dispatch;
mod error;
mod front;
mod image;
mod interpreter;
mod ir;
mod kernel;
mod lanes;
mod lowering;
mod options;
mod passes;
mod print;
mod ptx;
mod sanitiser;

pub use dispatch::{Dispatch, Memory, SANITISED_STEP_LIMIT, STEP_LIMIT};
pub use error::Error;
pub use image::{Encoding, IMAGE_SIZE_BYTES, ImageBinding, TexelFormat, TextureFilter, TextureSampling, Wrap};
pub use interpreter::{Program, RunError};
pub use ir::{MemoryKind, SUBGROUP_SIZE};
pub use kernel::{
    BufferBinding, Kernel, LaunchError, Location, MAX_BUFFERS, MAX_INVOCATIONS, MAX_LOCAL_MEMORY,
    MAX_PUSH_CONSTANT_SIZE, MAX_SHARED_MEMORY,
};
pub use options::{Options, SUBGROUP_SIZES};
pub use print::{MAX_PRINTED_BYTES, Printed};
pub use ptx::{PTX_ENTRY, PtxArguments, PtxBuffer, PtxVariant};
pub use sanitiser::{BadSuppression, Fault, FaultKind, Invocation, MemoryAccess, Report, Suppression};
