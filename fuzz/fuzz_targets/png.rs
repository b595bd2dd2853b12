//! Whatever the pixels, the `png` crate reads back what Drypoint's filters and deflate wrote.

#![no_main]

use drypoint_codecs::alpha;
use drypoint_codecs::encode::{Encoder, ImageFormat};
use drypoint_codecs::png::Pixels;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [wide, narrow, runs @ ..] = bytes else { return };
    let width = 1 + usize::from(wide % 40) * usize::from(*narrow);
    let run = |&[r, g, b, a, length]: &[u8; 5]| {
        std::iter::repeat_n([r, g, b, a].map(|channel| channel.min(a)), 1 + usize::from(length).pow(2) / 64)
    };
    let mut pixels: Vec<[u8; 4]> = runs.as_chunks().0.iter().flat_map(run).collect();
    pixels.resize(pixels.len().max(1).next_multiple_of(width), [0; 4]);
    let mut file = Vec::new();
    let encoder = Encoder::new(ImageFormat::Png, width as u32, (pixels.len() / width) as u32).unwrap();
    encoder.write(pixels.as_flattened(), &mut file).unwrap();
    alpha::straighten(&mut pixels);
    assert!(Pixels::decode(&file).unwrap().data == pixels.as_flattened());
});
