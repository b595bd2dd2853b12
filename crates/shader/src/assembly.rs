//! SPIR-V assembly text, in SPIRV-Tools' syntax.

use drypoint_spirv::{MAX_ID_BOUND, header};
use spirv_tools::assembler::{Assembler, AssemblerOptions, DisassembleOptions};

use crate::diagnostic::word_at;
use crate::validate::{describe, validate_words};
use crate::{Diagnostic, Error, Location, Severity, Source, TargetEnv};

/// How a disassembly writes ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ids {
    /// By their debug names, types and values: `%main`, `%float_1`.
    #[default]
    Friendly,
    /// As numbers. The text then assembles to the same words, but for the generator's.
    Raw,
}

/// The newest grammar reads every older version.
fn assembler() -> impl Assembler {
    spirv_tools::assembler::create(Some(TargetEnv::Spirv1_6.for_spirv_tools()))
}

/// Assembles text into words, which need not be a valid module. Numeric ids keep their numbers.
///
/// The version is that of `target_env`, else the one in the `; Version:` comment that a disassembly starts with, else
/// the oldest under which the module is valid, else the newest.
pub fn assemble(source: &Source, target_env: Option<TargetEnv>) -> Result<Vec<u32>, Error> {
    source.check_is_text()?;
    let options = AssemblerOptions { preserve_numeric_ids: true };
    let binary = assembler().assemble(source.text(), options).map_err(|error| assembly_error(source, error))?;
    let mut words = binary.as_words().to_vec();
    let number = |key| header_comment(source, key)?.parse::<u32>().ok();
    words[header::BOUND] =
        words[header::BOUND].max(number("Bound").filter(|&bound| bound <= MAX_ID_BOUND).unwrap_or(0));
    words[header::SCHEMA] = number("Schema").unwrap_or(0);

    let stated = target_env.or_else(|| format!("spv{}", header_comment(source, "Version")?).parse().ok());
    for candidate in stated.as_ref().map_or(&TargetEnv::UNIVERSAL[..], std::slice::from_ref) {
        words[header::VERSION] = candidate.spirv_version().to_word();
        if stated.is_some() || validate_words(&words, *candidate).is_ok() {
            break;
        }
    }
    Ok(words)
}

/// The value in a comment such as `; Bound: 12` before the first instruction.
fn header_comment<'s>(source: &'s Source, key: &str) -> Option<&'s str> {
    let lines = source.text().lines().map(str::trim).filter(|line| !line.is_empty());
    let mut comments = lines.map_while(|line| line.strip_prefix(';'));
    comments.find_map(|comment| Some(comment.trim_start().strip_prefix(key)?.strip_prefix(':')?.trim()))
}

fn assembly_error(source: &Source, error: spirv_tools::Error) -> Error {
    let location = error.diagnostic.as_ref().map(|place| {
        let lines: Vec<&str> = source.text().lines().collect();
        let index = place.line.min(lines.len().saturating_sub(1));
        Location::in_lines(source.name(), index + 1, &lines, index, |line| word_at(line, place.column))
    });
    let diagnostic = Diagnostic { location, ..Diagnostic::new(Severity::Error, describe(error)) };
    Error::Assemble { file: source.name(), diagnostics: vec![diagnostic] }
}

/// Disassembles words, which need not be a valid module.
pub fn disassemble(words: &[u32], ids: Ids) -> Result<String, Error> {
    let options = DisassembleOptions { use_friendly_names: ids == Ids::Friendly, comment: false, ..Default::default() };
    let text =
        assembler().disassemble(words, options).map_err(|error| Error::Disassemble { message: describe(error) })?;
    Ok(text.unwrap_or_default())
}
