//! Matplotlib's paths: vertices with codes, where NaN leaves a gap, and whose upright lines snap to pixels.

use crate::buffer::Dense;
use crate::error::{Result, argument};
use drypoint::kurbo::{Affine, PathEl, Point};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

const STOP: u8 = 0;
const MOVE_TO: u8 = 1;
const LINE_TO: u8 = 2;
const CURVE_3: u8 = 3;
const CURVE_4: u8 = 4;
const CLOSE_POLY: u8 = 79;

/// A coordinate beyond this is as good as infinite, and would overflow in the engines.
const FARTHEST: f64 = 1e100;

/// `array` as dense elements of `dtype`. `is_ready` tells whether it is that already, as it nearly always is.
pub fn dense(array: &Bound<'_, PyAny>, dtype: &str, is_ready: impl Fn(&Dense) -> bool) -> PyResult<Dense> {
    static DENSE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    match array.extract::<Dense>() {
        Ok(array) if is_ready(&array) => Ok(array),
        _ => DENSE.import(array.py(), "drypoint._arguments", "dense")?.call1((array, dtype))?.extract(),
    }
}

/// A `matplotlib.path.Path`.
pub struct CodedPath {
    vertices: Dense,
    codes: Option<Dense>,
}

impl FromPyObject<'_, '_> for CodedPath {
    type Error = PyErr;

    fn extract(path: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let vertices = path.getattr(intern!(path.py(), "vertices"))?;
        let codes = Some(path.getattr(intern!(path.py(), "codes"))?).filter(|codes| !codes.is_none());
        Ok(Self {
            vertices: dense(&vertices, "float64", |array| array.points().is_some())?,
            codes: codes.map(|codes| dense(&codes, "uint8", |array| array.element_size() == 1)).transpose()?,
        })
    }
}

impl CodedPath {
    pub fn view(&self) -> Result<PathView<'_>> {
        let (vertices, codes) = (self.vertices.elements()?, self.codes.as_ref().map(Dense::elements).transpose()?);
        if codes.is_some_and(|codes| codes.len() != vertices.len()) {
            return Err(argument("a path must have one code for each vertex"));
        }
        Ok(PathView { vertices, codes })
    }
}

/// The arrays of a path. With no codes it is a polyline.
#[derive(Clone, Copy, PartialEq)]
pub struct PathView<'a> {
    pub vertices: &'a [[f64; 2]],
    /// One for each vertex.
    pub codes: Option<&'a [u8]>,
}

/// Whether a point can be drawn. It is false for NaN.
#[inline]
pub fn is_usable(point: Point) -> bool {
    point.x.abs() <= FARTHEST && point.y.abs() <= FARTHEST
}

impl<'a> PathView<'a> {
    pub fn len(self) -> usize {
        self.vertices.len()
    }

    /// Whether it has only moves and lines.
    pub fn is_polyline(self) -> bool {
        self.codes.is_none_or(|codes| codes.iter().all(|code| matches!(*code, MOVE_TO | LINE_TO)))
    }

    /// Its elements under `transform`, without the segments that touch a vertex that is not finite.
    #[inline]
    pub fn elements(self, transform: Affine) -> Elements<'a> {
        Elements { path: self, transform, next: 0, start: None, is_joined: false, is_whole: false }
    }
}

/// See [`PathView::elements`].
pub struct Elements<'a> {
    path: PathView<'a>,
    transform: Affine,
    /// The index of the next vertex.
    next: usize,
    /// The first vertex of the contour, if that is finite.
    start: Option<Point>,
    /// The last vertex was finite, so a segment can start from it.
    is_joined: bool,
    /// The contour has no gap so far.
    is_whole: bool,
}

impl Iterator for Elements<'_> {
    type Item = PathEl;

    #[inline]
    fn next(&mut self) -> Option<PathEl> {
        loop {
            let at = self.next;
            let point =
                |offset: usize| self.path.vertices.get(at + offset).map(|&[x, y]| self.transform * Point::new(x, y));
            let first = point(0)?;
            let (element, end, count) = match self.path.codes.map_or(LINE_TO, |codes| codes[at]) {
                STOP => return None,
                CLOSE_POLY => {
                    self.next += 1;
                    // A contour with a gap stays open, and only gets its last line.
                    match self.start {
                        Some(_) if self.is_whole => return Some(PathEl::ClosePath),
                        Some(start) if self.is_joined => return Some(PathEl::LineTo(start)),
                        _ => continue,
                    }
                }
                code if code == MOVE_TO || at == 0 => {
                    self.start = is_usable(first).then_some(first);
                    (self.is_joined, self.is_whole) = (self.start.is_some(), self.start.is_some());
                    (Some(PathEl::MoveTo(first)), first, 1)
                }
                CURVE_3 => {
                    let end = point(1)?;
                    (is_usable(first).then_some(PathEl::QuadTo(first, end)), end, 2)
                }
                CURVE_4 => {
                    let (second, end) = (point(1)?, point(2)?);
                    ((is_usable(first) && is_usable(second)).then_some(PathEl::CurveTo(first, second, end)), end, 3)
                }
                _ => (Some(PathEl::LineTo(first)), first, 1),
            };
            self.next += count;
            let was_joined = std::mem::replace(&mut self.is_joined, is_usable(end));
            if was_joined && self.is_joined && element.is_some() {
                return element;
            }
            self.is_whole = false;
            if self.is_joined {
                return Some(PathEl::MoveTo(end));
            }
        }
    }
}

/// Whether a path of this many `vertices` snaps to pixels. `mode` is the artist's choice, if it made one.
pub fn should_snap(mode: Option<bool>, vertices: usize, elements: &[PathEl]) -> bool {
    const MOST_VERTICES: usize = 1024;
    /// A line that strays less than this from the horizontal or the vertical, in pixels, is upright.
    const STRAY: f64 = 1e-4;
    let is_upright = |pair: &[PathEl]| match (pair[0].end_point(), pair[1]) {
        (Some(from), PathEl::LineTo(to)) => (from.x - to.x).abs() < STRAY || (from.y - to.y).abs() < STRAY,
        (_, element) => !matches!(element, PathEl::QuadTo(..) | PathEl::CurveTo(..)),
    };
    mode.unwrap_or_else(|| vertices <= MOST_VERTICES && elements.windows(2).all(is_upright))
}

/// Moves every point to where a pen of this width in pixels covers whole pixels: a corner of a pixel, or its centre.
pub fn snap(elements: &mut [PathEl], width: f64) {
    let offset = if width.round() % 2.0 == 1.0 { 0.5 } else { 0.0 };
    let snapped = |point: Point| Point::new((point.x + 0.5).floor() + offset, (point.y + 0.5).floor() + offset);
    for element in elements {
        *element = match *element {
            PathEl::MoveTo(to) => PathEl::MoveTo(snapped(to)),
            PathEl::LineTo(to) => PathEl::LineTo(snapped(to)),
            PathEl::QuadTo(by, to) => PathEl::QuadTo(snapped(by), snapped(to)),
            PathEl::CurveTo(first, second, to) => PathEl::CurveTo(snapped(first), snapped(second), snapped(to)),
            PathEl::ClosePath => PathEl::ClosePath,
        };
    }
}
