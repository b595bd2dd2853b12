//! Proves that a small flattened outline does not overlap itself, by testing every line against every other.

use super::Chain;
use crate::simd::*;

/// The test takes time that grows with the square of the lines, so it is not tried on more than this many.
const MOST_LINES: usize = 192;
/// How far to each side of a line the winding number is taken, in pixels.
const OFFSET: f32 = 1.0 / 512.0;

/// True if no two lines cross, and the winding numbers on the two sides of every line are 0 and the same one of 1 and -1.
#[simd]
pub fn is_simple<S: Simd>(s: S, chains: &[Chain], [xs, ys]: [&[f32]; 2]) -> bool {
    // The x and y of each line's start, then of its end. The lines past the last have no length.
    let mut lines = [[0.0_f32; MOST_LINES]; 4];
    let mut count = 0;
    for chain in chains {
        for point in (chain.points.start as usize..chain.points.end as usize).skip(1) {
            if count == MOST_LINES {
                return false;
            }
            let (from, to) = if chain.is_reversed { (point, point - 1) } else { (point - 1, point) };
            for (array, value) in lines.iter_mut().zip([xs[from], ys[from], xs[to], ys[to]]) {
                array[count] = value;
            }
            count += 1;
        }
    }

    let (mut lowest, mut highest) = (0, 0);
    for line in 0..count {
        let [x0, y0, x1, y1] = lines.each_ref().map(|array| array[line]);
        let length = (x1 - x0).abs() + (y1 - y0).abs();
        if length == 0.0 {
            continue;
        }
        let (start, end) = (Pairs { x: splat(s, x0), y: splat(s, y0) }, Pairs { x: splat(s, x1), y: splat(s, y1) });
        let (middle, aside) = ((start + end).scale(0.5), (end - start).turned().scale(OFFSET / length));
        let mut windings = [Ints::splat(s, 0); 2];
        for at in (0..count).step_by(LANES) {
            let a = Pairs { x: load(s, &lines[0], at), y: load(s, &lines[1], at) };
            let b = Pairs { x: load(s, &lines[2], at), y: load(s, &lines[3], at) };
            if (straddles(start, end, a, b) & straddles(a, b, start, end)).any_true() {
                return false;
            }
            windings[0] += crossing(a, b, middle + aside);
            windings[1] += crossing(a, b, middle - aside);
        }
        for winding in [windings[0].reduce_sum(), windings[1].reduce_sum()] {
            (lowest, highest) = (lowest.min(winding), highest.max(winding));
        }
    }
    highest - lowest <= 1
}

/// Whether `a` and `b` are clearly on opposite sides of the line through `start` and `end`.
#[inline(always)]
fn straddles<S: Simd>(start: Pairs<S>, end: Pairs<S>, a: Pairs<S>, b: Pairs<S>) -> Flags<S> {
    let along = end - start;
    let (side_a, side_b, noise) = (along.cross(a - start), along.cross(b - start), along.size() * OFFSET);
    side_a.min(side_b).simd_lt(-noise) & side_a.max(side_b).simd_gt(noise)
}

/// What the lines from `a` to `b` add to the winding number at `point`.
#[inline(always)]
fn crossing<S: Simd>(a: Pairs<S>, b: Pairs<S>, point: Pairs<S>) -> Ints<S> {
    let (s, side) = (point.x.simd, (b - a).cross(point - a));
    let is_down = a.y.simd_le(point.y) & b.y.simd_gt(point.y) & side.simd_lt(0.0);
    let is_up = b.y.simd_le(point.y) & a.y.simd_gt(point.y) & side.simd_gt(0.0);
    is_down.select(Ints::splat(s, 1), is_up.select(Ints::splat(s, -1), Ints::splat(s, 0)))
}
