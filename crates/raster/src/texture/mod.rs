//! Images, patterns and filtered layers as pixels at the resolution of a view.

mod filter;
mod pattern;
mod reduce;

use crate::Error;
use crate::extent::{self, Extents};
use crate::limits::{Budget, Limits};
use crate::outline::transformed_bounds;
use crate::threads::lock;
use drypoint_scene::encoding::{Source, Texture};
use drypoint_scene::{Antialias, Image, Rgba8, Sampling, Scene, Surface, SurfaceMut, View};
use kurbo::{Affine, Rect, Vec2};
use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// An engine, as far as textures need one.
pub trait DrawScene {
    /// Draws a scene that is part of another's paint.
    fn draw_scene(&mut self, scene: &Scene, view: &View, limits: Limits, target: SurfaceMut<'_>) -> Result<(), Error>;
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
    fn new(texels: Arc<Surface<Rgba8>>, to_pixels: Affine, sampling: Sampling, repeats: [bool; 2]) -> Option<Self> {
        let from_pixels = to_pixels.inverse();
        let [a, b, c, d, e, f] = from_pixels.as_coeffs();
        let is_whole = |value: f64, error: f64| (value - value.round()).abs() < error;
        // Where texels fall exactly on pixels they are copied: a cubic would blur them.
        let is_aligned = [a, b, c, d].iter().all(|&value| is_whole(value, 1e-6) && value.abs() < 1.5)
            && a * b * a * b + c * d * c * d < 1e-9
            && is_whole(e, 1e-3)
            && is_whole(f, 1e-3);
        let sampling = if is_aligned { Sampling::Nearest } else { sampling };
        from_pixels.is_finite().then_some(Self { texels, from_pixels, sampling, repeats })
    }

    /// The texels' rectangle.
    pub fn bounds(&self) -> Rect {
        Rect::new(0.0, 0.0, self.texels.width().into(), self.texels.height().into())
    }
}

/// What all the textures of one window have in common.
pub struct Bakery<'a> {
    /// From the scene to the window's pixels.
    pub view: Affine,
    pub antialias: Antialias,
    pub extents: &'a Extents,
    pub cache: &'a Cache,
    pub budget: &'a Budget,
}

impl Bakery<'_> {
    /// `None` if nothing that is painted with `texture` can show.
    pub fn bake(&self, texture: &Texture, engine: &mut dyn DrawScene) -> Result<Option<Baked>, Error> {
        let bounds = transformed_bounds(self.view, texture.bounds);
        let Some(visible) = self.extents.inside(texture.layer).and_then(|outer| extent::touched(bounds, outer)) else {
            return Ok(None);
        };
        match &texture.source {
            Source::Image(image) => self.image(image),
            Source::Pattern(pattern) => self.pattern(pattern, visible, engine),
            Source::Filtered(filtered) => self.filtered(filtered, visible, engine),
        }
    }

    fn image(&self, image: &Image) -> Result<Option<Baked>, Error> {
        let to_pixels = self.view * image.transform;
        let (size, scale) = ([image.pixels.width(), image.pixels.height()], axis_scales(to_pixels));
        let reduced =
            [0, 1].map(|axis| ((f64::from(size[axis]) * scale[axis] - 1e-3).ceil() as u32).clamp(1, size[axis]));
        if image.sampling == Sampling::Nearest || reduced == size {
            return Ok(Baked::new(image.pixels.clone(), to_pixels, image.sampling, [false; 2]));
        }
        let [width, height] = reduced;
        let texels = self.cached(&image.pixels, [0, 0, width.into(), height.into(), 0, 0], reduced, |target| {
            reduce::reduce(&image.pixels, target);
            Ok(())
        })?;
        let enlarge =
            Affine::scale_non_uniform(f64::from(size[0]) / f64::from(width), f64::from(size[1]) / f64::from(height));
        let sampling = if scale[0].max(scale[1]) > 1.0 { image.sampling } else { Sampling::Bilinear };
        Ok(Baked::new(texels, to_pixels * enlarge, sampling, [false; 2]))
    }

    /// The texels of this size that `make` draws from `source`, unless it has already done so for the same `variant`.
    fn cached<T: Any + Send + Sync>(
        &self,
        source: &Arc<T>,
        variant: [i64; 6],
        [width, height]: [u32; 2],
        make: impl FnOnce(&mut Surface<Rgba8>) -> Result<(), Error>,
    ) -> Result<Arc<Surface<Rgba8>>, Error> {
        let mut entries = lock(&self.cache.0);
        let key = Key { address: Arc::as_ptr(source).addr(), variant, antialias: self.antialias as u8 };
        let entry = entries.entry(key).or_insert_with(|| Entry {
            _source: source.clone(),
            texels: Arc::default(),
            is_used: false,
        });
        if !entry.is_used {
            self.budget.spend_textures(texel_bytes(width.into(), height.into()))?;
            entry.is_used = true;
        }
        let texels = entry.texels.clone();
        drop(entries);
        let make = || {
            let mut surface = Surface::new(width, height)?;
            make(&mut surface).map(|()| Arc::new(surface))
        };
        texels.get_or_init(make).clone()
    }

    /// Draws a scene that is part of a paint.
    fn draw(
        &self,
        engine: &mut dyn DrawScene,
        scene: &Scene,
        transform: Affine,
        target: SurfaceMut<'_>,
    ) -> Result<(), Error> {
        let view = View::new(transform).with_antialias(self.antialias);
        engine.draw_scene(scene, &view, self.budget.nested(), target).map_err(|error| match error {
            Error::Textures { .. } => Error::Textures { limit: self.budget.limits.texture_bytes },
            other => other,
        })
    }
}

/// Reduced images and pattern tiles, kept for as long as each window goes on using them.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<Key, Entry>>);

#[derive(PartialEq, Eq, Hash)]
struct Key {
    address: usize,
    variant: [i64; 6],
    antialias: u8,
}

struct Entry {
    /// Keeps the key's address from being used again.
    _source: Arc<dyn Any + Send + Sync>,
    texels: Arc<OnceLock<Result<Arc<Surface<Rgba8>>, Error>>>,
    is_used: bool,
}

impl Cache {
    /// Drops all that was not used since the last call, and all failures.
    pub fn sweep(&self) {
        lock(&self.0)
            .retain(|_, entry| std::mem::take(&mut entry.is_used) && matches!(entry.texels.get(), Some(Ok(_))));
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
