//! One way in for a module in any form: binary, assembly text or GLSL.

use std::path::Path;

use crate::{Compiled, Error, Module, Options, Source, assemble, compile, optimize};

/// The form that an input has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// A binary module.
    Binary,
    /// SPIR-V assembly text.
    Assembly,
    /// GLSL.
    Glsl,
}

impl InputKind {
    /// Tells by the magic number, then the extensions `.spv` and `.spvasm`, then how the text starts.
    pub fn of(path: &Path, bytes: &[u8]) -> Self {
        let has_extension = |wanted| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        if drypoint_spirv::is_binary(bytes) || has_extension("spv") {
            Self::Binary
        } else if has_extension("spvasm") || matches!(text, [b';' | b'%', ..] | [b'O', b'p', b'A'..=b'Z', ..]) {
            Self::Assembly
        } else {
            Self::Glsl
        }
    }
}

/// Reads, assembles or compiles the contents of a file, whichever its [`InputKind`] needs. It does not validate.
///
/// Of the options, `optimize` applies to every kind, `target_env` to text, and the rest to GLSL.
pub fn load(path: &Path, bytes: &[u8], options: &Options) -> Result<Compiled, Error> {
    let read = match InputKind::of(path, bytes) {
        InputKind::Glsl => return compile(&Source::from_bytes(path, bytes), options),
        InputKind::Assembly => Module::from_words(assemble(&Source::from_bytes(path, bytes), options.target_env)?),
        InputKind::Binary => Module::from_bytes(bytes),
    };
    let module = read.map_err(|cause| Error::Module { file: path.display().to_string(), cause })?;
    let module = if options.optimize { optimize(&module)? } else { module };
    Ok(Compiled { module, warnings: Vec::new(), includes: Vec::new(), from_cache: false })
}
