//! Fifteen bits a channel: nearly as fast as 8, and precise enough for all but the faintest paint.

use super::format::{Channels, Float, Format, ONE, PaintColor, ROUNDER, Unorm8, shuffled, split};
use crate::simd::*;

/// The number of fraction bits below the 8 bits of a byte.
const FRACTION_BITS: u32 = 7;
/// The maximum value of a channel.
const FULL: i16 = 255 << FRACTION_BITS;
/// A weight this near to 0 or to 1 is rounding error.
const NEGLIGIBLE: i16 = 2;

/// A pixel is two words: red and blue, then green and alpha.
pub struct Unorm15;

type Pixels<S> = [Halves<S>; 2];

/// Each pixel's alpha as a weight.
#[inline(always)]
fn alpha_weight<S: Simd>(pixels: Pixels<S>) -> Halves<S> {
    let alpha = shuffled(pixels[1], [2, 3, 2, 3]);
    alpha + (alpha >> 8)
}

#[inline(always)]
fn word<S: Simd>(low: Floats<S>, high: Floats<S>) -> Halves<S> {
    let (low, high) = (low.mul_add(f32::from(FULL), ROUNDER), high.mul_add(f32::from(FULL), ROUNDER));
    (low.bitcast::<Words<S>>() & 0xffff | high.bitcast::<Words<S>>() << 16).bitcast()
}

#[inline(always)]
fn fractions<S: Simd>(word: Halves<S>) -> (Floats<S>, Floats<S>) {
    let (word, unit) = (word.bitcast::<Ints<S>>(), 1.0 / f32::from(FULL));
    ((word & 0xffff).to_float::<Floats<S>>() * unit, (word >> 16).to_float::<Floats<S>>() * unit)
}

impl Format for Unorm15 {
    type Column = [Block; 2];
    type Pixels<S: Simd> = Pixels<S>;
    type Weight<S: Simd> = Halves<S>;
    const WORDS: usize = 2;

    #[inline(always)]
    fn words(color: &PaintColor) -> [u32; 4] {
        let [r, g, b, a] = color.channels.map(|channel| (channel * f32::from(FULL) + ROUNDER).to_bits() & 0xffff);
        [r | b << 16, g | a << 16, 0, 0]
    }

    #[inline(always)]
    fn load<S: Simd>(s: S, column: &Self::Column) -> Pixels<S> {
        [column[0].words(s).bitcast(), column[1].words(s).bitcast()]
    }

    #[inline(always)]
    fn store<S: Simd>(pixels: Pixels<S>, column: &mut Self::Column) {
        column[0].set_words(pixels[0].bitcast::<Words<S>>());
        column[1].set_words(pixels[1].bitcast::<Words<S>>());
    }

    #[inline(always)]
    fn splat<S: Simd>(s: S, color: &PaintColor) -> Pixels<S> {
        let words = Self::words(color);
        [Words::splat(s, words[0]).bitcast(), Words::splat(s, words[1]).bitcast()]
    }

    #[inline(always)]
    fn from_bytes<S: Simd>(rgba8: Words<S>) -> Pixels<S> {
        let (low, high) = split(rgba8.bitcast::<Halves<S>>());
        [low << FRACTION_BITS, high << FRACTION_BITS]
    }

    #[inline(always)]
    fn to_bytes<S: Simd>(pixels: Pixels<S>) -> Words<S> {
        let to_byte = Halves::splat(pixels[0].simd, 1 << (15 - FRACTION_BITS));
        (mul_q15(pixels[0], to_byte) | mul_q15(pixels[1], to_byte) << 8).bitcast()
    }

    #[inline(always)]
    fn from_channels<S: Simd>([r, g, b, a]: Channels<S>) -> Pixels<S> {
        [word(r, b), word(g, a)]
    }

    #[inline(always)]
    fn channels<S: Simd>(pixels: Pixels<S>) -> Channels<S> {
        let ((r, b), (g, a)) = (fractions(pixels[0]), fractions(pixels[1]));
        [r, g, b, a]
    }

    #[inline(always)]
    fn weight<S: Simd>(value: Floats<S>, scale: f32, offset: f32) -> Halves<S> {
        Unorm8::weight(value, scale, offset)
    }

    #[inline(always)]
    fn is_none<S: Simd>(weight: Halves<S>) -> bool {
        weight.simd_lt(NEGLIGIBLE).all_true()
    }

    #[inline(always)]
    fn is_full<S: Simd>(weight: Halves<S>) -> bool {
        weight.simd_gt(ONE - NEGLIGIBLE).all_true()
    }

    #[inline(always)]
    fn lerp<S: Simd>(from: Pixels<S>, to: Pixels<S>, weight: Halves<S>) -> Pixels<S> {
        [from[0] + mul_q15(to[0] - from[0], weight), from[1] + mul_q15(to[1] - from[1], weight)]
    }

    #[inline(always)]
    fn over<S: Simd>(backdrop: Pixels<S>, source: Pixels<S>, weight: Option<Halves<S>>) -> Pixels<S> {
        let source = match weight {
            Some(weight) => [mul_q15(source[0], weight), mul_q15(source[1], weight)],
            None => source,
        };
        let rest = alpha_weight(source) ^ ONE;
        [
            mul_q15(backdrop[0], rest).saturating_add(source[0]).min(FULL),
            mul_q15(backdrop[1], rest).saturating_add(source[1]).min(FULL),
        ]
    }

    #[inline(always)]
    fn straight_over<S: Simd>(backdrop: Pixels<S>, source: Pixels<S>, weight: Halves<S>) -> Pixels<S> {
        let opaque = (source[1].bitcast::<Words<S>>() & 0xffff | (FULL as u32) << 16).bitcast();
        Self::lerp(backdrop, [source[0], opaque], mul_q15(alpha_weight(source), weight))
    }

    #[inline(always)]
    fn mean<S: Simd>(s: S, columns: [&Self::Column; 4]) -> Pixels<S> {
        let mut floats = [[Block::default(); 4]; 4];
        for (to, from) in floats.iter_mut().zip(columns) {
            Float::store(Self::channels(Self::load(s, from)), to);
        }
        Self::from_channels(Float::mean(s, floats.each_ref()))
    }
}
