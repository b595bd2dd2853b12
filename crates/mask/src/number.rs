//! The types of elements that labels and rasters may have.

use bytemuck::{Pod, Zeroable};
use half::f16;
use std::fmt;

/// The value of a label or of a raster's cell. Integers are kept as integers, so `f64` never rounds them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum CellValue {
    Integer(i128),
    Float(f64),
}

impl std::str::FromStr for CellValue {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse().map(Self::Integer).or_else(|_| text.trim().parse().map(Self::Float))
    }
}

impl fmt::Display for CellValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Float(float) => float.fmt(f),
        }
    }
}

/// Up to here, `f64` holds every whole number.
pub(crate) const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl CellValue {
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    pub(crate) fn to_integer(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Float(float) => (float.fract() == 0.0).then_some(float as i128),
        }
    }
}

/// An element of an array.
pub(crate) trait Scalar: Pod + PartialEq + Send + Sync {
    /// The nearest value, for floats; the same value, if there is one, for integers.
    fn nearest(number: CellValue) -> Option<Self>;
    fn to_number(self) -> CellValue;
    fn to_f64(self) -> f64;
    /// `None` if the sum is out of range.
    fn checked_add(self, other: Self) -> Option<Self>;

    /// A measurement may be rounded. A whole number may be an id, which must stay apart from its neighbours.
    fn for_label(number: CellValue) -> Option<Self> {
        let stored = Self::nearest(number)?;
        let is_kept = match number {
            CellValue::Float(float) if float.fract() != 0.0 || float.abs() > EXACT_INTEGERS => {
                stored.to_f64().is_finite() == float.is_finite()
            }
            _ => stored.to_number().to_integer() == number.to_integer(),
        };
        is_kept.then_some(stored)
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            fn nearest(number: CellValue) -> Option<Self> {
                number.to_integer()?.try_into().ok()
            }

            fn to_number(self) -> CellValue {
                CellValue::Integer(self.into())
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn checked_add(self, other: Self) -> Option<Self> {
                <$type>::checked_add(self, other)
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);

macro_rules! floats {
    ($($type:ty: $narrow:expr, $widen:expr;)*) => {$(
        impl Scalar for $type {
            fn nearest(number: CellValue) -> Option<Self> {
                Some($narrow(number.to_f64()))
            }

            fn to_number(self) -> CellValue {
                CellValue::Float(self.to_f64())
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                $widen(self)
            }

            #[inline(always)]
            fn checked_add(self, other: Self) -> Option<Self> {
                // NaN marks a pixel that has no value yet.
                Some(if self.to_f64().is_nan() { other } else { $narrow(self.to_f64() + other.to_f64()) })
            }
        }
    )*};
}

floats! {
    f64: std::convert::identity, std::convert::identity;
    f32: |wide| wide as f32, f64::from;
    Half: |wide| Half(f16::from_f64(wide).to_bits()), |half: Half| f16::from_bits(half.0).to_f64();
}

/// The bits of a 16-bit float.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Half(u16);

/// A boolean, as NumPy stores it.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Flag(u8);

impl Scalar for Flag {
    fn nearest(number: CellValue) -> Option<Self> {
        u8::nearest(number).filter(|&byte| byte <= 1).map(Self)
    }

    fn to_number(self) -> CellValue {
        CellValue::Integer((self.0 != 0).into())
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        (self.0 != 0).into()
    }

    #[inline(always)]
    fn checked_add(self, other: Self) -> Option<Self> {
        Some(Self(self.0 | other.0))
    }
}

/// Evaluates an expression with `$type` standing for the [`Scalar`] that a `Dtype` names.
macro_rules! with_scalar {
    ($element:expr, $type:ident => $body:expr) => {
        with_scalar!(@match $element, $type, $body, Bool $crate::number::Flag, U8 u8, U16 u16, U32 u32, U64 u64, I8 i8,
            I16 i16, I32 i32, I64 i64, F16 $crate::number::Half, F32 f32, F64 f64)
    };
    (@match $element:expr, $type:ident, $body:expr, $($variant:ident $scalar:ty),*) => {
        match $element {
            $(drypoint_codecs::npy::Dtype::$variant => {
                type $type = $scalar;
                $body
            })*
        }
    };
}

pub(crate) use with_scalar;
