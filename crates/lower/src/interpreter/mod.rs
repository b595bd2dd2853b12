//! The interpreter. It runs the IR on the CPU, 32 lanes at a time under a mask, and spreads workgroups over threads.

mod code;
mod memory;
mod registers;
mod subgroup;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use drypoint_scene::Cancelled;
use fearless_simd::dispatch;

use crate::dispatch::{Dispatch, SANITISED_STEP_LIMIT, STEP_LIMIT};
use crate::ir::SiteId;
use crate::kernel::{Kernel, LaunchError, Location, coordinates};
use crate::lanes::{LANES, lanes_of};
use crate::sanitiser::{Invocation, Report, Sanitiser};
use code::Code;
use subgroup::{State, Subgroup, WorkgroupState};

/// A dispatch runs on the calling thread alone for this long, since starting threads costs about as much.
const SOLO_TIME: Duration = Duration::from_micros(100);
/// The sanitiser runs up to this many invocations on one thread, so that a report is the same every time.
const REPEATABLE_INVOCATIONS: u64 = 1 << 16;
/// A thread claims at most this many invocations at a time, and at most this fraction of its share.
const CLAIM_INVOCATIONS: u64 = 1 << 14;
const CLAIMS_PER_THREAD: u64 = 64;

/// Why a run failed, or what the sanitiser found in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum RunError {
    #[error("the kernel uses {needed} buffers, and was given {given}")]
    BufferCount { needed: usize, given: usize },
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("the dispatch has {workgroups} workgroups, too many for the sanitiser to tell apart; check a smaller one")]
    TooLargeToCheck { workgroups: u64 },
    #[error("{0}")]
    Faults(Report),
    #[error(
        "{location}: endless loop: {invocation} is still in this loop at the step limit of {limit} for one workgroup; \
         raise the limit if the loop does end{}",
        earlier.as_ref().map_or(String::new(), |report| format!("\n{report}"))
    )]
    StepLimit { location: Location, invocation: Invocation, limit: u64, earlier: Option<Report> },
}

/// A kernel, ready to run on the CPU any number of times and from any thread.
pub struct Program {
    kernel: Kernel,
    code: Code,
    tables: Vec<Box<[AtomicU32]>>,
}

impl Program {
    /// Prepares a kernel for this processor's widest vectors.
    pub fn new(kernel: Kernel) -> Self {
        let code = Code::new(kernel.body.clone(), kernel.buffers.len());
        let tables = kernel.tables.iter().map(|table| memory::words_from(table, table.len() as u32)).collect();
        Self { kernel, code, tables }
    }

    /// The kernel that it runs.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// Runs every workgroup. A sanitised kernel runs to its end whatever is found, and then reports it all.
    pub fn run(&self, dispatch: &Dispatch<'_>) -> Result<(), RunError> {
        let launch = Launch::new(self, dispatch)?;
        // These are threads of its own. A kernel can run for seconds, and in the shared pool it would limit all other
        // work in the process to one thread for that long.
        std::thread::scope(|scope| {
            let (started, mut helpers) = (Instant::now(), launch.threads - 1);
            launch.work(&mut || {
                if helpers > 0 && started.elapsed() > SOLO_TIME {
                    let unclaimed = launch.group_count.saturating_sub(launch.next_group.load(Relaxed));
                    for _ in 0..std::mem::take(&mut helpers).min(unclaimed) {
                        // Threads that cannot be started leave their share to the others.
                        drop(std::thread::Builder::new().spawn_scoped(scope, || launch.work(&mut || ())));
                    }
                }
            });
        });
        launch.cancelled.get().map_or(Ok(()), |&reason| Err(reason))?;
        let (limit, report) = (launch.step_limit, launch.sanitiser.and_then(Sanitiser::report));
        match launch.endless_loop.into_inner() {
            Some((site, invocation)) => {
                let location = self.kernel.sites[site as usize].location.clone();
                Err(RunError::StepLimit { location, invocation, limit, earlier: report })
            }
            None => report.map_or(Ok(()), |report| Err(RunError::Faults(report))),
        }
    }
}

/// What the threads of one run share.
struct Launch<'a> {
    program: &'a Program,
    dispatch: &'a Dispatch<'a>,
    array_lengths: Vec<u32>,
    push_constants: Box<[AtomicU32]>,
    sanitiser: Option<Sanitiser<'a>>,
    step_limit: u64,
    threads: u64,
    group_count: u64,
    /// Workgroups are claimed in order, so that one may wait for an earlier one.
    next_group: AtomicU64,
    /// Stops every thread once it is set.
    endless_loop: OnceLock<(SiteId, Invocation)>,
    /// Set if cancellation made a thread stop early.
    cancelled: OnceLock<Cancelled>,
}

impl<'a> Launch<'a> {
    fn new(program: &'a Program, dispatch: &'a Dispatch<'a>) -> Result<Self, RunError> {
        let kernel = &program.kernel;
        if dispatch.buffers.len() != kernel.buffers.len() {
            return Err(RunError::BufferCount { needed: kernel.buffers.len(), given: dispatch.buffers.len() });
        }
        let buffers = dispatch.buffers.iter().enumerate();
        let group_count = dispatch.groups.iter().fold(1u64, |count, &axis| count.saturating_mul(axis.into()));
        let is_small = group_count.saturating_mul(kernel.invocations().into()) <= REPEATABLE_INVOCATIONS;
        let sanitiser = || {
            Sanitiser::new(kernel, dispatch, group_count).ok_or(RunError::TooLargeToCheck { workgroups: group_count })
        };
        Ok(Self {
            program,
            dispatch,
            array_lengths: buffers
                .map(|(buffer, memory)| kernel.array_length(buffer, memory.size.into(), dispatch.push_constants))
                .collect::<Result<_, _>>()?,
            push_constants: memory::words_from(dispatch.push_constants, kernel.push_constant_size),
            sanitiser: kernel.sanitised.then(sanitiser).transpose()?,
            step_limit: dispatch.step_limit.unwrap_or(if kernel.sanitised { SANITISED_STEP_LIMIT } else { STEP_LIMIT }),
            threads: if kernel.sanitised && is_small { 1 } else { dispatch.threads.get() as u64 },
            group_count,
            next_group: AtomicU64::new(0),
            endless_loop: OnceLock::new(),
            cancelled: OnceLock::new(),
        })
    }

    /// True if the run has been cancelled or has met an endless loop.
    #[inline(always)]
    fn is_stopped(&self) -> bool {
        let reason = self.dispatch.cancel.and_then(|cancel| cancel.check().err());
        reason.inspect(|&reason| _ = self.cancelled.set(reason)).is_some() || self.endless_loop.get().is_some()
    }

    /// Runs workgroups until none is left. Calls `tick` between them, and between the time slices of long ones.
    fn work(&self, tick: &mut dyn FnMut()) {
        let kernel = &self.program.kernel;
        let firsts = (0..kernel.invocations()).step_by(LANES);
        let mut subgroups: Vec<_> = firsts.map(|first| Subgroup::new(self, first)).collect();
        let shared = kernel.shared_sizes.iter().map(|&size| memory::words_from(&[], size)).collect();
        let mut workgroup_state =
            WorkgroupState { launch: self, group: 0, shared, watcher: self.sanitiser.as_ref().map(Sanitiser::watcher) };
        let share = self.group_count / self.threads / CLAIMS_PER_THREAD;
        let claim = share.clamp(1, CLAIM_INVOCATIONS / u64::from(kernel.invocations()));
        loop {
            let first = self.next_group.fetch_add(claim, Relaxed);
            if first >= self.group_count || self.is_stopped() {
                return;
            }
            for group in first..self.group_count.min(first + claim) {
                dispatch!(self.program.code.level, _ => self.run_workgroup(group, &mut subgroups, &mut workgroup_state, tick));
                tick();
            }
        }
    }

    #[inline(always)]
    fn run_workgroup(
        &self,
        group: u64,
        subgroups: &mut [Subgroup],
        workgroup_state: &mut WorkgroupState<'_>,
        tick: &mut dyn FnMut(),
    ) {
        let Program { kernel, code, .. } = self.program;
        let workgroup = coordinates(group, self.dispatch.groups);
        subgroups.iter_mut().for_each(|subgroup| subgroup.start(workgroup));
        workgroup_state.shared.iter_mut().flatten().for_each(|word| *word.get_mut() = 0);
        workgroup_state.watcher.iter_mut().for_each(|watcher| watcher.start(group));
        workgroup_state.group = group;
        let mut steps = 0;
        while !self.is_stopped() {
            let mut looping = false;
            let wholes = subgroups.chunks_mut((kernel.subgroup_size as usize).div_ceil(LANES));
            for parts in wholes.filter(|parts| matches!(parts[0].state, State::Ready | State::Looping(_))) {
                let steps_left = self.step_limit.saturating_sub(steps);
                steps += match parts.first_chunk_mut::<2>() {
                    Some(halves) => run_halves(halves, code, workgroup_state, steps_left),
                    None => Subgroup::run(std::array::from_mut(&mut parts[0]), code, workgroup_state, steps_left),
                };
                if let Some(subgroup) = parts.iter().find(|part| part.active != 0)
                    && let State::Looping(site) = subgroup.state
                {
                    looping = true;
                    if steps > self.step_limit {
                        let local = kernel.local_id(subgroup.first_invocation + subgroup.active.trailing_zeros());
                        self.endless_loop.get_or_init(|| (site, Invocation { workgroup, local }));
                    }
                }
            }
            if !looping && !pass_barrier(subgroups, workgroup_state) {
                return;
            }
            tick();
        }
    }
}

/// Runs a subgroup of 64. It is kept apart so that it does not slow the usual size.
#[inline(never)]
fn run_halves(
    halves: &mut [Subgroup; 2],
    code: &Code,
    workgroup_state: &mut WorkgroupState<'_>,
    steps_left: u64,
) -> u64 {
    Subgroup::run(halves, code, workgroup_state, steps_left)
}

/// Releases the subgroups that are waiting at a barrier. Returns false if there are none.
fn pass_barrier(subgroups: &mut [Subgroup], workgroup_state: &mut WorkgroupState<'_>) -> bool {
    let waiting = |subgroup: &Subgroup| if let State::AtBarrier(site) = subgroup.state { Some(site) } else { None };
    let mut running = subgroups.iter().filter(|subgroup| subgroup.active != 0);
    let Some((first, site)) = running.find_map(|subgroup| Some((subgroup, waiting(subgroup)?))) else {
        return false;
    };
    if let Some(watcher) = &mut workgroup_state.watcher {
        let absent = subgroups.iter().find_map(|other| {
            let is_here = other.state == first.state && other.next_step == first.next_step;
            lanes_of(other.lanes & if is_here { !other.active } else { u32::MAX })
                .next()
                .map(|lane| other.first_invocation + lane as u32)
        });
        watcher.barrier(site, first.first_invocation + first.active.trailing_zeros(), absent);
    }
    subgroups
        .iter_mut()
        .filter(|subgroup| waiting(subgroup).is_some())
        .for_each(|subgroup| subgroup.state = State::Ready);
    true
}
