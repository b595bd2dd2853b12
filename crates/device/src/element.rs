//! The numbers that tensors, textures and arguments are made of.

use std::fmt;
use std::str::FromStr;

use drypoint_spirv::{Scalar, ScalarKind, nearest_half};
use half::f16;

/// A Rust type that a tensor can hold.
pub trait Primitive: bytemuck::Pod {
    /// The run-time tag of this type.
    const ELEMENT: Element;
}

macro_rules! elements {
    ($($variant:ident: $type:ty, $kind:ident, $number:ident;)*) => {
        /// The type of a tensor's elements. It displays as NumPy names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Element {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        impl Element {
            /// Every element type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The size of one element in bytes.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }

            pub(crate) const fn kind(self) -> ScalarKind {
                match self {
                    $(Self::$variant => ScalarKind::$kind,)*
                }
            }

            /// The number that one element's bytes hold.
            pub(crate) fn read(self, bytes: &[u8]) -> Number {
                match self {
                    $(Self::$variant => bytemuck::pod_read_unaligned::<$type>(bytes).into(),)*
                }
            }
        }

        $(
            impl Primitive for $type {
                const ELEMENT: Element = Element::$variant;
            }

            impl From<$type> for Number {
                fn from(value: $type) -> Self {
                    Self::$number(value.into())
                }
            }
        )*
    };
}

elements! {
    U8: u8, Unsigned, Integer;
    U16: u16, Unsigned, Integer;
    U32: u32, Unsigned, Integer;
    U64: u64, Unsigned, Integer;
    I8: i8, Signed, Integer;
    I16: i16, Signed, Integer;
    I32: i32, Signed, Integer;
    I64: i64, Signed, Integer;
    F16: f16, Float, Float;
    F32: f32, Float, Float;
    F64: f64, Float, Float;
}

impl Element {
    /// The element type that holds a shader's scalar. A `bool` in memory is a `u32`.
    pub fn of(scalar: Scalar) -> Option<Self> {
        let kind = if scalar.kind == ScalarKind::Bool { ScalarKind::Unsigned } else { scalar.kind };
        Self::ALL.iter().copied().find(|element| element.kind() == kind && element.size() == scalar.size() as usize)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stem = match self.kind() {
            ScalarKind::Unsigned => "uint",
            ScalarKind::Signed => "int",
            _ => "float",
        };
        write!(formatter, "{stem}{}", 8 * self.size())
    }
}

/// A number that is converted to the type which the kernel declares, provided that type can hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A whole number, or 0 or 1 for a boolean.
    Integer(i128),
    /// A floating-point number. It may be rounded to a narrower floating-point type, but never to an integer.
    Float(f64),
}

impl Number {
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The bits of this number as a `scalar`, zero-extended; `None` if that type cannot hold it.
    pub(crate) fn bits(self, scalar: Scalar) -> Option<u64> {
        let float = self.to_f64();
        let whole = match self {
            Self::Integer(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        };
        let span = 1_i128 << scalar.bits;
        let integer = |range: std::ops::Range<i128>| Some((whole.filter(|n| range.contains(n))? & (span - 1)) as u64);
        let unless_overflowed = |rounded: f64, bits| (rounded.is_finite() || !float.is_finite()).then_some(bits);
        match (scalar.kind, scalar.bits) {
            (ScalarKind::Bool, _) => integer(0..2),
            (ScalarKind::Unsigned, _) => integer(0..span),
            (ScalarKind::Signed, _) => integer(-span / 2..span / 2),
            (ScalarKind::Float, 16) => {
                unless_overflowed(nearest_half(float).into(), nearest_half(float).to_bits().into())
            }
            (ScalarKind::Float, 32) => {
                // A wide integer would be rounded twice on its way through `f64`.
                let single = if let Self::Integer(value) = self { value as f32 } else { float as f32 };
                unless_overflowed(single.into(), single.to_bits().into())
            }
            (ScalarKind::Float, 64) => Some(float.to_bits()),
            _ => None,
        }
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Self {
        Self::Integer(value.into())
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Integer(value as i128)
    }
}

/// Reads `true`, `false`, a decimal or `0x` integer, or a floating-point number.
impl FromStr for Number {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        let boolean = || text.parse::<bool>().ok().map(i128::from);
        match text.parse().ok().or_else(hexadecimal).or_else(boolean) {
            Some(integer) => Ok(Self::Integer(integer)),
            None => text.parse().map(Self::Float),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(formatter),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}

/// The size of an array in bytes, or `usize::MAX` if that overflows.
pub(crate) fn byte_size(element: Element, shape: &[usize]) -> usize {
    shape.iter().fold(element.size(), |size, &length| size.saturating_mul(length))
}
