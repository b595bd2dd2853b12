//! The maskers under test, and random input for them.

use drypoint_mask::Masker;
use fearless_simd::Level;
use kurbo::Point;

/// A masker for each set of vector instructions and each device that this machine has.
pub fn maskers() -> Vec<Masker> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let middle = best.as_avx512().and(best.as_avx2()).map(Level::Avx2);
    #[cfg(not(target_arch = "x86_64"))]
    let middle = None;
    let levels = [best, Level::baseline()].into_iter().chain(middle);
    let maskers = levels.map(|level| Masker::new(0).with_level(level));
    #[cfg(feature = "gpu")]
    let maskers = maskers.chain(devices().map(|device| Masker::new(0).on_device(&device).unwrap()));
    maskers.collect()
}

/// `DRYPOINT_TEST_DEVICES=vulkan,cpu` narrows the list, for a quick run.
#[cfg(feature = "gpu")]
fn devices() -> impl Iterator<Item = drypoint_device::Device> {
    use drypoint_device::{Api, Device};

    let inventory = Device::list();
    let names = std::env::var("DRYPOINT_TEST_DEVICES").ok();
    let is_wanted = move |api: Api| names.as_ref().is_none_or(|names| names.split(',').any(|name| name == api.name()));
    for missing in inventory.unavailable.iter().filter(|missing| is_wanted(missing.api)) {
        let is_required = missing.api != Api::Cuda && std::env::var("CI").is_ok_and(|value| value == "true");
        assert!(!is_required, "CI needs {}: {}", missing.api, missing.reason);
        eprintln!("skipped: masks on {}: {}", missing.api, missing.reason);
    }
    let ids = inventory.devices.into_iter().filter(|listed| listed.info.compute).map(|listed| listed.info.id);
    ids.filter(move |id| is_wanted(id.api)).map(|id| Device::open_with(id, &Default::default()).unwrap())
}

pub fn between(rng: &mut fastrand::Rng, low: f64, high: f64) -> f64 {
    low + rng.f64() * (high - low)
}

pub fn random_point(rng: &mut fastrand::Rng, low: f64, high: f64) -> Point {
    Point::new(between(rng, low, high), between(rng, low, high))
}
