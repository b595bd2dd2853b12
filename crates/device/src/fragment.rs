//! Fragment kernels: tensors as textures, and the texture that takes the output.
//!
//! A tensor's last axis may count channels (see [`Pass::split_channels`]). Of the remaining axes, the last is the width
//! and the others together are the height. A tensor that is too wide or too high for a texture is *folded*: its texels
//! are wrapped, in the same order, into rows of the maximum width.

use std::sync::Arc;

use crate::backend::{Image, Resource, TexelCopy};
use crate::bind::{self, ParameterValue};
use crate::error::within;
use crate::program::{WIDTH_UNIFORM, packing};
use crate::staged_texture::{TextureStaging, channel};
use crate::{
    Argument, ArgumentFault, Device, Dimension, Error, Grid, Parameter, ParameterKind, Program, Region, Result, Tensor,
    TextureFormat,
};

/// A tensor, and the texture that stands for it.
struct Staged {
    image: Arc<Image>,
    /// One copy for the complete rows, and one for the partial last row.
    copies: Vec<TexelCopy>,
    is_folded: bool,
}

impl Staged {
    fn new(device: &Device, name: &str, tensor: &Tensor, format: TextureFormat, axes: &[usize]) -> Result<Self> {
        device.check_owns(tensor.buffer().device(), "tensor")?;
        let (span, limit) = (&tensor.buffer().span, device.info().limits.texture_size as usize);
        let texels = tensor.len() / format.channels;
        if texels == 0 {
            return Err(ArgumentFault::Short { needed: format.texel_size() as u64, found: 0 }.of(name));
        }
        let alignment = tensor.element().size();
        if !span.offset.is_multiple_of(alignment) {
            return Err(ArgumentFault::Misaligned { offset: span.offset, alignment: alignment as u64 }.of(name));
        }
        within(format_args!("the number of texels in `{name}`"), texels, (limit * limit) as u64)?;
        let natural = axes.last().copied().unwrap_or(1);
        let is_folded = natural > limit || texels / natural > limit;
        let width = if is_folded { limit } else { natural };
        let image =
            device.workspace().image(format, Dimension::D2, [width as u32, texels.div_ceil(width) as u32, 1])?;
        let copy = |row: usize, size: [usize; 2]| {
            let region = Region { origin: [0, row as u32], size: size.map(|length| length as u32) };
            let buffer = span.part(row * width * format.texel_size(), region.texels() * format.texel_size());
            TexelCopy { buffer, channels: format.channels, image: image.clone(), region }
        };
        let copies = vec![copy(0, [width, texels / width]), copy(texels / width, [texels % width, 1])];
        Ok(Self { image, copies, is_folded })
    }

    fn refuse_if_folded(&self, name: &str, accessor: &'static str) -> Result<()> {
        let texels = self.copies.iter().map(|copy| copy.region.texels()).sum();
        if self.is_folded {
            Err(ArgumentFault::Folds { texels, limit: self.image.size[0], accessor }.of(name))
        } else {
            Ok(())
        }
    }
}

/// One run of a fragment kernel.
pub(crate) struct Pass<'a> {
    device: &'a Device,
    program: &'a Program,
    output_texels: usize,
    output_channels: usize,
    target: Arc<Image>,
}

impl<'a> Pass<'a> {
    /// Checks the output, and sets the uniform through which `tensorIndex()` learns its width.
    pub fn new(
        device: &'a Device,
        program: &'a Program,
        grid: Grid,
        given: &mut [ParameterValue<'_>],
        staging: &mut TextureStaging,
    ) -> Result<Self> {
        grid.check_is_not_empty()?;
        let interface = program.interface();
        let (index, output) = interface.used(ParameterKind::Output).expect("a fragment kernel has an output");
        let ParameterValue::Object(name, argument) = given[index] else { return Err(bind::missing(output)) };
        let (output_channels, grid_axes) = (packing::scalar_count(&output.layout), grid.shape([1; 3]));
        let texels = grid_axes.iter().fold(1_usize, |all, &length| all.saturating_mul(length));
        let wrong_size = || {
            let expected = format!("{texels} texels of {}, as the grid has", output.layout);
            ArgumentFault::wrong_type(expected, argument.describe()).of(name)
        };
        let target = match argument {
            Argument::Texture(texture) => {
                bind::check_texture(device, output, name, texture)?;
                let fits = texture.region().texels() == texels && texture.format().channels <= output_channels;
                fits.then(|| texture.image.clone()).ok_or_else(wrong_size)?
            }
            Argument::Tensor(tensor) => {
                let format = TextureFormat::new(channel(output, name, tensor)?, output_channels);
                if texels.checked_mul(output_channels) != Some(tensor.len()) {
                    return Err(wrong_size());
                }
                let axes = match tensor.shape() {
                    [axes @ .., last] if *last == output_channels && (*last > 1 || axes.len() > 1) => axes,
                    axes if output_channels == 1 => axes,
                    _ => &[],
                };
                let staged = Staged::new(device, name, tensor, format, if axes.len() > 1 { axes } else { &grid_axes })?;
                if program.usage().bypasses_index {
                    staged.refuse_if_folded(name, "tensorIndex()")?;
                }
                if program.usage().discards {
                    staging.uploads.clone_from(&staged.copies);
                }
                staging.downloads = staged.copies;
                staged.image
            }
            _ => return Err(bind::wrong_kind(output, name, argument)),
        };
        if let Ok(place) = interface.resolve(WIDTH_UNIFORM) {
            let (block, width) = (&interface.parameters()[place.parameter], target.size[0].into());
            bind::give(block, place, &mut given[place.parameter], &width).map_err(|fault| fault.of(WIDTH_UNIFORM))?;
        }
        Ok(Self { device, program, output_texels: texels, output_channels, target })
    }

    /// The axes of an input that count texels, and the channels of each texel.
    fn split_channels<'t>(&self, parameter: &Parameter, tensor: &'t Tensor) -> (&'t [usize], usize) {
        let is_indexed = !self.program.usage().bypasses_fetch(parameter.id);
        let is_elementwise = is_indexed && self.output_channels == 1 && tensor.len() == self.output_texels;
        match tensor.shape() {
            [texels @ .., channels @ 1..=4] if texels.len() > 1 && !is_elementwise => (texels, *channels),
            shape @ &[_, channels @ 2..=4] if channels == self.output_channels => (&shape[..1], channels),
            shape => (shape, 1),
        }
    }

    /// The texture that a sampler reads a tensor through.
    pub fn input(
        &self,
        parameter: &Parameter,
        name: &str,
        tensor: &Tensor,
        staging: &mut TextureStaging,
    ) -> Result<Arc<Image>> {
        let (axes, channels) = self.split_channels(parameter, tensor);
        let format = TextureFormat::new(channel(parameter, name, tensor)?, channels);
        let staged = Staged::new(self.device, name, tensor, format, axes)?;
        if self.program.usage().bypasses_fetch(parameter.id) {
            staged.refuse_if_folded(name, "tensorFetch()")?;
        }
        staging.uploads.extend(staged.copies);
        Ok(staged.image)
    }

    /// The texture that takes the output, which must not be among the inputs.
    pub fn target(self, inputs: &[Resource]) -> Result<Arc<Image>> {
        let is_target =
            |resource: &Resource| matches!(resource, Resource::Texture(image, _) if Arc::ptr_eq(image, &self.target));
        if inputs.iter().any(is_target) {
            return Err(Error::mismatch("a fragment kernel's output texture", "another", "also an input"));
        }
        Ok(self.target)
    }
}
