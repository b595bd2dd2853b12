//! Filling tiles with the GPU engine.
//!
//! Tiles are packed side by side in an atlas that is small enough for `f32`, and drawn as one scene. A kernel then
//! moves each to its place among the masks, so only the boxes of the shapes are ever drawn.

use crate::Error;
use crate::grid::Window;
use crate::outline::tiles::Tile;
use crate::precision::NOISE;
use crate::precision::TILE_SIDE;
use bytemuck::{Pod, Zeroable};
use drypoint_device::{Arguments, Buffer, Device, Element, Grid, Kernel};
use drypoint_raster::gpu::{DeviceSurface, Renderer};
use drypoint_scene::{Color, Scene, View};
use kurbo::{Affine, BezPath, Vec2};
use std::ops::Range;

const ATLAS_SIDE: u32 = 2 * TILE_SIDE;
/// The most rows that one workgroup moves.
const PIECE_ROWS: u32 = 16;
/// The most tiles in an atlas.
const ATLAS_TILES: usize = 1 << 14;

/// A tile, placed in an array of rows that may hold many masks.
pub struct Cut {
    /// From the tile's corner.
    outline: BezPath,
    column: u32,
    row: usize,
    width: u32,
    height: u32,
    label: u32,
}

impl Cut {
    /// `tile` lies on the grid `whole`, whose first row is `first_row` of the array.
    pub fn new(tile: &Tile, whole: Window, first_row: usize, label: u32) -> Self {
        let Tile { window: window @ Window { left, top, width, height }, rings, .. } = *tile;
        let (mut outline, corner) = (BezPath::with_capacity(rings.x.len()), window.rect().origin().to_vec2());
        for ring in &rings.list {
            outline.move_to(rings.point(ring.points.start) - corner);
            rings.points(ring.edges()).skip(1).for_each(|point| outline.line_to(point - corner));
        }
        Self { outline, column: left - whole.left, row: first_row + (top - whole.top) as usize, width, height, label }
    }
}

/// What an element of the array is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    Float,
    Byte,
    /// The highest label of the tiles that have the pixel, as a `u32`.
    Label,
}

/// Some rows of the array, and what they hold.
pub struct Rows {
    pub range: Range<usize>,
    pub width: usize,
    pub store: Store,
    pub threshold: Option<f32>,
}

impl Rows {
    pub fn byte_count(&self) -> usize {
        self.range.len().saturating_mul(self.width).saturating_mul(if self.store == Store::Byte { 1 } else { 4 })
    }
}

/// What one workgroup moves. See `place.comp`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Piece {
    source: u32,
    destination: u32,
    width: u32,
    rows: u32,
    label: u32,
}

pub struct Atlas {
    renderer: Renderer,
    place: Kernel,
}

impl Atlas {
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self { renderer: Renderer::new(device)?, place: device.kernel(&super::kernel::program()?)? })
    }

    /// Fills the cuts that reach into `rows`, and gives those rows.
    pub fn fill(&mut self, cuts: &[Cut], rows: &Rows) -> Result<Buffer, Error> {
        let elements = rows.range.len() as u64 * rows.width as u64;
        if elements > u32::MAX.into() {
            let what = "the number of pixels in a tensor of masks".into();
            return Err(drypoint_device::Error::Limit { what, asked: elements, limit: u32::MAX.into() }.into());
        }
        // The kernel writes whole words.
        let words = self.renderer.device().buffer(rows.byte_count().next_multiple_of(size_of::<u32>()))?;
        let reaches = |cut: &&Cut| cut.row < rows.range.end && cut.row + cut.height as usize > rows.range.start;
        let mut cuts: Vec<&Cut> = cuts.iter().filter(reaches).collect();
        cuts.sort_by_key(|cut| std::cmp::Reverse(cut.height));
        let mut rest = &cuts[..];
        while !rest.is_empty() {
            rest = &rest[self.fill_some(rest, rows, &words)?..];
        }
        Ok(words.slice(..rows.byte_count())?)
    }

    /// Packs cuts, the tallest first, on shelves until the atlas is full, and fills those. Returns how many they are.
    fn fill_some(&mut self, cuts: &[&Cut], rows: &Rows, words: &Buffer) -> Result<usize, Error> {
        let cuts = &cuts[..cuts.len().min(ATLAS_TILES)];
        let width = cuts.iter().map(|cut| cut.width).sum::<u32>().min(ATLAS_SIDE);
        let (mut scene, mut pieces) = (Scene::new(), Vec::new());
        let (mut x, mut y, mut height, mut count) = (0, 0, 0, 0);
        for cut in cuts {
            if x + cut.width > width {
                (x, y) = (0, height);
            }
            if y + cut.height > ATLAS_SIDE {
                break;
            }
            scene
                .set_transform(Affine::translate(Vec2::new(x.into(), y.into())))
                .map_err(drypoint_raster::Error::from)?;
            scene.fill(&cut.outline, Color::WHITE).map_err(drypoint_raster::Error::from)?;
            let shown = cut.row.max(rows.range.start)..rows.range.end.min(cut.row + cut.height as usize);
            pieces.extend(shown.clone().step_by(PIECE_ROWS as usize).map(|row| Piece {
                source: (y + (row - cut.row) as u32) * width + x,
                destination: ((row - rows.range.start) * rows.width) as u32 + cut.column,
                width: cut.width,
                rows: PIECE_ROWS.min((shown.end - row) as u32),
                label: cut.label,
            }));
            (x, height, count) = (x + cut.width, height.max(y + cut.height), count + 1);
        }

        let device = self.renderer.device().clone();
        let mut atlas =
            DeviceSurface::from_tensor(device.workspace().tensor(Element::F32, &[height as usize, width as usize])?)?;
        self.renderer.draw_once(&scene, &View::default(), &mut atlas)?;
        for pieces in pieces.chunks(u16::MAX.into()) {
            let listed = device.buffer_from(pieces)?;
            let arguments = (Arguments::new().set("atlas", atlas.tensor()?).set("pieces", &listed).set("words", words))
                .set("atlas_width", width)
                .set("row_length", rows.width as u32)
                .set("store", rows.store as u32)
                .set("threshold", rows.threshold.unwrap_or(0.0))
                .set("noise", NOISE);
            self.place.run(Grid::groups([pieces.len()]), &arguments)?;
        }
        Ok(count)
    }
}

impl From<drypoint_device::Error> for Error {
    fn from(error: drypoint_device::Error) -> Self {
        Self::Engine(error.into())
    }
}
