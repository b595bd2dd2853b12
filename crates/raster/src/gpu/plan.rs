//! A scene's commands as a list of items: what can show in a window, with layers that make no difference left out.

use super::gradient::{self, Written};
use super::kernels::Level;
use super::layout::*;
use crate::extent::{Extents, shape_extent, touched};
use crate::outline::transformed_bounds;
use drypoint_scene::encoding::{Brush, Command, Composite, Draw, Encoding, Shape};
use drypoint_scene::{Blend, Fill, FillRule};
use kurbo::{Affine, Rect, Vec2};

/// A shape whose outline an item needs.
#[derive(Clone, Copy)]
pub struct Outlined {
    pub item: u32,
    pub shape: Shape,
}

#[derive(Default)]
pub struct Plan {
    pub items: Vec<Item>,
    pub gradients: Vec<Word>,
    pub outlines: Vec<Outlined>,
    pub level: Level,
    /// The most layers that are open at once.
    pub depth: u32,
    extents: Extents,
}

impl Plan {
    /// Lists what shows in `window`, which has whole coordinates. `view` leads from the scene to its space.
    pub fn update(&mut self, scene: &Encoding, view: Affine, window: Rect) {
        self.items.clear();
        self.gradients.clear();
        self.outlines.clear();
        (self.level, self.depth) = (Level::Solid, 0);
        // Extents are measured from the window's corner.
        let corner = window.origin().to_vec2();
        let to_window = view.then_translate(-corner);
        self.extents.update(scene, to_window, window - corner);

        let mut planner = Planner { plan: self, scene, view, to_window, corner, open: Vec::new(), gradient: None };
        for command in &scene.commands {
            match *command {
                Command::Draw(ref draw) => planner.draw(draw),
                Command::Filtered(texture) => planner.filtered(texture),
                Command::Push(layer) => planner.push(layer),
                Command::Pop(layer) => planner.pop(layer),
            };
        }
    }
}

/// Each of its commands gives `None` if nothing of it can show.
struct Planner<'a> {
    plan: &'a mut Plan,
    scene: &'a Encoding,
    view: Affine,
    to_window: Affine,
    corner: Vec2,
    /// The items that started the open layers.
    open: Vec<usize>,
    /// The last gradient that was used, by its index in the scene.
    gradient: Option<(u32, Option<Written>)>,
}

impl Planner<'_> {
    fn draw(&mut self, draw: &Draw) -> Option<()> {
        let transform = self.to_window * self.scene.transforms[draw.shape.transform as usize];
        let bounds = transformed_bounds(transform, self.scene.local_bounds(&draw.shape));
        let pixels = shape_extent(&draw.shape, bounds, self.plan.extents.inside(draw.layer)?)?;
        let (kind, link, color, is_opaque) = match draw.brush {
            Brush::Solid(color) => (SOLID, 0, color.premultiplied(), color.a == 1.0),
            Brush::Gradient(index) => {
                let written = self.gradient(index)?;
                (GRADIENT, written.place, [1.0; 4], written.is_opaque)
            }
            Brush::Texture(index) => (TEXTURE, index, [1.0; 4], false),
        };
        let hides = flag_if(is_opaque && draw.opacity == 1.0 && self.open.is_empty(), HIDES);
        self.outline(draw.shape);
        self.add(pixels, color.map(|channel| channel * draw.opacity), kind | hides | fill_flags(draw.shape.fill), link)
    }

    fn gradient(&mut self, index: u32) -> Option<Written> {
        self.gradient.take_if(|(last, _)| *last != index);
        let mut write = || gradient::write(&self.scene.gradients[index as usize], self.view, &mut self.plan.gradients);
        self.gradient.get_or_insert_with(|| (index, write())).1
    }

    /// The texels' own edges depend on the view, so the item has no outline and its texture is bounded instead.
    fn filtered(&mut self, index: u32) -> Option<()> {
        let texture = &self.scene.textures[index as usize];
        let bounds = transformed_bounds(self.to_window, texture.bounds).inflate(1.0, 1.0);
        self.add(touched(bounds, self.plan.extents.inside(texture.layer)?)?, [1.0; 4], TEXTURE | INVERTED, index)
    }

    fn layer_pixels(&self, layer: u32) -> Option<Rect> {
        let extent = self.plan.extents.layer(layer);
        extent.pixels.filter(|_| !extent.is_redundant)
    }

    fn push(&mut self, layer: u32) -> Option<()> {
        let (pixels, record) = (self.layer_pixels(layer)?, &self.scene.layers[layer as usize]);
        let mut flags = INVERTED;
        if let Composite::Over { opacity, blend, clip: Some(clip) } = record.composite {
            flags = fill_flags(clip.fill)
                | flag_if(opacity == 1.0 && blend == Blend::Normal && !record.isolates, ONLY_CLIPS);
            self.outline(clip);
        }
        self.open.push(self.plan.items.len());
        self.plan.depth = self.plan.depth.max(self.open.len() as u32);
        self.add(pixels, [0.0; 4], PUSH | flags, 0)
    }

    fn pop(&mut self, layer: u32) -> Option<()> {
        let pixels = self.layer_pixels(layer)?;
        let (kind, link, opacity) = match self.scene.layers[layer as usize].composite {
            Composite::Over { opacity, blend: Blend::Normal, .. } => (POP, 0, opacity),
            Composite::Over { opacity, blend, .. } => (POP_BLEND, blend as u32, opacity),
            Composite::Mask(mask) => (POP_MASK, mask as u32, 1.0),
        };
        let end = self.plan.items.len() as u32;
        let start = &mut self.plan.items[self.open.pop()?];
        start.link = end;
        let fill = start.flags & (EVEN_ODD | INVERTED | ALIASED);
        self.add(pixels, [opacity; 4], kind | fill, link)
    }

    /// Gives the next item an outline.
    fn outline(&mut self, shape: Shape) {
        self.plan.outlines.push(Outlined { item: self.plan.items.len() as u32, shape });
    }

    fn add(&mut self, pixels: Rect, color: [f32; 4], flags: u32, link: u32) -> Option<()> {
        let level = match flags & KIND {
            SOLID if flags & (INVERTED | ALIASED) == 0 => Level::Solid,
            GRADIENT if flags & (INVERTED | ALIASED) == 0 => Level::Gradients,
            TEXTURE | POP_BLEND | POP_MASK => Level::Full,
            _ => Level::Layers,
        };
        self.plan.level = self.plan.level.max(level);
        let Rect { x0, y0, x1, y1 } = pixels + self.corner;
        let bounds = [x0, y0, x1, y1].map(|value| value as f32);
        self.plan.items.push(Item { bounds, color: pack_color(color), flags, link });
        Some(())
    }
}

fn fill_flags(fill: Fill) -> u32 {
    flag_if(fill.rule == FillRule::EvenOdd, EVEN_ODD)
        | flag_if(fill.inverted, INVERTED)
        | flag_if(!fill.antialias, ALIASED)
}
