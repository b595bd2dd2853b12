//! Polygons to exact masks, in memory or in files.
//!
//! ```
//! use drypoint::mask::{Features, MaskJob, Masker, PixelGrid};
//!
//! let text = br#"{"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [0, 2], [0, 0]]]}"#;
//! let (polygons, grid) = (Features::decode(text)?.polygons, PixelGrid::new(2, 2)?);
//! assert_eq!(Masker::default().stack::<u8>(&MaskJob::new(&polygons, &grid))?, [255, 128, 128, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use drypoint_mask::features::{self, Features};
pub use drypoint_mask::{
    Background, CellValue, Content, CoverageSample, Dataset, Error, FileError, Items, LabelOptions, Labels, MaskJob,
    Masker, Merge, PixelGrid, Rule, Sparse, Value, Warning, is_png, write, zonal,
};
pub use drypoint_scene::{FillRule, Polygons};

use crate::engine::Choice;

/// Maskers that share the device of `choice`, one for each entry of `threads`.
///
/// For masks in host memory `auto` is the CPU, which writes one in less time than it takes to come back from a GPU.
pub fn maskers(choice: Choice, threads: impl IntoIterator<Item = usize>) -> Result<Vec<Masker>, Error> {
    let maskers = threads.into_iter().map(Masker::new);
    match choice {
        Choice::Device(id) => {
            let device = drypoint_device::Device::open_with(id, &Default::default())?;
            maskers.map(|masker| masker.on_device(&device)).collect()
        }
        Choice::Auto | Choice::Cpu => Ok(maskers.collect()),
    }
}
