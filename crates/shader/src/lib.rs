//! Compiles GLSL and WGSL to SPIR-V, and assembles, disassembles, validates, optimises and decompiles SPIR-V.
//!
//! The work is done by glslang, naga, SPIRV-Tools and SPIRV-Cross, which are built in. Every function may be called from
//! many threads at once. Only the optimiser and the decompiler need a valid module, and they validate first.
//! Reflection and statistics are methods of [`Module`].
//!
//! The C++ libraries crash or hang on some inputs. After [`use_worker`], the compiler, validator, optimiser and
//! decompiler run in worker processes with limits on time and memory, and such an input gives an ordinary error.
//!
//! ```
//! use drypoint_shader::{Options, Source, compile, validate};
//!
//! let source = Source::new("fill.comp", "#version 450
//!     layout(local_size_x = 64) in;
//!     layout(binding = 3) buffer Data { float values[]; };
//!     void main() { values[gl_GlobalInvocationID.x] = 1.0; }");
//! let module = compile(&source, &Options { cache: None, ..Options::default() })?.module;
//! validate(&module, None)?;
//! assert_eq!(module.reflect()?.entry_points[0].bindings[0].binding, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assembly;
mod compile;
mod constructors;
mod decompile;
mod depfile;
mod diagnostic;
mod error;
mod isolate;
mod load;
mod recover;
mod source;
mod stack;
mod target;
mod validate;
mod wgsl;
mod worker;

pub use assembly::{Ids, assemble, disassemble};
pub use compile::{
    Compiled, Glslc, MAX_INCLUDE_DEPTH, MAX_INCLUDES, Options, Preprocessed, Resource, compile, glsl_version,
    preprocess,
};
pub use decompile::{DecompileOptions, decompile};
pub use depfile::depfile_rule;
pub use diagnostic::{Diagnostic, Excerpt, Location, Severity};
pub use drypoint_cache::{Cache, CacheKey};
pub use drypoint_spirv as spirv;
pub use drypoint_spirv::{Module, Stage};
pub use error::{Error, MAX_SOURCE_BYTES};
pub use isolate::{WorkerProgram, stop_workers, use_worker};
pub use load::{InputKind, load};
pub use recover::{Recovered, recover_source};
pub use source::Source;
pub use target::{Client, Language, TargetEnv, UnknownName, parse_stage, stage_of_path};
pub use validate::{optimize, validate};
pub use wgsl::{Override, compile_wgsl, wgsl_overrides};
pub use worker::run_worker;
