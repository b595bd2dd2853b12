//! Filtered layers: the source is drawn by the engine, filtered by `filtra`, and painted as a texture.

use super::graph::Footprint;
use super::request::Request;
use super::shadow::{self, Shadow};
use super::{NestedRenderer, axis_scales, texel_bytes};
use crate::Error;
use crate::budget::Budget;
use crate::outline::transformed_bounds;
use crate::plan::pixels::overlap;
use drypoint_scene::encoding::Filtered;
use drypoint_scene::filter::Filter;
use drypoint_scene::{Rgba8, Sampling, Scene, SurfaceMut};
use filtra::cpu::{BufferPool, PixmapMut};
use kurbo::{Affine, Point, Rect, Vec2};
use std::sync::Arc;

/// A strip has about this many texels, so that its intermediate images stay in the cache.
const TEXELS_PER_STRIP: f64 = (1 << 17) as f64;
/// The most work in one strip, where the filter's reach allows. A strip cannot be cancelled once it has started.
const MOST_STRIP_WORK: f64 = 60e6;
/// The work of copying a texel of the result and of painting it.
const RESULT_WORK: f64 = 1.0;
/// Scratch memory beyond this is freed after each strip.
const KEPT_BYTES: usize = 4 << 20;

/// The part of a filtered layer that a window needs.
pub(super) struct FilteredLayer<'a> {
    filtered: &'a Filtered,
    /// The transform from the filters' space to texels. It only scales and translates.
    to_texels: Affine,
    /// The filters' region, and the part of it that is needed, in whole texels.
    region: Rect,
    needed: Rect,
    footprint: Footprint,
}

/// One thread's memory for filtering.
pub(super) struct Scratch {
    source: Vec<Rgba8>,
    pool: BufferPool,
    shadow: shadow::Scratch,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { source: Vec::new(), pool: BufferPool::new(4), shadow: shadow::Scratch::default() }
    }
}

impl<'a> FilteredLayer<'a> {
    /// The texels that the layer needs for the `visible` pixels, or `None` if none of it is visible.
    pub fn request(filtered: &'a Filtered, view: Affine, visible: Rect) -> Option<Request<Self>> {
        let placed = view * filtered.transform;
        let [scale_x, scale_y] = axis_scales(placed);
        // Filters work along the axes of their own space, so any rotation is applied when the result is painted. An
        // axis-aligned layer shares the pixel grid. A rotated one has a grid of its own, which is the same for every
        // window.
        let [_, skew_y, skew_x, _, x, y] = placed.as_coeffs();
        let is_upright = skew_x.abs() + skew_y.abs() < 1e-7 * (scale_x + scale_y);
        let scaled = Affine::scale_non_uniform(scale_x, scale_y);
        let turn = placed.with_translation(Vec2::ZERO) * scaled.inverse();
        let (to_texels, to_pixels) = if is_upright {
            (scaled.with_translation((turn.inverse() * Point::new(x, y)).to_vec2()), turn)
        } else {
            (scaled, turn.with_translation(Vec2::new(x, y)))
        };
        if !(to_pixels.inverse().is_finite() && to_texels.is_finite()) {
            return None;
        }

        // An edge that is meant to be on a texel's must not round differently from one window to the next.
        let region = transformed_bounds(to_texels, filtered.region).inflate(-1e-4, -1e-4).expand();
        let margin = 1.0 + filtered.content.encoding().ok()?.pixel_reach;
        let source =
            filtered.content.bounds().map(|bounds| transformed_bounds(to_texels, bounds).inflate(margin, margin));
        let footprint = Footprint::new(&filtered.filters, Vec2::new(scale_x, scale_y), source);
        let seen = transformed_bounds(to_pixels.inverse(), visible).inflate(1.0, 1.0).expand();
        let needed = overlap(footprint.ink?.expand(), overlap(region, seen)?)?;

        let layer = Self { filtered, to_texels, region, needed, footprint };
        let size = [needed.width() as u32, needed.height() as u32];
        (size[0] > 0 && size[1] > 0).then(|| Request {
            size,
            recipe: layer,
            key: None,
            to_pixels: to_pixels * Affine::translate(needed.origin().to_vec2()),
            sampling: Sampling::Bilinear,
            repeats: [false; 2],
        })
    }

    /// The texels of the source that `part` of the result depends on.
    fn source_of(&self, part: Rect) -> Rect {
        let Footprint { reach, grid, .. } = self.footprint;
        let source = part.inflate(reach.x, reach.y).expand().intersect(self.region);
        let aligned = |low: f64, origin: f64, cell: f64| low - (low - origin).rem_euclid(cell).floor();
        Rect {
            x0: aligned(source.x0, self.region.x0, grid.x),
            y0: aligned(source.y0, self.region.y0, grid.y),
            ..source
        }
    }

    /// With this many rows at a time, the rows that are filtered twice add a quarter to the work.
    pub fn efficient_rows(&self) -> f64 {
        (8.0 * self.footprint.reach.y).min(self.needed.height())
    }

    /// How many rows of the result are made at a time.
    pub fn strip_rows(&self) -> f64 {
        let (width, height) = (self.source_of(self.needed).width(), self.needed.height());
        let preferred = (TEXELS_PER_STRIP / width).max(self.efficient_rows());
        let prompt = (MOST_STRIP_WORK / (self.footprint.texel_work * width)).max(2.0 * self.footprint.reach.y);
        let strips = (height / preferred.min(prompt).max(1.0)).round().max(1.0);
        (height / strips).ceil()
    }

    /// The work of filtering all strips and of painting the result.
    pub fn work(&self) -> f64 {
        let Footprint { reach, texel_work, fixed_work, .. } = self.footprint;
        let source = self.source_of(self.needed);
        let strips = (self.needed.height() / self.strip_rows()).ceil();
        let rows = source.height() + (strips - 1.0) * (2.0 * reach.y).min(source.height());
        // A source that is too large to hold is refused for its memory instead.
        let texels = source.width() * rows;
        let texels = if texels < f64::from(u32::MAX) { texels } else { self.needed.area() };
        strips * fixed_work + texels * texel_work + self.needed.area() * RESULT_WORK
    }

    /// Writes `rows`, which are whole rows of the result from row `top`.
    pub fn draw_strip(
        &self,
        nested: &mut NestedRenderer<'_>,
        scratch: &mut Scratch,
        top: usize,
        rows: &mut [Rgba8],
    ) -> Result<(), Error> {
        let width = self.needed.width() as usize;
        let y0 = self.needed.y0 + top as f64;
        let strip = Rect { y0, y1: y0 + (rows.len() / width) as f64, ..self.needed };
        let source = self.source_of(strip);
        if source == strip {
            return self.draw_source(nested, scratch, source, rows);
        }

        let budget = Budget::new(nested.account);
        budget.spend_textures(texel_bytes(source.width(), source.height()))?;
        let mut texels = std::mem::take(&mut scratch.source);
        let count = source.area() as usize;
        if texels.len() < count {
            texels = drypoint_scene::Surface::new(source.width() as u32, source.height() as u32)?.into_pixels();
            crate::pages::prefer_huge(&mut texels);
        }
        self.draw_source(nested, scratch, source, &mut texels[..count])?;
        let skipped = strip.origin() - source.origin();
        let source_rows = texels.chunks_exact(source.width() as usize).skip(skipped.y as usize);
        for (to, from) in rows.chunks_exact_mut(width).zip(source_rows) {
            to.copy_from_slice(&from[skipped.x as usize..][..width]);
        }
        if size_of_val(&texels[..]) <= KEPT_BYTES {
            scratch.source = texels;
        }
        Ok(())
    }

    /// Draws the texels of `source`, and filters them in place.
    fn draw_source(
        &self,
        nested: &mut NestedRenderer<'_>,
        scratch: &mut Scratch,
        source: Rect,
        texels: &mut [Rgba8],
    ) -> Result<(), Error> {
        let size @ [width, height] = [source.width() as u32, source.height() as u32];
        let transform = self.to_texels.then_translate(-source.origin().to_vec2());
        nested.draw(&self.filtered.content, transform, SurfaceMut::new(texels, width, height, width as usize)?)?;
        let [scale_x, _, _, scale_y, ..] = transform.as_coeffs().map(|value| value as f32);
        if let Some(shadow) = Shadow::new(&self.filtered.filters, [scale_x, scale_y]) {
            let (bytes, budget) = (shadow.scratch_bytes(size.map(|side| side as usize)), Budget::new(nested.account));
            budget.spend_textures(bytes as u64)?;
            try_allocating(bytes as u64, size)?;
            shadow.apply(texels, width as usize, &mut scratch.shadow);
            if bytes > KEPT_BYTES {
                scratch.shadow = shadow::Scratch::default();
            }
            return Ok(());
        }
        for filter in &self.filtered.filters {
            nested.account.check()?;
            apply(filter, transform, nested, &mut scratch.pool, size, texels)?;
        }
        Ok(())
    }
}

/// Filters `texels` in place. `transform` maps the filter's space to them, and only scales and translates.
fn apply(
    filter: &Filter<Arc<Scene>>,
    transform: Affine,
    nested: &mut NestedRenderer<'_>,
    pool: &mut BufferPool,
    [width, height]: [u32; 2],
    texels: &mut [Rgba8],
) -> Result<(), Error> {
    let [scale_x, _, _, scale_y, x, y] = transform.as_coeffs().map(|value| value as f32);
    let plan = filtra::Plan::new(filter, filtra::Transform::new(scale_x, scale_y, x, y), width, height);
    // A blur has coarser images of its own, which together take less than one more buffer.
    let bytes = texel_bytes(plan.buffer_count() as f64 + 1.0, plan.buffer_size() as f64);
    let budget = Budget::new(nested.account);
    budget.spend_textures(bytes)?;
    try_allocating(bytes, [width, height])?;

    let mut result = Ok(());
    let target = PixmapMut::from_data(texels.as_flattened_mut(), width, height);
    plan.apply(target, pool, |scene, subregion, place, bytes| {
        let transform = transform * Affine::translate((f64::from(subregion.x), f64::from(subregion.y)));
        let transform = transform.then_translate((-f64::from(place.x0), -f64::from(place.y0)).into());
        let target = SurfaceMut::new(bytes.as_chunks_mut().0, place.width(), place.height(), place.width() as usize);
        result = result.clone().and_then(|()| nested.draw(scene, transform, target?));
    });
    pool.shrink_to(KEPT_BYTES);
    result
}

/// A failed allocation inside a filter would abort the process, so a large one is tried here first.
fn try_allocating(bytes: u64, [width, height]: [u32; 2]) -> Result<(), Error> {
    if bytes > KEPT_BYTES as u64 {
        let mut trial = Vec::<u8>::new();
        trial.try_reserve_exact(bytes as usize).map_err(|_| drypoint_scene::Error::OutOfMemory { width, height })?;
        std::hint::black_box(trial);
    }
    Ok(())
}
