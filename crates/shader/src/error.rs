//! Why a shader tool failed.

use std::fmt::Write;

use drypoint_spirv::spv::Capability;

use crate::{Client, Diagnostic, Language, Stage, TargetEnv};

/// The longest source text that is compiled, with all that it includes.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// Why a shader tool failed. `file` is a source's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("cannot compile {file} as a {stage} shader{}", render(diagnostics))]
    Compile { file: String, stage: Stage, diagnostics: Vec<Diagnostic> },
    #[error("cannot compile {file} as WGSL{}", render(diagnostics))]
    Wgsl { file: String, diagnostics: Vec<Diagnostic> },
    #[error("{file} is {language}, which Drypoint does not compile: pass the SPIR-V that `{command}` makes of it")]
    OtherLanguage { file: String, language: &'static str, command: &'static str },
    #[error("cannot assemble {file}{}", render(diagnostics))]
    Assemble { file: String, diagnostics: Vec<Diagnostic> },
    #[error("{file}: {cause}")]
    Module { file: String, cause: drypoint_spirv::Error },
    #[error("{file} is empty")]
    Empty { file: String },
    #[error(
        "{file} is neither SPIR-V nor UTF-8 text: line {line} holds a NUL byte, as binary files and UTF-16 text do"
    )]
    NotText { file: String, line: usize },
    #[error("{file} is longer than the limit of {} MiB of source text", MAX_SOURCE_BYTES >> 20)]
    TooLong { file: String },
    #[error("cannot tell the stage of {file}: give it an extension such as .frag or .comp.glsl, or name the stage")]
    UnknownStage { file: String },
    #[error("GLSL has no {stage} stage")]
    UnsupportedStage { stage: Stage },
    #[error("the {client} client cannot target {target_env}")]
    TargetMismatch { client: Client, target_env: TargetEnv },
    #[error("cannot define {name:?}: a definition is a macro's name and one line of text")]
    BadDefine { name: String },
    #[error("the module is not valid for {target_env}: {message}")]
    Invalid { target_env: TargetEnv, message: String },
    #[error("cannot validate the module: its capability {} is newer than the built-in SPIRV-Tools", capability_name(*capability))]
    TooNew { capability: u32 },
    #[error("cannot validate the module: {message}")]
    Validate { message: String },
    #[error("cannot disassemble the module: {message}")]
    Disassemble { message: String },
    #[error("cannot optimise the module: {message}")]
    Optimize { message: String },
    #[error("cannot decompile the module to {language}: {message}")]
    Decompile { language: Language, message: String },
}

impl Error {
    /// The diagnostics about the source text, if that is what failed.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::Compile { diagnostics, .. } | Self::Wgsl { diagnostics, .. } | Self::Assemble { diagnostics, .. } => {
                diagnostics
            }
            _ => &[],
        }
    }
}

pub(crate) fn capability_name(number: u32) -> String {
    Capability::from_u32(number).map_or(number.to_string(), |capability| format!("{capability:?}"))
}

fn render(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().fold(String::new(), |mut text, diagnostic| {
        let _ = write!(text, "\n\n{diagnostic}");
        text
    })
}
