//! `drypoint run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use drypoint::device::{
    self, Api, Argument, Arguments, Grid, Job, Number, Options, Outcome, Printer, Selector, Suppression,
    TextureSampling,
};
use drypoint::kernel_files;
use drypoint::scene::Cancel;
use drypoint_codecs::file;

use crate::Globals;
use crate::draw::values::seconds;
use crate::exit::{self, UsageError};
use crate::shader::input::{self, CompileFlags};

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("grid").required(true).args(["size", "groups"]))]
#[command(after_help = "NAME is a block, its instance or a member, a texture, a uniform, a push constant, a \
    specialisation constant, a fragment kernel's output, or a binding's number.\n\n\
    Example: drypoint run saxpy.comp --set a=2 --in x=x.npy --in y=y.npy --out y=result.npy --size 1000")]
pub struct Args {
    /// A .comp, .frag, .wgsl, .spv or .spvasm file; `-` is standard input
    kernel: PathBuf,
    /// Give an array from an NPY or PNG file, or raw bytes from a .bin or .raw file
    #[arg(long = "in", value_name = "NAME=FILE", value_parser = parse_input)]
    inputs: Vec<(String, PathBuf)>,
    /// Write an array to an .npy, .png, .bin or .raw file; SHAPE is such as 3x4, rows first
    #[arg(long = "out", value_name = "NAME=FILE[:SHAPE]", value_parser = parse_output)]
    outputs: Vec<Output>,
    /// Give a number, true or false, or several with commas between
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_value)]
    values: Vec<(String, Vec<Number>)>,
    /// Invocations, rounded up to whole groups; for a fragment kernel, output texels
    #[arg(long, value_name = "X[,Y,Z]", value_parser = |text: &str| parse_grid(text, false))]
    size: Option<Grid>,
    /// Workgroups
    #[arg(long, value_name = "X[,Y,Z]", value_parser = |text: &str| parse_grid(text, true))]
    groups: Option<Grid>,
    /// auto, cpu, cuda, vulkan, gl or gles, with an optional :INDEX
    #[arg(long, env = "DRYPOINT_DEVICE", default_value = "auto")]
    device: Selector,
    /// The kernel to run, in a module that has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// What texture() gives between texels
    #[arg(long, default_value = "linear", value_parser = ["linear", "nearest"])]
    filter: String,
    /// What texture() gives beyond the edges
    #[arg(long, default_value = "clamp", value_parser = ["clamp", "repeat", "mirror"])]
    wrap: String,
    /// Report the time of each stage; the kernel's is by the device's clock
    #[arg(long)]
    time: bool,
    /// Run on cpu, and fail on indices out of range, data races, unwritten shared memory or divergent barriers
    #[arg(long)]
    check: bool,
    /// Let faults pass: a kind (out-of-range, data-race, uninitialised, divergent-barrier), [FILE:]LINE, or KIND:[FILE:]LINE
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires = "check")]
    suppress: Vec<Suppression>,
    /// Run on cpu, with subgroups of this many invocations [default: 32]
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["4", "8", "16", "32", "64"]).try_map(|size| size.parse::<u32>()))]
    subgroup_size: Option<u32>,
    /// On cpu, the steps after which a workgroup counts as endless [default: 10000000000; with --check 1000000000]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// On cpu, give up on the kernel after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Run under Vulkan's validation layer or OpenGL's debug output, and fail if it reports anything
    #[arg(long)]
    validate: bool,
    #[command(flatten)]
    flags: CompileFlags,
}

#[derive(Clone)]
struct Output {
    name: String,
    path: PathBuf,
    shape: Option<Vec<usize>>,
}

fn split_name(text: &str) -> Result<(String, &str), &'static str> {
    let parts = text.split_once('=').filter(|(name, rest)| !name.is_empty() && !rest.is_empty());
    parts.map(|(name, rest)| (name.into(), rest)).ok_or("expected a name, then `=`, then what it is given")
}

fn parse_input(text: &str) -> Result<(String, PathBuf), &'static str> {
    split_name(text).map(|(name, path)| (name, path.into()))
}

fn parse_output(text: &str) -> Result<Output, &'static str> {
    let (name, rest) = split_name(text)?;
    let lengths = |shape: &str| shape.split(['x', 'X', ',']).map(|length| length.parse().ok()).collect::<Option<_>>();
    let shaped = rest.rsplit_once(':').and_then(|(path, shape)| Some((path, Some(lengths(shape)?))));
    let (path, shape) = shaped.unwrap_or((rest, None));
    let path = Path::new(path);
    let is_known = kernel_files::is_png(path) || kernel_files::is_raw(path);
    match is_known || path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("npy")) {
        true => Ok(Output { name, path: path.into(), shape }),
        false => Err("expected a file that ends in .npy, .png, .bin or .raw, and then perhaps a shape such as :3x4"),
    }
}

fn parse_value(text: &str) -> Result<(String, Vec<Number>), String> {
    let (name, list) = split_name(text)?;
    let parse = |number: &str| number.trim().parse().map_err(|_| format!("`{number}` is not a number, true or false"));
    Ok((name, list.split(',').map(parse).collect::<Result<_, _>>()?))
}

fn parse_grid(text: &str, in_groups: bool) -> Result<Grid, String> {
    let parse = |count: &str| count.trim().parse().map_err(|error| format!("`{count}` is not a count: {error}"));
    let counts = text.split([',', 'x']).map(parse).collect::<Result<Vec<_>, _>>()?;
    Grid::from_slice(&counts, in_groups).map_err(|error| error.to_string())
}

impl Args {
    /// Refuses files that would be read or written twice.
    fn check_files(&self) -> Result<(), UsageError> {
        let read = [&self.kernel].into_iter().chain(self.inputs.iter().map(|(_, path)| path));
        if read.filter(|path| file::is_standard_stream(path)).count() > 1 {
            return Err(UsageError("standard input can be read only once".into()));
        }
        let places: Vec<_> =
            self.outputs.iter().map(|it| std::path::absolute(&it.path).unwrap_or(it.path.clone())).collect();
        match (1..places.len()).find(|&at| places[..at].contains(&places[at])) {
            Some(at) => Err(UsageError(format!("two outputs would be written to {}", self.outputs[at].path.display()))),
            None => Ok(()),
        }
    }

    /// `--check` and `--subgroup-size` imply the interpreter whatever the environment says, and contradict any other `--device`.
    fn selector(&self) -> Result<Selector, UsageError> {
        let is_default = || std::env::var("DRYPOINT_DEVICE").is_ok_and(|name| name.parse().ok() == Some(self.device));
        let flag = self.check.then_some("--check").or(self.subgroup_size.map(|_| "--subgroup-size"));
        match (self.device, flag) {
            (Selector::Device(id), Some(flag)) if id.api != Api::Cpu && !is_default() => {
                Err(UsageError(format!("{flag} runs on cpu, and cannot run on {}", id.api)))
            }
            (_, Some(_)) => Ok(Api::Cpu.into()),
            (named, None) => Ok(named),
        }
    }

    fn arguments(&self) -> Arguments<'_> {
        let sampling = TextureSampling::named(&self.filter, &self.wrap).expect("the names have been checked");
        let mut sampled = Arguments::new().sampling(sampling);
        if let Some(timeout) = self.timeout {
            sampled = sampled.cancel(&Cancel::new().with_timeout(timeout));
        }
        self.values.iter().fold(sampled, |all, (name, numbers)| all.set(name, Argument::Numbers(numbers.clone())))
    }
}

pub fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    args.check_files()?;
    // Faults are reported by line, and the optimiser would delete some of them.
    let mut compiling = args.flags.options()?;
    compiling.optimize &= !args.check;
    compiling.debug_info |= !compiling.optimize;
    let program = input::load_kernel(&args.kernel, &compiling, args.entry.as_deref())?;

    let grid = args.size.or(args.groups).expect("clap requires a grid");
    let mut job = Job::new(&program, grid).arguments(args.arguments()).timed(args.time);
    for (name, path) in &args.inputs {
        job = job.input(name, kernel_files::read_array(path, program.interface().parameter(name)?)?);
    }
    for Output { name, shape, .. } in &args.outputs {
        job = job.output(name, shape.clone());
    }
    let options = Options {
        threads: globals.threads(),
        validate: args.validate,
        check: args.check,
        suppress: args.suppress.clone(),
        subgroup_size: args.subgroup_size,
        printer: Some(Printer::new(|line| exit::message(line))),
        step_limit: args.max_steps,
        ..Options::default()
    };
    let Outcome { device, outputs, timings, .. } = match job.run(args.selector()?, &options) {
        Err(device::Error::Run(faults)) => {
            faults.to_string().lines().for_each(|fault| exit::message(format_args!("error: {fault}")));
            return Err(exit::AlreadyReported.into());
        }
        outcome => outcome?,
    };

    if globals.verbose || args.time {
        exit::message(format_args!("device: {device}"));
    }
    if args.time {
        let device::Timings { open, build, upload, run, download } = timings;
        for (stage, time) in
            [("open", open), ("build", build), ("upload", upload), ("kernel", run), ("download", download)]
        {
            exit::message(format_args!("{stage:>8}: {:9.3} ms", time.as_secs_f64() * 1e3));
        }
    }
    if let Some(warning) = device.warning_for(&program)? {
        exit::message(format_args!("warning: {warning}"));
    }
    drop(device);
    let messages = device::validation_messages();
    anyhow::ensure!(messages.is_empty(), "the driver's validation reported:\n{}", messages.join("\n"));
    Ok(kernel_files::write_arrays(args.outputs.iter().map(|output| output.path.as_path()).zip(outputs))?)
}
