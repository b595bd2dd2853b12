//! Puts the names and texts of a shader's files into a module that has line numbers.
//!
//! glslang could embed only the spliced string, behind some comments of its own.

use std::collections::BTreeSet;

use drypoint_spirv::spv::Op;
use drypoint_spirv::{Id, Module, header};

use super::directives::inclusion_named;
use super::includes::Tree;

/// What fits in an instruction of 65,535 words, with `OpSource`'s other operands and the closing NUL.
const MAX_STRING_BYTES: usize = (u16::MAX as usize - 4) * size_of::<u32>() - 1;

/// Gives each `OpString` that names an inclusion its file's name, and each text an `OpSource`, the main one's first.
pub(super) fn with_sources(module: &Module, tree: &Tree) -> Vec<u32> {
    let mut words = module.words()[..header::WORDS].to_vec();
    let mut named: Vec<(usize, Id)> = Vec::new();
    for instruction in module.instructions() {
        let inclusion = (instruction.op == Op::String).then(|| inclusion_named(&instruction.string(0))).flatten();
        match (instruction.op, inclusion.filter(|&inclusion| inclusion < tree.inclusions.len()).zip(instruction.result))
        {
            (_, Some((inclusion, id))) => {
                push(&mut words, Op::String, &[id], &tree.text_of(inclusion).source.name());
                named.push((inclusion, id));
            }
            (Op::Source, _) => push_sources(&mut words, &instruction.operands[..2], &mut named, tree),
            (Op::SourceContinued, _) => {}
            _ => words.extend(module.words_of(&instruction)),
        }
    }
    words
}

/// Strings and sources share a section of the module, in which they may come in any order.
fn push_sources(words: &mut Vec<u32>, language_and_version: &[u32], named: &mut [(usize, Id)], tree: &Tree) {
    named.sort_unstable();
    let mut written = BTreeSet::new();
    let with_ids = named.iter().map(|&(inclusion, id)| (tree.inclusions[inclusion].text, Some(id)));
    for (text, id) in with_ids.chain((0..tree.texts.len()).map(|text| (text, None))) {
        if !written.insert(text) {
            continue;
        }
        let source = &tree.texts[text].source;
        let id = id.unwrap_or_else(|| {
            let id = words[header::BOUND];
            words[header::BOUND] += 1;
            push(words, Op::String, &[id], &source.name());
            id
        });
        let mut rest = push(words, Op::Source, &[language_and_version, &[id]].concat(), source.text());
        while !rest.is_empty() {
            rest = push(words, Op::SourceContinued, &[], rest);
        }
    }
}

/// Appends an instruction that ends in as much of `text` as fits, and returns the rest.
fn push<'t>(words: &mut Vec<u32>, op: Op, operands: &[u32], text: &'t str) -> &'t str {
    let (part, rest) = text.split_at(text.floor_char_boundary(MAX_STRING_BYTES));
    let mut bytes = part.as_bytes().to_vec();
    bytes.resize((part.len() + 1).next_multiple_of(size_of::<u32>()), 0);
    let (chunks, _) = bytes.as_chunks();
    words.push(((1 + operands.len() + chunks.len()) as u32) << 16 | op as u32);
    words.extend(operands);
    words.extend(chunks.iter().copied().map(u32::from_le_bytes));
    rest
}
