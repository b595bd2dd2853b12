//! One picture to draw, and the sizes that follow from it.

use super::bins::ROWS;
use super::coverage::SAMPLES;
use crate::extent::Extents;
use crate::texture::Baked;
use crate::{Error, Limits};
use drypoint_scene::encoding::Encoding;
use drypoint_scene::{Antialias, Pixel, Rgba8, Scene, View};
use kurbo::Affine;

/// The most that the planes of one thread's open layers may take; deep nesting makes panels narrow.
const LAYER_BYTES: usize = 32 << 20;
/// Verbs that are worth a thread, or a chunk, of their own.
pub const VERBS_PER_TASK: u64 = 256;
/// Pixels that are worth a thread of their own.
const PIXELS_PER_TASK: usize = 1 << 17;

/// One picture to draw.
pub struct Job<'a> {
    pub scene: &'a Encoding,
    pub view: View,
    pub width: usize,
    pub height: usize,
    pub pixel_bytes: usize,
    pub limits: Limits,
}

impl<'a> Job<'a> {
    pub fn new<P: Pixel>(
        scene: &'a Scene,
        view: &View,
        width: u32,
        height: u32,
        limits: Limits,
    ) -> Result<Self, Error> {
        view.validate()?;
        let scene = limits.admit(scene)?;
        let height = if width == 0 { 0 } else { height as usize };
        Ok(Self { scene, view: *view, width: width as usize, height, pixel_bytes: size_of::<P>(), limits })
    }

    /// Rows, or columns, of a band that make one pixel.
    #[inline(always)]
    pub fn cells_per_pixel(&self) -> usize {
        if self.view.antialias == Antialias::Seamless { SAMPLES } else { 1 }
    }

    /// The side of the largest panel. Within it, `f32` places a point well enough for the surface's precision.
    pub fn panel_side(&self) -> usize {
        if self.pixel_bytes == size_of::<Rgba8>() { 4096 } else { 1024 }
    }

    pub fn panel_width(&self) -> usize {
        let column_bytes = (self.scene.depth + 1) * ROWS * self.pixel_bytes * self.cells_per_pixel();
        let widest = self.panel_side().min(2 * self.panel_side() / self.cells_per_pixel());
        (LAYER_BYTES / column_bytes).clamp(32, widest).next_multiple_of(ROWS)
    }

    pub fn verbs(&self) -> u64 {
        self.scene.work.last().copied().unwrap_or(0)
    }

    /// How many threads are worth waking to paint `rows` rows.
    pub fn painters(&self, rows: usize) -> usize {
        let cells = self.width * rows * self.cells_per_pixel();
        1 + cells / PIXELS_PER_TASK + (self.verbs() / VERBS_PER_TASK) as usize
    }
}

/// What all the panels of a shelf share.
#[derive(Default)]
pub struct Layout {
    /// From the scene to the shelf's pixels.
    pub view: Affine,
    pub extents: Extents,
    /// For each of the scene's textures, if it can show.
    pub textures: Vec<Option<Baked>>,
}
