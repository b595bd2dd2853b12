//! Polygons to masks, exact to 0.001 of a pixel's area whatever the input.
//!
//! The engines measure signed area in `f32`, which is exact for an outline that does not overlap itself and lies near
//! the origin. So each shape is made into such outlines, in `f64`:
//!
//! 1. Its `rings` are moved onto the `grid`.
//! 2. If it is `simple`, as most are, its rings are only turned the right way.
//! 3. It is clipped into `tiles`, in which the `overlay` resolves it if it was not simple.
//! 4. For a mask by pixel centre or by touch, its edges `snap` to the borders of pixels.
//! 5. The CPU engine `fill`s each tile, or the GPU engine an `atlas` of them.
//!
//! ```
//! use drypoint_mask::{Grid, Job, Masker};
//! use drypoint_scene::Polygons;
//!
//! let mut polygons = Polygons::new();
//! polygons.push([(0.0, 0.0), (1.5, 0.0), (1.5, 1.0), (0.0, 1.0)])?;
//! polygons.push([(1.25, 0.0), (1.25, 1.0), (1.75, 1.0), (1.75, 0.0)])?;
//! let grid = Grid::new(2, 1)?;
//!
//! let mut masker = Masker::default();
//! assert_eq!(masker.stack::<f32>(&Job::new(&polygons, &grid))?, [1.0, 0.5, 0.0, 0.5]);
//! assert_eq!(masker.union::<f32>(&Job::new(&polygons, &grid))?, [1.0, 0.75]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
pub mod features;
mod files;
#[cfg(feature = "gpu")]
mod gpu;
mod grid;
mod job;
mod masker;
mod outline;
mod precision;

pub use drypoint_raster::cpu::area::Sample;
pub use error::Error;
pub use files::{Content, Dataset, FileError, Label, is_png, write};
pub use grid::Grid;
pub use job::{Job, Rule};
pub use masker::{Masker, Sparse};

#[cfg(feature = "gpu")]
#[doc(hidden)]
pub use gpu::kernel::recipes;
