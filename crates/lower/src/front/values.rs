//! Values as lists of scalars, and the conversion between how a scalar is stored and the type used to compute on it.

use std::rc::Rc;

use drypoint_spirv::spv::{Op, StorageClass};
use drypoint_spirv::{Id, Instruction, Scalar, ScalarKind, Type as Declared};

use super::{Lowerer, Result};
use crate::Error;
use crate::ir::{Builder, Operand, Register, Type, Value};

pub(super) const VARIABLE_POINTERS: &str = "variable pointers";
pub(super) const STORED_HANDLES: &str = "images and samplers in variables, composites or selections";

/// A value's scalars in order: members, then elements, then columns, then components.
pub(super) type Data = Rc<[Operand]>;

/// Whether an instruction reads integers as signed. In SPIR-V the instruction decides that, not the type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn signed_if(signed: bool) -> Self {
        if signed { Self::Signed } else { Self::Unsigned }
    }
}

/// The type in which a scalar is computed on. Halves go through `f32`, which has enough bits that their sums,
/// products, quotients and roots still come out correctly rounded.
pub(super) fn working_type(scalar: Scalar, sign: Sign) -> Type {
    match (scalar.kind, scalar.bits == 64, sign) {
        (ScalarKind::Bool, ..) => Type::Bool,
        (ScalarKind::Float, false, _) => Type::F32,
        (ScalarKind::Float, true, _) => Type::F64,
        (_, false, Sign::Unsigned) => Type::U32,
        (_, false, Sign::Signed) => Type::S32,
        (_, true, Sign::Unsigned) => Type::U64,
        (_, true, Sign::Signed) => Type::S64,
    }
}

/// Converts a scalar from its stored form to its working type.
pub(super) fn widen(builder: &Builder, held: Operand, scalar: Scalar, sign: Sign) -> Value<'_> {
    let value = builder.value(held, working_type(scalar, sign));
    let unused = value.bits() - scalar.bits;
    match value.ty {
        Type::F32 if unused > 0 => value.cast(Type::F16).convert(Type::F32),
        Type::S32 if unused > 0 => value << unused >> unused,
        _ => value,
    }
}

/// Converts a value of the working type to the stored form of `scalar`.
pub(super) fn narrow(value: Value<'_>, scalar: Scalar) -> Operand {
    match scalar.kind {
        _ if scalar.bits >= 32 => value.operand,
        ScalarKind::Float => value.convert(Type::F16).operand,
        _ => (value & ((1u32 << scalar.bits) - 1)).operand,
    }
}

impl<'m> Lowerer<'m> {
    /// Whether this is the type of an image or a sampler.
    pub fn is_handle(&self, type_id: Id) -> bool {
        matches!(self.module.ty(type_id), Some(Declared::Image(_) | Declared::Sampler | Declared::SampledImage { .. }))
    }

    pub fn constant(&self, id: Id) -> Result<u32> {
        self.module.constant_u32(id).ok_or(Error::Invalid { id, expected: "a constant" })
    }

    /// The components of a scalar, vector or matrix.
    pub fn numbers(&mut self, id: Id, sign: Sign) -> Result<Vec<Value<'m>>> {
        let (data, scalar) = (self.data(id)?, self.scalar_of(id)?);
        Ok(data.iter().map(|&held| widen(self.builder, held, scalar, sign)).collect())
    }

    /// A boolean, a float or an unsigned integer.
    pub fn number(&mut self, id: Id) -> Result<Value<'m>> {
        self.numbers(id, Sign::Unsigned)?.first().copied().ok_or(Error::Invalid { id, expected: "a scalar" })
    }

    /// Converts numbers to the stored form of the instruction's scalar, vector or matrix result.
    pub fn result(&self, instruction: &Instruction<'_>, numbers: impl IntoIterator<Item = Value<'m>>) -> Result<Data> {
        let scalar = self.result_scalar(instruction)?;
        Ok(numbers.into_iter().map(|number| narrow(number, scalar)).collect())
    }

    /// Applies `function` to each component of `arguments`, broadcasting scalars. Returns `None` if `function` does.
    pub fn map(
        &mut self,
        instruction: &Instruction<'_>,
        arguments: &[Id],
        sign: Sign,
        function: impl Fn(&[Value<'m>]) -> Option<Value<'m>>,
    ) -> Result<Option<Data>> {
        let arguments = arguments.iter().map(|&id| self.numbers(id, sign)).collect::<Result<Vec<_>>>()?;
        let component = |index: usize| arguments.iter().map(|all| all[index % all.len()]).collect::<Vec<_>>();
        let count = arguments.iter().map(Vec::len).max().unwrap_or(0);
        let numbers: Option<Vec<_>> = (0..count).map(|index| function(&component(index))).collect();
        numbers.map(|numbers| self.result(instruction, numbers)).transpose()
    }

    pub fn type_of(&self, id: Id) -> Result<Id> {
        self.module.type_id_of(id).ok_or(Error::Invalid { id, expected: "a value" })
    }

    pub fn scalar_of(&self, id: Id) -> Result<Scalar> {
        self.scalar_in(self.type_of(id)?)
    }

    pub fn result_scalar(&self, instruction: &Instruction<'_>) -> Result<Scalar> {
        self.scalar_in(instruction.result_type.unwrap_or_default())
    }

    pub fn scalar_in(&self, type_id: Id) -> Result<Scalar> {
        let scalar = self.module.scalar(type_id).ok_or_else(|| self.unsupported_type(type_id))?;
        match (scalar.kind, scalar.bits) {
            (ScalarKind::OtherFloat, _) => Err(Error::unsupported(format!("the type {scalar}"))),
            _ => Ok(scalar),
        }
    }

    /// The type of a composite's member, element, column or component.
    pub fn part_type(&self, type_id: Id, index: u32) -> Result<Id> {
        match self.module.ty(type_id) {
            Some(Declared::Struct { members }) => members.get(index as usize).copied(),
            Some(
                &Declared::Vector { component: part, .. }
                | &Declared::Matrix { column: part, .. }
                | &Declared::Array { element: part, .. },
            ) => Some(part),
            _ => None,
        }
        .ok_or_else(|| self.unsupported_type(type_id))
    }

    /// How many members, elements, columns or components a composite has.
    pub fn part_count(&self, type_id: Id) -> Result<u32> {
        match self.module.ty(type_id) {
            Some(Declared::Void) => Some(0),
            Some(Declared::Struct { members }) => Some(members.len() as u32),
            Some(&Declared::Vector { count, .. } | &Declared::Matrix { columns: count, .. }) => Some(count),
            _ => self.module.array_length(type_id),
        }
        .ok_or_else(|| self.unsupported_type(type_id))
    }

    /// How many scalars a value of this type has.
    pub fn scalar_count(&mut self, type_id: Id) -> Result<usize> {
        if let Some(&count) = self.scalar_counts.get(&type_id) {
            return Ok(count);
        }
        let count = match self.module.ty(type_id) {
            Some(Declared::Scalar(_)) => self.scalar_in(type_id).map(|_| 1)?,
            Some(Declared::Void) => 0,
            Some(Declared::Struct { members }) => members.iter().map(|&id| self.scalar_count(id)).sum::<Result<_>>()?,
            _ => self.scalar_count(self.part_type(type_id, 0)?)?.saturating_mul(self.part_count(type_id)? as usize),
        };
        self.spend(count)?;
        self.scalar_counts.insert(type_id, count);
        Ok(count)
    }

    /// New registers that can hold a value of this type.
    pub fn registers(&mut self, type_id: Id) -> Result<Vec<Register>> {
        if let Some(&Declared::Scalar(scalar)) = self.module.ty(type_id) {
            return Ok(vec![self.builder.register(working_type(scalar, Sign::Unsigned).class())]);
        }
        let mut registers = Vec::with_capacity(self.scalar_count(type_id)?);
        self.spend(registers.capacity())?;
        for index in 0..self.part_count(type_id)? {
            registers.extend(self.registers(self.part_type(type_id, index)?)?);
        }
        Ok(registers)
    }

    pub fn unsupported_type(&self, type_id: Id) -> Error {
        Error::unsupported(match self.module.ty(type_id) {
            Some(&Declared::Array { element, .. } | &Declared::RuntimeArray { element }) => {
                return self.unsupported_type(element);
            }
            Some(Declared::Image(_) | Declared::Sampler | Declared::SampledImage { .. }) => STORED_HANDLES.into(),
            Some(Declared::AccelerationStructure | Declared::Other(Op::TypeRayQueryKHR)) => "ray queries".into(),
            Some(Declared::Other(Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)) => {
                "cooperative matrices".into()
            }
            Some(Declared::Pointer { storage: StorageClass::PhysicalStorageBuffer, .. }) => {
                "buffer device addresses".into()
            }
            Some(Declared::Pointer { .. }) => VARIABLE_POINTERS.into(),
            Some(Declared::Other(op)) => format!("the type Op{op:?}"),
            _ => return Error::Invalid { id: type_id, expected: "a type that can stand here" },
        })
    }
}
