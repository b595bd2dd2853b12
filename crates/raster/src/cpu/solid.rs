//! Painting a shape with one colour.

use super::format::{Format, PaintColor};
use super::plane::{Plane, TILE, tiles_of};
use super::sweep::{Brush, Weighting, inside};
use crate::simd::*;
use std::ops::Range;

/// Paints by interpolating from the backdrop towards the opaque colour, with coverage times alpha as the weight.
pub struct Solid<'a, S: Simd, F: Format> {
    plane: Plane<'a, F>,
    opaque: F::Pixels<S>,
    weighting: Weighting,
}

impl<'a, S: Simd, F: Format> Solid<'a, S, F> {
    #[inline(always)]
    pub fn new(s: S, plane: Plane<'a, F>, opaque: &PaintColor, weighting: Weighting) -> Self {
        Self { plane, opaque: F::splat(s, opaque), weighting }
    }

    #[inline(always)]
    fn part_of_tile(&mut self, s: S, columns: Range<usize>, weight: F::Weight<S>, is_full: bool) {
        if columns.is_empty() {
            return;
        }
        self.plane.unflatten(s, columns.start / TILE);
        let columns = &mut self.plane.columns[columns];
        if is_full {
            // A fixed number of stores, some of them to the same place, is cheaper than a loop of unknown length.
            for i in 0..TILE {
                F::store(self.opaque, &mut columns[i.min(columns.len() - 1)]);
            }
        } else {
            blend::<S, F>(s, columns, self.opaque, weight);
        }
    }

    #[inline(always)]
    fn weight(&self, winding: Floats<S>) -> F::Weight<S> {
        F::weight(inside(self.weighting.rule, winding), self.weighting.scale, self.weighting.offset)
    }
}

#[inline(always)]
fn blend<S: Simd, F: Format>(s: S, columns: &mut [F::Column], color: F::Pixels<S>, weight: F::Weight<S>) {
    for column in columns {
        F::store(F::lerp(F::load(s, column), color, weight), column);
    }
}

impl<S: Simd, F: Format> Brush<S> for Solid<'_, S, F> {
    #[inline(always)]
    fn edge(&mut self, first: usize, deltas: &mut [Block], mut winding: Floats<S>) -> Floats<S> {
        let (s, columns) = (winding.simd, first..first + deltas.len());
        for tile in tiles_of(&columns) {
            self.plane.unflatten(s, tile);
        }
        let Weighting { rule, scale, offset } = self.weighting;
        for (delta, column) in deltas.iter_mut().zip(&mut self.plane.columns[columns]) {
            winding += delta.floats(s);
            delta.set_floats(splat(s, 0.0));
            F::store(F::lerp(F::load(s, column), self.opaque, F::weight(inside(rule, winding), scale, offset)), column);
        }
        winding
    }

    #[inline(always)]
    fn span(&mut self, columns: Range<usize>, winding: Floats<S>) {
        let (s, weight, color) = (winding.simd, self.weight(winding), self.opaque);
        if F::is_none(weight) {
            return;
        }
        let head_end = columns.start.next_multiple_of(TILE).min(columns.end);
        let tail_start = (columns.end / TILE * TILE).max(head_end);
        let is_full = F::is_full(weight);
        self.part_of_tile(s, columns.start..head_end, weight, is_full);
        self.part_of_tile(s, tail_start..columns.end, weight, is_full);
        let tiles = head_end / TILE..tail_start / TILE;
        if is_full {
            return self.plane.fill(tiles, color);
        }
        for tile in tiles {
            if self.plane.is_flat[tile] {
                blend::<S, F>(s, &mut self.plane.flat[tile..=tile], color, weight);
            } else {
                blend::<S, F>(s, &mut self.plane.columns[tile * TILE..][..TILE], color, weight);
            }
        }
    }
}
