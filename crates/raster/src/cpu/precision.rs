//! Finding the bands in which faint paint lies so deep that 8 bits would stall. Those are blended in floats.

use super::bins::ROWS;
use super::plane::TILE;
use crate::plan::Step;
use kurbo::Rect;

/// The sum of [`Step::faintness`] over each tile of a panel, band after band. It is empty if no step is faint.
#[derive(Default)]
pub struct Faintness {
    sums: Vec<u8>,
    tiles_across: usize,
    bands: usize,
}

impl Faintness {
    pub fn reset(&mut self, panel: Rect) {
        self.sums.clear();
        self.tiles_across = (panel.width() as usize).div_ceil(TILE);
        self.bands = (panel.height() as usize).div_ceil(ROWS);
    }

    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    /// Adds a step on these `pixels` of the panel.
    #[inline]
    pub fn add(&mut self, pixels: Rect, faintness: u8) {
        self.sums.resize(self.tiles_across * self.bands, 0);
        let [x0, y0, x1, y1] = [pixels.x0, pixels.y0, pixels.x1, pixels.y1].map(|value| value as u32 as usize);
        for band in y0 / ROWS..y1.div_ceil(ROWS) {
            for sum in &mut self.sums[band * self.tiles_across..][x0 / TILE..x1.div_ceil(TILE)] {
                *sum = sum.saturating_add(faintness);
            }
        }
    }

    /// Whether `parts` together are too faint for 8 bits anywhere in the band with this index. `totals` is scratch.
    pub fn needs_floats<'a>(parts: impl Iterator<Item = &'a Self>, band: usize, totals: &mut Vec<u8>) -> bool {
        totals.clear();
        for part in parts.filter(|part| !part.is_empty()) {
            totals.resize(part.tiles_across, 0);
            for (total, &sum) in totals.iter_mut().zip(&part.sums[band * part.tiles_across..]) {
                *total = total.saturating_add(sum);
            }
        }
        totals.iter().any(|&total| total >= Step::TOO_FAINT)
    }
}
