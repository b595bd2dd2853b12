//! Composites a finished layer with a blend mode, a Porter-Duff operator or a mask. The formulas are those of the CSS
//! Compositing and Blending and the CSS Masking specifications.

use super::format::{Channels, Format, each_channel};
use super::plane::{Plane, TILE, tiles_of};
use super::shade::{Cover, Painter};
use super::sweep::Weighting;
use crate::plan::Operator;
use crate::simd::*;
use drypoint_scene::{Blend, Mask, PorterDuff};
use std::ops::Range;

/// Combines a closed layer with its parent.
pub struct LayerCompositor<'a, F: Format> {
    pub parent: Plane<'a, F>,
    pub layer: Plane<'a, F>,
    pub operator: Operator,
    pub opacity: f32,
    /// Gives the coverage of the layer's clip.
    pub weighting: Weighting,
}

impl<S: Simd, F: Format> Painter<S> for LayerCompositor<'_, F> {
    #[simd]
    fn paint(&mut self, s: S, columns: Range<usize>, cover: Cover<'_, S>) {
        for tile in tiles_of(&columns) {
            let part = columns.start.max(tile * TILE)..columns.end.min((tile + 1) * TILE);
            let is_even = part.len() == TILE && matches!(cover, Cover::Even(_));
            let stays_flat = is_even && self.layer.is_flat[tile] && self.parent.is_flat[tile];
            if !stays_flat {
                self.parent.unflatten(s, tile);
            }
            for x in part.take(if stays_flat { 1 } else { TILE }) {
                let cover = match cover {
                    Cover::Even(cover) => cover,
                    Cover::Each(covers) => covers[x - columns.start].floats(s),
                };
                let cover = cover.mul_add(self.weighting.scale, self.weighting.offset);
                let source = F::channels(F::load(s, self.layer.column(x)));
                let target = if stays_flat { &mut self.parent.flat[tile] } else { &mut self.parent.columns[x] };
                let (backdrop, weight) = (F::channels(F::load(s, target)), cover * self.opacity);
                let result = combine(s, self.operator, backdrop, each_channel!(i => source[i] * weight), cover);
                F::store(F::from_channels(result), target);
            }
        }
    }
}

type Rgb<S> = [Floats<S>; 3];

/// `source` has been multiplied by `cover`, the coverage of the clip.
#[simd]
#[inline(never)]
fn combine<S: Simd>(
    s: S,
    operator: Operator,
    backdrop: Channels<S>,
    source: Channels<S>,
    cover: Floats<S>,
) -> Channels<S> {
    let mode = match operator {
        Operator::Over => Blend::Normal,
        Operator::PorterDuff(operator) => return porter_duff(operator, backdrop, source, cover),
        Operator::Mask(mask) => {
            let shown = mask_value(mask, source).min(1.0);
            return each_channel!(i => backdrop[i] * shown);
        }
        Operator::Blend(Blend::PlusLighter) => return each_channel!(i => (backdrop[i] + source[i]).min(1.0)),
        Operator::Blend(mode) => mode,
    };
    let (below, above) = (straight(backdrop), straight(source));
    let mut mixed = match mode {
        Blend::Hue => with_luminosity(with_saturation(above, saturation(below)), luminosity(below)),
        Blend::Saturation => with_luminosity(with_saturation(below, saturation(above)), luminosity(below)),
        Blend::Color => with_luminosity(above, luminosity(below)),
        Blend::Luminosity => with_luminosity(below, luminosity(above)),
        _ => {
            let mut mixed = above;
            for (above, &below) in mixed.iter_mut().zip(&below) {
                *above = mix_channel(mode, below, *above);
            }
            mixed
        }
    };
    let (both, one) = (backdrop[3] * source[3], splat(s, 1.0));
    let alpha = (backdrop[3] + source[3] - both).min(1.0);
    for (i, mixed) in mixed.iter_mut().enumerate() {
        let apart = source[i].mul_add(one - backdrop[3], backdrop[i] * (one - source[3]));
        *mixed = mixed.mul_add(both, apart).max_precise(0.0).min(alpha);
    }
    [mixed[0], mixed[1], mixed[2], alpha]
}

#[inline(always)]
fn porter_duff<S: Simd>(kept: PorterDuff, backdrop: Channels<S>, source: Channels<S>, cover: Floats<S>) -> Channels<S> {
    let [source_alone, source_in_both, destination_alone, destination_in_both] =
        [kept.source_alone, kept.source_in_both, kept.destination_alone, kept.destination_in_both].map(f32::from);
    let source_share = backdrop[3].mul_add(source_in_both - source_alone, source_alone);
    // Outside the clip, the backdrop is kept whole.
    let backdrop_share =
        source[3].mul_add(destination_in_both - destination_alone, cover.mul_add(destination_alone - 1.0, 1.0));
    each_channel!(i => source[i].mul_add(source_share, backdrop[i] * backdrop_share).max(0.0).min(1.0))
}

#[inline(always)]
fn straight<S: Simd>([r, g, b, a]: Channels<S>) -> Rgb<S> {
    let a = a.max(1e-20);
    [(r / a).min(1.0), (g / a).min(1.0), (b / a).min(1.0)]
}

#[inline(always)]
fn mask_value<S: Simd>(mask: Mask, source: Channels<S>) -> Floats<S> {
    let [r, g, b] = match mask {
        Mask::Alpha => return source[3],
        Mask::Luminance => [source[0], source[1], source[2]],
        Mask::LinearLuminance => {
            let [r, g, b] = straight(source);
            [linear(r) * source[3], linear(g) * source[3], linear(b) * source[3]]
        }
    };
    r.mul_add(0.2125, g.mul_add(0.7154, b * 0.0721))
}

/// An sRGB channel in linear light.
#[inline(always)]
fn linear<S: Simd>(channel: Floats<S>) -> Floats<S> {
    // The power 2.4 is 2 + 1/4 + 1/8 + 1/64 + 1/128 + 1/1024 + 1/2048, but for 1e-4.
    let base = (channel + 0.055) * (1.0 / 1.055);
    let (mut root, mut power) = (base, base * base);
    for halvings in 1..=11 {
        root = root.sqrt();
        if halvings % 4 >= 2 {
            power *= root;
        }
    }
    channel.simd_le(0.04045).select(channel * (1.0 / 12.92), power)
}

/// The separable modes.
#[inline(always)]
fn mix_channel<S: Simd>(mode: Blend, below: Floats<S>, above: Floats<S>) -> Floats<S> {
    let (zero, one) = (splat(below.simd, 0.0), splat(below.simd, 1.0));
    match mode {
        Blend::Multiply => below * above,
        Blend::Screen => below + above - below * above,
        Blend::Overlay => hard_light(above, below),
        Blend::Darken => below.min(above),
        Blend::Lighten => below.max(above),
        Blend::ColorDodge => below.simd_le(0.0).select(zero, (below / (one - above)).min(1.0)),
        Blend::ColorBurn => below.simd_ge(1.0).select(one, one - ((one - below) / above).min(1.0)),
        Blend::HardLight => hard_light(below, above),
        Blend::SoftLight => {
            let lighter =
                below.simd_le(0.25).select(below.mul_add(16.0, -12.0).mul_add(below, 4.0) * below, below.sqrt());
            above.mul_add(2.0, -1.0).mul_add(above.simd_le(0.5).select(below * (one - below), lighter - below), below)
        }
        Blend::Difference => (below - above).abs(),
        Blend::Exclusion => (below * above).mul_add(-2.0, below + above),
        _ => above,
    }
}

#[inline(always)]
fn hard_light<S: Simd>(below: Floats<S>, above: Floats<S>) -> Floats<S> {
    let screen = above.mul_add(2.0, -1.0);
    above.simd_le(0.5).select(below * above * 2.0, below + screen - below * screen)
}

#[inline(always)]
fn luminosity<S: Simd>([r, g, b]: Rgb<S>) -> Floats<S> {
    r.mul_add(0.3, g.mul_add(0.59, b * 0.11))
}

#[inline(always)]
fn range<S: Simd>([r, g, b]: Rgb<S>) -> (Floats<S>, Floats<S>) {
    (r.min(g).min(b), r.max(g).max(b))
}

#[inline(always)]
fn saturation<S: Simd>(color: Rgb<S>) -> Floats<S> {
    let (lowest, highest) = range(color);
    highest - lowest
}

#[inline(always)]
fn with_saturation<S: Simd>([r, g, b]: Rgb<S>, target: Floats<S>) -> Rgb<S> {
    let (lowest, highest) = range([r, g, b]);
    let scale = (highest - lowest).simd_gt(1e-6).select(target / (highest - lowest), splat(r.simd, 0.0));
    [(r - lowest) * scale, (g - lowest) * scale, (b - lowest) * scale]
}

/// Moves a colour to a luminosity, then towards the grey of that luminosity until it is in range.
#[inline(always)]
fn with_luminosity<S: Simd>([r, g, b]: Rgb<S>, target: Floats<S>) -> Rgb<S> {
    let own = luminosity([r, g, b]);
    let (r, g, b) = (r - own, g - own, b - own);
    let (lowest, highest) = range([r, g, b]);
    let scale = (target / (-lowest).max(1e-9)).min((-target + 1.0) / highest.max(1e-9)).min(1.0);
    [r.mul_add(scale, target), g.mul_add(scale, target), b.mul_add(scale, target)]
}
