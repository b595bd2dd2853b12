//! What the comparisons with resvg share: the two commands, and how far apart their images are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use drypoint_codecs::batch;
use drypoint_codecs::png::Pixels;

use crate::cargo;

const RESVG_VERSION: &str = "0.51.0";

/// resvg leaves text out unless its families are installed, so both programs are given ones that Debian has.
const FONT_FLAGS: [&str; 6] =
    ["--serif-family", "DejaVu Serif", "--sans-serif-family", SANS_SERIF, "--monospace-family", "DejaVu Sans Mono"];
pub const SANS_SERIF: &str = "DejaVu Sans";

/// The greatest [`difference`] of two images of one file that differ only in how they smooth edges.
pub const SAME_PICTURE: f64 = 6.0;

#[derive(clap::Args)]
pub struct Programs {
    /// The command to time [default: build it]
    #[arg(long, value_name = "PROGRAM")]
    drypoint: Option<PathBuf>,
    /// The peer [default: install it from crates.io into the target folder]
    #[arg(long, value_name = "PROGRAM")]
    resvg: Option<PathBuf>,
}

/// Both commands, set to draw at one width.
#[derive(Clone)]
pub struct Commands {
    drypoint: PathBuf,
    resvg: PathBuf,
    width: String,
}

impl Programs {
    pub fn at_width(self, width: u32) -> Result<Commands> {
        Ok(Commands {
            drypoint: self.drypoint.map_or_else(cargo::build_drypoint, Ok)?,
            resvg: self.resvg.map_or_else(|| cargo::install("resvg", RESVG_VERSION), Ok)?,
            width: width.to_string(),
        })
    }
}

impl Commands {
    pub fn at_width(&self, width: u32) -> Self {
        Self { width: width.to_string(), ..self.clone() }
    }

    pub fn drypoint(&self, input: &Path, output: &Path) -> Command {
        let mut command = self.drypoint_with_own_fonts(input, output);
        command.args(FONT_FLAGS);
        command
    }

    pub fn drypoint_with_own_fonts(&self, input: &Path, output: &Path) -> Command {
        let mut command = Command::new(&self.drypoint);
        command.arg("draw").args(["--quiet", "-w", &self.width]).arg(input).arg("-o").arg(output);
        command
    }

    pub fn resvg(&self, input: &Path, output: &Path) -> Command {
        let mut command = Command::new(&self.resvg);
        command.args(["--quiet", "-w", &self.width]).args(FONT_FLAGS).args([input, output]).stderr(Stdio::null());
        command
    }
}

/// The SVG files under `folder`.
pub fn svg_files(folder: &Path) -> Result<Vec<PathBuf>> {
    ensure!(folder.exists(), "{} does not exist", folder.display());
    Ok(batch::find(folder, drypoint_svg::has_extension)?)
}

/// How far apart two PNG files are, from 0 to 255: the greatest difference in a premultiplied channel of each
/// block of pixels, averaged over the blocks. Within a block, different ways of smoothing an edge mostly cancel.
pub fn difference(first: &Path, second: &Path) -> Result<f64> {
    const BLOCK: usize = 4;
    let (first, second) = (Pixels::decode(&fs::read(first)?)?, Pixels::decode(&fs::read(second)?)?);
    let [size, other] = [&first, &second].map(|pixels| (pixels.width, pixels.height));
    // Programs round a height in different ways, so one image may have a row more, which is left out.
    ensure!(size.0 == other.0 && size.1.abs_diff(other.1) <= 1, "the sizes differ: {size:?} and {other:?}");
    let (width, height) = (first.width as usize, first.height.min(second.height) as usize);
    let premultiplied = |&[r, g, b, a]: &[u8; 4]| [r, g, b, 255].map(|value| i32::from(value) * i32::from(a));
    let mut blocks = vec![[0; 4]; width.div_ceil(BLOCK) * height.div_ceil(BLOCK)];
    let (first, second) = (first.to_rgba8(), second.to_rgba8());
    let pairs = first.iter().zip(&second).enumerate();
    for (index, (a, b)) in pairs.filter(|(_, (a, b))| a != b) {
        let block = &mut blocks[index / width / BLOCK * width.div_ceil(BLOCK) + index % width / BLOCK];
        *block = std::array::from_fn(|channel| block[channel] + premultiplied(a)[channel] - premultiplied(b)[channel]);
    }
    let total: f64 = blocks.iter().map(|block| f64::from(block.iter().fold(0, |most, sum| sum.abs().max(most)))).sum();
    Ok(total / 255.0 / (width * height) as f64)
}

/// A closing line on the sizes of Drypoint's files over those of resvg's.
pub fn size_line(label: &str, ratios: &[f64]) -> String {
    let largest = ratios.iter().copied().fold(0.0, f64::max);
    format!("{label} file size: geomean {:.2} of resvg's, largest {largest:.2}", xtask_report::geomean(ratios))
}
