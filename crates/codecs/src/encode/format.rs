//! The formats of image files, and their names.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

/// The rows of every strip but the last are a multiple of this.
pub const BAND_ROWS: u32 = 16;

/// Why an image cannot be written in some format.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("'{0}' is not an image format: the formats are png, tga, npy, jpg and webp")]
    UnknownFormat(String),
    #[error("a {format} image has 1 to {} pixels a side, not {width} x {height}", format.max_side())]
    Size { format: ImageFormat, width: u32, height: u32 },
    /// `option` is the name of a field of [`Options`](super::Options), here and below.
    #[error("{option} must be {range}")]
    Range { option: &'static str, range: &'static str },
    #[error("{option} does not apply to {format}: {reason}")]
    Unsupported { format: ImageFormat, option: &'static str, reason: &'static str },
}

/// The format of an image file. All have 8 bits a channel, and alpha is straight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ImageFormat {
    /// PNG.
    #[default]
    Png,
    /// Uncompressed TGA.
    Tga,
    /// A NumPy array of `uint8` in the shape (height, width, 4).
    Npy,
    /// Baseline JPEG. It has no alpha, so the image is put over white.
    Jpeg,
    /// Lossless WebP. It needs the whole image in memory.
    Webp,
}

impl ImageFormat {
    /// The format that the extension of `path` names, in either case.
    pub fn of_path(path: &Path) -> Result<Self, Error> {
        path.extension().unwrap_or_default().to_string_lossy().parse()
    }

    /// The usual extension, without its dot.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Tga => "tga",
            Self::Npy => "npy",
            Self::Jpeg => "jpg",
            Self::Webp => "webp",
        }
    }

    /// The longest side, in pixels, that is written.
    pub const fn max_side(self) -> u32 {
        match self {
            // A strip of this width is 1 GiB, and the encoder counts its bytes in 32 bits.
            Self::Png | Self::Npy => 1 << 24,
            Self::Tga => 65_535,
            // These two are the most that libjpeg and libwebp read.
            Self::Jpeg => 65_500,
            Self::Webp => 16_383,
        }
    }
}

impl FromStr for ImageFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_ascii_lowercase().as_str() {
            "png" => Ok(Self::Png),
            "tga" => Ok(Self::Tga),
            "npy" => Ok(Self::Npy),
            "jpg" | "jpeg" => Ok(Self::Jpeg),
            "webp" => Ok(Self::Webp),
            _ => Err(Error::UnknownFormat(name.into())),
        }
    }
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Png => "PNG",
            Self::Tga => "TGA",
            Self::Npy => "NPY",
            Self::Jpeg => "JPEG",
            Self::Webp => "WebP",
        })
    }
}
