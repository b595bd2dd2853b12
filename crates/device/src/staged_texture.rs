//! Tensors that are given for textures.
//!
//! On `cuda` and `cpu` a texture is a buffer, so a tensor is usually bound in place. Otherwise it is copied to a texture
//! before the kernel and, if the kernel writes it, back afterwards.

use std::sync::Arc;

use drypoint_spirv::ScalarKind;

use crate::backend::{Image, TexelCopy};
use crate::bind::{self, Given};
use crate::memory::Span;
use crate::{Api, Argument, Channel, Commands, Device, Dimension, Fault, Interface, Parameter, ParameterKind};
use crate::{Region, Result, Tensor, TextureFormat};

const WORD: usize = size_of::<u32>();

/// The copies around one run of a kernel.
#[derive(Default)]
pub(crate) struct Staging {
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
    let wrong_shape = || Fault::wrong_type(dimension.describe_shapes(), Argument::from(tensor).describe()).of(name);
    let (size, channels) = dimension.split(tensor.shape()).ok_or_else(wrong_shape)?;
    let format = TextureFormat::new(channel(parameter, name, tensor)?, channels.unwrap_or(1));
    match parameter.declared_format() {
        Some(declared) if declared != format.stored() => Err(bind::wrong_kind(parameter, name, &tensor.into())),
        _ => Ok((format, size)),
    }
}

impl Staging {
    /// The texture for the tensor that is given for the parameter at `index`.
    pub fn texture(
        &mut self,
        device: &Device,
        (interface, given): (&Interface, &[Given<'_>]),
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
            Given::Object(other_name, argument) if other.access.write && other_name != name => {
                let memory = argument.span().filter(|memory| memory.overlaps(span))?;
                Some((other_name, other.kind == ParameterKind::Image && is_same(memory)))
            }
            _ => None,
        });
        let is_overwritten = writers.clone().next().is_some();
        if let Some((other, _)) = writers.find(|&(_, can_share)| parameter.access.write && !can_share) {
            return Err(Fault::Overlaps { other: other.into() }.of(name));
        }

        let shared =
            self.storage.iter().find(|(other, _)| is_storage && is_same(other)).map(|(_, image)| image.clone());
        let is_alike =
            |image: &Arc<Image>| (image.format, image.dimension, image.extent()) == (format.stored(), dimension, size);
        let (is_new, image) = match shared {
            Some(image) if is_alike(&image) => (false, image),
            Some(_) if parameter.access.write && is_overwritten => {
                return Err(Fault::wrong_type("the shape of the other image in its memory", "of another").of(name));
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

impl Commands {
    /// Adds a copy from a tensor's memory to a texture.
    pub(crate) fn upload(&mut self, copy: TexelCopy) -> Result<()> {
        let Some(staged) = self.between(&copy)? else {
            self.batch.upload(copy);
            return Ok(());
        };
        self.repack((&copy.buffer, copy.channels), (&staged.buffer, staged.channels), copy.image.format.channel)?;
        self.batch.upload(staged);
        Ok(())
    }

    /// Adds a copy from a texture to a tensor's memory.
    pub(crate) fn download(&mut self, copy: TexelCopy) -> Result<()> {
        let Some(staged) = self.between(&copy)? else {
            self.batch.download(copy);
            return Ok(());
        };
        self.batch.download(staged.clone());
        self.repack((&staged.buffer, staged.channels), (&copy.buffer, copy.channels), copy.image.format.channel)
    }

    /// The same copy with a buffer of its own, if the back end cannot take the tensor's memory as it lies. OpenGL takes
    /// any, since it must work where there are no compute kernels.
    fn between(&self, copy: &TexelCopy) -> Result<Option<TexelCopy>> {
        let (api, format) = (self.device.info().api, copy.image.format);
        let is_linear = copy.image.texels.is_some();
        let is_aligned = is_linear || copy.buffer.offset.is_multiple_of(format.texel_size().max(WORD));
        let takes_any = matches!(api, Api::Gl | Api::Gles) && copy.image.dimension != Dimension::Buffer;
        if copy.buffer.size == 0 || takes_any || (copy.channels == format.channels && is_aligned) {
            return Ok(None);
        }
        let buffer = self.device.workspace().buffer(copy.region.texels() * format.texel_size())?.span;
        Ok(Some(TexelCopy { buffer, channels: format.channels, ..copy.clone() }))
    }

    /// Adds a copy between two runs of the same number of texels, each with its number of channels.
    fn repack(&mut self, from: (&Span, usize), to: (&Span, usize), channel: Channel) -> Result<()> {
        if from.1 == to.1 {
            self.batch.copy(from.0.clone(), to.0.clone());
            return Ok(());
        }
        // The kernel moves whole words, at offsets that the device can bind.
        let words = |span: &Span| self.device.workspace().buffer(span.size.next_multiple_of(WORD));
        let (source, target) = (words(from.0)?, words(to.0)?);
        let mut one = TextureFormat::new(channel, 1).one();
        one.resize(WORD, 0);
        let arguments = (crate::Arguments::new().set("source", &source).set("target", &target))
            .set("channel_bytes", channel.element().size())
            .set("source_channels", from.1)
            .set("target_channels", to.1)
            .set("target_bytes", to.0.size)
            .set("one", Argument::Bytes(&one));
        const ROW: usize = 1 << 16;
        let count = target.size() / WORD;
        self.batch.copy(from.0.clone(), source.span.part(0, from.0.size));
        self.dispatch(&self.device.repacker()?, crate::Grid::size([count.min(ROW), count.div_ceil(ROW)]), &arguments)?;
        // Its arguments are not the caller's to set.
        self.steps.pop();
        self.batch.copy(target.span.part(0, to.0.size), to.0.clone());
        Ok(())
    }
}

impl Device {
    #[cfg(feature = "compiler")]
    fn repacker(&self) -> Result<crate::Kernel> {
        let mut kept = crate::sync::lock(&self.0.repacker);
        let (pipeline, program) = match &*kept {
            Some(kept) => kept.clone(),
            None => {
                let kernel = self.kernel(&crate::Program::compute(include_str!("repack.comp"))?)?;
                kept.insert((kernel.pipeline, kernel.program)).clone()
            }
        };
        Ok(crate::Kernel { pipeline, program, device: self.clone(), variants: None })
    }

    #[cfg(not(feature = "compiler"))]
    fn repacker(&self) -> Result<crate::Kernel> {
        Err(crate::Error::unsupported("tensors of three channels", "this build has no shader compiler"))
    }
}
