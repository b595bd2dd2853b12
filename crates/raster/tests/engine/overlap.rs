//! Outlines that overlap themselves, against the area that the fill rule really covers.

use crate::support::*;
use drypoint_scene::{Cap, Color, Fill, FillRule, Join, Rgba8, Scene, Stroke, View};
use kurbo::{BezPath, Circle, Line, ParamCurveNearest, Point, Rect, Shape, Vec2};

const SIDE: u32 = 48;
/// No pixel may be further than this from its true coverage, of 255.
const WORST: f64 = 64.0;

/// The coverage of each pixel by polygons, exact along x on 64 lines through each row.
fn true_coverage(polygons: &[Vec<Point>], rule: FillRule) -> Vec<f64> {
    const LINES: u32 = 64;
    let mut coverage = vec![0.0; (SIDE * SIDE) as usize];
    for line in 0..SIDE * LINES {
        let y = (f64::from(line) + 0.5) / f64::from(LINES);
        let edges = polygons.iter().flat_map(|polygon| polygon.iter().zip(polygon.iter().cycle().skip(1)));
        let mut crossings: Vec<(f64, i32)> = edges
            .filter(|(a, b)| (a.y < y) != (b.y < y))
            .map(|(a, b)| (a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x), if a.y < b.y { 1 } else { -1 }))
            .collect();
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut winding = 0;
        for [(from, change), (to, _)] in crossings.array_windows() {
            winding += change;
            if winding % 2 != 0 || winding != 0 && rule == FillRule::NonZero {
                for x in from.max(0.0) as u32..(to.ceil() as u32).min(SIDE) {
                    let width = to.min(f64::from(x + 1)) - from.max(f64::from(x));
                    coverage[(line / LINES * SIDE + x) as usize] += width / f64::from(LINES);
                }
            }
        }
    }
    coverage
}

fn filled(polygons: &[Vec<Point>], rule: FillRule) -> Scene {
    let outline: BezPath = polygons.iter().flat_map(|polygon| polyline(polygon)).collect();
    let mut scene = Scene::new();
    scene.draw(&outline, Fill { rule, ..Fill::NON_ZERO }, Color::BLACK).unwrap();
    scene
}

#[track_caller]
fn check(engine: &mut Engine, scene: &Scene, truth: &[f64], worst: f64) {
    let drawn = engine.alphas(scene, SIDE, SIDE);
    for (centre, (&drawn, &truth)) in centres(SIDE, SIDE).zip(drawn.iter().zip(truth)) {
        assert!((f64::from(drawn) - 255.0 * truth).abs() <= worst, "{drawn} at {centre:?}, not {}", 255.0 * truth);
    }
    let ink = drawn.iter().map(|&alpha| f64::from(alpha) / 255.0).sum::<f64>();
    let true_ink: f64 = truth.iter().sum();
    assert!((ink - true_ink).abs() <= 0.03 * true_ink + 0.5, "{ink} of ink, not {true_ink}");
}

fn corners(rectangle: Rect) -> Vec<Point> {
    let Rect { x0, y0, x1, y1 } = rectangle;
    [(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(Point::from).into()
}

fn reversed(polygon: &[Point]) -> Vec<Point> {
    polygon.iter().rev().copied().collect()
}

#[test]
fn contours_that_abut_with_opposite_windings_are_one_solid_shape() {
    let left = corners(Rect::new(4.0, 4.0, 20.5, 40.0));
    let halves = [left, reversed(&corners(Rect::new(20.5, 4.0, 40.0, 40.0)))];
    let (scene, truth) = (filled(&halves, FillRule::NonZero), true_coverage(&halves, FillRule::NonZero));
    engines().for_each(|mut engine| check(&mut engine, &scene, &truth, 1.0));
}

#[test]
fn a_contour_that_is_drawn_again_covers_no_more_and_cancels_under_even_odd() {
    let ring: Vec<Point> =
        (0..40).map(|step| Point::new(24.0, 24.3) + 19.0 * Vec2::from_angle(f64::from(step) * 0.157)).collect();
    let block = corners(Rect::new(3.05, 3.9, 40.3, 40.11));
    for mut engine in engines() {
        for (polygon, passes) in [(&ring, 2), (&ring, 7), (&block, 2), (&block, 8)] {
            for rule in [FillRule::NonZero, FillRule::EvenOdd] {
                let polygons = vec![polygon.clone(); passes];
                let (scene, truth) = (filled(&polygons, rule), true_coverage(&polygons, rule));
                let drawn = engine.alphas(&scene, SIDE, SIDE);
                let errors = drawn.iter().zip(&truth).map(|(&drawn, truth)| (f64::from(drawn) - 255.0 * truth).abs());
                let worst = errors.fold(0.0, f64::max);
                assert!(worst <= WORST, "{passes} passes of {} corners, {rule:?}: off by {worst}", polygon.len());
            }
        }
    }
}

#[test]
fn random_polygons_that_cross_themselves_are_near_their_true_coverage() {
    let rng = &mut fastrand::Rng::with_seed(31);
    let cases: Vec<_> = (0..40)
        .map(|case| {
            let polygon =
                |rng: &mut fastrand::Rng| (0..rng.usize(3..9)).map(|_| random_point(rng, -4.0, 52.0)).collect();
            let polygons: Vec<Vec<Point>> = (0..1 + case % 3).map(|_| polygon(rng)).collect();
            let rule = [FillRule::NonZero, FillRule::EvenOdd][case % 2];
            (filled(&polygons, rule), true_coverage(&polygons, rule))
        })
        .collect();
    engines().for_each(|mut engine| cases.iter().for_each(|(scene, truth)| check(&mut engine, scene, truth, WORST)));
}

#[test]
fn a_dense_line_plot_has_the_ink_of_its_pen() {
    let rng = &mut fastrand::Rng::with_seed(32);
    for (width, count) in [(1.0, 150), (0.4, 150), (0.2, 60)] {
        let points: Vec<Point> = (0..count)
            .map(|index| Point::new(2.0 + 44.0 * f64::from(index) / f64::from(count), between(rng, 5.0, 43.0)))
            .collect();
        // With round joins and caps, a stroke is the union of a capsule for each line.
        let capsule = |[from, to]: &[Point; 2]| -> Vec<Point> {
            let heading = (*to - *from).atan2() - std::f64::consts::FRAC_PI_2;
            let rim = |step: u8| 0.5 * width * Vec2::from_angle(heading + f64::from(step) * std::f64::consts::PI / 8.0);
            (0..=8).map(|step| *to + rim(step)).chain((8..=16).map(|step| *from + rim(step))).collect()
        };
        let truth = true_coverage(&points.array_windows().map(capsule).collect::<Vec<_>>(), FillRule::NonZero);
        let mut scene = Scene::new();
        let pen = Stroke::new(width).with_join(Join::Round).with_cap(Cap::Round);
        scene.stroke(&polyline(&points), pen, Color::BLACK).unwrap();
        engines().for_each(|mut engine| check(&mut engine, &scene, &truth, WORST));
    }
}

#[test]
fn a_thin_line_that_is_retraced_between_the_samples_stays_thin() {
    let ends = [Point::new(4.0, 10.5), Point::new(44.0, 10.5)];
    let mut scene = Scene::new();
    scene.stroke(&polyline(&ends.repeat(4)), Stroke::new(0.2).with_join(Join::Bevel), Color::BLACK).unwrap();
    for mut engine in engines() {
        let alpha = engine.alphas(&scene, SIDE, SIDE)[10 * SIDE as usize + 20];
        assert!(alpha.abs_diff(51) <= 16, "{alpha}");
    }
}

#[test]
fn a_hatch_that_is_finer_than_the_samples_keeps_its_exact_area() {
    let stripe =
        |index: u32| corners(Rect::new(2.0, -0.05, 46.0, 0.05) + Vec2::new(0.0, 4.0 + 0.25 * f64::from(index)));
    let scene = filled(&(0..120).map(stripe).collect::<Vec<_>>(), FillRule::NonZero);
    engines().for_each(|mut engine| assert_eq!(engine.alphas(&scene, SIDE, SIDE)[20 * SIDE as usize + 20], 102));
}

#[test]
fn a_pile_deeper_than_a_byte_has_no_holes() {
    let rng = &mut fastrand::Rng::with_seed(33);
    let discs: BezPath =
        (0..600).flat_map(|_| Circle::new(random_point(rng, 14.0, 34.0), 12.0).to_path(0.01)).collect();
    let mut scene = Scene::new();
    scene.fill(&discs, Color::BLACK).unwrap();
    let middle = Line::new((24.0, 20.0), (24.0, 28.0));
    for mut engine in engines() {
        for (centre, alpha) in centres(SIDE, SIDE).zip(engine.alphas(&scene, SIDE, SIDE)) {
            assert!(alpha == 255 || middle.nearest(centre, 0.1).distance_sq > 225.0, "{alpha} at {centre:?}");
        }
    }
}

#[test]
fn windows_agree_where_an_outline_overlaps_itself() {
    let rng = &mut fastrand::Rng::with_seed(34);
    let scribble: Vec<Point> = (0..40).map(|_| random_point(rng, 0.0, 48.0)).collect();
    let mut scene = Scene::new();
    scene.stroke(&polyline(&scribble), Stroke::new(0.7), Color::BLACK).unwrap();
    for mut engine in engines() {
        let whole = engine.render::<Rgba8>(&scene, &View::default(), SIDE, SIDE);
        let window = engine.render::<Rgba8>(&scene, &View::default().window(13, 7), 21, 30);
        let part: Vec<Rgba8> =
            (7..37).flat_map(|y| (13..34).map(move |x| (x, y))).map(|(x, y)| whole.get(x, y).unwrap()).collect();
        assert!(worst_difference(window.pixels(), &part) <= 2);
    }
}
