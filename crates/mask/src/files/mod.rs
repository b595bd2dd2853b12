//! Masks in files.

mod dataset;
mod write;

pub use dataset::Dataset;
pub use write::{Content, FileError, is_png, write};
