//! Labels, and the numbers that they are made from.

use crate::error::{Result, argument};
use drypoint::mask::{self, Background, CellValue, LabelOptions, Merge, Value};
use drypoint_codecs::npy::Dtype;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString};

#[pyclass(frozen, module = "drypoint._native")]
pub struct Labels(pub mask::Labels);

/// The attributes of `_masks.Labelling`.
#[derive(FromPyObject)]
struct Labelling<'py> {
    values: Option<Vec<Bound<'py, PyAny>>>,
    dtype: Option<String>,
    value_dtype: Option<String>,
    background: Option<Bound<'py, PyAny>>,
    keeps_image: bool,
    adds: bool,
    classes: Vec<String>,
}

#[pymethods]
impl Labels {
    #[new]
    fn new(count: usize, labelling: Labelling<'_>) -> Result<Self> {
        let Labelling { values, dtype, value_dtype, background, keeps_image, adds, classes } = labelling;
        let options = LabelOptions {
            element: dtype.as_deref().map(element).transpose()?,
            value_dtype: value_dtype.as_deref().map(element).transpose()?,
            background: match background {
                _ if keeps_image => Background::Existing,
                Some(background) => Background::Number(to_number(&background)?),
                None => Background::Unstated,
            },
            merge: if adds { Merge::Add } else { Merge::Replace },
            classes: &classes,
        };
        Ok(Self(match values {
            Some(values) => mask::Labels::new(values.iter().map(to_value).collect::<Result<Vec<_>>>()?, &options)?,
            None => mask::Labels::numbered(count, &options)?,
        }))
    }

    #[getter]
    fn dtype(&self) -> String {
        self.0.element().to_string()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warning().iter().map(ToString::to_string).collect()
    }
}

/// The element type that NumPy calls `name`.
pub fn element(name: &str) -> Result<Dtype> {
    let found = Dtype::ALL.into_iter().find(|element| element.to_string() == name);
    found.ok_or_else(|| argument(format!("{name} is not a boolean, integer or floating-point type of at most 64 bits")))
}

pub fn to_number(object: &Bound<'_, PyAny>) -> Result<CellValue> {
    let integer = if object.is_instance_of::<PyFloat>() { None } else { object.extract().ok() };
    let number = integer.map(CellValue::Integer).or_else(|| object.extract().ok().map(CellValue::Float));
    number.ok_or_else(|| argument(format!("a number is needed, not a {}", object.get_type())))
}

fn to_value(object: &Bound<'_, PyAny>) -> Result<Value> {
    Ok(match object.cast::<PyString>() {
        Ok(text) => Value::Text(text.to_string()),
        Err(_) if object.is_none() => Value::Missing,
        Err(_) => Value::Number(to_number(object)?),
    })
}

pub fn to_object(py: Python<'_>, value: Value) -> PyResult<Bound<'_, PyAny>> {
    match value {
        Value::Missing => Ok(py.None().into_bound(py)),
        Value::Number(CellValue::Integer(integer)) => integer.into_bound_py_any(py),
        Value::Number(CellValue::Float(float)) => float.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
    }
}
