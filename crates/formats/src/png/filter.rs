//! Premultiplied pixels to PNG's filtered rows: straight alpha, less the Paeth prediction from the neighbours.
//!
//! In a drawing, what is left is zero everywhere but along edges and across gradients.

use fearless_simd::Simd;

use crate::alpha::unpremultiply_with;

/// Bytes in a pixel.
pub(super) const PIXEL: usize = 4;

const SUB: u8 = 1;
const PAETH: u8 = 4;

/// Filters rows one after another.
#[derive(Default)]
pub(super) struct RowFilter {
    /// The row in hand and the one above it, with straight alpha, each after one pixel of zeros.
    current: Vec<u8>,
    above: Vec<u8>,
}

impl RowFilter {
    /// Fills `filtered` with each row of `pixels`, after the byte that names its filter.
    ///
    /// The first row is predicted from its left alone, so that strips do not depend on each other.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, pixels: &[u8], row_bytes: usize, filtered: &mut [u8]) {
        for row in [&mut self.current, &mut self.above] {
            row.clear();
            row.resize(PIXEL + row_bytes, 0);
        }
        let mut kind = SUB;
        for (row, filtered) in pixels.chunks_exact(row_bytes).zip(filtered.chunks_exact_mut(1 + row_bytes)) {
            unpremultiply_with(simd, row, &mut self.current[PIXEL..]);
            // Under a row of zeros, Paeth's prediction is the pixel to the left.
            subtract_prediction(&self.current, &self.above, &mut filtered[1..]);
            filtered[0] = std::mem::replace(&mut kind, PAETH);
            std::mem::swap(&mut self.current, &mut self.above);
        }
    }
}

#[inline(always)]
fn subtract_prediction(current: &[u8], above: &[u8], residuals: &mut [u8]) {
    let length = residuals.len();
    let (left, value) = (&current[..length], &current[PIXEL..][..length]);
    let (corner, up) = (&above[..length], &above[PIXEL..][..length]);
    for index in 0..length {
        residuals[index] = value[index].wrapping_sub(paeth(left[index], up[index], corner[index]));
    }
}

/// Whichever neighbour is nearest to `left + up - corner`, worked out in 8 bits so that it vectorises at full width.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (to_left, to_up) = (up.abs_diff(corner), left.abs_diff(corner));
    // With both neighbours on one side of the corner, its distance is the sum of theirs, so it cannot win.
    let to_corner = if (left < corner) == (up < corner) { u8::MAX } else { to_left.abs_diff(to_up) };
    let nearer = if to_left <= to_up { left } else { up };
    if to_left.min(to_up) <= to_corner { nearer } else { corner }
}
