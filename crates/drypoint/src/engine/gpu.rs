//! Opening a device for an [`Engine`], once it is wanted.

use std::sync::{Arc, OnceLock};

use drypoint_device::{Device, DeviceId, Options, Selector, Workload};
use drypoint_raster::Error;
use drypoint_raster::gpu::Renderer;
use drypoint_scene::{Scene, View};

use super::{Choice, Engine, cost};

#[derive(Default)]
pub struct Slot {
    device: Arc<OnceLock<Result<Device, Error>>>,
    renderer: Option<Renderer>,
    /// How many other engines share the device. A GPU must beat their threads too.
    siblings: usize,
    pub last_used: Option<DeviceId>,
}

impl Slot {
    /// An empty slot for the same device, as one of `count`.
    pub fn sibling(&self, count: usize) -> Self {
        Self { device: self.device.clone(), siblings: count - 1, ..Self::default() }
    }

    /// The named device, or for `auto` the first real GPU.
    pub fn device(&self, choice: Choice) -> Result<Device, Error> {
        let open = || match choice {
            Choice::Device(id) => Device::open_with(id, &Options::default()),
            _ => Device::choose(Selector::Auto, &Options::default(), Workload::Unknown, |device| Ok(device.clone())),
        };
        self.device.get_or_init(|| Ok(open()?)).clone()
    }
}

impl Engine {
    /// The compute engine, if this picture is for it.
    pub(super) fn gpu_for(
        &mut self,
        (scene, view, size): (&Scene, &View, [u32; 2]),
    ) -> Result<Option<&mut Renderer>, Error> {
        self.gpu.last_used = None;
        let is_auto = self.choice == Choice::Auto;
        if self.choice == Choice::Cpu
            || is_auto
                && !(may_have_gpu() && cost::gpu_pays(scene.encoding()?, view, size, self.threads + self.gpu.siblings))
        {
            return Ok(None);
        }
        if self.gpu.renderer.is_none() {
            let build =
                |device: Device| (!(is_auto && device.info().software)).then(|| Renderer::new(&device)).transpose();
            self.gpu.renderer = match self.gpu.device(self.choice).and_then(build) {
                Err(_) if is_auto => None,
                built => built?.map(|renderer| renderer.with_threads(self.threads)),
            };
        }
        if let Some(renderer) = &mut self.gpu.renderer {
            renderer.set_limits(self.limits);
            renderer.set_cancel(self.cancel.clone());
        }
        self.gpu.last_used = self.gpu.renderer.as_ref().map(|renderer| renderer.device().info().id);
        Ok(self.gpu.renderer.as_mut())
    }
}

/// On Linux a GPU has a device file. Without one, `auto` need not load software drivers only to turn them down.
fn may_have_gpu() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    let exists = |file: &&str| std::path::Path::new(file).exists();
    *ANSWER.get_or_init(|| !cfg!(target_os = "linux") || ["/dev/nvidiactl", "/dev/dri", "/dev/dxg"].iter().any(exists))
}
