//! Runs kernels on arrays in host memory. The command line and Python both call this.

mod array;
mod block;
mod records;
mod sharing;
mod staging;
mod texture;

use std::time::{Duration, Instant};

pub use array::Array;
pub use records::Record;
use staging::Staged;

use crate::program::Place;
use crate::{
    Argument, ArgumentFault, Arguments, Device, Error, Grid, Kernel, Number, Options, Parameter, ParameterKind,
    Program, Result, Selector, Workload,
};

/// The interpreter runs about this many invocations of a kernel with no loops in the time that a driver takes to open.
const SMALL_JOB: usize = 1 << 20;
/// How many iterations a kernel with loops is assumed to take.
const ASSUMED_ITERATIONS: usize = 256;

/// One run of a program, from arrays in host memory to arrays in host memory.
///
/// The arrays are tightly packed. They are laid out here with the offsets and strides that the kernel declares, so an
/// (N, 3) array fills a `vec3[]`. Each member of a block can be given separately.
///
/// ```
/// use drypoint_device::{Array, Grid, Job, Options, Program, Selector};
///
/// let program = Program::compute("layout(local_size_x = 64) in;
///     buffer In { vec3 points[]; };
///     buffer Out { float lengths[]; };
///     void main() { lengths[gl_GlobalInvocationID.x] = length(points[gl_GlobalInvocationID.x]); }")?;
/// let points = Array::from_slice(&[0.0_f32, 0.0, 2.0, 0.0, 4.0, 0.0]).reshape(&[2, 3])?;
/// let job = Job::new(&program, Grid::size([2])).input("points", points).output("lengths", None);
/// let outcome = job.run(Selector::Auto, &Options::default())?;
/// assert_eq!(outcome.outputs[0].to_vec::<f32>()?, [2.0, 4.0]);
/// # Ok::<(), drypoint_device::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Job<'a> {
    program: Program,
    grid: Grid,
    arguments: Arguments<'a>,
    inputs: Vec<(&'a str, Array<'a>)>,
    outputs: Vec<(&'a str, Option<Vec<usize>>)>,
    is_timed: bool,
    is_in_place: bool,
}

/// What a [`Job`] gives.
#[derive(Debug)]
pub struct Outcome {
    /// The device on which it ran.
    pub device: Device,
    /// The kernel that ran, which [`Job::run_on`] can run again without building it.
    pub kernel: Kernel,
    /// The outputs, in the order in which they were requested.
    pub outputs: Vec<Array<'static>>,
    /// The time that each stage took.
    pub timings: Timings,
}

/// The time that each stage of a [`Job`] took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timings {
    /// Choosing and opening the device.
    pub open: Duration,
    /// Building the kernel.
    pub build: Duration,
    /// Laying out and copying the inputs.
    pub upload: Duration,
    /// The kernel, by the device's clock, if the job was [timed](Job::timed). If not, it counts towards `download`.
    pub run: Duration,
    /// Copying and packing the outputs.
    pub download: Duration,
}

/// What a job gives for one part of a parameter.
#[derive(Clone, Copy)]
struct Part<'a> {
    name: &'a str,
    place: Place,
    input: Option<&'a Array<'a>>,
    /// Its place among the outputs, and the shape that was asked for.
    output: Option<(usize, Option<&'a [usize]>)>,
    value: Option<&'a Argument<'a>>,
}

impl<'a> Job<'a> {
    /// A job with no arguments yet.
    pub fn new(program: &Program, grid: Grid) -> Self {
        let (arguments, inputs, outputs) = Default::default();
        Self { program: program.clone(), grid, arguments, inputs, outputs, is_timed: false, is_in_place: false }
    }

    /// Sets the arguments that are not arrays in host memory: values, and buffers, tensors and textures that are
    /// already on a device. Values may also be specialisation constants and members of storage blocks.
    #[must_use]
    pub fn arguments(self, arguments: Arguments<'a>) -> Self {
        Self { arguments, ..self }
    }

    /// Adds an input array for a block, a member or a texture. For a texture, the shape is (height, width) or (height,
    /// width, channels), after an axis for layers or depth if the texture has one.
    #[must_use]
    pub fn input(mut self, name: &'a str, array: Array<'a>) -> Self {
        self.inputs.push((name, array));
        self
    }

    /// Requests an output array, with the element type that the kernel declares. Its shape is the first of these that
    /// exists: `shape`, that of the input with the same name, the declared shape, the grid's. It starts as a copy of
    /// that input, or as zeros.
    #[must_use]
    pub fn output(mut self, name: &'a str, shape: Option<Vec<usize>>) -> Self {
        self.outputs.push((name, shape));
        self
    }

    /// Declares that the caller will copy each output back over its input. Inputs that overlap in host memory then
    /// share memory on the device too, so that no write is lost. Otherwise each input is copied separately.
    #[must_use]
    pub fn in_place(self) -> Self {
        Self { is_in_place: true, ..self }
    }

    /// Makes the kernel run with no other work in flight, and measures it with the device's clock.
    #[must_use]
    pub fn timed(self, is_timed: bool) -> Self {
        Self { is_timed, ..self }
    }

    /// The arguments that are specialisation constants.
    pub fn constants(&self) -> Result<Vec<(&'a str, Number)>> {
        let constants = self.arguments.named.iter().filter(|(name, argument)| self.is_constant(name, argument));
        let values = constants.map(|(name, argument)| match argument {
            Argument::Numbers(numbers) if numbers.len() == 1 => Ok((*name, numbers[0])),
            other => {
                Err(ArgumentFault::wrong_type("one number for a specialisation constant", other.describe()).of(name))
            }
        });
        values.collect()
    }

    /// The program with the job's specialisation constants.
    pub fn specialized(&self) -> Result<Program> {
        self.program.specialize(&self.constants()?)
    }

    /// Which devices `auto` should try first.
    pub fn workload(&self) -> Workload {
        let iterations = if self.program.has_loops() { ASSUMED_ITERATIONS } else { 1 };
        let work = self
            .grid
            .shape(self.program.interface().workgroup_size)
            .into_iter()
            .fold(iterations, usize::saturating_mul);
        if work <= SMALL_JOB { Workload::Small } else { Workload::Large }
    }

    /// Opens a device, builds the kernel and runs it. `auto` takes the first device that can do the job.
    pub fn run(&self, selector: Selector, options: &Options) -> Result<Outcome> {
        let (program, start) = (self.specialized()?, Instant::now());
        self.grid.check_is_not_empty()?;
        Device::choose(selector, options, self.workload(), |device| {
            let open = start.elapsed();
            let kernel = device.kernel(&program)?;
            let build = start.elapsed() - open;
            let outcome = self.run_on(&kernel)?;
            Ok(Outcome { timings: Timings { open, build, ..outcome.timings }, ..outcome })
        })
    }

    /// Runs a kernel that has been built from [`specialized`](Self::specialized). A job whose arguments are all on the
    /// device does not wait for it.
    pub fn run_on(&self, kernel: &Kernel) -> Result<Outcome> {
        let (device, program, start) = (kernel.device(), kernel.program(), Instant::now());
        if !program.is_fragment() {
            self.grid.workgroups(program.interface().workgroup_size, &device.info().limits)?;
        }
        let mut arguments = Arguments { named: Vec::new(), ..self.arguments.clone() };
        let parts = self.parts(program, &mut arguments)?;
        let staged = staging::stage(
            device,
            program,
            &parts,
            &self.grid.shape(program.interface().workgroup_size),
            self.is_in_place,
        )?;
        let arguments = staged.iter().fold(arguments, |arguments, memory| memory.add_to(arguments));
        let mut timings = Timings::default();
        if self.is_timed {
            let mut commands = device.commands();
            commands.dispatch(kernel, self.grid, &arguments)?;
            device.wait()?;
            timings.upload = start.elapsed();
            timings.run = commands.time()?;
        } else {
            timings.upload = start.elapsed();
            kernel.run(self.grid, &arguments)?;
        }

        let start = Instant::now();
        let mut outputs: Vec<_> =
            staged.iter().map(Staged::download).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        if !staged.is_empty() {
            device.wait()?;
        }
        outputs.sort_by_key(|&(index, _)| index);
        timings.download = start.elapsed();
        let outputs = outputs.into_iter().map(|(_, array)| array).collect();
        Ok(Outcome { device: device.clone(), kernel: kernel.clone(), outputs, timings })
    }

    /// Whether an argument is a specialisation constant. A uniform or a push constant with the same name or number
    /// takes priority, and a buffer, tensor or texture is never a constant.
    fn is_constant(&self, name: &str, argument: &Argument<'_>) -> bool {
        let interface = self.program.interface();
        let is_rival = |parameter: &Parameter| {
            !matches!(argument, Argument::Numbers(_)) || (parameter.takes_values() && parameter.used)
        };
        interface.constant(name).is_some() && !interface.parameter(name).is_ok_and(is_rival)
    }

    /// Sorts what must be staged by parameter, and adds the rest to `arguments`.
    fn parts<'s>(&'s self, program: &Program, arguments: &mut Arguments<'s>) -> Result<Vec<Part<'s>>> {
        let interface = program.interface();
        let mut parts: Vec<Part<'s>> = Vec::new();
        let mut add = |name: &'s str, fill: &dyn Fn(&mut Part<'s>) -> bool| {
            let mut place = interface.resolve(name)?;
            place.field = place.field.filter(|_| interface.parameters()[place.parameter].fields.len() > 1);
            let is_alias =
                |part: &Part<'_>| interface.aliases(place.parameter).skip(1).any(|it| it == part.place.parameter);
            if parts.iter().any(is_alias) {
                return Err(ArgumentFault::Repeated.of(name));
            }
            let at = parts.iter().position(|part| part.place == place).unwrap_or_else(|| {
                parts.push(Part { name, place, input: None, output: None, value: None });
                parts.len() - 1
            });
            if fill(&mut parts[at]) { Ok(()) } else { Err::<_, Error>(ArgumentFault::Repeated.of(name)) }
        };
        for (name, argument) in self.arguments.named.iter().filter(|(name, argument)| !self.is_constant(name, argument))
        {
            match (interface.parameter(name)?.kind, argument) {
                (ParameterKind::Storage, Argument::Numbers(_) | Argument::Bytes(_)) => {
                    add(name, &|part| part.value.replace(argument).is_none())?;
                }
                _ => arguments.named.push((name, argument.clone())),
            }
        }
        for (name, array) in &self.inputs {
            match block::as_value(interface, name, array)? {
                Some(value) => arguments.named.push((name, value)),
                None => add(name, &|part| part.input.replace(array).is_none() && part.value.is_none())?,
            }
        }
        for (index, (name, shape)) in self.outputs.iter().enumerate() {
            add(name, &|part| part.output.replace((index, shape.as_deref())).is_none())?;
        }
        parts.sort_by_key(|part| (part.place.parameter, part.place.field));
        Ok(parts)
    }
}
