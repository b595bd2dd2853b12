//! Compiling GLSL and WGSL to SPIR-V, and assembling, disassembling, validating, optimising and decompiling SPIR-V.
//!
//! Start with [`compile`], or with [`load`] for a shader in any form. Reflection and statistics are methods of
//! [`Module`]. Every function may be called from many threads at once.
//!
//! The compiler libraries crash or stall on some inputs. After [`use_worker`], they run in worker processes with limits
//! on time and memory, and such an input gives an ordinary error.

pub use drypoint_shader::{
    Cache, Client, Compiled, DecompileOptions, Diagnostic, Error, Excerpt, Glslc, Ids, InputKind, Language, Location,
    Module, Options, Override, Preprocessed, Recovered, Resource, Severity, Source, Stage, TargetEnv, UnknownName,
    WorkerProgram, assemble, compile, compile_wgsl, decompile, depfile_rule, disassemble, load, optimize, parse_stage,
    preprocess, recover_source, run_worker, stage_of_path, stop_workers, use_worker, validate, wgsl_overrides,
};

/// What [`Module::reflect`] and [`Module::stats`] return, and conversions between a module's bytes and its words.
pub mod spirv {
    pub use drypoint_shader::spirv::{
        Access, Binding, Counts, DescriptorKind, EmbeddedFile, EntryPointStats, Error, FunctionStats, Id, Image,
        Interface, Layout, Member, PushConstants, Reflection, Scalar, ScalarKind, ScalarValue, Shape, SpecConstant,
        StageVariable, Stats, Uniform, Version, is_binary, words_from_bytes, words_to_bytes,
    };
}
