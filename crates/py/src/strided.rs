//! Images in Python's memory, with any strides.

#![allow(unsafe_code, reason = "it reads Python's buffers")]

use crate::error::{Result, argument};
use bytemuck::Pod;
use drypoint::codecs::samples::{Sample, SampleLayout, Samples};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use std::ptr::{self, NonNull};

/// An array of shape (H, W, C), which cannot be resized or freed while this lives.
pub struct Strided(PyUntypedBuffer);

impl FromPyObject<'_, '_> for Strided {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        PyUntypedBuffer::get(&object).map(Self)
    }
}

impl Strided {
    pub fn element_size(&self) -> usize {
        self.0.item_size()
    }

    /// Its samples, with straight alpha.
    pub fn samples<T: Sample + Pod>(&self) -> Result<Samples<&[T]>> {
        let (span, layout) = self.span::<T>()?;
        // SAFETY: the span runs from the lowest sample to the highest, within one allocation that the exporter keeps
        // until the buffer is released. The caller must not write the array on another thread meanwhile.
        Samples::new(unsafe { &*span }, layout).map_err(argument)
    }

    pub fn samples_mut<T: Sample + Pod>(&mut self, is_premultiplied: bool) -> Result<Samples<&mut [T]>> {
        if self.0.readonly() {
            return Err(argument("the array is read-only"));
        }
        let (span, layout) = self.span::<T>()?;
        // SAFETY: as in `samples`, and the exporter allows writing. What lies between the samples is never touched.
        Samples::new(unsafe { &mut *span }, SampleLayout { is_premultiplied, ..layout }).map_err(argument)
    }

    /// The memory from its lowest sample to its highest, and where the samples lie in that.
    fn span<T>(&self) -> Result<(*mut [T], SampleLayout)> {
        let (&[height, width, channels], None) = (self.0.shape(), self.0.suboffsets()) else {
            return Err(argument("an image has three axes"));
        };
        let dense =
            SampleLayout::dense(width.try_into().map_err(argument)?, height.try_into().map_err(argument)?, channels);
        if self.0.item_count() == 0 {
            return Ok((ptr::slice_from_raw_parts_mut(NonNull::dangling().as_ptr(), 0), dense));
        }
        let (first, size) = (self.0.buf_ptr().cast::<T>(), size_of::<T>() as isize);
        let is_aligned = first.is_aligned() && self.0.strides().iter().all(|stride| stride % size == 0);
        if self.element_size() != size_of::<T>() || !is_aligned {
            return Err(argument("the array is not aligned"));
        }
        let strides = [0, 1, 2].map(|axis| self.0.strides()[axis] / size);
        let reaches = [0, 1, 2].map(|axis| (self.0.shape()[axis] as isize - 1) * strides[axis]);
        let start = reaches.iter().map(|reach| reach.min(&0).unsigned_abs()).sum();
        let length = 1 + reaches.iter().map(|reach| reach.unsigned_abs()).sum::<usize>();
        Ok((ptr::slice_from_raw_parts_mut(first.wrapping_sub(start), length), SampleLayout { start, strides, ..dense }))
    }
}
