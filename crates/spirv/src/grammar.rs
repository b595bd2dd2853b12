//! rspirv's grammar, indexed by opcode: its own look-up is a linear search.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};

use crate::spv::Op;

/// The grammar's entry for one opcode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    pub op: Op,
    pub has_result_type: bool,
    pub has_result: bool,
    /// The fewest words that the instruction can have, its first included.
    pub min_words: usize,
    /// The operands after the result type and the result.
    pub operands: &'static [LogicalOperand],
}

/// Stands for an opcode that is newer than the grammar.
const UNKNOWN: Form = Form { op: Op::Nop, has_result_type: false, has_result: false, min_words: 1, operands: &[] };

struct Table {
    /// Each opcode's index in `forms`; zero is `UNKNOWN`.
    slots: Vec<u16>,
    forms: Vec<Form>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { slots: vec![0; usize::from(u16::MAX) + 1], forms: vec![UNKNOWN] };
    for entry in INSTRUCTION_TABLE.iter() {
        let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
        let (has_result_type, has_result) = (has(OperandKind::IdResultType), has(OperandKind::IdResult));
        let required = entry.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        table.slots[entry.opcode as usize] = table.forms.len() as u16;
        table.forms.push(Form {
            op: entry.opcode,
            has_result_type,
            has_result,
            min_words: 1 + required,
            operands: &entry.operands[usize::from(has_result_type) + usize::from(has_result)..],
        });
    }
    table
});

pub(crate) fn form(opcode: u16) -> &'static Form {
    let table = &*TABLE;
    &table.forms[usize::from(table.slots[usize::from(opcode)])]
}
