//! Matches arguments to a kernel's parameters, and checks each against what reflection says.

use drypoint_spirv::{Layout, ScalarKind};

use crate::backend::{GRANULE, Resource};
use crate::error::within;
use crate::memory::Span;
use crate::program::{Place, packing};
use crate::{
    Argument, ArgumentFault, Arguments, Buffer, Device, Element, Interface, Parameter, ParameterKind, Result, Tensor,
    Texture, TextureFilter, TextureSampling,
};

/// What was given for one parameter.
pub(crate) enum ParameterValue<'a> {
    Nothing,
    /// A buffer, tensor or texture, under the name that it was given by.
    Object(&'a str, &'a Argument<'a>),
    /// The bytes of a block, and which of its fields have been set.
    Values(Vec<u8>, Vec<bool>),
}

/// Groups the arguments by parameter, and lays out the values.
pub(crate) fn gather<'a>(interface: &Interface, arguments: &'a Arguments<'a>) -> Result<Vec<ParameterValue<'a>>> {
    let mut all: Vec<_> = interface.parameters().iter().map(|_| ParameterValue::Nothing).collect();
    for (name, argument) in &arguments.named {
        let place = interface.resolve(name)?;
        let (parameter, given) = (&interface.parameters()[place.parameter], &mut all[place.parameter]);
        if !parameter.used && interface.aliases(place.parameter).all(|alias| !interface.parameters()[alias].used) {
            continue;
        }
        if matches!(argument, Argument::Numbers(_) | Argument::Bytes(_)) && parameter.takes_values() && parameter.used {
            give(parameter, place, given, argument).map_err(|fault| fault.of(name))?;
        } else if place.field.is_some() && parameter.fields.len() > 1 {
            let expected = match parameter.takes_values() {
                true => format!("numbers for {}", parameter.part(place).1),
                false => format!("one buffer for the whole block `{}`", parameter.name),
            };
            return Err(ArgumentFault::wrong_type(expected, argument.describe()).of(name));
        } else if !matches!(std::mem::replace(given, ParameterValue::Object(name, argument)), ParameterValue::Nothing) {
            return Err(ArgumentFault::Repeated.of(name));
        }
    }
    Ok(all)
}

/// Adds numbers or bytes to what has been given for a block of values.
pub(crate) fn give(
    parameter: &Parameter,
    place: Place,
    given: &mut ParameterValue<'_>,
    value: &Argument<'_>,
) -> Result<(), ArgumentFault> {
    if matches!(given, ParameterValue::Nothing) {
        *given = ParameterValue::Values(parameter.initial_bytes(), vec![false; parameter.fields.len()]);
    }
    let ParameterValue::Values(bytes, is_set) = given else { return Err(ArgumentFault::Repeated) };
    let fields = place.field.map_or(0..is_set.len(), |field| field..field + 1);
    if is_set[fields.clone()].contains(&true) {
        return Err(ArgumentFault::Repeated);
    }
    is_set[fields].fill(true);
    set_value(parameter, place, value, bytes)
}

/// Writes numbers or bytes to their place in a block's `bytes`. On failure nothing is written.
pub(crate) fn set_value(
    parameter: &Parameter,
    place: Place,
    value: &Argument<'_>,
    bytes: &mut [u8],
) -> Result<(), ArgumentFault> {
    let (offset, layout) = parameter.part(place);
    let (size, bytes) = (layout.size as usize, &mut bytes[offset..]);
    match value {
        Argument::Bytes(given) if given.len() < packing::data_end(layout, 0) => {
            Err(ArgumentFault::Short { needed: packing::data_end(layout, 0) as u64, found: given.len() as u64 })
        }
        Argument::Bytes(given) if given.len() <= size.next_multiple_of(GRANULE) => {
            let size = size.min(given.len());
            bytes[..size].copy_from_slice(&given[..size]);
            Ok(())
        }
        Argument::Numbers(numbers) if numbers.len() == packing::scalar_count(layout) => {
            packing::encode(layout, numbers, bytes)
        }
        _ => Err(ArgumentFault::wrong_type(packing::unwrapped(layout), value.describe())),
    }
}

/// The bytes of a block of values, once every field that the kernel reads has a value.
pub(crate) fn complete(interface: &Interface, index: usize, given: ParameterValue<'_>) -> Result<Vec<u8>> {
    let parameter = &interface.parameters()[index];
    let (bytes, is_set) = match given {
        ParameterValue::Nothing => (parameter.initial_bytes(), Vec::new()),
        ParameterValue::Values(bytes, is_set) => (bytes, is_set),
        ParameterValue::Object(name, argument) => return Err(wrong_kind(parameter, name, argument)),
    };
    let mut fields = parameter.fields.iter().enumerate();
    match fields.find(|&(index, field)| field.is_required() && is_set.get(index) != Some(&true)) {
        Some((at, field)) => {
            let name = interface.name_of(Place { parameter: index, field: Some(at) });
            Err(ArgumentFault::Missing { expected: field.layout.to_string() }.of(&name))
        }
        None => Ok(bytes),
    }
}

pub(crate) fn missing(parameter: &Parameter) -> crate::Error {
    ArgumentFault::Missing { expected: parameter.describe() }.of(&parameter.name)
}

pub(crate) fn wrong_kind(parameter: &Parameter, name: &str, argument: &Argument<'_>) -> crate::Error {
    ArgumentFault::wrong_type(parameter.describe(), argument.describe()).of(name)
}

/// Checks a buffer, tensor or texture against a descriptor.
pub(crate) fn resource(
    device: &Device,
    parameter: &Parameter,
    name: &str,
    argument: &Argument<'_>,
    sampling: TextureSampling,
) -> Result<Resource> {
    use ParameterKind::*;
    match (parameter.kind, argument) {
        (Storage | Uniform, Argument::Buffer(buffer)) => block(device, parameter, name, buffer).map(Resource::Buffer),
        (Storage | Uniform, Argument::Tensor(tensor)) => {
            check_tensor(&parameter.layout, tensor).map_err(|fault| fault.of(name))?;
            block(device, parameter, name, tensor.buffer()).map(Resource::Buffer)
        }
        (Sampled | Image, Argument::Texture(texture)) => {
            check_texture(device, parameter, name, texture)?;
            Ok(Resource::Texture(texture.image.clone(), texture.format().usable_sampling(sampling)))
        }
        _ => Err(wrong_kind(parameter, name, argument)),
    }
}

/// A separate sampler filters linearly only if at least one of the kernel's textures holds floats.
pub(crate) fn sampler(interface: &Interface, sampling: TextureSampling) -> Resource {
    let can_blend = |it: &Parameter| it.kind == ParameterKind::Sampled && it.texel_kind() == Some(ScalarKind::Float);
    let filter = if interface.descriptors().iter().any(can_blend) { sampling.filter } else { TextureFilter::Nearest };
    Resource::Sampler(TextureSampling { filter, ..sampling })
}

pub(crate) fn check_texture(device: &Device, parameter: &Parameter, name: &str, texture: &Texture) -> Result<()> {
    device.check_owns(&texture.device, "texture")?;
    let stored = texture.image.format;
    let fits = match parameter.declared_format() {
        None => Some(stored.channel.kind()) == parameter.texel_kind(),
        Some(declared) => declared == stored,
    };
    if fits && texture.dimension() == parameter.dimension() {
        Ok(())
    } else {
        Err(wrong_kind(parameter, name, &texture.into()))
    }
}

fn block(device: &Device, parameter: &Parameter, name: &str, buffer: &Buffer) -> Result<Span> {
    device.check_owns(&buffer.device, "buffer")?;
    // No kernel accesses trailing padding. If the buffer lacks it, the bytes that follow in the allocation can stand
    // in.
    let padded = packing::padded_size(&parameter.layout, buffer.size());
    let has_room = buffer.span.offset.saturating_add(padded) <= buffer.span.memory.size;
    let (limits, span) = (&device.info().limits, &buffer.span.part(0, if has_room { padded } else { buffer.size() }));
    let needed = packing::size_with(&parameter.layout, 1).max(1) as u64;
    if (span.size as u64) < needed {
        return Err(ArgumentFault::Short { needed, found: span.size as u64 }.of(name));
    }
    let is_uniform = parameter.kind == ParameterKind::Uniform;
    let alignment = if is_uniform { limits.uniform_alignment } else { limits.storage_alignment };
    if !(span.offset as u64).is_multiple_of(alignment.max(1)) {
        return Err(ArgumentFault::Misaligned { offset: span.offset, alignment }.of(name));
    }
    if is_uniform {
        // OpenGL wants the block's padding bound too.
        return Ok(span.part(0, (needed as usize).next_multiple_of(GRANULE).min(span.memory.size - span.offset)));
    }
    within(format_args!("the size in bytes of `{name}`"), span.size, limits.storage_binding_size)?;
    Ok(span.clone())
}

/// A tensor's memory is bound as it is, so it must already have the block's strides.
fn check_tensor(layout: &Layout, tensor: &Tensor) -> Result<(), ArgumentFault> {
    let (element, shape) = (tensor.element(), tensor.shape());
    check_element(layout, element, shape)?;
    match packing::padded_stride(layout) {
        Some(stride) if packing::element(layout).is_some() && !packing::has_rows_of(stride, element, shape) => {
            let layout = packing::unwrapped(layout).to_string();
            Err(ArgumentFault::Stride { layout, stride: stride as u64, padded: (stride / element.size()) as u64 })
        }
        _ => packing::length_in(layout, tensor.buffer().size(), element, shape).map(drop),
    }
}

/// Rejects an array whose element type is not the block's. Bytes are accepted for a block of mixed types, and RGBA
/// bytes for `uint`s that hold pixels.
pub(crate) fn check_element(layout: &Layout, element: Element, shape: &[usize]) -> Result<(), ArgumentFault> {
    let fits = match packing::element(layout) {
        Some(Element::U32) if element == Element::U8 => matches!(shape, [_, .., 4]),
        Some(declared) => declared == element,
        None => element == Element::U8 || packing::contains(layout, element),
    };
    if fits { Ok(()) } else { Err(packing::mismatch(layout, element, shape)) }
}
