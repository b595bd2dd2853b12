//! Lowered kernels: on CUDA beside the same kernels in CUDA C++, and on the interpreter with and without its sanitiser.

pub mod twin;
mod workloads;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use drypoint::device::{Api, Argument, Arguments, Buffer, Device, Grid, Kernel, Options, Program, TextureFormat};
use xtask_report::{Goal, Table, geomean, median_time, microseconds, milliseconds, race};

use twin::Twin;
use workloads::{Job, KERNELS, SCALAR_SAXPY, Scale, saxpy_in_vectors_of};

const BUDGET: Duration = Duration::from_millis(500);
/// Launches in one timing on the GPU, so that the host's part hides behind them.
const LAUNCHES: usize = 10;
const BINDINGS: [&str; 3] = ["0", "1", "2"];

#[derive(clap::Args)]
pub struct Args {
    /// The CUDA C++ twins, already built [default: build them with the nvcc on the path]
    #[arg(long, value_name = "DIR")]
    twins: Option<PathBuf>,
    /// Leave out the interpreter
    #[arg(long)]
    gpu_only: bool,
    /// Threads of the interpreter
    #[arg(long, default_value = "2")]
    threads: NonZeroUsize,
}

pub fn run(args: Args) -> Result<()> {
    let mut goal = Goal::new("lower");
    match Device::open("cuda") {
        // The stand-in for the driver cannot run what nvcc makes.
        Ok(device) if device.info().name.contains("stand-in") => {
            for kernel in &KERNELS {
                Loaded::new(&device, kernel.name, kernel.glsl, &(kernel.job)(Scale::Gpu))?;
            }
            eprintln!("skipped the CUDA C++ twins: {device} has only checked Drypoint's results");
        }
        Ok(device) => {
            let scratch = tempfile::tempdir()?;
            if args.twins.is_none() {
                twin::build_all(scratch.path())?;
            }
            on_cuda(&device, args.twins.as_deref().unwrap_or(scratch.path()), &mut goal)?;
        }
        Err(error) => eprintln!("skipped the GPU: {error}"),
    }
    println!("{goal}");
    if !args.gpu_only {
        println!("{}\n{}", on_interpreter(args.threads)?, blur(args.threads)?);
    }
    Ok(())
}

/// A job on a device.
struct Loaded<'a> {
    job: &'a Job,
    kernel: Kernel,
    buffers: Vec<Buffer>,
}

impl<'a> Loaded<'a> {
    /// Also runs it once, and checks the result.
    fn new(device: &Device, name: &str, glsl: &str, job: &'a Job) -> Result<Self> {
        let buffers = job.buffers.iter().map(|words| device.buffer_from(words)).collect::<Result<_, _>>()?;
        let loaded = Self { job, kernel: device.kernel(&Program::compute(glsl)?)?, buffers };
        loaded.check(name, || loaded.run(1))?;
        Ok(loaded)
    }

    fn check(&self, name: &str, run_once: impl FnOnce() -> Result<()>) -> Result<()> {
        let last = self.buffers.len() - 1;
        self.buffers[last].write(0, &self.job.buffers[last])?;
        run_once()?;
        ensure!((self.job.is_right)(&self.buffers[last].to_vec()?), "{name} gave a wrong result");
        Ok(())
    }

    fn run(&self, times: usize) -> Result<()> {
        let bound = BINDINGS.iter().zip(&self.buffers);
        let mut arguments = bound.fold(Arguments::new(), |all, (binding, buffer)| all.set(binding, buffer));
        if !self.job.constants.is_empty() {
            arguments = arguments.set("P", Argument::Bytes(bytemuck::cast_slice(&self.job.constants)));
        }
        (0..times).try_for_each(|_| self.kernel.run(Grid::groups(self.job.groups), &arguments))?;
        Ok(self.kernel.device().wait()?)
    }
}

fn on_cuda(device: &Device, twins: &Path, goal: &mut Goal) -> Result<()> {
    let mut table = Table::new([&device.info().name, "size", "Drypoint, us", "nvcc -O3, us", "ratio"]);
    for kernel in &KERNELS {
        let job = (kernel.job)(Scale::Gpu);
        let ours = Loaded::new(device, kernel.name, kernel.glsl, &job)?;
        let block = ours.kernel.program().interface().workgroup_size;
        let mut twin = Twin::load(&device.cuda()?, twins, kernel, &job, &ours.buffers, block)?;
        let mut run_twin = |times| (0..times).try_for_each(|_| twin.launch()).and_then(|()| twin.wait());
        ours.check(&format!("the twin of {}", kernel.name), || run_twin(1))?;
        let times = race(BUDGET, &mut [&mut || again(ours.run(LAUNCHES)), &mut || again(run_twin(LAUNCHES))]);
        let [our_time, twin_time] = [times[0], times[1]].map(|time| microseconds(time / LAUNCHES as f64));
        table.row([kernel.name.into(), job.size.clone(), our_time, twin_time, goal.add(times[0], times[1])]);
    }
    println!("{table}");
    Ok(())
}

/// Returns the closing lines.
fn on_interpreter(threads: NonZeroUsize) -> Result<String> {
    let open = |check| Device::open_with(Api::Cpu, &Options { threads: Some(threads), check, ..Options::default() });
    let (plain, checked) = (open(false)?, open(true)?);
    let mut table = Table::new([&format!("cpu, {threads} threads"), "size", "ms", "--check, ms", "cost"]);
    let scalar = std::iter::once(("saxpy, scalar", SCALAR_SAXPY, saxpy_in_vectors_of(1, Scale::Interpreter)));
    let (mut plain_times, mut costs) = (Vec::new(), Vec::new());
    for (name, glsl, job) in scalar.chain(KERNELS.iter().map(|it| (it.name, it.glsl, (it.job)(Scale::Interpreter)))) {
        let (plain, checked) = (Loaded::new(&plain, name, glsl, &job)?, Loaded::new(&checked, name, glsl, &job)?);
        let times = race(BUDGET, &mut [&mut || again(plain.run(1)), &mut || again(checked.run(1))]);
        let cost = times[1] / times[0];
        table.row([
            name.into(),
            job.size.clone(),
            milliseconds(times[0]),
            milliseconds(times[1]),
            format!("{cost:.1}x"),
        ]);
        plain_times.push(times[0]);
        costs.push(cost);
    }
    println!("{table}");
    let (saxpy, mean, worst) = (plain_times[0], geomean(&costs), costs.iter().copied().fold(0.0, f64::max));
    Ok(format!(
        "interpreter: saxpy over 16 million elements in {saxpy:.3} s\ncheck: costs geomean {mean:.2}x, worst {worst:.2}x"
    ))
}

/// Times the example's blur, which samples an image, on the interpreter. Returns the closing line.
fn blur(threads: NonZeroUsize) -> Result<String> {
    const SIZE: [u32; 2] = [1920, 1080];
    let device = Device::open_with(Api::Cpu, &Options { threads: Some(threads), ..Options::default() })?;
    let kernel = device.kernel(&Program::compute(include_str!("../../../../examples/kernels/blur.comp"))?)?;
    let [width, height] = SIZE.map(|length| length as usize);
    let mut random = fastrand::Rng::with_seed(1);
    let texels: Vec<_> = (0..4 * width * height).map(|_| random.u8(..)).collect();
    let (source, blurred) =
        (device.texture_from(TextureFormat::RGBA8, SIZE, &texels)?, device.texture(TextureFormat::RGBA8, SIZE)?);
    let arguments = Arguments::new().set("source", &source).set("blurred", &blurred);
    let run = || Ok(kernel.run(Grid::size([width, height]), &arguments)?);
    run()?;
    let (found, row) = (blurred.to_vec::<u8>()?, 4 * width);
    for at in (row + 4..texels.len() - row - 4).filter(|at| (4..row - 4).contains(&(at % row))) {
        let across = |at: usize| f32::from(texels[at - 4]) + 2.0 * f32::from(texels[at]) + f32::from(texels[at + 4]);
        let right = (across(at - row) + 2.0 * across(at) + across(at + row)) / 16.0;
        ensure!((f32::from(found[at]) - right).abs() < 0.6, "the blur gave a wrong result");
    }
    Ok(format!(
        "images: a blur of {width} x {height} through a sampler in {:.3} s",
        median_time(BUDGET, || again(run()))
    ))
}

fn again(outcome: Result<()>) {
    outcome.expect("this ran once already");
}
