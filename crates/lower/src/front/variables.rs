//! Allocates a region of memory for each variable, and initialises it.

use drypoint_spirv::spv::{BuiltIn, Decoration, MemorySemantics, StorageClass};
use drypoint_spirv::{Id, Instruction, Layout, Member, Shape, Type as Declared};

use super::item::Item;
use super::memory::Pointer;
use super::{Lowerer, Result};
use crate::Error;
use crate::error::within;
use crate::ir::{Access, Coherence, Input, Operand, Region, Statement, Term, Value};
use crate::kernel::{
    ArraySpan, BufferBinding, MAX_BUFFERS, MAX_LOCAL_MEMORY, MAX_PUSH_CONSTANT_SIZE, MAX_SHARED_MEMORY,
};

/// Offsets within a block must fit PTX's signed 32-bit immediates.
const MAX_BLOCK_SIZE: u32 = i32::MAX as u32;
/// Finding which variables are constant tables takes twice their size.
const MAX_VARIABLE_BYTES: u32 = 64 << 20;

impl<'m> Lowerer<'m> {
    pub fn variable(&mut self, variable: &Instruction<'_>) -> Result<Item<'m>> {
        let (module, id) = (self.module, variable.result.unwrap_or_default());
        let Some(&Declared::Pointer { storage, pointee: Some(held) }) = module.type_of(id) else {
            return Err(Error::Invalid { id, expected: "a variable of a pointer type" });
        };
        let layout = self.layout(held)?;
        let (element, mut block) = (layout.innermost(), held);
        while let Some(&Declared::Array { element, .. }) = module.ty(block) {
            block = element;
        }
        let has = |decoration| {
            let mut members = 0..element.members().len() as u32;
            module.decoration(id, decoration).is_some()
                || members.any(|member| module.member_decoration(block, member, decoration).is_some())
        };
        let coherence = match () {
            () if has(Decoration::Volatile) => Coherence::Atomic,
            () if has(Decoration::Coherent) => Coherence::Coherent,
            () => Coherence::Plain,
        };
        let name = module.name(id).or_else(|| module.name(held).filter(|_| layout.members().is_empty()));
        let name = name.unwrap_or_default();
        match (storage, &element.shape) {
            (StorageClass::UniformConstant, Shape::Sampler) => return Ok(Item::Sampler),
            (StorageClass::UniformConstant, &Shape::Image { image, .. }) => {
                return self.descriptors(layout, &name, |this, place, name| {
                    this.bind_image((id, place), image, coherence, name)
                });
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer, Shape::Struct { .. }) => {
                let is_uniform =
                    storage == StorageClass::Uniform && module.decoration(block, Decoration::BufferBlock).is_none();
                return self.descriptors(layout, &name, |this, place, name| {
                    let region = this.bind_block(this.descriptor_binding(id, place), element, is_uniform)?;
                    Ok(Item::Pointer(Pointer::new(region, element, coherence, name)))
                });
            }
            _ => {}
        }
        let pointer = Pointer::new(self.region(storage, held, layout)?, layout, coherence, name.into());
        match (storage, variable.operands.get(1)) {
            (StorageClass::Input, _) => {
                let components = self.built_in(id)?.into_iter().chain(std::iter::repeat(self.builder.u32(0)));
                let count = self.scalar_count(held)?;
                let wide = module.scalar(held).is_some_and(|scalar| scalar.bits == 64);
                let widen = |word| if wide { Value::from_halves([word, self.builder.u32(0)]) } else { word };
                let values: Vec<_> = components.take(count).map(|word| widen(word).operand).collect();
                self.store(&pointer, &values)?;
            }
            (StorageClass::Workgroup, Some(_)) => self.zero_shared(&pointer, layout.size as u32),
            (_, Some(&initialiser)) => {
                let values = self.data(initialiser)?;
                self.store(&pointer, &values)?;
            }
            (_, None) => {}
        }
        Ok(Item::Pointer(pointer))
    }

    fn layout(&self, type_id: Id) -> Result<&'m Layout> {
        let cell = self.layouts.get(&type_id).ok_or(Error::Invalid { id: type_id, expected: "a type" })?;
        if let Some(layout) = cell.get() {
            return Ok(layout);
        }
        let layout = self.module.layout(type_id)?;
        // Bounds checks are on indices, so they hold only if each element lies within its stride.
        let is_descriptors = self.holds_blocks(type_id);
        (if is_descriptors { layout.innermost() } else { &layout })
            .check_parts()
            .map_err(|fault| Error::Layout { fault })?;
        Ok(cell.get_or_init(|| layout))
    }

    /// Whether a type is a block or an array of blocks, whose elements have no stride.
    fn holds_blocks(&self, type_id: Id) -> bool {
        match self.module.ty(type_id) {
            Some(&Declared::Array { element, .. } | &Declared::RuntimeArray { element }) => self.holds_blocks(element),
            _ => [Decoration::Block, Decoration::BufferBlock]
                .iter()
                .any(|&it| self.module.decoration(type_id, it).is_some()),
        }
    }

    fn region(&mut self, storage: StorageClass, held: Id, layout: &Layout) -> Result<Region> {
        use StorageClass::*;
        fn push<T>(list: &mut Vec<T>, item: T) -> usize {
            list.push(item);
            list.len() - 1
        }
        let is_data = matches!(
            layout.innermost().shape,
            Shape::Scalar { .. } | Shape::Vector { .. } | Shape::Matrix { .. } | Shape::Struct { .. }
        );
        Ok(match storage {
            _ if !is_data => return Err(self.unsupported_type(held)),
            Function | Private | Input => {
                let size = within(layout.size, MAX_LOCAL_MEMORY, "bytes of local arrays")?;
                self.variable_bytes += layout.size;
                within(self.variable_bytes, MAX_VARIABLE_BYTES, "bytes of variables, with calls inlined,")?;
                Region::Local(push(&mut self.kernel.local_sizes, size))
            }
            Workgroup if self.module.decoration(held, Decoration::Block).is_some() => {
                return Err(Error::unsupported("shared memory blocks"));
            }
            Workgroup => {
                let size = within(layout.size, MAX_SHARED_MEMORY, "bytes of shared memory")?;
                Region::Shared(push(&mut self.kernel.shared_sizes, size))
            }
            PushConstant => {
                let size = within(layout.size, MAX_PUSH_CONSTANT_SIZE, "bytes of push constants")?;
                self.kernel.push_constant_size = self.kernel.push_constant_size.max(size);
                Region::PushConstants
            }
            UniformConstant => return Err(Error::unsupported("OpenGL's loose uniforms in SPIR-V")),
            _ => return Err(Error::unsupported(format!("the storage class {storage:?}"))),
        })
    }

    /// What is known of any descriptor before its type has been looked at.
    pub fn descriptor_binding(&self, id: Id, element: u32) -> BufferBinding {
        let number = |decoration| self.module.decoration_value(id, decoration).unwrap_or(0);
        let (set, binding) = (number(Decoration::DescriptorSet), number(Decoration::Binding));
        BufferBinding { id, element, set, binding, widest_scalar: 1, ..BufferBinding::default() }
    }

    pub fn add_buffer(&mut self, buffer: BufferBinding) -> Result<Region> {
        within(self.kernel.buffers.len() as u64 + 1, MAX_BUFFERS, "buffers and images")?;
        self.kernel.buffers.push(buffer);
        Ok(Region::Buffer(self.kernel.buffers.len() - 1))
    }

    fn bind_block(&mut self, binding: BufferBinding, layout: &Layout, is_uniform: bool) -> Result<Region> {
        let bytes = |size| within(size, MAX_BLOCK_SIZE, "bytes in a block, or in an element of its run-time array");
        let array = match layout.members().last() {
            Some(Member {
                offset, layout: Layout { shape: Shape::Array { length: None, stride, .. }, .. }, ..
            }) => Some(ArraySpan { offset: bytes(*offset)?, stride: bytes(*stride)? }),
            _ => None,
        };
        self.add_buffer(BufferBinding { minimum_size: bytes(layout.size)?, array, is_uniform, ..binding })
    }

    /// A built-in's leading components. The rest are zero.
    fn built_in(&self, id: Id) -> Result<Vec<Value<'m>>> {
        let (builder, size) = (self.builder, self.kernel.workgroup_size);
        let axes = |input: fn(usize) -> Input| (0..3).map(|axis| builder.input(input(axis))).collect::<Vec<_>>();
        let lanes = self.kernel.subgroup_size;
        let own_bit = || self.mask(1) << self.lane();
        let words = |mask| self.mask_words(mask & self.whole_subgroup());
        let existing = self.module.decoration_value(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        Ok(match existing.ok_or(Error::Invalid { id, expected: "a built-in" })? {
            BuiltIn::LocalInvocationId => axes(Input::LocalId),
            BuiltIn::WorkgroupId => axes(Input::WorkgroupId),
            BuiltIn::NumWorkgroups => axes(Input::WorkgroupCount),
            BuiltIn::WorkgroupSize => size.map(|count| builder.u32(count)).to_vec(),
            BuiltIn::GlobalInvocationId => {
                let (group, local) = (axes(Input::WorkgroupId), axes(Input::LocalId));
                (0..3).map(|axis| group[axis] * size[axis] + local[axis]).collect()
            }
            BuiltIn::LocalInvocationIndex => vec![builder.local_index(size)],
            BuiltIn::SubgroupSize => vec![builder.u32(lanes)],
            BuiltIn::NumSubgroups => vec![builder.u32(self.kernel.invocations().div_ceil(lanes))],
            BuiltIn::SubgroupId => vec![builder.local_index(size) / lanes],
            BuiltIn::SubgroupLocalInvocationId => vec![self.lane()],
            BuiltIn::SubgroupEqMask => words(own_bit()),
            BuiltIn::SubgroupLtMask => words(own_bit() - 1),
            BuiltIn::SubgroupLeMask => words((own_bit() << 1) - 1),
            BuiltIn::SubgroupGeMask => words(-own_bit()),
            BuiltIn::SubgroupGtMask => words(-(own_bit() << 1)),
            BuiltIn::DeviceIndex => vec![],
            other => return Err(Error::unsupported(format!("the built-in {other:?}"))),
        })
    }

    /// The only initialiser that shared memory may have is zero. The invocations take its words in turn.
    fn zero_shared(&mut self, pointer: &Pointer<'m>, size: u32) {
        const WORD: u32 = 4;
        let (words, site) = (size.div_ceil(WORD), self.memory_site(pointer, true));
        for first in (0..words).step_by(self.kernel.invocations() as usize) {
            let index = self.builder.local_index(self.kernel.workgroup_size) + first;
            let access = Access {
                region: pointer.region,
                offset: 0,
                terms: vec![Term { index: index.operand, stride: WORD }],
                width: WORD,
                guard: index.lt(words).operand,
                coherence: Coherence::Plain,
                site,
            };
            self.builder.emit(Statement::Store { values: vec![Operand::ZERO], access });
        }
        self.release(MemorySemantics::WORKGROUP_MEMORY);
        let site = self.site(None);
        self.builder.emit(Statement::Barrier { site });
    }
}
