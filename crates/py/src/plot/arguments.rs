//! Reading Matplotlib's objects: paths, transforms, colours and graphics contexts.

use crate::arguments::{named, rect};
use crate::coded_path::{CodedPath, PathView, dense};
use crate::error::{Result, argument};
use drypoint::kurbo::{Affine, Rect};
use drypoint::{Cap, Color, Join};
use pyo3::intern;
use pyo3::prelude::*;

/// An affine `matplotlib.transforms.Transform`, or `None` for the identity.
pub struct Matrix(pub Affine);

impl FromPyObject<'_, '_> for Matrix {
    type Error = PyErr;

    fn extract(transform: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if transform.is_none() {
            return Ok(Self(Affine::IDENTITY));
        }
        let matrix = dense(&transform.call_method0(intern!(transform.py(), "get_matrix"))?, "float64", |_| false)?;
        let &[matrix] = matrix.elements::<[[f64; 3]; 3]>()? else {
            return Err(argument("a transform is 3 x 3").into());
        };
        Ok(Self(affine(&matrix)))
    }
}

pub fn affine(&[[a, c, e], [b, d, f], _]: &[[f64; 3]; 3]) -> Affine {
    Affine::new([a, b, c, d, e, f])
}

/// Red, green, blue and alpha, or `None` for no colour.
pub struct Rgba(pub Color);

impl FromPyObject<'_, '_> for Rgba {
    type Error = PyErr;

    fn extract(channels: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(channels.extract::<Option<[f64; 4]>>()?.map_or(Color::TRANSPARENT, color)))
    }
}

/// Matplotlib's shading can leave a channel a little out of range, or not a number.
#[inline]
pub fn color(channels: [f64; 4]) -> Color {
    let [red, green, blue, alpha] = channels.map(|channel| if channel > 0.0 { channel.min(1.0) as f32 } else { 0.0 });
    Color::rgba(red, green, blue, alpha)
}

/// An offset, and the lengths that are drawn and skipped in turn, in points.
#[derive(FromPyObject)]
pub struct Dashes(pub Option<f64>, pub Option<Vec<f64>>);

/// What `_renderer.py` makes of a `GraphicsContextBase`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct GraphicsContext {
    color: Rgba,
    width: f64,
    cap: String,
    join: String,
    dashes: Dashes,
    antialiased: bool,
    snap: Option<bool>,
    simplify: Option<f64>,
    clip_box: Option<[f64; 4]>,
    clip_path: Option<(CodedPath, Matrix)>,
    hatch: Option<(CodedPath, Rgba, f64)>,
}

/// How a call draws. Widths are in points.
#[derive(Clone, Copy)]
pub struct State<'a> {
    /// The colour of strokes and glyphs.
    pub color: Color,
    pub width: f64,
    pub cap: Cap,
    pub join: Join,
    pub dashes: &'a Dashes,
    pub antialiased: bool,
    /// The shape abuts others. With no antialiasing it then takes only the pixels whose centres it holds.
    pub is_tile: bool,
    /// Whether vertices move to whole pixels. By default they do in a short path of upright lines.
    pub snap: Option<bool>,
    /// How far in pixels a simplified polyline may stray, if it may be simplified.
    pub simplify: Option<f64>,
    pub clip_box: Option<Rect>,
    pub clip_path: Option<(PathView<'a>, Affine)>,
    pub hatch: Option<Hatch<'a>>,
}

#[derive(Clone, Copy)]
pub struct Hatch<'a> {
    /// One square inch of it, in inches.
    pub path: PathView<'a>,
    pub color: Color,
    pub width: f64,
}

impl GraphicsContext {
    pub fn state(&self) -> Result<State<'_>> {
        const CAPS: [(&str, Cap); 3] = [("butt", Cap::Butt), ("projecting", Cap::Square), ("round", Cap::Round)];
        const JOINS: [(&str, Join); 3] = [("miter", Join::Miter), ("round", Join::Round), ("bevel", Join::Bevel)];
        Ok(State {
            color: self.color.0,
            width: self.width,
            cap: named("capstyle", &self.cap, &CAPS)?,
            join: named("joinstyle", &self.join, &JOINS)?,
            dashes: &self.dashes,
            antialiased: self.antialiased,
            is_tile: false,
            snap: self.snap,
            simplify: self.simplify,
            clip_box: self.clip_box.map(rect),
            clip_path: match &self.clip_path {
                Some((path, matrix)) => Some((path.view()?, matrix.0)),
                None => None,
            },
            hatch: match &self.hatch {
                Some((path, color, width)) => Some(Hatch { path: path.view()?, color: color.0, width: *width }),
                None => None,
            },
        })
    }
}
