//! Caches the coverage of small curved outlines that are drawn very many times, as 8-bit masks called sprites.
//!
//! A draw is moved to the nearest sixteenth of a pixel, which is at most 0.045 px away. Its curves are flattened more
//! finely by that much, so it stays within [`TOLERANCE`](crate::TOLERANCE) of its true place.

use super::bins::{ROWS, Run};
use super::coverage::{Coverage, Measure, Shapes};
use super::format::{Format, PaintColor};
use super::plane::{PlaneStorage, tiles_of};
use super::sweep::{Deltas, ORIGIN, inside};
use crate::Error;
use crate::budget::Meter;
use crate::fallible::TryGrow;
use crate::outline::Chain;
use crate::plan::Overlap;
use crate::plan::pixels::floor;
use crate::simd::*;
use drypoint_scene::FillRule;
use drypoint_scene::encoding::Paths;
use fearless_simd::Level;
use kurbo::{Point, Rect};
use std::ops::Range;

/// The number of subpixel positions along each axis.
const STEPS: usize = 16;
/// The number of sprites that one outline can have: one for each subpixel position.
pub const VARIANTS: usize = STEPS * STEPS;
/// With fewer draws than this, most sprites would be used only once.
pub const FEWEST_DRAWS: u32 = 3 * VARIANTS as u32;
/// The greatest width and height, in pixels, of the bounds of an outline that has sprites.
pub const LARGEST: f64 = 64.0;
/// The error allowed in flattening.
pub const TOLERANCE: f32 = crate::TOLERANCE - 0.045;

/// The bytes of many sprites, column after column. [`ROWS`] zeros lie before and after each column, so that a band can
/// read its rows wherever they overlap the sprite.
#[derive(Default)]
pub struct Sprites(Vec<u8>);

impl Sprites {
    pub fn clear(&mut self) {
        self.0.clear();
        self.0.resize(ROWS, 0);
    }
}

#[derive(Clone, Copy)]
pub struct Sprite {
    /// The index in [`Sprites`] of its first pixel.
    start: u32,
    /// The position of that pixel.
    left: i16,
    top: i16,
    width: u8,
    height: u8,
}

impl Sprite {
    #[inline]
    pub fn moved(self, [x, y]: [i16; 2]) -> Self {
        Self { left: self.left + x, top: self.top + y, ..self }
    }

    #[inline]
    pub fn bounds(&self) -> Rect {
        let (left, top) = (f64::from(self.left), f64::from(self.top));
        Rect::new(left, top, left + f64::from(self.width), top + f64::from(self.height))
    }

    /// Paints `columns` of the sprite in the band from row `top`, which it must touch.
    #[simd]
    #[inline(never)]
    #[expect(clippy::too_many_arguments, reason = "it runs once for each marker and band")]
    pub fn paint<S: Simd, F: Format>(
        &self,
        s: S,
        sprites: &Sprites,
        top: usize,
        columns: Range<usize>,
        plane: &mut PlaneStorage,
        color: &PaintColor,
        opacity: f32,
    ) {
        let (mut plane, color) = (plane.plane::<F>(), F::splat(s, color));
        for tile in tiles_of(&columns) {
            plane.unflatten(s, tile);
        }
        let stride = usize::from(self.height) + ROWS;
        let skipped = (columns.start as isize - ORIGIN as isize - isize::from(self.left)) * stride as isize;
        let mut at = (self.start as isize + skipped + top as isize - isize::from(self.top)) as usize;
        for column in &mut plane.columns[columns] {
            let coverage = widen_bytes(s, &sprites.0[at..at + ROWS]).to_float();
            F::store(F::lerp(F::load(s, column), color, F::weight(coverage, opacity * (1.0 / 255.0), 0.0)), column);
            at += stride;
        }
    }
}

/// Rounds `place` to a subpixel position. Returns the pixel, and the index of the position within it.
#[inline]
pub fn snap(place: Point) -> ([i16; 2], usize) {
    let [x, y] = [place.x, place.y].map(|value| floor(value * STEPS as f64 + 0.5) as i32);
    let variant = y.rem_euclid(STEPS as i32) * STEPS as i32 + x.rem_euclid(STEPS as i32);
    ([x, y].map(|value| value.div_euclid(STEPS as i32) as i16), variant as usize)
}

/// An outline to make a sprite of.
pub struct Source<'a> {
    pub chains: &'a [Chain],
    pub points: [&'a [f32]; 2],
    pub rule: FillRule,
    pub overlap: Overlap,
    pub paths: &'a Paths,
}

/// One thread's scratch for making sprites.
#[derive(Default)]
pub struct SpriteMaker {
    coverage: Coverage,
    points: Arrays<2>,
    runs: Vec<Run>,
}

impl SpriteMaker {
    /// Measures `source`, moved to the position with the index `variant` within the pixel at the origin.
    #[inline(never)]
    pub fn make(
        &mut self,
        level: Level,
        source: &Source<'_>,
        variant: usize,
        store: &mut Sprites,
        meter: &mut Meter<'_>,
    ) -> Result<Sprite, Error> {
        self.runs.clear();
        self.points.len = 0;
        for chain in source.chains.iter().filter(|chain| chain.points.len() > 1) {
            let (first, count) = (self.points.len, chain.points.len());
            for (to, from) in self.points.reserve(count).into_iter().zip(source.points) {
                to[first..first + count].copy_from_slice(&from[chain.points.start as usize..][..count]);
            }
            self.points.len += count;
            self.runs.push(Run::new(first..first + count - 1, chain));
        }

        // Each axis is moved so that the sprite's first pixel is at 0.
        let (count, shifts) = (self.points.len, [variant % STEPS, variant / STEPS]);
        let (mut corner, mut size) = ([0; 2], [0; 2]);
        for (axis, values) in self.points.reserve(0).into_iter().enumerate().filter(|_| count > 0) {
            let (values, shift) = (&mut values[..count], shifts[axis] as f32 / STEPS as f32);
            let (low, high) = values.iter().fold((f32::MAX, f32::MIN), |(low, high), &v| (low.min(v), high.max(v)));
            let first = (low + shift).floor().clamp(-LARGEST as f32, LARGEST as f32);
            values.iter_mut().for_each(|value| *value += shift - first);
            (corner[axis], size[axis]) = (first as i16, ((high + shift).ceil() - first) as u8);
        }
        let sprite =
            Sprite { start: store.0.len() as u32, left: corner[0], top: corner[1], width: size[0], height: size[1] };

        let stride = usize::from(sprite.height) + ROWS;
        meter.add(usize::from(sprite.width) * stride)?;
        store.0.try_grow(usize::from(sprite.width) * stride)?;
        store.0.resize(store.0.len() + usize::from(sprite.width) * stride, 0);
        self.coverage.deltas.set_width(sprite.width.into());
        for top in (0..usize::from(sprite.height)).step_by(ROWS) {
            let mut band = SpriteBand { source, bytes: &mut store.0[sprite.start as usize..], stride, top };
            dispatch!(level, s => self.coverage.measure(s, &self.runs, self.points.get(), top as f32, &mut band))?;
        }
        Ok(sprite)
    }
}

/// Receives one band of a sprite's coverage.
struct SpriteBand<'a> {
    source: &'a Source<'a>,
    bytes: &'a mut [u8],
    stride: usize,
    top: usize,
}

impl<S: Simd> Shapes<S> for SpriteBand<'_> {
    fn measure(&self, _: u32) -> Measure {
        Measure::Area(self.source.overlap)
    }

    fn rule(&self, _: u32) -> FillRule {
        self.source.rule
    }

    fn paths(&self) -> &Paths {
        self.source.paths
    }

    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    #[inline(always)]
    fn finish(&mut self, s: S, _: u32, deltas: &mut Deltas) {
        let (first, mut winding) = (deltas.extent().start, splat(s, 0.0));
        for (offset, delta) in deltas.take_all().iter_mut().enumerate() {
            winding += std::mem::take(delta).floats(s);
            let column = (first + offset).checked_sub(ORIGIN);
            if let Some(bytes) = column.and_then(|x| self.bytes.get_mut(x * self.stride..(x + 1) * self.stride)) {
                let levels = inside(self.source.rule, winding).mul_add(255.0, 0.5).to_int::<Ints<S>>().to_array();
                bytes[self.top..][..ROWS].copy_from_slice(&levels.map(|level| level as u8));
            }
        }
    }
}
