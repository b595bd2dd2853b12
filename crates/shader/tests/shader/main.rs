//! The shader tools, and through them the module reader.

mod compile;

use std::fs;
use std::path::{Path, PathBuf};

use drypoint_shader::{Error, Module, Options, Source};

/// Options that leave the user's cache alone.
fn options() -> Options {
    Options { cache: None, ..Options::default() }
}

/// Compiles a shader that must also be valid.
#[track_caller]
fn compiled(name: impl AsRef<Path>, text: &str, options: &Options) -> Module {
    let checked = drypoint_shader::compile(&Source::new(name.as_ref(), text), options)
        .and_then(|compiled| drypoint_shader::validate(&compiled.module, options.target_env).map(|()| compiled.module));
    checked.unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn compile_error(name: impl AsRef<Path>, text: &str, options: &Options) -> Error {
    drypoint_shader::compile(&Source::new(name.as_ref(), text), options).expect_err("the shader is faulty")
}

/// Writes a file under `folder`, and returns its path.
fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}
