//! `drypoint draw` and `drypoint bench`.

mod batch;
mod cases;
mod command;
mod content;
mod devices;
mod limits;
mod reports;
mod sizes;

use drypoint_codecs::png::Pixels;

use crate::{Outcome, Sandbox};

const CLEAR: [u8; 4] = [0; 4];
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn svg(width: u32, height: u32, content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">{content}</svg>"#)
}

/// Runs `draw` from standard input to standard output.
fn run(svg: impl AsRef<[u8]>, options: &str) -> Outcome {
    Sandbox::new().run_with(format!("draw - -o - {options}").split_whitespace(), svg.as_ref())
}

#[track_caller]
fn draw(svg: impl AsRef<[u8]>, options: &str) -> Picture {
    Picture::decode(&run(svg, options).succeeds().stdout)
}

/// RGBA pixels with straight alpha.
#[derive(PartialEq)]
struct Picture(Pixels);

impl Picture {
    fn decode(png: &[u8]) -> Self {
        let pixels = Pixels::decode(png).unwrap();
        Self(Pixels { channels: 4, data: pixels.to_rgba8().into_flattened(), ..pixels })
    }

    fn size(&self) -> (u32, u32) {
        (self.0.width, self.0.height)
    }

    fn pixels(&self) -> &[[u8; 4]] {
        self.0.data.as_chunks().0
    }

    fn at(&self, x: u32, y: u32) -> [u8; 4] {
        self.pixels()[(y * self.0.width + x) as usize]
    }

    fn alphas(&self) -> Vec<u8> {
        self.pixels().iter().map(|pixel| pixel[3]).collect()
    }
}

#[track_caller]
fn assert_near(found: &[u8], expected: &[u8], tolerance: u8) {
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.abs_diff(*b) <= tolerance);
    assert!(is_near, "{found:?} is not within {tolerance} of {expected:?}");
}
