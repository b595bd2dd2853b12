//! From polygons that may overlap and cross themselves to outlines whose signed area is their coverage.

mod crowd;
mod overlay;
pub mod rings;
mod simple;
mod star;
pub mod tiles;
