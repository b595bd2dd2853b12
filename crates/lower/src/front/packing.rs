//! Packs several small numbers into one word, with the first in the lowest bits, and unpacks them.

use crate::ir::{Op, Type, Value};

/// The same bits, held as unsigned integers of `to` bits in place of `from`.
pub(super) fn regroup<'b>(parts: &[Value<'b>], from: u32, to: u32) -> Vec<Value<'b>> {
    let ty = if to == 64 { Type::U64 } else { Type::U32 };
    if from > to {
        let split = |whole: Value<'b>| {
            (0..from / to).map(move |place| (whole >> (place * to)).convert(ty) & (u32::MAX >> (32 - to)))
        };
        return parts.iter().flat_map(|whole| split(whole.unsigned())).collect();
    }
    let join = |group: &[Value<'b>]| {
        let shifted = (0..).zip(group).map(|(place, part)| part.unsigned().convert(ty) << (place * from));
        shifted.reduce(|whole, part| whole | part)
    };
    parts.chunks((to / from) as usize).filter_map(join).collect()
}

/// Integers of some width that stand for fractions: 0 to 1, or -1 to 1 if signed.
#[derive(Clone, Copy)]
pub(super) struct Normalised {
    pub bits: u32,
    pub signed: bool,
}

impl Normalised {
    fn scale(self) -> f64 {
        f64::from((1u32 << (self.bits - u32::from(self.signed))) - 1)
    }

    pub fn pack<'b>(self, fractions: &[Value<'b>]) -> Vec<Value<'b>> {
        let lowest = if self.signed { -1.0 } else { 0.0 };
        let quantise = |fraction: &Value<'b>| {
            let rounded = (fraction.clamp(lowest, 1.0) * self.scale()).unary(Op::RoundEven);
            rounded.convert(Type::S32) & ((1u32 << self.bits) - 1)
        };
        regroup(&fractions.iter().map(quantise).collect::<Vec<_>>(), self.bits, 32)
    }

    pub fn unpack(self, word: Value<'_>) -> Vec<Value<'_>> {
        // The ends of the range come out exactly: in `f32`, each of the four scales times its reciprocal is 1.
        let (unused, step) = (32 - self.bits, self.scale().recip());
        let parts = regroup(&[word], 32, self.bits).into_iter();
        if self.signed {
            parts.map(|part| ((part.signed() << unused >> unused).convert(Type::F32) * step).max(-1.0)).collect()
        } else {
            parts.map(|part| part.convert(Type::F32) * step).collect()
        }
    }
}
