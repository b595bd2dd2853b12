//! Tests of the file formats through their public interface.

mod file;
mod npy;
mod png;
