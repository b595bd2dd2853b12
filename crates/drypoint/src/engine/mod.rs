//! Drawing on a named device, or on whichever of the CPU and a GPU would finish first.
//!
//! ```
//! use drypoint::kurbo::Rect;
//! use drypoint::{Color, Engine, Scene, Surface, View};
//!
//! let mut scene = Scene::new();
//! scene.fill(&Rect::new(0.0, 0.0, 1.0, 1.0), Color::WHITE)?;
//!
//! let mut engine = Engine::new("auto".parse()?);
//! let picture: Surface = engine.render(&scene, &View::default(), 2, 1)?;
//! assert_eq!(picture.pixels(), [[255; 4], [0; 4]]);
//! assert_eq!(engine.last_device(), "cpu");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod choice;
mod cost;
mod gpu;
mod place;
mod target;

use drypoint_raster::{Error, Limits, Render, Strip, Strips, cpu};
use drypoint_scene::{Cancel, Pixel, Scene, Surface, SurfaceMut, View};

pub use choice::{Choice, UnknownDevice};
#[doc(hidden)]
pub use place::{ResultPlace, has_engine};
use target::{DrawTarget, Stream};

/// Draws images into host memory, on the CPU or on a GPU as its [`Choice`] says. A device is opened on first use.
pub struct Engine {
    choice: Choice,
    /// 0 means all.
    threads: usize,
    limits: Limits,
    cancel: Cancel,
    cpu: cpu::Renderer,
    gpu: gpu::Slot,
}

impl Engine {
    /// An engine that uses all threads, and the default limits.
    pub fn new(choice: Choice) -> Self {
        Self::with_settings(choice, 0, Limits::default())
    }

    /// Creates an engine that uses at most `threads` CPU threads; 0 means all.
    pub fn with_settings(choice: Choice, threads: usize, limits: Limits) -> Self {
        Self {
            choice,
            threads,
            limits,
            cancel: Cancel::new(),
            cpu: cpu::Renderer::new().with_threads(threads),
            gpu: gpu::Slot::default(),
        }
    }

    fn threads(&self) -> usize {
        if self.threads == 0 { drypoint_raster::threads::available() } else { self.threads }
    }

    /// Sets the limits on the work and memory of later images.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Sets a token that stops later drawing with [`Error::Cancelled`].
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    /// Engines like this one that share out its threads, one each. They share its device too.
    pub(crate) fn workers(&self) -> impl Iterator<Item = Self> {
        (0..self.threads()).map(|_| Self {
            gpu: self.gpu.sibling(self.threads()),
            cancel: self.cancel.clone(),
            ..Self::with_settings(self.choice, 1, self.limits)
        })
    }

    /// If a device was named, opens it now, so that a failure is reported before any work is done.
    pub fn open(&mut self) -> Result<(), Error> {
        if let Choice::Device(_) = self.choice {
            self.gpu.device(self.choice)?;
        }
        Ok(())
    }

    /// The name of the device that drew the last image: `cpu`, or one such as `vulkan:0`.
    pub fn last_device(&self) -> String {
        if let Some(id) = self.gpu.last_used {
            return id.to_string();
        }
        "cpu".into()
    }

    /// Draws `scene` on a new surface.
    pub fn render<P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        width: u32,
        height: u32,
    ) -> Result<Surface<P>, Error> {
        Render::render(self, scene, view, width, height)
    }

    /// Draws `scene` on `target`.
    pub fn draw<'a, P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        target: impl Into<SurfaceMut<'a, P>>,
    ) -> Result<(), Error> {
        self.draw_to(target.into(), scene, view)
    }

    /// Draws an image of any size in strips, as [`cpu::Renderer::stream`] does.
    pub fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        strips: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.draw_to(Stream::new(strips, encode, write), scene, view)
    }

    /// The compute engine, if this image is for it.
    fn gpu_for(
        &mut self,
        (scene, view, size): (&Scene, &View, [u32; 2]),
    ) -> Result<Option<&mut drypoint_raster::gpu::Renderer>, Error> {
        self.gpu.last_used = None;
        let is_auto = self.choice == Choice::Auto;
        if self.choice == Choice::Cpu
            || is_auto
                && !(gpu::may_have_gpu()
                    && cost::gpu_pays(scene.encoding()?, view, size, self.threads() + self.gpu.siblings))
        {
            return Ok(None);
        }
        let threads = self.threads();
        let mut renderer = self.gpu.renderer(self.choice, threads)?;
        if let Some(renderer) = &mut renderer {
            renderer.set_limits(self.limits);
            renderer.set_cancel(self.cancel.clone());
        }
        Ok(renderer)
    }

    /// If a GPU that nobody named fails while the image can still be restarted, the CPU takes over. If the CPU then
    /// succeeds, the fault was the GPU's, and it gets no more images.
    fn draw_to<D: DrawTarget>(&mut self, mut target: D, scene: &Scene, view: &View) -> Result<(), D::Error> {
        let mut has_gpu_failed = false;
        if let Some(renderer) = self.gpu_for((scene, view, target.size()))? {
            match target.draw(renderer, scene, view) {
                Err(_) if self.choice == Choice::Auto && target.can_restart(view) => has_gpu_failed = true,
                outcome => return outcome,
            }
        }
        self.cpu.set_limits(self.limits);
        self.cpu.set_cancel(self.cancel.clone());
        let outcome = target.draw(&mut self.cpu, scene, view);
        if has_gpu_failed {
            self.gpu.note_failure(outcome.is_ok());
        }
        outcome
    }
}

impl Render for Engine {
    fn set_limits(&mut self, limits: Limits) {
        self.set_limits(limits);
    }

    fn set_cancel(&mut self, cancel: Cancel) {
        self.set_cancel(cancel);
    }

    fn draw<P: Pixel>(&mut self, scene: &Scene, view: &View, target: SurfaceMut<'_, P>) -> Result<(), Error> {
        self.draw(scene, view, target)
    }

    fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        strips: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.stream(scene, view, strips, encode, write)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_threads_means_all() {
        let engine = Engine::with_settings(Choice::Cpu, 0, Limits::default());
        assert_eq!(engine.workers().count(), drypoint_raster::threads::available());
    }
}
