//! The interpreter as a device. It needs no driver, and a submission has finished by the time that it returns.

mod memory;

use std::num::NonZeroUsize;

use drypoint_lower::{Printed, RunError, SUBGROUP_SIZE, SUBGROUP_SIZES};

use crate::backend::{Backend, Command, Dispatch, Place, Resource, Submission};
use crate::handle::Handle;
use crate::lowered::{self, Slots};
use crate::memory::{Allocation, Ticket};
use crate::{Api, DeviceId, DeviceInfo, Error, Gpu, Limits, Options, Program, Result, Vendor};

pub(crate) fn list() -> Vec<DeviceInfo> {
    let memory = memory::installed();
    let limits = lowered::limits(memory);
    vec![DeviceInfo {
        id: DeviceId { api: Api::Cpu, index: 0 },
        api: Api::Cpu,
        version: env!("CARGO_PKG_VERSION").into(),
        name: "Drypoint interpreter".into(),
        gpu: Gpu { vendor: Vendor::Software, model: None, family: None },
        driver_vendor: "Drypoint".into(),
        driver: "built in".into(),
        software: true,
        memory: Some(memory),
        subgroup_size: Some(SUBGROUP_SIZE),
        compute: true,
        fragment: true,
        // The interpreter's addresses have 32 bits.
        limits: Limits { storage_binding_size: memory.min(u32::MAX.into()), ..limits },
        extensions: Vec::new(),
    }]
}

pub(crate) fn open(index: usize, options: &Options) -> Result<(DeviceInfo, Box<dyn Backend>)> {
    let info = list().into_iter().nth(index).ok_or(Error::NoSuchDevice { api: Api::Cpu, index, count: 1 })?;
    let threads = options.threads.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
    let subgroup_size = options.subgroup_size.unwrap_or(SUBGROUP_SIZE);
    if !SUBGROUP_SIZES.contains(&subgroup_size) {
        return Err(Error::mismatch("the subgroup size", "4, 8, 16, 32 or 64", subgroup_size));
    }
    let cpu = Cpu { threads, options: options.clone(), latest: 0 };
    Ok((DeviceInfo { subgroup_size: Some(subgroup_size), ..info }, Box::new(cpu)))
}

struct Cpu {
    threads: NonZeroUsize,
    options: Options,
    latest: Ticket,
}

struct Pipeline {
    program: drypoint_lower::Program,
    slots: Slots,
}

impl Backend for Cpu {
    fn allocate(&mut self, size: usize, _: Place) -> Result<Allocation> {
        memory::allocate(size)
    }

    fn pipeline(&mut self, program: &Program) -> Result<Handle> {
        let (kernel, slots) = lowered::lower(program, &self.options)?;
        Ok(Handle::new(Pipeline { program: drypoint_lower::Program::new(kernel), slots }))
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<()> {
        for command in submission.commands {
            match command {
                Command::Barrier => {}
                Command::Dispatch(dispatch) => self.run(dispatch)?,
                Command::Copy { from, to } => memory::copy(from, to),
                Command::Fill { to, word } => memory::fill(to, *word),
                Command::Texture(_) => unreachable!("the device's textures are buffers"),
            }
        }
        self.latest = submission.ticket;
        Ok(())
    }

    fn finished(&mut self) -> Result<Ticket> {
        Ok(self.latest)
    }

    fn wait(&mut self, _: Ticket) -> Result<()> {
        Ok(())
    }
}

impl Cpu {
    fn run(&self, dispatch: &Dispatch) -> Result<(), RunError> {
        let Pipeline { program, slots } = dispatch.pipeline.get();
        let values: Vec<_> = slots.resources(dispatch).map(memory::values_of).collect();
        let buffers = slots.resources(dispatch).zip(&values).map(|(resource, values)| match resource {
            Resource::Buffer(span) => memory::bind(span),
            _ => drypoint_lower::Memory::new(values, size_of_val(&values[..]) as u32),
        });
        let printed = Printed::default();
        let outcome = program.run(&drypoint_lower::Dispatch {
            groups: dispatch.groups,
            buffers: &buffers.collect::<Vec<_>>(),
            push_constants: &dispatch.push_constants,
            threads: self.threads,
            step_limit: self.options.step_limit,
            cancel: dispatch.cancel.as_ref(),
            printed: Some(&printed),
        });
        if let Some(printer) = &self.options.printer {
            printed.into_lines().iter().for_each(|line| printer.0(line));
        }
        match outcome {
            Err(RunError::Faults(report)) => {
                report.without(&self.options.suppress).map_or(Ok(()), |report| Err(RunError::Faults(report)))
            }
            outcome => outcome,
        }
    }
}
