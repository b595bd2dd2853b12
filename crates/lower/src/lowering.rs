//! Lowers a module to a kernel: runs the front end and the passes, and checks the result against the limits.

use drypoint_spirv::{Module, Stage};

use crate::error::within;
use crate::ir::{Access, Builder, Region, visit};
use crate::kernel::{Kernel, MAX_LOCAL_MEMORY, MAX_SHARED_MEMORY, REGION_ALIGNMENT};
use crate::{Error, Options, SUBGROUP_SIZE, SUBGROUP_SIZES, front, passes};

/// Lowering recurses once for each level of nesting, so it runs on a thread whose stack is large enough for the deepest
/// kernel.
const STACK_BYTES: usize = 64 << 20;

impl Kernel {
    /// Lowers an entry point of a module that has passed validation. Specialisation constants keep their current
    /// values.
    pub fn new(module: &Module, options: Options<'_>) -> Result<Self, Error> {
        let mut compute = module.entry_points().iter().filter(|entry| entry.stage == Stage::Compute);
        let entry_point = compute
            .find(|entry| options.entry_point.is_none_or(|name| entry.name == name))
            .ok_or_else(|| Error::NoEntryPoint { name: options.entry_point.map(str::to_owned) })?;
        let size = options.subgroup_size.unwrap_or(SUBGROUP_SIZE);
        if !SUBGROUP_SIZES.contains(&size) {
            return Err(Error::SubgroupSize { size });
        }
        let lower = || {
            let builder = Builder::default();
            let mut kernel = front::lower(module, entry_point, &options, &builder)?;
            within(packed_size(&kernel.shared_sizes), MAX_SHARED_MEMORY, "bytes of shared memory")?;
            passes::run(&mut kernel, &builder)?;
            visit(&kernel.body, &mut |statement| {
                if let Some(&Access { region: Region::Buffer(buffer), width, .. }) = statement.access() {
                    kernel.buffers[buffer].widest_scalar = kernel.buffers[buffer].widest_scalar.max(width);
                }
            });
            within(packed_size(&kernel.local_sizes), MAX_LOCAL_MEMORY, "bytes of local arrays")?;
            Ok(kernel)
        };
        std::thread::scope(|scope| {
            match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, lower) {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => lower(),
            }
        })
    }
}

fn packed_size(sizes: &[u32]) -> u64 {
    sizes.iter().map(|size| u64::from(size.next_multiple_of(REGION_ALIGNMENT))).sum()
}
