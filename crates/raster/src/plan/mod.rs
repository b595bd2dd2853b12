//! The frame plan: what a scene means under one view, decided once for both engines.
//!
//! A [`Plan`] settles what concerns the whole window: which commands are near it, where the `layers` show, and what is
//! hidden (`occlusion`). Any range of its commands then becomes [`Step`]s on any thread, so an engine can plan and
//! outline a part of the scene in one pass. A step has its pixels, its paint, its precision and its cost.

mod cost;
mod layers;
mod occlusion;
pub mod pixels;
pub mod ramp;
mod step;

pub use step::{Action, Faintness, Operator, Outline, Overlap, Step};

use crate::outline::transformed_bounds;
use drypoint_scene::encoding::{Brush, Command, Draw, Encoding};
use kurbo::{Affine, Rect};
use layers::Layers;
use occlusion::Occlusion;
use std::ops::Range;
use step::Planner;

/// How both engines treat a pixel whose samples are all outside a shape, though it has area there.
pub mod unseen {
    /// The most area that one pass can have between the samples.
    pub const MOST_AREA: f32 = 0.25;
    /// The coverage that is assumed for several passes there. The truth is between 0 and [`MOST_AREA`].
    pub const PILE_COVERAGE: f32 = 0.15;
}

/// The plan of one window. It keeps its memory from one to the next.
#[derive(Default)]
pub struct Plan {
    /// From the scene to the pixels of the window.
    pub view: Affine,
    /// How many commands may show. They are the `nearby` ones if the index was used, and else all of the scene's.
    command_count: usize,
    is_indexed: bool,
    nearby: Vec<u32>,
    /// For each of `nearby`, the verbs that it and all before it draw.
    nearby_verbs: Vec<u64>,
    layers: Layers,
    occlusion: Occlusion,
}

impl Plan {
    /// Plans `window`, which has whole coordinates. `view` leads from the scene to its space.
    pub fn update(&mut self, scene: &Encoding, view: Affine, window: Rect) {
        let margin = 1.0 + scene.pixel_reach;
        let area = transformed_bounds(view.inverse(), window.inflate(margin, margin));
        self.view = view;
        self.is_indexed = scene.commands_near(area, &mut self.nearby);
        if self.is_indexed {
            self.command_count = self.nearby.len();
            self.nearby_verbs.clear();
            self.nearby_verbs.extend(self.nearby.iter().scan(0, |total, &index| {
                let before = index.checked_sub(1).map_or(0, |previous| scene.work[previous as usize]);
                *total += scene.work[index as usize] - before;
                Some(*total)
            }));
            let layers = self.nearby.iter().filter_map(|&index| match scene.commands[index as usize] {
                Command::Push(layer) => Some(layer),
                _ => None,
            });
            self.layers.update(scene, view, window, layers);
        } else {
            self.command_count = scene.commands.len();
            self.layers.update(scene, view, window, 0..scene.layers.len() as u32);
        }
        self.occlusion.update(scene, view, &self.layers);
    }

    /// Keeps the shapes that others hide. Under another view they may show at the edges of those.
    #[cfg(feature = "gpu")]
    pub fn keep_hidden(&mut self) {
        self.occlusion.clear();
    }

    /// The verbs that the commands draw: a measure by which to share them out.
    pub fn verbs(&self, scene: &Encoding) -> u64 {
        self.running_verbs(scene).last().copied().unwrap_or(0)
    }

    fn running_verbs<'a>(&'a self, scene: &'a Encoding) -> &'a [u64] {
        if self.is_indexed { &self.nearby_verbs } else { &scene.work }
    }

    /// One of `count` consecutive ranges of the commands, which have about as many verbs each.
    pub fn part(&self, scene: &Encoding, part: usize, count: usize) -> Range<usize> {
        let boundary = |part: usize| match part {
            0 => 0,
            _ => {
                let verbs_before = self.verbs(scene) * part as u64 / count as u64;
                self.running_verbs(scene).partition_point(|&verbs| verbs <= verbs_before)
            }
        };
        boundary(part)..boundary(part + 1)
    }

    /// The work of looking at every command once.
    pub fn scan_work(&self) -> u64 {
        self.command_count as u64 * cost::COMMAND
    }

    /// Calls `visit` on the steps for a [`Self::part`] of the commands, within `area` of the window, until it fails.
    pub fn visit_steps<'a, E>(
        &'a self,
        scene: &'a Encoding,
        part: Range<usize>,
        area: Rect,
        mut visit: impl FnMut(&Step<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut planner = Planner::new(self, scene, area);
        for at in part {
            planner.step(if self.is_indexed { self.nearby[at] } else { at as u32 }, &mut visit).transpose()?;
        }
        Ok(())
    }

    /// The textures that can show, each with the pixels in which it can.
    pub fn textures<'a>(&'a self, scene: &'a Encoding) -> impl Iterator<Item = (u32, Rect)> {
        let (nearby, all) = if self.is_indexed { (&self.nearby[..], 0) } else { (&[][..], scene.textures.len()) };
        let nearby = nearby.iter().filter_map(|&index| match scene.commands[index as usize] {
            Command::Draw(Draw { brush: Brush::Texture(texture), .. }) | Command::Filtered(texture) => Some(texture),
            _ => None,
        });
        nearby.chain(0..all as u32).filter_map(|index| Some((index, self.texture_pixels(scene, index)?)))
    }

    fn texture_pixels(&self, scene: &Encoding, index: u32) -> Option<Rect> {
        let texture = &scene.textures[index as usize];
        // The texels of a filtered layer are whole pixels, which can end up to one pixel beyond its region.
        let margin = 1.0 + scene.pixel_reach;
        let bounds = transformed_bounds(self.view, texture.bounds).inflate(margin, margin);
        let pixels = pixels::touched(bounds, self.layers.inside(texture.layer)?)?;
        (!self.occlusion.hides(texture.command, pixels)).then_some(pixels)
    }
}
