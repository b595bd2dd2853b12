//! Pixel arithmetic on a column of 16 pixels, in 8 bits, in 15 bits and in floats.

use crate::simd::*;
use fearless_simd::{u8x64, u16x32};

/// Red, green, blue and alpha, from 0 to 1.
pub type Channels<S> = [Floats<S>; 4];

/// A pixel format. Colours are premultiplied unless a method says otherwise.
pub trait Format: 'static {
    /// A column in memory. Block `i` holds word `i` of each pixel, one pixel in each lane.
    type Column: bytemuck::Pod + AsRef<[Block]> + AsMut<[Block]>;
    /// A column in registers.
    type Pixels<S: Simd>: Copy;
    /// A number from 0 to 1 for each pixel.
    type Weight<S: Simd>: Copy;
    /// Blocks in a column, and words in a pixel.
    const WORDS: usize;

    /// The words of one pixel of this colour. Those past [`Self::WORDS`] mean nothing.
    fn words(color: &PaintColor) -> [u32; 4];

    fn load<S: Simd>(s: S, column: &Self::Column) -> Self::Pixels<S>;
    fn store<S: Simd>(pixels: Self::Pixels<S>, column: &mut Self::Column);
    fn splat<S: Simd>(s: S, color: &PaintColor) -> Self::Pixels<S>;
    fn from_bytes<S: Simd>(rgba8: Words<S>) -> Self::Pixels<S>;
    fn to_bytes<S: Simd>(pixels: Self::Pixels<S>) -> Words<S>;
    fn from_channels<S: Simd>(channels: Channels<S>) -> Self::Pixels<S>;
    fn channels<S: Simd>(pixels: Self::Pixels<S>) -> Channels<S>;

    /// `value * scale + offset`, which must be from 0 to 1.
    fn weight<S: Simd>(value: Floats<S>, scale: f32, offset: f32) -> Self::Weight<S>;
    /// Whether all weights are effectively 0, and whether all are effectively 1.
    fn is_none<S: Simd>(weight: Self::Weight<S>) -> bool;
    fn is_full<S: Simd>(weight: Self::Weight<S>) -> bool;

    fn lerp<S: Simd>(from: Self::Pixels<S>, to: Self::Pixels<S>, weight: Self::Weight<S>) -> Self::Pixels<S>;
    /// `source`, times `weight` if there is one, over `backdrop`.
    fn over<S: Simd>(
        backdrop: Self::Pixels<S>,
        source: Self::Pixels<S>,
        weight: Option<Self::Weight<S>>,
    ) -> Self::Pixels<S>;
    /// The same for a source with straight alpha.
    fn straight_over<S: Simd>(
        backdrop: Self::Pixels<S>,
        source: Self::Pixels<S>,
        weight: Self::Weight<S>,
    ) -> Self::Pixels<S>;
    /// Each lane becomes the mean of its group of four lanes in all four columns.
    fn mean<S: Simd>(s: S, columns: [&Self::Column; 4]) -> Self::Pixels<S>;
}

/// One colour, ready for any format.
#[derive(Clone, Copy)]
pub struct PaintColor {
    pub channels: [f32; 4],
    pub bytes: u32,
}

impl PaintColor {
    #[inline]
    pub fn new(channels: [f32; 4]) -> Self {
        Self {
            channels,
            bytes: u32::from_le_bytes(channels.map(|channel| (channel * 255.0 + ROUNDER).to_bits() as u8)),
        }
    }
}

/// Adding this to a small float rounds it to an integer, which is left in the low bits.
pub const ROUNDER: f32 = 12_582_912.0;
/// A weight of 1 in 15 bits. A product with it rounds back to any difference of two bytes.
pub const ONE: i16 = i16::MAX;
/// A weight this near to 0 or to 1 changes no byte.
const NEGLIGIBLE: i16 = 32;

/// Eight bits a channel. Arithmetic is in halves of a pixel: red and blue, then green and alpha.
pub struct Unorm8;

#[inline(always)]
pub fn split<S: Simd>(pixels: Halves<S>) -> (Halves<S>, Halves<S>) {
    (pixels & 0xff, (pixels.bitcast::<u16x32<S>>() >> 8).bitcast())
}

#[inline(always)]
pub fn shuffled<S: Simd>(pixels: Halves<S>, bytes: [u8; 4]) -> Halves<S> {
    pixels.swizzle_dyn_within_blocks(u8x64::from_fn(pixels.simd, |i| (i & 12) as u8 + bytes[i % 4]))
}

/// Each pixel's alpha as a weight.
#[inline(always)]
fn alpha_weight<S: Simd>(pixels: Halves<S>) -> Halves<S> {
    (shuffled(pixels, [3; 4]).bitcast::<u16x32<S>>() >> 1).bitcast()
}

#[inline(always)]
fn scaled<S: Simd>(pixels: Halves<S>, weight: Halves<S>) -> Halves<S> {
    let (low, high) = split(pixels);
    mul_q15(low, weight) | (mul_q15(high, weight) << 8)
}

impl Format for Unorm8 {
    type Column = [Block; 1];
    type Pixels<S: Simd> = Halves<S>;
    type Weight<S: Simd> = Halves<S>;
    const WORDS: usize = 1;

    #[inline(always)]
    fn words(color: &PaintColor) -> [u32; 4] {
        [color.bytes; 4]
    }

    #[inline(always)]
    fn load<S: Simd>(s: S, column: &Self::Column) -> Halves<S> {
        column[0].words(s).bitcast()
    }

    #[inline(always)]
    fn store<S: Simd>(pixels: Halves<S>, column: &mut Self::Column) {
        column[0].set_words(pixels.bitcast::<Words<S>>());
    }

    #[inline(always)]
    fn splat<S: Simd>(s: S, color: &PaintColor) -> Halves<S> {
        Words::splat(s, color.bytes).bitcast()
    }

    #[inline(always)]
    fn from_bytes<S: Simd>(rgba8: Words<S>) -> Halves<S> {
        rgba8.bitcast()
    }

    #[inline(always)]
    fn to_bytes<S: Simd>(pixels: Halves<S>) -> Words<S> {
        pixels.bitcast()
    }

    #[inline(always)]
    fn from_channels<S: Simd>([r, g, b, a]: Channels<S>) -> Halves<S> {
        (byte(r) & 0xff | (byte(g) & 0xff) << 8 | (byte(b) & 0xff) << 16 | byte(a) << 24).bitcast()
    }

    #[inline(always)]
    fn channels<S: Simd>(pixels: Halves<S>) -> Channels<S> {
        let words: Words<S> = pixels.bitcast();
        [fraction(words), fraction(words >> 8), fraction(words >> 16), fraction(words >> 24)]
    }

    #[inline(always)]
    fn weight<S: Simd>(value: Floats<S>, scale: f32, offset: f32) -> Halves<S> {
        let rounded = value.mul_add(scale * f32::from(ONE), offset * f32::from(ONE) + ROUNDER);
        shuffled(rounded.bitcast(), [0, 1, 0, 1])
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
    fn lerp<S: Simd>(from: Halves<S>, to: Halves<S>, weight: Halves<S>) -> Halves<S> {
        // Each byte's result lies between its two inputs, so any borrow from the high byte by the low one is cancelled.
        let ((from_low, from_high), (to_low, to_high)) = (split(from), split(to));
        from + mul_q15(to_low - from_low, weight) + (mul_q15(to_high - from_high, weight) << 8)
    }

    #[inline(always)]
    fn over<S: Simd>(backdrop: Halves<S>, source: Halves<S>, weight: Option<Halves<S>>) -> Halves<S> {
        let source = match weight {
            Some(weight) => scaled(source, weight),
            None => source,
        };
        scaled(backdrop, alpha_weight(!source)).to_bytes().saturating_add(source.to_bytes()).bitcast()
    }

    #[inline(always)]
    fn straight_over<S: Simd>(backdrop: Halves<S>, source: Halves<S>, weight: Halves<S>) -> Halves<S> {
        let opaque = (source.bitcast::<Words<S>>() | 0xff00_0000).bitcast();
        Self::lerp(backdrop, opaque, mul_q15(alpha_weight(source), weight))
    }

    #[inline(always)]
    fn mean<S: Simd>(s: S, columns: [&Self::Column; 4]) -> Halves<S> {
        let (mut low, mut high) = (Halves::splat(s, 2), Halves::splat(s, 2));
        for column in columns {
            let halves = split(Self::load(s, column));
            (low, high) = (low + halves.0, high + halves.1);
        }
        // No sum carries out of its 16 bits, so the halves can be added as words.
        let (low, high) = (sum_of_four(low.bitcast::<Words<S>>()), sum_of_four(high.bitcast::<Words<S>>()));
        (low.bitcast::<Halves<S>>() >> 4) | ((high.bitcast::<Halves<S>>() >> 4) << 8)
    }
}

#[inline(always)]
fn byte<S: Simd>(channel: Floats<S>) -> Words<S> {
    channel.mul_add(255.0, ROUNDER).bitcast()
}

#[inline(always)]
fn fraction<S: Simd>(words: Words<S>) -> Floats<S> {
    (words & 0xff).bitcast::<Ints<S>>().to_float::<Floats<S>>() * (1.0 / 255.0)
}

/// Each lane becomes the sum of its group of four.
#[inline(always)]
fn sum_of_four<S: Simd, V: SimdBase<S>>(lanes: V) -> V {
    let pairs = lanes + lanes.slide_within_blocks::<2>(lanes);
    pairs + pairs.slide_within_blocks::<1>(pairs)
}

/// A float for each channel.
pub struct Float;

/// Applies a formula to each of the four channels. (A closure would not be compiled for the vector instructions.)
macro_rules! each_channel {
    ($i:ident => $formula:expr) => {
        [
            {
                let $i = 0;
                $formula
            },
            {
                let $i = 1;
                $formula
            },
            {
                let $i = 2;
                $formula
            },
            {
                let $i = 3;
                $formula
            },
        ]
    };
}
pub(super) use each_channel;

impl Format for Float {
    type Column = [Block; 4];
    type Pixels<S: Simd> = Channels<S>;
    type Weight<S: Simd> = Floats<S>;
    const WORDS: usize = 4;

    #[inline(always)]
    fn words(color: &PaintColor) -> [u32; 4] {
        color.channels.map(f32::to_bits)
    }

    #[inline(always)]
    fn load<S: Simd>(s: S, column: &Self::Column) -> Channels<S> {
        each_channel!(i => column[i].floats(s))
    }

    #[inline(always)]
    fn store<S: Simd>(pixels: Channels<S>, column: &mut Self::Column) {
        for (block, &channel) in column.iter_mut().zip(&pixels) {
            block.set_floats(channel);
        }
    }

    #[inline(always)]
    fn splat<S: Simd>(s: S, color: &PaintColor) -> Channels<S> {
        each_channel!(i => splat(s, color.channels[i]))
    }

    #[inline(always)]
    fn from_bytes<S: Simd>(rgba8: Words<S>) -> Channels<S> {
        Unorm8::channels(rgba8.bitcast())
    }

    #[inline(always)]
    fn to_bytes<S: Simd>(pixels: Channels<S>) -> Words<S> {
        Unorm8::from_channels(pixels).bitcast()
    }

    #[inline(always)]
    fn from_channels<S: Simd>(channels: Channels<S>) -> Channels<S> {
        channels
    }

    #[inline(always)]
    fn channels<S: Simd>(pixels: Channels<S>) -> Channels<S> {
        pixels
    }

    #[inline(always)]
    fn weight<S: Simd>(value: Floats<S>, scale: f32, offset: f32) -> Floats<S> {
        // Rounding to a multiple of 2^-14 makes all that is inside exactly 1, and all outside exactly 0.
        const SNAP: f32 = 512.0;
        ((value + SNAP) - SNAP).mul_add(scale, offset)
    }

    #[inline(always)]
    fn is_none<S: Simd>(weight: Floats<S>) -> bool {
        weight.simd_eq(0.0).all_true()
    }

    #[inline(always)]
    fn is_full<S: Simd>(weight: Floats<S>) -> bool {
        weight.simd_eq(1.0).all_true()
    }

    #[inline(always)]
    fn lerp<S: Simd>(from: Channels<S>, to: Channels<S>, weight: Floats<S>) -> Channels<S> {
        let rest = -weight + 1.0;
        each_channel!(i => to[i].mul_add(weight, from[i] * rest))
    }

    #[inline(always)]
    fn over<S: Simd>(backdrop: Channels<S>, source: Channels<S>, weight: Option<Floats<S>>) -> Channels<S> {
        let source = match weight {
            Some(weight) => each_channel!(i => source[i] * weight),
            None => source,
        };
        let rest = -source[3] + 1.0;
        each_channel!(i => backdrop[i].mul_add(rest, source[i]))
    }

    #[inline(always)]
    fn straight_over<S: Simd>(backdrop: Channels<S>, [r, g, b, a]: Channels<S>, weight: Floats<S>) -> Channels<S> {
        Self::lerp(backdrop, [r, g, b, splat(a.simd, 1.0)], a * weight)
    }

    #[inline(always)]
    fn mean<S: Simd>(s: S, [a, b, c, d]: [&Self::Column; 4]) -> Channels<S> {
        each_channel!(i => sum_of_four((a[i].floats(s) + b[i].floats(s)) + (c[i].floats(s) + d[i].floats(s))) * (1.0 / 16.0))
    }
}
