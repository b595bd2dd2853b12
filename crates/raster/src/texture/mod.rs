//! Images, patterns and filtered layers as pixels at the resolution of a view.
//!
//! A `layout` first decides which texels each texture needs, without making any, so that their memory and work can be
//! charged in advance. They are then made on all threads, a strip of rows at a time: by reducing an image (`reduce`), by
//! drawing the tile of a `pattern`, or by drawing a scene and applying a `filter` (or a plain `shadow`) to it. Scenes inside paints are always
//! drawn on the CPU, whichever engine draws the picture.

mod filter;
mod graph;
mod layout;
mod pattern;
mod reduce;
mod request;
mod shadow;

pub use layout::Layout;

use crate::budget::{Account, Budget};
use crate::{Error, threads};
use drypoint_scene::{Antialias, Rgba8, Sampling, Scene, Surface, SurfaceMut, View};
use kurbo::{Affine, Rect, Vec2};
use layout::Recipe;
use request::Key;
use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

/// An engine, as far as textures need one.
pub trait DrawScene: Send {
    /// Draws a scene that is part of another's paint, on up to `threads` threads, and charges it to `account`.
    fn draw_scene(
        &mut self,
        scene: &Scene,
        view: &View,
        account: &Account,
        threads: usize,
        target: SurfaceMut<'_>,
    ) -> Result<(), Error>;
}

/// A texture, ready to be sampled.
#[derive(Clone)]
pub struct Baked {
    pub texels: Arc<Surface<Rgba8>>,
    /// From the window's pixels to the texels, each of which is a unit square.
    pub from_pixels: Affine,
    pub sampling: Sampling,
    /// Whether the texels repeat along x and along y. If not, those at the edge go on for ever.
    pub repeats: [bool; 2],
}

impl Baked {
    /// The texels' rectangle.
    pub fn bounds(&self) -> Rect {
        Rect::new(0.0, 0.0, self.texels.width().into(), self.texels.height().into())
    }
}

/// The textures of one window.
pub struct Textures<E> {
    /// One for each texture of the scene, or more. Those that are not listed in `shown` are `None`.
    baked: Vec<Option<Baked>>,
    shown: Vec<u32>,
    /// Reduced images and pattern tiles, kept for as long as each window goes on using them.
    cache: HashMap<Key, Cached>,
    workers: Vec<Worker<E>>,
}

struct Cached {
    /// Keeps the key's address from being used again.
    _source: Arc<dyn Any + Send + Sync>,
    texels: Arc<Surface<Rgba8>>,
}

/// What one thread makes texels with.
struct Worker<E> {
    engine: E,
    scratch: filter::Scratch,
}

/// Draws the scenes inside paints for one thread.
struct Nested<'a> {
    engine: &'a mut dyn DrawScene,
    account: &'a Account,
    antialias: Antialias,
    threads: usize,
}

impl Nested<'_> {
    fn draw(&mut self, scene: &Scene, transform: Affine, target: SurfaceMut<'_>) -> Result<(), Error> {
        /// The work of starting to draw a scene, however small.
        const SET_UP_WORK: u64 = 3000;
        self.account.spend_work(SET_UP_WORK + u64::from(target.width()) * u64::from(target.height()) / 2)?;
        let view = View::new(transform).with_antialias(self.antialias);
        self.engine.draw_scene(scene, &view, self.account, self.threads, target)
    }
}

impl<E> Default for Textures<E> {
    fn default() -> Self {
        Self { baked: Vec::new(), shown: Vec::new(), cache: HashMap::new(), workers: Vec::new() }
    }
}

impl<E: DrawScene> Textures<E> {
    /// For each of the scene's textures, its texels if it can show.
    pub fn baked(&self) -> &[Option<Baked>] {
        &self.baked
    }

    /// Lets go of all texels but those in the cache.
    pub fn release(&mut self) {
        for index in self.shown.drain(..) {
            self.baked[index as usize] = None;
        }
    }

    /// Makes the textures of `layout` on up to `threads` threads, each with an engine that `new_engine` gives it.
    pub fn build(
        &mut self,
        layout: &Layout<'_>,
        budget: &Budget<'_>,
        threads: usize,
        new_engine: impl Fn() -> E,
    ) -> Result<(), Error> {
        self.release();
        self.baked.resize(layout.texture_count.max(self.baked.len()), None);
        self.cache.retain(|key, _| layout.has_key(key));
        if layout.placements.is_empty() {
            return Ok(());
        }

        let mut texels: Vec<Option<Arc<Surface<Rgba8>>>> = Vec::with_capacity(layout.targets.len());
        texels.extend(layout.targets.iter().map(|target| match target.recipe {
            Recipe::Image(image) => Some(image.clone()),
            _ => Some(self.cache.get(target.key.as_ref()?)?.texels.clone()),
        }));
        let missing: Vec<usize> = (0..texels.len()).filter(|&index| texels[index].is_none()).collect();
        // Drawing fewer rows at a time saves memory but no work, so too much work is reported first.
        let work = missing.iter().map(|&index| layout.targets[index].work()).sum::<f64>() as u64;
        budget.account.foresee_work(work)?;
        budget.spend_textures(layout.bytes())?;
        budget.account.spend_work(work)?;

        let mut surfaces = Vec::with_capacity(missing.len());
        let mut strip_count = 0;
        for target in missing.iter().map(|&index| &layout.targets[index]) {
            let mut surface = Surface::new(target.size[0], target.size[1])?;
            crate::pages::prefer_huge(surface.pixels_mut());
            surfaces.push(surface);
            strip_count += target.size[1].div_ceil(target.strip_rows()) as usize;
        }
        let mut strips = Vec::with_capacity(strip_count);
        for (surface, &index) in surfaces.iter_mut().zip(&missing) {
            let target = &layout.targets[index];
            let (width, rows) = (target.size[0] as usize, target.strip_rows() as usize);
            let tops = (0..).step_by(rows);
            strips.extend(surface.pixels_mut().chunks_mut(width * rows).zip(tops).map(|strip| (target, strip)));
        }
        let worker_count = threads.min(strip_count).max(1);
        while self.workers.len() < worker_count {
            self.workers.push(Worker { engine: new_engine(), scratch: filter::Scratch::default() });
        }
        threads::try_for_each(
            &mut self.workers[..worker_count],
            strips.into_iter(),
            |worker, (target, (rows, top))| {
                let account = budget.account;
                account.check()?;
                let nested = &mut Nested { engine: &mut worker.engine, account, antialias: layout.antialias, threads };
                match &target.recipe {
                    Recipe::Image(_) => Ok(()),
                    Recipe::Reduced(image) => {
                        reduce::reduce(image, target.size, top, rows);
                        Ok(())
                    }
                    Recipe::Tile(tile) => tile.draw(nested, rows),
                    Recipe::Filtered(layer) => layer.draw_strip(nested, &mut worker.scratch, top, rows),
                }
            },
        )?;

        for (surface, &index) in surfaces.into_iter().zip(&missing) {
            let (target, surface) = (&layout.targets[index], Arc::new(surface));
            if let Some((key, source)) = target.key.zip(target.source()) {
                self.cache.insert(key, Cached { _source: source, texels: surface.clone() });
            }
            texels[index] = Some(surface);
        }
        for placement in &layout.placements {
            self.shown.push(placement.texture);
            self.baked[placement.texture as usize] = texels[placement.target].clone().map(|texels| Baked {
                texels,
                from_pixels: placement.from_pixels,
                sampling: placement.sampling,
                repeats: placement.repeats,
            });
        }
        Ok(())
    }
}

/// The lengths in pixels of the unit vectors along x and y.
fn axis_scales(transform: Affine) -> [f64; 2] {
    let [a, b, c, d, ..] = transform.as_coeffs();
    [Vec2::new(a, b).hypot(), Vec2::new(c, d).hypot()]
}

fn texel_bytes(width: f64, height: f64) -> u64 {
    (width * height * size_of::<Rgba8>() as f64) as u64
}
