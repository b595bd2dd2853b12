//! The shader tools beside glslc and SPIRV-Tools, as commands; and reflection with statistics, in process.
//!
//! glslc has one thread, so a batch is shared among as many copies of it as Drypoint has cores, as a build system would.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use drypoint::shader::{self, Module, Options, Source, stage_of_path};
use drypoint::shader_files;
use drypoint_codecs::batch;
use xtask_report::{Goal, Table, median_time, milliseconds, race};

use crate::cargo;

const BATCH_FILES: usize = 300;
/// They make glslc do what Drypoint does by default.
const GLSLC_FLAGS: [&str; 4] = ["-c", "--target-env=vulkan1.1", "-fauto-bind-uniforms", "-fauto-map-locations"];

#[derive(clap::Args)]
pub struct Args {
    /// A folder of GLSL shaders. The first 300 that both compilers take are timed
    folder: PathBuf,
    /// The folder that holds glslc, spirv-dis, spirv-as, spirv-val and spirv-opt [default: from PATH]
    #[arg(long, value_name = "DIR")]
    tools: Option<PathBuf>,
    /// The command to time [default: build it]
    #[arg(long, value_name = "PROGRAM")]
    drypoint: Option<PathBuf>,
}

struct Bench {
    drypoint: PathBuf,
    tools: PathBuf,
    scratch: tempfile::TempDir,
}

pub fn run(args: Args) -> Result<()> {
    let drypoint = fs::canonicalize(args.drypoint.map_or_else(cargo::build_drypoint, Ok)?)?;
    let tools = args.tools.map(fs::canonicalize).transpose()?.unwrap_or_default();
    let bench = Bench { drypoint, tools, scratch: tempfile::tempdir()? };
    let files = bench.choose_files(&fs::canonicalize(&args.folder)?)?;
    let large = bench.scratch.path().join("large.spv");
    fs::write(&large, module_of(100_000)?.to_bytes())?;

    let mut table = Table::new(["job", "drypoint, ms", "peer", "peer, ms", "ratio"]);
    let mut goals = ["shader", "shader first compile", "shader tools"].map(Goal::new);
    let mut add = |goal: usize, job: String, peer: &str, [ours, theirs]: [f64; 2]| {
        table.row([job, milliseconds(ours), peer.into(), milliseconds(theirs), goals[goal].add(ours, theirs)]);
    };
    add(0, format!("compile {} shaders, empty cache", files.len()), "glslc -c", bench.compile(&files, Cache::Empty)?);
    add(1, "compile 1 shader, empty cache".into(), "glslc -c", bench.compile(&files[..1], Cache::Empty)?);
    for (ours, tool, theirs) in [
        ("dis large.spv -o large.spvasm", "spirv-dis", "large.spv -o peer.spvasm"),
        ("asm large.spvasm -o out.spv", "spirv-as", "--preserve-numeric-ids large.spvasm -o out.spv"),
        ("validate large.spv", "spirv-val", "large.spv"),
        ("opt large.spv -o out.spv", "spirv-opt", "-O large.spv -o out.spv"),
    ] {
        let times = race_commands(bench.ours(ours.split(' ')), vec![bench.peer(tool, theirs.split(' '))], |_| {})?;
        add(2, format!("{}, 100 KB", ours.split(' ').next().unwrap_or_default()), tool, times);
    }
    println!("{table}");
    // glslc has no cache, so these times have no ratio.
    for files in [&files[..1], &files] {
        let [ours, _] = bench.compile(files, Cache::Warm)?;
        println!("{} from the cache: {} ms", files.len(), milliseconds(ours));
    }
    let analysis = analyse()?;
    goals.iter().for_each(|goal| println!("{goal}"));
    println!("{analysis}");
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Cache {
    Empty,
    Warm,
}

impl Bench {
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.scratch.path()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    fn ours(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.command(&self.drypoint);
        command.env("DRYPOINT_CACHE_DIR", "cache").env_remove("DRYPOINT_CACHE_MB").arg("shader").args(arguments);
        command
    }

    fn peer(&self, tool: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.command(&self.tools.join(tool));
        command.args(arguments);
        command
    }

    /// Where glslc puts a file's module. Drypoint's has the same name, in the folder `out`.
    fn output_name(file: &Path) -> PathBuf {
        let name = Path::new(file.file_name().unwrap_or_default());
        if name.extension().is_some_and(|found| found == "glsl") {
            name.with_extension("spv")
        } else {
            name.with_added_extension("spv")
        }
    }

    fn choose_files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let options = Options { cache: None, ..Options::default() };
        let is_valid_glsl = |path: &PathBuf| {
            let source = Source::from_bytes(path, &fs::read(path).unwrap_or_default());
            shader::compile(&source, &options).is_ok_and(|compiled| shader::validate(&compiled.module, None).is_ok())
        };
        let mut names = HashSet::new();
        let found = batch::find(folder, |path| stage_of_path(path).is_some())?.into_iter();
        let mut files: Vec<_> = found
            .filter(is_valid_glsl)
            .filter(|path| names.insert(Self::output_name(path)))
            .take(2 * BATCH_FILES)
            .collect();
        self.peer("glslc", GLSLC_FLAGS)
            .args(&files)
            .status()
            .context("cannot run glslc: install conda-forge's shaderc, or give --tools")?;
        files.retain(|file| self.scratch.path().join(Self::output_name(file)).exists());
        files.truncate(BATCH_FILES);
        ensure!(!files.is_empty(), "{} holds no shader that both compilers take", folder.display());
        Ok(files)
    }

    fn compile(&self, files: &[PathBuf], cache: Cache) -> Result<[f64; 2]> {
        let mut ours = self.ours(["compile", "-o", "out/"]);
        ours.args(files);
        let scratch = self.scratch.path();
        let cores = std::thread::available_parallelism()?.get().min(files.len());
        let share = |first| {
            let mut glslc = self.peer("glslc", GLSLC_FLAGS);
            glslc.args(files.iter().skip(first).step_by(cores)).current_dir(scratch.join("peer"));
            glslc
        };
        let theirs = (0..cores).map(share).collect();
        // A first build has no cache and no old outputs. Renaming empties a folder in no time.
        let times = race_commands(ours, theirs, |is_ours| {
            for name in if is_ours { &["cache", "out"][..] } else { &["peer"] } {
                if cache == Cache::Empty {
                    _ = fs::rename(scratch.join(name), scratch.join(format!("old-{}", fastrand::u64(..))));
                }
                _ = fs::create_dir(scratch.join(name));
            }
        })?;
        for name in files.iter().map(|file| Self::output_name(file)) {
            let counts = |path: PathBuf| -> Result<_> {
                Ok(shader_files::load(&path, &Options::default())?.module.stats()?.module)
            };
            let [ours, theirs] = [counts(scratch.join("out").join(&name))?, counts(scratch.join("peer").join(&name))?]
                .map(|it| (it.alu, it.texture, it.branch));
            ensure!(ours == theirs, "the compilers give different code for {}", name.display());
        }
        Ok(times)
    }
}

/// The median times of our command, and of theirs side by side. All must succeed every time. `prepare` is told whether
/// ours is next.
fn race_commands(mut ours: Command, mut theirs: Vec<Command>, prepare: impl Fn(bool)) -> Result<[f64; 2]> {
    let succeed = |commands: &mut [Command], is_ours| {
        prepare(is_ours);
        let children: Vec<_> = commands.iter_mut().map(Command::spawn).collect();
        let statuses: Vec<_> = children.into_iter().map(|child| child?.wait()).collect();
        statuses.into_iter().all(|status| status.is_ok_and(|status| status.success()))
    };
    let (mut ours_ran, mut theirs_ran) = (true, true);
    let mut run_ours = || ours_ran &= succeed(std::slice::from_mut(&mut ours), true);
    let mut run_theirs = || theirs_ran &= succeed(&mut theirs, false);
    let times = race(Duration::from_secs(2), &mut [&mut run_ours, &mut run_theirs]);
    ensure!(ours_ran, "drypoint {} failed", ours.get_args().nth(1).unwrap_or_default().display());
    ensure!(theirs_ran, "{} failed", theirs[0].get_program().display());
    Ok([times[0], times[1]])
}

/// A fragment shader of at least `bytes`: one long function of loops, branches, samples and buffer accesses.
fn module_of(bytes: usize) -> Result<Module> {
    let with_steps = |steps: usize| -> Result<Module> {
        let mut body = String::new();
        for step in 0..steps {
            let slot = step % 16;
            writeln!(
                body,
                "for (int i = 0; i < count; i++) {{
                    vec4 texel = texture(images[{slot}], uv + weights[i].xy * {step}.5);
                    sum += texel.w > weights[{slot}].z ? normalize(turn * texel) : sum.wzyx * sin(texel.x);
                }}"
            )?;
        }
        let text = format!(
            "#version 450
            layout(binding = 0) uniform sampler2D images[16];
            layout(binding = 1) buffer Data {{ mat4 turn; int count; vec4 weights[]; }};
            in vec2 uv; out vec4 color;
            void main() {{ vec4 sum = vec4(0); {body} color = sum; }}"
        );
        Ok(shader::compile(&Source::new("large.frag", text), &Options { cache: None, ..Options::default() })?.module)
    };
    let [few, more] = [with_steps(16)?, with_steps(32)?].map(|module| size_of_val(module.words()));
    with_steps(bytes.div_ceil((more - few) / 16))
}

/// Times reading, reflecting and counting modules of growing size, and returns the goal's line.
fn analyse() -> Result<String> {
    let mut table = Table::new(["module", "KB", "read, reflect and count, ms", "ns a byte"]);
    let mut per_byte = Vec::new();
    let plain =
        [10_000, 100_000, 1_000_000, 10_000_000].into_iter().map(|bytes| Ok(("as compiled", module_of(bytes)?)));
    for case in plain.chain([module_of(150_000).and_then(|module| Ok(("optimised", shader::optimize(&module)?)))]) {
        let (label, module) = case?;
        let bytes = module.to_bytes();
        let work = || Module::from_bytes(&bytes).and_then(|module| Ok((module.reflect()?, module.stats()?)));
        let (reflection, stats) = work()?;
        ensure!(reflection.entry_points[0].bindings.len() == 2 && stats.module.texture > 0, "the analysis is wrong");
        let seconds = median_time(Duration::from_millis(300), || _ = std::hint::black_box(work()));
        per_byte.push(seconds / bytes.len() as f64);
        table.row([
            label.into(),
            (bytes.len() / 1000).to_string(),
            milliseconds(seconds),
            format!("{:.2}", seconds * 1e9 / bytes.len() as f64),
        ]);
    }
    println!("{table}");
    let (at_100_kb, growth) = (milliseconds(per_byte[1] * 100e3), per_byte[3] / per_byte[1]);
    Ok(format!("shader analysis: {at_100_kb} ms for 100 KB; a byte costs {growth:.2}x as much at 10 MB"))
}
