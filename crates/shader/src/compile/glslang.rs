//! Wraps glslang's C interface as tasks that a worker process can run.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::Once;

use drypoint_spirv::{Version, header};
use glslang_sys::*;
use serde::{Deserialize, Serialize};

use super::directives::{GlslVersion, inclusion_name};
use super::glslc::Resource;
use super::limits::{GLSLC_LIMITS, LIMITS};
use crate::isolate::{Budget, CallSettings, Fault, Includer, Preparation, Task};
use crate::{Client, Error, Options, Stage, TargetEnv};

/// The value of the macros `VULKAN` and `GL_SPIRV`.
const DIALECT_VERSION: c_int = 100;

const ENABLE_INCLUDES: &CStr = c"#extension GL_GOOGLE_include_directive : enable\n";

/// The stage, version, target and flags of one compilation.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub stage: Stage,
    pub(super) version: GlslVersion,
    pub debug_info: bool,
    vulkan: bool,
    target_env: TargetEnv,
    relaxed_rules: bool,
    pub is_glslc: bool,
    /// The minor version of SPIR-V. The major version is 1.
    spirv_minor: u8,
    assigns_bindings: bool,
    assigns_locations: bool,
    /// For each of [`Resource::ALL`].
    binding_bases: [u32; Resource::ALL.len()],
    invert_y: bool,
    hlsl_offsets: bool,
}

impl Settings {
    pub(super) fn new(
        stage: Stage,
        target_env: TargetEnv,
        version: GlslVersion,
        options: &Options,
    ) -> Result<Self, Error> {
        if stage == Stage::Kernel {
            return Err(Error::UnsupportedStage { stage });
        }
        let &Options { client, relaxed_rules, debug_info, .. } = options;
        let glslc = options.glslc.as_ref();
        Ok(Self {
            stage,
            version,
            vulkan: client == Client::Vulkan,
            target_env,
            relaxed_rules,
            debug_info,
            is_glslc: glslc.is_some(),
            spirv_minor: glslc.and_then(|it| it.spirv).unwrap_or(target_env.spirv_version()).minor,
            assigns_bindings: glslc.is_none_or(|it| it.auto_bind_uniforms),
            assigns_locations: glslc.is_none_or(|it| it.auto_map_locations),
            binding_bases: Resource::ALL.map(|resource| glslc.map_or(0, |it| it.binding_base(resource, stage))),
            invert_y: glslc.is_some_and(|it| it.invert_y),
            hlsl_offsets: glslc.is_some_and(|it| it.hlsl_offsets),
        })
    }

    fn glslang_stage(&self) -> glslang_stage_t {
        match self.stage {
            Stage::Vertex => glslang_stage_t::Vertex,
            Stage::TessellationControl => glslang_stage_t::TesselationControl,
            Stage::TessellationEvaluation => glslang_stage_t::TesselationEvaluation,
            Stage::Geometry => glslang_stage_t::Geometry,
            Stage::Fragment => glslang_stage_t::Fragment,
            Stage::Compute | Stage::Kernel => glslang_stage_t::Compute,
            Stage::Task => glslang_stage_t::Task,
            Stage::Mesh => glslang_stage_t::Mesh,
            Stage::RayGeneration => glslang_stage_t::RayGeneration,
            Stage::Intersection => glslang_stage_t::Intersect,
            Stage::AnyHit => glslang_stage_t::AnyHit,
            Stage::ClosestHit => glslang_stage_t::ClosestHit,
            Stage::Miss => glslang_stage_t::Miss,
            Stage::Callable => glslang_stage_t::Callable,
        }
    }

    /// Call settings that make a worker build glslang's tables of built-ins for these settings before its time is
    /// counted.
    fn terms<'a>(&self, budget: Budget, text: &str) -> CallSettings<'a> {
        let Self { version, vulkan, relaxed_rules, .. } = *self;
        let build_tables = COMPILE.request(&(version.directive(), *self, Errors::First));
        let preparation = Some(Preparation::new(&(version, vulkan, vulkan && relaxed_rules), build_tables));
        CallSettings { preparation, ..CallSettings::new(budget, text.len()) }
    }

    /// glslang refuses ESSL before 3.10 when told that the target is SPIR-V, yet generates it well enough when not
    /// told. (Old desktop GLSL crashes it that way.)
    fn hides_target(&self) -> bool {
        !self.vulkan && !self.is_glslc && self.version.es && self.version.number < 310
    }

    /// With the target hidden, blocks would have the `shared` layout, whose offsets only a driver knows.
    pub fn default_layouts(&self) -> &'static str {
        if self.hides_target() && self.version.number == 300 { "layout(std140) uniform;\n" } else { "" }
    }

    fn input(&self, code: &CStr, errors: Errors) -> glslang_input_t {
        use glslang_target_client_version_t as ClientVersion;
        use glslang_target_language_version_t as Spirv;
        let language_version = match self.spirv_minor {
            0 => Spirv::SPIRV1_0,
            1 => Spirv::SPIRV1_1,
            2 => Spirv::SPIRV1_2,
            3 => Spirv::SPIRV1_3,
            4 => Spirv::SPIRV1_4,
            5 => Spirv::SPIRV1_5,
            _ => Spirv::SPIRV1_6,
        };
        let oldest_vulkan = match self.target_env.spirv_version().minor {
            0 => ClientVersion::Vulkan1_0,
            1..=4 => ClientVersion::Vulkan1_1,
            5 => ClientVersion::Vulkan1_2,
            _ => ClientVersion::Vulkan1_3,
        };
        let mut messages = glslang_messages_t::DISPLAY_ERROR_COLUMN;
        if errors == Errors::All {
            messages |= glslang_messages_t::CASCADING_ERRORS;
        }
        if self.hlsl_offsets {
            messages |= glslang_messages_t::HLSL_OFFSETS;
        }
        let mut target_language = glslang_target_language_t::None;
        if !self.hides_target() {
            messages |= glslang_messages_t::SPV_RULES;
            target_language = glslang_target_language_t::SPIRV;
        }
        let (client, client_version) = match (self.vulkan, self.target_env) {
            (false, _) => (glslang_client_t::OpenGL, ClientVersion::OpenGL450),
            (true, TargetEnv::Vulkan1_4) => (glslang_client_t::Vulkan, ClientVersion::Vulkan1_4),
            (true, _) => (glslang_client_t::Vulkan, oldest_vulkan),
        };
        if self.vulkan {
            messages |= glslang_messages_t::VULKAN_RULES;
        }
        glslang_input_t {
            language: glslang_source_t::GLSL,
            stage: self.glslang_stage(),
            client,
            client_version,
            target_language,
            target_language_version: language_version,
            code: code.as_ptr(),
            default_version: DIALECT_VERSION,
            default_profile: glslang_profile_t::None,
            force_default_version_and_profile: 0,
            forward_compatible: 0,
            messages,
            resource: if self.is_glslc { &GLSLC_LIMITS } else { &LIMITS },
            callbacks: glsl_include_callbacks_t {
                include_system: None,
                include_local: None,
                free_include_result: None,
            },
            callbacks_ctx: ptr::null_mut(),
        }
    }
}

fn glslang_resource(resource: Resource) -> glslang_resource_type_t {
    match resource {
        Resource::Sampler => glslang_resource_type_t::Sampler,
        Resource::Texture => glslang_resource_type_t::Texture,
        Resource::Image => glslang_resource_type_t::Image,
        Resource::Ubo => glslang_resource_type_t::UBO,
        Resource::Ssbo => glslang_resource_type_t::SSBO,
        Resource::Uav => glslang_resource_type_t::UAV,
    }
}

/// A shader object. It points into the input that it was made from, so it borrows that.
struct Shader<'i> {
    raw: *mut glslang_shader_t,
    input: &'i glslang_input_t,
}

impl<'i> Shader<'i> {
    /// # Safety
    /// What `input` points to must outlive the shader.
    unsafe fn new(input: &'i glslang_input_t) -> Self {
        static INITIALIZE: Once = Once::new();
        // SAFETY: it takes no arguments, and the process is never finalised.
        INITIALIZE.call_once(|| _ = unsafe { glslang_initialize_process() });
        // SAFETY: the input and its code are not null, the one case in which this returns null.
        Self { raw: unsafe { glslang_shader_create(input) }, input }
    }
}

impl Drop for Shader<'_> {
    fn drop(&mut self) {
        // SAFETY: the shader is ours, and any program that it was added to has been dropped.
        unsafe { glslang_shader_delete(self.raw) }
    }
}

struct Program(*mut glslang_program_t);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is ours.
        unsafe { glslang_program_delete(self.0) }
    }
}

/// Texts are checked for NULs as they are read; one that got through would end the text.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// # Safety
/// `text` is null or a C string.
unsafe fn copy_text(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

/// Whether glslang goes on after an error.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Errors {
    All,
    First,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Output {
    /// The module, unless a step failed.
    pub words: Option<Vec<u32>>,
    pub log: String,
}

/// Parses, links and generates a text that has no active `#include`.
pub(super) fn compile(text: String, settings: &Settings, errors: Errors, budget: Budget) -> Result<Output, Fault> {
    COMPILE.run(settings.terms(budget, &text), (text, *settings, errors))
}

pub(crate) static COMPILE: Task<(String, Settings, Errors), Output> =
    Task::new("compile", |(text, settings, errors), _| compile_here(&text, &settings, errors));

fn compile_here(text: &str, settings: &Settings, errors: Errors) -> Output {
    let code = c_string(text);
    let input = settings.input(&code, errors);
    let flags = [
        (settings.assigns_bindings, glslang_shader_options_t::AUTO_MAP_BINDINGS),
        (settings.assigns_locations, glslang_shader_options_t::AUTO_MAP_LOCATIONS),
        (settings.vulkan && settings.relaxed_rules, glslang_shader_options_t::VULKAN_RULES_RELAXED),
    ];
    let flags = flags.into_iter().filter(|&(is_set, _)| is_set).fold(0, |all, (_, flag)| all | flag.0);
    // SAFETY: `code` and `input` outlive the shader, which outlives the program, and each step runs only if the one
    // before it succeeded.
    unsafe {
        let shader = Shader::new(&input);
        glslang_shader_set_options(shader.raw, flags);
        glslang_shader_set_invert_y(shader.raw, settings.invert_y);
        for (resource, base) in Resource::ALL.into_iter().zip(settings.binding_bases).filter(|&(_, base)| base > 0) {
            glslang_shader_shift_binding(shader.raw, glslang_resource(resource), base);
        }
        // The parser preprocesses as it goes. A pass of its own would cost as much again, and lose the columns.
        glslang_shader_set_preprocessed_code(shader.raw, code.as_ptr());
        let parsed = glslang_shader_parse(shader.raw, shader.input) != 0;
        let mut log = copy_text(glslang_shader_get_info_log(shader.raw));
        if !parsed {
            return Output { words: None, log };
        }
        let program = Program(glslang_program_create());
        glslang_program_add_shader(program.0, shader.raw);
        let linked = glslang_program_link(program.0, input.messages.0) != 0 && glslang_program_map_io(program.0) != 0;
        log += &copy_text(glslang_program_get_info_log(program.0));
        let words = if linked { generate(&program, settings, &mut log) } else { None };
        Output { words, log }
    }
}

/// # Safety
/// The program is linked, and has the settings' stage.
unsafe fn generate(program: &Program, settings: &Settings, log: &mut String) -> Option<Vec<u32>> {
    // SAFETY: all zeros is `false` for each flag and null for each string, which glslang takes as absent.
    let none: glslang_spv_options_t = unsafe { std::mem::zeroed() };
    let mut options =
        glslang_spv_options_t { generate_debug_info: settings.debug_info, disable_optimizer: true, ..none };
    // SAFETY: the caller's promise, and `words` has the size that glslang asks for.
    let mut words = unsafe {
        glslang_program_set_source_file(program.0, settings.glslang_stage(), c_string(&inclusion_name(0)).as_ptr());
        glslang_program_SPIRV_generate_with_options(program.0, settings.glslang_stage(), &mut options);
        *log += &copy_text(glslang_program_SPIRV_get_messages(program.0));
        let mut words = vec![0; glslang_program_SPIRV_get_size(program.0)];
        glslang_program_SPIRV_get(program.0, words.as_mut_ptr());
        words
    };
    *words.get_mut(header::VERSION)? = Version { major: 1, minor: settings.spirv_minor }.to_word();
    Some(words)
}

/// The preprocessor's text, unless it failed, and its log.
type Preprocessed = (Option<String>, String);

/// Runs the preprocessor, which calls `includer` for each `#include <...>`.
pub(super) fn preprocess(text: String, settings: &Settings, includer: Includer<'_>) -> Result<Preprocessed, Fault> {
    PREPROCESS.run(CallSettings { includer: Some(includer), ..settings.terms(Budget::TEXT, &text) }, (text, *settings))
}

pub(crate) static PREPROCESS: Task<(String, Settings), Preprocessed> =
    Task::new("preprocess", |(text, settings), includer| preprocess_here(&text, &settings, includer));

fn preprocess_here(text: &str, settings: &Settings, mut includer: Includer<'_>) -> Preprocessed {
    let code = c_string(text);
    let mut input = settings.input(&code, Errors::All);
    input.callbacks = glsl_include_callbacks_t {
        include_system: Some(include),
        include_local: None,
        free_include_result: Some(release),
    };
    input.callbacks_ctx = (&raw mut includer).cast();
    // This one field is the dialect's version when a shader is made, and the default `#version` after that.
    let with_default_version = glslang_input_t { default_version: settings.version.number as c_int, ..input };
    // SAFETY: `code`, `includer` and both inputs outlive the shader, and the context is what `include` takes it for.
    unsafe {
        let shader = Shader::new(&input);
        glslang_shader_set_preamble(shader.raw, ENABLE_INCLUDES.as_ptr());
        let has_succeeded = glslang_shader_preprocess(shader.raw, &with_default_version) != 0;
        let text = has_succeeded.then(|| copy_text(glslang_shader_get_preprocessed_code(shader.raw)));
        // glslang repeats the preamble, which must not come before `#version`.
        let text = text.map(|text| text.replacen(&*ENABLE_INCLUDES.to_string_lossy(), "", 1));
        (text, copy_text(glslang_shader_get_info_log(shader.raw)))
    }
}

/// A header's text, kept alive while glslang uses it.
#[repr(C)]
struct Header {
    /// First, so that a pointer to it is a pointer to the whole.
    result: glsl_include_result_t,
    text: String,
}

unsafe extern "C" fn include(
    context: *mut c_void,
    name: *const c_char,
    _: *const c_char,
    depth: usize,
) -> *mut glsl_include_result_t {
    // SAFETY: `preprocess_here` made the context from an `Includer` that nothing else uses meanwhile; the name is a C
    // string.
    let (includer, name) = unsafe { (&mut *context.cast::<Includer<'_>>(), copy_text(name)) };
    let Some(text) = includer(&name, depth) else { return ptr::null_mut() };
    let result = glsl_include_result_t {
        header_name: c"header".as_ptr(),
        header_data: text.as_ptr().cast(),
        header_length: text.len(),
    };
    Box::into_raw(Box::new(Header { result, text })).cast()
}

unsafe extern "C" fn release(_: *mut c_void, result: *mut glsl_include_result_t) -> c_int {
    // SAFETY: glslang hands back, once, each pointer that `include` returned.
    drop(unsafe { Box::from_raw(result.cast::<Header>()) });
    0
}
