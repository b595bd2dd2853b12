//! SPIRV-Tools' validator and optimiser.

use serde::{Deserialize, Serialize};
use spirv_tools::opt::{Optimizer, Passes};
use spirv_tools::val::{Validator, ValidatorOptions};

use crate::isolate::{CallSettings, Task};
use crate::{Error, Module, TargetEnv};

/// Scalar block layout is a feature that a device may have, so only the device can refuse it.
fn options() -> ValidatorOptions {
    ValidatorOptions { scalar_block_layout: true, ..ValidatorOptions::default() }
}

/// What SPIRV-Tools says of a failure, with the instruction at fault if it names one.
pub(crate) fn describe(error: spirv_tools::Error) -> String {
    match error.diagnostic {
        Some(diagnostic) => format!("{}\n{}", diagnostic.message, diagnostic.notes).trim_end().to_owned(),
        None => error.inner.to_string(),
    }
}

/// Checks a module against the rules of `target_env`, or by default those of its own version of SPIR-V.
pub fn validate(module: &Module, target_env: Option<TargetEnv>) -> Result<(), Error> {
    let outcome = validate_words(module.words(), target_env.unwrap_or(TargetEnv::universal(module.version())));
    let Err(Error::Invalid { message, .. }) = &outcome else { return outcome };
    let number = message.strip_prefix("Invalid capability operand: ").and_then(|number| number.parse().ok());
    number.map_or(outcome, |capability| Err(Error::TooNew { capability }))
}

pub(crate) static VALIDATE: Task<(Vec<u32>, TargetEnv), Result<(), String>> =
    Task::new("validate", |(words, target_env), _| {
        spirv_tools::val::create(Some(target_env.for_spirv_tools())).validate(words, Some(options())).map_err(describe)
    });

pub(crate) fn validate_words(words: &[u32], target_env: TargetEnv) -> Result<(), Error> {
    let outcome = VALIDATE.run(CallSettings::for_module(words), (words.to_vec(), target_env));
    let verdict = outcome.map_err(|fault| Error::Validate { message: fault.of_the_library() })?;
    verdict.map_err(|message| Error::Invalid { target_env, message })
}

/// Validates a module and optimises it for speed, as `spirv-opt -O` does. Names and specialisation constants stay.
pub fn optimize(module: &Module) -> Result<Module, Error> {
    optimize_with(module, OptimizerSettings::for_speed(module))
}

/// What the optimiser is asked for.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct OptimizerSettings {
    pub target_env: TargetEnv,
    /// glslc drops unused specialisation constants, and checks no block's layout.
    pub is_glslc: bool,
    pub for_size: bool,
    pub strips_names: bool,
    pub preserves_bindings: bool,
}

impl OptimizerSettings {
    /// Optimises for speed under the rules of the module's own SPIR-V version, and keeps names.
    pub fn for_speed(module: &Module) -> Self {
        let target_env = TargetEnv::universal(module.version());
        Self { target_env, is_glslc: false, for_size: false, strips_names: false, preserves_bindings: false }
    }
}

pub(crate) fn optimize_with(module: &Module, settings: OptimizerSettings) -> Result<Module, Error> {
    let outcome = OPTIMIZE.run(CallSettings::for_module(module.words()), (module.words().to_vec(), settings));
    let words = outcome.unwrap_or_else(|fault| Err(fault.of_the_library()));
    let read = |words| Module::from_words(words).map_err(|error| error.to_string());
    // The optimiser starts by validating, but does not say that it was that which failed.
    words.and_then(read).map_err(|message| validate(module, None).err().unwrap_or(Error::Optimize { message }))
}

type Optimized = Result<Vec<u32>, String>;

pub(crate) static OPTIMIZE: Task<(Vec<u32>, OptimizerSettings), Optimized> =
    Task::new("optimize", |(words, settings), _| run_optimizer(&words, settings));

fn run_optimizer(words: &[u32], settings: OptimizerSettings) -> Optimized {
    let mut optimizer = spirv_tools::opt::create(Some(settings.target_env.for_spirv_tools()));
    if settings.strips_names {
        optimizer.register_pass(Passes::StripDebugInfo);
    }
    if settings.for_size {
        optimizer.register_size_passes()
    } else {
        optimizer.register_performance_passes()
    };
    let lenient = settings.is_glslc;
    let checks = ValidatorOptions {
        skip_block_layout: lenient,
        relax_logical_pointer: lenient,
        before_legalization: lenient,
        ..options()
    };
    let options = spirv_tools::opt::Options {
        validator_options: Some(checks),
        preserve_spec_constants: !settings.is_glslc,
        preserve_bindings: settings.preserves_bindings,
        ..Default::default()
    };
    let mut last_message = None;
    let mut listen = |message: spirv_tools::error::Message| last_message = Some(message.message);
    match optimizer.optimize(words, &mut listen, Some(options)) {
        Ok(binary) => Ok(binary.as_words().to_vec()),
        Err(error) => Err(last_message.unwrap_or_else(|| describe(error))),
    }
}
