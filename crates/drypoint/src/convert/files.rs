//! Converting files: one, one at several sizes, or a batch.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use drypoint_codecs::batch::FilePair;
use drypoint_codecs::encode::ImageFormat;
use drypoint_codecs::file;
use drypoint_raster::threads;
use drypoint_scene::Cancel;
use drypoint_svg::{Document, Loader};

use super::{Canvas, Converter, Error, Fit, NamePattern, Settings};

/// An image file that has been written.
#[derive(Clone, Debug)]
pub struct Converted {
    /// Its path.
    pub output: PathBuf,
    /// Its size.
    pub canvas: Canvas,
    /// The name of the device that drew it.
    pub device: String,
    /// A line for each feature of the document that was unsupported or substituted.
    pub warnings: Vec<String>,
}

/// Several sizes at which to draw each document, and where the images go. Folders are created as needed.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a> {
    /// One image is made for each of these, which replaces [`Settings::fit`].
    pub sizes: &'a [Fit],
    /// Where the images go.
    pub names: &'a NamePattern,
    /// Their format.
    pub format: ImageFormat,
}

impl Converter {
    /// Draws `document` and saves it at `path`. The file is replaced atomically, so a failure never leaves part of one.
    pub fn save(&mut self, document: &Document, path: &Path, format: ImageFormat) -> Result<Converted, Error> {
        self.save_within(&self.settings.start_clock(), document, path, format)
    }

    /// Converts one file. Either path may be `-`. On an error, any old output is left as it was.
    pub fn convert(&mut self, loader: &Loader, job: &FilePair, format: ImageFormat) -> Result<Converted, Error> {
        let cancel = self.settings.start_clock();
        self.save_within(&cancel, &open(loader, &job.input, &cancel)?, &job.output, format)
    }

    /// Converts a batch of files in parallel, and creates the folders of the outputs. `done` is called with the result
    /// of each file, on the thread that converted it.
    pub fn convert_all(
        &mut self,
        loader: &Loader,
        jobs: &[FilePair],
        format: ImageFormat,
        done: impl Fn(&FilePair, Result<Converted, Error>) + Sync,
    ) {
        let convert = |converter: &mut Self, job: &FilePair| {
            let cancel = converter.settings.start_clock();
            let document = open(loader, &job.input, &cancel)?;
            job.create_output_folder()?;
            converter.save_within(&cancel, &document, &job.output, format)
        };
        self.for_each(jobs, |converter, job| done(job, convert(converter, job)));
    }

    /// Draws `document` at each size of a series, and returns the result for each. `name` replaces `{name}` in the
    /// pattern.
    pub fn save_series(
        &mut self,
        document: &Document,
        name: &Path,
        series: Series<'_>,
    ) -> Vec<Result<Converted, Error>> {
        let job = FilePair { input: PathBuf::new(), output: name.into() };
        self.save_series_within(&self.settings.start_clock(), document, &job, series)
    }

    /// Reads each file of a batch once, and draws it at each size of a series. Each file's `output` replaces `{name}`
    /// in the pattern.
    ///
    /// `done` is called for each file, on the thread that converted it. It gets a result for each size, or a single
    /// error if the file could not be read.
    pub fn convert_series(
        &mut self,
        loader: &Loader,
        jobs: &[FilePair],
        series: Series<'_>,
        done: impl Fn(&FilePair, Vec<Result<Converted, Error>>) + Sync,
    ) {
        self.for_each(jobs, |converter, job| {
            let cancel = converter.settings.start_clock();
            match open(loader, &job.input, &cancel) {
                Ok(document) => done(job, converter.save_series_within(&cancel, &document, job, series)),
                Err(error) => done(job, vec![Err(error)]),
            }
        });
    }

    /// Gives each thread a file of its own, if there are enough. Parsing, which one file does on one thread, then runs
    /// on all of them too.
    fn for_each(&mut self, jobs: &[FilePair], work: impl Fn(&mut Self, &FilePair) + Sync) {
        if jobs.len() < self.settings.thread_count() {
            return jobs.iter().for_each(|job| work(self, job));
        }
        let alone = Settings { threads: Some(NonZeroUsize::MIN), ..self.settings.clone() };
        let mut workers: Vec<_> =
            self.engine.workers().map(|engine| Self { settings: alone.clone(), engine }).collect();
        threads::for_each(&mut workers, jobs.iter(), work);
    }

    fn save_series_within(
        &mut self,
        cancel: &Cancel,
        document: &Document,
        job: &FilePair,
        Series { sizes, names, format }: Series<'_>,
    ) -> Vec<Result<Converted, Error>> {
        let own_fit = self.settings.fit;
        let save = |&fit: &Fit| {
            let output = names.claim(&job.output, fit, &fit.canvas(document.area)?)?;
            let picture = FilePair { input: job.input.clone(), output };
            if picture.overwrites_input() {
                return Err(Error::Overwrite(picture.output));
            }
            picture.create_output_folder()?;
            self.settings.fit = fit;
            self.save_within(cancel, document, &picture.output, format)
        };
        let outcomes = sizes.iter().map(save).collect();
        self.settings.fit = own_fit;
        outcomes
    }

    fn save_within(
        &mut self,
        cancel: &Cancel,
        document: &Document,
        path: &Path,
        format: ImageFormat,
    ) -> Result<Converted, Error> {
        if !document.links.is_empty() && path.canonicalize().is_ok_and(|path| document.links.contains(&path)) {
            return Err(Error::Linked(path.into()));
        }
        let mut output = file::Output::create(path)?;
        let canvas = self.write_within(cancel, document, format, &mut output).map_err(|error| match error {
            Error::Write(source) => file::Error::Write { path: path.into(), source }.into(),
            other => other,
        })?;
        output.commit()?;
        let (device, warnings) = (self.engine.last_device(), document.warnings.clone());
        Ok(Converted { output: path.into(), canvas, device, warnings })
    }
}

/// Reads the SVG file at `path`, and stops early if `cancel` is cancelled. As with `-`, a file that is read from a path
/// such as `/dev/stdin` has no folder of its own to read images from.
pub fn open(loader: &Loader, path: &Path, cancel: &Cancel) -> Result<Document, Error> {
    cancel.check()?;
    Ok(loader.parse_with(&loader.read(path)?, Some(path).filter(|path| !file::is_descriptor(path)), cancel)?)
}
