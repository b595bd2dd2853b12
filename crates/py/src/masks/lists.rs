//! The commonest geometry in Python's lists, read several times faster than through serde.
//!
//! Each function adds one item, or returns `None` and adds nothing. Anything unusual is left to the general reader,
//! which also explains what is wrong.

use drypoint::kurbo::Point;
use drypoint::mask::Polygons;
use drypoint::scene::ItemBuilder;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

/// Adds a COCO segmentation: lists of x, y, x, y and so on.
pub fn add_segmentation(polygons: &mut Polygons, parts: &Bound<'_, PyList>) -> Option<()> {
    let (mut item, mut numbers) = (polygons.item(), Vec::new());
    for part in parts {
        // A shorter list may be a point of a bare ring.
        let part = part.cast_into::<PyList>().ok().filter(|part| part.len() > 3 && part.len().is_multiple_of(2))?;
        numbers.clear();
        numbers.reserve(part.len());
        for number in part {
            numbers.push(number.extract::<f64>().ok()?);
        }
        item.shell(numbers.as_chunks().0.iter().map(|&[x, y]| (x, y)));
    }
    item.finish_or_leave_empty();
    Some(())
}

/// Adds a GeoJSON polygon or multipolygon, or a feature that has one.
pub fn add_geojson(polygons: &mut Polygons, record: &Bound<'_, PyDict>) -> Option<()> {
    let py = record.py();
    let geometry = record.get_item(intern!(py, "geometry")).ok()?;
    let geometry = geometry.as_ref().map_or(Some(record), |geometry| geometry.cast::<PyDict>().ok())?;
    let coordinates = geometry.get_item(intern!(py, "coordinates")).ok()??;
    let (mut item, mut points) = (polygons.item(), Vec::new());
    match geometry.get_item(intern!(py, "type")).ok()??.cast::<PyString>().ok()?.to_str().ok()? {
        "Polygon" => add_polygon(&coordinates, &mut item, &mut points)?,
        "MultiPolygon" => for_each(&coordinates, |part| add_polygon(part, &mut item, &mut points))?,
        _ => return None,
    }
    item.finish_or_leave_empty();
    Some(())
}

fn add_polygon(rings: &Bound<'_, PyAny>, item: &mut ItemBuilder, points: &mut Vec<Point>) -> Option<()> {
    let mut is_hole = false;
    for_each(rings, |ring| {
        points.clear();
        for_each(ring, |position| point(position).map(|point| points.push(point)))?;
        (points.len() >= 3).then(|| item.ring(points.iter().copied(), std::mem::replace(&mut is_hole, true)))
    })
}

#[inline(always)]
fn point(position: &Bound<'_, PyAny>) -> Option<Point> {
    if let Ok(tuple) = position.cast_exact::<PyTuple>() {
        let number = |axis| tuple.get_borrowed_item(axis).ok()?.extract().ok();
        return Some(Point::new(number(0)?, number(1)?));
    }
    let list = position.cast_exact::<PyList>().ok()?;
    let number = |axis| list.get_item(axis).ok()?.extract().ok();
    Some(Point::new(number(0)?, number(1)?))
}

/// Visits the elements of a tuple or a list.
#[inline(always)]
fn for_each(sequence: &Bound<'_, PyAny>, mut visit: impl FnMut(&Bound<'_, PyAny>) -> Option<()>) -> Option<()> {
    match sequence.cast_exact::<PyTuple>() {
        Ok(tuple) => tuple.iter_borrowed().try_for_each(|element| visit(&element)),
        Err(_) => sequence.cast_exact::<PyList>().ok()?.iter().try_for_each(|element| visit(&element)),
    }
}
