//! What is particular to the CPU engine: threads, streaming, limits and allocation.

#![allow(unsafe_code, reason = "a global allocator that counts and can fail")]

use crate::support::*;
use drypoint_raster::cpu::{Renderer, Strip, Strips};
use drypoint_raster::{Error, Limits};
use drypoint_scene::filter::{self, Filter};
use drypoint_scene::{Antialias, Color, Layer, Paint, Pattern, Rgba8, RgbaF32, Scene, Stroke, Surface, View};
use kurbo::{Affine, Circle, Line, Point, Rect};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });
thread_local!(static LARGEST_ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) });

// SAFETY: every call either reports failure or is passed on unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        if layout.size() > LARGEST_ALLOWED.get() {
            return std::ptr::null_mut();
        }
        // SAFETY: as for the trait.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as for the trait.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_steady_loop_allocates_nothing() {
    let (scene, mut surface) = (medley(16, 500.0, 200), Surface::<Rgba8>::new(500, 500).unwrap());
    let mut renderer = Renderer::new().with_threads(1);
    let mut frame = || {
        let before = ALLOCATIONS.get();
        renderer.draw(&scene, &View::default(), &mut surface).unwrap();
        ALLOCATIONS.get() - before
    };
    assert!(frame() > 0);
    frame();
    assert_eq!(frame() + frame(), 0);
}

#[test]
fn a_failed_allocation_for_outlines_is_an_error_and_leaves_the_renderer_usable() {
    let scene_of = |draw: &dyn Fn(&mut Scene) -> Result<(), drypoint_scene::Error>| {
        let mut scene = Scene::new();
        draw(&mut scene).unwrap();
        scene
    };
    let zigzag = |count: u32, width: f64| {
        let corner = |index| Point::new(f64::from(index) * width / f64::from(count), f64::from(index % 2) * 60.0);
        polyline(&(0..count).map(corner).collect::<Vec<_>>())
    };
    let circle = Circle::new((32.0, 32.0), 30.0);
    let scenes = [
        scene_of(&|scene| scene.fill(&zigzag(100_000, 64.0), Color::BLACK)),
        // A corner far outside the image makes this one go through culling.
        scene_of(&|scene| {
            let mut path = zigzag(100_000, 64.0);
            path.line_to((1e9, 0.0));
            scene.fill(&path, Color::BLACK)
        }),
        scene_of(&|scene| scene.stroke(&zigzag(100_000, 64.0), Stroke::new(2.0), Color::BLACK)),
        scene_of(&|scene| (0..30_000).try_for_each(|_| scene.stroke(&circle, Stroke::new(2.0), Color::BLACK))),
    ];
    let (small, view) = (medley(19, 64.0, 20), View::default());
    let mut renderer = Renderer::new().with_threads(1);
    let expected = renderer.render::<Rgba8>(&small, &view, 64, 64).unwrap();
    for scene in scenes {
        LARGEST_ALLOWED.set(1 << 20);
        let outcome = renderer.render::<Rgba8>(&scene, &view, 64, 64).map(drop);
        LARGEST_ALLOWED.set(usize::MAX);
        assert_eq!(outcome, Err(Error::OutOfMemory));
        assert_eq!(renderer.render::<Rgba8>(&small, &view, 64, 64).unwrap(), expected);
    }
}

#[test]
fn the_bytes_are_the_same_for_any_number_of_threads() {
    let scene = medley(17, 700.0, 900);
    for antialias in [Antialias::Area, Antialias::Seamless] {
        let view = View::default().with_antialias(antialias);
        let draw = |threads| {
            let mut renderer = Renderer::new().with_threads(threads);
            (
                renderer.render::<Rgba8>(&scene, &view, 701, 533).unwrap(),
                renderer.render::<RgbaF32>(&scene, &view, 90, 533).unwrap(),
            )
        };
        let alone = draw(1);
        assert!([2, 3, 8].into_iter().all(|threads| draw(threads) == alone));
    }
}

#[test]
fn a_large_surface_is_written_whole_at_any_alignment() {
    let (scene, view) = (medley(18, 2600.0, 12), View::default().with_background(Color::WHITE));
    let (mut renderer, mut streamed) = (Renderer::new(), Vec::new());
    let keep = |_: &mut (), strip: Strip<'_, Rgba8>| (strip.top, strip.pixels.to_vec());
    let write = |(top, pixels): (u32, Vec<Rgba8>)| {
        assert_eq!(top as usize * 2603, streamed.len());
        streamed.extend(pixels);
        Ok::<_, Error>(())
    };
    renderer.stream(&scene, &view, Strips { width: 2603, height: 2501, rows: 40 }, keep, write).unwrap();
    assert!(renderer.render::<Rgba8>(&scene, &view, 2603, 2501).unwrap().pixels() == streamed);
}

#[test]
fn an_error_in_writing_stops_a_stream() {
    let mut calls = 0;
    let write = |()| {
        calls += 1;
        Err(Error::Overflow)
    };
    let strips = Strips { width: 64, height: u32::MAX, rows: 16 };
    let result =
        Renderer::new().stream(&Scene::new(), &View::default(), strips, |_: &mut (), _: Strip<'_, Rgba8>| (), write);
    assert_eq!((result, calls), (Err(Error::Overflow), 1));
}

fn draw_within(limits: Limits, scene: &Scene) -> Result<Surface, Error> {
    Renderer::new().with_limits(limits).render(scene, &View::default(), 256, 2048)
}

#[test]
fn a_picture_that_is_short_of_memory_is_drawn_in_parts() {
    let mut scene = Scene::new();
    for index in 0..3000 {
        let x = f64::from(index) / 12.0;
        scene
            .stroke(&Line::new((x, 0.0), (256.0 - x, 2048.0)), Stroke::new(0.05), Color::rgb8(index as u8, 0, 0))
            .unwrap();
    }
    let in_parts = draw_within(Limits { geometry_bytes: 3 << 20, ..Limits::default() }, &scene).unwrap();
    assert!(worst_difference(in_parts.pixels(), draw_within(Limits::default(), &scene).unwrap().pixels()) <= 3);
    assert_eq!(
        draw_within(Limits { geometry_bytes: 1000, ..Limits::default() }, &medley(19, 16.0, 9000)),
        Err(Error::Geometry { limit: 1000 })
    );
}

#[test]
fn patterns_nest_as_deep_as_a_scene_allows() {
    let wrap = |paint: Paint| {
        let mut scene = Scene::new();
        scene.fill(&Rect::new(0.0, 0.0, 4.0, 4.0), paint).map(|()| scene)
    };
    let as_paint = |scene| Pattern::new(scene, (4.0, 4.0)).into();
    let deepest =
        (0..Scene::MAX_NESTING).try_fold(wrap(Color::WHITE.into()).unwrap(), |scene, _| wrap(as_paint(scene))).unwrap();
    assert_eq!(Renderer::new().render::<Rgba8>(&deepest, &View::default(), 4, 4).unwrap().pixels(), [[255; 4]; 16]);
    assert_eq!(wrap(as_paint(deepest)).unwrap_err(), drypoint_scene::Error::Nesting);
}

#[test]
fn dashes_layers_and_filters_have_limits() {
    let mut dashed = Scene::new();
    dashed
        .stroke(&Line::new((0.0, 1.0), (200.0, 1.0)), Stroke::new(1.0).with_dashes(0.0, [1e-9]), Color::BLACK)
        .unwrap();
    assert_eq!(draw_within(Limits { dashes: 9000, ..Limits::default() }, &dashed), Err(Error::Dashes { limit: 9000 }));

    let mut deep = Scene::new();
    (0..10_001).try_for_each(|_| deep.push_layer(Layer::new())).unwrap();
    while deep.pop_layer().is_ok() {}
    assert_eq!(draw_within(Limits::default(), &deep), Err(Error::LayerDepth { depth: 10_001, limit: 10_000 }));

    let (mut source, mut filtered) = (Scene::new(), Scene::new());
    source.fill(&Rect::new(0.0, 0.0, 1.0, 1.0), Color::BLACK).unwrap();
    let mut filter = Filter::new(filter::Rect::new(0.0, 0.0, 1.0, 1.0));
    filter.push(filter::Node::new(filter::Primitive::Tile(filter::Tile), [filter::Input::SourceGraphic]));
    filtered.set_transform(Affine::scale(1e6)).unwrap();
    filtered.draw_filtered(source, vec![filter]).unwrap();
    assert_eq!(draw_within(Limits::default(), &filtered), Err(Error::Textures { limit: 512 << 20 }));
}
