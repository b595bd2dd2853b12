//! Drawing without anti-aliasing, and seamless drawing.

use crate::support::*;
use drypoint_scene::{Antialias, Color, Fill, Rgba8, Scene, Surface, View};
use kurbo::{Point, Rect, Shape, Vec2};

const SEAMLESS: View = View::new(kurbo::Affine::IDENTITY).with_antialias(Antialias::Seamless);

#[test]
fn an_aliased_path_covers_the_pixels_whose_centres_it_holds() {
    for mut engine in engines() {
        let rng = &mut fastrand::Rng::with_seed(7);
        for case in 0..12 {
            let mut shape = polyline(&[(); 7].map(|()| random_point(rng, -20.0, 70.0)));
            shape.close_path();
            let mut scene = Scene::new();
            scene.draw(&shape, Fill::EVEN_ODD.with_antialias(false), Color::WHITE).unwrap();
            engine.check(&scene, &if case % 2 == 0 { View::default() } else { SEAMLESS }, 50, 0.0, |centre| {
                let [left, right] = [-0.002, 0.002].map(|dx| shape.winding(centre + (dx, 0.0)).rem_euclid(2));
                (left == right).then_some([left as f32; 4])
            });
        }
    }
}

#[test]
fn a_centre_on_a_right_or_bottom_edge_is_inside() {
    let mut scene = Scene::new();
    scene.draw(&Rect::new(0.5, 0.5, 1.5, 1.5), Fill::NON_ZERO.with_antialias(false), Color::BLACK).unwrap();
    engines().for_each(|mut engine| assert_eq!(engine.alphas(&scene, 2, 2), [0, 0, 0, 255]));
}

#[test]
fn shapes_that_abut_show_a_seam_by_area_and_none_when_seamless() {
    let mut scene = Scene::new();
    scene.fill(&path("M0 0H4L0 4Z"), Color::BLACK).unwrap();
    scene.fill(&path("M4 4H0L4 0Z"), Color::BLACK).unwrap();
    for mut engine in engines() {
        for (centre, alpha) in centres(4, 4).zip(engine.alphas(&scene, 4, 4)) {
            assert!(
                if centre.x + centre.y == 4.0 { alpha.abs_diff(191) <= 1 } else { alpha == 255 },
                "{alpha} at {centre:?}"
            );
        }
        assert_eq!(alphas(&engine.render(&scene, &SEAMLESS, 4, 4)), [255; 16]);
    }
}

#[test]
fn a_random_mesh_has_no_seams() {
    let rng = &mut fastrand::Rng::with_seed(8);
    let grid: Vec<Point> = centres(14, 14)
        .map(|centre| Point::new(centre.x * 9.0 - 12.0, centre.y * 9.0 - 12.0) + random_point(rng, -2.0, 2.0).to_vec2())
        .collect();
    let mut scene = Scene::new();
    for corner in (0..13 * 14).filter(|corner| corner % 14 < 13) {
        for third in [corner + 1, corner + 14] {
            scene
                .fill(&polyline(&[grid[corner], grid[third], grid[corner + 15]]), Color::BLACK.with_alpha(0.8))
                .unwrap();
        }
    }
    engines().for_each(|mut engine| assert_eq!(alphas(&engine.render(&scene, &SEAMLESS, 99, 99)), [204; 99 * 99]));
}

#[test]
fn overlaps_inside_one_path_are_right_when_seamless() {
    let mut scene = Scene::new();
    for shape in ["M0.5 0H3V1H0.5Z M0.5 0H3V1H0.5Z", "M0 1H1.5V2H0Z M1.5 1V2H3V1Z"] {
        scene.fill(&path(shape), Color::BLACK.with_alpha(0.8)).unwrap();
    }
    engines().for_each(|mut engine| {
        assert_eq!(alphas(&engine.render(&scene, &SEAMLESS, 4, 2)), [102, 204, 204, 0, 204, 204, 204, 0])
    });
}

#[test]
fn seamless_pixels_are_the_mean_of_the_documented_samples() {
    let samples: Vec<Vec2> = (0..16)
        .map(|n| Vec2::new(f64::from(n / 4 * 4 + [1, 3, 0, 2][n as usize % 4]) + 0.5, f64::from(n % 4 * 4 + 2)) / 16.0)
        .collect();
    let shape = path("M3.3 -7.7L91.1 20.9L40.7 77.3Z");
    let mut scene = Scene::new();
    scene.fill(&shape, Color::WHITE).unwrap();
    for mut engine in engines() {
        engine.check(&scene, &SEAMLESS, 70, 0.6, |centre| {
            let count =
                |dx| samples.iter().filter(|&&sample| shape.contains(centre + sample + (dx - 0.5, -0.5))).count();
            (count(-1e-3) == count(1e-3)).then(|| [count(0.0) as f32 / 16.0; 4])
        });
    }
}

#[test]
fn seamless_drawing_agrees_with_area_on_average_and_keeps_the_backdrop() {
    let scene = medley(9, 150.0, 40);
    let backdrop =
        Surface::from_pixels((0..150 * 141).map(|n: u32| [n as u8, (n >> 3) as u8, 9, 255]).collect(), 150, 141)
            .unwrap();
    for mut engine in engines() {
        let [area, seamless] = [View::default(), SEAMLESS].map(|view| {
            let mut surface: Surface<Rgba8> = backdrop.clone();
            engine.draw(&scene, &view.over_existing(), (&mut surface).into()).unwrap();
            surface.into_pixels().into_flattened()
        });
        let total: u32 = area.iter().zip(&seamless).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
        assert!(total < area.len() as u32, "a mean difference of {}", total as f32 / area.len() as f32);
    }
}
