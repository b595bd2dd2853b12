//! The limits of masks, and the bounds within which they are exact.

/// The longest side of a grid, in pixels.
pub const MAX_SIDE: u32 = 1 << 30;

/// The most classes whose fractions are listed. A raster with more holds measurements, and the table would be vast.
pub const MAX_CLASSES: usize = 1 << 12;

/// The longest side of a tile. From its corner, `f32` places a point to 2⁻¹⁵ of a pixel.
pub const TILE_SIDE: u32 = 1024;

/// The most crossings that the edges in one tile may have. Time and memory grow with their number.
pub const MAX_CROSSINGS: u64 = 4_000_000;

/// Coverage this near to 0 or 1 is rounding error, and is made exact.
pub const NOISE: f32 = drypoint_raster::cpu::area::NOISE;

/// The farthest that a point may lie from the grid, in pixels. Products of two differences stay finite below this.
pub const FARTHEST: f64 = 1e150;

/// For masks by centre and by touch, places this near count as one. It is more than clipping or the overlay moves a
/// point, so no result depends on where the grid is cut: an edge that passes a centre, a border or a corner but for
/// rounding is taken to lie on it.
pub const TIE: f64 = 1.0 / (1 << 18) as f64;

/// In lists of cells and in statistics, coverage under this is dropped; for a zone smaller than a cell, coverage under
/// this share of its area. Such slivers come from rounding where an edge follows the border of a cell, and would bring
/// a neighbour's value into the minimum and the maximum.
pub const SLIVER: f64 = 1e-8;

/// How deep collections of geometries may nest. Real ones stop at two or three; one that contains itself never does.
pub const MAX_DEPTH: usize = 32;
