//! The shader tools, and through them the module reader.

mod assembly;
mod cache;
mod compile;
mod diagnostics;
mod reader;
mod reflect;
mod source;
mod stats;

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

/// Assembles a module that must also be valid.
#[track_caller]
fn assembled(text: &str) -> Module {
    let checked = drypoint_shader::load("a.spvasm".as_ref(), text.as_bytes(), &options())
        .and_then(|loaded| drypoint_shader::validate(&loaded.module, None).map(|()| loaded.module));
    checked.unwrap_or_else(|error| panic!("{error}"))
}

/// A shader with something of everything, for the tests that need any large module.
const BUSY_FRAGMENT: &str = "#version 450
    layout(constant_id = 1) const int TAPS = 3;
    layout(set = 1, binding = 2) uniform sampler2D images[TAPS + 1];
    struct Light { vec3 direction; mat2x3 frame; };
    layout(binding = 0) uniform Scene { Light lights[2]; int mode; } scene;
    layout(binding = 1) buffer Counts { uint hits; float history[]; };
    layout(push_constant) uniform Push { float gain; };
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    vec3 shade(Light light, vec2 at) { return at.x > 0.5 && at.y > sin(gain) ? light.frame * at : light.direction; }
    void main() {
        vec4 sum = vec4(0);
        for (int i = 0; i < TAPS; i++) sum += texture(images[i], uv) * history[i];
        switch (scene.mode) { case 1: sum.xyz += shade(scene.lights[0], uv); case 7: atomicAdd(hits, 1); break;
        default: discard; }
        color = sum;
    }";
