//! Arrays on a device whose elements are not packed in C order, as other libraries' views may be.

use std::ops::Range;

use crate::error::within;
use crate::sync::lock;
use crate::{Argument, Arguments, Buffer, Element, Error, Grid, Kernel, Program, Result, Tensor};

/// The most invocations of a copy. Each takes as many elements as it must.
const INVOCATIONS: usize = 1 << 20;
/// The length of the array of axes in `strided.glsl`.
const MOST_AXES: usize = 32;

/// A view of a buffer with any strides: stepped, reversed, transposed or broadcast.
///
/// Kernels take dense tensors, so it is copied to one and back on the device.
#[derive(Clone, Debug)]
pub struct Strided {
    buffer: Buffer,
    element: Element,
    shape: Vec<usize>,
    /// The length and the stride of each axis longer than 1, fastest first.
    axes: Vec<[isize; 2]>,
    /// The index in the buffer of the first element.
    first: usize,
}

impl Strided {
    /// The range of elements that a view can reach, relative to its first element. Strides are in elements.
    pub fn span(shape: &[usize], strides: &[isize]) -> Result<Range<isize>> {
        if shape.len() != strides.len() {
            return Err(Error::mismatch("the number of strides", shape.len(), strides.len()));
        }
        if shape.contains(&0) {
            return Ok(0..0);
        }
        let reaches = shape.iter().zip(strides).map(|(&length, &stride)| (length - 1) as i128 * stride as i128);
        let end =
            |pick: fn(i128, i128) -> i128| reaches.clone().map(|reach| pick(reach, 0)).fold(0, i128::saturating_add);
        let (lowest, highest) = (end(i128::min), end(i128::max));
        within("the reach of a strided view", highest.saturating_sub(lowest), (isize::MAX / 16) as u64)?;
        Ok(lowest as isize..highest as isize + 1)
    }

    /// Views a buffer that holds exactly the [`span`](Self::span).
    pub fn new(buffer: Buffer, element: Element, shape: &[usize], strides: &[isize]) -> Result<Self> {
        let span = Self::span(shape, strides)?;
        if buffer.size() != span.len() * element.size() {
            return Err(Error::mismatch("the size in bytes", span.len() * element.size(), buffer.size()));
        }
        let axes = shape.iter().zip(strides).rev().map(|(&length, &stride)| [length as isize, stride]);
        let axes = axes.filter(|&[length, _]| length > 1 && !span.is_empty()).collect();
        Ok(Self { buffer, element, shape: shape.to_vec(), axes, first: span.start.unsigned_abs() })
    }

    /// Whether the view happens to be packed in C order.
    pub fn is_dense(&self) -> bool {
        self.axes.iter().try_fold(1, |packed, &[length, stride]| (stride == packed).then(|| packed * length)).is_some()
    }

    /// Returns the elements in C order. The tensor shares the view's memory if the view is dense, and is otherwise a
    /// copy.
    pub fn to_dense(&self) -> Result<Tensor> {
        if self.is_dense() {
            return Tensor::new(self.buffer.clone(), self.element, &self.shape);
        }
        let dense = self.buffer.device().workspace().tensor(self.element, &self.shape)?;
        self.copy(&dense, false).map(|()| dense)
    }

    /// Copies a tensor of the same type and shape into the view. The memory between the view's elements is not changed.
    pub fn assign(&self, dense: &Tensor) -> Result<()> {
        if (dense.element(), dense.shape()) != (self.element, &self.shape) {
            let describe = |element: Element, shape: &[usize]| format!("{element} of shape {shape:?}");
            let (own, given) = (describe(self.element, &self.shape), describe(dense.element(), dense.shape()));
            return Err(Error::mismatch("the tensor", own, given));
        }
        if self.axes.iter().any(|&[_, stride]| stride == 0) {
            return Err(Error::mismatch("a view that is written", "one with no broadcast axis", "broadcast"));
        }
        if self.is_dense() { self.buffer.copy_from(dense.buffer()) } else { self.copy(dense, true) }
    }

    fn copy(&self, dense: &Tensor, is_scatter: bool) -> Result<()> {
        let reach = dense.len().max(self.buffer.size() / self.element.size());
        within("the number of elements in a strided view", reach, i32::MAX as u64)?;
        // Each axis is longer than 1, so there are no more of them than the count has bits.
        let mut axes = [[0_i32; 4]; MOST_AXES];
        for (slot, &[length, stride]) in axes.iter_mut().zip(&self.axes) {
            *slot = [length as i32, stride as i32, 0, 0];
        }
        let arguments = (Arguments::new().set("strided", &self.buffer).set("dense", dense.buffer()))
            .set("axes", Argument::bytes_of(&axes))
            .set("rank", self.axes.len() as u32)
            .set("first", self.first as u32)
            .set("count", dense.len() as u32)
            .set("is_scatter", u32::from(is_scatter));
        self.kernel()?.run(Grid::size([dense.len().min(INVOCATIONS)]), &arguments)
    }

    /// The device keeps the kernel for each size of element.
    fn kernel(&self) -> Result<Kernel> {
        let device = self.buffer.device();
        let kept = &mut lock(&device.0.strided_copies)[self.element.size().ilog2() as usize];
        let (pipeline, program) = match kept {
            Some(kept) => kept.clone(),
            None => {
                let Kernel { pipeline, program, .. } = device.kernel(&self.program()?)?;
                kept.insert((pipeline, program)).clone()
            }
        };
        Ok(Kernel { pipeline, program, device: device.clone(), variants: None })
    }

    fn program(&self) -> Result<Program> {
        let header = match self.element.size() {
            1 => "#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require\n#define Element uint8_t",
            2 => "#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require\n#define Element uint16_t",
            4 => "#define Element uint",
            _ => "#define Element uvec2",
        };
        Program::compute(&format!("#version 450\n{header}\n{}", include_str!("strided.glsl")))
    }
}
