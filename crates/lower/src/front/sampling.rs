//! Which texels a sample takes, and how much of each. It follows "Image Operations" in the Vulkan specification, for
//! images of one level, with weights in full precision.

use crate::image::{TextureFilter, Wrap};
use crate::ir::{Op, Type, Value};

/// Adding this to a whole float below it leaves the number in the low bits, which is quicker than a conversion.
const TWO_TO_THE_23: f64 = (1 << 23) as f64;

/// The texels that a sample takes along one axis.
#[derive(Clone, Copy)]
pub(super) struct Taps<'b> {
    pub first: Value<'b>,
    /// With linear filtering, the next texel and its weight.
    pub second: Option<(Value<'b>, Value<'b>)>,
}

impl<'b> Taps<'b> {
    /// `coordinate` runs from 0 to 1 across the axis, which has `length` texels. `offset` counts texels.
    pub fn new(
        coordinate: Value<'b>,
        offset: Option<Value<'b>>,
        length: Value<'b>,
        filter: TextureFilter,
        wrap: Wrap,
    ) -> Self {
        let length = length.signed().convert(Type::F32);
        let position = if filter == TextureFilter::Linear { coordinate * length - 0.5 } else { coordinate * length };
        let floor = position.floor();
        let first = offset.map_or(floor, |offset| floor + offset.convert(Type::F32));
        let second = (filter == TextureFilter::Linear).then(|| (wrapped(first + 1.0, length, wrap), position - floor));
        Self { first: wrapped(first, length, wrap), second }
    }

    /// The layer of an array image that a coordinate names.
    pub fn layer(coordinate: Value<'b>, layers: Value<'b>) -> Self {
        let layers = layers.signed().convert(Type::F32);
        Self { first: wrapped(coordinate.unary(Op::RoundEven), layers, Wrap::Clamp), second: None }
    }

    /// The same taps, as distances in a buffer where neighbours lie `stride` texels apart.
    pub fn scaled(self, stride: Value<'b>) -> Self {
        Self { first: self.first * stride, second: self.second.map(|(second, weight)| (second * stride, weight)) }
    }
}

/// The texel that stands for the whole number `texel`, which may lie anywhere. It is in range even for a NaN.
fn wrapped<'b>(texel: Value<'b>, length: Value<'b>, wrap: Wrap) -> Value<'b> {
    // Dividing the texel's centre keeps an approximate quotient on the right side of each whole number.
    let remainder = |period: Value<'b>| texel - period * ((texel + 0.5) / period).floor();
    let inside = match wrap {
        Wrap::Clamp => texel,
        Wrap::Repeat => remainder(length),
        Wrap::Mirror => {
            let period = length + length;
            let phase = remainder(period);
            phase.min(period - 1.0 - phase)
        }
    };
    (inside.clamp(0.0, length - 1.0) + TWO_TO_THE_23).unsigned() & (TWO_TO_THE_23 as u32 - 1)
}

/// Blends the texels that the taps of all axes reach from the texel `start`. The taps have been [scaled](Taps::scaled).
pub(super) fn blend<'b>(
    axes: &[Taps<'b>],
    start: Value<'b>,
    fetch: &impl Fn(Value<'b>) -> [Value<'b>; 4],
) -> [Value<'b>; 4] {
    let Some((outermost, inner)) = axes.split_last() else { return fetch(start) };
    let near = blend(inner, start + outermost.first, fetch);
    let Some((second, weight)) = outermost.second else { return near };
    let far = blend(inner, start + second, fetch);
    // This form gives back exactly the value of a flat area.
    std::array::from_fn(|channel| (far[channel] - near[channel]).mul_add(weight, near[channel]))
}
