//! `drypoint._native`: the Rust half of the Python package, which lies in `python/drypoint`.
//!
//! The Python half holds the public names, their defaults and their docstrings, and makes arrays dense and typed before
//! they come here. `_native.pyi` declares what this module gives it.
//!
//! - The GIL is released for all work, and always before a device is called or its memory freed: a device may drop a
//!   borrowed tensor under its own lock, and the tensor's owner may then want the GIL.
//! - No lock that outlives a call is held without the GIL, outside the devices, so a fork never copies one that is taken.

mod arguments;
mod buffer;
mod coded_path;
mod detached;
mod device;
mod dlpack;
mod draw;
mod encode;
mod error;
mod interrupt;
mod kernel;
mod look;
mod masks;
mod pickle;
mod plot;
mod printer;
mod scene;
mod shader;
mod strided;
mod svg;
mod tensor;
mod worker;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;
    use std::ffi::OsString;
    use std::io::Write;

    #[pymodule_export]
    use crate::{
        buffer::Memory,
        device::{Device, device_for, list_devices},
        draw::Frame,
        encode::{encode, encode_png, save},
        kernel::Kernel,
        masks::{Labels, MaskJob, Polygons, Summaries, run_lengths},
        plot::Plot,
        scene::{
            Fonts, OpenEffects, Paint, Path, Scene, add_lines, add_markers, add_polygons, add_rectangles, circle,
            parse_color, rectangle,
        },
        shader::Module,
        svg::{SvgLoader, describe},
        tensor::Tensor,
        worker::{run_worker, stop_workers, use_worker},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| {
            let status = drypoint_cli::run(arguments);
            // Rust's runtime would do this at the end of `main`.
            let _ = std::io::stdout().flush();
            status
        })
    }
}
