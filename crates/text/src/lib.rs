//! Finding fonts, shaping text, and drawing glyphs into a scene.
//!
//! A [`FontLibrary`] knows the installed fonts and is shared by all threads. A [`Shaper`] serves one document: it holds
//! that document's own fonts, picks a font for each grapheme cluster, and shapes paragraphs. A [`GlyphPainter`] serves one
//! scene, in which it stores each glyph's outline once. A [`Labeller`] does all that for a few lines of plain text.
//!
//! All lengths are in ems, with y growing downwards, so that shaped text serves every font size.
//!
//! ```
//! use drypoint_scene::kurbo::Affine;
//! use drypoint_scene::{Color, Scene};
//! use drypoint_text::{Direction, FontLibrary, FontOptions, FontSpec, GlyphPainter, Paragraph, Run, Shaper};
//!
//! let library = FontLibrary::new(FontOptions::default())?;
//! let mut shaper = Shaper::new(&library);
//! let Ok(font) = shaper.font(&FontSpec::default()) else { return Ok(()) }; // No font is installed.
//! let mut paragraph = Paragraph::default();
//! shaper.shape("Hello", &[Run { end: 5, font }], Direction::LeftToRight, &mut paragraph);
//!
//! let mut scene = Scene::new();
//! let mut painter = GlyphPainter::default();
//! let mut pen = Affine::translate((10.0, 30.0)) * Affine::scale(24.0);
//! for index in paragraph.visual_order(0..paragraph.clusters.len()) {
//!     let cluster = &paragraph.clusters[index];
//!     for glyph in paragraph.glyphs(cluster) {
//!         painter.fill(&shaper, &mut scene, glyph, pen, Color::BLACK)?;
//!     }
//!     pen = pen.pre_translate((f64::from(cluster.advance), 0.0).into());
//! }
//! assert!(scene.bounds().is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod face;
mod font_file;
mod index;
mod label;
mod library;
mod matching;
mod paint;
mod paragraph;
mod selection;
mod shaper;
mod spec;
mod system;
mod unicode;

use std::io;
use std::path::PathBuf;

pub use face::{Decoration, GlyphArt, Metrics};
pub use label::{HorizontalAnchor, Label, LabelError, LabelSize, LabelStyle, Labeller, VerticalAnchor};
pub use library::{FontLibrary, FontOptions};
pub use paint::GlyphPainter;
pub use paragraph::{Cluster, Direction, Glyph, Paragraph};
pub use selection::{FontId, Substitution, WebFont, WebFontSource};
pub use shaper::{Run, Shaper};
pub use spec::{Family, FontSpec, FontStyle, GenericFamily, Setting};
pub use unicode::{is_upright, line_breaks, starts_grapheme};

/// Why fonts cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder that the options name cannot be found.
    #[error("cannot use {}", path.display())]
    Setup {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
    /// A file that the options name is not a font.
    #[error("{} is not a TrueType, OpenType, WOFF or WOFF2 font", .0.display())]
    NotAFont(PathBuf),
    /// There is text to draw and no font at all.
    #[error("it has text, but there are no fonts")]
    NoFonts,
}
