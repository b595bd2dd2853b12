//! SVG and SVGZ files to scenes, through usvg.
//!
//! A file may be a stranger's: it reads only images under its own folder and those that [`Options`] allow, and what it
//! asks for is measured against [`Limits`] before the work is done.
//!
//! ```
//! use drypoint_svg::{Loader, Options};
//!
//! let loader = Loader::new(Options::default())?;
//! let document = loader.parse(br#"<svg viewBox="0 0 30 20"><circle cx="9" cy="9" r="5"/></svg>"#)?;
//! assert_eq!((document.area.width(), document.area.height()), (30.0, 20.0));
//! # Ok::<(), drypoint_svg::Error>(())
//! ```

#![forbid(unsafe_code)]

mod build;
mod classes;
mod error;
mod expansion;
mod filter;
mod fonts;
mod lift;
mod links;
mod options;
mod paint;
mod parse;
mod path_data;
mod raster;
mod references;
mod report;
mod structure;
mod unsupported;
mod xml;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use drypoint_scene::Scene;
use drypoint_scene::kurbo::Rect;
pub use error::{Error, LimitError};
pub use options::{Area, FontOptions, Limits, Options, Strictness};
pub use paint::{parse_color, parse_path};
pub use report::capture_parser_log;

use drypoint_codecs::file;

/// An SVG file, ready to draw.
#[derive(Clone, Debug)]
pub struct Document {
    /// What it draws, in CSS pixels.
    pub scene: Scene,
    /// The part of the scene that a picture of it shows.
    pub area: Rect,
    /// What was passed over or substituted, one line each.
    pub warnings: Vec<String>,
    /// The canonical paths of the images that it read.
    pub links: Vec<PathBuf>,
}

impl Document {
    /// A document of a scene that was built, not read.
    pub fn new(scene: Scene, area: Rect) -> Self {
        Self { scene, area, warnings: Vec::new(), links: Vec::new() }
    }
}

/// Whether `path` ends in `.svg` or `.svgz`, in either case.
pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["svg", "svgz"].iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// Reads SVG files, on any number of threads at once. Fonts are loaded once, when some file first has text.
pub struct Loader {
    options: Options,
    fonts: OnceLock<fonts::Library>,
}

impl Loader {
    /// A loader with these options. It is an error if a file or folder that they name does not exist.
    pub fn new(mut options: Options) -> Result<Self, Error> {
        let Options { allowed_folders, resources_folder, fonts, .. } = &mut options;
        for path in allowed_folders.iter_mut().chain(resources_folder).chain(&mut fonts.files).chain(&mut fonts.folders)
        {
            *path = path.canonicalize().map_err(|source| Error::Setup { path: path.clone(), source })?;
        }
        if let Some(path) = fonts.files.iter().find(|path| !fonts::is_font_file(path)) {
            return Err(Error::NotAFont(path.clone()));
        }
        Ok(Self { options, fonts: OnceLock::new() })
    }

    /// Reads a file, or standard input if `path` is `-`.
    pub fn open(&self, path: &Path) -> Result<Document, Error> {
        self.parse_file(&self.read(path)?, path)
    }

    /// The first half of [`open`](Self::open): the bytes at `path`, but no more than it takes to pass the limit.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>, Error> {
        Ok(file::read_at_most(path, self.options.limits.file_bytes.saturating_add(1))?)
    }

    /// The second half of [`open`](Self::open): reads `bytes` as the file at `path`, whose folder they may link to.
    pub fn parse_file(&self, bytes: &[u8], path: &Path) -> Result<Document, Error> {
        self.load(bytes, Some(path).filter(|path| !file::is_standard_stream(path)))
    }

    /// Reads the bytes of a file. They have no folder of their own, so only the options can let them read any image.
    pub fn parse(&self, bytes: &[u8]) -> Result<Document, Error> {
        self.load(bytes, None)
    }

    fn load(&self, bytes: &[u8], path: Option<&Path>) -> Result<Document, Error> {
        let options = &self.options;
        let report = report::Report::new(options.strictness);
        let fonts = fonts::Chooser { options: &options.fonts, library: &self.fonts, report: &report };
        let sandbox = links::Sandbox {
            file: path,
            resources: options.resources_folder.as_deref(),
            allowed: &options.allowed_folders,
        };
        let source = xml::text(bytes, &options.limits)?;
        let source = classes::inline(&source, options).map_or(source, Cow::Owned);
        let lifted = lift::Lifted::new(&source, options);
        let parser = parse::Parser::new(options, &fonts, &report);
        let (scene, area) = with_stack_for(&options.limits, || {
            let tree = report.with_log(|| parser.tree(&source, lifted.as_ref(), sandbox, 0));
            report.take_error()?;
            build::scene(&tree?, lifted.as_ref().map_or(&[], |lifted| &lifted.paths), options, &report)
        })?;
        report.take_error()?;
        Ok(Document { scene, area, warnings: report.take_warnings(), links: parser.links() })
    }
}

/// Runs `work`, which recurses once for each level of a document, on a stack that holds the deepest one allowed.
fn with_stack_for<T>(limits: &Limits, work: impl FnOnce() -> T) -> T {
    const BYTES_A_LEVEL: usize = 6 << 10;
    let bytes = (256 << 10) + BYTES_A_LEVEL * limits.depth as usize;
    stacker::maybe_grow(bytes, bytes, work)
}
