//! Flattens curves into lines, in equal steps of the parameter.
//!
//! With `n` steps a chord strays from its curve by at most `e = max|P''| / (8 n²)` (Wang's bound), always to the inside
//! of the bend. Moving each inner point outwards by `2e / 3` makes the lines between them enclose the same area as
//! the curve, and leaves an error of `0.7 e` at most, in the first and the last step.

use super::queue::Queue;
use super::stroke::{CentreLine, pack_direction, rule};
use crate::Error;
use crate::budget::Meter;
use crate::simd::*;
use drypoint_scene::encoding::Verb;

/// The ratio of the error with the points moved outwards to the error with the points on the curve.
pub const ERROR_SHARE: f32 = 0.7;
const MAX_STEPS: f32 = 4096.0;
/// A segment smaller than this many pixels has a direction that is too unreliable to stroke.
const TINY: f32 = 1.0 / 512.0;

/// Sixteen segments as cubics in `u = 1 - t`, so that `u = 0` is exactly the end: `end + u (a + u (b + u c))`.
struct Cubics<S: Simd> {
    degree: Ints<S>,
    end: Pairs<S>,
    a: Pairs<S>,
    b: Pairs<S>,
    c: Pairs<S>,
}

impl<S: Simd> Cubics<S> {
    #[inline(always)]
    fn load(s: S, queue: &Queue, at: usize) -> Self {
        let records = queue.points[at..at + LANES].as_flattened();
        let mut vectors = [splat(s, 0.0); 8];
        for (i, vector) in vectors.iter_mut().enumerate() {
            *vector = load(s, records, i * LANES);
        }
        let [x0, y0, x1, y1, x2, y2, x3, y3] = unzip(unzip(unzip(vectors)));
        let (p0, p1) = (Pairs { x: x0, y: y0 }, Pairs { x: x1, y: y1 });
        let (p2, p3) = (Pairs { x: x2, y: y2 }, Pairs { x: x3, y: y3 });
        let degree = Ints::from_slice(s, &queue.degrees[at..at + LANES]);
        let (is_quad, is_cubic) = (degree.simd_eq(Verb::Quad as i32), degree.simd_eq(Verb::Cubic as i32));
        let (d0, d1, d2, zero) = (p0 - p1, p1 - p2, p2 - p3, Pairs::zero(s));
        Self {
            degree,
            end: p3.or(is_cubic, p2.or(is_quad, p1)),
            a: d2.scale(3.0).or(is_cubic, (d1 + d1).or(is_quad, d0)),
            b: (d1 - d2).scale(3.0).or(is_cubic, (d0 - d1).or(is_quad, zero)),
            c: ((d0 - d1) - (d1 - d2)).or(is_cubic, zero),
        }
    }

    /// The vector from the end to the start.
    #[inline(always)]
    fn chord(&self) -> Pairs<S> {
        self.a + self.b + self.c
    }

    /// The derivative by `u` at the start; `a` is that at the end.
    #[inline(always)]
    fn start_derivative(&self) -> Pairs<S> {
        self.c.scale_add(3.0, self.b.scale_add(2.0, self.a))
    }

    /// Half the second derivative at the start; `b` is that at the end.
    #[inline(always)]
    fn start_bend(&self) -> Pairs<S> {
        self.c.scale_add(3.0, self.b)
    }

    /// The square of the steps that each segment needs, before rounding; 0 if its chord will do.
    #[inline(always)]
    fn steps_squared(&self, tolerance: f32) -> Floats<S> {
        let bend = self.b.length_squared().max(self.start_bend().length_squared()).sqrt();
        // The curve less its chord is `-u (1 - u) (b + (1 + u) c)`. Only the part across the chord counts, as long as
        // the control points lie between the ends; many curves are straight lines drawn at an uneven speed.
        let (chord, near) = (self.chord(), self.b + self.c);
        let (across, length) = (chord.cross(near).abs().max(chord.cross(near + self.c).abs()), chord.length_squared());
        let (along_start, along_end) = (chord.dot(self.start_derivative()), chord.dot(self.a));
        let is_between =
            along_start.min(along_end).simd_ge(length * -1e-4) & along_start.max(along_end).simd_le(length * 3.0);
        let is_straight = is_between & (across * across).simd_lt(length * (tolerance * tolerance * 4.0));
        let is_flat = is_straight | bend.simd_le(2.0 * tolerance);
        is_flat.select(splat(bend.simd, 0.0), (bend * (0.25 * ERROR_SHARE / tolerance)).max(2.0))
    }

    /// The segments whose inner points are moved outwards for steps of `du`: by `du² / 12` of the second derivative.
    #[inline(always)]
    fn moved_outwards(&self, du: Floats<S>) -> Self {
        let factor = du * du * (-1.0 / 6.0);
        Self { end: self.b.scale_add(factor, self.end), a: self.c.scale_add(factor * 3.0, self.a), ..*self }
    }

    #[inline(always)]
    fn at(&self, segment: Ints<S>, u: Floats<S>) -> Pairs<S> {
        let inner = self.c.permute(segment).scale_add(u, self.b.permute(segment));
        inner.scale_add(u, self.a.permute(segment)).scale_add(u, self.end.permute(segment))
    }
}

#[inline(always)]
fn whole_steps<S: Simd>(steps_squared: Floats<S>) -> Floats<S> {
    // The precise form turns NaN into the bound.
    steps_squared.sqrt().ceil().max_precise(1.0).min(MAX_STEPS)
}

/// Records where each of 16 segments puts its points.
#[inline(always)]
fn allot<S: Simd>(counts: Ints<S>, offsets: &mut [i32], first_point: usize) -> Expand<S> {
    let expand = Expand::new(counts);
    (expand.ends + first_point as i32).store_slice(&mut offsets[..LANES]);
    expand
}

/// Appends the points of the queued fills to `out`, and empties the queue.
#[simd]
#[inline(never)]
pub fn flatten_fills<S: Simd>(
    s: S,
    queue: &mut Queue,
    tolerance: f32,
    out: &mut Arrays<2>,
    meter: &mut Meter<'_>,
) -> Result<(), Error> {
    let len = std::mem::take(&mut queue.len);
    at_least(&mut queue.offsets, len + LANES + 1)[0] = out.len as i32;
    for at in (0..len).step_by(LANES) {
        let cubics = Cubics::load(s, queue, at);
        let is_curve = cubics.degree.simd_gt(Verb::Line as i32);
        let steps = if is_curve.any_true() { whole_steps(cubics.steps_squared(tolerance)) } else { splat(s, 1.0) };
        // Most contours end where they began, which leaves the closing line with no length.
        let is_void = cubics.degree.simd_eq(Verb::Line as i32) & cubics.a.size().simd_eq(0.0);
        let counts = (first_lanes(s, len - at) & !is_void).select(steps.to_int(), Ints::splat(s, 0));
        let first = out.len;
        let expand = allot(counts, &mut queue.offsets[at + 1..], first);
        meter.add(expand.total * size_of::<[f32; 2]>())?;
        let mut arrays = out.try_reserve(expand.total)?;
        if counts.simd_eq(1).all_true() {
            store(&mut arrays, first, [cubics.end.x, cubics.end.y]);
        } else {
            let du = steps.recip();
            let moved = cubics.moved_outwards(du);
            for child in (0..expand.total).step_by(LANES) {
                let (segment, later) = expand.children(child);
                let inner = moved.at(segment, later * permute(du, segment));
                let point = cubics.end.permute(segment).or(later.simd_eq(0.0), inner);
                store(&mut arrays, first + child, [point.x, point.y]);
            }
        }
        out.len += expand.total;
    }
    Ok(())
}

/// The data that the stroker needs about the ends of 16 curves.
struct Ends<S: Simd> {
    steps: Floats<S>,
    /// The tangents at the start and at the end, packed; 0 for a line.
    opening: Floats<S>,
    closing: Floats<S>,
    /// 1 where the curve turns too fast at that end for the pen to follow within one step, else 0. The end is then
    /// given twice, and the edge of no length between the two carries the tangent.
    start_hook: Floats<S>,
    end_hook: Floats<S>,
}

impl<S: Simd> Ends<S> {
    #[inline(always)]
    fn new(cubics: &Cubics<S>, is_curve: Flags<S>, radius: Floats<S>, tolerance: f32) -> Self {
        let (zero, one) = (splat(radius.simd, 0.0), splat(radius.simd, 1.0));
        let (chord, start, bend) = (-cubics.chord(), -cubics.start_derivative(), cubics.start_bend());
        // Where a control point lies on its end, the next one gives the tangent.
        let noise = chord.size().mul_add(1e-4, 4.0 * TINY);
        let opening = unit(start.or(start.size().simd_gt(noise), bend.or(bend.size().simd_gt(noise), chord)));
        let closing = (-cubics.b).or(cubics.b.size().simd_gt(noise), chord);
        let closing = unit((-cubics.a).or(cubics.a.size().simd_gt(noise), closing));

        // The rim of the pen bends too: by `r θ² / 8` over a turn of θ, where `θ² / 8` is about `1 - cos(θ / 2)`.
        let chord = unit(chord);
        let turn = one - opening.dot(chord).min(closing.dot(chord));
        let steps = whole_steps(turn.mul_add(radius * (1.0 / tolerance), cubics.steps_squared(tolerance)));
        let steps = is_curve.select(steps, one);

        let du = steps.recip();
        let first_step = cubics.c.scale_add(-du, bend).scale_add(du, start).scale(du);
        let last_step = cubics.c.scale_add(du, cubics.b).scale_add(du, cubics.a).scale(-du);
        Self {
            steps,
            opening: is_curve.select(pack_direction(opening), zero),
            closing: is_curve.select(pack_direction(closing), zero),
            start_hook: (is_curve & is_hook(opening, first_step, radius, tolerance)).select(one, zero),
            end_hook: (is_curve & is_hook(closing, last_step, radius, tolerance)).select(one, zero),
        }
    }
}

/// Whether the pen, in turning from `tangent` to `step`, leaves the tolerance on the outside or goes backwards inside.
#[inline(always)]
fn is_hook<S: Simd>(tangent: Pairs<S>, step: Pairs<S>, radius: Floats<S>, tolerance: f32) -> Flags<S> {
    let length = step.length_squared().sqrt();
    (radius * (length - tangent.dot(step))).simd_gt(length * tolerance)
        | (radius * tangent.cross(step).abs()).simd_gt(length * length.mul_add(0.5, tolerance))
}

/// `vector` at length 1, or at length 0 if it has none.
#[inline(always)]
fn unit<S: Simd>(vector: Pairs<S>) -> Pairs<S> {
    vector.scale(vector.length_squared().max(1e-30).sqrt().recip())
}

/// Finds which of 16 segments the stroker skips. `history` records which of the three segments before them were tiny.
///
/// A tiny segment is dropped, since its direction is mostly rounding error. But a long run of them forms a real line,
/// so one is kept each time that the run crosses a line of a fine grid.
#[inline(always)]
fn negligible<S: Simd>(cubics: &Cubics<S>, history: &mut u64) -> Flags<S> {
    const GRID: f32 = 8.0;
    let size = cubics.a.size() + cubics.b.size() + cubics.c.size();
    let is_tiny = size.simd_le(TINY) & cubics.degree.simd_ne(Verb::Move as i32);
    let tiny = is_tiny.to_bitmask() << 3 | *history;
    *history = tiny >> LANES;
    let in_run = tiny & tiny >> 1 & tiny >> 2 & tiny >> 3;
    if in_run == 0 {
        return is_tiny;
    }
    let (from, to) = ((cubics.end + cubics.chord()).scale(GRID), cubics.end.scale(GRID));
    let crosses = from.x.floor().simd_ne(to.x.floor()) | from.y.floor().simd_ne(to.y.floor());
    is_tiny & !(crosses & Flags::from_bitmask(size.simd, in_run))
}

/// Appends the centre lines of the queued strokes to `out`, and empties the queue.
#[simd]
#[inline(never)]
pub fn flatten_strokes<S: Simd>(
    s: S,
    queue: &mut Queue,
    tolerance: f32,
    out: &mut CentreLine,
    meter: &mut Meter<'_>,
) -> Result<(), Error> {
    let len = std::mem::take(&mut queue.len);
    queue.pens.len = 0;
    at_least(&mut queue.offsets, len + LANES + 1)[0] = out.len as i32;
    let (zero, mut history) = (splat(s, 0.0), 0);
    for at in (0..len).step_by(LANES) {
        let cubics = Cubics::load(s, queue, at);
        let [radii, rules] = queue.pens.get();
        let (radius, join) = (load(s, radii, at), load(s, rules, at));
        let is_curve = cubics.degree.simd_gt(Verb::Line as i32);
        let ends = if is_curve.any_true() {
            Ends::new(&cubics, is_curve, radius, tolerance)
        } else {
            Ends { steps: splat(s, 1.0), opening: zero, closing: zero, start_hook: zero, end_hook: zero }
        };
        let count = ends.steps + ends.start_hook + ends.end_hook;
        let is_kept = first_lanes(s, len - at) & !negligible(&cubics, &mut history);
        let counts = is_kept.select(count.to_int(), Ints::splat(s, 0));
        let first = out.len;
        let expand = allot(counts, &mut queue.offsets[at + 1..], first);
        // Centre lines last only for one batch, which is large only if one contour is.
        if first > 1 << 16 {
            meter.add(expand.total * size_of::<[f32; 6]>())?;
        }
        let mut arrays = out.try_reserve(expand.total)?;
        if counts.simd_eq(1).all_true() {
            store(&mut arrays, first, [cubics.end.x, cubics.end.y, radius, join, ends.opening, ends.closing]);
        } else {
            let du = ends.steps.recip();
            let moved = cubics.moved_outwards(du);
            for child in (0..expand.total).step_by(LANES) {
                let (segment, later) = expand.children(child);
                let (start_hook, end_hook) = (permute(ends.start_hook, segment), permute(ends.end_hook, segment));
                let (is_first, is_last) = ((later + 1.0).simd_eq(permute(count, segment)), later.simd_eq(0.0));
                let (is_start_hook, is_end_hook) =
                    (is_first & start_hook.simd_gt(0.0), is_last & end_hook.simd_gt(0.0));
                let inner = moved.at(segment, (later - end_hook) * permute(du, segment));
                let mut point = cubics.end.permute(segment).or(later.simd_le(end_hook), inner);
                if is_start_hook.any_true() {
                    point = (cubics.end + cubics.chord()).permute(segment).or(is_start_hook, point);
                }
                let (opening, closing) = (permute(ends.opening, segment), permute(ends.closing, segment));
                let vertex = [
                    point.x,
                    point.y,
                    permute(radius, segment),
                    is_last.select(permute(join, segment), splat(s, rule::SMOOTH)),
                    is_first.select(opening, is_end_hook.select(closing, zero)),
                    is_last.select(closing, is_start_hook.select(opening, zero)),
                ];
                store(&mut arrays, first + child, vertex);
            }
        }
        out.len += expand.total;
    }
    Ok(())
}
