//! Converts between the bits of a texel and the four numbers that a kernel sees.

use super::packing::{Normalised, regroup};
use crate::image::{Encoding, TexelFormat};
use crate::ir::{Type, Value};

const ALPHA: u32 = 3;

/// The red, green, blue and alpha of a texel that was read as `words`. Missing colours are 0, and a missing alpha is 1.
pub(super) fn decode<'b>(format: TexelFormat, words: &[Value<'b>]) -> [Value<'b>; 4] {
    let TexelFormat { encoding, bits, channels } = format;
    let unused = u32::BITS - bits;
    let fields = || regroup(words, u32::BITS, bits).into_iter();
    let stored: Vec<_> = match encoding {
        Encoding::Unorm | Encoding::Snorm => {
            let normalised = Normalised { bits, signed: encoding == Encoding::Snorm };
            words.iter().flat_map(|&word| normalised.unpack(word)).collect()
        }
        Encoding::Unsigned => fields().collect(),
        Encoding::Signed => fields().map(|field| field.signed() << unused >> unused).collect(),
        Encoding::Float if bits == 16 => fields().map(|field| field.cast(Type::F16).convert(Type::F32)).collect(),
        Encoding::Float => fields().map(|field| field.cast(Type::F32)).collect(),
    };
    let one = if format.is_integer() { stored[0].like(1) } else { stored[0].like(1.0) };
    [0, 1, 2, ALPHA].map(|channel| match channel {
        _ if channel < channels => stored[channel as usize],
        ALPHA => one,
        _ => one.like(0),
    })
}

/// The words that store a texel, from the bits of its channels. A number that does not fit becomes the nearest that does.
pub(super) fn encode<'b>(format: TexelFormat, given: &[Value<'b>]) -> Vec<Value<'b>> {
    let TexelFormat { encoding, bits, channels } = format;
    let largest = u32::MAX >> (u32::BITS - bits);
    let channels = (0..channels as usize).map(|channel| given.get(channel).copied().unwrap_or(given[0].like(0)));
    let fields: Vec<_> = match encoding {
        Encoding::Unorm | Encoding::Snorm => {
            let fractions: Vec<_> = channels.map(|channel| channel.cast(Type::F32)).collect();
            return Normalised { bits, signed: encoding == Encoding::Snorm }.pack(&fractions);
        }
        _ if bits == u32::BITS => channels.collect(),
        Encoding::Unsigned => channels.map(|channel| channel.unsigned().min(largest)).collect(),
        Encoding::Signed => {
            channels.map(|channel| channel.signed().clamp(!(largest >> 1), largest >> 1) & largest).collect()
        }
        Encoding::Float => channels.map(|channel| channel.cast(Type::F32).convert(Type::F16)).collect(),
    };
    regroup(&fields, bits, u32::BITS)
}
