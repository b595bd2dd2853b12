//! A fast path for a filter that is only a small drop shadow, which is by far the most common filter.
//!
//! A general filter graph blurs all four channels, and converts every pixel to linear light and back. Here only alpha is
//! blurred, and only the pixels that mix the source with its shadow are converted.

use crate::simd::*;
use drypoint_scene::filter::{ColorInterpolation, Filter, Input, Primitive, Subregion};
use drypoint_scene::{Rgba8, Scene};
use fearless_simd::Level;
use std::sync::{Arc, LazyLock};

/// The time of a direct convolution grows with its radius. Beyond this many texels, `filtra`'s coarse grid is faster.
const LONGEST_RADIUS: usize = 24;
/// Alpha is blurred in 16-bit lanes with this many bits below a byte's, which leaves room for the sum of two.
const FRACTION_BITS: u32 = 6;
/// The number of 16-bit lanes in a vector.
const HALVES: usize = 2 * LANES;

pub struct Shadow {
    /// For x and for y, the Gaussian from its centre outwards, in 15-bit fixed point.
    weights: [Vec<i16>; 2],
    /// In texels.
    offset: [isize; 2],
    /// Straight sRGB.
    color: [f32; 3],
    opacity: f32,
    mixes_in_linear_light: bool,
}

/// One thread's memory for shadows.
#[derive(Default)]
pub struct Scratch {
    /// The source's alpha, with a border of zeros.
    alphas: Vec<i16>,
    /// One row, blurred along y and with a border of zeros; and then along x too.
    half_blurred: Vec<i16>,
    blurred: Vec<i16>,
    /// The texels that are neither opaque nor clear: the index of each, and the shadow's alpha there.
    mixed: Vec<(u32, i16)>,
}

impl Shadow {
    /// Returns the shadow if `filters` are a single small drop shadow. `scale` is the size of a unit in texels.
    pub fn new(filters: &[Filter<Arc<Scene>>], scale: [f32; 2]) -> Option<Self> {
        let [filter] = filters else { return None };
        let [node] = filter.nodes() else { return None };
        let Primitive::DropShadow(shadow) = &node.primitive else { return None };
        if node.inputs != [Input::SourceGraphic] || node.subregion != Subregion::default() {
            return None;
        }
        Some(Self {
            weights: [gaussian(shadow.std_dev_x * scale[0])?, gaussian(shadow.std_dev_y * scale[1])?],
            offset: [shadow.dx * scale[0], shadow.dy * scale[1]].map(|length| length.round() as i32 as isize),
            color: [shadow.color.r, shadow.color.g, shadow.color.b].map(|channel| channel.clamp(0.0, 1.0)),
            opacity: (shadow.color.a * shadow.opacity).clamp(0.0, 1.0),
            mixes_in_linear_light: node.color_interpolation == ColorInterpolation::LinearRgb,
        })
    }

    /// The memory that [`Self::apply`] takes for texels of this size.
    pub fn scratch_bytes(&self, [width, height]: [usize; 2]) -> usize {
        (height + 2 * self.weights[1].len()) * width.next_multiple_of(HALVES) * size_of::<i16>()
            + width * height * size_of::<(u32, i16)>()
    }

    /// Puts the shadow under `texels`, whose rows are `width` long.
    pub fn apply(&self, texels: &mut [Rgba8], width: usize, scratch: &mut Scratch) {
        dispatch!(Level::new(), s => self.apply_rows(s, texels, width, scratch));
    }

    #[simd]
    fn apply_rows<S: Simd>(&self, s: S, texels: &mut [Rgba8], width: usize, scratch: &mut Scratch) {
        let Scratch { alphas, half_blurred, blurred, mixed } = scratch;
        let ([across, down], [dx, dy]) = (&self.weights, self.offset);
        let (height, stride, border) = (texels.len() / width, width.next_multiple_of(HALVES), down.len());
        alphas.clear();
        alphas.resize((height + 2 * border) * stride, 0);
        for (to, from) in alphas[border * stride..].chunks_exact_mut(stride).zip(texels.chunks_exact(width)) {
            for (alpha, &texel) in to.iter_mut().zip(from) {
                *alpha = ((u32::from_le_bytes(texel) >> 24) << FRACTION_BITS) as i16;
            }
        }
        half_blurred.clear();
        half_blurred.resize(stride + 2 * across.len(), 0);
        blurred.resize(stride + LANES, 0);
        mixed.clear();

        // The columns whose shadow is cast from inside the texels.
        let columns = dx.clamp(0, width as isize) as usize..(width as isize + dx).clamp(0, width as isize) as usize;
        for y in 0..height {
            let Some(source_y) = y.checked_add_signed(-dy).filter(|&source_y| source_y < height) else { continue };
            convolve(
                s,
                alphas,
                (border + source_y) * stride,
                stride,
                down,
                &mut half_blurred[across.len()..][..stride],
            );
            convolve(s, half_blurred, across.len(), 1, across, &mut blurred[..stride]);
            for x in columns.clone().step_by(LANES) {
                let (first, count) = (y * width + x, LANES.min(columns.end - x));
                let shadow_alphas = &blurred[x.wrapping_add_signed(-dx)..][..LANES];
                // A whole vector is read wherever there is one. The lanes past `count` are written back unchanged.
                let mut lanes = match texels[first..].first_chunk_mut() {
                    Some(whole) => self.fill_clear(s, whole, shadow_alphas, count),
                    None => {
                        let mut padded = [[0; 4]; LANES];
                        padded[..count].copy_from_slice(&texels[first..][..count]);
                        let lanes = self.fill_clear(s, &mut padded, shadow_alphas, count);
                        texels[first..][..count].copy_from_slice(&padded[..count]);
                        lanes
                    }
                };
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize % LANES;
                    lanes &= lanes - 1;
                    mixed.push(((first + lane) as u32, shadow_alphas[lane]));
                }
            }
        }
        let linear_color = self.color.map(to_linear);
        for group in mixed.chunks(LANES) {
            self.mix(s, group, texels, &linear_color);
        }
    }

    /// Gives the shadow's colour to those of the first `count` texels that are clear. Returns a bit for each that must be
    /// mixed with it.
    #[inline(always)]
    fn fill_clear<S: Simd>(&self, s: S, texels: &mut [Rgba8; LANES], shadow_alphas: &[i16], count: usize) -> u64 {
        let source = Words::load_array(s, bytemuck::cast(*texels));
        let blurred = Ints::from_fn(s, |lane| shadow_alphas[lane].into());
        let alpha = blurred.to_float::<Floats<S>>() * (self.opacity / (1 << FRACTION_BITS) as f32);
        let [r, g, b] = self.color;
        let (is_wanted, is_clear) = (first_lanes(s, count), source.simd_eq(0));
        let result = (is_wanted & is_clear).select(pack([alpha * r, alpha * g, alpha * b, alpha]), source);
        *texels = bytemuck::cast(result.to_array());
        (is_wanted & !is_clear & source.simd_lt(0xff00_0000) & alpha.simd_gt(0.25)).to_bitmask()
    }

    /// Puts the shadow under up to 16 of [`Scratch::mixed`].
    #[inline(always)]
    fn mix<S: Simd>(&self, s: S, group: &[(u32, i16)], texels: &mut [Rgba8], linear_color: &[f32; 3]) {
        let (mut sources, mut blurred) = ([0; LANES], [0; LANES]);
        for (lane, &(index, shadow_alpha)) in group.iter().enumerate() {
            (sources[lane], blurred[lane]) = (i32::from_le_bytes(texels[index as usize]), shadow_alpha.into());
        }
        let (sources, tables) = (Ints::load_array(s, sources), &*TABLES);
        // Alphas and premultiplied channels run from 0 to 255 here.
        let source_alpha = ((sources >> 24) & 0xff).to_float::<Floats<S>>().max(1e-3);
        let shadow_alpha =
            Ints::load_array(s, blurred).to_float::<Floats<S>>() * (self.opacity / (1 << FRACTION_BITS) as f32);
        let shadow_share = shadow_alpha * source_alpha.mul_add(-1.0 / 255.0, 1.0);
        let alpha = source_alpha + shadow_share;
        let mut result = [alpha; 4];
        for channel in 0..3 {
            let source = ((sources >> (8 * channel as u32)) & 0xff).to_float::<Floats<S>>();
            result[channel] = if self.mixes_in_linear_light {
                let linear = look_up(&tables.to_linear, source / source_alpha);
                let mixed = linear.mul_add(source_alpha, shadow_share * linear_color[channel]) / alpha;
                look_up(&tables.root_to_srgb, mixed.sqrt()) * alpha
            } else {
                shadow_share.mul_add(self.color[channel], source)
            };
        }
        for (&(index, _), word) in group.iter().zip(pack(result).to_array()) {
            texels[index as usize] = word.to_le_bytes();
        }
    }
}

/// Texels from channels that run from 0 to 255.
#[inline(always)]
fn pack<S: Simd>(channels: [Floats<S>; 4]) -> Words<S> {
    let mut texels = Ints::splat(channels[0].simd, 0);
    for (index, &channel) in channels.iter().enumerate() {
        texels |= (channel + 0.5).min(255.0).to_int::<Ints<S>>() << (8 * index as u32);
    }
    texels.bitcast()
}

/// The weights of a Gaussian from its centre out to 3 deviations, unless they would be too many.
fn gaussian(deviation: f32) -> Option<Vec<i16>> {
    let deviation = deviation.max(0.0);
    let radius = Some((3.0 * deviation).ceil() as usize).filter(|&radius| radius <= LONGEST_RADIUS)?;
    let tail = (1..=radius).map(|distance| (-0.5 * (distance as f32 / deviation).powi(2)).exp());
    let scale = f32::from(i16::MAX) / (1.0 + 2.0 * tail.clone().sum::<f32>());
    Some([1.0].into_iter().chain(tail).map(|weight| (weight * scale + 0.5) as i16).collect())
}

/// Sets `sums` to the weighted sums round the values from `at`, whose neighbours are `step` apart.
#[inline(always)]
fn convolve<S: Simd>(s: S, values: &[i16], at: usize, step: usize, weights: &[i16], sums: &mut [i16]) {
    let length = sums.len();
    let vectors = |start: usize| values[start..start + length].as_chunks::<HALVES>().0;
    let sums = sums.as_chunks_mut::<HALVES>().0;
    for (sum, centre) in sums.iter_mut().zip(vectors(at)) {
        mul_q15(Halves::load_array_ref(s, centre), Halves::splat(s, weights[0])).store_array(sum);
    }
    for (distance, &weight) in weights.iter().enumerate().skip(1) {
        for ((sum, before), after) in
            sums.iter_mut().zip(vectors(at - distance * step)).zip(vectors(at + distance * step))
        {
            let pair = Halves::load_array_ref(s, before) + Halves::load_array_ref(s, after);
            (Halves::load_array_ref(s, sum) + mul_q15(pair, Halves::splat(s, weight))).store_array(sum);
        }
    }
}

const TABLE_SIZE: usize = 512;

struct Tables {
    to_linear: [f32; TABLE_SIZE],
    /// From the square root of linear light, which spreads the dark values about as evenly as sRGB does.
    root_to_srgb: [f32; TABLE_SIZE],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let fraction = |index: usize| index as f32 / (TABLE_SIZE - 1) as f32;
    let to_srgb = |value: f32| if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    Tables {
        to_linear: std::array::from_fn(|index| to_linear(fraction(index))),
        root_to_srgb: std::array::from_fn(|index| to_srgb(fraction(index).powi(2))),
    }
});

fn to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

#[inline(always)]
fn look_up<S: Simd>(table: &[f32; TABLE_SIZE], fractions: Floats<S>) -> Floats<S> {
    let indices = fractions.min(1.0).mul_add((TABLE_SIZE - 1) as f32, 0.5).to_int::<Ints<S>>().to_array();
    Floats::from_fn(fractions.simd, |lane| table[indices[lane] as usize % TABLE_SIZE])
}
