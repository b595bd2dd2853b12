//! The colours of gradients.
//!
//! There is no table of colours to build and no gather. A tile usually lies between two neighbouring stops, and is then
//! a plain interpolation; elsewhere each pixel finds its stops by a permute, with one interval in each lane.

use super::format::{Format, Swatch, each_channel};
use super::plane::TILE;
use super::shade::{Alpha, Field, Grid};
use crate::ramp::{Circles, Ramp, RampKind};
use crate::simd::*;
use drypoint_scene::{Gradient, Spread, Stop};

/// A gradient, made ready for one view.
pub struct Prepared {
    ramp: Ramp,
    alpha: Alpha,
    /// For up to 16 intervals between stops: the start, 1 over the length, and the 8-bit colours at both ends.
    starts: Block,
    scales: Block,
    from: Block,
    to: Block,
}

impl Prepared {
    pub fn new(gradient: &Gradient, ramp: Ramp) -> Self {
        let is_opaque =
            !matches!(ramp.kind, RampKind::Cone(_)) && gradient.stops.iter().all(|stop| stop.color.a == 1.0);
        let [mut starts, mut scales, mut from, mut to] = [Block::default(); 4];
        for lane in 0..LANES.min(gradient.stops.len() - 1) {
            let interval = Interval::new(&gradient.stops, lane + 1);
            (starts.0[lane], scales.0[lane]) = (interval.start.to_bits(), interval.scale.to_bits());
            (from.0[lane], to.0[lane]) = (interval.from.bytes, interval.to.bytes);
        }
        Self { ramp, alpha: if is_opaque { Alpha::Opaque } else { Alpha::Straight }, starts, scales, from, to }
    }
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
    /// Each row's point in the ramp's space at x = 0.
    origin: Pairs<S>,
    /// The interval in which the last tile ended.
    interval: Interval,
}

impl<'a, S: Simd> GradientField<'a, S> {
    #[inline(always)]
    pub fn new(s: S, gradient: &'a Gradient, prepared: &'a Prepared, grid: Grid) -> Self {
        let ([_, _, c, d, e, f], y) = (prepared.ramp.from_pixels, grid.row_centres(s));
        let origin = Pairs { x: y.mul_add(c, e), y: y.mul_add(d, f) };
        Self { gradient, prepared, origin, interval: Interval::new(&gradient.stops, 1) }
    }

    /// Writes the offsets of the columns from `x`. They are NaN outside a cone.
    #[inline(always)]
    fn offsets(&self, s: S, x: f32, offsets: &mut [Floats<S>]) {
        let [a, b, ..] = self.prepared.ramp.from_pixels;
        let (step, mut x) = (Pairs { x: splat(s, a), y: splat(s, b) }, splat(s, x));
        macro_rules! each_column {
            ($point:ident => $offset:expr) => {
                for offset in offsets.iter_mut() {
                    let $point = step.scale_add(x, self.origin);
                    (*offset, x) = ($offset, x + 1.0);
                }
            };
        }
        match &self.prepared.ramp.kind {
            RampKind::Linear => each_column!(point => point.x),
            RampKind::Nested(circles) => each_column!(point => nested_offset(circles, point)),
            RampKind::Cone(circles) => each_column!(point => cone_offset(circles, point)),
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

    /// The colours at any offsets.
    #[inline(always)]
    fn look_up<F: Format>(&self, t: Floats<S>) -> F::Pixels<S> {
        let (s, table, stops) = (t.simd, self.prepared, &self.gradient.stops[..]);
        if F::WORDS > 1 || stops.len() > LANES + 1 {
            let colors = search(stops, t.to_array());
            return F::from_channels(each_channel!(i => Floats::load_array(s, colors[i])));
        }
        let mut index = Ints::splat(s, 0);
        for stop in &stops[1..stops.len() - 1] {
            index = t.simd_ge(stop.offset).select(index + 1, index);
        }
        let along = (t - permute(table.starts.floats(s), index)) * permute(table.scales.floats(s), index);
        let is_inside = !t.is_nan();
        let from = is_inside.select(permute(table.from.floats(s), index), splat(s, 0.0));
        let along = along.max_precise(0.0).min(1.0);
        let to = permute(table.to.floats(s), index);
        F::lerp(F::from_bytes(from.bitcast()), F::from_bytes(to.bitcast()), F::weight(along, 1.0, 0.0))
    }
}

impl<S: Simd, F: Format> Field<S, F> for GradientField<'_, S> {
    #[inline(always)]
    fn alpha(&self) -> Alpha {
        self.prepared.alpha
    }

    #[inline(always)]
    fn sample(&mut self, s: S, x: f32, out: &mut [F::Column]) -> Option<F::Pixels<S>> {
        let kind = &self.prepared.ramp.kind;
        let is_affine = matches!(kind, RampKind::Linear) && self.gradient.spread == Spread::Pad;
        if is_affine {
            // The ends of the tile bound all its offsets.
            let step = self.prepared.ramp.from_pixels[0];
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
                    F::store(F::lerp(from, to, F::weight(along, 1.0 - 1e-5, 0.0)), column);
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

/// The terms `b` and `c` of [`Circles`].
#[inline(always)]
fn terms<S: Simd>(circles: &Circles, point: Pairs<S>) -> (Floats<S>, Floats<S>) {
    let b = point.x.mul_add(circles.d[0], point.y.mul_add(circles.d[1], circles.r * circles.dr));
    (b, point.x.mul_add(point.x, point.y.mul_sub(point.y, circles.r * circles.r)))
}

#[inline(always)]
fn nested_offset<S: Simd>(circles: &Circles, point: Pairs<S>) -> Floats<S> {
    let ((b, c), inverse) = (terms(circles, point), 1.0 / circles.a);
    let root = b.mul_sub(b, c * circles.a).abs().sqrt();
    root.mul_add(inverse.copysign(circles.dr), b * inverse)
}

#[inline(always)]
fn cone_offset<S: Simd>(circles: &Circles, point: Pairs<S>) -> Floats<S> {
    // This form of the roots does not cancel, and still gives one of them when `a` is zero.
    let (b, c) = terms(circles, point);
    let q = b + b.mul_sub(b, c * circles.a).sqrt().copysign(b);
    let (one, other, none) = (q / circles.a, c / q, splat(b.simd, f32::NAN));
    let has_radius =
        [one.mul_add(circles.dr, circles.r).simd_ge(0.0), other.mul_add(circles.dr, circles.r).simd_ge(0.0)];
    (has_radius[0] & one.is_finite())
        .select(one, none)
        .max_precise((has_radius[1] & other.is_finite()).select(other, none))
}

/// The channels at each offset, in full precision and among any number of stops. NaN is transparent.
#[inline(never)]
fn search(stops: &[Stop], offsets: [f32; LANES]) -> [[f32; LANES]; 4] {
    let mut channels = [[0.0; LANES]; 4];
    for (lane, t) in offsets.into_iter().enumerate().filter(|(_, t)| !t.is_nan()) {
        let next = stops.partition_point(|stop| stop.offset <= t);
        let (before, after) = (stops[next.max(1) - 1], stops[next.min(stops.len() - 1)]);
        let along =
            if after.offset > before.offset { (t - before.offset) / (after.offset - before.offset) } else { 0.0 };
        for ((channel, from), to) in channels.iter_mut().zip(before.color.to_array()).zip(after.color.to_array()) {
            channel[lane] = from + (to - from) * along;
        }
    }
    channels
}
