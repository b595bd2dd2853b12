//! Tensors that are given for textures.
//!
//! On `cuda` and `cpu` a texture is a buffer, so a tensor is usually bound in place. Otherwise it is copied to a texture
//! before the kernel and, if the kernel writes it, back afterwards.

use std::sync::Arc;

use drypoint_spirv::ScalarKind;

use crate::backend::{Image, TexelCopy};
use crate::bind::{self, ParameterValue};
use crate::memory::Span;
use crate::{Argument, ArgumentFault, Channel, Device, Interface, Parameter, ParameterKind};
use crate::{Region, Result, Tensor, TextureFormat};

const WORD: usize = size_of::<u32>();

/// The copies around one run of a kernel.
#[derive(Default)]
pub(crate) struct TextureStaging {
    pub uploads: Vec<TexelCopy>,
    pub downloads: Vec<TexelCopy>,
    /// The storage images so far, each with its tensor's memory.
    storage: Vec<(Span, Arc<Image>)>,
}

/// The channel that a kernel sees in a tensor's elements.
pub(crate) fn channel(parameter: &Parameter, name: &str, tensor: &Tensor) -> Result<Channel> {
    let kind = parameter.texel_kind().unwrap_or(ScalarKind::Float);
    Channel::of(tensor.element(), kind).ok_or_else(|| bind::wrong_kind(parameter, name, &tensor.into()))
}

/// The format and size of the texels that a tensor holds.
fn texels_of(parameter: &Parameter, name: &str, tensor: &Tensor) -> Result<(TextureFormat, [u32; 3])> {
    let dimension = parameter.dimension();
    let wrong_shape =
        || ArgumentFault::wrong_type(dimension.describe_shapes(), Argument::from(tensor).describe()).of(name);
    let (size, channels) = dimension.split(tensor.shape()).ok_or_else(wrong_shape)?;
    let format = TextureFormat::new(channel(parameter, name, tensor)?, channels.unwrap_or(1));
    match parameter.declared_format() {
        Some(declared) if declared != format.stored() => Err(bind::wrong_kind(parameter, name, &tensor.into())),
        _ => Ok((format, size)),
    }
}

impl TextureStaging {
    /// The texture for the tensor that is given for the parameter at `index`.
    pub fn texture(
        &mut self,
        device: &Device,
        (interface, given): (&Interface, &[ParameterValue<'_>]),
        index: usize,
        (name, tensor): (&str, &Tensor),
    ) -> Result<Arc<Image>> {
        device.check_owns(tensor.buffer().device(), "tensor")?;
        let (parameter, span) = (&interface.parameters()[index], &tensor.buffer().span);
        let ((format, size), dimension) = (texels_of(parameter, name, tensor)?, parameter.dimension());
        device.check_texture(format, dimension, size)?;
        let is_storage = parameter.kind == ParameterKind::Image;
        let is_same = |other: &Span| {
            Arc::ptr_eq(&other.memory, &span.memory) && (other.offset, other.size) == (span.offset, span.size)
        };
        let mut writers = interface.parameters().iter().zip(given).filter_map(|(other, given)| match *given {
            ParameterValue::Object(other_name, argument) if other.access.write && other_name != name => {
                let memory = argument.span().filter(|memory| memory.overlaps(span))?;
                Some((other_name, other.kind == ParameterKind::Image && is_same(memory)))
            }
            _ => None,
        });
        let is_overwritten = writers.clone().next().is_some();
        if let Some((other, _)) = writers.find(|&(_, can_share)| parameter.access.write && !can_share) {
            return Err(ArgumentFault::Overlaps { other: other.into() }.of(name));
        }

        let shared =
            self.storage.iter().find(|(other, _)| is_storage && is_same(other)).map(|(_, image)| image.clone());
        let is_alike =
            |image: &Arc<Image>| (image.format, image.dimension, image.extent()) == (format.stored(), dimension, size);
        let (is_new, image) = match shared {
            Some(image) if is_alike(&image) => (false, image),
            Some(_) if parameter.access.write && is_overwritten => {
                return Err(
                    ArgumentFault::wrong_type("the shape of the other image in its memory", "of another").of(name)
                );
            }
            // A sampler reads the texels from before the run, as it does on a device that copies them.
            _ if device.is_lowered()
                && format == format.stored()
                && span.offset.is_multiple_of(WORD)
                && (is_storage || !is_overwritten) =>
            {
                return Ok(Arc::new(Image::in_buffer(span.clone(), format, dimension, size)));
            }
            _ => (true, device.workspace().image(format, dimension, size)?),
        };
        let region = Region { origin: [0; 2], size: [size[0], size[1] * size[2]] };
        let copy = TexelCopy { buffer: span.clone(), channels: format.channels, image: image.clone(), region };
        self.uploads.extend(is_new.then(|| copy.clone()));
        self.downloads.extend(parameter.access.write.then_some(copy));
        self.storage.extend((is_new && is_storage).then(|| (span.clone(), image.clone())));
        Ok(image)
    }
}
