//! How much shared memory a set of variables takes.

use std::collections::BTreeMap;

use crate::layout::{Aligned, LayoutBuilder};
use crate::spv::{Decoration, StorageClass};
use crate::{Error, Id, Module};

struct SharedVariable {
    held: Aligned,
    /// Shared variables that are blocks all start at the same address.
    is_block: bool,
}

/// A module's variables in the `Workgroup` storage class.
pub(crate) struct SharedMemory(BTreeMap<Id, SharedVariable>);

impl SharedMemory {
    pub fn new(module: &Module) -> Result<Self, Error> {
        let mut layouts = LayoutBuilder::new(module);
        let mut variables = BTreeMap::new();
        for global in module.globals() {
            if let (Some(id), Some((StorageClass::Workgroup, Some(held)))) = (global.result, module.variable(&global)) {
                let is_block = module.decoration(held, Decoration::Block).is_some();
                variables.insert(id, SharedVariable { held: layouts.unfold(held)?, is_block });
            }
        }
        Ok(Self(variables))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bytes that those of `ids` which are shared variables take, laid out in order by the std430 rules.
    pub fn bytes<'i>(&self, ids: impl Iterator<Item = &'i Id>) -> u64 {
        ids.filter_map(|id| self.0.get(id)).fold(0, |total, SharedVariable { held, is_block }| {
            let start = if *is_block { 0 } else { held.align(total) };
            total.max(start.saturating_add(held.layout.size))
        })
    }

    pub fn total_bytes(&self) -> u64 {
        self.bytes(self.0.keys())
    }
}
