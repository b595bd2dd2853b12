//! Whatever the text, reading it as geometry or annotations gives masks or an error.

#![no_main]

use drypoint::mask::Features;
use drypoint::mask::{MaskJob, Masker, PixelGrid, Rule};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Features::default().push_wkb(bytes);
    let Ok(features) = Features::decode_file(bytes, "a.txt".as_ref(), Some("id")) else { return };
    let _ = features.by_image();
    for image in features.images.iter().flatten() {
        assert!(image.output_name("npy").components().all(|part| matches!(part, std::path::Component::Normal(_))));
    }
    let (grid, mut masker) = (PixelGrid::new(20, 20).unwrap(), Masker::new(1));
    let job = MaskJob::new(&features.polygons, &grid);
    let (Ok(stack), Ok(touched)) = (masker.stack::<f32>(&job), masker.stack::<u8>(&job.with_rule(Rule::Touch))) else {
        return;
    };
    for (coverage, is_touched) in stack.into_iter().zip(touched) {
        assert!((0.0..=if is_touched == 1 { 1.0 } else { 0.001 }).contains(&coverage), "{coverage}, {is_touched}");
    }
});
