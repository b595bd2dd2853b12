//! The runtime, through its public API. Each body runs on every device that can do what it needs, under Vulkan's
//! validation layer or OpenGL's debug output, and once more with every transfer staged as on a discrete GPU.

mod activity;
mod arguments;
mod commands;
mod drivers;
mod fragment;
mod images;
mod jobs;
mod kernels;
mod lifetimes;
mod lowering;
mod memory;
mod opengl;
mod renderers;
mod resolving;
mod strided;
mod textures;

use std::fmt::Debug;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use drypoint_device::{Api, Device, DeviceInfo, Error, Kernel, Options, Program, Result, validation_messages};

const SAXPY: &str = include_str!("../../../../examples/kernels/saxpy.comp");

/// Set in a process that runs one test alone.
const CHILD: &str = "DRYPOINT_TEST_CHILD";

fn is_ci() -> bool {
    std::env::var("CI").is_ok_and(|value| value == "true")
}

/// Says that the current test has left something out. It goes past the test harness's capture.
fn skip(what: &str) {
    let test = std::thread::current();
    let _ = writeln!(std::io::stderr(), "{}: skipped {what}", test.name().unwrap_or_default());
}

/// `DRYPOINT_TEST_DEVICES=vulkan,cpu` narrows the list, and makes each API that it names a must.
static DEVICES: LazyLock<Vec<DeviceInfo>> = LazyLock::new(|| {
    let (inventory, named) = (Device::list(), std::env::var("DRYPOINT_TEST_DEVICES").ok());
    let is_named = |api: Api| named.as_ref().map(|names| names.split(',').any(|name| name == api.name()));
    for missing in inventory.unavailable.iter().filter(|missing| is_named(missing.api) != Some(false)) {
        let is_required = is_named(missing.api).unwrap_or(is_ci() && missing.api != Api::Cuda);
        assert!(!is_required, "this run needs {}: {}", missing.api, missing.reason);
        let _ = writeln!(std::io::stderr(), "skipped {}: {}", missing.api, missing.reason);
    }
    inventory.devices.into_iter().map(|listed| listed.info).filter(|info| is_named(info.api) != Some(false)).collect()
});

fn open(info: &DeviceInfo, staged: bool) -> Device {
    match Device::open_with(info.id, &Options { validate: true, staged, ..Options::default() }) {
        Err(Error::Unavailable { reason, .. }) if !is_ci() => {
            skip(&format!("validation on {}: {reason}", info.id));
            Device::open_with(info.id, &Options { staged, ..Options::default() }).unwrap()
        }
        opened => opened.unwrap(),
    }
}

/// Runs `body` on each device that `suits`.
fn on_devices(suits: impl Fn(&DeviceInfo) -> bool, body: impl Fn(&Device) -> Result<()>) {
    let chosen: Vec<_> = DEVICES.iter().filter(|info| suits(info)).collect();
    if chosen.is_empty() {
        skip("it all: no device suits");
    }
    for info in chosen {
        let may_share_memory = info.software && info.api != Api::Cpu;
        for staged in [false].into_iter().chain(may_share_memory.then_some(true)) {
            println!("on {}, staged: {staged}", info.id);
            body(&open(info, staged)).unwrap_or_else(|error| panic!("{}: {error}", info.id));
            assert_eq!(validation_messages(), [""; 0]);
        }
    }
}

fn on_every_device(body: impl Fn(&Device) -> Result<()>) {
    on_devices(|_| true, body);
}

fn with_compute(body: impl Fn(&Device) -> Result<()>) {
    on_devices(|info| info.compute, body);
}

fn with_textures(body: impl Fn(&Device) -> Result<()>) {
    on_devices(|info| info.limits.texture_size > 0, body);
}

fn with_images(body: impl Fn(&Device) -> Result<()>) {
    on_devices(|info| info.limits.image_bindings > 0, body);
}

fn kernel(device: &Device, glsl: &str) -> Result<Kernel> {
    device.kernel(&Program::compute(glsl)?)
}

/// Functions `f0` to `f{levels}`, of which each calls the one before it twice. They use a variable `b`.
fn doubling(levels: usize) -> String {
    let callers: String = (1..=levels).map(|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1)).collect();
    format!("void f0() {{ if (b > 3u) b++; }}\n{callers}")
}

fn load(name: &str, contents: impl AsRef<[u8]>) -> Result<Program> {
    Program::load(Path::new(name), contents.as_ref(), &Default::default(), None)
}

/// Checks that a call failed with a message that holds all of `parts`.
#[track_caller]
fn fails<T: Debug>(outcome: Result<T>, parts: &[&str]) -> Error {
    let error = outcome.unwrap_err();
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{parts:?} are not all in: {error}");
    error
}

/// Runs the tests whose names match `filter` in a process of their own, with some environment variables.
fn run_child(filter: &[&str], variables: &[(&str, &str)]) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args(filter).env(CHILD, "1").envs(variables.iter().copied()).output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && !stdout.contains(" 0 passed"), "{}\n{stdout}\n{stderr}", output.status);
}

/// Runs the current test's `body` in a process of its own.
fn alone(variables: &[(&str, &str)], body: impl FnOnce()) {
    match std::env::var_os(CHILD) {
        Some(_) => body(),
        None => run_child(&["--exact", std::thread::current().name().unwrap()], variables),
    }
}
