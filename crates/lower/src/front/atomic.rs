//! Atomics, fences and barriers.

use drypoint_spirv::spv::{self, MemorySemantics, Op};
use drypoint_spirv::{Id, Instruction};

use super::memory::Pointer;
use super::values::{Data, Sign, working_type};
use super::{Lowerer, Result};
use crate::Error;
use crate::ir::{self, Access, AtomicOp, Coherence, MemoryKind, Operand, Scope, Statement, Type, Unroll, Value};

const ACQUIRING: MemorySemantics =
    MemorySemantics::ACQUIRE.union(MemorySemantics::ACQUIRE_RELEASE).union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const RELEASING: MemorySemantics = ACQUIRING.difference(MemorySemantics::ACQUIRE).union(MemorySemantics::RELEASE);
const ORDERING: MemorySemantics = ACQUIRING.union(RELEASING);
/// OpenGL's atomic counters have become storage buffers.
const BUFFERS: MemorySemantics = MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::ATOMIC_COUNTER_MEMORY);

impl<'m> Lowerer<'m> {
    pub fn synchronisation(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        use Op::*;
        let operands = instruction.operands;
        match instruction.op {
            MemoryBarrier => self.fence(operands[0], operands[1], MemorySemantics::all())?,
            ControlBarrier => {
                // Every barrier orders memory within a subgroup.
                if self.constant(operands[1])? != spv::Scope::Subgroup as u32 {
                    self.fence(operands[1], operands[2], ORDERING)?;
                }
                self.barrier(operands[0])?;
            }
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => {
                let mut pointer = self.pointer(operands[0])?;
                pointer.coherence = Coherence::Atomic;
                self.fence(operands[1], operands[2], RELEASING)?;
                let result = match instruction.op {
                    AtomicLoad => self.load(&pointer)?,
                    AtomicStore => {
                        let values = self.data(operands[3])?;
                        self.store(&pointer, &values).map(|()| Data::default())?
                    }
                    _ => [self.read_modify_write(instruction, &pointer)?.operand].into(),
                };
                self.fence(operands[1], operands[2], ACQUIRING)?;
                return Ok(Some(result));
            }
            _ => return Ok(None),
        }
        Ok(Some(Data::default()))
    }

    /// Emits a fence if the semantics have any of the `wanted` bits. It reaches the whole device only if it covers
    /// buffers: `memoryBarrierShared()` has device scope too, and taking that literally is very slow.
    fn fence(&mut self, scope: Id, semantics: Id, wanted: MemorySemantics) -> Result<()> {
        let semantics = MemorySemantics::from_bits_truncate(self.constant(semantics)?);
        let is_wide = matches!(
            spv::Scope::from_u32(self.constant(scope)?),
            Some(spv::Scope::CrossDevice | spv::Scope::Device | spv::Scope::QueueFamily)
        );
        if semantics.intersects(wanted) {
            self.release(semantics);
            let covers_buffers = semantics.intersects(BUFFERS | MemorySemantics::IMAGE_MEMORY);
            self.builder.emit(Statement::Fence(if is_wide && covers_buffers {
                Scope::Device
            } else {
                Scope::Workgroup
            }));
        }
        Ok(())
    }

    /// Tells the sanitiser which kinds of memory a fence or a barrier covers. The interpreter and the PTX order all
    /// kinds alike, but a GPU's own compiler need not.
    pub fn release(&self, semantics: MemorySemantics) {
        let kinds = [
            (MemorySemantics::WORKGROUP_MEMORY, MemoryKind::Shared),
            (BUFFERS, MemoryKind::Buffer),
            (MemorySemantics::IMAGE_MEMORY, MemoryKind::Image),
        ];
        for (_, kind) in kinds.into_iter().filter(|&(bits, _)| self.kernel.sanitised && semantics.intersects(bits)) {
            self.builder.emit(Statement::Release(kind));
        }
    }

    fn barrier(&mut self, scope: Id) -> Result<()> {
        let statement = if self.constant(scope)? == spv::Scope::Subgroup as u32 {
            Statement::SubgroupBarrier { lanes: self.active_lanes().operand }
        } else {
            // A workgroup's barrier already orders memory among all its invocations.
            while self.builder.retract_if(|last| matches!(last, Statement::Fence(Scope::Workgroup))) {}
            Statement::Barrier { site: self.site(None) }
        };
        self.builder.emit(statement);
        Ok(())
    }

    fn read_modify_write(&mut self, instruction: &Instruction<'_>, pointer: &Pointer<'m>) -> Result<Value<'m>> {
        use Op::*;
        let (op, operands, scalar) = (instruction.op, instruction.operands, self.result_scalar(instruction)?);
        if scalar.bits < 32 {
            return Err(Error::unsupported(format!("atomics on {scalar}")));
        }
        let ty = working_type(scalar, Sign::signed_if(matches!(op, AtomicSMin | AtomicSMax)));
        let one = self.builder.value(Operand::Constant(1), ty);
        let value = match op {
            AtomicIIncrement => one,
            AtomicIDecrement => -one,
            AtomicISub => -self.number(operands[3])?,
            AtomicCompareExchange => self.number(operands[4])?,
            _ => self.number(operands[3])?.cast(ty),
        };
        let access = self.access(pointer, scalar.size(), true);
        let operation = match op {
            AtomicExchange => AtomicOp::Exchange,
            AtomicCompareExchange => AtomicOp::CompareExchange(self.number(operands[5])?.operand),
            AtomicFMinEXT => return Ok(self.retry(access, ty, |old| old.min(value))),
            AtomicFMaxEXT => return Ok(self.retry(access, ty, |old| old.max(value))),
            AtomicSMin | AtomicUMin => AtomicOp::Combine(ir::Op::Min),
            AtomicSMax | AtomicUMax => AtomicOp::Combine(ir::Op::Max),
            AtomicAnd => AtomicOp::Combine(ir::Op::And),
            AtomicOr => AtomicOp::Combine(ir::Op::Or),
            AtomicXor => AtomicOp::Combine(ir::Op::Xor),
            _ => AtomicOp::Combine(ir::Op::Add),
        };
        Ok(self.builder.define(ty, |result| Statement::Atomic {
            result,
            op: operation,
            ty,
            value: value.operand,
            access,
        }))
    }

    /// An atomic that PTX lacks, as a loop of compare-and-exchange whose first guess is zero.
    fn retry(&mut self, access: Access, ty: Type, update: impl Fn(Value<'m>) -> Value<'m>) -> Value<'m> {
        let (builder, bits) = (self.builder, ty.unsigned());
        let (guess, label, site) = (builder.register(ty.class()), builder.label(), self.site(None));
        builder.assign(guess, Operand::ZERO);
        let (body, ()) = builder.capture(|| {
            let (op, value) = (AtomicOp::CompareExchange(guess.into()), update(builder.value(guess, ty)).operand);
            let found = builder.define(bits, |result| Statement::Atomic { result, op, ty: bits, value, access });
            builder.emit(Statement::when(found.eq(builder.value(guess, bits)).operand, vec![Statement::Exit(label)]));
            builder.assign(guess, found);
        });
        builder.emit(Statement::Loop { label, unroll: Unroll::Never, site, body });
        builder.value(guess, ty)
    }
}
