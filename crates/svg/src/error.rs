//! Why an SVG file cannot be drawn.

use std::io;
use std::path::PathBuf;

/// Why an SVG file cannot be drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    File(#[from] drypoint_codecs::file::Error),
    #[error("cannot use {}", path.display())]
    Setup { path: PathBuf, source: io::Error },
    #[error("{} is not a TrueType, OpenType, WOFF or WOFF2 font", .0.display())]
    NotAFont(PathBuf),
    #[error("not a valid SVGZ file")]
    Gzip(#[source] io::Error),
    #[error("not an SVG file: it is {0}")]
    OtherFormat(&'static str),
    #[error("line {line} is not valid {encoding}: save the file as UTF-8, or name its encoding in its XML declaration")]
    Encoding { encoding: &'static str, line: usize },
    #[error("its XML declaration names the encoding '{0}', which is not known")]
    UnknownEncoding(String),
    #[error("not valid XML")]
    Xml(#[source] roxmltree::Error),
    #[error("not an SVG file: its root element is <{0}>, not <svg> in the SVG namespace")]
    NotSvg(String),
    #[error("the image has no area: its width and height must be finite and above zero")]
    Size,
    #[error("no element that can be drawn has the id '{0}'")]
    UnknownId(String),
    #[error("nothing is drawn, so the drawing has no bounds")]
    NoBounds,
    #[error("it has text, but there are no fonts")]
    NoFonts,
    /// Content that cannot be drawn. [`Strictness::Lenient`](crate::Strictness::Lenient) draws the rest.
    #[error("{0}")]
    Unsupported(String),
    /// What would be a warning but for [`Strictness::Strict`](crate::Strictness::Strict).
    #[error("{0}")]
    Strict(String),
    #[error(transparent)]
    Scene(#[from] drypoint_scene::Error),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Cancelled(#[from] drypoint_scene::Cancelled),
}

impl From<drypoint_text::Error> for Error {
    fn from(error: drypoint_text::Error) -> Self {
        match error {
            drypoint_text::Error::Setup { path, source } => Self::Setup { path, source },
            drypoint_text::Error::NotAFont(path) => Self::NotAFont(path),
            drypoint_text::Error::NoFonts => Self::NoFonts,
        }
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The file asks for more than its [`Limits`](super::Limits), or than the reader's own, allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum LimitError {
    #[error("the file, inflated, is larger than the limit of {0} bytes")]
    FileBytes(u64),
    #[error("the file's entities expand past the limit of {0} bytes")]
    EntityBytes(u64),
    #[error("the files that it links to are larger than the limit of {0} bytes")]
    LinkedBytes(u64),
    #[error("its references, text and style sheets expand past the limit of {0} bytes")]
    Expansion(u64),
    #[error("elements and references nest deeper than the limit of {0} levels")]
    Depth(u32),
    #[error("it has more elements, comments and pieces of text than the limit of {0}")]
    Nodes(u32),
    #[error("it has more attributes or namespaces than a file at the limit of {0} bytes may")]
    Attributes(u64),
    #[error("a text element is longer than the limit of {0} bytes")]
    TextBytes(u64),
    #[error("a filter has more than the limit of {0} primitives and weights")]
    FilterSteps(u64),
    #[error("filters and patterns nest deeper than the limit of {0} levels")]
    SceneDepth(u32),
    #[error("SVG images nest deeper than the limit of {0} levels")]
    ImageDepth(u32),
    #[error("its images have more than the limit of {0} pixels")]
    ImagePixels(u64),
}

impl LimitError {
    /// The name of the field of [`Limits`](super::Limits) that was passed, unless the limit is fixed.
    pub fn limit(&self) -> Option<&'static str> {
        match self {
            Self::FileBytes(_) | Self::EntityBytes(_) | Self::LinkedBytes(_) | Self::Attributes(_) => {
                Some("file_bytes")
            }
            Self::Expansion(_) => Some("expansion_bytes"),
            Self::Depth(_) => Some("depth"),
            Self::TextBytes(_) => Some("text_bytes"),
            Self::FilterSteps(_) => Some("filter_steps"),
            Self::ImagePixels(_) => Some("image_pixels"),
            Self::Nodes(_) | Self::SceneDepth(_) | Self::ImageDepth(_) => None,
        }
    }
}

/// Path data has an error. This holds the text from that place on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it cannot be read from '{0}' on")]
pub struct PathError(pub String);
