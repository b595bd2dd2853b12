//! What is particular to the compute engine: resident scenes, device surfaces, scratch, and the kernels themselves.

use crate::devices::renderers;
use crate::support::*;
use drypoint_device::{Api, Device, Options};
use drypoint_raster::cpu::{self, Strips};
use drypoint_raster::gpu::{self, DeviceSurface, Format, Renderer};
use drypoint_raster::{Error, Limits};
use drypoint_scene::{Antialias, Color, Fill, Image, Layer, Mask, Rgba8, RgbaF32, Scene, Stroke, Surface, View};
use kurbo::{Affine, Circle, Line, Point, Rect, Vec2};
use std::sync::Arc;

fn mean_difference(a: &Surface, b: &Surface) -> f64 {
    let (a, b) = (a.pixels().as_flattened(), b.pixels().as_flattened());
    a.iter().zip(b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn on_cpu(scene: &Scene, view: &View, width: u32, height: u32) -> Surface {
    cpu::Renderer::new().render(scene, view, width, height).unwrap()
}

/// A medley with an image and a mask too.
fn everything(size: f64) -> Scene {
    let mut scene = medley(3, size, 40);
    let texels = Surface::from_pixels(vec![[200, 0, 0, 200], [0, 90, 0, 255], [0; 4], [9, 9, 99, 99]], 2, 2).unwrap();
    scene.push_layer(Layer::new()).unwrap();
    let image = Image::new(Arc::new(texels)).with_transform(Affine::scale(size / 4.0));
    scene.fill(&Rect::new(0.0, 0.0, size / 2.0, size / 2.0), image).unwrap();
    scene.push_mask(Mask::Luminance).unwrap();
    scene.draw(&Circle::new((9.0, 9.0), size / 5.0), Fill::NON_ZERO.inverted(), Color::rgb8(90, 200, 90)).unwrap();
    (0..2).for_each(|_| scene.pop_layer().unwrap());
    scene
}

/// Thin translucent triangles from corner to corner, whose cells and segments far outnumber any first guess.
fn zigzags(count: usize, size: f64) -> Scene {
    let (mut scene, rng) = (Scene::new(), &mut fastrand::Rng::with_seed(5));
    for _ in 0..count {
        let corners: Vec<Point> = (0..40).map(|_| random_point(rng, 0.0, size)).collect();
        scene.draw(&polyline(&corners), Fill::EVEN_ODD, Color::rgba8(rng.u8(..), rng.u8(..), 0, 60)).unwrap();
    }
    scene
}

#[test]
fn a_resident_scene_follows_the_view_and_is_sent_again_only_when_it_must_be() {
    let scene = Arc::new(everything(100.0));
    let turned = Affine::rotate_about(0.6, (50.0, 50.0));
    let views = [
        (Affine::IDENTITY, 1),
        (Affine::translate((13.3, -20.7)), 1),
        (turned.then_scale(1.9), 1),
        (Affine::scale_non_uniform(-0.6, 1.1).then_translate((80.0, 0.0).into()), 1),
        (Affine::scale(40.0).then_translate((-2000.0, -2000.0).into()), 2),
        (Affine::scale(40.0).then_translate((-2050.0, -1950.0).into()), 2),
        (Affine::scale(40.0).then_translate((-900.0, -2000.0).into()), 3),
        (turned, 4),
    ];
    for mut renderer in renderers() {
        let mut resident = renderer.upload(scene.clone()).unwrap();
        let mut surface = DeviceSurface::new(renderer.device(), Format::Rgba8, 100, 90).unwrap();
        for (transform, uploads) in views {
            let view = View::new(transform).with_background(Color::WHITE);
            renderer.draw_frame(&mut resident, &view, &mut surface).unwrap();
            let difference = mean_difference(&surface.read().unwrap(), &on_cpu(&scene, &view, 100, 90));
            assert!(difference < 0.5, "{difference} under {transform:?}");
            assert_eq!(resident.uploads(), uploads, "under {transform:?}");
        }
    }
}

#[test]
fn panning_to_a_hairline_at_the_edge_of_what_was_uploaded_shows_all_of_it() {
    // The first frame uploads what lies left of x = 64. The line's path does, but its pen reaches to 64.375.
    let mut scene = Scene::new();
    scene.stroke(&Line::new((63.875, 4.0), (63.875, 28.0)), Stroke::hairline(), Color::BLACK).unwrap();
    let panned = View::new(Affine::translate((-48.0, 0.0)));
    let expected = on_cpu(&scene, &panned, 32, 32);
    for mut renderer in renderers() {
        let mut resident = renderer.upload(scene.clone()).unwrap();
        let mut surface = DeviceSurface::new(renderer.device(), Format::Rgba8, 32, 32).unwrap();
        for view in [View::default(), panned] {
            renderer.draw_frame(&mut resident, &view, &mut surface).unwrap();
        }
        let difference = mean_difference(&surface.read().unwrap(), &expected);
        assert!(difference < 0.05, "{difference} on {}", renderer.device());
    }
}

#[test]
fn a_steady_loop_allocates_nothing_and_repeats_its_bytes() {
    for mut renderer in renderers() {
        let mut resident = renderer.upload(everything(64.0)).unwrap();
        let mut surface = DeviceSurface::new(renderer.device(), Format::Rgba8, 64, 64).unwrap();
        let mut round = || {
            for turn in [0.0, 0.1, 0.2] {
                renderer.draw_frame(&mut resident, &View::new(Affine::rotate(turn)), &mut surface).unwrap();
            }
            (surface.read::<Rgba8>().unwrap(), renderer.device().workspace().allocations())
        };
        let [_, second, third] = [(); 3].map(|()| round());
        assert_eq!(second, third);
    }
}

#[test]
fn frames_that_overflow_are_drawn_again_in_order() {
    let (before, heavy, after) = (medley(1, 160.0, 4), zigzags(30, 160.0), medley(2, 160.0, 4));
    let over = View::default().over_existing();
    let start = Surface::from_pixels(vec![[40, 50, 60, 128]; 160 * 160], 160, 160).unwrap();
    for warm in renderers() {
        let mut pictures = [true, false].map(|waits| {
            let mut renderer = Renderer::new(warm.device()).unwrap();
            let mut surface = DeviceSurface::upload(warm.device(), &start).unwrap();
            for scene in [&heavy, &before, &heavy, &after] {
                renderer.draw_once(scene, &over, &mut surface).unwrap();
                waits.then(|| renderer.wait().unwrap());
            }
            surface.read::<Rgba8>().unwrap()
        });
        assert_eq!(pictures[0], pictures[1]);
        pictures[0] = start.clone();
        for scene in [&heavy, &before, &heavy, &after] {
            cpu::Renderer::new().draw(scene, &over, &mut pictures[0]).unwrap();
        }
        assert!(mean_difference(&pictures[0], &pictures[1]) < 1.0);
    }
}

#[test]
fn a_picture_drawn_in_pieces_has_the_same_bytes() {
    let (scene, view) = (zigzags(150, 200.0), View::default());
    for mut renderer in renderers() {
        let whole = renderer.render::<Rgba8>(&scene, &view, 200, 100).unwrap();
        let mut frugal = Renderer::new(renderer.device()).unwrap().with_scratch_budget(400 << 10);
        assert_eq!(frugal.render(&scene, &view, 200, 100).unwrap(), whole);
        assert!(frugal.scratch_bytes() < 450 << 10 && renderer.scratch_bytes() > 900 << 10);
    }
}

/// With room for the layers of only one workgroup, that one draws every tile, and so meets any cap on loops.
#[test]
fn a_piece_that_meets_a_cap_on_loops_harms_no_other() {
    let mut scene = Scene::new();
    for depth in 0..128 {
        scene.push_clip(&Rect::new(0.5, 32.0 + f64::from(depth) / 8.0, 47.5, 511.5), Fill::NON_ZERO).unwrap();
    }
    scene.fill(&Rect::new(0.0, 0.0, 48.0, 512.0), Color::WHITE).unwrap();
    while scene.pop_layer().is_ok() {}
    scene.fill(&Rect::new(0.0, 0.0, 48.0, 512.0), Color::rgba8(0, 0, 255, 128)).unwrap();
    for mut renderer in renderers() {
        let whole = renderer.render::<Rgba8>(&scene, &View::default(), 48, 512).unwrap();
        let mut frugal = Renderer::new(renderer.device()).unwrap().with_scratch_budget(1 << 20);
        assert_eq!(frugal.render(&scene, &View::default(), 48, 512).unwrap(), whole);
    }
}

#[test]
fn a_scene_too_large_for_one_buffer_is_drawn_in_sheets() {
    let mut scene = Scene::new();
    for centre in centres(96, 96) {
        scene.fill(&Rect::from_center_size(centre, (1.0, 0.5)), Color::WHITE).unwrap();
    }
    for mut renderer in renderers() {
        renderer.change(|renderer| renderer.with_limits(Limits { geometry_bytes: 300 << 10, ..Limits::default() }));
        let mut resident = renderer.upload(scene.clone()).unwrap();
        let mut surface = DeviceSurface::new(renderer.device(), Format::Rgba8, 96, 96).unwrap();
        renderer.draw_frame(&mut resident, &View::default(), &mut surface).unwrap();
        assert!(alphas(&surface.read().unwrap()).iter().all(|&alpha| alpha == 128));
        assert!(resident.uploads() > 1);

        // All of it in one tile cannot be cut up, and the surface says so until it is cleared.
        let error = renderer.draw_frame(&mut resident, &View::new(Affine::scale(0.1)), &mut surface);
        let error = error.and(renderer.draw_once(&scene, &View::new(Affine::scale(0.1)), &mut surface)).unwrap_err();
        assert!(matches!(error, Error::Geometry { .. }), "{error}");
        assert_eq!(surface.read::<Rgba8>().unwrap_err(), error);
        renderer.change(|renderer| renderer.with_limits(Limits::default()));
        renderer.draw_once(&Scene::new(), &View::default(), &mut surface).unwrap();
        assert!(alphas(&surface.read().unwrap()).iter().all(|&alpha| alpha == 0));
    }
}

/// `count` squares on a 16 px tile, each of which paints one pixel over the one that came 256 before it.
fn pile(count: u32) -> (Scene, Vec<Rgba8>) {
    let (mut scene, mut expected) = (Scene::new(), vec![[0; 4]; 256]);
    for index in 0..count {
        let [red, green, blue, _] = index.to_le_bytes();
        let corner = Point::new(f64::from(index % 16), f64::from(index / 16 % 16));
        scene.fill(&Rect::from_origin_size(corner, (1.0, 1.0)), Color::rgb8(red, green, blue)).unwrap();
        expected[usize::from(red)] = [red, green, blue, 255];
    }
    (scene, expected)
}

#[test]
fn a_deep_tile_is_in_order_or_an_error_where_loops_are_capped() {
    for count in [512, 513, 1500, 70_000] {
        let (scene, expected) = pile(count);
        for mut renderer in renderers() {
            match renderer.render::<Rgba8>(&scene, &View::default(), 16, 16) {
                Err(Error::LoopCap { .. }) => assert!(count > 1500 && renderer.device().loop_cap().unwrap().is_some()),
                picture => assert_eq!(picture.unwrap().pixels(), expected),
            }
        }
    }
}

#[cfg(feature = "compiler")]
#[test]
fn a_kernel_takes_the_surface_with_no_copy() {
    use drypoint_device::{Arguments, Element, Grid, Program};
    let halve = Program::compute(
        "#version 450
        layout(local_size_x = 8) in;
        buffer Coverage { float coverage[]; };
        void main() { coverage[gl_GlobalInvocationID.x] *= 0.5; }",
    );
    let (halve, mut scene) = (halve.unwrap(), Scene::new());
    scene.fill(&Rect::new(0.75, 0.5, 3.0, 2.0), Color::WHITE).unwrap();
    for mut renderer in renderers() {
        let tensor = renderer.device().zeros(Element::F32, &[2, 4]).unwrap();
        let mut surface = DeviceSurface::from_tensor(tensor.clone()).unwrap();
        renderer.draw_once(&scene, &View::default(), &mut surface).unwrap();
        let arguments = Arguments::new().set("coverage", surface.tensor().unwrap());
        renderer.device().kernel(&halve).unwrap().run(Grid::size([8]), &arguments).unwrap();
        assert_eq!(tensor.to_vec::<f32>().unwrap(), [0.0625, 0.25, 0.25, 0.0, 0.125, 0.5, 0.5, 0.0]);

        let refusal = surface.read::<RgbaF32>().unwrap_err();
        assert_eq!(refusal.to_string(), "the surface holds AlphaF32, not RgbaF32");
        let refusal = DeviceSurface::from_tensor(tensor.reshape(&[8]).unwrap()).unwrap_err();
        assert!(refusal.to_string().ends_with("not float32 of shape [8]"), "{refusal}");
    }
}

#[test]
fn a_surface_of_another_device_is_refused() {
    let [ours, theirs] = [(); 2].map(|()| Device::open("cpu").unwrap());
    let mut surface = DeviceSurface::new(&theirs, Format::Rgba8, 4, 4).unwrap();
    let error = Renderer::new(&ours).unwrap().draw_once(&Scene::new(), &View::default(), &mut surface).unwrap_err();
    assert_eq!(error.to_string(), drypoint_device::Error::WrongDevice("surface").to_string());
}

#[test]
fn a_surface_of_several_sheets_has_no_seam() {
    let (mut scene, width) = (Scene::new(), 20_000);
    let sliver = [(0.0, 0.0), (f64::from(width), 0.0), (f64::from(width), 3.0)].map(Point::from);
    scene.fill(&polyline(&sliver), Color::WHITE).unwrap();
    for mut renderer in renderers() {
        let mut surface = DeviceSurface::new(renderer.device(), Format::AlphaF32, width, 3).unwrap();
        renderer.draw_once(&scene, &View::default(), &mut surface).unwrap();
        for (centre, drawn) in centres(width, 3).zip(surface.tensor().unwrap().to_vec::<f32>().unwrap()) {
            assert!((f64::from(drawn) - exact_coverage(&sliver, centre)).abs() < 0.001, "{drawn} at {centre:?}");
        }
    }
}

#[test]
fn strips_make_up_the_picture() {
    let (scene, view) = (medley(4, 90.0, 20), View::new(Affine::translate(Vec2::new(0.5, 0.0))));
    for mut renderer in renderers() {
        let mut streamed: Vec<Rgba8> = Vec::new();
        let copy = |(): &mut (), strip: cpu::Strip<'_, Rgba8>| (strip.top, strip.pixels.to_vec());
        let append = |(top, pixels): (u32, Vec<Rgba8>)| {
            assert_eq!(streamed.len(), top as usize * 90);
            streamed.extend(pixels);
            Ok::<_, Error>(())
        };
        renderer.stream(&scene, &view, Strips { width: 90, height: 70, rows: 20 }, copy, append).unwrap();
        assert_eq!(streamed, renderer.render::<Rgba8>(&scene, &view, 90, 70).unwrap().pixels());
    }
}

#[test]
fn the_kernels_pass_the_sanitiser() {
    let device = Device::open_with(Api::Cpu, &Options { check: true, ..Options::default() }).unwrap();
    let mut renderer = Renderer::new(&device).unwrap();
    let (scene, view) = (everything(48.0), View::default());
    for antialias in [Antialias::Area, Antialias::Seamless, Antialias::None] {
        let view = view.with_antialias(antialias);
        let mut picture = renderer.render(&scene, &view, 48, 40).unwrap();
        assert!(mean_difference(&picture, &on_cpu(&scene, &view, 48, 40)) < 1.0);
        renderer.draw(&scene, &view.over_existing(), &mut picture).unwrap();
    }
    renderer.render::<RgbaF32>(&zigzags(30, 100.0), &view, 99, 99).unwrap();
    let (scene, expected) = pile(600);
    assert_eq!(renderer.render::<Rgba8>(&scene, &view, 16, 16).unwrap().pixels(), expected);
}

#[test]
fn the_kernels_pass_ptxas() {
    let Some(ptxas) = std::env::var_os("PTXAS") else {
        return eprintln!("skipped: PTXAS does not name NVIDIA's assembler");
    };
    let folder = tempfile::tempdir().unwrap();
    for program in gpu::programs().map(Result::unwrap) {
        std::fs::write(folder.path().join("kernel.ptx"), program.ptx().unwrap()).unwrap();
        let mut command = std::process::Command::new(&ptxas);
        let output = command.current_dir(&folder).args(["-arch=sm_90", "-O0", "kernel.ptx"]).output().unwrap();
        assert!(output.status.success(), "{}: {}", program.name(), String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn a_surface_too_large_to_bind_is_drawn_in_bands() {
    let (mut scene, side) = (Scene::new(), 3001);
    let triangle = [(0.3, 0.0), (3000.0, 2999.5), (2990.0, 3001.0)].map(Point::from);
    scene.fill(&polyline(&triangle), Color::WHITE).unwrap();
    let bytes = u64::from(side * side) * size_of::<RgbaF32>() as u64;
    let Some(mut renderer) = renderers().find(|renderer| renderer.device().info().limits.storage_binding_size < bytes)
    else {
        return eprintln!("skipped: every device can bind {bytes} bytes");
    };
    let mut surface = DeviceSurface::new(renderer.device(), Format::RgbaF32, side, side).unwrap();
    renderer.draw_once(&scene, &View::default(), &mut surface).unwrap();
    let picture = surface.read::<RgbaF32>().unwrap();
    for (centre, pixel) in centres(side, side).zip(picture.pixels()) {
        let exact = if (centre.x - centre.y).abs() < 16.0 { exact_coverage(&triangle, centre) } else { 0.0 };
        assert!((f64::from(pixel[3]) - exact).abs() < 0.001, "{pixel:?}, not {exact}, at {centre:?}");
    }
}
