//! Assembles a storage block from arrays and values, and splits it into output arrays.

use std::borrow::Cow;
use std::ops::Range;

use drypoint_spirv::Layout;

use super::sharing::Conversion;
use super::{Array, Part, Record};
use crate::element::byte_size;
use crate::error::within;
use crate::program::{Field, Place, packing};
use crate::zeros::zeros;
use crate::{Argument, ArgumentFault, Buffer, Device, Element, Interface, Parameter, Result, bind};

/// Converts an array to an argument, if it is given for uniforms or push constants.
pub(super) fn as_value<'a>(interface: &Interface, name: &str, array: &'a Array<'_>) -> Result<Option<Argument<'a>>> {
    let place = interface.resolve(name)?;
    let parameter = &interface.parameters()[place.parameter];
    let layout = parameter.part(place).1;
    if !parameter.takes_values() {
        return Ok(None);
    }
    let (element, shape) = (array.element(), array.shape());
    let is_numbers = match array.record() {
        Some(record) => record.fit(layout, array.len() / record.size.max(1)).map_err(|fault| fault.of(name))?.is_some(),
        None => {
            // A whole block accepts what a storage block would, so that raw words are not converted. The exception is
            // that NumPy makes arrays of plain numbers 64 bits wide, and an array whose type the block lacks cannot be
            // raw memory.
            let is_member = place.field.is_some() && packing::element(layout).is_some();
            let is_plain = element.size() == size_of::<u64>() && !packing::contains(layout, element);
            array.len() == packing::scalar_count(layout)
                && (is_member || is_plain || packing::element(layout) == Some(element))
        }
    };
    if is_numbers {
        return Ok(Some(Argument::Numbers(array.numbers())));
    } else if array.record().is_none() {
        bind::check_element(layout, element, shape).map_err(|fault| fault.of(name))?;
    }
    Ok(Some(Argument::Bytes(array.bytes())))
}

/// How an array of a given type and shape maps onto a part of a block.
struct Fit<'a> {
    record: Option<&'a Record>,
    element: Element,
    shape: Vec<usize>,
    /// Items in the part's run-time array.
    length: usize,
    /// True if the array's bytes can be copied as they are. False if it holds only the scalars, without the padding.
    is_verbatim: bool,
}

impl<'a> Fit<'a> {
    /// An array for a whole block may be longer than the block declares. One for a member may not, since it would
    /// overwrite the next.
    fn new(
        layout: &Layout,
        element: Element,
        shape: &[usize],
        record: Option<&'a Record>,
        is_whole: bool,
    ) -> Result<Self, ArgumentFault> {
        let size = byte_size(element, shape);
        if size == usize::MAX {
            return Err(ArgumentFault::wrong_type("one that fits in memory", format!("an array of shape {shape:?}")));
        }
        match record {
            None => bind::check_element(layout, element, shape)?,
            Some(type_of_item) => {
                if let Some(length) = type_of_item.fit(layout, size / type_of_item.size.max(1))? {
                    return Ok(Self { record, element, shape: shape.to_vec(), length, is_verbatim: false });
                }
            }
        }
        let is_padded =
            packing::padded_stride(layout).is_some_and(|stride| packing::has_rows_of(stride, element, shape));
        let is_verbatim =
            record.is_some() || packing::element(layout) != Some(element) || packing::is_dense(layout) || is_padded;
        let length = if is_verbatim {
            let is_too_long = !is_whole && packing::tail(layout).is_none() && size > layout.size as usize;
            if is_too_long {
                Err(packing::mismatch(layout, element, shape))
            } else {
                packing::length_in(layout, size, element, shape)
            }?
        } else {
            let (count, fixed) = (size / element.size(), packing::scalar_count(layout));
            let item = packing::tail(layout).map_or(0, |tail| packing::scalar_count(tail.item));
            match count.checked_sub(fixed).filter(|&rest| rest >= item) {
                None => {
                    return Err(ArgumentFault::Short {
                        needed: byte_size(element, &[fixed + item]) as u64,
                        found: size as u64,
                    });
                }
                Some(rest) if rest.is_multiple_of(item) => rest.checked_div(item).unwrap_or(0),
                Some(_) => return Err(packing::mismatch(layout, element, shape)),
            }
        };
        Ok(Self { record, element, shape: shape.to_vec(), length, is_verbatim })
    }

    fn size(&self) -> usize {
        byte_size(self.element, &self.shape)
    }
}

/// The type and shape of an output that has no input.
fn natural(layout: &Layout, asked: Option<&[usize]>, grid: &[usize]) -> (Element, Vec<usize>) {
    let (declared, tail) = (packing::element(layout), packing::tail(layout));
    // Mixed types come back as raw words.
    let is_words =
        packing::size_with(layout, 1).is_multiple_of(size_of::<u32>()) && packing::contains(layout, Element::U32);
    let element = declared.unwrap_or(if is_words { Element::U32 } else { Element::U8 });
    let items = grid.iter().copied().fold(1, usize::saturating_mul);
    let shape = match (asked, tail, declared) {
        (Some(asked), ..) => asked.to_vec(),
        (_, Some(tail), Some(_)) if tail.offset == 0 => [grid, &packing::shape(tail.item)].concat(),
        (_, Some(tail), None) if tail.offset == 0 => [grid, &[tail.stride / element.size()]].concat(),
        (_, Some(tail), Some(_)) => {
            vec![packing::scalar_count(tail.item).saturating_mul(items).saturating_add(packing::scalar_count(layout))]
        }
        (_, None, Some(_)) if packing::scalar_count(layout) > 1 => packing::shape(layout),
        _ => vec![packing::size_with(layout, items) / element.size()],
    };
    (element, shape)
}

/// One part of a block.
struct Piece<'a> {
    part: Part<'a>,
    offset: usize,
    layout: &'a Layout,
    input: Option<Fit<'a>>,
    output: Option<Fit<'a>>,
}

impl<'a> Piece<'a> {
    fn new(parameter: &'a Parameter, part: Part<'a>, grid: &[usize]) -> Result<Self, ArgumentFault> {
        let (offset, layout) = parameter.part(part.place);
        let fit = |element, shape: &[usize]| {
            Fit::new(layout, element, shape, part.input.and_then(Array::record), part.place.field.is_none())
        };
        let input = part.input.map(|array| fit(array.element(), array.shape())).transpose()?;
        let output = part.output.map(|(_, asked)| {
            let mut fields =
                parameter.fields.iter().enumerate().filter(|&(at, _)| part.place.field.is_none_or(|it| it == at));
            if !fields.any(|(_, field)| field.access.write) {
                return Err(ArgumentFault::ReadOnly);
            }
            let (element, shape) = match part.input {
                Some(array) => (array.element(), asked.unwrap_or(array.shape()).to_vec()),
                None => natural(layout, asked, grid),
            };
            match part.input.filter(|array| array.bytes().len() != byte_size(element, &shape)) {
                Some(array) => Err(ArgumentFault::wrong_type(
                    format!("as many elements as its output, {shape:?}"),
                    array.describe(),
                )),
                None => fit(element, &shape),
            }
        });
        Ok(Self { part, offset, layout, input, output: output.transpose()? })
    }

    /// Where it ends in the block.
    fn end(&self) -> usize {
        let size = |fit: &Fit<'_>| {
            if fit.is_verbatim {
                packing::padded_size(self.layout, fit.size())
            } else {
                packing::size_with(self.layout, fit.length)
            }
        };
        let declared = packing::size_with(self.layout, 0);
        self.offset.saturating_add(self.input.iter().chain(&self.output).map(size).max().unwrap_or(declared))
    }

    /// Visits each run of an array's bytes: its place in the part, and its place in the array.
    fn for_each_run(&self, fit: &Fit<'_>, mut visit: impl FnMut(Range<usize>, Range<usize>)) {
        if let Some(record) = fit.record {
            let mut scalars = record.repeated();
            return packing::for_each_vector(self.layout, 0, fit.length, &mut |offset, scalar, components| {
                let size = scalar.size() as usize;
                for (to, (from, _)) in (offset..).step_by(size).take(components).zip(&mut scalars) {
                    visit(to..to + size, from..from + size);
                }
            });
        }
        let mut packed = 0;
        packing::for_each_vector(self.layout, 0, fit.length, &mut |offset, _, components| {
            let size = components * fit.element.size();
            visit(offset..offset + size, packed..packed + size);
            packed += size;
        });
    }

    fn upload(&self, parameter: &Parameter, buffer: &Buffer) -> Result<()> {
        if let Some(value) = self.part.value {
            let mut bytes = zeros(self.end())?;
            bind::set_value(parameter, self.part.place, value, &mut bytes).map_err(|fault| fault.of(self.part.name))?;
            return buffer.write(self.offset, &bytes[self.offset..]);
        }
        let Some((array, fit)) = self.part.input.zip(self.input.as_ref()) else { return Ok(()) };
        let mut bytes = Cow::from(array.bytes());
        if !fit.is_verbatim {
            let mut spread = zeros(packing::size_with(self.layout, fit.length))?;
            self.for_each_run(fit, |to, from| spread[to].copy_from_slice(&bytes[from]));
            bytes = spread.into();
        }
        buffer.write(self.offset, &bytes)
    }

    fn download(&self, fit: &Fit<'_>, buffer: &Buffer) -> Result<Array<'static>> {
        let mut packed = zeros(fit.size())?;
        if let Some(records) = self.part.input.filter(|_| fit.record.is_some() && !fit.is_verbatim) {
            // What lies between their scalars stays as it was.
            packed.copy_from_slice(records.bytes());
        }
        match fit.is_verbatim {
            true => buffer.read(self.offset, &mut packed)?,
            false => buffer.slice(self.offset..)?.map(|bytes| {
                self.for_each_run(fit, |from, to| packed[to].copy_from_slice(&bytes[from]));
            })?,
        }
        Array::new(fit.element, &fit.shape, packed)
    }
}

/// The arrays and values that a job gives for one storage block.
pub(super) struct Block<'a> {
    parameter: &'a Parameter,
    pieces: Vec<Piece<'a>>,
}

impl<'a> Block<'a> {
    /// `parts` are sorted, so the whole comes first if it is given.
    pub fn new(interface: &'a Interface, parts: &[Part<'a>], grid: &[usize]) -> Result<Self> {
        let parameter = &interface.parameters()[parts[0].place.parameter];
        match parts {
            [whole, member, ..] if whole.place.field.is_none() => return Err(ArgumentFault::Repeated.of(member.name)),
            [whole] if whole.place.field.is_none() => {}
            _ => {
                let is_given = |index| parts.iter().any(|part| part.place.field == Some(index));
                let mut absent = parameter.fields.iter().enumerate().filter(|&(index, _)| !is_given(index));
                let is_needed =
                    |field: &Field| field.used && (field.access.read || packing::tail(&field.layout).is_some());
                if let Some((index, field)) = absent.find(|(_, field)| is_needed(field)) {
                    let name = interface.name_of(Place { field: Some(index), ..parts[0].place });
                    return Err(ArgumentFault::Missing { expected: field.layout.to_string() }.of(&name));
                }
            }
        }
        let pieces = parts.iter().map(|&part| Piece::new(parameter, part, grid).map_err(|fault| fault.of(part.name)));
        Ok(Self { parameter, pieces: pieces.collect::<Result<_>>()? })
    }

    /// A name that stands for the whole block.
    pub fn name(&self) -> &'a str {
        match self.pieces[0].part {
            Part { name, place, .. } if place.field.is_none() => name,
            _ => &self.parameter.name,
        }
    }

    pub fn size(&self) -> usize {
        self.pieces.iter().map(Piece::end).fold(packing::size_with(&self.parameter.layout, 1), usize::max)
    }

    pub fn check_fits(&self, device: &Device) -> Result<()> {
        within(
            format_args!("the size in bytes of `{}`", self.name()),
            self.size(),
            device.info().limits.storage_binding_size,
        )
    }

    /// How one array fills the block, if one does.
    pub fn conversion(&self) -> Option<Conversion<'a>> {
        match &self.pieces[..] {
            [Piece { offset: 0, input: Some(Fit { is_verbatim: true, .. }), .. }] => Some(Conversion::Verbatim),
            [Piece { offset: 0, input: Some(_), layout, .. }] => Some(Conversion::Padded(packing::unwrapped(layout))),
            _ => None,
        }
    }

    /// Whether [`upload`](Self::upload) writes all of its bytes.
    pub fn is_given_whole(&self) -> bool {
        match &self.pieces[..] {
            [whole @ Piece { offset: 0, input: Some(fit), .. }] => {
                self.size() == if fit.is_verbatim { fit.size() } else { whole.end() }
            }
            _ => false,
        }
    }

    pub fn upload(&self, buffer: &Buffer) -> Result<()> {
        self.pieces.iter().try_for_each(|piece| piece.upload(self.parameter, buffer))
    }

    /// Each output, with its place among the job's.
    pub fn download(&self, buffer: &Buffer) -> Result<Vec<(usize, Array<'static>)>> {
        let outputs =
            self.pieces.iter().filter_map(|piece| Some((piece, piece.part.output?.0, piece.output.as_ref()?)));
        outputs.map(|(piece, index, fit)| Ok((index, piece.download(fit, buffer)?))).collect()
    }
}
