//! Opacity, clips, masks and blend modes.

use crate::support::*;
use drypoint_scene::{Blend, Color, Fill, Layer, Mask, Scene, View};
use kurbo::{Point, Rect};

const ALL: Rect = Rect::new(0.0, 0.0, 64.0, 64.0);
const RED: Color = Color::rgb8(255, 0, 0);
const BLUE: Color = Color::rgb8(0, 0, 255);

#[test]
fn a_group_is_faded_as_a_whole() {
    let mut scene = Scene::new();
    scene.push_layer(Layer::new().with_opacity(0.5)).unwrap();
    scene.fill(&Rect::new(0.0, 0.0, 40.0, 64.0), RED).unwrap();
    scene.push_layer(Layer::new().with_opacity(0.5)).unwrap();
    scene.fill(&Rect::new(20.0, 0.0, 60.0, 64.0), BLUE).unwrap();
    scene.pop_layer().unwrap();
    scene.pop_layer().unwrap();
    for mut engine in engines() {
        engine.check(&scene, &View::default().with_background(Color::WHITE), 64, 1.5, |centre| {
            Some(
                [[1.0, 0.5, 0.5, 1.0], [0.75, 0.5, 0.75, 1.0], [0.75, 0.75, 1.0, 1.0], [1.0; 4]]
                    [centre.x as usize / 20],
            )
        });
    }
}

#[test]
fn nested_clips_multiply_their_coverage() {
    for mut engine in engines() {
        let rng = &mut fastrand::Rng::with_seed(6);
        for case in 0..12 {
            let polygons = [(); 3].map(|()| {
                let centre = random_point(rng, 20.0, 44.0);
                random_polygon(rng, centre, 50.0)
            });
            let inner = if case % 2 == 0 { Fill::EVEN_ODD } else { Fill::NON_ZERO.inverted() };
            let mut scene = Scene::new();
            scene.push_clip(&polyline(&polygons[0]), Fill::NON_ZERO).unwrap();
            scene.push_clip(&polyline(&polygons[1]), inner).unwrap();
            scene.fill(&polyline(&polygons[2]), Color::WHITE).unwrap();
            scene.pop_layer().unwrap();
            scene.pop_layer().unwrap();
            engine.check(&scene, &View::default(), 64, 1.6, |centre| {
                let [a, b, c] = polygons.each_ref().map(|polygon| exact_coverage(polygon, centre) as f32);
                Some([a * if inner.inverted { 1.0 - b } else { b } * c; 4])
            });
        }
    }
}

#[test]
fn a_clip_works_on_a_canvas_wider_than_65_535() {
    let mut scene = Scene::new();
    scene.push_clip(&path("M9000 0H69990V1H9000Z"), Fill::NON_ZERO).unwrap();
    scene.fill(&Rect::new(0.0, 0.0, 70_000.0, 2.0), Color::BLACK).unwrap();
    scene.pop_layer().unwrap();
    for mut engine in engines() {
        let expected = (0..140_000).map(|index| if (9000..=69_989).contains(&index) { 255 } else { 0 });
        assert!(engine.alphas(&scene, 70_000, 2).into_iter().eq(expected));
    }
}

#[test]
fn a_thousand_nested_clips() {
    let mut scene = Scene::new();
    for depth in 0..1000 {
        scene.push_clip(&Rect::new(f64::from(depth), 0.0, 1200.0, 3.0), Fill::NON_ZERO).unwrap();
        scene.fill(&Rect::new(0.0, 0.0, 1200.0, 3.0), Color::rgb8(depth as u8, (depth >> 8) as u8, 0)).unwrap();
    }
    while scene.pop_layer().is_ok() {}
    for mut engine in engines() {
        let expected = centres(1200, 3)
            .map(|centre| (centre.x as u32).min(999))
            .map(|depth| [depth as u8, (depth >> 8) as u8, 0, 255]);
        assert!(engine.render::<[u8; 4]>(&scene, &View::default(), 1200, 3).pixels().iter().copied().eq(expected));
    }
}

#[test]
fn an_empty_or_unseen_clip_hides_its_layer_and_nothing_else() {
    for mut engine in engines() {
        for clip in ["", "M100 100h5v5z", "M0 0H64"] {
            let mut scene = Scene::new();
            scene.push_clip(&path(clip), Fill::NON_ZERO).unwrap();
            scene.fill(&ALL, RED).unwrap();
            scene.pop_layer().unwrap();
            scene.fill(&Rect::new(0.0, 0.0, 64.0, 20.0), BLUE).unwrap();
            engine.check(&scene, &View::default(), 64, 0.0, |centre| {
                Some(if centre.y < 20.0 { BLUE.to_array() } else { [0.0; 4] })
            });
        }
    }
}

#[test]
fn masks_multiply_their_layer() {
    let ink = Color::rgba8(51, 153, 255, 204);
    let weigh = |[r, g, b]: [f32; 3]| 0.8 * (0.2125 * r + 0.7154 * g + 0.0721 * b);
    let cases = [
        (Mask::Alpha, 0.8),
        (Mask::Luminance, weigh([0.2, 0.6, 1.0])),
        (Mask::LinearLuminance, weigh([0.0331, 0.3185, 1.0])),
    ];
    for mut engine in engines() {
        for (mask, shown) in cases {
            let mut scene = Scene::new();
            scene.push_layer(Layer::new()).unwrap();
            scene.fill(&ALL, RED).unwrap();
            scene.push_mask(mask).unwrap();
            scene.fill(&Rect::new(5.0, 20.0, 55.0, 30.0), ink).unwrap();
            scene.pop_layer().unwrap();
            scene.pop_layer().unwrap();
            engine.check(&scene, &View::default().with_background(BLUE), 64, 1.5, |centre: Point| {
                let shown = if Rect::new(5.0, 20.0, 55.0, 30.0).contains(centre) { shown } else { 0.0 };
                Some([shown, 0.0, 1.0 - shown, 1.0])
            });
        }
    }
}

#[test]
fn blend_modes_follow_the_specification() {
    // Worked from the formulas of CSS Compositing and Blending, for a source (.8, .4, .2) on a backdrop (.2, .6, .8).
    let cases = [
        (Blend::Normal, [0.8, 0.4, 0.2]),
        (Blend::Multiply, [0.16, 0.24, 0.16]),
        (Blend::Screen, [0.84, 0.76, 0.84]),
        (Blend::Overlay, [0.32, 0.52, 0.68]),
        (Blend::Darken, [0.2, 0.4, 0.2]),
        (Blend::Lighten, [0.8, 0.6, 0.8]),
        (Blend::ColorDodge, [1.0, 1.0, 1.0]),
        (Blend::ColorBurn, [0.0, 0.0, 0.0]),
        (Blend::HardLight, [0.68, 0.48, 0.32]),
        (Blend::SoftLight, [0.3488, 0.552, 0.704]),
        (Blend::Difference, [0.6, 0.2, 0.6]),
        (Blend::Exclusion, [0.68, 0.52, 0.68]),
        (Blend::Hue, [0.804, 0.404, 0.204]),
        (Blend::Saturation, [0.2, 0.6, 0.8]),
        (Blend::Color, [0.804, 0.404, 0.204]),
        (Blend::Luminosity, [0.196, 0.596, 0.796]),
        (Blend::PlusLighter, [1.0, 1.0, 1.0]),
    ];
    let (source, backdrop) = (Color::rgb8(204, 102, 51), Color::rgb8(51, 153, 204));
    for mut engine in engines() {
        for (blend, [r, g, b]) in cases {
            let mut scene = Scene::new();
            scene.fill(&Rect::new(0.0, 0.0, 64.0, 40.0), backdrop).unwrap();
            scene.push_layer(Layer::new().with_blend(blend)).unwrap();
            scene.fill(&Rect::new(0.0, 0.0, 50.0, 64.0), source).unwrap();
            scene.pop_layer().unwrap();
            engine.check(&scene, &View::default(), 64, 1.0, |centre| {
                Some(match (centre.x < 50.0, centre.y < 40.0) {
                    (true, true) => [r, g, b, 1.0],
                    (true, false) => source.to_array(),
                    (false, true) => backdrop.to_array(),
                    (false, false) => [0.0; 4],
                })
            });
        }
    }
}

#[test]
fn a_layer_isolates_the_blend_modes_inside_it() {
    let mut scene = Scene::new();
    scene.push_layer(Layer::new()).unwrap();
    scene.push_layer(Layer::new().with_blend(Blend::Multiply)).unwrap();
    scene.fill(&ALL, RED).unwrap();
    while scene.pop_layer().is_ok() {}
    for mut engine in engines() {
        engine.check(&scene, &View::default().with_background(BLUE), 64, 0.0, |_| Some(RED.to_array()));
    }
}
