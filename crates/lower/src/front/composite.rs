//! Builds composites and extracts their parts. Most of this only rearranges a list of scalars, and emits no code.

use std::ops::Range;

use drypoint_spirv::spv::Op;
use drypoint_spirv::{Id, Instruction, Type as Declared};

use super::values::{Data, Sign, working_type};
use super::{Lowerer, Result, packing};
use crate::Error;
use crate::ir::{Class, Operand, Type, Value};

impl<'m> Lowerer<'m> {
    pub fn composite(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        let result_type = instruction.result_type.unwrap_or_default();
        Ok(Some(match (instruction.op, instruction.operands) {
            (Op::Undef, _) => vec![Operand::ZERO; self.scalar_count(result_type)?].into(),
            (Op::CompositeConstruct, parts) => self.concatenate(parts)?.into(),
            (Op::CompositeConstructReplicateEXT, &[part]) => {
                let count = self.scalar_count(result_type)?;
                self.data(part)?.iter().copied().cycle().take(count).collect()
            }
            (Op::CompositeExtract, &[whole, ref path @ ..]) => {
                let span = self.span(whole, path)?;
                self.whole(whole)?[span].into()
            }
            (Op::CompositeInsert, &[part, whole, ref path @ ..]) => {
                let mut scalars = self.data(whole)?.to_vec();
                scalars.splice(self.span(whole, path)?, self.data(part)?.iter().copied());
                scalars.into()
            }
            (Op::VectorShuffle, &[first, second, ref picks @ ..]) => {
                let both = self.concatenate(&[first, second])?;
                picks.iter().map(|&pick| both.get(pick as usize).copied().unwrap_or(Operand::ZERO)).collect()
            }
            (Op::VectorExtractDynamic, &[vector, index]) => {
                let (components, index) = (self.held(vector)?, self.index(index)?);
                let pick = |picked, (place, component): (u32, Value<'m>)| index.eq(place).select(component, picked);
                [(0..).zip(components.iter().copied()).fold(components[0], pick).operand].into()
            }
            (Op::VectorInsertDynamic, &[vector, part, index]) => {
                let (components, part, index) = (self.held(vector)?, self.held(part)?[0], self.index(index)?);
                (0u32..).zip(components).map(|(place, old)| index.eq(place).select(part, old).operand).collect()
            }
            (Op::Select, &[condition, yes, no]) => {
                let (conditions, yes, no) = (self.held(condition)?, self.data(yes)?, self.data(no)?);
                let classes = self.registers(result_type)?.into_iter().map(|register| register.class);
                let choose = |(place, class): (usize, Class)| {
                    let [yes, no] = [&yes, &no].map(|side| self.builder.value(side[place], class.bit_type()));
                    conditions[place % conditions.len()].select(yes, no).operand
                };
                classes.enumerate().map(choose).collect()
            }
            (Op::Bitcast, &[source]) => {
                let (from, to) = (self.scalar_of(source)?.bits, self.result_scalar(instruction)?.bits);
                packing::regroup(&self.held(source)?, from, to).into_iter().map(Operand::from).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The components of a scalar or vector as they are held: booleans, or unsigned bits.
    pub fn held(&mut self, id: Id) -> Result<Vec<Value<'m>>> {
        let data = self.data(id)?;
        let ty: Type = working_type(self.scalar_of(id)?, Sign::Unsigned).unsigned();
        Ok(data.iter().map(|&bits| self.builder.value(bits, ty)).collect())
    }

    fn concatenate(&mut self, parts: &[Id]) -> Result<Vec<Operand>> {
        Ok(parts.iter().map(|&part| self.data(part)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Where the part at `path` lies among the scalars of the value `whole`.
    fn span(&mut self, whole: Id, path: &[u32]) -> Result<Range<usize>> {
        let (mut type_id, mut start) = (self.type_of(whole)?, 0);
        for &index in path {
            if index >= self.part_count(type_id)? {
                return Err(Error::Invalid { id: whole, expected: "a composite that has the part taken from it" });
            }
            let part = self.part_type(type_id, index)?;
            start += match self.module.ty(type_id) {
                Some(Declared::Struct { members }) => {
                    members[..index as usize].iter().map(|&member| self.scalar_count(member)).sum::<Result<_>>()?
                }
                _ => index as usize * self.scalar_count(part)?,
            };
            type_id = part;
        }
        Ok(start..start + self.scalar_count(type_id)?)
    }
}
