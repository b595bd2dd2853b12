//! Classifies instructions for the statistics.

use std::ops::RangeInclusive;

use super::Counts;
use crate::spv::Op::{self, *};
use crate::spv::{OpenclStd100Op, StorageClass};
use crate::{Id, Instruction, InstructionSet, Module, Type};

/// The specification numbers each family of instructions in one run.
const ALU: [RangeInclusive<Op>; 18] = [
    ConvertFToU..=Bitcast,
    SNegate..=SMulExtended,
    Any..=FUnordGreaterThanEqual,
    ShiftRightLogical..=BitCount,
    DPdx..=FwidthCoarse,
    AtomicIIncrement..=AtomicXor,
    GroupIAdd..=GroupSMax,
    GroupNonUniformIAdd..=GroupNonUniformLogicalXor,
    PtrEqual..=PtrDiff,
    FmaKHR..=FmaKHR,
    SDot..=SUDotAccSat,
    CooperativeMatrixMulAddKHR..=CooperativeMatrixMulAddKHR,
    GroupIAddNonUniformAMD..=GroupSMaxNonUniformAMD,
    CooperativeMatrixMulAddNV..=CooperativeMatrixMulAddNV,
    UCountLeadingZerosINTEL..=UMul32x16INTEL,
    AtomicFMinEXT..=AtomicFMaxEXT,
    AtomicFAddEXT..=AtomicFAddEXT,
    GroupIMulKHR..=GroupLogicalXorKHR,
];

const TEXTURE: [RangeInclusive<Op>; 7] = [
    SampledImage..=ImageQuerySamples,
    ImageSparseSampleImplicitLod..=ImageSparseTexelsResident,
    ImageSparseRead..=ImageSparseRead,
    ImageSampleWeightedQCOM..=ImageBlockMatchSADQCOM,
    ImageBlockMatchWindowSSDQCOM..=ImageBlockMatchGatherSADQCOM,
    FragmentMaskFetchAMD..=FragmentFetchAMD,
    ImageSampleFootprintNV..=ImageSampleFootprintNV,
];

const ATOMIC: [RangeInclusive<Op>; 4] = [
    AtomicLoad..=AtomicXor,
    AtomicFlagTestAndSet..=AtomicFlagClear,
    AtomicFMinEXT..=AtomicFMaxEXT,
    AtomicFAddEXT..=AtomicFAddEXT,
];

impl Counts {
    /// Counts an instruction that is not debug information.
    pub(super) fn add_instruction(&mut self, module: &Module, instruction: &Instruction<'_>) {
        let (op, operands) = (instruction.op, instruction.operands);
        let memory = |position: usize| u64::from(is_memory(module, operands[position]));
        let among = |families: &[RangeInclusive<Op>]| u64::from(families.iter().any(|family| family.contains(&op)));
        match op {
            Function | FunctionParameter | FunctionEnd | Label | Variable | SelectionMerge | LoopMerge => return,
            Branch | BranchConditional | Switch => self.branch += 1,
            Load | CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV => self.loads += memory(0),
            Store | CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV => self.stores += memory(0),
            CopyMemory | CopyMemorySized => {
                self.stores += memory(0);
                self.loads += memory(1);
            }
            ControlBarrier | MemoryBarrier => self.barriers += 1,
            ExtInst => self.alu += u64::from(computes(module.instruction_set(instruction), operands[1])),
            CooperativeVectorMatrixMulNV | CooperativeVectorMatrixMulAddNV => self.alu += 1,
            _ => {
                self.alu += among(&ALU);
                self.texture += among(&TEXTURE);
                self.atomics += among(&ATOMIC);
            }
        }
        self.instructions += 1;
    }
}

/// Whether a pointer leads to a buffer, push constants or shared memory, and not to what a driver keeps in registers.
fn is_memory(module: &Module, pointer: Id) -> bool {
    use StorageClass::*;
    matches!(
        module.type_of(pointer),
        Some(Type::Pointer {
            storage: Uniform
                | StorageBuffer
                | PhysicalStorageBuffer
                | PushConstant
                | Workgroup
                | CrossWorkgroup
                | Generic,
            ..
        })
    )
}

/// Of the extended instructions that mean anything, only OpenCL's loads, stores and printing do not compute.
fn computes(set: Option<InstructionSet>, number: u32) -> bool {
    let within = |first: OpenclStd100Op, last: OpenclStd100Op| (first as u32..=last as u32).contains(&number);
    set != Some(InstructionSet::OpenCl)
        || !(within(OpenclStd100Op::vloadn, OpenclStd100Op::vstorea_halfn_r)
            || within(OpenclStd100Op::printf, OpenclStd100Op::prefetch))
}
