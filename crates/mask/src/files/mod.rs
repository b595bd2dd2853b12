//! Masks in files.

mod dataset;
mod write;

pub use dataset::Dataset;
pub use write::{Content, FileError, Label, is_png, write};
