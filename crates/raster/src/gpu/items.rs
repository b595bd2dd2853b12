//! The steps of a frame plan as the items that the kernels read.

use super::gradient::{self, WrittenGradient};
use super::kernels::Level;
use super::layout::*;
use crate::plan::{Action, Operator, Overlap, Plan, Step};
use drypoint_scene::encoding::{Encoding, Shape};
use drypoint_scene::{Fill, FillRule, PorterDuff};
use kurbo::Rect;
use std::convert::Infallible;

/// A shape whose outline an item needs.
#[derive(Clone, Copy)]
pub struct ItemOutline {
    pub item: u32,
    pub shape: Shape,
}

#[derive(Default)]
pub struct ItemList {
    pub items: Vec<Item>,
    pub gradients: Vec<Word>,
    pub outlines: Vec<ItemOutline>,
    pub level: Level,
    /// The most layers that are open at once.
    pub depth: u32,
    /// The work of painting all the items.
    pub work: u64,
    /// The items that started the open layers.
    open: Vec<usize>,
    /// The last gradient that was written, by its index in the scene.
    last_gradient: Option<(u32, WrittenGradient)>,
}

impl ItemList {
    /// Lists the steps of `plan`, which was made for `window`.
    pub fn update(&mut self, scene: &Encoding, plan: &Plan, window: Rect) {
        self.items.clear();
        self.gradients.clear();
        self.outlines.clear();
        self.level = Level::Solid;
        self.depth = 0;
        self.work = plan.scan_work();
        self.last_gradient = None;
        let Ok(()) = plan.visit_steps::<Infallible>(scene, plan.part(scene, 0, 1), window, |step| {
            self.add(scene, step);
            Ok(())
        });
    }

    fn add(&mut self, scene: &Encoding, step: &Step<'_>) {
        let index = self.items.len() as u32;
        let hides_if = |is_opaque| flag_if(is_opaque && step.opacity == 1.0, HIDES);
        let (kind, link) = match &step.action {
            Action::Solid(_) => (SOLID | hides_if(self.open.is_empty()), 0),
            Action::Gradient(gradient, ramp) => {
                self.last_gradient.take_if(|(last, _)| last != gradient);
                let write =
                    || (*gradient, gradient::write(&scene.gradients[*gradient as usize], ramp, &mut self.gradients));
                let (_, written) = *self.last_gradient.get_or_insert_with(write);
                (GRADIENT | hides_if(written.is_opaque && self.open.is_empty()), written.place)
            }
            // The edges of a filtered layer's texels depend on the view, so its texture is bounded and not its item.
            Action::Texture(texture) | Action::Filtered(texture) => (TEXTURE, *texture),
            &Action::Push { shares_backdrop, only_clips } => {
                self.open.push(index as usize);
                self.depth = self.depth.max(self.open.len() as u32);
                (PUSH | flag_if(only_clips, ONLY_CLIPS) | flag_if(shares_backdrop, SHARES_BACKDROP), 0)
            }
            Action::Pop(operator) => {
                let start = self.open.pop().expect("a plan ends only the layers that it has started");
                self.items[start].link = index;
                match *operator {
                    Operator::Over => (POP, 0),
                    Operator::Blend(blend) => (POP_BLEND, blend as u32),
                    Operator::PorterDuff(operator) => (POP_BLEND, porter_duff_link(operator)),
                    Operator::Mask(mask) => (POP_MASK, mask as u32),
                }
            }
        };
        let mut flags = kind | fill_flags(step.fill());
        if let Some(outline) = &step.outline {
            flags |= flag_if(outline.overlap != Overlap::Never, MAY_OVERLAP);
            flags |= flag_if(outline.overlap.piles_up_unseen(&scene.paths), PILES_UP_UNSEEN);
            // The outline of a layer's clip belongs to its start.
            if !matches!(step.action, Action::Pop(_)) {
                self.outlines.push(ItemOutline { item: index, shape: *outline.shape });
            }
        }

        let level = match flags & KIND {
            SOLID if flags & (INVERTED | ALIASED | MAY_OVERLAP) == 0 => Level::Solid,
            SOLID if flags & (INVERTED | ALIASED) == 0 => Level::Overlaps,
            GRADIENT if flags & (INVERTED | ALIASED) == 0 => Level::Gradients,
            TEXTURE | POP_BLEND | POP_MASK => Level::Full,
            _ => Level::Layers,
        };
        self.level = self.level.max(level);
        self.work = self.work.saturating_add(step.work);
        let color = match step.action {
            Action::Solid(color) => color.with_alpha(step.opacity).premultiplied(),
            _ => [step.opacity; 4],
        };
        let Rect { x0, y0, x1, y1 } = step.pixels;
        let bounds = [x0, y0, x1, y1].map(|value| value as f32);
        self.items.push(Item { bounds, color: pack_color(color), flags, link });
    }
}

fn fill_flags(fill: Fill) -> u32 {
    flag_if(fill.rule == FillRule::EvenOdd, EVEN_ODD)
        | flag_if(fill.inverted, INVERTED)
        | flag_if(!fill.antialias, ALIASED)
}

fn porter_duff_link(kept: PorterDuff) -> u32 {
    PORTER_DUFF
        | flag_if(kept.source_alone, KEEPS_SOURCE_ALONE)
        | flag_if(kept.source_in_both, KEEPS_SOURCE_IN_BOTH)
        | flag_if(kept.destination_alone, KEEPS_DESTINATION_ALONE)
        | flag_if(kept.destination_in_both, KEEPS_DESTINATION_IN_BOTH)
}
