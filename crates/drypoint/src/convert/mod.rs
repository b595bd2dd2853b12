//! SVG files to pictures: in memory, streamed to a file, or a whole batch.
//!
//! ```
//! use drypoint::convert::{Converter, Fit, Settings};
//! use drypoint::svg::{Loader, Options};
//!
//! let svg = br#"<svg viewBox="0 0 4 2"><rect width="2" height="2" fill="red"/></svg>"#;
//! let document = Loader::new(Options::default())?.parse(svg)?;
//! let picture = Converter::new(Settings { fit: Fit::width(100), ..Settings::default() }).render(&document)?;
//! assert_eq!((picture.height(), picture.get(10, 10)), (50, Some([255, 0, 0, 255])));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allowance;
mod canvas;
mod error;
mod files;
mod names;
mod settings;
mod timing;

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use allowance::Bounded;
pub use allowance::{Allowance, Destination};
pub use canvas::{Canvas, Fit, FitMode, MAX_SIDE, whole_pixels};
use drypoint_codecs::picture::{Encoder, ImageFormat};
use drypoint_raster::cpu::{Strip, Strips};
use drypoint_raster::threads;
use drypoint_scene::encoding::Encoding;
use drypoint_scene::{Cancel, Rgba8, Surface, View};
use drypoint_svg::Document;
pub use error::Error;
pub use files::{Converted, Series, open};
pub use names::NamePattern;
pub use settings::Settings;
pub use timing::{Benchmark, StageTiming};

use crate::engine::{Choice, Engine};

/// Draws documents, and keeps its buffers from one to the next.
pub struct Converter {
    settings: Settings,
    engine: Engine,
}

impl Converter {
    /// A converter with these settings.
    pub fn new(settings: Settings) -> Self {
        let engine = match settings.threads {
            Some(threads) => Engine::with_settings(settings.device, threads.get(), settings.limits),
            None => Engine::new(settings.device),
        };
        Self { settings, engine }
    }

    /// As [`new`](Self::new), and opens a device that the settings name now rather than for the first picture.
    pub fn open(settings: Settings) -> Result<Self, Error> {
        let mut converter = Self::new(settings);
        converter.engine.open()?;
        Ok(converter)
    }

    /// The size of the picture of `document`, and the view that fills it. [`View::window`] gives any part of that.
    pub fn layout(&self, document: &Document) -> Result<(Canvas, View), Error> {
        self.settings.layout(document.area)
    }

    /// Draws `document` into a new surface of premultiplied pixels.
    pub fn render(&mut self, document: &Document) -> Result<Surface, Error> {
        let (canvas, view) = self.layout(document)?;
        self.engine.set_limits(self.settings.allowance(&canvas, Destination::Memory)?.limits);
        self.engine.set_cancel(self.settings.start_clock());
        let scene = canvas.clip(&document.scene)?;
        Ok(self.engine.render(&scene, &view, canvas.width, canvas.height)?)
    }

    /// Draws `document` and writes it as a picture file. Strips are encoded as they are drawn, so memory follows the
    /// picture's width and not its area, unless the encoder [holds the whole picture](Encoder::holds_whole_picture).
    pub fn write(&mut self, document: &Document, format: ImageFormat, writer: impl Write) -> Result<Canvas, Error> {
        self.write_within(&self.settings.start_clock(), document, format, writer)
    }

    fn write_within(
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
        let allowance = self.settings.allowance(&canvas, destination)?;
        let is_for_cpu = matches!(self.settings.device, Choice::Auto | Choice::Cpu);
        let is_alone = is_small_first_picture(document, &canvas) && is_for_cpu;
        let mut alone = is_alone.then(|| Engine::with_settings(Choice::Cpu, 1, allowance.limits));
        let engine = alone.as_mut().unwrap_or(&mut self.engine);
        engine.set_limits(allowance.limits);
        engine.set_cancel(cancel.clone());

        let mut writer = encoder.start(Bounded::new(writer, allowance.output_bytes))?;
        let strips = Strips { width, height, rows: encoder.strip_rows() };
        let encode = |(): &mut (), strip: Strip<Rgba8>| encoder.encode_strip(strip.pixels.as_flattened());
        let scene = canvas.clip(&document.scene)?;
        engine.stream(&scene, &view, strips, encode, |strip| Ok::<_, Error>(writer.push(strip?)?))?;
        writer.finish(cancel)?;
        Ok(canvas)
    }

    /// Writes pixels that are already drawn as a picture file.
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

/// Whether this is the first picture file of the process, and takes only a millisecond or two. It is often the last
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
