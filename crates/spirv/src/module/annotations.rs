//! Names and decorations, found by target.

use std::ops::Range;

use crate::instruction::decode_string;
use crate::spv::{Decoration, Op};
use crate::{Id, Module};

/// What an annotation says about its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Name,
    Decoration(u32),
    /// The target has every decoration of the group that is the record's one word.
    Group,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    target: Id,
    member: Option<u32>,
    kind: Kind,
}

#[derive(Clone, Debug)]
struct Record {
    key: Key,
    /// The annotation's parameters, as indices of the module's words.
    words: Range<usize>,
}

/// Every annotation of a module, sorted by key.
#[derive(Clone, Debug, Default)]
pub(super) struct Annotations {
    records: Vec<Record>,
    has_groups: bool,
}

impl Annotations {
    pub fn read(module: &Module) -> Self {
        let mut records = Vec::new();
        for instruction in module.globals() {
            let (operands, first) = (instruction.operands, instruction.offset + 1);
            let after = |skipped: usize| first + skipped..first + operands.len();
            let mut add =
                |target, member, kind, words| records.push(Record { key: Key { target, member, kind }, words });
            match instruction.op {
                Op::Name => add(operands[0], None, Kind::Name, after(1)),
                Op::MemberName => add(operands[0], Some(operands[1]), Kind::Name, after(2)),
                Op::Decorate | Op::DecorateId | Op::DecorateString => {
                    add(operands[0], None, Kind::Decoration(operands[1]), after(2));
                }
                Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString => {
                    add(operands[0], Some(operands[1]), Kind::Decoration(operands[2]), after(3));
                }
                Op::GroupDecorate => {
                    operands[1..].iter().for_each(|&target| add(target, None, Kind::Group, first..first + 1));
                }
                Op::GroupMemberDecorate => {
                    for &[target, member] in operands[1..].as_chunks().0 {
                        add(target, Some(member), Kind::Group, first..first + 1);
                    }
                }
                _ => {}
            }
        }
        records.sort_by_key(|record| record.key);
        Self { has_groups: records.iter().any(|record| record.key.kind == Kind::Group), records }
    }

    fn matching<'m>(&'m self, words: &'m [u32], key: Key) -> impl Iterator<Item = &'m [u32]> {
        let first = self.records.partition_point(|record| record.key < key);
        self.records[first..]
            .iter()
            .take_while(move |record| record.key == key)
            .map(|record| &words[record.words.clone()])
    }

    fn name(&self, words: &[u32], target: Id, member: Option<u32>) -> Option<String> {
        let name = self.matching(words, Key { target, member, kind: Kind::Name }).next()?;
        Some(decode_string(name)).filter(|name| !name.is_empty())
    }

    fn decoration<'m>(
        &'m self,
        words: &'m [u32],
        target: Id,
        member: Option<u32>,
        wanted: Decoration,
    ) -> Option<&'m [u32]> {
        let find =
            |target, member| self.matching(words, Key { target, member, kind: Kind::Decoration(wanted as u32) }).next();
        let direct = find(target, member);
        if direct.is_some() || !self.has_groups {
            return direct;
        }
        self.matching(words, Key { target, member, kind: Kind::Group }).find_map(|group| find(group[0], None))
    }
}

impl Module {
    /// The name that `OpName` gives an id, unless it is empty.
    pub fn name(&self, id: Id) -> Option<String> {
        self.annotations.name(self.words(), id, None)
    }

    /// The name of a struct's member, unless it is empty.
    pub fn member_name(&self, struct_type: Id, member: u32) -> Option<String> {
        self.annotations.name(self.words(), struct_type, Some(member))
    }

    /// The parameters of a decoration, if the id has it, directly or through a group.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        self.annotations.decoration(self.words(), id, None, decoration)
    }

    /// The parameters of a decoration, if the struct's member has it.
    pub fn member_decoration(&self, struct_type: Id, member: u32, decoration: Decoration) -> Option<&[u32]> {
        self.annotations.decoration(self.words(), struct_type, Some(member), decoration)
    }

    /// The first parameter of a decoration, such as a binding's number.
    pub fn decoration_value(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decoration(id, decoration)?.first().copied()
    }

    /// The first parameter of a member's decoration, such as its offset.
    pub fn member_decoration_value(&self, struct_type: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.member_decoration(struct_type, member, decoration)?.first().copied()
    }
}
