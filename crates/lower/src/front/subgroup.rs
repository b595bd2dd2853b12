//! Builds the subgroup operations from two primitives: a ballot and a 32-bit shuffle.
//!
//! With 32 lanes these are CUDA's, and a mask of lanes is a `U32`. Any other size is for the interpreter alone: it uses
//! the wide forms of both, and a mask is a `U64`.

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
    size: u32,
    /// Where the subgroup's lane 0 lies in a wide ballot.
    first: Value<'b>,
}

impl<'m> Lowerer<'m> {
    pub fn active_lanes(&self) -> Value<'m> {
        self.builder.define(Type::U32, |result| Statement::ActiveLanes { result })
    }

    pub fn lane(&self) -> Value<'m> {
        self.builder.local_index(self.kernel.workgroup_size) % self.kernel.subgroup_size
    }

    /// A constant mask of lanes.
    pub fn mask(&self, bits: u64) -> Value<'m> {
        let ty = if self.kernel.subgroup_size == SUBGROUP_SIZE { Type::U32 } else { Type::U64 };
        self.builder.value(Operand::Constant(bits & ty.all_ones()), ty)
    }

    pub fn whole_subgroup(&self) -> Value<'m> {
        self.mask(low_bits(self.kernel.subgroup_size))
    }

    /// A mask as the four words in which a shader holds it.
    pub fn mask_words(&self, mask: Value<'m>) -> Vec<Value<'m>> {
        let zero = self.builder.u32(0);
        let [low, high] = if mask.bits() == 64 { mask.halves() } else { [mask, zero] };
        vec![low, high, zero, zero]
    }

    /// The mask that a shader holds in `id`, without the bits past the subgroup.
    fn given_mask(&mut self, id: Id) -> Result<Value<'m>> {
        let (words, whole) = (self.numbers(id, Sign::Unsigned)?, self.whole_subgroup());
        Ok(match words[..] {
            [low, high, ..] if whole.bits() == 64 => Value::from_halves([low, high]) & whole,
            _ => words[0].convert(whole.ty),
        })
    }

    fn group(&self) -> Group<'m> {
        let (size, lane) = (self.kernel.subgroup_size, self.lane());
        if size == SUBGROUP_SIZE {
            return Group { lanes: self.active_lanes(), lane, size, first: lane.like(0) };
        }
        let first = self.builder.local_index(self.kernel.workgroup_size) % size.max(SUBGROUP_SIZE) - lane;
        let group = Group { lanes: self.whole_subgroup(), lane, size, first };
        Group { lanes: group.ballot(self.builder.value(Operand::TRUE, Type::Bool)), ..group }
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
        let group = self.group();
        let ballot = |condition| group.ballot(condition);
        let numbers = match op {
            GroupNonUniformElect => vec![group.lane.eq(lowest_lane(group.lanes))],
            GroupNonUniformAll | SubgroupAllKHR => vec![ballot(!self.number(operands[0])?).eq(0)],
            GroupNonUniformAny | SubgroupAnyKHR => vec![ballot(self.number(operands[0])?).ne(0)],
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let first = lowest_lane(group.lanes);
                let differences =
                    self.numbers(operands[0], Sign::Unsigned)?.into_iter().map(|x| x.ne(group.read(x, first)));
                differences.reduce(|any, next| any | next).map(|any| ballot(any).eq(0)).into_iter().collect()
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let condition = self.number(operands[0])?;
                self.mask_words(ballot(condition))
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
        let size = self.kernel.subgroup_size;
        Ok(Some(match op {
            Op::GroupNonUniformInverseBallot => ((self.given_mask(operands[0])? >> self.lane()) & 1).ne(0),
            Op::GroupNonUniformBallotBitExtract => {
                let index = self.index(operands[1])?;
                index.lt(size) & ((self.given_mask(operands[0])? >> (index % size)) & 1).ne(0)
            }
            Op::GroupNonUniformBallotFindLSB => lowest_lane(self.given_mask(operands[0])?),
            Op::GroupNonUniformBallotFindMSB => highest_lane(self.given_mask(operands[0])?),
            Op::GroupNonUniformBallotBitCount => {
                let counted = match GroupOperation::from_u32(operands[0]) {
                    Some(GroupOperation::InclusiveScan) => (self.mask(2) << self.lane()) - 1,
                    Some(GroupOperation::ExclusiveScan) => (self.mask(1) << self.lane()) - 1,
                    _ => self.whole_subgroup(),
                };
                let mask = self.given_mask(operands[1])? & counted;
                let words = self.mask_words(mask);
                words[0].unary(ir::Op::CountOnes) + words[1].unary(ir::Op::CountOnes)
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
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => lowest_lane(group.lanes),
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
        let size = self.kernel.subgroup_size;
        Ok(operand.map_or(Ok(size), |&id| self.constant(id))?.clamp(1, size))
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

fn low_bits(count: u32) -> u64 {
    u64::MAX >> (u64::BITS - count)
}

/// The last lane of a mask, as a `U32`; all ones if it is empty.
fn highest_lane(mask: Value<'_>) -> Value<'_> {
    if mask.bits() == 32 {
        return mask.unary(ir::Op::HighestBit);
    }
    let [low, high] = mask.halves();
    high.ne(0).select(highest_lane(high) + 32, highest_lane(low))
}

fn lowest_lane(mask: Value<'_>) -> Value<'_> {
    highest_lane(mask & -mask)
}

impl<'b> Group<'b> {
    fn ballot(self, condition: Value<'b>) -> Value<'b> {
        let builder = condition.builder;
        if self.size == SUBGROUP_SIZE {
            return builder.ballot(condition, self.lanes);
        }
        let wide = builder.define(Type::U64, |result| Statement::WideBallot { result, condition: condition.operand });
        (wide >> self.first) & low_bits(self.size)
    }

    fn shuffle(self, x: Value<'b>, mode: ShuffleMode, source: Value<'b>) -> Value<'b> {
        let word = |value: Value<'b>| {
            if self.size != SUBGROUP_SIZE {
                let lane = if mode == ShuffleMode::Xor { self.lane ^ source } else { source };
                let (value, source) = (value.operand, (self.first + lane % self.size).operand);
                return x.builder.define(Type::U32, |result| Statement::WideShuffle { result, value, source });
            }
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
        if self.size != SUBGROUP_SIZE {
            return self.fold_sparse(x, fold);
        }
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
        let size = if let Span::Cluster(size) = span { size } else { self.size };
        let members = self.lanes & (self.lanes.like(low_bits(size)) << (self.lane & !(size - 1)));
        let previous = highest_lane(members & ((members.like(1) << self.lane) - 1));
        // A lane with no link reads itself: reading a lane that is not here is undefined.
        let follow = |link: Value<'b>| (link.lt(self.size), link.lt(self.size).select(link, self.lane));
        let (scan, _) = doublings(size).fold((x, previous), |(sum, link), _| {
            let (linked, source) = follow(link);
            (linked.select(self.read(sum, source).binary(op, sum), sum), self.read(link, source))
        });
        match span {
            Span::Cluster(_) => self.read(scan, highest_lane(members)),
            Span::UpToHere => scan,
            Span::BeforeHere => {
                let (linked, source) = follow(previous);
                linked.select(self.read(scan, source), identity)
            }
        }
    }
}
