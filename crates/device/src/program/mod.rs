//! A kernel that is not yet built for a device: a valid module and its interface.
//!
//! Whatever it was written for, a program follows Vulkan's rules: OpenGL's loose uniforms have become a uniform block.

mod as_compute;
mod clamp;
#[cfg(feature = "compiler")]
mod compile;
mod edit;
mod emit;
mod formats;
mod interface;
#[cfg(feature = "compiler")]
mod loose;
mod names;
pub(crate) mod packing;
mod parameter;
pub(crate) mod rewrite;
mod shared_layout;
mod usage;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

#[cfg(feature = "compiler")]
pub use compile::specialize;
use drypoint_lower::IMAGE_SIZE_BYTES;
use drypoint_spirv::{Access, Module, Reflection, ScalarKind, SpecConstant, Stage};
pub use interface::Interface;
pub(crate) use parameter::{Field, Place};
pub use parameter::{Parameter, ParameterKind};
use usage::Usage;

use crate::{Channel, Error, Result, TextureFormat, TextureSampling};

/// The uniform through which `tensorIndex()` learns the width of the output.
pub(crate) const WIDTH_UNIFORM: &str = "drypoint_output_width";

/// The initialisers of loose uniforms: the bits of each scalar, by the uniform's name.
type Defaults = HashMap<String, Vec<u64>>;

/// A compute or fragment kernel that is ready to be built for any device. Clones share it.
#[derive(Clone)]
pub struct Program {
    contents: Arc<Contents>,
    images: Arc<[ImageSetting]>,
}

/// The format and sampling of one texture, for which a back end specialises a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageSetting {
    /// Its place among the descriptors.
    pub parameter: usize,
    pub format: TextureFormat,
    pub sampling: TextureSampling,
    /// Where a lowered kernel finds the texture's size among its push constants.
    pub size_offset: u32,
}

/// The extra data of a built-in program.
#[derive(Clone)]
pub(crate) struct BuiltIn {
    /// For OpenGL and OpenGL ES, without its `#version` line.
    pub glsl: String,
    pub clamps_indices: bool,
}

struct Contents {
    origin: Origin,
    module: Module,
    interface: Interface,
    usage: Usage,
}

/// The parts of a program that specialisation does not change.
#[derive(Clone, Default)]
struct Origin {
    name: String,
    entry_point: String,
    defaults: Defaults,
    built_in: Option<BuiltIn>,
    #[cfg(feature = "compiler")]
    compilation: compile::Compilation,
}

impl Program {
    /// Takes a valid module that follows Vulkan's rules.
    fn from_reflected(module: Module, reflection: &Reflection, mut origin: Origin) -> Result<Self> {
        let refuse = |reason: String| Error::NotAKernel { name: origin.name.clone(), reason };
        let entry = interface::entry_point(reflection, &origin.entry_point).map_err(refuse)?;
        let usage = Usage::of(&module);
        let interface = Interface::new(&module, reflection, entry, &usage, &origin.defaults).map_err(refuse)?;
        origin.entry_point.clone_from(&entry.name);
        let images = default_image_settings(&interface);
        Ok(Self { contents: Arc::new(Contents { origin, module, interface, usage }), images })
    }

    /// Wraps one of Drypoint's own kernels, whose module is trusted and so not validated.
    pub(crate) fn from_built_in(name: &str, module: Module, built_in: BuiltIn) -> Result<Self> {
        let reflection = module.reflect()?;
        let origin = Origin { name: name.into(), built_in: Some(built_in), ..Origin::default() };
        Self::from_reflected(module, &reflection, origin)
    }

    /// Refuses a program whose specialisation constants must be set before it can be built.
    pub(crate) fn check_is_complete(&self) -> Result<()> {
        let refuse = |reason: String| Err(Error::NotAKernel { name: self.name().into(), reason });
        let (module, interface) = (self.module(), self.interface());
        #[cfg(feature = "compiler")]
        if let Some(name) = self.contents.origin.compilation.unset.first() {
            return refuse(format!("the override `{name}` has no value"));
        }
        let disagree =
            |[one, other]: &&[SpecConstant; 2]| one.spec_id == other.spec_id && one.default.bits != other.default.bits;
        if let Some([one, other]) = interface.constants.array_windows().find(disagree) {
            let (name, id) = (if one.name.is_empty() { &other.name } else { &one.name }, one.spec_id);
            let name = if name.is_empty() { id.to_string() } else { name.clone() };
            let (first, second) = (one.default, other.default);
            return refuse(format!("the constants with id {id} have two defaults, {first} and {second}: set `{name}`"));
        }
        // The validator lets a specialisation constant give an array any length.
        let lengths = module.globals().filter_map(|global| module.array_length(global.result?));
        if let Some(length @ ..1) = lengths.map(u32::cast_signed).min() {
            return refuse(format!("an array's length is {length}, and must be at least 1"));
        }
        if interface.workgroup_size.contains(&0) { refuse("its workgroup is empty".into()) } else { Ok(()) }
    }

    /// Converts a fragment kernel to a compute kernel, which writes its output through one more descriptor. Also
    /// returns the width and height of the pixels that one workgroup covers.
    pub(crate) fn as_compute(&self) -> Result<(Self, [u32; 2])> {
        let reflection = self.module().reflect()?;
        let entry = interface::entry_point(&reflection, self.entry_point()).expect("a program has its entry point");
        let (module, tile) = as_compute::convert(self.module(), entry)?;
        let (reflection, origin) = (module.reflect()?, Origin { name: self.name().into(), ..Origin::default() });
        Ok((Self::from_reflected(module, &reflection, origin)?, tile))
    }

    /// One for each texture that it uses.
    pub(crate) fn image_settings(&self) -> &[ImageSetting] {
        &self.images
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = (&Parameter, &ImageSetting)> {
        self.images.iter().map(|image| (&self.interface().parameters()[image.parameter], image))
    }

    pub(crate) fn with_images(&self, settings: &[ImageSetting]) -> Self {
        Self { contents: self.contents.clone(), images: settings.into() }
    }

    pub(crate) fn built_in(&self) -> Option<&BuiltIn> {
        self.contents.origin.built_in.as_ref()
    }

    /// The name used for it in messages.
    pub fn name(&self) -> &str {
        &self.contents.origin.name
    }

    /// Its module, in which specialisation constants have their values as defaults.
    pub fn module(&self) -> &Module {
        &self.contents.module
    }

    /// The name of its entry point in the module.
    pub fn entry_point(&self) -> &str {
        &self.contents.origin.entry_point
    }

    /// Its parameters, workgroup size and specialisation constants.
    pub fn interface(&self) -> &Interface {
        &self.contents.interface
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
        &self.contents.usage
    }
}

/// The texture settings that a program is first built with, before its textures are known.
fn default_image_settings(interface: &Interface) -> Arc<[ImageSetting]> {
    let pushed = interface.used(ParameterKind::PushConstants).map_or(0, |(_, block)| block.layout.size);
    let first_offset = pushed.min(u16::MAX.into()).next_multiple_of(IMAGE_SIZE_BYTES.into()) as u32;
    let textures = interface.descriptors().iter().enumerate().filter(|(_, parameter)| parameter.is_texture());
    let setting = |((index, parameter), size_offset): ((usize, &Parameter), u32)| {
        let kind = parameter.texel_kind().unwrap_or(ScalarKind::Float);
        let format = match (parameter.kind, parameter.access) {
            (ParameterKind::Sampled, _) if kind == ScalarKind::Float => TextureFormat::RGBA8,
            // Only these take atomics, and in OpenGL ES only these can be both read and written.
            (_, Access::READ_WRITE) => TextureFormat::new(Channel::widest(kind), 1),
            _ => TextureFormat::new(Channel::widest(kind), 4),
        };
        let format = parameter.declared_format().unwrap_or(format);
        ImageSetting {
            parameter: index,
            format,
            sampling: format.usable_sampling(TextureSampling::default()),
            size_offset,
        }
    };
    textures.zip((first_offset..).step_by(IMAGE_SIZE_BYTES as usize)).map(setting).collect()
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Program({})", self.name())
    }
}
