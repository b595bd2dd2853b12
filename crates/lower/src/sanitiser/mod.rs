//! Finds indices out of range, data races, reads of unwritten shared memory and divergent barriers while the
//! interpreter runs.

mod fault;
mod order;
mod shadow;
mod stamp;
mod suppress;
mod watcher;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

pub use fault::{Fault, FaultKind, Invocation, MemoryAccess, Report};
pub use suppress::{BadSuppression, Suppression};
pub(crate) use watcher::{SubgroupAccess, Watcher};

use crate::dispatch::{Dispatch, Memory};
use crate::image;
use crate::ir::{Access, Region, Scope, SiteId, Statement, visit};
use crate::kernel::{Kernel, MemoryUse, coordinates};
use shadow::{BufferShadow, Granularity};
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

/// The key that distinguishes faults at one site. A report has one example of each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Cause {
    OutOfRange,
    /// A race with this site, which is the same one or an earlier one.
    Race(SiteId),
    UnwrittenRead,
    DivergentBarrier,
}

/// What the threads of one run share.
pub(crate) struct Sanitiser<'a> {
    kernel: &'a Kernel,
    groups: [u32; 3],
    format: Format,
    grains: FxHashMap<Region, Granularity>,
    shadows: Vec<BufferShadow>,
    /// For each buffer, its place in `shadows` and the byte there at which it starts. Bindings that overlap share a
    /// shadow, and memory that nothing writes has none.
    shadow_of: Vec<Option<(usize, u32)>>,
    /// The same byte, for each site that accesses a buffer.
    starts: FxHashMap<SiteId, u32>,
    /// The push constants, which hold the sizes of images.
    push_constants: &'a [u8],
    /// See [`order::Order`].
    published: Box<[AtomicU64]>,
    faults: Mutex<BTreeMap<(SiteId, Cause), Fault>>,
}

impl<'a> Sanitiser<'a> {
    /// Returns `None` if the dispatch has too many workgroups to track.
    pub fn new(kernel: &'a Kernel, dispatch: &Dispatch<'a>, group_count: u64) -> Option<Self> {
        let (mut grains, mut written, mut has_fence) = (FxHashMap::default(), FxHashSet::default(), false);
        visit(&kernel.body, &mut |statement| {
            let (access, scalars) = match statement {
                Statement::Load { access, results } => (access, results.len()),
                Statement::Store { access, values } => (access, values.len()),
                Statement::Atomic { access, .. } => (access, 1),
                _ => return has_fence |= matches!(statement, Statement::Fence(Scope::Device)),
            };
            let grain: &mut Granularity = grains.entry(access.region).or_insert(Granularity::COARSEST);
            *grain = grain.finer(Granularity { scalar: access.width, element: access.width * scalars as u32 });
            if !matches!(statement, Statement::Load { .. }) {
                written.insert(access.region);
            }
        });
        let format = Format::new(group_count, kernel.sites.len())?;
        let published = bytemuck::try_zeroed_slice_box(if has_fence { group_count as usize } else { 0 });
        let mut sanitiser = Self {
            kernel,
            groups: dispatch.groups,
            format,
            grains,
            shadows: Vec::new(),
            shadow_of: vec![None; kernel.buffers.len()],
            starts: FxHashMap::default(),
            push_constants: dispatch.push_constants,
            published: published.ok()?,
            faults: Mutex::default(),
        };
        let mut by_address: Vec<_> = dispatch.buffers.iter().map(Memory::addresses).enumerate().collect();
        by_address.sort_by_key(|(_, bytes)| bytes.start);
        let mut rest = &by_address[..];
        while let Some((_, first)) = rest.first() {
            let mut end = first.end;
            let overlaps = |(_, bytes): &&(usize, Range<usize>)| {
                let joins = bytes.start < end && u32::try_from(bytes.end - first.start).is_ok();
                end = if joins { end.max(bytes.end) } else { end };
                joins
            };
            let (aliases, later) = rest.split_at(1 + rest[1..].iter().take_while(overlaps).count());
            if aliases.iter().any(|&(buffer, _)| written.contains(&Region::Buffer(buffer))) {
                sanitiser.add_shadow(aliases, first.start..end);
            }
            rest = later;
        }
        visit(&kernel.body, &mut |statement| {
            if let Some(&Access { region: Region::Buffer(buffer), site, .. }) = statement.access() {
                sanitiser.starts.extend(sanitiser.shadow_of[buffer].map(|(_, start)| (site, start)));
            }
        });
        Some(sanitiser)
    }

    /// Gives one shadow to some buffers, which together cover the addresses `all`.
    fn add_shadow(&mut self, aliases: &[(usize, Range<usize>)], all: Range<usize>) {
        let mut grain = Granularity::COARSEST;
        for (buffer, bytes) in aliases {
            let start = (bytes.start - all.start) as u32;
            self.shadow_of[*buffer] = Some((self.shadows.len(), start));
            grain = grain.finer(self.grain(Region::Buffer(*buffer)));
            if start > 0 {
                grain = grain.finer(Granularity::WORD);
            }
        }
        self.shadows.push(BufferShadow::new(all.len() as u32, grain));
    }

    fn grain(&self, region: Region) -> Granularity {
        self.grains.get(&region).copied().unwrap_or(Granularity::COARSEST)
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

    /// Describes a site's access for a report. `address` is the byte offset in its shadow, if that is known.
    fn describe(&self, site: SiteId, address: Option<u32>) -> MemoryAccess {
        let MemoryUse { writes, atomic, name, array, image } =
            self.kernel.sites[site as usize].memory.clone().expect("the site of an access describes it");
        let name = if name.is_empty() { "(unnamed)" } else { &name };
        let start = self.starts.get(&site).copied().unwrap_or(0);
        let index = array
            .zip(address)
            .map(|(array, address)| array.index_at(address.saturating_sub(start).into()))
            .map(|index| {
                let Some((size_offset, axes)) = image else { return format!("[{index}]") };
                let texel = coordinates(index, image::size_at(self.push_constants, size_offset));
                format!("{:?}", (0..3).filter(|axis| axes >> axis & 1 != 0).map(|axis| texel[axis]).collect::<Vec<_>>())
            });
        MemoryAccess { target: format!("{name}{}", index.unwrap_or_default()), writes, atomic }
    }
}
