//! SVG and SVGZ files to scenes, read as a browser reads them.
//!
//! A file goes through four stages:
//!
//! 1. `source` and `xml` turn its bytes into text and then into a tree, which `dom` indexes.
//! 2. `css` reads its style sheets and finds the rules that match each element.
//! 3. `draw` walks the tree once. It computes each element's style from its parent's, with the parsers in `values`, and
//!    draws straight into the scene. There is no second tree, and geometry stays in `f64`.
//! 4. `draw::text` lays out `<text>` elements, and `draw::html` the contents of `<foreignObject>`, as the walk reaches them.
//!
//! A file may be a stranger's. It reads only files under its own folder and those that [`Options`] allow, and the work
//! that it causes is charged against [`Limits`] as it is done.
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

mod css;
mod dom;
mod draw;
mod error;
mod geometry;
mod limits;
mod links;
mod options;
mod report;
mod session;
mod source;
mod values;
mod xml;

use std::path::{Path, PathBuf};

use drypoint_codecs::file;
use drypoint_scene::kurbo::Rect;
use drypoint_scene::{Cancel, Scene};
use drypoint_text::FontLibrary;
pub use drypoint_text::FontOptions;
pub use error::{Error, LimitError, PathError};
pub use geometry::parse_path;
pub use limits::Limits;
pub use options::{Area, ColorScheme, Options, Strictness};
pub use values::parse_color;

/// An SVG file, ready to draw.
#[derive(Clone, Debug)]
pub struct Document {
    /// What it draws, in CSS pixels.
    pub scene: Scene,
    /// The part of the scene that an image of it shows.
    pub area: Rect,
    /// What was left out or substituted, one line each.
    pub warnings: Vec<String>,
    /// The canonical paths of the images and fonts that it read.
    pub links: Vec<PathBuf>,
    /// The root element's `viewBox`.
    pub view_box: Option<Rect>,
    /// The families of the fonts that its text uses, in alphabetical order.
    pub fonts: Vec<String>,
    /// If [`Options::measure_ids`] is set, each drawn element's id and bounds, with strokes and filter regions.
    pub bounds: Vec<(String, Rect)>,
}

impl Document {
    /// A document of a scene that was built, not read.
    pub fn new(scene: Scene, area: Rect) -> Self {
        Self {
            scene,
            area,
            warnings: Vec::new(),
            links: Vec::new(),
            view_box: None,
            fonts: Vec::new(),
            bounds: Vec::new(),
        }
    }
}

/// Whether `path` ends in `.svg` or `.svgz`, in either case.
pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["svg", "svgz"].iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// Reads SVG files, on any number of threads at once. Fonts are loaded once, when some file first has text.
pub struct Loader {
    options: Options,
    fonts: FontLibrary,
}

impl Loader {
    /// A loader with these options. It is an error if a file or folder that they name does not exist.
    pub fn new(mut options: Options) -> Result<Self, Error> {
        for path in options.allowed_folders.iter_mut().chain(&mut options.resources_folder) {
            *path = path.canonicalize().map_err(|source| Error::Setup { path: path.clone(), source })?;
        }
        Ok(Self { fonts: FontLibrary::new(options.fonts.clone())?, options })
    }

    /// The family of every font that text can use, in alphabetical order.
    pub fn font_families(&self) -> Vec<&str> {
        self.fonts.families()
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
        self.parse_with(bytes, Some(path), &Cancel::new())
    }

    /// Reads the bytes of a file. They have no folder of their own, so only the options can let them read any image.
    pub fn parse(&self, bytes: &[u8]) -> Result<Document, Error> {
        self.parse_with(bytes, None, &Cancel::new())
    }

    /// Reads `bytes`, as the file at `path` if there is one, and stops soon after `cancel` asks it to.
    pub fn parse_with(&self, bytes: &[u8], path: Option<&Path>, cancel: &Cancel) -> Result<Document, Error> {
        let sandbox = links::Sandbox {
            file: path.filter(|path| !file::is_standard_stream(path)),
            resources: self.options.resources_folder.as_deref(),
            allowed: &self.options.allowed_folders,
        };
        let session = session::Session::new(&self.options, &self.fonts, cancel);
        let document = draw::document(&session, bytes, sandbox)?;
        session.finish(document)
    }
}
