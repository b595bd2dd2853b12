//! Building the programs that a task runs: Drypoint, the packages in `xtask/peers`, and peers from crates.io.

use std::collections::HashMap;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// Cargo's target folder, which holds this program in its `release` folder.
pub fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("xtask is not in a target folder")?.into())
}

/// Runs `command`, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// Builds the `drypoint` command and returns its path.
pub fn build_drypoint() -> Result<PathBuf> {
    build(root(), "drypoint-cli", "drypoint")
}

/// Builds the workspace's libraries, its programs and some of its integration tests, which then share all their
/// dependencies. Returns the path of each program and test, by its name.
pub fn build_workspace(tests: &[&str]) -> Result<HashMap<String, PathBuf>> {
    let mut command = cargo("build");
    command.current_dir(root()).args(["--release", "--workspace", "--lib", "--bins"]);
    command.args(tests.iter().flat_map(|name| ["--test", name])).arg("--message-format=json-render-diagnostics");
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>().flatten();
    let program = |message: serde_json::Value| {
        Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
    };
    Ok(messages.filter_map(program).collect())
}

/// Builds the native module of the Python package, for `scripts/python-env` to install.
pub fn build_python_module() -> Result<()> {
    build(root(), "drypoint-py", "").map(drop)
}

/// Builds the package `name` of the workspace `xtask/peers` and returns the path of its program, of the same name.
pub fn build_peer(name: &str) -> Result<PathBuf> {
    build(&root().join("xtask/peers"), name, name)
}

/// Builds the package `name` of the workspace `xtask/peers` and runs it.
pub fn run_peer(name: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
    run(Command::new(build_peer(name)?).args(arguments))
}

/// Installs a program from crates.io into the target folder, unless it is there, and returns its path.
pub fn install(name: &str, version: &str) -> Result<PathBuf> {
    let folder = target_folder()?.join(format!("installed/{name}-{version}"));
    let program = executable(&folder.join("bin"), name);
    if !program.exists() {
        run(cargo("install").args([name, "--version", version, "--root"]).arg(&folder))?;
    }
    Ok(program)
}

/// The folder that holds the sources of one of the workspace's dependencies.
pub fn source_folder(package: &str) -> Result<PathBuf> {
    let output = cargo("metadata").current_dir(root()).args(["--format-version", "1"]).output()?;
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).context("cargo metadata failed")?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|found| found["name"] == package);
    let folder = found.and_then(|found| Path::new(found["manifest_path"].as_str()?).parent());
    Ok(folder.with_context(|| format!("{package} is not a dependency"))?.into())
}

fn build(workspace: &Path, package: &str, program: &str) -> Result<PathBuf> {
    let target = target_folder()?;
    run(cargo("build").current_dir(workspace).args(["--release", "--package", package, "--target-dir"]).arg(&target))?;
    Ok(executable(&target.join("release"), program))
}

fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.arg(subcommand);
    command
}

fn executable(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))
}
