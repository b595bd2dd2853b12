//! Turns one command into a step: its pixel bounds, its paint, the precision that it needs and its cost.

use super::pixels::{larger, overlap, smaller, touched};
use super::ramp::Ramp;
use super::{Plan, cost};
use crate::outline::{largest_scale, transformed_bounds};
use drypoint_scene::encoding::{Brush, Command, Composite, Draw, Encoding, Paths, Shape};
use drypoint_scene::{Blend, Cap, Color, Fill, Mask, PorterDuff, Stroke};
use kurbo::{Affine, Rect};

/// A stroke at least this many pixels wide cannot pass between the samples of a pixel.
const WIDE_PEN: f64 = 0.3;

/// One drawing or layer operation for an engine to carry out.
pub struct Step<'a> {
    pub action: Action,
    /// The pixel bounds of the step's effect.
    pub pixels: Rect,
    /// The shape that is painted, or a layer's clip. With none, the step covers all its pixels.
    pub outline: Option<Outline<'a>>,
    /// A factor on the alpha of the paint or of the layer.
    pub opacity: f32,
    pub faintness: Faintness,
    /// The work of painting it.
    pub work: u64,
}

pub enum Action {
    /// Paints an opaque colour. The colour's own alpha is in the step's opacity.
    Solid(Color),
    /// Paints the scene's gradient with this index.
    Gradient(u32, Ramp),
    /// Paints the scene's texture with this index.
    Texture(u32),
    /// Paints all the texels of a filtered texture.
    Filtered(u32),
    /// Opens a layer.
    Push {
        /// True if the layer starts as a copy of its parent, and false if it starts transparent.
        shares_backdrop: bool,
        /// True if the layer has no effect on a pixel that is wholly inside its clip.
        #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
        only_clips: bool,
    },
    /// Closes a layer.
    Pop(Operator),
}

/// How a closed layer changes its parent.
#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Over,
    Blend(Blend),
    PorterDuff(PorterDuff),
    Mask(Mask),
}

pub struct Outline<'a> {
    pub shape: &'a Shape,
    /// The transform from the shape's path to the pixels of the window.
    pub transform: Affine,
    pub overlap: Overlap,
    /// See [`Draw::repeat`].
    pub repeat: Option<u32>,
}

/// Whether an outline may overlap itself. Where it does, its signed area is not its coverage, so the engines also
/// sample it.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    Never,
    /// The fill of the path with this index.
    Fill(u32),
    /// The stroke of the path with this index, which is thin enough to pass between samples.
    ThinStroke(u32),
    WideStroke,
}

impl Overlap {
    /// Decides what it means if a pixel has a large area but no covered sample. If true, the outline passes several
    /// times over the same place, and the area must be corrected. If false, there are many fine details side by side,
    /// and the area is right.
    pub fn piles_up_unseen(self, paths: &Paths) -> bool {
        match self {
            Self::Never => false,
            Self::Fill(path) => paths.retracing(path).fill,
            Self::ThinStroke(path) => paths.retracing(path).stroke,
            Self::WideStroke => true,
        }
    }
}

impl Step<'_> {
    /// How the outline is filled. A step with no outline covers all that is outside an empty path.
    #[inline]
    pub fn fill(&self) -> Fill {
        self.outline.as_ref().map_or(Fill::NON_ZERO.inverted(), |outline| outline.shape.fill)
    }
}

/// How much precision it takes to blend many layers of a step's paint.
///
/// Each blend rounds by up to half a unit, so repeated painting with a given alpha stops changing the pixel when it is
/// `0.5 / alpha` units short of the paint's colour. The error also grows by at most half a unit with each layer, so a
/// few layers are safe however faint they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Faintness {
    /// In 8 bits, repeated blending ends no more than 2 levels short.
    Strong,
    /// In 15 bits, repeated blending ends less than half a level short.
    Faint,
    VeryFaint,
}

impl Faintness {
    const FAINT_ALPHA: f32 = 0.17;
    const VERY_FAINT_ALPHA: f32 = 0.008;
    /// This many layers that are not [`Self::Strong`] are too many for 8 bits.
    pub const LAYERS_FOR_8_BITS: u8 = 5;
    /// This many that are [`Self::VeryFaint`] are too many for 15 bits.
    pub const LAYERS_FOR_15_BITS: u8 = 128;

    /// For paint with this alpha, on a shape that covers at most this share of any pixel.
    #[inline]
    fn of(alpha: f32, coverage: f32) -> Self {
        // Thin shapes seldom lie on one another as often as their bounds do, so they count only when they are fainter.
        let alpha = if coverage < 0.36 { alpha * coverage * (1.0 / 0.36) } else { alpha };
        if alpha >= Self::FAINT_ALPHA {
            Self::Strong
        } else if alpha >= Self::VERY_FAINT_ALPHA {
            Self::Faint
        } else {
            Self::VeryFaint
        }
    }
}

/// Turns commands into steps. Each method passes its step to `visit`, unless it is invisible. A step is large, so it is
/// passed by reference and not returned.
pub(super) struct Planner<'a> {
    plan: &'a Plan,
    scene: &'a Encoding,
    area: Rect,
    /// The index of the last transform that was used, and that transform followed by the view.
    last_transform: (u32, Affine),
}

impl<'a> Planner<'a> {
    pub fn new(plan: &'a Plan, scene: &'a Encoding, area: Rect) -> Self {
        Self { plan, scene, area, last_transform: (u32::MAX, Affine::IDENTITY) }
    }

    #[inline(always)]
    pub fn step<T>(&mut self, index: u32, visit: &mut impl FnMut(&Step<'a>) -> T) -> Option<T> {
        match &self.scene.commands[index as usize] {
            Command::Draw(draw) => self.draw(index, draw, visit),
            &Command::Filtered(texture) => self.filtered(texture, visit),
            &Command::Push(layer) => self.layer(index, layer, true, visit),
            &Command::Pop(layer) => self.layer(index, layer, false, visit),
        }
    }

    #[inline(always)]
    fn transform(&mut self, shape: &Shape) -> Affine {
        if self.last_transform.0 != shape.transform {
            self.last_transform = (shape.transform, self.plan.view * self.scene.transforms[shape.transform as usize]);
        }
        self.last_transform.1
    }

    #[inline(always)]
    fn draw<T>(&mut self, index: u32, draw: &'a Draw, visit: &mut impl FnMut(&Step<'a>) -> T) -> Option<T> {
        let (scene, shape) = (self.scene, &draw.shape);
        let outer = self.plan.layers.inside(draw.layer)?;
        let transform = self.transform(shape);
        let stroke = shape.stroke.map(|index| &scene.strokes[index as usize]);
        let widening = stroke.map_or(0.0, |stroke| stroke.narrowest_pixels() * stroke.reach_per_width());
        let bounds = transformed_bounds(transform, scene.local_bounds(shape)).inflate(widening, widening);
        let pixels = if shape.fill.inverted { outer } else { touched(bounds, outer)? };
        let pixels = overlap(pixels, self.area).filter(|&pixels| !self.plan.occlusion.hides(index, pixels))?;

        let verbs = scene.paths.verb_count(shape.path);
        let mut opacity = draw.opacity;
        let mut painted = pixels.area();
        let (overlap, coverage) = match stroke {
            None => (fill_overlap(&scene.paths, shape), smaller(bounds.width(), 1.0) * smaller(bounds.height(), 1.0)),
            Some(stroke) => {
                let own_width = larger(stroke.width * largest_scale(transform), stroke.min_pixel_width);
                let width = larger(own_width, stroke.narrowest_pixels());
                if width == 0.0 {
                    return None;
                } else if own_width < width {
                    opacity *= (own_width / width) as f32;
                }
                // A long, slanted stroke paints little of its bounds.
                painted =
                    smaller(f64::from(verbs as u32) * (pixels.width() + pixels.height()) * (width + 16.0), painted);
                (stroke_overlap(&scene.paths, shape, stroke, width), width)
            }
        };
        let (action, paint_alpha, pixel_work) = match draw.brush {
            Brush::Solid(color) => {
                opacity *= color.a;
                (
                    Action::Solid(color.with_alpha(1.0)),
                    1.0,
                    if opacity < Faintness::FAINT_ALPHA { cost::FAINT_SOLID } else { cost::SOLID },
                )
            }
            Brush::Gradient(index) => {
                let gradient = &scene.gradients[index as usize];
                let alpha = gradient.stops.iter().map(|stop| stop.color.a).fold(0.0, f32::max);
                let ramp = Ramp::new(gradient, self.plan.view)?;
                // Each band reads all the stops.
                painted += gradient.stops.len() as f64 * (1.0 + pixels.height() / 16.0);
                (Action::Gradient(index, ramp), alpha, cost::gradient(gradient.stops.len()))
            }
            Brush::Texture(index) => {
                (Action::Texture(index), 1.0, cost::texture(&scene.textures[index as usize].source))
            }
        };
        if opacity == 0.0 {
            return None;
        }
        Some(visit(&Step {
            action,
            pixels,
            outline: Some(Outline { shape, transform, overlap, repeat: draw.repeat }),
            opacity,
            faintness: Faintness::of(opacity * paint_alpha, if shape.fill.inverted { 1.0 } else { coverage as f32 }),
            work: cost::STEP + verbs * cost::VERB + (painted as f32 * pixel_work) as i64 as u64,
        }))
    }

    fn filtered<T>(&self, texture: u32, visit: &mut impl FnMut(&Step<'a>) -> T) -> Option<T> {
        let pixels = overlap(self.plan.texture_pixels(self.scene, texture)?, self.area)?;
        if self.plan.occlusion.hides(self.scene.textures[texture as usize].command, pixels) {
            return None;
        }
        // The work of its pixels is counted with its texels, which can be far fewer.
        let action = Action::Filtered(texture);
        Some(visit(&Step {
            action,
            pixels,
            outline: None,
            opacity: 1.0,
            faintness: Faintness::Strong,
            work: cost::STEP,
        }))
    }

    /// The start or the end of a layer. They have the same pixels and the same outline.
    fn layer<T>(
        &mut self,
        command: u32,
        index: u32,
        is_start: bool,
        visit: &mut impl FnMut(&Step<'a>) -> T,
    ) -> Option<T> {
        let (scene, layer) = (self.scene, &self.scene.layers[index as usize]);
        let pixels = overlap(self.plan.layers.own_pixels(index)?, self.area)?;
        if self.plan.occlusion.hides(command, pixels) {
            return None;
        }
        let (operator, opacity, clip) = match &layer.composite {
            Composite::Mask(mask) => (Operator::Mask(*mask), 1.0, None),
            Composite::Over { opacity, blend, clip } => {
                let blend = if layer.shares_backdrop { Blend::Source } else { *blend };
                let mixing = if blend == Blend::Normal { Operator::Over } else { Operator::Blend(blend) };
                (blend.porter_duff().map_or(mixing, Operator::PorterDuff), *opacity, clip.as_ref())
            }
        };
        let outline = clip.map(|shape| Outline {
            shape,
            transform: self.transform(shape),
            overlap: fill_overlap(&scene.paths, shape),
            repeat: None,
        });
        let (action, faintness, pixel_work) = if is_start {
            let shares_backdrop = layer.shares_backdrop;
            let only_clips = shares_backdrop || opacity == 1.0 && operator == Operator::Over && !layer.isolates;
            (Action::Push { shares_backdrop, only_clips }, Faintness::Strong, cost::LAYER)
        } else {
            let pixel_work = if operator == Operator::Over { cost::LAYER } else { cost::BLEND };
            (Action::Pop(operator), Faintness::of(opacity, 1.0), pixel_work)
        };
        let verbs = clip.map_or(0, |shape| scene.paths.verb_count(shape.path));
        let work = cost::STEP + verbs * cost::VERB + (pixels.area() as f32 * pixel_work) as u64;
        Some(visit(&Step { action, pixels, outline, opacity, faintness, work }))
    }
}

#[inline]
fn fill_overlap(paths: &Paths, shape: &Shape) -> Overlap {
    let is_simple = !shape.fill.antialias || paths.records[shape.path as usize].is_star_shaped;
    if is_simple { Overlap::Never } else { Overlap::Fill(shape.path) }
}

/// `width` is that of the pen, in pixels.
#[inline]
fn stroke_overlap(paths: &Paths, shape: &Shape, stroke: &Stroke, width: f64) -> Overlap {
    /// A move, a line, and the line back that a stroke skips.
    const VERBS_IN_A_LINE: u64 = 3;
    let record = &paths.records[shape.path as usize];
    let is_closed = || paths.contours(shape.path)[0].closed;
    let is_line = paths.verb_count(shape.path) == VERBS_IN_A_LINE && record.longest_curve == 0.0 && !is_closed();
    let is_frame = record.is_rectangle
        && stroke.min_pixel_width == 0.0
        && stroke.width < record.bounds.size().min_side()
        && is_closed();
    let is_simple = if stroke.dashes.is_empty() { is_line || is_frame } else { is_line && stroke.cap == Cap::Butt };
    if is_simple || !stroke.antialias {
        Overlap::Never
    } else if width < WIDE_PEN {
        Overlap::ThinStroke(shape.path)
    } else {
        Overlap::WideStroke
    }
}
