//! Where the real shaders are.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use drypoint::shader::stage_of_path;
use drypoint_codecs::batch;

use crate::cargo;

/// The test shaders that come with the sources of two of Drypoint's dependencies.
pub fn built_in() -> Result<Vec<PathBuf>> {
    Ok(vec![
        cargo::source_folder("spirv-cross-sys")?.join("native/SPIRV-Cross"),
        cargo::source_folder("glslang-sys")?.join("native/glslang/Test"),
    ])
}

/// The shaders under `folder`. The compute shader of each piglit test is written to a file in `scratch`.
pub fn files(folder: &Path, scratch: &Path) -> Result<Vec<PathBuf>> {
    let has_extension = |path: &Path, wanted: &str| path.extension().is_some_and(|found| found == wanted);
    // SPIRV-Cross keeps its expected output, in three languages, under the same names as its input.
    let is_expected_output = |path: &Path| path.strip_prefix(folder).is_ok_and(|path| path.starts_with("reference"));
    let is_shader = |path: &Path| {
        stage_of_path(path).is_some() || has_extension(path, "spvasm") || has_extension(path, "shader_test")
    };
    let mut files = Vec::new();
    for path in batch::find(folder, |path| is_shader(path) && !is_expected_output(path))? {
        if !has_extension(&path, "shader_test") {
            files.push(path);
        } else if let Some(shader) = compute_shader(&String::from_utf8_lossy(&fs::read(&path)?)) {
            let name = path.file_stem().context("a test has no name")?.display();
            let extracted = scratch.join(format!("{name}.{}.comp", files.len()));
            fs::write(&extracted, shader)?;
            files.push(extracted);
        }
    }
    Ok(files)
}

/// The `[compute shader]` section of a piglit test, under the `#version` that its `[require]` section implies.
pub fn compute_shader(test: &str) -> Option<String> {
    let (_, rest) = test.split_once("[compute shader]\n")?;
    let shader = rest.split("\n[").next()?;
    if shader.contains("#version") {
        return Some(shader.into());
    }
    let requirement = test.lines().find(|line| line.starts_with("GLSL "))?;
    let profile = if requirement.starts_with("GLSL ES") { " es" } else { "" };
    Some(format!("#version {}{profile}\n{shader}\n", requirement.rsplit(' ').next()?.replace('.', "")))
}
