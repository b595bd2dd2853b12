//! Outlines in the form that the kernels read. A fill keeps its curves. A stroke is expanded to lines on the host, by
//! the same stroker as in the CPU engine.
//!
//! Each path's transform is applied here, in `f64`, and whatever is far outside the window is cut down first. So the
//! kernels see only small coordinates in one space, and a line is never so long that they would have to clip it.

use super::items::ItemOutline;
use super::layout::Curve;
use crate::Error;
use crate::budget::{Budget, Meter};
use crate::fallible::TryGrow;
use crate::outline::cull::Window;
use crate::outline::{Outliner, check_range, largest_scale, transformed_bounds};
use drypoint_scene::encoding::{Encoding, Paths, Verb};
use kurbo::{Affine, Line, ParamCurve, PathSeg, Point, Rect};

/// What all the outlines of one encoding have in common.
pub struct Context<'a> {
    pub scene: &'a Encoding,
    /// The transform from the scene to the space of the window.
    pub view: Affine,
    pub window: Rect,
    /// The error allowed in strokes, in that space.
    pub tolerance: f32,
    pub budget: &'a Budget<'a>,
}

/// The outlines of some of a scene's items, in any order.
#[derive(Default)]
pub struct Geometry {
    /// Their point indices are relative to `points` below.
    pub curves: Vec<Curve>,
    pub points: Vec<[f32; 2]>,
}

impl Geometry {
    pub fn update(
        &mut self,
        context: &Context<'_>,
        outlines: &[ItemOutline],
        outliner: &mut Outliner,
    ) -> Result<(), Error> {
        self.curves.clear();
        self.points.clear();
        outliner.batch.clear();
        outliner.batch.tolerance = context.tolerance;
        let (scene, window) = (context.scene, Window::new(context.window, 0.0));
        let mut meter = Meter::new(context.budget);
        for &ItemOutline { item, ref shape } in outlines {
            let transform = context.view * scene.transforms[shape.transform as usize];
            if shape.stroke.is_some() {
                outliner.push((scene, shape), transform, context.window, item, &mut meter)?;
                continue;
            }
            let (record, before) = (&scene.paths.records[shape.path as usize], self.bytes());
            let bounds = transformed_bounds(transform, record.bounds);
            // A verb adds at most one curve and three points, unless culling cuts it up.
            let verbs = scene.paths.verb_count(shape.path) as usize;
            self.curves.try_grow(verbs)?;
            self.points.try_grow(3 * verbs)?;
            if window.holds(bounds, f64::from(record.longest_curve) * largest_scale(transform)) {
                self.add_path(&scene.paths, shape.path, transform, item);
            } else {
                check_range(bounds)?;
                for contour in scene.paths.contours(shape.path) {
                    self.add_culled(
                        scene.paths.segments(contour, true).map(|segment| transform * segment),
                        &window,
                        item,
                    );
                }
            }
            meter.add(self.bytes() - before)?;
        }
        outliner.batch.flush(&mut meter)?;
        meter.settle()?;
        self.add_strokes(outliner, &window)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.curves[..]) + size_of_val(&self.points[..])
    }

    fn add_path(&mut self, paths: &Paths, path: u32, transform: Affine, item: u32) {
        for contour in paths.contours(path) {
            let (first, mut last) = (self.points.len(), self.points.len());
            self.curves.extend(paths.verbs(contour)[1..].iter().map(|&verb| {
                last += verb as usize;
                curve(last - verb as usize, verb, item)
            }));
            let points = &paths.points[contour.first_point as usize..][..=last - first];
            self.points.extend(points.iter().map(|&[x, y]| narrow(transform * Point::new(x, y))));
            // Most contours end where they began, which leaves the closing line with no length.
            if self.points[last] == self.points[last - 1] {
                self.points.pop();
                self.curves.pop();
            }
        }
    }

    /// Adds segments that follow on from each other, and may be of any size and anywhere.
    fn add_culled(&mut self, segments: impl Iterator<Item = PathSeg>, window: &Window, item: u32) {
        let first = self.points.len();
        window.simplify(segments, |segment, _| {
            if self.points.len() == first {
                self.points.push(narrow(segment.start()));
            }
            let (verb, points): (_, &[Point]) = match segment {
                PathSeg::Line(line) => (Verb::Line, &[line.p1]),
                PathSeg::Quad(quad) => (Verb::Quad, &[quad.p1, quad.p2]),
                PathSeg::Cubic(cubic) => (Verb::Cubic, &[cubic.p1, cubic.p2, cubic.p3]),
            };
            self.curves.push(curve(self.points.len() - 1, verb, item));
            self.points.extend(points.iter().copied().map(narrow));
        });
    }

    fn add_strokes(&mut self, outliner: &Outliner, window: &Window) -> Result<(), Error> {
        let [xs, ys] = outliner.batch.points.get();
        let Rect { x0, y0, x1, y1 } = window.near;
        let [x0, y0, x1, y1] = [x0, y0, x1, y1].map(|value| value as f32);
        for chain in outliner.batch.chains.iter().filter(|chain| chain.points.len() > 1) {
            let (range, first) = (chain.points.start as usize..chain.points.end as usize, self.points.len());
            self.curves.try_grow(range.len())?;
            self.points.try_grow(range.len())?;
            self.points.extend(xs[range.clone()].iter().zip(&ys[range]).map(|(&x, &y)| [x, y]));
            let points = &mut self.points[first..];
            if chain.is_reversed {
                points.reverse();
            }
            if points.iter().fold(true, |is_near, &[x, y]| is_near & (x >= x0) & (x <= x1) & (y >= y0) & (y <= y1)) {
                self.curves.extend((first..self.points.len() - 1).map(|point| curve(point, Verb::Line, chain.tag)));
                continue;
            }
            let points: Vec<Point> = self.points.drain(first..).map(|[x, y]| Point::new(x.into(), y.into())).collect();
            if !points.iter().all(|point| point.is_finite()) {
                return Err(Error::Overflow);
            }
            self.add_culled(points.array_windows().map(|&[from, to]| Line::new(from, to).into()), window, chain.tag);
        }
        Ok(())
    }
}

fn curve(first_point: usize, verb: Verb, item: u32) -> Curve {
    Curve { first_point: first_point as u32, tag: item << 2 | verb as u32 }
}

fn narrow(point: Point) -> [f32; 2] {
    [point.x as f32, point.y as f32]
}
