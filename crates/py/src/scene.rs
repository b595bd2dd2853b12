//! Scenes, and drawing them.

use crate::buffer::Dense;
use crate::device::Device;
use crate::error::{Result, argument};
use crate::pickle;
use crate::tensor::Tensor;
use drypoint::codecs::alpha;
use drypoint::codecs::picture::Format;
use drypoint::codecs::png::{Depth, Pixels};
use drypoint::convert::{self, Converter, Fit, Settings};
use drypoint::kurbo::{Affine, Circle, PathEl, Rect, Shape};
use drypoint::raster::{gpu, threads};
use drypoint::scene::{PathId, Pixel};
use drypoint::svg::{self, Document, Loader, Strictness};
use drypoint::{Antialias, Color, Fill, Gradient, Layer, Paint, Renderer, Stroke, SurfaceMut, View};
use pyo3::prelude::*;
use pythonize::depythonize;
use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[pyclass(module = "drypoint._native")]
pub struct Scene(Document);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SvgOptions {
    dpi: f32,
    fonts: Vec<PathBuf>,
    system_fonts: bool,
    allow_dirs: Vec<PathBuf>,
    stylesheet: Option<String>,
    strictness: String,
}

/// SVG path data, or the points of a polyline and whether it is closed.
#[derive(FromPyObject)]
enum Outline {
    Data(String),
    Points(Dense, bool),
}

/// The arguments of `draw` that settle the pixels.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Look {
    width: Option<u32>,
    height: Option<u32>,
    zoom: Option<f32>,
    background: [f32; 4],
    antialias: String,
    threads: usize,
}

impl Look {
    fn settings(&self) -> Settings {
        let Self { width, height, zoom, background: [r, g, b, a], .. } = *self;
        let antialias = match self.antialias.as_str() {
            "seamless" => Antialias::Seamless,
            "none" => Antialias::None,
            _ => Antialias::Area,
        };
        let (fit, background) = (Fit { width, height, zoom }, Color::rgba(r, g, b, a));
        let threads = NonZeroUsize::new(self.threads);
        Settings { fit, background, antialias, threads, max_pixels: u64::MAX, ..Settings::default() }
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn restore(py: Python<'_>, state: &[u8]) -> Result<Self> {
        let (scene, area, warnings) = py.detach(|| pickle::restore(state))?;
        Ok(Self(Document { warnings, ..Document::new(scene, area) }))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        py.detach(|| Ok((pickle::store(&(&self.0.scene, self.0.area, &self.0.warnings))?,)))
    }

    #[staticmethod]
    fn empty(width: f64, height: f64) -> Self {
        Self(Document::new(drypoint::Scene::new(), Rect::new(0.0, 0.0, width, height)))
    }

    #[staticmethod]
    fn from_svg(py: Python<'_>, loader: &SvgLoader, text: Option<&[u8]>, path: Option<PathBuf>) -> Result<Self> {
        let mut document = py.detach(|| match path {
            Some(path) => loader.0.open(&path),
            None => loader.0.parse(text.unwrap_or_default()),
        })?;
        document.scene.set_transform(Affine::IDENTITY)?;
        Ok(Self(document))
    }

    #[getter]
    fn size(&self) -> (f64, f64) {
        self.0.area.size().into()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    #[getter]
    fn transform(&self) -> [f64; 6] {
        self.0.scene.transform().as_coeffs()
    }

    #[setter]
    fn set_transform(&mut self, coefficients: [f64; 6]) -> Result<()> {
        Ok(self.0.scene.set_transform(Affine::new(coefficients))?)
    }

    fn concatenate(&mut self, coefficients: [f64; 6]) -> Result<()> {
        self.set_transform((self.0.scene.transform() * Affine::new(coefficients)).as_coeffs())
    }

    /// Styles and gradients come as dictionaries that mirror their Rust types.
    fn fill(&mut self, outline: Outline, fill: &Bound<'_, PyAny>, paint: &Bound<'_, PyAny>) -> Result<()> {
        let path = self.add_path(outline)?;
        Ok(self.0.scene.draw(path, depythonize::<Fill>(fill)?, to_paint(paint)?)?)
    }

    fn stroke(&mut self, outline: Outline, stroke: &Bound<'_, PyAny>, paint: &Bound<'_, PyAny>) -> Result<()> {
        let path = self.add_path(outline)?;
        Ok(self.0.scene.stroke(path, depythonize::<Stroke>(stroke)?, to_paint(paint)?)?)
    }

    fn push_layer(&mut self, opacity: f32, blend: &Bound<'_, PyAny>, clip: Option<Outline>) -> Result<()> {
        let clip = clip.map(|outline| self.add_path(outline)).transpose()?.map(|path| (path, Fill::NON_ZERO));
        Ok(self.0.scene.push_layer(Layer { opacity, blend: depythonize(blend)?, clip })?)
    }

    fn pop_layer(&mut self) -> Result<()> {
        Ok(self.0.scene.pop_layer()?)
    }

    /// The width and height of the whole picture.
    fn measure(&self, look: Look) -> Result<(u32, u32)> {
        self.layout(&look).map(|(canvas, _)| (canvas.width, canvas.height))
    }

    /// Fills an (H, W, 4) array with a window of the picture.
    fn draw(
        &self,
        py: Python<'_>,
        look: Look,
        window: [u32; 4],
        is_premultiplied: bool,
        mut out: Dense,
        device: Option<&Device>,
    ) -> Result<()> {
        let is_straight = !is_premultiplied && look.background[3] < 1.0;
        py.detach(|| match out.element_size() {
            1 => self.draw_on(&look, window, device, out.elements_mut()?, is_straight.then_some(alpha::straighten)),
            _ => self.draw_on(
                &look,
                window,
                device,
                out.elements_mut()?,
                is_straight.then_some(alpha::straighten_floats),
            ),
        })
    }

    /// The pixels are premultiplied.
    fn draw_on_device(
        &self,
        py: Python<'_>,
        look: Look,
        window: [u32; 4],
        element_size: usize,
        device: &Device,
    ) -> Result<Tensor> {
        let (view, [.., width, height]) = (self.view(&look, window)?, window);
        let format = if element_size == 1 { gpu::Format::Rgba8 } else { gpu::Format::RgbaF32 };
        py.detach(|| {
            let mut surface = gpu::DeviceSurface::new(&device.device, format, width, height)?;
            device.with_renderer(look.threads, |renderer| {
                Ok(renderer.draw_once(&self.0.scene, &view, &mut surface)?)
            })?;
            Ok(surface.tensor()?.clone().into())
        })
    }

    fn save(
        &self,
        py: Python<'_>,
        look: Look,
        quality: u8,
        max_pixels: u64,
        device: &str,
        path: PathBuf,
    ) -> Result<()> {
        let settings = Settings { quality, max_pixels, device: device.parse().map_err(argument)?, ..look.settings() };
        py.detach(|| Ok(Converter::new(settings).save(&self.0, &path, Format::of_path(&path)?).map(drop)?))
    }
}

impl Scene {
    fn add_path(&mut self, outline: Outline) -> Result<PathId> {
        Ok(match outline {
            Outline::Data(data) => {
                let path = svg::parse_path(&data).map_err(|error| argument(format!("bad path data: {error}")))?;
                self.0.scene.add_path(path)?
            }
            Outline::Points(points, is_closed) => {
                let mut points = points.elements::<[f64; 2]>()?.iter().map(|&[x, y]| (x, y).into());
                let (start, close) = (points.next().map(PathEl::MoveTo), is_closed.then_some(PathEl::ClosePath));
                self.0.scene.add_path(start.into_iter().chain(points.map(PathEl::LineTo)).chain(start.and(close)))?
            }
        })
    }

    fn layout(&self, look: &Look) -> Result<(convert::Canvas, View)> {
        Ok(Converter::new(look.settings()).layout(&self.0)?)
    }

    fn view(&self, look: &Look, [x, y, ..]: [u32; 4]) -> Result<View> {
        Ok(self.layout(look)?.1.window(x.into(), y.into()))
    }

    /// Draws with the device's renderer, or else this thread's own.
    fn draw_on<P: Pixel>(
        &self,
        look: &Look,
        window: [u32; 4],
        device: Option<&Device>,
        pixels: &mut [P],
        straighten: Option<impl Fn(&mut [P]) + Sync>,
    ) -> Result<()> {
        thread_local!(static RENDERER: RefCell<Option<Renderer>> = const { RefCell::new(None) });
        let (view, [.., width, height]) = (self.view(look, window)?, window);
        let target = SurfaceMut::new(pixels, width, height, width as usize)?;
        if let Some(device) = device {
            device.with_renderer(look.threads, |renderer| Ok(renderer.draw(&self.0.scene, &view, target)?))?;
        } else {
            let mut renderer = RENDERER.take().unwrap_or_default().with_threads(look.threads);
            renderer.draw(&self.0.scene, &view, target)?;
            RENDERER.set(Some(renderer));
        }
        if let Some(straighten) = straighten {
            const PIXELS_AT_ONCE: usize = 1 << 16;
            let mut workers = vec![(); if look.threads == 0 { threads::available() } else { look.threads }];
            threads::for_each(&mut workers, pixels.chunks_mut(PIXELS_AT_ONCE), |(), pixels| straighten(pixels));
        }
        Ok(())
    }
}

/// Reads SVG files. It keeps its fonts from one to the next.
#[pyclass(frozen, module = "drypoint._native")]
pub struct SvgLoader(Loader);

#[pymethods]
impl SvgLoader {
    #[new]
    fn new(options: SvgOptions) -> Result<Self> {
        let SvgOptions { dpi, fonts, system_fonts: system, allow_dirs: allowed_folders, stylesheet, strictness } =
            options;
        // This module has its own copy of the `log` crate, so no other code loses its logger.
        svg::capture_parser_log();
        let (folders, files) = fonts.into_iter().partition(|path| path.is_dir());
        let fonts = svg::FontOptions { system, files, folders, ..Default::default() };
        let strictness = match strictness.as_str() {
            "lenient" => Strictness::Lenient,
            "strict" => Strictness::Strict,
            _ => Strictness::Normal,
        };
        Ok(Self(Loader::new(svg::Options {
            dpi,
            fonts,
            allowed_folders,
            stylesheet,
            strictness,
            ..Default::default()
        })?))
    }
}

fn to_paint(paint: &Bound<'_, PyAny>) -> Result<Paint> {
    Ok(match paint.extract::<[f32; 4]>() {
        Ok([r, g, b, a]) => Color::rgba(r, g, b, a).into(),
        Err(_) => depythonize::<Gradient>(paint)?.into(),
    })
}

#[pyfunction]
pub fn parse_color(text: &str) -> Result<[f32; 4]> {
    svg::parse_color(text).map(Color::to_array).ok_or_else(|| argument(format!("{text:?} is not a CSS colour")))
}

/// The path data of a circle, to a millionth of its radius.
#[pyfunction]
pub fn circle_data(x: f64, y: f64, radius: f64) -> String {
    let unit = Circle::new((0.0, 0.0), 1.0).to_path(1e-6);
    (Affine::translate((x, y)) * Affine::scale(radius) * unit).to_svg()
}

/// Encodes an (H, W, C) array of `uint8` with straight alpha.
#[pyfunction]
pub fn encode_png(py: Python<'_>, pixels: Dense) -> Result<Vec<u8>> {
    let &[height, width, channels] = pixels.shape() else { return Err(argument("a picture has three axes")) };
    let (width, height) = (width.try_into().map_err(argument)?, height.try_into().map_err(argument)?);
    py.detach(|| {
        let mut encoded = Vec::new();
        Pixels { width, height, channels, depth: Depth::Eight, data: pixels.elements()?.to_vec() }
            .write(&mut encoded)?;
        Ok(encoded)
    })
}
