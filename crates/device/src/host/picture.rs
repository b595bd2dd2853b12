//! Arrays as textures, and as the tensors of a fragment kernel.

use std::borrow::Cow;

use drypoint_spirv::ScalarKind;

use super::{Array, Part};
use crate::program::packing;
use crate::{Channel, Device, Element, Fault, Parameter, Result, Tensor, Texture, TextureFormat};

/// The width and height of an array of shape (W), (H, W) or (H, W, C), and its channels if it says.
fn dimensions(shape: &[usize]) -> Option<([u32; 2], Option<usize>)> {
    let (height, width, channels) = match *shape {
        [width] => (1, width, None),
        [height, width] => (height, width, None),
        [height, width, channels @ 1..=4] => (height, width, Some(channels)),
        _ => return None,
    };
    Some(([width, height].map(|length| u32::try_from(length).unwrap_or(u32::MAX)), channels))
}

fn kind(parameter: &Parameter) -> ScalarKind {
    parameter.texel_kind().unwrap_or(ScalarKind::Float)
}

/// An array's elements as channels of the kind that the kernel sees. Where it sees floats, 8- and 16-bit samples run
/// from 0 to 1, as in a picture.
fn channels<'a>(parameter: &Parameter, name: &str, array: &'a Array<'_>) -> Result<(Channel, Cow<'a, [u8]>)> {
    if let Some(channel) = Channel::of(array.element(), kind(parameter)) {
        return Ok((channel, array.bytes().into()));
    }
    if (array.element(), kind(parameter)) != (Element::U16, ScalarKind::Float) {
        return Err(Fault::wrong_type(parameter.describe(), array.describe()).of(name));
    }
    let fraction = |&sample| f32::from(u16::from_ne_bytes(sample)) / f32::from(u16::MAX);
    Ok((Channel::F32, array.bytes().as_chunks().0.iter().map(fraction).flat_map(f32::to_ne_bytes).collect()))
}

/// The texture for a sampler or a storage image of a compute kernel.
pub(super) fn texture(device: &Device, parameter: &Parameter, part: &Part<'_>, grid: &[usize]) -> Result<Texture> {
    let declared = TextureFormat::declared(parameter.image_format());
    let asked = part.output.and_then(|(_, asked)| asked);
    let shape = part.input.map(Array::shape).or(asked).unwrap_or(grid);
    let wrong = |expected: String| {
        Fault::wrong_type(expected, part.input.map_or_else(|| format!("of shape {shape:?}"), Array::describe))
            .of(part.name)
    };
    let (size, count) =
        dimensions(shape).ok_or_else(|| wrong("a shape of (height, width) or (height, width, 1 to 4)".into()))?;
    if let Some(asked) = asked.filter(|asked| dimensions(asked).is_none_or(|(wanted, _)| wanted != size)) {
        return Err(wrong(format!("the size of its output, {asked:?}")));
    }
    let Some(array) = part.input else {
        let format = declared.unwrap_or(TextureFormat::new(Channel::widest(kind(parameter)), count.unwrap_or(4)));
        return device.texture(format, size);
    };
    let (channel, mut texels) = channels(parameter, part.name, array)?;
    let given = TextureFormat::new(channel, count.unwrap_or(1));
    let format = declared.unwrap_or(given);
    if format != given {
        // An image takes what it can hold with no loss of channels or of range.
        let is_narrower =
            kind(parameter) != ScalarKind::Float && format.channel.element().size() < array.element().size();
        if format.channels < given.channels
            || is_narrower
            || (format.channel == Channel::Unorm8 && channel != Channel::Unorm8)
        {
            return Err(wrong(parameter.describe()));
        }
        texels = given.convert(&texels, format)?.into();
    }
    let texture = device.blank_texture(format, size)?;
    texture.write_bytes(texture.region(), &texels).map(|()| texture)
}

/// A storage image, with its place among the job's outputs. It has the channels that were asked for or given, or all.
pub(super) fn download_texture(part: &Part<'_>, texture: &Texture) -> Result<Option<(usize, Array<'static>)>> {
    let Some((index, asked)) = part.output else { return Ok(None) };
    let (held, [width, height]) = (texture.format(), texture.size().map(|length| length as usize));
    let shape = match asked.or(part.input.map(Array::shape)) {
        Some(shape @ [_, _, _]) => shape.to_vec(),
        Some(shape) if held.channels == 1 => shape.to_vec(),
        _ if held.channels == 1 => vec![height, width],
        _ => vec![height, width, held.channels],
    };
    let wanted = TextureFormat { channels: shape.get(2).copied().unwrap_or(1), ..held };
    let texels = texture.read_all()?;
    let texels = if wanted == held { texels } else { held.convert(&texels, wanted)? };
    Ok(Some((index, Array::new(held.channel.element(), &shape, texels)?)))
}

/// The tensor for an input or the output of a fragment kernel.
pub(super) fn tensor(device: &Device, parameter: &Parameter, part: &Part<'_>, grid: &[usize]) -> Result<Tensor> {
    let asked = part.output.and_then(|(_, asked)| asked);
    if let Some(array) = part.input {
        let (channel, bytes) = channels(parameter, part.name, array)?;
        let buffer = device.workspace().buffer(bytes.len())?;
        buffer.write(0, &bytes)?;
        return Tensor::new(buffer, channel.element(), asked.unwrap_or(array.shape()));
    }
    let (texel, mut shape) = (packing::shape(&parameter.layout), asked.unwrap_or(grid).to_vec());
    let count = |shape: &[usize]| shape.iter().copied().fold(1, usize::saturating_mul);
    if count(&shape) == count(grid) {
        shape.extend(texel);
    }
    device.zeros(Channel::widest(kind(parameter)).element(), &shape)
}

/// A fragment kernel's output, with its place among the job's.
pub(super) fn download_tensor(part: &Part<'_>, tensor: &Tensor) -> Result<Option<(usize, Array<'static>)>> {
    let array =
        |(index, _)| Ok((index, Array::new(tensor.element(), tensor.shape(), tensor.buffer().to_vec::<u8>()?)?));
    part.output.map(array).transpose()
}
