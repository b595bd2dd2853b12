//! Converts host arrays to and from the tensors behind a kernel's textures and a fragment kernel's output.

use std::borrow::Cow;

use drypoint_spirv::ScalarKind;

use super::sharing::Conversion;
use super::{Array, Part};
use crate::element::byte_size;
use crate::program::packing;
use crate::{
    ArgumentFault, Buffer, Channel, Device, Dimension, Element, Parameter, ParameterKind, Result, Tensor, TextureFormat,
};

/// The array and the output that a job gives for one texture.
pub(super) struct HostTexture<'a> {
    pub part: Part<'a>,
    /// The type and shape of the tensor.
    element: Element,
    shape: Vec<usize>,
    /// The initial contents, or `None` for zeros.
    texels: Option<Cow<'a, [u8]>>,
    /// The texture of a compute kernel. A fragment kernel finds its own from the tensor.
    texture: Option<(TextureFormat, Dimension, [u32; 3])>,
    is_storage: bool,
}

fn kind(parameter: &Parameter) -> ScalarKind {
    parameter.texel_kind().unwrap_or(ScalarKind::Float)
}

/// An array's elements as channels of the kind that the kernel sees. Where it sees floats, 8- and 16-bit samples run
/// from 0 to 1, as in an image, or from -1 to 1 if they are signed.
fn channels<'a>(parameter: &Parameter, name: &str, array: &'a Array<'_>) -> Result<(Channel, Cow<'a, [u8]>)> {
    let channel = Channel::of(array.element(), kind(parameter)).filter(|_| array.record().is_none());
    let channel = channel.ok_or_else(|| ArgumentFault::wrong_type(parameter.describe(), array.describe()).of(name))?;
    if parameter.declared_format().is_some() || !matches!(channel, Channel::Unorm16 | Channel::Snorm16) {
        return Ok((channel, array.bytes().into()));
    }
    // OpenGL ES has no normalised channels of 16 bits.
    let floats = TextureFormat::new(channel, 1).convert(array.bytes(), TextureFormat::new(Channel::F32, 1))?;
    Ok((Channel::F32, floats.into()))
}

impl<'a> HostTexture<'a> {
    /// For a sampler, a storage image or a texel buffer of a compute kernel.
    pub fn for_compute(parameter: &Parameter, part: Part<'a>, grid: &[usize]) -> Result<Self> {
        let (declared, dimension) = (parameter.declared_format(), parameter.dimension());
        let asked = part.output.and_then(|(_, asked)| asked);
        let shape = part.input.map(Array::shape).or(asked).unwrap_or(grid);
        let wrong = |expected: String| {
            let found = part.input.map_or_else(|| format!("of shape {shape:?}"), Array::describe);
            ArgumentFault::wrong_type(expected, found).of(part.name)
        };
        let (size, count) = dimension.split(shape).ok_or_else(|| wrong(dimension.describe_shapes()))?;
        if let Some(asked) = asked.filter(|asked| dimension.split(asked).is_none_or(|(wanted, _)| wanted != size)) {
            return Err(wrong(format!("the size of its output, {asked:?}")));
        }
        let (format, texels) = match part.input {
            None => (
                declared.unwrap_or(TextureFormat::new(Channel::widest(kind(parameter)), count.unwrap_or(4)).stored()),
                None,
            ),
            Some(array) => {
                let (channel, texels) = channels(parameter, part.name, array)?;
                let given = TextureFormat::new(channel, count.unwrap_or(1));
                let format = declared.unwrap_or(given.stored());
                if !format.can_hold(given) {
                    return Err(wrong(parameter.describe()));
                }
                (format, Some(if format == given { texels } else { given.convert(&texels, format)?.into() }))
            }
        };
        Ok(Self {
            part,
            element: format.channel.element(),
            shape: [dimension.shape(size), vec![format.channels]].concat(),
            texels,
            texture: Some((format, dimension, size)),
            is_storage: parameter.kind == ParameterKind::Image,
        })
    }

    /// For an input or the output of a fragment kernel.
    pub fn for_fragment(parameter: &Parameter, part: Part<'a>, grid: &[usize]) -> Result<Self> {
        let asked = part.output.and_then(|(_, asked)| asked);
        let input = part.input.map(|array| channels(parameter, part.name, array)).transpose()?;
        let mut shape = asked.or(part.input.map(Array::shape)).unwrap_or(grid).to_vec();
        let count = |shape: &[usize]| shape.iter().copied().fold(1, usize::saturating_mul);
        match part.input {
            Some(array) if array.len() != count(&shape) => {
                return Err(ArgumentFault::wrong_type(
                    format!("as many elements as its output, {shape:?}"),
                    array.describe(),
                )
                .of(part.name));
            }
            None if count(&shape) == count(grid) => shape.extend(packing::shape(&parameter.layout)),
            _ => {}
        }
        let element = input.as_ref().map_or(Channel::widest(kind(parameter)), |&(channel, _)| channel).element();
        Ok(Self { part, element, shape, texels: input.map(|(_, texels)| texels), texture: None, is_storage: false })
    }

    pub fn size(&self) -> usize {
        byte_size(self.element, &self.shape)
    }

    /// Refuses a texture that the device cannot make, before any memory is taken for it.
    pub fn check_fits(&self, device: &Device) -> Result<()> {
        self.texture.map_or(Ok(()), |(format, dimension, size)| device.check_texture(format, dimension, size))
    }

    pub fn conversion(&self) -> Option<Conversion<'a>> {
        self.texture.filter(|_| self.is_storage).map(|(format, _, size)| Conversion::Texels(format, size))
    }

    /// Whether [`upload`](Self::upload) writes all of its bytes.
    pub fn is_given_whole(&self) -> bool {
        self.texels.is_some()
    }

    pub fn upload(&self, buffer: Buffer) -> Result<Tensor> {
        self.texels.iter().try_for_each(|texels| buffer.write(0, texels))?;
        Tensor::new(buffer, self.element, &self.shape)
    }

    /// The output, with its place among the job's. It has the channels that were asked for or given, or all.
    pub fn download(&self, tensor: &Tensor) -> Result<Option<(usize, Array<'static>)>> {
        let Some((index, asked)) = self.part.output else { return Ok(None) };
        let texels = tensor.buffer().to_vec::<u8>()?;
        let Some((held, dimension, size)) = self.texture else {
            return Ok(Some((index, Array::new(self.element, &self.shape, texels)?)));
        };
        let named = asked.or(self.part.input.map(Array::shape));
        let (shape, channels) = match (named, named.and_then(|shape| dimension.split(shape)?.1)) {
            (Some(shape), Some(channels)) => (shape.to_vec(), channels),
            (Some(shape), None) if held.channels == 1 => (shape.to_vec(), 1),
            _ if held.channels == 1 => (dimension.shape(size), 1),
            _ => (self.shape.clone(), held.channels),
        };
        let wanted = TextureFormat { channels, ..held };
        let texels = if wanted == held { texels } else { held.convert(&texels, wanted)? };
        Ok(Some((index, Array::new(self.element, &shape, texels)?)))
    }
}
