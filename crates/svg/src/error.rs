//! Why an SVG file cannot be drawn.

use std::io;
use std::path::PathBuf;

use usvg::roxmltree;

/// Why an SVG file cannot be drawn. Messages about a limit or a font name the option of `drypoint draw` that helps.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    File(#[from] drypoint_codecs::file::Error),
    #[error("cannot use {}", path.display())]
    Setup { path: PathBuf, source: io::Error },
    #[error("{} is not a TrueType or OpenType font", .0.display())]
    NotAFont(PathBuf),
    #[error("not a valid SVGZ file")]
    Gzip(#[source] io::Error),
    #[error("not an SVG file in UTF-8")]
    Encoding(#[source] std::str::Utf8Error),
    #[error("not valid XML")]
    Xml(#[source] roxmltree::Error),
    #[error("not an SVG file: its root element is <{0}>, not <svg> in the SVG namespace")]
    NotSvg(String),
    #[error("the picture has no area: its width and height must be finite and above zero")]
    Size,
    #[error("the SVG parser cannot process it: look for extreme numbers")]
    Parser,
    #[error("no element that can be drawn has the id '{0}'")]
    UnknownId(String),
    #[error("nothing is drawn, so the drawing has no bounds")]
    NoBounds,
    #[error("it has text, but there are no fonts: install one, or pass --use-font-file or --use-fonts-dir")]
    NoFonts,
    #[error("the file of the font {0} cannot be read")]
    UnreadableFont(String),
    #[error("{0} (--lenient draws the rest)")]
    Unsupported(String),
    #[error(transparent)]
    Scene(#[from] drypoint_scene::Error),
    #[error("{0} (an error because of --strict)")]
    Strict(String),
    #[error(transparent)]
    Limit(#[from] LimitError),
}

/// The file asks for more than its [`Limits`](super::Limits), or than the parser's own, allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum LimitError {
    #[error("the file, inflated, is larger than the limit of {0} bytes (--max-file-bytes)")]
    FileBytes(u64),
    #[error("the file's entities expand past the limit of {0} bytes (--max-file-bytes)")]
    EntityBytes(u64),
    #[error("the files that it links to are larger than the limit of {0} bytes (--max-file-bytes)")]
    LinkedBytes(u64),
    #[error("`use`, markers and other references expand past the limit of {0} bytes (--max-expansion-bytes)")]
    Expansion(u64),
    #[error("elements and references nest deeper than the limit of {0} levels (--max-depth)")]
    Depth(u32),
    #[error("it has more elements than the limit of 1,000,000, or `use` nests deeper than {0} levels (--max-depth)")]
    Elements(u32),
    #[error("it has more attributes or namespaces than a file at the limit of {0} bytes may (--max-file-bytes)")]
    Attributes(u64),
    #[error("a text element is longer than the limit of {0} bytes (--max-text-bytes)")]
    TextBytes(u64),
    #[error("a filter has more than the limit of {0} primitives and weights (--max-filter-steps)")]
    FilterSteps(u64),
    #[error("filters and patterns nest deeper than the limit of {0} levels")]
    SceneDepth(u32),
    #[error("SVG images nest deeper than the limit of {0} levels")]
    ImageDepth(u32),
    #[error("its images have more than the limit of {0} pixels (--max-image-pixels)")]
    ImagePixels(u64),
}
