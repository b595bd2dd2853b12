//! Reading batches of polygons from Python's objects.

use super::labels::to_object;
use super::lists;
use crate::buffer::{Dense, Memory};
use crate::error::{Result, argument};
use crate::pickle;
use drypoint::device::Element;
use drypoint::mask;
use drypoint::mask::features::{self, FeatureRecord, Features};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyList};
use pythonize::Depythonizer;
use std::path::PathBuf;

/// How many items of a list are read before the size of the rest is guessed, and the most that is guessed.
const SAMPLE_ITEMS: usize = 16;
const MOST_RESERVED_POINTS: usize = 1 << 20;

#[pyclass(frozen, module = "drypoint._native")]
pub struct Polygons(pub Features);

#[pymethods]
impl Polygons {
    #[new]
    fn restore(py: Python<'_>, state: &[u8]) -> Result<Self> {
        py.detach(|| pickle::restore(state).map(Self))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        py.detach(|| Ok((pickle::store(&self.0)?,)))
    }

    #[staticmethod]
    fn from_file(py: Python<'_>, contents: &[u8], name: PathBuf, key: Option<&str>) -> Result<Self> {
        py.detach(|| Ok(Self(Features::decode_file(contents, &name, key)?)))
    }

    #[staticmethod]
    fn from_ragged(py: Python<'_>, points: Dense, offsets: Vec<Dense>, are_lines: bool) -> Result<Self> {
        let offsets = offsets.iter().map(Dense::elements).collect::<Result<Vec<_>>>()?;
        let points = points.elements()?;
        let read = if are_lines { mask::Polygons::from_ragged_lines } else { mask::Polygons::from_ragged };
        py.detach(|| Ok(Self(read(points, &offsets)?.into())))
    }

    /// Reads Arrow's layout of a binary column. An entry of no bytes is an empty item.
    #[staticmethod]
    fn from_wkb(py: Python<'_>, data: Dense, offsets: Dense) -> Result<Self> {
        let (data, offsets) = (data.elements::<u8>()?, offsets.elements::<i64>()?);
        py.detach(|| {
            let mut features = Features::default();
            for &[start, end] in offsets.array_windows() {
                match data.get(start as usize..end as usize).ok_or_else(|| argument("the offsets are damaged"))? {
                    [] => features.polygons.item().finish()?,
                    bytes => features.push_wkb(bytes)?,
                }
            }
            Ok(Self(features))
        })
    }

    /// Each of `sizes` is the number of `points` in an item of one ring, or is negative for the next of the `others`.
    #[staticmethod]
    fn from_rings_and_wkb(
        py: Python<'_>,
        sizes: Dense,
        points: Dense,
        others: Vec<Option<PyBackedBytes>>,
    ) -> Result<Self> {
        let (sizes, mut points) = (sizes.elements::<i64>()?, points.elements()?);
        py.detach(|| {
            let (mut features, mut others) = (Features::default(), others.iter());
            features.polygons.reserve_points(points.len());
            for &size in sizes {
                if let Ok(size) = usize::try_from(size) {
                    add_ring(&mut features, points.split_off(..size).ok_or_else(|| argument("points are missing"))?);
                } else if let Some(Some(bytes)) = others.next() {
                    features.push_wkb(bytes)?;
                } else {
                    features.polygons.item().finish()?;
                }
            }
            Ok(Self(features))
        })
    }

    /// `header` holds what a COCO or LabelMe dictionary says of its images. `convert` turns any item into one of the
    /// forms that [`add`] reads.
    #[staticmethod]
    fn from_items(
        items: &Bound<'_, PyList>,
        header: Option<&Bound<'_, PyDict>>,
        key: Option<&str>,
        convert: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let mut features = Features::default();
        if let Some(header) = header {
            features.read(&mut Depythonizer::from_object(header), None)?;
        }
        for (index, item) in items.iter().enumerate() {
            items.py().check_signals()?;
            if index == SAMPLE_ITEMS {
                // Growing by steps would copy the points, and touch new pages each time.
                let expected = features.polygons.point_count() / SAMPLE_ITEMS * items.len();
                features.polygons.reserve_points(expected.min(MOST_RESERVED_POINTS) / 4 * 5);
            }
            if add(&mut features, &item, key)?.is_err() {
                let added = add(&mut features, &convert.call1((index, item, key))?, key)?;
                added.map_err(|cause| features::Error::Feature { index, cause })?;
            }
        }
        features.link_images()?;
        Ok(Self(features))
    }

    fn __len__(&self) -> usize {
        self.0.polygons.len()
    }

    fn select(&self, items: Vec<usize>) -> Self {
        Self(self.0.select(&items))
    }

    fn bounds(&self) -> Memory {
        let polygons = &self.0.polygons;
        let corners = |item| polygons.bounds(item).map_or([f64::NAN; 4], |it| [it.x0, it.y0, it.x1, it.y1]);
        Memory::new((0..polygons.len()).map(corners).collect(), Element::F64, &[polygons.len(), 4])
    }

    /// The width and height of the first item's image, if its file gives them.
    fn image_size(&self) -> Option<(u32, u32)> {
        self.0.image_size().map(Into::into)
    }

    /// Each item's property `key`, with which the batch must have been read.
    fn values<'py>(&self, py: Python<'py>, key: &str) -> Result<Vec<Bound<'py, PyAny>>> {
        Ok(self.0.values(key)?.into_iter().map(|value| to_object(py, value)).collect::<PyResult<_>>()?)
    }
}

/// Adds `None`, a dictionary of plain values, a COCO segmentation as lists, WKB, a dense (N, 2) array of `float64`, or a dense (N, 1, 2) array of
/// `int32`. The inner error says why the item cannot be read in its present form.
fn add(features: &mut Features, item: &Bound<'_, PyAny>, key: Option<&str>) -> Result<std::result::Result<(), String>> {
    if item.is_none() {
        features.polygons.item().finish()?;
    } else if let Ok(record) = item.cast::<PyDict>() {
        if key.is_none() && lists::add_geojson(&mut features.polygons, record).is_some() {
            return Ok(Ok(()));
        }
        match FeatureRecord::read(&mut Depythonizer::from_object(item), key) {
            Ok(record) => features.push(record)?,
            Err(cause) => return Ok(Err(cause.to_string())),
        }
    } else if let Ok(bytes) = item.cast::<PyBytes>() {
        features.push_wkb(bytes.as_bytes())?;
    } else if let Ok(parts) = item.cast::<PyList>() {
        if lists::add_segmentation(&mut features.polygons, parts).is_none() {
            return Ok(Err("it is not a segmentation".into()));
        }
    } else {
        let array = item.extract::<Dense>().ok();
        if let Some(points) = array.as_ref().and_then(Dense::points) {
            add_ring(features, points);
        } else if let Some(pixels) = array.as_ref().and_then(Dense::contour) {
            features.push_contour(pixels)?;
        } else {
            return Ok(Err("it is not a ring".into()));
        }
    }
    Ok(Ok(()))
}

fn add_ring(features: &mut Features, points: &[[f64; 2]]) {
    let mut item = features.polygons.item();
    item.shell(points.iter().map(|&[x, y]| (x, y)));
    item.finish_or_leave_empty();
}
