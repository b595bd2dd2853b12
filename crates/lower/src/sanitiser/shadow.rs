//! Shadow memory: for each scalar, who last wrote it and who last read it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::kernel::SiteId;

/// One access in 64 bits; zero for none. From the top: two flags, the site, the workgroup's clock, the workgroup, and
/// the invocation within it. The widths depend on the dispatch, and the clock takes all the bits that are left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp(pub u64);

impl Stamp {
    pub const ATOMIC: u64 = 1 << 62;
    /// On a first stamp: its cell has a second one.
    const HAS_SECOND: u64 = 1 << 63;
    const FIELD_BITS: u32 = 62;

    pub fn is_atomic(self) -> bool {
        self.0 & Self::ATOMIC != 0
    }
}

/// Where the fields of a stamp start.
#[derive(Clone, Copy)]
pub(super) struct Format {
    group_shift: u32,
    clock_shift: u32,
    site_shift: u32,
}

impl Format {
    const MIN_CLOCK_BITS: u32 = 8;

    pub fn new(invocations: u32, groups: u64, sites: usize) -> Option<Self> {
        let bits = |count: u64| u64::BITS - count.leading_zeros();
        let group_shift = bits(invocations.into());
        let (clock_shift, site_shift) = (group_shift + bits(groups), Stamp::FIELD_BITS - bits(sites as u64));
        (clock_shift + Self::MIN_CLOCK_BITS <= site_shift).then_some(Self { group_shift, clock_shift, site_shift })
    }

    /// A clock stops here, and then nothing in its workgroup is taken for a race.
    pub fn last_tick(self) -> u64 {
        (1 << (self.site_shift - self.clock_shift)) - 1
    }

    /// The stamp of invocation 0: add an invocation's index to get its own. The clock is never zero.
    pub fn stamp(self, site: SiteId, clock: u64, group: u64) -> u64 {
        u64::from(site) << self.site_shift | clock << self.clock_shift | group << self.group_shift
    }

    pub fn site(self, stamp: Stamp) -> SiteId {
        field(stamp, self.site_shift, Stamp::FIELD_BITS) as SiteId
    }

    pub fn clock(self, stamp: Stamp) -> u64 {
        field(stamp, self.clock_shift, self.site_shift)
    }

    pub fn group(self, stamp: Stamp) -> u64 {
        field(stamp, self.group_shift, self.clock_shift)
    }

    pub fn invocation(self, stamp: Stamp) -> u32 {
        field(stamp, 0, self.group_shift) as u32
    }
}

fn field(stamp: Stamp, start: u32, end: u32) -> u64 {
    (stamp.0 & ((1 << end) - 1)) >> start
}

/// The history of one region. Two stamps of each kind are kept for a cell, so that one of them is not the next
/// accessor's own; most cells never need the second, whose pages are then never touched.
pub(super) struct Shadow {
    /// A cell is `1 << cell_shift` bytes: the region's narrowest scalar.
    pub cell_shift: u32,
    /// For each cell, a read and a write.
    first: Box<[[AtomicU64; 2]]>,
    second: Box<[[AtomicU64; 2]]>,
}

impl Shadow {
    pub fn new(size: u32, narrowest: u32) -> Option<Self> {
        let cells = || bytemuck::try_zeroed_slice_box(size.div_ceil(narrowest) as usize).ok();
        Some(Self { cell_shift: narrowest.ilog2(), first: cells()?, second: cells()? })
    }

    #[inline(always)]
    pub fn history(&self, cell: usize, writes: bool) -> History<'_> {
        History { first: &self.first[cell][usize::from(writes)], second: &self.second[cell][usize::from(writes)] }
    }
}

/// The reads, or the writes, of one cell.
#[derive(Clone, Copy)]
pub(super) struct History<'a> {
    first: &'a AtomicU64,
    second: &'a AtomicU64,
}

impl History<'_> {
    #[inline(always)]
    pub fn stamps(self) -> [Option<Stamp>; 2] {
        let first = self.first.load(Relaxed);
        let second = (first & Stamp::HAS_SECOND != 0).then(|| Stamp(self.second.load(Relaxed)));
        [(first != 0).then_some(Stamp(first)), second.filter(|second| second.0 != 0)]
    }

    #[inline(always)]
    pub fn set_first(self, stamp: Stamp) {
        self.first.store(stamp.0 | self.first.load(Relaxed) & Stamp::HAS_SECOND, Relaxed);
    }

    #[inline(always)]
    pub fn set_second(self, stamp: Stamp) {
        self.second.store(stamp.0, Relaxed);
        self.first.store(self.first.load(Relaxed) | Stamp::HAS_SECOND, Relaxed);
    }
}
