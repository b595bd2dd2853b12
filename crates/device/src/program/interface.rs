//! A kernel's interface: its parameters, and how the name of an argument finds one.

use std::collections::HashMap;

use drypoint_spirv::spv::Op;
use drypoint_spirv::{Binding, DescriptorKind, Module, Reflection, Shape, SpecConstant, Stage};

use super::usage::Usage;
use super::{Defaults, Parameter, ParameterKind, Place, WIDTH_UNIFORM, names};
use crate::{ArgumentFault, Result};

/// The opcodes that read a texture through a filter.
const SAMPLING: std::ops::RangeInclusive<u32> =
    Op::ImageSampleImplicitLod as u32..=Op::ImageSampleProjDrefExplicitLod as u32;

/// A kernel's parameters, workgroup size and specialisation constants.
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
    pub(super) parameters: Vec<Parameter>,
    descriptors: usize,
    /// True if it reads a texture through a filter, and not only texel by texel.
    pub(crate) filters: bool,
    /// Every meaning of each name.
    pub(super) names: HashMap<String, Vec<Place>>,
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
        let used = entry.bindings.iter().map(|binding| Parameter::descriptors(module, binding, true));
        let mut parameters = used.collect::<Result<Vec<_>, _>>()?.concat();
        let descriptors = parameters.len();
        let push_constants = entry.push_constants.iter().map(|block| (block, true));
        for (block, used) in push_constants.chain(reflection.unused_push_constants.iter().map(|block| (block, false))) {
            parameters.push(Parameter::new(ParameterKind::PushConstants, block.id, &block.name, &block.layout, used));
        }
        parameters.extend((entry.stage == Stage::Fragment).then(|| output(entry)).transpose()?);
        let unused = reflection.unused_bindings.iter();
        parameters.extend(unused.filter_map(|binding| Parameter::descriptors(module, binding, false).ok()).flatten());
        parameters.iter().try_for_each(|parameter| parameter.layout.check_parts())?;
        parameters.iter_mut().for_each(|parameter| parameter.complete(module, usage, defaults));

        let workgroup_size = if entry.stage == Stage::Compute { entry.workgroup_size } else { Some([1; 3]) };
        Ok(Self {
            stage: entry.stage,
            workgroup_size: workgroup_size.ok_or("it has no workgroup size")?,
            shared_memory: entry.shared_memory,
            constants: reflection.spec_constants.clone(),
            names: names::index(&parameters),
            parameters,
            descriptors,
            filters: module.instructions().any(|instruction| SAMPLING.contains(&(instruction.op as u32))),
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
        names::constant(&self.constants, name)
    }

    /// The first parameter of a kind that the kernel uses, with its index.
    pub(crate) fn used(&self, kind: ParameterKind) -> Option<(usize, &Parameter)> {
        self.parameters.iter().enumerate().find(|(_, parameter)| parameter.kind == kind && parameter.used)
    }

    /// A parameter, and then the others that view the same binding through another type.
    pub(crate) fn aliases(&self, index: usize) -> impl Iterator<Item = usize> {
        let own = &self.parameters[index];
        let shares = move |other: &Parameter| {
            own.address.is_some() && (other.address, other.kind, other.element) == (own.address, own.kind, own.element)
        };
        let others = (0..self.parameters.len()).filter(move |&other| other != index && shares(&self.parameters[other]));
        std::iter::once(index).chain(others)
    }

    /// Whether the kernel may write what an argument's name stands for.
    pub fn writes(&self, name: &str) -> Result<bool> {
        if self.constant(name).is_some() && !self.has(name) {
            return Ok(false);
        }
        self.resolve(name).map(|place| self.parameters[place.parameter].writes(place))
    }

    /// Whether a name stands for any parameter or member.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// Finds what a name refers to. If there are several candidates, one that the kernel uses wins over one that it
    /// does not, and a whole block wins over a member.
    pub(crate) fn resolve(&self, name: &str) -> Result<Place> {
        let Some(meanings) = self.names.get(name) else { return Err(self.unknown(name).of(name)) };
        self.only_meaning(meanings).ok_or_else(|| {
            ArgumentFault::Ambiguous { candidates: meanings.iter().map(|&place| self.name_of(place)).collect() }
                .of(name)
        })
    }

    fn only_meaning(&self, meanings: &[Place]) -> Option<Place> {
        let rank = |place: &&Place| (!self.parameters[place.parameter].used, place.field.is_some());
        let best = meanings.iter().min_by_key(rank)?;
        let is_rival =
            |place: &Place| rank(&place) == rank(&best) && self.aliases(best.parameter).all(|it| it != place.parameter);
        (!meanings.iter().any(is_rival)).then_some(*best)
    }

    /// The shortest unambiguous name of a parameter or a field, for messages.
    pub(crate) fn name_of(&self, place: Place) -> String {
        let parameter = &self.parameters[place.parameter];
        let Some(field) = place.field.map(|field| &parameter.fields[field].name) else { return parameter.name.clone() };
        if parameter.fields.len() == 1 && field.starts_with('#') {
            return parameter.name.clone();
        }
        let owners = [&parameter.name].into_iter().chain(&parameter.names);
        let mut candidates = [field.clone()].into_iter().chain(owners.map(|owner| format!("{owner}.{field}")));
        let is_its =
            |name: &String| self.names.get(name).and_then(|meanings| self.only_meaning(meanings)) == Some(place);
        candidates.find(is_its).unwrap_or_else(|| field.clone())
    }

    /// The error for an argument whose name is not in the interface.
    pub(crate) fn unknown(&self, name: &str) -> ArgumentFault {
        if self.constant(name).is_some() {
            return ArgumentFault::wrong_type("it as a specialisation constant, before it is built", "an argument");
        }
        let known = self.parameters.iter().enumerate().flat_map(|(index, parameter)| match parameter.fields.len() {
            count if count > 1 || parameter.takes_values() => {
                (0..count).map(|field| self.name_of(Place { parameter: index, field: Some(field) })).collect()
            }
            _ => vec![parameter.name.clone()],
        });
        ArgumentFault::Unknown {
            known: known.filter(|name| name != WIDTH_UNIFORM).chain(names::of_constants(&self.constants)).collect(),
        }
    }
}

/// The one output of a fragment kernel.
fn output(entry: &drypoint_spirv::Interface) -> Result<Parameter, String> {
    if let Some(input) = entry.inputs.iter().find(|input| input.built_in.is_none()) {
        return Err(format!("nothing feeds its input `{}`; use gl_FragCoord or tensorIndex()", input.name));
    }
    let is_read_only = |binding: &Binding| {
        use DescriptorKind::*;
        matches!(binding.kind, CombinedImageSampler | SampledImage | Sampler | UniformTexelBuffer | UniformBuffer)
    };
    if !entry.bindings.iter().all(is_read_only) {
        return Err("a fragment kernel takes only uniforms, textures and samplers".into());
    }
    match entry.outputs.iter().filter(|output| output.built_in.is_none()).collect::<Vec<_>>()[..] {
        [one] if one.location == Some(0) && matches!(one.layout.shape, Shape::Scalar { .. } | Shape::Vector { .. }) => {
            Ok(Parameter::new(ParameterKind::Output, one.id, &one.name, &one.layout, true))
        }
        _ => Err("a fragment kernel has exactly one output: a scalar or a vector at location 0".into()),
    }
}
