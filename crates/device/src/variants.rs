//! The pipelines of a kernel whose code depends on its textures.
//!
//! On `cuda` and `cpu`, a texture's format and sampling are compiled into the kernel. A graphics driver must be told
//! the format of each storage image that declares none. So such a kernel is built once for each combination that it is
//! run with.

use std::sync::Mutex;

use drypoint_lower::IMAGE_SIZE_BYTES;

use crate::backend::{Dispatch, Resource};
use crate::handle::Handle;
use crate::program::ImageSetting;
use crate::sync::lock;
use crate::{Device, Program, Result};

pub(crate) struct Variants {
    /// What the back end runs: the kernel's program, or a fragment kernel as a compute kernel.
    program: Program,
    /// For a fragment kernel, the width and height of the pixels that one workgroup covers.
    pub tile: Option<[u32; 2]>,
    /// The pipelines built so far, other than the one for the program's default settings.
    built: Mutex<Vec<(Vec<ImageSetting>, Handle)>>,
}

impl Variants {
    pub fn new(program: Program, tile: Option<[u32; 2]>) -> Self {
        Self { program, tile, built: Mutex::default() }
    }

    /// Switches a dispatch to the pipeline that matches the textures among its resources.
    pub fn fit(&self, device: &Device, dispatch: &mut Dispatch) -> Result<()> {
        let mut settings = self.program.image_settings().to_vec();
        for setting in &mut settings {
            let resource = &mut dispatch.resources[setting.parameter];
            let Resource::Texture(image, sampling) = &*resource else { continue };
            let parameter = &self.program.interface().parameters()[setting.parameter];
            if device.is_lowered() || parameter.lacks_format() {
                setting.format = image.format;
            }
            if let Some(texels) = image.texels.clone().filter(|_| device.is_lowered()) {
                setting.sampling = if parameter.access.write { setting.sampling } else { *sampling };
                dispatch.push_constants.resize(setting.size_offset as usize, 0);
                dispatch.push_constants.extend(image.extent().iter().flat_map(|length| length.to_le_bytes()));
                dispatch.push_constants.resize((setting.size_offset + IMAGE_SIZE_BYTES) as usize, 0);
                *resource = Resource::Buffer(texels);
            }
        }
        if settings != self.program.image_settings() {
            let mut built = lock(&self.built);
            dispatch.pipeline = match built.iter().find(|(built_for, _)| *built_for == settings) {
                Some((_, pipeline)) => pipeline.clone(),
                None => {
                    let pipeline = device.pipeline(&self.program.with_images(&settings))?;
                    built.push((settings, pipeline.clone()));
                    pipeline
                }
            };
        }
        Ok(())
    }
}
