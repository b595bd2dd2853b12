//! Reads a module's type declarations, and looks types up by id.

use crate::id_map::IdMap;
use crate::limits::MAX_TYPE_DEPTH;
use crate::spv::{Dim, ImageFormat, Op, StorageClass};
use crate::{Error, Id, Image, Instruction, Module, Scalar, ScalarKind, Type};

#[derive(Clone, Debug)]
struct Entry {
    declared: Type,
    depth: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Types(IdMap<Entry>);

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
