//! A kernel before it meets a device: a valid module and its interface.
//!
//! Whatever it was written for, a program follows Vulkan's rules: OpenGL's loose uniforms have become a uniform block.

pub mod built_in;
mod clamp;
mod emit;
mod interface;
#[cfg(feature = "compiler")]
mod loose;
pub(crate) mod packing;
pub(crate) mod rewrite;
mod usage;

use std::collections::HashMap;
use std::fmt;
#[cfg(feature = "compiler")]
use std::path::Path;
use std::sync::Arc;

use built_in::BuiltIn;
#[cfg(feature = "compiler")]
use drypoint_shader::{Cache, CacheKey, Client, Diagnostic, InputKind, Options, Source};
use drypoint_spirv::{Module, Reflection, Stage};
pub(crate) use interface::{Field, Place};
pub use interface::{Interface, Parameter, ParameterKind};
use usage::Usage;

use crate::{Error, Result};
#[cfg(feature = "compiler")]
use crate::{Fault, Number};

/// The uniform through which `tensorIndex()` learns the width of the output.
pub(crate) const WIDTH_UNIFORM: &str = "drypoint_output_width";
#[cfg(feature = "compiler")]
const FRAGMENT_PREAMBLE: &str = include_str!("preamble.glsl");

/// The initialisers of loose uniforms: the bits of each scalar, by the uniform's name.
type Defaults = HashMap<String, Vec<u64>>;

/// A compute or fragment kernel that is ready to be built for any device. Clones share it.
#[derive(Clone)]
pub struct Program(Arc<Contents>);

struct Contents {
    origin: Origin,
    module: Module,
    interface: Interface,
    usage: Usage,
}

/// What specialising leaves as it was.
#[derive(Clone, Default)]
struct Origin {
    name: String,
    entry_point: String,
    defaults: Defaults,
    built_in: Option<BuiltIn>,
    #[cfg(feature = "compiler")]
    warnings: Vec<Diagnostic>,
    #[cfg(feature = "compiler")]
    cache: Option<Cache>,
}

#[cfg(feature = "compiler")]
impl Program {
    /// Compiles a compute kernel from GLSL written for Vulkan or for OpenGL. It keeps its lines, for the sanitiser.
    pub fn compute(glsl: &str) -> Result<Self> {
        Self::compile(&Source::new("kernel.comp", glsl), &Options { debug_info: true, ..Options::default() })
    }

    /// Compiles a fragment kernel, which can call `int tensorIndex()` and `tensorFetch(sampler, int)`.
    pub fn fragment(glsl: &str) -> Result<Self> {
        Self::compile(&Source::new("kernel.frag", glsl), &Options::default())
    }

    /// Compiles GLSL with defines, includes and the like. It is a compute kernel unless the options or the source's
    /// extension say otherwise.
    pub fn compile(source: &Source, options: &Options) -> Result<Self> {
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
        Self::new(
            compiled.module,
            Origin { name, defaults, warnings: compiled.warnings, cache: options.cache, ..Origin::default() },
        )
    }

    /// Takes the contents of a file of GLSL, SPIR-V or SPIR-V assembly. `entry_point` is needed only if a module has
    /// several kernels and none is `main`.
    pub fn load(path: &Path, bytes: &[u8], options: &Options, entry_point: Option<&str>) -> Result<Self> {
        if InputKind::of(path, bytes) == InputKind::Glsl {
            return Self::compile(&Source::from_bytes(path, bytes), options);
        }
        let module = drypoint_shader::load(path, bytes, options)?.module;
        let (name, entry_point) = (path.display().to_string(), entry_point.unwrap_or_default().into());
        Self::new(module, Origin { name, entry_point, cache: options.cache.clone(), ..Origin::default() })
    }

    /// Takes a module written for Vulkan or for OpenGL. Messages call it `name`.
    pub fn from_module(name: &str, module: Module, entry_point: Option<&str>) -> Result<Self> {
        let entry_point = entry_point.unwrap_or_default().into();
        Self::new(module, Origin { name: name.into(), entry_point, ..Origin::default() })
    }

    fn new(module: Module, origin: Origin) -> Result<Self> {
        let refuse = |reason: String| Error::NotAKernel { name: origin.name.clone(), reason };
        validate(&module, origin.cache.as_ref()).map_err(|error| refuse(error.to_string()))?;
        // The validator lets a specialisation constant give an array any length.
        let lengths = module.globals().filter_map(|global| module.array_length(global.result?));
        if let Some(length @ ..1) = lengths.map(u32::cast_signed).min() {
            return Err(refuse(format!("an array's length is {length}, and must be at least 1")));
        }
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
    pub fn specialize(&self, values: &[(&str, Number)]) -> Result<Self> {
        let mut resolved = Vec::new();
        for &(name, number) in values {
            let unknown = || Fault::Unknown { known: self.interface().constant_names().collect() }.of(name);
            let constant = self.interface().constant(name).ok_or_else(unknown)?;
            let bits =
                number.bits(constant.scalar).ok_or_else(|| Fault::wrong_type(constant.scalar, number).of(name))?;
            if resolved.iter().any(|&(spec_id, _)| spec_id == constant.spec_id) {
                return Err(Fault::Repeated.of(name));
            }
            resolved.push((constant.spec_id, bits));
        }
        if resolved.is_empty() {
            return Ok(self.clone());
        }
        Self::new(self.module().specialize(&resolved)?, Origin { built_in: None, ..self.0.origin.clone() })
    }

    /// The compiler's warnings.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.origin.warnings
    }
}

impl Program {
    /// Takes a valid module that follows Vulkan's rules.
    fn from_reflected(module: Module, reflection: &Reflection, mut origin: Origin) -> Result<Self> {
        let refuse = |reason: String| Error::NotAKernel { name: origin.name.clone(), reason };
        let entry = interface::entry_point(reflection, &origin.entry_point).map_err(refuse)?;
        let usage = Usage::of(&module);
        let interface = Interface::new(&module, reflection, entry, &usage, &origin.defaults).map_err(refuse)?;
        origin.entry_point.clone_from(&entry.name);
        Ok(Self(Arc::new(Contents { origin, module, interface, usage })))
    }

    pub(crate) fn built_in(&self) -> Option<&BuiltIn> {
        self.0.origin.built_in.as_ref()
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.0.origin.name
    }

    /// Its module, in which specialisation constants have their values as defaults.
    pub fn module(&self) -> &Module {
        &self.0.module
    }

    /// The name of its entry point in the module.
    pub fn entry_point(&self) -> &str {
        &self.0.origin.entry_point
    }

    /// What it is called with.
    pub fn interface(&self) -> &Interface {
        &self.0.interface
    }

    /// Whether it is a fragment kernel rather than a compute kernel.
    pub fn is_fragment(&self) -> bool {
        self.interface().stage == Stage::Fragment
    }

    /// Whether it has any loop. See [`Device::loop_cap`](crate::Device::loop_cap).
    pub fn has_loops(&self) -> bool {
        self.usage().has_loops
    }

    pub(crate) fn usage(&self) -> &Usage {
        &self.0.usage
    }
}

/// The cache remembers a valid module, since starting the validator takes longer than a small job.
#[cfg(feature = "compiler")]
fn validate(module: &Module, cache: Option<&Cache>) -> Result<(), drypoint_shader::Error> {
    let key = CacheKey::new(&("valid module", env!("CARGO_PKG_VERSION"), module.words()));
    if cache.and_then(|cache| cache.get(key)).is_none() {
        drypoint_shader::validate(module, None)?;
        cache.into_iter().for_each(|cache| cache.put(key, &[]));
    }
    Ok(())
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Program({})", self.name())
    }
}
