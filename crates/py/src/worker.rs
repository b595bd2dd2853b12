//! The worker processes of the shader libraries. `_worker.py` says how one is started.

use drypoint::shader::{self, WorkerProgram};
use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;

#[pyfunction]
pub fn use_worker(path: PathBuf, arguments: Vec<OsString>) {
    shader::use_worker(WorkerProgram { path, arguments });
}

#[pyfunction]
pub fn run_worker(py: Python<'_>) -> PyResult<()> {
    Ok(py.detach(shader::run_worker)?)
}

#[pyfunction]
pub fn stop_workers(py: Python<'_>) {
    py.detach(shader::stop_workers);
}
