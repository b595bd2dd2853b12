//! Computes the colours of gradients.
//!
//! There is no table of colours to build and no gather. A tile usually lies between two neighbouring stops, and is then
//! a plain interpolation; elsewhere each pixel finds its stops by a permute, with one interval in each lane.

use super::format::{Format, PaintColor};
use super::plane::TILE;
use super::shade::{Alpha, BandPosition, ColorField};
use crate::plan::ramp::{Circles, Ramp, RampKind};
use crate::simd::*;
use bytemuck::Zeroable;
use drypoint_scene::encoding::Encoding;
use drypoint_scene::{Gradient, Spread, Stop};
use kurbo::Point;

/// With up to this many intervals, comparing with each stop is as fast as a search.
const FEW_INTERVALS: usize = 8;
/// With more stops than this in a tile on average, looking for tiles that span none costs more than it saves.
const DENSE_STOPS_PER_TILE: f32 = 0.3;

/// A gradient, made ready for one panel.
pub struct PlacedGradient {
    /// An index into the scene's gradients.
    gradient: u32,
    /// From the panel's pixels to the space of the ramp.
    from_pixels: [f32; 6],
    kind: RampKind,
    is_opaque: bool,
    /// True if the stops are so close together that most tiles contain one.
    is_dense: bool,
}

impl PlacedGradient {
    /// One of the scene's gradients, for the panel whose first pixel is at `origin`.
    #[inline]
    pub fn new(scene: &Encoding, gradient: u32, ramp: &Ramp, origin: Point) -> Self {
        let stops = &scene.gradients[gradient as usize].stops;
        let is_opaque = !matches!(ramp.kind, RampKind::Cone(_)) && stops.iter().all(|stop| stop.color.a == 1.0);
        let from_pixels @ [a, b, c, d, ..] = ramp.coefficients(origin);
        let across_tile = match ramp.kind {
            RampKind::Linear => a.abs() + c.abs(),
            _ => 0.5 * (a.abs() + b.abs() + c.abs() + d.abs()),
        } * TILE as f32;
        let is_dense = across_tile * (stops.len() - 1) as f32 > DENSE_STOPS_PER_TILE;
        Self { gradient, from_pixels, kind: ramp.kind, is_opaque, is_dense }
    }
}

/// Writes a table for every 16 intervals between stops, with one in each lane: the start, 1 over the length, and a column
/// each of the colours at the start and at the end.
#[inline(always)]
fn write_tables<F: Format>(tables: &mut Vec<Block>, stops: &[Stop]) {
    let size = table_size(F::WORDS);
    let tables = at_least(tables, (stops.len() - 1).div_ceil(LANES) * size);
    // No offset is at or after the start of a lane that has no interval.
    tables[tables.len() - size] = Block([f32::NAN.to_bits(); LANES]);
    let mut from = F::words(&PaintColor::new(stops[0].color.to_array()));
    for (index, [start, end]) in stops.array_windows().enumerate() {
        let (table, lane) = (&mut tables[index / LANES * size..][..size], index % LANES);
        let to = F::words(&PaintColor::new(end.color.to_array()));
        table[0].0[lane] = start.offset.to_bits();
        table[1].0[lane] = (1.0 / (end.offset - start.offset).max(1e-20)).to_bits();
        for word in 0..F::WORDS {
            (table[2 + word].0[lane], table[2 + F::WORDS + word].0[lane]) = (from[word], to[word]);
        }
        from = to;
    }
}

/// Blocks in a table.
const fn table_size(words: usize) -> usize {
    2 + 2 * words
}

/// The offsets between two stops, or beyond the first or the last.
#[derive(Clone, Copy)]
struct Interval {
    start: f32,
    end: f32,
    scale: f32,
    from: PaintColor,
    to: PaintColor,
}

impl Interval {
    /// An empty interval.
    const NONE: Self = {
        let color = PaintColor { channels: [0.0; 4], bytes: 0 };
        Self { start: 0.0, end: 0.0, scale: 0.0, from: color, to: color }
    };

    /// The interval that ends at stop `next`.
    #[inline]
    fn new(stops: &[Stop], next: usize) -> Self {
        let (before, after) = (stops[..next].last(), stops.get(next));
        let (start, end) = (before.map_or(f32::MIN, |stop| stop.offset), after.map_or(f32::MAX, |stop| stop.offset));
        let (from, to) = (before.unwrap_or(&stops[0]).color, after.unwrap_or(&stops[stops.len() - 1]).color);
        Self {
            start,
            end,
            scale: 1.0 / (end - start).max(1e-20),
            from: PaintColor::new(from.to_array()),
            to: PaintColor::new(to.to_array()),
        }
    }

    #[inline]
    fn around(stops: &[Stop], offset: f32) -> Self {
        Self::new(stops, stops.partition_point(|stop| stop.offset <= offset))
    }

    #[inline(always)]
    fn holds<S: Simd>(&self, lowest: Floats<S>, highest: Floats<S>) -> bool {
        (lowest.simd_ge(self.start) & highest.simd_lt(self.end)).all_true()
    }
}

/// A gradient in one band.
pub struct GradientField<'a, S: Simd> {
    gradient: &'a Gradient,
    prepared: &'a PlacedGradient,
    /// The tables are written when a tile first contains a stop.
    tables: &'a mut Vec<Block>,
    has_tables: bool,
    /// Scratch for the offsets of one tile.
    offsets: &'a mut [Block; TILE],
    /// Each row's point in the ramp's space at x = 0.
    origin: Pairs<S>,
    /// The interval in which the last tile ended.
    interval: Interval,
}

impl<'a, S: Simd> GradientField<'a, S> {
    #[inline(always)]
    pub fn new(
        s: S,
        scene: &'a Encoding,
        prepared: &'a PlacedGradient,
        grid: BandPosition,
        tables: &'a mut Vec<Block>,
        offsets: &'a mut [Block; TILE],
    ) -> Self {
        let gradient = &scene.gradients[prepared.gradient as usize];
        let ([_, _, c, d, e, f], y) = (prepared.from_pixels, grid.row_centres(s));
        let origin = Pairs { x: y.mul_add(c, e), y: y.mul_add(d, f) };
        Self { gradient, prepared, tables, has_tables: false, offsets, origin, interval: Interval::NONE }
    }

    /// Writes the offsets of `count` columns from `x`. They are NaN outside a cone.
    #[inline(always)]
    fn write_offsets(&mut self, s: S, x: f32, count: usize) {
        let ([a, b, ..], offsets) = (self.prepared.from_pixels, &mut self.offsets[..count]);
        let (step, mut x) = (Pairs { x: splat(s, a), y: splat(s, b) }, splat(s, x));
        macro_rules! each_column {
            ($point:ident => $offset:expr) => {
                for offset in offsets.iter_mut() {
                    let $point = step.scale_add(x, self.origin);
                    offset.set_floats($offset);
                    x += 1.0;
                }
            };
        }
        match self.prepared.kind {
            RampKind::Linear => each_column!(point => point.x),
            // From the centre of one circle, which is the commonest radial gradient.
            RampKind::Nested(Circles { d: 0.0, r: 0.0, .. }) => each_column!(point => point.length_squared().sqrt()),
            RampKind::Nested(circles) => each_column!(point => nested_offset(&circles, point)),
            RampKind::Cone(circles) => each_column!(point => cone_offset(&circles, point)),
            RampKind::Conic => each_column!(point => turns(point)),
        }
        if self.gradient.spread != Spread::Pad {
            for offset in offsets {
                let t = offset.floats(s);
                offset.set_floats(match self.gradient.spread {
                    Spread::Reflect => (t * 0.5).round_ties_even().mul_add(-2.0, t).abs(),
                    _ => t - t.floor(),
                });
            }
        }
    }

    /// Whether all offsets from `lowest` to `highest` are in one interval, which then is `self.interval`.
    #[inline(always)]
    fn find_interval(&mut self, lowest: Floats<S>, highest: Floats<S>) -> bool {
        if !(self.interval.start..self.interval.end).contains(&lowest[0]) {
            self.interval = Interval::around(&self.gradient.stops, lowest[0]);
        }
        self.interval.holds(lowest, highest)
    }

    /// Writes the colours at the offsets, whatever they are. NaN is transparent.
    #[inline(always)]
    fn look_up_all<F: Format>(&mut self, s: S, out: &mut [F::Column]) {
        let stops = &self.gradient.stops[..];
        let is_cone = matches!(self.prepared.kind, RampKind::Cone(_));
        if stops.len() <= 3 && !is_cone {
            return look_up_from_middle::<S, F>(s, stops, self.offsets, out);
        }
        if !std::mem::replace(&mut self.has_tables, true) {
            write_tables::<F>(self.tables, stops);
        }
        if stops.len() > FEW_INTERVALS + 1 || is_cone {
            for (column, t) in out.iter_mut().zip(self.offsets.iter()) {
                F::store(self.search::<F>(t.floats(s)), column);
            }
            return;
        }
        let (table, inner_stops) = (&self.tables[..table_size(F::WORDS)], &stops[1..stops.len() - 1]);
        for (column, t) in out.iter_mut().zip(self.offsets.iter()) {
            let (t, mut lane) = (t.floats(s), Ints::splat(s, 0));
            for stop in inner_stops {
                lane = t.simd_ge(stop.offset).select(lane + 1, lane);
            }
            F::store(interpolate::<S, F, true>(table, lane, t), column);
        }
    }

    /// The colours at any offsets, among any number of stops.
    #[inline(always)]
    fn search<F: Format>(&self, t: Floats<S>) -> F::Pixels<S> {
        let (s, stops, size) = (t.simd, &self.gradient.stops[..], table_size(F::WORDS));
        let inner_stops = &stops[1..stops.len() - 1];
        let mut unknown = !t.is_nan();
        let mut colors = F::Column::zeroed();
        while unknown.any_true() {
            // The table of one pixel nearly always serves its neighbours too.
            let offset = t.to_array()[unknown.to_bitmask().trailing_zeros() as usize % LANES];
            let index = inner_stops.partition_point(|stop| stop.offset <= offset) / LANES;
            let table = &self.tables[index * size..][..size];
            let start = if index == 0 { f32::NEG_INFINITY } else { stops[index * LANES].offset };
            let end = inner_stops.get((index + 1) * LANES - 1).map_or(f32::NAN, |stop| stop.offset);
            let is_here = unknown & t.simd_ge(start) & !t.simd_ge(end);
            let mut lane = Ints::splat(s, 0);
            for step in [8, 4, 2, 1] {
                lane = t.simd_ge(permute(table[0].floats(s), lane | step)).select(lane | step, lane);
            }
            let mut found = F::Column::zeroed();
            F::store(interpolate::<S, F, false>(table, lane, t), &mut found);
            for (to, from) in colors.as_mut().iter_mut().zip(found.as_ref()) {
                to.set_words(is_here.select(from.words(s), to.words(s)));
            }
            unknown &= !is_here;
        }
        F::load(s, &colors)
    }
}

/// Writes the colours at `offsets` among two or three stops, which need no table: each pixel lies between the second stop
/// and one end.
#[inline(always)]
fn look_up_from_middle<S: Simd, F: Format>(s: S, stops: &[Stop], offsets: &[Block; TILE], out: &mut [F::Column]) {
    let middle = stops[1].offset;
    let middle_color = F::splat(s, &PaintColor::new(stops[1].color.to_array()));
    let first = F::words(&PaintColor::new(stops[0].color.to_array()));
    let last = F::words(&PaintColor::new(stops[stops.len() - 1].color.to_array()));
    let (backwards, forwards) = (splat(s, -1.0 / middle.max(1e-20)), splat(s, 1.0 / (1.0 - middle).max(1e-20)));
    for (column, t) in out.iter_mut().zip(offsets) {
        let from_middle = t.floats(s) - middle;
        let (is_past, mut end) = (from_middle.simd_ge(0.0), F::Column::zeroed());
        for (word, block) in end.as_mut().iter_mut().enumerate() {
            block.set_words(is_past.select(Words::splat(s, last[word]), Words::splat(s, first[word])));
        }
        let along = (from_middle * is_past.select(forwards, backwards)).min_precise(1.0);
        F::store(F::lerp(middle_color, F::load(s, &end), F::weight(along, 1.0, 0.0)), column);
    }
}

/// The colours at offsets `t`, each in the interval that has this `lane` of `table`. `FEW` says that all are below 8.
#[inline(always)]
fn interpolate<S: Simd, F: Format, const FEW: bool>(table: &[Block], lane: Ints<S>, t: Floats<S>) -> F::Pixels<S> {
    let (s, mut from, mut to) = (t.simd, F::Column::zeroed(), F::Column::zeroed());
    for word in 0..F::WORDS {
        from.as_mut()[word].set_floats(pick::<S, FEW>(&table[2 + word], lane));
        to.as_mut()[word].set_floats(pick::<S, FEW>(&table[2 + F::WORDS + word], lane));
    }
    let along = (t - pick::<S, FEW>(&table[0], lane)) * pick::<S, FEW>(&table[1], lane);
    F::lerp(F::load(s, &from), F::load(s, &to), F::weight(along.max_precise(0.0).min(1.0), 1.0, 0.0))
}

#[inline(always)]
fn pick<S: Simd, const FEW: bool>(block: &Block, lane: Ints<S>) -> Floats<S> {
    if FEW { permute_low(block.floats(lane.simd), lane) } else { permute(block.floats(lane.simd), lane) }
}

impl<S: Simd, F: Format> ColorField<S, F> for GradientField<'_, S> {
    #[inline(always)]
    fn alpha(&self) -> Alpha {
        if self.prepared.is_opaque { Alpha::Opaque } else { Alpha::Straight }
    }

    #[inline(always)]
    fn sample(&mut self, s: S, x: f32, out: &mut [F::Column]) -> Option<F::Pixels<S>> {
        let PlacedGradient { kind, is_dense, from_pixels: [step, ..], .. } = *self.prepared;
        let is_affine = matches!(kind, RampKind::Linear) && self.gradient.spread == Spread::Pad;
        let is_flat = is_affine && step == 0.0;
        if is_affine && !is_flat && !is_dense {
            // The ends of the tile bound all its offsets.
            let first = splat(s, x).mul_add(step, self.origin.x);
            let last = splat(s, x + (out.len() - 1) as i32 as f32).mul_add(step, self.origin.x);
            if self.find_interval(first.min(last), first.max(last)) {
                let Interval { start, scale, from, to, .. } = self.interval;
                if from.channels == to.channels {
                    return Some(F::splat(s, &from));
                }
                let (from, to, mut along) = (F::splat(s, &from), F::splat(s, &to), (first - start) * scale);
                for column in out {
                    F::store(F::lerp(from, to, F::weight(along.min(1.0), 1.0, 0.0)), column);
                    along += step * scale;
                }
                return None;
            }
        }

        let count = if is_flat { 1 } else { out.len() };
        self.write_offsets(s, x, count);
        if !is_affine && !is_dense && !matches!(kind, RampKind::Cone(_)) {
            let (mut lowest, mut highest) = (splat(s, f32::INFINITY), splat(s, f32::NEG_INFINITY));
            for t in &self.offsets[..count] {
                (lowest, highest) = (lowest.min(t.floats(s)), highest.max(t.floats(s)));
            }
            if self.find_interval(lowest, highest) {
                let Interval { start, scale, from, to, .. } = self.interval;
                if from.channels == to.channels {
                    return Some(F::splat(s, &from));
                }
                let (from, to) = (F::splat(s, &from), F::splat(s, &to));
                for (column, t) in out.iter_mut().zip(self.offsets.iter()) {
                    F::store(F::lerp(from, to, F::weight((t.floats(s) - start) * scale, 1.0, 0.0)), column);
                }
                return None;
            }
        }
        self.look_up_all::<F>(s, &mut out[..count]);
        if is_flat { Some(F::load(s, &out[0])) } else { None }
    }
}

/// The angle of `point` from the x axis towards the y axis, from 0 to just below 1 turn, to within 2e-6.
#[inline(always)]
fn turns<S: Simd>(point: Pairs<S>) -> Floats<S> {
    let (x, y) = (point.x.abs(), point.y.abs());
    let ratio = x.min(y) / x.max(y).max(1e-30);
    // Abramowitz and Stegun's arc tangent (4.4.47).
    let square = ratio * ratio;
    let series = square.mul_add(0.020_835_1, -0.085_133).mul_add(square, 0.180_141).mul_add(square, -0.330_299_5);
    let octant = series.mul_add(square, 0.999_866) * ratio * (1.0 / std::f32::consts::TAU);
    let quadrant = y.simd_gt(x).select(-octant + 0.25, octant);
    let half = point.x.simd_lt(0.0).select(-quadrant + 0.5, quadrant);
    point.y.simd_lt(0.0).select(-half + 1.0, half).min(1.0 - f32::EPSILON)
}

/// The term `b` of [`Circles`], and the root of the discriminant, which is NaN outside a cone.
#[inline(always)]
fn terms<S: Simd>(&Circles { d, r, dr, a }: &Circles, Pairs { x, y }: Pairs<S>) -> (Floats<S>, Floats<S>) {
    let reach = x.mul_add(dr, r * d);
    (x.mul_add(d, r * dr), reach.mul_sub(reach, y * y * a).sqrt())
}

#[inline(always)]
fn nested_offset<S: Simd>(circles: &Circles, point: Pairs<S>) -> Floats<S> {
    let ((b, root), inverse) = (terms(circles, point), 1.0 / circles.a);
    root.mul_add(inverse.copysign(circles.dr), b * inverse)
}

#[inline(always)]
fn cone_offset<S: Simd>(circles: &Circles, point: Pairs<S>) -> Floats<S> {
    // This form of the roots does not cancel, and still gives one of them when `a` is zero.
    let (b, root) = terms(circles, point);
    let (q, c) = (b + root.copysign(b), point.length_squared() - circles.r * circles.r);
    let (one, other, none) = (q / circles.a, c / q, splat(b.simd, f32::NAN));
    let has_radius =
        [one.mul_add(circles.dr, circles.r).simd_ge(0.0), other.mul_add(circles.dr, circles.r).simd_ge(0.0)];
    (has_radius[0] & one.is_finite())
        .select(one, none)
        .max_precise((has_radius[1] & other.is_finite()).select(other, none))
}
