//! The outline of a shape element.

use std::f64::consts::FRAC_PI_2;

use drypoint_scene::kurbo::{Affine, BezPath, Line, PathEl, Point, Rect, Shape, Vec2};

use super::arc::ArcCurves;
use super::path_data::PathData;
use crate::values::number::number_in_list;

/// An outline as its element describes it. Text is not parsed until the segments are asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outline<'a> {
    Path(&'a str),
    Points {
        text: &'a str,
        is_closed: bool,
    },
    Line(Line),
    Rect(Rect),
    /// A rectangle and the radii of its corners, clockwise from the top left.
    Rounded(Rect, [Vec2; 4]),
    Ellipse(Point, Vec2),
}

/// A point at which a marker may stand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vertex {
    pub point: Point,
    /// The directions in which the path arrives and leaves, if it does.
    pub incoming: Option<Vec2>,
    pub outgoing: Option<Vec2>,
}

impl Vertex {
    /// The direction of the path in radians, which at a corner is half way between those of its sides.
    pub fn angle(&self) -> f64 {
        let incoming = self.incoming.or(self.outgoing).map_or(0.0, Vec2::atan2);
        let outgoing = self.outgoing.map_or(incoming, Vec2::atan2);
        let wraps = (incoming - outgoing).abs() > std::f64::consts::PI;
        (incoming + outgoing) / 2.0 + if wraps { std::f64::consts::PI } else { 0.0 }
    }
}

impl Outline<'_> {
    /// Gives `consume` the elements. With its result comes the text at which an error in the data ended them, if one did.
    ///
    /// See [`ArcCurves::new`] for `coarse_radius`.
    #[inline]
    pub fn with_elements<T>(self, coarse_radius: f64, consume: impl Consumer<T>) -> (T, Option<String>) {
        match self {
            Self::Path(text) => {
                let mut data = PathData::new(text, coarse_radius);
                (consume.consume(&mut data), data.error())
            }
            Self::Points { text, is_closed } => {
                let mut rest = text.as_bytes().trim_ascii_start();
                let mut points =
                    std::iter::from_fn(|| Some(Point::new(number_in_list(&mut rest)?, number_in_list(&mut rest)?)))
                        .fuse();
                let start = points.next().map(PathEl::MoveTo);
                let close = start.filter(|_| is_closed).map(|_| PathEl::ClosePath);
                let result = consume.consume(start.into_iter().chain(points.map(PathEl::LineTo)).chain(close));
                (result, (!rest.is_empty()).then(|| String::from_utf8_lossy(&rest[..rest.len().min(30)]).into()))
            }
            Self::Line(line) => (consume.consume(line.path_elements(0.0)), None),
            Self::Rect(rect) => (consume.consume(rect.path_elements(0.0)), None),
            Self::Rounded(rect, radii) => (consume.consume(rounded(rect, radii, coarse_radius)), None),
            Self::Ellipse(center, radii) => {
                let start = center + Vec2::new(radii.x, 0.0);
                let axes = Affine::scale_non_uniform(radii.x, radii.y);
                let curves = ArcCurves::new(center, axes, Vec2::new(1.0, 0.0), 4.0 * FRAC_PI_2, start, coarse_radius);
                (consume.consume([PathEl::MoveTo(start)].into_iter().chain(curves).chain([PathEl::ClosePath])), None)
            }
        }
    }

    pub fn to_path(self, coarse_radius: f64) -> BezPath {
        self.with_elements(coarse_radius, Collect).0
    }

    /// The smallest rectangle that holds it, unless it has no segment.
    pub fn bounds(self, coarse_radius: f64) -> Option<Rect> {
        match self {
            Self::Rect(rect) | Self::Rounded(rect, _) => Some(rect),
            Self::Ellipse(center, radii) => Some(Rect::from_points(center - radii, center + radii)),
            _ => self.with_elements(coarse_radius, Measure).0,
        }
    }

    /// The same outline, unless it is read from text.
    pub fn without_text(self) -> Option<Outline<'static>> {
        match self {
            Self::Path(_) | Self::Points { .. } => None,
            Self::Line(line) => Some(Outline::Line(line)),
            Self::Rect(rect) => Some(Outline::Rect(rect)),
            Self::Rounded(rect, radii) => Some(Outline::Rounded(rect, radii)),
            Self::Ellipse(center, radii) => Some(Outline::Ellipse(center, radii)),
        }
    }

    pub fn vertices(self, coarse_radius: f64) -> Vec<Vertex> {
        let Self::Path(text) = self else {
            return vertices(self.to_path(f64::INFINITY).into_iter().map(|element| (element, false)));
        };
        let mut data = PathData::new(text, coarse_radius);
        vertices(std::iter::from_fn(|| Some((data.next()?, data.is_inside_arc()))))
    }
}

/// A function of an iterator of any type, which a closure cannot be.
pub(crate) trait Consumer<T> {
    fn consume(self, elements: impl Iterator<Item = PathEl>) -> T;
}

impl Consumer<Result<drypoint_scene::PathId, drypoint_scene::Error>> for &mut drypoint_scene::Scene {
    #[inline]
    fn consume(self, elements: impl Iterator<Item = PathEl>) -> Result<drypoint_scene::PathId, drypoint_scene::Error> {
        self.add_path(elements)
    }
}

struct Collect;

impl Consumer<BezPath> for Collect {
    fn consume(self, elements: impl Iterator<Item = PathEl>) -> BezPath {
        elements.collect()
    }
}

struct Measure;

impl Consumer<Option<Rect>> for Measure {
    fn consume(self, elements: impl Iterator<Item = PathEl>) -> Option<Rect> {
        use drypoint_scene::kurbo::{ParamCurve, PathSeg};
        let mut segments = drypoint_scene::kurbo::segments(elements);
        let first = segments.next()?.bounding_box();
        Some(segments.fold(first, |bounds, segment| {
            // A curve lies within its control points, so most need no search for their extremes.
            let bounds = bounds.union_pt(segment.start()).union_pt(segment.end());
            let holds = |point: Point| bounds.union_pt(point) == bounds;
            match segment {
                PathSeg::Line(_) => bounds,
                PathSeg::Quad(curve) if holds(curve.p1) => bounds,
                PathSeg::Cubic(curve) if holds(curve.p1) && holds(curve.p2) => bounds,
                curve => bounds.union(curve.bounding_box()),
            }
        }))
    }
}

/// The outline of a rectangle with round corners, clockwise from the start of its top side.
fn rounded(
    rect: Rect,
    [top_left, top_right, bottom_right, bottom_left]: [Vec2; 4],
    coarse_radius: f64,
) -> impl Iterator<Item = PathEl> {
    let Rect { x0, y0, x1, y1 } = rect;
    // Each corner, and the direction from its centre in which its arc starts.
    let corners = [
        (Point::new(x1, y0), top_right, Vec2::new(0.0, -1.0)),
        (Point::new(x1, y1), bottom_right, Vec2::new(1.0, 0.0)),
        (Point::new(x0, y1), bottom_left, Vec2::new(0.0, 1.0)),
        (Point::new(x0, y0), top_left, Vec2::new(-1.0, 0.0)),
    ];
    let sides = corners.into_iter().flat_map(move |(corner, radii, start): (Point, Vec2, Vec2)| {
        let axes = Affine::scale_non_uniform(radii.x, radii.y);
        let scaled = |direction: Vec2| Vec2::new(direction.x * radii.x, direction.y * radii.y);
        let from = corner - scaled(start.turn_90());
        let to = corner - scaled(start);
        let arc = (radii != Vec2::ZERO)
            .then(|| ArcCurves::new(from - scaled(start), axes, start, FRAC_PI_2, to, coarse_radius));
        [PathEl::LineTo(from)].into_iter().chain(arc.into_iter().flatten())
    });
    [PathEl::MoveTo(Point::new(x0 + top_left.x, y0))].into_iter().chain(sides).chain([PathEl::ClosePath])
}

/// The vertices of a path. Each element comes with whether it ends inside an arc, where there is no vertex.
fn vertices(elements: impl Iterator<Item = (PathEl, bool)>) -> Vec<Vertex> {
    let mut vertices: Vec<Vertex> = Vec::new();
    let mut first_of_subpath = 0;
    let mut current = Point::ORIGIN;
    for (element, is_inside_arc) in elements {
        let points = match element {
            PathEl::MoveTo(point) => {
                first_of_subpath = vertices.len();
                current = point;
                vertices.push(Vertex { point, incoming: None, outgoing: None });
                continue;
            }
            PathEl::LineTo(end) => [current, current, end, end],
            PathEl::QuadTo(control, end) => [current, control, control, end],
            PathEl::CurveTo(first, second, end) => [current, first, second, end],
            PathEl::ClosePath => {
                let end = vertices.get(first_of_subpath).map_or(current, |first| first.point);
                [current, current, end, end]
            }
        };
        let Some(previous) = vertices.last_mut() else { continue };
        let end = points[3];
        // A segment of no length keeps the direction of the one before it.
        let leaving = points.iter().map(|&point| point - current).find(|&direction| direction != Vec2::ZERO);
        let arriving = points.iter().rev().map(|&point| end - point).find(|&direction| direction != Vec2::ZERO);
        previous.outgoing = previous.outgoing.or(leaving);
        let mut vertex = Vertex { point: end, incoming: arriving.or(previous.incoming), outgoing: None };
        if element == PathEl::ClosePath {
            vertices[first_of_subpath].incoming = vertex.incoming;
            vertex.outgoing = vertices[first_of_subpath].outgoing;
        }
        vertices.extend((!is_inside_arc).then_some(vertex));
        current = end;
    }
    vertices
}
