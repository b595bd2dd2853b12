//! glslangValidator's verdict on the shaders that gave Drypoint no valid module.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use drypoint::shader::{self, Module};

use super::check::VULKAN;
use super::{Count, Report};

pub struct Reference {
    program: PathBuf,
    output: PathBuf,
}

impl Reference {
    pub fn new(program: PathBuf, scratch: &Path) -> Result<Self> {
        let help =
            || format!("cannot run {}: install conda-forge's glslang, or name it with --glslang", program.display());
        Command::new(&program).arg("--version").output().with_context(help)?;
        Ok(Self { program, output: scratch.join("reference.spv") })
    }

    fn command(&self, vulkan: bool) -> Command {
        let mut command = Command::new(&self.program);
        if vulkan {
            command.args(["-V", "--target-env", &VULKAN.to_string()]);
        } else {
            command.arg("-G");
        }
        command.args(["--auto-map-bindings", "--auto-map-locations", "-o"]).arg(&self.output);
        command
    }

    /// Turns each doubt into a count, or into a failure if the reference does better.
    pub fn settle(&self, files: &[PathBuf], reports: &mut [Report]) -> Result<()> {
        for vulkan in [true, false] {
            let in_doubt = |report: &Report| report.doubts.iter().any(|doubt| doubt.vulkan == vulkan);
            let doubted: Vec<&Path> = files
                .iter()
                .zip(&*reports)
                .filter(|(_, report)| in_doubt(report))
                .map(|(file, _)| file.as_path())
                .collect();
            let unparsed = self.unparsed(&doubted, vulkan)?;
            for (file, Report { counts, failures, doubts, .. }) in files.iter().zip(&mut *reports) {
                let Some(doubt) = doubts.iter().find(|doubt| doubt.vulkan == vulkan) else { continue };
                let compiles =
                    !unparsed.contains(file.as_path()) && self.command(vulkan).arg(file).output()?.status.success();
                let is_valid = compiles
                    && Module::from_bytes(&fs::read(&self.output)?)
                        .is_ok_and(|module| shader::validate(&module, None).is_ok());
                match (doubt.compiled, compiles) {
                    (false, false) => counts.push(Count::RefusedByBothCompilers),
                    (true, false) => counts.push(Count::InvalidAndRefusedByGlslangValidator),
                    (true, true) if !is_valid => counts.push(Count::InvalidFromBothCompilers),
                    _ => failures.push(format!(
                        "glslangValidator {} does better: {}",
                        if vulkan { "-V" } else { "-G" },
                        doubt.error
                    )),
                }
            }
        }
        Ok(())
    }

    /// Most of the files that do not parse. Starting the program takes a hundred times as long as parsing a file, and
    /// given many it prints each one's name and then its errors.
    fn unparsed<'f>(&self, files: &[&'f Path], vulkan: bool) -> Result<HashSet<&'f Path>> {
        const FILES_IN_A_RUN: usize = 200;
        let mut unparsed = HashSet::new();
        for files in files.chunks(FILES_IN_A_RUN) {
            let log = String::from_utf8_lossy(&self.command(vulkan).args(files).output()?.stdout).into_owned();
            let mut current = None;
            for line in log.lines() {
                current = files.iter().find(|file| file.as_os_str() == line).or(current);
                unparsed.extend(current.filter(|_| line.ends_with("No code generated.")));
            }
        }
        Ok(unparsed)
    }
}
