//! Loads a module from any form: binary, assembly text, GLSL or WGSL.

use std::path::Path;

use crate::{Compiled, Error, Module, Options, Source, assemble, compile, compile_wgsl};

/// The form that an input has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// A binary module.
    Binary,
    /// SPIR-V assembly text.
    Assembly,
    /// GLSL.
    Glsl,
    /// WGSL.
    Wgsl,
}

impl InputKind {
    /// Detects the form from the magic number, then from the extensions `.spv`, `.wgsl` and `.spvasm`, then from the
    /// text.
    pub fn of(path: &Path, bytes: &[u8]) -> Self {
        let has_extension = |wanted| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        if drypoint_spirv::is_binary(bytes) || has_extension("spv") {
            Self::Binary
        } else if has_extension("wgsl") {
            Self::Wgsl
        } else if has_extension("spvasm") || matches!(text, [b';' | b'%', ..] | [b'O', b'p', b'A'..=b'Z', ..]) {
            Self::Assembly
        } else if has_wgsl_entry_point(text) {
            Self::Wgsl
        } else {
            Self::Glsl
        }
    }
}

/// GLSL has no `@` outside comments, and always has the word `void`.
fn has_wgsl_entry_point(text: &[u8]) -> bool {
    if !text.contains(&b'@') {
        return false;
    }
    let text = String::from_utf8_lossy(text);
    let has = |words: &[&str]| {
        let mut code = text.lines().map(|line| line.split("//").next().unwrap_or(line));
        code.any(|line| words.iter().any(|word| line.contains(word)))
    };
    has(&["@compute", "@fragment", "@vertex"]) && has(&["fn "]) && !has(&["#version", "void main"])
}

/// Reads, assembles or compiles the contents of a file, whichever its [`InputKind`] needs. It does not validate.
///
/// Of the options, `optimize` applies to every kind, `target_env` to text, and the rest to GLSL; see also
/// [`compile_wgsl`].
pub fn load(path: &Path, bytes: &[u8], options: &Options) -> Result<Compiled, Error> {
    let read = match InputKind::of(path, bytes) {
        InputKind::Glsl => return compile(&Source::from_bytes(path, bytes), options),
        InputKind::Wgsl => return compile_wgsl(&Source::from_bytes(path, bytes), options),
        InputKind::Assembly => Module::from_words(assemble(&Source::from_bytes(path, bytes), options.target_env)?),
        InputKind::Binary => Module::from_bytes(bytes),
    };
    let module = read.map_err(|cause| Error::Module { file: path.display().to_string(), cause })?;
    Compiled::new(module).optimized(options, false)
}
