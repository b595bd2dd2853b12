//! Reading and drawing small documents.

use drypoint_raster::cpu::Renderer;
use drypoint_scene::kurbo::{Affine, Rect};
use drypoint_scene::{Surface, View};
use drypoint_svg::{Document, Loader, Options, Strictness};

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 128, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const CLEAR: [u8; 4] = [0; 4];

/// A document of 200 x 100 pixels.
pub fn svg(content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100">{content}</svg>"#)
}

#[track_caller]
pub fn read_with(options: Options, file: impl AsRef<[u8]>) -> Document {
    Loader::new(options).unwrap().parse(file.as_ref()).unwrap()
}

/// Reads a file that must give no warning.
#[track_caller]
pub fn read(file: impl AsRef<[u8]>) -> Document {
    read_with(Options { strictness: Strictness::Strict, ..Options::default() }, file)
}

pub fn render(document: &Document) -> Surface {
    let area = document.area;
    let view = View::new(Affine::translate(-area.origin().to_vec2()));
    Renderer::new().render(&document.scene, &view, area.width().ceil() as u32, area.height().ceil() as u32).unwrap()
}

#[track_caller]
pub fn draw(content: &str) -> Surface {
    render(&read(svg(content)))
}

/// The smallest rectangle of whole pixels that holds every pixel that is more than half covered.
pub fn ink(picture: &Surface) -> Rect {
    let pixels = (0..picture.height()).flat_map(|y| (0..picture.width()).map(move |x| (x, y)));
    let covered = pixels.filter(|&(x, y)| picture.get(x, y).unwrap()[3] > 127);
    let squares = covered.map(|(x, y)| Rect::from_origin_size((f64::from(x), f64::from(y)), (1.0, 1.0)));
    squares.reduce(|all, square| all.union(square)).unwrap_or_default()
}

/// The greatest difference in any channel of any pixel.
pub fn difference(first: &Surface, second: &Surface) -> u8 {
    assert_eq!((first.width(), first.height()), (second.width(), second.height()));
    first.pixels().as_flattened().iter().zip(second.pixels().as_flattened()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// Asserts that two contents give the same image, and that it is not empty.
#[track_caller]
pub fn assert_same(content: &str, expected: &str) {
    let expected = draw(expected);
    assert!(expected.pixels().iter().any(|pixel| pixel[3] > 0), "the expected image is empty");
    let difference = difference(&draw(content), &expected);
    assert!(difference <= 2, "{content} is off by {difference}");
}

/// Whether these font families are installed. If not, the test is skipped, except in CI.
pub fn has_fonts(families: &[&str]) -> bool {
    let loader = Loader::new(Options::default()).unwrap();
    let missing: Vec<_> = families.iter().filter(|family| !loader.font_families().contains(family)).collect();
    assert!(missing.is_empty() || std::env::var_os("CI").is_none(), "{missing:?} must be installed in CI");
    if !missing.is_empty() {
        eprintln!("skipped: {missing:?} not installed");
    }
    missing.is_empty()
}
