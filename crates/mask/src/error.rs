//! Why masks could not be made.

use crate::precision::{MAX_CLASSES, MAX_CROSSINGS, MAX_SIDE, TILE_SIDE};
use drypoint_codecs::npy::Dtype;
use kurbo::{Rect, Vec2};

/// Why masks could not be made: an invalid grid, option or polygon.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Error {
    #[error("a mask's width and height must be 1 to {}, not {width} x {height}", MAX_SIDE)]
    Size { width: u32, height: u32 },
    #[error("bounds must be finite, with x0 < x1 and y0 < y1, not {:?}", corners(.0))]
    Bounds(Rect),
    #[error("the transform is not finite, or cannot be inverted")]
    Transform,
    #[error("the transform looks like a geotransform in GDAL's order; in rasterio's order it is {0:?}")]
    GdalOrder([f64; 6]),
    #[error("the transform's six bare numbers could be in rasterio's order or in SVG's: give them as a matrix")]
    AmbiguousOrder,
    #[error("a cell's width and height must be above 0, not {} x {}", .0.x, .0.y)]
    Resolution(Vec2),
    #[error("the annotations belong to {0} images, which cannot share one grid")]
    ManyImages(usize),
    #[error("the size of the masks is needed, as the features list no images")]
    NoSize,
    #[error("there is no geometry to fit a grid to")]
    NoExtent,
    #[error("feature {item}: its run lengths are for {} x {}, but the grid is {} x {}", found[0], found[1], grid[0], grid[1])]
    BitmapSize { item: usize, found: [u32; 2], grid: [u32; 2] },
    #[error("feature {item}: its label {label} does not fit {element}")]
    Label { item: usize, label: String, element: Dtype },
    #[error("feature {item}: its label {label:?} is not a number")]
    TextLabel { item: usize, label: String },
    #[error("feature {item}: its label {label:?} is not one of the classes")]
    UnknownClass { item: usize, label: String },
    #[error("feature {item}: its label is 0, which cannot be told from the default background")]
    LabelIsBackground { item: usize },
    #[error("the background {label} does not fit {element}")]
    Background { label: String, element: Dtype },
    #[error("feature {item}: adding its label passes the range of {element}")]
    Overflow { item: usize, element: Dtype },
    #[error("the {what} has {found} bytes, where {needed} are needed")]
    RasterSize { what: &'static str, found: usize, needed: u128 },
    #[error("the array is not aligned for {0}")]
    Misaligned(Dtype),
    #[error("weights must be finite and not negative, but one is {0}")]
    Weight(f64),
    #[error("a quantile must be from 0 to 1, not {0}")]
    Quantile(f64),
    #[error("{0:?} is not count, sum, mean, min, max, std, median, majority or fractions")]
    Statistic(String),
    #[error(
        "the raster has more than the limit of {MAX_CLASSES} distinct values under the zones, so they are not classes"
    )]
    ManyClasses,
    #[error("the raster has whole numbers past 2^53, which cannot be told apart as classes or ranked exactly")]
    LargeClass,
    #[error("feature {item}: the box {:?} is not finite, or has no area", corners(area))]
    Box { item: usize, area: Rect },
    #[error("the part is empty, or does not lie within the grid")]
    Part,
    #[error("there are {found} {what} for {items} features")]
    Count { what: &'static str, found: usize, items: usize },
    #[error("a binary mask is made by centre, by touch, or by a threshold above 0 and at most 1; not by {0}")]
    Rule(String),
    #[error("the output has {found} elements, but the masks have {needed}")]
    Output { found: usize, needed: u128 },
    #[error("there is not enough memory for {0} bytes of masks")]
    Memory(u128),
    #[error("feature {item}: a point lies too far from the grid to compute with")]
    TooFar { item: usize },
    #[error(
        "feature {item}: its edges cross more than the limit of {MAX_CROSSINGS} times in a square of {TILE_SIDE} pixels"
    )]
    Tangled { item: usize },
    #[error("the features' edges cross more than the limit of {MAX_CROSSINGS} times in a square of {TILE_SIDE} pixels")]
    TangledUnion,
    #[error("masks stay on a device only if they are made on one")]
    NoDevice,
    #[error(transparent)]
    Cancelled(#[from] drypoint_scene::Cancelled),
    #[error(transparent)]
    Engine(#[from] drypoint_raster::Error),
}

impl Error {
    /// Changes the index of the item that the error names. Use it when a batch was selected from a larger one.
    pub fn renumber(mut self, number: impl FnOnce(usize) -> usize) -> Self {
        if let Self::Box { item, .. }
        | Self::TooFar { item }
        | Self::Tangled { item }
        | Self::BitmapSize { item, .. }
        | Self::Label { item, .. }
        | Self::TextLabel { item, .. }
        | Self::UnknownClass { item, .. }
        | Self::LabelIsBackground { item }
        | Self::Overflow { item, .. } = &mut self
        {
            *item = number(*item);
        }
        self
    }
}

fn corners(area: &Rect) -> [f64; 4] {
    [area.x0, area.y0, area.x1, area.y1]
}
