//! Palettes for premultiplied pixels, with alpha.
//!
//! A drawing is a few flat colours and the blends at their edges. So a colour that covers a large area stays exact,
//! what is transparent or opaque stays so, and nothing is dithered: noise would cost more than the palette saves.
//! `histogram` counts the colours, and `clusters` groups them.

mod clusters;
mod histogram;

use std::io;

use drypoint_scene::{Cancel, Rgba8};

use histogram::Histogram;

/// The most colours in a palette.
const MAX_COLORS: usize = 256;
/// How many pixels are counted or looked up between two checks of the token.
const PIXELS_PER_CHECK: usize = 1 << 18;

/// An image as indices into a palette.
pub(crate) struct Indexed {
    /// Premultiplied colours. The commonest is first, so that its runs go on through the zero that starts each row of
    /// a PNG file. The rest are in order of alpha.
    pub palette: Vec<Rgba8>,
    /// One for each pixel.
    pub indices: Vec<u8>,
}

/// The image in at most `colors` colours. It is exact if it has no more than that.
pub(crate) fn quantize(pixels: &[Rgba8], colors: usize, cancel: &Cancel) -> io::Result<Indexed> {
    let mut histogram = Histogram::default();
    for part in pixels.chunks(PIXELS_PER_CHECK) {
        cancel.check().map_err(io::Error::other)?;
        histogram.add(part);
    }
    let (palette, choices) = clusters::palette(histogram.bins(), colors);
    index(pixels, &histogram, &palette, &choices, cancel)
}

/// The image with its own colours as its palette, if they are few enough.
pub(crate) fn exact(pixels: &[Rgba8], cancel: &Cancel) -> io::Result<Option<Indexed>> {
    let mut histogram = Histogram::default();
    for part in pixels.chunks(PIXELS_PER_CHECK) {
        cancel.check().map_err(io::Error::other)?;
        histogram.add(part);
        if histogram.bins().len() > MAX_COLORS {
            return Ok(None);
        }
    }
    let (palette, choices) = clusters::palette(histogram.bins(), MAX_COLORS);
    index(pixels, &histogram, &palette, &choices, cancel).map(Some)
}

/// Sorts the palette, and looks up each pixel. `choices` holds the place in `colors` for each bin.
fn index(
    pixels: &[Rgba8],
    histogram: &Histogram,
    colors: &[Rgba8],
    choices: &[u8],
    cancel: &Cancel,
) -> io::Result<Indexed> {
    let commonest = histogram.bins().iter().zip(choices).max_by_key(|(bin, _)| bin.count);
    let commonest = commonest.map(|(_, &choice)| colors[usize::from(choice)]);
    let order = |&color: &Rgba8| (Some(color) != commonest, color[3], color);
    let mut palette = colors.to_vec();
    palette.sort_by_key(order);
    palette.dedup();
    let places: Vec<u8> =
        colors.iter().map(|color| palette.partition_point(|other| order(other) < order(color)) as u8).collect();

    let mut indices = Vec::new();
    indices.try_reserve_exact(pixels.len())?;
    for part in pixels.chunks(PIXELS_PER_CHECK) {
        cancel.check().map_err(io::Error::other)?;
        for run in part.chunk_by(|a, b| a == b) {
            let index = places[usize::from(choices[histogram.bin_of(run[0])])];
            indices.extend(std::iter::repeat_n(index, run.len()));
        }
    }
    Ok(Indexed { palette, indices })
}
