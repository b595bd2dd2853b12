//! Chooses the precision of each band. Where many nearly transparent layers overlap, rounding to 8 bits would stop
//! their colour from building up.

use super::bins::ROWS;
use super::plane::TILE;
use crate::plan::Faintness;
use kurbo::Rect;

/// The number format in which a band is blended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Bits8,
    Bits15,
    Float,
}

/// How many faint steps lie on each tile of a panel, band after band. It is empty if no step is faint.
#[derive(Default)]
pub struct FaintLayers {
    /// For each tile: the count of steps that are at least [`Faintness::Faint`], and the count that are
    /// [`Faintness::VeryFaint`].
    counts: Vec<[u8; 2]>,
    tiles_across: usize,
    bands: usize,
}

impl FaintLayers {
    pub fn reset(&mut self, panel: Rect) {
        self.counts.clear();
        self.tiles_across = (panel.width() as usize).div_ceil(TILE);
        self.bands = (panel.height() as usize).div_ceil(ROWS);
    }

    /// Adds a faint step on these `pixels` of the panel.
    pub fn add(&mut self, pixels: Rect, faintness: Faintness) {
        self.counts.resize(self.tiles_across * self.bands, [0; 2]);
        let [x0, y0, x1, y1] = [pixels.x0, pixels.y0, pixels.x1, pixels.y1].map(|value| value as u32 as usize);
        let layers = [1, u8::from(faintness == Faintness::VeryFaint)];
        for band in y0 / ROWS..y1.div_ceil(ROWS) {
            for counts in &mut self.counts[band * self.tiles_across..][x0 / TILE..x1.div_ceil(TILE)] {
                add(counts, layers);
            }
        }
    }

    /// The precision that `parts` together need in the band with this index. `totals` is scratch.
    pub fn precision<'a>(parts: impl Iterator<Item = &'a Self>, band: usize, totals: &mut Vec<[u8; 2]>) -> Precision {
        totals.clear();
        for part in parts.filter(|part| !part.counts.is_empty()) {
            totals.resize(part.tiles_across, [0; 2]);
            for (totals, &counts) in totals.iter_mut().zip(&part.counts[band * part.tiles_across..]) {
                add(totals, counts);
            }
        }
        let deepest = |kind: usize| totals.iter().map(|totals| totals[kind]).max().unwrap_or(0);
        if deepest(1) >= Faintness::LAYERS_FOR_15_BITS {
            Precision::Float
        } else if deepest(0) >= Faintness::LAYERS_FOR_8_BITS {
            Precision::Bits15
        } else {
            Precision::Bits8
        }
    }
}

#[inline(always)]
fn add(totals: &mut [u8; 2], counts: [u8; 2]) {
    *totals = [totals[0].saturating_add(counts[0]), totals[1].saturating_add(counts[1])];
}
