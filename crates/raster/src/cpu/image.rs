//! The colours of textures.

use super::format::{Channels, Float, Format, Unorm8, each_channel};
use super::plane::TILE;
use super::shade::{Alpha, Field, Grid};
use crate::simd::*;
use crate::texture::Baked;
use drypoint_scene::{Rgba8, Sampling};
use fearless_simd::u8x64;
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
    /// The tile of pixels that was last sampled row by row: its first x, its columns and its rows.
    tile: Option<i32>,
    tile_columns: &'a mut [Block; TILE],
    tile_rows: &'a mut [Block; TILE],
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

/// The columns of texels that 16 neighbouring pixels read.
struct Taps<S: Simd> {
    first: i32,
    /// From the first.
    offsets: Ints<S>,
    /// All are within 16 of the first.
    are_near: bool,
    /// Each pixel reads the texel after that of the one before.
    are_in_order: bool,
}

impl<S: Simd> Taps<S> {
    #[inline(always)]
    fn new(columns: Ints<S>) -> Self {
        let first = columns.reduce_min();
        let offsets = columns - first;
        let are_in_order = offsets.simd_eq(lane_numbers(columns.simd)).all_true();
        Self { first, offsets, are_near: offsets.simd_lt(LANES as i32).all_true(), are_in_order }
    }

    /// These texels of the row that starts at this place.
    #[inline(always)]
    fn read(&self, texels: &[Rgba8], start: i32) -> Words<S> {
        let first = (start + self.first) as u32 as usize;
        // Near the end of the texels, the vector is loaded from further back.
        let back = (first + LANES).saturating_sub(texels.len());
        match texels.get(first.wrapping_sub(back)..first + LANES - back).filter(|_| self.are_near) {
            Some(near) => {
                let near: Words<S> = u8x64::from_slice(self.offsets.simd, near.as_flattened()).bitcast();
                if self.are_in_order { near } else { permute(near.bitcast(), self.offsets + back as i32).bitcast() }
            }
            None => gather_apart(self.offsets.simd, texels, self.offsets + first as i32),
        }
    }
}

/// The colours between two taps in the row that starts at this place.
#[inline(always)]
fn between<S: Simd>([left, right]: &[Taps<S>; 2], texels: &[Rgba8], start: i32, across: Halves<S>) -> Halves<S> {
    Unorm8::lerp(left.read(texels, start).bitcast(), right.read(texels, start).bitcast(), across)
}

#[inline(always)]
fn gather<S: Simd>(texels: &[Rgba8], places: Ints<S>) -> Words<S> {
    let (mut words, last) = ([0; LANES], texels.len() - 1);
    for (word, &place) in words.iter_mut().zip(places.as_array()) {
        *word = u32::from_le_bytes(texels[(place as u32 as usize).min(last)]);
    }
    Words::load_array(places.simd, words)
}

/// [`gather`], kept out of the loops that seldom need it.
#[simd]
#[cold]
#[inline(never)]
fn gather_apart<S: Simd>(_s: S, texels: &[Rgba8], places: Ints<S>) -> Words<S> {
    gather(texels, places)
}

impl<'a, S: Simd> ImageField<'a, S> {
    /// `left` is the x, in the window of `baked`, of the band's first pixel. The tiles are scratch.
    #[inline(always)]
    pub fn new(
        s: S,
        baked: &'a Baked,
        left: f64,
        grid: Grid,
        [tile_columns, tile_rows]: &'a mut [[Block; TILE]; 2],
    ) -> Self {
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
            tile: None,
            tile_columns,
            tile_rows,
            filtered: [(f32::NAN, [splat(s, 0.0); 4]); 4],
        }
    }

    /// Samples the 16 columns from `x` of an upright texture into `self.tile_columns`, in 8 bits and without a cubic.
    ///
    /// Along a row of pixels the texels are neighbours, so a load and a permute take the place of a gather.
    #[simd]
    #[inline(never)]
    fn sample_rows(&mut self, s: S, x: f32) {
        let xs = (lane_numbers(s).to_float::<Floats<S>>() + x).mul_add(self.step.x, self.origin.x);
        let (texels, rows) = (self.texels, &mut *self.tile_rows);
        if self.sampling == Sampling::Nearest {
            let taps = Taps::new(self.x.place(xs.floor()));
            for (row, &start) in rows.iter_mut().zip(self.y.place(self.origin.y.floor()).as_array()) {
                row.set_words(taps.read(texels, start));
            }
        } else {
            let (cell_x, cell_y) = ((xs - 0.5).floor(), (self.origin.y - 0.5).floor());
            let taps = [Taps::new(self.x.place(cell_x)), Taps::new(self.x.place(cell_x + 1.0))];
            let across = Unorm8::weight(xs - 0.5 - cell_x, 1.0, 0.0);
            let down = Unorm8::weight(self.origin.y - 0.5 - cell_y, 1.0, 0.0).bitcast::<Words<S>>().to_array();
            let (uppers, lowers) = (self.y.place(cell_y).to_array(), self.y.place(cell_y + 1.0).to_array());
            // The lower row of texels of one row of pixels is usually the upper one of the next.
            let mut last = (-1, Halves::splat(s, 0));
            for (row, out) in rows.iter_mut().enumerate() {
                let above = if last.0 == uppers[row] { last.1 } else { between(&taps, texels, uppers[row], across) };
                last = (lowers[row], between(&taps, texels, lowers[row], across));
                out.set_words::<S>(Unorm8::lerp(above, last.1, Words::splat(s, down[row]).bitcast()).bitcast());
            }
        }
        for (quarter, columns) in self.tile_columns.chunks_exact_mut(4).enumerate() {
            for (column, &words) in columns.iter_mut().zip(&four_rows(s, rows, quarter)) {
                column.set_words(words);
            }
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
        // The cubic overshoots, and a premultiplied channel cannot pass alpha.
        let alpha = sum[3].min(1.0);
        F::from_channels(each_channel!(i => sum[i].min(alpha).max_precise(0.0)))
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
    fn sample(&mut self, s: S, x: f32, out: &mut [F::Column]) -> Option<F::Pixels<S>> {
        let is_precise_enough = self.sampling == Sampling::Nearest || F::WORDS < Float::WORDS;
        if self.is_upright && self.sampling != Sampling::Bicubic && is_precise_enough {
            // Starting at the first column that is asked for, and not at a tile's, often saves a narrow shape one tile.
            let x = x as i32;
            let first = match self.tile {
                Some(first) if first <= x && x + out.len() as i32 <= first + TILE as i32 => first,
                _ => {
                    self.sample_rows(s, x as f32 + 0.5);
                    *self.tile.insert(x)
                }
            };
            for (column, block) in out.iter_mut().zip(&self.tile_columns[(x - first) as usize..]) {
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
