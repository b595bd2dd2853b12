//! Opening a device for an [`Engine`](super::Engine), once it is wanted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use drypoint_device::{Device, DeviceId, Options, Selector, Workload};
use drypoint_raster::Error;
use drypoint_raster::gpu::Renderer;

use super::choice::Choice;

#[derive(Default)]
pub struct Slot {
    device: Arc<OnceLock<Result<Device, Error>>>,
    /// Whether `auto` has given up on the device. Each new try would cost an image's time, or a watchdog's.
    is_ruled_out: Arc<AtomicBool>,
    renderer: Option<Renderer>,
    /// How many other engines share the device. A GPU must beat their threads too.
    pub siblings: usize,
    pub last_used: Option<DeviceId>,
}

impl Slot {
    /// An empty slot for the same device, as one of `count`.
    pub fn sibling(&self, count: usize) -> Self {
        Self {
            device: self.device.clone(),
            is_ruled_out: self.is_ruled_out.clone(),
            siblings: count - 1,
            ..Self::default()
        }
    }

    /// The named device, or for `auto` the first real GPU that can build the kernels.
    pub fn device(&mut self, choice: Choice) -> Result<Device, Error> {
        let try_device = |device: &Device| {
            let refusal = |remedy| drypoint_device::Error::Unsupported { feature: "drawing".into(), remedy };
            if device.info().software {
                return Err(refusal("it is no GPU".into()));
            }
            self.renderer = Some(Renderer::new(device).map_err(|error| refusal(error.to_string()))?);
            Ok(device.clone())
        };
        let open = || match choice {
            Choice::Device(id) => Device::open_with(id, &Options::default()),
            _ => Device::choose(Selector::Auto, &Options::default(), Workload::Unknown, try_device),
        };
        self.device.get_or_init(|| Ok(open()?)).clone()
    }

    /// The device's renderer. For `auto`, a device that fails is no error.
    pub fn renderer(&mut self, choice: Choice, threads: usize) -> Result<Option<&mut Renderer>, Error> {
        if self.is_ruled_out.load(Ordering::Relaxed) {
            self.renderer = None;
        } else if self.renderer.is_none() {
            match self.device(choice).and_then(|device| self.renderer.take().map_or_else(|| Renderer::new(&device), Ok))
            {
                Ok(renderer) => self.renderer = Some(renderer.with_threads(threads)),
                Err(_) if choice == Choice::Auto => self.note_failure(true),
                Err(error) => return Err(error),
            }
        }
        self.last_used = self.renderer.as_ref().map(|renderer| renderer.device().info().id);
        Ok(self.renderer.as_mut())
    }

    /// Notes that the device that `auto` chose did not draw an image.
    pub fn note_failure(&mut self, was_at_fault: bool) {
        self.last_used = None;
        self.is_ruled_out.fetch_or(was_at_fault, Ordering::Relaxed);
    }
}

/// On Linux a GPU has a device file. Without one, `auto` need not load software drivers only to turn them down.
pub fn may_have_gpu() -> bool {
    const FILES: [&str; 5] = ["/dev/nvidiactl", "/dev/dri", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"];
    static ANSWER: OnceLock<bool> = OnceLock::new();
    *ANSWER.get_or_init(|| !cfg!(target_os = "linux") || FILES.iter().any(|file| std::path::Path::new(file).exists()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_gives_no_engine_a_gpu_that_has_failed() {
        let mut slot = Slot::default();
        slot.device.set(Ok(Device::open("cpu").unwrap())).unwrap();
        let mut sibling = slot.sibling(2);
        let is_used = |slot: &mut Slot| slot.renderer(Choice::Auto, 1).unwrap().is_some();
        slot.note_failure(false);
        assert!(is_used(&mut slot) && is_used(&mut sibling), "a bad scene is no fault of the device");
        slot.note_failure(true);
        assert!(!is_used(&mut slot) && !is_used(&mut sibling));
    }
}
