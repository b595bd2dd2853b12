//! Adding arrays of shapes to a scene.

use super::class::Scene;
use super::outline::Outline;
use super::pen::Pen;
use crate::arguments::rect;
use crate::buffer::Dense;
use crate::error::{Result, argument};
use crate::masks::Polygons;
use drypoint::scene::Outline as _;
use drypoint::{Color, ItemStyle, Marker, PerItem};
use pyo3::prelude::*;
use pythonize::depythonize;

/// An array of shape (C,) or (N, C), where C is 3 or 4, of `uint8` or `float32`; and a factor on its alpha.
#[derive(FromPyObject)]
pub struct Colors(Dense, f32);

/// The values of an argument, and whether they are one for all the items.
pub struct Values<T> {
    values: Vec<T>,
    is_shared: bool,
}

impl<T: Copy> Values<T> {
    pub fn per_item(&self) -> PerItem<'_, T> {
        if self.is_shared { PerItem::All(self.values[0]) } else { PerItem::Each(&self.values) }
    }
}

impl Colors {
    pub fn read(&self) -> Result<Values<Color>> {
        fn convert<T: Copy + Into<f32>>(samples: &[T], channels: usize, full: f32, alpha: f32) -> Vec<Color> {
            let color = |color: &[T]| {
                let channel = |index: usize| color.get(index).map_or(1.0, |&sample| sample.into() / full);
                Color::rgba(channel(0), channel(1), channel(2), channel(3) * alpha)
            };
            samples.chunks_exact(channels).map(color).collect()
        }
        let Self(array, alpha) = self;
        let (&[channels @ 3..=4] | &[_, channels @ 3..=4]) = array.shape() else {
            return Err(argument("a colour has 3 or 4 channels"));
        };
        let values = match array.element_size() {
            1 => convert(array.elements::<u8>()?, channels, 255.0, *alpha),
            _ => convert(array.elements::<f32>()?, channels, 1.0, *alpha),
        };
        Ok(Values { values, is_shared: array.shape().len() == 1 })
    }
}

/// One number, or an array of `float64` with one for each item.
#[derive(FromPyObject)]
pub enum Numbers {
    Each(Dense),
    All(f64),
}

impl Numbers {
    fn per_item(&self) -> Result<PerItem<'_, f64>> {
        Ok(match self {
            Self::Each(array) => PerItem::Each(array.elements()?),
            Self::All(number) => PerItem::All(*number),
        })
    }
}

/// What `_arrays.py` makes of the keywords that paint the items: the fill, the stroke, its widths and its pen.
pub struct Style(Option<Colors>, Option<Colors>, Numbers, Pen);

/// A derived implementation would turn the pen's `ArgumentError` into a `TypeError`.
impl FromPyObject<'_, '_> for Style {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract().map(|(fill, stroke, widths, pen)| Self(fill, stroke, widths, pen))
    }
}

impl Style {
    /// Calls `add` with the style, without the GIL.
    fn apply(self, py: Python<'_>, add: impl FnOnce(&ItemStyle<'_>) -> Result<()> + Send) -> Result<()> {
        let Self(fill, stroke, widths, Pen(pen)) = &self;
        py.detach(|| {
            let fill = fill.as_ref().map(Colors::read).transpose()?;
            let stroke = stroke.as_ref().map(Colors::read).transpose()?;
            let [fill, stroke] = [&fill, &stroke].map(|colors| colors.as_ref().map(Values::per_item));
            add(&ItemStyle { fill, stroke, widths: widths.per_item()?, pen: pen.clone() })
        })
    }
}

/// The markers have the shape of the [`Marker`] with this `name`, or else of `outline`.
#[pyfunction]
pub fn add_markers(
    py: Python<'_>,
    scene: &mut Scene,
    points: Dense,
    sizes: Numbers,
    name: &Bound<'_, PyAny>,
    outline: Option<Outline<'_>>,
    style: Style,
) -> Result<()> {
    let scene = &mut scene.document.scene;
    let path = match outline {
        Some(outline) => outline.add_to(scene, true)?,
        None => depythonize::<Marker>(name)?.add_to(scene)?,
    };
    style.apply(py, |style| Ok(scene.markers(path, points.elements()?, sizes.per_item()?, style)?))
}

/// Line `i` has the points from `starts[i]` to `starts[i + 1]`.
#[pyfunction]
pub fn add_lines(py: Python<'_>, scene: &mut Scene, points: Dense, starts: Dense, style: Style) -> Result<()> {
    let (points, starts) = (points.elements::<[f64; 2]>()?, starts.elements::<usize>()?);
    if !starts.is_sorted() || starts.last().is_some_and(|&end| end > points.len()) {
        return Err(argument("the lines do not lie in order among the points"));
    }
    let lines = starts.windows(2).map(|line| &points[line[0]..line[1]]);
    style.apply(py, |style| Ok(scene.document.scene.lines(lines, style)?))
}

#[pyfunction]
pub fn add_polygons(py: Python<'_>, scene: &mut Scene, polygons: &Polygons, style: Style) -> Result<()> {
    style.apply(py, |style| Ok(scene.document.scene.polygons(&polygons.0.polygons, style)?))
}

#[pyfunction]
pub fn add_rectangles(py: Python<'_>, scene: &mut Scene, boxes: Dense, style: Style) -> Result<()> {
    let rectangles = boxes.elements::<[f64; 4]>()?.iter().copied().map(rect);
    style.apply(py, |style| Ok(scene.document.scene.rectangles(rectangles, style)?))
}
