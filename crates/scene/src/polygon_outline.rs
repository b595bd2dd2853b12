//! The items of [`Polygons`] as paths, to be drawn in a scene.

use crate::Polygons;
use kurbo::{PathEl, Point};

impl Polygons {
    /// The rings of an item as a path for the non-zero rule: shells wind one way and holes the other, however they
    /// were given. Panics if there is no such item.
    pub fn outline(&self, item: usize) -> impl Iterator<Item = PathEl> {
        self.rings(item).flat_map(|it| {
            let (points, is_reversed) = (it.points, (twice_signed_area(it.points) < 0.0) != it.is_hole);
            ring((0..points.len()).map(move |at| points[if is_reversed { points.len() - 1 - at } else { at }]))
        })
    }

    /// The lines of an item as open contours. A point is a segment of no length. Panics if there is no such item.
    pub fn line_path(&self, item: usize) -> impl Iterator<Item = PathEl> {
        self.lines(item).filter(|line| !line.points.is_empty()).flat_map(|line| {
            let rest = &line.points[usize::from(line.points.len() > 1)..];
            std::iter::once(PathEl::MoveTo(line.points[0])).chain(rest.iter().copied().map(PathEl::LineTo))
        })
    }

    /// The sides of the rectangles of a mosaic, as separate segments, without the parts that two rectangles share.
    pub(crate) fn mosaic_border(&self, item: usize) -> Vec<PathEl> {
        let mut border = Vec::new();
        for is_vertical in [false, true] {
            let turned = |point: Point| if is_vertical { Point::new(point.y, point.x) } else { point };
            // The top of a rectangle counts as 1 and its bottom as -1, so that shared parts sum to nothing.
            let mut steps: Vec<(Point, i32)> = Vec::new();
            for rectangle in self.rings(item) {
                let sides = kurbo::Rect::from_points(turned(rectangle.points[0]), turned(rectangle.points[2]));
                for (y, sign) in [(sides.y0, 1), (sides.y1, -1)] {
                    steps.extend([(Point::new(sides.x0, y), sign), (Point::new(sides.x1, y), -sign)]);
                }
            }
            steps.sort_by(|(a, _), (b, _)| (a.y, a.x).partial_cmp(&(b.y, b.x)).expect("every coordinate is finite"));
            let mut sum = 0;
            for coincident in steps.chunk_by(|(a, _), (b, _)| a == b) {
                let (place, was_drawing) = (turned(coincident[0].0), sum != 0);
                sum += coincident.iter().map(|(_, step)| step).sum::<i32>();
                match (was_drawing, sum != 0) {
                    (false, true) => border.push(PathEl::MoveTo(place)),
                    (true, false) => border.push(PathEl::LineTo(place)),
                    _ => {}
                }
            }
        }
        border
    }
}

/// The closed contour through `corners`, or nothing if there are none.
pub(crate) fn ring(mut corners: impl Iterator<Item = Point>) -> impl Iterator<Item = PathEl> {
    let start = corners.next().map(PathEl::MoveTo);
    start.into_iter().chain(corners.map(PathEl::LineTo)).chain(start.and(Some(PathEl::ClosePath)))
}

fn twice_signed_area(points: &[Point]) -> f64 {
    points.windows(2).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0])).sum()
}
