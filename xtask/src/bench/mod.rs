//! Benchmarks. Each runs Drypoint and its peers in turn, checks their results, and ends with one line for each goal.

mod batch;
mod browser;
mod convert;
mod features;
pub mod lower;
mod mask;
mod python;
mod runtime;
mod shader;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// Curves to pixels on the CPU, beside vello_cpu and the libraries that BLEND2D_LIB and THORVG_LIB name
    Draw {
        /// A folder of SVG files
        folder: String,
        /// Time about this many of the files in and under it [default: all]
        #[arg(long, value_name = "N")]
        sample: Option<usize>,
        #[command(flatten)]
        instructions: Instructions,
    },
    /// Small shapes of each kind and paint on the CPU, building the scene included, beside vello_cpu and Blend2D
    Shapes(Instructions),
    /// Resident and new scenes on the GPU, beside Vello and vello_gpu
    GpuDraw {
        /// A folder of SVG files
        folder: std::ffi::OsString,
        /// Devices to draw on [default: the first GPU by each API]
        devices: Vec<std::ffi::OsString>,
    },
    /// The bytes of SVG files to scenes, beside usvg
    Parse {
        /// A folder of SVG files
        folder: std::ffi::OsString,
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
    /// Arrays of shapes and an overlay through Python, beside Pillow, skia-python, aggdraw, pycairo and supervision
    Python,
    /// Matplotlib's `savefig` to PNG, beside Agg
    Matplotlib,
    /// The shader tools beside glslc and SPIRV-Tools
    Shader(shader::Args),
}

#[derive(clap::Args)]
pub struct Instructions {
    /// The vector instructions that Drypoint, vello_cpu and Blend2D may use
    #[arg(long, default_value = "native", value_parser = ["native", "avx512", "avx2", "sse4.2"])]
    level: String,
}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Draw { folder, sample, instructions } => {
                let sample = sample.unwrap_or(usize::MAX).to_string();
                crate::cargo::run_peer("bench-draw", ["draw", &instructions.level, &sample, &folder])
            }
            Self::Shapes(instructions) => crate::cargo::run_peer("bench-draw", ["shapes", &instructions.level]),
            Self::GpuDraw { folder, devices } => {
                crate::cargo::run_peer("bench-gpu-draw", [folder].into_iter().chain(devices))
            }
            Self::Parse { folder } => crate::cargo::run_peer("bench-parse", [folder]),
            Self::Convert(args) => convert::run(args),
            Self::Batch(args) => batch::run(args),
            Self::Browser(args) => browser::run(args),
            Self::Features(args) => features::run(args),
            Self::Lower(args) => lower::run(args),
            Self::Runtime(args) => runtime::run(args),
            Self::Mask(args) => mask::run(args),
            Self::Python => python::run("drawing.py"),
            Self::Matplotlib => python::run("plots.py"),
            Self::Shader(args) => shader::run(args),
        }
    }
}
