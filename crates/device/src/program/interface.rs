//! A kernel's parameters, and the names that they go by.

use std::collections::HashMap;

use drypoint_spirv::spv::{Decoration, Dim, ImageFormat};
use drypoint_spirv::{
    Access, Binding, DescriptorKind, Id, Layout, Module, Reflection, ScalarKind, Shape, SpecConstant, Stage,
};

use super::usage::Usage;
use super::{Defaults, WIDTH_UNIFORM, packing};
use crate::{Channel, Element, Fault, Result, TextureFormat};

/// What a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParameterKind {
    /// A storage block: a buffer or a tensor.
    Storage,
    /// A uniform block, or all of OpenGL's loose uniforms: values, a buffer or a tensor.
    Uniform,
    /// A sampled texture; in a fragment kernel, also a tensor.
    Sampled,
    /// A storage image: a texture.
    Image,
    /// A sampler apart from its texture. It takes nothing.
    Sampler,
    /// The push constant block: values.
    PushConstants,
    /// A fragment kernel's output: a tensor or a texture.
    Output,
}

/// A variable through which a kernel meets the outside.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its instance's name, else its only member's, else its block's, else its binding's number.
    pub name: String,
    /// What it takes.
    pub kind: ParameterKind,
    /// Its variable in the module.
    pub id: Id,
    /// Whether the kernel uses it.
    pub used: bool,
    /// What the kernel does with it.
    pub access: Access,
    /// Its type.
    pub layout: Layout,
    /// A block's members. In a block of values, a struct's members stand in its place.
    pub(crate) fields: Vec<Field>,
    /// Its set and binding, if the module gives them.
    address: Option<(u32, u32)>,
    /// Its instance's and block's names.
    names: Vec<String>,
}

/// A part of a block that has a name.
#[derive(Clone, Debug)]
pub(crate) struct Field {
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
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub parameter: usize,
    /// `None` for the whole.
    pub field: Option<usize>,
}

impl Parameter {
    fn new(kind: ParameterKind, id: Id, name: &str, layout: &Layout, used: bool) -> Self {
        let names = [name, if let Shape::Struct { name, .. } = &layout.shape { name } else { "" }];
        let mut names: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).map(String::from).collect();
        names.dedup();
        let (access, layout) =
            (if kind == ParameterKind::Output { Access::WRITE } else { Access::READ }, layout.clone());
        Self { name: String::new(), kind, id, used, access, layout, fields: Vec::new(), address: None, names }
    }

    fn descriptor(module: &Module, binding: &Binding, used: bool) -> Result<Self, String> {
        let refuse = |what: &str| Err(format!("`{}` is {what}, which kernels cannot take", binding.name));
        let kind = match binding.kind {
            _ if binding.count != 1 || binding.runtime_array => return refuse("an array of descriptors"),
            DescriptorKind::StorageBuffer => ParameterKind::Storage,
            DescriptorKind::UniformBuffer => ParameterKind::Uniform,
            DescriptorKind::CombinedImageSampler | DescriptorKind::SampledImage => ParameterKind::Sampled,
            DescriptorKind::StorageImage => ParameterKind::Image,
            DescriptorKind::Sampler => ParameterKind::Sampler,
            other => return refuse(&format!("of the kind {other}")),
        };
        if let Shape::Image { image, .. } = binding.layout.shape {
            if image.dim != Dim::Dim2D || image.arrayed || image.multisampled || image.depth {
                return refuse(&format!("a {}, not a plain 2-D texture", binding.layout));
            }
            if image.format != ImageFormat::Unknown && TextureFormat::declared(image.format).is_none() {
                return refuse(&format!("an image of the format {:?}", image.format));
            }
        }
        let address = module.decoration(binding.id, Decoration::Binding).map(|_| (binding.set, binding.binding));
        Ok(Self {
            access: binding.access,
            address,
            ..Self::new(kind, binding.id, &binding.name, &binding.layout, used)
        })
    }

    /// Finds its fields, and then its name.
    fn complete(&mut self, module: &Module, usage: &Usage, defaults: &Defaults) {
        let mut waiting: Vec<_> = (self.layout.members().iter().enumerate().rev())
            .map(|(index, member)| {
                let name = if member.name.is_empty() { format!("_m{index}") } else { member.name.clone() };
                let (used, access) = (self.used && usage.uses_member(self.id, index), member.access);
                Field {
                    name,
                    offset: member.offset as usize,
                    layout: member.layout.clone(),
                    used,
                    access,
                    default: None,
                }
            })
            .collect();
        while let Some(field) = waiting.pop() {
            let members = if self.takes_values() { field.layout.members() } else { &[] };
            waiting.extend(members.iter().rev().map(|member| Field {
                name: format!("{}.{}", field.name, member.name),
                offset: field.offset + member.offset as usize,
                layout: member.layout.clone(),
                default: None,
                ..field
            }));
            if members.is_empty() {
                let default = defaults.get(&field.name).filter(|_| self.is_implicit()).cloned();
                self.fields.push(Field { default, ..field });
            }
        }
        let only_member = match &self.layout.members() {
            [member] if !member.name.is_empty() => Some(member.name.clone()),
            _ => None,
        };
        let number =
            || self.address.map_or_else(|| format!("%{}", self.id), |(set, binding)| format!("{set}.{binding}"));
        self.name = module.name(self.id).or(only_member).or_else(|| self.names.first().cloned()).unwrap_or_else(number);
    }

    /// Whether the compiler made it, to hold OpenGL's loose uniforms.
    fn is_implicit(&self) -> bool {
        self.names.iter().any(|name| name == "gl_DefaultUniformBlock")
    }

    /// Whether a picture should reach it as RGBA: it is sampled, an image of four channels, or `uint`s for pixels.
    pub fn takes_colors(&self) -> bool {
        match self.kind {
            ParameterKind::Sampled => true,
            ParameterKind::Image => TextureFormat::declared(self.image_format()).is_none_or(|it| it.channels == 4),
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
    pub(crate) fn image_format(&self) -> ImageFormat {
        if let Shape::Image { image, .. } = self.layout.shape { image.format } else { ImageFormat::Unknown }
    }

    /// What the kernel sees in the texels of a texture or of its output.
    pub(crate) fn texel_kind(&self) -> Option<ScalarKind> {
        match self.layout.shape {
            Shape::Image { image, .. } => image.scalar.map(|scalar| scalar.kind),
            Shape::Scalar { scalar } | Shape::Vector { scalar, .. } => Some(scalar.kind),
            _ => None,
        }
    }

    /// What a message says that it needs.
    pub(crate) fn describe(&self) -> String {
        let layout = packing::unwrapped(&self.layout);
        match (self.kind, TextureFormat::declared(self.image_format())) {
            (_, Some(format)) => format!("a texture of {format}"),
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

/// What a kernel is called with.
#[derive(Clone, Debug)]
pub struct Interface {
    /// [`Stage::Compute`] or [`Stage::Fragment`].
    pub stage: Stage,
    /// Invocations on each axis of a workgroup; ones for a fragment kernel.
    pub workgroup_size: [u32; 3],
    /// The bytes of shared memory that a workgroup needs.
    pub shared_memory: u64,
    /// Its specialisation constants.
    pub constants: Vec<SpecConstant>,
    parameters: Vec<Parameter>,
    descriptors: usize,
    /// Every meaning of each name.
    names: HashMap<String, Vec<Place>>,
}

/// The kernel called `name`; if that is empty, the only one, or `main`.
pub(super) fn entry_point<'r>(reflection: &'r Reflection, name: &str) -> Result<&'r drypoint_spirv::Interface, String> {
    let all = &reflection.entry_points;
    let kernels: Vec<_> = all.iter().filter(|entry| matches!(entry.stage, Stage::Compute | Stage::Fragment)).collect();
    let wanted = if name.is_empty() { "main" } else { name };
    let found = kernels.iter().find(|entry| entry.name == wanted || (name.is_empty() && kernels.len() == 1));
    found.copied().ok_or_else(|| {
        let listed: Vec<_> = all.iter().map(|entry| format!("`{}` ({})", entry.name, entry.stage)).collect();
        format!("it has no compute or fragment entry point `{wanted}`, only [{}]", listed.join(", "))
    })
}

impl Interface {
    pub(super) fn new(
        module: &Module,
        reflection: &Reflection,
        entry: &drypoint_spirv::Interface,
        usage: &Usage,
        defaults: &Defaults,
    ) -> Result<Self, String> {
        let used = entry.bindings.iter().map(|binding| Parameter::descriptor(module, binding, true));
        let mut parameters = used.collect::<Result<Vec<_>, _>>()?;
        let descriptors = parameters.len();
        let push_constants = entry.push_constants.iter().map(|block| (block, true));
        for (block, used) in push_constants.chain(reflection.unused_push_constants.iter().map(|block| (block, false))) {
            parameters.push(Parameter::new(ParameterKind::PushConstants, block.id, &block.name, &block.layout, used));
        }
        parameters.extend((entry.stage == Stage::Fragment).then(|| output(entry)).transpose()?);
        let unused = reflection.unused_bindings.iter();
        parameters.extend(unused.filter_map(|binding| Parameter::descriptor(module, binding, false).ok()));
        parameters.iter().try_for_each(|parameter| parameter.layout.check_parts())?;
        parameters.iter_mut().for_each(|parameter| parameter.complete(module, usage, defaults));

        let workgroup_size = if entry.stage == Stage::Compute { entry.workgroup_size } else { Some([1; 3]) };
        Ok(Self {
            stage: entry.stage,
            workgroup_size: workgroup_size.filter(|size| !size.contains(&0)).ok_or("its workgroup is empty")?,
            shared_memory: entry.shared_memory,
            constants: reflection.spec_constants.clone(),
            names: names(&parameters),
            parameters,
            descriptors,
        })
    }

    /// All that the kernel declares, with its [`descriptors`](Self::descriptors) first.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The blocks, textures and samplers that the kernel uses, by set and binding.
    pub fn descriptors(&self) -> &[Parameter] {
        &self.parameters[..self.descriptors]
    }

    /// The parameter that an argument's name belongs to.
    pub fn parameter(&self, name: &str) -> Result<&Parameter> {
        self.resolve(name).map(|place| &self.parameters[place.parameter])
    }

    /// The specialisation constant with this name or `constant_id`.
    pub fn constant(&self, name: &str) -> Option<&SpecConstant> {
        let is_it = |constant: &&SpecConstant| constant.name == name || name.parse() == Ok(constant.spec_id);
        self.constants.iter().find(is_it).filter(|_| !name.is_empty())
    }

    pub(super) fn constant_names(&self) -> impl Iterator<Item = String> {
        self.constants.iter().map(|it| if it.name.is_empty() { it.spec_id.to_string() } else { it.name.clone() })
    }

    /// The first parameter of a kind that the kernel uses, with its index.
    pub(crate) fn used(&self, kind: ParameterKind) -> Option<(usize, &Parameter)> {
        self.parameters.iter().enumerate().find(|(_, parameter)| parameter.kind == kind && parameter.used)
    }

    /// A parameter, and then the others that view the same binding through another type.
    pub(crate) fn aliases(&self, index: usize) -> impl Iterator<Item = usize> {
        let own = &self.parameters[index];
        let shares =
            move |other: &Parameter| own.address.is_some() && (other.address, other.kind) == (own.address, own.kind);
        let others = (0..self.parameters.len()).filter(move |&other| other != index && shares(&self.parameters[other]));
        std::iter::once(index).chain(others)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// What a name stands for. What the kernel uses comes before what it does not, and a whole before a member.
    pub(crate) fn resolve(&self, name: &str) -> Result<Place> {
        let Some(meanings) = self.names.get(name) else { return Err(self.unknown(name).of(name)) };
        let rank = |place: &&Place| (!self.parameters[place.parameter].used, place.field.is_some());
        let best = meanings.iter().min_by_key(rank).expect("a name has a meaning");
        let is_rival =
            |place: &Place| rank(&place) == rank(&best) && self.aliases(best.parameter).all(|it| it != place.parameter);
        if meanings.iter().any(is_rival) {
            let candidates = meanings.iter().map(|place| self.parameters[place.parameter].name.clone()).collect();
            return Err(Fault::Ambiguous { candidates }.of(name));
        }
        Ok(*best)
    }

    /// Why a name that it does not have is no argument.
    pub(crate) fn unknown(&self, name: &str) -> Fault {
        if self.constant(name).is_some() {
            return Fault::wrong_type("it as a specialisation constant, before it is built", "an argument");
        }
        let known = self.parameters.iter().flat_map(|parameter| match parameter.fields.len() {
            count if count > 1 || parameter.takes_values() => {
                parameter.fields.iter().map(|it| it.name.clone()).collect()
            }
            _ => vec![parameter.name.clone()],
        });
        Fault::Unknown { known: known.filter(|name| name != WIDTH_UNIFORM).chain(self.constant_names()).collect() }
    }
}

/// The one output of a fragment kernel.
fn output(entry: &drypoint_spirv::Interface) -> Result<Parameter, String> {
    if let Some(input) = entry.inputs.iter().find(|input| input.built_in.is_none()) {
        return Err(format!("nothing feeds its input `{}`; use gl_FragCoord or tensorIndex()", input.name));
    }
    if entry
        .bindings
        .iter()
        .any(|binding| !matches!(binding.kind, DescriptorKind::CombinedImageSampler | DescriptorKind::UniformBuffer))
    {
        return Err("a fragment kernel takes only uniforms and samplers such as sampler2D".into());
    }
    match entry.outputs.iter().filter(|output| output.built_in.is_none()).collect::<Vec<_>>()[..] {
        [one] if one.location == Some(0) && matches!(one.layout.shape, Shape::Scalar { .. } | Shape::Vector { .. }) => {
            Ok(Parameter::new(ParameterKind::Output, one.id, &one.name, &one.layout, true))
        }
        _ => Err("a fragment kernel has exactly one output: a scalar or a vector at location 0".into()),
    }
}

fn names(parameters: &[Parameter]) -> HashMap<String, Vec<Place>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let mut add = |name, field| names.entry(name).or_default().push(Place { parameter: index, field });
        let address = parameter.address.filter(|_| !parameter.is_implicit());
        let numbers = address.into_iter().flat_map(|(set, binding)| [binding.to_string(), format!("{set}.{binding}")]);
        let is_member = parameter.fields.iter().any(|field| field.name == parameter.name);
        let own = (!is_member).then(|| parameter.name.clone());
        parameter.names.iter().cloned().chain(numbers).chain(own).for_each(|name| add(name, None));
        for (at, field) in parameter.fields.iter().enumerate() {
            add(field.name.clone(), Some(at));
            parameter.names.iter().for_each(|owner| add(format!("{owner}.{}", field.name), Some(at)));
        }
    }
    names
}
