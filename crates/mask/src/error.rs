//! Why masks could not be made.

use crate::Grid;
use crate::precision::MAX_CROSSINGS;
use crate::precision::TILE_SIDE;
use kurbo::Rect;

/// A grid, an option or a polygon from which no mask can be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Error {
    #[error("a mask's width and height must be 1 to {}, not {width} x {height}", Grid::MAX_SIDE)]
    Size { width: u32, height: u32 },
    #[error("bounds must be finite, with x0 < x1 and y0 < y1, not {:?}", corners(.0))]
    Bounds(Rect),
    #[error("the transform is not finite, or cannot be inverted")]
    Transform,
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
    Engine(#[from] drypoint_raster::Error),
}

impl Error {
    /// Renames the item at fault: for a batch that was selected from a larger one.
    pub fn renumber(mut self, number: impl FnOnce(usize) -> usize) -> Self {
        if let Self::Box { item, .. } | Self::TooFar { item } | Self::Tangled { item } = &mut self {
            *item = number(*item);
        }
        self
    }
}

fn corners(area: &Rect) -> [f64; 4] {
    [area.x0, area.y0, area.x1, area.y1]
}
