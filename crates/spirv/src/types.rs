//! A module's types.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::limits::MAX_TYPE_DEPTH;
use crate::module::IdMap;
use crate::spv::{Dim, ImageFormat, Op, StorageClass};
use crate::{Error, Id, Instruction, Module};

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
    /// `length` is a constant's id: see [`Module::array_length`].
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
    fn parts(&self) -> &[Id] {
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

#[derive(Clone, Debug)]
struct Entry {
    declared: Type,
    depth: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Types(IdMap<Entry>);

impl Types {
    pub fn read(module: &Module) -> Result<Self, Error> {
        let mut types = Self(IdMap::new(module.bound()));
        let mut after_unknown_opcode = false;
        for instruction in module.globals() {
            after_unknown_opcode |= instruction.op as u16 != instruction.opcode;
            let Some(id) = instruction.result.filter(|_| instruction.op.is_type()) else { continue };
            let declared = types.decode(&instruction);
            let mut depth = 0;
            for &part in declared.parts() {
                match (types.0.get(part), module.definition(part).map(|definition| definition.op)) {
                    (Some(entry), _) => depth = depth.max(entry.depth + 1),
                    // Only a pointer may be used ahead of its definition, which is what rules out cycles.
                    (None, Some(Op::TypePointer | Op::TypeUntypedPointerKHR)) => {}
                    (None, None) if after_unknown_opcode => {
                        types.0.insert(part, Entry { declared: Type::Other(Op::Nop), depth: 0 });
                    }
                    (None, _) => return Err(Error::NotAType { id: part }),
                }
            }
            if depth > MAX_TYPE_DEPTH {
                return Err(Error::TypeTooDeep { id });
            }
            types.0.insert(id, Entry { declared, depth });
        }
        Ok(types)
    }

    fn decode(&self, instruction: &Instruction<'_>) -> Type {
        let scalar = |kind, bits| Type::Scalar(Scalar { kind, bits });
        let pointer = |storage, pointee| Some(Type::Pointer { storage: StorageClass::from_u32(storage)?, pointee });
        let other = Type::Other(instruction.op);
        match (instruction.op, instruction.operands) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => scalar(ScalarKind::Bool, 32),
            (Op::TypeInt, &[bits @ 1..=64, 0]) => scalar(ScalarKind::Unsigned, bits),
            (Op::TypeInt, &[bits @ 1..=64, _]) => scalar(ScalarKind::Signed, bits),
            (Op::TypeFloat, &[bits @ 1..=64]) => scalar(ScalarKind::Float, bits),
            (Op::TypeFloat, &[bits @ 1..=64, _]) => scalar(ScalarKind::OtherFloat, bits),
            (Op::TypeVector, &[component, count]) => Type::Vector { component, count },
            (Op::TypeMatrix, &[column, columns]) => Type::Matrix { column, columns },
            (Op::TypeArray, &[element, length]) => Type::Array { element, length },
            (Op::TypeRuntimeArray, &[element]) => Type::RuntimeArray { element },
            (Op::TypeStruct, members) => Type::Struct { members: members.to_vec() },
            (Op::TypePointer, &[storage, pointee]) => pointer(storage, Some(pointee)).unwrap_or(other),
            (Op::TypeUntypedPointerKHR, &[storage]) => pointer(storage, None).unwrap_or(other),
            (Op::TypeFunction, &[result, ref rest @ ..]) => Type::Function { result, parameters: rest.to_vec() },
            (Op::TypeImage, operands) => self.image(operands).map_or(other, Type::Image),
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeSampledImage, &[image]) => Type::SampledImage { image },
            (Op::TypeAccelerationStructureKHR, _) => Type::AccelerationStructure,
            _ => other,
        }
    }

    fn image(&self, operands: &[u32]) -> Option<Image> {
        const WITHOUT_SAMPLER: u32 = 2;
        let &[component, dim, depth, arrayed, multisampled, sampled, format] = operands.first_chunk()?;
        Some(Image {
            scalar: match self.0.get(component)?.declared {
                Type::Scalar(scalar) => Some(scalar),
                _ => None,
            },
            dim: Dim::from_u32(dim)?,
            depth: depth == 1,
            arrayed: arrayed == 1,
            multisampled: multisampled == 1,
            storage: sampled == WITHOUT_SAMPLER,
            format: ImageFormat::from_u32(format).unwrap_or(ImageFormat::Unknown),
        })
    }
}

impl Module {
    /// The type that `id` declares.
    pub fn ty(&self, id: Id) -> Option<&Type> {
        self.types.0.get(id).map(|entry| &entry.declared)
    }

    /// The id of a value's type.
    pub fn type_id_of(&self, value: Id) -> Option<Id> {
        self.definition(value)?.result_type
    }

    /// A value's type.
    pub fn type_of(&self, value: Id) -> Option<&Type> {
        self.ty(self.type_id_of(value)?)
    }

    /// The scalar that a scalar, vector or matrix type is made of.
    pub fn scalar(&self, type_id: Id) -> Option<Scalar> {
        match *self.ty(type_id)? {
            Type::Scalar(scalar) => Some(scalar),
            Type::Vector { component: part, .. } | Type::Matrix { column: part, .. } => self.scalar(part),
            _ => None,
        }
    }

    /// The number of elements of an array type, with specialisation constants resolved.
    pub fn array_length(&self, type_id: Id) -> Option<u32> {
        match *self.ty(type_id)? {
            Type::Array { length, .. } => self.constant_u32(length),
            _ => None,
        }
    }

    /// The storage class of a variable, and the type that it holds unless it is untyped.
    pub(crate) fn variable(&self, instruction: &Instruction<'_>) -> Option<(StorageClass, Option<Id>)> {
        let held = match (instruction.op, self.ty(instruction.result_type?)?) {
            (Op::Variable, &Type::Pointer { pointee, .. }) => pointee,
            (Op::UntypedVariableKHR, _) => instruction.operands.get(1).copied(),
            _ => return None,
        };
        Some((StorageClass::from_u32(instruction.operands[0])?, held))
    }
}
