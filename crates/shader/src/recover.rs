//! Recovers a module's source: the original if it is embedded, and otherwise a decompilation.

use drypoint_spirv::EmbeddedFile;
use drypoint_spirv::spv::SourceLanguage;
use serde::Serialize;

use crate::{DecompileOptions, Error, Language, Module, decompile};

/// Source text for a module. The field names are the JSON keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Recovered {
    /// The text.
    pub source: String,
    /// In lower case: `glsl`, `essl`, `hlsl` or `msl`, or for an original whatever the module says, such as `slang`.
    pub language: String,
    /// Whether SPIRV-Cross wrote the text.
    pub decompiled: bool,
    /// The file name, if the source is the original.
    pub file: Option<String>,
    /// The other embedded files: what an original includes.
    pub includes: Vec<EmbeddedFile>,
}

impl Recovered {
    /// Decompiles a module, whether or not its source is embedded. By default the language and version are the
    /// module's own, or GLSL if it came from any other language.
    pub fn by_decompiling(
        module: &Module,
        language: Option<Language>,
        entry_point: Option<&str>,
    ) -> Result<Self, Error> {
        let own = own_language(module);
        let language = language.or(own.map(|(own, _)| own)).unwrap_or_default();
        let version = own.filter(|&(own, version)| own == language && version != 0).map(|(_, version)| version);
        // Vulkan's GLSL starts at 1.40 and its ESSL at 3.10.
        let oldest_for_vulkan = if language == Language::Essl { 310 } else { 140 };
        let for_opengl = version.is_some_and(|version| version < oldest_for_vulkan);
        let options = DecompileOptions { language, version, for_opengl, entry_point: entry_point.map(Into::into) };
        let source = decompile(module, &options)?;
        Ok(Self { source, language: language.to_string(), decompiled: true, file: None, includes: Vec::new() })
    }
}

fn own_language(module: &Module) -> Option<(Language, u32)> {
    match module.source_language()? {
        (SourceLanguage::GLSL, version) => Some((Language::Glsl, version)),
        (SourceLanguage::ESSL, version) => Some((Language::Essl, version)),
        (SourceLanguage::HLSL, version) => Some((Language::Hlsl, version)),
        _ => None,
    }
}

/// The embedded source, if there is one and `language` is its own or `None`; else [`Recovered::by_decompiling`].
pub fn recover_source(
    module: &Module,
    language: Option<Language>,
    entry_point: Option<&str>,
) -> Result<Recovered, Error> {
    let mut files = module.embedded_files();
    if files.is_empty() || language.is_some_and(|wanted| own_language(module).is_none_or(|(own, _)| own != wanted)) {
        return Recovered::by_decompiling(module, language, entry_point);
    }
    let EmbeddedFile { name, source } = files.remove(0);
    let language = module.source_language().map_or(SourceLanguage::Unknown, |(language, _)| language);
    let language = format!("{language:?}").to_lowercase();
    Ok(Recovered { source, language, decompiled: false, file: Some(name), includes: files })
}
