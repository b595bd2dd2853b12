//! Benchmarks. Each runs Drypoint and its peers in turn, checks their results, and ends with one line for each goal.

mod batch;
mod browser;
mod convert;
mod features;
pub mod lower;
mod mask;
mod runtime;
mod shader;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// Curves to pixels on the CPU, beside vello_cpu and the Blend2D that BLEND2D_LIB names
    Draw {
        /// A folder of SVG files
        folder: std::path::PathBuf,
    },
    /// Resident and new scenes on the GPU, beside Vello and vello_gpu
    GpuDraw {
        /// A folder of SVG files
        folder: std::ffi::OsString,
        /// Devices to draw on [default: the first GPU by each API]
        devices: Vec<std::ffi::OsString>,
    },
    /// SVG file to PNG file, a process for each, beside resvg; and file sizes beside rsvg-convert
    Convert(convert::Args),
    /// A folder of SVG files to PNG files, beside resvg on all cores
    Batch(batch::Args),
    /// A folder of SVG files to PNG files, beside a warm Chromium taking screenshots
    Browser(browser::Args),
    /// Each feature of drawing through Rust, Python and the command, at three sizes, beside resvg
    Features(features::Args),
    /// Lowered kernels beside CUDA C++, and on the interpreter
    Lower(lower::Args),
    /// The device runtime beside wgpu
    Runtime(runtime::Args),
    /// Polygons to masks through Python, beside OpenCV, pycocotools, rasterio and exactextract
    Mask(mask::Args),
    /// The shader tools beside glslc and SPIRV-Tools
    Shader(shader::Args),
}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Draw { folder } => crate::cargo::run_peer("bench-draw", [folder]),
            Self::GpuDraw { folder, devices } => {
                crate::cargo::run_peer("bench-gpu-draw", [folder].into_iter().chain(devices))
            }
            Self::Convert(args) => convert::run(args),
            Self::Batch(args) => batch::run(args),
            Self::Browser(args) => browser::run(args),
            Self::Features(args) => features::run(args),
            Self::Lower(args) => lower::run(args),
            Self::Runtime(args) => runtime::run(args),
            Self::Mask(args) => mask::run(args),
            Self::Shader(args) => shader::run(args),
        }
    }
}
