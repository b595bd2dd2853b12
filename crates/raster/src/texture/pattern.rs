//! Pattern tiles. A tile is given a whole number of texels, so that it repeats without a seam.

use super::request::{Key, Request};
use super::{NestedRenderer, axis_scales};
use crate::Error;
use crate::outline::transformed_bounds;
use drypoint_scene::{Antialias, Pattern, Rgba8, Sampling, SurfaceMut};
use kurbo::{Affine, Rect};
use std::sync::Arc;

/// A tile up to this many texels long is always drawn whole.
const SMALL_TILE: f64 = 1024.0;
/// Texels that sampling reads on each side of a point.
const SAMPLING_REACH: f64 = 2.0;

/// The texels that are kept along one axis: one whole tile, or a shorter range that may span two.
#[derive(Clone, Copy)]
struct Span {
    tile: f64,
    /// The first texel, from the start of its tile, and where that tile starts.
    first: f64,
    origin: f64,
    count: f64,
}

impl Span {
    fn new(tile: f64, low: f64, high: f64) -> Self {
        let (low, high) = ((low - SAMPLING_REACH).floor(), (high + SAMPLING_REACH).ceil());
        // Starting at the tile that is in view keeps texel coordinates small.
        let origin = low - low.rem_euclid(tile);
        if tile <= SMALL_TILE || high - low >= tile {
            return Self { tile, first: 0.0, origin, count: tile };
        }
        Self { tile, first: low - origin, origin, count: high - low }
    }

    /// For each tile in the span: its first texel there, how many it has, and where the tile starts from the first.
    fn parts(self) -> impl Iterator<Item = (usize, u32, f64)> {
        let in_first = self.count.min(self.tile - self.first);
        let parts = [(0, in_first as u32, -self.first), (in_first as usize, (self.count - in_first) as u32, 0.0)];
        parts.into_iter().filter(|&(_, count, _)| count > 0)
    }
}

/// The part of a pattern's tile that a window needs.
pub(super) struct Tile<'a> {
    pub pattern: &'a Pattern,
    /// The transform from the pattern's space to the texels of a whole tile.
    to_texels: Affine,
    x: Span,
    y: Span,
}

impl<'a> Tile<'a> {
    /// The texels that the pattern needs for the `visible` pixels, or `None` if its transform is degenerate.
    pub fn request(pattern: &'a Pattern, view: Affine, visible: Rect, antialias: Antialias) -> Option<Request<Self>> {
        let placed = view * pattern.transform;
        let [scale_x, scale_y] = axis_scales(placed);
        let tile_width = (pattern.size.width * scale_x).round().max(1.0);
        let tile_height = (pattern.size.height * scale_y).round().max(1.0);
        let (scale_x, scale_y) = (tile_width / pattern.size.width, tile_height / pattern.size.height);
        let to_texels = Affine::scale_non_uniform(scale_x, scale_y);
        let to_pixels = placed * to_texels.inverse();
        let needed = transformed_bounds(to_pixels.inverse(), visible);
        if !needed.is_finite() {
            return None;
        }
        let x = Span::new(tile_width, needed.x0, needed.x1);
        let y = Span::new(tile_height, needed.y0, needed.y1);
        let variant = [x.first, y.first, x.count, y.count, scale_x, scale_y, (antialias as u8).into()];
        Some(Request {
            size: [x.count.max(1.0) as u32, y.count.max(1.0) as u32],
            recipe: Self { pattern, to_texels, x, y },
            key: Some(Key { address: Arc::as_ptr(&pattern.tile).addr(), variant: variant.map(f64::to_bits) }),
            to_pixels: to_pixels * Affine::translate((x.origin + x.first, y.origin + y.first)),
            sampling: Sampling::Bicubic,
            repeats: [x.count == x.tile, y.count == y.tile],
        })
    }

    /// Draws all of its texels.
    pub fn draw(&self, nested: &mut NestedRenderer<'_>, texels: &mut [Rgba8]) -> Result<(), Error> {
        let stride = self.x.count.max(1.0) as usize;
        for (top, height, tile_y) in self.y.parts() {
            for (left, width, tile_x) in self.x.parts() {
                let target = SurfaceMut::new(&mut texels[top * stride + left..], width, height, stride)?;
                nested.draw(&self.pattern.tile, self.to_texels.then_translate((tile_x, tile_y).into()), target)?;
            }
        }
        Ok(())
    }
}
