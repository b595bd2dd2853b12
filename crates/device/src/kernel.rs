//! A program built for a device, and the grid that it runs on.

use std::fmt;
use std::sync::Arc;

use crate::error::within;
use crate::handle::Handle;
use crate::texture::check_dimension;
use crate::variants::Variants;
use crate::{Api, Arguments, Device, DeviceInfo, Error, Limits, ParameterKind, Program, Result};

const AXES: [&str; 3] = ["x", "y", "z"];

/// The number of invocations of a kernel, on one to three axes, x first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    counts: [usize; 3],
    axes: usize,
    in_groups: bool,
}

impl Grid {
    /// A grid given in invocations, which are rounded up to whole workgroups. For a fragment kernel, it is the size of
    /// the output in texels.
    pub fn size<const AXES: usize>(invocations: [usize; AXES]) -> Self {
        Self::with(invocations, false)
    }

    /// A grid given in workgroups.
    pub fn groups<const AXES: usize>(groups: [usize; AXES]) -> Self {
        Self::with(groups, true)
    }

    /// [`size`](Self::size), or [`groups`](Self::groups) if `in_groups`, for counts that are known only at run time.
    pub fn from_slice(counts: &[usize], in_groups: bool) -> Result<Self> {
        match *counts {
            [x] => Ok(Self::with([x], in_groups)),
            [x, y] => Ok(Self::with([x, y], in_groups)),
            [x, y, z] => Ok(Self::with([x, y, z], in_groups)),
            _ => Err(Error::mismatch("the number of a grid's axes", "1 to 3", counts.len())),
        }
    }

    fn with<const AXES: usize>(counts: [usize; AXES], in_groups: bool) -> Self {
        const { assert!(AXES >= 1 && AXES <= 3, "a grid has one to three axes") };
        Self { counts: std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1)), axes: AXES, in_groups }
    }

    pub(crate) fn check_is_not_empty(self) -> Result<()> {
        if self.counts.contains(&0) { Err(Error::EmptyGrid(self.counts)) } else { Ok(()) }
    }

    /// The invocations that were asked for, as an array's shape: slowest axis first.
    pub(crate) fn shape(self, workgroup: [u32; 3]) -> Vec<usize> {
        let unit = if self.in_groups { workgroup } else { [1; 3] };
        let axes = (self.axes..3).rfind(|&axis| unit[axis] > 1).map_or(self.axes, |last| last + 1);
        (0..axes).rev().map(|axis| self.counts[axis].saturating_mul(unit[axis] as usize)).collect()
    }

    /// The workgroups on each axis, if the device can run that many.
    pub(crate) fn workgroups(self, workgroup: [u32; 3], limits: &Limits) -> Result<[u32; 3]> {
        self.check_is_not_empty()?;
        let mut groups = [0; 3];
        for (axis, name) in AXES.iter().enumerate() {
            let count = self.counts[axis].div_ceil(if self.in_groups { 1 } else { workgroup[axis] as usize });
            within(format_args!("the number of workgroups on axis {name}"), count, limits.group_count[axis])?;
            groups[axis] = count as u32;
        }
        Ok(groups)
    }
}

/// A program built for one device. Clones share it.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) pipeline: Handle,
    pub(crate) program: Program,
    pub(crate) device: Device,
    /// `None` if one pipeline works for all arguments.
    pub(crate) variants: Option<Arc<Variants>>,
}

impl Device {
    /// Builds a program for this device. The driver's work is cached on disk.
    pub fn kernel(&self, program: &Program) -> Result<Kernel> {
        program.check_is_complete()?;
        check_fits(program, self.info())?;
        if self.0.automatic
            && program.has_loops()
            && let Some(iterations) = self.loop_cap()?
        {
            return Err(Error::LoopCap { driver: self.info().driver.clone(), iterations });
        }
        self.build(program)
    }

    /// Builds a program that is known to be within the device's limits, without checking for a loop cap.
    pub(crate) fn build(&self, program: &Program) -> Result<Kernel> {
        let is_drawn = matches!(self.info().api, Api::Gl | Api::Gles);
        let converted = (program.is_fragment() && !is_drawn).then(|| program.as_compute()).transpose()?;
        let (runs, tile) = converted.map_or((program.clone(), None), |(compute, tile)| (compute, Some(tile)));
        let pipeline = self.pipeline(&runs)?;
        let variants = (!runs.image_settings().is_empty()).then(|| Arc::new(Variants::new(runs, tile)));
        Ok(Kernel { pipeline, program: program.clone(), device: self.clone(), variants })
    }

    pub(crate) fn pipeline(&self, program: &Program) -> Result<Handle> {
        crate::activity::count(|activity| activity.builds += 1);
        self.queue()?.backend.pipeline(program)
    }
}

fn check_fits(program: &Program, info: &DeviceInfo) -> Result<()> {
    use ParameterKind::*;
    let (interface, limits) = (program.interface(), &info.limits);
    if !program.is_fragment() {
        if !info.compute {
            let remedy = "they need OpenGL 4.3 or ES 3.1 with robust buffer access; write a fragment kernel";
            return Err(Error::unsupported("compute kernels", remedy));
        }
        let size @ [x, y, z] = interface.workgroup_size;
        let invocations = size.iter().fold(1_u64, |all, &axis| all.saturating_mul(axis.into()));
        let what = format_args!("the number of invocations in a workgroup of {x} x {y} x {z}");
        within(what, invocations, limits.workgroup_invocations)?;
        for (axis, name) in AXES.iter().enumerate() {
            within(format_args!("the workgroup's size on axis {name}"), size[axis], limits.workgroup_size[axis])?;
        }
        within("the size of shared memory in bytes", interface.shared_memory, limits.shared_memory)?;
    }
    let count = |kind| interface.descriptors().iter().filter(|parameter| parameter.kind == kind).count();
    for parameter in interface.descriptors().iter().filter(|parameter| parameter.is_texture()) {
        check_dimension(parameter.dimension(), info)?;
    }
    within("the number of storage blocks", count(Storage), limits.storage_bindings)?;
    within("the number of uniform blocks", count(Uniform), limits.uniform_bindings)?;
    within("the number of sampled textures", count(Sampled), limits.image_units)?;
    within("the number of storage images", count(Image), limits.image_bindings)?;
    interface.parameters().iter().filter(|parameter| parameter.used).try_for_each(|parameter| {
        let limit = match parameter.kind {
            Storage => limits.storage_binding_size,
            Uniform => limits.uniform_binding_size,
            PushConstants => limits.push_constant_size,
            _ => return Ok(()),
        };
        within(format_args!("the size in bytes of `{}`", parameter.name), parameter.layout.size, limit)
    })
}

impl Kernel {
    /// The device that it was built for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The program that it was built from.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Checks the arguments and starts the kernel. It does not wait: reading a result does.
    pub fn run(&self, grid: Grid, arguments: &Arguments<'_>) -> Result<()> {
        self.device.once(|commands| commands.dispatch(self, grid, arguments).map(drop))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Kernel({} on {})", self.program.name(), self.device.info().id)
    }
}
