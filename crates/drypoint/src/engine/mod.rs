//! Drawing on whichever engine is named, or on the one that ends the job sooner.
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

mod cost;
mod destination;
mod gpu;
mod place;

use std::str::FromStr;

use drypoint_raster::{Error, Limits, Render, Strip, Strips, cpu};
use drypoint_scene::{Cancel, Pixel, Scene, Surface, SurfaceMut, View};

use destination::{Destination, Stream};
pub use place::{ResultPlace, has_engine};

/// Where to draw. It is read from `auto`, `cpu`, or a device's name such as `cuda` or `vulkan:1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// A GPU for a picture that takes so long on the CPU that opening one pays; else the CPU.
    #[default]
    Auto,
    /// The engine for CPU vector units.
    Cpu,
    /// The compute engine on this device and no other.
    Device(drypoint_device::DeviceId),
}

/// A name that is no [`Choice`].
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a device: give auto, cpu, cuda, vulkan, gl or gles, with an optional :INDEX")]
pub struct UnknownDevice(String);

impl FromStr for Choice {
    type Err = UnknownDevice;

    fn from_str(name: &str) -> Result<Self, UnknownDevice> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" | "cpu:0" => Ok(Self::Cpu),
            _ if let Ok(drypoint_device::Selector::Device(id)) = name.parse() => Ok(Self::Device(id)),
            _ => Err(UnknownDevice(name.into())),
        }
    }
}

/// Draws pictures for host memory, each on the engine that its [`Choice`] picks. A device is opened on first use.
pub struct Engine {
    choice: Choice,
    /// All, if `None`.
    threads: Option<usize>,
    limits: Limits,
    cancel: Cancel,
    cpu: cpu::Renderer,
    gpu: gpu::Slot,
}

impl Engine {
    /// An engine that uses all threads, and the default limits.
    pub fn new(choice: Choice) -> Self {
        Self { threads: None, cpu: cpu::Renderer::new(), ..Self::with_settings(choice, 1, Limits::default()) }
    }

    /// An engine that uses at most `threads` of the host's.
    pub fn with_settings(choice: Choice, threads: usize, limits: Limits) -> Self {
        Self {
            choice,
            threads: Some(threads.max(1)),
            limits,
            cancel: Cancel::new(),
            cpu: cpu::Renderer::new().with_threads(threads.max(1)),
            gpu: gpu::Slot::default(),
        }
    }

    fn threads(&self) -> usize {
        self.threads.unwrap_or_else(drypoint_raster::threads::available)
    }

    /// Sets the bounds on what the pictures to come may cost.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Sets the token that stops the pictures to come with [`Error::Cancelled`].
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    /// Engines like this one that share out its threads, one each. They share its device too.
    pub fn workers(&self) -> impl Iterator<Item = Self> {
        (0..self.threads()).map(|_| Self {
            gpu: self.gpu.sibling(self.threads()),
            cancel: self.cancel.clone(),
            ..Self::with_settings(self.choice, 1, self.limits)
        })
    }

    /// Opens a device that was named, so that a fault in it is found before any work is done.
    pub fn open(&mut self) -> Result<(), Error> {
        if let Choice::Device(_) = self.choice {
            self.gpu.device(self.choice)?;
        }
        Ok(())
    }

    /// The name of the device that drew the last picture: `cpu`, or one such as `vulkan:0`.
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

    /// Draws a picture of any size in strips, as [`cpu::Renderer::stream`] does.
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

    /// If a GPU that nobody named fails while the picture can still be restarted, the CPU takes over. If the CPU then
    /// succeeds, the fault was the GPU's, and it gets no more pictures.
    fn draw_to<D: Destination>(&mut self, mut destination: D, scene: &Scene, view: &View) -> Result<(), D::Error> {
        let mut has_gpu_failed = false;
        if let Some(renderer) = self.gpu_for((scene, view, destination.size()))? {
            match destination.draw(renderer, scene, view) {
                Err(_) if self.choice == Choice::Auto && destination.can_restart(view) => has_gpu_failed = true,
                outcome => return outcome,
            }
        }
        self.cpu.set_limits(self.limits);
        self.cpu.set_cancel(self.cancel.clone());
        let outcome = destination.draw(&mut self.cpu, scene, view);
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
