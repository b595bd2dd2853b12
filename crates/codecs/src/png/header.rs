//! What all the PNG files of drawings have in common.

use std::io::Write;

/// The size and resolution of an image.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub width: u32,
    pub height: u32,
    /// Pixels per inch.
    pub dpi: Option<f32>,
}

impl Header {
    pub fn encoder<W: Write>(self, writer: W, color: png::ColorType) -> png::Encoder<'static, W> {
        const METRES_PER_INCH: f32 = 0.0254;
        let mut encoder = png::Encoder::new(writer, self.width, self.height);
        encoder.set_color(color);
        encoder.set_pixel_dims(self.dpi.map(|dpi| {
            let per_metre = ((dpi / METRES_PER_INCH).round() as u32).clamp(1, i32::MAX as u32);
            png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }
        }));
        encoder
    }
}
