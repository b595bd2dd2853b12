//! Runs one subgroup: 32 lanes in lockstep, under a mask.
//!
//! If the kernel's subgroups are smaller than 32, a [`Subgroup`] holds several of them. If they have 64 lanes, it holds
//! one of two halves that run in lockstep.

use std::sync::atomic::{AtomicU32, Ordering, fence};

use super::code::{Address, Code, Step};
use super::memory::Request;
use super::registers::input_row;
use super::{Launch, Program};
use crate::ir::{AtomicOp, Input, Region, ShuffleMode, SiteId};
use crate::lanes::{LANES, Row, lanes_of, union};
use crate::sanitiser::{Effect, Watcher};

/// After this many steps a looping subgroup lets the others run, since it may be waiting for one of them.
const TIME_SLICE: u64 = 1 << 16;
/// An access to memory counts as this many more steps, which keeps the count in proportion to time.
const ACCESS_STEPS: u64 = 8;

/// Why a subgroup is not running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    /// Its time slice ended in this loop.
    Looping(SiteId),
    AtBarrier(SiteId),
    Finished,
}

pub(super) struct Subgroup {
    pub state: State,
    pub next_step: usize,
    /// The mask of the lanes that are running.
    pub active: u32,
    /// The mask of the lanes that exist.
    pub lanes: u32,
    /// The index in the workgroup of lane 0's invocation.
    pub first_invocation: u32,
    rows: Vec<Row>,
    slots: Vec<u32>,
    locals: Vec<Box<[AtomicU32]>>,
}

/// What the subgroups of one workgroup share.
pub(super) struct WorkgroupState<'a> {
    pub launch: &'a Launch<'a>,
    /// The workgroup's number.
    pub group: u64,
    pub shared: Vec<Box<[AtomicU32]>>,
    pub watcher: Option<Watcher<'a>>,
}

impl Subgroup {
    pub fn new(launch: &Launch<'_>, first_invocation: u32) -> Self {
        let Program { kernel, code, .. } = launch.program;
        let mut rows = code.rows.initial.clone();
        for axis in 0..3 {
            let local_id = |lane| kernel.local_id(first_invocation + lane as u32)[axis];
            rows[input_row(Input::LocalId(axis))] = Row::from_fn(local_id);
            rows[input_row(Input::WorkgroupCount(axis))] = Row::splat(launch.dispatch.groups[axis]);
        }
        for (buffer, &length) in launch.array_lengths.iter().enumerate() {
            rows[input_row(Input::ArrayLength(buffer))] = Row::splat(length);
        }
        let lanes = u32::MAX >> (first_invocation + LANES as u32).saturating_sub(kernel.invocations());
        let copies = |&size: &u32| bytemuck::zeroed_slice_box(lane_stride(size) as usize * LANES / size_of::<u32>());
        let locals = kernel.local_sizes.iter().map(copies).collect();
        let slots = vec![0; code.slots];
        Self { state: State::Finished, next_step: 0, active: 0, lanes, first_invocation, rows, slots, locals }
    }

    #[inline(always)]
    pub fn start(&mut self, workgroup: [u32; 3]) {
        (self.state, self.next_step, self.active) = (State::Ready, 0, self.lanes);
        for (axis, id) in workgroup.into_iter().enumerate() {
            self.rows[input_row(Input::WorkgroupId(axis))] = Row::splat(id);
        }
        self.locals.iter_mut().flatten().for_each(|word| *word.get_mut() = 0);
    }

    /// Runs the `parts` of a subgroup until a barrier, the end, or a loop's turn after a time slice or `steps_left`.
    /// Returns the steps taken.
    #[inline(always)]
    pub fn run<const N: usize>(
        parts: &mut [Self; N],
        code: &Code,
        workgroup_state: &mut WorkgroupState<'_>,
        steps_left: u64,
    ) -> u64 {
        let (mut next, mut taken, allowed) = (parts[0].next_step, 0, steps_left.min(TIME_SLICE));
        let mut actives = [Row::default(); N];
        for (part, active) in parts.iter().zip(&mut actives) {
            *active = Row::of_mask(part.active);
        }
        let is_idle = |parts: &[Self; N]| parts.iter().all(|part| part.active == 0);
        let state = loop {
            let Some(step) = code.steps.get(next) else { break State::Finished };
            next += 1;
            taken += N as u64;
            match *step {
                Step::Compute(ref compute) => {
                    for (part, active) in parts.iter_mut().zip(&actives) {
                        compute(&mut part.rows, active);
                    }
                }
                Step::Park { slot, condition, when, skip_to } => {
                    for (part, active) in parts.iter_mut().zip(&mut actives) {
                        let holding = part.rows[condition].mask();
                        let parked = part.active & if when { holding } else { !holding };
                        if parked != 0 {
                            part.slots[slot] |= parked;
                            part.active ^= parked;
                            *active = Row::of_mask(part.active);
                        }
                    }
                    next = if is_idle(parts) { skip_to } else { next };
                }
                Step::Resume { slot, skip_to } => {
                    for (part, active) in parts.iter_mut().zip(&mut actives) {
                        part.active |= std::mem::take(&mut part.slots[slot]);
                        *active = Row::of_mask(part.active);
                    }
                    next = if is_idle(parts) { skip_to } else { next };
                }
                Step::Repeat { head, site } => {
                    next = head;
                    if taken > allowed {
                        break State::Looping(site);
                    }
                }
                Step::Barrier { site } => break State::AtBarrier(site),
                Step::Load { .. } | Step::Store { .. } | Step::Atomic(_) => {
                    for (part, active) in parts.iter_mut().zip(&actives) {
                        taken += ACCESS_STEPS;
                        part.access(step, workgroup_state, active);
                    }
                }
                Step::WideBallot { result, condition } => Self::wide_ballot(parts, result, condition),
                Step::WideShuffle { result, value, source } => Self::wide_shuffle(parts, result, value, source),
                _ => {
                    for (part, active) in parts.iter_mut().zip(&actives).filter(|(part, _)| part.active != 0) {
                        part.cooperate(step, workgroup_state, active);
                    }
                }
            }
        };
        parts.iter_mut().for_each(|part| (part.state, part.next_step) = (state, next));
        taken
    }

    #[inline(never)]
    fn wide_ballot(parts: &mut [Self], result: usize, condition: usize) {
        let votes = [0, 1].map(|half| parts.get(half).map_or(0, |part| part.rows[condition].mask() & part.active));
        for part in parts {
            let active = Row::of_mask(part.active);
            part.rows[result..].iter_mut().zip(votes).for_each(|(row, word)| row.blend(&Row::splat(word), &active));
        }
    }

    #[inline(never)]
    fn wide_shuffle(parts: &mut [Self], result: usize, value: usize, source: usize) {
        let halves = [0, 1].map(|half| parts[half % parts.len()].rows[value]);
        for part in parts {
            let sources = part.rows[source].0.map(|lane| lane as usize);
            let moved = Row::from_fn(|lane| halves[sources[lane] / LANES % 2].0[sources[lane] % LANES]);
            part.rows[result].blend(&moved, &Row::of_mask(part.active));
        }
    }

    #[cold]
    fn print(&self, message: usize, values: &[(usize, bool)], workgroup_state: &WorkgroupState<'_>) {
        let Some(printed) = workgroup_state.launch.dispatch.printed else { return };
        let message = &workgroup_state.launch.program.kernel.messages[message];
        for lane in lanes_of(self.active) {
            let word = |row: usize| u64::from(self.rows[row].0[lane]);
            let bits = |&(row, is_wide): &(usize, bool)| word(row) | if is_wide { word(row + 1) << 32 } else { 0 };
            printed.add(workgroup_state.group, || message.render(values.iter().map(bits)));
        }
    }

    #[inline(always)]
    fn access(&mut self, step: &Step, workgroup_state: &mut WorkgroupState<'_>, active: &Row) {
        let (address, effect, scalars) = match step {
            Step::Load { results, address } => (
                address,
                Effect::Read,
                results.iter().rev().fold(0, |used, result| used << 1 | u32::from(result.is_some())),
            ),
            Step::Store { values, address } => (address, Effect::Write, (1 << values.len()) - 1),
            Step::Atomic(atomic) if matches!(atomic.op, AtomicOp::Exchange) => (&atomic.address, Effect::Exchange, 1),
            Step::Atomic(atomic) => (&atomic.address, Effect::Update, 1),
            _ => return,
        };
        let Address { region, width, .. } = *address;
        let launch = workgroup_state.launch;
        let (words, stride): (&[AtomicU32], _) = match region {
            Region::Buffer(number) => (launch.dispatch.buffers[number].words, 0),
            Region::PushConstants => (&launch.push_constants, 0),
            Region::Shared(number) => (&workgroup_state.shared[number], 0),
            Region::Table(number) => (&launch.program.tables[number], 0),
            Region::Local(number) => (&self.locals[number], lane_stride(launch.program.kernel.local_sizes[number])),
        };
        let request = Request::new(address, &self.rows, self.active, stride);
        if let Some(watcher) = &mut workgroup_state.watcher {
            watcher.access(self.first_invocation, &request.for_sanitiser(), effect, scalars);
        }
        let _lock = request.lock_if_wide();
        match step {
            Step::Load { results, .. } => {
                for (place, result) in (0..).zip(results) {
                    if let Some(row) = *result {
                        request.load(words, place, &mut self.rows[row..], active);
                    }
                }
            }
            Step::Store { values, .. } => {
                (0..).zip(values).for_each(|(place, &row)| request.store(words, place, &self.rows[row..]));
            }
            Step::Atomic(atomic) => {
                let old = request.atomic(words, atomic, &self.rows);
                let results = self.rows[atomic.result..].iter_mut().take(width as usize / size_of::<u32>());
                results.zip(&old).for_each(|(result, old)| result.blend(old, active));
            }
            _ => {}
        }
    }

    /// The steps that involve other lanes or the sanitiser.
    #[inline(always)]
    fn cooperate(&mut self, step: &Step, workgroup_state: &mut WorkgroupState<'_>, active: &Row) {
        match (step, &mut workgroup_state.watcher) {
            (&Step::Ballot { result, condition, lanes }, _) => {
                self.verify_mask(lanes, active);
                let votes = self.rows[condition].mask() & self.active;
                self.rows[result].blend(&Row::splat(votes), active);
            }
            (&Step::Shuffle { result, value, mode, source, lanes }, _) => {
                self.verify_mask(lanes, active);
                let own = |lane: usize| if mode == ShuffleMode::Xor { lane } else { 0 };
                let (values, sources) = (&self.rows[value], &self.rows[source]);
                let moved = Row::from_fn(|lane| values.0[(sources.0[lane] as usize ^ own(lane)) % LANES]);
                self.rows[result].blend(&moved, active);
            }
            (&Step::SubgroupBarrier { lanes }, watcher) => {
                self.verify_mask(lanes, active);
                watcher.iter_mut().for_each(|watcher| watcher.subgroup_barrier(self.first_invocation, self.active));
            }
            (&Step::Release(kind), Some(watcher)) => watcher.release(self.first_invocation, kind),
            (Step::Print { message, values }, _) => self.print(*message, values, workgroup_state),
            (&Step::Fence(scope), watcher) => {
                fence(Ordering::SeqCst);
                watcher.iter_mut().for_each(|watcher| watcher.fence(scope));
            }
            (&Step::CheckIndex { index, length, site }, Some(watcher)) => {
                let (indices, lengths) = (&self.rows[index].0, &self.rows[length].0);
                let outside = Row::from_fn(|lane| (indices[lane] >= lengths[lane]).into()).mask();
                for lane in lanes_of(outside & self.active) {
                    watcher.out_of_range(self.first_invocation + lane as u32, site, indices[lane], lengths[lane]);
                }
            }
            _ => {}
        }
    }

    /// On a GPU a wrong mask hangs or gives wrong sums. Here the true one is known, so every run tests `passes::masks`.
    #[inline(always)]
    fn verify_mask(&self, lanes: usize, active: &Row) {
        let wrong = union(|lane| (self.rows[lanes].0[lane] ^ self.active) & active.0[lane]);
        assert!(wrong == 0, "the lowering gave a subgroup operation the wrong mask of lanes");
    }
}

/// Bytes from one lane's copy of a local variable to the next.
fn lane_stride(size: u32) -> u32 {
    size.next_multiple_of(size_of::<u32>() as u32)
}
