//! The image and array files that Drypoint reads and writes.
//!
//! No input causes a panic, and a failed write never leaves half a file.
//!
//! ```
//! use drypoint_codecs::npy::{Array, Dtype};
//!
//! let array = Array { element: Dtype::U8, shape: vec![2, 2], data: vec![1, 2, 3, 4] };
//! let mut bytes = Vec::new();
//! array.write(&mut bytes)?;
//! assert_eq!(Array::decode(&bytes)?, array);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod alpha;
pub mod batch;
pub mod decode;
pub mod encode;
pub mod file;
pub mod npy;
mod palette;
pub mod png;
pub mod samples;
