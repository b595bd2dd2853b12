//! Decompiles SPIR-V to a shading language, with SPIRV-Cross.

use serde::{Deserialize, Serialize};
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::compile::hlsl::HlslShaderModel;
use spirv_cross2::compile::msl::MslVersion;
use spirv_cross2::compile::{CompilableTarget, glsl};
use spirv_cross2::spirv::Decoration;
use spirv_cross2::targets::{Glsl, Hlsl, Msl};
use spirv_cross2::{Compiler, SpirvCrossError};

use crate::isolate::{CallSettings, Task};
use crate::{Error, Language, Module, validate};

/// The options of [`decompile`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DecompileOptions {
    /// The language.
    pub language: Language,
    /// The language version times 100: 450 is GLSL 4.50, and 510 is shader model 5.1. A version that does not exist is
    /// rounded up. The default is GLSL 4.60, ESSL 3.20, shader model 6.2 or Metal 3.
    pub version: Option<u32>,
    /// Write GLSL or ESSL for an OpenGL driver instead of for Vulkan: no sets, push constants as a uniform
    /// struct, each image combined with its samplers, only the variables that the entry point uses, and high precision.
    pub for_opengl: bool,
    /// The entry point's name. The default is the module's first.
    pub entry_point: Option<String>,
}

const GLSL_VERSIONS: [(u32, GlslVersion); 13] = [
    (110, GlslVersion::Glsl110),
    (120, GlslVersion::Glsl120),
    (130, GlslVersion::Glsl130),
    (140, GlslVersion::Glsl140),
    (150, GlslVersion::Glsl150),
    (330, GlslVersion::Glsl330),
    (400, GlslVersion::Glsl400),
    (410, GlslVersion::Glsl410),
    (420, GlslVersion::Glsl420),
    (430, GlslVersion::Glsl430),
    (440, GlslVersion::Glsl440),
    (450, GlslVersion::Glsl450),
    (460, GlslVersion::Glsl460),
];

const ESSL_VERSIONS: [(u32, GlslVersion); 4] = [
    (100, GlslVersion::Glsl100Es),
    (300, GlslVersion::Glsl300Es),
    (310, GlslVersion::Glsl310Es),
    (320, GlslVersion::Glsl320Es),
];

const SHADER_MODELS: [(u32, HlslShaderModel); 14] = [
    (300, HlslShaderModel::ShaderModel3_0),
    (400, HlslShaderModel::ShaderModel4_0),
    (410, HlslShaderModel::ShaderModel4_1),
    (500, HlslShaderModel::ShaderModel5_0),
    (510, HlslShaderModel::ShaderModel5_1),
    (600, HlslShaderModel::ShaderModel6_0),
    (610, HlslShaderModel::ShaderModel6_1),
    (620, HlslShaderModel::ShaderModel6_2),
    (630, HlslShaderModel::ShaderModel6_3),
    (640, HlslShaderModel::ShaderModel6_4),
    (650, HlslShaderModel::ShaderModel6_5),
    (660, HlslShaderModel::ShaderModel6_6),
    (670, HlslShaderModel::ShaderModel6_7),
    (680, HlslShaderModel::ShaderModel6_8),
];

/// The oldest version in `table` that is at least `wanted`, else the newest.
fn at_least<T: Copy>(table: &[(u32, T)], wanted: u32) -> T {
    table[table.partition_point(|&(version, _)| version < wanted).min(table.len() - 1)].1
}

/// Validates a module and decompiles one entry point.
pub fn decompile(module: &Module, options: &DecompileOptions) -> Result<String, Error> {
    validate(module, None)?;
    let input = (module.words().to_vec(), options.clone());
    let outcome = DECOMPILE.run(CallSettings::for_module(module.words()), input);
    let text = outcome.unwrap_or_else(|fault| Err(fault.of_the_library()));
    text.map_err(|message| Error::Decompile { language: options.language, message })
}

pub(crate) static DECOMPILE: Task<(Vec<u32>, DecompileOptions), Result<String, String>> =
    Task::new("decompile", |(words, options), _| to_text(&words, &options).map_err(describe));

fn to_text(words: &[u32], options: &DecompileOptions) -> CrossResult<String> {
    match options.language {
        Language::Glsl => to_glsl(words, options, at_least(&GLSL_VERSIONS, options.version.unwrap_or(460))),
        Language::Essl => to_glsl(words, options, at_least(&ESSL_VERSIONS, options.version.unwrap_or(320))),
        Language::Hlsl => to_hlsl(words, options, options.version.unwrap_or(620)),
        Language::Msl => to_msl(words, options, options.version.unwrap_or(300)),
    }
}

/// Formats an error. The wrapper's own message would call a module invalid when it only cannot be expressed in the
/// language.
fn describe(error: SpirvCrossError) -> String {
    match error {
        SpirvCrossError::InvalidSpirv(message)
        | SpirvCrossError::UnsupportedSpirv(message)
        | SpirvCrossError::InvalidArgument(message) => message,
        other => other.to_string(),
    }
}

type CrossResult<T> = Result<T, SpirvCrossError>;

fn open<T: CompilableTarget>(words: &[u32], options: &DecompileOptions) -> CrossResult<Compiler<T>> {
    let mut compiler = Compiler::<T>::new(spirv_cross2::Module::from_words(words))?;
    if let Some(name) = options.entry_point.as_deref() {
        let found = compiler.entry_points()?.find(|entry_point| entry_point.name == name);
        let missing = || SpirvCrossError::InvalidArgument(format!("it has no entry point {name:?}"));
        compiler.set_entry_point(name, found.ok_or_else(missing)?.execution_model)?;
    }
    Ok(compiler)
}

fn to_glsl(words: &[u32], options: &DecompileOptions, version: GlslVersion) -> CrossResult<String> {
    let mut compiler = open::<Glsl>(words, options)?;
    let mut settings = Glsl::options();
    settings.version = version;
    settings.vulkan_semantics = !options.for_opengl;
    if options.for_opengl {
        settings.enable_420pack_extension = options.version.is_none_or(|version| version >= 420);
        prepare_for_opengl(&mut compiler, &mut settings)?;
    }
    Ok(compiler.compile(&settings)?.to_string())
}

/// Each pair of an image and a sampler takes the image's name and binding.
fn prepare_for_opengl(compiler: &mut Compiler<Glsl>, settings: &mut glsl::CompilerOptions) -> CrossResult<()> {
    settings.es_default_float_precision_highp = true;
    settings.support_nonzero_base_instance = false;
    let proof = compiler.create_dummy_sampler_for_combined_images()?;
    compiler.set_enabled_interface_variables(compiler.active_interface_variables()?)?;
    compiler.build_combined_image_samplers(proof)?;
    for pair in compiler.combined_image_samplers()? {
        if let Some(name) = compiler.name(pair.image_id)?.map(|name| name.to_string()) {
            compiler.set_name(pair.combined_id, name)?;
        }
        let binding = compiler.decoration(pair.image_id, Decoration::Binding)?.and_then(|value| value.as_literal());
        compiler.set_decoration(pair.combined_id, Decoration::Binding, binding)?;
    }
    Ok(())
}

fn to_hlsl(words: &[u32], options: &DecompileOptions, version: u32) -> CrossResult<String> {
    const FIRST_WITH_16_BIT_TYPES: u32 = 620;
    let mut settings = Hlsl::options();
    settings.shader_model = at_least(&SHADER_MODELS, version);
    settings.enable_16bit_types = version >= FIRST_WITH_16_BIT_TYPES;
    settings.point_size_compat = true;
    settings.point_coord_compat = true;
    let mut compiler = open::<Hlsl>(words, options)?;
    // HLSL has no `gl_NumWorkGroups`, so a shader that uses it gets a constant buffer in its place.
    compiler.remap_num_workgroups_builtin();
    Ok(compiler.compile(&settings)?.to_string())
}

fn to_msl(words: &[u32], options: &DecompileOptions, version: u32) -> CrossResult<String> {
    let mut settings = Msl::options();
    settings.version = MslVersion::new(version / 100, version / 10 % 10, 0);
    Ok(open::<Msl>(words, options)?.compile(&settings)?.to_string())
}
