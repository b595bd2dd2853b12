//! Converts between pixels and the 4 by 4 samples of seamless drawing. Four bands of samples make one band of pixels.

use super::format::Format;
use super::plane::{Plane, TILE, is_same};
use super::sample_rows::SAMPLES;
use super::sweep::ORIGIN;
use crate::simd::*;
use bytemuck::Zeroable;

/// The tile that holds the first pixel.
const FIRST: usize = ORIGIN / TILE;

/// Gives every sample the colour of its pixel, for the rows in one `quarter` of `tiles` tiles of pixels.
#[simd]
#[inline(never)]
pub fn spread<S: Simd, F: Format>(
    s: S,
    pixels: &Plane<'_, F>,
    samples: &mut Plane<'_, F>,
    quarter: usize,
    tiles: usize,
) {
    let rows = (lane_numbers(s) >> SAMPLES.ilog2()) + (quarter * SAMPLES) as i32;
    samples.is_flat[FIRST..FIRST + tiles * SAMPLES].fill(false);
    for (x, column) in samples.columns[ORIGIN..ORIGIN + tiles * SAMPLES * TILE].iter_mut().enumerate() {
        for (to, from) in column.as_mut().iter_mut().zip(pixels.column(ORIGIN + x / SAMPLES).as_ref()) {
            to.set_floats(permute(from.floats(s), rows));
        }
    }
}

/// Sets the rows in one `quarter` of `tiles` tiles of pixels to the means of their samples.
#[simd]
#[inline(never)]
pub fn resolve<S: Simd, F: Format>(
    s: S,
    samples: &Plane<'_, F>,
    pixels: &mut Plane<'_, F>,
    quarter: usize,
    tiles: usize,
) {
    let rows = (lane_numbers(s) >> SAMPLES.ilog2()).simd_eq(quarter as i32);
    for tile in 0..tiles {
        let (own, first) = (FIRST + tile, FIRST + tile * SAMPLES);
        let flat = &samples.flat[first..first + SAMPLES];
        let is_flat = samples.is_flat[first..first + SAMPLES] == [true; SAMPLES]
            && is_same::<S, F>(s, &flat[0], &flat[1])
                & is_same::<S, F>(s, &flat[0], &flat[2])
                & is_same::<S, F>(s, &flat[0], &flat[3]);
        if is_flat && pixels.is_flat[own] {
            insert::<S, F>(F::mean(s, [&flat[0]; SAMPLES]), rows, &mut pixels.flat[own]);
            continue;
        }
        pixels.unflatten(s, own);
        for (part, targets) in pixels.columns[own * TILE..][..TILE].chunks_exact_mut(TILE / SAMPLES).enumerate() {
            if samples.is_flat[first + part] {
                let mean = F::mean(s, [&flat[part]; SAMPLES]);
                for target in targets {
                    insert::<S, F>(mean, rows, target);
                }
            } else {
                let sources = samples.columns[(first + part) * TILE..][..TILE].as_chunks::<SAMPLES>().0;
                for (target, sources) in targets.iter_mut().zip(sources) {
                    insert::<S, F>(F::mean(s, sources.each_ref()), rows, target);
                }
            }
        }
    }
}

/// Puts the four means of a column of samples into `rows` of a column of pixels.
#[inline(always)]
fn insert<S: Simd, F: Format>(means: F::Pixels<S>, rows: Flags<S>, target: &mut F::Column) {
    let (s, mut column) = (rows.token(), F::Column::zeroed());
    F::store(means, &mut column);
    let groups = (lane_numbers(s) & (SAMPLES as i32 - 1)) * SAMPLES as i32;
    for (to, from) in target.as_mut().iter_mut().zip(column.as_ref()) {
        to.set_floats(rows.select(permute(from.floats(s), groups), to.floats(s)));
    }
}
