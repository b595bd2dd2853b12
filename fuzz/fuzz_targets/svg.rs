//! Whatever the text, reading and drawing it gives a picture or an error, and the same picture whether Drypoint or usvg
//! reads its path data.

#![no_main]

use drypoint::convert::{Converter, Fit, Settings};
use drypoint::svg::{FontOptions, Limits, Loader, Options, Strictness};
use drypoint::{Surface, raster};

fn draw(bytes: &[u8], stylesheet: &str) -> Option<Surface> {
    let limits = Limits { expansion_bytes: 1 << 20, image_pixels: 1 << 20, filter_steps: 32, ..Limits::DEFAULT };
    let fonts = FontOptions { system: false, ..FontOptions::default() };
    let (strictness, stylesheet) = (Strictness::Lenient, Some(stylesheet.into()));
    let loader = Loader::new(Options { limits, fonts, strictness, stylesheet, ..Options::default() }).unwrap();
    let limits = raster::Limits {
        dashes: 20_000,
        geometry_bytes: 8 << 20,
        texture_bytes: 1 << 20,
        layer_depth: 200,
        ..Default::default()
    };
    let fit = Fit { width: Some(40), height: Some(40), ..Fit::default() };
    let settings = Settings { fit, limits, threads: Some(1.try_into().unwrap()), ..Settings::default() };
    Converter::new(settings).render(&loader.parse(bytes).ok()?).ok()
}

libfuzzer_sys::fuzz_target!(
    // libFuzzer's own hook would abort at a panic in usvg, which the loader turns into an error.
    init: drop(std::panic::take_hook()),
    |bytes: &[u8]| {
        let Some(picture) = draw(bytes, "") else { return };
        // This word keeps path data with usvg. Long numbers and exponents are left out: usvg has only `f32`.
        let is_modest = !bytes.windows(5).any(|text| text.iter().all(u8::is_ascii_digit))
            && !bytes.windows(2).any(|text| matches!(text, [b'0'..=b'9' | b'.', b'e' | b'E']));
        let Some(other) = is_modest.then(|| draw(bytes, "/* filter */")).flatten() else { return };
        let alphas = picture.pixels().iter().zip(other.pixels());
        let far = alphas.filter(|(a, b)| a[3].abs_diff(b[3]) > 128).count();
        assert!(far <= 80, "{far} pixels differ");
    }
);
