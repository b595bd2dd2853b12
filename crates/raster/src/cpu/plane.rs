//! The pixels of one layer in one band, stored by column.
//!
//! Columns are grouped in tiles. A *flat* tile, whose columns are all equal, is stored as one column, so that clearing
//! it or covering it with one colour is a single vector operation.

use super::format::Format;
use super::sweep::{ORIGIN, padded};
use crate::simd::*;
use std::ops::Range;

/// Columns in a tile.
pub const TILE: usize = LANES;

/// The memory of a [`Plane`], of any format and width.
#[derive(Default)]
pub struct PlaneStorage {
    columns: Vec<Block>,
    flat: Vec<Block>,
    is_flat: Vec<bool>,
}

pub struct Plane<'a, F: Format> {
    /// The columns. Those of a flat tile are not kept up to date.
    pub columns: &'a mut [F::Column],
    /// One column for each tile, which is valid only if the tile is flat.
    pub flat: &'a mut [F::Column],
    pub is_flat: &'a mut [bool],
}

impl PlaneStorage {
    /// Allocates enough for a band of `width` pixels.
    pub fn reserve<F: Format>(&mut self, width: usize) {
        let tiles = padded(width) / TILE;
        if self.is_flat.len() < tiles || self.flat.len() < tiles * F::WORDS {
            // Every format's column divides four blocks.
            self.flat.resize((tiles * F::WORDS).next_multiple_of(4).max(self.flat.len()), Block::default());
            self.columns.resize(self.flat.len() * TILE, Block::default());
            self.is_flat.resize(self.flat.len(), true);
        }
    }

    #[inline(always)]
    pub fn plane<F: Format>(&mut self) -> Plane<'_, F> {
        let (columns, flat) = (bytemuck::cast_slice_mut(&mut self.columns), bytemuck::cast_slice_mut(&mut self.flat));
        Plane { columns, flat, is_flat: &mut self.is_flat }
    }
}

/// The tiles that hold any of `columns`.
#[inline(always)]
pub fn tiles_of(columns: &Range<usize>) -> Range<usize> {
    columns.start / TILE..columns.end.div_ceil(TILE)
}

impl<F: Format> Plane<'_, F> {
    /// Makes whole tiles flat, with these pixels.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, tiles: Range<usize>, pixels: F::Pixels<S>) {
        // Hiding the constant keeps this from becoming a call to `memset`, which costs more than a short span.
        let yes = std::hint::black_box(true);
        for (flat, is_flat) in self.flat[tiles.clone()].iter_mut().zip(&mut self.is_flat[tiles]) {
            F::store(pixels, flat);
            *is_flat = yes;
        }
    }

    /// Makes whole tiles the same as those of `other`.
    pub fn copy_from(&mut self, other: &Plane<'_, F>, tiles: Range<usize>) {
        for tile in tiles {
            self.is_flat[tile] = other.is_flat[tile];
            if other.is_flat[tile] {
                self.flat[tile] = other.flat[tile];
            } else {
                self.columns[tile * TILE..][..TILE].copy_from_slice(&other.columns[tile * TILE..][..TILE]);
            }
        }
    }

    /// Gives a tile its own columns, if it is flat.
    #[inline(always)]
    pub fn unflatten<S: Simd>(&mut self, s: S, tile: usize) {
        if self.is_flat[tile] {
            self.is_flat[tile] = false;
            let pixels = F::load(s, &self.flat[tile]);
            for column in &mut self.columns[tile * TILE..][..TILE] {
                F::store(pixels, column);
            }
        }
    }

    /// The column at `x`, wherever it is stored.
    #[inline(always)]
    pub fn column(&self, x: usize) -> &F::Column {
        if self.is_flat[x / TILE] { &self.flat[x / TILE] } else { &self.columns[x] }
    }
}

/// Copies the first `tiles` tiles of pixels to a plane of another format, with the precision of 8 bits.
#[simd]
#[inline(never)]
pub fn convert<S: Simd, F: Format, G: Format>(s: S, from: &Plane<'_, F>, to: &mut Plane<'_, G>, tiles: usize) {
    for tile in tiles_of(&(ORIGIN..ORIGIN + tiles * TILE)) {
        to.is_flat[tile] = from.is_flat[tile];
        let (sources, targets) = match from.is_flat[tile] {
            true => (&from.flat[tile..=tile], &mut to.flat[tile..=tile]),
            false => (&from.columns[tile * TILE..][..TILE], &mut to.columns[tile * TILE..][..TILE]),
        };
        for (source, target) in sources.iter().zip(targets) {
            G::store(G::from_bytes(F::to_bytes(F::load(s, source))), target);
        }
    }
}

/// Whether two columns hold the same bits.
#[inline(always)]
pub fn is_same<S: Simd, F: Format>(s: S, a: &F::Column, b: &F::Column) -> bool {
    let mut differences = Words::splat(s, 0);
    for (a, b) in a.as_ref().iter().zip(b.as_ref()) {
        differences |= a.words(s) ^ b.words(s);
    }
    differences.simd_eq(0).all_true()
}
