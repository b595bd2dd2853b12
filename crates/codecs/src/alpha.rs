//! Conversions between premultiplied RGBA8, which the engines draw, and the straight alpha that files hold.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16, u8x16, u8x64, u32x16};

/// Gives premultiplied pixels straight alpha, in place.
pub fn straighten(pixels: &mut [[u8; 4]]) {
    let mut copy = [0; 4096];
    for bytes in pixels.as_flattened_mut().chunks_mut(copy.len()) {
        let copy = &mut copy[..bytes.len()];
        copy.copy_from_slice(bytes);
        unpremultiply(copy, bytes);
    }
}

/// Like [`straighten`], for channels from 0 to 1.
pub fn straighten_floats(pixels: &mut [[f32; 4]]) {
    for [colour @ .., alpha] in pixels.iter_mut().filter(|pixel| pixel[3] > 0.0 && pixel[3] < 1.0) {
        *colour = colour.map(|channel| (channel / *alpha).min(1.0));
    }
}

/// Divides the colours of RGBA8 pixels by their alpha, to the nearest value. The slices have the same length.
pub(crate) fn unpremultiply(premultiplied: &[u8], straight: &mut [u8]) {
    dispatch!(Level::new(), simd => unpremultiply_with(simd, premultiplied, straight));
}

/// [`unpremultiply`], for callers that have already chosen an instruction set.
#[inline(always)]
pub(crate) fn unpremultiply_with<S: Simd>(simd: S, premultiplied: &[u8], straight: &mut [u8]) {
    let (blocks, tail) = premultiplied.as_chunks::<64>();
    let (straight_blocks, straight_tail) = straight.as_chunks_mut::<64>();
    for (block, straight) in blocks.iter().zip(straight_blocks) {
        unpremultiply_block(simd, block).store_slice(straight);
    }
    if !tail.is_empty() {
        let mut block = [0; 64];
        block[..tail.len()].copy_from_slice(tail);
        straight_tail.copy_from_slice(&unpremultiply_block(simd, &block).as_slice()[..tail.len()]);
    }
}

#[inline(always)]
fn unpremultiply_block<S: Simd>(simd: S, block: &[u8; 64]) -> u8x64<S> {
    let pixels: u32x16<S> = u8x64::from_slice(simd, block).bitcast();
    let alpha = pixels >> 24;
    // Adding one wraps 255 to 0, so this is zero for opaque and for transparent pixels, which need no division.
    if ((alpha + 1) & 0xfe).simd_eq(0).all_true() {
        return pixels.bitcast();
    }
    let scale = f32x16::splat(simd, 255.0) / channel(pixels, 24).max(1.0);
    (divided(pixels, 0, scale) | divided(pixels, 8, scale) | divided(pixels, 16, scale) | (alpha << 24)).bitcast()
}

#[inline(always)]
fn channel<S: Simd>(pixels: u32x16<S>, shift: u32) -> f32x16<S> {
    ((pixels >> shift) & 0xff).bitcast::<i32x16<S>>().to_float()
}

#[inline(always)]
fn divided<S: Simd>(pixels: u32x16<S>, shift: u32, scale: f32x16<S>) -> u32x16<S> {
    // A quotient is an exact half or at least 1/510 from one. The excess makes halves round up despite f32's error.
    const ROUNDING: f32 = 0.5005;
    (channel(pixels, shift) * scale + ROUNDING).min(255.0).to_int::<i32x16<S>>().bitcast::<u32x16<S>>() << shift
}

/// Writes RGBA8 pixels as RGB. It may overwrite up to four more bytes of `rgb`, if that has them.
#[inline(always)]
pub(crate) fn drop_alpha_with<S: Simd>(simd: S, rgba: &[u8], rgb: &mut [u8]) {
    let order = u8x16::from_slice(simd, &[0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0]);
    let blocks = (rgba.len() / 16).min(rgb.len().saturating_sub(4) / 12);
    for (index, block) in rgba.as_chunks::<16>().0[..blocks].iter().enumerate() {
        u8x16::from_slice(simd, block).swizzle_dyn(order).store_slice(&mut rgb[12 * index..][..16]);
    }
    for (pixel, rgb) in rgba[16 * blocks..].as_chunks::<4>().0.iter().zip(rgb[12 * blocks..].as_chunks_mut::<3>().0) {
        rgb.copy_from_slice(&pixel[..3]);
    }
}

/// RGBA8 pixels as RGB.
pub(crate) fn drop_alpha(rgba: &[u8]) -> Vec<u8> {
    let mut rgb = vec![0; rgba.len() / 4 * 3];
    dispatch!(Level::new(), simd => drop_alpha_with(simd, rgba, &mut rgb));
    rgb
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_colour_is_divided_to_the_nearest_value() {
        for alpha in 1..=255u8 {
            let pixels: Vec<u8> = (0..=alpha).flat_map(|colour| [colour, 0, alpha, alpha]).collect();
            let mut straight = vec![0; pixels.len()];
            unpremultiply(&pixels, &mut straight);
            let exact = |colour: u8| (f64::from(colour) * 255.0 / f64::from(alpha)).round() as u8;
            assert_eq!(straight, (0..=alpha).flat_map(|colour| [exact(colour), 0, 255, alpha]).collect::<Vec<_>>());
        }
    }
}
