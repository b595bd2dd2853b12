//! CUDA tensors to and from other libraries, with no copy and in stream order.

#![allow(unsafe_code, reason = "it is beside DLPack")]

use crate::detached::Detached;
use crate::error::{Result, argument};
use dlpark::ffi::{DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::python::consumer::stream;
use dlpark::python::{CudaStreamRequest, DlpackStream, ExportAbi, ExportRequest, StreamArg, from_dlpack};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use drypoint::device::{self, Device, Element, Strided};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use std::any::Any;
use std::ptr;

/// CUDA's handles for the two default streams.
const LEGACY_STREAM: usize = 1;
const PER_THREAD_STREAM: usize = 2;

const TYPES: [(Element, DLDataType); 12] = [
    (Element::U8, DLDataType::U8),
    (Element::U16, DLDataType::U16),
    (Element::U32, DLDataType::U32),
    (Element::U64, DLDataType::U64),
    (Element::I8, DLDataType::I8),
    (Element::I16, DLDataType::I16),
    (Element::I32, DLDataType::I32),
    (Element::I64, DLDataType::I64),
    (Element::F16, DLDataType::F16),
    (Element::F32, DLDataType::F32),
    (Element::F64, DLDataType::F64),
    (Element::U8, DLDataType::BOOL),
];

/// The device's stream, which a producer makes wait for its own.
struct OwnStream(usize);

// SAFETY: it is the live stream on which all later work with the tensor runs.
unsafe impl DlpackStream for OwnStream {
    fn as_python_arg(&self, _py: Python<'_>, _device: DLDevice) -> PyResult<StreamArg> {
        Ok(stream::cuda(ptr::with_exposed_provenance_mut(self.0)))
    }
}

/// Another library's tensor where it lies, and whether it is read-only.
pub fn import(device: &Device, foreign: &Bound<'_, PyAny>) -> Result<(Detached<Strided>, bool)> {
    let py = foreign.py();
    let own_stream = py.detach(|| device.cuda().map(|cuda| cuda.stream()))?;
    let imported = match from_dlpack(foreign.as_borrowed(), Some(&OwnStream(own_stream)), None) {
        // Before DLPack 1.0, and so in PyTorch up to 2.8, the method has no `max_version`.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => {
            let capsule = foreign.call_method("__dlpack__", (), Some(&[("stream", own_stream)].into_py_dict(py)?))?;
            from_dlpack(capsule.as_borrowed(), None, None)
        }
        outcome => outcome,
    }?;
    let (view, flags) = (imported.validate().map_err(argument)?, imported.flags());
    let element = TYPES.iter().find(|(_, own)| own.matches(view.dtype())).map(|&(element, _)| element);
    let element =
        element.ok_or_else(|| argument("the tensor's type is not an integer, float16, float32 or float64"))?;
    let shape: Vec<usize> = view.shape().iter().map(|&length| length as usize).collect();
    let strides: Vec<isize> = view.strides_or_compact().map_err(argument)?.iter().map(|&step| step as isize).collect();
    let first = view.data_ptr().addr() as u64 + view.byte_offset();
    let owner = imported.into_deleter();
    // Writing to a copy would be lost.
    let is_read_only = flags.intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED);
    py.detach(|| {
        let (span, size) = (Strided::span(&shape, &strides)?, element.size());
        let address = first.wrapping_add_signed((span.start * size as isize) as i64);
        // SAFETY: DLPack promises every element, and so all between the lowest and the highest, until its deleter runs.
        let buffer = unsafe { device.cuda()?.borrow(address, span.len() * size, owner) }?;
        Ok((Strided::new(buffer, element, &shape, &strides)?.into(), is_read_only))
    })
}

/// Memory that is given to another library.
struct Exported {
    address: usize,
    device: DLDevice,
    /// Whether it was made for that library alone.
    is_copy: bool,
    owner: Box<dyn Any + Send + Sync>,
}

/// Shares a CUDA tensor, or a copy of it if the request asks for one. For the host, any tensor is copied.
pub fn export(
    py: Python<'_>,
    tensor: &device::Tensor,
    is_bool: bool,
    is_for_host: bool,
    request: &ExportRequest<'_>,
) -> Result<Py<PyAny>> {
    let exported = if is_for_host { py.detach(|| on_host(tensor))? } else { on_cuda(py, tensor, request)? };
    let &(_, dtype) = TYPES.iter().find(|(element, _)| *element == tensor.element()).expect("DLPack has every type");
    let (shape, dtype) = (tensor.shape(), if is_bool { DLDataType::BOOL } else { dtype });
    Ok(match request.abi() {
        ExportAbi::Versioned => {
            let flags = if exported.is_copy { DlpackFlags::IS_COPIED } else { DlpackFlags::empty() };
            let mut described = describe::<DLManagedTensorVersioned>(exported, shape, dtype)?;
            // SAFETY: nothing else has the memory of a copy.
            unsafe { *described.flags_mut() = flags };
            described.into_pyobject(py)?.unbind()
        }
        ExportAbi::Legacy => describe::<DLManagedTensor>(exported, shape, dtype)?.into_pyobject(py)?.unbind(),
    })
}

fn on_host(tensor: &device::Tensor) -> Result<Exported> {
    // Words of 64 bits are aligned for every element.
    let size = tensor.buffer().size();
    let words = bytemuck::try_zeroed_vec::<u64>(size.div_ceil(size_of::<u64>()));
    let mut words = words.or(Err(device::Error::OutOfMemory { bytes: size as u64, memory: None }))?;
    tensor.buffer().read(0, &mut bytemuck::cast_slice_mut::<u64, u8>(&mut words)[..size])?;
    let address = words.as_mut_ptr().expose_provenance();
    Ok(Exported { address, device: DLDevice::CPU, is_copy: true, owner: Box::new(words) })
}

fn on_cuda(py: Python<'_>, tensor: &device::Tensor, request: &ExportRequest<'_>) -> Result<Exported> {
    let consumer = match request.cuda_stream()? {
        CudaStreamRequest::NoSync => None,
        CudaStreamRequest::Omitted | CudaStreamRequest::LegacyDefault => Some(LEGACY_STREAM),
        CudaStreamRequest::PerThreadDefault => Some(PER_THREAD_STREAM),
        CudaStreamRequest::Pointer(stream) => Some(stream),
    };
    let is_copy = request.copy() == Some(true);
    py.detach(|| {
        let (mut buffer, device) = (tensor.buffer().clone(), tensor.buffer().device());
        if is_copy {
            buffer = device.buffer(buffer.size())?;
            buffer.copy_from(tensor.buffer())?;
        }
        consumer.map_or(Ok(()), |stream| hand_to(device, stream))?;
        let cuda = device.cuda()?;
        let (address, device) = (cuda.export(&buffer)? as usize, DLDevice::cuda(cuda.ordinal() as i32));
        Ok(Exported { address, device, is_copy, owner: Box::new(Detached::from(buffer)) })
    })
}

fn describe<M: ManagedTensorBase>(exported: Exported, shape: &[usize], dtype: DLDataType) -> Result<Managed<M>> {
    let shape: Vec<i64> = shape.iter().map(|&length| length as i64).collect();
    let mut described = Dynamic::compact(shape).initialize_as::<M>(Box::new(exported.owner)).map_err(argument)?;
    described.set_data(ptr::with_exposed_provenance_mut(exported.address)).set_dtype(dtype).set_device(exported.device);
    // SAFETY: the address is that of a dense tensor of this type and shape, which the owner keeps alive.
    Ok(unsafe { described.finish() })
}

/// Makes later work in `stream`, which Python's array libraries gave, wait for the device's.
pub fn hand_to(device: &Device, stream: usize) -> Result<()> {
    // SAFETY: such a stream is a live one of the primary context, which all those libraries use.
    Ok(unsafe { device.cuda()?.hand_to(stream) }?)
}
