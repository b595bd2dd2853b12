//! Running the scripts in `xtask/python` with Drypoint's package, freshly built.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cargo;

/// The interpreter of an environment that has the package and one dependency group of `pyproject.toml`.
pub fn interpreter(group: &str) -> Result<PathBuf> {
    cargo::build_python_module()?;
    let mut setup = Command::new(cargo::root().join("scripts/python-env"));
    let environment = output(setup.arg(group).env("CARGO_TARGET_DIR", cargo::target_folder()?))?;
    Ok(Path::new(environment.trim()).join("bin/python"))
}

/// The command that runs a script.
pub fn script(interpreter: &Path, name: &str) -> Command {
    let mut command = Command::new(interpreter);
    command.arg(cargo::root().join("xtask/python").join(name));
    command
}

/// What `command` prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
