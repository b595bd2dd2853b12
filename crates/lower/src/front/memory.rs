//! Pointers, bounds checks, loads and stores.
//!
//! An index out of range must not reach other memory: on CUDA a bad address ruins the context for the whole process.
//! Accesses to buffers are guarded, so that reads give zero and writes are dropped. Other arrays have their indices
//! clamped, which costs `ptxas` less. Under the sanitiser all are guarded, so that one fault does not cause others.

use std::sync::Arc;

use drypoint_spirv::spv::{MemoryAccess, Op};
use drypoint_spirv::{Id, Instruction, Layout, Scalar, ScalarKind, Shape};

use super::values::{Data, Sign, working_type};
use super::{Lowerer, Result};
use crate::Error;
use crate::ir::{Access, Coherence, Input, Operand, Region, SiteId, Statement, Term, Type, Value};
use crate::kernel::{ArraySpan, MemoryUse, REGION_ALIGNMENT};

/// The most scalars in one access.
const MAX_VECTOR: usize = 4;

#[derive(Clone)]
pub(super) struct Pointer<'m> {
    pub region: Region,
    pub coherence: Coherence,
    pointee: Pointee<'m>,
    offset: u32,
    indices: Vec<Index<'m>>,
    /// For reports: the variable and its members, up to the first array.
    name: Arc<str>,
    array: Option<ArraySpan>,
    image: Option<(u32, u8)>,
}

/// An index that is not known to be in range.
#[derive(Clone, Copy)]
struct Index<'m> {
    value: Value<'m>,
    stride: u32,
    /// `None` for a run-time array.
    length: Option<u32>,
}

#[derive(Clone, Copy)]
enum Pointee<'m> {
    Scalar(Scalar),
    /// A vector, or a matrix's column: its components lie apart if the matrix is row-major.
    Vector {
        scalar: Scalar,
        components: u32,
        stride: u32,
    },
    Composite(&'m Layout),
}

/// The elements of a vector, a matrix or an array.
struct Elements<'m> {
    element: Pointee<'m>,
    stride: u32,
    length: Option<u32>,
}

impl<'m> Pointee<'m> {
    fn of(layout: &'m Layout) -> Self {
        match layout.shape {
            Shape::Scalar { scalar } => Self::Scalar(scalar),
            Shape::Vector { scalar, components } => Self::Vector { scalar, components, stride: scalar.size() },
            _ => Self::Composite(layout),
        }
    }

    fn elements(self) -> Option<Elements<'m>> {
        match self {
            Self::Vector { scalar, components, stride } => {
                Some(Elements { element: Self::Scalar(scalar), stride, length: Some(components) })
            }
            Self::Composite(&Layout { shape: Shape::Matrix { scalar, columns, rows, stride, row_major }, .. }) => {
                let (down, across) = if row_major { (stride, scalar.size()) } else { (scalar.size(), stride) };
                let element = Self::Vector { scalar, components: rows, stride: down };
                Some(Elements { element, stride: across, length: Some(columns) })
            }
            Self::Composite(Layout { shape: Shape::Array { element, length, stride }, .. }) => {
                Some(Elements { element: Self::of(element), stride: *stride as u32, length: *length })
            }
            _ => None,
        }
    }
}

/// One scalar of a value in memory.
#[derive(Clone, Copy)]
struct Leaf {
    offset: u32,
    scalar: Scalar,
}

impl<'m> Pointer<'m> {
    pub fn new(region: Region, layout: &'m Layout, coherence: Coherence, name: Arc<str>) -> Self {
        Self {
            region,
            coherence,
            pointee: Pointee::of(layout),
            offset: 0,
            indices: Vec::new(),
            name,
            array: None,
            image: None,
        }
    }

    /// The texel at `index` in an image whose texels are each one `scalar`.
    pub fn to_texel(region: Region, scalar: Scalar, index: Value<'m>, described: MemoryUse) -> Self {
        let MemoryUse { name, array, image, .. } = described;
        let indices = vec![Index { value: index, stride: scalar.size(), length: None }];
        Self {
            region,
            coherence: Coherence::Atomic,
            pointee: Pointee::Scalar(scalar),
            offset: 0,
            indices,
            name,
            array,
            image,
        }
    }

    /// As accessed by an instruction with these memory operands.
    fn with_flags(self, flags: Option<&u32>) -> Self {
        let flags = MemoryAccess::from_bits_truncate(flags.copied().unwrap_or(0));
        let asked = if flags.contains(MemoryAccess::VOLATILE) {
            Coherence::Atomic
        } else if flags.intersects(MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE) {
            Coherence::Coherent
        } else {
            Coherence::Plain
        };
        Self { coherence: self.coherence.max(asked), ..self }
    }
}

impl<'m> Lowerer<'m> {
    pub fn memory(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        let operands = instruction.operands;
        let (target, values) = match instruction.op {
            Op::Load => {
                let source = self.pointer(operands[0])?.with_flags(operands.get(1));
                return self.load(&source).map(Some);
            }
            Op::ArrayLength => {
                let Region::Buffer(buffer) = self.pointer(operands[0])?.region else { return Ok(None) };
                let ty = working_type(self.result_scalar(instruction)?, Sign::Unsigned);
                return Ok(Some([self.builder.input(Input::ArrayLength(buffer)).convert(ty).operand].into()));
            }
            Op::Store => (operands[0], self.data(operands[1])?),
            Op::CopyMemory => {
                let source = self.pointer(operands[1])?.with_flags(operands.get(2));
                (operands[0], self.load(&source)?)
            }
            _ => return Ok(None),
        };
        let target = self.pointer(target)?.with_flags(operands.get(2));
        self.store(&target, &values).map(|()| Some(Data::default()))
    }

    pub fn access_chain(&mut self, mut pointer: Pointer<'m>, indices: &[Id]) -> Result<Pointer<'m>> {
        for &id in indices {
            if let Some(Elements { element, stride, length }) = pointer.pointee.elements() {
                pointer.array.get_or_insert(ArraySpan { offset: pointer.offset, stride });
                pointer.pointee = element;
                let value = self.index(id)?;
                match value.operand.constant().zip(length) {
                    Some((index, length)) if index < length.into() => pointer.offset += index as u32 * stride,
                    _ => pointer.indices.push(Index { value, stride, length }),
                }
            } else if let Pointee::Composite(layout) = pointer.pointee
                && let Some(member) = layout.members().get(self.constant(id)? as usize)
            {
                pointer.pointee = Pointee::of(&member.layout);
                pointer.offset += member.offset as u32;
                if pointer.array.is_none() && self.kernel.sanitised && !member.name.is_empty() {
                    let dot = if pointer.name.is_empty() { "" } else { "." };
                    pointer.name = format!("{}{dot}{}", pointer.name, member.name).into();
                }
            } else {
                return Err(Error::Invalid { id, expected: "an index into a composite" });
            }
        }
        Ok(pointer)
    }

    /// An index as a `U32`. One that is negative, or too large for that, is out of every range.
    pub fn index(&mut self, id: Id) -> Result<Value<'m>> {
        let sign = Sign::signed_if(self.scalar_of(id)?.kind == ScalarKind::Signed);
        let value = self.numbers(id, sign)?[0].unsigned();
        Ok(if value.ty == Type::U64 { value.min(u32::MAX).convert(Type::U32) } else { value })
    }

    pub fn memory_site(&mut self, pointer: &Pointer<'m>, writes: bool) -> SiteId {
        if !self.kernel.sanitised {
            return 0;
        }
        let atomic = pointer.coherence == Coherence::Atomic;
        self.site(Some(MemoryUse {
            writes,
            atomic,
            name: pointer.name.clone(),
            array: pointer.array,
            image: pointer.image,
        }))
    }

    /// Checks a pointer's indices, for an access to scalars of `width` bytes.
    pub fn access(&mut self, pointer: &Pointer<'m>, width: u32, writes: bool) -> Access {
        let (builder, region, site) = (self.builder, pointer.region, self.memory_site(pointer, writes));
        let mut guard = builder.value(Operand::TRUE, Type::Bool);
        let mut terms = Vec::new();
        for &Index { mut value, stride, length } in &pointer.indices {
            let length = match (length, region) {
                (None, Region::Buffer(buffer)) => builder.input(Input::ArrayLength(buffer)),
                _ => builder.u32(length.unwrap_or(1)),
            };
            if self.kernel.sanitised {
                builder.emit(Statement::CheckIndex { index: value.operand, length: length.operand, site });
            }
            if self.kernel.sanitised || matches!(region, Region::Buffer(_)) {
                guard = guard & value.lt(length);
            } else {
                value = value.min(length - 1);
            }
            terms.push(Term { index: value.operand, stride });
        }
        let is_shared = matches!(region, Region::Buffer(_) | Region::Shared(_));
        let coherence = if is_shared { pointer.coherence } else { Coherence::Plain };
        Access { region, offset: pointer.offset, terms, width, guard: guard.operand, coherence, site }
    }

    pub fn load(&mut self, pointer: &Pointer<'m>) -> Result<Data> {
        let builder = self.builder;
        let mut values = Vec::new();
        for (access, leaves) in self.pieces(pointer, false)? {
            let ty = if access.width == 8 { Type::U64 } else { Type::U32 };
            let results: Vec<_> = leaves.iter().map(|_| builder.register(ty.class())).collect();
            builder.emit(Statement::Load { results: results.iter().copied().map(Some).collect(), access });
            values.extend(results.into_iter().zip(leaves).map(|(word, leaf)| match leaf.scalar.kind {
                ScalarKind::Bool => builder.value(word, ty).ne(0).operand,
                _ => word.into(),
            }));
        }
        Ok(values.into())
    }

    pub fn store(&mut self, pointer: &Pointer<'m>, values: &[Operand]) -> Result<()> {
        let (builder, mut values) = (self.builder, values.iter());
        for (access, leaves) in self.pieces(pointer, true)? {
            let words = leaves.iter().zip(&mut values).map(|(leaf, &value)| match leaf.scalar.kind {
                ScalarKind::Bool => builder.value(value, Type::Bool).to_word().operand,
                _ => value,
            });
            builder.emit(Statement::Store { values: words.collect(), access });
        }
        Ok(())
    }

    /// Cuts an access into the widest aligned pieces, since `ptxas` does not merge scalar loads.
    fn pieces(&mut self, pointer: &Pointer<'m>, writes: bool) -> Result<Vec<(Access, Vec<Leaf>)>> {
        let mut leaves = Vec::new();
        self.leaves(pointer.pointee, pointer.offset, &mut leaves)?;
        let whole = self.access(pointer, 0, writes);
        let strides = whole.terms.iter().fold(REGION_ALIGNMENT, |all, term| all | term.stride);
        let (mut pieces, mut rest) = (Vec::new(), &leaves[..]);
        while let Some(&Leaf { offset, scalar }) = rest.first() {
            let (width, alignment) = (scalar.size(), 1 << (strides | offset).trailing_zeros());
            let adjacent =
                |&(place, leaf): &(u32, &Leaf)| leaf.scalar.size() == width && leaf.offset == offset + place * width;
            let run = (0..).zip(rest).take(MAX_VECTOR).take_while(adjacent).count();
            let (piece, later) = rest.split_at(1 << run.min((alignment / width).max(1) as usize).ilog2());
            pieces.push((Access { offset, width, ..whole.clone() }, piece.to_vec()));
            rest = later;
        }
        Ok(pieces)
    }

    fn leaves(&mut self, pointee: Pointee<'m>, offset: u32, leaves: &mut Vec<Leaf>) -> Result<()> {
        self.spend(1)?;
        match (pointee, pointee.elements()) {
            (Pointee::Scalar(scalar), _) => leaves.push(Leaf { offset, scalar }),
            (_, Some(Elements { element, stride, length })) => {
                (0..length.unwrap_or(0)).try_for_each(|index| self.leaves(element, offset + index * stride, leaves))?;
            }
            (Pointee::Composite(Layout { shape: Shape::Struct { members, .. }, .. }), _) => {
                for member in members {
                    self.leaves(Pointee::of(&member.layout), offset + member.offset as u32, leaves)?;
                }
            }
            (Pointee::Composite(Layout { shape: Shape::Pointer, .. }), _) => {
                return Err(Error::unsupported("buffer device addresses"));
            }
            _ => return Err(Error::unsupported("opaque types inside structs")),
        }
        Ok(())
    }
}
