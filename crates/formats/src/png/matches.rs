//! Finding repeats in filtered rows, a whole pixel at a time.
//!
//! A general deflate hashes every byte. Here runs of zeros, which are most of a drawing, are passed at the speed of a
//! vector compare, and only the pixels between them are looked up: once alone and once with the pixels that follow.

use fearless_simd::prelude::*;

use super::deflate::{Block, MAX_DISTANCE};
use super::filter::PIXEL;

/// Bytes that must follow the rows, so that a whole vector can be loaded at any place in them.
pub(super) const PADDING: usize = 64;

const TABLE_BITS: u32 = 12;

/// Where each hash was last seen, as the low 16 bits of the position: enough for deflate's 32 KiB of history.
type Table = [u16; 1 << TABLE_BITS];

/// Describes rows as literals and repeats. `filtered` is rows of `stride` bytes and then [`PADDING`].
#[inline(always)]
pub(super) fn find<S: Simd>(simd: S, filtered: &[u8], stride: usize, block: &mut Block) {
    let (mut by_pixel, mut by_group): (Table, Table) = ([0; _], [0; _]);
    for start in (0..filtered.len() - PADDING).step_by(stride) {
        let end = start + stride;
        block.literals([filtered[start]]);
        let mut position = start + 1;
        while position < end {
            let group = u128::from_le_bytes(load(filtered, position));
            let pixel = group as u32;
            if group as u64 == 0 {
                let length = zeros(simd, filtered, position, end);
                if filtered[position - 1] == 0 {
                    block.repeat(position, length, 1);
                } else {
                    block.literals([0]);
                    block.repeat(position + 1, length - 1, 1);
                }
                position += length;
                continue;
            }
            let group_distance =
                visit(&mut by_group, group as u64 ^ ((group >> 64) as u64).rotate_left(29).wrapping_mul(31), position);
            let pixel_distance = visit(&mut by_pixel, pixel.into(), position);
            let distance = if holds(filtered, position, group_distance, group.to_le_bytes()) {
                group_distance
            } else if pixel != 0 && holds(filtered, position, pixel_distance, pixel.to_le_bytes()) {
                pixel_distance
            } else {
                block.literals(pixel.to_le_bytes());
                position += PIXEL;
                continue;
            };
            let length = common_length(simd, filtered, position, distance, end);
            block.repeat(position, length, distance);
            position += length;
        }
    }
}

#[inline(always)]
fn load<const N: usize>(bytes: &[u8], position: usize) -> [u8; N] {
    *bytes[position..].first_chunk().expect("the rows are padded")
}

/// Records that `key` is at `position`, and returns how far back its hash was last seen.
#[inline(always)]
fn visit(table: &mut Table, key: u64, position: usize) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let slot = &mut table[(key.wrapping_mul(GOLDEN_RATIO) >> (64 - TABLE_BITS)) as usize];
    (position as u16).wrapping_sub(std::mem::replace(slot, position as u16)).into()
}

/// Whether `expected` stands `distance` bytes before `position`, within deflate's reach.
#[inline(always)]
fn holds<const N: usize>(bytes: &[u8], position: usize, distance: usize, expected: [u8; N]) -> bool {
    (1..=MAX_DISTANCE).contains(&distance) & (load(bytes, position - distance) == expected)
}

/// The bytes of whole zero pixels from `position`, up to `end`.
#[inline(always)]
fn zeros<S: Simd>(simd: S, bytes: &[u8], position: usize, end: usize) -> usize {
    let mut next = position;
    loop {
        let equal = vector(simd, bytes, next).simd_eq(0).to_bitmask().trailing_ones() as usize;
        if equal < S::u8s::LEN || next + S::u8s::LEN >= end {
            return ((next + equal).min(end) - position) / PIXEL * PIXEL;
        }
        next += S::u8s::LEN;
    }
}

/// The bytes of whole pixels from `position`, up to `end`, that repeat those `distance` before them.
#[inline(always)]
fn common_length<S: Simd>(simd: S, bytes: &[u8], position: usize, distance: usize, end: usize) -> usize {
    let mut next = position;
    loop {
        let same = vector(simd, bytes, next).simd_eq(vector(simd, bytes, next - distance));
        let equal = same.to_bitmask().trailing_ones() as usize;
        if equal < S::u8s::LEN || next + S::u8s::LEN >= end {
            return ((next + equal).min(end) - position) / PIXEL * PIXEL;
        }
        next += S::u8s::LEN;
    }
}

#[inline(always)]
fn vector<S: Simd>(simd: S, bytes: &[u8], position: usize) -> S::u8s {
    S::u8s::from_slice(simd, &bytes[position..][..S::u8s::LEN])
}
