//! Image files, on disk or as bytes.

use crate::buffer::Dense;
use crate::error::{Result, argument};
use crate::interrupt;
use crate::look::Look;
use crate::scene::Scene;
use drypoint::codecs::encode::{ImageFormat, Options};
use drypoint::convert::{Converter, NamePattern, Series, Settings};
use drypoint_codecs::png::{Depth, Pixels};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The keywords of `Scene.save` that are not a [`Look`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Encoding {
    quality: Option<u8>,
    colors: Option<u16>,
    optimize: bool,
    dpi: Option<f32>,
    keep_alpha: bool,
    device: String,
}

/// Calls `work` with a converter for `scene`, without the GIL.
fn with_converter<T: Send>(
    py: Python<'_>,
    scene: &Scene,
    look: &Look,
    Encoding { quality, colors, optimize, dpi, keep_alpha, device }: Encoding,
    work: impl FnOnce(&mut Converter) -> Result<T> + Send,
) -> Result<T> {
    let encoding = Options { quality, colors, optimize, dpi, keep_alpha };
    let settings = Settings { encoding, device: device.parse().map_err(argument)?, ..look.settings(scene)? };
    let is_brief =
        |fit: &drypoint::convert::Fit| fit.canvas(scene.document.area).is_ok_and(|it| scene.is_brief(it.pixels()));
    let is_brief = colors.is_none() && !optimize && look.sizes()?.iter().all(is_brief);
    interrupt::run(py, is_brief, |cancel| work(&mut Converter::new(Settings { cancel: cancel.clone(), ..settings })))
}

/// Writes an image of each size, and returns their paths.
#[pyfunction]
pub fn save(
    py: Python<'_>,
    scene: &Scene,
    look: Look,
    encoding: Encoding,
    format: Option<&str>,
    path: PathBuf,
) -> Result<Vec<PathBuf>> {
    let format = format.map_or_else(|| ImageFormat::of_path(&path), str::parse)?;
    let (sizes, document) = (look.sizes()?, &scene.document);
    with_converter(py, scene, &look, encoding, |converter| {
        let pictures = match NamePattern::parse(&path).filter(NamePattern::has_size) {
            Some(names) if names.has_name() => return Err(argument("a scene has no name to put in place of {name}")),
            Some(names) => {
                converter.save_series(document, Path::new(""), Series { sizes: &sizes, names: &names, format })
            }
            None if sizes.len() == 1 => vec![converter.save(document, &path, format)],
            None => return Err(argument("several sizes need a pattern for a path, such as 'icon-{width}.png'")),
        };
        pictures.into_iter().map(|picture| Ok(picture?.output)).collect()
    })
}

/// The bytes of an image file.
#[pyfunction]
pub fn encode<'py>(
    py: Python<'py>,
    scene: &Scene,
    look: Look,
    encoding: Encoding,
    format: &str,
) -> Result<Bound<'py, PyBytes>> {
    let (format, mut file) = (format.parse()?, InMemory::default());
    with_converter(py, scene, &look, encoding, |converter| Ok(converter.write(&scene.document, format, &mut file)?))?;
    file.into_bytes(py)
}

/// Encodes an (H, W, C) array of `uint8` with straight alpha.
#[pyfunction]
pub fn encode_png(py: Python<'_>, pixels: Dense) -> Result<Bound<'_, PyBytes>> {
    let &[height, width, channels] = pixels.shape() else { return Err(argument("an image has three axes")) };
    let (width, height) = (width.try_into().map_err(argument)?, height.try_into().map_err(argument)?);
    let (mut copy, mut file) = (InMemory::default(), InMemory::default());
    py.detach(|| -> Result<()> {
        copy.write_all(pixels.elements()?)?;
        Ok(Pixels { width, height, channels, depth: Depth::Eight, data: copy.0 }.write(&mut file)?)
    })?;
    file.into_bytes(py)
}

/// Bytes that fail to grow, where a plain `Vec` would end the process.
#[derive(Default)]
struct InMemory(Vec<u8>);

impl InMemory {
    fn into_bytes(self, py: Python<'_>) -> Result<Bound<'_, PyBytes>> {
        Ok(PyBytes::new_with(py, self.0.len(), |bytes| {
            bytes.copy_from_slice(&self.0);
            Ok(())
        })?)
    }
}

impl Write for InMemory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
