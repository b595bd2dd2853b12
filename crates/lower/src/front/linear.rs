//! Products of vectors and matrices. A matrix is its columns, one after another.

use drypoint_spirv::Instruction;
use drypoint_spirv::spv::Op;

use super::values::{Data, Sign, widen, working_type};
use super::{Lowerer, Result, packing};
use crate::Error;
use crate::ir::{Type, Value};

impl<'m> Lowerer<'m> {
    pub fn linear(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        use Op::*;
        let operands = instruction.operands;
        let numbers = match instruction.op {
            Transpose => {
                let columns = self.part_count(self.type_of(operands[0])?)?;
                let matrix = self.data(operands[0])?;
                return Ok(Some(transpose(&matrix, matrix.len() / columns as usize).into()));
            }
            Dot | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct => {
                let (left, right) =
                    (self.numbers(operands[0], Sign::Unsigned)?, self.numbers(operands[1], Sign::Unsigned)?);
                let inner = match instruction.op {
                    OuterProduct => 1,
                    _ => self.part_count(self.type_of(operands[0])?)? as usize,
                };
                let rows = transpose(&left, left.len() / inner);
                right.chunks(inner).flat_map(|column| rows.chunks(inner).map(move |row| dot(row, column))).collect()
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => vec![self.integer_dot(instruction)?],
            _ => return Ok(None),
        };
        self.result(instruction, numbers).map(Some)
    }

    fn integer_dot(&mut self, instruction: &Instruction<'_>) -> Result<Value<'m>> {
        use Op::*;
        let (op, result) = (instruction.op, self.result_scalar(instruction)?);
        let signs = [!matches!(op, UDot | UDotAccSat), matches!(op, SDot | SDotAccSat)].map(Sign::signed_if);
        let ty = working_type(result, signs[0]);
        let mut factors = Vec::new();
        for (&id, sign) in instruction.operands.iter().zip(signs) {
            let (mut parts, mut scalar) = (self.held(id)?, self.scalar_of(id)?);
            // A lone scalar is four packed bytes.
            if parts.len() == 1 {
                scalar.bits = 8;
                parts = packing::regroup(&parts, 32, 8);
            }
            let numbers = parts.iter().map(|part| widen(self.builder, part.operand, scalar, sign).convert(ty));
            factors.push(numbers.collect::<Vec<_>>());
        }
        let product = dot(&factors[0], &factors[1]);
        if matches!(op, SDot | UDot | SUDot) {
            return Ok(product);
        } else if result.bits == 64 {
            return Err(Error::unsupported("saturating 64-bit dot products"));
        }
        let sum = product.convert(Type::S64) + self.numbers(instruction.operands[2], signs[0])?[0].convert(Type::S64);
        let lowest = if signs[0] == Sign::Signed { -(1i64 << (result.bits - 1)) } else { 0 };
        Ok(sum.clamp(lowest as u64, (lowest + (1 << result.bits) - 1) as u64).convert(ty))
    }
}

pub(super) fn dot<'b>(left: &[Value<'b>], right: &[Value<'b>]) -> Value<'b> {
    left.iter().zip(right).skip(1).fold(left[0] * right[0], |sum, (&a, &b)| sum + a * b)
}

fn transpose<T: Copy>(matrix: &[T], rows: usize) -> Vec<T> {
    (0..rows).flat_map(|row| matrix.iter().skip(row).step_by(rows).copied()).collect()
}

/// By expansion along the first row. The passes merge the minors that repeat.
pub(super) fn determinant<'b>(matrix: &[Value<'b>]) -> Value<'b> {
    let size = matrix.len().isqrt();
    if size == 1 {
        return matrix[0];
    }
    let first_row: Vec<_> = matrix.iter().step_by(size).copied().collect();
    dot(&first_row, &(0..size).map(|column| cofactor(matrix, column, 0)).collect::<Vec<_>>())
}

fn cofactor<'b>(matrix: &[Value<'b>], column: usize, row: usize) -> Value<'b> {
    let size = matrix.len().isqrt();
    let kept = matrix.iter().enumerate().filter(|(place, _)| place / size != column && place % size != row);
    let minor = determinant(&kept.map(|(_, &entry)| entry).collect::<Vec<_>>());
    if (column + row).is_multiple_of(2) { minor } else { -minor }
}

pub(super) fn inverse<'b>(matrix: &[Value<'b>]) -> Vec<Value<'b>> {
    let (size, determinant) = (matrix.len().isqrt(), determinant(matrix));
    (0..matrix.len()).map(|place| cofactor(matrix, place % size, place / size) / determinant).collect()
}
