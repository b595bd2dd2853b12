//! One thread's view of the sanitiser: the clock of the workgroup that it is running, and the rules of ordering.
//!
//! An earlier access is *ordered* before the current one, and so cannot race with it, if
//!
//! - the same invocation made both; or
//! - a barrier, or a subgroup barrier for lanes of one subgroup, came between them; or
//! - it was *published*: its workgroup then passed a fence and wrote atomically, and the current workgroup has read
//!   atomically. Which locations those were is not followed, so a wrong lock may be missed, but a right one passes.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::SeqCst;

use rustc_hash::FxHashSet;

use super::shadow::{Format, History, Shadow, Stamp};
use super::{Cause, Fault, FaultKind, Sanitiser};
use crate::interpreter::{Request, lanes_of};
use crate::ir::{Region, SUBGROUP_SIZE, Scope};
use crate::kernel::{MAX_INVOCATIONS, SiteId};

/// What an access does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Read,
    Write,
    /// An atomic whose new value does not depend on the old.
    Exchange,
    Update,
}

pub(crate) struct Watcher<'a> {
    sanitiser: &'a Sanitiser<'a>,
    /// Stamps of other workgroups in these count for nothing, so they are never cleared.
    shared: Vec<Shadow>,
    order: Order<'a>,
    findings: Findings<'a>,
}

/// Times are read from the workgroup's clock, which ticks at each barrier and fence.
#[derive(Clone, Copy)]
struct Order<'a> {
    sanitiser: &'a Sanitiser<'a>,
    format: Format,
    group: u64,
    clock: u64,
    barrier: u64,
    subgroup_barriers: [u64; (MAX_INVOCATIONS / SUBGROUP_SIZE) as usize],
    fence: u64,
    device_fence: u64,
    /// The last fence that an atomic write has followed.
    published: u64,
    has_read_atomically: bool,
}

struct Findings<'a> {
    sanitiser: &'a Sanitiser<'a>,
    seen: FxHashSet<(SiteId, Cause)>,
}

impl<'a> Watcher<'a> {
    pub(super) fn new(sanitiser: &'a Sanitiser<'a>) -> Self {
        let shadow = |(number, &size): (usize, &u32)| {
            let narrowest = sanitiser.narrowest.get(&Region::Shared(number)).copied().unwrap_or(size.max(1));
            Shadow::new(size, narrowest).expect("shared memory is small")
        };
        let shared = sanitiser.kernel.shared_sizes.iter().enumerate().map(shadow).collect();
        Self {
            sanitiser,
            shared,
            order: Order::new(sanitiser, 0),
            findings: Findings { sanitiser, seen: FxHashSet::default() },
        }
    }

    pub fn start(&mut self, group: u64) {
        self.order = Order::new(self.sanitiser, group);
    }

    /// The workgroup goes on from a barrier at which `present` waited, and which `absent` did not reach.
    pub fn barrier(&mut self, site: SiteId, present: u32, absent: Option<u32>) {
        self.order.barrier = self.order.tick();
        if let Some(absent) = absent {
            let (group, sanitiser) = (self.order.group, self.sanitiser);
            self.findings.add(site, Cause::DivergentBarrier, group, present, || FaultKind::DivergentBarrier {
                absent: sanitiser.invocation(group, absent),
            });
        }
    }

    pub fn subgroup_barrier(&mut self, first_invocation: u32) {
        self.order.subgroup_barriers[(first_invocation / SUBGROUP_SIZE) as usize] = self.order.tick();
    }

    pub fn fence(&mut self, scope: Scope) {
        self.order.fence = self.order.tick();
        if scope == Scope::Device {
            self.order.device_fence = self.order.fence;
        }
    }

    pub fn out_of_range(&mut self, invocation: u32, site: SiteId, index: u32, length: u32) {
        let sanitiser = self.sanitiser;
        let kind = || FaultKind::OutOfRange { access: sanitiser.describe(site, None), index, length };
        self.findings.add(site, Cause::OutOfRange, self.order.group, invocation, kind);
    }

    /// Checks and records an access that is about to happen. `scalars` has a bit for each part of it that counts.
    pub fn access(&mut self, first_invocation: u32, request: &Request<'_>, effect: Effect, scalars: u32) {
        let address = request.address;
        if address.is_atomic {
            self.order.note_atomic(effect);
        }
        let (shadow, is_shared) = match address.region {
            Region::Shared(number) => (&self.shared[number], true),
            Region::Buffer(number) => match self.sanitiser.shadow_of[number] {
                Some(shadow) => (&self.sanitiser.shadows[shadow], false),
                None => return,
            },
            _ => return,
        };
        let order = &self.order;
        let flag = if address.is_atomic { Stamp::ATOMIC } else { 0 };
        let base = (order.format.stamp(address.site, order.clock, order.group) | flag) + u64::from(first_invocation);
        let cells_per_scalar = address.width >> shadow.cell_shift;
        let cells = lanes_of(scalars)
            .fold(0, |cells, place| cells | ((1 << cells_per_scalar) - 1) << (place as u32 * cells_per_scalar));
        let mut recent = [None; 2];
        for lane in lanes_of(request.lanes) {
            // A history holds two readers, so a third from the same instruction adds nothing.
            let offset = request.offsets.0[lane];
            if effect == Effect::Read && recent == [Some(offset); 2] {
                continue;
            }
            recent = [recent[1], Some(offset)];
            let touch = Touch { order, stamp: Stamp(base + lane as u64), is_shared };
            for cell in lanes_of(cells) {
                touch.cell(shadow, (offset >> shadow.cell_shift) as usize + cell, effect, &mut self.findings);
            }
        }
    }
}

impl<'a> Order<'a> {
    fn new(sanitiser: &'a Sanitiser<'a>, group: u64) -> Self {
        Self {
            sanitiser,
            format: sanitiser.format,
            group,
            clock: 1,
            barrier: 0,
            subgroup_barriers: Default::default(),
            fence: 0,
            device_fence: 0,
            published: 0,
            has_read_atomically: false,
        }
    }

    /// Returns a time that is later than every access so far.
    fn tick(&mut self) -> u64 {
        if self.clock == self.format.last_tick() {
            return u64::MAX;
        }
        self.clock += 1;
        self.clock
    }

    fn note_atomic(&mut self, effect: Effect) {
        self.has_read_atomically |= effect != Effect::Write;
        if effect != Effect::Read {
            self.published = self.fence;
            if self.device_fence > 0 {
                self.sanitiser.published[self.group as usize].store(self.device_fence, SeqCst);
            }
        }
    }
}

/// One invocation's access.
struct Touch<'a> {
    order: &'a Order<'a>,
    stamp: Stamp,
    is_shared: bool,
}

impl Touch<'_> {
    #[inline(always)]
    fn cell(&self, shadow: &Shadow, cell: usize, effect: Effect, findings: &mut Findings<'_>) {
        let (reads, writes) = (shadow.history(cell, false), shadow.history(cell, true));
        let address = (cell << shadow.cell_shift) as u32;
        let written = self.check(writes, address, findings);
        if self.is_shared && !written && matches!(effect, Effect::Read | Effect::Update) {
            findings.unwritten(self.stamp, address);
        }
        if effect == Effect::Read {
            self.record(reads);
        } else {
            self.check(reads, address, findings);
            self.record(writes);
        }
    }

    /// Reports the stamps that race with this access. Returns whether there are any stamps.
    #[inline(always)]
    fn check(&self, history: History<'_>, address: u32, findings: &mut Findings<'_>) -> bool {
        let [first, second] = self.stamps(history);
        let mut judge = |earlier: Stamp| {
            if !(self.follows(earlier) || (earlier.is_atomic() && self.stamp.is_atomic())) {
                findings.race(self.stamp, earlier, address, self.is_shared);
            }
        };
        first.map(&mut judge).is_some() | second.map(&mut judge).is_some()
    }

    #[inline(always)]
    fn stamps(&self, history: History<'_>) -> [Option<Stamp>; 2] {
        let counts = |stamp: &Stamp| !self.is_shared || self.is_of_this_group(*stamp);
        let [first, second] = history.stamps();
        [first.filter(counts), second.filter(counts)]
    }

    /// Keeps the stamps that can race with the most later accesses: plain before atomic, and of other workgroups.
    #[inline(always)]
    fn record(&self, history: History<'_>) {
        let supersedes = |earlier: Stamp| {
            let is_settled = self.is_shared && self.order.format.clock(earlier) < self.order.barrier;
            is_settled || (self.follows(earlier) && (earlier.is_atomic() || !self.stamp.is_atomic()))
        };
        match self.stamps(history) {
            [first, _] if first.is_none_or(supersedes) => history.set_first(self.stamp),
            [_, Some(second)] if !self.is_of_this_group(second) && !self.follows(second) => {}
            _ => history.set_second(self.stamp),
        }
    }

    #[inline(always)]
    fn is_of_this_group(&self, stamp: Stamp) -> bool {
        self.order.format.group(stamp) == self.order.group
    }

    /// Whether `earlier` is ordered before this access.
    #[inline(always)]
    fn follows(&self, earlier: Stamp) -> bool {
        let (order, format) = (self.order, self.order.format);
        let time = format.clock(earlier);
        if !self.is_of_this_group(earlier) {
            let published = order.sanitiser.published.get(format.group(earlier) as usize);
            return order.has_read_atomically && published.is_some_and(|before| time < before.load(SeqCst));
        }
        let (theirs, ours) = (format.invocation(earlier), format.invocation(self.stamp));
        let subgroup = ours / SUBGROUP_SIZE;
        time < order.barrier
            || theirs == ours
            || (theirs / SUBGROUP_SIZE == subgroup && time < order.subgroup_barriers[subgroup as usize])
            || (order.has_read_atomically && time < order.published)
    }
}

impl Findings<'_> {
    #[cold]
    fn race(&mut self, current: Stamp, earlier: Stamp, address: u32, in_shared_memory: bool) {
        let (sanitiser, format) = (self.sanitiser, self.sanitiser.format);
        // Either of two sites may come first. Naming the later one in the kernel makes them one fault.
        let (earlier, current) =
            if format.site(earlier) <= format.site(current) { (earlier, current) } else { (current, earlier) };
        let (site, other_site) = (format.site(current), format.site(earlier));
        self.add(site, Cause::Race(other_site), format.group(current), format.invocation(current), || {
            FaultKind::Race {
                access: sanitiser.describe(site, Some(address)),
                in_shared_memory,
                other: sanitiser.invocation(format.group(earlier), format.invocation(earlier)),
                other_access: sanitiser.describe(other_site, Some(address)),
                other_location: sanitiser.kernel.sites[other_site as usize].location.clone(),
            }
        });
    }

    #[cold]
    fn unwritten(&mut self, stamp: Stamp, address: u32) {
        let (sanitiser, format) = (self.sanitiser, self.sanitiser.format);
        let kind = || FaultKind::UnwrittenRead { access: sanitiser.describe(format.site(stamp), Some(address)) };
        self.add(format.site(stamp), Cause::UnwrittenRead, format.group(stamp), format.invocation(stamp), kind);
    }

    fn add(&mut self, site: SiteId, cause: Cause, group: u64, invocation: u32, kind: impl FnOnce() -> FaultKind) {
        if self.seen.insert((site, cause)) {
            let location = self.sanitiser.kernel.sites[site as usize].location.clone();
            let fault = Fault { location, invocation: self.sanitiser.invocation(group, invocation), kind: kind() };
            self.sanitiser.faults.lock().unwrap_or_else(PoisonError::into_inner).entry((site, cause)).or_insert(fault);
        }
    }
}
