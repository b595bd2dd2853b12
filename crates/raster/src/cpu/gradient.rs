//! The colours of gradients.
//!
//! There is no table of colours to build and no gather. A tile usually lies between two neighbouring stops, and is then
//! a plain interpolation; elsewhere each pixel finds its stops by a permute, with one interval in each lane.

use super::format::{Float, Format, Swatch, Unorm8};
use super::plane::TILE;
use super::shade::{Alpha, Field, Grid};
use crate::plan::ramp::{Circles, Ramp, RampKind};
use crate::simd::*;
use bytemuck::Zeroable;
use drypoint_scene::encoding::Encoding;
use drypoint_scene::{Gradient, Spread, Stop};
use kurbo::Point;

/// Comparing with each of this many stops is as fast as a search.
const FEW_STOPS: usize = 10;

/// A gradient, made ready for one panel.
struct Prepared {
    /// An index into the scene's gradients.
    gradient: u32,
    /// From the panel's pixels to the space of the ramp.
    from_pixels: [f32; 6],
    kind: RampKind,
    alpha: Alpha,
    /// The index of its first table, in either format.
    first_table: usize,
}

/// The gradients of one chunk.
#[derive(Default)]
pub struct Gradients {
    prepared: Vec<Prepared>,
    table_count: usize,
    /// For every 16 intervals between stops, one in each lane: the start, 1 over the length, and a column each of the
    /// colours at the start and at the end. Only the formats that some band is blended in have their tables.
    byte_tables: Vec<Block>,
    float_tables: Vec<Block>,
}

impl Gradients {
    pub fn clear(&mut self) {
        self.prepared.clear();
        self.table_count = 0;
        self.byte_tables.clear();
        self.float_tables.clear();
    }

    /// The most memory that `gradient` can take.
    pub fn bytes_for(gradient: &Gradient) -> usize {
        let blocks = table_size(Unorm8::WORDS) + table_size(Float::WORDS);
        size_of::<Prepared>() + gradient.stops.len().div_ceil(LANES) * blocks * size_of::<Block>()
    }

    /// Adds one of the scene's gradients for the panel whose first pixel is at `origin`, and returns its index.
    pub fn push(&mut self, scene: &Encoding, gradient: u32, ramp: &Ramp, origin: Point, is_8_bit: bool) -> u32 {
        let stops = &scene.gradients[gradient as usize].stops[..];
        if is_8_bit {
            push_tables::<Unorm8>(&mut self.byte_tables, stops);
        } else {
            push_tables::<Float>(&mut self.float_tables, stops);
        }
        let is_opaque = !matches!(ramp.kind, RampKind::Cone(_)) && stops.iter().all(|stop| stop.color.a == 1.0);
        self.prepared.push(Prepared {
            gradient,
            from_pixels: ramp.coefficients(origin),
            kind: ramp.kind,
            alpha: if is_opaque { Alpha::Opaque } else { Alpha::Straight },
            first_table: self.table_count,
        });
        self.table_count += (stops.len() - 1).div_ceil(LANES);
        self.prepared.len() as u32 - 1
    }

    /// Lets gradients that were added for an 8-bit surface be blended in floats too.
    pub fn add_float_tables(&mut self, scene: &Encoding) {
        for prepared in &self.prepared {
            push_tables::<Float>(&mut self.float_tables, &scene.gradients[prepared.gradient as usize].stops);
        }
    }
}

fn push_tables<F: Format>(tables: &mut Vec<Block>, stops: &[Stop]) {
    for next in (1..stops.len()).step_by(LANES) {
        let at = tables.len();
        tables.resize(at + table_size(F::WORDS), Block([f32::NAN.to_bits(); LANES]));
        let table = &mut tables[at..];
        for lane in 0..LANES.min(stops.len() - next) {
            let Interval { start, scale, from, to, .. } = Interval::new(stops, next + lane);
            (table[0].0[lane], table[1].0[lane]) = (start.to_bits(), scale.to_bits());
            for word in 0..F::WORDS {
                let bits = |color: &Swatch| if F::WORDS == 1 { color.bytes } else { color.channels[word].to_bits() };
                (table[2 + word].0[lane], table[2 + F::WORDS + word].0[lane]) = (bits(&from), bits(&to));
            }
        }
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
    from: Swatch,
    to: Swatch,
}

impl Interval {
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
            from: Swatch::new(from.to_array()),
            to: Swatch::new(to.to_array()),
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
    prepared: &'a Prepared,
    tables: &'a [Block],
    /// Each row's point in the ramp's space at x = 0.
    origin: Pairs<S>,
    /// The interval in which the last tile ended.
    interval: Interval,
}

impl<'a, S: Simd> GradientField<'a, S> {
    #[inline(always)]
    pub fn new<F: Format>(s: S, scene: &'a Encoding, gradients: &'a Gradients, index: u32, grid: Grid) -> Self {
        let prepared = &gradients.prepared[index as usize];
        let gradient = &scene.gradients[prepared.gradient as usize];
        let tables = if F::WORDS == Unorm8::WORDS { &gradients.byte_tables } else { &gradients.float_tables };
        let ([_, _, c, d, e, f], y) = (prepared.from_pixels, grid.row_centres(s));
        let origin = Pairs { x: y.mul_add(c, e), y: y.mul_add(d, f) };
        Self {
            gradient,
            prepared,
            tables: &tables[prepared.first_table * table_size(F::WORDS)..],
            origin,
            interval: Interval::new(&gradient.stops, 1),
        }
    }

    /// Writes the offsets of the columns from `x`. They are NaN outside a cone.
    #[inline(always)]
    fn offsets(&self, s: S, x: f32, offsets: &mut [Floats<S>]) {
        let [a, b, ..] = self.prepared.from_pixels;
        let (step, mut x) = (Pairs { x: splat(s, a), y: splat(s, b) }, splat(s, x));
        macro_rules! each_column {
            ($point:ident => $offset:expr) => {
                for offset in offsets.iter_mut() {
                    let $point = step.scale_add(x, self.origin);
                    (*offset, x) = ($offset, x + 1.0);
                }
            };
        }
        match &self.prepared.kind {
            RampKind::Linear => each_column!(point => point.x),
            RampKind::Nested(circles) => each_column!(point => nested_offset(circles, point)),
            RampKind::Cone(circles) => each_column!(point => cone_offset(circles, point)),
            RampKind::Conic => each_column!(point => turns(point)),
        }
        match self.gradient.spread {
            Spread::Pad => {}
            Spread::Repeat => offsets.iter_mut().for_each(|t| *t -= t.floor()),
            Spread::Reflect => {
                offsets.iter_mut().for_each(|t| *t = (*t * 0.5).round_ties_even().mul_add(-2.0, *t).abs())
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

    /// The colours at any offsets. NaN is transparent.
    #[inline(always)]
    fn look_up<F: Format>(&self, t: Floats<S>) -> F::Pixels<S> {
        let (s, stops, size) = (t.simd, &self.gradient.stops[..], table_size(F::WORDS));
        let inner_stops = &stops[1..stops.len() - 1];
        let mut unknown = !t.is_nan();
        if inner_stops.len() < FEW_STOPS && unknown.all_true() {
            let mut lane = Ints::splat(s, 0);
            for stop in inner_stops {
                lane = t.simd_ge(stop.offset).select(lane + 1, lane);
            }
            return interpolate::<S, F>(&self.tables[..size], lane, t);
        }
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
            F::store(interpolate::<S, F>(table, lane, t), &mut found);
            for (to, from) in colors.as_mut().iter_mut().zip(found.as_ref()) {
                to.set_words(is_here.select(from.words(s), to.words(s)));
            }
            unknown &= !is_here;
        }
        F::load(s, &colors)
    }
}

/// The colours at offsets `t`, each in the interval that has this `lane` of `table`.
#[inline(always)]
fn interpolate<S: Simd, F: Format>(table: &[Block], lane: Ints<S>, t: Floats<S>) -> F::Pixels<S> {
    let (s, mut from, mut to) = (t.simd, F::Column::zeroed(), F::Column::zeroed());
    for word in 0..F::WORDS {
        from.as_mut()[word].set_floats(permute(table[2 + word].floats(s), lane));
        to.as_mut()[word].set_floats(permute(table[2 + F::WORDS + word].floats(s), lane));
    }
    let along = (t - permute(table[0].floats(s), lane)) * permute(table[1].floats(s), lane);
    F::lerp(F::load(s, &from), F::load(s, &to), F::weight(along.max(0.0).min(1.0), 1.0, 0.0))
}

impl<S: Simd, F: Format> Field<S, F> for GradientField<'_, S> {
    #[inline(always)]
    fn alpha(&self) -> Alpha {
        self.prepared.alpha
    }

    #[inline(always)]
    fn sample(&mut self, s: S, x: f32, out: &mut [F::Column]) -> Option<F::Pixels<S>> {
        let kind = &self.prepared.kind;
        let is_affine = matches!(kind, RampKind::Linear) && self.gradient.spread == Spread::Pad;
        if is_affine {
            // The ends of the tile bound all its offsets.
            let step = self.prepared.from_pixels[0];
            let first = splat(s, x).mul_add(step, self.origin.x);
            let last = splat(s, x + (out.len() - 1) as i32 as f32).mul_add(step, self.origin.x);
            if step == 0.0 {
                return Some(self.look_up::<F>(first));
            }
            if self.find_interval(first.min(last), first.max(last)) {
                let Interval { start, scale, from, to, .. } = &self.interval;
                if from.channels == to.channels {
                    return Some(F::splat(s, from));
                }
                let (from, to, mut along) = (F::splat(s, from), F::splat(s, to), (first - *start) * *scale);
                for column in out {
                    F::store(F::lerp(from, to, F::weight(along.min(1.0), 1.0, 0.0)), column);
                    along += step * scale;
                }
                return None;
            }
        }

        let offsets = &mut [splat(s, 0.0); TILE][..out.len()];
        self.offsets(s, x, offsets);
        if !is_affine && !matches!(kind, RampKind::Cone(_)) {
            let (mut lowest, mut highest) = (offsets[0], offsets[0]);
            for &t in offsets.iter() {
                (lowest, highest) = (lowest.min(t), highest.max(t));
            }
            if self.find_interval(lowest, highest) {
                let Interval { start, scale, from, to, .. } = &self.interval;
                if from.channels == to.channels {
                    return Some(F::splat(s, from));
                }
                let (from, to) = (F::splat(s, from), F::splat(s, to));
                for (column, &t) in out.iter_mut().zip(offsets.iter()) {
                    F::store(F::lerp(from, to, F::weight((t - *start) * *scale, 1.0, 0.0)), column);
                }
                return None;
            }
        }
        for (column, &t) in out.iter_mut().zip(offsets.iter()) {
            F::store(self.look_up::<F>(t), column);
        }
        None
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
