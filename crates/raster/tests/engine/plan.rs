//! What the frame plan decides for both engines: precision, culling, hidden shapes, repeats, pens and operators.

use crate::support::*;
use drypoint_scene::{
    Antialias, Blend, Color, Fill, Gradient, Layer, Mask, Paint, Pattern, Rgba8, RgbaF32, Scene, Stroke, Surface, View,
};
use kurbo::{Affine, Circle, Line, Point, Rect, Shape, Vec2};

const SQUARE: Rect = Rect::new(0.0, 0.0, 8.0, 8.0);
const RED: Color = Color::rgb8(255, 0, 0);
const BLUE: Color = Color::rgb8(0, 0, 255);

#[test]
fn faint_paint_adds_up() {
    let steel_blue = Color::rgb8(70, 130, 180).with_alpha(0.01);
    let fade = Gradient::linear((0.0, 0.0), (1e6, 0.0), [(0.0, steel_blue), (1.0, Color::TRANSPARENT)]);
    let cases: [(Paint, usize, Rgba8); 5] = [
        (Color::BLACK.with_alpha(0.001).into(), 100, [231, 231, 231, 255]),
        (Color::BLACK.with_alpha(0.1).into(), 70, [0, 0, 0, 255]),
        (Color::BLACK.with_alpha(0.002).into(), 1000, [34, 34, 34, 255]),
        (steel_blue.into(), 300, [79, 136, 184, 255]),
        (fade.into(), 300, [79, 136, 184, 255]),
    ];
    for (paint, count, expected) in cases {
        let mut scene = Scene::new();
        (0..count).try_for_each(|_| scene.fill(&SQUARE, paint.clone())).unwrap();
        for mut engine in engines() {
            let cleared = engine.render::<Rgba8>(&scene, &View::default().with_background(Color::WHITE), 9, 40);
            assert!(worst_difference(&[cleared.get(3, 3).unwrap()], &[expected]) <= 1, "{:?}", cleared.get(3, 3));
            let mut existing = Surface::from_pixels(vec![[255; 4]; 360], 9, 40).unwrap();
            engine.draw(&scene, &View::default().over_existing(), (&mut existing).into()).unwrap();
            assert_eq!(existing, cleared);
        }
    }
}

#[test]
fn a_window_of_a_large_scene_shows_the_same_with_and_without_the_index() {
    let mut tile = Scene::new();
    tile.fill(&Rect::new(0.0, 0.0, 2.0, 2.0), BLUE).unwrap();
    let (mut scene, rng) = (Scene::new(), &mut fastrand::Rng::with_seed(41));
    for index in 0..1500 {
        let disc = Circle::new(random_point(rng, 0.0, 600.0), between(rng, 2.0, 20.0));
        scene.push_layer(Layer::new().with_opacity(0.8)).unwrap();
        scene.fill(&disc, Color::rgb8(rng.u8(..), rng.u8(..), rng.u8(..))).unwrap();
        scene.stroke(&disc, Stroke::hairline(), Color::BLACK).unwrap();
        if index % 3 == 0 {
            scene.push_mask(Mask::Alpha).unwrap();
            scene.fill(&(disc + Vec2::new(15.0, 0.0)), Pattern::new(tile.clone(), (3.0, 3.0))).unwrap();
            scene.pop_layer().unwrap();
        }
        scene.pop_layer().unwrap();
    }
    for mut engine in engines() {
        for (x, y) in [(100, 50), (333, 470), (-40, 590)] {
            // A scene is indexed when its second window is drawn.
            let (fresh, view) = (scene.clone(), View::new(Affine::rotate(0.1)).window(x, y));
            let scanned = engine.render::<Rgba8>(&fresh, &view, 48, 48);
            assert_eq!(engine.render::<Rgba8>(&fresh, &view, 48, 48), scanned);
        }
    }
}

#[test]
fn dropping_hidden_shapes_changes_no_pixel() {
    let cover = path("M5 30Q20 -10 50 6C70 20 60 50 40 58L12 50Z");
    // A gradient hides nothing in the plan, and this one is all but one colour.
    let paints: [Paint; 2] = [RED.into(), Gradient::linear((1e4, 0.0), (2e4, 0.0), [(0.0, RED), (1.0, BLUE)]).into()];
    let [hidden, shown] = paints.map(|paint| {
        let mut scene = Scene::new();
        for centre in centres(16, 16) {
            scene.fill(&Circle::new((centre.to_vec2() * 4.0).to_point(), 1.5), BLUE).unwrap();
        }
        scene.fill(&cover, paint.clone()).unwrap();
        scene.fill(&Rect::new(40.5, 40.0, 70.0, 70.0), paint).unwrap();
        scene
    });
    for mut engine in engines() {
        for view in [View::default(), View::new(Affine::rotate_about(2.0, (32.0, 32.0)))] {
            let [hidden, shown] = [&hidden, &shown].map(|scene| engine.render::<Rgba8>(scene, &view, 64, 64));
            assert!(worst_difference(hidden.pixels(), shown.pixels()) <= 1);
        }
    }
}

/// `count` draws of `outline`, from one stored path or from a path each, of which the last 16 are apart and on top.
fn scattered(outline: &impl Shape, pen: Option<Stroke>, count: usize, is_shared: bool) -> Scene {
    let (mut scene, rng) = (Scene::new(), &mut fastrand::Rng::with_seed(42));
    let shared = scene.add_path(outline.path_elements(1e-4)).unwrap();
    for index in (0..count).rev() {
        let cell = if index < 16 { Vec2::new((index % 4) as f64, (index / 4) as f64) } else { Vec2::new(-9.0, 0.0) };
        scene.set_transform(Affine::translate(cell * 20.0 + random_point(rng, 0.0, 1.0).to_vec2())).unwrap();
        let path = if is_shared { shared } else { scene.add_path(outline.path_elements(1e-4)).unwrap() };
        match &pen {
            Some(pen) => scene.stroke(path, pen.clone(), Color::BLACK).unwrap(),
            None => scene.fill(path, Color::BLACK).unwrap(),
        }
    }
    scene
}

#[test]
fn a_repeated_outline_is_drawn_like_separate_ones() {
    let outlines =
        [path("M-6 -7L7 -5L0 0L6 7L-7 5Z"), path("M-6 -6L6 6L6 -6L-6 6Z"), path("M-7 -7H7V7H-7ZM-3 -3V3H3V-3Z")];
    for mut engine in engines() {
        for (outline, pen) in outlines.iter().flat_map(|outline| [(outline, None), (outline, Some(Stroke::new(1.5)))]) {
            let [shared, separate] = [true, false].map(|is_shared| {
                engine.render::<Rgba8>(&scattered(outline, pen.clone(), 900, is_shared), &View::default(), 64, 64)
            });
            assert!(worst_difference(shared.pixels(), separate.pixels()) <= 1);
        }
    }
}

#[test]
fn many_round_markers_stay_within_the_tolerance_of_curves() {
    let marker = Circle::new(Point::ORIGIN, 6.0);
    let scene = scattered(&marker, None, 900, true);
    let transforms = &scene.encoding().unwrap().transforms;
    let polygons: Vec<Vec<Point>> = transforms[transforms.len() - 16..]
        .iter()
        .map(|&place| {
            (0..100).map(|step| place * (6.0 * Vec2::from_angle(f64::from(step) * 0.0628)).to_point()).collect()
        })
        .collect();
    let coverage = |centre: Point| -> f64 {
        let near = polygons.iter().filter(|polygon| polygon[0].distance(centre) < 14.0);
        near.map(|polygon| exact_coverage(polygon, centre)).sum()
    };
    for mut engine in engines() {
        engine.check(&scene, &View::default(), 64, 20.0, |centre| Some([0.0, 0.0, 0.0, coverage(centre) as f32]));
    }
}

#[test]
fn a_hairline_is_one_pixel_wide_under_any_transform() {
    for mut engine in engines() {
        for transform in [Affine::scale(0.01), Affine::scale(300.0), Affine::scale_non_uniform(50.0, 0.2)] {
            let mut scene = Scene::new();
            scene.set_transform(transform).unwrap();
            scene.push_layer(Layer::new().with_opacity(0.5)).unwrap();
            for line in [Line::new((2.0, 3.5), (12.0, 3.5)), Line::new((5.5, 6.0), (5.5, 16.0))] {
                scene.stroke(&(transform.inverse() * line), Stroke::hairline(), Color::BLACK).unwrap();
            }
            scene.pop_layer().unwrap();
            assert!((engine.area(&scene, &View::default(), 20, 20) - 10.0).abs() < 0.01);
        }

        // This pen is 4 pixels wide across x, and would be a twenty-fifth of one across y.
        let mut scene = Scene::new();
        scene.set_transform(Affine::scale_non_uniform(4.0, 0.04)).unwrap();
        scene.stroke(&path("M1 50H4M2 200V450"), Stroke::new(1.0).with_min_pixel_width(1.0), Color::BLACK).unwrap();
        assert!((engine.area(&scene, &View::default(), 20, 20) - (12.0 + 40.0)).abs() < 0.05);
    }
}

#[test]
fn a_non_scaling_stroke_has_its_width_and_dashes_in_pixels() {
    let pen = Stroke::new(6.0).with_dashes(1.0, [3.0, 2.0]).non_scaling();
    let mut expected = Scene::new();
    for (left, right) in [(2.0, 4.0), (6.0, 9.0), (11.0, 14.0)] {
        expected.fill(&Rect::new(left, 5.0, right, 11.0), Color::BLACK.with_alpha(0.5)).unwrap();
    }
    for mut engine in engines() {
        let expected: Surface = engine.render(&expected, &View::default(), 20, 20);
        for transform in [Affine::scale(0.01), Affine::scale(300.0), Affine::scale_non_uniform(50.0, 0.2)] {
            let mut scene = Scene::new();
            scene.push_layer(Layer::new().with_opacity(0.5)).unwrap();
            let line = transform.inverse() * Line::new((2.0, 8.0), (15.0, 8.0));
            scene.stroke(&line, pen.clone(), Color::BLACK).unwrap();
            scene.pop_layer().unwrap();
            for antialias in [Antialias::Area, Antialias::Seamless] {
                let view = View::new(transform).with_antialias(antialias);
                let drawn: Surface = engine.render(&scene, &view, 20, 20);
                assert!(worst_difference(drawn.pixels(), expected.pixels()) <= 1, "{transform:?}, {antialias:?}");
            }
        }
    }
}

#[test]
fn a_non_scaling_stroke_reaches_into_a_clip_that_its_path_misses() {
    let mut scene = Scene::new();
    scene.push_layer(Layer::new().with_opacity(0.5)).unwrap();
    scene.push_clip(&Rect::new(0.0, 10.0, 20.0, 20.0), Fill::NON_ZERO).unwrap();
    scene.stroke(&Line::new((2.0, 8.0), (15.0, 8.0)), Stroke::new(10.0).non_scaling(), Color::BLACK).unwrap();
    scene.pop_layer().unwrap();
    scene.pop_layer().unwrap();
    let mut expected = Scene::new();
    expected.fill(&Rect::new(2.0, 10.0, 15.0, 13.0), Color::BLACK.with_alpha(0.5)).unwrap();
    for mut engine in engines() {
        let expected: Surface = engine.render(&expected, &View::default(), 20, 20);
        let drawn: Surface = engine.render(&scene, &View::default(), 20, 20);
        assert!(worst_difference(drawn.pixels(), expected.pixels()) <= 1);
    }
}

#[test]
fn an_aliased_line_under_a_pixel_wide_is_fainter_but_never_vanishes() {
    for mut engine in engines() {
        for x in [3.0, 3.25, 3.5, 3.75] {
            let mut scene = Scene::new();
            let pen = Stroke::new(0.25).with_antialias(false);
            scene.stroke(&Line::new((x, 0.0), (x, 1.0)), pen, Color::BLACK).unwrap();
            let shown: Vec<u8> = engine.alphas(&scene, 8, 1).into_iter().filter(|&alpha| alpha > 0).collect();
            assert_eq!(shown, [64]);
        }
    }
}

#[test]
fn porter_duff_operators_act_on_all_of_their_clip() {
    // The shares of the source and of the destination, from the alphas of the two.
    type Shares = fn(f32, f32) -> (f32, f32);
    let operators: [(Blend, Shares); 11] = [
        (Blend::Clear, |_, _| (0.0, 0.0)),
        (Blend::Source, |_, _| (1.0, 0.0)),
        (Blend::Destination, |_, _| (0.0, 1.0)),
        (Blend::DestinationOver, |_, below| (1.0 - below, 1.0)),
        (Blend::SourceIn, |_, below| (below, 0.0)),
        (Blend::DestinationIn, |above, _| (0.0, above)),
        (Blend::SourceOut, |_, below| (1.0 - below, 0.0)),
        (Blend::DestinationOut, |above, _| (0.0, 1.0 - above)),
        (Blend::SourceAtop, |above, below| (below, 1.0 - above)),
        (Blend::DestinationAtop, |above, below| (1.0 - below, above)),
        (Blend::Xor, |above, below| (1.0 - below, 1.0 - above)),
    ];
    for mut engine in engines() {
        for (blend, shares) in operators {
            let mut scene = Scene::new();
            scene.fill(&Rect::new(0.0, 0.0, 40.0, 10.0), BLUE.with_alpha(0.6)).unwrap();
            let clip = scene.add_path(Rect::new(0.0, 0.0, 35.5, 40.0).path_elements(0.1)).unwrap();
            scene.push_layer(Layer::new().with_blend(blend).with_opacity(0.8).with_clip(clip, Fill::NON_ZERO)).unwrap();
            scene.fill(&Rect::new(0.0, 0.0, 5.0, 40.0), RED).unwrap();
            scene.pop_layer().unwrap();
            engine.check(&scene, &View::default(), 40, 1.0, |Point { x, y }| {
                let (above, below) = (if x < 5.0 { 0.8 } else { 0.0 }, if y < 10.0 { 0.6 } else { 0.0 });
                let (clip, (source, destination)) = ((36.0 - x).clamp(0.0, 1.0) as f32, shares(above, below));
                let (red, blue) = (above * source * clip, below * (destination * clip + 1.0 - clip));
                Some([red, 0.0, blue, red + blue])
            });
        }
    }
}

#[test]
fn a_blend_mode_reaches_through_a_clip_that_does_not_isolate() {
    let yellow = Color::rgb8(255, 255, 0);
    for clip in [Rect::new(0.0, 0.0, 4.5, 8.0), Rect::new(-9.0, -9.0, 99.0, 99.0)] {
        let mut scene = Scene::new();
        scene.fill(&SQUARE, yellow).unwrap();
        scene.push_non_isolating_clip(&clip, Fill::NON_ZERO).unwrap();
        scene.push_layer(Layer::new().with_blend(Blend::Multiply)).unwrap();
        scene.fill(&SQUARE, Color::rgb8(0, 255, 255)).unwrap();
        scene.pop_layer().and(scene.pop_layer()).unwrap();
        for mut engine in engines() {
            let red = |x: f64| 1.0 - (clip.x1 + 0.5 - x).clamp(0.0, 1.0) as f32;
            engine.check(&scene, &View::default(), 8, 1.0, |centre| Some([red(centre.x), 1.0, 0.0, 1.0]));
        }
    }
}

#[test]
fn an_appended_scene_is_drawn_under_the_current_transform() {
    let (mut part, transform) = (medley(43, 40.0, 40), Affine::rotate(0.3).then_translate((9.0, 1.0).into()));
    part.stroke(&SQUARE, Stroke::new(3.0), Pattern::new(medley(44, 5.0, 3), (5.0, 5.0))).unwrap();
    let mut whole = medley(45, 40.0, 9);
    whole.clear();
    whole.add_path(SQUARE.path_elements(0.1)).unwrap();
    whole.set_transform(transform).unwrap();
    whole.append(&part).unwrap();
    assert_eq!(whole.transform(), transform);
    for mut engine in engines() {
        let expected = engine.render::<Rgba8>(&part, &View::new(transform), 48, 48);
        assert!(worst_difference(engine.render(&whole, &View::default(), 48, 48).pixels(), expected.pixels()) <= 1);
    }
}

#[test]
fn a_conic_gradient_turns_clockwise_from_its_start_angle() {
    let (centre, start) = (Point::new(20.0, 17.0), 1.0);
    let mut scene = Scene::new();
    scene.fill(&Rect::new(0.0, 0.0, 40.0, 40.0), Gradient::conic(centre, start, [(0.0, RED), (1.0, BLUE)])).unwrap();
    for mut engine in engines() {
        engine.check(&scene, &View::default(), 40, 1.0, |point| {
            let turns = (((point - centre).atan2() - start) / std::f64::consts::TAU).rem_euclid(1.0) as f32;
            (0.001..0.999).contains(&turns).then_some::<RgbaF32>([1.0 - turns, 0.0, turns, 1.0])
        });
    }
}
