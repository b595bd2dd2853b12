//! Which texels the textures of a window need, and where they lie on it.

use super::filter::FilteredLayer;
use super::pattern::Tile;
use super::request::{Key, Request};
use super::{axis_scales, texel_bytes};
use crate::plan::Plan;
use crate::plan::pixels::floor;
use drypoint_scene::encoding::{Encoding, Source};
use drypoint_scene::{Antialias, Image, Rgba8, Sampling, Surface};
use kurbo::Affine;
use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

/// The work of reading one pixel of an image that is reduced, and of writing one of the result.
const REDUCTION_WORK: [f64; 2] = [1.0, 6.0];
/// An image is reduced in strips that read about this many of its pixels.
const REDUCED_PIXELS_PER_STRIP: u64 = 1 << 18;

/// The textures that are visible in one window, and the texels that must be produced for them.
pub struct Layout<'a> {
    /// The number of textures in the scene, visible or not.
    pub(super) texture_count: usize,
    pub(super) antialias: Antialias,
    pub(super) placements: Vec<Placement>,
    pub(super) targets: Vec<Target<'a>>,
    /// The index of each target that has a key.
    shared: HashMap<Key, usize>,
}

/// Where a visible texture lies in the window. See [`PreparedTexture`](super::Baked).
pub(super) struct Placement {
    pub texture: u32,
    /// An index into [`Layout::targets`].
    pub target: usize,
    pub from_pixels: Affine,
    pub sampling: Sampling,
    pub repeats: [bool; 2],
}

/// Texels that one or more textures read.
pub(super) struct Target<'a> {
    /// The width and the height, neither of which is 0.
    pub size: [u32; 2],
    pub recipe: Recipe<'a>,
    /// Set if other textures, and later windows, can reuse the texels.
    pub key: Option<Key>,
}

/// How texels are made.
pub(super) enum Recipe<'a> {
    /// The image's pixels are used as they are.
    Image(&'a Arc<Surface<Rgba8>>),
    Reduced(&'a Arc<Surface<Rgba8>>),
    Tile(Tile<'a>),
    Filtered(FilteredLayer<'a>),
}

impl<'a> Layout<'a> {
    pub fn new(scene: &'a Encoding, plan: &Plan, antialias: Antialias) -> Self {
        let mut layout = Self {
            texture_count: scene.textures.len(),
            antialias,
            placements: Vec::new(),
            targets: Vec::new(),
            shared: HashMap::new(),
        };
        for (texture, visible) in plan.textures(scene) {
            let request = match &scene.textures[texture as usize].source {
                Source::Image(image) => Some(image_request(image, plan.view)),
                Source::Pattern(pattern) => {
                    Tile::request(pattern, plan.view, visible, antialias).map(|request| request.map(Recipe::Tile))
                }
                Source::Filtered(filtered) => {
                    FilteredLayer::request(filtered, plan.view, visible).map(|request| request.map(Recipe::Filtered))
                }
            };
            if let Some(request) = request {
                layout.place(texture, request);
            }
        }
        layout
    }

    fn place(&mut self, texture: u32, request: Request<Recipe<'a>>) {
        let Request { size, recipe, key, to_pixels, sampling, repeats } = request;
        let target = Target { size, recipe, key };
        let from_pixels = to_pixels.inverse();
        if !from_pixels.is_finite() {
            return;
        }
        let next = self.targets.len();
        let index = match (&target.recipe, self.targets.last().map(|last| &last.recipe)) {
            (Recipe::Image(image), Some(Recipe::Image(last))) if Arc::ptr_eq(image, last) => next - 1,
            _ => target.key.map_or(next, |key| *self.shared.entry(key).or_insert(next)),
        };
        if index == next {
            self.targets.push(target);
        }
        // Where texels fall exactly on pixels they are copied: a cubic would blur them.
        let sampling = if is_aligned(from_pixels) { Sampling::Nearest } else { sampling };
        self.placements.push(Placement { texture, target: index, from_pixels, sampling, repeats });
    }

    pub(super) fn has_key(&self, key: &Key) -> bool {
        self.shared.contains_key(key)
    }

    /// The bytes of all the texels that must be produced. Images that are used as they are do not count.
    pub(super) fn bytes(&self) -> u64 {
        let made = self.targets.iter().filter(|target| !matches!(target.recipe, Recipe::Image(_)));
        made.map(Target::bytes).fold(0, u64::saturating_add)
    }

    /// The work of all filters. Their results are never cached.
    pub fn filter_work(&self) -> u64 {
        self.filtered().map(|(_, layer)| layer.work()).sum::<f64>() as u64
    }

    /// How many of the window's `rows` are best drawn at once, so that the memory of filters is proportional to the
    /// picture's width and not its area.
    pub fn preferred_rows(&self, rows: usize) -> usize {
        /// This many bytes stay in the cache until they are painted, and their pages are reused for the next rows.
        const PREFERRED_BYTES: f64 = (6 << 20) as f64;
        /// With fewer rows, planning each part would cost more than its filters.
        const FEWEST_ROWS: f64 = 64.0;
        let bytes: f64 = self.filtered().map(|(target, _)| target.bytes() as f64).sum();
        let efficient = self.filtered().map(|(_, layer)| layer.efficient_rows()).fold(FEWEST_ROWS, f64::max);
        // The margin of 50% keeps a later part that needs slightly more memory from being split again.
        if bytes <= 1.5 * PREFERRED_BYTES {
            return rows;
        }
        rows.min((rows as f64 * PREFERRED_BYTES / bytes).max(efficient) as usize)
    }

    fn filtered(&self) -> impl Iterator<Item = (&Target<'a>, &FilteredLayer<'a>)> {
        self.targets.iter().filter_map(|target| match &target.recipe {
            Recipe::Filtered(layer) => Some((target, layer)),
            _ => None,
        })
    }
}

impl Target<'_> {
    fn bytes(&self) -> u64 {
        texel_bytes(self.size[0].into(), self.size[1].into())
    }

    /// The work of making the texels, apart from that of any scene that is drawn for them.
    pub fn work(&self) -> f64 {
        match &self.recipe {
            Recipe::Image(_) | Recipe::Tile(_) => 0.0,
            Recipe::Reduced(image) => {
                let written = f64::from(self.size[0]) * f64::from(self.size[1]);
                REDUCTION_WORK[0] * image.pixels().len() as f64 + REDUCTION_WORK[1] * written
            }
            Recipe::Filtered(layer) => layer.work(),
        }
    }

    /// How many rows one thread makes at a time.
    pub fn strip_rows(&self) -> u32 {
        let height = self.size[1];
        let rows = match &self.recipe {
            Recipe::Image(_) | Recipe::Tile(_) => height,
            Recipe::Reduced(image) => {
                (u64::from(height) * REDUCED_PIXELS_PER_STRIP / image.pixels().len() as u64).min(height.into()) as u32
            }
            Recipe::Filtered(layer) => layer.strip_rows() as u32,
        };
        rows.clamp(1, height)
    }

    /// The image or scene that the key's address points to.
    pub fn source(&self) -> Option<Arc<dyn Any + Send + Sync>> {
        match &self.recipe {
            Recipe::Reduced(image) => Some(Arc::<Surface<Rgba8>>::clone(image)),
            Recipe::Tile(tile) => Some(tile.pattern.tile.clone()),
            Recipe::Image(_) | Recipe::Filtered(_) => None,
        }
    }
}

fn image_request(image: &Image, view: Affine) -> Request<Recipe<'_>> {
    let to_pixels = view * image.transform;
    let own_size = [image.pixels.width(), image.pixels.height()];
    let scale = axis_scales(to_pixels);
    let size = [0, 1].map(|axis| ((f64::from(own_size[axis]) * scale[axis] + 0.999) as u32).clamp(1, own_size[axis]));
    if image.sampling == Sampling::Nearest || size == own_size {
        let recipe = Recipe::Image(&image.pixels);
        return Request { size: own_size, recipe, key: None, to_pixels, sampling: image.sampling, repeats: [false; 2] };
    }
    let [enlarge_x, enlarge_y] = [0, 1].map(|axis| f64::from(own_size[axis]) / f64::from(size[axis]));
    let variant = [size[0].into(), size[1].into(), 0, 0, 0, 0, 0];
    let key = Some(Key { address: Arc::as_ptr(&image.pixels).addr(), variant });
    Request {
        size,
        recipe: Recipe::Reduced(&image.pixels),
        key,
        to_pixels: to_pixels * Affine::scale_non_uniform(enlarge_x, enlarge_y),
        sampling: if scale[0].max(scale[1]) > 1.0 { image.sampling } else { Sampling::Bilinear },
        repeats: [false; 2],
    }
}

/// Whether each pixel falls exactly on one texel.
fn is_aligned(from_pixels: Affine) -> bool {
    let [a, b, c, d, e, f] = from_pixels.as_coeffs();
    let is_whole = |value: f64, error: f64| (value - floor(value + 0.5)).abs() < error;
    [a, b, c, d].iter().all(|&value| is_whole(value, 1e-6) && value.abs() < 1.5)
        && a * b * a * b + c * d * c * d < 1e-9
        && is_whole(e, 1e-3)
        && is_whole(f, 1e-3)
}
