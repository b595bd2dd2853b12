//! Images and texel buffers, as accesses to a buffer of texels.
//!
//! A texel outside the image reads as zeros and takes no write. Sampling never leaves the image.

use std::sync::Arc;

use drypoint_spirv::spv::{Dim, ImageOperands, Op};
use drypoint_spirv::{Id, Instruction};

use super::item::{Image, Item};
use super::memory::Pointer;
use super::sampling::{Taps, blend};
use super::values::{Data, Sign, working_type};
use super::{Lowerer, Result, texel};
use crate::Error;
use crate::error::within;
use crate::image::{IMAGE_SIZE_BYTES, ImageBinding, TextureFilter};
use crate::ir::{Access, Class, Coherence, Operand, Region, SiteId, Statement, Term, Type, Value};
use crate::kernel::{ArraySpan, BufferBinding, MAX_PUSH_CONSTANT_SIZE, MemoryUse};

const WORD: u32 = 4;
/// The axis that counts the layers of an array image, or the slices of a 3-D one.
const DEPTH: usize = 2;

/// The optional operands of an instruction on an image that matter with a single level.
#[derive(Default)]
struct OptionalOperands {
    level: Option<Id>,
    offset: Option<Id>,
    /// One for each texel of a gather.
    offsets: Option<Id>,
    coherence: Option<Coherence>,
}

impl OptionalOperands {
    fn read(operands: &[u32]) -> Self {
        use ImageOperands as Flag;
        let Some((&mask, ids)) = operands.split_first() else { return Self::default() };
        let (mut extras, mut ids) = (Self::default(), ids.iter().copied());
        // The ids follow in the order of the bits.
        for flag in (0..u32::BITS).filter_map(|bit| Flag::from_bits(mask & 1 << bit)) {
            match flag {
                Flag::LOD => extras.level = ids.next(),
                Flag::CONST_OFFSET | Flag::OFFSET => extras.offset = ids.next(),
                Flag::CONST_OFFSETS | Flag::OFFSETS => extras.offsets = ids.next(),
                Flag::GRAD => _ = ids.nth(1),
                Flag::BIAS | Flag::SAMPLE | Flag::MIN_LOD => _ = ids.next(),
                Flag::MAKE_TEXEL_AVAILABLE | Flag::MAKE_TEXEL_VISIBLE => {
                    extras.coherence = ids.next().map(|_scope| Coherence::Coherent);
                }
                Flag::VOLATILE_TEXEL => extras.coherence = Some(Coherence::Atomic),
                _ => {}
            }
        }
        extras
    }
}

impl<'m> Image<'m> {
    /// The axis of each of its coordinates.
    fn axes(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.dimensions).chain(self.arrayed.then_some(DEPTH))
    }

    /// The texels between neighbours along an axis.
    fn stride(&self, axis: usize) -> Value<'m> {
        self.size[..axis].iter().fold(self.size[0].like(1), |stride, &length| stride * length)
    }

    fn access(&self, index: Value<'m>, guard: Operand, site: SiteId) -> Access {
        let stride = self.binding.format.size();
        let terms = vec![Term { index: index.operand, stride }];
        Access {
            region: self.region,
            offset: 0,
            terms,
            width: stride.min(WORD),
            guard,
            coherence: self.coherence,
            site,
        }
    }

    fn read(&self, index: Value<'m>, guard: Operand, site: SiteId) -> [Value<'m>; 4] {
        let (builder, format) = (index.builder, self.binding.format);
        let words: Vec<_> = (0..format.size().div_ceil(WORD)).map(|_| builder.register(Class::Bits32)).collect();
        let results = words.iter().copied().map(Some).collect();
        builder.emit(Statement::Load { results, access: self.access(index, guard, site) });
        texel::decode(format, &words.into_iter().map(|word| builder.value(word, Type::U32)).collect::<Vec<_>>())
    }

    fn memory_use(&self, writes: bool) -> MemoryUse {
        let array = ArraySpan { offset: 0, stride: self.binding.format.size() };
        let image = Some((self.binding.size_offset, self.axes().fold(0, |axes, axis| axes | 1 << axis)));
        MemoryUse {
            writes,
            atomic: self.coherence == Coherence::Atomic,
            name: self.name.clone(),
            array: Some(array),
            image,
        }
    }
}

impl<'m> Lowerer<'m> {
    /// Gives a buffer to one image of the variable `id`, and reads its size.
    pub fn bind_image(
        &mut self,
        (id, element): (Id, u32),
        declared: drypoint_spirv::Image,
        coherence: Coherence,
        name: Arc<str>,
    ) -> Result<Item<'m>> {
        let dimensions = match declared.dim {
            _ if declared.multisampled => return Err(Error::unsupported("multisampled images")),
            _ if declared.scalar.is_none_or(|scalar| scalar.bits > 32) => {
                return Err(Error::unsupported("64-bit images"));
            }
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            other => return Err(Error::unsupported(format!("images of the dimension {other:?}"))),
        };
        let is_its = |binding: &&ImageBinding| {
            let is_valid = binding.format.is_valid() && binding.size_offset.is_multiple_of(IMAGE_SIZE_BYTES);
            is_valid && (binding.id, binding.element) == (id, element)
        };
        let binding = *self.images.iter().find(is_its).ok_or(Error::UnboundImage { id })?;
        let end = u64::from(binding.size_offset) + u64::from(IMAGE_SIZE_BYTES);
        let end = within(end, MAX_PUSH_CONSTANT_SIZE, "bytes of push constants, with 16 for each image,")?;
        self.kernel.push_constant_size = self.kernel.push_constant_size.max(end);
        let region = self.add_buffer(BufferBinding {
            array: Some(ArraySpan { offset: 0, stride: binding.format.size() }),
            image_size: Some(binding.size_offset),
            ..self.descriptor_binding(id, element)
        })?;

        let builder = self.builder;
        let size = [(); 3].map(|()| builder.register(Class::Bits32));
        let access = Access {
            region: Region::PushConstants,
            offset: binding.size_offset,
            terms: Vec::new(),
            width: WORD,
            guard: Operand::TRUE,
            coherence: Coherence::Plain,
            site: 0,
        };
        builder.emit(Statement::Load { results: size.map(Some).into_iter().chain([None]).collect(), access });
        let size = size.map(|length| builder.value(length, Type::U32));
        Ok(Item::Image(Image { binding, region, coherence, name, dimensions, arrayed: declared.arrayed, size }))
    }

    pub fn image(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        use Op::*;
        let (op, operands) = (instruction.op, instruction.operands);
        let extras = match op {
            ImageRead | ImageFetch | ImageSampleImplicitLod | ImageSampleExplicitLod => {
                OptionalOperands::read(&operands[2..])
            }
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => OptionalOperands::read(&operands[2..]),
            ImageWrite | ImageGather => OptionalOperands::read(&operands[3..]),
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels => OptionalOperands::default(),
            _ => return Ok(None),
        };
        let Item::Image(mut image) = self.item(operands[0])? else {
            return Err(Error::Invalid { id: operands[0], expected: "an image" });
        };
        image.coherence = extras.coherence.map_or(image.coherence, |asked| asked.max(image.coherence));
        let site = self.image_site(&image, op == ImageWrite);
        let numbers = match op {
            ImageQueryLevels => vec![self.builder.u32(1)],
            ImageQuerySize | ImageQuerySizeLod => {
                let ty = working_type(self.result_scalar(instruction)?, Sign::Unsigned);
                image.axes().map(|axis| image.size[axis].convert(ty)).collect()
            }
            ImageWrite => {
                let (index, inside) = self.locate(&image, operands[1], &extras, site)?;
                let words = texel::encode(image.binding.format, &self.numbers(operands[2], Sign::Unsigned)?);
                let values = words.into_iter().map(Operand::from).collect();
                self.builder.emit(Statement::Store { values, access: image.access(index, inside.operand, site) });
                return Ok(Some(Data::default()));
            }
            ImageRead | ImageFetch => {
                let (index, inside) = self.locate(&image, operands[1], &extras, site)?;
                image.read(index, inside.operand, site).to_vec()
            }
            ImageGather => self.gather(&image, operands, &extras, site)?,
            _ => {
                let mut coordinates = self.numbers(operands[1], Sign::Signed)?;
                if matches!(op, ImageSampleProjImplicitLod | ImageSampleProjExplicitLod) {
                    let divisor = coordinates[image.dimensions];
                    coordinates.iter_mut().for_each(|coordinate| *coordinate = *coordinate / divisor);
                }
                let filter = if image.binding.format.is_integer() {
                    TextureFilter::Nearest
                } else {
                    image.binding.sampling.filter
                };
                let axes = taps(&image, &coordinates, &self.offsets(extras.offset)?, filter);
                blend(&axes, self.builder.u32(0), &|index| image.read(index, Operand::TRUE, site)).to_vec()
            }
        };
        let count = self.scalar_count(instruction.result_type.unwrap_or_default())?;
        self.result(instruction, numbers.into_iter().take(count)).map(Some)
    }

    /// The pointer through which an atomic reaches a texel.
    pub fn texel_pointer(&mut self, instruction: &Instruction<'_>) -> Result<Item<'m>> {
        let (id, coordinates) = (instruction.operands[0], instruction.operands[1]);
        let target = self.item(id)?;
        let scalar = match self.module.ty(instruction.result_type.unwrap_or_default()) {
            Some(&drypoint_spirv::Type::Pointer { pointee: Some(texel), .. }) => self.scalar_in(texel)?,
            _ => return Err(Error::Invalid { id, expected: "the source of a pointer" }),
        };
        self.map_choices(target, |this, image| match image {
            Item::Image(image)
                if image.binding.format.size() == scalar.size() && image.binding.format.channels == 1 =>
            {
                let image = Image { coherence: Coherence::Atomic, ..image };
                let site = this.image_site(&image, true);
                let (index, inside) = this.locate(&image, coordinates, &OptionalOperands::default(), site)?;
                let index = inside.select(index, u32::MAX);
                Ok(Item::Pointer(Pointer::to_texel(image.region, scalar, index, image.memory_use(true))))
            }
            _ => Err(Error::unsupported("atomics on images that do not have one channel of 32 bits")),
        })
    }

    fn image_site(&mut self, image: &Image<'m>, writes: bool) -> SiteId {
        if self.kernel.sanitised { self.site(Some(image.memory_use(writes))) } else { 0 }
    }

    /// The index of the texel at some integer coordinates, and whether it is inside the image.
    fn locate(
        &mut self,
        image: &Image<'m>,
        id: Id,
        extras: &OptionalOperands,
        site: SiteId,
    ) -> Result<(Value<'m>, Value<'m>)> {
        let sanitised = self.kernel.sanitised;
        let builder = self.builder;
        let (coordinates, offsets) = (self.numbers(id, Sign::Signed)?, self.offsets(extras.offset)?);
        let (mut index, mut inside) = (builder.u32(0), builder.value(Operand::TRUE, Type::Bool));
        let mut require = |value: Value<'m>, length: Value<'m>| {
            inside = inside & value.lt(length);
            if sanitised {
                builder.emit(Statement::CheckIndex { index: value.operand, length: length.operand, site });
            }
        };
        for (place, (axis, coordinate)) in image.axes().zip(coordinates).enumerate() {
            let coordinate = coordinate.convert(Type::U32);
            let coordinate = offsets.get(place).map_or(coordinate, |&offset| coordinate + offset);
            require(coordinate, image.size[axis]);
            index = index + coordinate * image.stride(axis);
        }
        if let Some(level) = extras.level {
            require(self.index(level)?, builder.u32(1));
        }
        Ok((index, inside))
    }

    /// The scalars of an offset, or of an array of offsets, as `S32`.
    fn offsets(&mut self, id: Option<Id>) -> Result<Vec<Value<'m>>> {
        let data = id.map_or(Ok(Data::default()), |id| self.data(id))?;
        Ok(data.iter().map(|&offset| self.builder.value(offset, Type::S32)).collect())
    }

    /// One channel of each of the four texels that a linear sample would blend.
    fn gather(
        &mut self,
        image: &Image<'m>,
        operands: &[Id],
        extras: &OptionalOperands,
        site: SiteId,
    ) -> Result<Vec<Value<'m>>> {
        /// Whether each result takes the second texel on x and on y.
        const CORNERS: [[bool; 2]; 4] = [[false, true], [true, true], [true, false], [false, false]];
        let (coordinates, channel) = (self.numbers(operands[1], Sign::Signed)?, self.index(operands[2])?);
        let (shared, separate) = (self.offsets(extras.offset)?, self.offsets(extras.offsets)?);
        let texel = |(place, corner): (usize, [bool; 2])| {
            let own = separate.get(2 * place..2 * place + 2);
            let axes = taps(image, &coordinates, own.unwrap_or(&shared), TextureFilter::Linear);
            let index = axes.iter().enumerate().fold(channel.like(0), |index, (axis, taps)| {
                let second = taps.second.filter(|_| own.is_none() && corner.get(axis) == Some(&true));
                index + second.map_or(taps.first, |(second, _)| second)
            });
            let channels = image.read(index, Operand::TRUE, site);
            (0u32..).zip(channels).fold(channels[0], |picked, (number, value)| channel.eq(number).select(value, picked))
        };
        Ok(CORNERS.into_iter().enumerate().map(texel).collect())
    }
}

/// The texels that a sample takes along each axis, as distances in the buffer.
fn taps<'m>(
    image: &Image<'m>,
    coordinates: &[Value<'m>],
    offsets: &[Value<'m>],
    filter: TextureFilter,
) -> Vec<Taps<'m>> {
    let along = |(place, (axis, &coordinate)): (usize, (usize, &Value<'m>))| {
        let (length, wrap) = (image.size[axis], image.binding.sampling.wrap);
        let taps = match place < image.dimensions {
            true => Taps::new(coordinate, offsets.get(place).copied(), length, filter, wrap),
            false => Taps::layer(coordinate, length),
        };
        taps.scaled(image.stride(axis))
    };
    image.axes().zip(coordinates).enumerate().map(along).collect()
}
