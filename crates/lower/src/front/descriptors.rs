//! Fixed-size arrays of descriptors.
//!
//! Each element has a buffer of its own. An instruction that reaches one by an index that is not constant is lowered
//! once for each element, under a test of the index.

use std::sync::Arc;

use drypoint_spirv::{Id, Instruction, Layout};

use super::item::{Item, Selection};
use super::values::Data;
use super::{Lowerer, Result};
use crate::Error;
use crate::error::within;
use crate::ir::{Operand, Statement};
use crate::kernel::{MAX_BUFFERS, MemoryUse};

impl<'m> Lowerer<'m> {
    /// A descriptor, or an array of them. `element` makes each from its place and its name.
    pub fn descriptors(
        &mut self,
        layout: &Layout,
        name: &str,
        mut element: impl FnMut(&mut Self, u32, Arc<str>) -> Result<Item<'m>>,
    ) -> Result<Item<'m>> {
        let dimensions: Option<Vec<u32>> = layout.dimensions().collect();
        let dimensions = dimensions.ok_or_else(|| Error::unsupported("run-time arrays of descriptors"))?;
        if dimensions.is_empty() {
            return element(self, 0, name.into());
        }
        let count = dimensions.iter().fold(1u64, |count, &length| count.saturating_mul(length.into()));
        let choices = (0..within(count, MAX_BUFFERS, "descriptors in an array")?)
            .map(|place| element(self, place, format!("{name}[{place}]").into()))
            .collect::<Result<_>>()?;
        Ok(Item::Selection(Selection { choices, index: self.builder.u32(0), dimensions, name: name.into() }))
    }

    /// Follows an access chain from a pointer to memory or to descriptors.
    pub fn descend(&mut self, base: Item<'m>, mut indices: &[Id]) -> Result<Item<'m>> {
        let Item::Selection(mut selection) = base else {
            return match base {
                Item::Pointer(pointer) => self.access_chain(pointer, indices).map(Item::Pointer),
                handle => Ok(handle),
            };
        };
        while !selection.dimensions.is_empty()
            && let Some(&id) = indices.split_off_first()
        {
            let (index, length) = (self.index(id)?, selection.dimensions.remove(0));
            if self.kernel.sanitised {
                let site = self.site(Some(MemoryUse::reading(selection.name.clone())));
                let length = Operand::Constant(length.into());
                self.builder.emit(Statement::CheckIndex { index: index.operand, length, site });
            }
            selection.index = selection.index * length + index.min(length.saturating_sub(1));
        }
        let known = selection.index.operand.constant().filter(|_| selection.dimensions.is_empty());
        match known.and_then(|index| selection.choices.get(index as usize)) {
            Some(chosen) => self.descend(chosen.clone(), indices),
            None => self.map_choices(Item::Selection(selection), |this, choice| this.descend(choice, indices)),
        }
    }

    /// Applies `derive`, which must not touch memory, to an item or to each one that it may stand for.
    pub fn map_choices(
        &mut self,
        item: Item<'m>,
        mut derive: impl FnMut(&mut Self, Item<'m>) -> Result<Item<'m>>,
    ) -> Result<Item<'m>> {
        let Item::Selection(selection) = item else { return derive(self, item) };
        let choices = selection.choices.iter().map(|choice| derive(self, choice.clone())).collect::<Result<_>>()?;
        Ok(Item::Selection(Selection { choices, ..selection }))
    }

    /// Lowers an instruction that has a [`Selection`] among its operands. Returns `None` for any other.
    pub fn select_descriptor(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        let mut found = None;
        instruction.for_each_id(|_, id| {
            if let Some(Item::Selection(selection)) = self.call.items.get(&id) {
                found = Some((id, selection.clone()));
            }
        });
        let Some((id, selection)) = found else { return Ok(None) };
        if !selection.dimensions.is_empty() {
            return Err(Error::unsupported("arrays of descriptors as values"));
        }
        let builder = self.builder;
        let results = instruction.result_type.map_or(Ok(Vec::new()), |type_id| self.registers(type_id))?;
        for (place, choice) in (0u32..).zip(selection.choices.iter()) {
            self.call.items.insert(id, choice.clone());
            let (then, outcome) = builder.capture(|| {
                let data = self.operation(instruction)?;
                results.iter().zip(&*data).for_each(|(result, value)| builder.assign(*result, *value));
                self.spend(results.len())
            });
            outcome?;
            builder.emit(Statement::when(selection.index.eq(place).operand, then));
        }
        self.call.items.insert(id, Item::Selection(selection));
        Ok(Some(results.into_iter().map(Operand::from).collect()))
    }
}
