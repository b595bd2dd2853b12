//! Premultiplied pixels to PNG's filtered rows, which have straight alpha.
//!
//! A drawing compresses best with no filter: prediction turns each pixel of an edge into two or three residuals and
//! hides its repeats. Photographs, blurs and layered gradients, whose colours seldom repeat, take Paeth's filter, and a
//! row that nearly repeats the one above is their difference.

use fearless_simd::Simd;

use crate::alpha::{drop_alpha_with, unpremultiply_with};

/// Bytes in a pixel as it is drawn. Rows are filtered in this form, and lose their alpha afterwards.
const PIXEL: usize = 4;

// The byte that starts a row and names its filter.
pub(super) const NONE: u8 = 0;
const SUB: u8 = 1;
const UP: u8 = 2;
pub(super) const PAETH: u8 = 4;

/// Filters strips of rows. No strip refers to the row above it, so they do not depend on each other.
#[derive(Default)]
pub(super) struct RowFilter {
    /// The row in hand and the one above it, with straight alpha, each after one pixel of zeros.
    current: Vec<u8>,
    above: Vec<u8>,
    /// The filtered row in hand, before it loses its alpha.
    residuals: Vec<u8>,
}

impl RowFilter {
    /// Fills the start of `filtered` with each row of `pixels`, in 3 or 4 `CHANNELS`, after the byte that names its
    /// filter. A few bytes after the last row may be overwritten.
    #[inline(always)]
    pub fn run<S: Simd, const CHANNELS: usize>(&mut self, simd: S, pixels: &[u8], width: usize, filtered: &mut [u8]) {
        let row_bytes = PIXEL * width;
        let predict = is_smooth(pixels.as_chunks().0, width);
        for row in [&mut self.current, &mut self.above] {
            row.clear();
            row.resize(PIXEL + row_bytes, 0);
        }
        self.residuals.resize(row_bytes, 0);
        let mut previous: &[u8] = &[];
        for (index, row) in pixels.chunks_exact(row_bytes).enumerate() {
            let (kind, rest) = filtered[index * (1 + CHANNELS * width)..].split_at_mut(1);
            if row == std::mem::replace(&mut previous, row) {
                kind[0] = UP;
                rest[..CHANNELS * width].fill(0);
                continue;
            }
            unpremultiply_with(simd, row, &mut self.current[PIXEL..]);
            let (current, above) = (&self.current[PIXEL..], &self.above[PIXEL..]);
            let bytes = if CHANNELS == PIXEL { &mut rest[..row_bytes] } else { &mut self.residuals[..] };
            kind[0] = if index > 0 && is_nearly_repeated(current, above, predict) {
                bytes
                    .iter_mut()
                    .zip(current.iter().zip(above))
                    .for_each(|(byte, (value, up))| *byte = value.wrapping_sub(*up));
                UP
            } else if predict {
                subtract_prediction(&self.current, &self.above, bytes);
                // Under a row of zeros, Paeth's prediction is the pixel to the left.
                if index == 0 { SUB } else { PAETH }
            } else {
                bytes.copy_from_slice(current);
                NONE
            };
            if CHANNELS != PIXEL {
                drop_alpha_with(simd, &self.residuals, rest);
            }
            std::mem::swap(&mut self.current, &mut self.above);
        }
    }
}

/// Whether a row is so close to the one above, for the edges that it has, that their difference is cheaper to write.
/// In a strip that `is_smooth`, a row with few runs does better by prediction.
#[inline(always)]
fn is_nearly_repeated(current: &[u8], above: &[u8], is_smooth: bool) -> bool {
    const DIFFERENCE_AN_EDGE: u32 = 32;
    const PIXELS_AN_EDGE: usize = 5;
    let pixels = current.as_chunks::<PIXEL>().0;
    let differ = |(left, pixel): (&[u8; PIXEL], &[u8; PIXEL])| u32::from_ne_bytes(*left) != u32::from_ne_bytes(*pixel);
    let edges: u32 = pixels.iter().zip(&pixels[1..]).map(|pair| u32::from(differ(pair))).sum();
    if is_smooth && PIXELS_AN_EDGE * edges as usize > pixels.len() {
        return false;
    }
    // The sum is wrong if it wraps, in a row of millions of pixels, but then only the file's size suffers.
    let difference =
        current.iter().zip(above).fold(0u32, |sum, (value, up)| sum.wrapping_add(value.abs_diff(*up).into()));
    difference <= DIFFERENCE_AN_EDGE * edges
}

/// Whether, in a sample of the rows, many of the pixels that differ from their neighbours are colours not seen
/// before that lie close to those neighbours. The numbers gave the smallest files on clip art and photographs.
#[inline(always)]
fn is_smooth(pixels: &[[u8; PIXEL]], width: usize) -> bool {
    const SAMPLE_EVERY: usize = 16;
    const CLOSE: u8 = 16;
    const MIN_PERCENT: usize = 15;
    let mut seen = [[0; PIXEL]; 1 << 10];
    let mut is_new = |pixel: [u8; PIXEL]| {
        let slot = u32::from_le_bytes(pixel).wrapping_mul(0x9e37_79b9) >> (u32::BITS - seen.len().ilog2());
        std::mem::replace(&mut seen[slot as usize], pixel) != pixel
    };
    let is_close = |a: [u8; PIXEL], b: [u8; PIXEL]| a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= CLOSE);
    let (mut changed, mut smooth) = (0, 0);
    for rows in pixels.chunks_exact(2 * width).skip(2).step_by(SAMPLE_EVERY / 2) {
        let (above, row) = rows.split_at(width);
        for (pair, &up) in row.windows(2).zip(&above[1..]) {
            let (left, pixel) = (pair[0], pair[1]);
            if pixel != left && pixel != up {
                is_new(up);
                changed += 1;
                smooth += usize::from(is_new(pixel) && is_close(pixel, left) && is_close(pixel, up));
            }
        }
    }
    100 * smooth > MIN_PERCENT * changed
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
