//! Arrays on a device.

use crate::buffer::Dense;
use crate::detached::Detached;
use crate::dlpack;
use crate::error::Result;
use dlpark::python::ExportRequest;
use drypoint::device::{self, Strided};
use pyo3::prelude::*;

#[pyclass(frozen, module = "drypoint._native")]
pub struct Tensor {
    pub dense: Detached<device::Tensor>,
    /// The foreign tensor with gaps of which `dense` is a copy.
    pub original: Option<Detached<Strided>>,
    #[pyo3(get)]
    pub is_read_only: bool,
}

impl From<device::Tensor> for Tensor {
    fn from(tensor: device::Tensor) -> Self {
        Self { dense: tensor.into(), original: None, is_read_only: false }
    }
}

#[pymethods]
impl Tensor {
    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.dense.shape().to_vec()
    }

    #[getter]
    fn dtype(&self) -> String {
        self.dense.element().to_string()
    }

    fn read(&self, py: Python<'_>, mut out: Dense) -> Result<()> {
        let bytes = out.elements_mut::<u8>()?;
        py.detach(|| Ok(self.dense.buffer().read(0, bytes)?))
    }

    fn copy_from(&self, py: Python<'_>, source: &Self) -> Result<()> {
        py.detach(|| Ok(self.dense.buffer().copy_from(source.dense.buffer())?))
    }

    /// Passes what was written on to the foreign tensor, if this is a copy of one.
    fn write_back(&self, py: Python<'_>) -> Result<()> {
        py.detach(|| Ok(self.original.as_ref().map_or(Ok(()), |original| original.assign(&self.dense))?))
    }

    fn export(
        &self,
        py: Python<'_>,
        is_bool: bool,
        is_for_host: bool,
        stream: Option<&Bound<'_, PyAny>>,
        max_version: Option<(u32, u32)>,
        copy: Option<bool>,
    ) -> Result<Py<PyAny>> {
        dlpack::export(py, &self.dense, is_bool, is_for_host, &ExportRequest::parse(stream, max_version, None, copy)?)
    }
}
