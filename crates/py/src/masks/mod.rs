//! Polygons, their masks, and statistics under them.

mod job;
mod labels;
mod lists;
mod polygons;
mod zonal;

pub use job::{MaskJob, run_lengths};
pub use labels::Labels;
pub use polygons::Polygons;
pub use zonal::Summaries;
