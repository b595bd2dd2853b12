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

mod canvas;
mod timing;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

pub use canvas::{Canvas, Fit, MAX_SIDE};
use drypoint_codecs::batch::Job;
use drypoint_codecs::file;
use drypoint_codecs::picture::{self, Encoder, Format};
use drypoint_raster::cpu::{Strip, Strips};
use drypoint_raster::{Limits, threads};
use drypoint_scene::{Antialias, Color, Rgba8, Surface, View};
use drypoint_svg::{self as svg, Document, Loader};
pub use timing::{Spread, Timings};

use crate::engine::{Choice, Engine};

/// Why a picture could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Svg(#[from] svg::Error),
    #[error(transparent)]
    Draw(#[from] drypoint_raster::Error),
    #[error(transparent)]
    Format(#[from] picture::Error),
    #[error(transparent)]
    File(#[from] file::Error),
    #[error("cannot write the picture")]
    Write(#[from] io::Error),
    #[error("the output {} is an image that the file links to", .0.display())]
    Linked(PathBuf),
    #[error("the picture would have no area")]
    Empty,
    #[error("the picture would be {width} x {height}, past the limit of {MAX_SIDE} pixels a side")]
    Side { width: f32, height: f32 },
    #[error("the picture would be {width} x {height}, past the limit of {limit} pixels (--max-pixels)")]
    Pixels { width: u32, height: u32, limit: u64 },
}

/// How documents are drawn.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The size of each picture.
    pub fit: Fit,
    /// What lies beneath the drawing.
    pub background: Color,
    /// How edges are smoothed.
    pub antialias: Antialias,
    /// The JPEG quality, from 1 to 100.
    pub quality: u8,
    /// Where to draw.
    pub device: Choice,
    /// The most threads to use; all, if `None`.
    pub threads: Option<NonZeroUsize>,
    /// The most pixels that a picture may have.
    pub max_pixels: u64,
    /// What drawing one picture may take.
    pub limits: Limits,
}

impl Settings {
    /// The default for [`max_pixels`](Self::max_pixels): 131,072 squared.
    pub const DEFAULT_MAX_PIXELS: u64 = 1 << 34;

    fn thread_count(&self) -> usize {
        self.threads.map_or_else(threads::available, NonZeroUsize::get)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            fit: Fit::default(),
            background: Color::TRANSPARENT,
            antialias: Antialias::Area,
            quality: Encoder::DEFAULT_QUALITY,
            device: Choice::Auto,
            threads: None,
            max_pixels: Self::DEFAULT_MAX_PIXELS,
            limits: Limits::default(),
        }
    }
}

/// What became of one SVG file.
#[derive(Clone, Debug)]
pub struct Converted {
    /// The size of its picture.
    pub canvas: Canvas,
    /// The name of the device that drew it.
    pub device: String,
    /// What was passed over or substituted, one line each.
    pub warnings: Vec<String>,
}

/// Draws documents, and keeps its buffers from one to the next.
pub struct Converter {
    settings: Settings,
    engine: Engine,
}

impl Converter {
    /// A converter with these settings.
    pub fn new(settings: Settings) -> Self {
        Self { engine: Engine::with_settings(settings.device, settings.thread_count(), settings.limits), settings }
    }

    /// As [`new`](Self::new), and opens a device that the settings name now rather than for the first picture.
    pub fn open(settings: Settings) -> Result<Self, Error> {
        let mut converter = Self::new(settings);
        converter.engine.open()?;
        Ok(converter)
    }

    /// The size of the picture of `document`, and the view that fills it. [`View::window`] gives any part of that.
    pub fn layout(&self, document: &Document) -> Result<(Canvas, View), Error> {
        let Settings { fit, background, antialias, max_pixels, .. } = self.settings;
        let canvas = fit.canvas(document.area, max_pixels)?;
        Ok((canvas, View::new(canvas.transform).with_background(background).with_antialias(antialias)))
    }

    /// Draws `document` into a new surface of premultiplied pixels.
    pub fn render(&mut self, document: &Document) -> Result<Surface, Error> {
        let (canvas, view) = self.layout(document)?;
        Ok(self.engine.render(&document.scene, &view, canvas.width, canvas.height)?)
    }

    /// Draws `document` and writes it as a picture file. Strips are encoded as they are drawn, so memory follows the
    /// picture's width and not its area.
    pub fn write(&mut self, document: &Document, format: Format, writer: impl Write) -> Result<Canvas, Error> {
        let (canvas @ Canvas { width, height, .. }, view) = self.layout(document)?;
        let encoder = Encoder::new(format, width, height)?.with_quality(self.settings.quality);
        let mut writer = encoder.start(writer)?;
        let strips = Strips { width, height, rows: encoder.strip_rows() };
        let encode = |(): &mut (), strip: Strip<Rgba8>| encoder.encode_strip(strip.pixels.as_flattened());
        self.engine.stream(&document.scene, &view, strips, encode, |strip| Ok::<_, Error>(writer.push(strip?)?))?;
        writer.finish()?;
        Ok(canvas)
    }

    /// Writes pixels that are already drawn as a picture file.
    pub fn encode(&self, surface: &Surface, format: Format, writer: impl Write) -> Result<(), Error> {
        let encoder = Encoder::new(format, surface.width(), surface.height())?.with_quality(self.settings.quality);
        let rows = surface.pixels().chunks(surface.width() as usize * encoder.strip_rows() as usize);
        let mut strips: Vec<_> = rows.clone().map(|_| None).collect();
        threads::for_each(&mut vec![(); self.settings.thread_count()], rows.zip(&mut strips), |(), (rows, strip)| {
            *strip = Some(encoder.encode_strip(rows.as_flattened()));
        });
        let mut writer = encoder.start(writer)?;
        strips.into_iter().flatten().try_for_each(|strip| writer.push(strip?))?;
        Ok(writer.finish()?)
    }

    /// Converts one file. Either path may be `-`. On an error, any old output is left as it was.
    pub fn convert(&mut self, loader: &Loader, job: &Job, format: Format) -> Result<Converted, Error> {
        self.save(&loader.open(&job.input)?, &job.output, format)
    }

    /// Converts a batch on all the threads, and creates the folders of its outputs. `done` hears of each job, on the
    /// thread that did it.
    pub fn convert_all(
        &mut self,
        loader: &Loader,
        jobs: &[Job],
        format: Format,
        done: impl Fn(&Job, Result<Converted, Error>) + Sync,
    ) {
        let convert = |converter: &mut Self, job: &Job| {
            let document = loader.open(&job.input)?;
            job.create_output_folder()?;
            converter.save(&document, &job.output, format)
        };
        let threads = self.settings.thread_count();
        if jobs.len() < threads {
            return jobs.iter().for_each(|job| done(job, convert(self, job)));
        }
        // A file to each thread: parsing, which one file does on one thread, then runs on all of them too.
        let alone = Settings { threads: Some(NonZeroUsize::MIN), ..self.settings.clone() };
        let mut workers: Vec<_> =
            self.engine.workers().map(|engine| Self { settings: alone.clone(), engine }).collect();
        threads::for_each(&mut workers, jobs.iter(), |worker, job| done(job, convert(worker, job)));
    }

    /// Draws `document` to the file at `path`, which appears whole or not at all.
    pub fn save(&mut self, document: &Document, path: &Path, format: Format) -> Result<Converted, Error> {
        if !document.links.is_empty() && path.canonicalize().is_ok_and(|path| document.links.contains(&path)) {
            return Err(Error::Linked(path.into()));
        }
        let mut output = file::Output::create(path)?;
        let canvas = self.write(document, format, &mut output).map_err(|error| match error {
            Error::Write(source) => file::Error::Write { path: path.into(), source }.into(),
            other => other,
        })?;
        output.commit()?;
        Ok(Converted { canvas, device: self.engine.last_device(), warnings: document.warnings.clone() })
    }
}
