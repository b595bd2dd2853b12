//! A kernel as GLSL for the driver: where its parameters are bound, and its text, which is decompiled from its module.

use std::collections::HashMap;

use drypoint_spirv::spv::StorageClass;
use drypoint_spirv::{Layout, Module, Shape};

use super::Context;
use crate::program::rewrite::{self, Bindings};
use crate::{Error, Parameter, ParameterKind, Program, Result};

/// The first version of OpenGL ES that has `precise`.
const ES_WITH_PRECISE: u32 = 320;

/// Where a parameter is bound: each kind is numbered from zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot {
    pub kind: ParameterKind,
    pub index: u32,
}

/// The slots of a kernel's parameters. They are the same in every context.
pub(super) struct Slots<'a> {
    pub descriptors: Vec<(&'a Parameter, Slot)>,
    /// The block that stands for the push constants.
    pub constants: Option<(&'a Parameter, Slot)>,
}

impl<'a> Slots<'a> {
    pub fn of(kernel: &'a Program) -> Self {
        let (interface, mut counts) = (kernel.interface(), HashMap::new());
        let mut slot = |kind| Slot { kind, index: *counts.entry(kind).and_modify(|count| *count += 1).or_insert(0) };
        let descriptors = interface.descriptors().iter().map(|parameter| (parameter, slot(parameter.kind))).collect();
        let constants = interface.used(ParameterKind::PushConstants).map(|(_, block)| {
            (block, slot(if is_std140(&block.layout) { ParameterKind::Uniform } else { ParameterKind::Storage }))
        });
        Self { descriptors, constants }
    }

    pub fn all(&self) -> impl Iterator<Item = (&'a Parameter, Slot)> {
        self.descriptors.iter().copied().chain(self.constants)
    }

    /// The kernel's module with these bindings.
    pub fn module(&self, kernel: &Program, clamps_atomics: bool) -> Result<Module> {
        let is_storage = self.constants.is_some_and(|(_, slot)| slot.kind == ParameterKind::Storage);
        let bindings = Bindings {
            numbers: self
                .all()
                .filter(|(parameter, _)| parameter.element.unwrap_or(0) == 0)
                .map(|(parameter, slot)| (parameter.id, slot.index))
                .collect(),
            push_constants: if is_storage { StorageClass::StorageBuffer } else { StorageClass::Uniform },
            clamps_atomics,
        };
        rewrite::for_driver(kernel, &bindings)
    }
}

/// Whether a block's std430 layout is also its std140 layout, so that it can be a uniform block.
fn is_std140(block: &Layout) -> bool {
    const ROW: u64 = 16;
    block.members().iter().all(|member| match (&member.layout.shape, &member.layout.innermost().shape) {
        (_, Shape::Struct { .. }) => false,
        (_, &Shape::Matrix { stride, .. }) => u64::from(stride).is_multiple_of(ROW),
        (Shape::Array { element, stride, .. }, _) => stride.is_multiple_of(ROW) && element.dimensions().count() == 0,
        _ => true,
    })
}

impl Context {
    pub fn version_line(&self) -> String {
        format!("#version {} {}", self.capabilities.version, if self.capabilities.is_es { "es" } else { "core" })
    }

    /// The text of a kernel, given its module from [`Slots::module`].
    pub fn glsl(&self, kernel: &Program, module: &Module) -> Result<String> {
        let Some(built_in) = kernel.built_in() else {
            return decompile(module, self.capabilities.is_es, self.capabilities.version);
        };
        let precise = match self.capabilities.is_es && self.capabilities.version < ES_WITH_PRECISE {
            false => "",
            true if self.info.extensions.iter().any(|name| name == "GL_EXT_gpu_shader5") => {
                "#extension GL_EXT_gpu_shader5 : require"
            }
            true => "#define precise",
        };
        Ok(format!("{}\n{precise}\n{}", self.version_line(), built_in.glsl))
    }
}

/// The text of a compute kernel for OpenGL ES without its `#version` line, which desktop OpenGL accepts too.
#[cfg(feature = "compiler")]
pub(crate) fn portable_glsl(kernel: &Program) -> Result<String> {
    let text = decompile(&Slots::of(kernel).module(kernel, false)?, true, ES_WITH_PRECISE)?;
    Ok(text.split_once('\n').unwrap_or_default().1.into())
}

#[cfg(feature = "compiler")]
fn decompile(module: &Module, is_es: bool, version: u32) -> Result<String> {
    use drypoint_shader::{DecompileOptions, Language};
    let language = if is_es { Language::Essl } else { Language::Glsl };
    let options = DecompileOptions { language, version: Some(version), for_opengl: true, ..Default::default() };
    drypoint_shader::decompile(module, &options).map_err(|error| Error::unsupported("this kernel", error))
}

#[cfg(not(feature = "compiler"))]
fn decompile(_: &Module, _: bool, _: u32) -> Result<String> {
    Err(Error::unsupported("this kernel", "build Drypoint with its shader compiler"))
}
