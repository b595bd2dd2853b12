//! From polygons to tiles: outlines that an engine fills exactly by signed area, in `f32`.

use super::overlay::{Resolver, Tangled};
use super::rings::Rings;
use super::simple::Prover;
use crate::grid::Window;
use crate::precision::TILE_SIDE;
use crate::{Error, MaskJob};
use drypoint_scene::Cancel;
use fearless_simd::Level;

/// A shape's outline within a window of at most [`TILE_SIDE`] pixels a side.
///
/// Every point has a winding number of 0 or 1, so signed area is coverage.
pub struct Tile<'a> {
    pub window: Window,
    pub rings: &'a Rings,
    /// Roughly the area of the shape that the tile was cut from, in pixels; 0 if the tile holds all of it.
    pub whole_area: f64,
}

#[derive(Default)]
pub struct Tiler {
    /// Checked before each shape and each tile.
    pub cancel: Cancel,
    rings: Rings,
    whole_area: f64,
    prover: Prover,
    resolver: Resolver,
}

impl Tiler {
    /// Calls `draw` with the tiles of the union of `items`, as far as it lies in `window`. Tiles do not overlap, and
    /// each comes before those to its right.
    pub fn tile(
        &mut self,
        level: Level,
        job: &MaskJob,
        items: &[usize],
        window: Window,
        draw: &mut dyn FnMut(Tile),
    ) -> Result<(), Error> {
        let mut rings = std::mem::take(&mut self.rings);
        rings.clear();
        for &item in items {
            if !job.grid.frames(item).all(|frame| rings.load(level, job.polygons, item, &frame, window.rect())) {
                return Err(Error::TooFar { item });
            }
        }
        let is_resolved = if matches!(items, &[item] if job.polygons.is_mosaic(item) && !job.grid.is_geographic()) {
            (0..rings.list.len()).for_each(|ring| rings.orient(ring, true));
            true
        } else {
            self.prover.try_resolve(level, &mut rings)
        };
        let bounds = rings.bounds();
        let is_whole =
            window.rect().contains_rect(bounds) && bounds.width().max(bounds.height()) < f64::from(TILE_SIDE - 1);
        self.whole_area = if is_whole { 0.0 } else { rings.area().abs() };
        let outcome = self.split(level, job, &mut rings, is_resolved, window, draw);
        self.rings = rings;
        outcome.map_err(|error| match (error, items) {
            (Error::TangledUnion, &[item]) => Error::Tangled { item },
            (error, _) => error,
        })
    }

    fn split(
        &mut self,
        level: Level,
        job: &MaskJob,
        rings: &mut Rings,
        is_resolved: bool,
        window: Window,
        draw: &mut dyn FnMut(Tile),
    ) -> Result<(), Error> {
        self.cancel.check()?;
        let bounds = rings.bounds();
        let Some(window) = window.meet(bounds) else { return Ok(()) };
        if window.width.max(window.height) > TILE_SIDE {
            let half = |half: Window| self.split(level, job, &mut rings.clip(half.rect()), is_resolved, half, draw);
            return window.halves().into_iter().try_for_each(half);
        }
        if !window.rect().contains_rect(bounds) {
            *rings = rings.clip(window.rect());
        }
        if !is_resolved {
            let resolved = self.resolver.resolve(level, &mut self.prover, rings, window.rect().origin(), job.fill_rule);
            resolved.map_err(|Tangled| Error::TangledUnion)?;
        }
        draw(Tile { window, rings, whole_area: self.whole_area });
        Ok(())
    }
}
