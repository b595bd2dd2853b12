//! Geometry in; masks, labels, run lengths and zonal statistics out.
//!
//! [`features`] reads files and objects into a batch of polygons, and a [`MaskJob`] puts those on a [`PixelGrid`]. A [`Masker`]
//! then goes one of two ways:
//!
//! - **Dense coverage** is filled by the drawing engines, which measure signed area in `f32`. That is exact for an
//!   `outline` that does not overlap itself and lies near the origin, so each shape is first resolved and cut into such
//!   tiles, in `f64`. The result is within 0.001 of a pixel's area whatever the input.
//! - **Everything else** is made from the runs of pixels that `scan` finds in `f64`: binary masks, [`Labels`],
//!   [`Sparse`] lists of cells, COCO's run lengths and [`zonal`] statistics.
//!
//! No result depends on the number of threads.
//!
//! ```
//! use drypoint_mask::{MaskJob, Masker, PixelGrid};
//! use drypoint_scene::Polygons;
//!
//! let mut polygons = Polygons::new();
//! polygons.push([(0.0, 0.0), (1.5, 0.0), (1.5, 1.0), (0.0, 1.0)])?;
//! polygons.push([(1.25, 0.0), (1.25, 1.0), (1.75, 1.0), (1.75, 0.0)])?;
//! let grid = PixelGrid::new(2, 1)?;
//!
//! let mut masker = Masker::default();
//! assert_eq!(masker.stack::<f32>(&MaskJob::new(&polygons, &grid))?, [1.0, 0.5, 0.0, 0.5]);
//! assert_eq!(masker.union::<f32>(&MaskJob::new(&polygons, &grid))?, [1.0, 0.75]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod encode;
mod error;
pub mod features;
mod files;
#[cfg(feature = "gpu")]
mod gpu;
mod grid;
mod job;
mod labels;
mod masker;
mod number;
mod outline;
mod precision;
mod scan;
mod sparse;
mod warning;
pub mod zonal;

pub use drypoint_raster::cpu::area::CoverageSample;
pub use error::Error;
pub use files::{Content, Dataset, FileError, is_png, write};
pub use grid::PixelGrid;
pub use job::{MaskJob, Rule};
pub use labels::{Background, LabelOptions, Labels, Merge, Value};
pub use masker::Masker;
pub use number::CellValue;
pub use sparse::Sparse;
pub use warning::{Items, Warning};

#[cfg(feature = "gpu")]
#[doc(hidden)]
pub use gpu::kernel::recipes;
