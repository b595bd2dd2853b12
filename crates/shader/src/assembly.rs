//! SPIR-V assembly text, in SPIRV-Tools' syntax.

use std::collections::HashMap;

use drypoint_spirv::spv::Op;
use drypoint_spirv::{Id, Instruction, MAX_ID_BOUND, Scalar, ScalarKind, header};
use spirv_tools::assembler::{Assembler, AssemblerOptions, DisassembleOptions};

use crate::diagnostic::word_at;
use crate::isolate::{Budget, CallSettings, Task};
use crate::validate::{describe, validate_words};
use crate::{Diagnostic, Error, Location, Module, Severity, Source, TargetEnv};

/// How a disassembly writes ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ids {
    /// Ids are named after their debug names, types and values: `%main`, `%float_1`.
    #[default]
    Friendly,
    /// Ids are numbers. The text then assembles to the same words, except for the generator's id in the header.
    Raw,
}

/// The newest grammar reads every older version.
fn assembler() -> impl Assembler {
    crate::constructors::run();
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
        // A validator that crashes or stalls would do so under every version.
        if stated.is_some() || !matches!(validate_words(&words, *candidate), Err(Error::Invalid { .. })) {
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
///
/// An instruction that SPIRV-Tools cannot write (it is newer than that library, or holds text that is not UTF-8)
/// becomes `OpUnknown` with its words, which assembles again, and a comment that names it. All ids are then raw, as
/// they are if their names would be too long or too many to write.
pub fn disassemble(words: &[u32], ids: Ids) -> Result<String, Error> {
    let module = Module::from_words(words.to_vec()).ok();
    let text = if ids == Ids::Raw || module.as_ref().is_some_and(has_cheap_names) {
        disassemble_known(words, ids).map_err(describe)
    } else {
        let terms = CallSettings::new(Budget::TEXT, size_of_val(words));
        DISASSEMBLE.run(terms, words.to_vec()).unwrap_or_else(|_| disassemble_known(words, Ids::Raw).map_err(describe))
    };
    let needs_help = |module: &Module| text.is_err() || module.globals().any(|global| is_miswritten(module, &global));
    match module.filter(needs_help).and_then(|module| disassemble_with_unknown(&module)) {
        Some(text) => Ok(text),
        None => text.map_err(|message| Error::Disassemble { message }),
    }
}

pub(crate) static DISASSEMBLE: Task<Vec<u32>, Result<String, String>> =
    Task::new("disassemble", |words, _| disassemble_known(&words, Ids::Friendly).map_err(describe));

/// True if friendly names are certain to be cheap, so that a small module can be disassembled without starting a
/// worker. A type's name includes the names of its parts, so its length can double at each level, and making equal
/// names unique takes quadratic time.
fn has_cheap_names(module: &Module) -> bool {
    const MAX_NAMES: usize = 4096;
    const MAX_NAME_BYTES: usize = 1024;
    /// The assumed length of a prefix such as `_ptr_StorageBuffer_`, or of a number.
    const OWN_BYTES: usize = 32;
    let gives_name = |op: Op| op.is_type() || op.is_constant() || matches!(op, Op::Name | Op::Decorate);
    let mut lengths: HashMap<Id, usize> = HashMap::new();
    module.instructions().filter(|it| gives_name(it.op)).enumerate().all(|(count, instruction)| {
        let mut length = OWN_BYTES + size_of_val(instruction.operands);
        let parts = instruction.result_type.iter().chain(instruction.operands).filter(|_| instruction.result.is_some());
        length += parts.filter_map(|part| lengths.get(part)).sum::<usize>();
        let named = instruction.result.or(instruction.operands.first().copied()).unwrap_or_default();
        lengths.entry(named).and_modify(|known| *known = length.max(*known)).or_insert(length);
        count < MAX_NAMES && length <= MAX_NAME_BYTES
    })
}

fn disassemble_known(words: &[u32], ids: Ids) -> Result<String, spirv_tools::Error> {
    let options = DisassembleOptions { use_friendly_names: ids == Ids::Friendly, comment: false, ..Default::default() };
    Ok(assembler().disassemble(words, options)?.unwrap_or_default())
}

/// Replaces each instruction that fails with a placeholder until the module disassembles, then puts those instructions
/// back into the text.
fn disassemble_with_unknown(module: &Module) -> Option<String> {
    const MAX_ATTEMPTS: usize = 256;
    const STAND_IN: [u32; 2] = [2 << 16 | Op::SourceExtension as u32, u32::from_le_bytes(*b"\x01?\x01\0")];
    const STAND_IN_TEXT: &str = "OpSourceExtension \"\x01?\x01\"";

    let instructions: Vec<_> = module.instructions().collect();
    let mut unknown: Vec<bool> = instructions.iter().map(|instruction| is_miswritten(module, instruction)).collect();
    for _ in 0..MAX_ATTEMPTS {
        let marked = || instructions.iter().zip(unknown.iter().copied());
        let body =
            marked().flat_map(|(instruction, unknown)| if unknown { &STAND_IN } else { module.words_of(instruction) });
        let words: Vec<u32> = module.words()[..header::WORDS].iter().chain(body).copied().collect();
        match disassemble_known(&words, Ids::Raw) {
            Ok(text) => {
                let lines =
                    marked().filter(|&(_, unknown)| unknown).map(|(instruction, _)| unknown_line(module, instruction));
                let parts = text.split(STAND_IN_TEXT).zip(lines.chain([String::new()]));
                return Some(parts.map(|(known, line)| format!("{known}{line}")).collect());
            }
            Err(error) => {
                // The index counts instructions from one.
                let diagnostic = error.diagnostic?;
                let failed = instructions.get(diagnostic.index.checked_sub(1)?)?;
                let is_opcode = diagnostic.message.starts_with("Invalid opcode");
                for (instruction, unknown) in instructions.iter().zip(&mut unknown) {
                    *unknown |= instruction.offset == failed.offset || is_opcode && instruction.opcode == failed.opcode;
                }
            }
        }
    }
    None
}

/// SPIRV-Tools leaves out the value of a bfloat16 constant, and its wrapper takes only UTF-8.
fn is_miswritten(module: &Module, instruction: &Instruction<'_>) -> bool {
    const BFLOAT16: Scalar = Scalar { kind: ScalarKind::OtherFloat, bits: 16 };
    let first_word = match instruction.op {
        Op::Constant | Op::SpecConstant => {
            return instruction.result_type.and_then(|id| module.scalar(id)) == Some(BFLOAT16);
        }
        Op::String | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => 0,
        Op::Name => 1,
        Op::MemberName | Op::EntryPoint => 2,
        Op::Source => 3,
        _ => return false,
    };
    instruction.string(first_word).contains(char::REPLACEMENT_CHARACTER)
}

fn unknown_line(module: &Module, instruction: &Instruction<'_>) -> String {
    let words = module.words_of(instruction);
    let operands: String = words[1..].iter().map(|word| format!(" {word}")).collect();
    let result = instruction.result.map(|id| format!("%{id} = ")).unwrap_or_default();
    let is_known = instruction.op as u16 == instruction.opcode;
    let comment = if is_known { format!(" ; {result}Op{:?}", instruction.op) } else { String::new() };
    format!("OpUnknown({}, {}){operands}{comment}", instruction.opcode, words.len())
}
