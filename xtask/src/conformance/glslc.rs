//! `drypoint shader glslc` beside glslc: the same command lines must give the same exit status, version of SPIR-V,
//! reflection and dependency file.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use drypoint::shader::Module;
use serde_json::Value;
use xtask_report::Table;

use super::shaders::corpus;
use crate::cargo;

const FLAG_SETS: [&str; 3] = [
    "",
    "--target-env=vulkan1.3 -fauto-bind-uniforms -fauto-map-locations -fubo-binding-base 4 -O",
    "--target-env=opengl -fauto-bind-uniforms -fauto-map-locations -g -Werror",
];
/// Starting either compiler takes a hundred times as long as a shader.
const FILES_IN_A_RUN: usize = 100;
/// How the names start of the tests on which the two versions of SPIRV-Tools disagree under `-O`.
const OPTIMISERS_DIFFER: [&str; 8] = [
    // Invalid for Vulkan, which glslc refuses. Drypoint cannot tell that from too new, and warns.
    "spv.atomicFloat",
    "spv.float16Fetch.",
    "spv.floatFetch.",
    "spv.imageAtomic64.",
    "spv.longVectorBuiltins",
    // The older validator refuses these.
    "spv.computeShaderDerivativesNoLayout.",
    "spv.nonuniform.",
    // The older optimiser keeps two unused descriptors.
    "spv.ext.RayGenShader.",
];

#[derive(clap::Args)]
pub struct Args {
    /// Folders of shaders [default: the tests of glslang and of SPIRV-Cross]
    folders: Vec<PathBuf>,
    /// The reference compiler
    #[arg(long, default_value = "glslc")]
    glslc: PathBuf,
    /// The command to test [default: build it]
    #[arg(long, value_name = "PROGRAM")]
    drypoint: Option<PathBuf>,
    /// Take only every Nth shader
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
}

/// What a compiler made of one file.
#[derive(Clone, PartialEq)]
struct Made {
    /// It holds the module's version too.
    reflection: Value,
    has_names: bool,
    /// The words of the dependency file, whose order means nothing.
    dependencies: BTreeSet<String>,
}

pub fn run(args: Args) -> Result<()> {
    let drypoint = fs::canonicalize(args.drypoint.map_or_else(cargo::build_drypoint, Ok)?)?;
    let (scratch, mut names) = (tempfile::tempdir()?, HashSet::new());
    let folders = if args.folders.is_empty() { corpus::built_in()? } else { args.folders };
    let mut files = Vec::new();
    for folder in folders {
        files.extend(corpus::files(&fs::canonicalize(folder)?, scratch.path())?);
    }
    files.retain(|file| file.extension().is_some_and(|found| found != "spvasm") && names.insert(output_name(file)));
    let files: Vec<_> = files.into_iter().step_by(args.every.get()).collect();

    let (mut table, mut differences) =
        (Table::new(["flags", "both compile", "both refuse", "left unoptimised", "differ"]), 0);
    for flags in FLAG_SETS {
        let mut counts = [0; 4];
        for files in files.chunks(FILES_IN_A_RUN) {
            let ours = compile(&drypoint, &format!("shader glslc {flags}"), files)?;
            let theirs = compile(&args.glslc, flags, files)?;
            for ((file, ours), theirs) in files.iter().zip(ours).zip(theirs) {
                let difference = match (ours, theirs) {
                    (None, None) => Ok(1),
                    // Drypoint has warned that the module is too new for its optimiser, which strips names.
                    (Some(ours), Some(theirs))
                        if flags.ends_with("-O")
                            && ours.has_names
                            && ours.dependencies == theirs.dependencies
                            && ours.reflection["version"] == theirs.reflection["version"] =>
                    {
                        Ok(2)
                    }
                    (Some(ours), Some(theirs)) if ours == theirs => Ok(0),
                    (Some(ours), Some(theirs)) => Err(if ours.reflection == theirs.reflection {
                        "the dependencies differ"
                    } else {
                        "the reflections differ"
                    }),
                    (Some(_), None) => Err("only Drypoint compiles it"),
                    (None, Some(_)) => Err("only glslc compiles it"),
                };
                counts[difference.unwrap_or(3)] += 1;
                if let Err(what) = difference {
                    println!("{} with `{flags}`: {what}", file.display());
                    let name = file.file_name().unwrap_or_default().to_string_lossy();
                    let is_known = flags.ends_with("-O") && OPTIMISERS_DIFFER.iter().any(|it| name.starts_with(it));
                    differences += usize::from(!is_known);
                }
            }
        }
        table.row([flags.to_owned()].into_iter().chain(counts.map(|count| count.to_string())));
    }
    println!("{table}\nglslc: {differences} unexplained differences");
    ensure!(differences == 0, "the compilers differ");
    Ok(())
}

/// The name that glslc gives a file's module.
fn output_name(file: &Path) -> PathBuf {
    let name = Path::new(file.file_name().unwrap_or_default());
    let is_kept = |extension| ["vert", "tesc", "tese", "geom", "frag", "comp"].iter().any(|it| extension == *it);
    if name.extension().is_some_and(is_kept) { name.with_added_extension("spv") } else { name.with_extension("spv") }
}

fn compile(program: &Path, flags: &str, files: &[PathBuf]) -> Result<Vec<Option<Made>>> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(program);
    command
        .args(flags.split_whitespace())
        .args(["-c", "-MD"])
        .args(files)
        .current_dir(&folder)
        .env("DRYPOINT_CACHE_MB", "0");
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    let status = status.with_context(|| format!("cannot run {}: install conda-forge's shaderc", program.display()))?;
    // One shader that crashes the compiler must not count against the rest.
    if status.code().is_none() && files.len() > 1 {
        let (first, second) = files.split_at(files.len() / 2);
        return Ok([compile(program, flags, first)?, compile(program, flags, second)?].concat());
    }
    let made = |file: &PathBuf| {
        let output = folder.path().join(output_name(file));
        let module = Module::from_bytes(&fs::read(&output).ok()?).ok()?;
        let reflection = module.reflect().ok().and_then(|reflection| serde_json::to_value(reflection).ok());
        let rule = fs::read_to_string(output.with_added_extension("d")).unwrap_or_default();
        Some(Made {
            reflection: without_ids(reflection.unwrap_or_default()),
            has_names: module.entry_points().iter().any(|entry| module.name(entry.function).is_some()),
            dependencies: rule.split_whitespace().map(String::from).collect(),
        })
    };
    let made: Vec<Option<Made>> = files.iter().map(made).collect();
    ensure!(!status.success() || made.iter().any(Option::is_some), "{} succeeded and made nothing", program.display());
    ensure!(status.success() || made.iter().any(Option::is_none), "{} failed and made everything", program.display());
    Ok(made)
}

/// Ids depend on the order of debug strings, which means nothing.
fn without_ids(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().filter(|(key, _)| key != "id").map(|(key, field)| (key, without_ids(field))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_ids).collect(),
        other => other,
    }
}
