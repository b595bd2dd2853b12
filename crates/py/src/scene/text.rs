//! Labels in a scene.

use super::arrays::{Colors, Values};
use super::class::Scene;
use crate::arguments::named;
use crate::buffer::Dense;
use crate::error::{Result, argument};
use drypoint::text::{
    Family, FontLibrary, FontOptions, FontSpec, FontStyle, HorizontalAnchor, Label, LabelStyle, Labeller,
    VerticalAnchor,
};
use pyo3::prelude::*;
use std::path::PathBuf;

/// What `_text.py` makes of the keywords that set a label's size.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Font {
    families: Vec<String>,
    size: f64,
    weight: f32,
    italic: bool,
    line_spacing: Option<f64>,
}

/// The installed fonts, and perhaps a file whose family is the default. Its methods return their warnings.
#[pyclass(frozen, module = "drypoint._native")]
pub struct Fonts(FontLibrary);

#[pymethods]
impl Fonts {
    #[new]
    fn new(py: Python<'_>, file: Option<PathBuf>) -> Result<Self> {
        py.detach(|| {
            let options = FontOptions { files: file.into_iter().collect(), ..FontOptions::default() };
            let own = FontLibrary::new(FontOptions { system: false, ..options.clone() })?;
            let default_family = own.families().first().map(|&family| family.into());
            Ok(Self(FontLibrary::new(FontOptions { default_family, ..options })?))
        })
    }

    fn measure(&self, py: Python<'_>, text: &str, font: Font) -> Result<((f64, f64, f64), Vec<String>)> {
        py.detach(|| {
            let mut labeller = Labeller::new(&self.0);
            let size = labeller.measure(text, &font.style())?;
            Ok(((size.width, size.height, size.baseline), warnings(&mut labeller)))
        })
    }

    /// `colors` are those of the text and of its background. `placement` is the anchor, the degrees of rotation and the
    /// padding.
    fn add_labels(
        &self,
        scene: &Bound<'_, Scene>,
        texts: Vec<String>,
        positions: Dense,
        colors: (Colors, Option<Colors>),
        placement: (String, f64, f64),
        font: Font,
    ) -> Result<Vec<String>> {
        let (anchor, degrees, padding) = placement;
        let style =
            LabelStyle { anchor: anchor_named(&anchor)?, rotation: degrees.to_radians(), padding, ..font.style() };
        let (inks, backgrounds) = (colors.0.read()?, colors.1.map(|colors| colors.read()).transpose()?);
        let (inks, backgrounds) = (inks.per_item(), backgrounds.as_ref().map(Values::per_item));
        for colors in [&inks].into_iter().chain(&backgrounds) {
            colors.checked("colours", texts.len())?;
        }
        let labels = texts.iter().zip(positions.elements::<[f64; 2]>()?).enumerate().map(|(item, (text, &[x, y]))| {
            Label { background: backgrounds.map(|colors| colors.get(item)), ..Label::new(text, (x, y), inks.get(item)) }
        });
        let (py, mut scene) = (scene.py(), scene.try_borrow_mut().map_err(argument)?);
        let scene = &mut scene.document.scene;
        py.detach(|| {
            let mut labeller = Labeller::new(&self.0);
            labeller.draw(scene, labels, &style)?;
            Ok(warnings(&mut labeller))
        })
    }
}

impl Font {
    fn style(&self) -> LabelStyle {
        let font = FontSpec {
            families: self.families.iter().map(|name| Family::from_name(name)).collect(),
            weight: self.weight,
            style: if self.italic { FontStyle::Italic } else { FontStyle::Normal },
            ..FontSpec::default()
        };
        LabelStyle { font, line_spacing: self.line_spacing, ..LabelStyle::new(self.size) }
    }
}

fn anchor_named(name: &str) -> Result<(HorizontalAnchor, VerticalAnchor)> {
    use {HorizontalAnchor::*, VerticalAnchor::*};
    let anchors = [
        ("top-left", (Left, Top)),
        ("top", (Center, Top)),
        ("top-right", (Right, Top)),
        ("left", (Left, Middle)),
        ("center", (Center, Middle)),
        ("right", (Right, Middle)),
        ("bottom-left", (Left, Bottom)),
        ("bottom", (Center, Bottom)),
        ("bottom-right", (Right, Bottom)),
        ("baseline-left", (Left, Baseline)),
        ("baseline", (Center, Baseline)),
        ("baseline-right", (Right, Baseline)),
    ];
    named("anchor", name, &anchors)
}

fn warnings(labeller: &mut Labeller<'_>) -> Vec<String> {
    labeller.take_substitutions().iter().map(ToString::to_string).collect()
}
