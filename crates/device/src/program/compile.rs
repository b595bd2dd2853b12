//! Makes programs from users' source text and modules. This needs the shader libraries.

use std::path::Path;
use std::sync::Arc;

use drypoint_shader::{Cache, CacheKey, Client, Compiled, Diagnostic, InputKind, Options, Source};
use drypoint_spirv::spv::Op;
use drypoint_spirv::{Instruction, Module, SpecConstant, Stage};

use super::edit::Editor;
use super::{Origin, Program, interface, loose, names};
use crate::{ArgumentFault, Error, Number, Result};

const FRAGMENT_PREAMBLE: &str = include_str!("preamble.glsl");

/// What a program remembers about its compilation.
#[derive(Clone, Default)]
pub(super) struct Compilation {
    warnings: Vec<Diagnostic>,
    cache: Option<Cache>,
    /// WGSL is compiled again to set its `override` declarations.
    wgsl: Option<Arc<(Source, Options)>>,
    /// The `override` declarations that have no value yet.
    pub unset: Vec<String>,
}

impl Program {
    /// Compiles a compute kernel from GLSL written for Vulkan or for OpenGL. It keeps line numbers, for the sanitiser's
    /// reports.
    pub fn compute(glsl: &str) -> Result<Self> {
        Self::compile(&Source::new("kernel.comp", glsl), &Options { debug_info: true, ..Options::default() })
    }

    /// Compiles a fragment kernel, which can call `int tensorIndex()` and `tensorFetch(sampler, int)`.
    pub fn fragment(glsl: &str) -> Result<Self> {
        Self::compile(&Source::new("kernel.frag", glsl), &Options::default())
    }

    /// Compiles GLSL with defines, includes and the like. It is a compute kernel unless the options or the source's
    /// extension say otherwise. A source whose name ends in `.wgsl`, or that has WGSL's entry points, is WGSL.
    pub fn compile(source: &Source, options: &Options) -> Result<Self> {
        if InputKind::of(source.path(), source.text().as_bytes()) == InputKind::Wgsl {
            return Self::from_wgsl(source, options, "");
        }
        let stage = options.stage.or_else(|| drypoint_shader::stage_of_path(source.path())).unwrap_or(Stage::Compute);
        let mut options =
            Options { stage: Some(stage), client: Client::Vulkan, relaxed_rules: true, ..options.clone() };
        if stage == Stage::Fragment {
            options.preamble += &format!("\n{FRAGMENT_PREAMBLE}");
        }
        let source = loose::with_version_for_vulkan(source);
        let mut compiled = drypoint_shader::compile(&source, &options)?;
        let defaults = loose::defaults_in_source(&source, &options, &mut compiled.warnings);
        let name = source.path().display().to_string();
        let compilation = Compilation { warnings: compiled.warnings, cache: options.cache, ..Compilation::default() };
        Self::new(compiled.module, Origin { name, defaults, compilation, ..Origin::default() })
    }

    fn from_wgsl(source: &Source, options: &Options, entry_point: &str) -> Result<Self> {
        let overrides = drypoint_shader::wgsl_overrides(source, options)?;
        let is_set = |name: &String| options.defines.iter().any(|(defined, _)| defined == name);
        let required = overrides.iter().filter(|declared| !declared.has_default);
        let unset: Vec<_> =
            required.map(|declared| declared.constant.name.clone()).filter(|name| !is_set(name)).collect();
        // A stand-in for each value that is missing lets the interface be read.
        let mut completed = options.clone();
        completed.defines.extend(unset.iter().map(|name| (name.clone(), "1".into())));
        let compiled = drypoint_shader::compile_wgsl(source, &completed)?;
        let wgsl = Some(Arc::new((source.clone(), options.clone())));
        let compilation = Compilation { warnings: compiled.warnings, cache: options.cache.clone(), wgsl, unset };
        let (name, entry_point) = (source.path().display().to_string(), entry_point.into());
        let mut program = Self::new(compiled.module, Origin { name, entry_point, compilation, ..Origin::default() })?;
        let contents = Arc::get_mut(&mut program.contents).expect("the program is new");
        contents.interface.constants = overrides.into_iter().map(|declared| declared.constant).collect();
        Ok(program)
    }

    /// Loads the contents of a file of GLSL, WGSL, SPIR-V or SPIR-V assembly. `entry_point` is needed only if a module
    /// has several kernels and none is `main`.
    pub fn load(path: &Path, bytes: &[u8], options: &Options, entry_point: Option<&str>) -> Result<Self> {
        match InputKind::of(path, bytes) {
            InputKind::Glsl => return Self::compile(&Source::from_bytes(path, bytes), options),
            InputKind::Wgsl => {
                return Self::from_wgsl(&Source::from_bytes(path, bytes), options, entry_point.unwrap_or_default());
            }
            _ => {}
        }
        let Compiled { module, warnings, .. } = drypoint_shader::load(path, bytes, options)?;
        let compilation = Compilation { warnings, cache: options.cache.clone(), ..Compilation::default() };
        let (name, entry_point) = (path.display().to_string(), entry_point.unwrap_or_default().into());
        Self::new(module, Origin { name, entry_point, compilation, ..Origin::default() })
    }

    /// Wraps a module written for Vulkan or for OpenGL. `name` is used in messages.
    pub fn from_module(name: &str, module: Module, entry_point: Option<&str>) -> Result<Self> {
        let entry_point = entry_point.unwrap_or_default().into();
        Self::new(module, Origin { name: name.into(), entry_point, ..Origin::default() })
    }

    fn new(module: Module, origin: Origin) -> Result<Self> {
        let refuse = |reason: String| Error::NotAKernel { name: origin.name.clone(), reason };
        let module = valid(module, origin.compilation.cache.as_ref()).map_err(|error| refuse(error.to_string()))?;
        let reflection = module.reflect()?;
        let entry = interface::entry_point(&reflection, &origin.entry_point).map_err(refuse)?;
        if loose::is_for_opengl(entry) {
            let converted = loose::for_vulkan(&module, entry)?;
            return Self::new(
                converted,
                Origin { entry_point: String::new(), defaults: loose::defaults(&module), ..origin },
            );
        }
        Self::from_reflected(module, &reflection, origin)
    }

    /// The same program with new values for specialisation constants, each given by its name or `constant_id`.
    /// In WGSL these are its `override` declarations.
    pub fn specialize(&self, values: &[(&str, Number)]) -> Result<Self> {
        let resolved = resolve_constants(&self.interface().constants, values)?;
        if resolved.is_empty() {
            return Ok(self.clone());
        }
        if let Some((source, options)) = self.contents.origin.compilation.wgsl.as_deref() {
            let named = values.iter().filter_map(|&(name, number)| Some((self.interface().constant(name)?, number)));
            let added = named.map(|(constant, number)| (constant.name.clone(), number.to_f64().to_string()));
            let defines = options.defines.iter().cloned().chain(added).collect();
            return Self::from_wgsl(source, &Options { defines, ..options.clone() }, self.entry_point());
        }
        Self::new(self.module().specialize(&resolved)?, Origin { built_in: None, ..self.contents.origin.clone() })
    }

    /// The compiler's warnings.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.contents.origin.compilation.warnings
    }
}

/// A module of any stage with new values for specialisation constants, each given by its name or `constant_id`.
pub fn specialize(module: &Module, values: &[(&str, Number)]) -> Result<Module> {
    Ok(module.specialize(&resolve_constants(&module.reflect()?.spec_constants, values)?)?)
}

/// The `constant_id` and the bits of each value.
fn resolve_constants(constants: &[SpecConstant], values: &[(&str, Number)]) -> Result<Vec<(u32, u64)>> {
    let mut resolved = Vec::new();
    for &(name, number) in values {
        let unknown = || ArgumentFault::Unknown { known: names::of_constants(constants).collect() }.of(name);
        let constant = names::constant(constants, name).ok_or_else(unknown)?;
        let bits =
            number.bits(constant.scalar).ok_or_else(|| ArgumentFault::wrong_type(constant.scalar, number).of(name))?;
        if resolved.iter().any(|&(spec_id, _)| spec_id == constant.spec_id) {
            return Err(ArgumentFault::Repeated.of(name));
        }
        resolved.push((constant.spec_id, bits));
    }
    Ok(resolved)
}

/// The module, if it is valid. A capability that is newer than the validator is dropped if nothing needs it.
fn valid(module: Module, cache: Option<&Cache>) -> Result<Module, drypoint_shader::Error> {
    let outcome = validate(&module, cache);
    let Err(too_new @ drypoint_shader::Error::TooNew { capability }) = &outcome else {
        return outcome.map(|()| module);
    };
    let mut editor = Editor::new(&module);
    let is_it =
        |instruction: &Instruction<'_>| instruction.op == Op::Capability && instruction.operands == [*capability];
    module.instructions().filter(|instruction| !is_it(instruction)).for_each(|instruction| editor.keep(&instruction));
    editor.finish().ok().and_then(|without| valid(without, cache).ok()).ok_or_else(|| too_new.clone())
}

/// The cache remembers a valid module, since starting the validator takes longer than a small job.
fn validate(module: &Module, cache: Option<&Cache>) -> Result<(), drypoint_shader::Error> {
    let key = CacheKey::new(&("valid module", env!("CARGO_PKG_VERSION"), module.words()));
    if cache.and_then(|cache| cache.get(key)).is_none() {
        drypoint_shader::validate(module, None)?;
        cache.into_iter().for_each(|cache| cache.put(key, &[]));
    }
    Ok(())
}
