//! The compute engine on every device that this machine has.

use drypoint_device::{Api, Device, DeviceId};
use drypoint_raster::gpu::Renderer;
use std::ops::{Deref, DerefMut};
use std::sync::{LazyLock, Mutex};

/// `DRYPOINT_TEST_DEVICES=vulkan,cpu` narrows the list, and makes each API that it names a must.
static DEVICES: LazyLock<Vec<DeviceId>> = LazyLock::new(|| {
    let (inventory, named) = (Device::list(), std::env::var("DRYPOINT_TEST_DEVICES").ok());
    let is_named = |api: Api| named.as_ref().map(|names| names.split(',').any(|name| name == api.name()));
    let is_ci = std::env::var("CI").is_ok_and(|value| value == "true");
    for missing in inventory.unavailable.iter().filter(|missing| is_named(missing.api) != Some(false)) {
        let is_required = is_named(missing.api).unwrap_or(is_ci && missing.api != Api::Cuda);
        assert!(!is_required, "this run needs {}: {}", missing.api, missing.reason);
        eprintln!("skipped: the compute engine on {}: {}", missing.api, missing.reason);
    }
    let infos = inventory.devices.iter().map(|listed| &listed.info);
    infos.filter(|info| info.compute && is_named(info.api) != Some(false)).map(|info| info.id).collect()
});

/// Building the kernels takes longer than most tests, so renderers pass from one test to the next.
static IDLE: Mutex<Vec<Renderer>> = Mutex::new(Vec::new());

/// A renderer that goes back to the others when it is dropped.
pub struct Lent(Option<Renderer>);

/// A renderer for each device. Its name is printed when it is first used, so that a failure shows which one it was.
pub fn renderers() -> impl Iterator<Item = Lent> {
    DEVICES.iter().map(|&id| {
        println!("engine: gpu, {id}");
        let idle = IDLE.lock().unwrap().extract_if(.., |renderer| renderer.device().info().id == id).next();
        Lent(idle.or_else(|| Some(Renderer::new(&Device::open_with(id, &Default::default()).unwrap()).unwrap())))
    })
}

impl Lent {
    /// Changes a setting, which the test must change back.
    pub fn change(&mut self, change: impl FnOnce(Renderer) -> Renderer) {
        self.0 = self.0.take().map(change);
    }
}

impl Deref for Lent {
    type Target = Renderer;

    fn deref(&self) -> &Renderer {
        self.0.as_ref().unwrap()
    }
}

impl DerefMut for Lent {
    fn deref_mut(&mut self) -> &mut Renderer {
        self.0.as_mut().unwrap()
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        IDLE.lock().unwrap().extend(self.0.take().filter(|_| !std::thread::panicking()));
    }
}
