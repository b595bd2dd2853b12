//! The second phase: one thread paints one band of a section in its cache, and writes each pixel of it once.

use super::bins::ROWS;
use super::blend::LayerCompositor;
use super::chunk::{Action, Chunk, ChunkBuilder, Geometry, Operation};
use super::coverage::{Coverage, Measure, Shapes};
use super::draw_call::DrawCall;
use super::format::{Float, Format, PaintColor, Unorm8};
use super::gradient::GradientField;
use super::image::ImageField;
use super::output::{Rows, Staging};
use super::plane::{PlaneStorage, TILE, convert, tiles_of};
use super::precision::{FaintLayers, Precision};
use super::sample_rows::SAMPLES;
use super::samples;
use super::shade::{BandPosition, OnGrid, Painter, PainterBrush, Shaded};
use super::solid::Solid;
use super::sweep::{Brush, Deltas, padded};
use super::unorm15::Unorm15;
use crate::Error;
use crate::plan::{Operator, Overlap};
use crate::simd::*;
use crate::texture::PreparedTexture;
use drypoint_scene::FillRule;
use drypoint_scene::encoding::Paths;

/// The inputs for painting the bands of one panel.
pub struct Panel<'a> {
    /// Its first column in the section.
    pub left: usize,
    pub chunks: &'a [Chunk],
    pub builders: &'a [ChunkBuilder],
    pub textures: &'a [Option<PreparedTexture>],
}

/// One thread's memory for painting.
#[derive(Default)]
pub struct BandPainter {
    coverage: Coverage,
    layers: Layers,
    /// The band's pixels in seamless drawing, in which the layers hold samples.
    pixels: PlaneStorage,
    /// The band's pixels in 8 bits, when a band of an 8-bit surface is blended at a higher precision.
    bytes: PlaneStorage,
    staging: Staging,
    faint_layers: Vec<[u8; 2]>,
}

#[derive(Default)]
struct Layers {
    /// The surface's own plane, then one for each open layer, then spares.
    planes: Vec<PlaneStorage>,
    open: usize,
    /// Scratch for the colours of two tiles.
    scratch: Vec<Block>,
    /// Scratch for the tables of one gradient.
    tables: Vec<Block>,
    /// Scratch for the intermediate values of a gradient or a texture in one tile.
    tiles: Box<[[Block; TILE]; 2]>,
}

impl BandPainter {
    /// Paints the band with this index of `panel` into `rows`.
    pub fn paint(
        &mut self,
        job: &DrawCall<'_>,
        panel: &Panel<'_>,
        band: usize,
        rows: &mut Rows<'_>,
    ) -> Result<(), Error> {
        let parts = panel.chunks.iter().map(|chunk| &chunk.faint_layers);
        match if job.is_8_bit() {
            FaintLayers::precision(parts, band, &mut self.faint_layers)
        } else {
            Precision::Float
        } {
            Precision::Bits8 => dispatch!(job.level, s => self.paint_in::<_, Unorm8>(s, job, panel, band, rows)),
            Precision::Bits15 => dispatch!(job.level, s => self.paint_in::<_, Unorm15>(s, job, panel, band, rows)),
            Precision::Float => dispatch!(job.level, s => self.paint_in::<_, Float>(s, job, panel, band, rows)),
        }
    }

    /// Paints a band, blending in the format `F`.
    #[simd]
    fn paint_in<S: Simd, F: Format>(
        &mut self,
        s: S,
        job: &DrawCall<'_>,
        panel: &Panel<'_>,
        band: usize,
        rows: &mut Rows<'_>,
    ) -> Result<(), Error> {
        let cells = job.cells_per_pixel();
        let (is_sampled, width, tiles) = (cells == SAMPLES, rows.width * cells, rows.width.div_ceil(TILE));
        let bands = band * cells..band * cells + (rows.count * cells).div_ceil(ROWS);
        let is_bare = bands.clone().all(|band| panel.chunks.iter().all(|chunk| chunk.bins.band(band).is_empty()));
        if is_bare && job.view.background.is_none() {
            return Ok(());
        }
        let is_widened = F::WORDS * size_of::<u32>() != job.pixel_bytes;
        if is_widened {
            self.bytes.reserve::<Unorm8>(rows.width);
        }
        self.coverage.deltas.set_width(width);
        at_least(&mut self.layers.scratch, 2 * TILE * F::WORDS);
        self.layers.open = 0;
        self.layers.reserve::<F>(tiles * TILE * cells);
        let background = job.view.background.map(|color| PaintColor::new(color.premultiplied()));

        let pixels = if is_sampled { &mut self.pixels } else { &mut self.layers.planes[0] };
        pixels.reserve::<F>(rows.width);
        match &background {
            Some(color) => pixels.plane::<F>().fill(0..padded(rows.width) / TILE, F::splat(s, color)),
            None if is_widened => {
                self.staging.read(s, rows, &mut self.bytes.plane::<Unorm8>());
                convert(s, &self.bytes.plane::<Unorm8>(), &mut pixels.plane::<F>(), tiles);
            }
            None if job.is_8_bit() => self.staging.read(s, rows, &mut pixels.plane::<Unorm8>()),
            None => self.staging.read(s, rows, &mut pixels.plane::<Float>()),
        }
        for (quarter, band) in bands.enumerate().filter(|_| !is_bare) {
            if is_sampled {
                let mut samples = self.layers.planes[0].plane::<F>();
                match &background {
                    Some(color) => samples.fill(0..padded(tiles * TILE * cells) / TILE, F::splat(s, color)),
                    None => samples::spread(s, &self.pixels.plane(), &mut samples, quarter, tiles),
                }
            }
            let grid = BandPosition { top: band * ROWS, is_sampled };
            for chunk in panel.chunks {
                let mut shapes = ChunkPainter::<F> {
                    layers: &mut self.layers,
                    job,
                    panel,
                    chunk,
                    grid,
                    width,
                    format: Default::default(),
                };
                self.coverage.measure(s, chunk.bins.band(band), chunk.points.get(), grid.top as f32, &mut shapes)?;
            }
            if is_sampled {
                samples::resolve(s, &self.layers.planes[0].plane::<F>(), &mut self.pixels.plane(), quarter, tiles);
            }
        }
        let pixels = if is_sampled { &mut self.pixels } else { &mut self.layers.planes[0] };
        if is_widened {
            convert(s, &pixels.plane::<F>(), &mut self.bytes.plane::<Unorm8>(), tiles);
            self.staging.write(s, &self.bytes.plane::<Unorm8>(), rows);
        } else if job.is_8_bit() {
            self.staging.write(s, &pixels.plane::<Unorm8>(), rows);
        } else {
            self.staging.write(s, &pixels.plane::<Float>(), rows);
        }
        Ok(())
    }
}

impl Layers {
    /// Allocates the innermost open plane for a band of this width.
    fn reserve<F: Format>(&mut self, width: usize) {
        if self.planes.len() <= self.open {
            self.planes.push(PlaneStorage::default());
        }
        self.planes[self.open].reserve::<F>(width);
    }
}

/// Carries out the operations of one chunk in one band.
struct ChunkPainter<'a, F> {
    layers: &'a mut Layers,
    job: &'a DrawCall<'a>,
    panel: &'a Panel<'a>,
    chunk: &'a Chunk,
    grid: BandPosition,
    width: usize,
    format: std::marker::PhantomData<F>,
}

impl<S: Simd, F: Format> Shapes<S> for ChunkPainter<'_, F> {
    #[inline(always)]
    fn expect(&self, tag: u32) {
        prefetch(&self.chunk.operations, tag as usize);
    }

    #[inline(always)]
    fn measure(&self, tag: u32) -> Measure {
        match self.chunk.operations[tag as usize].geometry {
            Geometry::Lines(measure) => measure,
            Geometry::Rectangle(_) | Geometry::Sprite(_) => Measure::Area(Overlap::Never),
        }
    }

    #[inline(always)]
    fn rule(&self, tag: u32) -> FillRule {
        self.chunk.operations[tag as usize].weighting.rule
    }

    fn paths(&self) -> &Paths {
        &self.job.scene.paths
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Error> {
        self.job.account.check()
    }

    #[inline(always)]
    fn finish(&mut self, s: S, tag: u32, deltas: &mut Deltas) {
        let operation = &self.chunk.operations[tag as usize];
        if let Geometry::Rectangle(rectangle) = &operation.geometry {
            deltas.add_rectangle(s, rectangle, self.grid.top as f32);
        }
        let Action::Solid(color) = &operation.action else { return self.paint_other(s, operation, deltas) };
        let plane = &mut self.layers.planes[self.layers.open];
        if let Geometry::Sprite(sprite) = &operation.geometry {
            let (sprites, opacity) = (&self.panel.builders[self.chunk.builder].sprites, operation.weighting.scale);
            sprite.paint::<S, F>(s, sprites, self.grid.top, operation.columns(), plane, color, opacity);
        } else {
            paint_solid::<S, F>(s, plane, color, operation, deltas);
        }
    }
}

impl<F: Format> ChunkPainter<'_, F> {
    #[simd]
    #[inline(never)]
    fn paint_other<S: Simd>(&mut self, s: S, operation: &Operation, deltas: &mut Deltas) {
        let (Layers { planes, open, scratch, tables, tiles }, weighting, grid) =
            (&mut *self.layers, operation.weighting, self.grid);
        let (scratch, kept) = bytemuck::cast_slice_mut(&mut scratch[..2 * TILE * F::WORDS]).split_at_mut(TILE);
        let (outer, innermost) = planes.split_at_mut(*open);
        let plane = innermost[0].plane::<F>();
        match operation.action {
            Action::Solid(_) => unreachable!("solid paint has a faster way"),
            Action::Gradient(index) => {
                let field = GradientField::new(
                    s,
                    self.job.scene,
                    &self.chunk.gradients[index as usize],
                    grid,
                    tables,
                    &mut tiles[0],
                );
                let shader = OnGrid::new(field, grid, kept);
                paint_with(s, &mut Shaded { plane, shader, weighting, scratch }, operation, deltas);
            }
            Action::Texture(index) => {
                let prepared =
                    self.panel.textures[index as usize].as_ref().expect("only prepared textures have operations");
                let shader = OnGrid::new(ImageField::new(s, prepared, self.panel.left as f64, grid, tiles), grid, kept);
                paint_with(s, &mut Shaded { plane, shader, weighting, scratch }, operation, deltas);
            }
            Action::Push { shares_backdrop } => {
                *open += 1;
                self.layers.reserve::<F>(self.width);
                let (outer, innermost) = self.layers.planes.split_at_mut(self.layers.open);
                let (mut layer, tiles) = (innermost[0].plane::<F>(), tiles_of(&operation.columns()));
                if shares_backdrop {
                    layer.copy_from(&outer[outer.len() - 1].plane(), tiles);
                } else {
                    layer.fill(tiles, F::splat(s, &PaintColor::new([0.0; 4])));
                }
            }
            Action::Pop(operator, opacity) => {
                *open -= 1;
                let parent = outer[*open].plane::<F>();
                if operator == Operator::Over {
                    paint_with(s, &mut Shaded { plane: parent, shader: plane, weighting, scratch }, operation, deltas);
                } else {
                    let combined = &mut LayerCompositor { parent, layer: plane, operator, opacity, weighting };
                    paint_with(s, combined, operation, deltas);
                }
            }
        }
    }
}

#[simd]
#[inline(never)]
fn paint_solid<S: Simd, F: Format>(
    s: S,
    plane: &mut PlaneStorage,
    color: &PaintColor,
    operation: &Operation,
    deltas: &mut Deltas,
) {
    if operation.weighting.offset > 0.0 {
        return paint_inverted_solid::<S, F>(s, plane, color, operation, deltas);
    }
    deltas.sweep(s, &mut Solid::<S, F>::new(s, plane.plane(), color, operation.weighting));
}

#[simd]
#[inline(never)]
fn paint_inverted_solid<S: Simd, F: Format>(
    s: S,
    plane: &mut PlaneStorage,
    color: &PaintColor,
    operation: &Operation,
    deltas: &mut Deltas,
) {
    sweep_all(s, &mut Solid::<S, F>::new(s, plane.plane(), color, operation.weighting), operation, deltas);
}

#[simd]
#[inline(never)]
fn paint_with<S: Simd>(s: S, painter: &mut dyn Painter<S>, operation: &Operation, deltas: &mut Deltas) {
    sweep_all(
        s,
        &mut PainterBrush { painter, weighting: operation.weighting, limit: operation.columns() },
        operation,
        deltas,
    );
}

/// Sweeps a shape, and also the operation's columns on each side of it, which an inverted fill covers.
#[inline(always)]
fn sweep_all<S: Simd>(s: S, brush: &mut impl Brush<S>, operation: &Operation, deltas: &mut Deltas) {
    let (columns, lines) = (operation.columns(), deltas.extent());
    let sides = if lines.is_empty() {
        [columns, 0..0]
    } else {
        [columns.start..lines.start.min(columns.end), lines.end.max(columns.start)..columns.end]
    };
    deltas.sweep(s, brush);
    for side in sides {
        if operation.weighting.offset > 0.0 && !side.is_empty() {
            brush.span(side, splat(s, 0.0));
        }
    }
}
