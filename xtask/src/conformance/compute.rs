//! piglit's compute tests of GLSL 4.30's and `ARB_gpu_shader_int64`'s operators and built-in functions.
//!
//! Each test sets uniforms, dispatches, and probes a colour that the shader stored in an image. Here the image becomes
//! a buffer, by two lines in place of its declaration; the rest of the shader is as piglit wrote it.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use drypoint::codecs::batch;
use drypoint::device::{Argument, Arguments, Buffer, Device, Grid, Kernel, Number, Program};
use xtask_report::Table;

use super::shaders::corpus::compute_shader;
use crate::cargo;

const SUITES: [&str; 2] = ["glsl-4.30", "arb_gpu_shader_int64"];
const PASS_MARK: f64 = 0.99;

const IMAGE: &str = "writeonly uniform image2D tex;";
const IMAGE_AS_BUFFER: &str =
    "buffer Image { vec4 texels[]; };\n#define imageStore(tex, at, colour) texels[at.x] = colour";
/// No test has a wider image, and all have one row.
const TEXELS: usize = 1024;
/// piglit's own, for an 8-bit image.
const TOLERANCE: f32 = 0.01;

#[derive(clap::Args)]
pub struct Args {
    /// An unpacked piglit, or its generated_tests [default: fetch Debian's package into the target folder]
    folder: Option<PathBuf>,
    /// The devices to test [default: cpu, and cuda if there is one]
    #[arg(long)]
    device: Vec<String>,
    /// Run only one test in this many
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Also assemble each test's PTX with this program
    #[arg(long, value_name = "PROGRAM")]
    ptxas: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let tests: Vec<_> = find(&args.folder.map_or_else(fetch, Ok)?)?.into_iter().step_by(args.every.get()).collect();
    let mut devices = args.device.iter().map(|name| Device::open(name)).collect::<Result<Vec<_>, _>>()?;
    if devices.is_empty() {
        devices.push(Device::open("cpu")?);
        devices.extend(Device::open("cuda").inspect_err(|error| eprintln!("skipped cuda: {error}")));
    }
    let mut judges: Vec<_> =
        devices.into_iter().map(Judge::Device).chain(args.ptxas.map(Judge::Ptxas)).map(|judge| (judge, 0)).collect();
    for path in &tests {
        let text = fs::read_to_string(path)?;
        let program = compile(&text);
        for (judge, passed) in &mut judges {
            match program.as_ref().map_err(|error| anyhow::anyhow!("{error:#}")).and_then(|it| judge.test(it, &text)) {
                Ok(()) => *passed += 1,
                Err(error) => {
                    println!("{} on {}: {error:#}", path.file_stem().unwrap_or_default().display(), judge.name())
                }
            }
        }
    }
    let mut table = Table::new(["", "passed", "of", "share"]);
    let share = |passed: usize| passed as f64 / tests.len() as f64;
    for (judge, passed) in &judges {
        table.row([
            judge.name(),
            passed.to_string(),
            tests.len().to_string(),
            format!("{:.1}%", 100.0 * share(*passed)),
        ]);
    }
    print!("{table}");
    ensure!(judges.iter().all(|(_, passed)| share(*passed) >= PASS_MARK), "fewer than 99% passed");
    Ok(())
}

/// Unpacks only the compute tests of Debian's package, which is 2 GB whole.
pub fn fetch() -> Result<PathBuf> {
    let folder = cargo::target_folder()?.join("installed/piglit");
    if !folder.exists() {
        let scratch = tempfile::tempdir_in(cargo::target_folder()?)?;
        let script = "apt-get download piglit && mkdir tests && \
            dpkg --fsys-tarfile piglit*.deb | tar -x -C tests --wildcards '*/generated_tests/*/cs-*.shader_test'";
        cargo::run(Command::new("sh").args(["-c", script]).current_dir(&scratch))
            .context("cannot fetch piglit; name its folder")?;
        fs::create_dir_all(folder.with_file_name(""))?;
        fs::rename(scratch.path().join("tests"), &folder)?;
    }
    Ok(folder)
}

fn find(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_test = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("cs-")
            && name.ends_with(".shader_test")
            && path.iter().any(|part| SUITES.iter().any(|suite| part == *suite))
    };
    let tests = batch::find(folder, is_test)?;
    ensure!(!tests.is_empty(), "{} holds none of piglit's compute tests", folder.display());
    Ok(tests)
}

fn compile(test: &str) -> Result<Program> {
    let shader = compute_shader(test).context("it has no compute shader")?;
    Ok(Program::compute(&shader.replace(IMAGE, IMAGE_AS_BUFFER))?)
}

enum Judge {
    Device(Device),
    Ptxas(PathBuf),
}

impl Judge {
    fn name(&self) -> String {
        match self {
            Self::Device(device) => device.info().id.to_string(),
            Self::Ptxas(_) => "ptxas".into(),
        }
    }

    fn test(&self, program: &Program, test: &str) -> Result<()> {
        match self {
            Self::Device(device) => {
                let image = device.buffer(TEXELS * size_of::<[f32; 4]>())?;
                let mut script =
                    Script { kernel: device.kernel(program)?, image, uniforms: BTreeMap::new(), probes: 0 };
                let lines = test.split_once("[test]\n").context("it has no [test] section")?.1.lines();
                lines.into_iter().try_for_each(|line| script.line(line).with_context(|| format!("`{line}`")))?;
                ensure!(script.probes > 0, "it probes nothing");
                Ok(())
            }
            Self::Ptxas(ptxas) => {
                let file = tempfile::NamedTempFile::new()?;
                fs::write(&file, program.ptx()?)?;
                cargo::run(
                    Command::new(ptxas).args(["-arch=sm_90", "-o", "/dev/null"]).arg(file.path()).stdout(Stdio::null()),
                )
            }
        }
    }
}

/// The state of a test's `[test]` section.
struct Script<'a> {
    kernel: Kernel,
    image: Buffer,
    uniforms: BTreeMap<&'a str, Vec<Number>>,
    probes: usize,
}

impl<'a> Script<'a> {
    fn line(&mut self, line: &'a str) -> Result<()> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["clear" | "texture" | "image" | "fb", ..] | ["uniform", "int", "tex", _] => {}
            ["uniform", _, name, ref values @ ..] => {
                let numbers = values.iter().map(|value| value.parse().ok().context("a value is not a number"));
                self.uniforms.insert(name, numbers.collect::<Result<_>>()?);
            }
            ["compute", x, y, z] => {
                let image = Arguments::new().set("texels", &self.image);
                let arguments = self
                    .uniforms
                    .iter()
                    .fold(image, |all, (name, numbers)| all.set(name, Argument::Numbers(numbers.clone())));
                // So that a probe cannot pass on what an earlier dispatch wrote, or on zeros.
                self.image.write(0, &[[f32::NAN; 4]; TEXELS])?;
                self.kernel.run(Grid::groups([x.parse()?, y.parse()?, z.parse()?]), &arguments)?;
            }
            ["probe", "rgb", x, "0", ref colour @ ..] => {
                let mut found = [0f32; 4];
                self.image.read(x.parse::<usize>()? * size_of_val(&found), &mut found)?;
                for (found_channel, expected) in found.iter().zip(colour) {
                    ensure!((found_channel - expected.parse::<f32>()?).abs() <= TOLERANCE, "found {found:?}");
                }
                self.probes += 1;
            }
            _ => bail!("the command is unknown"),
        }
        Ok(())
    }
}
