//! SPIRV-Tools' validator and optimiser.

use spirv_tools::opt::Optimizer;
use spirv_tools::val::{Validator, ValidatorOptions};

use crate::{Error, Module, TargetEnv, stack};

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
    validate_words(module.words(), target_env.unwrap_or(TargetEnv::universal(module.version())))
}

pub(crate) fn validate_words(words: &[u32], target_env: TargetEnv) -> Result<(), Error> {
    let validator = spirv_tools::val::create(Some(target_env.for_spirv_tools()));
    stack::with_room_for(size_of_val(words), || validator.validate(words, Some(options())))
        .map_err(|error| Error::Invalid { target_env, message: describe(error) })
}

/// Validates a module and optimises it for speed, as `spirv-opt -O` does. Names and specialisation constants stay.
pub fn optimize(module: &Module) -> Result<Module, Error> {
    validate(module, None)?;
    let mut optimizer = spirv_tools::opt::create(Some(TargetEnv::universal(module.version()).for_spirv_tools()));
    optimizer.register_performance_passes();
    let options = spirv_tools::opt::Options {
        validator_options: Some(options()),
        preserve_spec_constants: true,
        ..Default::default()
    };
    let mut messages = Vec::new();
    let mut listen = |message: spirv_tools::error::Message| messages.push(message.message);
    let words = module.words();
    match stack::with_room_for(size_of_val(words), || optimizer.optimize(words, &mut listen, Some(options))) {
        Ok(binary) => Module::from_words(binary.as_words().to_vec()).map_err(|error| error.to_string()),
        Err(error) => Err(messages.pop().unwrap_or_else(|| describe(error))),
    }
    .map_err(|message| Error::Optimize { message })
}
