//! Tests of the file formats through their public interface.

mod batch;
mod features;
mod file;
mod npy;
mod picture;
mod png;
mod svg_limits;
mod svg_links;
