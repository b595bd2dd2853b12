//! One image to draw, and the sizes that follow from it.

use super::bins::ROWS;
use super::sample_rows::SAMPLES;
use crate::budget::Account;
use crate::plan::Plan;
use crate::texture::PreparedTexture;
use drypoint_scene::encoding::Encoding;
use drypoint_scene::{Antialias, Rgba8, RgbaF32, View};
use fearless_simd::Level;

/// The most memory for the planes of one thread's open layers. With deep nesting, panels are narrowed to fit.
const LAYER_BYTES: usize = 64 << 20;
/// The number of path verbs that justifies another thread or another chunk.
pub const VERBS_PER_TASK: u64 = 256;

/// One image to draw.
pub struct DrawCall<'a> {
    pub scene: &'a Encoding,
    pub view: View,
    pub width: usize,
    pub height: usize,
    pub pixel_bytes: usize,
    pub account: &'a Account,
    pub threads: usize,
    pub level: Level,
}

impl DrawCall<'_> {
    /// The number of a band's rows, or columns, in one pixel. One row of one column is called a cell.
    #[inline(always)]
    pub fn cells_per_pixel(&self) -> usize {
        if self.view.antialias == Antialias::Seamless { SAMPLES } else { 1 }
    }

    /// Whether the surface has [`Rgba8`] pixels.
    #[inline(always)]
    pub fn is_8_bit(&self) -> bool {
        self.pixel_bytes == size_of::<Rgba8>()
    }

    /// The side of the largest panel. Within it, `f32` coordinates are accurate enough for the surface's precision.
    pub fn panel_side(&self) -> usize {
        if self.is_8_bit() { 4096 } else { 1024 }
    }

    pub fn panel_width(&self) -> usize {
        // Any band may be blended in floats.
        let column_bytes = (self.scene.depth + 1) * ROWS * size_of::<RgbaF32>() * self.cells_per_pixel();
        let widest = self.panel_side().min(2 * self.panel_side() / self.cells_per_pixel());
        (LAYER_BYTES / column_bytes).clamp(ROWS, widest).next_multiple_of(ROWS)
    }
}

/// The inputs from which all the chunks of a section are built.
pub struct SectionInputs<'a> {
    pub plan: &'a Plan,
    /// One entry for each of the scene's textures. It is `None` if the texture is not visible.
    pub textures: &'a [Option<PreparedTexture>],
}
