//! Timing each stage from an SVG file to an image file.

use std::io;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::{Duration, Instant};

use drypoint_codecs::encode::ImageFormat;
use drypoint_svg::Loader;

use super::{Canvas, Converter, Error};

/// The times of the repeated runs of one stage.
#[derive(Clone, Copy, Debug)]
pub struct StageTiming {
    /// The median time.
    pub median: Duration,
    /// The shortest time.
    pub min: Duration,
    /// The longest time.
    pub max: Duration,
    /// The number of runs, not counting the warm-up.
    pub runs: usize,
}

/// How long each stage takes for one file.
#[derive(Clone, Debug)]
pub struct Benchmark {
    /// The size of the image.
    pub canvas: Canvas,
    /// The name of the device that drew it.
    pub device: String,
    /// The size of the image's file in bytes.
    pub bytes: usize,
    /// A line for each feature of the document that was unsupported or substituted.
    pub warnings: Vec<String>,
    /// Parsing the file's bytes into a scene, with the fonts already loaded.
    pub parse: StageTiming,
    /// Drawing the scene on an existing surface.
    pub draw: StageTiming,
    /// Encoding that surface as an image file.
    pub encode: StageTiming,
    /// Drawing and encoding together, strip by strip, as [`Converter::write`] does.
    pub stream: StageTiming,
}

impl Converter {
    /// Times each stage `repeats` times, after one run to warm up. With `None`, each stage runs for about half a
    /// second.
    pub fn time(
        &mut self,
        loader: &Loader,
        input: &Path,
        format: ImageFormat,
        repeats: Option<NonZeroU32>,
    ) -> Result<Benchmark, Error> {
        let source = loader.read(input)?;
        let parse = repeat(repeats, || Ok(loader.parse_file(&source, input).map(drop)?))?;
        let document = loader.parse_file(&source, input)?;
        let (canvas, view) = self.layout(&document)?;
        let mut surface = self.render(&document)?;
        let draw = repeat(repeats, || {
            self.engine.set_cancel(self.settings.start_clock());
            Ok(self.engine.draw(&document.scene, &view, &mut surface)?)
        })?;
        let mut file = Vec::new();
        let encode = repeat(repeats, || {
            file.clear();
            self.encode(&surface, format, &mut file)
        })?;
        let stream = repeat(repeats, || self.write(&document, format, io::sink()).map(drop))?;
        Ok(Benchmark {
            canvas,
            device: self.engine.last_device(),
            bytes: file.len(),
            warnings: document.warnings,
            parse,
            draw,
            encode,
            stream,
        })
    }
}

fn repeat(repeats: Option<NonZeroU32>, mut stage: impl FnMut() -> Result<(), Error>) -> Result<StageTiming, Error> {
    const BUDGET: Duration = Duration::from_millis(500);
    const MIN_RUNS: usize = 5;
    stage()?;
    let (start, mut times) = (Instant::now(), Vec::new());
    while repeats.map_or(times.len() < MIN_RUNS || start.elapsed() < BUDGET, |runs| times.len() < runs.get() as usize) {
        let start = Instant::now();
        stage()?;
        times.push(start.elapsed());
    }
    times.sort();
    let runs = times.len();
    Ok(StageTiming { median: times[runs / 2], min: times[0], max: times[runs - 1], runs })
}
