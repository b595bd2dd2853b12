//! What the two back ends that run lowered kernels, `cuda` and `cpu`, have in common.

use drypoint_lower::{Kernel, MAX_BUFFERS, MAX_INVOCATIONS, MAX_PUSH_CONSTANT_SIZE, MAX_SHARED_MEMORY, PtxVariant};

use crate::backend::{Dispatch, Resource};
use crate::{Error, Fault, Limits, Program, Result};

/// For each of a lowered kernel's buffers, its place among a dispatch's resources.
pub(crate) struct Slots {
    places: Vec<usize>,
    program: Program,
}

pub(crate) fn lower(program: &Program, sanitise: bool) -> Result<(Kernel, Slots)> {
    let options = drypoint_lower::Options { entry_point: Some(program.entry_point()), sanitise };
    let kernel = Kernel::new(program.module(), options).map_err(|error| match error {
        drypoint_lower::Error::Unsupported { feature } => Error::unsupported(feature, "use vulkan"),
        drypoint_lower::Error::Limit { what, needed, limit } => {
            Error::Limit { what: format!("the number of {what}"), asked: needed, limit }
        }
        other => Error::NotAKernel { name: program.name().into(), reason: other.to_string() },
    })?;
    let descriptors = program.interface().descriptors();
    let place = |id| descriptors.iter().position(|parameter| parameter.id == id).expect("reflection finds every use");
    let places = kernel.buffers().iter().map(|buffer| place(buffer.id)).collect();
    Ok((kernel, Slots { places, program: program.clone() }))
}

impl Program {
    /// The PTX that the `cuda` device runs for it when each block is a buffer. Making it needs no GPU and no driver.
    pub fn ptx(&self) -> Result<String> {
        lower(self, false).map(|(kernel, _)| kernel.ptx(PtxVariant::default()))
    }
}

impl Slots {
    /// What each of the kernel's buffers is bound to.
    pub fn resources<'a>(&'a self, dispatch: &'a Dispatch) -> impl Iterator<Item = &'a Resource> {
        self.places.iter().map(|&place| &dispatch.resources[place])
    }

    /// The error for a fault in the argument that is the kernel's buffer number `slot`.
    pub fn blame(&self, slot: usize, fault: Fault) -> Error {
        fault.of(&self.program.interface().descriptors()[self.places[slot]].name)
    }
}

/// The limits of a device with `memory` bytes. Both have CUDA's, so that what runs on one runs on the other.
pub(crate) fn limits(memory: u64) -> Limits {
    const UNIFORM_BINDINGS: u32 = 32;
    let alignment = size_of::<u32>() as u64;
    Limits {
        storage_bindings: MAX_BUFFERS - UNIFORM_BINDINGS,
        uniform_bindings: UNIFORM_BINDINGS,
        workgroup_size: [MAX_INVOCATIONS, MAX_INVOCATIONS, 64],
        workgroup_invocations: MAX_INVOCATIONS,
        group_count: [i32::MAX as u32, u16::MAX.into(), u16::MAX.into()],
        shared_memory: MAX_SHARED_MEMORY.into(),
        buffer_size: memory,
        storage_binding_size: memory,
        uniform_binding_size: memory.min(i32::MAX as u64),
        push_constant_size: MAX_PUSH_CONSTANT_SIZE.into(),
        storage_alignment: alignment,
        uniform_alignment: alignment,
        ..Limits::default()
    }
}
