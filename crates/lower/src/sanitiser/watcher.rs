//! The sanitiser's per-thread state, which checks each access of the workgroup that the thread is running.

use std::ops::DerefMut;
use std::sync::PoisonError;

use rustc_hash::FxHashSet;

use super::order::Order;
use super::shadow::{Block, BufferShadow, Cell, Granularity, SharedShadow};
use super::stamp::Stamp;
use super::{Cause, Effect, Fault, FaultKind, Sanitiser};
use crate::ir::{MemoryKind, Region, Scope, SiteId};
use crate::lanes::{Row, lanes_of};

/// One memory access by the lanes of a subgroup.
pub(crate) struct SubgroupAccess<'a> {
    pub region: Region,
    pub site: SiteId,
    pub is_atomic: bool,
    /// The size of each scalar in bytes.
    pub width: u32,
    /// Each lane's offset into the region, in bytes.
    pub offsets: &'a Row,
    /// A mask of the lanes that take part.
    pub lanes: u32,
}

pub(crate) struct Watcher<'a> {
    sanitiser: &'a Sanitiser<'a>,
    /// Never cleared: a thread takes its workgroups in order, and the stamps of earlier ones count for nothing.
    shared: Vec<SharedShadow>,
    order: Order<'a>,
    findings: Findings<'a>,
}

impl<'a> Watcher<'a> {
    pub(super) fn new(sanitiser: &'a Sanitiser<'a>) -> Self {
        let sizes = sanitiser.kernel.shared_sizes.iter().enumerate();
        Self {
            sanitiser,
            shared: sizes
                .map(|(number, &size)| SharedShadow::new(size, sanitiser.grain(Region::Shared(number))))
                .collect(),
            order: Order::new(sanitiser.format, &sanitiser.published, sanitiser.kernel.subgroup_size),
            findings: Findings { sanitiser, seen: FxHashSet::default() },
        }
    }

    pub fn start(&mut self, group: u64) {
        self.order.begin(group);
    }

    /// The workgroup goes on from a barrier at which `present` waited, and which `absent` did not reach.
    pub fn barrier(&mut self, site: SiteId, present: u32, absent: Option<u32>) {
        self.order.pass_barrier();
        if let Some(absent) = absent {
            let (group, sanitiser) = (self.order.group, self.sanitiser);
            let kind = || FaultKind::DivergentBarrier { absent: sanitiser.invocation(group, absent) };
            self.findings.add(site, Cause::DivergentBarrier, group, present, kind);
        }
    }

    pub fn subgroup_barrier(&mut self, first_invocation: u32, lanes: u32) {
        self.order.pass_subgroup_barrier(lanes_of(lanes).map(|lane| first_invocation + lane as u32));
    }

    pub fn release(&mut self, first_invocation: u32, kind: MemoryKind) {
        self.order.release(first_invocation, kind);
    }

    pub fn fence(&mut self, scope: Scope) {
        self.order.pass_fence(scope);
    }

    pub fn out_of_range(&mut self, invocation: u32, site: SiteId, index: u32, length: u32) {
        let sanitiser = self.sanitiser;
        let kind = || FaultKind::OutOfRange { access: sanitiser.describe(site, None), index, length };
        self.findings.add(site, Cause::OutOfRange, self.order.group, invocation, kind);
    }

    /// Checks and records an access that is about to happen. `scalars` has a bit for each part of it that counts.
    pub fn access(&mut self, first_invocation: u32, access: &SubgroupAccess<'_>, effect: Effect, scalars: u32) {
        let Self { sanitiser, shared, order, findings } = self;
        let memory = match access.region {
            _ if access.lanes == 0 => return,
            Region::Shared(_) => MemoryKind::Shared,
            Region::Buffer(number) if sanitiser.kernel.buffers[number].image_size.is_some() => MemoryKind::Image,
            Region::Buffer(_) => MemoryKind::Buffer,
            _ => return,
        };
        if access.is_atomic {
            order.note_atomic(effect);
        }
        if effect != Effect::Read {
            order.note_write(first_invocation, memory);
        }
        let first = sanitiser.format.stamp(order.now(), access.site, access.is_atomic, first_invocation);
        let (offsets, width) = (access.offsets, access.width);
        let mut inspection = AccessCheck { order, findings, offsets, width, memory, first, effect, scalars };
        match access.region {
            Region::Shared(number) => {
                let SharedShadow { grain, blocks } = &mut shared[number];
                let mut lanes = access.lanes;
                while lanes != 0 {
                    lanes = inspection.run::<true, _>(lanes, *grain, |number| &mut blocks[number]);
                }
            }
            Region::Buffer(number) => match sanitiser.shadow_of[number] {
                Some((shadow, 0)) => inspection.run_in_buffer(access.lanes, &sanitiser.shadows[shadow]),
                Some((shadow, start)) => inspection.run_shifted(access.lanes, &sanitiser.shadows[shadow], start),
                None => {}
            },
            _ => {}
        }
    }
}

/// The check of one subgroup's access. Its methods take `SHARED`: whether that is to shared memory, not to a buffer.
struct AccessCheck<'a, 's> {
    order: &'a Order<'s>,
    findings: &'a mut Findings<'s>,
    /// Where each lane's access lies in the shadow, in bytes.
    offsets: &'a Row,
    /// Bytes in each scalar.
    width: u32,
    memory: MemoryKind,
    /// Lane 0's stamp.
    first: Stamp,
    effect: Effect,
    scalars: u32,
}

impl AccessCheck<'_, '_> {
    fn run_in_buffer(&mut self, mut lanes: u32, shadow: &BufferShadow) {
        while lanes != 0 {
            lanes = self.run::<false, _>(lanes, shadow.grain, |number| shadow.block(number));
        }
    }

    /// For a binding that begins `start` bytes into another. Its vectors may straddle blocks, so it goes word by word.
    #[cold]
    fn run_shifted(&mut self, lanes: u32, shadow: &BufferShadow, start: u32) {
        let width = self.width.min(Granularity::WORD.scalar);
        for place in lanes_of(self.scalars).map(|place| place as u32 * self.width) {
            for skip in (place..place + self.width).step_by(width as usize) {
                let offsets = &Row::from_fn(|lane| self.offsets.0[lane].wrapping_add(start + skip));
                let mut word = AccessCheck { findings: &mut *self.findings, offsets, width, scalars: 1, ..*self };
                word.run_in_buffer(lanes, shadow);
            }
        }
    }

    /// Checks the first of `lanes`, and those after it for as long as they stay in its block. Returns the rest.
    #[inline(always)]
    fn run<const SHARED: bool, B: DerefMut<Target = Block>>(
        &mut self,
        mut lanes: u32,
        grain: Granularity,
        fetch: impl FnOnce(usize) -> B,
    ) -> u32 {
        let (offsets, width) = (self.offsets, self.width);
        let start = offsets.0[lanes.trailing_zeros() as usize];
        let (number, first_cell) = grain.locate(start);
        let mut block = fetch(number);
        let is_whole = || self.scalars == (1 << (grain.element / width)) - 1 && offsets.rises_by(grain.element);
        if let Block::Uniform(cell) = &mut *block
            && lanes == u32::MAX
            && first_cell == 0
            && is_whole()
        {
            self.touch::<SHARED>(cell, self.first, start);
            return 0;
        }
        let (cells, cells_per_scalar) = (block.cells(grain), width >> grain.scalar.trailing_zeros());
        let scalar_cells = |place: usize| ((1 << cells_per_scalar) - 1) << (place as u32 * cells_per_scalar);
        let parts = lanes_of(self.scalars).fold(0, |parts, place| parts | scalar_cells(place));
        let (mut recent, subgroup_size) = ([None; 2], self.findings.sanitiser.kernel.subgroup_size as usize);
        for lane in lanes_of(lanes) {
            let offset = offsets.0[lane];
            let (lane_block, cell) = grain.locate(offset);
            if lane_block != number {
                break;
            }
            lanes &= lanes - 1;
            // A cell holds two readers, so a third from the same instruction and subgroup adds nothing.
            let reader = Some((offset, lane & !(subgroup_size - 1)));
            if self.effect != Effect::Read || recent != [reader; 2] {
                recent = [recent[1], reader];
                for part in lanes_of(parts) {
                    self.touch::<SHARED>(
                        &mut cells[cell + part],
                        self.first.across(lane),
                        offset + part as u32 * grain.scalar,
                    );
                }
            }
        }
        lanes
    }

    #[inline(always)]
    fn touch<const SHARED: bool>(&mut self, cell: &mut Cell, stamp: Stamp, address: u32) {
        let written = Some(if SHARED { MemoryKind::Shared } else { self.memory });
        self.check::<SHARED>(cell.writes, written, stamp, address);
        if SHARED && cell.writes[0] < self.order.start && matches!(self.effect, Effect::Read | Effect::Update) {
            self.findings.unwritten(stamp, address);
        }
        if self.effect == Effect::Read {
            self.record::<SHARED>(&mut cell.reads, None, stamp);
        } else {
            self.check::<SHARED>(cell.reads, None, stamp, address);
            self.record::<SHARED>(&mut cell.writes, written, stamp);
        }
    }

    /// Whether nothing from now on can race with `earlier`. Here and below, `written` is `None` for a history of reads.
    #[inline(always)]
    fn is_settled<const SHARED: bool>(&self, earlier: Stamp, written: Option<MemoryKind>) -> bool {
        if SHARED { earlier < self.order.settled(written) } else { earlier == Stamp::NONE }
    }

    #[inline(always)]
    fn check<const SHARED: bool>(
        &mut self,
        history: [Stamp; 2],
        written: Option<MemoryKind>,
        stamp: Stamp,
        address: u32,
    ) {
        for earlier in history {
            let is_harmless = self.is_settled::<SHARED>(earlier, written) || (earlier.is_atomic() && stamp.is_atomic());
            if !is_harmless && !self.order.precedes(earlier, written, stamp) {
                let unfenced = self.order.is_own(earlier) && earlier < self.order.barrier;
                self.findings.race(stamp, earlier, address, self.memory, unfenced);
            }
        }
    }

    /// Keeps the stamps that can race with the most later accesses: plain before atomic, and of other workgroups.
    #[inline(always)]
    fn record<const SHARED: bool>(&self, [first, second]: &mut [Stamp; 2], written: Option<MemoryKind>, stamp: Stamp) {
        let order = self.order;
        if self.is_settled::<SHARED>(*first, written)
            || ((first.is_atomic() || !stamp.is_atomic()) && order.precedes(*first, written, stamp))
        {
            *first = stamp;
        } else if SHARED || *second == Stamp::NONE || order.is_own(*second) || order.precedes(*second, written, stamp) {
            *second = stamp;
        }
    }
}

struct Findings<'a> {
    sanitiser: &'a Sanitiser<'a>,
    seen: FxHashSet<(SiteId, Cause)>,
}

impl Findings<'_> {
    #[cold]
    fn race(&mut self, current: Stamp, earlier: Stamp, address: u32, memory: MemoryKind, unfenced: bool) {
        let (sanitiser, format) = (self.sanitiser, self.sanitiser.format);
        // Either of two sites may come first. Naming the later one in the kernel makes them one fault.
        let (other, stamp) =
            if format.site(earlier) <= format.site(current) { (earlier, current) } else { (current, earlier) };
        let (site, other_site) = (format.site(stamp), format.site(other));
        self.add(site, Cause::Race(other_site), format.group(stamp), stamp.invocation(), || FaultKind::Race {
            access: sanitiser.describe(site, Some(address)),
            memory,
            unfenced,
            other: sanitiser.invocation(format.group(other), other.invocation()),
            other_access: sanitiser.describe(other_site, Some(address)),
            other_location: sanitiser.kernel.sites[other_site as usize].location.clone(),
        });
    }

    #[cold]
    fn unwritten(&mut self, stamp: Stamp, address: u32) {
        let (sanitiser, format) = (self.sanitiser, self.sanitiser.format);
        let kind = || FaultKind::UnwrittenRead { access: sanitiser.describe(format.site(stamp), Some(address)) };
        self.add(format.site(stamp), Cause::UnwrittenRead, format.group(stamp), stamp.invocation(), kind);
    }

    fn add(&mut self, site: SiteId, cause: Cause, group: u64, invocation: u32, kind: impl FnOnce() -> FaultKind) {
        if self.seen.insert((site, cause)) {
            let location = self.sanitiser.kernel.sites[site as usize].location.clone();
            let fault = Fault { location, invocation: self.sanitiser.invocation(group, invocation), kind: kind() };
            self.sanitiser.faults.lock().unwrap_or_else(PoisonError::into_inner).entry((site, cause)).or_insert(fault);
        }
    }
}
