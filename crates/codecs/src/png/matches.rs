//! Finding repeats in filtered rows, a whole pixel at a time.
//!
//! A general deflate hashes every byte. Here runs of one colour, which are most of a drawing, are passed at the speed
//! of a vector compare, and only the pixels between them are looked up.

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u8x64};

use super::deflate::{Block, MAX_DISTANCE};
use super::filter::{NONE, PAETH};

/// Bytes that must follow the rows, so that a whole vector can be loaded at any place in them.
pub(super) const PADDING: usize = 64;

/// The bytes over which candidates are first compared. It is the same for every instruction set, and so is the file.
const PROBE: usize = 32;

/// A repeat from afar ends at deflate's longest, so that a run, whose distance takes fewer bits, can take over.
const LONGEST_FAR_REPEAT: usize = 258;

/// Predicted rows are mostly noise. For every so many lookups that fail in a row, one more pixel is skipped after
/// each, up to the second number.
const MISSES_A_SKIP: usize = 16;
const LONGEST_SKIP: usize = 16;

/// Describes rows as literals and repeats. `filtered` is rows of `stride` bytes and then [`PADDING`]. A `PIXEL` is 3 or
/// 4 bytes.
#[inline(always)]
pub(super) fn find<S: Simd, const PIXEL: usize>(simd: S, filtered: &[u8], stride: usize, block: &mut Block) {
    let (mut by_pixel, mut by_group) = (History::new(), History::new());
    // The distance of the last long repeat. A slanted gradient goes on at it for row after row.
    let (mut recent, mut misses) = (0, 0);
    for start in (0..filtered.len() - PADDING).step_by(stride) {
        let (mut position, end) = (start + 1, start + stride);
        let above = if start > 0 && stride <= MAX_DISTANCE { stride } else { 0 };
        let (is_residual, is_predicted) = (filtered[start] != NONE, filtered[start] == PAETH);
        block.literals([filtered[start]]);
        while position < end {
            let [pair, next_pair] = [position, position + 2 * PIXEL].map(|at| u64::from_le_bytes(load(filtered, at)));
            let pixel = load::<PIXEL>(filtered, position);
            if is_residual && pair == 0 && position + PIXEL < end {
                position += zeros::<S, PIXEL>(simd, filtered, position, end, block);
                continue;
            }
            if position > PIXEL && load(filtered, position - PIXEL) == pixel {
                let length = common_length::<S, PIXEL>(simd, filtered, position, PIXEL, end);
                block.repeat(position, length, PIXEL);
                misses = 0;
                position += length;
                continue;
            }
            let same_pixel =
                if is_predicted { 0 } else { by_pixel.visit(pair << (64 - 8 * PIXEL) >> (64 - 8 * PIXEL), position) };
            let same_group = by_group.visit(pair ^ next_pair.rotate_left(29).wrapping_mul(31), position);
            let mut candidates = [Candidate::default(); 4];
            for (candidate, distance) in candidates.iter_mut().zip([same_pixel, same_group, above, recent]) {
                *candidate = Candidate::probe::<S, PIXEL>(simd, filtered, position, distance, end);
            }
            let mut best = candidates.into_iter().max().unwrap_or_default();
            if best.length() + PIXEL > PROBE {
                // Several may fill the probe, and the nearest is seldom the longest.
                let (probed, stop) = (best.length(), end.min(position + LONGEST_FAR_REPEAT));
                for distance in candidates.into_iter().filter(|it| it.length() == probed).map(Candidate::distance) {
                    let length = common_length::<S, PIXEL>(simd, filtered, position, distance, stop);
                    best = best.max(Candidate::new(length, distance));
                }
                recent = best.distance();
            }
            let (length, distance) = (best.length(), best.distance());
            if is_predicted && length < 2 * PIXEL {
                let stop = end.min(position + PIXEL * LONGEST_SKIP.min(1 + misses / MISSES_A_SKIP));
                filtered[position..stop].as_chunks::<PIXEL>().0.iter().for_each(|&pixel| block.literals(pixel));
                (position, misses) = (stop, misses + 1);
                continue;
            }
            misses = 0;
            // Zeros have the shortest code, so a pixel that is only alpha is cheap as it stands.
            if length < if PIXEL == 4 && pixel[..3] == [0; 3] { 3 * PIXEL } else { PIXEL } {
                block.literals(pixel);
                position += PIXEL;
                continue;
            }
            block.repeat(position, length, distance);
            position += length;
        }
    }
}

/// Where each hash was last seen, as the low 16 bits of the position: enough for deflate's 32 KiB of history.
struct History([u16; 1 << Self::BITS]);

impl History {
    const BITS: u32 = 12;

    fn new() -> Self {
        Self([0; _])
    }

    /// Records that `key` is at `position`, and returns how far back its hash was last seen.
    #[inline(always)]
    fn visit(&mut self, key: u64, position: usize) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let slot = &mut self.0[(key.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - Self::BITS)) as usize];
        (position as u16).wrapping_sub(std::mem::replace(slot, position as u16)).into()
    }
}

/// A possible repeat, packed so that the greatest is the longest and then the nearest, found with no branch.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate(u32);

impl Candidate {
    #[inline(always)]
    fn probe<S: Simd, const PIXEL: usize>(simd: S, bytes: &[u8], position: usize, distance: usize, end: usize) -> Self {
        let here = u8x32::from_slice(simd, &bytes[position..][..PROBE]);
        let there = u8x32::from_slice(simd, &bytes[position - distance..][..PROBE]);
        let length =
            whole_pixels::<PIXEL>((here.simd_eq(there).to_bitmask().trailing_ones() as usize).min(end - position));
        std::hint::select_unpredictable((1..=MAX_DISTANCE).contains(&distance), Self::new(length, distance), Self(0))
    }

    #[inline(always)]
    fn new(length: usize, distance: usize) -> Self {
        Self((length as u32) << 16 | u32::from(!(distance as u16)))
    }

    fn length(self) -> usize {
        (self.0 >> 16) as usize
    }

    fn distance(self) -> usize {
        usize::from(!(self.0 as u16))
    }
}

/// Records the zero pixels from `position` as a repeat of one zero byte, and returns their length.
#[inline(always)]
fn zeros<S: Simd, const PIXEL: usize>(simd: S, bytes: &[u8], position: usize, end: usize, block: &mut Block) -> usize {
    let length = PIXEL + common_length::<S, PIXEL>(simd, bytes, position + PIXEL, PIXEL, end);
    if bytes[position - 1] == 0 {
        block.repeat(position, length, 1);
    } else {
        block.literals([0]);
        block.repeat(position + 1, length - 1, 1);
    }
    length
}

/// The bytes of whole pixels from `position`, up to `end`, that repeat those `distance` before them.
#[inline(always)]
fn common_length<S: Simd, const PIXEL: usize>(
    simd: S,
    bytes: &[u8],
    position: usize,
    distance: usize,
    end: usize,
) -> usize {
    let mut next = position;
    loop {
        let here = u8x64::from_slice(simd, &bytes[next..][..PADDING]);
        let there = u8x64::from_slice(simd, &bytes[next - distance..][..PADDING]);
        let equal = here.simd_eq(there).to_bitmask().trailing_ones() as usize;
        if equal < PADDING || next + PADDING >= end {
            return whole_pixels::<PIXEL>((next + equal).min(end) - position);
        }
        next += PADDING;
    }
}

#[inline(always)]
fn whole_pixels<const PIXEL: usize>(bytes: usize) -> usize {
    bytes / PIXEL * PIXEL
}

#[inline(always)]
fn load<const N: usize>(bytes: &[u8], position: usize) -> [u8; N] {
    *bytes[position..].first_chunk().expect("the rows are padded")
}
