//! Whatever the bytes, reading and drawing them gives an image or an error. They are tried as a file, as its style sheet,
//! and as its embedded font.

#![no_main]

use std::sync::LazyLock;

use drypoint::convert::{Converter, Fit, Settings};
use drypoint::raster;
use drypoint::svg::{Limits, Loader, Options, Strictness};

/// Elements of most kinds, for a style sheet or a font to act on.
const CONTENT: &str = r##"<g id="a" class="b c"><rect width="9" height="9"/><circle r="4"/><path id="p" d="M0 0L9 3Q1 1 2 9z"/>
    <text font-family="f">X fi<tspan>é😀</tspan><textPath href="#p">ab</textPath></text><foreignObject width="30" height="30">
    <div xmlns="http://www.w3.org/1999/xhtml">a <b>b</b><ul><li>c</li></ul><table><tr><td>d</td></tr></table></div>
    </foreignObject></g><use href="#a"/>"##;

static LOADER: LazyLock<Loader> = LazyLock::new(|| {
    let limits = Limits { expansion_bytes: 1 << 20, image_pixels: 1 << 20, filter_steps: 32, ..Limits::DEFAULT };
    Loader::new(Options { limits, strictness: Strictness::Lenient, measure_ids: true, ..Options::default() }).unwrap()
});

fn draw(file: &[u8]) {
    let Ok(document) = LOADER.parse(file) else { return };
    let limits = raster::Limits {
        dashes: 20_000,
        geometry_bytes: 8 << 20,
        texture_bytes: 1 << 20,
        layer_depth: 200,
        ..Default::default()
    };
    let fit = Fit { width: Some(40), height: Some(40), ..Fit::default() };
    let settings = Settings { fit, limits, threads: Some(1.try_into().unwrap()), ..Settings::default() };
    let _ = Converter::new(settings).render(&document);
}

fn draw_styled(css: &str) {
    draw(format!(r#"<svg width="30" height="30"><style><![CDATA[{css}]]></style>{CONTENT}</svg>"#).as_bytes());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes {
    [b'<' | 0x1f | 0xef | 0xfe | 0xff, ..] => draw(bytes),
    [0 | b'O' | b'w', ..] => {
        let data: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
        draw_styled(&format!("@font-face {{ font-family: f; src: url(data:,{data}) }}"));
    }
    _ => draw_styled(&String::from_utf8_lossy(bytes)),
});
