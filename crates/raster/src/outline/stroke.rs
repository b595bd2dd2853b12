//! The stroker: expands centre lines into outlines, 16 vertices at a time.
//!
//! A stroke is the union of a rectangle for each edge and a wedge for each join, all wound the same way, so it has no
//! holes however wide the pen. Each contour gives two chains of points: its left side, with the caps, and its right
//! side, which counts backwards. Where it is safe, the two rectangles at a vertex meet in one point.

use crate::Error;
use crate::budget::Meter;
use crate::simd::*;
use drypoint_scene::{Cap, Join, Stroke};
use kurbo::Vec2;
use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::Range;

/// For each vertex: x, y, the half width, the [`rule`], and the tangents (see [`pack_direction`]) at the start and at
/// the end of the edge that leads to it.
pub type CentreLine = Arrays<6>;

/// The join or cap at a vertex, encoded as a float. A miter is `2 / limit²`, which is the least `1 + cos(turn)` within
/// its limit. A clipped miter is the negative of that.
pub mod rule {
    /// Inside a curve, where the pen turns gradually.
    pub const SMOOTH: f32 = 3.0;
    pub const ROUND: f32 = 4.0;
    pub const BEVEL: f32 = 5.0;
    /// Starts a closed contour: holds a place for the point at which each chain ends.
    pub const LOOP_START: f32 = 6.0;
    /// The vertex produces no points.
    pub const SKIP: f32 = 7.0;
    pub const BUTT_CAP: f32 = 8.0;
    pub const ROUND_CAP: f32 = 9.0;
    pub const SQUARE_CAP: f32 = 10.0;
    /// Added to a cap at the end of a contour.
    pub const AT_END: f32 = 3.0;
}

const DIRECTION_SCALE: f32 = i16::MAX as f32;
const MAX_ARC_STEPS: f32 = 8192.0;

/// The [`rule`] for the corners of `stroke`.
pub fn join_rule(stroke: &Stroke) -> f32 {
    let miter = (2.0 / (stroke.miter_limit * stroke.miter_limit)) as f32;
    match stroke.join {
        Join::Miter => miter,
        Join::MiterClip => -miter,
        Join::Round => rule::ROUND,
        Join::Bevel => rule::BEVEL,
    }
}

/// A unit vector as two `i16` in one lane. Zero stands for the direction of the edge itself.
#[inline(always)]
pub fn pack_direction<S: Simd>(direction: Pairs<S>) -> Floats<S> {
    let scaled = direction.scale(DIRECTION_SCALE);
    let (x, y): (Ints<S>, Ints<S>) = (scaled.x.to_int(), scaled.y.to_int());
    ((x & 0xffff) | (y << 16)).bitcast()
}

#[inline(always)]
fn unpack_direction<S: Simd>(packed: Floats<S>, edge: Pairs<S>) -> Pairs<S> {
    let packed: Ints<S> = packed.bitcast();
    let rough =
        Pairs { x: ((packed << 16) >> 16).to_float(), y: (packed >> 16).to_float() }.scale(1.0 / DIRECTION_SCALE);
    // One step of Newton's method restores the length, which a wide pen magnifies.
    rough.scale(rough.length_squared().mul_add(-0.5, 1.5)).or(packed.simd_ne(0), edge)
}

/// How a contour's stroke begins and ends.
#[derive(Clone, Copy)]
pub struct StrokeEnds {
    pub closed: bool,
    pub cap: Cap,
    /// The direction of the caps if the contour has no length.
    pub facing: Vec2,
}

impl StrokeEnds {
    /// Writes the rules at the ends of the contour that has these vertices, of which the last is a spare.
    /// Returns whether its chains are loops.
    #[inline]
    pub fn apply(&self, [xs, ys, _, rules, openings, closings]: &mut [&mut [f32]; 6], vertices: Range<usize>) -> bool {
        let (first, spare) = (vertices.start, vertices.end - 1);
        let cap = match self.cap {
            Cap::Butt => rule::BUTT_CAP,
            Cap::Round => rule::ROUND_CAP,
            Cap::Square => rule::SQUARE_CAP,
        };
        rules[spare] = rule::SKIP;
        if spare == first + 1 {
            rules[first] = rule::SKIP;
            if self.cap != Cap::Butt {
                let facing = self.facing.normalize() * f64::from(DIRECTION_SCALE);
                let packed =
                    f32::from_bits(u32::from(facing.x as i16 as u16) | u32::from(facing.y as i16 as u16) << 16);
                (xs[spare], ys[spare], openings[spare], closings[spare]) = (xs[first], ys[first], packed, packed);
                (rules[first], rules[spare]) = (cap, cap + rule::AT_END);
            }
            false
        } else if self.closed {
            // The last vertex makes the join with the first edge, which the spare repeats.
            (xs[spare], ys[spare], openings[spare]) = (xs[first + 1], ys[first + 1], openings[first + 1]);
            rules[first] = rule::LOOP_START;
            true
        } else {
            (rules[first], rules[spare - 1]) = (cap, cap + rule::AT_END);
            false
        }
    }
}

/// One side's points, and for each vertex the first of them.
pub struct Side<'a> {
    pub points: &'a mut Arrays<2>,
    pub offsets: &'a mut Vec<i32>,
}

/// Sixteen vertices, with the values that both sides of the stroke need.
struct Corners<S: Simd> {
    point: Pairs<S>,
    radius: Floats<S>,
    /// Without [`rule::AT_END`].
    rule: Floats<S>,
    is_join: Flags<S>,
    is_cap: Flags<S>,
    is_end: Flags<S>,
    /// Unit directions. A cap is a U-turn.
    incoming: Pairs<S>,
    outgoing: Pairs<S>,
    /// The sine of the turn, and 1 more than its cosine.
    sin: Floats<S>,
    cos_plus_1: Floats<S>,
    /// The length of the shorter edge.
    shorter: Floats<S>,
    /// From the vertex to where the left sides of the two edges meet.
    miter: Pairs<S>,
    /// Whether that point can be used on the inside of the turn, and on the outside.
    inner_meets: Flags<S>,
    outer_meets: Flags<S>,
}

/// The unit directions and the lengths of 16 edges.
#[derive(Clone, Copy)]
struct Edges<S: Simd> {
    direction: Pairs<S>,
    length: Floats<S>,
}

impl<S: Simd> Corners<S> {
    /// The `count` vertices from `at`. `edges` are those that left the 16 vertices before, and are moved on.
    #[inline(always)]
    fn load(s: S, centre: [&[f32]; 6], at: usize, count: usize, edges: &mut Edges<S>, tolerance: f32) -> Self {
        let [xs, ys, radii, rules, openings, closings] = centre;
        let point = Pairs { x: load(s, xs, at), y: load(s, ys, at) };
        let step = Pairs { x: load(s, xs, at + 1), y: load(s, ys, at + 1) } - point;
        let length = step.length_squared().sqrt();
        // An edge of no length has a tangent, or is at a cusp, where any direction will do.
        let direction =
            step.scale(length.recip()).or(length.simd_gt(1e-15), Pairs { x: splat(s, 1.0), y: splat(s, 0.0) });
        let before = std::mem::replace(edges, Edges { direction, length });
        let incoming =
            Pairs { x: before.direction.x.slide::<15>(direction.x), y: before.direction.y.slide::<15>(direction.y) };
        let shorter = before.length.slide::<15>(length).min(length);
        let incoming = unpack_direction(load(s, closings, at), incoming);
        let outgoing = unpack_direction(load(s, openings, at + 1), direction);

        let rule = first_lanes(s, count).select(load(s, rules, at), splat(s, rule::SKIP));
        let (is_cap, is_end) = (rule.simd_ge(rule::BUTT_CAP), rule.simd_ge(rule::BUTT_CAP + rule::AT_END));
        let (incoming, outgoing) = ((-outgoing).or(is_cap & !is_end, incoming), (-incoming).or(is_end, outgoing));
        let (radius, sum, sin) = (load(s, radii, at), incoming + outgoing, incoming.cross(outgoing));
        let cos_plus_1 = sum.length_squared() * 0.5;

        // The inner point lies `r tan(turn / 2)` along each edge. While that is at most half the edge, no rectangle is
        // turned inside out, and all that is cut from one is still covered by the other.
        let inner_meets = (radius * 2.0 * sin.abs()).simd_le(cos_plus_1 * shorter) & cos_plus_1.simd_gt(1e-3);
        // The outer point lies `r / cos(turn / 2)` from the vertex. It is a miter, or near enough to any other join.
        let near = radius + 0.5 * tolerance;
        let outer_meets = cos_plus_1.simd_ge(rule.abs()) | (cos_plus_1 * near * near).simd_gt(radius * radius * 2.0);
        Self {
            point,
            radius,
            rule: is_end.select(rule - rule::AT_END, rule),
            is_join: rule.simd_le(rule::BEVEL),
            is_cap,
            is_end,
            incoming,
            outgoing,
            sin,
            cos_plus_1,
            shorter,
            miter: sum.turned().scale(-radius / cos_plus_1),
            inner_meets,
            outer_meets,
        }
    }

    /// Appends the points on one side of the vertices from `at`, and returns how many there are.
    #[inline(always)]
    fn emit<const LEFT: bool>(&self, side: &mut Side<'_>, at: usize, tolerance: f32) -> Result<usize, Error> {
        let (s, sign) = (self.sin.simd, if LEFT { 1.0 } else { -1.0 });
        let is_inner = self.is_join & if LEFT { self.sin.simd_lt(0.0) } else { !self.sin.simd_lt(0.0) };
        let is_outer = self.is_join & !is_inner;
        let meets = (is_inner & self.inner_meets) | (is_outer & self.outer_meets);
        // Offsets from the vertex to this side of the edge that arrives, and of the edge that leaves.
        let from = self.incoming.turned().scale(self.radius * -sign);
        let to = self.miter.scale(sign).or(meets, self.outgoing.turned().scale(self.radius * -sign));
        let to = if LEFT { to } else { from.or(self.is_end, to) };
        let is_skipped = self.rule.simd_eq(rule::SKIP);
        let is_inner = is_inner & !meets;
        let is_outer = if LEFT { (is_outer & !meets) | self.is_cap } else { is_outer & !meets };

        let first = side.points.len;
        let offsets = &mut side.offsets[at + 1..at + 1 + LANES];
        let last = self.point + to;
        if !(is_inner | is_outer).any_true() {
            let expand = Expand::new(is_skipped.select(Ints::splat(s, 0), Ints::splat(s, 1)));
            (expand.ends + first as i32).store_slice(offsets);
            store(
                &mut side.points.try_reserve(LANES)?,
                first,
                [last.x.compress(!is_skipped), last.y.compress(!is_skipped)],
            );
            side.points.len += expand.total;
            return Ok(expand.total);
        }

        let joins = Joins::new(self, is_inner, is_outer, sign, tolerance);
        let count = is_skipped.select(splat(s, 0.0), joins.count);
        let expand = Expand::new(count.to_int());
        (expand.ends + first as i32).store_slice(offsets);
        let mut arrays = side.points.try_reserve(expand.total)?;
        for child in (0..expand.total).step_by(LANES) {
            let (vertex, later) = expand.children(child);
            let earlier = permute(count, vertex) - later - 1.0;
            let from = from.permute(vertex);
            let between = joins.between(vertex, from, to, earlier, later);
            let point = self.point.permute(vertex) + from.or(earlier.simd_eq(0.0), between);
            let point = last.permute(vertex).or(later.simd_eq(0.0), point);
            store(&mut arrays, first + child, [point.x, point.y]);
        }
        side.points.len += expand.total;
        Ok(expand.total)
    }
}

/// The points by which one side gets from the offset `from` to the offset `to`, at vertices where they do not meet.
///
/// | Join | Points |
/// | --- | --- |
/// | bevel, butt cap | `from`, `to` |
/// | round | `from`, an arc, `to` |
/// | clipped miter, square cap | `from`, two corners, `to` |
/// | inner | `from`, the vertex, `to` |
/// | inner, in a curve tighter than the pen | as inner; then an arc back to `from`, and the same again |
struct Joins<S: Simd> {
    count: Floats<S>,
    arcs: Option<Arcs<S>>,
    /// How far the corners lie along their edges, in half widths, signed by the side; 0 if there are none.
    corners: Option<Floats<S>>,
}

/// Point `i` of a join is `from`, turned by `phase + i * step` and scaled by `bulge` (0 where there is no arc).
struct Arcs<S: Simd> {
    phase: Floats<S>,
    step: Floats<S>,
    bulge: Floats<S>,
    /// 1 or -1: which way the angles run.
    spin: Floats<S>,
}

impl<S: Simd> Joins<S> {
    #[inline(always)]
    fn new(at: &Corners<S>, is_inner: Flags<S>, is_outer: Flags<S>, sign: f32, tolerance: f32) -> Self {
        let s = at.sin.simd;
        let zero = splat(s, 0.0);
        let count = is_inner.select(splat(s, 3.0), is_outer.select(splat(s, 2.0), splat(s, 1.0)));
        let mut joins = Self { count, arcs: None, corners: None };

        let is_smooth = at.rule.simd_eq(rule::SMOOTH);
        let is_round = is_outer & (is_smooth | at.rule.simd_eq(rule::ROUND) | at.rule.simd_eq(rule::ROUND_CAP));
        // Beyond the centre of the bend the rectangles fan out again, and leave gaps if the wedge is not added.
        let (gap, allowed) = ((at.incoming - at.outgoing).scale(at.radius), at.shorter + 2.0 * tolerance);
        let is_fan = is_inner & is_smooth & gap.length_squared().simd_gt(allowed * allowed);
        let is_arc = is_round | is_fan;
        if is_arc.any_true() {
            let turn = angle(at.sin, at.cos_plus_1 - 1.0);
            // A chord of angle δ is within `r δ² / 8` of its arc. Even the thinnest pen gets two to a half turn.
            let steps_per_radian = (at.radius * (0.125 / tolerance)).sqrt().max(0.6);
            let steps = (turn * steps_per_radian).ceil().max_precise(1.0).min(MAX_ARC_STEPS);
            let step = turn / steps;
            joins.count = is_round.select(steps + 1.0, is_fan.select(steps + 5.0, count));
            joins.arcs = Some(Arcs {
                phase: is_fan.select(step.mul_add(2.0, turn), zero),
                step: is_fan.select(-step, step),
                // As in flattening, inner points move outwards to keep the area.
                bulge: is_round.select((step * step).mul_add(1.0 / 12.0, 1.0), is_fan.select(splat(s, 1.0), zero)),
                spin: is_fan.select(splat(s, -sign), splat(s, sign)),
            });
        }

        let is_square = at.rule.simd_eq(rule::SQUARE_CAP);
        let has_corners = is_outer & (is_square | at.rule.simd_lt(0.0));
        if has_corners.any_true() {
            // The cut is `limit` half widths from the vertex, square to the bisector.
            let (limit, cos_half_squared) = ((splat(s, -2.0) / at.rule).sqrt(), at.cos_plus_1 * 0.5);
            let along = (limit - cos_half_squared.sqrt()) / (-cos_half_squared + 1.0).sqrt();
            joins.count = has_corners.select(splat(s, 4.0), joins.count);
            joins.corners = Some(has_corners.select(is_square.select(splat(s, 1.0), along) * sign, zero));
        }
        joins
    }

    /// The offsets of points that are neither first nor last in their join. `from` is by point, and `to` by vertex.
    #[inline(always)]
    fn between(&self, vertex: Ints<S>, from: Pairs<S>, to: Pairs<S>, earlier: Floats<S>, later: Floats<S>) -> Pairs<S> {
        let mut offset = Pairs::zero(vertex.simd);
        if let Some(arcs) = &self.arcs {
            let (phase, bulge) = (permute(arcs.phase, vertex), permute(arcs.bulge, vertex));
            let (sin, cos) = sin_cos(earlier.mul_add(permute(arcs.step, vertex), phase));
            let on_arc = from.turned().scale_add(sin * permute(arcs.spin, vertex), from.scale(cos)).scale(bulge);
            let is_fan_vertex = phase.simd_gt(0.0) & earlier.min(later).simd_eq(1.0);
            offset = on_arc.or(bulge.simd_gt(0.0) & !is_fan_vertex, offset);
        }
        if let Some(along) = self.corners {
            let (along, to) = (permute(along, vertex), to.permute(vertex));
            let corner =
                from.turned().scale_add(along, from).or(earlier.simd_eq(1.0), to.turned().scale_add(-along, to));
            offset = corner.or(along.simd_ne(0.0), offset);
        }
        offset
    }
}

/// Appends the two sides of every contour in `centre`.
#[simd]
#[inline(never)]
pub fn offset<S: Simd>(
    s: S,
    centre: &CentreLine,
    tolerance: f32,
    [mut left, mut right]: [Side<'_>; 2],
    meter: &mut Meter<'_>,
) -> Result<(), Error> {
    for side in [&mut left, &mut right] {
        allocate_for(side.offsets, centre.len + LANES + 1)?;
        at_least(side.offsets, centre.len + LANES + 1)[0] = side.points.len as i32;
    }
    let mut edges = Edges { direction: Pairs::zero(s), length: splat(s, 0.0) };
    for at in (0..centre.len).step_by(LANES) {
        let corners = Corners::load(s, centre.get(), at, centre.len - at, &mut edges, tolerance);
        let points =
            corners.emit::<true>(&mut left, at, tolerance)? + corners.emit::<false>(&mut right, at, tolerance)?;
        meter.add(points * size_of::<[f32; 2]>())?;
    }
    Ok(())
}

/// The angle from 0 to π with this sine (of either sign) and cosine, to a relative error of 5e-5.
///
/// It is Abramowitz and Stegun's arc cosine (4.4.45), with `1 - |cos|` taken as `sin² / (1 + |cos|)`, which keeps small
/// angles accurate.
#[inline(always)]
fn angle<S: Simd>(sin: Floats<S>, cos: Floats<S>) -> Floats<S> {
    let c = cos.abs().min(1.0);
    let series = c.mul_add(-0.018_729_3, 0.074_261).mul_add(c, -0.212_114_4).mul_add(c, 1.570_728_8);
    let acute = series * sin.abs() / (c + 1.0).sqrt();
    cos.simd_lt(0.0).select(-acute + PI, acute)
}

/// The sine and cosine of an angle from 0 to π, to 5e-7, by Taylor series about the middle.
#[inline(always)]
fn sin_cos<S: Simd>(angle: Floats<S>) -> (Floats<S>, Floats<S>) {
    let t = -angle + FRAC_PI_2;
    let u = t * t;
    let even = u.mul_add(-1.0 / 3_628_800.0, 1.0 / 40_320.0).mul_add(u, -1.0 / 720.0).mul_add(u, 1.0 / 24.0);
    let odd = u.mul_add(-1.0 / 39_916_800.0, 1.0 / 362_880.0).mul_add(u, -1.0 / 5040.0).mul_add(u, 1.0 / 120.0);
    (even.mul_add(u, -0.5).mul_add(u, 1.0), odd.mul_add(u, -1.0 / 6.0).mul_add(u, 1.0) * t)
}
