//! From polygons to tiles: outlines that an engine fills exactly by signed area, in `f32`.

use super::overlay::{Resolver, Tangled};
use super::rings::Rings;
use super::simple::Prover;
use super::snap;
use crate::grid::Window;
use crate::precision::TILE_SIDE;
use crate::{Error, Job, Rule};
use fearless_simd::Level;

/// A shape's outline within a window of at most [`TILE_SIDE`] pixels a side.
///
/// Coverage is the winding number, clamped to 1. It passes 1 only where the outline follows the borders of pixels.
pub struct Tile<'a> {
    pub window: Window,
    pub rings: &'a Rings,
}

#[derive(Default)]
pub struct Tiler {
    rings: Rings,
    stairs: Rings,
    prover: Prover,
    resolver: Resolver,
}

impl Tiler {
    /// Calls `draw` with the tiles of the union of `items`, as far as it lies in `window`. Tiles do not overlap.
    pub fn tile(
        &mut self,
        level: Level,
        job: &Job,
        items: &[usize],
        window: Window,
        draw: &mut dyn FnMut(Tile),
    ) -> Result<(), Error> {
        let mut rings = std::mem::take(&mut self.rings);
        rings.clear();
        for &item in items {
            if !rings.load(job.polygons, item, job.grid.frame(item), window.rect()) {
                return Err(Error::TooFar { item });
            }
        }
        let is_resolved = if matches!(items, &[item] if job.polygons.is_mosaic(item)) {
            (0..rings.list.len()).for_each(|ring| rings.orient(ring, true));
            true
        } else {
            self.prover.try_resolve(level, &mut rings)
        };
        let outcome = self.split(level, job, &mut rings, is_resolved, window, draw);
        self.rings = rings;
        outcome.map_err(|Tangled| match items {
            &[item] => Error::Tangled { item },
            _ => Error::TangledUnion,
        })
    }

    fn split(
        &mut self,
        level: Level,
        job: &Job,
        rings: &mut Rings,
        is_resolved: bool,
        window: Window,
        draw: &mut dyn FnMut(Tile),
    ) -> Result<(), Tangled> {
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
            self.resolver.resolve(level, &mut self.prover, rings, window.rect().origin(), job.fill_rule)?;
        }
        if matches!(job.rule, Rule::Centre | Rule::Touch) {
            self.stairs.clear();
            snap::centres(rings, &mut self.stairs);
            if job.rule == Rule::Touch {
                snap::crossed_pixels(rings, &mut self.stairs);
            }
            draw(Tile { window, rings: &self.stairs });
        } else {
            draw(Tile { window, rings });
        }
        Ok(())
    }
}
