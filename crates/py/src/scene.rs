//! Scenes, and adding shapes to them.

use crate::buffer::Dense;
use crate::error::{Result, argument};
use crate::pickle;
use drypoint::kurbo::{Affine, Circle, PathEl, Rect, Shape};
use drypoint::scene::PathId;
use drypoint::svg::{self, Document};
use drypoint::{Color, Fill, Gradient, Layer, Paint, Stroke};
use pyo3::prelude::*;
use pythonize::depythonize;

#[pyclass(module = "drypoint._native")]
pub struct Scene {
    pub document: Document,
    /// True if it was read from an SVG file, whose size may be a stranger's choice.
    pub is_from_file: bool,
}

/// SVG path data, or the points of a polyline and whether it is closed.
#[derive(FromPyObject)]
enum Outline {
    Data(String),
    Points(Dense, bool),
}

#[pymethods]
impl Scene {
    #[new]
    fn restore(py: Python<'_>, state: &[u8]) -> Result<Self> {
        let (scene, area, warnings, is_from_file) = py.detach(|| pickle::restore(state))?;
        Ok(Self { document: Document { warnings, ..Document::new(scene, area) }, is_from_file })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        py.detach(|| {
            Ok((pickle::store(&(
                &self.document.scene,
                self.document.area,
                &self.document.warnings,
                self.is_from_file,
            ))?,))
        })
    }

    #[staticmethod]
    fn empty(width: f64, height: f64) -> Self {
        Self {
            document: Document::new(drypoint::Scene::new(), Rect::new(0.0, 0.0, width, height)),
            is_from_file: false,
        }
    }

    #[getter]
    fn size(&self) -> (f64, f64) {
        self.document.area.size().into()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.document.warnings.clone()
    }

    #[getter]
    fn transform(&self) -> [f64; 6] {
        self.document.scene.transform().as_coeffs()
    }

    #[setter]
    fn set_transform(&mut self, coefficients: [f64; 6]) -> Result<()> {
        Ok(self.document.scene.set_transform(Affine::new(coefficients))?)
    }

    fn concatenate(&mut self, coefficients: [f64; 6]) -> Result<()> {
        self.set_transform((self.document.scene.transform() * Affine::new(coefficients)).as_coeffs())
    }

    /// Styles and gradients come as dictionaries that mirror their Rust types.
    fn fill(&mut self, outline: Outline, fill: &Bound<'_, PyAny>, paint: &Bound<'_, PyAny>) -> Result<()> {
        let path = self.add_path(outline)?;
        Ok(self.document.scene.draw(path, depythonize::<Fill>(fill)?, to_paint(paint)?)?)
    }

    fn stroke(&mut self, outline: Outline, stroke: &Bound<'_, PyAny>, paint: &Bound<'_, PyAny>) -> Result<()> {
        let path = self.add_path(outline)?;
        Ok(self.document.scene.stroke(path, depythonize::<Stroke>(stroke)?, to_paint(paint)?)?)
    }

    fn push_layer(&mut self, opacity: f32, blend: &Bound<'_, PyAny>, clip: Option<Outline>) -> Result<()> {
        let clip = clip.map(|outline| self.add_path(outline)).transpose()?.map(|path| (path, Fill::NON_ZERO));
        Ok(self.document.scene.push_layer(Layer { opacity, blend: depythonize(blend)?, clip })?)
    }

    fn pop_layer(&mut self) -> Result<()> {
        Ok(self.document.scene.pop_layer()?)
    }
}

impl Scene {
    fn add_path(&mut self, outline: Outline) -> Result<PathId> {
        Ok(match outline {
            Outline::Data(data) => {
                let path = svg::parse_path(&data).map_err(|error| argument(format!("bad path data: {error}")))?;
                self.document.scene.add_path(path)?
            }
            Outline::Points(points, is_closed) => {
                let mut points = points.elements::<[f64; 2]>()?.iter().map(|&[x, y]| (x, y).into());
                let (start, close) = (points.next().map(PathEl::MoveTo), is_closed.then_some(PathEl::ClosePath));
                self.document
                    .scene
                    .add_path(start.into_iter().chain(points.map(PathEl::LineTo)).chain(start.and(close)))?
            }
        })
    }

    /// Whether a picture of this many pixels is sure to take only some tens of milliseconds, whatever the shapes are.
    pub fn is_brief(&self, pixels: u64) -> bool {
        const MOST_PIXELS: u64 = 1 << 20;
        const MOST_STEPS: u64 = 1 << 14;
        /// Each command or segment may cover the whole picture.
        const MOST_PIXEL_STEPS: u64 = 1 << 26;
        let Ok(encoding) = self.document.scene.encoding() else { return true };
        let steps = encoding.commands.len() as u64 + encoding.work.last().unwrap_or(&0);
        (pixels <= MOST_PIXELS && steps <= MOST_STEPS && steps * pixels <= MOST_PIXEL_STEPS)
            && encoding.textures.is_empty()
            && encoding.strokes.iter().all(|stroke| stroke.dashes.is_empty())
    }
}

fn to_paint(paint: &Bound<'_, PyAny>) -> Result<Paint> {
    Ok(match paint.extract::<[f32; 4]>() {
        Ok([r, g, b, a]) => Color::rgba(r, g, b, a).into(),
        Err(_) => depythonize::<Gradient>(paint)?.into(),
    })
}

#[pyfunction]
pub fn parse_color(text: &str) -> Result<[f32; 4]> {
    svg::parse_color(text).map(Color::to_array).ok_or_else(|| argument(format!("{text:?} is not a CSS colour")))
}

/// The path data of a circle, to a millionth of its radius.
#[pyfunction]
pub fn circle_data(x: f64, y: f64, radius: f64) -> String {
    let unit = Circle::new((0.0, 0.0), 1.0).to_path(1e-6);
    (Affine::translate((x, y)) * Affine::scale(radius) * unit).to_svg()
}
