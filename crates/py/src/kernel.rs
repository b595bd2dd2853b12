//! Kernels, called with arrays by name.

use crate::buffer::{self, Dense, Memory};
use crate::detached::Detached;
use crate::device::Device;
use crate::error::Result;
use crate::shader::Input;
use crate::tensor::Tensor;
use drypoint::device::{self, Argument, Arguments, Array, Grid, Job, Number, Options, Program, Sampling};
use drypoint::device::{Selector, Workload};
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
    constants: Vec<(String, Vec<Number>)>,
    process: u32,
}

#[derive(Clone, Copy, FromPyObject)]
enum Scalar {
    Integer(i128),
    Float(f64),
}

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

    fn ptx(&self, py: Python<'_>) -> Result<String> {
        py.detach(|| Ok(self.program.ptx()?))
    }

    /// Whether the kernel may write the argument `name`.
    fn writes(&self, name: &str) -> Result<bool> {
        let interface = self.program.interface();
        if interface.constant(name).is_some() && interface.parameter(name).is_err() {
            return Ok(false);
        }
        let parameter = interface.parameter(name)?;
        let member = parameter.layout.members().iter().find(|member| name.rsplit('.').next() == Some(&member.name));
        Ok(parameter.access.write && member.is_none_or(|member| member.access.write))
    }

    /// Returns the outputs in order.
    fn run(&self, py: Python<'_>, device: Option<&Device>, call: Call) -> Result<Vec<Memory>> {
        let job = call.job(&self.program)?;
        let is_constant = |(name, _): &&(String, _)| self.program.interface().constant(name).is_some();
        let purpose = Purpose {
            workload: device.is_none().then(|| job.workload()),
            constants: call.numbers.iter().filter(is_constant).map(|(name, it)| (name.clone(), numbers(it))).collect(),
            process: std::process::id(),
        };
        let is_there = |kernel: &device::Kernel| device.is_none_or(|named| *named.device == *kernel.device());
        let kept = self
            .builds(py)
            .iter()
            .find(|(own, kernel)| *own == purpose && is_there(kernel))
            .map(|(_, kernel)| (**kernel).clone());
        let is_new = kept.is_none();
        let (kernel, outputs) = py.detach(|| -> Result<_> {
            let kernel = match (kept, device) {
                (Some(kernel), _) => kernel,
                (None, Some(named)) => named.device.kernel(&job.specialized()?)?,
                (None, None) => {
                    let program = job.specialized()?;
                    device::Device::choose(Selector::Auto, &Options::default(), job.workload(), |it| {
                        it.kernel(&program)
                    })?
                }
            };
            let outputs = if call.stays_on_device(&kernel) {
                kernel
                    .run(call.grid()?, &call.arguments(|name| !purpose.constants.iter().any(|(it, _)| it == name)))?;
                Vec::new()
            } else {
                job.run_on(&kernel)?.outputs
            };
            Ok((Detached::from(kernel), outputs))
        })?;
        if is_new {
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
    fn builds(&self, _held: Python<'_>) -> MutexGuard<'_, VecDeque<(Purpose, Detached<device::Kernel>)>> {
        self.builds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Call {
    fn grid(&self) -> Result<Grid> {
        Ok(Grid::from_slice(&self.grid, self.in_groups)?)
    }

    /// Whether nothing has to be staged, so that the host need not wait.
    fn stays_on_device(&self, kernel: &device::Kernel) -> bool {
        let interface = kernel.program().interface();
        let is_staged =
            |name: &str| interface.parameter(name).is_ok_and(|it| it.kind == device::ParameterKind::Storage);
        self.arrays.is_empty() && self.outputs.is_empty() && !self.numbers.iter().any(|(name, _)| is_staged(name))
    }

    /// The tensors, and the numbers that are wanted.
    fn arguments(&self, is_wanted: impl Fn(&str) -> bool) -> Arguments<'_> {
        let sampling = Sampling::named(&self.filter, &self.wrap).expect("the names have been checked");
        let all = Arguments::new().sampling(sampling);
        let all = self.tensors.iter().fold(all, |all, (name, tensor)| all.set(name, &*tensor.get().dense));
        let wanted = self.numbers.iter().filter(|(name, _)| is_wanted(name));
        wanted.fold(all, |all, (name, scalars)| all.set(name, Argument::Numbers(numbers(scalars))))
    }

    fn job(&self, program: &Program) -> Result<Job<'_>> {
        let mut job = Job::new(program, self.grid()?).arguments(self.arguments(|_| true));
        for (name, dtype, array) in &self.arrays {
            job = job.input(name, Array::new(buffer::element(dtype)?, array.shape(), array.elements::<u8>()?)?);
        }
        Ok(self.outputs.iter().fold(job, |job, (name, shape)| job.output(name, shape.clone())))
    }
}

fn numbers(scalars: &[Scalar]) -> Vec<Number> {
    let to_number = |scalar: &Scalar| match *scalar {
        Scalar::Integer(value) => Number::Integer(value),
        Scalar::Float(value) => Number::Float(value),
    };
    scalars.iter().map(to_number).collect()
}
