//! Filled paths cover each pixel by their true area.

use crate::support::*;
use drypoint_scene::{Color, Fill, Rgba8, RgbaF32, Scene, View};
use kurbo::{Affine, Circle, CubicBez, ParamCurve, ParamCurveNearest, Point, QuadBez, Rect, Shape};

fn filled(shape: &impl Shape, fill: Fill) -> Scene {
    let mut scene = Scene::new();
    scene.draw(shape, fill, Color::WHITE).unwrap();
    scene
}

fn check_polygon(engine: &mut Engine, polygon: &[Point], fill: Fill, width: u32, height: u32) {
    let scene = filled(&polyline(polygon), fill);
    let bytes = engine.render::<Rgba8>(&scene, &View::default(), width, height);
    let floats = engine.render::<RgbaF32>(&scene, &View::default(), width, height);
    for (centre, (byte, float)) in centres(width, height).zip(bytes.pixels().iter().zip(floats.pixels())) {
        let exact = (f64::from(u8::from(fill.inverted)) - exact_coverage(polygon, centre)).abs();
        assert!(
            byte.iter().all(|&channel| (f64::from(channel) - exact * 255.0).abs() <= 1.0),
            "{byte:?}, not {exact}, at {centre:?}"
        );
        assert!(
            float.iter().all(|&channel| (f64::from(channel) - exact).abs() <= 0.001),
            "{float:?}, not {exact}, at {centre:?}"
        );
    }
}

#[test]
fn polygons_have_their_exact_area_in_every_pixel() {
    for mut engine in engines() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for case in 0..48 {
            let (centre, radius) = (random_point(rng, -5.0, 50.0), [0.7, 6.0, 40.0, 1e6][case % 4]);
            let fill = [Fill::NON_ZERO, Fill::EVEN_ODD, Fill::NON_ZERO.inverted()][case % 3];
            check_polygon(&mut engine, &random_polygon(rng, centre, radius), fill, rng.u32(1..70), rng.u32(1..50));
        }
    }
}

#[test]
fn long_shallow_and_steep_edges_are_exact() {
    for mut engine in engines() {
        let sliver = [(-3.3, 0.1), (9000.7, 15.9), (8100.2, 17.5), (0.4, 16.3)].map(Point::from);
        check_polygon(&mut engine, &sliver, Fill::NON_ZERO, 8400, 18);
        check_polygon(&mut engine, &sliver.map(|point| Point::new(point.y, point.x)), Fill::NON_ZERO, 18, 8400);
    }
}

#[test]
fn equal_specks_weigh_the_same_wherever_they_are() {
    let mut scene = Scene::new();
    for corner in [(0.0, 0.0), (1.3125, 0.1875), (2.5625, 0.5), (3.75, 0.8125)] {
        scene.fill(&Rect::from_origin_size(corner, (0.25, 0.125)), Color::BLACK).unwrap();
    }
    engines().for_each(|mut engine| assert_eq!(engine.alphas(&scene, 4, 1), [8; 4]));
}

#[test]
fn vertices_are_not_cut_to_integers() {
    let scene = filled(&path("M1.75 0.5H4.25V3H1.75Z"), Fill::NON_ZERO);
    let rows = [
        [0.0, 0.125, 0.5, 0.5, 0.125, 0.0],
        [0.0, 0.25, 1.0, 1.0, 0.25, 0.0],
        [0.0, 0.25, 1.0, 1.0, 0.25, 0.0],
        [0.0; 6],
    ];
    for mut engine in engines() {
        let surface = engine.render::<RgbaF32>(&scene, &View::default(), 6, 4);
        assert_eq!(surface.pixels().iter().map(|pixel| pixel[3]).collect::<Vec<_>>(), rows.as_flattened());
    }
}

#[test]
fn each_of_90_000_paths_keeps_its_colour() {
    let color = |index: u32| [index as u8, (index >> 8) as u8, (index >> 16) as u8 * 200, 255];
    let mut scene = Scene::new();
    for (index, centre) in (0..).zip(centres(300, 300)) {
        let [r, g, b, _] = color(index);
        scene.fill(&Rect::from_center_size(centre, (1.0, 1.0)), Color::rgb8(r, g, b)).unwrap();
    }
    for mut engine in engines() {
        assert!(
            engine
                .render::<Rgba8>(&scene, &View::default(), 300, 300)
                .pixels()
                .iter()
                .copied()
                .eq((0..90_000).map(color))
        );
    }
}

#[test]
fn fill_rules_count_windings() {
    // Windings from the left: 1, 2, 1, 0, -1, 0.
    let shape = path("M0 0H3V1H0Z M1 0H2V1H1Z M4 0V1H5V0Z");
    for mut engine in engines() {
        for (fill, expected) in [(Fill::NON_ZERO, [1, 1, 1, 0, 1, 0]), (Fill::EVEN_ODD, [1, 0, 1, 0, 1, 0])] {
            assert_eq!(engine.alphas(&filled(&shape, fill), 6, 1), expected.map(|inside| inside * 255));
            assert_eq!(
                engine.alphas(&filled(&shape, fill.inverted()), 6, 1),
                expected.map(|inside| 255 - inside * 255)
            );
        }
    }
}

#[test]
fn the_inverse_of_nothing_is_everything() {
    for mut engine in engines() {
        for shape in ["", "M500 500h1v1z", "M-9 -9h1v1z"] {
            assert_eq!(engine.alphas(&filled(&path(shape), Fill::NON_ZERO.inverted()), 40, 40), [255; 1600]);
        }
    }
}

#[test]
fn curves_stay_within_a_tenth_of_a_pixel() {
    for mut engine in engines() {
        let rng = &mut fastrand::Rng::with_seed(2);
        for case in 0..16 {
            let size = [30.0, 300.0, 3e4, 3e7][case % 4];
            let [a, b, c, d] = [(); 4].map(|()| random_point(rng, -size, size));
            let curve = if case < 8 { CubicBez::new(a, b, c, d) } else { QuadBez::new(a, b, c).raise() };
            let to_view = Affine::translate(Point::new(24.0, 24.0) - curve.eval(rng.f64()));
            let (curve, mut shape) = (
                to_view * curve,
                to_view * if case < 8 { curve.to_path(0.1) } else { QuadBez::new(a, b, c).to_path(0.1) },
            );
            shape.close_path();
            engine.check_depth(&filled(&shape, Fill::NON_ZERO), &View::default(), 48, 0.1, |centre| {
                curve.nearest(centre, 1e-12).distance_sq.sqrt() * if shape.contains(centre) { 1.0 } else { -1.0 }
            });
        }
    }
}

#[test]
fn flattening_keeps_the_area_of_small_circles() {
    for mut engine in engines() {
        for radius in [1.5, 4.0, 20.0] {
            let circle = Circle::new((24.3, 24.6), radius);
            let quarters = circle.to_path(0.05);
            let area = engine.area(&filled(&quarters, Fill::NON_ZERO), &View::default(), 50, 50);
            assert!(
                (area - circle.area()).abs() < 0.1 / radius.sqrt() * circle.perimeter(0.0),
                "{area} at radius {radius}"
            );
        }
    }
}

#[test]
fn an_aliased_inverted_fill_leaves_no_column_beside_its_shape() {
    let (mut scene, disc) = (Scene::new(), Circle::new((30.0, 16.0), 18.0));
    scene.draw(&disc, Fill::NON_ZERO.inverted(), Color::WHITE).unwrap();
    for mut engine in engines() {
        engine.check_depth(&scene, &View::default(), 64, 0.2, |point| point.distance(disc.center) - disc.radius);
    }
}
