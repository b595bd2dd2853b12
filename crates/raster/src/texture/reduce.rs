//! Downscales an image with a box filter: each new pixel is the mean of the area that it covers.

use drypoint_scene::{Rgba8, Surface};

/// Writes `rows`, which start at row `top` of a copy of `source` with this size. The copy is no larger either way.
pub fn reduce(source: &Surface<Rgba8>, [width, height]: [u32; 2], top: usize, rows: &mut [Rgba8]) {
    let (from_width, to_width) = (source.width() as usize, width as usize);
    let (from_height, to_height) = (source.height() as usize, height as usize);
    let mut sums = vec![[0.0f32; 4]; from_width];
    for (row, y) in rows.chunks_exact_mut(to_width).zip(top..) {
        sums.fill([0.0; 4]);
        for (source_y, weight) in shares(y, to_height, from_height) {
            let channels = source.pixels()[source_y * from_width..][..from_width].as_flattened();
            for (sum, &channel) in sums.as_flattened_mut().iter_mut().zip(channels) {
                *sum += f32::from(channel) * weight;
            }
        }
        for (x, pixel) in row.iter_mut().enumerate() {
            let add =
                |total: [f32; 4], (x, weight): (usize, f32)| std::array::from_fn(|i| total[i] + sums[x][i] * weight);
            *pixel = shares(x, to_width, from_width).fold([0.5; 4], add).map(|channel| channel as u8);
        }
    }
}

/// Which of `from` cells lie under cell `index` of `to` cells over the same length, and the share of each.
#[inline]
fn shares(index: usize, to: usize, from: usize) -> impl Iterator<Item = (usize, f32)> {
    // Measured in units of `1 / (from * to)` of the length, all ends are whole numbers.
    let (start, end, unit) = (index * from, (index + 1) * from, 1.0 / from as f32);
    (start / to..).take_while(move |cell| cell * to < end).map(move |cell| {
        let overlap = end.min((cell + 1) * to) - start.max(cell * to);
        (cell, overlap as f32 * unit)
    })
}
