//! Draws on the device and reads the image back to host memory, through the same methods as the CPU engine.

use super::area::Area;
use super::encode::ViewRange;
use super::layout::TILE;
use super::regions::{EncodedRegions, REGION_SIDE};
use super::{DeviceSurface, Format, Renderer};
use crate::render::cleared;
use crate::{Error, Limits, Render, Strip, Strips, threads};
use drypoint_scene::{Cancel, Pixel, Scene, Surface, SurfaceMut, View};

/// The most bytes of an image that are on the device at once.
const BLOCK_BYTES: u64 = 128 << 20;
/// [`Renderer::stream`] reads back about this many bytes at a time.
const BAND_BYTES: usize = 64 << 20;

impl Renderer {
    /// Draws `scene` on a new surface in host memory.
    pub fn render<P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        width: u32,
        height: u32,
    ) -> Result<Surface<P>, Error> {
        Render::render(self, scene, view, width, height)
    }

    /// Draws `scene` on `target`, which may be of any size. After an error, some of its pixels may have been drawn.
    pub fn draw<'a, P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        target: impl Into<SurfaceMut<'a, P>>,
    ) -> Result<(), Error> {
        self.draw_blocks(scene, &mut EncodedRegions::new(ViewRange::ThisView), view, target.into())
    }

    /// Draws an image of any size in strips. Memory use is proportional to the image's width, not its area.
    ///
    /// Each strip is passed to `encode` on one of the host's threads, together with per-thread state of type `W`. The
    /// results are passed to `write` on the calling thread, in order from the top.
    pub fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        Strips { width, height, rows }: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        mut write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        view.validate().map_err(Error::from)?;
        self.limits.check_scene(scene)?;
        let strip_rows = rows.clamp(1, REGION_SIDE).next_multiple_of(TILE);
        let strip_pixels = strip_rows as usize * width.max(1) as usize;
        let band_rows = (BAND_BYTES / (strip_pixels * size_of::<P>())).max(1) as u32 * strip_rows;
        let mut band = Surface::<P>::new(width, band_rows.min(height)).map_err(Error::from)?;
        let mut states: Vec<W> = (0..self.encoder.threads).map(|_| W::default()).collect();
        let mut regions = EncodedRegions::new(ViewRange::ThisView);
        for Area { y: top, height, .. } in Area::from_size(width, height).grid(width.max(1), band_rows) {
            let pixels = &mut band.pixels_mut()[..width as usize * height as usize];
            let target = SurfaceMut::new(pixels, width, height, width as usize).map_err(Error::from)?;
            self.draw_blocks(scene, &mut regions, &cleared(view).window(0, top.into()), target)?;

            let mut results: Vec<Option<T>> = (0..height.div_ceil(strip_rows)).map(|_| None).collect();
            let strips = (top..).step_by(strip_rows as usize).zip(pixels.chunks_mut(strip_pixels)).zip(&mut results);
            threads::for_each(&mut states, strips, |state, ((top, pixels), result)| {
                *result = Some(encode(state, Strip { top, width, pixels }));
            });
            results.into_iter().flatten().try_for_each(&mut write)?;
        }
        Ok(())
    }

    fn draw_blocks<P: Pixel>(
        &mut self,
        scene: &Scene,
        regions: &mut EncodedRegions,
        view: &View,
        target: SurfaceMut<'_, P>,
    ) -> Result<(), Error> {
        view.validate()?;
        self.limits.check_scene(scene)?;
        let (whole, stride) = (Area::from_size(target.width(), target.height()), target.stride());
        let row_bytes = u64::from(whole.width.clamp(1, REGION_SIDE)) * size_of::<P>() as u64;
        let rows = (BLOCK_BYTES.min(self.device.info().limits.buffer_size) / row_bytes) as u32 / TILE * TILE;
        let pixels = target.into_pixels();
        for block in whole.grid(REGION_SIDE, rows.clamp(TILE, REGION_SIDE)) {
            let (width, pixels) = (block.width as usize, &mut pixels[block.y as usize * stride + block.x as usize..]);
            let (view, count) = (view.window(block.x.into(), block.y.into()), width * block.height as usize);
            if stride == width {
                self.draw_block(scene, regions, &view, block, &mut pixels[..count])?;
                continue;
            }
            let mut dense = Surface::new(block.width, block.height)?.into_pixels();
            if view.background.is_none() {
                dense
                    .chunks_mut(width)
                    .zip(pixels.chunks(stride))
                    .for_each(|(to, from)| to.copy_from_slice(&from[..width]));
            }
            self.draw_block(scene, regions, &view, block, &mut dense)?;
            pixels.chunks_mut(stride).zip(dense.chunks(width)).for_each(|(to, from)| to[..width].copy_from_slice(from));
        }
        Ok(())
    }

    /// Draws on `pixels`, which have the size of `block` and no padding.
    fn draw_block<P: Pixel>(
        &mut self,
        scene: &Scene,
        regions: &mut EncodedRegions,
        view: &View,
        block: Area,
        pixels: &mut [P],
    ) -> Result<(), Error> {
        let wanted = (Format::of::<P>(), block.width, block.height);
        let mut surface =
            match self.host_surface.take().filter(|last| (last.format(), last.width(), last.height()) == wanted) {
                Some(surface) => surface,
                None => {
                    let (element, shape) = Format::of::<P>().layout(block.width, block.height);
                    DeviceSurface::from_tensor(self.device.workspace().tensor(element, &shape)?)?
                }
            };
        if view.background.is_none() {
            surface.tensor()?.buffer().write(0, pixels)?;
        }
        self.start(scene, regions, view, &mut surface)?;
        surface.read_into(pixels)?;
        self.host_surface = Some(surface);
        Ok(())
    }
}

impl Render for Renderer {
    fn set_limits(&mut self, limits: Limits) {
        self.set_limits(limits);
    }

    fn set_cancel(&mut self, cancel: Cancel) {
        self.set_cancel(cancel);
    }

    fn draw<P: Pixel>(&mut self, scene: &Scene, view: &View, target: SurfaceMut<'_, P>) -> Result<(), Error> {
        self.draw(scene, view, target)
    }

    fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        strips: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.stream(scene, view, strips, encode, write)
    }
}
