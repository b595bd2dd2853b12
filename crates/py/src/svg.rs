//! Reading SVG files into scenes.

use crate::error::{Result, argument};
use crate::interrupt;
use crate::scene::Scene;
use drypoint::kurbo::Affine;
use drypoint::svg::{self, Loader, Strictness};
use pyo3::prelude::*;
use std::path::PathBuf;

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
    /// Only those that were given, by their keywords.
    limits: Vec<(String, u64)>,
}

/// Reads SVG files. It keeps its fonts from one to the next.
#[pyclass(frozen, module = "drypoint._native")]
pub struct SvgLoader(Loader);

#[pymethods]
impl SvgLoader {
    #[new]
    fn new(options: SvgOptions) -> Result<Self> {
        // This module has its own copy of the `log` crate, so no other code loses its logger.
        let (folders, files) = options.fonts.into_iter().partition(|path| path.is_dir());
        Ok(Self(Loader::new(svg::Options {
            dpi: options.dpi,
            fonts: svg::FontOptions { system: options.system_fonts, files, folders, ..Default::default() },
            allowed_folders: options.allow_dirs,
            stylesheet: options.stylesheet,
            strictness: match options.strictness.as_str() {
                "lenient" => Strictness::Lenient,
                "strict" => Strictness::Strict,
                _ => Strictness::Normal,
            },
            limits: limits(&options.limits)?,
            ..Default::default()
        })?))
    }

    /// Reads the file at `path`, or else `text`.
    fn read(&self, py: Python<'_>, text: Option<&[u8]>, path: Option<PathBuf>, timeout: Option<f64>) -> Result<Scene> {
        let mut document = interrupt::run(py, false, |cancel| {
            let cancel = crate::look::duration(timeout).map_or_else(|| cancel.clone(), |it| cancel.with_timeout(it));
            let document = match path {
                Some(path) => self.0.open(&path),
                None => self.0.parse(text.unwrap_or_default()),
            }?;
            Ok(cancel.check().map(|()| document)?)
        })?;
        document.scene.set_transform(Affine::IDENTITY)?;
        Ok(Scene { document, is_from_file: true })
    }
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
