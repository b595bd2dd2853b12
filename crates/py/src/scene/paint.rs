//! Colours and other paints. The common forms are read here, and `_paint.py` converts the others.

use crate::arguments::rect;
use crate::error::{Result, argument};
use crate::strided::Strided;
use drypoint::kurbo::Affine;
use drypoint::{Color, Gradient, Image, svg};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyString, PyTuple};
use pythonize::depythonize;

/// A gradient, an image or a pattern. Using it again shares its pixels or its tile.
#[pyclass(frozen, module = "drypoint._native")]
pub struct Paint(pub drypoint::Paint);

#[pymethods]
impl Paint {
    /// It comes as a dictionary that mirrors its Rust type.
    #[staticmethod]
    fn gradient(description: &Bound<'_, PyAny>) -> Result<Self> {
        Ok(Self(depythonize::<Gradient>(description)?.into()))
    }

    /// Copies an (H, W, C) array of `uint8`, and stretches it over `frame` before it is transformed.
    #[staticmethod]
    fn image(
        py: Python<'_>,
        pixels: Strided,
        sampling: &Bound<'_, PyAny>,
        frame: [f64; 4],
        transform: [f64; 6],
    ) -> Result<Self> {
        let samples = pixels.samples::<u8>()?;
        let image = Image::new(py.detach(|| samples.to_surface())?).with_sampling(depythonize(sampling)?);
        let image = image.with_frame(rect(frame));
        Ok(Self(Image { transform: Affine::new(transform) * image.transform, ..image }.into()))
    }
}

/// An argument that is any paint.
pub struct AnyPaint(pub drypoint::Paint);

impl FromPyObject<'_, '_> for AnyPaint {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        static CONVERT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Ok(text) = object.cast::<PyString>() {
            return Ok(Self(css_color(text.to_str()?)?.into()));
        }
        if let Some(color) = object.cast::<PyTuple>().ok().and_then(|tuple| plain_color(&tuple)) {
            return Ok(Self(color.into()));
        }
        let converted = CONVERT.import(object.py(), "drypoint._paint", "native_paint")?.call1((object,))?;
        Ok(Self(match converted.cast::<Paint>() {
            Ok(paint) => paint.get().0.clone(),
            Err(_) => converted.extract::<Channels>()?.0.into(),
        }))
    }
}

/// The colour of three or four of Python's own numbers. NumPy's may be `uint8`, which has another scale.
fn plain_color(tuple: &Bound<'_, PyTuple>) -> Option<Color> {
    let mut channels = [1.0; 4];
    if !(3..=4).contains(&tuple.len()) {
        return None;
    }
    for (channel, item) in channels.iter_mut().zip(tuple.iter_borrowed()) {
        let is_plain = item.is_instance_of::<PyFloat>() || item.is_instance_of::<PyInt>();
        *channel = is_plain.then(|| item.extract().ok())??;
    }
    Some(Channels::from(channels).0)
}

/// An argument that is red, green, blue and alpha, from 0 to 1.
pub struct Channels(pub Color);

impl From<[f32; 4]> for Channels {
    fn from([red, green, blue, alpha]: [f32; 4]) -> Self {
        Self(Color::rgba(red, green, blue, alpha))
    }
}

impl FromPyObject<'_, '_> for Channels {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract::<[f32; 4]>().map(Self::from)
    }
}

fn css_color(text: &str) -> Result<Color> {
    svg::parse_color(text).ok_or_else(|| argument(format!("{text:?} is not a CSS colour")))
}

#[pyfunction]
pub fn parse_color(text: &str) -> Result<[f32; 4]> {
    css_color(text).map(Color::to_array)
}
