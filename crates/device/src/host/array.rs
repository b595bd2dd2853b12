//! Arrays in host memory.

use std::borrow::Cow;

use super::Record;
use crate::element::byte_size;
use crate::error::inside;
use crate::zeros::zeros;
use crate::{Element, Error, Number, Primitive, Result};

/// A dense array in host memory, in C order. It borrows its bytes where it can.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array<'a> {
    element: Element,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
    record: Option<Record>,
}

impl<'a> Array<'a> {
    /// Wraps `bytes`, which must be exactly the array's size. They are in native byte order, and may have any
    /// alignment.
    pub fn new(element: Element, shape: &[usize], bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self> {
        let (bytes, size) = (bytes.into(), byte_size(element, shape));
        if bytes.len() != size {
            return Err(Error::mismatch(
                "the size in bytes",
                format!("{size} for {shape:?} of {element}"),
                bytes.len(),
            ));
        }
        Ok(Self { element, shape: shape.to_vec(), bytes, record: None })
    }

    /// Views a slice as an array of one axis.
    pub fn from_slice<T: Primitive>(data: &'a [T]) -> Self {
        Self { element: T::ELEMENT, shape: vec![data.len()], bytes: bytemuck::cast_slice(data).into(), record: None }
    }

    /// Bytes that are already laid out as the kernel declares them, which suit a block of any type.
    pub fn raw(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let (bytes, record) = (bytes.into(), Record { size: 1, scalars: Vec::new() });
        Self { element: Element::U8, shape: vec![bytes.len()], bytes, record: Some(record) }
    }

    /// An array of structs, whose element type is `U8`. It can be given for a block that has the same scalars in the
    /// same order, whatever the padding, or for a block whose scalars are all at the offsets where the structs have
    /// them.
    pub fn records(mut record: Record, bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self> {
        record.scalars.sort_by_key(|&(offset, _)| offset);
        record
            .scalars
            .iter()
            .try_for_each(|&(offset, element)| inside("a record's bytes", offset, element.size(), record.size))?;
        let bytes = bytes.into();
        let array = Self::new(Element::U8, &[bytes.len() / record.size.max(1), record.size], bytes)?;
        Ok(Self { record: Some(record), ..array })
    }

    /// The type of its items, if it is [raw](Self::raw) or holds [records](Self::records).
    pub fn record(&self) -> Option<&Record> {
        self.record.as_ref()
    }

    /// Gathers the elements at `first` plus multiples of `strides` in `memory`, as NumPy does. Both are in bytes, and a
    /// stride may be negative or zero. The elements are copied unless they are already dense.
    pub fn strided(
        element: Element,
        shape: &[usize],
        strides: &[isize],
        memory: &'a [u8],
        first: usize,
    ) -> Result<Self> {
        if strides.len() != shape.len() {
            return Err(Error::mismatch("the number of strides", shape.len(), strides.len()));
        }
        let size = byte_size(element, shape);
        if size == 0 {
            return Self::new(element, shape, Vec::new());
        }
        let mut axes: Vec<_> =
            shape.iter().copied().zip(strides.iter().copied()).filter(|&(length, _)| length > 1).collect();
        let reach = |pick: fn(i128, i128) -> i128| {
            let steps = axes.iter().map(|&(length, stride)| pick((length - 1) as i128 * stride as i128, 0));
            steps.fold(first as i128, i128::saturating_add)
        };
        let (lowest, end) = (reach(i128::min), reach(i128::max).saturating_add(element.size() as i128));
        if lowest < 0 || end > memory.len() as i128 {
            return Err(Error::mismatch(
                "a strided array",
                format!("inside 0..{}", memory.len()),
                format!("bytes {lowest}..{end}"),
            ));
        }
        let mut run = element.size();
        while let Some((length, _)) = axes.pop_if(|&mut (_, stride)| stride == run as isize) {
            run *= length;
        }
        if axes.is_empty() {
            return Self::new(element, shape, &memory[first..][..size]);
        }
        let mut dense = zeros(size)?;
        gather(&axes, memory, first, &mut dense);
        Self::new(element, shape, dense)
    }

    /// The same elements in another shape.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(Self { record: self.record, ..Self::new(self.element, shape, self.bytes)? })
    }

    /// The type of its elements.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The length of each axis, slowest first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements' bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its elements' bytes, with no copy if it owns them.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes.into_owned()
    }

    /// A copy of its elements.
    pub fn to_vec<T: Primitive>(&self) -> Result<Vec<T>> {
        match T::ELEMENT == self.element {
            true => Ok(bytemuck::pod_collect_to_vec(&self.bytes)),
            false => Err(Error::mismatch("the element type", self.element, T::ELEMENT)),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len() / self.element.size()
    }

    /// Its elements, or the scalars of its records.
    pub(super) fn numbers(&self) -> Vec<Number> {
        let Some(record) = &self.record else {
            return self.bytes.chunks_exact(self.element.size()).map(|bytes| self.element.read(bytes)).collect();
        };
        let scalars = record.repeated().take_while(|&(offset, _)| offset < self.bytes.len());
        scalars.map(|(offset, element)| element.read(&self.bytes[offset..][..element.size()])).collect()
    }

    pub(super) fn addresses(&self) -> std::ops::Range<usize> {
        let start = self.bytes.as_ptr().addr();
        start..start + self.bytes.len()
    }

    pub(super) fn describe(&self) -> String {
        match self.record {
            Some(_) => format!("{} raw bytes", self.bytes.len()),
            None => format!("{} of shape {:?}", self.element, self.shape),
        }
    }
}

/// Fills `dense` from `memory`. `axes` are the lengths and strides outside the dense runs.
fn gather(axes: &[(usize, isize)], memory: &[u8], first: usize, dense: &mut [u8]) {
    let Some((&(length, stride), inner)) = axes.split_first() else {
        return dense.copy_from_slice(&memory[first..][..dense.len()]);
    };
    for (index, part) in (0..).zip(dense.chunks_exact_mut(dense.len() / length)) {
        gather(inner, memory, first.wrapping_add_signed(index * stride), part);
    }
}
