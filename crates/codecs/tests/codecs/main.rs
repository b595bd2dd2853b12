//! Tests of the file formats through their public interface.

mod batch;
mod encode;
mod file;
mod npy;
mod png;
