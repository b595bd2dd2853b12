//! Turning polygons into exact masks, label images, run lengths and zonal statistics.
//!
//! ```
//! use drypoint::mask::{Features, MaskJob, Masker, PixelGrid};
//!
//! let text = br#"{"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [0, 2], [0, 0]]]}"#;
//! let (polygons, grid) = (Features::decode(text)?.polygons, PixelGrid::new(2, 2)?);
//! assert_eq!(Masker::default().stack::<u8>(&MaskJob::new(&polygons, &grid))?, [255, 128, 128, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use drypoint_mask::features::Features;
pub use drypoint_mask::{
    Background, CellValue, Content, CoverageSample, Dataset, Error, FileError, Items, LabelOptions, Labels, MaskJob,
    Masker, Merge, PixelGrid, Rule, Sparse, Value, Warning, write,
};
pub use drypoint_scene::{FillRule, Polygons};

/// Reading geometry from GeoJSON, WKB, OpenCV contours, and COCO, YOLO and LabelMe annotations.
pub mod features {
    pub use drypoint_mask::features::{AnnotatedImage, Error, FeatureRecord, Features, ImageId, RunLengths};
}

/// Statistics of a raster under polygons, with each cell weighted by its coverage. Start with [`Masker::zonal`].
pub mod zonal {
    pub use drypoint_mask::zonal::{Cell, Raster, Statistic, Summary, Table};
}

use crate::engine::Choice;

/// Creates a masker for each entry of `threads`, which is the most threads that it may use; 0 means all. They share the
/// device that `choice` names.
///
/// For masks in host memory, `auto` means the CPU, which writes a mask in less time than one takes to be copied back
/// from a GPU.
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
