//! Bad and extreme input gives an error or a defined result.

use crate::support::*;
use drypoint_raster::Error;
use drypoint_scene::{Antialias, Cap, Color, Fill, Gradient, Join, Layer, Rgba8, Scene, Stroke, Surface, View};
use kurbo::{Affine, CubicBez, Point, Rect};

#[test]
fn an_empty_scene_is_its_background_and_an_empty_surface_is_fine() {
    for mut engine in engines() {
        let view = View::default().with_background(Color::rgba8(255, 0, 0, 51));
        assert_eq!(engine.render::<Rgba8>(&Scene::new(), &view, 19, 3).pixels(), [[51, 0, 0, 51]; 57]);
        for (width, height) in [(0, 0), (0, 5), (5, 0)] {
            assert!(engine.render::<Rgba8>(&medley(1, 9.0, 9), &view, width, height).pixels().is_empty());
        }
    }
}

#[test]
fn an_open_layer_or_a_view_that_is_not_finite_is_an_error() {
    let mut open = Scene::new();
    open.push_layer(Layer::new()).unwrap();
    for mut engine in engines() {
        let mut message = |scene, view| {
            engine.draw(scene, &view, (&mut Surface::<Rgba8>::new(4, 4).unwrap()).into()).unwrap_err().to_string()
        };
        assert_eq!(message(&open, View::default()), "the scene has 1 open layer(s): call pop_layer for each");
        assert_eq!(
            message(&Scene::new(), View::new(Affine::scale(f64::NAN))),
            "a view's transform must be finite, not NaN"
        );
    }
}

#[test]
fn a_huge_rectangle_covers_everything() {
    let mut scene = Scene::new();
    scene.fill(&Rect::new(-1e38, -1e60, 1e100, 1e20), Color::BLACK).unwrap();
    engines().for_each(|mut engine| assert_eq!(engine.alphas(&scene, 20, 20), [255; 400]));
}

#[test]
fn extreme_numbers_never_panic_or_spoil_the_next_picture() {
    let sane = medley(14, 40.0, 20);
    for mut engine in engines() {
        let expected = engine.render::<Rgba8>(&sane, &View::default(), 40, 40);
        let rng = &mut fastrand::Rng::with_seed(15);
        for _ in 0..300 {
            let mut number = || {
                between(rng, -1.0, 1.0)
                    * [0.0, 1e-300, 1e-30, 1e-3, 1.0, 40.0, 40.0, 40.0, 1e6, 1e18, 1e39, 1e300][rng.usize(..12)]
            };
            let [a, b, c, d] = [(); 4].map(|()| Point::new(number(), number()));
            let (curve, transform, lengths) =
                (CubicBez::new(a, b, c, d), Affine::new([(); 6].map(|()| number())), [(); 4].map(|()| number().abs()));
            let mut scene = Scene::new();
            scene.set_transform(if rng.bool() { transform } else { Affine::IDENTITY }).unwrap();
            let pen = Stroke::new(lengths[0])
                .with_miter_limit(lengths[1])
                .with_cap([Cap::Butt, Cap::Round, Cap::Square][rng.usize(..3)]);
            let pen = pen.with_join([Join::Miter, Join::MiterClip, Join::Round][rng.usize(..3)]);
            let paint = Gradient::radial(b, lengths[2], [(0.0, Color::BLACK), (1.0, Color::WHITE)]);
            match rng.u8(..4) {
                0 => scene.fill(&curve, paint),
                1 => scene.stroke(&curve, pen, paint),
                2 => scene.stroke(&curve, pen.with_dashes(lengths[1], [lengths[3] + 1.0, 7.0]), Color::BLACK),
                _ => scene
                    .push_clip(&curve, Fill::EVEN_ODD)
                    .and(scene.stroke(&polyline(&[a, b, c, d]), pen, paint))
                    .and(scene.pop_layer()),
            }
            .unwrap();
            let view = View::default().with_antialias([Antialias::Area, Antialias::Seamless][rng.usize(..2)]);
            let limits = drypoint_raster::Limits { dashes: 5000, geometry_bytes: 8 << 20, ..Default::default() };
            let result = engine.with_limits(limits, |engine| {
                engine.draw(&scene, &view, (&mut Surface::<Rgba8>::new(40, 40).unwrap()).into())
            });
            assert!(
                matches!(result, Ok(()) | Err(Error::Overflow | Error::Dashes { .. } | Error::Geometry { .. })),
                "{result:?}"
            );
            assert_eq!(engine.render::<Rgba8>(&sane, &View::default(), 40, 40), expected);
        }
    }
}
