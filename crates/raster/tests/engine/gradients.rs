//! Gradients have the colour that their definition gives at each pixel's centre.

use crate::support::*;
use drypoint_scene::{Color, Gradient, Rgba8, RgbaF32, Scene, Spread, Stop, View};
use kurbo::{Affine, Circle, Point, Rect};

const SIZE: u32 = 80;

fn color_at(stops: &[Stop], spread: Spread, offset: f64) -> [f32; 4] {
    let t = match spread {
        Spread::Pad => offset,
        Spread::Repeat => offset.rem_euclid(1.0),
        Spread::Reflect => 1.0 - (offset.rem_euclid(2.0) - 1.0).abs(),
    } as f32;
    let before = stops.iter().rfind(|stop| stop.offset <= t).unwrap_or(&stops[0]);
    let after = stops.iter().find(|stop| stop.offset > t).unwrap_or(before);
    let along = if after.offset > before.offset { (t - before.offset) / (after.offset - before.offset) } else { 0.0 };
    let [r, g, b, a] =
        [0, 1, 2, 3].map(|i| before.color.to_array()[i] * (1.0 - along) + after.color.to_array()[i] * along);
    Color::rgba(r, g, b, a).premultiplied()
}

/// Draws `gradient` everywhere. Pixels where the expected colour jumps within a fiftieth of a pixel are not checked.
fn check(engine: &mut Engine, gradient: &Gradient, offset_at: impl Fn(Point) -> Option<f64>) {
    let mut scene = Scene::new();
    scene.fill(&Rect::new(-1.0, -1.0, 99.0, 99.0), gradient.clone()).unwrap();
    let color = |point| {
        offset_at(gradient.transform.inverse() * point)
            .map_or([0.0; 4], |t| color_at(&gradient.stops, gradient.spread, t))
    };
    engine.check(&scene, &View::default(), SIZE, 2.0, |centre| {
        let is_like = |other: [f32; 4]| other.iter().zip(color(centre)).all(|(a, b)| (a - b).abs() < 0.02);
        let nearby = [(0.02, 0.0), (-0.02, 0.0), (0.0, 0.02), (0.0, -0.02)];
        nearby.into_iter().all(|step| is_like(color(centre + step))).then(|| color(centre))
    });
}

fn random_stops(rng: &mut fastrand::Rng, count: usize) -> Vec<(f32, Color)> {
    let is_opaque = rng.bool();
    let mut stops: Vec<_> = (0..count)
        .map(|_| {
            (rng.f32(), Color::rgba8(rng.u8(..), rng.u8(..), rng.u8(..), if is_opaque { 255 } else { rng.u8(..) }))
        })
        .collect();
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    stops
}

const SPREADS: [Spread; 3] = [Spread::Pad, Spread::Repeat, Spread::Reflect];

#[test]
fn linear_gradients_with_any_number_of_stops() {
    for mut engine in engines() {
        let rng = &mut fastrand::Rng::with_seed(4);
        for case in 0..24 {
            let reach = [40.0, 400.0][case % 2];
            let (start, mut end) = (random_point(rng, -reach, 40.0), random_point(rng, 40.0, 40.0 + reach));
            end.x = if case % 7 == 0 { start.x } else { end.x };
            let transform =
                if case % 5 == 1 { Affine::skew(0.5, 0.1).then_scale_non_uniform(1.0, 0.4) } else { Affine::IDENTITY };
            let stops = random_stops(rng, [2, 3, 15, 60][case / 6]);
            let gradient = Gradient::linear(start, end, stops).with_spread(SPREADS[case % 3]).with_transform(transform);
            check(&mut engine, &gradient, |point| Some((point - start).dot(end - start) / (end - start).hypot2()));
        }
    }
}

#[test]
fn two_point_radial_gradients() {
    let circles = [
        ((40.0, 40.0, 0.0), (40.0, 40.0, 30.0)),  // about one centre
        ((30.0, 35.0, 4.0), (42.0, 40.0, 300.0)), // nested
        ((42.0, 40.0, 35.0), (30.0, 35.0, 4.0)),  // shrinking
        ((20.0, 40.0, 0.0), (45.0, 40.0, 25.0)),  // the focus on the rim
        ((20.0, 30.0, 3.0), (55.0, 45.0, 14.0)),  // a cone
        ((20.0, 30.0, 9.0), (55.0, 45.0, 9.0)),   // a cylinder
    ];
    for mut engine in engines() {
        let rng = &mut fastrand::Rng::with_seed(5);
        for ((x0, y0, r0), (x1, y1, r1)) in circles {
            for spread in SPREADS {
                let (start, end) = (Circle::new((x0, y0), r0), Circle::new((x1, y1), r1));
                let (d, dr) = (end.center - start.center, r1 - r0);
                check(
                    &mut engine,
                    &Gradient::two_point(start, end, random_stops(rng, 3)).with_spread(spread),
                    |point| {
                        let p = point - start.center;
                        let roots = kurbo::common::solve_quadratic(
                            p.hypot2() - r0 * r0,
                            -2.0 * (p.dot(d) + r0 * dr),
                            d.hypot2() - dr * dr,
                        );
                        roots.into_iter().rfind(|t| r0 + t * dr >= 0.0)
                    },
                );
            }
        }
    }
}

#[test]
fn degenerate_gradients_have_a_defined_colour() {
    let stops = [(0.0, Color::BLACK), (1.0, Color::WHITE)];
    let cases = [
        (Gradient::linear((3.0, 3.0), (3.0, 3.0), stops), 1.0),
        (Gradient::radial((3.0, 3.0), 0.0, stops), 1.0),
        (Gradient::linear((0.0, 0.0), (9.0, 0.0), [(0.3, Color::WHITE)]), 1.0),
        (Gradient::linear((0.0, 0.0), (9.0, 0.0), [] as [Stop; 0]), 0.0),
        (Gradient::linear((0.0, 0.0), (9.0, 0.0), stops).with_transform(Affine::scale(0.0)), 0.0),
    ];
    for mut engine in engines() {
        for (gradient, level) in &cases {
            let mut scene = Scene::new();
            scene.fill(&Rect::new(0.0, 0.0, 8.0, 8.0), gradient.clone()).unwrap();
            engine.check(&scene, &View::default(), 8, 0.0, |_| Some([*level; 4]));
        }
    }
}

#[test]
fn a_narrow_cone_keeps_its_width_far_from_its_start() {
    let (start, end) = (Circle::new((-3e6, -4e6), 2.0), Circle::new((0.0, 0.0), 10.0));
    let mut scene = Scene::new();
    let paint = Gradient::two_point(start, end, [(0.0, Color::BLACK), (1.0, Color::WHITE)]);
    scene.fill(&Rect::new(0.0, 0.0, 40.0, 40.0), paint).unwrap();
    for mut engine in engines() {
        engine.check_depth(&scene, &View::default(), 40, 0.01, |centre| 10.0 - (0.8 * centre.x - 0.6 * centre.y).abs());
    }
}

#[test]
fn floats_take_nothing_from_an_earlier_picture_of_bytes() {
    let mut scene = Scene::new();
    let paint = Gradient::linear((90.0, 0.0), (99.0, 0.0), [(0.0, Color::BLACK), (1.0, Color::WHITE)]);
    scene.fill(&Rect::new(-9.0, -9.0, 99.0, 99.0), paint).unwrap();
    for mut engine in engines() {
        // The bytes of opaque white are a NaN.
        engine.render::<Rgba8>(&Scene::new(), &View::default().with_background(Color::WHITE), 400, 16);
        let floats = engine.render::<RgbaF32>(&scene, &View::default().over_existing(), 64, 16);
        assert_eq!(floats.pixels(), [[0.0, 0.0, 0.0, 1.0]; 64 * 16]);
    }
}
