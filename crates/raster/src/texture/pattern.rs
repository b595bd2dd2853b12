//! Pattern tiles. A tile is given a whole number of texels, so that it repeats without a seam.

use super::{Baked, Bakery, DrawScene, axis_scales};
use crate::Error;
use crate::outline::transformed_bounds;
use drypoint_scene::{Pattern, Sampling, SurfaceMut};
use kurbo::{Affine, Rect};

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

impl Bakery<'_> {
    pub(super) fn pattern(
        &self,
        pattern: &Pattern,
        visible: Rect,
        engine: &mut dyn DrawScene,
    ) -> Result<Option<Baked>, Error> {
        let placed = self.view * pattern.transform;
        let ([scale_x, scale_y], size) = (axis_scales(placed), pattern.size);
        let (tile_width, tile_height) =
            ((size.width * scale_x).round().max(1.0), (size.height * scale_y).round().max(1.0));
        let to_texels = Affine::scale_non_uniform(tile_width / size.width, tile_height / size.height);
        let to_pixels = placed * to_texels.inverse();
        let needed = transformed_bounds(to_pixels.inverse(), visible);
        if !needed.is_finite() {
            return Ok(None);
        }
        let (x, y) = (Span::new(tile_width, needed.x0, needed.x1), Span::new(tile_height, needed.y0, needed.y1));
        let [scale_x, _, _, scale_y, ..] = to_texels.as_coeffs();
        let variant = [x.first, y.first, x.count, y.count, scale_x, scale_y].map(|value| value.to_bits() as i64);
        let size = [x.count.max(1.0) as u32, y.count.max(1.0) as u32];
        let texels = self.cached(&pattern.tile, variant, size, |texels| {
            let stride = texels.width() as usize;
            for (top, height, tile_y) in y.parts() {
                for (left, width, tile_x) in x.parts() {
                    let target =
                        SurfaceMut::new(&mut texels.pixels_mut()[top * stride + left..], width, height, stride)?;
                    self.draw(engine, &pattern.tile, to_texels.then_translate((tile_x, tile_y).into()), target)?;
                }
            }
            Ok(())
        })?;
        let to_pixels = to_pixels * Affine::translate((x.origin + x.first, y.origin + y.first));
        Ok(Baked::new(texels, to_pixels, Sampling::Bicubic, [x.count == x.tile, y.count == y.tile]))
    }
}
