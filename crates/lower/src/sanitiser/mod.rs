//! Finds indices out of range, data races, reads of unwritten shared memory and divergent barriers while the
//! interpreter runs.

mod fault;
mod shadow;
mod watcher;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

pub use fault::{Fault, FaultKind, Invocation, MemoryAccess, Report};
pub(crate) use watcher::{Effect, Watcher};

use crate::interpreter::{Dispatch, RunError, coordinates};
use crate::ir::{Region, Scope, Statement, visit};
use crate::kernel::{Kernel, MemoryUse, SiteId};
use shadow::{Format, Shadow};

/// Tells one fault from another: a report has one example of each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Cause {
    OutOfRange,
    /// With an earlier site, or this one.
    Race(SiteId),
    UnwrittenRead,
    DivergentBarrier,
}

/// What the threads of one run share.
pub(crate) struct Sanitiser<'a> {
    kernel: &'a Kernel,
    groups: [u32; 3],
    format: Format,
    /// Bytes in the narrowest scalar that the kernel accesses in each region.
    narrowest: FxHashMap<Region, u32>,
    shadows: Vec<Shadow>,
    /// For each buffer, its place in `shadows`. Bindings of one buffer share it, and one that nothing writes has none.
    shadow_of: Vec<Option<usize>>,
    /// For each workgroup, the time before which its accesses are published to others. Empty without fences.
    published: Box<[AtomicU64]>,
    faults: Mutex<BTreeMap<(SiteId, Cause), Fault>>,
}

impl<'a> Sanitiser<'a> {
    pub fn new(kernel: &'a Kernel, dispatch: &Dispatch<'_>, group_count: u64) -> Result<Self, RunError> {
        const NO_MEMORY: RunError = RunError::TooLargeToCheck { reason: "there is no memory for its buffers' history" };
        let format = Format::new(kernel.invocations(), group_count, kernel.sites.len())
            .ok_or(RunError::TooLargeToCheck { reason: "it has too many workgroups" })?;
        let (mut narrowest, mut written, mut has_fence) = (FxHashMap::default(), Vec::new(), false);
        visit(&kernel.body, &mut |statement| {
            has_fence |= matches!(statement, Statement::Fence(Scope::Device));
            if let Some(access) = statement.access() {
                narrowest
                    .entry(access.region)
                    .and_modify(|width| *width = access.width.min(*width))
                    .or_insert(access.width);
                written.extend(Some(access.region).filter(|_| !matches!(statement, Statement::Load { .. })));
            }
        });
        let (mut shadows, mut shadow_of) = (Vec::new(), vec![None; kernel.buffers.len()]);
        for (buffer, memory) in dispatch.buffers.iter().enumerate() {
            if shadow_of[buffer].is_none() && written.contains(&Region::Buffer(buffer)) {
                let (mut size, mut width) = (0, u32::MAX);
                for (alias, same) in dispatch.buffers.iter().enumerate().filter(|(_, other)| other.is_same(memory)) {
                    shadow_of[alias] = Some(shadows.len());
                    (size, width) =
                        (same.size.max(size), width.min(*narrowest.get(&Region::Buffer(alias)).unwrap_or(&width)));
                }
                shadows.push(Shadow::new(size, width).ok_or(NO_MEMORY)?);
            }
        }
        let published =
            bytemuck::try_zeroed_slice_box(if has_fence { group_count as usize } else { 0 }).or(Err(NO_MEMORY))?;
        Ok(Self {
            kernel,
            groups: dispatch.groups,
            format,
            narrowest,
            shadows,
            shadow_of,
            published,
            faults: Mutex::default(),
        })
    }

    pub fn watcher(&self) -> Watcher<'_> {
        Watcher::new(self)
    }

    pub fn report(self) -> Option<Report> {
        let found = self.faults.into_inner().unwrap_or_else(PoisonError::into_inner);
        // A read that comes before the write that it races with also finds nothing written. The race says more.
        let races_at =
            |at| found.keys().any(|&(site, cause)| matches!(cause, Cause::Race(other) if at == site || at == other));
        let telling = found.iter().filter(|&(&(site, cause), _)| cause != Cause::UnwrittenRead || !races_at(site));
        let faults: Vec<Fault> = telling.map(|(_, fault)| fault.clone()).collect();
        (!faults.is_empty()).then_some(Report { faults })
    }

    fn invocation(&self, group: u64, index: u32) -> Invocation {
        Invocation { workgroup: coordinates(group, self.groups), local: self.kernel.local_id(index) }
    }

    /// What a site does, at this byte of its region if that is known.
    fn describe(&self, site: SiteId, address: Option<u32>) -> MemoryAccess {
        let MemoryUse { writes, atomic, name, array } =
            self.kernel.sites[site as usize].memory.clone().expect("the site of an access describes it");
        let name = if name.is_empty() { "(unnamed)" } else { &name };
        let index = array.zip(address).map(|(array, address)| format!("[{}]", array.index_at(address.into())));
        MemoryAccess { target: format!("{name}{}", index.unwrap_or_default()), writes, atomic }
    }
}
