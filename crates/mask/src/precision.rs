//! The bounds within which masks are exact.

/// The longest side of a tile. From its corner, `f32` places a point to 2⁻¹⁵ of a pixel.
pub const TILE_SIDE: u32 = 1024;

/// The most crossings that the edges in one tile may have. Time and memory grow with their number.
pub const MAX_CROSSINGS: u64 = 4_000_000;

/// Coverage this near to 0 or 1 is rounding error, and is made exact.
pub const NOISE: f32 = drypoint_raster::cpu::area::NOISE;
