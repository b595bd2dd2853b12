//! Samples an axis-aligned texture a tile at a time, row by row and in 8 bits.
//!
//! Along a row of pixels the texels are neighbours, so a load and a permute take the place of a gather. The rows are then
//! transposed into columns.

use super::format::{Format, Unorm8, each_channel};
use super::plane::TILE;
use super::texels::{Axis, cubic_weights, gather, without_overshoot};
use crate::simd::*;
use drypoint_scene::{Rgba8, Sampling};
use fearless_simd::u8x64;

/// Writes the columns of a tile to the first of `tiles`; the second is scratch.
///
/// The x of `points` are those of its columns among the texels, and the y those of its rows.
#[simd]
#[inline(never)]
pub fn sample_tile<S: Simd>(
    s: S,
    texels: &[Rgba8],
    axes: [Axis; 2],
    sampling: Sampling,
    points: Pairs<S>,
    tiles: &mut [[Block; TILE]; 2],
) {
    let ([x, y], [columns, rows]) = (axes, tiles);
    if sampling == Sampling::Nearest {
        let taps = Taps::new(x.place(points.x.floor()));
        for (row, &start) in rows.iter_mut().zip(y.place(points.y.floor()).as_array()) {
            row.set_words(taps.read(texels, start));
        }
    } else if sampling == Sampling::Bicubic {
        cubic_rows(s, texels, [x, y], points, rows);
    } else {
        let (cell_x, cell_y) = ((points.x - 0.5).floor(), (points.y - 0.5).floor());
        let taps = [Taps::new(x.place(cell_x)), Taps::new(x.place(cell_x + 1.0))];
        let across = Unorm8::weight(points.x - 0.5 - cell_x, 1.0, 0.0);
        let down = Unorm8::weight(points.y - 0.5 - cell_y, 1.0, 0.0).bitcast::<Words<S>>().to_array();
        let (uppers, lowers) = (y.place(cell_y).to_array(), y.place(cell_y + 1.0).to_array());
        // The lower row of texels of one row of pixels is usually the upper one of the next.
        let mut last = (-1, Halves::splat(s, 0));
        for (row, out) in rows.iter_mut().enumerate() {
            let above = if last.0 == uppers[row] { last.1 } else { between(&taps, texels, uppers[row], across) };
            last = (lowers[row], between(&taps, texels, lowers[row], across));
            out.set_words::<S>(Unorm8::lerp(above, last.1, Words::splat(s, down[row]).bitcast()).bitcast());
        }
    }
    for (quarter, columns) in columns.chunks_exact_mut(4).enumerate() {
        for (column, &words) in columns.iter_mut().zip(&four_rows(s, rows, quarter)) {
            column.set_words(words);
        }
    }
}

/// The columns of texels that 16 neighbouring pixels read.
struct Taps<S: Simd> {
    first: i32,
    /// The offset of each column from the first.
    offsets: Ints<S>,
    /// True if all are within 16 texels of the first.
    are_near: bool,
    /// True if the pixels read consecutive texels.
    are_in_order: bool,
}

impl<S: Simd> Taps<S> {
    #[inline(always)]
    fn new(columns: Ints<S>) -> Self {
        let first = columns.reduce_min();
        let offsets = columns - first;
        let are_in_order = offsets.simd_eq(lane_numbers(columns.simd)).all_true();
        Self { first, offsets, are_near: offsets.simd_lt(LANES as i32).all_true(), are_in_order }
    }

    /// These texels of the row that starts at this place.
    #[inline(always)]
    fn read(&self, texels: &[Rgba8], start: i32) -> Words<S> {
        let first = (start + self.first) as u32 as usize;
        // Near the end of the texels, the vector is loaded from further back.
        let back = (first + LANES).saturating_sub(texels.len());
        match texels.get(first.wrapping_sub(back)..first + LANES - back).filter(|_| self.are_near) {
            Some(near) => {
                let near: Words<S> = u8x64::from_slice(self.offsets.simd, near.as_flattened()).bitcast();
                if self.are_in_order { near } else { permute(near.bitcast(), self.offsets + back as i32).bitcast() }
            }
            None => gather_apart(self.offsets.simd, texels, self.offsets + first as i32),
        }
    }
}

/// Samples a tile with the bicubic filter.
#[simd]
#[inline(never)]
fn cubic_rows<S: Simd>(s: S, texels: &[Rgba8], [x, y]: [Axis; 2], points: Pairs<S>, rows: &mut [Block; TILE]) {
    let cell = Pairs { x: (points.x - 0.5).floor(), y: (points.y - 0.5).floor() };
    let (across, down) = (cubic_weights(points.x - 0.5 - cell.x), cubic_weights(points.y - 0.5 - cell.y));
    let taps = each_channel!(tap => Taps::new(x.place(cell.x + (tap - 1) as f32)));
    let starts = each_channel!(tap => y.place(cell.y + (tap - 1) as f32).to_array());
    let (down, first_slots) = (each_channel!(tap => down[tap].to_array()), cell.y.to_int::<Ints<S>>().to_array());
    // The last four rows of texels that were filtered: the place of each, and the result.
    let mut filtered = [(-1, [splat(s, 0.0); 4]); 4];
    for (row, out) in rows.iter_mut().enumerate() {
        let mut sum = [splat(s, 0.0); 4];
        for tap in 0..4 {
            let (start, slot) = (starts[tap][row], &mut filtered[(first_slots[row] as usize).wrapping_add(tap) % 4]);
            if slot.0 != start {
                let mut colors = [splat(s, 0.0); 4];
                for (taps, &weight) in taps.iter().zip(&across) {
                    let texel = Unorm8::channels(taps.read(texels, start).bitcast());
                    colors = each_channel!(i => texel[i].mul_add(weight, colors[i]));
                }
                *slot = (start, colors);
            }
            sum = each_channel!(i => slot.1[i].mul_add(down[tap][row], sum[i]));
        }
        out.set_words(Unorm8::to_bytes(Unorm8::from_channels(without_overshoot(sum))));
    }
}

/// The colours between two taps in the row that starts at this place.
#[inline(always)]
fn between<S: Simd>([left, right]: &[Taps<S>; 2], texels: &[Rgba8], start: i32, across: Halves<S>) -> Halves<S> {
    Unorm8::lerp(left.read(texels, start).bitcast(), right.read(texels, start).bitcast(), across)
}

/// [`gather`], kept out of the loops that seldom need it.
#[simd]
#[cold]
#[inline(never)]
fn gather_apart<S: Simd>(_s: S, texels: &[Rgba8], places: Ints<S>) -> Words<S> {
    gather(texels, places)
}
