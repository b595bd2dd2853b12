//! What an id stands for during lowering: a value, a pointer, an image, a sampler or an array of descriptors.

use std::rc::Rc;
use std::sync::Arc;

use drypoint_spirv::spv::Op;
use drypoint_spirv::{Constant, Id};

use super::memory::Pointer;
use super::values::{Data, STORED_HANDLES, VARIABLE_POINTERS};
use super::{Lowerer, Result};
use crate::Error;
use crate::image::ImageBinding;
use crate::ir::{Coherence, Operand, Region, Value};

#[derive(Clone)]
pub(super) enum Item<'m> {
    Data(Data),
    Pointer(Pointer<'m>),
    /// An image, or a pointer to one.
    Image(Image<'m>),
    /// A sampler, or a pointer to one or to an array of them.
    Sampler,
    Selection(Selection<'m>),
}

/// An image, with or without a sampler.
#[derive(Clone)]
pub(super) struct Image<'m> {
    pub binding: ImageBinding,
    pub region: Region,
    pub coherence: Coherence,
    pub name: Arc<str>,
    /// How many coordinates it has, without the layer.
    pub dimensions: usize,
    pub arrayed: bool,
    /// Width, height and depth.
    pub size: [Value<'m>; 3],
}

/// A part of an array of descriptors that is chosen by a run-time index, or a pointer into that part.
#[derive(Clone)]
pub(super) struct Selection<'m> {
    /// What each element of the flattened array stands for.
    pub choices: Rc<[Item<'m>]>,
    /// The flattened index in the dimensions that have been indexed so far. It is always in range.
    pub index: Value<'m>,
    /// The lengths of the remaining dimensions, outermost first.
    pub dimensions: Vec<u32>,
    pub name: Arc<str>,
}

impl<'m> Lowerer<'m> {
    pub fn item(&mut self, id: Id) -> Result<Item<'m>> {
        if let Some(item) = self.call.items.get(&id).or_else(|| self.globals.get(&id)) {
            return Ok(item.clone());
        }
        let definition = self.module.definition(id).ok_or(Error::Invalid { id, expected: "defined" })?;
        let item = match (self.module.constant(id), definition.result_type) {
            (Some(constant), Some(type_id)) => {
                let mut scalars = Vec::with_capacity(self.scalar_count(type_id)?);
                self.flatten_constant(constant, type_id, &mut scalars)?;
                Item::Data(scalars.into())
            }
            _ if definition.op == Op::Variable => {
                let (setup, variable) = self.builder.capture(|| self.variable(&definition));
                self.prologue.extend(setup);
                variable?
            }
            _ => return Err(super::unsupported_instruction(&definition)),
        };
        self.globals.insert(id, item.clone());
        Ok(item)
    }

    fn flatten_constant(&mut self, constant: Constant<'_>, type_id: Id, scalars: &mut Vec<Operand>) -> Result<()> {
        if let Some(bits) = constant.bits() {
            scalars.extend(std::iter::repeat_n(Operand::Constant(bits), self.scalar_count(type_id)?));
            return Ok(());
        }
        for (index, part) in (0..).map_while(|index| Some((index, constant.element(index)?))) {
            self.flatten_constant(part, self.part_type(type_id, index)?, scalars)?;
        }
        Ok(())
    }

    /// Returns a value's scalars, and counts their number against the limit on the kernel's size.
    pub fn data(&mut self, id: Id) -> Result<Data> {
        let data = self.whole(id)?;
        self.spend(data.len().saturating_sub(1)).map(|()| data)
    }

    /// Returns a value's scalars without counting them, for an instruction that uses only some.
    pub fn whole(&mut self, id: Id) -> Result<Data> {
        match self.item(id)? {
            Item::Data(data) => Ok(data),
            Item::Pointer(_) => Err(Error::unsupported(VARIABLE_POINTERS)),
            _ => Err(Error::unsupported(STORED_HANDLES)),
        }
    }

    pub fn pointer(&mut self, id: Id) -> Result<Pointer<'m>> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(pointer),
            _ => Err(Error::Invalid { id, expected: "a pointer" }),
        }
    }
}
