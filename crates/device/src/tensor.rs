//! Device memory with an element type and a shape.

use crate::element::byte_size;
use crate::error::inside;
use crate::{Buffer, Device, Element, Error, Primitive, Result};

/// A dense array on a device, in C order. Clones share its memory.
#[derive(Clone, Debug)]
pub struct Tensor {
    buffer: Buffer,
    element: Element,
    shape: Vec<usize>,
}

impl Device {
    /// A one-dimensional tensor that holds a copy of `data`. Use [`Tensor::reshape`] for more axes.
    pub fn tensor<T: Primitive>(&self, data: &[T]) -> Result<Tensor> {
        Tensor::new(self.buffer_from(data)?, T::ELEMENT, &[data.len()])
    }

    /// A tensor of zeros.
    pub fn zeros(&self, element: Element, shape: &[usize]) -> Result<Tensor> {
        Tensor::new(self.buffer(byte_size(element, shape))?, element, shape)
    }
}

impl Tensor {
    /// Views a buffer of exactly the right size as a tensor.
    pub fn new(buffer: Buffer, element: Element, shape: &[usize]) -> Result<Self> {
        let size = byte_size(element, shape);
        if size != buffer.size() {
            return Err(Error::mismatch(
                "the size in bytes",
                format!("{size} for {shape:?} of {element}"),
                buffer.size(),
            ));
        }
        Ok(Self { buffer, element, shape: shape.to_vec() })
    }

    /// The buffer that holds its elements.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The type of its elements.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The length of each axis, slowest first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.buffer.size() / self.element.size()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The same elements in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        Self::new(self.buffer.clone(), self.element, shape)
    }

    /// The `count` elements from `first`, as a tensor of one axis that shares them.
    pub fn elements(&self, first: usize, count: usize) -> Result<Self> {
        inside("elements", first, count, self.len())?;
        let size = self.element.size();
        Self::new(self.buffer.slice(first * size..(first + count) * size)?, self.element, &[count])
    }

    /// Writes `data`, starting at element `first`.
    pub fn write<T: Primitive>(&self, first: usize, data: &[T]) -> Result<()> {
        self.check_element(T::ELEMENT)?;
        self.elements(first, data.len())?.buffer.write(0, data)
    }

    /// Reads into `data`, starting at element `first`.
    pub fn read<T: Primitive>(&self, first: usize, data: &mut [T]) -> Result<()> {
        self.check_element(T::ELEMENT)?;
        self.elements(first, data.len())?.buffer.read(0, data)
    }

    /// Reads all its elements.
    pub fn to_vec<T: Primitive>(&self) -> Result<Vec<T>> {
        self.check_element(T::ELEMENT)?;
        self.buffer.to_vec()
    }

    /// Copies a tensor of the same type and length into this one, on the device.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        self.check_element(source.element)?;
        self.buffer.copy_from(&source.buffer)
    }

    fn check_element(&self, element: Element) -> Result<()> {
        if element == self.element { Ok(()) } else { Err(Error::mismatch("the element type", self.element, element)) }
    }
}
