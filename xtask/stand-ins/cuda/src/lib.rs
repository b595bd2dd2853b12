//! A stand-in for `libcuda.so.1`, so that tests execute Drypoint's driver calls and its PTX text with no GPU.
//!
//! It follows NVIDIA's documents for the driver API and for PTX, and shares no code with Drypoint. It models neither
//! time nor weak memory, so a run on it is never a run on a GPU. Wherever the documents leave room, it takes the
//! choice that is most likely to expose a fault:
//!
//! - A stream runs only when something waits for it.
//! - New memory holds a poison pattern, and the host cannot read device memory.
//! - A block's threads run one by one, last first, each until it must wait for another.
//!
//! What is undefined on a GPU ends the process with a message: an access that is misaligned or outside its allocation,
//! a read of an unset register, a wrong mask of lanes, a deadlock, a call with no context, a dead handle, a module
//! that is unloaded in flight, and an object that outlives its context.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `CUDA_STAND_IN_DEVICES=2` | The number of devices; 1 by default |
//! | `CUDA_STAND_IN_FAIL=cuInit:100` | That function always returns that code |
//!
//! Tests may also call `standInCount`. `scripts/with-driver cuda COMMAND` runs a command on the stand-in.

#[allow(unsafe_code, reason = "it is a driver's C interface")]
mod api;
mod driver;
#[allow(unsafe_code, reason = "pinned memory is shared with the caller")]
mod memory;
mod ptx;
mod stream;

/// What the caller did that a real driver does not define.
type Fault = String;
