//! Outlines, from every form that they come in. The common forms are read here, and `_outline.py` converts the others.

use crate::buffer::Dense;
use crate::coded_path::CodedPath;
use crate::error::{Result, argument};
use crate::masks::Polygons;
use drypoint::kurbo::{Affine, BezPath, Circle, PathEl, Point, Rect, Shape};
use drypoint::scene::PathId;
use drypoint::svg;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyTuple, PyType};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

/// An outline that has been converted once, to be drawn any number of times.
///
/// `Path(outline, closed=False)` takes any form of outline. `a + b` has the contours of both, and `str` gives SVG path
/// data. It can be pickled.
#[pyclass(frozen, eq, module = "drypoint")]
#[derive(PartialEq)]
pub struct Path(pub BezPath);

#[pymethods]
impl Path {
    #[new]
    #[pyo3(signature = (outline, closed = false))]
    fn new(outline: Outline<'_>, closed: bool) -> Result<Self> {
        outline.with_elements(closed, |elements| Ok(Self::of(elements)))
    }

    /// The least x and y of the outline, and the greatest.
    #[getter]
    fn bounds(&self) -> (f64, f64, f64, f64) {
        let Rect { x0, y0, x1, y1 } = self.0.bounding_box();
        (x0, y0, x1, y1)
    }

    #[staticmethod]
    fn _from_polygons(polygons: &Polygons) -> Self {
        let polygons = &polygons.0.polygons;
        Self::of((0..polygons.len()).flat_map(|item| polygons.outline(item).chain(polygons.line_path(item))))
    }

    #[staticmethod]
    fn _from_matplotlib(path: CodedPath) -> Result<Self> {
        Ok(Self::of(path.view()?.elements(Affine::IDENTITY)))
    }

    fn __add__(&self, other: Outline<'_>) -> Result<Self> {
        other.with_elements(false, |elements| Ok(Self::of(self.0.iter().chain(elements))))
    }

    fn __radd__(&self, other: Outline<'_>) -> Result<Self> {
        other.with_elements(false, |elements| Ok(Self::of(elements.chain(self.0.iter()))))
    }

    fn __hash__(&self) -> u64 {
        // Adding 0 makes -0 equal to 0.
        let mut hasher = DefaultHasher::new();
        self.0.iter().filter_map(|element| element.end_point()).for_each(|point| {
            [point.x, point.y].map(|coordinate| (coordinate + 0.0).to_bits()).hash(&mut hasher);
        });
        hasher.finish()
    }

    fn __str__(&self) -> String {
        self.0.to_svg()
    }

    fn __repr__(&self) -> String {
        format!("Path('{}')", self.0.to_svg())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_svg(),))
    }
}

impl Path {
    fn of(elements: impl Iterator<Item = PathEl>) -> Self {
        Self(BezPath::from_vec(elements.collect()))
    }
}

/// The outline of a circle round (x, y).
#[pyfunction]
pub fn circle(x: f64, y: f64, radius: f64) -> Path {
    /// It is exact to a millionth of its radius.
    static UNIT: LazyLock<BezPath> = LazyLock::new(|| Circle::new(Point::ORIGIN, 1.0).to_path(1e-6));
    Path(Affine::new([radius, 0.0, 0.0, radius, x, y]) * &*UNIT)
}

/// The outline of a rectangle with a corner at (x, y).
#[pyfunction]
pub fn rectangle(x: f64, y: f64, width: f64, height: f64) -> Path {
    Path(Rect::new(x, y, x + width, y + height).to_path(0.0))
}

/// An argument that is an outline.
pub enum Outline<'py> {
    Path(Bound<'py, Path>),
    Data(Vec<PathEl>),
    List(Vec<[f64; 2]>),
    Array(Dense),
}

impl<'py> FromPyObject<'_, 'py> for Outline<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        static CONVERT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Some(outline) = Self::read(&object)? {
            return Ok(outline);
        }
        let converted = CONVERT.import(object.py(), "drypoint._outline", "convert")?.call1((object,))?;
        Ok(Self::read(&converted)?.ok_or_else(|| argument("it is not an outline"))?)
    }
}

impl<'py> Outline<'py> {
    /// The outline, if it has one of the common forms.
    fn read(object: &Bound<'py, PyAny>) -> Result<Option<Self>> {
        let point = |item: Bound<'_, PyAny>| item.extract::<(f64, f64)>().ok().map(<[f64; 2]>::from);
        Ok(if let Ok(path) = object.cast::<Path>() {
            Some(Self::Path(path.clone()))
        } else if let Ok(data) = object.cast::<PyString>() {
            let path = svg::parse_path(data.to_str()?).map_err(|error| argument(format!("bad path data: {error}")))?;
            Some(Self::Data(path.into_iter().collect()))
        } else if let Ok(list) = object.cast::<PyList>() {
            list.iter().map(point).collect::<Option<_>>().map(Self::List)
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            tuple.iter().map(point).collect::<Option<_>>().map(Self::List)
        } else {
            object.extract::<Dense>().ok().filter(|array| array.points().is_some()).map(Self::Array)
        })
    }

    /// Stores it in `scene`. `is_closed` applies to an outline that is a list of points.
    pub fn add_to(&self, scene: &mut drypoint::Scene, is_closed: bool) -> Result<PathId> {
        self.with_elements(is_closed, |elements| Ok(scene.add_path(elements)?))
    }

    fn with_elements<T>(
        &self,
        is_closed: bool,
        consume: impl FnOnce(&mut dyn Iterator<Item = PathEl>) -> Result<T>,
    ) -> Result<T> {
        let points = match self {
            Self::Path(path) => return consume(&mut path.get().0.iter()),
            Self::Data(elements) => return consume(&mut elements.iter().copied()),
            Self::List(points) => points,
            Self::Array(array) => array.elements()?,
        };
        let mut points = points.iter().map(|&[x, y]| Point::new(x, y));
        let (start, close) = (points.next().map(PathEl::MoveTo), is_closed.then_some(PathEl::ClosePath));
        consume(&mut start.into_iter().chain(points.map(PathEl::LineTo)).chain(start.and(close)))
    }
}
