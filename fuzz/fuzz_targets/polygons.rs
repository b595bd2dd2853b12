//! Rings on a coarse lattice, where edges cross, touch and coincide, cover what a scan of each row says they do.

#![no_main]

use drypoint::mask::{MaskJob, Masker, PixelGrid, Polygons};

const SIDE: usize = 8;
/// Scan lines in a pixel. Corners lie between two of them, so only crossings add any error.
const LINES: usize = 256;

/// The stretches of the line at height `y` that are inside a ring by the even-odd rule.
fn spans(ring: &[(f64, f64)], y: f64) -> Vec<[f64; 2]> {
    let edges = ring.iter().zip(ring.iter().cycle().skip(1)).filter(|(a, b)| (a.1 > y) != (b.1 > y));
    let mut crossings: Vec<f64> = edges.map(|(a, b)| a.0 + (y - a.1) * (b.0 - a.0) / (b.1 - a.1)).collect();
    crossings.sort_by(f64::total_cmp);
    crossings.as_chunks().0.to_vec()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A byte is a point, and 255 ends a ring.
    let point = |&byte: &u8| (f64::from(byte % 16) * 0.75 - 1.5, f64::from(byte / 16) * 0.75 - 1.5);
    let rings = bytes[..bytes.len().min(40)].split(|&byte| byte == u8::MAX).filter(|ring| ring.len() > 2);
    let rings: Vec<Vec<_>> = rings.map(|ring| ring.iter().map(point).collect()).collect();
    let mut polygons = Polygons::new();
    rings.iter().for_each(|ring| polygons.push(ring.iter().copied()).unwrap());
    let mask = Masker::new(1)
        .union::<f32>(&MaskJob::new(&polygons, &PixelGrid::new(SIDE as u32, SIDE as u32).unwrap()))
        .unwrap();

    let mut expected = [0.0; SIDE * SIDE];
    for line in 0..SIDE * LINES {
        let y = (line as f64 + 0.5) / LINES as f64;
        let mut spans: Vec<_> = rings.iter().flat_map(|ring| spans(ring, y)).collect();
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut done = 0.0_f64;
        for [start, end] in spans {
            for (column, area) in expected[line / LINES * SIDE..][..SIDE].iter_mut().enumerate() {
                *area += (end.min(column as f64 + 1.0) - start.max(done).max(column as f64)).max(0.0) / LINES as f64;
            }
            done = done.max(end);
        }
    }
    for (pixel, (drawn, expected)) in mask.into_iter().zip(expected).enumerate() {
        assert!((f64::from(drawn) - expected).abs() < 0.001, "pixel {pixel} is {drawn}, not {expected}");
    }
});
