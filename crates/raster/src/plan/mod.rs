//! The frame plan: the decisions about a scene under one view that both engines share.
//!
//! A [`Plan`] holds what concerns the whole window (the rectangle of pixels being drawn): which commands are near it,
//! where the `layers` are visible, and what is hidden (`occlusion`). Any thread can then turn a range of its commands
//! into [`Step`]s, so an engine can plan and outline a part of the scene in one pass. A step records its pixels, its
//! paint, the precision that it needs and its cost.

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

/// Constants for a pixel in which a shape has some area but covers none of the 16 samples.
pub mod unseen {
    /// The most area that a single pass of an outline can have between the samples.
    pub const MOST_AREA: f32 = 0.25;
    /// The coverage that is assumed where several passes coincide there. The true value is between 0 and [`MOST_AREA`].
    pub const PILE_COVERAGE: f32 = 0.15;
}

/// The plan of one window. Its memory is reused for the next window.
#[derive(Default)]
pub struct Plan {
    /// The transform from the scene to the pixels of the window.
    pub view: Affine,
    /// How many commands may be visible: those in `nearby` if the spatial index was used, otherwise all of the scene's.
    command_count: usize,
    is_indexed: bool,
    nearby: Vec<u32>,
    /// The running total of path verbs (moves, lines and curves) drawn by the commands in `nearby`.
    nearby_verbs: Vec<u64>,
    layers: Layers,
    occlusion: Occlusion,
}

impl Plan {
    /// Plans `window`, which has integer coordinates. `view` maps the scene to the window's space.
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

    /// Turns off occlusion culling. A shape that is hidden now may be visible under another view of the same encoding.
    #[cfg(feature = "gpu")]
    pub fn keep_hidden(&mut self) {
        self.occlusion.clear();
    }

    /// The number of path verbs that the commands draw, which is the measure used to divide them among threads.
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

    /// The textures that may be visible, each with the pixels in which it may be.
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
