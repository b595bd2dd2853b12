//! PNG files: plain arrays of samples through the `png` crate, and drawings through a parallel encoder.

mod deflate;
mod filter;
pub(crate) mod header;
mod huffman;
mod matches;
mod pixels;
mod shortest;
pub(crate) mod strips;
pub(crate) mod whole;

pub use pixels::{Depth, Error, Pixels};
