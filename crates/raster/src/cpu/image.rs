//! The colours of textures.

use super::format::{Channels, Format, Unorm8, each_channel};
use super::shade::{Alpha, Field, Grid};
use crate::simd::*;
use crate::texture::Baked;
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
    /// Columns of pixels lie along columns of texels, so neighbours can share the work on those.
    is_upright: bool,
    /// The last four columns of texels that were filtered: the x of each, and the result.
    filtered: [(f32, Channels<S>); 4],
}

#[derive(Clone, Copy)]
struct Axis {
    size: f32,
    repeats: bool,
    /// From a texel to the next along this axis.
    stride: i32,
}

impl Axis {
    /// How far into the texels the one with this whole coordinate is, along this axis.
    #[inline(always)]
    fn place<S: Simd>(self, coordinate: Floats<S>) -> Ints<S> {
        let wrapped = match self.repeats {
            true => ((coordinate + 0.5) * (1.0 / self.size)).floor().mul_add(-self.size, coordinate),
            false => coordinate,
        };
        wrapped.max_precise(0.0).min(self.size - 1.0).to_int::<Ints<S>>() * self.stride
    }
}

impl<'a, S: Simd> ImageField<'a, S> {
    /// `left` is the x, in the window of `baked`, of the band's first pixel.
    #[inline(always)]
    pub fn new(s: S, baked: &'a Baked, left: f64, grid: Grid) -> Self {
        let (width, height) = (baked.texels.width(), baked.texels.height());
        let [a, b, c, d, ..] = baked.from_pixels.as_coeffs().map(|value| value as f32);
        let (corner, y) = (baked.from_pixels * Point::new(left, 0.0), grid.row_centres(s));
        Self {
            texels: baked.texels.pixels(),
            sampling: baked.sampling,
            x: Axis { size: width as f32, repeats: baked.repeats[0], stride: 1 },
            y: Axis { size: height as f32, repeats: baked.repeats[1], stride: width as i32 },
            origin: Pairs { x: y.mul_add(c, corner.x as f32), y: y.mul_add(d, corner.y as f32) },
            step: Pairs { x: splat(s, a), y: splat(s, b) },
            is_upright: (b, c) == (0.0, 0.0),
            filtered: [(f32::NAN, [splat(s, 0.0); 4]); 4],
        }
    }

    #[inline(always)]
    fn gather(&self, places: Ints<S>) -> Words<S> {
        let (mut words, last) = ([0; LANES], self.texels.len() - 1);
        for (word, &place) in words.iter_mut().zip(places.as_array()) {
            *word = u32::from_le_bytes(self.texels[(place as u32 as usize).min(last)]);
        }
        Words::load_array(places.simd, words)
    }

    #[inline(always)]
    fn bilinear<F: Format>(&self, cell: Pairs<S>, within: Pairs<S>) -> F::Pixels<S> {
        let (left, right, across) = (self.x.place(cell.x), self.x.place(cell.x + 1.0), F::weight(within.x, 1.0, 0.0));
        let (upper, lower) = (self.y.place(cell.y), self.y.place(cell.y + 1.0));
        let above =
            F::lerp(F::from_bytes(self.gather(upper + left)), F::from_bytes(self.gather(upper + right)), across);
        let below =
            F::lerp(F::from_bytes(self.gather(lower + left)), F::from_bytes(self.gather(lower + right)), across);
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
        // The cubic overshoots, and a premultiplied channel cannot pass alpha.
        let alpha = sum[3].min(1.0);
        F::from_channels(each_channel!(i => sum[i].min(alpha).max_precise(0.0)))
    }

    /// The weighted sum of the four texels round row `y` in one column.
    #[inline(always)]
    fn filter_down(&self, column: Ints<S>, y: Floats<S>, weights: &[Floats<S>; 4]) -> Channels<S> {
        let mut sum = [splat(y.simd, 0.0); 4];
        for (tap, &weight) in weights.iter().enumerate() {
            let texel = Unorm8::channels(self.gather(self.y.place(y + (tap as f32 - 1.0)) + column).bitcast());
            sum = each_channel!(i => texel[i].mul_add(weight, sum[i]));
        }
        sum
    }
}

/// The weights of four texels for a point at `t` from the second to the third: Mitchell and Netravali's, B = C = 1/3.
#[inline(always)]
fn cubic_weights<S: Simd>(t: Floats<S>) -> [Floats<S>; 4] {
    let u = -t + 1.0;
    let (far_t, far_u) = (t.mul_add(7.0 / 18.0, -1.0 / 3.0) * t * t, u.mul_add(7.0 / 18.0, -1.0 / 3.0) * u * u);
    let near_t = (t.mul_add(7.0 / 6.0, -2.0) * t).mul_add(t, 8.0 / 9.0);
    [far_u, near_t, -(far_u + near_t + far_t) + 1.0, far_t]
}

impl<S: Simd, F: Format> Field<S, F> for ImageField<'_, S> {
    #[inline(always)]
    fn alpha(&self) -> Alpha {
        Alpha::Premultiplied
    }

    #[inline(always)]
    fn sample(&mut self, _: S, x: f32, out: &mut [F::Column]) -> Option<F::Pixels<S>> {
        for (i, column) in out.iter_mut().enumerate() {
            let point = self.step.scale_add(x + i as f32, self.origin);
            let cell = Pairs { x: (point.x - 0.5).floor(), y: (point.y - 0.5).floor() };
            let within = Pairs { x: point.x - 0.5 - cell.x, y: point.y - 0.5 - cell.y };
            let colors = match self.sampling {
                Sampling::Nearest => {
                    F::from_bytes(self.gather(self.y.place(point.y.floor()) + self.x.place(point.x.floor())))
                }
                Sampling::Bilinear => self.bilinear::<F>(cell, within),
                Sampling::Bicubic => self.bicubic::<F>(cell, within),
            };
            F::store(colors, column);
        }
        None
    }
}
