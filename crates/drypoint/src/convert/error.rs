//! Why an image could not be made.

use std::io;
use std::path::PathBuf;

use drypoint_codecs::{encode, file};
use drypoint_raster as raster;
use drypoint_scene::Cancelled;
use drypoint_svg as svg;

/// The longest side of an image, in pixels. It bounds the memory of a strip.
pub const MAX_SIDE: u32 = 1 << 20;

/// Why an image could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Svg(svg::Error),
    #[error(transparent)]
    Draw(raster::Error),
    #[error(transparent)]
    Format(#[from] encode::Error),
    #[error(transparent)]
    File(#[from] file::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("cannot write the image")]
    Write(#[source] io::Error),
    #[error("the output {} is an image that the file links to", .0.display())]
    Linked(PathBuf),
    #[error("the output {} is also the input", .0.display())]
    Overwrite(PathBuf),
    #[error("two images would be written to {}", .0.display())]
    SameName(PathBuf),
    #[error("{0}")]
    Fit(&'static str),
    #[error("the image would have no area")]
    Empty,
    #[error("the image would be {width} x {height}, past the limit of {MAX_SIDE} pixels a side")]
    Side { width: f32, height: f32 },
    #[error("the image would be {width} x {height}, past the limit of {limit} pixels")]
    Pixels { width: u32, height: u32, limit: u64 },
    #[error("the image's file would be larger than the limit of {limit} bytes")]
    OutputBytes { limit: u64 },
}

impl Error {
    /// If an adjustable limit was exceeded, returns its name: `pixels`, `output_bytes`, or a field of
    /// [`raster::Limits`] or [`svg::Limits`]. The command and Python name their options after it.
    pub fn limit(&self) -> Option<&'static str> {
        match self {
            Self::Pixels { .. } => Some("pixels"),
            Self::OutputBytes { .. } => Some("output_bytes"),
            Self::Draw(raster::Error::Work { .. }) => Some("work"),
            Self::Draw(raster::Error::Dashes { .. }) => Some("dashes"),
            Self::Draw(raster::Error::Geometry { .. }) => Some("geometry_bytes"),
            Self::Draw(raster::Error::Textures { .. }) => Some("texture_bytes"),
            Self::Draw(raster::Error::LayerDepth { .. }) => Some("layer_depth"),
            Self::Svg(svg::Error::Limit(error)) => error.limit(),
            _ => None,
        }
    }
}

impl From<svg::Error> for Error {
    fn from(error: svg::Error) -> Self {
        match error {
            svg::Error::Cancelled(cancelled) => Self::Cancelled(cancelled),
            other => Self::Svg(other),
        }
    }
}

impl From<raster::Error> for Error {
    fn from(error: raster::Error) -> Self {
        match error {
            raster::Error::Cancelled(cancelled) => Self::Cancelled(cancelled),
            other => Self::Draw(other),
        }
    }
}

/// The encoders speak in I/O errors, which may carry a cancellation or the limit on a file's size.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().or_else(|error| error.downcast().map(Self::Cancelled)).unwrap_or_else(Self::Write)
    }
}
