//! Finding and weighting the texels of a texture.

use super::format::{Channels, each_channel};
use crate::simd::*;
use drypoint_scene::Rgba8;

/// One axis of a texture.
#[derive(Clone, Copy)]
pub struct Axis {
    pub size: f32,
    pub repeats: bool,
    /// The distance in memory from one texel to the next along this axis.
    pub stride: i32,
}

impl Axis {
    /// The offset in memory, along this axis, of the texel with this integer coordinate.
    #[inline(always)]
    pub fn place<S: Simd>(self, coordinate: Floats<S>) -> Ints<S> {
        let wrapped = match self.repeats {
            true => ((coordinate + 0.5) * (1.0 / self.size)).floor().mul_add(-self.size, coordinate),
            false => coordinate,
        };
        wrapped.max_precise(0.0).min(self.size - 1.0).to_int::<Ints<S>>() * self.stride
    }
}

#[inline(always)]
pub fn gather<S: Simd>(texels: &[Rgba8], places: Ints<S>) -> Words<S> {
    let (mut words, last) = ([0; LANES], texels.len() - 1);
    for (word, &place) in words.iter_mut().zip(places.as_array()) {
        *word = u32::from_le_bytes(texels[(place as u32 as usize).min(last)]);
    }
    Words::load_array(places.simd, words)
}

/// The weights of four texels for a point at `t` from the second to the third: Mitchell and Netravali's, B = C = 1/3.
#[inline(always)]
pub fn cubic_weights<S: Simd>(t: Floats<S>) -> [Floats<S>; 4] {
    let u = -t + 1.0;
    let (far_t, far_u) = (t.mul_add(7.0 / 18.0, -1.0 / 3.0) * t * t, u.mul_add(7.0 / 18.0, -1.0 / 3.0) * u * u);
    let near_t = (t.mul_add(7.0 / 6.0, -2.0) * t).mul_add(t, 8.0 / 9.0);
    [far_u, near_t, -(far_u + near_t + far_t) + 1.0, far_t]
}

/// Clamps a filtered colour. The cubic filter can overshoot, and a premultiplied channel must not exceed alpha.
#[inline(always)]
pub fn without_overshoot<S: Simd>(colors: Channels<S>) -> Channels<S> {
    let alpha = colors[3].min(1.0);
    each_channel!(i => colors[i].min(alpha).max_precise(0.0))
}
