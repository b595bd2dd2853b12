//! Reading SVG files into scenes.

use crate::error::{Result, argument};
use crate::interrupt;
use crate::look::duration;
use crate::scene::Scene;
use drypoint::convert;
use drypoint::kurbo::{Affine, Rect};
use drypoint::scene::Cancel;
use drypoint::svg::{self, ColorScheme, Loader, Strictness};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// What `_svg.py` makes of the keywords of `Scene.from_svg`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SvgOptions {
    dpi: f32,
    fonts: Vec<PathBuf>,
    system_fonts: bool,
    allow_dirs: Vec<PathBuf>,
    stylesheet: Option<String>,
    strictness: String,
    color_scheme: String,
    measure_ids: bool,
    threads: usize,
    /// Only those that were given, by their keywords.
    limits: Vec<(String, u64)>,
}

/// Reads SVG files. It keeps its fonts from one to the next.
#[pyclass(frozen, module = "drypoint._native")]
pub struct SvgLoader {
    loader: Loader,
    element_depth: u32,
}

#[pymethods]
impl SvgLoader {
    #[new]
    fn new(options: SvgOptions) -> Result<Self> {
        let (folders, files) = options.fonts.into_iter().partition(|path| path.is_dir());
        let limits = limits(&options.limits)?;
        let element_depth = limits.depth;
        let loader = Loader::new(svg::Options {
            dpi: options.dpi,
            fonts: svg::FontOptions { system: options.system_fonts, files, folders, ..Default::default() },
            allowed_folders: options.allow_dirs,
            stylesheet: options.stylesheet,
            strictness: match options.strictness.as_str() {
                "lenient" => Strictness::Lenient,
                "strict" => Strictness::Strict,
                _ => Strictness::Normal,
            },
            color_scheme: if options.color_scheme == "dark" { ColorScheme::Dark } else { ColorScheme::Light },
            measure_ids: options.measure_ids,
            threads: options.threads,
            limits,
            ..Default::default()
        })?;
        Ok(Self { loader, element_depth })
    }

    /// Reads the file at `path`, or else `text`.
    fn read(&self, py: Python<'_>, text: Option<&[u8]>, path: Option<PathBuf>, timeout: Option<f64>) -> Result<Scene> {
        /// A small text is nearly always read in less time than a thread takes to start. So it is first tried here.
        const SMALL_BYTES: usize = 32 << 10;
        const FIRST_TRY: Duration = Duration::from_millis(50);
        let deadline = duration(timeout).and_then(|timeout| Instant::now().checked_add(timeout));
        let read = |cancel: &Cancel| {
            let cancel = deadline.map_or_else(|| cancel.clone(), |deadline| cancel.with_deadline(deadline));
            match &path {
                Some(path) => convert::open(&self.loader, path, &cancel),
                None => Ok(self.loader.parse_with(text.unwrap_or_default(), None, &cancel)?),
            }
        };
        let is_small = text.is_some_and(|text| text.len() <= SMALL_BYTES);
        let mut document = match is_small.then(|| py.detach(|| read(&Cancel::new().with_timeout(FIRST_TRY)))) {
            None | Some(Err(convert::Error::Cancelled(_))) => interrupt::run(py, false, |cancel| Ok(read(cancel)?))?,
            Some(outcome) => outcome?,
        };
        document.scene.set_transform(Affine::IDENTITY)?;
        Ok(Scene { document, is_from_file: true, element_depth: self.element_depth })
    }
}

/// What `drypoint.info` gives.
#[pyfunction]
pub fn describe<'py>(py: Python<'py>, scene: &Scene) -> PyResult<Bound<'py, PyDict>> {
    let corner_and_size = |rect: &Rect| (rect.x0, rect.y0, rect.width(), rect.height());
    let (document, facts) = (&scene.document, PyDict::new(py));
    // If two elements have one id, the first counts.
    let bounds = document.bounds.iter().rev().map(|(id, bounds)| (id, corner_and_size(bounds)));
    facts.set_item("width", document.area.width())?;
    facts.set_item("height", document.area.height())?;
    facts.set_item("view_box", document.view_box.as_ref().map(corner_and_size))?;
    facts.set_item("fonts", &document.fonts)?;
    facts.set_item("bounds", bounds.into_py_dict(py)?)?;
    facts.set_item("warnings", &document.warnings)?;
    Ok(facts)
}

fn limits(given: &[(String, u64)]) -> Result<svg::Limits> {
    /// Reading takes some kilobytes of stack for each level.
    const DEEPEST: u64 = 100_000;
    let mut limits = svg::Limits::default();
    for &(ref name, limit) in given {
        match name.as_str() {
            "max_file_bytes" => limits.file_bytes = limit,
            "max_expansion_bytes" => limits.expansion_bytes = limit,
            "max_depth" if limit <= DEEPEST => limits.depth = limit as u32,
            "max_depth" => return Err(argument(format!("max_depth must be at most {DEEPEST}, not {limit}"))),
            "max_image_pixels" => limits.image_pixels = limit,
            "max_text_bytes" => limits.text_bytes = limit,
            "max_filter_steps" => limits.filter_steps = limit,
            _ => return Err(argument(format!("{name} is not a limit on reading"))),
        }
    }
    Ok(limits)
}
