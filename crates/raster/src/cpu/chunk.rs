//! The first phase: a run of a scene's commands becomes operations, points, and for each band the runs that touch it.

use super::bins::{Bins, ROWS};
use super::blend::Operator;
use super::coverage::Measure;
use super::format::Swatch;
use super::gradient::Gradients;
use super::job::{Job, Layout};
use super::sweep::{ORIGIN, Weighting};
use crate::Error;
use crate::extent::{shape_extent, touched};
use crate::limits::{Budget, Meter};
use crate::outline::{Chain, Outliner, transformed_bounds};
use crate::ramp::Ramp;
use crate::simd::*;
use drypoint_scene::encoding::{Brush, Command, Composite, Draw, Shape};
use drypoint_scene::{Antialias, Blend, Fill};
use fearless_simd::dispatch;
use kurbo::{Affine, Rect};
use std::ops::Range;

/// What is done in each band that has a run with this operation's index as its tag.
pub struct Operation {
    pub action: Action,
    pub weighting: Weighting,
    pub measure: Measure,
    /// The bands and the columns outside which it need not act.
    bands: Range<u16>,
    columns: Range<u16>,
}

pub enum Action {
    /// The colour, made opaque; its alpha is in the weighting.
    Solid(Swatch),
    /// Indices into the scene's gradients, and into the chunk's.
    Gradient {
        gradient: u32,
        prepared: u32,
    },
    Texture(u32),
    Push,
    /// Closes a layer by plain painting, or with an operator.
    Pop(Option<Operator>),
}

impl Operation {
    #[inline(always)]
    pub fn columns(&self) -> Range<usize> {
        self.columns.start.into()..self.columns.end.into()
    }
}

/// Some consecutive commands, prepared for one panel of a shelf.
#[derive(Default)]
pub struct Chunk {
    pub operations: Vec<Operation>,
    pub gradients: Gradients,
    pub points: Arrays<2>,
    pub bins: Bins,
}

impl Chunk {
    /// `panel` is in the pixels of the shelf.
    pub fn build(
        &mut self,
        (job, layout): (&Job<'_>, &Layout),
        panel: Rect,
        commands: &[Command],
        outliner: &mut Outliner,
        budget: &Budget,
    ) -> Result<(), Error> {
        let cells = job.cells_per_pixel() as f64;
        self.operations.clear();
        self.gradients.clear();
        self.bins.reset((panel.height() * cells) as usize / ROWS + 1);
        std::mem::swap(&mut self.points, &mut outliner.batch.points);
        outliner.batch.clear();
        outliner.batch.tolerance = crate::TOLERANCE * cells as f32;
        let to_cells = Affine::translate(-panel.origin().to_vec2()).then_scale(cells);
        let mut builder = Builder {
            chunk: self,
            job,
            layout,
            panel,
            to_cells,
            outliner,
            meter: Meter::new(budget),
            placed: (u32::MAX, Affine::IDENTITY, Affine::IDENTITY),
        };
        let result = commands.iter().try_for_each(|command| builder.command(command)).and_then(|()| builder.finish());
        std::mem::swap(&mut self.points, &mut outliner.batch.points);
        result
    }
}

struct Builder<'a> {
    chunk: &'a mut Chunk,
    job: &'a Job<'a>,
    layout: &'a Layout,
    panel: Rect,
    /// From the shelf's pixels to the panel's rows and columns.
    to_cells: Affine,
    outliner: &'a mut Outliner,
    meter: Meter<'a>,
    /// The last transform that was used: its index, and it composed to lead to the shelf's pixels and to cells.
    placed: (u32, Affine, Affine),
}

impl Builder<'_> {
    fn command(&mut self, command: &Command) -> Result<(), Error> {
        match *command {
            Command::Draw(ref draw) => self.draw(draw)?,
            Command::Filtered(texture) => self.filtered(texture)?,
            Command::Push(layer) => {
                if let Some(pixels) = self.layer_pixels(layer) {
                    self.operation(Action::Push, Fill::NON_ZERO.inverted(), 1.0, pixels);
                }
            }
            Command::Pop(layer) => self.pop(layer)?,
        }
        if self.outliner.batch.chains.is_empty() { Ok(()) } else { self.bin() }
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.outliner.batch.flush(&mut self.meter)?;
        self.bin()
    }

    /// The part of `pixels` that is in the panel.
    #[inline]
    fn in_panel(&self, pixels: Option<Rect>) -> Option<Rect> {
        let (pixels, panel) = (pixels?, self.panel);
        let (x0, x1) = (
            if pixels.x0 > panel.x0 { pixels.x0 } else { panel.x0 },
            if pixels.x1 < panel.x1 { pixels.x1 } else { panel.x1 },
        );
        (x0 < x1).then_some(Rect { x0, x1, ..pixels })
    }

    /// Where a layer needs pixels of its own.
    fn layer_pixels(&self, layer: u32) -> Option<Rect> {
        let extent = self.layout.extents.layer(layer);
        self.in_panel(extent.pixels.filter(|_| !extent.is_redundant))
    }

    #[inline]
    fn place(&mut self, shape: &Shape) {
        if self.placed.0 != shape.transform {
            let to_pixels = self.layout.view * self.job.scene.transforms[shape.transform as usize];
            self.placed = (shape.transform, to_pixels, self.to_cells * to_pixels);
        }
    }

    #[inline]
    fn draw(&mut self, draw: &Draw) -> Result<(), Error> {
        let Some(outer) = self.in_panel(self.layout.extents.inside(draw.layer)) else { return Ok(()) };
        self.place(&draw.shape);
        let bounds = transformed_bounds(self.placed.1, self.job.scene.local_bounds(&draw.shape));
        let Some(pixels) = shape_extent(&draw.shape, bounds, outer) else { return Ok(()) };
        let (action, alpha) = match draw.brush {
            Brush::Solid(color) => (Action::Solid(Swatch::new(color.with_alpha(1.0).to_array())), color.a),
            Brush::Gradient(index) => {
                let gradient = &self.job.scene.gradients[index as usize];
                let view = self.layout.view.then_translate(-self.panel.origin().to_vec2());
                let Some(ramp) = Ramp::new(gradient, view) else { return Ok(()) };
                let gradients = &mut self.chunk.gradients;
                let before = gradients.bytes();
                let prepared = gradients.push(gradient, ramp, self.job.pixel_bytes / size_of::<u32>());
                self.meter.add(gradients.bytes() - before)?;
                (Action::Gradient { gradient: index, prepared }, 1.0)
            }
            Brush::Texture(index) if self.layout.textures[index as usize].is_some() => (Action::Texture(index), 1.0),
            Brush::Texture(_) => return Ok(()),
        };
        if alpha * draw.opacity == 0.0 {
            return Ok(());
        }
        let tag = self.operation(action, draw.shape.fill, alpha * draw.opacity, pixels);
        self.outline(&draw.shape, tag)
    }

    fn filtered(&mut self, texture: u32) -> Result<(), Error> {
        let Some(baked) = &self.layout.textures[texture as usize] else { return Ok(()) };
        let outer = self.in_panel(self.layout.extents.inside(self.job.scene.textures[texture as usize].layer));
        let to_pixels = baked.from_pixels.inverse();
        let Some(pixels) = outer.and_then(|outer| touched(transformed_bounds(to_pixels, baked.bounds()), outer)) else {
            return Ok(());
        };
        let tag = self.operation(Action::Texture(texture), Fill::NON_ZERO, 1.0, pixels);
        self.outliner.push_rectangle(baked.bounds(), self.to_cells * to_pixels, self.visible(), tag, &mut self.meter)
    }

    fn pop(&mut self, layer: u32) -> Result<(), Error> {
        let Some(pixels) = self.layer_pixels(layer) else { return Ok(()) };
        let (operator, opacity, clip) = match self.job.scene.layers[layer as usize].composite {
            Composite::Over { opacity, blend, clip } => {
                ((blend != Blend::Normal).then_some(Operator::Blend(blend)), opacity, clip)
            }
            Composite::Mask(mask) => (Some(Operator::Mask(mask)), 1.0, None),
        };
        // A layer with no clip shows in all that is outside an empty path.
        let tag = self.operation(
            Action::Pop(operator),
            clip.map_or(Fill::NON_ZERO.inverted(), |clip| clip.fill),
            opacity,
            pixels,
        );
        let Some(clip) = clip else { return Ok(()) };
        if !clip.fill.inverted {
            self.outliner.batch.push_mark(tag);
        }
        self.place(&clip);
        self.outline(&clip, tag)
    }

    /// Adds an operation on `pixels`, and returns its tag. An inverted one acts in all their bands, lines or no lines.
    #[inline]
    fn operation(&mut self, action: Action, fill: Fill, opacity: f32, pixels: Rect) -> u32 {
        let measure = match (self.job.view.antialias, fill.antialias) {
            (Antialias::Area, true) => Measure::Area,
            (Antialias::Area, false) | (Antialias::None, _) => Measure::Centre,
            (Antialias::Seamless, true) => Measure::Staggered,
            (Antialias::Seamless, false) => Measure::PixelCentre,
        };
        let cell = |pixel: f64| pixel as u16 * self.job.cells_per_pixel() as u16;
        let bands = cell(pixels.y0) / ROWS as u16..cell(pixels.y1).div_ceil(ROWS as u16);
        let columns = ORIGIN as u16 + cell(pixels.x0 - self.panel.x0)..ORIGIN as u16 + cell(pixels.x1 - self.panel.x0);
        let tag = self.chunk.operations.len() as u32;
        self.chunk.operations.push(Operation {
            action,
            weighting: Weighting::new(fill, opacity),
            measure,
            bands,
            columns,
        });
        if fill.inverted {
            self.outliner.batch.push_mark(tag);
        }
        tag
    }

    /// The panel, in cells.
    #[inline]
    fn visible(&self) -> Rect {
        (self.panel.size() * self.job.cells_per_pixel() as f64).to_rect()
    }

    /// Queues the outline of the shape that was last placed.
    #[inline]
    fn outline(&mut self, shape: &Shape, tag: u32) -> Result<(), Error> {
        self.outliner.push((self.job.scene, shape), self.placed.2, self.visible(), tag, &mut self.meter)
    }

    fn bin(&mut self) -> Result<(), Error> {
        let batch = &mut self.outliner.batch;
        dispatch!(batch.level, s => bin_chains(s, &batch.chains, batch.points.get()[1], self.chunk, &mut self.meter))?;
        batch.chains.clear();
        Ok(())
    }
}

#[simd]
#[inline(never)]
fn bin_chains<S: Simd>(
    s: S,
    chains: &[Chain],
    ys: &[f32],
    chunk: &mut Chunk,
    meter: &mut Meter<'_>,
) -> Result<(), Error> {
    for chain in chains {
        let bands = &chunk.operations[chain.tag as usize].bands;
        chunk.bins.add(s, chain, ys, bands.start.into()..bands.end.into(), meter)?;
    }
    Ok(())
}
