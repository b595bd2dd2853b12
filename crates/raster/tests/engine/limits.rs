//! Work can be stopped, and is refused past its limit.

use crate::support::*;
use drypoint_raster::cpu::Renderer;
use drypoint_raster::{Error, Limits};
use drypoint_scene::filter::{self, Filter, Node, Primitive};
use drypoint_scene::{Cancel, Cancelled, Color, Gradient, Pattern, Rgba8, Scene, Surface, View};
use kurbo::{Point, Rect};
use std::sync::Arc;
use std::time::Duration;

const CANVAS: Rect = Rect::new(0.0, 0.0, 256.0, 256.0);

fn noise(count: usize) -> Scene {
    let turbulence = filter::Turbulence { base_frequency_x: 0.05, num_octaves: 8, ..Default::default() };
    let mut filter = Filter::new(filter::Rect::new(0.0, 0.0, 256.0, 256.0));
    filter.push(Node::new(Primitive::Turbulence(turbulence), []));
    let (mut scene, nothing) = (Scene::new(), Arc::new(Scene::new()));
    (0..count).try_for_each(|_| scene.draw_filtered(nothing.clone(), vec![filter.clone()])).unwrap();
    scene
}

fn washes(count: usize) -> Scene {
    let wash = Gradient::radial((9.0, 9.0), 300.0, [(0.0, Color::TRANSPARENT), (1.0, Color::BLACK)]);
    let mut scene = Scene::new();
    (0..count).try_for_each(|_| scene.fill(&CANVAS, wash.clone())).unwrap();
    scene
}

/// Each scene paints two of the level below, and never the two that the scene before it painted, so no cache helps and the
/// work doubles with each level.
fn nested_patterns(levels: usize) -> Scene {
    let top = (0..levels).fold([(); 4].map(|()| Arc::new(washes(1))), |below, _| {
        [0, 2, 0, 2].map(|first| {
            let mut scene = Scene::new();
            for tile in &below[first..first + 2] {
                scene.fill(&CANVAS, Pattern::new(tile.clone(), (8.0, 8.0))).unwrap();
            }
            Arc::new(scene)
        })
    });
    Scene::clone(&top[0])
}

#[test]
fn too_much_work_of_any_kind_is_refused() {
    let limits = Limits { work: 20_000_000, work_per_pixel: 0, ..Limits::default() };
    for mut engine in engines() {
        for scene in [noise(100), washes(5000), nested_patterns(60)] {
            let mut surface = Surface::<Rgba8>::new(256, 256).unwrap();
            let outcome =
                engine.with_limits(limits, |engine| engine.draw(&scene, &View::default(), (&mut surface).into()));
            assert_eq!(outcome, Err(Error::Work { limit: limits.work }));
        }
    }
}

#[test]
fn long_lines_count_as_work_and_the_limit_grows_with_the_picture() {
    let corners = (0..20_000).map(|index| Point::new(f64::from(index % 2) * 4096.0, f64::from(index % 13)));
    let mut zigzag = Scene::new();
    zigzag.fill(&polyline(&corners.collect::<Vec<_>>()), Color::BLACK).unwrap();
    let draw = |scene, work_per_pixel| {
        let limits = Limits { work: 10_000_000, work_per_pixel, ..Limits::default() };
        Renderer::new().with_limits(limits).render::<Rgba8>(scene, &View::default(), 4096, 16).map(drop)
    };
    assert_eq!(draw(&zigzag, 1), Err(Error::Work { limit: 10_065_536 }));
    let washes = washes(8000);
    assert_eq!(draw(&washes, 0), Err(Error::Work { limit: 10_000_000 }));
    assert_eq!(draw(&washes, 1000), Ok(()));
}

#[test]
fn the_default_limits_refuse_ten_thousand_noise_filters() {
    let outcome = Renderer::new().render::<Rgba8>(&noise(10_000), &View::default(), 256, 256);
    assert!(matches!(outcome, Err(Error::Work { .. })), "{outcome:?}");
}

#[test]
fn a_cancelled_picture_stops_and_leaves_the_renderer_usable() {
    let sane = medley(51, 64.0, 40);
    let mut renderer = Renderer::new().with_limits(Limits { work: u64::MAX, ..Limits::default() });
    let expected = renderer.render::<Rgba8>(&sane, &View::default(), 64, 64).unwrap();
    // Each of these would take seconds, and the last would never end.
    for scene in [noise(1500), washes(200_000), nested_patterns(60)] {
        renderer.set_cancel(Cancel::new().with_timeout(Duration::from_millis(60)));
        assert_eq!(renderer.render::<Rgba8>(&scene, &View::default(), 256, 256), Err(Cancelled::TimedOut.into()));
        renderer.set_cancel(Cancel::new());
        assert_eq!(renderer.render::<Rgba8>(&sane, &View::default(), 64, 64).unwrap(), expected);
    }

    let token = Cancel::new();
    renderer.set_cancel(token.clone());
    let endless = nested_patterns(60);
    std::thread::scope(|scope| {
        let drawing = scope.spawn(|| renderer.render::<Rgba8>(&endless, &View::default(), 256, 256));
        token.cancel();
        assert_eq!(drawing.join().unwrap(), Err(Cancelled::Requested.into()));
    });
}

#[test]
fn a_surface_that_cannot_be_allocated_is_an_error() {
    let outcome = Renderer::new().render::<Rgba8>(&Scene::new(), &View::default(), u32::MAX, 1 << 28);
    assert_eq!(outcome, Err(drypoint_scene::Error::OutOfMemory { width: u32::MAX, height: 1 << 28 }.into()));
}

#[test]
fn small_filtered_shapes_with_large_regions_take_little_memory() {
    let blur = filter::GaussianBlur { std_dev_x: 2.0, std_dev_y: 2.0, ..Default::default() };
    let mut filter = Filter::new(filter::Rect::new(0.0, 0.0, 1000.0, 1000.0));
    filter.push(Node::new(Primitive::GaussianBlur(blur), [filter::Input::SourceGraphic]));
    let mut scene = Scene::new();
    for index in 0..200 {
        let mut content = Scene::new();
        content
            .fill(&Rect::from_center_size((20.0 + 4.0 * f64::from(index), 500.0), (4.0, 10.0)), Color::BLACK)
            .unwrap();
        scene.draw_filtered(content, vec![filter.clone()]).unwrap();
    }
    let limits = Limits { texture_bytes: 2 << 20, work: 20_000_000, work_per_pixel: 0, ..Limits::default() };
    let picture = Renderer::new().with_limits(limits).render::<Rgba8>(&scene, &View::default(), 1000, 1000).unwrap();
    assert!(picture.get(400, 500).unwrap()[3] > 150);
}
