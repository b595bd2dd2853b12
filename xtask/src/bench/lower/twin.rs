//! The peer: each kernel's twin in CUDA C++, built by `nvcc -O3` and launched on Drypoint's own stream and buffers.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, ptr};

use anyhow::{Context, Result};
use cudarc::driver::{CudaContext, result, sys};
use drypoint::device::{Buffer, CudaInterop};

use super::workloads::{Job, KERNELS, Twins};
use crate::cargo;

fn path(folder: &Path, kernel: &Twins) -> PathBuf {
    folder.join(kernel.name).with_extension("fatbin")
}

/// Builds every twin into `folder`, for every generation of GPU. It needs `nvcc`, and no GPU.
pub fn build_all(folder: &Path) -> Result<()> {
    const FLAGS: [&str; 5] = ["-O3", "-fatbin", "-arch=all-major", "-Wno-deprecated-gpu-targets", "-o"];
    let sources = tempfile::tempdir()?;
    fs::create_dir_all(folder)?;
    for kernel in &KERNELS {
        let (source, built) = (sources.path().join("twin.cu"), path(folder, kernel));
        fs::write(&source, kernel.cuda)?;
        cargo::run(Command::new("nvcc").args(FLAGS).arg(&built).arg(source))?;
    }
    Ok(())
}

pub struct Twin {
    function: sys::CUfunction,
    stream: sys::CUstream,
    addresses: Vec<u64>,
    constants: Vec<u32>,
    grid: (u32, u32, u32),
    block: (u32, u32, u32),
}

impl Twin {
    /// Leaves the primary context current, and the module loaded.
    pub fn load(
        cuda: &CudaInterop,
        folder: &Path,
        kernel: &Twins,
        job: &Job,
        buffers: &[Buffer],
        block: [u32; 3],
    ) -> Result<Self> {
        let path = path(folder, kernel);
        let image = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        CudaContext::new(cuda.ordinal())?.bind_to_thread()?;
        // SAFETY: a context is current, and the image is nvcc's.
        let function =
            unsafe { result::module::get_function(result::module::load_data(image.as_ptr().cast())?, c"k".into()) }?;
        Ok(Self {
            function,
            stream: ptr::with_exposed_provenance_mut(cuda.stream()),
            addresses: buffers.iter().map(|buffer| cuda.export(buffer)).collect::<Result<_, _>>()?,
            constants: job.constants.clone(),
            grid: (job.groups[0] as u32, job.groups[1] as u32, 1),
            block: block.into(),
        })
    }

    pub fn launch(&mut self) -> Result<()> {
        let addresses = self.addresses.iter_mut().map(|address| ptr::from_mut(address).cast::<c_void>());
        let mut parameters: Vec<_> =
            addresses.chain(self.constants.iter_mut().map(|word| ptr::from_mut(word).cast())).collect();
        // SAFETY: every twin takes its buffers and then its constants, and its job's buffers are as large as it needs.
        Ok(unsafe { result::launch_kernel(self.function, self.grid, self.block, 0, self.stream, &mut parameters) }?)
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the device that owns the stream is open.
        Ok(unsafe { result::stream::synchronize(self.stream) }?)
    }
}
