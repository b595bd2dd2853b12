//! How SVG files are read, and the bounds on what one may ask for.

use std::path::PathBuf;

/// How SVG files are read.
#[derive(Clone, Debug)]
pub struct Options {
    /// Pixels in an inch, for lengths in physical units.
    pub dpi: f32,
    /// What a percentage in the root's `width` or `height` refers to when it has no `viewBox`, in pixels.
    pub viewport: [f32; 2],
    /// The languages that `systemLanguage` attributes are matched with.
    pub languages: Vec<String>,
    /// CSS that is applied before the file's own.
    pub stylesheet: Option<String>,
    /// Draws only the element with this id.
    pub export_id: Option<String>,
    /// What [`Document::area`](super::Document::area) covers.
    pub area: Area,
    /// Folders, besides the file's own, under which it may read images.
    pub allowed_folders: Vec<PathBuf>,
    /// The folder that takes the place of the file's own: relative links start there, and may read under it.
    pub resources_folder: Option<PathBuf>,
    /// Which faults are errors, and which only [warnings](super::Document::warnings).
    pub strictness: Strictness,
    /// Where fonts come from.
    pub fonts: FontOptions,
    /// What one file may ask for.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dpi: 96.0,
            viewport: [100.0; 2],
            languages: vec!["en".into()],
            stylesheet: None,
            export_id: None,
            area: Area::Page,
            allowed_folders: Vec::new(),
            resources_folder: None,
            strictness: Strictness::Normal,
            fonts: FontOptions::default(),
            limits: Limits::default(),
        }
    }
}

/// Which faults of a file stop it from being drawn. The others are warnings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Only those that leave no picture at all, and the limits.
    Lenient,
    /// Also content that cannot be drawn, such as HTML or an image that cannot be decoded.
    Normal,
    /// Also what SVG says to pass over, such as a broken link or a missing font.
    Strict,
}

/// The part of an SVG file's plane that a picture of it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// The root element's width and height.
    Page,
    /// The bounds of what is drawn, with its strokes and filter regions.
    Drawing,
}

/// Where fonts come from, and what the generic families mean. A family left as `None` is a common installed one.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct FontOptions {
    /// Whether the fonts installed on this machine are used.
    pub system: bool,
    /// Font files to use.
    pub files: Vec<PathBuf>,
    /// Folders whose fonts, at any depth, are used.
    pub folders: Vec<PathBuf>,
    /// The family of text that names none.
    pub default_family: Option<String>,
    /// The size of text that gives none, in pixels.
    pub default_size: f32,
    pub serif: Option<String>,
    pub sans_serif: Option<String>,
    pub monospace: Option<String>,
    pub cursive: Option<String>,
    pub fantasy: Option<String>,
}

impl Default for FontOptions {
    fn default() -> Self {
        Self {
            system: true,
            files: Vec::new(),
            folders: Vec::new(),
            default_family: None,
            default_size: 12.0,
            serif: None,
            sans_serif: None,
            monospace: None,
            cursive: None,
            fantasy: None,
        }
    }
}

/// Bounds on what one SVG file may ask for. Each is checked before the work that it bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The bytes of the file, once inflated and with its entities replaced; and of all the files that it links to.
    pub file_bytes: u64,
    /// The bytes that the file grows by when `use`, markers and other references are replaced by copies.
    pub expansion_bytes: u64,
    /// How deep elements nest, counting each reference as a level.
    pub depth: u32,
    /// The pixels of all the raster images in the file together.
    pub image_pixels: u64,
    /// The bytes of text in one `text` element.
    pub text_bytes: u64,
    /// The primitives of one filter, where a convolution counts once for each of its weights.
    pub filter_steps: u64,
}

impl Limits {
    /// The limits that [`Options`] starts with.
    pub const DEFAULT: Self = Self {
        file_bytes: 256 << 20,
        expansion_bytes: 256 << 20,
        depth: 1024,
        image_pixels: 1 << 27,
        text_bytes: 50_000,
        filter_steps: 1024,
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
