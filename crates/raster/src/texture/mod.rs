//! Turns images, patterns and filtered layers into textures at the resolution of a view.
//!
//! A `layout` first decides which texels each texture needs, without producing any, so that their memory and work can
//! be checked against the limits in advance. The texels are then produced on all threads, a strip of rows at a time: by
//! downscaling an image (`reduce`), by drawing the tile of a `pattern`, or by drawing a scene and applying a `filter`
//! (or a plain `shadow`) to it. These nested scenes are always drawn on the CPU, whichever engine draws the image.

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

/// An engine that can draw the scenes nested in patterns and filters.
pub trait DrawScene: Send {
    /// Draws a nested scene on up to `threads` threads, and counts its work and memory in `account`.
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
pub struct PreparedTexture {
    pub texels: Arc<Surface<Rgba8>>,
    /// The transform from the window's pixels to the texels, each of which is a unit square.
    pub from_pixels: Affine,
    pub sampling: Sampling,
    /// Whether the texels repeat along x and along y. If not, sampling clamps to the edge.
    pub repeats: [bool; 2],
}

impl PreparedTexture {
    /// The texels' rectangle.
    pub fn bounds(&self) -> Rect {
        Rect::new(0.0, 0.0, self.texels.width().into(), self.texels.height().into())
    }
}

/// The textures of one window.
pub struct Textures<E> {
    /// One for each texture of the scene, or more. Those that are not listed in `shown` are `None`.
    prepared: Vec<Option<PreparedTexture>>,
    shown: Vec<u32>,
    /// Downscaled images and pattern tiles. An entry is dropped as soon as a window does not use it.
    cache: HashMap<Key, Cached>,
    workers: Vec<Worker<E>>,
}

struct Cached {
    /// Keeps the source alive, so that the address in the key cannot be reused.
    _source: Arc<dyn Any + Send + Sync>,
    texels: Arc<Surface<Rgba8>>,
}

/// One thread's state for producing texels.
struct Worker<E> {
    engine: E,
    scratch: filter::Scratch,
}

/// Draws nested scenes for one thread.
struct NestedRenderer<'a> {
    engine: &'a mut dyn DrawScene,
    account: &'a Account,
    antialias: Antialias,
    threads: usize,
}

impl NestedRenderer<'_> {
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
        Self { prepared: Vec::new(), shown: Vec::new(), cache: HashMap::new(), workers: Vec::new() }
    }
}

impl<E: DrawScene> Textures<E> {
    /// One entry for each of the scene's textures. It is `None` if the texture is not visible.
    pub fn prepared(&self) -> &[Option<PreparedTexture>] {
        &self.prepared
    }

    /// Frees all texels except those in the cache.
    pub fn release(&mut self) {
        for index in self.shown.drain(..) {
            self.prepared[index as usize] = None;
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
        self.prepared.resize(layout.texture_count.max(self.prepared.len()), None);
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
        budget.account.check_work_fits(work)?;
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
                let nested =
                    &mut NestedRenderer { engine: &mut worker.engine, account, antialias: layout.antialias, threads };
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
            self.prepared[placement.texture as usize] =
                texels[placement.target].clone().map(|texels| PreparedTexture {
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
