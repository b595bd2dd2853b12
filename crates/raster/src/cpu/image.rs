//! Samples textures: images, pattern tiles and filtered layers.

use super::format::{Channels, Float, Format, Unorm8, each_channel};
use super::image_rows::sample_tile;
use super::plane::TILE;
use super::shade::{Alpha, BandPosition, ColorField};
use super::texels::{Axis, cubic_weights, gather, without_overshoot};
use crate::simd::*;
use crate::texture::PreparedTexture;
use drypoint_scene::{Rgba8, Sampling};
use kurbo::Point;

/// A texture in one band.
pub struct ImageField<'a, S: Simd> {
    texels: &'a [Rgba8],
    sampling: Sampling,
    x: Axis,
    y: Axis,
    /// Each row's point among the texels at x = 0, and the step from one column to the next.
    origin: Pairs<S>,
    step: Pairs<S>,
    /// True if columns of pixels are parallel to columns of texels, so that neighbouring pixels can share work.
    is_upright: bool,
    /// The tile of pixels that was last sampled row by row: its first x, and its columns and rows.
    tile: Option<i32>,
    tiles: &'a mut [[Block; TILE]; 2],
    /// The last four columns of texels that were filtered: the x of each, and the result.
    filtered: [(f32, Channels<S>); 4],
}

impl<'a, S: Simd> ImageField<'a, S> {
    /// `left` is the x, in the window of `prepared`, of the band's first pixel. The tiles are scratch.
    #[inline(always)]
    pub fn new(
        s: S,
        prepared: &'a PreparedTexture,
        left: f64,
        grid: BandPosition,
        tiles: &'a mut [[Block; TILE]; 2],
    ) -> Self {
        let (width, height) = (prepared.texels.width(), prepared.texels.height());
        let [a, b, c, d, ..] = prepared.from_pixels.as_coeffs().map(|value| value as f32);
        let (corner, y) = (prepared.from_pixels * Point::new(left, 0.0), grid.row_centres(s));
        Self {
            texels: prepared.texels.pixels(),
            sampling: prepared.sampling,
            x: Axis { size: width as f32, repeats: prepared.repeats[0], stride: 1 },
            y: Axis { size: height as f32, repeats: prepared.repeats[1], stride: width as i32 },
            origin: Pairs { x: y.mul_add(c, corner.x as f32), y: y.mul_add(d, corner.y as f32) },
            step: Pairs { x: splat(s, a), y: splat(s, b) },
            is_upright: (b, c) == (0.0, 0.0),
            tile: None,
            tiles,
            filtered: [(f32::NAN, [splat(s, 0.0); 4]); 4],
        }
    }

    #[inline(always)]
    fn bilinear<F: Format>(&self, cell: Pairs<S>, within: Pairs<S>) -> F::Pixels<S> {
        let (left, right, across) = (self.x.place(cell.x), self.x.place(cell.x + 1.0), F::weight(within.x, 1.0, 0.0));
        let (upper, lower) = (self.y.place(cell.y), self.y.place(cell.y + 1.0));
        let above = F::lerp(
            F::from_bytes(gather(self.texels, upper + left)),
            F::from_bytes(gather(self.texels, upper + right)),
            across,
        );
        let below = F::lerp(
            F::from_bytes(gather(self.texels, lower + left)),
            F::from_bytes(gather(self.texels, lower + right)),
            across,
        );
        F::lerp(above, below, F::weight(within.y, 1.0, 0.0))
    }

    #[inline(always)]
    fn bicubic<F: Format>(&mut self, cell: Pairs<S>, within: Pairs<S>) -> F::Pixels<S> {
        let (across, down) = (cubic_weights(within.x), cubic_weights(within.y));
        let mut sum = [splat(cell.x.simd, 0.0); 4];
        for (tap, &weight) in across.iter().enumerate() {
            let x = cell.x + (tap as f32 - 1.0);
            let slot = x[0] as i32 as usize % 4;
            if !(self.is_upright && self.filtered[slot].0 == x[0]) {
                self.filtered[slot] = (x[0], self.filter_down(self.x.place(x), cell.y, &down));
            }
            sum = each_channel!(i => self.filtered[slot].1[i].mul_add(weight, sum[i]));
        }
        F::from_channels(without_overshoot(sum))
    }

    /// The weighted sum of the four texels round row `y` in one column.
    #[inline(always)]
    fn filter_down(&self, column: Ints<S>, y: Floats<S>, weights: &[Floats<S>; 4]) -> Channels<S> {
        let mut sum = [splat(y.simd, 0.0); 4];
        for (tap, &weight) in weights.iter().enumerate() {
            let texel = Unorm8::channels(gather(self.texels, self.y.place(y + (tap as f32 - 1.0)) + column).bitcast());
            sum = each_channel!(i => texel[i].mul_add(weight, sum[i]));
        }
        sum
    }
}

impl<S: Simd, F: Format> ColorField<S, F> for ImageField<'_, S> {
    #[inline(always)]
    fn alpha(&self) -> Alpha {
        Alpha::Premultiplied
    }

    #[inline(always)]
    fn sample(&mut self, s: S, x: f32, out: &mut [F::Column]) -> Option<F::Pixels<S>> {
        let is_precise_enough = self.sampling == Sampling::Nearest || F::WORDS < Float::WORDS;
        if self.is_upright && is_precise_enough {
            // Starting at the first column that is asked for, and not at a tile's, often saves a narrow shape one tile.
            let x = x as i32;
            let first = match self.tile {
                Some(first) if first <= x && x + out.len() as i32 <= first + TILE as i32 => first,
                _ => {
                    let centres = (lane_numbers(s) + x).to_float::<Floats<S>>() + 0.5;
                    let points = Pairs { x: centres.mul_add(self.step.x, self.origin.x), y: self.origin.y };
                    sample_tile(s, self.texels, [self.x, self.y], self.sampling, points, self.tiles);
                    *self.tile.insert(x)
                }
            };
            for (column, block) in out.iter_mut().zip(&self.tiles[0][(x - first) as usize..]) {
                F::store(F::from_bytes(block.words(s)), column);
            }
            return None;
        }
        for (i, column) in out.iter_mut().enumerate() {
            let point = self.step.scale_add(x + i as f32, self.origin);
            let cell = Pairs { x: (point.x - 0.5).floor(), y: (point.y - 0.5).floor() };
            let within = Pairs { x: point.x - 0.5 - cell.x, y: point.y - 0.5 - cell.y };
            let colors = match self.sampling {
                Sampling::Nearest => {
                    F::from_bytes(gather(self.texels, self.y.place(point.y.floor()) + self.x.place(point.x.floor())))
                }
                Sampling::Bilinear => self.bilinear::<F>(cell, within),
                Sampling::Bicubic => self.bicubic::<F>(cell, within),
            };
            F::store(colors, column);
        }
        None
    }
}
