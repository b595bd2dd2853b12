//! How SVG files are read.

use std::path::PathBuf;

use crate::{FontOptions, Limits};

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
    /// CSS declarations, such as `shape-rendering: crispEdges`, that the root element inherits.
    pub root_style: Option<String>,
    /// What `prefers-color-scheme` matches, and which colour of `light-dark()` is taken if the file allows both.
    pub color_scheme: ColorScheme,
    /// Whether [`Document::bounds`](super::Document::bounds) is filled in.
    pub measure_ids: bool,
    /// Draws only the element with this id.
    pub export_id: Option<String>,
    /// What [`Document::area`](super::Document::area) covers.
    pub area: Area,
    /// Folders, besides the file's own, under which it may read images and fonts.
    pub allowed_folders: Vec<PathBuf>,
    /// The folder that takes the place of the file's own: relative links start there, and may read under it.
    pub resources_folder: Option<PathBuf>,
    /// Which faults are errors, and which only [warnings](super::Document::warnings).
    pub strictness: Strictness,
    /// Where fonts come from.
    pub fonts: FontOptions,
    /// What one file may ask for.
    pub limits: Limits,
    /// The most threads that decode images, or 0 for all.
    pub threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dpi: 96.0,
            viewport: [100.0; 2],
            languages: vec!["en".into()],
            stylesheet: None,
            root_style: None,
            color_scheme: ColorScheme::Light,
            measure_ids: false,
            export_id: None,
            area: Area::Page,
            allowed_folders: Vec::new(),
            resources_folder: None,
            strictness: Strictness::Normal,
            fonts: FontOptions::default(),
            limits: Limits::default(),
            threads: 0,
        }
    }
}

/// Which faults of a file stop it from being drawn. The others are warnings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Only those that leave no image at all, and the limits.
    Lenient,
    /// Also content that cannot be drawn, such as a form or an image that cannot be decoded.
    Normal,
    /// Also what SVG says to pass over, such as a broken link or a missing font.
    Strict,
}

/// The part of an SVG file's plane that an image of it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// The root element's width and height.
    Page,
    /// The bounds of what is drawn, with its strokes and filter regions.
    Drawing,
}

/// The look that the reader of an image prefers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorScheme {
    /// Dark marks on a light background.
    Light,
    /// Light marks on a dark background.
    Dark,
}
