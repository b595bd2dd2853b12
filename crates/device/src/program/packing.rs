//! How packed scalars map onto a block's offsets and strides.
//!
//! A layout is a fixed part, and perhaps a run-time array at its end whose `length` is given apart. Scalars are counted
//! in the order of memory.

use drypoint_spirv::{Layout, Scalar, Shape};

use crate::{ArgumentFault, Element, Number};

/// Strips any enclosing structs that have only one member.
pub(crate) fn unwrapped(layout: &Layout) -> &Layout {
    match layout.members() {
        [only] if only.offset == 0 => unwrapped(&only.layout),
        _ => layout,
    }
}

/// The run-time array at the end of a layout.
pub(crate) struct Tail<'a> {
    pub offset: usize,
    pub stride: usize,
    pub item: &'a Layout,
}

pub(crate) fn tail(layout: &Layout) -> Option<Tail<'_>> {
    if let Shape::Array { element, length: None, stride } = &layout.shape {
        return Some(Tail { offset: 0, stride: (*stride as usize).max(1), item: element });
    }
    let last = layout.members().last()?;
    tail(&last.layout).map(|inner| Tail { offset: inner.offset + last.offset as usize, ..inner })
}

/// The size in bytes, with `length` items in the run-time array.
pub(crate) fn size_with(layout: &Layout, length: usize) -> usize {
    tail(layout).map_or(layout.size as usize, |tail| tail.offset.saturating_add(tail.stride.saturating_mul(length)))
}

/// Where the last scalar ends, with `length` items in the run-time array. Only padding follows it.
pub(crate) fn data_end(layout: &Layout, length: usize) -> usize {
    match &layout.shape {
        &Shape::Matrix { scalar, columns, rows, stride, row_major } => {
            let [vectors, components] = matrix_axes(columns, rows, row_major);
            (vectors - 1) * stride as usize + components * scalar.size() as usize
        }
        Shape::Array { element, length: declared, stride } => {
            let last = declared.map_or(length, |declared| declared as usize).checked_sub(1);
            last.map_or(0, |last| last.saturating_mul(*stride as usize).saturating_add(data_end(element, 0)))
        }
        Shape::Struct { members, .. } => {
            members.iter().map(|it| data_end(&it.layout, length).saturating_add(it.offset as usize)).max().unwrap_or(0)
        }
        _ => layout.size as usize,
    }
}

/// Returns `size` with the layout's trailing padding added, if that padding is all that is missing.
pub(crate) fn padded_size(layout: &Layout, size: usize) -> usize {
    let length = tail(layout).map_or(0, |tail| size.saturating_sub(tail.offset).div_ceil(tail.stride).max(1));
    if size >= data_end(layout, length) { size.max(size_with(layout, length)) } else { size }
}

/// The vectors of a matrix in the order of memory, and the components of each.
fn matrix_axes(columns: u32, rows: u32, row_major: bool) -> [usize; 2] {
    (if row_major { [rows, columns] } else { [columns, rows] }).map(|length| length as usize)
}

/// The shape of an array that holds the scalars of the fixed part. A struct of several members is one axis.
pub(crate) fn shape(layout: &Layout) -> Vec<usize> {
    match &unwrapped(layout).shape {
        Shape::Scalar { .. } => Vec::new(),
        &Shape::Vector { components, .. } => vec![components as usize],
        &Shape::Matrix { columns, rows, row_major, .. } => matrix_axes(columns, rows, row_major).into(),
        Shape::Array { element, length, .. } => [vec![length.unwrap_or(0) as usize], shape(element)].concat(),
        _ => vec![scalar_count(layout)],
    }
}

/// The number of scalars in the fixed part.
pub(crate) fn scalar_count(layout: &Layout) -> usize {
    match &layout.shape {
        Shape::Scalar { .. } => 1,
        &Shape::Vector { components, .. } => components as usize,
        &Shape::Matrix { columns, rows, .. } => columns as usize * rows as usize,
        Shape::Array { element, length, .. } => scalar_count(element).saturating_mul(length.unwrap_or(0) as usize),
        _ => layout.members().iter().fold(0, |count, member| count.saturating_add(scalar_count(&member.layout))),
    }
}

/// Whether any scalar has a type that `test` accepts.
fn any_scalar(layout: &Layout, test: &mut impl FnMut(Option<Element>) -> bool) -> bool {
    match &layout.innermost().shape {
        &Shape::Scalar { scalar } | &Shape::Vector { scalar, .. } | &Shape::Matrix { scalar, .. } => {
            test(Element::of(scalar))
        }
        Shape::Struct { members, .. } => members.iter().any(|member| any_scalar(&member.layout, test)),
        _ => test(None),
    }
}

/// The type of all the scalars, unless they are mixed.
pub(crate) fn element(layout: &Layout) -> Option<Element> {
    let mut first = None;
    let is_mixed = any_scalar(layout, &mut |found| *first.get_or_insert(found) != found);
    first.flatten().filter(|_| !is_mixed)
}

pub(crate) fn contains(layout: &Layout, element: Element) -> bool {
    any_scalar(layout, &mut |found| found == Some(element))
}

/// Whether the scalars have one type and no gaps between them.
pub(crate) fn is_dense(layout: &Layout) -> bool {
    let scalars = scalar_count(layout).saturating_add(tail(layout).map_or(0, |tail| scalar_count(tail.item)));
    element(layout).is_some_and(|element| scalars.saturating_mul(element.size()) == size_with(layout, 1))
}

/// The stride of the array that a layout is, if there are gaps in it.
pub(crate) fn padded_stride(layout: &Layout) -> Option<usize> {
    match unwrapped(layout).shape {
        Shape::Array { stride, .. } if !is_dense(layout) => Some(stride as usize),
        _ => None,
    }
}

/// Whether the last few axes of an array, but not all, make rows of `stride` bytes.
pub(crate) fn has_rows_of(stride: usize, element: Element, shape: &[usize]) -> bool {
    (1..shape.len()).any(|first| crate::element::byte_size(element, &shape[first..]) == stride)
}

/// The fault of an array that does not suit a layout.
pub(crate) fn mismatch(layout: &Layout, element: Element, shape: &[usize]) -> ArgumentFault {
    let (inner, found) = (unwrapped(layout), format!("{element} of shape {shape:?}"));
    match self::element(layout) {
        Some(declared) if declared != element => ArgumentFault::wrong_type(format!("{declared} for {inner}"), found),
        _ => ArgumentFault::wrong_type(inner, found),
    }
}

/// The run-time array's length when an array of `size` bytes is bound as it is, with any trailing padding added.
pub(crate) fn length_in(
    layout: &Layout,
    size: usize,
    element: Element,
    shape: &[usize],
) -> Result<usize, ArgumentFault> {
    let (needed, size) = (data_end(layout, 1), padded_size(layout, size));
    match tail(layout) {
        _ if size < needed => Err(ArgumentFault::Short { needed: needed as u64, found: size as u64 }),
        Some(tail) if !(size - tail.offset).is_multiple_of(tail.stride) => Err(mismatch(layout, element, shape)),
        tail => Ok(tail.map_or(0, |tail| (size - tail.offset) / tail.stride)),
    }
}

/// Visits each scalar or vector, with its offset and number of components.
pub(crate) fn for_each_vector(layout: &Layout, at: usize, length: usize, visit: &mut impl FnMut(usize, Scalar, usize)) {
    match &layout.shape {
        &Shape::Scalar { scalar } => visit(at, scalar, 1),
        &Shape::Vector { scalar, components } => visit(at, scalar, components as usize),
        &Shape::Matrix { scalar, columns, rows, stride, row_major } => {
            let [vectors, components] = matrix_axes(columns, rows, row_major);
            (0..vectors).for_each(|vector| visit(at + vector * stride as usize, scalar, components));
        }
        Shape::Array { element, length: declared, stride } => {
            for item in 0..declared.map_or(length, |declared| declared as usize) {
                for_each_vector(element, at + item * *stride as usize, 0, visit);
            }
        }
        _ => layout.members().iter().for_each(|it| for_each_vector(&it.layout, at + it.offset as usize, length, visit)),
    }
}

/// Writes the low bits of each of `scalars` to its place.
pub(crate) fn store(layout: &Layout, scalars: &[u64], bytes: &mut [u8]) {
    let mut scalars = scalars.iter();
    for_each_vector(layout, 0, 0, &mut |offset, scalar, components| {
        let size = scalar.size() as usize;
        for (place, bits) in bytes[offset..].chunks_exact_mut(size).take(components).zip(&mut scalars) {
            place.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    });
}

/// Writes a number for each scalar of the fixed part, if every one fits its type.
pub(crate) fn encode(layout: &Layout, numbers: &[Number], bytes: &mut [u8]) -> Result<(), ArgumentFault> {
    let mut types = Vec::with_capacity(numbers.len());
    for_each_vector(layout, 0, 0, &mut |_, scalar, components| types.extend(std::iter::repeat_n(scalar, components)));
    let bits = |(&number, scalar): (&Number, Scalar)| {
        number.bits(scalar).ok_or_else(|| ArgumentFault::wrong_type(scalar, number))
    };
    store(layout, &numbers.iter().zip(types).map(bits).collect::<Result<Vec<_>, _>>()?, bytes);
    Ok(())
}
