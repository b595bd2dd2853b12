//! Copies between tensors and textures, with a repacking step where the back end cannot use the tensor's layout.

use super::{Commands, WORD};
use crate::backend::TexelCopy;
use crate::memory::Span;
use crate::{Api, Argument, Channel, Device, Dimension, Result, TextureFormat};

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

    /// Returns the same copy through a temporary buffer, if the back end cannot use the tensor's memory as it is.
    /// OpenGL accepts any layout, since it must work without compute kernels.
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
        // The step is internal, so `Commands::set` must not reach its arguments.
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
