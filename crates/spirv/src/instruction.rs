//! One instruction, and which of its operands are ids.

use rspirv::grammar::{OperandKind, OperandQuantifier};

use crate::spv::{MemoryAccess, Op};
use crate::{Id, grammar};

/// A view of one instruction of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'m> {
    /// The operation; `Op::Nop` when `opcode` is newer than the grammar.
    pub op: Op,
    /// The opcode as written.
    pub opcode: u16,
    /// The type of the result, if there is a typed one.
    pub result_type: Option<Id>,
    /// The id that the instruction defines.
    pub result: Option<Id>,
    /// The words after the result type and the result: at least one for each operand that the grammar requires.
    pub operands: &'m [u32],
    /// Where the instruction starts, in words from the start of the module.
    pub offset: usize,
}

/// The extended instruction set that an `OpExtInst` draws on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// `GLSL.std.450`.
    Glsl,
    /// `OpenCL.std`.
    OpenCl,
    /// `NonSemantic.Shader.DebugInfo.100` and its later versions.
    ShaderDebugInfo,
    /// Any other set that does not change what a module computes.
    NonSemantic,
    /// Any other set.
    Other,
}

impl InstructionSet {
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "GLSL.std.450" => Self::Glsl,
            "OpenCL.std" => Self::OpenCl,
            "DebugInfo" | "OpenCL.DebugInfo.100" => Self::NonSemantic,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Other,
        }
    }
}

impl<'m> Instruction<'m> {
    /// Decodes the instruction at `offset`, whose length has been checked against the grammar.
    pub(crate) fn at(words: &'m [u32], offset: usize) -> Self {
        let opcode = words[offset] as u16;
        let form = grammar::form(opcode);
        let result_at = offset + 1 + usize::from(form.has_result_type);
        let end = offset + (words[offset] >> 16) as usize;
        Self {
            op: form.op,
            opcode,
            result_type: form.has_result_type.then(|| words[offset + 1]),
            result: form.has_result.then(|| words[result_at]),
            operands: &words[result_at + usize::from(form.has_result)..end],
            offset,
        }
    }

    /// The literal string that starts at operand word `first`; empty if there is none.
    pub fn string(&self, first: usize) -> String {
        decode_string(self.operands.get(first..).unwrap_or_default())
    }

    /// Calls `visit` with the position and value of each operand that is an id, and never with a literal.
    ///
    /// The cases of an `OpSwitch` are left out, since their width depends on a type: see [`Module::switch_cases`].
    /// So are the parameters of decorations, execution modes and loop controls.
    ///
    /// [`Module::switch_cases`]: crate::Module::switch_cases
    pub fn for_each_id(&self, mut visit: impl FnMut(usize, Id)) {
        let words = self.operands;
        let mut at = 0;
        for operand in grammar::form(self.opcode).operands {
            while at < words.len() {
                let span = Span::of(operand.kind, &words[at..]);
                at += span.literals;
                for (position, &id) in words.iter().enumerate().skip(at).take(span.ids) {
                    visit(position, id);
                }
                at += span.ids;
                if operand.quantifier != OperandQuantifier::ZeroOrMore {
                    break;
                }
            }
        }
    }
}

/// The words of one operand: some literals, then some ids.
struct Span {
    literals: usize,
    ids: usize,
}

impl Span {
    fn of(kind: OperandKind, rest: &[u32]) -> Self {
        use OperandKind::*;
        let parameters = rest[0].count_ones() as usize;
        let (literals, ids) = match kind {
            IdRef | IdScope | IdMemorySemantics => (0, 1),
            PairIdRefIdRef => (0, 2),
            LiteralString => (string_words(rest), 0),
            ImageOperands | TensorOperands => (1, rest.len() - 1),
            TensorAddressingOperands => (1, parameters),
            MemoryAccess => Self::memory_access(rest[0]),
            PairLiteralIntegerIdRef | PairIdRefLiteralInteger | LiteralSpecConstantOpInteger => (rest.len(), 0),
            _ => (1, 0),
        };
        Self { literals, ids }
    }

    /// The mask and an alignment are literals; scopes and alias lists are ids.
    fn memory_access(mask: u32) -> (usize, usize) {
        let with_id = MemoryAccess::MAKE_POINTER_AVAILABLE
            | MemoryAccess::MAKE_POINTER_VISIBLE
            | MemoryAccess::ALIAS_SCOPE_INTEL_MASK
            | MemoryAccess::NO_ALIAS_INTEL_MASK;
        (1 + usize::from(mask & MemoryAccess::ALIGNED.bits() != 0), (mask & with_id.bits()).count_ones() as usize)
    }
}

/// How many of `words` the literal string at their start takes.
pub(crate) fn string_words(words: &[u32]) -> usize {
    words.iter().position(|word| word.to_le_bytes().contains(&0)).map_or(words.len(), |last| last + 1)
}

/// The bytes of the literal string at the start of `words`.
pub(crate) fn string_bytes(words: &[u32]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}

pub(crate) fn decode_string(words: &[u32]) -> String {
    String::from_utf8_lossy(&string_bytes(words).collect::<Vec<u8>>()).into_owned()
}
