//! Tests of the file formats through their public interface.

mod batch;
mod file;
mod npy;
mod picture;
mod png;
