//! Devices.

use crate::buffer::{self, Dense};
use crate::detached::Detached;
use crate::error::{Result, argument, json};
use crate::tensor::Tensor;
use drypoint::device::{self, Options, Selector};
use drypoint::engine::{self, ResultPlace};
use drypoint::gpu::Renderer;
use drypoint::mask::Masker;
use drypoint::overlay::TensorOverlay;
use pyo3::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[pyclass(frozen, module = "drypoint._native")]
pub struct Device {
    pub device: Detached<device::Device>,
    renderer: Detached<Mutex<Option<Renderer>>>,
    masker: Detached<Mutex<Option<Masker>>>,
    overlay: Detached<Mutex<TensorOverlay>>,
}

impl Device {
    /// Calls `work` with the GPU engine, which is built on first use. The GIL must not be held.
    pub fn with_renderer<T>(&self, threads: usize, work: impl FnOnce(&mut Renderer) -> Result<T>) -> Result<T> {
        let mut kept = self.renderer.lock().unwrap_or_else(PoisonError::into_inner);
        let renderer = kept.take().map_or_else(|| Renderer::new(&self.device), Ok)?;
        work(kept.insert(renderer.with_threads(threads)))
    }

    /// What draws over this device's tensors. The GIL must not be held.
    pub fn overlay(&self) -> MutexGuard<'_, TensorOverlay> {
        self.overlay.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Like [`Self::with_renderer`], for masks.
    pub fn with_masker<T>(&self, work: impl FnOnce(&mut Masker) -> Result<T>) -> Result<T> {
        let mut kept = self.masker.lock().unwrap_or_else(PoisonError::into_inner);
        let masker = kept.take().map_or_else(|| Masker::default().on_device(&self.device), Ok)?;
        work(kept.insert(masker))
    }
}

#[pymethods]
impl Device {
    #[new]
    fn open(
        py: Python<'_>,
        name: &str,
        check: bool,
        suppress: Vec<String>,
        subgroup_size: Option<u32>,
    ) -> Result<Self> {
        let suppress = suppress
            .iter()
            .map(|text| text.parse().map_err(|error| argument(format!("{error}"))))
            .collect::<Result<_>>()?;
        let options = Options { check, suppress, subgroup_size, ..crate::printer::options() };
        let device = py.detach(|| device::Device::open_with(name.parse::<Selector>()?, &options))?.into();
        Ok(Self {
            device,
            renderer: Mutex::default().into(),
            masker: Mutex::default().into(),
            overlay: Mutex::default().into(),
        })
    }

    fn info(&self) -> String {
        json(self.device.info())
    }

    /// Whether drawing and masks for it use the compute engine.
    fn has_engine(&self) -> bool {
        engine::has_engine(self.device.info().id)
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
        let (strided, is_read_only) = crate::dlpack::import(&self.device, foreign)?;
        let dense = foreign.py().detach(|| strided.to_dense())?.into();
        Ok(Tensor { dense, original: Some(strided).filter(|strided| !strided.is_dense()), is_read_only })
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

/// The name of the device to open for a result, if any. `out` is the device whose tensor is to hold it.
#[pyfunction]
pub fn device_for(named: &str, wants_tensor: bool, out: Option<&Device>) -> Result<Option<String>> {
    let place = match out {
        Some(out) => ResultPlace::Tensor(out.device.info().id),
        None if wants_tensor => ResultPlace::NewTensor,
        None => ResultPlace::Host,
    };
    Ok(place.device(named.parse()?)?.map(|selector| selector.to_string()))
}
