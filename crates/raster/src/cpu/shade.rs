//! Painting with colours that differ from pixel to pixel, a tile at a time.

use super::format::Format;
use super::plane::{Plane, TILE, tiles_of};
use super::sample_rows::SAMPLES;
use super::sweep::{Brush, ORIGIN, Weighting, inside};
use crate::simd::*;
use std::ops::Range;

/// How much of each pixel of some columns a shape covers, before its [`Weighting`].
#[derive(Clone, Copy)]
pub enum Cover<'a, S: Simd> {
    /// The same in every column.
    Even(Floats<S>),
    /// Floats for each column.
    Each(&'a [Block]),
}

/// Something that paints covered columns.
pub trait Painter<S: Simd> {
    fn paint(&mut self, s: S, columns: Range<usize>, cover: Cover<'_, S>);
}

/// Adapts a [`Painter`] to the [`Brush`] interface, and clips the shape to `limit`.
pub struct PainterBrush<'a, S: Simd> {
    pub painter: &'a mut dyn Painter<S>,
    pub weighting: Weighting,
    pub limit: Range<usize>,
}

impl<S: Simd> Brush<S> for PainterBrush<'_, S> {
    #[inline(always)]
    fn edge(&mut self, first: usize, deltas: &mut [Block], mut winding: Floats<S>) -> Floats<S> {
        let s = winding.simd;
        for delta in deltas.iter_mut() {
            winding += delta.floats(s);
            delta.set_floats(inside(self.weighting.rule, winding));
        }
        let columns = first.max(self.limit.start)..(first + deltas.len()).min(self.limit.end);
        if !columns.is_empty() {
            self.painter.paint(s, columns.clone(), Cover::Each(&deltas[columns.start - first..columns.end - first]));
        }
        deltas.iter_mut().for_each(|delta| delta.set_floats(splat(s, 0.0)));
        winding
    }

    #[inline(always)]
    fn span(&mut self, columns: Range<usize>, winding: Floats<S>) {
        let columns = columns.start.max(self.limit.start)..columns.end.min(self.limit.end);
        let cover = inside(self.weighting.rule, winding);
        if !columns.is_empty() && cover.mul_add(self.weighting.scale, self.weighting.offset).simd_gt(1e-5).any_true() {
            self.painter.paint(winding.simd, columns, Cover::Even(cover));
        }
    }
}

/// How a source of colours represents alpha.
#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    Opaque,
    Straight,
    Premultiplied,
}

/// The colours of some columns of one tile.
pub enum Colors<'a, F: Format> {
    /// All the columns are like this one.
    Flat(F::Column),
    /// The colours have been written to the buffer that was passed in.
    Written,
    Borrowed(&'a [F::Column]),
}

/// A source of colours.
pub trait Shader<S: Simd, F: Format> {
    fn alpha(&self) -> Alpha;
    /// The colours of `out.len()` columns from `first`, which are all in one tile.
    fn colors(&mut self, s: S, first: usize, out: &mut [F::Column]) -> Colors<'_, F>;
}

/// Where the pixels of a band are.
#[derive(Clone, Copy)]
pub struct BandPosition {
    /// The band's first row.
    pub top: usize,
    /// True in seamless drawing, where a pixel is [`SAMPLES`] rows high and as many columns wide.
    pub is_sampled: bool,
}

impl BandPosition {
    /// The y of the centre of the pixel that each row is in.
    #[inline(always)]
    pub fn row_centres<S: Simd>(self, s: S) -> Floats<S> {
        let shift = if self.is_sampled { SAMPLES.ilog2() } else { 0 };
        ((lane_numbers(s) + self.top as i32) >> shift).to_float::<Floats<S>>() + 0.5
    }
}

/// A colour that varies with position: a gradient or a texture.
pub trait ColorField<S: Simd, F: Format> {
    fn alpha(&self) -> Alpha;
    /// Writes the colours of the columns of pixels whose centres are at `x`, `x + 1` and so on, at most a tile of them.
    /// If they are all alike, it may return one instead.
    fn sample(&mut self, s: S, x: f32, out: &mut [F::Column]) -> Option<F::Pixels<S>>;
}

/// A [`ColorField`], read at the centre of each pixel of a band.
pub struct OnGrid<'a, F: Format, T> {
    field: T,
    is_sampled: bool,
    /// In seamless drawing, a tile of pixels serves several tiles of samples: its index, and whether it is flat.
    kept: Option<(usize, bool)>,
    pixels: &'a mut [F::Column],
}

impl<'a, F: Format, T> OnGrid<'a, F, T> {
    /// `pixels` is scratch for one tile.
    #[inline(always)]
    pub fn new(field: T, grid: BandPosition, pixels: &'a mut [F::Column]) -> Self {
        Self { field, is_sampled: grid.is_sampled, kept: None, pixels }
    }
}

impl<S: Simd, F: Format, T: ColorField<S, F>> Shader<S, F> for OnGrid<'_, F, T> {
    #[inline(always)]
    fn alpha(&self) -> Alpha {
        self.field.alpha()
    }

    #[inline(always)]
    fn colors(&mut self, s: S, first: usize, out: &mut [F::Column]) -> Colors<'_, F> {
        let (first, pixels) = (first - ORIGIN, &mut self.pixels[..TILE]);
        let tile = first / (SAMPLES * TILE);
        let is_flat = match self.kept {
            Some((kept, is_flat)) if self.is_sampled && kept == tile => is_flat,
            _ => {
                let (x, target) = if self.is_sampled { (tile * TILE, &mut *pixels) } else { (first, &mut *out) };
                let flat = self.field.sample(s, x as i32 as f32 + 0.5, target);
                if let Some(colors) = flat {
                    F::store(colors, &mut pixels[0]);
                }
                self.kept = Some((tile, flat.is_some()));
                flat.is_some()
            }
        };
        if is_flat {
            return Colors::Flat(pixels[0]);
        }
        if self.is_sampled {
            for (x, column) in (first..).zip(out) {
                F::store(F::load(s, &pixels[x / SAMPLES % TILE]), column);
            }
        }
        Colors::Written
    }
}

/// Paints the colours of a [`Shader`] over a plane.
pub struct Shaded<'a, F: Format, T> {
    pub plane: Plane<'a, F>,
    pub shader: T,
    pub weighting: Weighting,
    pub scratch: &'a mut [F::Column],
}

impl<S: Simd, F: Format, T: Shader<S, F>> Painter<S> for Shaded<'_, F, T> {
    #[simd]
    fn paint(&mut self, s: S, columns: Range<usize>, cover: Cover<'_, S>) {
        let (Weighting { scale, offset, .. }, alpha) = (self.weighting, self.shader.alpha());
        let even = match cover {
            Cover::Even(cover) => F::weight(cover, scale, offset),
            Cover::Each(_) => F::weight(splat(s, 0.0), 0.0, 0.0),
        };
        let replaces = alpha == Alpha::Opaque && F::is_full(even);
        for tile in tiles_of(&columns) {
            let part = columns.start.max(tile * TILE)..columns.end.min((tile + 1) * TILE);
            let is_whole = part.len() == TILE && matches!(cover, Cover::Even(_));
            if replaces && !is_whole {
                self.plane.unflatten(s, tile);
            }
            let out = if replaces { &mut self.plane.columns[part.clone()] } else { &mut self.scratch[..part.len()] };
            let flat;
            // A step of 0 reads the same colours for every column.
            let (colors, step) = match self.shader.colors(s, part.start, out) {
                Colors::Written if replaces => {
                    self.plane.is_flat[tile] = false;
                    continue;
                }
                Colors::Written => (&self.scratch[..], 1),
                Colors::Borrowed(colors) => (colors, 1),
                Colors::Flat(column) => {
                    let colors = F::load(s, &column);
                    if alpha != Alpha::Opaque && F::channels(colors)[3].simd_eq(0.0).all_true() {
                        continue;
                    }
                    if is_whole && (replaces || self.plane.is_flat[tile]) {
                        // A tile that is not flat has stale bits there, which as floats may be NaN.
                        let below = if replaces { colors } else { F::load(s, &self.plane.flat[tile]) };
                        self.plane.fill(tile..tile + 1, composite::<S, F>(alpha, below, colors, even));
                        continue;
                    }
                    flat = [column];
                    (&flat[..], 0)
                }
            };
            self.plane.unflatten(s, tile);
            let (skipped, target) = (part.start - columns.start, &mut self.plane.columns[part]);
            match cover {
                Cover::Even(_) if alpha == Alpha::Premultiplied && F::is_full(even) => {
                    for (i, column) in target.iter_mut().enumerate() {
                        F::store(F::over(F::load(s, column), F::load(s, &colors[i * step]), None), column);
                    }
                }
                Cover::Even(_) => {
                    for (i, column) in target.iter_mut().enumerate() {
                        F::store(
                            composite::<S, F>(alpha, F::load(s, column), F::load(s, &colors[i * step]), even),
                            column,
                        );
                    }
                }
                Cover::Each(covers) => {
                    for (i, (column, cover)) in target.iter_mut().zip(&covers[skipped..]).enumerate() {
                        let weight = F::weight(cover.floats(s), scale, offset);
                        F::store(
                            composite::<S, F>(alpha, F::load(s, column), F::load(s, &colors[i * step]), weight),
                            column,
                        );
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn composite<S: Simd, F: Format>(
    alpha: Alpha,
    below: F::Pixels<S>,
    colors: F::Pixels<S>,
    weight: F::Weight<S>,
) -> F::Pixels<S> {
    match alpha {
        Alpha::Opaque => F::lerp(below, colors, weight),
        Alpha::Straight => F::straight_over(below, colors, weight),
        Alpha::Premultiplied => F::over(below, colors, Some(weight)),
    }
}

/// A closed layer is a source of colours for its parent.
impl<S: Simd, F: Format> Shader<S, F> for Plane<'_, F> {
    #[inline(always)]
    fn alpha(&self) -> Alpha {
        Alpha::Premultiplied
    }

    #[inline(always)]
    fn colors(&mut self, _: S, first: usize, out: &mut [F::Column]) -> Colors<'_, F> {
        match self.is_flat[first / TILE] {
            true => Colors::Flat(self.flat[first / TILE]),
            false => Colors::Borrowed(&self.columns[first..first + out.len()]),
        }
    }
}
