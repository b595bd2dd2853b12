//! Shaders and programs.

use std::fmt::Write;

use drypoint_cache::{Cache, CacheKey};
use drypoint_spirv::{Module, Stage};
use glow::HasContext;

use super::glsl::{Slot, Slots};
use super::{Context, not_made};
use crate::program::rewrite;
use crate::{Error, Parameter, ParameterKind, Program, Result};

/// One triangle that covers the viewport.
const COVER: &str = "void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }";

pub(super) struct Pipeline {
    pub program: glow::Program,
    /// One for each descriptor.
    pub slots: Vec<Slot>,
    /// The block that stands for the push constants.
    pub constants: Option<Slot>,
}

pub(super) unsafe fn delete_pipeline(gl: &glow::Context, pipeline: &Pipeline) {
    // SAFETY: the caller gives a program of the current context. One that is in use would not be freed.
    unsafe {
        gl.use_program(None);
        gl.delete_program(pipeline.program);
    }
}

pub(super) unsafe fn delete_shader(gl: &glow::Context, shader: &glow::Shader) {
    // SAFETY: the caller gives a shader of the current context.
    unsafe { gl.delete_shader(*shader) }
}

fn rejection(what: String, log: &str, source: &str) -> Error {
    let numbered = |mut text: String, (line, number)| {
        let _ = write!(text, "\n{number:4} | {line}");
        text
    };
    Error::DriverShader {
        what,
        log: log.trim_end().into(),
        numbered_source: source.lines().zip(1..).fold(String::new(), numbered),
    }
}

impl Context {
    /// Compiles one shader, and returns it with its log.
    pub fn shader(&self, stage: Stage, source: &str) -> Result<(glow::Shader, String)> {
        let since = |desktop, es| self.capabilities.version >= if self.capabilities.is_es { es } else { desktop };
        let kind = match stage {
            Stage::Vertex => glow::VERTEX_SHADER,
            Stage::Fragment => glow::FRAGMENT_SHADER,
            Stage::Geometry if since(320, 320) => glow::GEOMETRY_SHADER,
            Stage::TessellationControl if since(400, 320) => glow::TESS_CONTROL_SHADER,
            Stage::TessellationEvaluation if since(400, 320) => glow::TESS_EVALUATION_SHADER,
            Stage::Compute if since(430, 310) => glow::COMPUTE_SHADER,
            _ => {
                return Err(Error::unsupported(
                    format!("{stage} shaders"),
                    format!("it has version {}", self.info.version),
                ));
            }
        };
        let gl = &self.gl;
        // SAFETY: the source is passed with its length.
        unsafe {
            let shader = call!(glCreateShader: gl.create_shader(kind))?.map_err(not_made("glCreateShader"))?;
            let compile = || {
                call!(glShaderSource: gl.shader_source(shader, source))?;
                call!(glCompileShader: gl.compile_shader(shader))?;
                let log = call!(glGetShaderInfoLog: gl.get_shader_info_log(shader))?;
                match call!(glGetShaderiv: gl.get_shader_compile_status(shader))? {
                    true => Ok((shader, log.trim_end().into())),
                    false => Err(rejection(format!("{stage} shader"), &log, source)),
                }
            };
            compile().inspect_err(|_| gl.delete_shader(shader))
        }
    }

    pub fn pipeline(&self, kernel: &Program) -> Result<Pipeline> {
        let (gl, slots) = (&self.gl, Slots::of(kernel));
        self.check_capabilities(kernel.module())?;
        let module = slots.module(kernel, rewrite::leaves_atomics_unguarded(&self.info))?;
        // SAFETY: the program is this context's.
        unsafe {
            let program = call!(glCreateProgram: gl.create_program())?.map_err(not_made("glCreateProgram"))?;
            let linked = self.load_or_link(program, kernel, &module).map_err(|error| error.in_building("program", ""));
            let named = linked
                .and_then(|()| if kernel.is_fragment() { self.bind_by_name(program, slots.all()) } else { Ok(()) });
            named.inspect_err(|_| gl.delete_program(program))?;
            let constants = slots.constants.map(|(_, slot)| slot);
            Ok(Pipeline { program, slots: slots.descriptors.iter().map(|&(_, slot)| slot).collect(), constants })
        }
    }

    /// Rejects capabilities that would decompile to GLSL with another meaning, or whose accesses cannot be kept in
    /// range.
    fn check_capabilities(&self, module: &Module) -> Result<()> {
        for name in rewrite::capabilities(module).flatten().map(|capability| format!("{capability:?}")) {
            let lacks_subgroups = name.starts_with("GroupNonUniform") && self.info.subgroup_size.is_none();
            if lacks_subgroups || name == "PhysicalStorageBufferAddresses" {
                return Err(Error::unsupported(
                    format!("the SPIR-V capability {name}"),
                    "its driver lacks it, or Drypoint does not enable it",
                ));
            }
        }
        Ok(())
    }

    /// Gives a program the driver's binary from the disk cache, or else compiles it and saves that.
    fn load_or_link(&self, program: glow::Program, kernel: &Program, module: &Module) -> Result<()> {
        let (gl, disk) = (&self.gl, Cache::user().filter(|_| self.capabilities.program_binaries));
        let key = CacheKey::new(&(
            "gl program",
            env!("CARGO_PKG_VERSION"),
            &self.info.name,
            &self.info.driver,
            module.words(),
        ));
        // SAFETY: the saved bytes are the driver's own, and have passed the cache's checksum.
        unsafe {
            if let Some(saved) = disk.as_ref().and_then(|disk| disk.get(key))
                && let Some((format, bytes)) = saved.split_first_chunk()
            {
                let binary = glow::ProgramBinary { format: u32::from_le_bytes(*format), buffer: bytes.into() };
                // A driver may refuse any binary, and then the program is compiled again.
                if call!(glProgramBinary: gl.program_binary(program, &binary)).is_ok()
                    && gl.get_program_link_status(program)
                {
                    return Ok(());
                }
            }
            if disk.is_some() {
                call!(glProgramParameteri: gl.program_binary_retrievable_hint(program, true))?;
            }
            self.link(program, kernel, module)?;
            if let Some(disk) = disk
                && let Some(binary) = gl.get_program_binary(program)
            {
                disk.put(key, &[&binary.format.to_le_bytes()[..], &binary.buffer].concat());
            }
        }
        Ok(())
    }

    fn link(&self, program: glow::Program, kernel: &Program, module: &Module) -> Result<()> {
        let (gl, stage, source) = (&self.gl, kernel.interface().stage, self.glsl(kernel, module)?);
        let cover = (stage == Stage::Fragment).then(|| format!("{}\n{COVER}\n", self.version_line()));
        // SAFETY: the shaders are this context's. A deleted shader lasts until its program is deleted.
        unsafe {
            for (stage, text) in [(stage, &source)].into_iter().chain(cover.iter().map(|text| (Stage::Vertex, text))) {
                let (shader, _) = self.shader(stage, text)?;
                let attached = call!(glAttachShader: gl.attach_shader(program, shader));
                gl.delete_shader(shader);
                attached?;
            }
            call!(glLinkProgram: gl.link_program(program))?;
            match call!(glGetProgramiv: gl.get_program_link_status(program))? {
                true => Ok(()),
                false => Err(rejection(format!("{stage} program"), &gl.get_program_info_log(program), &source)),
            }
        }
    }

    /// GLSL 3.30 and ES 3.00 have no `binding` qualifier. What the driver has optimised away needs none.
    fn bind_by_name<'a>(
        &self,
        program: glow::Program,
        bound: impl Iterator<Item = (&'a Parameter, Slot)>,
    ) -> Result<()> {
        let gl = &self.gl;
        // SAFETY: the program is linked.
        unsafe {
            call!(glUseProgram: gl.use_program(Some(program)))?;
            for (parameter, Slot { kind, index }) in bound {
                if kind == ParameterKind::Sampled {
                    let location =
                        gl.get_uniform_location(program, &(rewrite::name_of(parameter.id) + &parameter.subscript()));
                    call!(glUniform1i: gl.uniform_1_i32(location.as_ref(), index as i32))?;
                } else if let Some(block) = gl
                    .get_uniform_block_index(program, &(rewrite::block_name_of(parameter.id) + &parameter.subscript()))
                {
                    call!(glUniformBlockBinding: gl.uniform_block_binding(program, block, index))?;
                }
            }
        }
        Ok(())
    }
}
