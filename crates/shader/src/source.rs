//! Source text, with byte order marks and line endings normalised.

use std::path::{Path, PathBuf};

use crate::Error;

/// GLSL or assembly text with a name, and without a byte order mark.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    /// `path` need not exist. It names the source in messages, its extension gives the stage, and `#include` looks in
    /// its folder first.
    pub fn new(path: impl Into<PathBuf>, text: impl AsRef<str>) -> Self {
        let source = Self { path: path.into(), text: text.as_ref().trim_start_matches('\u{feff}').into() };
        // In a file whose lines end in `\n`, a `\r` may be part of a string in assembly text.
        let ends_lines_with_return = source.text.matches(['\r', '\n']).next() == Some("\r");
        if ends_lines_with_return { source.without_returns() } else { source }
    }

    /// With every line ended by `\n` alone.
    pub(crate) fn without_returns(self) -> Self {
        if self.text.contains('\r') {
            Self { text: self.text.replace("\r\n", "\n").replace('\r', "\n"), ..self }
        } else {
            self
        }
    }

    /// Reads UTF-8. Other bytes are replaced, which does no harm in a comment.
    pub fn from_bytes(path: impl Into<PathBuf>, bytes: &[u8]) -> Self {
        Self::new(path, String::from_utf8_lossy(bytes))
    }

    /// The source's name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The source's text.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The C libraries would take a NUL for the end of the text.
    pub(crate) fn check_is_text(&self) -> Result<(), Error> {
        match self.text.find('\0') {
            Some(at) => Err(Error::NotText { file: self.name(), line: self.text[..=at].lines().count() }),
            None if self.text.trim().is_empty() => Err(Error::Empty { file: self.name() }),
            None => Ok(()),
        }
    }

    /// Rejects HLSL and Slang by their extensions. If the text `has_failed` to compile as GLSL, it also looks for
    /// HLSL's keywords.
    pub(crate) fn refuse_other_language(&self, has_failed: bool) -> Result<(), Error> {
        const HLSL_WORDS: [&str; 5] =
            ["[numthreads(", "SV_DispatchThreadID", "RWStructuredBuffer<", "SV_Target", "SV_Position"];
        let extension = self.path().extension().unwrap_or_default().to_ascii_lowercase();
        let looks_like_hlsl =
            || !self.text().contains("#version") && HLSL_WORDS.iter().any(|word| self.text().contains(word));
        let (language, command) = match extension.to_str() {
            Some("slang") => ("Slang", "slangc -target spirv"),
            Some("hlsl" | "hlsli") => ("HLSL", "dxc -spirv"),
            _ if has_failed && looks_like_hlsl() => ("HLSL", "dxc -spirv"),
            _ => return Ok(()),
        };
        Err(Error::OtherLanguage { file: self.name(), language, command })
    }
}
