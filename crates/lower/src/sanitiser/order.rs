//! When one access is ordered before another, and so cannot race with it. It is if
//!
//! - the same invocation made both; or
//! - a barrier, or a subgroup barrier for lanes of one subgroup, came between them; or
//! - it was *published*: its workgroup then passed a fence and wrote atomically, and the other's workgroup has read
//!   atomically. Which locations those were is not followed, so a wrong lock may be missed, but a right one passes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use super::Effect;
use super::stamp::{Format, Stamp};
use crate::ir::{SUBGROUP_SIZE, Scope};
use crate::kernel::MAX_INVOCATIONS;

/// The synchronisation so far in one workgroup. Its clock ticks at each barrier and fence.
pub(super) struct Order<'a> {
    format: Format,
    /// For each workgroup, the time before which its accesses are published to the others. Empty without fences.
    published_by: &'a [AtomicU64],
    pub group: u64,
    clock: u64,
    /// The workgroup's stamps lie between these.
    pub start: Stamp,
    end: Stamp,
    /// The moments of the last barriers.
    pub barrier: Stamp,
    subgroup_barriers: [Stamp; (MAX_INVOCATIONS / SUBGROUP_SIZE) as usize],
    /// The times of the last fences.
    fence: u64,
    device_fence: u64,
    /// The moment of the last fence that an atomic write has followed.
    published: Stamp,
    has_read_atomically: bool,
}

impl<'a> Order<'a> {
    pub fn new(format: Format, published_by: &'a [AtomicU64], group: u64) -> Self {
        let start = format.moment(group, 1);
        Self {
            format,
            published_by,
            group,
            clock: 1,
            start,
            end: format.moment(group + 1, 0),
            barrier: start,
            subgroup_barriers: Default::default(),
            fence: 0,
            device_fence: 0,
            published: Stamp::NONE,
            has_read_atomically: false,
        }
    }

    pub fn now(&self) -> Stamp {
        self.format.moment(self.group, self.clock)
    }

    /// Returns a time that is later than every access so far.
    fn tick(&mut self) -> u64 {
        let later = self.clock + 1;
        self.clock = later.min(self.format.last_tick());
        later
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.format.moment(self.group, self.tick());
    }

    pub fn pass_subgroup_barrier(&mut self, invocation: u32) {
        self.subgroup_barriers[(invocation / SUBGROUP_SIZE) as usize] = self.format.moment(self.group, self.tick());
    }

    pub fn pass_fence(&mut self, scope: Scope) {
        self.fence = self.tick();
        if scope == Scope::Device {
            self.device_fence = self.fence;
        }
    }

    pub fn note_atomic(&mut self, effect: Effect) {
        self.has_read_atomically |= effect != Effect::Write;
        if effect != Effect::Read {
            self.published = self.format.moment(self.group, self.fence);
            if self.device_fence > 0 {
                self.published_by[self.group as usize].store(self.device_fence, SeqCst);
            }
        }
    }

    #[inline(always)]
    pub fn is_own(&self, stamp: Stamp) -> bool {
        (self.start..self.end).contains(&stamp)
    }

    /// Whether `earlier` is ordered before `current`, which is this workgroup's.
    #[inline(always)]
    pub fn precedes(&self, earlier: Stamp, current: Stamp) -> bool {
        if !self.is_own(earlier) {
            let published = self.published_by.get(self.format.group(earlier) as usize);
            return self.has_read_atomically
                && published.is_some_and(|time| self.format.clock(earlier) < time.load(SeqCst));
        }
        let (theirs, ours) = (earlier.invocation(), current.invocation());
        let subgroup = ours / SUBGROUP_SIZE;
        earlier < self.barrier
            || theirs == ours
            || (theirs / SUBGROUP_SIZE == subgroup && earlier < self.subgroup_barriers[subgroup as usize])
            || (self.has_read_atomically && earlier < self.published)
    }
}
