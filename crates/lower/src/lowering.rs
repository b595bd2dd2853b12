//! From a module to a kernel: the front end, the passes, and the limits on what they give.

use drypoint_spirv::{Module, Stage};

use crate::error::within;
use crate::ir::{Access, Builder, Region, visit};
use crate::kernel::{Kernel, MAX_LOCAL_MEMORY, MAX_SHARED_MEMORY, REGION_ALIGNMENT};
use crate::{Error, ImageBinding, SUBGROUP_SIZE, front, passes};

/// Lowering recurses once for each level of nesting, so it runs on a stack that the deepest kernel fits.
const STACK_BYTES: usize = 64 << 20;

/// The sizes of subgroup that the interpreter runs.
pub const SUBGROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];

/// How to lower a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The entry point's name. By default, the first compute entry point.
    pub entry_point: Option<&'a str>,
    /// Makes the interpreter report the kernel's faults. The module must not have been optimised, since that deletes
    /// faulty accesses; it needs line information for the report to name lines.
    pub sanitise: bool,
    /// One for each image that the entry point uses.
    pub images: &'a [ImageBinding],
    /// Invocations in a subgroup: 4, 8, 16, 32 or 64. Only the interpreter runs any but [`SUBGROUP_SIZE`], the default.
    pub subgroup_size: Option<u32>,
    /// Keeps the calls of `debugPrintfEXT`, which only the interpreter runs.
    pub print: bool,
}

impl Kernel {
    /// Lowers an entry point of a module that has passed validation, with its specialisation constants as they stand.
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
