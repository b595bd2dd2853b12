//! Converts shaders written for OpenGL to Vulkan's rules. A *loose* uniform is one that is declared outside any block.
//!
//! glslang gathers loose uniforms into one block and atomic counters into storage blocks, but it drops a uniform's
//! initialiser, and it works only on source text.

use drypoint_shader::{Client, DecompileOptions, Diagnostic, Options, Source};
use drypoint_spirv::spv::{Decoration, Op, StorageClass};
use drypoint_spirv::{Constant, DescriptorKind, Instruction, Interface, Layout, Module, Shape, Type};

use super::Defaults;
use crate::Result;

/// glslang's warnings about what it does to loose uniforms, none of which matters to a kernel that binds by name.
const DROPPED_INITIALISER: &str = "Ignoring initializer for uniform";
const DROPPED_LOCATION: &str = "ignoring layout qualifier for uniform";

/// Raises the `#version` where glslang needs a later one, which is always a superset. Vulkan's GLSL starts at ES 3.10.
/// Before 4.20, glslang has no compute shaders by extension. Before 4.50, it lacks the built-in functions for 64-bit
/// integers, and silently calls those for doubles.
pub(super) fn with_version_for_vulkan(source: &Source) -> Source {
    let text = source.text();
    let raise = |line: &str| match line.replace('#', "# ").split_whitespace().collect::<Vec<_>>()[..] {
        ["#", "version", "300", "es", ..] => Some(line.replacen("300", "310", 1)),
        ["#", "version", old @ ("400" | "410" | "420" | "430" | "440"), ..] if text.contains("_int64") => {
            Some(line.replacen(old, "450", 1))
        }
        ["#", "version", old @ ("330" | "400" | "410"), ..] if text.contains("GL_ARB_compute_shader") => {
            Some(line.replacen(old, "430", 1))
        }
        _ => None,
    };
    match text.lines().find_map(|line| Some((line, raise(line)?))) {
        Some((line, raised)) => Source::new(source.path(), text.replacen(line, &raised, 1)),
        None => source.clone(),
    }
}

/// Recovers the initialisers that a compile dropped, by compiling for OpenGL. If that fails the warnings stay, and
/// those uniforms need arguments.
pub(super) fn defaults_in_source(source: &Source, options: &Options, warnings: &mut Vec<Diagnostic>) -> Defaults {
    warnings.retain(|warning| !warning.message.contains(DROPPED_LOCATION));
    let is_dropped = |warning: &Diagnostic| warning.message.contains(DROPPED_INITIALISER);
    let for_opengl = || Options { client: Client::OpenGl, target_env: None, optimize: false, ..options.clone() };
    match warnings.iter().any(is_dropped).then(|| drypoint_shader::compile(source, &for_opengl())) {
        Some(Ok(compiled)) => {
            warnings.retain(|warning| !is_dropped(warning));
            defaults(&compiled.module)
        }
        _ => Defaults::new(),
    }
}

/// The initialisers in a module for OpenGL.
pub(super) fn defaults(module: &Module) -> Defaults {
    let mut found = Defaults::new();
    for variable in module.globals().filter(|global| global.op == Op::Variable) {
        if let (Some(id), &[_, initialiser]) = (variable.result, variable.operands)
            && let Some(&Type::Pointer { storage: StorageClass::UniformConstant, pointee: Some(held) }) =
                module.type_of(id)
            && let (Some(name), Some(value), Ok(layout)) =
                (module.name(id), module.constant(initialiser), module.layout(held))
        {
            collect(&name, value, &layout, &mut found);
        }
    }
    found
}

/// Adds a value under its name, or a struct's members under theirs.
fn collect(name: &str, value: Constant<'_>, layout: &Layout, found: &mut Defaults) {
    if layout.members().is_empty() {
        let mut bits = Vec::new();
        found.extend(flatten(value, layout, &mut bits).map(|()| (name.into(), bits)));
    }
    for (member, part) in layout.members().iter().zip((0..).map_while(|index| value.element(index))) {
        collect(&format!("{name}.{}", member.name), part, &member.layout, found);
    }
}

fn flatten(value: Constant<'_>, layout: &Layout, bits: &mut Vec<u64>) -> Option<()> {
    let mut scalars = |vector: Constant<'_>, count| {
        (0..count).try_for_each(|index| vector.element(index)?.bits().map(|scalar| bits.push(scalar)))
    };
    match &layout.shape {
        &Shape::Vector { components, .. } => scalars(value, components),
        &Shape::Matrix { columns, rows, .. } => {
            (0..columns).try_for_each(|column| scalars(value.element(column)?, rows))
        }
        Shape::Array { element, length, .. } => {
            (0..(*length)?).try_for_each(|at| flatten(value.element(at)?, element, bits))
        }
        Shape::Struct { members, .. } => {
            (0..).zip(members).try_for_each(|(at, member)| flatten(value.element(at)?, &member.layout, bits))
        }
        _ => value.bits().map(|scalar| bits.push(scalar)),
    }
}

/// Whether an entry point uses what only OpenGL has.
pub(super) fn is_for_opengl(entry: &Interface) -> bool {
    !entry.uniforms.is_empty() || entry.bindings.iter().any(|binding| binding.kind == DescriptorKind::AtomicCounter)
}

/// Decompiles a module for OpenGL and compiles it again for Vulkan.
pub(super) fn for_vulkan(module: &Module, entry: &Interface) -> Result<Module> {
    let to_text =
        DecompileOptions { entry_point: Some(entry.name.clone()), for_opengl: true, ..DecompileOptions::default() };
    // glslang gives a uniform struct a binding, and then refuses that in source text.
    let is_stray_binding = |global: &Instruction<'_>| {
        let is_binding = global.op == Op::Decorate && global.operands[1] == Decoration::Binding as u32;
        is_binding && entry.uniforms.iter().any(|uniform| uniform.id == global.operands[0])
    };
    let mut words = module.words().to_vec();
    for stray in module.globals().rev().filter(is_stray_binding) {
        words.drain(stray.offset..=stray.offset + stray.operands.len());
    }
    let text = drypoint_shader::decompile(&Module::from_words(words)?, &to_text)?;
    let options = Options { stage: Some(entry.stage), relaxed_rules: true, ..Options::default() };
    Ok(drypoint_shader::compile(&Source::new("<decompiled>", text), &options)?.module)
}
