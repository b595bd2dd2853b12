//! The engine for GPUs: seven compute kernels, on any [`Device`].
//!
//! ```
//! use drypoint_device::Device;
//! use drypoint_raster::gpu::{DeviceSurface, Format, Renderer};
//! use drypoint_scene::kurbo::{Affine, Rect};
//! use drypoint_scene::{Color, Rgba8, Scene, View};
//!
//! let mut scene = Scene::new();
//! scene.fill(&Rect::new(0.0, 0.0, 1.0, 1.0), Color::rgb8(255, 0, 0))?;
//!
//! let device = Device::open("auto")?;
//! let mut renderer = Renderer::new(&device)?;
//! let mut scene = renderer.upload(scene)?;
//! let mut surface = DeviceSurface::new(&device, Format::Rgba8, 2, 1)?;
//! for zoom in [1.0, 1.125, 1.25] {
//!     renderer.draw_frame(&mut scene, &View::new(Affine::scale(zoom)), &mut surface)?;
//! }
//! assert_eq!(surface.read::<Rgba8>()?.pixels(), [[255, 0, 0, 255], [64, 0, 0, 64]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A surface is divided into `regions`. For each one, the host turns the frame plan into `items` and their `geometry`,
//! and `encode`s both into one buffer. A `pass` runs the `kernels` on a piece of a region. The `queue` submits the
//! passes, and runs a pass again if it turns out to need more `scratch` memory.
//!
//! - The same calls give the same bytes on every run on one device.
//! - A surface shows whole frames or gives an error, never a blank or partial image.

mod area;
mod encode;
mod geometry;
mod gradient;
mod host;
mod items;
mod kernels;
mod layout;
mod pass;
mod queue;
mod regions;
mod scratch;
mod straighten;
mod surface;
mod target;
mod textures;

pub use crate::tensor_format::Format;
pub use kernels::programs;
#[doc(hidden)]
pub use kernels::recipes;
pub use regions::DeviceScene;
pub use surface::DeviceSurface;

use crate::threads::lock;
use crate::{Error, Limits, threads};
use drypoint_device::Device;
use drypoint_scene::{Cancel, Scene, View};
use encode::{Encoder, ViewRange};
use queue::Queue;
use regions::{EncodedRegions, TextureBuilder};
use std::fmt;
use std::sync::{Arc, Mutex};

/// Draws scenes on a device. It reuses its kernels and its working memory, so drawing in a loop allocates no device
/// memory.
pub struct Renderer {
    device: Device,
    limits: Limits,
    cancel: Cancel,
    encoder: Encoder,
    texture_builder: TextureBuilder,
    queue: Arc<Mutex<Queue>>,
    /// Bytes that were uploaded since it last waited.
    unchecked_bytes: usize,
    /// The surface on which the last image for host memory was drawn. It is reused if the next has the same size.
    host_surface: Option<DeviceSurface>,
}

impl Renderer {
    /// Builds the kernels for `device`. If one of the device's limits is too low for them, the error names it.
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self {
            device: device.clone(),
            limits: Limits::default(),
            cancel: Cancel::new(),
            encoder: Encoder::new(device),
            texture_builder: TextureBuilder::default(),
            queue: Arc::new(Mutex::new(Queue::new(device)?)),
            unchecked_bytes: 0,
            host_surface: None,
        })
    }

    /// Uses at most this many of the host's threads, the caller's included; 0 means all.
    pub fn with_threads(mut self, count: usize) -> Self {
        self.encoder.threads = if count == 0 { threads::available() } else { count };
        self
    }

    /// Sets the limits on the work and memory of an image.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the limits on work and memory for later images.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Sets the token that stops later images with [`Error::Cancelled`]. A pass that the device has already started
    /// runs to its end.
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    /// Draws an image in pieces if it would need more than this many bytes of scratch memory. The pixels are the same.
    /// The default is 512 MiB, or a quarter of the device's memory if that is less.
    pub fn with_scratch_budget(self, bytes: u64) -> Self {
        lock(&self.queue).scratch_limits.budget = bytes;
        self
    }

    /// The device that it draws on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The bytes of scratch memory that it holds on the device.
    pub fn scratch_bytes(&self) -> u64 {
        lock(&self.queue).scratch_bytes()
    }

    /// Makes `scene` resident on the device, for [`draw_frame`](Self::draw_frame).
    pub fn upload(&self, scene: impl Into<Arc<Scene>>) -> Result<DeviceScene, Error> {
        let scene = scene.into();
        self.limits.check_scene(&scene)?;
        Ok(DeviceScene { scene, device: self.device.clone(), regions: EncodedRegions::new(ViewRange::NearbyViews) })
    }

    /// Starts to draw a resident scene on `surface`, after all earlier work, and does not wait.
    ///
    /// Patterns and filters are the exception: the host draws them for each new view.
    pub fn draw_frame(
        &mut self,
        scene: &mut DeviceScene,
        view: &View,
        surface: &mut DeviceSurface,
    ) -> Result<(), Error> {
        self.check_owns(&scene.device, "scene")?;
        self.start(&scene.scene, &mut scene.regions, view, surface)
    }

    /// As [`draw_frame`](Self::draw_frame), for a scene that is drawn only once.
    pub fn draw_once(&mut self, scene: &Scene, view: &View, surface: &mut DeviceSurface) -> Result<(), Error> {
        self.start(scene, &mut EncodedRegions::new(ViewRange::ThisView), view, surface)
    }

    /// Waits until every frame so far has been drawn.
    pub fn wait(&mut self) -> Result<(), Error> {
        self.unchecked_bytes = 0;
        lock(&self.queue).finish()
    }

    fn start(
        &mut self,
        scene: &Scene,
        regions: &mut EncodedRegions,
        view: &View,
        surface: &mut DeviceSurface,
    ) -> Result<(), Error> {
        view.validate()?;
        self.limits.check_scene(scene)?;
        self.check_owns(surface.target.tensor.buffer().device(), "surface")?;
        if !surface.queue.as_ref().is_some_and(|queue| Arc::ptr_eq(queue, &self.queue)) {
            surface.wait();
            surface.queue = Some(self.queue.clone());
        }
        if view.background.is_some() {
            *lock(&surface.target.failure) = None;
        }
        self.draw_regions(scene, regions, view, surface).inspect_err(|error| surface.target.record_failure(error))
    }

    fn check_owns(&self, owner: &Device, what: &'static str) -> Result<(), Error> {
        if *owner == self.device { Ok(()) } else { Err(drypoint_device::Error::WrongDevice(what).into()) }
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("device", &self.device).field("limits", &self.limits).finish_non_exhaustive()
    }
}
