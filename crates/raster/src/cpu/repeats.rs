//! Outlines that a scene draws many times at one scale: glyphs, markers and `use`.
//!
//! Each is flattened and stroked once, into a *template*, whose points are then only moved. A small curved one that is
//! drawn hundreds of times is also measured only once for each position within a pixel, into `sprites`.
//!
//! Whether a draw uses a template or a sprite depends only on the scene and the scale, so neither the window nor the
//! number of threads changes a pixel.

use super::sprites::{self, Sprite, SpriteMaker, Sprites};
use crate::Error;
use crate::budget::Meter;
use crate::outline::simplicity::is_simple;
use crate::outline::{Chain, Outliner, transformed_bounds};
use crate::plan::{Outline, Overlap};
use crate::simd::*;
use drypoint_scene::encoding::{Encoding, Shape, Verb};
use fearless_simd::Level;
use kurbo::{Affine, Point, Rect, Vec2};
use std::ops::Range;

/// With fewer draws than this, making a template costs more than it saves.
const FEWEST_DRAWS: u32 = 6;
/// A template is at most this many pixels wide and high. A larger outline is better culled to the window.
const LARGEST_TEMPLATE: f64 = 1024.0;

/// One thread's templates for one section.
pub struct Repeats {
    /// Its output holds the points and the chains of all templates.
    outliner: Outliner,
    /// For each of the scene's repeats, 1 more than the index of its template; 0 if it has none yet.
    slots: Vec<u32>,
    templates: Vec<Template>,
    /// For each template that has sprites, one entry for each position within a pixel.
    variants: Vec<Option<Sprite>>,
    maker: SpriteMaker,
}

/// An outline with the centre of its path's bounds at the origin.
#[derive(Clone)]
pub struct Template {
    repeat: u32,
    /// The point of the path that is at the origin.
    anchor: Point,
    chains: Range<usize>,
    pub overlap: Overlap,
    /// The index of its first entry in [`Repeats::variants`], if it is drawn by sprites.
    first_variant: Option<usize>,
}

impl Repeats {
    pub fn new(level: Level) -> Self {
        Self {
            outliner: Outliner::new(level),
            slots: Vec::new(),
            templates: Vec::new(),
            variants: Vec::new(),
            maker: SpriteMaker::default(),
        }
    }

    /// Forgets all templates.
    pub fn clear(&mut self) {
        for template in self.templates.drain(..) {
            self.slots[template.repeat as usize] = 0;
        }
        self.variants.clear();
        self.outliner.batch.clear();
    }

    /// Returns the template of `outline`, if it should have one. `transform` maps its path to pixels.
    #[inline]
    pub fn template(
        &mut self,
        scene: &Encoding,
        outline: &Outline<'_>,
        transform: Affine,
        meter: &mut Meter<'_>,
    ) -> Result<Option<Template>, Error> {
        let Some(repeat) = outline.repeat.filter(|&index| scene.repeats[index as usize].count >= FEWEST_DRAWS) else {
            return Ok(None);
        };
        if at_least(&mut self.slots, repeat as usize + 1)[repeat as usize] == 0 {
            let Some(template) = self.make(scene, outline, repeat, transform, meter)? else {
                return Ok(None);
            };
            self.templates.push(template);
            self.slots[repeat as usize] = self.templates.len() as u32;
        }
        Ok(Some(self.templates[self.slots[repeat as usize] as usize - 1].clone()))
    }

    #[inline(never)]
    fn make(
        &mut self,
        scene: &Encoding,
        outline: &Outline<'_>,
        repeat: u32,
        transform: Affine,
        meter: &mut Meter<'_>,
    ) -> Result<Option<Template>, Error> {
        let shape = outline.shape;
        let anchor = scene.paths.records[shape.path as usize].bounds.center();
        let transform = transform.with_translation(Vec2::ZERO).pre_translate(-anchor.to_vec2());
        let widening = scene.pixel_reach;
        let size = transformed_bounds(transform, scene.local_bounds(shape)).inflate(widening, widening).size();
        if !(size.width <= LARGEST_TEMPLATE && size.height <= LARGEST_TEMPLATE) {
            return Ok(None);
        }
        let has_sprites = scene.repeats[repeat as usize].count >= sprites::FEWEST_DRAWS
            && size.max_side() <= sprites::LARGEST
            && is_all_curves(scene, shape);

        let batch = &mut self.outliner.batch;
        let first_chain = batch.chains.len();
        batch.tolerance = if has_sprites { sprites::TOLERANCE } else { crate::TOLERANCE };
        let everything = Rect::from_center_size(Point::ORIGIN, (LARGEST_TEMPLATE, LARGEST_TEMPLATE));
        self.outliner.push((scene, shape), transform, everything, 0, meter)?;
        let batch = &mut self.outliner.batch;
        batch.flush(meter)?;

        let chains = first_chain..batch.chains.len();
        let is_plain = outline.overlap == Overlap::Never
            || dispatch!(batch.level, s => is_simple(s, &batch.chains[chains.clone()], batch.points.get()));
        let first_variant = has_sprites.then_some(self.variants.len());
        if has_sprites {
            meter.add(sprites::VARIANTS * size_of::<Option<Sprite>>())?;
            self.variants.resize(self.variants.len() + sprites::VARIANTS, None);
        }
        let overlap = if is_plain { Overlap::Never } else { outline.overlap };
        Ok(Some(Template { repeat, anchor, chains, overlap, first_variant }))
    }

    /// The chains of `template`, and the points that they refer to.
    #[inline]
    pub fn geometry(&self, template: &Template) -> (&[Chain], [&[f32]; 2]) {
        (&self.outliner.batch.chains[template.chains.clone()], self.outliner.batch.points.get())
    }

    /// The sprite of `template` with its origin at `place`, if it is drawn by sprites.
    #[inline]
    pub fn sprite(
        &mut self,
        (scene, shape): (&Encoding, &Shape),
        template: &Template,
        place: Point,
        store: &mut Sprites,
        meter: &mut Meter<'_>,
    ) -> Result<Option<Sprite>, Error> {
        let Some(first_variant) = template.first_variant else { return Ok(None) };
        let (pixel, variant) = sprites::snap(place);
        let entry = &mut self.variants[first_variant + variant];
        if entry.is_none() {
            let batch = &self.outliner.batch;
            let source = sprites::Source {
                chains: &batch.chains[template.chains.clone()],
                points: batch.points.get(),
                rule: shape.fill.rule,
                overlap: template.overlap,
                paths: &scene.paths,
            };
            *entry = Some(self.maker.make(batch.level, &source, variant, store, meter)?);
        }
        Ok(entry.map(|sprite| sprite.moved(pixel)))
    }
}

impl Template {
    /// Where its origin lies, for a draw whose path is transformed by `transform`.
    #[inline]
    pub fn place(&self, transform: Affine) -> Point {
        transform * self.anchor
    }
}

/// Whether the outline has no straight edge. Curves may be off by the tolerance, but straight edges must be exact.
fn is_all_curves(scene: &Encoding, shape: &Shape) -> bool {
    let paths = &scene.paths;
    let is_dashed = shape.stroke.is_some_and(|index| !scene.strokes[index as usize].dashes.is_empty());
    !is_dashed
        && paths.contours(shape.path).iter().all(|contour| {
            let mut at = contour.first_point as usize;
            paths.verbs(contour)[1..].iter().all(|&verb| {
                at += verb.points();
                // Arcs that are meant to close often miss their start by a rounding error.
                let [from, to] = [paths.points[at - 1], paths.points[at]].map(|[x, y]| Point::new(x, y));
                verb != Verb::Line || from.distance(to) <= 1e-6 * paths.records[shape.path as usize].bounds.width()
            })
        })
}
