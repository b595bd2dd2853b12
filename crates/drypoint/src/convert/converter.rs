//! Drawing one document, into memory or as the bytes of an image file.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use drypoint_codecs::encode::{Encoder, ImageFormat};
use drypoint_raster::cpu::{Strip, Strips};
use drypoint_raster::threads;
use drypoint_scene::encoding::Encoding;
use drypoint_scene::{Cancel, Rgba8, Surface, View};
use drypoint_svg::Document;

use super::budget::{Bounded, Destination};
use super::{Canvas, Error, Settings};
use crate::engine::{Choice, Engine};

/// Draws SVG documents and encodes them as images. Reuse one, because it keeps its buffers between documents.
pub struct Converter {
    pub(super) settings: Settings,
    pub(super) engine: Engine,
}

impl Converter {
    /// A converter with these settings.
    pub fn new(settings: Settings) -> Self {
        let engine = Engine::with_settings(settings.device, settings.threads.map_or(0, usize::from), settings.limits);
        Self { settings, engine }
    }

    /// Like [`new`](Self::new), but if the settings name a device, opens it now instead of for the first image.
    pub fn open(settings: Settings) -> Result<Self, Error> {
        let mut converter = Self::new(settings);
        converter.engine.open()?;
        Ok(converter)
    }

    /// Returns the size of the image of `document`, and the view that fills it. Use [`View::window`] to draw a part of
    /// it.
    pub fn layout(&self, document: &Document) -> Result<(Canvas, View), Error> {
        self.settings.layout(document.area)
    }

    /// Draws `document` into a new surface of premultiplied pixels.
    pub fn render(&mut self, document: &Document) -> Result<Surface, Error> {
        let (canvas, view) = self.layout(document)?;
        self.engine.set_limits(self.settings.budget(&canvas, Destination::Memory)?.limits);
        self.engine.set_cancel(self.settings.start_clock());
        let scene = canvas.clip(&document.scene)?;
        Ok(self.engine.render(&scene, &view, canvas.width, canvas.height)?)
    }

    /// Draws `document` and writes it as an image file. Strips of rows are encoded as they are drawn, so memory use
    /// depends on the image's width and not its area. WebP files, and PNG files with a palette or optimisation, need
    /// the whole image in memory.
    pub fn write(&mut self, document: &Document, format: ImageFormat, writer: impl Write) -> Result<Canvas, Error> {
        self.write_within(&self.settings.start_clock(), document, format, writer)
    }

    pub(super) fn write_within(
        &mut self,
        cancel: &Cancel,
        document: &Document,
        format: ImageFormat,
        writer: impl Write,
    ) -> Result<Canvas, Error> {
        let (canvas @ Canvas { width, height, .. }, view) = self.layout(document)?;
        let is_opaque = self.settings.background.to_array()[3] == 1.0;
        let encoder = Encoder::new(format, width, height)?.with_options(self.settings.encoding, is_opaque)?;
        let destination = match format {
            _ if encoder.holds_whole_picture() => Destination::Memory,
            ImageFormat::Jpeg => Destination::Jpeg,
            _ => Destination::Stream,
        };
        let budget = self.settings.budget(&canvas, destination)?;
        let is_for_cpu = matches!(self.settings.device, Choice::Auto | Choice::Cpu);
        let is_alone = is_small_first_picture(document, &canvas) && is_for_cpu;
        let mut alone = is_alone.then(|| Engine::with_settings(Choice::Cpu, 1, budget.limits));
        let engine = alone.as_mut().unwrap_or(&mut self.engine);
        engine.set_limits(budget.limits);
        engine.set_cancel(cancel.clone());

        let mut writer = encoder.start(Bounded::new(writer, budget.output_bytes))?;
        let strips = Strips { width, height, rows: encoder.strip_rows() };
        let encode = |(): &mut (), strip: Strip<Rgba8>| encoder.encode_strip(strip.pixels.as_flattened());
        let scene = canvas.clip(&document.scene)?;
        engine.stream(&scene, &view, strips, encode, |strip| Ok::<_, Error>(writer.push(strip?)?))?;
        writer.finish(cancel)?;
        Ok(canvas)
    }

    /// Encodes a surface that has already been drawn as an image file.
    pub fn encode(&self, surface: &Surface, format: ImageFormat, writer: impl Write) -> Result<(), Error> {
        let cancel = self.settings.start_clock();
        let is_opaque =
            self.settings.background.to_array()[3] == 1.0 && surface.pixels().iter().all(|pixel| pixel[3] == u8::MAX);
        let encoder =
            Encoder::new(format, surface.width(), surface.height())?.with_options(self.settings.encoding, is_opaque)?;
        let rows = surface.pixels().chunks(surface.width() as usize * encoder.strip_rows() as usize);
        let mut strips: Vec<_> = rows.clone().map(|_| None).collect();
        let mut workers = vec![(); self.settings.thread_count()];
        threads::try_for_each(&mut workers, rows.zip(&mut strips), |(), (rows, strip)| {
            cancel.check().map(|()| *strip = Some(encoder.encode_strip(rows.as_flattened())))
        })?;
        let mut writer = encoder.start(writer)?;
        strips.into_iter().flatten().try_for_each(|strip| writer.push(strip?))?;
        Ok(writer.finish(&cancel)?)
    }
}

/// Whether this is the first image file of the process, and takes only a millisecond or two. It is often the last
/// one too, and starting threads and giving each its buffers would cost more than they save.
fn is_small_first_picture(document: &Document, canvas: &Canvas) -> bool {
    const MOST_PIXELS: u64 = 1 << 20;
    const MOST_SEGMENTS: u64 = 20_000;
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    let is_simple =
        |scene: &Encoding| scene.textures.is_empty() && scene.work.last().is_none_or(|&sum| sum <= MOST_SEGMENTS);
    IS_FIRST.swap(false, Ordering::Relaxed)
        && canvas.pixels() <= MOST_PIXELS
        && document.scene.encoding().is_ok_and(is_simple)
}
