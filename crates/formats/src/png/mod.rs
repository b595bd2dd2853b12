//! PNG files.

mod pixels;

pub use pixels::{Depth, Error, Pixels};
