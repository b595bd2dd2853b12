//! A kernel's parameters: blocks, textures, samplers, push constants and the output of a fragment kernel.

use drypoint_spirv::spv::{Decoration, ImageFormat};
use drypoint_spirv::{Access, Binding, DescriptorKind, Id, Layout, Member, Module, ScalarKind, Shape, Type};

use super::usage::Usage;
use super::{Defaults, packing};
use crate::{Channel, Dimension, Element, Result, TextureFormat};

/// The most descriptors in one array.
const MAX_DESCRIPTORS: u64 = 1024;

/// The kind of a [`Parameter`], which decides the arguments that it accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParameterKind {
    /// A storage block: a buffer or a tensor.
    Storage,
    /// A uniform block, or all of OpenGL's loose uniforms: values, a buffer or a tensor.
    Uniform,
    /// A sampled texture or a uniform texel buffer: a texture or a tensor.
    Sampled,
    /// A storage image or a storage texel buffer: a texture or a tensor.
    Image,
    /// A separate sampler. It takes no argument.
    Sampler,
    /// The push constant block: values.
    PushConstants,
    /// A fragment kernel's output: a tensor or a texture.
    Output,
}

/// One of a kernel's inputs or outputs: a variable, or one element of an array of descriptors.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The first of these that exists: the instance's name, its only member's name, the block's name, the binding's
    /// number. An element of an array of descriptors adds its index, as in `textures[2]`.
    pub name: String,
    /// The kind of argument that it accepts.
    pub kind: ParameterKind,
    /// Its variable in the module.
    pub id: Id,
    /// Its place in an array of descriptors, with all the array's dimensions flattened.
    pub element: Option<u32>,
    /// Whether the kernel uses it.
    pub used: bool,
    /// Whether the kernel reads it and writes it.
    pub access: Access,
    /// Its type.
    pub layout: Layout,
    /// A block's members. In a block of values, a struct's members stand in its place.
    pub(crate) fields: Vec<Field>,
    /// Its set and binding, if the module gives them.
    pub(super) address: Option<(u32, u32)>,
    /// Its instance's and block's names.
    pub(super) names: Vec<String>,
}

/// A part of a block that has a name.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    /// A member with no name has its number: `#1`.
    pub name: String,
    pub offset: usize,
    pub layout: Layout,
    pub used: bool,
    /// What its `readonly` and `writeonly` allow.
    pub access: Access,
    /// The bits of each scalar of its initialiser.
    default: Option<Vec<u64>>,
}

impl Field {
    pub fn is_required(&self) -> bool {
        self.used && self.default.is_none()
    }

    /// If it is a struct, its members.
    fn members(&self) -> Vec<Self> {
        let dot = if self.name.is_empty() { "" } else { "." };
        let member = |(index, member): (usize, &Member)| Self {
            name: format!(
                "{}{dot}{}",
                self.name,
                if member.name.is_empty() { format!("#{index}") } else { member.name.clone() }
            ),
            offset: self.offset + member.offset as usize,
            layout: member.layout.clone(),
            used: self.used,
            access: self.access & member.access,
            default: None,
        };
        self.layout.members().iter().enumerate().map(member).collect()
    }
}

/// The parameter, or the field of a parameter, that a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub parameter: usize,
    /// `None` for the whole.
    pub field: Option<usize>,
}

impl Parameter {
    pub(super) fn new(kind: ParameterKind, id: Id, name: &str, layout: &Layout, used: bool) -> Self {
        let names = [name, if let Shape::Struct { name, .. } = &layout.shape { name } else { "" }];
        let mut names: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).map(String::from).collect();
        names.dedup();
        let (access, layout) =
            (if kind == ParameterKind::Output { Access::WRITE } else { Access::READ }, layout.clone());
        Self {
            name: String::new(),
            kind,
            id,
            element: None,
            used,
            access,
            layout,
            fields: Vec::new(),
            address: None,
            names,
        }
    }

    /// One for each descriptor of a binding.
    pub(super) fn descriptors(module: &Module, binding: &Binding, used: bool) -> Result<Vec<Self>, String> {
        use DescriptorKind::*;
        let name =
            if binding.name.is_empty() { format!("{}.{}", binding.set, binding.binding) } else { binding.name.clone() };
        let refuse = |what: &str| Err(format!("`{name}` is {what}, which kernels cannot take"));
        let kind = match binding.kind {
            _ if binding.runtime_array => return refuse("an array of descriptors with no length"),
            _ if binding.count > MAX_DESCRIPTORS => {
                return refuse(&format!("an array of over {MAX_DESCRIPTORS} descriptors"));
            }
            StorageBuffer => ParameterKind::Storage,
            UniformBuffer => ParameterKind::Uniform,
            CombinedImageSampler | SampledImage | UniformTexelBuffer => ParameterKind::Sampled,
            StorageImage | StorageTexelBuffer => ParameterKind::Image,
            Sampler => ParameterKind::Sampler,
            other => return refuse(&format!("of the kind {other}")),
        };
        if let Shape::Image { image, .. } = binding.layout.shape {
            if Dimension::of(&image).is_none() || image.scalar.is_none_or(|scalar| scalar.bits > 32) {
                return refuse(&format!("a {}", binding.layout));
            }
            if image.storage && image.format != ImageFormat::Unknown && TextureFormat::declared(image.format).is_none()
            {
                return refuse(&format!("an image of the format {:?}", image.format));
            }
        }
        let address = module.decoration(binding.id, Decoration::Binding).map(|_| (binding.set, binding.binding));
        let single = Self {
            access: binding.access,
            address,
            ..Self::new(kind, binding.id, &binding.name, &binding.layout, used)
        };
        let is_array = matches!(module.type_of(binding.id), Some(&Type::Pointer { pointee: Some(held), .. })
            if module.array_length(held).is_some());
        Ok((0..binding.count as u32)
            .map(|index| Self { element: is_array.then_some(index), ..single.clone() })
            .collect())
    }

    /// Finds its fields, and then its name.
    pub(super) fn complete(&mut self, module: &Module, usage: &Usage, defaults: &Defaults) {
        let is_used = |member| self.used && (self.element.is_some() || usage.uses_member(self.id, member));
        let whole = Field {
            name: String::new(),
            offset: 0,
            layout: self.layout.clone(),
            used: self.used,
            access: Access::READ_WRITE,
            default: None,
        };
        let mut waiting = whole.members();
        waiting.iter_mut().enumerate().for_each(|(index, member)| member.used = is_used(index));
        // naga wraps a variable's struct in a block with one member, which has no name.
        if let [Member { name, layout, .. }] = self.layout.members()
            && name.is_empty()
            && layout.members().iter().any(|member| !member.name.is_empty())
        {
            waiting = Field { name: String::new(), ..waiting.remove(0) }.members();
        }
        waiting.reverse();
        while let Some(field) = waiting.pop() {
            if self.takes_values() && !field.layout.members().is_empty() {
                waiting.extend(field.members().into_iter().rev());
            } else {
                let default = defaults.get(&field.name).filter(|_| self.is_implicit()).cloned();
                self.fields.push(Field { default, ..field });
            }
        }
        let only_member = match &self.layout.members() {
            [member] if !member.name.is_empty() => Some(member.name.clone()),
            _ => None,
        };
        let number = || match (self.address, self.kind) {
            (Some((set, binding)), _) => format!("{set}.{binding}"),
            (None, ParameterKind::PushConstants) => "push".into(),
            (None, ParameterKind::Output) => "output".into(),
            (None, _) => format!("%{}", self.id),
        };
        let name = module.name(self.id).or(only_member).or_else(|| self.names.first().cloned()).unwrap_or_else(number);
        self.name = name + &self.subscript();
    }

    /// What follows the name of an array of descriptors to name this element; else nothing.
    pub(crate) fn subscript(&self) -> String {
        self.element.map(|index| format!("[{index}]")).unwrap_or_default()
    }

    /// Whether the kernel may write the whole or a field.
    pub(crate) fn writes(&self, place: Place) -> bool {
        self.access.write && place.field.is_none_or(|field| self.fields[field].access.write)
    }

    /// Whether the compiler made it, to hold OpenGL's loose uniforms.
    pub(super) fn is_implicit(&self) -> bool {
        self.names.iter().any(|name| name == "gl_DefaultUniformBlock")
    }

    /// True if an image should be passed to it as RGBA: it is a sampled texture, a storage image of four channels, or a
    /// block of `uint`s that hold pixels.
    pub fn takes_colors(&self) -> bool {
        match self.kind {
            ParameterKind::Sampled => true,
            ParameterKind::Image => self.declared_format().is_none_or(|it| it.channels == 4),
            _ => packing::element(&self.layout) == Some(Element::U32),
        }
    }

    pub(crate) fn takes_values(&self) -> bool {
        matches!(self.kind, ParameterKind::Uniform | ParameterKind::PushConstants)
    }

    /// The offset and type of the whole or of a field.
    pub(crate) fn part(&self, place: Place) -> (usize, &Layout) {
        place.field.map_or((0, &self.layout), |field| (self.fields[field].offset, &self.fields[field].layout))
    }

    /// A block of values before any is set, in whole words.
    pub(crate) fn initial_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; (self.layout.size as usize).next_multiple_of(size_of::<u32>())];
        for field in &self.fields {
            field.default.iter().for_each(|bits| packing::store(&field.layout, bits, &mut bytes[field.offset..]));
        }
        bytes
    }

    /// The format that a storage image declares.
    pub(crate) fn declared_format(&self) -> Option<TextureFormat> {
        match self.layout.shape {
            Shape::Image { image, .. } if image.storage => TextureFormat::declared(image.format),
            _ => None,
        }
    }

    /// Whether it is a storage image that declares no format.
    pub(crate) fn lacks_format(&self) -> bool {
        self.kind == ParameterKind::Image && self.declared_format().is_none()
    }

    pub(crate) fn is_texture(&self) -> bool {
        matches!(self.kind, ParameterKind::Sampled | ParameterKind::Image)
    }

    /// The dimension of a texture, or of a fragment kernel's output.
    pub(crate) fn dimension(&self) -> Dimension {
        if let Shape::Image { image, .. } = &self.layout.shape { Dimension::of(image) } else { None }
            .unwrap_or_default()
    }

    /// What the kernel sees in the texels of a texture or of its output.
    pub(crate) fn texel_kind(&self) -> Option<ScalarKind> {
        match self.layout.shape {
            Shape::Image { image, .. } => image.scalar.map(|scalar| scalar.kind),
            Shape::Scalar { scalar } | Shape::Vector { scalar, .. } => Some(scalar.kind),
            _ => None,
        }
    }

    /// Describes the argument that it needs, for an error message.
    pub(crate) fn describe(&self) -> String {
        let layout = packing::unwrapped(&self.layout);
        match (self.kind, self.declared_format()) {
            (_, Some(format)) if self.dimension() == Dimension::D2 => format!("a texture of {format}"),
            (_, Some(format)) => format!("a {} of {format}", self.dimension()),
            (ParameterKind::Sampled | ParameterKind::Image, _) => {
                let suited = Channel::ALL.into_iter().filter(|channel| Some(channel.kind()) == self.texel_kind());
                let elements: Vec<_> = suited.map(|channel| channel.element().to_string()).collect();
                format!("texels of {} for a {layout}", elements.join(" or "))
            }
            (ParameterKind::Sampler, _) => "nothing for a sampler".into(),
            (ParameterKind::PushConstants, _) => format!("numbers for {layout}"),
            (ParameterKind::Output, _) => format!("an output of {layout}"),
            _ => format!("an array for {layout}"),
        }
    }
}
