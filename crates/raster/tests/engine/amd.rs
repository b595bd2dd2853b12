//! The compute engine on AMD's real compiler, which `scripts/with-driver radv` gives with no GPU behind it.

use drypoint_device::built_in::Recipe;
use drypoint_device::{Device, Error as DeviceError, Program};
use drypoint_raster::Error;
use drypoint_raster::gpu::{self, Renderer};
use drypoint_scene::{Rgba8, Scene, View};
use std::process::Command;

/// Gives the level of the kernel that a child process is to build.
const CHILD: &str = "DRYPOINT_TEST_KERNEL";

fn is_on_radv() -> bool {
    let is_there = std::env::var("DRYPOINT_TEST_DRIVER").as_deref() == Ok("radv");
    if !is_there {
        eprintln!("skipped: it needs `scripts/with-driver radv`");
    }
    is_there
}

/// `fine` at a level, on rows of whole groups of four RGBA8 pixels.
fn fine(level: &str) -> Program {
    let is_it = |recipe: &Recipe| {
        let value = |name: &str| recipe.defines.iter().find(|define| define.0 == name).map(|define| &define.1[..]);
        [value("LEVEL"), value("SEAMLESS"), value("FORMAT")] == [Some(level), Some("0"), value("FORMAT_RGBA8_FOURS")]
    };
    gpu::programs().nth(gpu::recipes().iter().position(is_it).unwrap()).unwrap().unwrap()
}

#[test]
fn solid_fine_keeps_to_its_count_of_vector_instructions() {
    if let Ok(level) = std::env::var(CHILD) {
        Device::open("vulkan").unwrap().kernel(&fine(&level)).unwrap();
    } else if is_on_radv() {
        let [solid, overlaps] = ["0", "1"].map(|level| {
            let mut child = Command::new(std::env::current_exe().unwrap());
            child.args(["--exact", std::thread::current().name().unwrap()]).env(CHILD, level);
            let output = child.env("RADV_DEBUG", "shaderstats,nocache").env("DRYPOINT_CACHE_MB", "0").output().unwrap();
            let report = String::from_utf8_lossy(&output.stderr).into_owned();
            let figure = |label: &str| {
                let line = report.lines().rev().find_map(|line| line.strip_prefix(label)?.strip_prefix(": "));
                line.and_then(|number| number.parse::<u32>().ok()).unwrap_or_else(|| panic!("no {label} in: {report}"))
            };
            ["VALU", "VGPRs", "Subgroups per SIMD"].map(figure)
        });
        println!("vector instructions, registers and waves: {solid:?}, and {overlaps:?} where outlines may overlap");
        assert!(solid[0] <= 1050, "{solid:?}");
    }
}

/// The driver signals every fence and runs nothing, as one does after a reset that it does not report.
#[test]
fn a_frame_that_never_ran_is_blamed_on_the_device() {
    if is_on_radv() {
        let mut renderer = Renderer::new(&Device::open("vulkan").unwrap()).unwrap();
        let error = renderer.render::<Rgba8>(&Scene::new(), &View::default(), 64, 64).unwrap_err();
        assert!(matches!(&error, Error::Device(cause) if matches!(*cause.0, DeviceError::Lost { .. })), "{error}");
    }
}
