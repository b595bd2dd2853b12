//! How time and memory grow with three kinds of extreme scene. Each image is checked against the CPU engine's.

use crate::{SAME_PICTURE, view_of};
use anyhow::{Result, ensure};
use drypoint_device::Device;
use drypoint_raster::{cpu, gpu};
use drypoint_scene::kurbo::{Affine, BezPath, Circle, Point, Rect, Triangle, Vec2};
use drypoint_scene::{Color, Fill, Rgba8, Scene};
use peer_scene::mean_difference;
use xtask_report::{Table, is_rehearsal, milliseconds, time};

const SIDE: u32 = 1024;
const MIDDLE: Point = Point::new(512.0, 512.0);

type Build = fn(u32) -> Result<Scene>;

pub fn table(device: &Device) -> Result<Table> {
    let mut table = Table::new(["scene", "count", "new, ms", "scratch, MiB", "difference"]);
    let scenes: [(&str, u32, Build); 3] =
        [("paths", 1_000_000, paths), ("segments of one path", 1_000_000, segments), ("nested clips", 1000, clips)];
    let side = if is_rehearsal() { SIDE / 16 } else { SIDE };
    for (name, most, build) in scenes {
        let (mut renderer, view) =
            (gpu::Renderer::new(device)?, view_of(Affine::scale(f64::from(side) / f64::from(SIDE))));
        let most = if is_rehearsal() { (most / 1000).max(4) } else { most };
        for count in [most / 4, most / 2, most] {
            let scene = build(count)?;
            let mut picture = renderer.render::<Rgba8>(&scene, &view, side, side)?;
            let seconds = time(|| renderer.draw(&scene, &view, &mut picture).expect("it was drawn before"));
            let difference =
                mean_difference(picture.pixels(), cpu::Renderer::new().render(&scene, &view, side, side)?.pixels());
            ensure!(difference <= SAME_PICTURE, "{count} {name} are off by {difference:.2}");
            let scratch = (renderer.scratch_bytes() >> 20).to_string();
            table.row([name.into(), count.to_string(), milliseconds(seconds), scratch, format!("{difference:.2}")]);
        }
    }
    Ok(table)
}

/// Small triangles, spread evenly as the seeds of a sunflower are.
fn paths(count: u32) -> Result<Scene> {
    const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
    let mut scene = Scene::new();
    for index in 0..count {
        let outwards = Vec2::from_angle(f64::from(index) * GOLDEN_ANGLE);
        let corner = MIDDLE + outwards * 500.0 * (f64::from(index) / f64::from(count)).sqrt();
        let [red, green, blue, _] = index.to_le_bytes();
        scene.fill(
            &Triangle::new(corner, corner + 4.0 * outwards, corner + 3.0 * outwards.turn_90()),
            Color::rgb8(red, green, blue),
        )?;
    }
    Ok(scene)
}

/// A spiral of lines that are each two pixels long.
fn segments(count: u32) -> Result<Scene> {
    let (mut path, mut angle) = (BezPath::new(), 0.0);
    path.move_to(MIDDLE);
    for index in 1..count {
        let radius = 1.0 + 500.0 * (f64::from(index) / f64::from(count)).sqrt();
        angle += 2.0 / radius;
        path.line_to(MIDDLE + radius * Vec2::from_angle(angle));
    }
    let mut scene = Scene::new();
    scene.draw(&path, Fill::EVEN_ODD, Color::BLACK)?;
    Ok(scene)
}

/// Ever smaller circles, with a square drawn inside each.
fn clips(count: u32) -> Result<Scene> {
    let mut scene = Scene::new();
    for index in 0..count {
        let radius = 500.0 - 400.0 * f64::from(index) / f64::from(count);
        scene.push_clip(&Circle::new(MIDDLE, radius), Fill::NON_ZERO)?;
        scene.fill(&Rect::from_center_size(MIDDLE, (1.8 * radius, 1.8 * radius)), Color::rgb8(index as u8, 90, 200))?;
    }
    (0..count).try_for_each(|_| scene.pop_layer())?;
    Ok(scene)
}
