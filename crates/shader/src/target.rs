//! Stages, clients, languages and target environments, and their names.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use drypoint_spirv::Version;
use serde::{Deserialize, Serialize};

use crate::Stage;

/// A name that is not one of the choices.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected one of: {}", choices.join(", "))]
pub struct UnknownName {
    choices: Vec<&'static str>,
}

/// Finds `name` in a table, whatever its case.
fn look_up<T: Copy>(table: &[(&'static str, T)], name: &str) -> Result<T, UnknownName> {
    let found = table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| UnknownName { choices: table.iter().map(|&(name, _)| name).collect() })
}

/// The first name that a table gives `value`.
fn name_in<T: PartialEq>(table: &[(&'static str, T)], value: &T) -> &'static str {
    table.iter().find(|(_, known)| known == value).map_or("", |&(name, _)| name)
}

const STAGE_EXTENSIONS: [(&str, Stage); 14] = [
    ("vert", Stage::Vertex),
    ("tesc", Stage::TessellationControl),
    ("tese", Stage::TessellationEvaluation),
    ("geom", Stage::Geometry),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
    ("task", Stage::Task),
    ("mesh", Stage::Mesh),
    ("rgen", Stage::RayGeneration),
    ("rint", Stage::Intersection),
    ("rahit", Stage::AnyHit),
    ("rchit", Stage::ClosestHit),
    ("rmiss", Stage::Miss),
    ("rcall", Stage::Callable),
];

/// The stage that an extension (`frag`), a name (`fragment`, `any-hit`) or glslc's name (`tesscontrol`) stands for.
pub fn parse_stage(name: &str) -> Result<Stage, UnknownName> {
    let letters = |name: &str| name.replace(['_', '-'], "").to_ascii_lowercase();
    match letters(name).as_str() {
        "tesscontrol" => Ok(Stage::TessellationControl),
        "tesseval" | "tessevaluation" => Ok(Stage::TessellationEvaluation),
        "raygen" => Ok(Stage::RayGeneration),
        wanted => {
            let mut stages = STAGE_EXTENSIONS.into_iter().map(|(_, stage)| stage);
            stages.find(|stage| letters(stage.name()) == wanted).map_or_else(|| look_up(&STAGE_EXTENSIONS, name), Ok)
        }
    }
}

/// The stage that a file's name gives: `.frag` or `.frag.glsl`, in any case.
pub fn stage_of_path(path: &Path) -> Option<Stage> {
    let is_glsl = path.extension()?.eq_ignore_ascii_case("glsl");
    let extension = if is_glsl { Path::new(path.file_stem()?).extension() } else { path.extension() };
    look_up(&STAGE_EXTENSIONS, extension?.to_str()?).ok()
}

/// The API whose rules the GLSL follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Client {
    /// Vulkan. A source with no `#version` is version 450.
    #[default]
    Vulkan,
    /// OpenGL. A source with no `#version` is version 330 core.
    OpenGl,
    /// OpenGL ES. A source with no `#version` is version 100.
    OpenGlEs,
}

const CLIENTS: [(&str, Client); 3] =
    [("vulkan", Client::Vulkan), ("opengl", Client::OpenGl), ("opengles", Client::OpenGlEs)];

impl FromStr for Client {
    type Err = UnknownName;
    fn from_str(name: &str) -> Result<Self, UnknownName> {
        look_up(&CLIENTS, name)
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(name_in(&CLIENTS, self))
    }
}

/// A language that a module can be decompiled to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Desktop GLSL.
    #[default]
    Glsl,
    /// The GLSL of OpenGL ES.
    Essl,
    /// Direct3D's language.
    Hlsl,
    /// Metal's language.
    Msl,
}

const LANGUAGES: [(&str, Language); 4] =
    [("glsl", Language::Glsl), ("essl", Language::Essl), ("hlsl", Language::Hlsl), ("msl", Language::Msl)];

impl FromStr for Language {
    type Err = UnknownName;
    fn from_str(name: &str) -> Result<Self, UnknownName> {
        look_up(&LANGUAGES, name)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(name_in(&LANGUAGES, self))
    }
}

/// Where a module is to run: a version of an API, or just a version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are SPIRV-Tools'")]
pub enum TargetEnv {
    Vulkan1_0,
    Vulkan1_1,
    Vulkan1_1Spirv1_4,
    Vulkan1_2,
    Vulkan1_3,
    Vulkan1_4,
    OpenGl4_5,
    Spirv1_0,
    Spirv1_1,
    Spirv1_2,
    Spirv1_3,
    Spirv1_4,
    Spirv1_5,
    Spirv1_6,
}

const TARGET_ENVS: [(&str, TargetEnv); 16] = [
    ("vulkan1.0", TargetEnv::Vulkan1_0),
    ("vulkan1.1", TargetEnv::Vulkan1_1),
    ("vulkan1.1spv1.4", TargetEnv::Vulkan1_1Spirv1_4),
    ("vulkan1.2", TargetEnv::Vulkan1_2),
    ("vulkan1.3", TargetEnv::Vulkan1_3),
    ("vulkan1.4", TargetEnv::Vulkan1_4),
    ("vulkan", TargetEnv::Vulkan1_0),
    ("opengl4.5", TargetEnv::OpenGl4_5),
    ("opengl", TargetEnv::OpenGl4_5),
    ("spv1.0", TargetEnv::Spirv1_0),
    ("spv1.1", TargetEnv::Spirv1_1),
    ("spv1.2", TargetEnv::Spirv1_2),
    ("spv1.3", TargetEnv::Spirv1_3),
    ("spv1.4", TargetEnv::Spirv1_4),
    ("spv1.5", TargetEnv::Spirv1_5),
    ("spv1.6", TargetEnv::Spirv1_6),
];

impl TargetEnv {
    /// Each version of SPIR-V with no API's rules, oldest first.
    pub(crate) const UNIVERSAL: [Self; 7] = [
        Self::Spirv1_0,
        Self::Spirv1_1,
        Self::Spirv1_2,
        Self::Spirv1_3,
        Self::Spirv1_4,
        Self::Spirv1_5,
        Self::Spirv1_6,
    ];

    /// The environment with the rules of this version of SPIR-V alone, or of the newest known.
    pub(crate) fn universal(version: Version) -> Self {
        Self::UNIVERSAL.into_iter().find(|env| env.spirv_version() == version).unwrap_or(Self::Spirv1_6)
    }

    /// The newest SPIR-V that the environment takes.
    pub fn spirv_version(self) -> Version {
        let minor = match self {
            Self::Spirv1_0 | Self::Vulkan1_0 | Self::OpenGl4_5 => 0,
            Self::Spirv1_1 => 1,
            Self::Spirv1_2 => 2,
            Self::Spirv1_3 | Self::Vulkan1_1 => 3,
            Self::Spirv1_4 | Self::Vulkan1_1Spirv1_4 => 4,
            Self::Spirv1_5 | Self::Vulkan1_2 => 5,
            Self::Spirv1_6 | Self::Vulkan1_3 | Self::Vulkan1_4 => 6,
        };
        Version { major: 1, minor }
    }

    /// The client that the environment belongs to, if it belongs to one.
    pub fn client(self) -> Option<Client> {
        match self {
            Self::OpenGl4_5 => Some(Client::OpenGl),
            _ if Self::UNIVERSAL.contains(&self) => None,
            _ => Some(Client::Vulkan),
        }
    }

    pub(crate) fn for_spirv_tools(self) -> spirv_tools::TargetEnv {
        use spirv_tools::TargetEnv as Tools;
        match self {
            Self::Vulkan1_0 => Tools::Vulkan_1_0,
            Self::Vulkan1_1 => Tools::Vulkan_1_1,
            Self::Vulkan1_1Spirv1_4 => Tools::Vulkan_1_1_Spirv_1_4,
            Self::Vulkan1_2 => Tools::Vulkan_1_2,
            Self::Vulkan1_3 => Tools::Vulkan_1_3,
            Self::Vulkan1_4 => Tools::Vulkan_1_4,
            Self::OpenGl4_5 => Tools::OpenGL_4_5,
            Self::Spirv1_0 => Tools::Universal_1_0,
            Self::Spirv1_1 => Tools::Universal_1_1,
            Self::Spirv1_2 => Tools::Universal_1_2,
            Self::Spirv1_3 => Tools::Universal_1_3,
            Self::Spirv1_4 => Tools::Universal_1_4,
            Self::Spirv1_5 => Tools::Universal_1_5,
            Self::Spirv1_6 => Tools::Universal_1_6,
        }
    }
}

impl FromStr for TargetEnv {
    type Err = UnknownName;
    /// Takes SPIRV-Tools' names, and glslang's `spirv1.3` for `spv1.3`.
    fn from_str(name: &str) -> Result<Self, UnknownName> {
        look_up(&TARGET_ENVS, &name.replace("spirv", "spv"))
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(name_in(&TARGET_ENVS, self))
    }
}
