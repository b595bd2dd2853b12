//! Code shared by `cuda` and `cpu`, the two back ends that run kernels translated by `drypoint_lower`.

use drypoint_lower::{
    BufferBinding, ImageBinding, Kernel, MAX_BUFFERS, MAX_INVOCATIONS, MAX_PUSH_CONSTANT_SIZE, MAX_SHARED_MEMORY,
    PtxVariant,
};

use crate::backend::{Dispatch, Resource};
use crate::{ArgumentFault, Error, Limits, Options, Parameter, Program, Result};

/// For each of a lowered kernel's buffers, its place among a dispatch's resources.
pub(crate) struct Slots {
    places: Vec<usize>,
    program: Program,
}

pub(crate) fn lower(program: &Program, options: &Options) -> Result<(Kernel, Slots)> {
    let images = program.images().map(|(parameter, image)| ImageBinding {
        id: parameter.id,
        element: parameter.element.unwrap_or(0),
        format: image.format.lowered(),
        sampling: image.sampling,
        size_offset: image.size_offset,
    });
    let options = drypoint_lower::Options {
        entry_point: Some(program.entry_point()),
        sanitise: options.check,
        images: &images.collect::<Vec<_>>(),
        subgroup_size: options.subgroup_size,
        print: options.printer.is_some(),
    };
    let kernel = Kernel::new(program.module(), options).map_err(|error| match error {
        drypoint_lower::Error::Unsupported { feature } => {
            Error::unsupported(feature, "it is beyond what Drypoint lowers")
        }
        drypoint_lower::Error::Limit { what, needed, limit } => {
            Error::Limit { what: format!("the number of {what}"), asked: needed, limit }
        }
        other => Error::NotAKernel { name: program.name().into(), reason: other.to_string() },
    })?;
    let descriptors = program.interface().descriptors();
    let place = |buffer: &BufferBinding| {
        let is_it = |it: &Parameter| (it.id, it.element.unwrap_or(0)) == (buffer.id, buffer.element);
        descriptors.iter().position(is_it).expect("reflection finds every use")
    };
    let places = kernel.buffers().iter().map(place).collect();
    Ok((kernel, Slots { places, program: program.clone() }))
}

impl Program {
    /// Returns the PTX that the `cuda` device runs for this program when every block is bound to a buffer. It needs no
    /// GPU and no driver.
    ///
    /// A texture with no declared format is taken to have four channels of 32 bits, or of 8 if it is sampled as floats.
    pub fn ptx(&self) -> Result<String> {
        self.check_is_complete()?;
        let program = if self.is_fragment() { self.as_compute()?.0 } else { self.clone() };
        lower(&program, &Options::default()).map(|(kernel, _)| kernel.ptx(PtxVariant::default()))
    }
}

impl Slots {
    /// What each of the kernel's buffers is bound to.
    pub fn resources<'a>(&'a self, dispatch: &'a Dispatch) -> impl Iterator<Item = &'a Resource> {
        self.places.iter().map(|&place| &dispatch.resources[place])
    }

    /// The error for a fault in the argument that is the kernel's buffer number `slot`.
    pub fn blame(&self, slot: usize, fault: ArgumentFault) -> Error {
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
        // Sampling needs each length to be exact in an `f32`.
        image_bindings: 64,
        image_units: 64,
        texture_size: 1 << 15,
        texture_size_3d: 1 << 14,
        texel_buffer_size: 1 << 27,
        array_layers: 1 << 11,
    }
}
