//! A stamp: the record of one memory access, packed into 64 bits.

use crate::ir::SiteId;

/// From the highest bits down: the workgroup, its clock, the site, a flag for atomics, and the invocation. Zero means
/// no access.
///
/// So the stamps of one workgroup sort by time, and adding a lane's number to lane 0's stamp gives that lane's.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stamp(u64);

const INVOCATION_BITS: u32 = crate::kernel::MAX_INVOCATIONS.ilog2();
const SITE_SHIFT: u32 = INVOCATION_BITS + 1;

impl Stamp {
    pub const NONE: Self = Self(0);

    pub fn is_atomic(self) -> bool {
        self.0 >> INVOCATION_BITS & 1 != 0
    }

    pub fn invocation(self) -> u32 {
        field(self, 0, INVOCATION_BITS) as u32
    }

    /// The same access by the invocation `lanes` further on.
    pub fn across(self, lanes: usize) -> Self {
        if self == Self::NONE { self } else { Self(self.0 + lanes as u64) }
    }
}

/// The bit positions of a stamp's upper fields. They depend on the dispatch, and the clock gets all the bits that are
/// left.
#[derive(Clone, Copy)]
pub(super) struct Format {
    clock_shift: u32,
    group_shift: u32,
}

impl Format {
    const MIN_CLOCK_BITS: u32 = 4;

    pub fn new(groups: u64, sites: usize) -> Option<Self> {
        let clock_shift = SITE_SHIFT + u64::BITS - (sites as u64).leading_zeros();
        let group_shift = groups.max(1).leading_zeros();
        (clock_shift + Self::MIN_CLOCK_BITS <= group_shift).then_some(Self { clock_shift, group_shift })
    }

    /// The highest clock value. Once a workgroup's clock reaches it, no more races are reported within that workgroup.
    pub fn last_tick(self) -> u64 {
        (1 << (self.group_shift - self.clock_shift)) - 1
    }

    /// A stamp that sorts after the workgroup's stamps of earlier times, and not after any of its other stamps.
    pub fn moment(self, group: u64, clock: u64) -> Stamp {
        Stamp((group << self.group_shift) + (clock << self.clock_shift))
    }

    pub fn stamp(self, now: Stamp, site: SiteId, is_atomic: bool, invocation: u32) -> Stamp {
        Stamp(now.0 | u64::from(site) << SITE_SHIFT | u64::from(is_atomic) << INVOCATION_BITS | u64::from(invocation))
    }

    pub fn site(self, stamp: Stamp) -> SiteId {
        field(stamp, SITE_SHIFT, self.clock_shift) as SiteId
    }

    pub fn clock(self, stamp: Stamp) -> u64 {
        field(stamp, self.clock_shift, self.group_shift)
    }

    pub fn group(self, stamp: Stamp) -> u64 {
        stamp.0 >> self.group_shift
    }
}

fn field(stamp: Stamp, start: u32, end: u32) -> u64 {
    (stamp.0 & ((1 << end) - 1)) >> start
}
