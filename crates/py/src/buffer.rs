//! Host memory that crosses between Python and Rust with no copy.

#![allow(unsafe_code, reason = "it reads Python's buffers")]

use crate::error::{Result, argument};
use bytemuck::Pod;
use drypoint::device::Element;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use std::any::Any;
use std::slice;

/// A dense Python array, which cannot be resized or freed while this lives.
pub struct Dense(PyUntypedBuffer);

impl FromPyObject<'_, '_> for Dense {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&object)?;
        if buffer.is_c_contiguous() { Ok(Self(buffer)) } else { Err(argument("the array is not C-contiguous").into()) }
    }
}

impl Dense {
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    pub fn element_size(&self) -> usize {
        self.0.item_size()
    }

    /// Its rows, if it is an (N, 2) array of aligned `f64`.
    pub fn points(&self) -> Option<&[[f64; 2]]> {
        (self.0.format() == c"d" && matches!(self.shape(), [_, 2])).then(|| self.elements().ok())?
    }

    /// Its points, if it is an (N, 1, 2) array of aligned `i32`, as OpenCV's contours are.
    pub fn contour(&self) -> Option<&[[i32; 2]]> {
        let is_i32 = [c"i", c"l"].contains(&self.0.format()) && self.element_size() == size_of::<i32>();
        (is_i32 && matches!(self.shape(), [_, 1, 2])).then(|| self.elements().ok())?
    }

    pub fn elements<T: Pod>(&self) -> Result<&[T]> {
        if self.0.len_bytes() == 0 {
            return Ok(&[]);
        }
        // SAFETY: the exporter keeps these bytes until the buffer is released. As with NumPy's own functions, the
        // caller must not write an array on another thread while it is being worked on.
        let bytes = unsafe { slice::from_raw_parts(self.0.buf_ptr().cast::<u8>(), self.0.len_bytes()) };
        bytemuck::try_cast_slice(bytes).map_err(|_| argument("the array is not aligned"))
    }

    pub fn elements_mut<T: Pod>(&mut self) -> Result<&mut [T]> {
        if self.0.readonly() {
            return Err(argument("the array is read-only"));
        }
        if self.0.len_bytes() == 0 {
            return Ok(&mut []);
        }
        // SAFETY: as in `elements`, and the exporter allows writing. The Python half gives no input that shares it.
        let bytes = unsafe { slice::from_raw_parts_mut(self.0.buf_ptr().cast::<u8>(), self.0.len_bytes()) };
        bytemuck::try_cast_slice_mut(bytes).map_err(|_| argument("the array is not aligned"))
    }
}

/// Memory that Rust allocated, for NumPy to view.
#[pyclass(frozen, module = "drypoint._native")]
pub struct Memory {
    #[pyo3(get)]
    address: usize,
    #[pyo3(get)]
    dtype: String,
    #[pyo3(get)]
    shape: Vec<usize>,
    _owner: Box<dyn Any + Send + Sync>,
}

impl Memory {
    pub fn new<T: Pod + Send + Sync>(mut data: Vec<T>, element: Element, shape: &[usize]) -> Self {
        assert_eq!(size_of_val(&data[..]), shape.iter().product::<usize>() * element.size());
        let address = data.as_mut_ptr().expose_provenance();
        Self { address, dtype: element.to_string(), shape: shape.to_vec(), _owner: Box::new(data) }
    }
}

/// The element type that NumPy calls `name`.
pub fn element(name: &str) -> Result<Element> {
    let found = Element::ALL.iter().find(|element| element.to_string() == name);
    found
        .copied()
        .ok_or_else(|| argument(format!("{name} is not an integer or floating-point type of at most 64 bits")))
}
