//! Why geometry could not be read.

use super::coco::ImageId;
use drypoint_scene::PolygonError;

/// Why a file or an object does not give polygons.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Json(serde_json::Error),
    #[error("the text is not valid JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("the file is empty")]
    Empty,
    #[error("the text is not UTF-8")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("it is {format}, which Drypoint does not read: {remedy}")]
    Format { format: &'static str, remedy: &'static str },
    #[error(transparent)]
    Polygon(#[from] PolygonError),
    #[error("feature {index}: {cause}")]
    Feature { index: usize, cause: String },
    #[error("line {line} of the YOLO labels: {cause}")]
    Line { line: usize, cause: String },
    #[error("two images have the id {0}")]
    SharedId(ImageId),
    #[error("no feature has a property named {0:?}")]
    NoSuchKey(String),
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_data() { Self::Json(error) } else { Self::Syntax(error) }
    }
}
