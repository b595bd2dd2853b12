//! Masks, against closed forms and against a slow exact method that shares no code with them.

use crate::support::{between, maskers, random_point};
use drypoint_mask::zonal::{Raster, Statistic};
use drypoint_mask::{Error, MaskJob, Masker, PixelGrid, Rule};
use drypoint_scene::{Cancel, Cancelled, FillRule, Polygons};
use kurbo::{Affine, Point, Rect, Vec2};
use std::f64::consts::TAU;

const TOLERANCE: f64 = 0.001;

fn corners(x0: f64, y0: f64, x1: f64, y1: f64) -> [(f64, f64); 4] {
    [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
}

fn batch<R: IntoIterator<Item: Into<Point>>>(rings: impl IntoIterator<Item = R>) -> Polygons {
    let mut polygons = Polygons::new();
    rings.into_iter().for_each(|ring| polygons.push(ring).unwrap());
    polygons
}

/// The stretches of the line at height `y` that the items cover, in order and apart.
fn stretches(polygons: &Polygons, items: &[usize], y: f64) -> Vec<[f64; 2]> {
    let rings: Vec<_> = items.iter().flat_map(|&item| polygons.rings(item)).collect();
    let mut crossings: Vec<(f64, usize)> = Vec::new();
    for (index, ring) in rings.iter().enumerate() {
        let crossed = edges(ring.points).filter(|(a, b)| (a.y > y) != (b.y > y));
        crossings.extend(crossed.map(|(a, b)| (a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x), index)));
    }
    crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut is_inside = vec![false; rings.len()];
    let covered = crossings.windows(2).filter(|pair| {
        is_inside[pair[0].1] ^= true;
        let in_hole =
            |shell: usize| (shell + 1..rings.len()).take_while(|&it| rings[it].is_hole).any(|it| is_inside[it]);
        (0..rings.len()).any(|ring| !rings[ring].is_hole && is_inside[ring] && !in_hole(ring))
    });
    covered.map(|pair| [pair[0].0, pair[1].0]).collect()
}

fn edges(points: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    points.iter().copied().zip(points.iter().copied().cycle().skip(1))
}

/// Between the heights at which anything meets anything, covered length is linear in y, so midpoints integrate it.
fn exact(polygons: &Polygons, items: &[usize], side: usize) -> Vec<f64> {
    let mut lines: Vec<_> =
        items.iter().flat_map(|&item| polygons.rings(item)).flat_map(|it| edges(it.points)).collect();
    lines.extend((0..=side).map(|x| (Point::new(x as f64, 0.0), Point::new(x as f64, side as f64))));
    let mut heights: Vec<f64> = (0..=side).map(|y| y as f64).chain(lines.iter().map(|line| line.0.y)).collect();
    for (index, &(a, b)) in lines.iter().enumerate() {
        let along = lines[..index].iter().map(|&(c, d)| (c - a).cross(d - c) / (b - a).cross(d - c));
        heights.extend(along.filter(|t| (0.0..=1.0).contains(t)).map(|t| a.lerp(b, t).y));
    }
    heights.retain(|y| (0.0..=side as f64).contains(y));
    heights.sort_by(f64::total_cmp);
    let mut areas = vec![0.0; side * side];
    for slab in heights.windows(2).filter(|slab| slab[1] - slab[0] > 1e-12) {
        let y = slab[0].midpoint(slab[1]);
        for [left, right] in stretches(polygons, items, y) {
            for (x, area) in areas[y as usize * side..][..side].iter_mut().enumerate() {
                *area += (right.min(x as f64 + 1.0) - left.max(x as f64)).max(0.0) * (slab[1] - slab[0]);
            }
        }
    }
    areas
}

/// Items of simple and of tangled rings. With a `step`, corners lie on a lattice, so edges abut and overlap exactly.
fn random_batch(rng: &mut fastrand::Rng, side: f64, step: Option<f64>) -> Polygons {
    let mut polygons = Polygons::new();
    for _ in 0..4 {
        let mut item = polygons.item();
        for ring in 0..rng.usize(1..4) {
            let (centre, radius) = (random_point(rng, 0.0, side), between(rng, 0.3, side * 0.6));
            let (count, turn, is_tangled) = (rng.u32(3..9), if rng.bool() { TAU } else { -TAU }, rng.u8(..4) == 0);
            let is_hole = ring > 0 && rng.bool();
            let points = (0..count).map(|index| {
                let angle = turn * if is_tangled { rng.f64() } else { f64::from(index) / f64::from(count) };
                let point = centre + Vec2::from_angle(angle) * radius * between(rng, 0.4, 1.0);
                step.map_or(point, |step| ((point.to_vec2() / step).round() * step).to_point())
            });
            item.ring(points, is_hole);
        }
        item.finish().unwrap();
    }
    polygons
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        assert!((f64::from(found) - expected).abs() <= TOLERANCE, "pixel {index} is {found}, not {expected}");
    }
}

#[test]
fn random_shapes_are_exact_under_every_rule() {
    const SIDE: usize = 19;
    let (mut maskers, grid) = (maskers(), PixelGrid::new(SIDE as u32, SIDE as u32).unwrap());
    for seed in 0..24 {
        let step = [None, None, Some(0.5), Some(3.0)][seed as usize % 4];
        let polygons = random_batch(&mut fastrand::Rng::with_seed(seed), SIDE as f64, step);
        let stack: Vec<f64> = (0..4).flat_map(|item| exact(&polygons, &[item], SIDE)).collect();
        let (union, job) = (exact(&polygons, &[0, 1, 2, 3], SIDE), MaskJob::new(&polygons, &grid));
        println!("seed {seed}");
        for masker in &mut maskers {
            assert_near(&masker.stack(&job).unwrap(), &stack);
            assert_near(&masker.union(&job).unwrap(), &union);
            let mut bytes = |rule| masker.stack::<u8>(&job.with_rule(rule)).unwrap();
            let [levels, over, touched, centres] =
                [Rule::Coverage, Rule::Threshold(0.3), Rule::Touch, Rule::Centre].map(&mut bytes);
            for (index, &area) in stack.iter().enumerate() {
                assert!((f64::from(levels[index]) - area * 255.0).abs() <= 0.5 + 255.0 * TOLERANCE);
                assert!(over[index] == u8::from(area > 0.3) || (area - 0.3).abs() < TOLERANCE);
                if step.is_none() {
                    assert!(touched[index] == u8::from(area > 0.0) || (0.0 < area && area < 1e-9), "{index}: {area}");
                    let (x, y) = ((index % SIDE) as f64 + 0.5, (index / SIDE % SIDE) as f64 + 0.5);
                    let row = stretches(&polygons, &[index / (SIDE * SIDE)], y);
                    assert_eq!(centres[index], u8::from(row.iter().any(|&[left, right]| left < x && x < right)));
                }
            }
        }
    }
}

#[test]
fn vertices_are_not_cut_to_whole_pixels() {
    let (polygons, grid) = (batch([corners(1.75, 0.5, 4.25, 3.0)]), PixelGrid::new(6, 4).unwrap());
    let rows = [
        [0.0, 0.125, 0.5, 0.5, 0.125, 0.0],
        [0.0, 0.25, 1.0, 1.0, 0.25, 0.0],
        [0.0, 0.25, 1.0, 1.0, 0.25, 0.0],
        [0.0; 6],
    ];
    for mut masker in maskers() {
        assert_eq!(masker.stack::<f32>(&MaskJob::new(&polygons, &grid)).unwrap(), rows.as_flattened());
    }
}

#[test]
fn parts_that_overlap_or_abut_count_once() {
    let mut polygons = Polygons::new();
    let mut item = polygons.item();
    item.shell(corners(0.5, 0.0, 3.0, 1.0));
    item.shell(corners(0.5, 0.0, 3.0, 1.0));
    item.shell(corners(0.0, 1.0, 1.5, 2.0));
    item.shell(corners(3.0, 1.0, 1.5, 2.0));
    item.finish().unwrap();
    for mut masker in maskers() {
        let mask = masker.stack::<u8>(&MaskJob::new(&polygons, &PixelGrid::new(4, 2).unwrap())).unwrap();
        assert_eq!(mask, [128, 255, 255, 0, 255, 255, 255, 0]);
    }
}

#[test]
fn nested_rings_that_never_meet_follow_their_roles() {
    let mut polygons = Polygons::new();
    let mut item = polygons.item();
    for (inset, is_hole) in [(0.25, false), (2.25, true), (3.25, true), (1.25, false), (1.5, true), (4.25, false)] {
        item.ring(corners(inset, inset, 12.0 - inset, 12.0 - inset), is_hole);
    }
    item.hole(corners(11.8, 3.0, 11.9, 4.0));
    item.finish().unwrap();
    let mask = Masker::new(1).stack(&MaskJob::new(&polygons, &PixelGrid::new(12, 12).unwrap())).unwrap();
    assert_near(&mask, &exact(&polygons, &[0], 12));
}

#[test]
fn the_fill_rule_settles_a_ring_that_winds_twice() {
    let (polygons, grid) = (batch([corners(0.0, 0.0, 1.5, 1.0).repeat(2)]), PixelGrid::new(2, 1).unwrap());
    let mask =
        |fill_rule| Masker::new(1).stack::<f32>(&MaskJob { fill_rule, ..MaskJob::new(&polygons, &grid) }).unwrap();
    assert_eq!((mask(FillRule::EvenOdd), mask(FillRule::NonZero)), (vec![0.0, 0.0], vec![1.0, 0.5]));
}

#[test]
fn shapes_that_abut_share_no_centre_and_touch_no_neighbour() {
    let triangles = [[(0.0, 0.0), (3.0, 0.0), (3.0, 3.0)], [(0.0, 0.0), (3.0, 3.0), (0.0, 3.0)]];
    let (polygons, grid) = (batch(triangles), PixelGrid::new(4, 3).unwrap());
    let job = MaskJob::new(&polygons, &grid);
    for mut masker in maskers() {
        let mut image = [9_u16; 12];
        masker.label(&job, &[1, 2], &mut image).unwrap();
        assert_eq!(image, [1, 1, 1, 9, 2, 1, 1, 9, 2, 2, 1, 9]);
        masker.label(&job.with_rule(Rule::Touch), &[1, 2], &mut image).unwrap();
        assert_eq!(image, [2, 1, 1, 9, 2, 2, 1, 9, 2, 2, 2, 9]);
    }
}

#[test]
fn map_coordinates_and_boxes_lose_nothing() {
    let (x, y) = (20_037_508.0, 9_999_999.0);
    let polygons = batch([corners(x + 0.0025, y, x + 0.02, y + 0.015)]);
    let (area, grid) = (Rect::new(x, y, x + 0.02, y + 0.02), PixelGrid::new(2, 2).unwrap());
    let mask = |grid: Result<PixelGrid, Error>| Masker::new(1).stack(&MaskJob::new(&polygons, &grid.unwrap())).unwrap();
    let north_up = [0.375, 0.5, 0.75, 1.0];
    assert_near(&mask(grid.clone().with_bounds(area)), &north_up);
    assert_near(&mask(grid.clone().with_transform(Affine::new([0.01, 0.0, 0.0, -0.01, x, area.y1]))), &north_up);
    assert_near(&mask(grid.with_boxes([area])), &[0.75, 1.0, 0.375, 0.5]);
}

#[test]
fn a_long_sliver_is_exact_across_tiles_and_far_from_the_corner() {
    const WIDTH: usize = 70_000;
    let polygons = batch([[(0.0, 1.0), (WIDTH as f64, 1.0), (WIDTH as f64, 2.0)]]);
    let mut expected = vec![0.0; WIDTH];
    expected.extend((0..WIDTH).map(|x| (x as f64 + 0.5) / WIDTH as f64));
    let grid = PixelGrid::new(WIDTH as u32, 2).unwrap();
    for mut masker in maskers() {
        assert_near(&masker.stack(&MaskJob::new(&polygons, &grid)).unwrap(), &expected);
        let part = grid.part(69_000, 1, 7, 1).unwrap();
        assert_near(&masker.union(&MaskJob::new(&polygons, &part)).unwrap(), &expected[WIDTH + 69_000..][..7]);
    }
}

#[test]
fn sparse_cells_are_the_stack_without_its_zeros_on_any_number_of_threads() {
    let (polygons, grid) =
        (random_batch(&mut fastrand::Rng::with_seed(5), 1500.0, None), PixelGrid::new(1500, 1100).unwrap());
    let job = MaskJob::new(&polygons, &grid);
    let (stack, sparse) = (Masker::new(1).stack::<f32>(&job).unwrap(), Masker::new(2).sparse(&job).unwrap());
    assert_eq!(stack, Masker::new(2).stack::<f32>(&job).unwrap());
    for (mask, ends) in stack.chunks(grid.pixel_count()).zip(sparse.offsets.windows(2)) {
        let (range, mut listed) = (ends[0] as usize..ends[1] as usize, vec![0.0; mask.len()]);
        assert!(sparse.cells[range.clone()].is_sorted_by(|a, b| a < b));
        range.for_each(|at| listed[sparse.cells[at] as usize] = sparse.coverage[at].into());
        assert_near(mask, &listed);
    }
    assert!(sparse.coverage.iter().all(|&coverage| coverage > 0.0));
}

#[test]
fn sparse_cells_cost_nothing_for_the_rest_of_a_vast_grid() {
    let (polygons, grid) =
        (batch([corners(9e8, 8e8, 9e8 + 1.5, 8e8 + 1.0)]), PixelGrid::new(1_000_000_000, 1_000_000_000).unwrap());
    let sparse = Masker::new(1).sparse(&MaskJob::new(&polygons, &grid)).unwrap();
    assert_eq!(
        (sparse.cells, sparse.coverage),
        (vec![800_000_000_900_000_000, 800_000_000_900_000_001], vec![1.0, 0.5])
    );
}

#[test]
fn faults_name_their_item() {
    let mut rng = fastrand::Rng::with_seed(1);
    let scribble: Vec<Point> = (0..30_000).map(|_| random_point(&mut rng, 0.0, 8.0)).collect();
    let (square, far) = (corners(0.0, 0.0, 1.0, 1.0).map(Point::from), corners(0.0, 0.0, 1e200, 1.0).map(Point::from));
    let grid = PixelGrid::new(8, 8).unwrap();
    let fault =
        |ring: &[Point]| Masker::new(1).stack::<u8>(&MaskJob::new(&batch([square.to_vec(), ring.to_vec()]), &grid));
    assert_eq!(fault(&scribble), Err(Error::Tangled { item: 1 }));
    assert_eq!(fault(&far), Err(Error::TooFar { item: 1 }));
    let flat = Rect::new(1.0, 1.0, 1.0, 2.0);
    assert_eq!(grid.clone().with_boxes([Rect::new(0.0, 0.0, 1.0, 1.0), flat]), Err(Error::Box { item: 1, area: flat }));
}

#[test]
fn a_centre_on_an_edge_has_one_owner_wherever_the_grid_is_cut() {
    let (rng, whole, mut masker) = (&mut fastrand::Rng::with_seed(3), PixelGrid::new(12, 12).unwrap(), Masker::new(1));
    let polygons = batch((0..3000).map(|_| [(); 3].map(|()| (f64::from(rng.u8(..12)), f64::from(rng.u8(..12))))));
    let mut centres = |grid| masker.stack::<u8>(&MaskJob::new(&polygons, &grid).with_rule(Rule::Centre)).unwrap();
    let (lower, whole) = (centres(whole.part(0, 4, 12, 8).unwrap()), centres(whole));
    assert!(whole.chunks(144).map(|mask| &mask[48..]).eq(lower.chunks(96)));
}

#[test]
fn listed_cells_are_exact_to_the_precision_of_f32_at_any_scale() {
    const SIDE: usize = 19;
    let (mut masker, grid) = (Masker::new(2), PixelGrid::new(SIDE as u32, SIDE as u32).unwrap());
    for seed in 0..60 {
        let (side, step) = [(19.0, None), (19.0, Some(0.5)), (2.0, None), (0.01, None)][seed as usize % 4];
        let polygons = random_batch(&mut fastrand::Rng::with_seed(seed), side, step);
        let sparse = masker.sparse(&MaskJob::new(&polygons, &grid)).unwrap();
        for (item, ends) in sparse.offsets.windows(2).enumerate() {
            let mut rest = exact(&polygons, &[item], SIDE);
            let allowed = 1e-7 * rest.iter().sum::<f64>().min(1.0) + 1e-15;
            (ends[0] as usize..ends[1] as usize)
                .for_each(|at| rest[sparse.cells[at] as usize] -= f64::from(sparse.coverage[at]));
            assert!(rest.iter().all(|error| error.abs() <= allowed), "seed {seed}, item {item}: {rest:?}");
        }
    }
}

#[test]
fn run_lengths_are_the_binary_stack_read_down_its_columns() {
    let (mut masker, grid) = (Masker::new(2), PixelGrid::new(17, 11).unwrap());
    for seed in 0..90 {
        let mut polygons =
            random_batch(&mut fastrand::Rng::with_seed(seed), 19.0, [None, Some(1.0)][seed as usize % 2]);
        polygons.push(corners(-1.0, -1.0, 30.0, 30.0)).unwrap();
        polygons.push(corners(40.0, 0.0, 50.0, 5.0)).unwrap();
        let job = MaskJob::new(&polygons, &grid)
            .with_rule([Rule::Centre, Rule::Touch, Rule::Threshold(0.3)][seed as usize % 3]);
        let stack = masker.stack::<u8>(&job).unwrap();
        for (mask, encoded) in stack.chunks(17 * 11).zip(masker.run_lengths(&job).unwrap()) {
            let columns: Vec<u8> = (0..17 * 11).map(|at| mask[at % 11 * 17 + at / 11]).collect();
            let runs = columns.chunk_by(|a, b| a == b).map(|run| run.len() as u64);
            assert_eq!(encoded.counts, (columns[0] == 1).then_some(0).into_iter().chain(runs).collect::<Vec<_>>());
        }
    }
}

#[test]
fn longitudes_wrap_with_no_seam_but_metres_do_not() {
    let polygons = batch([
        corners(-40.0, 0.0, -20.0, 90.0),
        corners(-180.0, 0.0, 180.0, 90.0),
        corners(3600.0, 0.0, 3700.0, 90.0),
    ]);
    let grid = PixelGrid::new(3, 1).unwrap().with_bounds(Rect::new(0.0, 0.0, 360.0, 90.0)).unwrap().geographic();
    let job = MaskJob::new(&polygons, &grid);
    for mut masker in maskers() {
        assert_near(&masker.stack(&job).unwrap(), &[0.0, 0.0, 1.0 / 6.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
        assert_eq!(masker.stack::<u8>(&job.with_rule(Rule::Touch)).unwrap(), [0, 0, 1, 1, 1, 1, 0, 0, 0]);
        assert_eq!(masker.stack::<u8>(&job.with_rule(Rule::Centre)).unwrap(), [0, 0, 0, 1, 1, 1, 0, 0, 0]);
    }
}

#[test]
fn a_cancelled_token_stops_every_kind_of_output() {
    let (polygons, grid) = (batch([corners(0.0, 0.0, 1.0, 1.0)]), PixelGrid::new(1, 1).unwrap());
    let (job, mut masker, cancel) = (MaskJob::new(&polygons, &grid), Masker::new(1), Cancel::new());
    masker.set_cancel(cancel.clone());
    masker.set_threads(2);
    cancel.cancel();
    let errors = [
        masker.stack::<u8>(&job).err(),
        masker.label(&job, &[1], &mut [0]).err(),
        masker.sparse(&job).err(),
        masker.run_lengths(&job).err(),
        masker.zonal(&job, &Raster::new(&[1.0]), &[Statistic::Mean]).err(),
    ];
    assert!(errors.iter().all(|error| *error == Some(Error::Cancelled(Cancelled::Requested))), "{errors:?}");
}
