//! Finds indices out of range, data races, reads of unwritten shared memory and divergent barriers while the
//! interpreter runs.

mod fault;
mod order;
mod shadow;
mod stamp;
mod watcher;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

pub use fault::{Fault, FaultKind, Invocation, MemoryAccess, Report};
pub(crate) use watcher::Watcher;

use crate::interpreter::{Dispatch, Memory, RunError, coordinates};
use crate::ir::{Region, Scope, SiteId, Statement, visit};
use crate::kernel::{Kernel, MemoryUse};
use shadow::{BufferShadow, Grain};
use stamp::Format;

/// What an access does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Read,
    Write,
    /// An atomic whose new value does not depend on the old.
    Exchange,
    Update,
}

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
    grains: FxHashMap<Region, Grain>,
    shadows: Vec<BufferShadow>,
    /// For each buffer, its place in `shadows`. Bindings of one buffer share it, and one that nothing writes has none.
    shadow_of: Vec<Option<usize>>,
    /// See [`order::Order`].
    published: Box<[AtomicU64]>,
    faults: Mutex<BTreeMap<(SiteId, Cause), Fault>>,
}

impl<'a> Sanitiser<'a> {
    pub fn new(kernel: &'a Kernel, dispatch: &Dispatch<'_>, group_count: u64) -> Result<Self, RunError> {
        let (mut grains, mut written, mut has_fence) = (FxHashMap::default(), FxHashSet::default(), false);
        visit(&kernel.body, &mut |statement| {
            let (access, scalars) = match statement {
                Statement::Load { access, results } => (access, results.len()),
                Statement::Store { access, values } => (access, values.len()),
                Statement::Atomic { access, .. } => (access, 1),
                _ => return has_fence |= matches!(statement, Statement::Fence(Scope::Device)),
            };
            let grain: &mut Grain = grains.entry(access.region).or_insert(Grain::COARSEST);
            *grain = grain.finer(Grain { scalar: access.width, element: access.width * scalars as u32 });
            if !matches!(statement, Statement::Load { .. }) {
                written.insert(access.region);
            }
        });
        let too_many = || RunError::TooLargeToCheck { workgroups: group_count };
        let format = Format::new(group_count, kernel.sites.len()).ok_or_else(too_many)?;
        let published = bytemuck::try_zeroed_slice_box(if has_fence { group_count as usize } else { 0 });
        let mut sanitiser = Self {
            kernel,
            groups: dispatch.groups,
            format,
            grains,
            shadows: Vec::new(),
            shadow_of: vec![None; kernel.buffers.len()],
            published: published.map_err(|()| too_many())?,
            faults: Mutex::default(),
        };
        for buffer in (0..kernel.buffers.len()).filter(|&buffer| written.contains(&Region::Buffer(buffer))) {
            sanitiser.add_shadow(dispatch.buffers, buffer);
        }
        Ok(sanitiser)
    }

    /// Gives one shadow to a buffer and to every other binding of the same memory, unless they have it already.
    fn add_shadow(&mut self, buffers: &[Memory<'_>], buffer: usize) {
        if self.shadow_of[buffer].is_none() {
            let (mut size, mut grain) = (0, Grain::COARSEST);
            for (alias, memory) in buffers.iter().enumerate().filter(|(_, other)| other.is_same(&buffers[buffer])) {
                self.shadow_of[alias] = Some(self.shadows.len());
                (size, grain) = (size.max(memory.size), grain.finer(self.grain(Region::Buffer(alias))));
            }
            self.shadows.push(BufferShadow::new(size, grain));
        }
    }

    fn grain(&self, region: Region) -> Grain {
        self.grains.get(&region).copied().unwrap_or(Grain::COARSEST)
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
