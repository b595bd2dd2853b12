//! The types that a module can declare.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Id;
use crate::spv::{Dim, ImageFormat, Op, StorageClass};

/// How a scalar's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    /// True or false.
    Bool,
    /// A two's complement integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// An IEEE 754 number.
    Float,
    /// A floating-point number in another encoding, such as bfloat16.
    OtherFloat,
}

/// A scalar type. It displays as GLSL names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// How the bits are read.
    pub kind: ScalarKind,
    /// The width in bits; 32 for a boolean, which is what one takes in memory.
    pub bits: u32,
}

impl Scalar {
    /// The size in bytes.
    pub fn size(self) -> u32 {
        self.bits.div_ceil(8)
    }

    /// What GLSL puts before `vec` and `mat`.
    pub(crate) fn prefix(self) -> String {
        match (self.kind, self.bits) {
            (ScalarKind::Bool, _) => "b".into(),
            (ScalarKind::Float, 32) => String::new(),
            (ScalarKind::Float, 64) => "d".into(),
            (ScalarKind::Signed, 32) => "i".into(),
            (ScalarKind::Unsigned, 32) => "u".into(),
            (ScalarKind::Float, bits) => format!("f{bits}"),
            (ScalarKind::OtherFloat, bits) => format!("bf{bits}"),
            (ScalarKind::Signed, bits) => format!("i{bits}"),
            (ScalarKind::Unsigned, bits) => format!("u{bits}"),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stem = match self.kind {
            ScalarKind::Bool => "bool",
            ScalarKind::Signed => "int",
            ScalarKind::Unsigned => "uint",
            ScalarKind::Float => "float",
            ScalarKind::OtherFloat => "bfloat",
        };
        match (self.kind, self.bits) {
            (_, 32) => formatter.write_str(stem),
            (ScalarKind::Float, 64) => formatter.write_str("double"),
            (_, bits) => write!(formatter, "{stem}{bits}_t"),
        }
    }
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An image type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Image {
    /// The type of a texel's components; `None` in OpenCL, where it is void.
    pub scalar: Option<Scalar>,
    /// The number and meaning of the coordinates.
    #[serde(serialize_with = "serialize_dim")]
    pub dim: Dim,
    /// Whether it is known to hold depth.
    pub depth: bool,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether a texel has several samples.
    pub multisampled: bool,
    /// Whether it is read and written without a sampler.
    pub storage: bool,
    /// The texel format, if the shader gives one.
    #[serde(serialize_with = "serialize_format")]
    pub format: ImageFormat,
}

impl Image {
    /// The image's dimension as GLSL spells it in a type's name: `2D`, `Cube`, `Buffer`.
    pub(crate) fn dim_name(dim: Dim) -> String {
        format!("{dim:?}").replace("Dim", "")
    }
}

fn serialize_dim<S: Serializer>(dim: &Dim, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&Image::dim_name(*dim).to_lowercase())
}

fn serialize_format<S: Serializer>(format: &ImageFormat, serializer: S) -> Result<S::Ok, S::Error> {
    (*format != ImageFormat::Unknown).then(|| format!("{format:?}").to_lowercase()).serialize(serializer)
}

/// A type. The ids in it name other types, but for an array's length.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants and fields are the specification's")]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        columns: u32,
    },
    /// `length` is a constant's id: see [`Module::array_length`](crate::Module::array_length).
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: Vec<Id>,
    },
    /// An untyped pointer has no `pointee`.
    Pointer {
        storage: StorageClass,
        pointee: Option<Id>,
    },
    Function {
        result: Id,
        parameters: Vec<Id>,
    },
    Image(Image),
    Sampler,
    SampledImage {
        image: Id,
    },
    AccelerationStructure,
    /// Any other type, with the operation that declares it.
    Other(Op),
}

impl Type {
    /// The types that this one holds by value.
    pub(crate) fn parts(&self) -> &[Id] {
        match self {
            Self::Vector { component: part, .. }
            | Self::Matrix { column: part, .. }
            | Self::Array { element: part, .. }
            | Self::RuntimeArray { element: part }
            | Self::SampledImage { image: part } => std::slice::from_ref(part),
            Self::Struct { members } => members,
            _ => &[],
        }
    }
}
