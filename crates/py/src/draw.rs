//! Drawing a scene into an array or a tensor.

use crate::buffer::Dense;
use crate::device::Device;
use crate::error::{Result, argument};
use crate::interrupt;
use crate::look::Look;
use crate::scene::Scene;
use crate::strided::Strided;
use crate::tensor::Tensor;
use drypoint::codecs::samples::{Sample, Samples};
use drypoint::convert::{Canvas, Destination, Settings};
use drypoint::gpu;
use drypoint::overlay::Overlay;
use drypoint::raster::Limits;
use drypoint::scene::{Cancel, Pixel};
use drypoint::{Renderer, SurfaceMut, View};
use drypoint_codecs::alpha;
use drypoint_raster::threads;
use pyo3::prelude::*;
use std::cell::RefCell;

thread_local! {
    /// It is kept from one call to the next, with its working memory.
    static RENDERER: RefCell<Option<Renderer>> = const { RefCell::new(None) };
}

/// An image of a scene, or a window of one, that has been laid out and is within its limit on pixels.
#[pyclass(frozen, module = "drypoint._native")]
pub struct Frame {
    #[pyo3(get)]
    width: u32,
    #[pyo3(get)]
    height: u32,
    /// The whole image.
    canvas: Canvas,
    view: View,
    limits: Limits,
    settings: Settings,
}

#[pymethods]
impl Frame {
    /// If the caller `has_memory` for the pixels, there is no limit on their number.
    #[new]
    fn new(scene: &Scene, look: Look, window: Option<[u32; 4]>, has_memory: bool) -> Result<Self> {
        let mut settings = look.settings(scene)?;
        let (canvas, view) = settings.layout(scene.document.area)?;
        let [left, top, width, height] = window.unwrap_or([0, 0, canvas.width, canvas.height]);
        settings.trusts_size |= window.is_some() || has_memory;
        if has_memory {
            settings.max_pixels = Some(u64::MAX);
        }
        let limits = settings.budget(&Canvas { width, height, ..canvas }, Destination::Memory)?.limits;
        let view = view.window(left.into(), top.into());
        Ok(Self { width, height, canvas, view, limits, settings })
    }

    /// Fills an (H, W, 4) array.
    fn draw(
        &self,
        py: Python<'_>,
        scene: &Scene,
        is_premultiplied: bool,
        mut out: Dense,
        device: Option<&Device>,
    ) -> Result<()> {
        let mut renderer = RENDERER.take().unwrap_or_default().with_threads(self.threads());
        let is_straight = self.needs_straightening(is_premultiplied);
        interrupt::run(py, scene.is_brief(self.pixels()), |cancel| {
            let painter = Painter { frame: self, scene, device, renderer: &mut renderer, cancel: self.start(cancel) };
            match out.element_size() {
                1 => painter.paint(out.elements_mut()?, is_straight.then_some(alpha::straighten)),
                _ => painter.paint(out.elements_mut()?, is_straight.then_some(alpha::straighten_floats)),
            }
        })?;
        RENDERER.set(Some(renderer));
        Ok(())
    }

    /// Draws over an (H, W, 3) or (H, W, 4) array.
    fn draw_over(
        &self,
        py: Python<'_>,
        scene: &Scene,
        is_premultiplied: bool,
        mut picture: Strided,
        device: Option<&Device>,
    ) -> Result<()> {
        let mut renderer = RENDERER.take().unwrap_or_default().with_threads(self.threads());
        interrupt::run(py, scene.is_brief(self.pixels()), |cancel| {
            let painter = Painter { frame: self, scene, device, renderer: &mut renderer, cancel: self.start(cancel) };
            match picture.element_size() {
                1 => painter.paint_over(picture.samples_mut::<u8>(is_premultiplied)?),
                _ => painter.paint_over(picture.samples_mut::<f32>(is_premultiplied)?),
            }
        })?;
        RENDERER.set(Some(renderer));
        Ok(())
    }

    /// Draws over an (H, W, 3) or (H, W, 4) tensor.
    fn draw_over_on_device(
        &self,
        py: Python<'_>,
        scene: &Scene,
        is_premultiplied: bool,
        image: &Tensor,
        device: &Device,
    ) -> Result<()> {
        interrupt::run(py, scene.is_brief(self.pixels()), |cancel| {
            let scene = self.canvas.clip(&scene.document.scene)?;
            self.with_gpu(device, self.start(cancel), |renderer| {
                Ok(device.overlay().draw(renderer, &scene, &self.view, &image.dense, is_premultiplied)?)
            })
        })
    }

    /// Makes an (H, W, 4) tensor.
    fn draw_on_device(
        &self,
        py: Python<'_>,
        scene: &Scene,
        is_premultiplied: bool,
        element_size: usize,
        device: &Device,
    ) -> Result<Tensor> {
        let format = if element_size == 1 { gpu::Format::Rgba8 } else { gpu::Format::RgbaF32 };
        interrupt::run(py, scene.is_brief(self.pixels()), |cancel| {
            let mut surface = gpu::DeviceSurface::new(&device.device, format, self.width, self.height)?;
            self.with_gpu(device, self.start(cancel), |renderer| {
                renderer.draw_once(&*self.canvas.clip(&scene.document.scene)?, &self.view, &mut surface)?;
                let is_straight = self.needs_straightening(is_premultiplied);
                Ok(if is_straight { renderer.straighten(surface)? } else { surface.tensor()?.clone() }.into())
            })
        })
    }
}

impl Frame {
    fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Over an opaque background, straight and premultiplied colours are the same.
    fn needs_straightening(&self, is_premultiplied: bool) -> bool {
        !is_premultiplied && self.settings.background.to_array()[3] < 1.0
    }

    fn threads(&self) -> usize {
        self.settings.thread_count()
    }

    /// Adds the time limit, from now, to the token of Ctrl-C.
    fn start(&self, cancel: &Cancel) -> Cancel {
        self.settings.timeout.map_or_else(|| cancel.clone(), |timeout| cancel.with_timeout(timeout))
    }

    fn with_gpu<T>(
        &self,
        device: &Device,
        cancel: Cancel,
        draw: impl FnOnce(&mut gpu::Renderer) -> Result<T>,
    ) -> Result<T> {
        device.with_renderer(self.threads(), |renderer| {
            renderer.set_limits(self.limits);
            renderer.set_cancel(cancel);
            draw(renderer)
        })
    }
}

/// One drawing into host memory: by the device if there is one, or else by the renderer.
struct Painter<'a> {
    frame: &'a Frame,
    scene: &'a Scene,
    device: Option<&'a Device>,
    renderer: &'a mut Renderer,
    cancel: Cancel,
}

impl Painter<'_> {
    fn paint<P: Pixel>(mut self, pixels: &mut [P], straighten: Option<impl Fn(&mut [P]) + Sync>) -> Result<()> {
        const PIXELS_AT_ONCE: usize = 1 << 16;
        let frame = self.frame;
        let target = SurfaceMut::new(pixels, frame.width, frame.height, frame.width as usize)?;
        self.draw(&*frame.canvas.clip(&self.scene.document.scene)?, &frame.view, target)?;
        let Some(straighten) = straighten else { return Ok(()) };
        Ok(threads::try_for_each(&mut vec![(); frame.threads()], pixels.chunks_mut(PIXELS_AT_ONCE), |(), pixels| {
            self.cancel.check().map(|()| straighten(pixels))
        })?)
    }

    fn paint_over<T: Sample>(mut self, picture: Samples<&mut [T]>) -> Result<()> {
        let frame = self.frame;
        let scene = frame.canvas.clip(&self.scene.document.scene)?;
        Overlay::new(picture)
            .map_err(argument)?
            .draw_with(&scene, &frame.view, |view, strip| self.draw(&scene, view, strip))
    }

    fn draw<P: Pixel>(&mut self, scene: &drypoint::Scene, view: &View, target: SurfaceMut<'_, P>) -> Result<()> {
        if let Some(device) = self.device {
            return self.frame.with_gpu(
                device,
                self.cancel.clone(),
                |renderer| Ok(renderer.draw(scene, view, target)?),
            );
        }
        self.renderer.set_limits(self.frame.limits);
        self.renderer.set_cancel(self.cancel.clone());
        Ok(self.renderer.draw(scene, view, target)?)
    }
}
