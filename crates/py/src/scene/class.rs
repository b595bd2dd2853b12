//! The native half of Python's `Scene` class.

use super::outline::Outline;
use super::paint::{AnyPaint, Channels, Paint};
use super::pen::Pen;
use crate::arguments::{named, rect};
use crate::error::{Result, argument};
use crate::pickle;
use drypoint::kurbo::{Affine, Rect};
use drypoint::svg::Document;
use drypoint::{Effects, Fill, Layer, Pattern, Shadow, Stroke};
use pyo3::prelude::*;
use pythonize::depythonize;

#[pyclass(module = "drypoint._native")]
pub struct Scene {
    pub document: Document,
    /// True if it was read from an SVG file, whose size is not trusted.
    pub is_from_file: bool,
    /// The limit on the nesting of elements that its file was read under, or 0 if it has no file.
    pub element_depth: u32,
}

#[pymethods]
impl Scene {
    #[new]
    fn restore(py: Python<'_>, state: &[u8]) -> Result<Self> {
        let (scene, area, warnings, is_from_file, element_depth) = py.detach(|| pickle::restore(state))?;
        Ok(Self { document: Document { warnings, ..Document::new(scene, area) }, is_from_file, element_depth })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        py.detach(|| {
            Ok((pickle::store(&(
                &self.document.scene,
                self.document.area,
                &self.document.warnings,
                self.is_from_file,
                self.element_depth,
            ))?,))
        })
    }

    #[staticmethod]
    fn empty(width: f64, height: f64) -> Self {
        Self {
            document: Document::new(drypoint::Scene::new(), Rect::new(0.0, 0.0, width, height)),
            is_from_file: false,
            element_depth: 0,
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

    fn fill(&mut self, outline: Outline<'_>, paint: AnyPaint, rule: &str, inverted: bool) -> Result<()> {
        let fill = Fill { inverted, ..fill_named(rule)? };
        let path = outline.add_to(&mut self.document.scene, true)?;
        Ok(self.document.scene.draw(path, fill, paint.0)?)
    }

    fn stroke(&mut self, outline: Outline<'_>, paint: AnyPaint, width: f64, pen: Pen, is_closed: bool) -> Result<()> {
        let path = outline.add_to(&mut self.document.scene, is_closed)?;
        Ok(self.document.scene.stroke(path, Stroke { width, ..pen.0 }, paint.0)?)
    }

    /// A paint that repeats a copy of this scene's area.
    fn as_pattern(&self, transform: [f64; 6]) -> Result<Paint> {
        let (area, mut tile) = (self.document.area, drypoint::Scene::new());
        tile.set_transform(Affine::translate(-area.origin().to_vec2()))?;
        tile.append(&self.document.scene)?;
        Ok(Paint(Pattern::new(tile, area.size()).with_transform(Affine::new(transform)).into()))
    }

    /// `paint` must be an image.
    fn image(&mut self, paint: &Paint, frame: [f64; 4]) -> Result<()> {
        let drypoint::Paint::Image(image) = &paint.0 else { return Err(argument("the paint is not an image")) };
        Ok(self.document.scene.image(image.clone(), rect(frame))?)
    }

    fn append(&mut self, py: Python<'_>, other: &Self) -> Result<()> {
        self.document.warnings.extend_from_slice(&other.document.warnings);
        py.detach(|| Ok(self.document.scene.append(&other.document.scene)?))
    }

    fn push_layer(&mut self, opacity: f32, blend: &Bound<'_, PyAny>, clip: Option<Outline<'_>>) -> Result<()> {
        let scene = &mut self.document.scene;
        let clip = clip.map(|outline| outline.add_to(scene, true)).transpose()?.map(|path| (path, Fill::NON_ZERO));
        Ok(scene.push_layer(Layer { opacity, blend: depythonize(blend)?, clip })?)
    }

    fn push_mask(&mut self, mode: &Bound<'_, PyAny>) -> Result<()> {
        Ok(self.document.scene.push_mask(depythonize(mode)?)?)
    }

    fn pop_layer(&mut self) -> Result<()> {
        Ok(self.document.scene.pop_layer()?)
    }

    /// Sets aside all that has been drawn, so that what follows is the content of some effects.
    fn push_effects(&mut self, blur: f64, shadow: Option<([f64; 2], f64, Channels)>) -> Result<OpenEffects> {
        let shadow = shadow.map(|([x, y], blur, color)| Shadow { offset: (x, y).into(), blur, color: color.0 });
        let (effects, mut content) = (Effects { blur, shadow }, drypoint::Scene::new());
        effects.validate()?;
        // The open layer makes it an error to draw the scene before the effects end.
        content.push_layer(Layer::new())?;
        Ok(OpenEffects { effects, outer: std::mem::replace(&mut self.document.scene, content) })
    }

    fn pop_effects(&mut self, open: &mut OpenEffects) -> Result<()> {
        let mut content = std::mem::replace(&mut self.document.scene, std::mem::take(&mut open.outer));
        content.pop_layer()?;
        Ok(self.document.scene.draw_with_effects(content, &open.effects)?)
    }
}

/// Effects whose content is being drawn, and the scene that they will be added to.
#[pyclass(module = "drypoint._native")]
pub struct OpenEffects {
    effects: Effects,
    outer: drypoint::Scene,
}

fn fill_named(rule: &str) -> Result<Fill> {
    named("rule", rule, &[("nonzero", Fill::NON_ZERO), ("evenodd", Fill::EVEN_ODD)])
}

impl Scene {
    /// Whether an image of this many pixels is sure to take only some tens of milliseconds, whatever the shapes are.
    pub fn is_brief(&self, pixels: u64) -> bool {
        const MOST_PIXELS: u64 = 1 << 20;
        const MOST_STEPS: u64 = 1 << 14;
        /// Each command or segment may cover the whole image.
        const MOST_PIXEL_STEPS: u64 = 1 << 26;
        let Ok(encoding) = self.document.scene.encoding() else { return true };
        let steps = encoding.commands.len() as u64 + encoding.work.last().unwrap_or(&0);
        (pixels <= MOST_PIXELS && steps <= MOST_STEPS && steps * pixels <= MOST_PIXEL_STEPS)
            && encoding.textures.is_empty()
            && encoding.strokes.iter().all(|stroke| stroke.dashes.is_empty())
    }
}
