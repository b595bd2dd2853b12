//! Devices.

use crate::buffer::{self, Dense};
use crate::error::{Result, json};
use crate::tensor::Tensor;
use drypoint::device::{self, Options, Selector};
use drypoint::mask::Masker;
use drypoint::raster::gpu::Renderer;
use pyo3::prelude::*;
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

/// Something of a device's, which is dropped without the GIL.
pub struct Detached<T: Send>(Option<T>);

impl<T: Send> From<T> for Detached<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: Send> Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is taken only on drop")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        // While Python shuts down, the value goes with the process.
        let mut value = std::mem::ManuallyDrop::new(self.0.take());
        Python::try_attach(|py| py.detach(|| drop(value.take())));
    }
}

#[pyclass(frozen, module = "drypoint._native")]
pub struct Device {
    pub device: Detached<device::Device>,
    renderer: Detached<Mutex<Option<Renderer>>>,
    masker: Detached<Mutex<Option<Masker>>>,
}

impl Device {
    /// Calls `work` with the GPU engine, which is built on first use. The GIL must not be held.
    pub fn with_renderer<T>(&self, threads: usize, work: impl FnOnce(&mut Renderer) -> Result<T>) -> Result<T> {
        let mut kept = self.renderer.lock().unwrap_or_else(PoisonError::into_inner);
        let renderer = kept.take().map_or_else(|| Renderer::new(&self.device), Ok)?;
        work(kept.insert(renderer.with_threads(threads)))
    }

    /// As [`Self::with_renderer`], for masks.
    pub fn with_masker<T>(&self, work: impl FnOnce(&mut Masker) -> Result<T>) -> Result<T> {
        let mut kept = self.masker.lock().unwrap_or_else(PoisonError::into_inner);
        let masker = kept.take().map_or_else(|| Masker::default().on_device(&self.device), Ok)?;
        work(kept.insert(masker))
    }
}

#[pymethods]
impl Device {
    #[new]
    fn open(py: Python<'_>, name: &str, check: bool) -> Result<Self> {
        let options = Options { check, ..Options::default() };
        let device = py.detach(|| device::Device::open_with(name.parse::<Selector>()?, &options))?.into();
        Ok(Self { device, renderer: Mutex::default().into(), masker: Mutex::default().into() })
    }

    fn info(&self) -> String {
        json(self.device.info())
    }

    fn wait(&self, py: Python<'_>) -> Result<()> {
        py.detach(|| Ok(self.device.wait()?))
    }

    fn zeros(&self, py: Python<'_>, dtype: &str, shape: Vec<usize>) -> Result<Tensor> {
        py.detach(|| Ok(self.device.zeros(buffer::element(dtype)?, &shape)?.into()))
    }

    fn upload(&self, py: Python<'_>, dtype: &str, shape: Vec<usize>, data: Dense) -> Result<Tensor> {
        let (element, bytes) = (buffer::element(dtype)?, data.elements::<u8>()?);
        py.detach(|| Ok(device::Tensor::new(self.device.buffer_from(bytes)?, element, &shape)?.into()))
    }

    /// Views another library's CUDA tensor, after the work that it has queued.
    fn borrow(&self, foreign: &Bound<'_, PyAny>) -> Result<Tensor> {
        crate::dlpack::import(&self.device, foreign)
    }

    /// Makes later work in a CUDA stream wait for this device's.
    fn hand_to(&self, py: Python<'_>, stream: usize) -> Result<()> {
        py.detach(|| crate::dlpack::hand_to(&self.device, stream))
    }
}

#[pyfunction]
pub fn list_devices(py: Python<'_>) -> String {
    py.detach(|| json(&device::Device::list()))
}
