//! Views, windows and the caller's pixels.

use crate::support::*;
use drypoint_scene::{Color, Pixel, Rgba8, RgbaF32, Scene, Stroke, SurfaceMut, View};
use kurbo::{Affine, Circle, Point, Rect};

fn check_stride<P: Pixel>(engine: &mut Engine) {
    let (width, height, stride) = (101, 37, 110);
    let before = |index: usize| P::from_channels([(index % 5) as f32 * 0.2, 0.0, 0.4, 1.0]);
    let mut scene = Scene::new();
    scene.fill(&Rect::new(-9.0, 20.0, 200.0, 90.0), Color::rgba(0.0, 1.0, 0.0, 0.4)).unwrap();
    for skipped in 0..3 {
        let mut pixels: Vec<P> = (0..stride * 38).map(before).collect();
        engine
            .draw(
                &scene,
                &View::default().over_existing(),
                SurfaceMut::new(&mut pixels[skipped..], width, height, stride).unwrap(),
            )
            .unwrap();
        for (index, pixel) in pixels.into_iter().enumerate().skip(skipped) {
            let (x, y) = ((index - skipped) % stride, (index - skipped) / stride);
            if x < 101 && (20..37).contains(&y) {
                let expected = [before(index).channels()[0] * 0.6, 0.4, 0.24, 1.0];
                assert!(
                    pixel.channels().iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.003),
                    "{pixel:?} at {x}, {y}"
                );
            } else {
                assert_eq!(pixel, before(index), "at {x}, {y}");
            }
        }
    }
}

#[test]
fn drawing_over_the_callers_pixels_keeps_those_between_rows() {
    for mut engine in engines() {
        check_stride::<Rgba8>(&mut engine);
        check_stride::<RgbaF32>(&mut engine);
    }
}

#[test]
fn windows_join_into_the_whole_picture() {
    let scene = medley(10, 300.0, 40);
    for mut engine in engines() {
        let whole = engine.render::<Rgba8>(&scene, &View::default(), 300, 300);
        for (left, top) in [(0, 0), (137, 51), (230, 230)] {
            let window = engine.render::<Rgba8>(&scene, &View::default().window(left.into(), top.into()), 70, 70);
            let part: Vec<Rgba8> = centres(70, 70)
                .map(|centre| whole.get(left + centre.x as u32, top + centre.y as u32).unwrap())
                .collect();
            assert!(
                worst_difference(window.pixels(), &part) <= 3,
                "{} at {left}, {top}",
                worst_difference(window.pixels(), &part)
            );
        }
    }
}

#[test]
fn a_scene_far_from_the_origin_keeps_its_accuracy() {
    let polygon = random_polygon(&mut fastrand::Rng::with_seed(11), Point::new(20.0, 20.0), 25.0);
    let far = Affine::translate((6.3e9, -2.1e9)) * Affine::scale(0.125);
    let mut scene = Scene::new();
    scene.fill(&(far * polyline(&polygon)), Color::WHITE).unwrap();
    for mut engine in engines() {
        engine.check(&scene, &View::new(far.inverse()), 40, 1.0, |centre| {
            Some([exact_coverage(&polygon, centre) as f32; 4])
        });
    }
}

#[test]
fn a_zoom_of_10_000_is_accurate() {
    let circle = Circle::new((500.0, 500.0), 40.0);
    let (mut filled, mut stroked) = (Scene::new(), Scene::new());
    filled.fill(&circle, Color::BLACK).unwrap();
    stroked.stroke(&Circle::new(circle.center, 39.0), Stroke::new(2.0), Color::BLACK).unwrap();
    let view = View::new(Affine::translate((-532.0, -524.0)).then_scale(1e4).then_translate((24.0, 24.0).into()));
    for mut engine in engines() {
        for scene in [&filled, &stroked] {
            // The cubics that stand for the circle are themselves up to 0.08 px from it.
            engine.check_depth(scene, &view, 48, 0.18, |centre| {
                (40.0 - (view.transform.inverse() * centre).distance(circle.center)) * 1e4
            });
        }
    }
}

#[test]
fn one_engine_draws_different_scenes_and_sizes_in_turn() {
    let (large, small) = (medley(12, 400.0, 60), medley(13, 50.0, 20));
    for mut engine in engines() {
        let first = engine.render::<Rgba8>(&small, &View::default(), 50, 33);
        engine.render::<RgbaF32>(&large, &View::default(), 400, 300);
        assert_eq!(engine.render::<Rgba8>(&small, &View::default(), 50, 33), first);
    }
}
