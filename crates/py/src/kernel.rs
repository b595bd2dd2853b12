//! Kernels, called with arrays by name.

use crate::buffer::{self, Dense, Memory};
use crate::detached::Detached;
use crate::device::Device;
use crate::error::Result;
use crate::shader::Input;
use crate::tensor::Tensor;
use crate::{interrupt, printer};
use drypoint::device::{self, Argument, Arguments, Array, Grid, Job, Number, Program, Record, TextureSampling};
use drypoint::device::{Api, Selector, Workload};
use drypoint::scene::Cancel;
use pyo3::prelude::*;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many builds a kernel keeps, for different devices and specialisation constants.
const KEPT_BUILDS: usize = 32;

#[pyclass(frozen, module = "drypoint._native")]
pub struct Kernel {
    program: Program,
    builds: Mutex<VecDeque<(Purpose, Detached<device::Kernel>)>>,
}

/// What a build is for.
#[derive(Clone, PartialEq)]
struct Purpose {
    /// The kind of job for which `auto` chose the device, if none was named.
    workload: Option<Workload>,
    constants: Vec<(String, Number)>,
    process: u32,
}

#[derive(Clone, Copy, FromPyObject)]
enum Scalar {
    Integer(i128),
    Float(f64),
}

type RecordType = (usize, Vec<(usize, String)>);

/// The arguments of one call.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Call {
    grid: Vec<usize>,
    in_groups: bool,
    numbers: Vec<(String, Vec<Scalar>)>,
    tensors: Vec<(String, Py<Tensor>)>,
    /// Each with the name of its element type.
    arrays: Vec<(String, String, Dense)>,
    /// Bytes, each with the size of a record and its scalars' offsets and types. Raw bytes have no scalars.
    records: Vec<(String, RecordType, Dense)>,
    outputs: Vec<(String, Option<Vec<usize>>)>,
    filter: String,
    wrap: String,
}

#[pymethods]
impl Kernel {
    #[new]
    fn load(py: Python<'_>, input: Input, entry_point: Option<&str>) -> Result<Self> {
        let program = py.detach(|| -> Result<_> {
            Ok(Program::load(&input.path, &input.contents, &input.options()?, entry_point)?)
        })?;
        Ok(Self { program, builds: Mutex::default() })
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.program.warnings().iter().map(ToString::to_string).collect()
    }

    #[getter]
    fn workgroup_size(&self) -> (u32, u32, u32) {
        self.program.interface().workgroup_size.into()
    }

    fn ptx(&self, py: Python<'_>, constants: Vec<(String, Scalar)>) -> Result<String> {
        let values: Vec<_> = constants.iter().map(|(name, scalar)| (name.as_str(), Number::from(*scalar))).collect();
        py.detach(|| Ok(self.program.specialize(&values)?.ptx()?))
    }

    fn has(&self, name: &str) -> bool {
        self.program.interface().has(name)
    }

    /// Whether the kernel may write the argument `name`.
    fn writes(&self, name: &str) -> Result<bool> {
        Ok(self.program.interface().writes(name)?)
    }

    /// Returns the outputs in order.
    fn run(&self, py: Python<'_>, device: Option<&Device>, call: Call) -> Result<Vec<Memory>> {
        let mut job = call.job(&self.program)?;
        let purpose = Purpose {
            workload: device.is_none().then(|| job.workload()),
            constants: job.constants()?.into_iter().map(|(name, number)| (name.into(), number)).collect(),
            process: std::process::id(),
        };
        let is_there = |kernel: &device::Kernel| device.is_none_or(|named| *named.device == *kernel.device());
        let kept: Vec<_> = (self.builds(py).iter())
            .filter(|(own, kernel)| *own == purpose && is_there(kernel))
            .map(|(_, kernel)| Detached::from((**kernel).clone()))
            .collect();
        let mut kept = kept.iter().map(|kernel| &**kernel);
        let ((kernel, outputs), is_new) = loop {
            let build = kept.next();
            match self.attempt(py, device, &call, job, build)? {
                // `auto` chose that build's device for an earlier call, and this call may be past its limits.
                Err(error) if device.is_none() && build.is_some() && error.is_particular_to_device() => {
                    job = call.job(&self.program)?;
                }
                outcome => break (outcome?, build.is_none()),
            }
        };
        if is_new {
            if let Some(warning) = py.detach(|| kernel.device().warning_for(&self.program))? {
                py.import("warnings")?.call_method1("warn", (warning, py.None(), 2))?;
            }
            // The oldest is dropped once the lock is free, since that lets go of the GIL.
            let mut builds = self.builds(py);
            builds.push_back((purpose, kernel));
            let oldest = (builds.len() > KEPT_BUILDS).then(|| builds.pop_front());
            drop(builds);
            drop(oldest);
        }
        let to_memory = |array: Array<'_>| {
            let (element, shape) = (array.element(), array.shape().to_vec());
            Memory::new(array.into_bytes(), element, &shape)
        };
        Ok(outputs.into_iter().map(to_memory).collect())
    }
}

impl Kernel {
    /// Runs `build`, or else a new build for `device` or for the first device that can do the job. The inner error is
    /// the library's, and the outer one is Python's.
    fn attempt<'a>(
        &self,
        py: Python<'_>,
        device: Option<&Device>,
        call: &'a Call,
        job: Job<'a>,
        build: Option<&device::Kernel>,
    ) -> Result<device::Result<(Detached<device::Kernel>, Vec<Array<'static>>)>> {
        // Only the interpreter can be stopped, and it needs to be only where it may take long.
        let is_small = !self.program.has_loops() && job.workload() == Workload::Small;
        let is_brief = is_small || build.is_some_and(|kernel| kernel.device().info().api != Api::Cpu);
        let work = |cancel: &Cancel| {
            let job = job.arguments(call.arguments().cancel(cancel));
            let outcome = match (build, device) {
                (Some(kernel), _) => job.run_on(kernel),
                (None, Some(named)) => job.run_on(&named.device.kernel(&job.specialized()?)?),
                (None, None) => job.run(Selector::Auto, &printer::options()),
            }?;
            Ok((Detached::from(outcome.kernel), outcome.outputs))
        };
        let (outcome, printed) = interrupt::run(py, is_brief, |cancel| Ok((work(cancel), printer::take())))?;
        if !printed.is_empty() {
            py.import("sys")?.getattr("stderr")?.call_method1("write", (printed,))?;
        }
        Ok(outcome)
    }

    fn builds(&self, _held: Python<'_>) -> MutexGuard<'_, VecDeque<(Purpose, Detached<device::Kernel>)>> {
        self.builds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Call {
    fn grid(&self) -> Result<Grid> {
        Ok(Grid::from_slice(&self.grid, self.in_groups)?)
    }

    fn arguments(&self) -> Arguments<'_> {
        let sampling = TextureSampling::named(&self.filter, &self.wrap).expect("the names have been checked");
        let all = Arguments::new().sampling(sampling);
        let all = self.tensors.iter().fold(all, |all, (name, tensor)| all.set(name, &*tensor.get().dense));
        let numbers = |scalars: &[Scalar]| Argument::Numbers(scalars.iter().copied().map(Number::from).collect());
        self.numbers.iter().fold(all, |all, (name, scalars)| all.set(name, numbers(scalars)))
    }

    fn job(&self, program: &Program) -> Result<Job<'_>> {
        let mut job = Job::new(program, self.grid()?).in_place().arguments(self.arguments());
        for (name, dtype, array) in &self.arrays {
            job = job.input(name, Array::new(buffer::element(dtype)?, array.shape(), array.elements::<u8>()?)?);
        }
        for (name, (size, scalars), bytes) in &self.records {
            let scalars = scalars.iter().map(|(offset, dtype)| Ok((*offset, buffer::element(dtype)?)));
            let record = Record { size: *size, scalars: scalars.collect::<Result<_>>()? };
            job = job.input(name, Array::records(record, bytes.elements::<u8>()?)?);
        }
        Ok(self.outputs.iter().fold(job, |job, (name, shape)| job.output(name, shape.clone())))
    }
}

impl From<Scalar> for Number {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Integer(value) => Self::Integer(value),
            Scalar::Float(value) => Self::Float(value),
        }
    }
}
