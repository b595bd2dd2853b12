//! The size of a document's picture.

use drypoint_scene::kurbo::{Affine, Rect};

use super::Error;

/// The longest side of a picture, in pixels. It bounds the memory of a strip.
pub const MAX_SIDE: u32 = 1 << 20;

/// How large to draw a document. Its proportions are always kept; with nothing set, a CSS pixel is one pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// The width in pixels; with a height or a zoom, the greatest width.
    pub width: Option<u32>,
    /// The height in pixels; with a width or a zoom, the greatest height.
    pub height: Option<u32>,
    /// Pixels to a CSS pixel.
    pub zoom: Option<f32>,
}

/// A picture's size, and the place of a document on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Canvas {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// From the document's space to pixels.
    pub transform: Affine,
}

impl Fit {
    /// This many pixels wide.
    pub const fn width(width: u32) -> Self {
        Self { width: Some(width), height: None, zoom: None }
    }

    /// The canvas that shows `area`. A side that is not a whole number of pixels is rounded up.
    pub fn canvas(self, area: Rect, max_pixels: u64) -> Result<Canvas, Error> {
        // In `f32`, as usvg's sizes are: a side that it rounded to just over a whole number must not gain a pixel.
        let own = [area.width() as f32, area.height() as f32];
        let by_width = self.width.map(|width| [width as f32, width as f32 * own[1] / own[0]]);
        let by_height = self.height.map(|height| [height as f32 * own[0] / own[1], height as f32]);
        let by_zoom = self.zoom.map(|zoom| own.map(|side| side * zoom));
        let sizes = [by_width, by_height, by_zoom].into_iter().flatten();
        let size = sizes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]).unwrap_or(own);
        if !size.iter().all(|&side| side > 0.0) {
            return Err(Error::Empty);
        }
        let [width, height] = size.map(f32::ceil);
        if width.max(height) > MAX_SIDE as f32 {
            return Err(Error::Side { width, height });
        }
        let (width, height) = (width as u32, height as u32);
        if u64::from(width) * u64::from(height) > max_pixels {
            return Err(Error::Pixels { width, height, limit: max_pixels });
        }
        let scale = Affine::scale_non_uniform(f64::from(size[0]) / area.width(), f64::from(size[1]) / area.height());
        Ok(Canvas { width, height, transform: scale.pre_translate(-area.origin().to_vec2()) })
    }
}
