//! Subgroup operations, from two primitives: a ballot and a 32-bit shuffle.

use drypoint_spirv::spv::{GroupOperation, Op};
use drypoint_spirv::{Id, Instruction};

use super::values::{Data, Sign};
use super::{Lowerer, Result};
use crate::Error;
use crate::ir::{self, Operand, SUBGROUP_SIZE, ShuffleMode, Statement, Type, Value};

/// The lanes that execute one operation together.
#[derive(Clone, Copy)]
struct Group<'b> {
    lanes: Value<'b>,
    /// This lane's number.
    lane: Value<'b>,
}

impl<'m> Lowerer<'m> {
    pub fn active_lanes(&self) -> Value<'m> {
        self.builder.define(Type::U32, |result| Statement::ActiveLanes { result })
    }

    pub fn lane(&self) -> Value<'m> {
        self.builder.local_index(self.kernel.workgroup_size) % SUBGROUP_SIZE
    }

    pub fn subgroup(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        use Op::*;
        let op = instruction.op;
        let operands = match op {
            SubgroupBallotKHR
            | SubgroupFirstInvocationKHR
            | SubgroupAllKHR
            | SubgroupAnyKHR
            | SubgroupAllEqualKHR
            | SubgroupReadInvocationKHR => instruction.operands,
            // The first operand is a scope, which Vulkan limits to the subgroup.
            _ if (GroupNonUniformElect as u32..=GroupNonUniformQuadSwap as u32).contains(&(op as u32)) => {
                &instruction.operands[1..]
            }
            GroupNonUniformRotateKHR => &instruction.operands[1..],
            _ => return Ok(None),
        };
        if let Some(number) = self.read_ballot(op, operands)? {
            return Ok(Some([number.operand].into()));
        }
        let group = Group { lanes: self.active_lanes(), lane: self.lane() };
        let ballot = |condition| group.lanes.builder.ballot(condition, group.lanes);
        let numbers = match op {
            GroupNonUniformElect => vec![group.lane.eq(group.lanes.lowest_bit())],
            GroupNonUniformAll | SubgroupAllKHR => vec![ballot(!self.number(operands[0])?).eq(0)],
            GroupNonUniformAny | SubgroupAnyKHR => vec![ballot(self.number(operands[0])?).ne(0)],
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let first = group.lanes.lowest_bit();
                let differences =
                    self.numbers(operands[0], Sign::Unsigned)?.into_iter().map(|x| x.ne(group.read(x, first)));
                differences.reduce(|any, next| any | next).map(|any| ballot(any).eq(0)).into_iter().collect()
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let zero = self.builder.u32(0);
                vec![ballot(self.number(operands[0])?), zero, zero, zero]
            }
            _ => match self.source_lane(op, operands, group)? {
                Some((mode, source)) => {
                    let moved = self.held(operands[0])?.into_iter().map(|x| group.shuffle(x, mode, source).operand);
                    return Ok(Some(moved.collect()));
                }
                None => self.group_arithmetic(op, operands, group)?,
            },
        };
        self.result(instruction, numbers).map(Some)
    }

    /// The instructions that only look at a ballot's bits, and involve no other lane.
    fn read_ballot(&mut self, op: Op, operands: &[Id]) -> Result<Option<Value<'m>>> {
        Ok(Some(match op {
            Op::GroupNonUniformInverseBallot => ((self.number(operands[0])? >> self.lane()) & 1).ne(0),
            Op::GroupNonUniformBallotBitExtract => {
                let index = self.index(operands[1])?;
                index.lt(SUBGROUP_SIZE) & ((self.number(operands[0])? >> (index % SUBGROUP_SIZE)) & 1).ne(0)
            }
            Op::GroupNonUniformBallotFindLSB => self.number(operands[0])?.lowest_bit(),
            Op::GroupNonUniformBallotFindMSB => self.number(operands[0])?.unary(ir::Op::HighestBit),
            Op::GroupNonUniformBallotBitCount => {
                let counted = match GroupOperation::from_u32(operands[0]) {
                    Some(GroupOperation::InclusiveScan) => (self.builder.u32(2) << self.lane()) - 1,
                    Some(GroupOperation::ExclusiveScan) => (self.builder.u32(1) << self.lane()) - 1,
                    _ => self.builder.u32(u32::MAX),
                };
                (self.number(operands[1])? & counted).unary(ir::Op::CountOnes)
            }
            _ => return Ok(None),
        }))
    }

    /// For an instruction that moves values between lanes, the lane that each one reads.
    fn source_lane(&mut self, op: Op, operands: &[Id], group: Group<'m>) -> Result<Option<(ShuffleMode, Value<'m>)>> {
        use Op::*;
        let lane = group.lane;
        let source = match op {
            GroupNonUniformShuffleXor => return Ok(Some((ShuffleMode::Xor, self.index(operands[1])?))),
            // The directions 0, 1 and 2 are horizontal, vertical and diagonal.
            GroupNonUniformQuadSwap => return Ok(Some((ShuffleMode::Xor, self.index(operands[1])? + 1))),
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => group.lanes.lowest_bit(),
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => self.index(operands[1])?,
            GroupNonUniformShuffleUp => lane - self.index(operands[1])?,
            GroupNonUniformShuffleDown => lane + self.index(operands[1])?,
            GroupNonUniformQuadBroadcast => (lane & !3) | self.index(operands[1])?,
            GroupNonUniformRotateKHR => {
                let within = self.cluster_size(operands.get(2))? - 1;
                (lane & !within) | ((lane + self.index(operands[1])?) & within)
            }
            _ => return Ok(None),
        };
        Ok(Some((ShuffleMode::Index, source)))
    }

    fn cluster_size(&self, operand: Option<&Id>) -> Result<u32> {
        Ok(operand.map_or(Ok(SUBGROUP_SIZE), |&id| self.constant(id))?.clamp(1, SUBGROUP_SIZE))
    }

    fn group_arithmetic(&mut self, op: Op, operands: &[Id], group: Group<'m>) -> Result<Vec<Value<'m>>> {
        use Op::*;
        let span = match GroupOperation::from_u32(operands[0]) {
            Some(GroupOperation::Reduce | GroupOperation::ClusteredReduce) => {
                Span::Cluster(self.cluster_size(operands.get(2))?)
            }
            Some(GroupOperation::InclusiveScan) => Span::UpToHere,
            Some(GroupOperation::ExclusiveScan) => Span::BeforeHere,
            _ => return Err(Error::unsupported("partitioned subgroup operations")),
        };
        let largest_signed = u64::MAX >> (u64::BITS + 1 - self.scalar_of(operands[1])?.bits);
        let sign = Sign::signed_if(matches!(op, GroupNonUniformSMin | GroupNonUniformSMax));
        let fold = |x: Value<'m>| {
            let (op, identity) = match op {
                GroupNonUniformIAdd | GroupNonUniformFAdd => (ir::Op::Add, x.like(0)),
                GroupNonUniformIMul => (ir::Op::Mul, x.like(1)),
                GroupNonUniformFMul => (ir::Op::Mul, x.like(1.0)),
                GroupNonUniformSMin => (ir::Op::Min, x.like(largest_signed)),
                GroupNonUniformUMin => (ir::Op::Min, x.like(-1)),
                GroupNonUniformFMin => (ir::Op::Min, x.like(f64::INFINITY)),
                GroupNonUniformSMax => (ir::Op::Max, x.like(!largest_signed)),
                GroupNonUniformUMax => (ir::Op::Max, x.like(0)),
                GroupNonUniformFMax => (ir::Op::Max, x.like(f64::NEG_INFINITY)),
                GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => (ir::Op::And, x.like(-1)),
                GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => (ir::Op::Or, x.like(0)),
                _ => (ir::Op::Xor, x.like(0)),
            };
            group.fold(x, Fold { op, identity, span })
        };
        Ok(self.numbers(operands[1], sign)?.into_iter().map(fold).collect())
    }
}

/// The lanes whose values a lane combines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Span {
    /// Its aligned run of this many lanes.
    Cluster(u32),
    UpToHere,
    BeforeHere,
}

#[derive(Clone, Copy)]
struct Fold<'b> {
    op: ir::Op,
    identity: Value<'b>,
    span: Span,
}

/// 1, 2, 4 and so on, below `size`.
fn doublings(size: u32) -> impl Iterator<Item = u32> {
    (0..size.ilog2()).map(|round| 1 << round)
}

impl<'b> Group<'b> {
    fn shuffle(self, x: Value<'b>, mode: ShuffleMode, source: Value<'b>) -> Value<'b> {
        let word = |value: Value<'b>| {
            let [value, source, lanes] = [value, source, self.lanes].map(Operand::from);
            x.builder.define(Type::U32, |result| Statement::Shuffle { result, value, mode, source, lanes })
        };
        match x.ty {
            Type::Bool => word(x.to_word()).ne(0),
            _ if x.bits() == 64 => Value::from_halves(x.halves().map(word)).cast(x.ty),
            _ => word(x).cast(x.ty),
        }
    }

    fn read(self, x: Value<'b>, source: Value<'b>) -> Value<'b> {
        self.shuffle(x, ShuffleMode::Index, source)
    }

    fn fold(self, x: Value<'b>, fold: Fold<'b>) -> Value<'b> {
        let builder = x.builder;
        let result = builder.register(x.ty.class());
        let full = Self { lanes: builder.u32(u32::MAX), ..self };
        let condition = self.lanes.eq(full.lanes).operand;
        let (then, ()) = builder.capture(|| builder.assign(result, full.fold_full(x, fold)));
        let (otherwise, ()) = builder.capture(|| builder.assign(result, self.fold_sparse(x, fold)));
        builder.emit(Statement::If { condition, uniform: true, then, otherwise });
        builder.value(result, x.ty)
    }

    /// With all 32 lanes: a butterfly for a cluster, and Kogge and Stone's scan for the rest.
    fn fold_full(self, x: Value<'b>, Fold { op, identity, span }: Fold<'b>) -> Value<'b> {
        if let Span::Cluster(size) = span {
            let round = |sum: Value<'b>, bit| sum.binary(op, self.shuffle(sum, ShuffleMode::Xor, self.lane.like(bit)));
            return doublings(size).fold(x, round);
        }
        let round =
            |sum: Value<'b>, step| self.lane.ge(step).select(self.read(sum, self.lane - step).binary(op, sum), sum);
        let scan = doublings(SUBGROUP_SIZE).fold(x, round);
        if span == Span::UpToHere { scan } else { self.lane.ge(1).select(self.read(scan, self.lane - 1), identity) }
    }

    /// With any lanes: each links to the one before it, and every round doubles how far back the links reach.
    fn fold_sparse(self, x: Value<'b>, Fold { op, identity, span }: Fold<'b>) -> Value<'b> {
        let size = if let Span::Cluster(size) = span { size } else { SUBGROUP_SIZE };
        let members = self.lanes & (self.lane.like(u32::MAX >> (SUBGROUP_SIZE - size)) << (self.lane & !(size - 1)));
        let previous = (members & ((self.lane.like(1) << self.lane) - 1)).unary(ir::Op::HighestBit);
        // A lane with no link reads itself: reading a lane that is not here is undefined.
        let follow = |link: Value<'b>| (link.lt(SUBGROUP_SIZE), link.lt(SUBGROUP_SIZE).select(link, self.lane));
        let (scan, _) = doublings(size).fold((x, previous), |(sum, link), _| {
            let (linked, source) = follow(link);
            (linked.select(self.read(sum, source).binary(op, sum), sum), self.read(link, source))
        });
        match span {
            Span::Cluster(_) => self.read(scan, members.unary(ir::Op::HighestBit)),
            Span::UpToHere => scan,
            Span::BeforeHere => {
                let (linked, source) = follow(previous);
                linked.select(self.read(scan, source), identity)
            }
        }
    }
}
