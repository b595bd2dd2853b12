//! The source language and text that a module's debug information holds.

use serde::Serialize;

use crate::instruction::string_bytes;
use crate::spv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op, SourceLanguage};
use crate::{Id, Instruction, InstructionSet, Module};

/// The text of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EmbeddedFile {
    /// Its name as the compiler knew it.
    pub name: String,
    /// Its text.
    pub source: String,
}

/// A file whose text may go on in later instructions. A character may be split between two of them.
struct Pending {
    /// The `DebugSource` that starts it, if one does.
    id: Option<Id>,
    name: Id,
    bytes: Vec<u8>,
}

impl Module {
    /// The language that the module was compiled from, and its version (450 for GLSL 4.50; zero if unknown).
    pub fn source_language(&self) -> Option<(SourceLanguage, u32)> {
        let (language, version) = match self.globals().find(|global| global.op == Op::Source) {
            Some(source) => (source.operands[0], source.operands[1]),
            None => (self.constant_u32(self.compilation_unit()?.language)?, 0),
        };
        Some((SourceLanguage::from_u32(language)?, version))
    }

    /// The texts embedded by `OpSource` or `NonSemantic.Shader.DebugInfo.100`, the main file's first.
    pub fn embedded_files(&self) -> Vec<EmbeddedFile> {
        let mut files: Vec<Pending> = Vec::new();
        // Any number of instructions can name one string, but no sound module has more text than bytes.
        let mut room = self.words().len();
        let mut string = |id: Id| {
            let words =
                self.definition(id).filter(|string| string.op == Op::String).map_or(&[][..], |string| string.operands);
            room.checked_sub(words.len()).inspect(|&left| room = left).map_or(&[][..], |_| words)
        };
        for global in self.globals() {
            let text = match (global.op, self.debug_op(&global), global.operands) {
                (Op::Source, _, &[_, _, name, ref text @ ..]) => {
                    files.push(Pending { id: None, name, bytes: Vec::new() });
                    text
                }
                (_, Some(DebugOp::DebugSource), &[_, _, name, ref text @ ..]) => {
                    files.push(Pending { id: global.result, name, bytes: Vec::new() });
                    text.first().map_or(&[][..], |&text| string(text))
                }
                (Op::SourceContinued, _, text) => text,
                (_, Some(DebugOp::DebugSourceContinued), &[_, _, text]) => string(text),
                _ => continue,
            };
            files.last_mut().into_iter().for_each(|file| file.bytes.extend(string_bytes(text)));
        }
        let main = self.compilation_unit().map(|unit| unit.source);
        files.sort_by_key(|file| main.is_some() && file.id != main);
        let finished = files.iter().map(|file| (file.name, String::from_utf8_lossy(&file.bytes)));
        let with_text = finished.filter(|(_, text)| !without_tool_comments(text).is_empty());
        with_text
            .map(|(name, text)| EmbeddedFile {
                name: self.string(name).unwrap_or_default(),
                source: without_tool_comments(&text).into(),
            })
            .collect()
    }

    fn debug_op(&self, instruction: &Instruction<'_>) -> Option<DebugOp> {
        let is_debug_info = self.instruction_set(instruction)? == InstructionSet::ShaderDebugInfo;
        DebugOp::from_u32(instruction.operands[1]).filter(|_| is_debug_info)
    }

    fn compilation_unit(&self) -> Option<CompilationUnit> {
        self.globals().find_map(|global| match (self.debug_op(&global)?, global.operands) {
            (DebugOp::DebugCompilationUnit, &[_, _, _, _, source, language, ..]) => {
                Some(CompilationUnit { source, language })
            }
            _ => None,
        })
    }
}

struct CompilationUnit {
    source: Id,
    language: Id,
}

/// For SPIR-V 1.0, glslang puts its options in front of the text, where they would keep `#version` from being first.
fn without_tool_comments(text: &str) -> &str {
    let split = text.starts_with("// OpModuleProcessed ").then(|| text.split_once("\n#line 1\n"));
    split.flatten().map_or(text, |(_, original)| original)
}
