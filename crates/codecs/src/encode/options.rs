//! Options for encoding image files.

use super::format::{Error, ImageFormat};

/// How an image is encoded. It is an error to set an option that the format does not support.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    /// The quality of a JPEG file, from 1 to 100; by default [`DEFAULT_QUALITY`](Self::DEFAULT_QUALITY).
    pub quality: Option<u8>,
    /// Writes a PNG file with a palette of at most this many colours, from 2 to 256.
    pub colors: Option<u16>,
    /// Spends much more time on a smaller PNG file with the same pixels.
    pub optimize: bool,
    /// The resolution to record, in pixels per inch. TGA and NPY files have no place for it.
    pub dpi: Option<f32>,
    /// Writes an alpha channel even for an image that is known to be opaque.
    pub keep_alpha: bool,
}

impl Options {
    /// The quality of a JPEG file when none is given.
    pub const DEFAULT_QUALITY: u8 = 90;

    /// Checks that each option is in its range, and that `format` can honour it.
    pub fn check(&self, format: ImageFormat) -> Result<(), Error> {
        let require = |is_met: bool, option, range| is_met.then_some(()).ok_or(Error::Range { option, range });
        require(self.quality.is_none_or(|quality| (1..=100).contains(&quality)), "quality", "from 1 to 100")?;
        require(self.colors.is_none_or(|colors| (2..=256).contains(&colors)), "colors", "from 2 to 256")?;
        require(self.dpi.is_none_or(|dpi| dpi.is_finite() && dpi > 0.0), "dpi", "a number above zero")?;

        let refuse = |is_wrong: bool, option, reason| match is_wrong {
            true => Err(Error::Unsupported { format, option, reason }),
            false => Ok(()),
        };
        refuse(self.quality.is_some() && format != ImageFormat::Jpeg, "quality", "it is written without loss")?;
        refuse(self.colors.is_some() && format != ImageFormat::Png, "colors", "only PNG is written with a palette")?;
        refuse(self.optimize && format != ImageFormat::Png, "optimize", "only PNG has a slower encoder")?;
        refuse(self.keep_alpha && format == ImageFormat::Jpeg, "keep_alpha", "it has no alpha")?;
        refuse(self.keep_alpha && self.colors.is_some(), "keep_alpha", "with a palette it has no alpha channel")
    }
}
