//! Shamos and Hoey's sweep, for edges whose boxes overlap too much to be tried in pairs.
//!
//! A line moves along x, and holds the edges that it crosses in order of y. The first two that cross are neighbours on
//! it at some time before they do. Rounding cannot upset the order, since a corner that is near an edge ends the search.

use super::rings::{Ring, Rings};
use kurbo::Point;

/// An edge, by the indices of its points: the one that the line meets first, and the other.
#[derive(Clone, Copy)]
struct Edge(u32, u32);

/// A point, and the indices of itself and of its two neighbours in its ring.
struct Corner {
    place: Point,
    index: u32,
    neighbours: [u32; 2],
}

/// Whether no edge of the rings in `list` meets another, or has a corner within about `clearance` of it.
pub fn are_apart(rings: &Rings, list: &[Ring], clearance: f64) -> bool {
    let point = |index: u32| rings.point(index as usize);
    let side = |Edge(from, to): Edge, place: Point| (point(to) - point(from)).cross(place - point(from));
    let is_clear = |edge: Edge, place: Point| {
        let along = point(edge.1) - point(edge.0);
        side(edge, place).abs() > clearance * (along.x.abs() + along.y.abs())
    };
    let straddles = |edge: Edge, Edge(from, to): Edge| side(edge, point(from)) * side(edge, point(to)) < 0.0;

    let corners = corners(rings, list);
    if corners.array_windows().any(|[a, b]| a.place == b.place) {
        return false;
    }
    let mut line: Vec<Edge> = Vec::new();
    for Corner { place, index, neighbours } in corners {
        let is_ahead = |&other: &u32| (point(other).x, point(other).y) > (place.x, place.y);
        let mut starting = neighbours;
        if side(Edge(index, starting[0]), point(starting[1])) < 0.0 {
            starting.reverse();
        }
        let count = starting.into_iter().filter(is_ahead).count();
        let first = line.partition_point(|&edge| side(edge, place) > 0.0);
        let ending = first..first + 2 - count;
        let around = [first.wrapping_sub(1), ending.end].into_iter().filter_map(|at| line.get(at).copied());
        let is_sound = line.get(ending.clone()).is_some_and(|edges| edges.iter().all(|edge| edge.1 == index))
            && around.into_iter().all(|edge| is_clear(edge, place))
            && (count < 2 || is_clear(Edge(index, starting[0]), point(starting[1])));
        if !is_sound {
            return false;
        }
        line.splice(ending, starting.into_iter().filter(is_ahead).map(|other| Edge(index, other)));
        let changed = &line[first.saturating_sub(1)..line.len().min(first + count + 1)];
        if changed.array_windows().any(|&[a, b]| straddles(a, b) && straddles(b, a)) {
            return false;
        }
    }
    true
}

/// In order of x, and then of y.
fn corners(rings: &Rings, list: &[Ring]) -> Vec<Corner> {
    let mut corners = Vec::new();
    for edges in list.iter().map(Ring::edges) {
        corners.extend(edges.clone().map(|index| {
            let before = if index == edges.start { edges.end - 1 } else { index - 1 };
            let after = if index + 1 == edges.end { edges.start } else { index + 1 };
            // Adding zero makes -0 and 0 sort as one.
            let place = rings.point(index) + kurbo::Vec2::ZERO;
            Corner { place, index: index as u32, neighbours: [before as u32, after as u32] }
        }));
    }
    corners.sort_unstable_by(|a, b| a.place.x.total_cmp(&b.place.x).then(a.place.y.total_cmp(&b.place.y)));
    corners
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether two edges with whole coordinates share a point.
    fn meet([a, b]: [Point; 2], [c, d]: [Point; 2]) -> bool {
        let splits = |p: Point, q: Point, r: Point, s: Point| (q - p).cross(r - p) * (q - p).cross(s - p) <= 0.0;
        splits(a, b, c, d) && splits(c, d, a, b) && kurbo::Rect::from_points(a, b).overlaps((c, d).into())
    }

    #[test]
    fn it_agrees_with_trying_every_pair() {
        let (rng, mut simple) = (&mut fastrand::Rng::with_seed(1), 0);
        for _ in 0..100_000 {
            let (mut rings, side) = (Rings::default(), rng.u8(3..30));
            let points: Vec<_> =
                (0..rng.u8(4..9)).map(|_| Point::new(rng.u8(..side).into(), rng.u8(..side).into())).collect();
            if !rings.push(points.into_iter(), 0, false) {
                continue;
            }
            let edges: Vec<[Point; 2]> = rings.edges(&rings.list[0]).map(Into::into).collect();
            let is_fold =
                |[a, b]: [Point; 2], [_, c]: [Point; 2]| (b - a).cross(c - b) == 0.0 && (b - a).dot(c - b) < 0.0;
            let is_apart = (0..edges.len()).all(|at| {
                let others = || edges.iter().copied().cycle().skip(at + 1);
                !is_fold(edges[at], others().next().unwrap())
                    && !others().take(edges.len() - 2).skip(1).any(|other| meet(edges[at], other))
            });
            assert_eq!(are_apart(&rings, &rings.list, 1e-12), is_apart, "{edges:?}");
            simple += usize::from(is_apart);
        }
        assert!(simple > 5000, "{simple}");
    }
}
