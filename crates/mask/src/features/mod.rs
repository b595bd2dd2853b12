//! Geometry from GeoJSON, WKB, OpenCV's contours, and COCO, YOLO and LabelMe annotations.
//!
//! The readers of JSON take any `serde` source, so objects in memory follow the same rules as files.
//!
//! ```
//! use drypoint_mask::features::Features;
//!
//! let text = br#"{"type": "Polygon", "coordinates": [[[0, 0], [4, 0], [0, 4], [0, 0]]]}"#;
//! assert_eq!(Features::decode(text)?.polygons.len(), 1);
//! # Ok::<(), drypoint_mask::features::Error>(())
//! ```

mod coco;
mod collection;
mod contour;
mod document;
mod error;
mod file;
mod geojson;
mod labelme;
mod member;
mod placing;
mod record;
mod run_lengths;
mod wkb;
mod yolo;

pub use coco::{AnnotatedImage, ImageId};
pub use collection::Features;
pub use error::Error;
pub use record::FeatureRecord;
pub use run_lengths::RunLengths;
