//! The first phase: turns a range of the plan's steps into operations and points, and lists the runs of lines that
//! touch each band.

use super::bins::{Bins, ROWS};
use super::coverage::Measure;
use super::draw_call::{DrawCall, SectionInputs};
use super::format::PaintColor;
use super::gradient::PlacedGradient;
use super::precision::FaintLayers;
use super::repeats::{Repeats, Template};
use super::sprites::{Sprite, Sprites};
use super::sweep::{ORIGIN, Weighting};
use crate::Error;
use crate::budget::{Budget, Meter};
use crate::fallible::TryGrow;
use crate::outline::{Chain, Outliner, check_range, transformed_bounds};
use crate::plan::pixels::{overlap, touched};
use crate::plan::{self, Faintness, Operator, Outline, Overlap, Step};
use crate::simd::*;
use drypoint_scene::{Antialias, Fill};
use fearless_simd::Level;
use kurbo::{Affine, Rect};
use std::ops::Range;

/// One paint or layer operation. Its index is the tag of its runs, and it is carried out in each band that has such a
/// run.
#[repr(align(64))]
pub struct Operation {
    pub action: Action,
    pub weighting: Weighting,
    pub geometry: Geometry,
    /// The bands and the columns that the operation can affect.
    bands: Range<u16>,
    columns: Range<u16>,
}

pub enum Action {
    /// The colour, made opaque; its alpha is in the weighting.
    Solid(PaintColor),
    /// An index into the chunk's gradients.
    Gradient(u32),
    Texture(u32),
    Push {
        shares_backdrop: bool,
    },
    /// Closes a layer with this opacity. For plain painting the opacity is in the weighting instead.
    Pop(Operator, f32),
}

/// Where an operation's coverage comes from.
pub enum Geometry {
    /// The lines of its runs.
    Lines(Measure),
    /// The left, top, right and bottom of an upright rectangle within the panel. Its runs have no lines.
    Rectangle([f32; 4]),
    Sprite(Sprite),
}

impl Operation {
    #[inline(always)]
    pub fn columns(&self) -> Range<usize> {
        self.columns.start.into()..self.columns.end.into()
    }
}

/// Some consecutive steps, prepared for one panel of a section.
#[derive(Default)]
pub struct Chunk {
    pub operations: Vec<Operation>,
    pub gradients: Vec<PlacedGradient>,
    pub points: Arrays<2>,
    pub bins: Bins,
    pub faint_layers: FaintLayers,
    /// The index of the [`ChunkBuilder`] that holds its sprites.
    pub builder: usize,
}

impl Chunk {
    /// The bytes allocated for its largest arrays, including unused capacity.
    pub fn capacity_bytes(&self) -> usize {
        self.operations.capacity() * size_of::<Operation>() + size_of_val(self.points.get()[0]) * 2 + self.bins.bytes()
    }
}

/// One thread's state for building chunks.
pub struct ChunkBuilder {
    index: usize,
    outliner: Outliner,
    repeats: Repeats,
    pub sprites: Sprites,
}

impl ChunkBuilder {
    pub fn new(index: usize, level: Level) -> Self {
        Self { index, outliner: Outliner::new(level), repeats: Repeats::new(level), sprites: Sprites::default() }
    }

    /// Discards the templates and sprites of the last section.
    pub fn clear(&mut self) {
        self.repeats.clear();
        self.sprites.clear();
    }

    /// Prepares a `part` of the plan's commands for `panel`, which is in the pixels of the section.
    pub fn build(
        &mut self,
        chunk: &mut Chunk,
        (job, prepared): (&DrawCall<'_>, &SectionInputs<'_>),
        panel: Rect,
        part: Range<usize>,
        budget: &Budget<'_>,
    ) -> Result<(), Error> {
        let cells = job.cells_per_pixel();
        chunk.builder = self.index;
        chunk.operations.clear();
        chunk.gradients.clear();
        chunk.faint_layers.reset(panel);
        chunk.bins.reset(panel.height() as usize * cells / ROWS + 1);
        let batch = &mut self.outliner.batch;
        std::mem::swap(&mut chunk.points, &mut batch.points);
        batch.clear();
        batch.set_cells_per_pixel(cells);

        let mut writer = ChunkWriter { chunk, builder: self, job, prepared, panel, meter: Meter::new(budget) };
        let result = writer.write(part);
        std::mem::swap(&mut chunk.points, &mut self.outliner.batch.points);
        result
    }
}

struct ChunkWriter<'a> {
    chunk: &'a mut Chunk,
    builder: &'a mut ChunkBuilder,
    job: &'a DrawCall<'a>,
    prepared: &'a SectionInputs<'a>,
    panel: Rect,
    meter: Meter<'a>,
}

impl ChunkWriter<'_> {
    fn write(&mut self, part: Range<usize>) -> Result<(), Error> {
        self.prepared.plan.visit_steps(self.job.scene, part, self.panel, |step| self.step(step))?;
        self.builder.outliner.batch.flush(&mut self.meter)?;
        self.bin()?;
        self.meter.settle()
    }

    fn step(&mut self, step: &Step<'_>) -> Result<(), Error> {
        self.meter.add_work(step.work)?;
        self.meter.add(size_of::<Operation>())?;
        self.chunk.operations.try_grow(1)?;
        let pixels = step.pixels - self.panel.origin().to_vec2();
        if step.faintness != Faintness::Strong && self.job.is_8_bit() {
            self.chunk.faint_layers.add(pixels, step.faintness);
        }
        let mut opacity = step.opacity;
        let action = match step.action {
            plan::Action::Solid(color) => Action::Solid(PaintColor::new(color.to_array())),
            plan::Action::Gradient(index, ref ramp) => {
                self.meter.add(size_of::<PlacedGradient>())?;
                self.chunk.gradients.try_push(PlacedGradient::new(self.job.scene, index, ramp, self.panel.origin()))?;
                Action::Gradient(self.chunk.gradients.len() as u32 - 1)
            }
            plan::Action::Texture(index) if self.prepared.textures[index as usize].is_some() => Action::Texture(index),
            plan::Action::Texture(_) => return Ok(()),
            plan::Action::Filtered(index) => return self.filtered(index, pixels),
            plan::Action::Push { shares_backdrop, .. } => {
                // The clip is applied when the layer is closed.
                let tag = self.operation(Action::Push { shares_backdrop }, Fill::NON_ZERO.inverted(), 1.0, pixels);
                return self.mark(tag);
            }
            plan::Action::Pop(Operator::Over) => Action::Pop(Operator::Over, 1.0),
            plan::Action::Pop(operator) => Action::Pop(operator, std::mem::replace(&mut opacity, 1.0)),
        };
        // These operations affect all their bands, even those in which they have no lines.
        let is_everywhere = step.fill().inverted || matches!(action, Action::Pop(..));
        let tag = self.operation(action, step.fill(), opacity, pixels);
        match &step.outline {
            Some(outline) => self.outline(outline, tag, pixels, is_everywhere),
            None => self.mark(tag),
        }
    }

    /// Takes a transform to the section's pixels, and returns the transform to the panel's cells.
    #[inline(always)]
    fn to_cells(&self, transform: Affine) -> Affine {
        let ([a, b, c, d, e, f], cells) = (transform.as_coeffs(), self.job.cells_per_pixel() as f64);
        Affine::new([a, b, c, d, e - self.panel.x0, f].map(|value| value * cells))
    }

    /// The panel, in cells.
    #[inline(always)]
    fn visible(&self) -> Rect {
        (self.panel.size() * self.job.cells_per_pixel() as f64).to_rect()
    }

    fn filtered(&mut self, texture: u32, outer: Rect) -> Result<(), Error> {
        let Some(prepared) = &self.prepared.textures[texture as usize] else { return Ok(()) };
        let (to_pixels, texels) = (prepared.from_pixels.inverse(), prepared.bounds());
        let bounds = transformed_bounds(to_pixels, texels) - self.panel.origin().to_vec2();
        let Some(pixels) = touched(bounds, outer) else { return Ok(()) };
        let tag = self.operation(Action::Texture(texture), Fill::NON_ZERO, 1.0, pixels);
        let (transform, visible) = (self.to_cells(to_pixels), self.visible());
        if self.try_rectangle(texels, transform, tag)? {
            return Ok(());
        }
        self.builder.outliner.push_rectangle(texels, transform, visible, tag, &mut self.meter)?;
        self.bin()
    }

    /// Adds an operation on these `pixels` of the panel, and returns its tag.
    #[inline(always)]
    fn operation(&mut self, action: Action, fill: Fill, opacity: f32, pixels: Rect) -> u32 {
        let measure = match (self.job.view.antialias, fill.antialias) {
            (Antialias::Area, true) => Measure::Area(Overlap::Never),
            (Antialias::Area, false) | (Antialias::None, _) => Measure::Centre,
            (Antialias::Seamless, true) => Measure::Staggered,
            (Antialias::Seamless, false) => Measure::PixelCentre,
        };
        let (bands, columns) = self.bands_and_columns(pixels);
        let weighting = Weighting::new(fill, opacity);
        self.chunk.operations.push(Operation { action, weighting, geometry: Geometry::Lines(measure), bands, columns });
        self.chunk.operations.len() as u32 - 1
    }

    #[inline(always)]
    fn bands_and_columns(&self, pixels: Rect) -> (Range<u16>, Range<u16>) {
        let cell = |pixel: f64| pixel as i32 as u16 * self.job.cells_per_pixel() as u16;
        let bands = cell(pixels.y0) / ROWS as u16..cell(pixels.y1).div_ceil(ROWS as u16);
        (bands, ORIGIN as u16 + cell(pixels.x0)..ORIGIN as u16 + cell(pixels.x1))
    }

    /// Gives an operation its outline, in the cheapest form that it has.
    #[inline(always)]
    fn outline(&mut self, outline: &Outline<'_>, tag: u32, pixels: Rect, is_everywhere: bool) -> Result<(), Error> {
        let (scene, shape, transform) = (self.job.scene, outline.shape, self.to_cells(outline.transform));
        let record = &scene.paths.records[shape.path as usize];
        if record.is_rectangle && shape.stroke.is_none() && self.try_rectangle(record.bounds, transform, tag)? {
            return Ok(());
        }
        if is_everywhere {
            self.mark(tag)?;
        }
        let visible = self.visible();
        let mut template = None;
        // Moving a template rounds its points differently, which could open a crack between shapes that are only sampled.
        if let Geometry::Lines(Measure::Area(overlap)) = &mut self.chunk.operations[tag as usize].geometry {
            if !is_everywhere {
                template = self.builder.repeats.template(scene, outline, transform, &mut self.meter)?;
            }
            *overlap = template.as_ref().map_or(outline.overlap, |template| template.overlap);
        }
        match template {
            Some(template) => self.repeat(outline, &template, transform, tag, pixels)?,
            None => self.builder.outliner.push((scene, shape), transform, visible, tag, &mut self.meter)?,
        }
        self.bin()
    }

    /// Makes an operation cover `rectangle` without any lines, if it is upright and measured by area.
    #[inline(always)]
    fn try_rectangle(&mut self, rectangle: Rect, transform: Affine, tag: u32) -> Result<bool, Error> {
        let ([a, b, c, d, ..], visible) = (transform.as_coeffs(), self.visible());
        let operation = &mut self.chunk.operations[tag as usize];
        if !matches!(operation.geometry, Geometry::Lines(Measure::Area(_)))
            || (b, c) != (0.0, 0.0) && (a, d) != (0.0, 0.0)
        {
            return Ok(false);
        }
        let bounds = transformed_bounds(transform, rectangle);
        check_range(bounds)?;
        let Rect { x0, y0, x1, y1 } = overlap(bounds, visible).unwrap_or_default();
        operation.geometry = Geometry::Rectangle([x0, y0, x1, y1].map(|value| value as f32));
        self.mark(tag).map(|()| true)
    }

    #[inline(always)]
    fn repeat(
        &mut self,
        outline: &Outline<'_>,
        template: &Template,
        transform: Affine,
        tag: u32,
        pixels: Rect,
    ) -> Result<(), Error> {
        let ChunkBuilder { outliner, repeats, sprites, .. } = &mut *self.builder;
        let (place, operation) = (template.place(transform), &self.chunk.operations[tag as usize]);
        if matches!(operation.action, Action::Solid(_))
            && self.job.is_8_bit()
            && let Some(sprite) =
                repeats.sprite((self.job.scene, outline.shape), template, place, sprites, &mut self.meter)?
        {
            let Some(pixels) = overlap(sprite.bounds(), pixels) else { return Ok(()) };
            let (bands, columns) = self.bands_and_columns(pixels);
            let operation = &mut self.chunk.operations[tag as usize];
            (operation.geometry, operation.bands, operation.columns) = (Geometry::Sprite(sprite), bands, columns);
            return self.mark(tag);
        }
        let (chains, points) = repeats.geometry(template);
        let (batch, shift) = (&mut outliner.batch, [place.x as f32, place.y as f32]);
        dispatch!(batch.level, s => batch.push_copies(s, chains, points, shift, tag, &mut self.meter))
    }

    /// Gives an operation a run with no lines in each of its bands.
    #[inline(always)]
    fn mark(&mut self, tag: u32) -> Result<(), Error> {
        let batch = &mut self.builder.outliner.batch;
        if batch.is_idle() {
            let bands = &self.chunk.operations[tag as usize].bands;
            return self.chunk.bins.mark(tag, bands.start.into()..bands.end.into(), &mut self.meter);
        }
        batch.push_mark(tag, &mut self.meter)?;
        self.bin()
    }

    /// Sorts the chains that are ready into their bands.
    #[inline(always)]
    fn bin(&mut self) -> Result<(), Error> {
        let batch = &mut self.builder.outliner.batch;
        if !batch.chains.is_empty() {
            dispatch!(batch.level, s => bin_chains(s, &batch.chains, batch.points.get(), self.chunk, &mut self.meter))?;
            batch.chains.clear();
        }
        Ok(())
    }
}

#[simd]
#[inline(never)]
fn bin_chains<S: Simd>(
    s: S,
    chains: &[Chain],
    [xs, ys]: [&[f32]; 2],
    chunk: &mut Chunk,
    meter: &mut Meter<'_>,
) -> Result<(), Error> {
    /// For a shape narrower than this, the work counted for the bytes of its lines already covers painting them.
    const WIDE: usize = 64;
    /// The work of one column that a line spans.
    const COLUMN_WORK: f32 = 0.7;
    let mut spanned = splat(s, 0.0);
    for chain in chains {
        let Operation { bands, columns, .. } = &chunk.operations[chain.tag as usize];
        chunk.bins.add(s, chain, ys, bands.start.into()..bands.end.into(), meter)?;
        if columns.len() > WIDE {
            let lines = chain.points.start as usize..(chain.points.end as usize).saturating_sub(1);
            for at in lines.clone().step_by(LANES) {
                let width = (load(s, xs, at + 1) - load(s, xs, at)).abs().min_precise(f32::from(columns.end));
                spanned += first_lanes(s, lines.end - at).select(width, splat(s, 0.0));
            }
        }
    }
    meter.add_work((spanned.reduce_sum() * COLUMN_WORK) as u64)
}
