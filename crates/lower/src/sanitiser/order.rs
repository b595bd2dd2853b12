//! The happens-before relation. One access is ordered before another, and so cannot race with it, if:
//!
//! - the same invocation made both; or
//! - a subgroup barrier came between them, and they are in one subgroup; or
//! - a barrier came between them, and the first is a read, or was *released*: that barrier, or a fence that its own
//!   subgroup passed before the barrier, covers its kind of memory; or
//! - it was *published*: its workgroup then passed a fence and wrote atomically, and the other's workgroup has read
//!   atomically. Which locations those were is not followed, so a wrong lock may be missed, but a right one passes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use super::Effect;
use super::stamp::{Format, Stamp};
use crate::ir::{MemoryKind, SUBGROUP_SIZE, Scope};
use crate::kernel::MAX_INVOCATIONS;

/// The interpreter runs invocations in batches of 32, and each batch passes a fence together.
const BATCHES: usize = (MAX_INVOCATIONS / SUBGROUP_SIZE) as usize;

/// How far barriers have ordered the writes to one kind of memory.
#[derive(Clone, Copy, Default)]
struct Releases {
    /// All writes before this moment are ordered before what happens now.
    settled: Stamp,
    /// A bit for each batch that has written since its last release.
    unreleased: u32,
    /// The moment of each batch's last release, and of its last that a barrier has followed.
    latest: [Stamp; BATCHES],
    before_barrier: [Stamp; BATCHES],
}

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
    /// The moments of the last barriers. Those left by an earlier workgroup come before all of this one's stamps.
    pub barrier: Stamp,
    subgroup_barriers: Vec<Stamp>,
    subgroup_size: u32,
    /// By [`MemoryKind`].
    releases: [Releases; 3],
    /// The times of the last fences.
    fence: u64,
    device_fence: u64,
    /// The moment of the last fence that an atomic write has followed.
    published: Stamp,
    has_read_atomically: bool,
}

impl<'a> Order<'a> {
    pub fn new(format: Format, published_by: &'a [AtomicU64], subgroup_size: u32) -> Self {
        Self {
            format,
            published_by,
            group: 0,
            clock: 0,
            start: Stamp::NONE,
            end: Stamp::NONE,
            barrier: Stamp::NONE,
            subgroup_barriers: vec![Stamp::NONE; (MAX_INVOCATIONS / subgroup_size) as usize],
            subgroup_size,
            releases: Default::default(),
            fence: 0,
            device_fence: 0,
            published: Stamp::NONE,
            has_read_atomically: false,
        }
    }

    /// Begins a workgroup, which comes after all that this has seen.
    pub fn begin(&mut self, group: u64) {
        self.group = group;
        self.clock = 1;
        self.start = self.now();
        self.end = self.format.moment(group + 1, 0);
        self.barrier = self.start;
        self.releases.iter_mut().for_each(|releases| (releases.settled, releases.unreleased) = (self.start, 0));
        self.fence = 0;
        self.device_fence = 0;
        self.published = Stamp::NONE;
        self.has_read_atomically = false;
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
        for releases in &mut self.releases {
            match releases.unreleased {
                0 => releases.settled = self.barrier,
                _ => releases.before_barrier = releases.latest,
            }
        }
    }

    pub fn pass_subgroup_barrier(&mut self, invocations: impl Iterator<Item = u32>) {
        let moment = self.format.moment(self.group, self.tick());
        invocations.for_each(|invocation| self.subgroup_barriers[(invocation / self.subgroup_size) as usize] = moment);
    }

    pub fn note_write(&mut self, invocation: u32, kind: MemoryKind) {
        self.releases[kind as usize].unreleased |= 1 << (invocation / SUBGROUP_SIZE);
    }

    pub fn release(&mut self, invocation: u32, kind: MemoryKind) {
        let batch = invocation / SUBGROUP_SIZE;
        if self.releases[kind as usize].unreleased & 1 << batch != 0 {
            let moment = self.format.moment(self.group, self.tick());
            let releases = &mut self.releases[kind as usize];
            releases.unreleased &= !(1 << batch);
            releases.latest[batch as usize] = moment;
        }
    }

    /// The moment before which all of the workgroup's writes to a kind of memory, or all its reads, are ordered.
    #[inline(always)]
    pub fn settled(&self, written: Option<MemoryKind>) -> Stamp {
        written.map_or(self.barrier, |kind| self.releases[kind as usize].settled)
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

    /// Whether `earlier` is ordered before `current`, which is this workgroup's. If `earlier` is a write, `written`
    /// is its kind of memory.
    #[inline(always)]
    pub fn precedes(&self, earlier: Stamp, written: Option<MemoryKind>, current: Stamp) -> bool {
        if !self.is_own(earlier) {
            let published = self.published_by.get(self.format.group(earlier) as usize);
            return self.has_read_atomically
                && published.is_some_and(|time| self.format.clock(earlier) < time.load(SeqCst));
        }
        let (theirs, ours) = (earlier.invocation(), current.invocation());
        let subgroup = |invocation: u32| (invocation >> self.subgroup_size.trailing_zeros()) as usize;
        let batch = (theirs / SUBGROUP_SIZE) as usize;
        earlier < self.settled(written)
            || theirs == ours
            || written.is_some_and(|kind| earlier < self.releases[kind as usize].before_barrier[batch])
            || (subgroup(theirs) == subgroup(ours) && earlier < self.subgroup_barriers[subgroup(ours)])
            || (self.has_read_atomically && earlier < self.published)
    }
}
