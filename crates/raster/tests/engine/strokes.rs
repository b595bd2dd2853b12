//! Strokes cover what the pen sweeps.

use crate::support::*;
use drypoint_scene::{Antialias, Cap, Color, Join, Scene, Stroke, View};
use kurbo::{
    Affine, BezPath, Circle, CubicBez, Line, ParamCurve, ParamCurveArclen, ParamCurveNearest, Point, Shape, Vec2,
};
use std::f64::consts::{PI, SQRT_2};

fn stroked(shape: &impl Shape, stroke: Stroke) -> Scene {
    let mut scene = Scene::new();
    scene.stroke(shape, stroke, Color::BLACK).unwrap();
    scene
}

fn round(width: f64) -> Stroke {
    Stroke::new(width).with_cap(Cap::Round).with_join(Join::Round)
}

fn distance(path: &BezPath, point: Point) -> f64 {
    path.segments().map(|segment| segment.nearest(point, 1e-9).distance_sq).fold(f64::MAX, f64::min).sqrt()
}

#[test]
fn a_round_pen_covers_all_within_its_radius() {
    let awkward = [
        "M10 50C60 5 10 5 60 50",                    // a cusp
        "M10 30C70 30 70 30 10 30",                  // there and back
        "M30 30C60 0 60 60 30 30",                   // a loop that ends where it began
        "M20 30C20 30 50 30 50 30",                  // a line as a curve
        "M20 30C19.9 29.9 40 30 50 40L50 40L20 50Z", // a hook, and a segment of no length
        "M32 30Q34 30 34 32T32 34T30 32T32 30Z",     // a loop much tighter than the pen
    ];
    for mut engine in engines() {
        let rng = &mut fastrand::Rng::with_seed(3);
        let random: Vec<BezPath> = (0..18)
            .map(|case| {
                let size = [3.0, 25.0, 40.0][case % 3];
                let [a, b, c, d, e] = [(); 5].map(|()| random_point(rng, 32.0 - size, 32.0 + size));
                let mut shape = CubicBez::new(a, b, c, d).to_path(0.1);
                shape.line_to(e);
                shape
            })
            .collect();
        for (case, shape) in awkward.map(path).iter().chain(&random).enumerate() {
            for width in [1.5, 9.0, 44.0] {
                println!("case {case}, width {width}");
                let scene = stroked(shape, round(width));
                engine.check_depth(&scene, &View::default(), 64, 0.1, |centre| 0.5 * width - distance(shape, centre));
            }
        }
    }
}

#[test]
fn a_pen_wider_than_a_circle_leaves_no_hole() {
    for mut engine in engines() {
        for radius in [5.5, 7.0, 9.0, 11.0, 26.0] {
            let circle = Circle::new((32.0, 32.0), 5.0);
            let polygon: Vec<Point> =
                (0..200).map(|i| circle.center + Vec2::from_angle(f64::from(i) * PI / 100.0) * 5.0).collect();
            let mut polygon = polyline(&polygon);
            polygon.close_path();
            for shape in [circle.to_path(1e-3), polygon] {
                let scene = stroked(&shape, Stroke::new(2.0 * radius));
                engine.check_depth(&scene, &View::default(), 64, 0.1, |centre| {
                    radius + 5.0 - centre.distance(circle.center)
                });
            }
        }
    }
}

#[test]
fn a_wide_pen_fans_out_beyond_the_centre_of_an_arc() {
    let scene = stroked(&path("M36 32A4 4 0 0 1 32 36"), Stroke::new(50.0));
    for mut engine in engines() {
        engine.check_depth(&scene, &View::default(), 64, 0.15, |centre| {
            let v = centre - Point::new(32.0, 32.0);
            (29.0 - v.hypot()).min(v.x).min(v.y).max((21.0 - v.hypot()).min(-v.x).min(-v.y))
        });
    }
}

#[test]
fn caps_and_joins_have_their_areas() {
    // Two arms of 20 by 8 at a right angle overlap by 16, and leave a square of 16 to the join.
    let (corner, arms) = (path("M10 10H30V30"), 2.0 * 160.0 - 16.0);
    let cut = 16.0 - (4.0 * SQRT_2 - 4.4f64).powi(2);
    let joins = [
        (Join::Miter, 1.5, 16.0),
        (Join::Miter, 1.4, 8.0),
        (Join::MiterClip, 1.1, cut),
        (Join::Bevel, 4.0, 8.0),
        (Join::Round, 4.0, 4.0 * PI),
    ];
    for mut engine in engines() {
        for (join, limit, join_area) in joins {
            for (cap, caps_area) in [(Cap::Butt, 0.0), (Cap::Square, 64.0), (Cap::Round, 16.0 * PI)] {
                let scene = stroked(&corner, Stroke::new(8.0).with_join(join).with_miter_limit(limit).with_cap(cap));
                for flip in [Affine::IDENTITY, Affine::new([0.0, 1.0, 1.0, 0.0, 0.0, 0.0])] {
                    let area = engine.area(&scene, &View::new(flip), 40, 40);
                    assert!(
                        (area - (arms + join_area + caps_area)).abs() < 0.5,
                        "{area} with {join:?} {limit} and {cap:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_closed_contour_is_joined_where_it_starts() {
    for mut engine in engines() {
        for shape in ["M10 10H30V30H10Z", "M10 10H30V30H10V10Z", "M10 10H30V30H10V10.000001Z"] {
            let area = engine.area(&stroked(&path(shape), Stroke::new(4.0)), &View::default(), 40, 40);
            assert!((area - (24.0 * 24.0 - 16.0 * 16.0)).abs() < 0.01, "{area} for {shape}");
        }
    }
}

#[test]
fn a_contour_of_no_length_is_its_caps() {
    let view = View::new(Affine::rotate_about(PI / 4.0, (16.0, 16.0)));
    for mut engine in engines() {
        for shape in ["M16 16Z", "M16 16L16 16", "M16 16C16 16 16 16 16 16"].map(path) {
            let scene = |cap| stroked(&shape, Stroke::new(12.0).with_cap(cap));
            assert_eq!(engine.area(&scene(Cap::Butt), &view, 32, 32), 0.0);
            engine.check_depth(&scene(Cap::Round), &view, 32, 0.1, |centre| 6.0 - centre.distance((16.0, 16.0).into()));
            engine.check_depth(&scene(Cap::Square), &view, 32, 0.01, |centre| {
                6.0 - ((centre.x - 16.0).abs() + (centre.y - 16.0).abs()) / SQRT_2
            });
        }
        assert_eq!(engine.area(&stroked(&path("M16 16"), round(12.0)), &view, 32, 32), 0.0);
    }
}

#[test]
fn the_pen_is_squashed_with_its_path() {
    let shape = path("M2 10C8 2 12 20 18 12L9 16");
    let transform = Affine::translate((8.0, 0.0)) * Affine::rotate(0.4) * Affine::scale_non_uniform(3.5, 1.0);
    for mut engine in engines() {
        let scene = stroked(&shape, round(5.0));
        engine.check_depth(&scene, &View::new(transform), 72, 0.1, |centre| {
            2.5 - distance(&shape, transform.inverse() * centre)
        });
    }
}

#[test]
fn a_line_of_tiny_segments_is_still_a_line() {
    let points: Vec<Point> =
        (0..=60_000).map(|i| Point::new(32.0, 32.0) + Vec2::from_angle(f64::from(i) * PI / 30_000.0) * 10.0).collect();
    let scene = stroked(&polyline(&points), round(3.0));
    for mut engine in engines() {
        engine.check_depth(&scene, &View::default(), 64, 0.1, |centre| {
            1.5 - (centre.distance((32.0, 32.0).into()) - 10.0).abs()
        });
    }
}

#[test]
fn dashes_follow_their_pattern() {
    let line = Line::new((0.0, 0.5), (12.0, 0.5));
    let cases: [(f64, &[f64], &str); 6] = [
        (0.0, &[2.0, 1.0], "110110110110"),
        (1.0, &[2.0, 1.0], "101101101101"),
        (-1.0, &[2.0, 1.0], "011011011011"),
        (0.0, &[1.0, 2.0, 3.0], "100111011000"),
        (0.0, &[0.0, 0.0], "111111111111"),
        (0.0, &[3.0, 0.0], "111111111111"),
    ];
    for mut engine in engines() {
        for (offset, dashes, expected) in cases {
            let drawn = engine.alphas(&stroked(&line, Stroke::new(1.0).with_dashes(offset, dashes)), 12, 1);
            assert_eq!(
                drawn,
                expected.bytes().map(|digit| (digit - b'0') * 255).collect::<Vec<_>>(),
                "{dashes:?} from {offset}"
            );
        }
    }
}

#[test]
fn dashes_much_finer_than_a_pixel_are_a_tint() {
    let scene = stroked(&Line::new((0.0, 0.5), (12.0, 0.5)), Stroke::new(1.0).with_dashes(0.0, [0.0002, 0.0006]));
    engines().for_each(|mut engine| assert_eq!(engine.alphas(&scene, 12, 1), [64; 12]));
}

#[test]
fn dots_lie_at_equal_distances_along_a_curve() {
    let curve = CubicBez::new((-900.0, -300.0), (300.0, 200.0), (-60.0, 30.0), (60.0, 8.0));
    let count = (curve.arclen(1e-6) / 9.0) as u32;
    let dots: Vec<Point> = (0..=count).map(|i| curve.eval(curve.inv_arclen(f64::from(i) * 9.0, 1e-6))).collect();
    let scene = stroked(&curve, round(6.0).with_dashes(0.0, [0.0, 9.0]));
    for mut engine in engines() {
        engine.check_depth(&scene, &View::default(), 64, 0.12, |centre| {
            dots.iter().map(|dot| 3.0 - dot.distance(centre)).fold(f64::MIN, f64::max)
        });
    }
}

#[test]
fn the_last_dash_of_a_closed_contour_runs_on_into_the_first() {
    let square = path("M10 10H30V30H10Z");
    let view = View::default().with_antialias(Antialias::None);
    for mut engine in engines() {
        // One mitred corner of two arms of 5 at each vertex; then one dash that is longer than the contour.
        for (offset, dashes, expected) in [(5.0, [10.0, 10.0], 160.0), (0.0, [100.0, 1.0], 320.0)] {
            assert_eq!(
                engine.area(&stroked(&square, Stroke::new(4.0).with_dashes(offset, dashes)), &view, 40, 40),
                expected
            );
        }
    }
}

#[test]
fn dashes_far_off_the_canvas_only_move_the_pattern_on() {
    let scene = stroked(&Line::new((-4e11 - 1.0, 0.5), (4e11, 0.5)), Stroke::new(1.0).with_dashes(0.0, [2.0, 2.0]));
    engines().for_each(|mut engine| assert_eq!(engine.alphas(&scene, 8, 1), [255, 0, 0, 255, 255, 0, 0, 255]));
}

#[test]
fn a_curve_with_no_length_leaves_the_dashes_as_they_were() {
    for mut engine in engines() {
        let mut alphas = |data: String| {
            let mut scene = Scene::new();
            scene.stroke(&path(&data), Stroke::new(2.0).with_dashes(0.0, [3.0, 2.0]), Color::BLACK).unwrap();
            engine.alphas(&scene, 20, 2)
        };
        for x in [-300, 6] {
            let plain = alphas(format!("M-400 1H{x}H20"));
            assert_eq!(alphas(format!("M-400 1H{x}Q{x} 1 {x} 1H20")), plain);
            assert_eq!(alphas(format!("M-400 1H{x}C{x} 1 {x} 1 {x} 1H20")), plain);
        }
    }
}
