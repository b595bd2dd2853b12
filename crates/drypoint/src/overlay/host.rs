//! Drawing over an image in host memory.

use drypoint_codecs::samples::{Sample, SampleLayout, Samples};
use drypoint_raster::Error;
use drypoint_raster::cpu::Renderer;
use drypoint_scene::encoding::Encoding;
use drypoint_scene::kurbo::Rect;
use drypoint_scene::{Scene, Surface, SurfaceMut, View};

/// The image to draw over is greyscale, so it cannot take colours.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an image to draw over must have 3 or 4 channels, not {0}")]
pub struct NotInColor(usize);

/// An RGB or RGBA image to draw over. Blend modes act on it, and a pixel that nothing is drawn on keeps its bytes.
///
/// The engines draw on premultiplied RGBA, so the part that the scene covers is copied out a strip at a time, and the
/// pixels that change are stored back.
#[derive(Debug)]
pub struct Overlay<'a, T>(Samples<&'a mut [T]>);

impl<'a, T: Sample> Overlay<'a, T> {
    /// Borrows an image to draw over. It must have three or four channels.
    pub fn new(picture: Samples<&'a mut [T]>) -> Result<Self, NotInColor> {
        let channels = picture.layout().channels;
        if channels >= 3 { Ok(Self(picture)) } else { Err(NotInColor(channels)) }
    }

    /// Draws `scene` on the CPU. The view's background is not used. After an error, some rows may have been drawn.
    pub fn draw(&mut self, renderer: &mut Renderer, scene: &Scene, view: &View) -> Result<(), Error> {
        self.draw_with(scene, view, |view, strip| renderer.draw(scene, view, strip))
    }

    /// Like [`draw`](Self::draw), with any renderer. `draw_strip` is called with a view and a surface, and must draw
    /// `scene` on that surface under that view.
    pub fn draw_with<E: From<drypoint_scene::Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        mut draw_strip: impl FnMut(&View, SurfaceMut<'_, T::Pixel>) -> Result<(), E>,
    ) -> Result<(), E> {
        view.validate()?;
        let encoding = scene.encoding()?;
        let Some(area) = covered(scene, encoding, view, self.0.layout()) else { return Ok(()) };
        let [left, top, width, bottom] = [area.x0, area.y0, area.width(), area.y1].map(|value| value as usize);
        let strip_rows = (strip_pixels(encoding) / width).next_multiple_of(16).clamp(1, bottom - top);
        // The last row holds what a row was before it was drawn on.
        let mut buffer = Surface::<T::Pixel>::new(width as u32, strip_rows as u32 + 1)?;
        let (strip, before) = buffer.pixels_mut().split_at_mut(width * strip_rows);
        for first_row in (top..bottom).step_by(strip_rows) {
            let rows = first_row..bottom.min(first_row + strip_rows);
            for (y, row) in rows.clone().zip(strip.chunks_mut(width)) {
                self.0.read(left, y, row);
            }
            let window = view.window(left as i64, first_row as i64).over_existing();
            draw_strip(&window, SurfaceMut::new(strip, width as u32, rows.len() as u32, width)?)?;
            for (y, row) in rows.zip(strip.chunks(width)) {
                self.0.read(left, y, before);
                self.store_changes(left, y, before, row);
            }
        }
        Ok(())
    }

    fn store_changes(&mut self, left: usize, y: usize, before: &[T::Pixel], after: &[T::Pixel]) {
        // Straight alpha does not survive being premultiplied, so only there is every pixel compared on its own.
        let is_lossless = self.0.layout().channels == 3 || self.0.layout().is_premultiplied;
        const BLOCK: usize = 128;
        for (x, (before, after)) in (left..).step_by(BLOCK).zip(before.chunks(BLOCK).zip(after.chunks(BLOCK))) {
            if bytemuck::cast_slice::<_, u8>(before) == bytemuck::cast_slice::<_, u8>(after) {
                continue;
            }
            if is_lossless {
                self.0.write(x, y, after);
                continue;
            }
            for at in (0..after.len()).filter(|&at| before[at] != after[at]) {
                self.0.write(x + at, y, &after[at..=at]);
            }
        }
    }
}

/// The whole pixels of an image outside which `scene` changes nothing.
fn covered(scene: &Scene, encoding: &Encoding, view: &View, layout: &SampleLayout) -> Option<Rect> {
    use drypoint_scene::encoding::Composite;

    let picture = Rect::new(0.0, 0.0, layout.width.into(), layout.height.into());
    let erases = |composite| matches!(composite, Composite::Over { blend, .. } if blend.is_unbounded());
    let area = if encoding.layers.iter().any(|layer| erases(layer.composite)) {
        picture
    } else {
        // A filtered layer is resampled, which spreads it by up to two pixels.
        let margin = encoding.pixel_reach + 2.0;
        view.transform.transform_rect_bbox(scene.bounds()?).inflate(margin, margin).expand().intersect(picture)
    };
    (!area.is_zero_area()).then_some(area)
}

/// How many pixels to draw at once. A strip should stay in the cache, but each one costs a pass over the scene.
fn strip_pixels(encoding: &Encoding) -> usize {
    const FEWEST: u64 = 1 << 17;
    const MOST: u64 = 1 << 24;
    const PIXELS_FOR_EACH_SEGMENT: u64 = 16;
    let segments = encoding.work.last().copied().unwrap_or(0);
    // Filters draw a margin round each strip, and reduced images are made again for each.
    if encoding.textures.is_empty() {
        (segments * PIXELS_FOR_EACH_SEGMENT).clamp(FEWEST, MOST) as usize
    } else {
        MOST as usize
    }
}
